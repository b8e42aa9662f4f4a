//! Arithmetic, comparison, logic and assignment (C17 6.5.3.3 and 6.5.5 to 6.5.17).

use super::Checker;
use super::conversion::Purpose;
use crate::c::constant::Constant;
use crate::c::operator::{BinaryOperator, Infix, UnaryOperator};
use crate::c::token::Extent;
use crate::c::tree::{Expression, ExpressionKind as Kind, Local};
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
    pub fn infix(
        &mut self,
        operator: Infix,
        left: Expression,
        right: Expression,
        at: u32,
    ) -> Expression {
        match operator {
            Infix::Binary(operator) => {
                if operator.is_comparison() {
                    self.warn_about_comparison(left, right, at);
                }
                self.binary(operator, left, right, at)
            }
            _ => self.logical(operator == Infix::Or, left, right),
        }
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
    fn arithmetic_type(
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
    fn pointer_stride(&mut self, pointer: Type, extent: Extent) -> Option<i64> {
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
    fn reject_operands(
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

    fn warn_about_comparison(&mut self, left: Expression, right: Expression, at: u32) {
        use BinaryOperator::{Greater, GreaterEqual, Less, LessEqual};
        let is_string = |operand| self.program.string_bytes(operand).is_some();
        let is_text = |operand| {
            self.types().is_array(self.ty(operand))
                || self.types().is_pointer(self.ty(operand)) && !self.is_null_constant(operand)
        };
        let is_ordering = |symbol| ["<", "<=", ">", ">="].contains(&symbol);
        let (message, help) =
            if is_string(left) && is_text(right) || is_string(right) && is_text(left) {
                (
                    "this compares the addresses of strings, not their characters",
                    "use `strcmp` from <string.h>",
                )
            } else if matches!(
                self.program[left].kind,
                Kind::Binary(Less | LessEqual | Greater | GreaterEqual, ..)
            ) && !self.program[left].is_parenthesized
                && is_ordering(self.tokens.spelling(at))
            {
                (
                    "this compares the result of another comparison, which is 0 or 1",
                    "join two comparisons with `&&`",
                )
            } else {
                return;
            };
        if !self.tokens.is_from_macro(Extent::at(at)) {
            self.report(
                self.tokens
                    .warning(self.extent(left).to(self.extent(right)), message)
                    .with_help(help),
            );
        }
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

    pub fn assign(&mut self, target: Expression, value: Expression) -> Expression {
        let extent = self.extent(target).to(self.extent(value));
        if !self.is_modifiable(target) {
            return self.invalid(extent);
        }
        let ty = self.ty(target).unqualified();
        let value = self.convert_for(Purpose::Assignment, value, ty);
        self.node(Kind::Assign { target, value }, ty, extent, None)
    }

    /// `target += value` and its kin. With no value, `++` or `--`. The operator is at `at`.
    pub fn update(
        &mut self,
        operator: BinaryOperator,
        target: Expression,
        value: Option<Expression>,
        at: u32,
    ) -> Expression {
        let is_postfix = value.is_none() && at > self.extent(target).last;
        let is_step = value.is_none();
        let value = value.unwrap_or_else(|| self.integer(1, Type::INT, Extent::at(at)));
        let value = self.value(value);
        let (ty, extent) =
            (self.ty(target).unqualified(), self.extent(target).to(self.extent(value)));
        if !self.is_modifiable(target) {
            return self.invalid(extent);
        }
        let moves_pointer = matches!(operator, BinaryOperator::Add | BinaryOperator::Subtract)
            && self.types().is_pointer(ty)
            && self.types().is_integer(self.ty(value));
        let value = if moves_pointer {
            self.pointer_stride(ty, extent);
            self.convert(value, Type::LONG)
        } else if let Some(computed_in) = self.arithmetic_type(operator, target, value) {
            self.convert(value, computed_in)
        } else if is_step {
            return self.reject(
                extent,
                format!("`{}` cannot be applied to {}", self.tokens.spelling(at), self.show(ty)),
            );
        } else {
            return self.reject_operands(operator, target, value, at);
        };
        self.node(Kind::Update { operator, target, value, is_postfix }, ty, extent, None)
    }

    /// Reports why an expression cannot be assigned to, if it cannot.
    fn is_modifiable(&mut self, target: Expression) -> bool {
        let data = self.program[target];
        let (types, ty) = (self.types(), data.ty);
        let error = |message: &str| self.tokens.error(data.extent, message);
        let error = match data.kind {
            _ if ty.is_invalid() => return false,
            _ if !data.is_lvalue => {
                error("this is a value and not an object, so it cannot be changed")
            }
            _ if types.is_array(ty) => error("an array cannot be assigned as a whole")
                .with_help("copy it with `strcpy` or `memcpy`, or assign its elements"),
            _ if types.is_function(ty) => error("a function cannot be changed"),
            _ if !types.is_complete(ty) => {
                error(&format!("an object of type {} cannot be changed", self.show(ty)))
            }
            _ if !types.is_read_only(ty) => {
                self.warn_if_out_of_bounds(target);
                return true;
            }
            _ if !ty.is_const() => {
                error(&format!("{} has a `const` member, so it cannot be assigned", self.show(ty)))
            }
            kind => {
                let error = error("this is `const`, so it cannot be changed");
                match kind {
                    Kind::Local(local) => error.with_related(
                        self.tokens.span(self.program[local].extent),
                        "declared here",
                    ),
                    Kind::Global(global) => self.with_declaration(error, global),
                    _ => error,
                }
            }
        };
        self.report(error);
        false
    }

    /// A hidden variable, and the assignment that puts a value into it: for reading it twice.
    pub(super) fn save(&mut self, value: Expression) -> (Local, Expression) {
        let (ty, extent) = (self.ty(value), self.extent(value));
        let local = self.hidden_local(ty, extent);
        let target = self.local_reference(local, extent);
        (local, self.node(Kind::Assign { target, value }, ty, extent, None))
    }

    pub(super) fn read(&mut self, local: Local, extent: Extent) -> Expression {
        let reference = self.local_reference(local, extent);
        self.value(reference)
    }
}
