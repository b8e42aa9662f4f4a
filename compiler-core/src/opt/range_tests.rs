//! Joins two tests of one value against constants, as in `c >= '0' && c <= '9'`, into one.

use super::bindings;
use super::editor::Editor;
use crate::analysis::{Comparison, Interval};
use crate::ir::{BinaryOp, Block, Condition, Conversion, Effect, Function, Inst, Op, Type, Value};

pub fn run(editor: &mut Editor) {
    for second in editor.layout.clone() {
        let Some((first, inside, joined)) = pair_ending_at(editor, second) else { continue };
        let [branch, later] = [first, second].map(|block| editor.terminator(block));
        let wanted = editor[first].successors[0] == second;
        let test = joined.insert(editor, branch, Type::I32, wanted);
        bindings::forget(editor, second, branch);
        let law = joined.law().to_owned();
        editor.change(branch, |_| law, |function| function.set_operand(branch, 0, test));
        editor.change(
            later,
            |words| format!("the range test on line {} includes this one", words.line(branch)),
            |function| function.jump_instead(second, inside),
        );
    }
}

/// Two branches in a row, where control goes to one block if both tests pass, and else to another.
/// Gives the block of the first branch, and the one that passing leads to.
fn pair_ending_at(function: &Function, second: Block) -> Option<(Block, Block, RangeTest)> {
    let (&[first], &[one, other]) =
        (&function[second].predecessors[..], &function[second].successors[..])
    else {
        return None;
    };
    let earlier = Comparison::on_edge(function, first, second)?;
    let outside = *function[first].successors.iter().find(|&&it| it != second)?;
    let inside = [(one, other), (other, one)].into_iter().find(|it| it.1 == outside)?.0;
    let joined =
        RangeTest::for_both(function, earlier, Comparison::on_edge(function, second, inside)?)?;
    let brought =
        |from| function.incoming_values(from, outside).into_iter().map(|it| function.resolve(it));
    // Those that fail the second test will now skip its block.
    let can_be_skipped = |inst: Inst| {
        let op = function[inst].op;
        op == Op::Branch || op.is_expression() && function.effect(inst) == Effect::None
    };
    (function.code(second).all(can_be_skipped) && brought(first).eq(brought(second)))
        .then_some((first, inside, joined))
}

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
