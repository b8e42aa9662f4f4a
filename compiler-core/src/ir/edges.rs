//! Walking and changing the control-flow graph. Every change keeps the two lists of edges and the
//! operands of phis in step.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use super::{Block, Function, Inst, Op, Origin, Value};

impl Function {
    /// The reachable blocks, each before its successors except along a loop's back edge.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.layout.len());
        let mut seen = EntitySet::with_capacity(self.block_capacity());
        seen.insert(self.entry());
        // Successors are taken last first, so that the order follows the source where it can.
        let mut stack = vec![(self.entry(), self[self.entry()].successors.iter().rev())];
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|&&successor| seen.insert(successor)) {
                Some(&next) => stack.push((next, self[next].successors.iter().rev())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Which operand of `to`'s phis arrives from `from`.
    pub fn edge_index(&self, from: Block, to: Block) -> usize {
        let found = self[to].predecessors.iter().position(|&block| block == from);
        found.expect("the edge exists")
    }

    /// What the phis of `to` get when control comes from `from`. The values are as written, so
    /// that a constant still leads back to its assignment; resolve them before comparing.
    pub fn incoming_values(&self, from: Block, to: Block) -> SmallVec<[Value; 4]> {
        let mut phis = self.phis(to).peekable();
        let index = phis.peek().map_or(0, |_| self.edge_index(from, to));
        phis.map(|phi| self.written_operand(phi, index)).collect()
    }

    /// Adds `to` as the last successor of `from`, with a value for each of its phis.
    pub fn add_edge(&mut self, from: Block, to: Block, incoming: &[Value]) {
        self.blocks[from].successors.push(to);
        self.add_predecessor(from, to, incoming);
    }

    /// Ends a block that has no terminator with a jump.
    pub fn append_jump(&mut self, from: Block, to: Block, incoming: &[Value], origin: Origin) {
        let jump = self.new_inst(Op::Jump, &[], &[], origin);
        self.append(from, jump);
        self.add_edge(from, to, incoming);
    }

    /// Sends an edge to `new`, which must not be a successor of `from` yet.
    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block, incoming: &[Value]) {
        self.retain_predecessors(old, |block| block != from);
        replace_block(&mut self.blocks[from].successors, old, new);
        self.add_predecessor(from, new, incoming);
    }

    /// Turns a block's terminator into a jump to one of its successors.
    pub fn jump_instead(&mut self, from: Block, to: Block) {
        for successor in std::mem::take(&mut self.blocks[from].successors) {
            if successor != to {
                self.retain_predecessors(successor, |block| block != from);
            }
        }
        self.blocks[from].successors.push(to);
        self.rewrite(self.terminator(from), Op::Jump, &[]);
    }

    /// For a block that is to end in a return.
    pub fn remove_edges_from(&mut self, from: Block) {
        for successor in std::mem::take(&mut self.blocks[from].successors) {
            self.retain_predecessors(successor, |block| block != from);
        }
    }

    /// For new blocks whose phis the caller fills in itself. It must set both ends of each edge.
    pub fn set_edges(&mut self, block: Block, predecessors: &[Block], successors: &[Block]) {
        self.blocks[block].predecessors = predecessors.into();
        self.blocks[block].successors = successors.into();
    }

    pub fn place_blocks(&mut self, added: &[(Block, Block)]) {
        self.layout = place_after(&self.layout, added);
    }

    /// False is sure; true may only mean that the layout has a jump backwards.
    pub fn may_have_cycle(&self) -> bool {
        let mut passed = EntitySet::with_capacity(self.block_capacity());
        self.layout.iter().any(|&block| {
            passed.insert(block);
            self[block].successors.iter().any(|&to| passed.contains(to))
        })
    }

    /// Puts a new block on an edge. The caller puts it into the layout.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.new_block();
        let jump = self.new_inst(Op::Jump, &[], &[], self[self.terminator(from)].origin);
        self.append(middle, jump);
        replace_block(&mut self.blocks[from].successors, to, middle);
        replace_block(&mut self.blocks[to].predecessors, from, middle);
        self.blocks[middle].predecessors.push(from);
        self.blocks[middle].successors.push(to);
        middle
    }

    /// Moves `first` and all that follows it in its block, and the outgoing edges, to the end of
    /// `to`, which has no terminator.
    pub fn move_tail(&mut self, first: Inst, to: Block) {
        let from = self.block_of(first);
        let mut next = Some(first);
        while let Some(inst) = next {
            next = self.next(inst);
            self.remove(inst);
            self.append(to, inst);
        }
        let successors = std::mem::take(&mut self.blocks[from].successors);
        for &successor in &successors {
            replace_block(&mut self.blocks[successor].predecessors, from, to);
        }
        self.blocks[to].successors = successors;
    }

    /// Joins a block with its only successor, which has no phis and no other predecessor. The
    /// caller takes that one, now empty, out of the layout.
    pub fn absorb_successor(&mut self, block: Block) {
        let next = self[block].successors[0];
        self.remove(self.terminator(block));
        self.blocks[next].predecessors.clear();
        self.move_tail(self.after_phis(next), block);
    }

    /// Deletes the blocks that the entry does not reach, and says whether there were any.
    pub fn remove_unreachable_blocks(&mut self) -> bool {
        let order = self.reverse_postorder();
        if order.len() == self.layout.len() {
            return false;
        }
        let mut reachable = EntitySet::new();
        reachable.extend(order.iter().copied());
        for block in order {
            self.retain_predecessors(block, |predecessor| reachable.contains(predecessor));
        }
        let (kept, dropped): (Vec<Block>, Vec<Block>) =
            self.layout.iter().partition(|&&block| reachable.contains(block));
        self.layout = kept;
        for block in dropped {
            for inst in self.insts(block).collect::<Vec<_>>() {
                self.remove(inst);
            }
            self.blocks[block].predecessors.clear();
            self.blocks[block].successors.clear();
        }
        true
    }

    fn add_predecessor(&mut self, from: Block, to: Block, incoming: &[Value]) {
        self.blocks[to].predecessors.push(from);
        let phis: SmallVec<[Inst; 4]> = self.phis(to).collect();
        debug_assert_eq!(phis.len(), incoming.len());
        for (phi, &value) in phis.into_iter().zip(incoming) {
            self.insts[phi].operands.push(value);
        }
    }

    fn retain_predecessors(&mut self, block: Block, keep: impl Fn(Block) -> bool) {
        let phis: SmallVec<[Inst; 4]> = self.phis(block).collect();
        for phi in phis {
            let mut predecessors = self.blocks[block].predecessors.iter();
            self.insts[phi]
                .operands
                .retain(|_| predecessors.next().is_some_and(|&from| keep(from)));
        }
        self.blocks[block].predecessors.retain(|from| keep(*from));
    }
}

fn replace_block(blocks: &mut [Block], old: Block, new: Block) {
    *blocks.iter_mut().find(|block| **block == old).expect("the edge exists") = new;
}

/// A layout with new blocks put in, each after the block that it is paired with, which may be new too.
pub fn place_after(layout: &[Block], added: &[(Block, Block)]) -> Vec<Block> {
    let mut after: SecondaryMap<Block, SmallVec<[Block; 2]>> = SecondaryMap::new();
    added.iter().for_each(|&(new, old)| after[old].push(new));
    let mut pending: Vec<Block> = layout.iter().rev().copied().collect();
    let next = || pending.pop().inspect(|&block| pending.extend(after[block].iter().rev()));
    std::iter::from_fn(next).collect()
}
