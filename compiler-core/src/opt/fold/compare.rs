//! Rules for comparisons and selections.

use super::{CONSTANT_GOES_RIGHT, Found, RangeTest, Rules};
use crate::analysis::{Comparison, Range, range_of};
use crate::ir::Condition::{self, *};
use crate::ir::{BinaryOp, Conversion, Op, Type, Value, ValueKind, eval};

impl Rules<'_, '_> {
    pub(super) fn comparison(&mut self, condition: Condition, left: Value, right: Value) -> Found {
        if self.editor.as_constant(left).is_some() {
            return Some((
                self.make_compare(condition.swapped(), right, left),
                CONSTANT_GOES_RIGHT,
            ));
        }
        if condition.is_float() {
            return None;
        }
        if left == right {
            let holds = eval::compare(condition, Type::I64, 0, 0);
            return Some((self.constant(holds.into()), "both sides are the same value"));
        }
        match self.editor.as_constant(right) {
            Some(constant) => self
                .decided_by_range(condition, left, constant)
                .or_else(|| self.test_for_zero(condition, left, constant))
                .or_else(|| self.move_constant_across(condition, left, constant))
                .or_else(|| self.narrow_with_constant(condition, left, constant)),
            None => self
                .same_base(condition, left, right)
                .or_else(|| self.narrow_both(condition, left, right)),
        }
    }

    fn decided_by_range(&mut self, condition: Condition, left: Value, constant: i64) -> Found {
        let ty = self.editor.ty(left);
        if matches!(self.editor.kind(left), ValueKind::Address { offset: 0.., .. })
            && constant == 0
            && matches!(condition, Eq | Ne)
        {
            return Some((self.constant((condition == Ne).into()), "no object is at address 0"));
        }
        let answer = |Range { mut low, mut high }| {
            if is_unsigned(condition) && low < 0 && high >= 0 {
                (low, high) = (0, -1);
            }
            let at = |bound| eval::compare(condition, ty, bound, constant);
            let is_decided = match condition {
                Eq | Ne => !(low..=high).contains(&constant),
                _ => at(low) == at(high),
            };
            is_decided.then(|| at(low))
        };
        let holds = answer(range_of(self.editor, left))?;
        let laws = [
            "the answer is the same for every value that the two sides can have",
            "only a signed overflow could change the answer, and that is undefined behaviour in C, \
             so the compiler may assume that it does not happen",
        ];
        let law = self.by_range(left, |range| answer(range).is_some(), laws)?;
        Some((self.constant(holds.into()), law))
    }

    fn test_for_zero(&mut self, condition: Condition, left: Value, constant: i64) -> Found {
        let (op, inst) = self.editor.defined_by(left).filter(|_| matches!(condition, Eq | Ne))?;
        let operands = || self.editor.operand_array::<2>(inst);
        match (op, constant) {
            (Op::Compare(inner), 0 | 1) => {
                let agrees = (condition == Eq) == (constant == 1);
                let inner = if agrees { inner } else { inner.negated()? };
                let [left, right] = operands();
                Some((self.make_compare(inner, left, right), "a comparison is 1 or 0 already"))
            }
            (Op::Binary(BinaryOp::Sub | BinaryOp::Xor), 0) => {
                let [left, right] = operands();
                let law = "the difference is 0 just when the two are equal";
                Some((self.make_compare(condition, left, right), law))
            }
            (Op::Binary(BinaryOp::And), 1..)
                if constant.count_ones() == 1
                    && self.editor.as_constant(operands()[1]) == Some(constant) =>
            {
                let law = "the mask leaves one bit, so the result is either 0 or that bit";
                Some((self.make_compare_with(condition.negated()?, left, 0), law))
            }
            (_, 0) => {
                let (low_bits, law) = self.low_bits_of_dividend(left)?;
                Some((self.make_compare_with(condition, low_bits, 0), law))
            }
            _ => None,
        }
    }

    /// For a remainder by a power of two: a cheaper value that is 0 just when it is.
    pub(super) fn low_bits_of_dividend(&mut self, remainder: Value) -> Found {
        let parts = |op| self.editor.match_constant(remainder, op);
        let (dividend, divisor) = parts(BinaryOp::Rem).or_else(|| parts(BinaryOp::URem))?;
        let law = "a multiple of a power of two has its low bits 0, whatever its sign";
        (divisor > 1 && divisor.count_ones() == 1)
            .then(|| (self.make_with(BinaryOp::And, dividend, divisor - 1), law))
    }

    /// Whether both of two comparisons hold, as in `x >= low && x <= high`.
    pub(super) fn range_test(&mut self, first: Value, second: Value) -> Found {
        let (first, second) =
            (Comparison::giving(self.editor, first)?, Comparison::giving(self.editor, second)?);
        let test = RangeTest::for_both(self.editor, first, second)?;
        Some((test.insert(self.editor, self.inst, self.ty, true), test.law()))
    }

    /// `x + a < b` is `x < b - a`. A loop's stepped counter is left alone: it is needed anyway,
    /// and testing the old value would keep both alive.
    fn move_constant_across(&mut self, condition: Condition, left: Value, constant: i64) -> Found {
        let (base, offset) = self.editor.match_offset(left)?;
        let ty = self.editor.ty(left);
        if ty == Type::Ptr || self.editor.source_name(left).is_some() || self.is_phi(base) {
            return None;
        }
        let moved = ty.wrap(constant.wrapping_sub(offset));
        let law = match condition {
            Eq | Ne => "the constant can move to the other side",
            Lt | Le | Gt | Ge
                if self.editor.is_unchecked(left)
                    && constant.checked_sub(offset) == Some(moved) =>
            {
                "the constant can move to the other side, since overflow is undefined behaviour in C"
            }
            _ => return None,
        };
        Some((self.make_compare_with(condition, base, moved), law))
    }

    fn is_phi(&self, value: Value) -> bool {
        matches!(self.editor.defined_by(value), Some((Op::Phi, _)))
    }

    /// `x + 1 > x`, the overflow check that C does not allow.
    fn same_base(&mut self, condition: Condition, left: Value, right: Value) -> Found {
        let split = |value| match self.editor.match_offset(value) {
            Some((base, offset)) => (base, offset, self.editor.is_unchecked(value)),
            None => (value, 0, true),
        };
        let ((base, first, first_exact), (other, second, second_exact)) =
            (split(left), split(right));
        let law = match condition {
            _ if base != other => return None,
            ULt | ULe | UGt | UGe if self.editor.ty(base) == Type::Ptr => return None,
            _ if first == second => "both sides are the same value",
            Eq | Ne => "the two sides differ by a constant",
            Lt | Le | Gt | Ge if first_exact && second_exact => {
                "the two sides differ by a constant unless the sum overflows, which is undefined \
                 behaviour in C, so the compiler may assume that it does not"
            }
            _ => {
                self.editor.refuse(self.inst, |_| {
                    "the test stays: this arithmetic is defined to wrap round, and the answer \
                     changes when it does"
                        .to_owned()
                });
                return None;
            }
        };
        Some((self.constant(eval::compare(condition, Type::I64, first, second).into()), law))
    }

    fn narrow_with_constant(&mut self, condition: Condition, left: Value, constant: i64) -> Found {
        let (extension, narrow) = self.extension_of(left)?;
        let (from, to) = (self.editor.ty(narrow), self.editor.ty(left));
        (eval::convert(extension, from, to, from.wrap(constant)) == constant).then(|| {
            let condition = before_extension(condition, extension);
            (self.make_compare_with(condition, narrow, constant), NARROWER)
        })
    }

    fn narrow_both(&mut self, condition: Condition, left: Value, right: Value) -> Found {
        let ((extension, left), (other, right)) =
            (self.extension_of(left)?, self.extension_of(right)?);
        (extension == other && self.editor.ty(left) == self.editor.ty(right)).then(|| {
            (self.make_compare(before_extension(condition, extension), left, right), NARROWER)
        })
    }

    pub(super) fn selection(&mut self, condition: Value, first: Value, second: Value) -> Found {
        if let Some(known) = self.editor.as_constant(condition) {
            return Some((if known != 0 { first } else { second }, "the choice is known"));
        }
        if first == second {
            return Some((first, "both choices are the same"));
        }
        if self.editor.as_constant(second) == Some(0) && self.editor.as_constant(first).is_none() {
            return self.range_test(condition, first);
        }
        let test = match (self.editor.as_constant(first)?, self.editor.as_constant(second)?) {
            _ if !self.ty.is_integer() => return None,
            (1, 0) => Ne,
            (0, 1) => Eq,
            _ => return None,
        };
        Some((
            self.make_compare_with(test, condition, 0),
            "choosing 1 or 0 is what a comparison does",
        ))
    }
}

const NARROWER: &str = "the comparison comes out the same without widening first";

fn is_unsigned(condition: Condition) -> bool {
    matches!(condition, ULt | ULe | UGt | UGe)
}

/// Sign extension keeps both orders; after zero extension both are the unsigned one.
fn before_extension(condition: Condition, extension: Conversion) -> Condition {
    match (extension, condition) {
        (Conversion::ZeroExtend, Lt) => ULt,
        (Conversion::ZeroExtend, Le) => ULe,
        (Conversion::ZeroExtend, Gt) => UGt,
        (Conversion::ZeroExtend, Ge) => UGe,
        _ => condition,
    }
}
