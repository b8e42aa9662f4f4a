//! How to work out a value that no register ever holds from a few that some do.

use smallvec::SmallVec;

use crate::ir::{Conversion, Effect, Function, Inst, Op, Type, Value, ValueKind, eval};

/// Steps for a stack machine, which leave the value on the stack.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula {
    pub steps: SmallVec<[Step; 3]>,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The low bytes of one of its inputs.
    Input(u8, Type),
    Constant(i64),
    /// Takes an address. The formula then holds only until memory is next written.
    Load(Type),
    /// Takes `count` operands, of which the first has the type `from`.
    Apply {
        op: Op,
        count: u8,
        from: Type,
        to: Type,
    },
}

pub const MAX_INPUTS: usize = 3;
pub type Inputs = SmallVec<[Value; MAX_INPUTS]>;

impl Formula {
    /// For a value, given which values the code computes. Its inputs are among those, or literals.
    pub(super) fn of(
        function: &Function,
        value: Value,
        is_computed: &dyn Fn(Value) -> bool,
        binding: Option<Inst>,
    ) -> Option<(Formula, Inputs)> {
        let (steps, inputs) = Default::default();
        let mut writer = Writer { function, is_computed, binding, steps, inputs };
        writer.value(function.resolve(value), Function::MAX_REMOVED_DEPTH)?;
        Some((Formula { steps: writer.steps, ty: function.ty(value) }, writer.inputs))
    }

    /// Whether the value is simply what its one input holds.
    pub fn is_plain(&self) -> bool {
        matches!(self.steps[..], [Step::Input(..)])
    }

    pub fn reads_memory(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Load(_)))
    }

    pub fn input_types(&self) -> impl Iterator<Item = Type> {
        self.steps.iter().filter_map(|step| match *step {
            Step::Input(_, ty) => Some(ty),
            _ => None,
        })
    }

    pub fn evaluate(
        &self,
        input: &dyn Fn(usize, Type) -> Option<i64>,
        load: &dyn Fn(u64, Type) -> Option<i64>,
    ) -> Option<i64> {
        let mut stack = Vec::new();
        for &step in &self.steps {
            let result = match step {
                Step::Input(index, ty) => ty.wrap(input(index.into(), ty)?),
                Step::Constant(bits) => bits,
                Step::Load(ty) => ty.wrap(load(stack.pop()? as u64, ty)?),
                Step::Apply { op, count, from, to } => {
                    eval::fold(op, to, from, &stack.split_off(stack.len() - usize::from(count)))?
                }
            };
            stack.push(result);
        }
        stack.pop()
    }
}

struct Writer<'a> {
    function: &'a Function,
    is_computed: &'a dyn Fn(Value) -> bool,
    binding: Option<Inst>,
    steps: SmallVec<[Step; 3]>,
    inputs: Inputs,
}

impl Writer<'_> {
    fn value(&mut self, value: Value, depth: u32) -> Option<()> {
        let function = self.function;
        let to = Some(function.ty(value)).filter(|ty| !ty.is_vector())?;
        match function.kind(value) {
            ValueKind::Undefined => return None,
            ValueKind::Constant(bits) => self.steps.push(Step::Constant(bits)),
            _ if function.is_literal(value) || (self.is_computed)(value) => {
                (self.inputs.len() < MAX_INPUTS).then_some(())?;
                self.steps.push(Step::Input(self.inputs.len() as u8, to));
                self.inputs.push(value);
            }
            _ if let Some((Op::Load, load)) = function.defined_by(value) => {
                self.is_still_in_memory(load).then_some(())?;
                self.value(function.operand(load, 0), depth)?;
                self.steps.push(Step::Load(to));
            }
            _ => {
                let inst = function.written_definition(value)?;
                let op =
                    Some(function[inst].op).filter(|&op| op.is_expression() || op == Op::Copy)?;
                let first = self.steps.len();
                for operand in function.operands(inst) {
                    self.value(operand, depth.checked_sub(1)?)?;
                }
                let count = function.operands(inst).len() as u8;
                self.apply(first, op, count, function.ty(function.operand(inst, 0)), to)?;
            }
        }
        Some(())
    }

    /// For a load that has become an operand of a later instruction.
    fn is_still_in_memory(&self, load: Inst) -> bool {
        const MAX_DISTANCE: usize = 16;
        let function = self.function;
        let writes = |it| matches!(function.effect(it), Effect::WritesMemory | Effect::Unknown);
        let later = std::iter::successors(Some(load), |&inst| function.next(inst));
        later.take(MAX_DISTANCE).take_while(|&it| !writes(it)).any(|it| Some(it) == self.binding)
    }

    /// The steps for its operands start at `first`.
    fn apply(&mut self, first: usize, op: Op, count: u8, from: Type, to: Type) -> Option<()> {
        let constant =
            |step: &Step| if let Step::Constant(bits) = *step { Some(bits) } else { None };
        let constants: Option<Vec<i64>> = self.steps[first..].iter().map(constant).collect();
        match (op, &mut self.steps[first..], constants) {
            (Op::Copy, ..) => {}
            (_, _, Some(constants)) => {
                self.steps.truncate(first);
                self.steps.push(Step::Constant(eval::fold(op, to, from, &constants)?));
            }
            (Op::Convert(Conversion::Truncate | Conversion::Bitcast), [Step::Input(_, ty)], _) => {
                *ty = to
            }
            _ => self.steps.push(Step::Apply { op, count, from, to }),
        }
        Some(())
    }
}
