//! Expressions.
//!
//! A long chain such as `a + b + c` or `p->next->next` is a deep tree, but deep only along the
//! operand that is evaluated first. So that path, the spine, is walked with an explicit stack, and
//! only the other operands recurse: their depth is real nesting, which the parser has limited.

use super::function::Lowerer;
use super::place::{Memory, Place};
use crate::c::constant::Constant;
use crate::c::operator::BinaryOperator;
use crate::c::tree::{Expression, ExpressionData, ExpressionKind as Kind};
use crate::c::types::{Member, Type};
use crate::ir::Value;
use crate::source::Span;

#[derive(Clone, Copy)]
pub enum Lowered {
    /// Of a `void` expression, or of one whose value is not used.
    Nothing,
    Value(Value),
    Place(Place),
}

impl Lowered {
    fn value(self) -> Value {
        let Lowered::Value(value) = self else { unreachable!("the checker has made this a value") };
        value
    }

    fn place(self) -> Place {
        let Lowered::Place(place) = self else { unreachable!("the checker has found an lvalue") };
        place
    }
}

impl From<Option<Value>> for Lowered {
    fn from(value: Option<Value>) -> Self {
        value.map_or(Lowered::Nothing, Lowered::Value)
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn value(&mut self, expression: Expression) -> Value {
        self.lower(expression, true).value()
    }

    /// Evaluates an expression for its side effects.
    pub(super) fn discard(&mut self, expression: Expression) {
        self.lower(expression, false);
    }

    pub(super) fn lower(&mut self, mut expression: Expression, mut is_used: bool) -> Lowered {
        let outer = self.spine.len();
        let mut result = loop {
            let data = &self.program[expression];
            if data.ty == Type::LONG_DOUBLE && !data.is_lvalue {
                self.refuse_long_double(data.extent);
            }
            if let Some(constant) = folded(data) {
                break Lowered::Value(self.constant(constant, data));
            }
            let Some(first) = self.first_operand(data) else {
                break self.leaf(expression, is_used);
            };
            self.spine.push((expression, is_used));
            is_used = !matches!(
                (data.kind, data.ty),
                (Kind::Comma(..), _) | (Kind::Convert(_), Type::VOID)
            );
            expression = first;
        };
        while self.spine.len() > outer
            && let Some((expression, is_used)) = self.spine.pop()
        {
            result = self.step(expression, result, is_used);
        }
        result
    }

    fn first_operand(&self, data: &ExpressionData) -> Option<Expression> {
        match data.kind {
            Kind::Dereference(first)
            | Kind::Member(first, _)
            | Kind::Load(first)
            | Kind::AddressOf(first)
            | Kind::Convert(first)
            | Kind::Unary(_, first)
            | Kind::Binary(_, first, _)
            | Kind::Comma(first, _)
            | Kind::Call(first, _) => Some(first),
            Kind::Assign { target, value } => {
                match (self.program[target].kind, self.program[value].kind) {
                    (Kind::Dereference(_) | Kind::Member(..), Kind::Call(..)) => None,
                    _ => Some(value),
                }
            }
            Kind::Update { target, value, .. } => {
                Some(if self.program[value].constant.is_some() { target } else { value })
            }
            _ => None,
        }
    }

    /// An expression that has no first operand, or orders its operands itself.
    fn leaf(&mut self, expression: Expression, is_used: bool) -> Lowered {
        let data = &self.program[expression];
        let span = self.span(data.extent);
        match data.kind {
            Kind::Local(local) => Lowered::Place(self.local(local)),
            Kind::Global(global) => {
                let symbol = self.unit.symbol(global);
                Lowered::Place(Place::Memory(Memory::at(
                    self.builder.symbol_address(symbol),
                    data.ty,
                )))
            }
            Kind::CompoundLiteral(local, initializer) => {
                self.initialize(local, initializer, span);
                Lowered::Place(self.local(local))
            }
            Kind::And(..) | Kind::Or(..) => self.logical(expression, is_used).into(),
            Kind::Conditional(..) => self.conditional(expression, is_used).into(),
            Kind::Assign { target, value } => self.assign_result(target, value, is_used, span),
            Kind::Builtin(builtin, arguments) => self.builtin(builtin, arguments, data).into(),
            Kind::SizeOf(ty) => Lowered::Value(self.size_value(ty, span)),
            Kind::Statements(statements, result) => {
                self.statement_expression(statements, result, is_used, span).into()
            }
            // A `long double` literal, which has been refused.
            _ => Lowered::Value(self.builder.function.undefined(self.ir_type(data.ty))),
        }
    }

    /// Finishes an expression whose first operand has been lowered.
    fn step(&mut self, expression: Expression, first: Lowered, is_used: bool) -> Lowered {
        let program = self.program;
        let data = &program[expression];
        let span = self.span(data.extent);
        Lowered::Value(match data.kind {
            Kind::Dereference(pointer) => {
                let memory = Memory {
                    is_punned: self.is_punned(pointer),
                    ..Memory::at(first.value(), data.ty)
                };
                return Lowered::Place(Place::Memory(memory));
            }
            Kind::Member(base, member) => {
                return Lowered::Place(self.member(first, program[base].ty, member, data.ty));
            }
            Kind::Load(_) | Kind::Convert(_) if data.ty.is_void() => return Lowered::Nothing,
            Kind::Load(object) => {
                if is_used {
                    self.note_read(object);
                }
                self.load(first.place(), data.ty, span)
            }
            Kind::AddressOf(object) => {
                self.note_write(object);
                self.address(first.place(), span)
            }
            Kind::Convert(operand) => {
                self.convert(first.value(), program[operand].ty, data.ty, span)
            }
            Kind::Unary(operator, _) => self.unary(operator, first.value(), data.ty, span),
            Kind::Binary(operator, left, right) => {
                let second = self.value(right);
                self.binary(
                    operator,
                    (first.value(), program[left].ty),
                    (second, program[right].ty),
                    span,
                )
            }
            Kind::Comma(_, right) => return self.lower(right, is_used),
            Kind::Call(..) => {
                let call = self.prepare_call(expression, first.value(), None);
                return self.finish_call(call).into();
            }
            Kind::Assign { target, .. } => {
                let place = self.lower(target, true).place();
                self.assign(target, place, first.value(), is_used, span)
            }
            Kind::Update { operator, target, value, is_postfix } => {
                let (place, operand) = match first {
                    Lowered::Place(place) => (place, self.value(value)),
                    _ => (self.lower(target, true).place(), first.value()),
                };
                let operand = (operand, program[value].ty);
                self.update(operator, (target, place), operand, is_used.then_some(is_postfix), span)
            }
            _ => unreachable!("it has no first operand"),
        })
    }

    fn constant(&mut self, constant: Constant, data: &ExpressionData) -> Value {
        let ty = self.types.underlying(data.ty);
        let Constant::Address(global, offset) = constant else {
            return self.builder.constant(ty.in_ir(), constant.bits(ty).unwrap_or_default());
        };
        let (symbol, span) = (self.unit.symbol(global), self.span(data.extent));
        let base = self.builder.symbol_address(symbol);
        let address = self.builder.offset(base, offset, span);
        self.resize(address, ty.in_ir(), false, span)
    }

    fn member(&self, base: Lowered, base_type: Type, member: Member, ty: Type) -> Place {
        let outer = match base {
            Lowered::Place(Place::Memory(memory)) => memory,
            value => Memory::at(value.value(), base_type),
        };
        let member = &self.types.members[member];
        Place::Memory(Memory {
            base: outer.base,
            offset: outer.offset + member.offset as i64,
            bits: member.bits,
            is_volatile: ty.is_volatile(),
            is_punned: outer.is_punned || self.types.is_union(base_type),
        })
    }

    /// Whether a pointer plainly leads into a union, or is a cast of `&object`. gcc lets both
    /// reinterpret the bytes.
    fn is_punned(&self, mut expression: Expression) -> bool {
        loop {
            expression = match self.program[expression].kind {
                Kind::Convert(operand) => {
                    return matches!(self.program[operand].kind, Kind::AddressOf(_));
                }
                Kind::Member(base, _) if self.types.is_union(self.program[base].ty) => return true,
                Kind::Binary(_, left, right) => {
                    if self.types.is_pointer(self.program[left].ty) {
                        left
                    } else {
                        right
                    }
                }
                Kind::Member(inner, _) | Kind::AddressOf(inner) | Kind::Dereference(inner) => inner,
                _ => return false,
            }
        }
    }

    fn assign(
        &mut self,
        target: Expression,
        place: Place,
        value: Value,
        is_used: bool,
        span: Span,
    ) -> Value {
        let ty = self.program[target].ty;
        let stored = self.store(place, value, ty, span);
        self.note_write(target);
        match place {
            Place::Memory(Memory { bits: Some(field), .. }) if is_used => {
                self.extract(stored, 0, field.width, ty, span)
            }
            _ => stored,
        }
    }

    /// `*target = function(arguments)`. gcc finds the target after the arguments, before the call.
    #[inline(never)]
    fn assign_result(
        &mut self,
        target: Expression,
        call: Expression,
        is_used: bool,
        span: Span,
    ) -> Lowered {
        let call = self.start_call(call, None);
        let place = self.lower(target, true).place();
        self.finish_call(call)
            .map(|result| self.assign(target, place, result, is_used, span))
            .into()
    }

    /// `yields_old` is `None` if the value is not used.
    fn update(
        &mut self,
        operator: BinaryOperator,
        (target, mut place): (Expression, Place),
        operand: (Value, Type),
        yields_old: Option<bool>,
        span: Span,
    ) -> Value {
        let ty = self.program[target].ty.unqualified();
        if let Place::Memory(memory) = place {
            place = Place::Memory(Memory { base: self.address(place, span), offset: 0, ..memory });
        }
        self.note_read(target);
        let mut old = self.load(place, ty, span);
        if yields_old == Some(true) && matches!(place, Place::Variable(_)) {
            old = self.builder.copy(old, span);
        }
        let computed_in = if self.types.is_pointer(ty) { ty } else { operand.1 };
        let widened = self.convert(old, ty, computed_in, span);
        let result = self.binary(operator, (widened, computed_in), operand, span);
        let result = self.convert(result, computed_in, ty, span);
        let new = self.assign(target, place, result, yields_old == Some(false), span);
        if yields_old == Some(true) { old } else { new }
    }
}

/// The value of an expression that needs no code. A NaN that arithmetic makes is left to the
/// processor, which gives it another sign than folding does.
pub fn folded(data: &ExpressionData) -> Option<Constant> {
    match data.constant? {
        _ if data.is_lvalue || matches!(data.kind, Kind::Member(..)) => None,
        Constant::Float(value) if value.is_nan() && !matches!(data.kind, Kind::Literal) => None,
        constant => Some(constant),
    }
}
