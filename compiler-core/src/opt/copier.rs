//! Copies blocks within a function. A copy gets new results but keeps its operands, and
//! [`Copier::finish`] then sorts out which copy of a value each use should have.

use super::ssa::{self, Originals};
use crate::ir::{Block, Function, Inst, Op, Value};

#[derive(Default)]
pub struct Copier {
    originals: Originals,
    /// New blocks, each with the old one that it follows in the layout.
    added: Vec<(Block, Block)>,
}

impl Copier {
    /// An empty block, to be laid out after `after`.
    pub fn new_block(&mut self, function: &mut Function, after: Block) -> Block {
        let block = function.new_block();
        self.added.push((block, after));
        block
    }

    /// A copy of a block with no edges yet, so its phis have no operands.
    pub fn copy_block(&mut self, function: &mut Function, block: Block, after: Block) -> Block {
        let copy = self.new_block(function, after);
        for inst in function.insts(block).collect::<Vec<Inst>>() {
            let (op, flags, origin) =
                (function[inst].op, function[inst].flags, function[inst].origin);
            let operands: Vec<Value> = function.operands(inst).filter(|_| op != Op::Phi).collect();
            let results: Vec<Value> =
                function[inst].results().map(|it| self.stand_in(function, it)).collect();
            for (old, &new) in function[inst].results().zip(&results) {
                function.values[new].is_whole_expression = function.values[old].is_whole_expression;
            }
            let new = function.new_inst(op, &operands, &results, origin);
            function.set_flags(new, flags);
            function.append(copy, new);
        }
        copy
    }

    /// A new value that takes the place of `original` wherever its definition is the nearer one.
    pub fn stand_in(&mut self, function: &mut Function, original: Value) -> Value {
        let copy = function.new_value_like(original);

        let original = self.originals[original].expand().unwrap_or(original);
        self.originals[original] = original.into();
        self.originals[copy] = original.into();
        copy
    }

    /// For a value that control can now get past, so that a binding further on cannot rely on it.
    pub fn may_be_skipped(&mut self, value: Value) {
        if self.originals[value].is_none() {
            self.originals[value] = value.into();
        }
    }

    /// Gives a copy the outgoing edges of its original, each to the block that `route` names.
    pub fn connect(
        function: &mut Function,
        block: Block,
        copy: Block,
        route: impl Fn(Block) -> Block,
    ) {
        for to in function[block].successors.clone() {
            function.add_edge(copy, route(to), &function.incoming_values(block, to));
        }
    }

    /// Sends an edge to a copy of its target.
    pub fn divert(function: &mut Function, from: Block, block: Block, copy: Block) {
        function.redirect_edge(from, block, copy, &function.incoming_values(from, block));
    }

    pub fn finish(self, function: &mut Function) {
        if !self.added.is_empty() {
            function.place_blocks(&self.added);
            function.remove_unreachable_blocks();
            ssa::repair(function, self.originals);
        }
    }
}
