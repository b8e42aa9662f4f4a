//! The values that pass a comparison with a constant. With the integers of a type set in a ring,
//! they are one unbroken stretch, whether the comparison is signed, unsigned or for equality.

use super::Comparison;
use crate::ir::{Condition, Conversion, Function, Op, Type, Value};

/// From `low` upwards, wrapping round if need be. It is neither empty nor the whole ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i64,
    /// How far above `low` the last value lies.
    pub span: u64,
}

impl Interval {
    /// The integer that a comparison with a constant is about, and its values that pass. It looks
    /// through the subtraction of a range test.
    pub fn of(function: &Function, test: Comparison) -> Option<(Value, Interval)> {
        let ty = Some(function.ty(test.left)).filter(|ty| ty.is_integer())?;
        let passing = Interval::passing(test.condition, test.constant(function)?, ty)?;
        let converted = |value, wanted| match function.defined_by(value)? {
            (Op::Convert(conversion), inst) if conversion == wanted => {
                Some(function.operand(inst, 0))
            }
            _ => None,
        };
        let offset_from = || match converted(test.left, Conversion::Truncate) {
            None => function.match_offset(test.left),
            Some(word) => {
                let (widened, offset) = function.match_offset(word)?;
                let narrow = converted(widened, Conversion::ZeroExtend)?;
                (function.ty(narrow) == ty).then_some((narrow, offset))
            }
        };
        Some(
            match offset_from()
                .filter(|_| matches!(test.condition, Condition::ULe | Condition::UGt))
            {
                Some((base, offset)) => {
                    (base, Interval { low: ty.wrap(passing.low.wrapping_sub(offset)), ..passing })
                }
                None => (test.left, passing),
            },
        )
    }

    pub fn complement(self, ty: Type) -> Interval {
        let low = ty.wrap(self.low.wrapping_add(self.span as i64).wrapping_add(1));
        Interval { low, span: ty.unsigned(-2) - self.span }
    }

    /// The one bit in which each value of `other` differs from one of this, which has it clear, as
    /// small letters differ from capitals.
    pub fn bit_to(self, other: Interval) -> Option<i64> {
        let bit = other.low ^ self.low;
        let fits = self.span == other.span && bit > 0 && bit.count_ones() == 1;
        let stays_below_it =
            || (self.low & bit.wrapping_add(bit - 1)) as u64 + self.span < bit as u64;
        (fits && self.span < bit as u64 && stays_below_it()).then_some(bit)
    }

    fn passing(condition: Condition, constant: i64, ty: Type) -> Option<Interval> {
        use Condition::*;
        let least = if matches!(condition, Lt | Le | Gt | Ge) { ty.least() } else { 0 };
        let next = constant.wrapping_add(1);
        let (low, end) = match condition {
            Eq => (constant, next),
            Ne => (next, constant),
            Lt | ULt => (least, constant),
            Le | ULe => (least, next),
            Gt | UGt => (next, least),
            Ge | UGe => (constant, least),
            _ => return None,
        };
        let span = ty.unsigned(end.wrapping_sub(low)).checked_sub(1)?;
        Some(Interval { low: ty.wrap(low), span })
    }

    pub fn intersection(self, other: Interval, ty: Type) -> Option<Interval> {
        // Both are measured from this one's start.
        let first = ty.unsigned(other.low.wrapping_sub(self.low));
        let last = ty.unsigned(first.wrapping_add(other.span) as i64);
        match (first <= self.span, first <= last) {
            (true, true) => Some(Interval { low: other.low, span: last.min(self.span) - first }),
            (false, false) => Some(Interval { low: self.low, span: last.min(self.span) }),
            // Two pieces, or none.
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Condition::*;
    use crate::ir::eval;

    #[test]
    fn an_intersection_holds_just_the_bytes_that_pass_both_tests() {
        let conditions = [Eq, Ne, Lt, Le, Gt, Ge, ULt, ULe, UGt, UGe];
        let constants = [-128, -127, -2, -1, 0, 1, 2, 48, 57, 126, 127];
        let tests =
            || conditions.into_iter().flat_map(|it| constants.map(|constant| (it, constant)));
        let mut found = 0;
        for (one, other) in tests().flat_map(|one| tests().map(move |other| (one, other))) {
            let of = |(condition, constant)| Interval::passing(condition, constant, Type::I8);
            let both = of(one).zip(of(other)).and_then(|(a, b)| a.intersection(b, Type::I8));
            let Some(Interval { low, span }) = both else { continue };
            found += 1;
            for value in -128..128 {
                let passes = |(test, constant)| eval::compare(test, Type::I8, value, constant);
                let is_inside = Type::I8.unsigned(value - low) <= span;
                assert_eq!(is_inside, passes(one) && passes(other), "{one:?} {other:?} {value}");
            }
        }
        assert!(found > 5000);
    }
}
