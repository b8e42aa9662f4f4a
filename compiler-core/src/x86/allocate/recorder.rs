//! Writes down each round of colouring for the function that the trace follows. For any other, its
//! methods do nothing.

use cranelift_entity::SecondaryMap;

use super::MAX_PRESSURE;
use super::liveness::LiveSet;
use super::spill::{Costs, Fate, Fates};
use crate::trace::{
    self, Allocation, BlockLiveness, Event, Interference, Node, Point, Round, Subject, Trace,
};
use crate::x86::assembly::Assembly;
use crate::x86::function::{MachineBlock, MachineFunction, Stage};
use crate::x86::inst::MachineInst;
use crate::x86::registers::{RSP, Reg, RegSet};
use crate::x86::snapshot::{self, Names, is_shown};

/// The record has a set of registers for each instruction, and nobody would read a longer one.
const MAX_INSTRUCTIONS: usize = 1000;

#[derive(Default)]
pub struct Recorder {
    is_on: bool,
    /// The last is the one in hand.
    rounds: Vec<Round>,
    crowded_out: usize,
    /// How many instructions of the block in hand are still to be walked over.
    ahead: usize,
    /// How many registers there were when the round began.
    registers: usize,
}

impl Recorder {
    pub fn new(machine: &MachineFunction, trace: &mut Trace) -> Self {
        let Some(history) = trace.history_of(machine.ir.symbol, Subject::Allocation) else {
            return Recorder::default();
        };
        let instructions = machine.insts().filter(|inst| is_shown(inst)).count();
        if instructions > MAX_INSTRUCTIONS {
            history.allocation = Allocation::TooLarge { instructions, limit: MAX_INSTRUCTIONS };
            return Recorder::default();
        }
        Recorder { is_on: true, ..Recorder::default() }
    }

    pub fn finish(self, machine: &MachineFunction, trace: &mut Trace) {
        let history = trace.history_of(machine.ir.symbol, Subject::Allocation);
        if let Some(history) = history.filter(|_| self.is_on) {
            history.allocation = Allocation::Rounds(self.rounds);
        }
    }

    pub fn begin_round(
        &mut self,
        machine: &MachineFunction,
        assembly: &Assembly,
        costs: &Costs,
        offered: RegSet,
    ) {
        if !self.is_on {
            return;
        }
        let names = Names::new(machine, assembly);
        let in_use = machine
            .registers
            .iter()
            .filter(|&(reg, _)| !reg.is_virtual() || costs.is_mentioned(reg));
        let nodes = in_use.map(|(reg, data)| Node {
            register: reg.as_u32(),
            name: names.of(reg),
            is_real: !reg.is_virtual(),
            palette: (offered & RegSet::of_class(data.class)).numbers(),
        });
        let crowded_out = std::mem::take(&mut self.crowded_out);
        self.registers = machine.registers.len();
        self.rounds.push(Round {
            code: snapshot::of_machine_code(machine, assembly),
            nodes: nodes.collect(),
            crowded_out: (crowded_out > 0).then_some((crowded_out, MAX_PRESSURE)),
            ..Round::default()
        });
    }

    /// A graph with this many values crowded out of it is not complete, so it is not kept.
    pub fn abandon_round(&mut self, crowded_out: usize) {
        let earlier = self.rounds.pop().and_then(|round| round.crowded_out);
        self.crowded_out = crowded_out + earlier.map_or(0, |(count, _)| count);
    }

    /// The graph is built block by block, each from its end.
    pub fn end_of_block(&mut self, block: &MachineBlock, live: &LiveSet) {
        let Some(round) = self.rounds.last_mut() else { return };
        self.ahead = block.insts.iter().filter(|inst| is_shown(inst)).count();
        let empty = vec![Vec::new(); self.ahead];
        let mut sets = BlockLiveness { live: empty.clone(), reads: empty.clone(), writes: empty };
        sets.live.push(numbers(live, RegSet::EMPTY));
        round.liveness.push(sets);
    }

    /// Leaves an instruction behind, with what is live before it.
    pub fn step_back(&mut self, inst: &MachineInst, live: &LiveSet, live_real: RegSet) {
        let sets = self.rounds.last_mut().and_then(|round| round.liveness.last_mut());
        let Some(sets) = sets.filter(|_| is_shown(inst)) else { return };
        self.ahead -= 1;
        let (read, written) = inst.implicit_registers();
        let (mut reads, mut writes) = (read.numbers(), written.numbers());
        inst.for_each_read(|reg| reads.push(reg.as_u32()));
        writes.extend(inst.written().map(Reg::as_u32));
        sets.live[self.ahead] = numbers(live, live_real);
        (sets.reads[self.ahead], sets.writes[self.ahead]) = (reads, writes);
    }

    /// This and the next three are about the instruction that is to be left behind next.
    pub fn copy(&mut self, to: Reg, from: Reg) {
        if let Some((round, point)) = self.here() {
            round.moves.push(([to, from].map(Reg::as_u32), point));
        }
    }

    pub fn interference(&mut self, written: Reg, live: Reg) {
        if let Some((round, point)) = self.here() {
            let (written, live) = (written.as_u32(), live.as_u32());
            round.interferences.push(Interference { written, live, point });
        }
    }

    pub fn clobbered(&mut self, written: RegSet, live: Reg) {
        if self.is_on {
            written.iter().for_each(|written| self.interference(written, live));
        }
    }

    pub fn written_among(&mut self, written: Reg, live: RegSet) {
        if self.is_on {
            live.iter().for_each(|live| self.interference(written, live));
        }
    }

    pub fn event(&mut self, make: impl FnOnce() -> Event) {
        if let Some(round) = self.rounds.last_mut() {
            round.events.push(make());
        }
    }

    /// What has been decided for the registers without a colour, once they have been split.
    pub fn fates(
        &mut self,
        machine: &MachineFunction,
        assembly: &Assembly,
        saved: &[Vec<Reg>],
        fates: &Fates,
    ) {
        let Some(round) = self.rounds.last_mut() else { return };
        let names = Names::new(machine, assembly);
        let mut pieces: SecondaryMap<Reg, Vec<Reg>> = SecondaryMap::new();
        for (reg, data) in machine.registers.iter().skip(self.registers) {
            pieces[data.split_from].extend((data.stage == Stage::Piece).then_some(reg));
        }
        let mut note =
            |reg: Reg, fate| round.events.push(Event::Rewrite { node: reg.as_u32(), fate });
        for &reg in saved.iter().flatten() {
            let slot = names.slot(machine.registers[reg].home.expect("it has been given one"));
            note(reg, trace::Fate::SavedAroundCalls { slot });
        }
        for (reg, fate) in fates.iter() {
            match *fate {
                Some(Fate::InSlot(slot)) => {
                    let pieces = pieces[reg].iter().map(|&piece| names.of(piece)).collect();
                    note(reg, trace::Fate::Spilled { slot: names.slot(slot), pieces });
                }
                Some(Fate::Remade(_)) => note(reg, trace::Fate::Remade),
                None => {}
            }
        }
    }

    fn here(&mut self) -> Option<(&mut Round, Point)> {
        let round = self.rounds.last_mut()?;
        let point = Point { block: round.liveness.len() - 1, index: self.ahead - 1 };
        Some((round, point))
    }
}

/// The stack pointer is never anything but live, which says nothing.
fn numbers(live: &LiveSet, real: RegSet) -> Vec<u32> {
    let real = real - RegSet::of(&[RSP]);
    real.iter().chain(live.members().iter().copied()).map(Reg::as_u32).collect()
}
