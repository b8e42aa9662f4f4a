//! Removes a store that nothing can read: it is overwritten first, its variable is never read at
//! all, or the function returns and its frame is gone.

use rustc_hash::FxHashSet;

use crate::analysis::{Aliases, Anchor, Location, Source};
use crate::ir::{Base, BinaryOp, Block, Inst, Meaning, Op, ValueKind, Variable};
use crate::opt::bindings;
use crate::opt::editor::Editor;

/// Keeps the work for each instruction within a constant.
const MAX_PENDING: usize = 24;

pub fn run(editor: &mut Editor) {
    if editor.attributes.calls_setjmp
        || !editor
            .all_code()
            .any(|inst| editor[inst].op == Op::Store || editor[inst].op == Op::ZeroMemory)
    {
        return;
    }
    let aliases = Aliases::new(editor, editor.summaries);
    let read: FxHashSet<Base> = match editor.slots.is_empty() {
        true => FxHashSet::default(),
        false => editor.all_code().filter_map(|inst| object_read_by(editor, inst)).collect(),
    };
    for block in editor.layout.clone() {
        sweep(editor, &aliases, &read, block);
    }
}

/// An object that is not exposed is only reached by adding to its own address.
fn object_read_by(editor: &Editor, inst: Inst) -> Option<Base> {
    let mut address = match editor[inst].op {
        Op::Load => editor.operand(inst, 0),
        Op::CopyMemory => editor.operand(inst, 1),
        _ => return None,
    };
    while let Some([base, _]) = editor.match_op(address, Op::Binary(BinaryOp::PtrAdd)) {
        address = base;
    }
    if let ValueKind::Address { base, .. } = editor.kind(address) { Some(base) } else { None }
}

/// Walks a block backwards, with the later writes that nothing has read from yet.
fn sweep(editor: &mut Editor, aliases: &Aliases, read: &FxHashSet<Base>, block: Block) {
    let mut later: Vec<(Location, Inst)> = Vec::new();
    let mut frame_is_done = editor[editor.terminator(block)].op == Op::Return;
    for inst in editor.snapshot(block).into_iter().rev() {
        let written = aliases.written_by(editor, inst).filter(|_| !editor[inst].flags.volatile);
        let slot = written.and_then(|it| match it.source {
            Source::Object(slot @ Base::Slot(_)) => Some(slot),
            _ => None,
        });
        if let Some(written) = written
            && let Some(&(_, overwrite)) = later.iter().find(|(it, _)| makes_dead(it, &written))
        {
            let marker = mark_outdated(editor, inst, &written);
            bindings::mark_up_to_date(editor, overwrite, marker);
            editor.delete(inst, |words| {
                let function = words.function;
                let between = std::iter::successors(Some(inst), |&it| function.next(it))
                    .take_while(|&it| it != overwrite)
                    .filter(|&it| function[it].op == Op::Load);
                format!(
                    "line {} overwrites {} before anything reads it{}",
                    words.line(overwrite),
                    words.place(inst),
                    words.type_rule(aliases, between, &written)
                )
            });
        } else if let Some(slot) =
            slot.filter(|slot| !aliases.is_exposed(*slot) && !read.contains(slot))
        {
            if let Base::Slot(slot) = slot {
                let variable = editor.slots[slot].variable;
                editor.variables[variable].meaning = Meaning::Nothing;
            }
            editor.delete(inst, |words| format!("nothing ever reads {}", words.object(slot)));
        } else if let Some((slot, written)) = slot.zip(written).filter(|_| frame_is_done) {
            mark_outdated(editor, inst, &written);
            editor.delete(inst, |words| {
                format!("the function returns before anything reads {}", words.object(slot))
            });
        } else {
            later.extend(
                written.filter(|_| later.len() < MAX_PENDING).map(|written| (written, inst)),
            );
            if editor.behaviour(inst).reads {
                later.retain(|(location, _)| !aliases.may_read(editor, inst, location));
                frame_is_done = false;
            }
        }
    }
}

/// The loads in between were ruled out by the later store's type. Allocated memory can change its
/// type, so that says nothing about an earlier store of another.
fn makes_dead(later: &Location, earlier: &Location) -> bool {
    let keeps_its_type = later.across_stores().strict_type == later.strict_type;
    later.contains(earlier) && (keeps_its_type || later.strict_type == earlier.strict_type)
}

/// An index may not outlive its store, so with one, all of a local array counts as out of date.
fn mark_outdated(editor: &mut Editor, store: Inst, written: &Location) -> Variable {
    let bytes = match (written.anchor, written.source) {
        (Anchor::Pointer(_), Source::Object(base @ Base::Slot(slot))) => {
            (editor.address(base, 0), editor.slots[slot].size.into())
        }
        _ => (editor.operand(store, 0), written.size),
    };
    bindings::mark_outdated(editor, store, bytes, None)
}
