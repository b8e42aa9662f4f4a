//! One comparison that does for two against constants. Folding uses it for `&`, and the pass
//! `range-tests` for two branches.

use crate::analysis::{Comparison, Interval};
use crate::ir::{BinaryOp, Condition, Conversion, Function, Inst, Op, Type, Value};
use crate::opt::editor::Editor;

/// It passes if whether `tested`, with a bit cleared, lies in the interval equals `within`.
pub struct RangeTest {
    tested: Value,
    cleared_bit: i64,
    interval: Interval,
    within: bool,
}

impl RangeTest {
    pub fn for_both(function: &Function, one: Comparison, other: Comparison) -> Option<RangeTest> {
        let (tested, one) = Interval::of(function, one)?;
        let (_, other) = Interval::of(function, other).filter(|it| it.0 == tested)?;
        let ty = function.ty(tested);
        if let Some(interval) = one.intersection(other, ty) {
            return Some(RangeTest { tested, cleared_bit: 0, interval, within: true });
        }
        let [one, other] = [one, other].map(|it| it.complement(ty));
        [(one, other), (other, one)].into_iter().find_map(|(interval, twin)| {
            Some(RangeTest { tested, cleared_bit: interval.bit_to(twin)?, interval, within: false })
        })
    }

    pub fn law(&self) -> &'static str {
        match self.cleared_bit {
            0 => {
                "as an unsigned number, a value below a range is far above it, so one comparison tests both ends"
            }
            _ => {
                "the two sets of values differ in just one bit, so with that bit cleared one test does for both"
            }
        }
    }

    /// Gives 1 if whether the test passes equals `wanted`, and else 0.
    pub fn insert(&self, editor: &mut Editor, place: Inst, result: Type, wanted: bool) -> Value {
        let (ty, Interval { low, span }) = (editor.ty(self.tested), self.interval);
        let mut value = self.tested;
        if !ty.is_word() {
            value = editor.insert(place, Op::Convert(Conversion::ZeroExtend), Type::I32, &[value]);
        }
        if self.cleared_bit != 0 {
            value = editor.insert_with_constant(place, BinaryOp::And, value, !self.cleared_bit);
        }
        value = editor.insert_with_constant(place, BinaryOp::Sub, value, low);
        if !ty.is_word() {
            value = editor.insert(place, Op::Convert(Conversion::Truncate), ty, &[value]);
        }
        let condition = if wanted == self.within { Condition::ULe } else { Condition::UGt };
        let span = editor.constant(ty, span as i64);
        editor.insert(place, Op::Compare(condition), result, &[value, span])
    }
}
