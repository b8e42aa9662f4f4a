//! Induction variables: gives a loop with a roundabout test a plain one on its counter, and
//! replaces a loop that only adds things up with the formula for what it ends with.

use super::{final_values, prepare};
use crate::analysis::{Exit, Shape};
use crate::ir::{Condition, Op};
use crate::opt::editor::Editor;

pub fn run(editor: &mut Editor) {
    let Some(nest) = prepare(editor) else { return };
    let shapes = nest.shapes(editor);
    for &shape in &shapes {
        shape.exits(editor).into_iter().for_each(|exit| _ = simplify_test(editor, shape, exit));
    }
    final_values::replace_loops(editor, &nest, shapes);
}

/// `i * i < 9` becomes `i < 3`, if running the test at compile time shows where it stops.
fn simplify_test(editor: &mut Editor, shape: Shape, exit: Exit) -> Option<()> {
    let branch = editor.terminator(exit.from);
    let repeats =
        shape.counted(editor, exit).is_none().then(|| shape.constant_repeats(editor, exit))??;
    let (counter, start) = editor.phis(shape.header).find_map(|phi| {
        let counter =
            shape.induction(editor, editor.result(phi)).filter(|it| editor.ty(it.phi).is_word())?;
        let start =
            editor.match_op(counter.start, Op::Copy).map_or(counter.start, |[copied]| copied);
        Some((counter, editor.as_constant(start)?))
    })?;
    let ty = editor.ty(counter.phi);
    let stepped_in = editor.block_of(editor.definition(counter.next)?);
    let tests_next = shape.nest.dominators.dominates(stepped_in, exit.from);
    let end = start
        .checked_add(counter.step * (repeats as i64 + i64::from(tests_next)))
        .filter(|&end| ty.wrap(end) == end)?;
    let staying = if counter.step > 0 { Condition::Lt } else { Condition::Gt };
    let condition =
        if editor[exit.from].successors[0] == exit.to { staying.negated()? } else { staying };
    let operands = [if tests_next { counter.next } else { counter.phi }, editor.constant(ty, end)];
    let test = editor.insert(branch, Op::Compare(condition), ty, &operands);
    editor.change(
        branch,
        |words| {
            let (name, test) = (words.value(counter.phi), words.operand(branch, 0));
            format!("{name} starts at {start} and moves by {}, and {test} ends the loop just when {name} gets to {end}", counter.step)
        },
        |function| function.set_operand(branch, 0, test),
    );
    Some(())
}
