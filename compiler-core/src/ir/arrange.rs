//! Renumbers a function's instructions in the order of its code. Passes scatter them over their
//! arena, and once that outgrows the processor's caches, walking a block waits on memory at each step.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};

use super::{Function, Inst};

impl Function {
    /// Those that have been removed go last: a remark may still ask what they computed.
    pub fn arrange_insts(&mut self) {
        let placed = self.layout.iter().flat_map(|&block| self.insts(block));
        let order: Vec<Inst> =
            placed.chain(self.insts.keys().filter(|&inst| !self.is_placed(inst))).collect();
        let mut numbers = vec![Inst::new(0); order.len()];
        order.iter().enumerate().for_each(|(new, old)| numbers[old.index()] = Inst::new(new));
        let renumber =
            |link: &mut PackedOption<Inst>| *link = link.map(|it| numbers[it.index()]).into();

        self.insts = order.iter().map(|&old| self.insts[old].clone()).collect::<PrimaryMap<_, _>>();
        self.insts.values_mut().flat_map(|it| [&mut it.previous, &mut it.next]).for_each(renumber);
        self.blocks.values_mut().flat_map(|it| [&mut it.first, &mut it.last]).for_each(renumber);
        self.values.values_mut().map(|it| &mut it.definition).for_each(renumber);
    }
}
