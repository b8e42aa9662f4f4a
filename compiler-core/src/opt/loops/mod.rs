//! Passes on loops, and the preheaders that they all need.

mod ahead;
mod count;
mod final_values;
pub mod indvars;
pub mod licm;
pub mod promote;
pub mod rotate;
pub mod sink;
pub mod strength;
pub mod unroll;
pub mod vectorize;

use smallvec::SmallVec;

use super::editor::Editor;
use crate::analysis::{Loop, Nest, Shape};
use crate::ir::{Block, Function, Inst, Op, Value};

/// The function's loops, if it has any. Each has a preheader: a block outside it, through which
/// alone it is entered, and which leads nowhere else. That is where work is moved to.
fn prepare(editor: &mut Editor) -> Option<Nest> {
    let nest =
        editor.may_have_cycle().then(|| Nest::new(editor)).filter(|it| !it.loops.all.is_empty())?;
    let mut added = Vec::new();
    for (id, data) in &nest.loops.all {
        let outside =
            editor[data.header].predecessors.iter().filter(|&&from| !nest.loops.contains(id, from));
        let entries: SmallVec<[Block; 2]> = outside.copied().collect();
        if !matches!(entries[..], [only] if editor[editor.terminator(only)].op == Op::Jump) {
            added.push((add_preheader(editor, data.header, &entries), entries[entries.len() - 1]));
        }
    }
    if added.is_empty() {
        return Some(nest);
    }
    editor.place_blocks(&added);
    Some(Nest::new(editor))
}

fn add_preheader(function: &mut Function, header: Block, entries: &[Block]) -> Block {
    if let [only] = *entries {
        return function.split_edge(only, header);
    }
    let preheader = function.new_block();
    add_merge(function, preheader, header);
    for &from in entries {
        function.redirect_edge(from, header, preheader, &function.incoming_values(from, header));
    }
    preheader
}

/// Makes an empty block a new way into `header`, with a phi of its own for each of the header's.
fn add_merge(function: &mut Function, merge: Block, header: Block) {
    let origin = function[function.after_phis(header)].origin;
    let mut merged: Vec<Value> = Vec::new();
    for phi in function.phis(header).collect::<Vec<_>>() {
        let result = function.new_value_like(function.result(phi));
        let outer = function.new_inst(Op::Phi, &[], &[result], origin);
        function.append(merge, outer);
        merged.push(result);
    }
    function.append_jump(merge, header, &merged, origin);
}

fn preheader_of(function: &Function, nest: &Nest, id: Loop) -> Block {
    let predecessors = &function[nest.loops.all[id].header].predecessors;
    *predecessors.iter().find(|&&from| !nest.loops.contains(id, from)).expect("a loop has a way in")
}

fn code_of<'a>(function: &'a Function, blocks: &'a [Block]) -> impl Iterator<Item = Inst> + 'a {
    blocks.iter().flat_map(|&block| function.code(block))
}

/// Not counting what costs nothing in the end.
fn size_of(function: &Function, shape: Shape) -> usize {
    code_of(function, shape.blocks())
        .filter(|&inst| !matches!(function[inst].op, Op::Phi | Op::Jump))
        .count()
}

/// The instruction that a remark about a whole loop is pinned to: its test, if it has one.
fn test_of(function: &Function, shape: Shape) -> Inst {
    let exits = shape.exits(function);
    let exit = exits.iter().find(|exit| exit.from == shape.latch).or(exits.first());
    function.terminator(exit.map_or(shape.latch, |exit| exit.from))
}
