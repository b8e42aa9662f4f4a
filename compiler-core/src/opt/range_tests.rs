//! Joins two tests of one value against constants, as in `c >= '0' && c <= '9'`, into one.

use super::bindings;
use super::editor::Editor;
use super::fold::RangeTest;
use crate::analysis::Comparison;
use crate::ir::{Block, Effect, Function, Inst, Op, Type};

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
