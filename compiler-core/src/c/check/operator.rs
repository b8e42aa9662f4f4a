//! Arithmetic, comparison, logic, `?:` and the comma (C17 6.5.3.3, 6.5.5 to 6.5.15, 6.5.17).

use super::Checker;

use crate::c::constant::Constant;
use crate::c::operator::{BinaryOperator, Infix, UnaryOperator};
use crate::c::token::Extent;
use crate::c::tree::{Expression, ExpressionKind as Kind};
use crate::c::types::{Type, TypeKind};

impl Checker<'_> {
    /// `None` is the unary `+`.
    pub fn unary(
        &mut self,
        operator: Option<UnaryOperator>,
        operand: Expression,
        extent: Extent,
    ) -> Expression {
        let value = self.value(operand);
        let ty = self.ty(value);
        let (suits, result) = match operator {
            _ if ty.is_invalid() => return self.invalid(extent),
            Some(UnaryOperator::Not) => (self.types().is_scalar(ty), Type::INT),
            Some(UnaryOperator::Complement) => {
                (self.types().is_integer(ty), self.promoted_type(value))
            }
            _ => (self.types().is_arithmetic(ty), self.promoted_type(value)),
        };
        if !suits {
            let symbol = operator.map_or("+", UnaryOperator::spelling);
            return self
                .reject(extent, format!("`{symbol}` cannot be applied to {}", self.show(ty)));
        }
        let Some(operator) = operator else { return self.cast(result, value, extent) };
        let value = if operator == UnaryOperator::Not { value } else { self.promote(value) };
        let constant = self.constant(value).and_then(|constant| constant.unary(operator, result));
        self.node(Kind::Unary(operator, value), result, extent, constant)
    }

    /// The operator is the token at `at`.
    pub fn infix(&mut self, operator: Infix, operands: [Expression; 2], at: u32) -> Expression {
        let [left, right] = operands;
        let Infix::Binary(operator) = operator else {
            return self.logical(operator == Infix::Or, left, right);
        };
        let result = self.binary(operator, left, right, at);
        self.warn_about_operation(operator, operands, result, at);
        result
    }

    pub(super) fn logical(
        &mut self,
        is_or: bool,
        left: Expression,
        right: Expression,
    ) -> Expression {
        let (left, right) = (self.truth(left), self.truth(right));
        let extent = self.extent(left).to(self.extent(right));
        if self.is_invalid(left) || self.is_invalid(right) {
            return self.invalid(extent);
        }
        let deciding = self.constant(left).and_then(|first| {
            if first.is_true() == is_or { Some(first) } else { self.constant(right) }
        });
        let kind = if is_or { Kind::Or(left, right) } else { Kind::And(left, right) };
        self.node(
            kind,
            Type::INT,
            extent,
            deciding.map(|value| Constant::Integer(value.is_true().into())),
        )
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        left: Expression,
        right: Expression,
        at: u32,
    ) -> Expression {
        use BinaryOperator::{Add, Subtract};
        let (left, right) = (self.value(left), self.value(right));
        let extent = self.extent(left).to(self.extent(right));
        if let Some(ty) = self.arithmetic_type(operator, left, right) {
            return self.operation(operator, left, right, ty);
        }
        let types = self.types();
        let is_integer = |value| types.is_integer(self.ty(value));
        match (operator, types.pointee(self.ty(left)), types.pointee(self.ty(right))) {
            (Add | Subtract, Some(_), None) if is_integer(right) => {
                self.move_pointer(operator, left, right, extent)
            }
            (Add, None, Some(_)) if is_integer(left) => {
                self.move_pointer(operator, right, left, extent)
            }
            (Subtract, Some(target), Some(other))
                if types.are_compatible(target.unqualified(), other.unqualified()) =>
            {
                self.pointer_difference(left, right, target, extent)
            }
            (_, Some(target), Some(other)) if operator.is_comparison() => {
                if !target.is_void() && !other.is_void() && !self.are_alike(target, other) {
                    self.warn_about_mix("comparing", left, right, at);
                }
                self.operation(operator, left, right, self.ty(left))
            }
            (_, Some(_), None) | (_, None, Some(_))
                if operator.is_comparison() && (is_integer(left) || is_integer(right)) =>
            {
                let (pointer, number) =
                    if is_integer(left) { (right, left) } else { (left, right) };
                if !self.is_null_constant(number) {
                    self.warn_about_mix("comparing", left, right, at);
                }
                self.operation(operator, left, right, self.ty(pointer))
            }
            _ => self.reject_operands(operator, left, right, at),
        }
    }

    /// The type in which an operator works on two numbers.
    pub(super) fn arithmetic_type(
        &mut self,
        operator: BinaryOperator,
        left: Expression,
        right: Expression,
    ) -> Option<Type> {
        let types = self.types();
        let suits =
            |ty| types.is_integer(ty) || types.is_floating(ty) && !operator.takes_only_integers();
        if !suits(self.ty(left)) || !suits(self.ty(right)) {
            return None;
        }
        let promoted = self.promoted_type(left);
        let ty = if operator.is_shift() {
            promoted
        } else {
            types.common(promoted, self.promoted_type(right))
        };
        if let Some(Constant::Integer(number)) = self.constant(right)
            && types.is_integer(ty)
            && !self.tokens.is_from_macro(self.extent(right))
        {
            if number == 0 && matches!(operator, BinaryOperator::Divide | BinaryOperator::Remainder)
            {
                self.warn(self.extent(right), "division by zero");
            } else if operator.is_shift() && !(0..ty.in_ir().bits().into()).contains(&number) {
                self.warn(
                    self.extent(right),
                    format!("{} cannot be shifted by {number} bits", self.show(ty)),
                );
            }
        }
        Some(ty)
    }

    fn operation(
        &mut self,
        operator: BinaryOperator,
        left: Expression,
        right: Expression,
        ty: Type,
    ) -> Expression {
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        let (operator, left, right) = match operator.mirrored() {
            Some(mirrored) if self.is_read_after_call(left) => (mirrored, right, left),
            _ => (operator, left, right),
        };
        let operands = self.constant(left).zip(self.constant(right));
        let constant = operands.and_then(|(left, right)| left.binary(operator, ty, right));
        let result = if operator.is_comparison() { Type::INT } else { ty };
        self.node(
            Kind::Binary(operator, left, right),
            result,
            self.extent(left).to(self.extent(right)),
            constant,
        )
    }

    /// In `total + f()`, gcc reads the variable after the call, which may have changed it.
    fn is_read_after_call(&self, left: Expression) -> bool {
        let Kind::Load(object) = self.program[left].kind else { return false };
        self.last_call > self.extent(left).last
            && match self.program[object].kind {
                Kind::Local(local) => self.program[local].is_address_taken,
                kind => matches!(kind, Kind::Global(_)),
            }
    }

    pub(super) fn move_pointer(
        &mut self,
        operator: BinaryOperator,
        pointer: Expression,
        count: Expression,
        extent: Extent,
    ) -> Expression {
        let ty = self.ty(pointer);
        let stride = self.pointer_stride(ty, extent);
        let count = self.convert(count, Type::LONG);
        let constant = match (self.constant(pointer), self.constant(count), stride) {
            (Some(address), Some(Constant::Integer(count)), Some(stride)) => {
                address.displaced(count.wrapping_mul(if operator == BinaryOperator::Add {
                    stride
                } else {
                    -stride
                }))
            }
            _ => None,
        };
        // The operands stay in the order of the text, so that a chain is deep only on its left.
        let is_reversed = self.extent(count).first < self.extent(pointer).first;
        let (left, right) = if is_reversed { (count, pointer) } else { (pointer, count) };
        self.node(Kind::Binary(operator, left, right), ty, extent, constant)
    }

    fn pointer_difference(
        &mut self,
        left: Expression,
        right: Expression,
        target: Type,
        extent: Extent,
    ) -> Expression {
        let stride = self.pointer_stride(self.ty(left), extent);
        if stride == Some(0) {
            return self.reject(extent, format!("{} has no size to count in", self.show(target)));
        }
        let operands = self.constant(left).zip(self.constant(right)).zip(stride);
        let constant = operands.and_then(|((left, right), stride)| {
            let bytes = left.binary(BinaryOperator::Subtract, Type::LONG, right)?;
            bytes.binary(BinaryOperator::Divide, Type::LONG, Constant::Integer(stride))
        });
        self.node(Kind::Binary(BinaryOperator::Subtract, left, right), Type::LONG, extent, constant)
    }

    /// How far a pointer moves in one step, if that is constant.
    pub(super) fn pointer_stride(&mut self, pointer: Type, extent: Extent) -> Option<i64> {
        let target = self.types().pointee(pointer)?;
        let stride = self.stride(target);
        if stride.is_none() && !self.types().is_variable_array(target) {
            self.error(
                extent,
                format!(
                    "pointer arithmetic needs the size of {}, which is not known here",
                    self.show(target)
                ),
            );
        }
        stride.map(|stride| stride as i64)
    }

    #[cold]
    pub(super) fn reject_operands(
        &mut self,
        operator: BinaryOperator,
        left: Expression,
        right: Expression,
        at: u32,
    ) -> Expression {
        if !self.is_invalid(left) && !self.is_invalid(right) {
            let (first, second) = (self.show(self.ty(left)), self.show(self.ty(right)));
            let message =
                format!("`{}` cannot be applied to {first} and {second}", self.tokens.spelling(at));
            let mut error = self.tokens.error(Extent::at(at), message);
            if !self.tokens.is_from_macro(Extent::at(at)) {
                error = error.with_related(self.tokens.span(self.extent(left)), first);
                error = error.with_related(self.tokens.span(self.extent(right)), second);
            }
            if operator == BinaryOperator::Remainder
                && [left, right].iter().all(|&value| self.types().is_arithmetic(self.ty(value)))
            {
                error = error.with_help("for floating-point numbers, use `fmod` from <math.h>");
            }
            self.report(error);
        }
        self.invalid(self.extent(left).to(self.extent(right)))
    }

    #[cold]
    fn warn_about_mix(&mut self, doing: &str, left: Expression, right: Expression, at: u32) {
        let (left, right) = (self.show(self.ty(left)), self.show(self.ty(right)));
        self.warn(Extent::at(at), format!("{doing} {left} with {right}"));
    }

    /// With no `then`, as gcc allows, the condition's own value takes its place. `at` is the `?`.
    pub fn conditional(
        &mut self,
        condition: Expression,
        then: Option<Expression>,
        otherwise: Expression,
        at: u32,
    ) -> Expression {
        let mut condition = self.truth(condition);
        let then = match then {
            Some(then) => self.value(then),
            None if self.constant(condition).is_some() => condition,
            None => {
                let (saved, assignment) = self.save(condition);
                condition = assignment;
                self.read(saved, self.extent(condition))
            }
        };
        let otherwise = self.value(otherwise);
        let extent = self.extent(condition).to(self.extent(otherwise));
        if [condition, then, otherwise].iter().any(|&operand| self.is_invalid(operand)) {
            return self.invalid(extent);
        }
        let Some(ty) = self.join_types(then, otherwise, at) else {
            let (first, second) = (self.show(self.ty(then)), self.show(self.ty(otherwise)));
            return self.reject(
                extent,
                format!("the branches of `?:` have different types, {first} and {second}"),
            );
        };
        let (then, otherwise) = (self.convert(then, ty), self.convert(otherwise, ty));
        let chosen =
            self.constant(condition).map(|value| if value.is_true() { then } else { otherwise });
        let constant = chosen.and_then(|chosen| self.constant(chosen));
        self.node(Kind::Conditional(condition, then, otherwise), ty, extent, constant)
    }

    /// The type of `?:` with these branches.
    fn join_types(&mut self, then: Expression, otherwise: Expression, at: u32) -> Option<Type> {
        let (first, second) = (self.ty(then), self.ty(otherwise));
        let types = self.types();
        Some(match (types.kind(first), types.kind(second)) {
            _ if types.is_arithmetic(first) && types.is_arithmetic(second) => {
                types.common(self.promoted_type(then), self.promoted_type(otherwise))
            }
            _ if first == second => first,
            (TypeKind::Void, _) | (_, TypeKind::Void) => Type::VOID,
            (TypeKind::Pointer(_), _) if self.is_null_constant(otherwise) => first,
            (_, TypeKind::Pointer(_)) if self.is_null_constant(then) => second,
            (TypeKind::Pointer(left), TypeKind::Pointer(right)) => {
                let target = if types.are_compatible(left.unqualified(), right.unqualified()) {
                    self.program.types.composite(left.unqualified(), right.unqualified())
                } else {
                    if !left.is_void() && !right.is_void() && !self.are_alike(left, right) {
                        self.warn_about_mix("`?:` mixes", then, otherwise, at);
                    }
                    Type::VOID
                };
                let target =
                    self.program.types.qualify(target, left.qualifiers().and(right.qualifiers()));
                self.program.types.pointer_to(target)
            }
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_))
                if types.is_integer(first) || types.is_integer(second) =>
            {
                let pointer = if types.is_integer(first) { second } else { first };
                self.warn_about_mix("`?:` mixes", then, otherwise, at);
                pointer
            }
            _ => return None,
        })
    }

    pub fn comma(&mut self, left: Expression, right: Expression) -> Expression {
        let (left, right) = (self.value(left), self.value(right));
        self.node(
            Kind::Comma(left, right),
            self.ty(right),
            self.extent(left).to(self.extent(right)),
            None,
        )
    }
}
