//! Splits live ranges, so that a value without a register everywhere can still have one where it
//! matters: between rare calls, or inside a loop.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::liveness::{LiveSet, Liveness};
use super::spill::{self, Costs, Fate, Fates};
use crate::analysis::Loop;
use crate::ir::Block;
use crate::x86::function::{MachineFunction, Stage};
use crate::x86::inst::{MachineInst, Opcode};
use crate::x86::registers::Reg;

/// Whether a store and a load at each call cost less than going to memory at each use.
pub fn pays_around_calls(
    machine: &MachineFunction,
    group: &[Reg],
    costs: &Costs,
    call_costs: &SecondaryMap<Reg, f32>,
) -> bool {
    let at_calls: f32 = group.iter().map(|&reg| 2.0 * call_costs[reg]).sum();
    let at_uses: f32 = group.iter().map(|&reg| costs.of(reg)).sum();
    let can_split =
        |&reg: &Reg| machine.registers[reg].stage == Stage::Whole && !costs.is_constant(reg);
    0.0 < at_calls && at_calls < at_uses && group.iter().all(can_split)
}

/// Keeps these registers in their slots during calls. Within a block, a value is stored once
/// however many calls follow, and loaded only if it is needed before the next.
pub fn around_calls(machine: &mut MachineFunction, groups: &[Vec<Reg>], liveness: &Liveness) {
    if groups.is_empty() {
        return;
    }
    let mut is_saved = SecondaryMap::new();
    for group in groups {
        spill::give_home(machine, group);
        for &reg in group {
            is_saved[reg] = true;
            machine.registers[reg].stage = Stage::Piece;
        }
    }
    let mut needs_register = LiveSet::new(machine.registers.len());
    let mut needs_slot = LiveSet::new(machine.registers.len());
    for block in machine.layout.clone() {
        let old = std::mem::take(&mut machine.blocks[block].insts);
        let mut backwards = Vec::with_capacity(old.len());
        let live_out = liveness.live_out[block].iter().copied();
        needs_register.reset(&live_out.filter(|&reg| is_saved[reg]).collect::<Vec<_>>());
        needs_slot.reset(&[]);
        for inst in old.iter().rev() {
            if inst.is_call() {
                for &reg in needs_register.members() {
                    backwards.push(spill::transfer(machine, inst, reg, false));
                    needs_slot.insert(reg);
                }
                needs_register.reset(&[]);
            } else if let Some(reg) = inst.written() {
                needs_register.remove(reg);
                if needs_slot.remove(reg) {
                    backwards.push(spill::transfer(machine, inst, reg, true));
                }
            }
            backwards.push(*inst);
            inst.for_each_read(|reg| {
                if is_saved[reg] {
                    needs_register.insert(reg);
                }
            });
        }
        let stores =
            needs_slot.members().iter().map(|&reg| spill::transfer(machine, &old[0], reg, true));
        backwards.extend(stores);
        backwards.reverse();
        machine.blocks[block].insts = backwards;
    }
}

/// Before registers are spilled, gives each a new one for every innermost loop that uses it, with
/// copies on the ways in and out. The new one competes for a colour in the next round; if it loses,
/// it goes to the same slot and the copies vanish.
pub fn around_loops(machine: &mut MachineFunction, fates: &Fates, liveness: &Liveness) {
    let mut loops: SecondaryMap<Loop, Vec<Block>> = SecondaryMap::new();
    for &block in &machine.layout {
        machine.blocks[block].inner_loop.expand().into_iter().for_each(|it| loops[it].push(block));
    }
    let predecessors = machine.predecessors();
    for (id, blocks) in loops.iter() {
        let Some(&header) = blocks.iter().find(|&&it| machine.blocks[it].is_loop_header) else {
            continue;
        };
        let is_outside = |block: &Block| machine.blocks[*block].inner_loop != id.into();
        let entries: Vec<Block> = predecessors[header].iter().copied().filter(is_outside).collect();
        let successors = blocks.iter().flat_map(|&block| &machine.blocks[block].successors);
        let mut exits: Vec<Block> = successors.copied().filter(is_outside).collect();
        exits.sort_unstable();
        exits.dedup();
        let like = machine.blocks[header].insts[0];
        for Piece { whole, part, is_written } in rename_in(machine, blocks, fates) {
            let size = machine.registers[whole].size;
            let copy =
                |to: Reg, from: Reg| like.beside(Opcode::Mov, size, &[to.into(), from.into()]);
            for &entry in entries.iter().filter(|_| liveness.live_in[header].contains(&whole)) {
                let block = &mut machine.blocks[entry];
                block.insts.insert(block.jumps_start(), copy(part, whole));
            }
            for &exit in
                exits.iter().filter(|&&it| is_written && liveness.live_in[it].contains(&whole))
            {
                machine.blocks[exit].insts.insert(0, copy(whole, part));
            }
        }
    }
}

struct Piece {
    whole: Reg,
    part: Reg,
    is_written: bool,
}

fn rename_in(machine: &mut MachineFunction, blocks: &[Block], fates: &Fates) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut positions: FxHashMap<Reg, usize> = FxHashMap::default();
    for &block in blocks {
        let mut insts: Vec<MachineInst> = std::mem::take(&mut machine.blocks[block].insts);
        for inst in &mut insts {
            let written = inst.written();
            inst.map_registers(|whole| {
                let is_spilled = matches!(fates[whole], Some(Fate::InSlot(_)));
                if !is_spilled || machine.registers[whole].stage != Stage::Whole {
                    return whole;
                }
                let position = *positions.entry(whole).or_insert_with(|| {
                    let part = machine.new_register_like(whole, Stage::Piece);
                    pieces.push(Piece { whole, part, is_written: false });
                    pieces.len() - 1
                });
                pieces[position].is_written |= written == Some(whole);
                pieces[position].part
            });
        }
        machine.blocks[block].insts = insts;
    }
    pieces
}
