//! The dominator tree, by the iteration of Cooper, Harvey and Kennedy ("A Simple, Fast Dominance
//! Algorithm"), and the dominance frontiers that follow from it.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use crate::ir::{self, Block, Function, Inst, Op, Violation};

pub struct Dominators {
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// The same blocks in a preorder of the tree: each is followed by all that it dominates.
    pub preorder: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: PackedOption<Block>,
    /// The position in `order`, from 1. It is 0 for an unreachable block.
    rank: u32,
    /// The block's subtree is `preorder[start..start + size]`.
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn new(function: &Function) -> Self {
        let order = function.reverse_postorder();
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(function.block_capacity());
        for (index, &block) in order.iter().enumerate() {
            nodes[block].rank = index as u32 + 1;
        }
        let mut tree = Dominators { preorder: order.clone(), order, nodes };
        while tree.refine_parents(function) {}
        tree.number_subtrees();
        tree
    }

    fn refine_parents(&mut self, function: &Function) -> bool {
        let mut changed = false;
        for &block in &self.order[1..] {
            let predecessors = function[block].predecessors.iter().copied();
            let known = |&from: &Block| from == self.order[0] || self.parent(from).is_some();
            // Last first: the exits of a long chain of tests are then met in one climb.
            let parent =
                predecessors.rev().filter(known).reduce(|a, b| self.common_dominator(a, b));
            changed |= parent != self.parent(block);
            self.nodes[block].parent = parent.into();
        }
        changed
    }

    fn number_subtrees(&mut self) {
        for &block in self.order.iter().rev() {
            self.nodes[block].size += 1;
            if let Some(parent) = self.parent(block) {
                self.nodes[parent].size += self.nodes[block].size;
            }
        }
        let mut next_child: SecondaryMap<Block, u32> =
            SecondaryMap::with_capacity(self.order.len());
        for &block in &self.order {
            if let Some(parent) = self.parent(block) {
                self.nodes[block].start = next_child[parent];
                next_child[parent] += self.nodes[block].size;
            }
            next_child[block] = self.nodes[block].start + 1;
            self.preorder[self.nodes[block].start as usize] = block;
        }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].rank != 0
    }

    /// The block's position in reverse postorder.
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block].rank
    }

    /// Whether every path to `block` goes through `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (outer, inner) = (self.nodes[dominator], self.nodes[block]);
        inner.rank != 0 && (outer.start..outer.start + outer.size).contains(&inner.start)
    }

    pub fn common_dominator(&self, mut one: Block, mut other: Block) -> Block {
        while one != other {
            let later = if self.rank(one) > self.rank(other) { &mut one } else { &mut other };
            *later = self.nodes[*later].parent.unwrap();
        }
        one
    }

    /// For each block, the joins where its dominance ends.
    pub fn frontiers(&self, function: &Function) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
        let mut frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>> = SecondaryMap::new();
        for &join in &self.order {
            for &from in function[join].predecessors.iter().filter(|&&it| self.is_reachable(it)) {
                let mut runner = from;
                while Some(runner) != self.parent(join) && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = self.nodes[runner].parent.unwrap();
                }
            }
        }
        frontiers
    }
}

/// The IR verifier, and then the check that each definition dominates its uses and bindings.
pub fn verify_with_dominance(function: &Function) -> Result<(), Violation> {
    ir::verify(function)?;
    let dominators = Dominators::new(function);
    let mut seen: SecondaryMap<Inst, bool> = SecondaryMap::new();
    for &block in &dominators.order {
        for inst in function.insts(block) {
            let op = function[inst].op;
            let bound =
                if let Op::Bind(_, value) = op { Some(function.resolve(value)) } else { None };
            for (index, operand) in function.operands(inst).chain(bound).enumerate() {
                let Some(definition) = function.definition(operand) else { continue };
                let home = function.block_of(definition);
                let available = if op == Op::Phi {
                    let from = function[block].predecessors[index];
                    !dominators.is_reachable(from) || dominators.dominates(home, from)
                } else {
                    seen[definition] && dominators.dominates(home, block)
                };
                if !available {
                    let message = "an operand is not defined on every path to here".to_owned();
                    return Err(Violation { inst: Some(inst), message });
                }
            }
            seen[inst] = true;
        }
    }
    Ok(())
}
