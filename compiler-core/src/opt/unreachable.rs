//! Removes the blocks that control cannot reach, telling each instruction in them why.

use cranelift_entity::SecondaryMap;

use super::editor::Editor;
use crate::ir::{Block, Op};

/// `cuts` are the blocks to which the pass has just cut an edge, each with the reason.
pub fn remove_blocks(editor: &mut Editor, cuts: &[(Block, String)]) {
    if editor.is_recording() {
        report(editor, cuts);
    }
    if editor.remove_unreachable_blocks() {
        editor.note_change();
    }
}

fn report(editor: &mut Editor, cuts: &[(Block, String)]) {
    let mut is_live = SecondaryMap::new();
    editor.reverse_postorder().into_iter().for_each(|block| is_live[block] = true);
    let mut causes: SecondaryMap<Block, Option<&str>> = SecondaryMap::new();
    for (first, cause) in cuts {
        let mut pending = vec![*first];
        while let Some(block) = pending.pop() {
            if !is_live[block] && causes[block].is_none() {
                causes[block] = Some(cause);
                pending.extend(&editor[block].successors);
            }
        }
    }
    let dead = editor.layout.iter().filter(|&&block| !is_live[block]);
    for inst in dead.flat_map(|&block| editor.code(block)).collect::<Vec<_>>() {
        if !matches!(editor[inst].op, Op::Jump | Op::Phi) {
            let cause = causes[editor.block_of(inst)].unwrap_or("no path leads here");
            editor.report_removed(inst, |_| format!("this never runs: {cause}"));
        }
    }
}
