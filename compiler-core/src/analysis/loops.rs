//! Natural loops and how they nest. A loop is a header with the blocks that can reach a back edge
//! to it without leaving its dominance; a cycle with two ways in is not a loop here.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::Dominators;
use crate::ir::{Block, Function};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Default)]
pub struct Loops {
    /// Each loop comes before the one around it.
    pub all: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
}

impl Loops {
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let mut loops = Loops::default();
        for &header in dominators.order.iter().rev() {
            let predecessors = function[header].predecessors.iter().copied();
            let latches: Vec<Block> =
                predecessors.filter(|&from| dominators.dominates(header, from)).collect();
            if !latches.is_empty() {
                loops.discover(function, dominators, header, latches);
            }
        }
        for id in loops.all.keys().rev() {
            loops.all[id].depth = loops.all[id].parent.map_or(1, |it| loops.all[it].depth + 1);
        }
        for &block in &dominators.order {
            let mut around = loops.innermost(block);
            while let Some(id) = around {
                loops.all[id].blocks.push(block);
                around = loops.all[id].parent;
            }
        }
        loops
    }

    /// Walks back from the latches to the header, stepping over each inner loop at once.
    fn discover(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        header: Block,
        mut pending: Vec<Block>,
    ) {
        let id = self.all.push(LoopData { header, parent: None, depth: 0, blocks: Vec::new() });
        self.innermost[header] = id.into();
        while let Some(block) = pending.pop() {
            let entered_at = match self.around(block).last() {
                Some(outermost) if outermost == id => continue,
                Some(inner) => {
                    self.all[inner].parent = Some(id);
                    self.all[inner].header
                }
                None => {
                    self.innermost[block] = id.into();
                    block
                }
            };
            let predecessors = function[entered_at].predecessors.iter();
            pending.extend(predecessors.filter(|&&from| dominators.is_reachable(from)));
        }
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost(block), |&id| self.all[id].parent)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.all[id].depth)
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.around(block).find(|&other| other >= id) == Some(id)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|id| self.all[id].header == block)
    }
}
