//! Values that move in step with one induction variable, such as the address of `a[2 * i + k]`.

use super::{Induction, Shape};
use crate::ir::{BinaryOp, Condition, Conversion, Function, Op, Type, Value};

/// When the variable goes up by 1, the value goes up by `factor * scale`.
#[derive(Clone, Copy, Debug)]
pub struct Affine {
    pub variable: Induction,
    pub factor: i64,
    /// A value that the loop does not change. None is 1.
    pub scale: Option<Value>,
    /// No signed overflow happens on the way to it, so it may be worked out at a greater width.
    pub is_exact: bool,
    /// Whether the variable is taken as a signed number, where it is widened.
    pub is_signed: bool,
}

impl Affine {
    /// How far it moves each time round, if that is a constant.
    pub fn stride(self) -> Option<i64> {
        self.factor.checked_mul(self.variable.step).filter(|_| self.scale.is_none())
    }
}

impl Shape<'_> {
    pub fn affine(self, function: &Function, value: Value) -> Option<Affine> {
        const MAX_DEPTH: u32 = 8;
        self.affine_within(function, value, MAX_DEPTH)
    }

    fn affine_within(self, function: &Function, value: Value, depth: u32) -> Option<Affine> {
        let (op, inst) = function
            .defined_by(value)
            .filter(|_| depth > 0 && !self.is_invariant(function, value))?;
        let operand = |index| function.operand(inst, index);
        let inner = |index| self.affine_within(function, operand(index), depth - 1);
        let is_fixed = |index| self.is_invariant(function, operand(index));
        let affine = match op {
            Op::Phi => {
                let variable = self.induction(function, value)?;
                return Some(Affine {
                    variable,
                    factor: 1,
                    scale: None,
                    is_exact: variable.never_overflows,
                    is_signed: true,
                });
            }
            Op::Convert(Conversion::SignExtend) => return inner(0).filter(|it| it.is_exact),
            Op::Convert(Conversion::ZeroExtend) => {
                return inner(0).map(|it| Affine { is_signed: false, ..it }).filter(|it| {
                    it.variable.phi == operand(0) && self.never_wraps(function, it.variable)
                });
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::PtrAdd) if is_fixed(1) => {
                inner(0)?
            }
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::PtrAdd)) => {
                let right = inner(1)?;
                let factor =
                    if op == BinaryOp::Sub { right.factor.checked_neg()? } else { right.factor };
                if is_fixed(0) {
                    Affine { factor, ..right }
                } else {
                    let left = inner(0).filter(|it| {
                        (it.variable, it.scale, it.is_signed)
                            == (right.variable, right.scale, right.is_signed)
                    })?;
                    Affine {
                        factor: left.factor.checked_add(factor)?,
                        is_exact: left.is_exact && right.is_exact,
                        ..left
                    }
                }
            }
            Op::Binary(BinaryOp::Mul) => {
                let fixed = [1, 0].into_iter().find(|&index| is_fixed(index))?;
                let moving = inner(1 - fixed)?;
                match function.as_constant(operand(fixed)) {
                    Some(constant) => {
                        Affine { factor: moving.factor.checked_mul(constant)?, ..moving }
                    }
                    None => Affine {
                        scale: Some(operand(fixed)),
                        ..Some(moving).filter(|it| it.scale.is_none())?
                    },
                }
            }
            _ => return None,
        };
        let is_exact =
            affine.is_exact && (function[inst].flags.unchecked || function.ty(value) != Type::I32);
        Some(Affine { is_exact, ..affine })
    }

    /// An unsigned counter that starts low, goes up by 1 and is tested with `<` each time round.
    fn never_wraps(self, function: &Function, variable: Induction) -> bool {
        let mut tests =
            self.exits(function).into_iter().filter_map(|exit| self.counted(function, exit));
        tests.any(|it| {
            let starts_low = !it.tests_next || super::is_non_negative(function, variable.start);
            it.counter == variable
                && it.condition == Condition::ULt
                && variable.step == 1
                && starts_low
        })
    }
}
