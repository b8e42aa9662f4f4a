//! Takes back the blocks that were put on edges for copies, where allocation has made those
//! needless or harmless.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::function::MachineFunction;
use super::inst::{MachineInst, Opcode, Operand};
use super::registers::RegSet;
use crate::ir::Block;
use crate::opt::PassId;
use crate::trace::{Outcome, Trace};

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
        machine.blocks[id].retarget(|target| follow(&forwards, target));
    }
    for target in machine.jump_tables.iter_mut().flat_map(|(_, entries)| entries) {
        *target = follow(&forwards, *target);
    }
}

/// Copies on one edge of a branch can be made before the branch, if the other edge does not need
/// what they overwrite. That saves a jump, above all on the way round a loop.
pub fn hoist_edge_copies(machine: &mut MachineFunction, trace: &mut Trace) {
    let (live_out, predecessors) = (machine.live_out(), machine.predecessors());
    for branching in machine.layout.clone() {
        let [first, second] = machine.blocks[branching].successors[..] else { continue };
        let can_hoist = |&(edge, other): &(Block, Block)| {
            let (jump, copies) = machine.blocks[edge].insts.split_last()?;
            let Operand::Block(target) = jump.operands[0] else { return None };
            let goes_back = machine.blocks[target].rank <= machine.blocks[branching].rank;
            let is_copy = |it: &MachineInst| {
                it.opcode == Opcode::Mov && !it.operands.iter().any(|it| it.is_memory())
            };
            let is_short = (1..=if goes_back { 4 } else { 1 }).contains(&copies.len())
                && copies.iter().all(is_copy);
            let is_alone =
                predecessors[edge].len() == 1 && predecessors[target].len() > 1 && edge != other;
            let needed = || {
                machine.blocks[other]
                    .insts
                    .iter()
                    .rev()
                    .fold(live_out[other], |live, it| it.live_before(live))
            };
            let written =
                || copies.iter().fold(RegSet::EMPTY, |all, it| all | it.written_physical());
            (is_short && is_alone && (needed() & written()).is_empty()).then_some(edge)
        };
        let Some(edge) = [(first, second), (second, first)].iter().find_map(can_hoist) else {
            continue;
        };
        let block = &machine.blocks[branching];
        let mut place = block.jumps_start();
        if !matches!(block.insts[place].opcode, Opcode::Jcc(_)) {
            continue;
        }
        let count = machine.blocks[edge].insts.len() - 1;
        let copies = machine.blocks[edge].insts.drain(..count);
        let copies: Vec<_> = copies.map(|copy| MachineInst { serial: 0, ..copy }).collect();
        let insts = &machine.blocks[branching].insts;
        // The processor fuses a comparison with its branch only if they are neighbours.
        let is_independent = |test: &MachineInst| {
            let read = test.live_before(RegSet::EMPTY);
            test.ends_flags()
                && test.written_physical().is_empty()
                && copies.iter().all(|it| (read & it.written_physical()).is_empty())
        };
        if insts[..place].last().is_some_and(is_independent) {
            place -= 1;
        }
        trace.remark(|| machine.remark(PassId::BlockLayout, copies[0].origin, "the moves that one side of this branch needs do no harm on the other, so they are made before it, which saves a jump".to_owned(), format!("goto {}", machine.ir.label(edge)), Outcome::Removed));
        machine.blocks[branching].insts.splice(place..place, copies.iter().copied());
        let other = if edge == first { second } else { first };
        if predecessors[other].len() == 1 {
            drop_repeated_constant(&mut machine.blocks[other].insts, &copies);
        }
    }
    skip_empty_blocks(machine);
}

/// Both ways out of a loop's guard often start by setting the same variable to the same constant.
fn drop_repeated_constant(insts: &mut Vec<MachineInst>, hoisted: &[MachineInst]) {
    let [copy @ MachineInst { operands: [_, Operand::Immediate(_), _], .. }] = hoisted else {
        return;
    };
    let overwrites =
        |inst: &MachineInst| !(inst.written_physical() & copy.written_physical()).is_empty();
    let is_same = |inst: &MachineInst| {
        (inst.opcode, inst.operands, inst.sizes) == (copy.opcode, copy.operands, copy.sizes)
    };
    if let Some(position) = insts.iter().position(overwrites).filter(|&at| is_same(&insts[at])) {
        insts.remove(position);
    }
}
