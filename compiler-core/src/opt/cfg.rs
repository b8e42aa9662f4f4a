//! Control-flow clean-up: sends jumps past blocks that only jump on, and joins a block with its
//! successor when nothing else leads there.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::editor::Editor;
use super::{bindings, copy_prop};
use crate::ir::{Block, Function, Inst, Op, Value};

pub fn run(editor: &mut Editor) {
    // Last first, so that an inner `if` has vanished by the time the outer one is looked at.
    let order = editor.reverse_postorder();
    let mut ranks = SecondaryMap::with_capacity(editor.block_capacity());
    order.iter().enumerate().for_each(|(rank, &block)| ranks[block] = rank);
    let mut is_header = SecondaryMap::with_capacity(editor.block_capacity());
    for block in order.into_iter().rev() {
        editor[block].successors.iter().for_each(|&to| is_header[to] |= ranks[to] <= ranks[block]);
        // The loop passes would only put a preheader back.
        if !matches!(editor[block].successors[..], [to] if is_header[to] && ranks[to] > ranks[block])
        {
            skip_if_empty(editor, block);
        }
    }
    editor.remove_unreachable_blocks();
    for block in editor.reverse_postorder() {
        while absorb_successor(editor, block) {}
    }
    let mut layout = std::mem::take(&mut editor.layout);
    layout.retain(|&block| editor.insts(block).next().is_some());
    editor.layout = layout;
}

/// A longer list of predecessors is left alone: changing it edge by edge takes quadratic time.
const MAX_REDIRECTED: usize = 64;

fn skip_if_empty(editor: &mut Editor, empty: Block) {
    let jump = editor.terminator(empty);
    if editor[jump].op != Op::Jump || editor.code(empty).next() != Some(jump) {
        return;
    }
    let target = editor[empty].successors[0];
    let is_busy = |block: Block| editor[block].predecessors.len() > MAX_REDIRECTED;
    if target == empty || is_busy(empty) || is_busy(target) && editor.phis(target).next().is_some()
    {
        return;
    }
    let incoming = editor.incoming_values(empty, target);
    if editor[target].predecessors.len() == 1 {
        let place = editor.after_phis(target);
        bindings::repeat(editor, empty, place, &mut bindings::unchanged);
        bindings::remove_all(editor, empty);
    }
    // An edge from a branch has no room for bindings.
    let mut loses_bindings = false;
    for from in editor[empty].predecessors.clone() {
        let terminator = editor.terminator(from);
        let successors = &editor[from].successors;
        if successors.len() > MAX_REDIRECTED {
            continue;
        } else if !successors.contains(&target) {
            editor.change(
                terminator,
                |words| {
                    format!(
                        "{} does nothing but jump to {}",
                        words.label(empty),
                        words.label(target)
                    )
                },
                |function| function.redirect_edge(from, empty, target, &incoming),
            );
            match editor[terminator].op {
                Op::Jump => bindings::repeat(editor, empty, terminator, &mut bindings::unchanged),
                _ => loses_bindings = true,
            }
        } else if successors.len() == 2
            && resolved(editor, &editor.incoming_values(from, target))
                .eq(resolved(editor, &incoming))
        {
            editor.change(
                terminator,
                |_| {
                    "both ways lead to the same place, with nothing left to do on either".to_owned()
                },
                |function| function.jump_instead(from, target),
            );
            bindings::forget(editor, empty, terminator);
        }
    }
    if loses_bindings {
        let place = editor.after_phis(target);
        bindings::forget(editor, empty, place);
    }
}

fn resolved(function: &Function, values: &[Value]) -> impl Iterator<Item = Value> {
    values.iter().map(|&value| function.resolve(value))
}

fn absorb_successor(editor: &mut Editor, block: Block) -> bool {
    let [next] = editor[block].successors[..] else { return false };
    if editor[next].predecessors.len() != 1 {
        return false;
    }
    for phi in editor.phis(next).collect::<SmallVec<[Inst; 8]>>() {
        copy_prop::remove_if_trivial(editor, phi);
    }
    let jump = editor.terminator(block);
    editor.change(
        jump,
        |words| {
            format!("this is the only way to {}, so the two blocks become one", words.label(next))
        },
        |function| function.absorb_successor(block),
    );
    true
}
