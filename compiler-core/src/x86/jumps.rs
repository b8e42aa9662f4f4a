//! Takes back the blocks that were put on edges for copies which allocation then made needless.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::function::MachineFunction;
use super::inst::{Opcode, Operand};
use crate::ir::Block;

pub fn skip_empty_blocks(machine: &mut MachineFunction) {
    let mut forwards: SecondaryMap<Block, PackedOption<Block>> = SecondaryMap::new();
    let follow = |forwards: &SecondaryMap<Block, PackedOption<Block>>, block| {
        std::iter::successors(Some(block), |&it| forwards[it].expand()).last().unwrap_or(block)
    };
    for &block in machine.layout[1..].iter().rev() {
        if let [only] = machine.blocks[block].insts[..]
            && let (Opcode::Jmp, Operand::Block(target)) = (only.opcode, only.operands[0])
            // An endless empty loop keeps one block.
            && follow(&forwards, target) != block
        {
            forwards[block] = follow(&forwards, target).into();
        }
    }
    machine.layout.retain(|&block| forwards[block].is_none());
    for &id in &machine.layout {
        let block = &mut machine.blocks[id];
        block.successors.iter_mut().for_each(|it| *it = follow(&forwards, *it));
        let start = block.jumps_start();
        for jump in &mut block.insts[start..] {
            if let Operand::Block(target) = &mut jump.operands[0] {
                *target = follow(&forwards, *target);
            }
        }
    }
    for target in machine.jump_tables.iter_mut().flat_map(|(_, entries)| entries) {
        *target = follow(&forwards, *target);
    }
}
