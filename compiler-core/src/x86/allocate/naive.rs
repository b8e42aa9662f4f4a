//! The allocator of `-O0`. Every variable lives in a stack slot, and so does any temporary that
//! outlives its block or a call. The other temporaries take the first scratch register that is
//! free for their short lives.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::Assignment;
use super::spill::{self, Fate, Fates};
use crate::ir::Block;
use crate::x86::function::{MachineFunction, Stage};
use crate::x86::inst::MachineInst;
use crate::x86::registers::{CALLER_SAVED, Reg, RegSet};

/// Under `--regs` the offered registers are the scratch registers, whichever kind they are.
pub fn allocate(machine: &mut MachineFunction, offered: RegSet, is_limited: bool) -> Assignment {
    let scratch = if is_limited { offered } else { offered & CALLER_SAVED };
    let mut to_spill = long_lived(machine);
    loop {
        let mut fates = Fates::with_capacity(machine.registers.len());
        for reg in to_spill {
            spill::give_home(machine, &[reg]);
            fates[reg] = machine.registers[reg].home.map(Fate::InSlot);
        }
        spill::rewrite(machine, &fates);
        let mut scan = Scan {
            machine,
            scratch,
            lives: SecondaryMap::with_capacity(machine.registers.len()),
            assignment: Assignment::with_capacity(machine.registers.len()),
            busy: Vec::new(),
            failed: Vec::new(),
        };
        machine.layout.iter().for_each(|&block| scan.block(&machine.blocks[block].insts));
        if scan.failed.is_empty() {
            return scan.assignment;
        }
        to_spill = scan.failed;
    }
}

/// In the order of their numbers, which for variables is that of their declarations.
fn long_lived(machine: &MachineFunction) -> Vec<Reg> {
    // The block that a register was first written in, and the number of calls up to there.
    let mut births: SecondaryMap<Reg, Option<(Block, u32)>> = SecondaryMap::new();
    let mut is_long = SecondaryMap::with_capacity(machine.registers.len());
    let mut calls = 0;
    for &block in &machine.layout {
        for inst in &machine.blocks[block].insts {
            inst.for_each_read(|reg| is_long[reg] |= births[reg] != Some((block, calls)));
            calls += u32::from(inst.is_call());
            if let Some(reg) = inst.written() {
                let birth = *births[reg].get_or_insert((block, calls));
                is_long[reg] |= birth.0 != block || machine.registers[reg].variable.is_some();
            }
        }
    }
    is_long.iter().filter(|&(reg, &long)| long && reg.is_virtual()).map(|(reg, _)| reg).collect()
}

/// Instruction `i` reads at position `2i` and writes at `2i + 1`.
#[derive(Clone, Copy, Default)]
struct Life {
    last: usize,
    /// The real register that it is moved to in the end.
    bound_for: PackedOption<Reg>,
}

struct Scan<'a> {
    machine: &'a MachineFunction,
    scratch: RegSet,
    lives: SecondaryMap<Reg, Life>,
    assignment: Assignment,
    /// For each position in the block, the real registers in use.
    busy: Vec<RegSet>,
    failed: Vec<Reg>,
}

impl Scan<'_> {
    fn block(&mut self, insts: &[MachineInst]) {
        self.measure(insts);
        let mut active: Vec<Reg> = Vec::new();
        for (index, inst) in insts.iter().enumerate() {
            let first = 2 * index + 1;
            let Some(reg) = inst.written().filter(|reg| reg.is_virtual() && !inst.role(0).reads())
            else {
                continue;
            };
            active.retain(|&other| self.lives[other].last >= first);
            if self.assignment[reg].is_some() {
                continue;
            }
            let copied =
                inst.as_copy().map(|(_, from)| self.assignment[from].expand().unwrap_or(from));
            if self.assign(reg, first, copied) {
                active.push(reg);
            } else if self.machine.registers[reg].stage != Stage::Carrier {
                self.failed.push(reg);
            } else {
                self.make_room(reg, &mut active);
            }
        }
    }

    fn measure(&mut self, insts: &[MachineInst]) {
        self.busy.clear();
        self.busy.resize(insts.len() * 2, RegSet::EMPTY);
        let mut live = RegSet::EMPTY;
        for (index, inst) in insts.iter().enumerate().rev() {
            self.busy[2 * index + 1] = live | inst.written_physical();
            live = inst.live_before(live);
            self.busy[2 * index] = live;
            let mut reaches =
                |reg: Reg, position| self.lives[reg].last = self.lives[reg].last.max(position);
            inst.written().into_iter().for_each(|reg| reaches(reg, 2 * index + 1));
            inst.for_each_read(|reg| reaches(reg, 2 * index));
            if let Some((to, from)) = inst.as_copy() {
                self.lives[from].bound_for =
                    if to.is_virtual() { self.lives[to].bound_for } else { to.into() };
            }
        }
    }

    fn assign(&mut self, reg: Reg, first: usize, copied: Option<Reg>) -> bool {
        let Life { last, bound_for } = self.lives[reg];
        let mut free = self.scratch & RegSet::of_class(self.machine.registers[reg].class);
        for &busy in &self.busy[first..=last] {
            free = free - busy;
            if free.is_empty() {
                return false;
            }
        }
        let hinted =
            [copied, bound_for.expand()].into_iter().flatten().find(|&it| free.contains(it));
        let chosen = hinted.or(free.most_preferred()).expect("one is free");
        self.busy[first..=last].iter_mut().for_each(|busy| busy.insert(chosen));
        self.assignment[reg] = chosen.into();
        true
    }

    /// A carrier must get a register, so the temporary that lives longest gives up its own.
    fn make_room(&mut self, carrier: Reg, active: &mut Vec<Reg>) {
        let data = |reg: Reg| self.machine.registers[reg];
        let rivals = active.iter().copied().filter(|&other| {
            data(other).stage != Stage::Carrier && data(other).class == data(carrier).class
        });
        let evicted = rivals.max_by_key(|&other| self.lives[other].last);
        assert!(
            evicted.is_some() || !self.failed.is_empty(),
            "three registers are enough for one instruction"
        );
        active.retain(|&other| Some(other) != evicted);
        self.failed.extend(evicted);
    }
}
