//! Assignment, `+=` and its kin, `++` and `--` (C17 6.5.2.4, 6.5.3.1 and 6.5.16).

use super::Checker;
use super::conversion::Purpose;
use crate::c::operator::BinaryOperator;
use crate::c::token::Extent;
use crate::c::tree::{Expression, ExpressionKind as Kind, Local};
use crate::c::types::Type;

impl Checker<'_> {
    pub fn assign(&mut self, target: Expression, value: Expression) -> Expression {
        let extent = self.extent(target).to(self.extent(value));
        if !self.is_modifiable(target) {
            return self.invalid(extent);
        }
        let ty = self.ty(target).unqualified();
        self.note_change(target, value);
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
        self.note_change(target, value);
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
