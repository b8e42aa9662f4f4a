//! Values, the source variables that they stand for, and the stack slots of the other variables.

use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, entity_impl};

use super::names::temporary_number;
use super::{BinaryOp, Block, Function, InlinedCall, Inst, Meaning, Op, Origin, Symbol, Type};
use crate::source::Span;

/// Anything that can be an operand. Equal constants of one function are one value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "value");

#[derive(Clone, Debug)]
pub struct ValueData {
    pub kind: ValueKind,
    pub ty: Type,
    /// Whether the source text at its definition's origin has this value, and not just needs it
    /// along the way. Only then may a remark call the value by that text.
    pub is_whole_expression: bool,
    /// None for a parameter, a constant, and a variable that is not in SSA form yet.
    pub(super) definition: PackedOption<Inst>,
    pub(super) replacement: PackedOption<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueKind {
    /// `t3`: assigned once, before every use.
    Temporary(u32),
    /// `x`, which may be assigned many times, is version 0. SSA form has `x.1`, `x.2` and so on.
    Variable {
        variable: Variable,
        version: u32,
    },
    /// An integer, or the bits of a float, in the form of [`Type::wrap`].
    Constant(i64),
    Address {
        base: Base,
        offset: i32,
    },
    /// What a C variable holds before its first assignment: any bits.
    Undefined,
}

/// An object whose address is known without computing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Symbol(Symbol),
    Slot(Slot),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Clone, Debug)]
pub struct VariableData {
    pub name: Arc<str>,
    pub kind: VariableKind,
    /// Its name in its declaration.
    pub span: Span,
    pub inlined: Option<InlinedCall>,
    pub meaning: Meaning,
    /// Counts the function's variables of this name, from 1, to tell them apart in print.
    pub(super) ordinal: u32,
    pub(super) versions: u32,
}

impl VariableData {
    fn new(name: Arc<str>, kind: VariableKind, span: Span, ordinal: u32) -> Self {
        let meaning = Meaning::Nothing;
        VariableData { name, kind, span, inlined: None, meaning, ordinal, versions: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    Parameter,
    Local,
    /// Made by the compiler, for instance for the result of `&&`. It is named like a temporary.
    Synthetic,
}

/// Memory in the frame, for a variable that is an aggregate or whose address is taken.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

#[derive(Clone, Debug)]
pub struct SlotData {
    pub variable: Variable,
    pub size: u32,
    pub align: u32,
}

impl Function {
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn kind(&self, value: Value) -> ValueKind {
        self.values[value].kind
    }

    /// The instruction that gives the value, unless it has been removed.
    pub fn definition(&self, value: Value) -> Option<Inst> {
        self.values[value].definition.expand().filter(|&inst| self.is_placed(inst))
    }

    pub fn is_defined_in(&self, value: Value, block: Block) -> bool {
        self.definition(value).is_some_and(|inst| self.block_of(inst) == block)
    }

    /// The instruction that gave the value, even if it has been removed since.
    pub fn written_definition(&self, value: Value) -> Option<Inst> {
        self.values[value].definition.expand()
    }

    pub fn origin_of(&self, value: Value) -> Option<Origin> {
        self.written_definition(value).map(|inst| self[inst].origin)
    }

    /// The operation that gives the value, for matching.
    pub fn defined_by(&self, value: Value) -> Option<(Op, Inst)> {
        self.definition(value).map(|inst| (self[inst].op, inst))
    }

    /// The operands of the instruction that gives the value, if its operation is `op`.
    pub fn match_op<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let inst = self.definition(value).filter(|&inst| self[inst].op == op)?;
        Some(self.operand_array(inst))
    }

    /// Takes `x op constant` apart.
    pub fn match_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, i64)> {
        let [left, right] = self.match_op(value, Op::Binary(op))?;
        Some((left, self.as_constant(right)?))
    }

    /// Takes `x + constant` or `x - constant` apart, for a pointer too.
    pub fn match_offset(&self, value: Value) -> Option<(Value, i64)> {
        let (Op::Binary(op), _) = self.defined_by(value)? else { return None };
        let (base, constant) = self.match_constant(value, op)?;
        match op {
            BinaryOp::Add | BinaryOp::PtrAdd => Some((base, constant)),
            BinaryOp::Sub if constant != self.ty(value).least() => Some((base, -constant)),
            _ => None,
        }
    }

    /// Whether the value comes from arithmetic that the language promises does not overflow.
    pub fn is_unchecked(&self, value: Value) -> bool {
        self.definition(value).is_some_and(|inst| self[inst].flags.unchecked)
    }

    /// Whether the value is known before the program runs, so that no instruction defines it.
    pub fn is_literal(&self, value: Value) -> bool {
        !matches!(self.kind(value), ValueKind::Temporary(_) | ValueKind::Variable { .. })
    }

    pub fn as_constant(&self, value: Value) -> Option<i64> {
        match self.kind(value) {
            ValueKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The symbol of which the value is exactly the address.
    pub fn as_symbol(&self, value: Value) -> Option<Symbol> {
        match self.kind(value) {
            ValueKind::Address { base: Base::Symbol(symbol), offset: 0 } => Some(symbol),
            _ => None,
        }
    }

    /// How many times the variable is assigned, counting phis. Only in SSA form.
    pub fn version_count(&self, variable: Variable) -> u32 {
        self.variables[variable].versions
    }

    pub fn variable_of(&self, value: Value) -> Option<Variable> {
        match self.kind(value) {
            ValueKind::Variable { variable, .. } => Some(variable),
            _ => None,
        }
    }

    /// The name of the variable that the value is a version of, if the user wrote one.
    pub fn source_name(&self, value: Value) -> Option<&str> {
        let variable = &self.variables[self.variable_of(value)?];
        (variable.kind != VariableKind::Synthetic).then_some(&variable.name)
    }

    /// Whether the value is a variable that is still read and written by name.
    pub fn is_assignable(&self, value: Value) -> bool {
        matches!(self.kind(value), ValueKind::Variable { version: 0, .. })
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.literal(ty, ValueKind::Constant(ty.wrap(bits)))
    }

    pub fn address(&mut self, base: Base, offset: i32) -> Value {
        self.literal(Type::Ptr, ValueKind::Address { base, offset })
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.literal(ty, ValueKind::Undefined)
    }

    /// The function's one value for a constant, an address or `Undefined`.
    pub fn literal(&mut self, ty: Type, kind: ValueKind) -> Value {
        if let Some(&value) = self.literals.get(&(ty, kind)) {
            return value;
        }
        let value = self.new_value(ty, kind);
        self.literals.insert((ty, kind), value);
        value
    }

    pub fn new_temporary(&mut self, ty: Type) -> Value {
        self.temporaries += 1;
        self.new_value(ty, ValueKind::Temporary(self.temporaries))
    }

    /// A variable of the compiler's own, to be assigned by name until SSA form is built again.
    pub fn new_assignable(&mut self, ty: Type, span: Span) -> Value {
        let variable = self.new_variable("", VariableKind::Synthetic, span);
        self.new_value(ty, ValueKind::Variable { variable, version: 0 })
    }

    /// The slots that some instruction still names.
    pub fn used_slots(&self) -> EntitySet<Slot> {
        let mut used = EntitySet::new();
        for operand in self.all_code().flat_map(|inst| self.operands(inst)) {
            if let ValueKind::Address { base: Base::Slot(slot), .. } = self.kind(operand) {
                used.insert(slot);
            }
        }
        used
    }

    /// The next SSA version of a variable.
    pub fn new_version(&mut self, variable: Variable, ty: Type) -> Value {
        self.variables[variable].versions += 1;
        let version = self.variables[variable].versions;
        self.new_value(ty, ValueKind::Variable { variable, version })
    }

    /// A new value of the same type and, if it is a variable's, the same name.
    pub fn new_value_like(&mut self, model: Value) -> Value {
        self.new_value_named_like(model, self.ty(model))
    }

    pub fn new_value_named_like(&mut self, model: Value, ty: Type) -> Value {
        match self.variable_of(model) {
            Some(variable) => self.new_version(variable, ty),
            None => self.new_temporary(ty),
        }
    }

    pub fn new_value(&mut self, ty: Type, kind: ValueKind) -> Value {
        let (definition, replacement) = (None.into(), None.into());
        self.values.push(ValueData {
            kind,
            ty,
            is_whole_expression: false,
            definition,
            replacement,
        })
    }

    /// Declares a variable. A synthetic one gets its name here, and `name` is not used.
    pub fn new_variable(&mut self, name: &str, kind: VariableKind, span: Span) -> Variable {
        let (name, ordinal): (Arc<str>, u32) = if kind == VariableKind::Synthetic {
            self.temporaries += 1;
            (format!("t{}", self.temporaries).into(), 1)
        } else {
            let name: Arc<str> = name.into();
            let count = self.name_counts.entry(name.clone()).or_default();
            *count += 1;
            (name, *count)
        };
        self.variables.push(VariableData::new(name, kind, span, ordinal))
    }

    /// Declares a variable that has its name and ordinal already, as one in the text form does.
    pub(super) fn new_variable_named(
        &mut self,
        name: &str,
        ordinal: u32,
        kind: VariableKind,
        span: Span,
    ) -> Variable {
        let name: Arc<str> = name.into();
        let (count, number) = match temporary_number(&name) {
            Some(number) if kind == VariableKind::Synthetic => (&mut self.temporaries, number),
            _ => (self.name_counts.entry(name.clone()).or_default(), ordinal),
        };
        *count = number.max(*count);
        self.variables.push(VariableData::new(name, kind, span, ordinal))
    }

    /// A variable that only bindings ever name.
    pub fn new_marker(&mut self, meaning: Meaning) -> Variable {
        let data = VariableData::new(Arc::default(), VariableKind::Synthetic, self.span, 1);
        self.variables.push(VariableData { meaning, ..data })
    }

    /// Makes every use of `old` a use of `new`. All replacement goes through here, so a variable
    /// that was bound to `old` is found in `new` from now on.
    ///
    /// It takes constant time: `old` only gets a forwarding link, which every read of an operand
    /// follows.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        debug_assert!(old != new && self.ty(old) == self.ty(new) && !self.is_literal(old));
        self.values[old].replacement = new.into();
    }

    /// What stands for `value` now.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(replacement) = self.values[value].replacement.expand() {
            value = replacement;
        }
        value
    }

    /// Points every forwarding link at the end of its chain, so that chains do not pile up from
    /// pass to pass.
    pub fn shorten_replacements(&mut self) {
        for first in self.values.keys() {
            let last = self.resolve(first);
            let mut value = first;
            while let Some(next) = self.values[value].replacement.expand() {
                self.values[value].replacement = last.into();
                value = next;
            }
        }
    }
}
