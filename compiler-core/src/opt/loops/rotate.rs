//! Loop rotation: `while (test) body` becomes `if (test) do body while (test)`. Each round then
//! ends in one branch, not a jump and a branch, and the body is known to run at least once.

use super::{preheader_of, prepare};
use crate::ir::{Block, Op};
use crate::opt::bindings;
use crate::opt::copier::Copier;
use crate::opt::editor::Editor;

const MAX_COPIED: usize = 20;

pub fn run(editor: &mut Editor) {
    let Some(nest) = prepare(editor) else { return };
    let mut candidates = Vec::new();
    for (id, data) in &nest.loops.all {
        let leaves =
            |block: Block| editor[block].successors.iter().any(|&to| !nest.loops.contains(id, to));
        let mut latches =
            editor[data.header].predecessors.iter().filter(|&&from| nest.loops.contains(id, from));
        let test = editor.terminator(data.header);
        if editor[test].op == Op::Branch
            && leaves(data.header)
            && !latches.all(|&latch| leaves(latch))
        {
            candidates.push((data.header, preheader_of(editor, &nest, id), test));
        }
    }
    let (mut copier, mut guards) = (Copier::default(), Vec::new());
    for (header, preheader, test) in candidates {
        if editor.code(header).filter(|&inst| editor[inst].op != Op::Phi).nth(MAX_COPIED).is_some()
        {
            editor.refuse(test, |_| {
                "the loop is not rotated: its test is too long to be worth a second copy".to_owned()
            });
            continue;
        }
        // The phis move on to where the two tests meet, and their variables are to be found there.
        for next in editor[header].successors.clone() {
            if editor[next].predecessors.len() == 1 {
                let place = editor.after_phis(next);
                bindings::repeat(editor, header, place, &mut bindings::unchanged);
            }
        }
        let guard = copier.copy_block(editor, header, preheader);
        Copier::connect(editor, header, guard, |to| to);
        Copier::divert(editor, preheader, header, guard);
        guards.push(guard);
    }
    copier.finish(editor);
    // Only now does each guard name its own copy of the test.
    for guard in guards {
        editor.report_added(editor.terminator(guard), |_| {
            "a copy of the test guards the loop, so that the test itself can go at the bottom, which saves a jump in each round"
                .to_owned()
        });
        editor.narrow_share(guard, |share| share.is_first_test = true);
    }
}
