//! Which virtual registers are live between blocks. Each register is followed backwards from its
//! uses to its definitions, so the work is the total size of the live ranges.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::MAX_PRESSURE;
use super::spill::Costs;
use crate::ir::Block;
use crate::x86::function::MachineFunction;
use crate::x86::registers::Reg;

#[derive(Default)]
pub struct Liveness {
    pub live_in: SecondaryMap<Block, Vec<Reg>>,
    pub live_out: SecondaryMap<Block, Vec<Reg>>,
    /// Registers that were left out, because they would have crowded some block past the limit.
    pub crowded_out: Vec<Reg>,
}

/// The blocks that write a register, and those that read it before any write of their own.
#[derive(Clone, Default)]
struct Mentions {
    writing: SmallVec<[Block; 2]>,
    reading: SmallVec<[Block; 2]>,
}

impl Liveness {
    pub fn new(machine: &MachineFunction, costs: &Costs) -> Self {
        let mentions = find_mentions(machine);
        let exposed = mentions.iter().filter(|(_, mentions)| !mentions.reading.is_empty());
        let mut registers: Vec<Reg> = exposed.map(|(reg, _)| reg).collect();
        if registers.len() > MAX_PRESSURE {
            registers.sort_by(|&one, &other| costs.of(other).total_cmp(&costs.of(one)));
        }
        let predecessors = machine.predecessors();
        let mut liveness = Liveness::default();
        let mut writes: SecondaryMap<Block, PackedOption<Reg>> = SecondaryMap::new();
        let mut pending = Vec::new();
        let mut touched = Vec::new();
        for reg in registers {
            mentions[reg].writing.iter().for_each(|&block| writes[block] = reg.into());
            pending.clear();
            pending.extend_from_slice(&mentions[reg].reading);
            touched.clear();
            while let Some(block) = pending.pop() {
                if !add(&mut liveness.live_in[block], reg) {
                    continue;
                }
                touched.push(block);
                if liveness.live_in[block].len() > MAX_PRESSURE {
                    liveness.take_back(reg, &touched);
                    break;
                }
                for &from in &predecessors[block] {
                    if add(&mut liveness.live_out[from], reg) {
                        touched.push(from);
                        pending.extend((writes[from] != reg.into()).then_some(from));
                    }
                }
            }
        }
        liveness
    }

    fn take_back(&mut self, reg: Reg, touched: &[Block]) {
        for &block in touched {
            self.live_in[block].pop_if(|last| *last == reg);
            self.live_out[block].pop_if(|last| *last == reg);
        }
        self.crowded_out.push(reg);
    }
}

/// Registers are followed one at a time, so one that is in a list already is its last.
fn add(list: &mut Vec<Reg>, reg: Reg) -> bool {
    let is_new = list.last() != Some(&reg);
    list.extend(is_new.then_some(reg));
    is_new
}

fn find_mentions(machine: &MachineFunction) -> SecondaryMap<Reg, Mentions> {
    let mut all: SecondaryMap<Reg, Mentions> = SecondaryMap::with_capacity(machine.registers.len());
    for &block in &machine.layout {
        for inst in &machine.blocks[block].insts {
            inst.for_each_read(|reg| {
                let Mentions { writing, reading } = &mut all[reg];
                if reg.is_virtual()
                    && writing.last() != Some(&block)
                    && reading.last() != Some(&block)
                {
                    reading.push(block);
                }
            });
            if let Some(reg) = inst.written().filter(|&reg| all[reg].writing.last() != Some(&block))
            {
                all[reg].writing.push(block);
            }
        }
    }
    all
}

/// A set of virtual registers with constant-time changes and a walk in the time of its size.
pub struct LiveSet {
    members: Vec<Reg>,
    positions: Vec<u32>,
}

impl LiveSet {
    pub fn new(capacity: usize) -> Self {
        LiveSet { members: Vec::new(), positions: vec![0; capacity] }
    }

    pub fn members(&self) -> &[Reg] {
        &self.members
    }

    pub fn reset(&mut self, members: &[Reg]) {
        self.members.clear();
        members.iter().for_each(|&reg| self.insert(reg));
    }

    fn position(&self, reg: Reg) -> Option<usize> {
        let position = self.positions[reg.index()] as usize;
        (self.members.get(position) == Some(&reg)).then_some(position)
    }

    pub fn insert(&mut self, reg: Reg) {
        if self.position(reg).is_none() {
            self.positions[reg.index()] = self.members.len() as u32;
            self.members.push(reg);
        }
    }

    /// Says whether it was there.
    pub fn remove(&mut self, reg: Reg) -> bool {
        let Some(position) = self.position(reg) else { return false };
        self.members.swap_remove(position);
        if let Some(moved) = self.members.get(position) {
            self.positions[moved.index()] = position as u32;
        }
        true
    }
}
