//! Proves an allocation right, for all inputs and whichever allocator made it.
//!
//! It runs the allocated code on symbols: each register and slot holds the set of virtual registers
//! whose current value it has. Where paths meet, only what holds on all of them is kept. Each
//! original instruction must then find, in each place that it reads, the register that it named.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;

use super::spill::{Costs, Recipe};
use crate::ir::Block;
use crate::x86::function::{FrameSlot, MachineFunction};
use crate::x86::inst::{AddressBase, MachineInst, Opcode, Operand};
use crate::x86::registers::{RSP, Reg, RegSet};

/// The function before allocation.
pub struct Original {
    blocks: SecondaryMap<Block, Vec<MachineInst>>,
    constants: Vec<(Reg, Recipe)>,
    /// Registers that some block reads before writing. The others are forgotten at a block's end.
    crosses_blocks: BTreeSet<Reg>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Register(Reg),
    Slot(FrameSlot),
}

#[derive(Clone, Default, PartialEq, Eq)]
struct State {
    contents: BTreeMap<Place, BTreeSet<Reg>>,
    /// A register that has not been written yet, as in C it may not be, is right anywhere.
    written: BTreeSet<Reg>,
}

impl Original {
    pub fn record(machine: &mut MachineFunction) -> Original {
        let costs = Costs::new(machine);
        let registers = machine.registers.keys().filter(|reg| reg.is_virtual());
        let constants = registers.filter_map(|reg| Some((reg, costs.recipe(reg)?))).collect();
        let mut original =
            Original { blocks: SecondaryMap::new(), constants, crosses_blocks: BTreeSet::new() };
        for (id, block) in &mut machine.blocks {
            let mut local = BTreeSet::new();
            for (inst, serial) in block.insts.iter_mut().zip(1..) {
                inst.serial = serial;
                inst.for_each_read(|reg| {
                    original.crosses_blocks.extend((!local.contains(&reg)).then_some(reg))
                });
                local.extend(inst.written());
            }
            original.blocks[id] = block.insts.clone();
        }
        original
    }

    pub fn check(&self, machine: &MachineFunction) -> Result<(), String> {
        let mut entry = State::default();
        RegSet::ALL.iter().for_each(|reg| entry.define(reg, Place::Register(reg), BTreeSet::new()));
        let mut states = BTreeMap::from([(machine.layout[0], entry)]);
        let mut pending = BTreeSet::from([machine.layout[0]]);
        // States only lose facts, so a fault that shows on the way is one at the end too.
        while let Some(block) = pending.pop_first() {
            let mut state = states[&block].clone();
            self.run_block(machine, block, &mut state)
                .map_err(|fault| format!("in {block:?}: {fault}"))?;
            for &successor in &machine.blocks[block].successors {
                let met = states.get(&successor).map_or(state.clone(), |known| known.meet(&state));
                if states.insert(successor, met.clone()) != Some(met) {
                    pending.insert(successor);
                }
            }
        }
        Ok(())
    }

    fn run_block(
        &self,
        machine: &MachineFunction,
        block: Block,
        state: &mut State,
    ) -> Result<(), String> {
        // The definition of a constant may be gone, since each use can make it again.
        let mut originals = self.blocks[block].iter().filter(|inst| !self.defines_constant(inst));
        for inst in &machine.blocks[block].insts {
            match inst.serial.checked_sub(1).map(|index| &self.blocks[block][index as usize]) {
                Some(original) if !self.defines_constant(original) => {
                    if originals.next().map(|next| next.serial) != Some(inst.serial) {
                        return Err(format!("{inst:?} is out of order"));
                    }
                    self.run_original(machine, original, inst, state)?;
                }
                original => {
                    state.written.extend(original.and_then(MachineInst::written));
                    self.run_added(machine, inst, state)?
                }
            }
        }
        for held in state.contents.values_mut() {
            held.retain(|reg| self.crosses_blocks.contains(reg));
        }
        state.contents.retain(|_, held| !held.is_empty());
        state.written.retain(|reg| self.crosses_blocks.contains(reg));
        originals.next().map_or(Ok(()), |lost| Err(format!("{lost:?} is lost")))
    }

    fn defines_constant(&self, inst: &MachineInst) -> bool {
        inst.written().is_some_and(|reg| self.is_constant(reg))
    }

    fn is_constant(&self, reg: Reg) -> bool {
        self.constants.binary_search_by_key(&reg, |&(reg, _)| reg).is_ok()
    }

    fn run_added(
        &self,
        machine: &MachineFunction,
        inst: &MachineInst,
        state: &mut State,
    ) -> Result<(), String> {
        let held = match (Recipe::of(inst), inst.opcode) {
            (Some(recipe), _) => {
                self.constants.iter().filter(|it| it.1 == recipe).map(|it| it.0).collect()
            }
            (None, Opcode::Mov) => state.moved_by(machine, inst),
            _ => return Err(format!("{inst:?} is neither a move nor a constant")),
        };
        state.contents.insert(place_of(inst.operands[0]).ok_or("a move to nowhere")?, held);
        Ok(())
    }

    fn run_original(
        &self,
        machine: &MachineFunction,
        original: &MachineInst,
        inst: &MachineInst,
        state: &mut State,
    ) -> Result<(), String> {
        let (implicit_reads, clobbered) = original.implicit_registers();
        let mut reads: Vec<_> = implicit_reads.iter().map(|reg| (reg, Operand::Reg(reg))).collect();
        for (index, (before, after)) in original.operands.into_iter().zip(inst.operands).enumerate()
        {
            match (before, after) {
                (Operand::Reg(reg), _) => {
                    reads.extend(original.role(index).reads().then_some((reg, after)))
                }
                (Operand::Memory(before), Operand::Memory(after)) => {
                    reads.extend(before.registers().zip(after.registers().map(Operand::Reg)));
                }
                _ if before == after => {}
                _ => return Err(format!("{original:?} became {inst:?}")),
            }
        }
        for (reg, operand) in reads.into_iter().filter(|&(reg, _)| reg != RSP) {
            let may_be_unassigned =
                || !machine.ir.in_ssa && machine.registers[reg].variable.is_some();
            let has_value =
                state.written.contains(&reg) || self.is_constant(reg) && !may_be_unassigned();
            if has_value && !state.held_in(operand).contains(&reg) {
                return Err(format!("{operand:?} does not hold {reg} at {inst:?}"));
            }
        }
        let same_value = if original.as_copy().is_some() {
            state.moved_by(machine, inst)
        } else {
            BTreeSet::new()
        };
        clobbered.iter().for_each(|reg| state.define(reg, Place::Register(reg), BTreeSet::new()));
        if let Some(reg) = original.written() {
            state.define(reg, place_of(inst.operands[0]).ok_or("a write to nowhere")?, same_value);
        }
        // Wherever else the source is, the copy's value is too.
        if let Some((to, from)) = original.as_copy().filter(|(to, _)| to.is_virtual())
            && machine.registers[to].size <= machine.registers[from].size.min(inst.sizes[0])
        {
            let places = state.contents.values_mut().filter(|held| held.contains(&from));
            places.for_each(|held| _ = held.insert(to));
        }
        Ok(())
    }
}

fn place_of(operand: Operand) -> Option<Place> {
    match operand {
        Operand::Reg(reg) => Some(Place::Register(reg)),
        Operand::Memory(address) => match address.base {
            AddressBase::Frame(slot) => Some(Place::Slot(slot)),
            _ => None,
        },
        _ => None,
    }
}

impl State {
    fn held_in(&self, operand: Operand) -> BTreeSet<Reg> {
        place_of(operand).and_then(|place| self.contents.get(&place)).cloned().unwrap_or_default()
    }

    /// A move carries only the values that fit its width, unless it goes nowhere and is dropped.
    fn moved_by(&self, machine: &MachineFunction, inst: &MachineInst) -> BTreeSet<Reg> {
        let mut held = self.held_in(inst.operands[1]);
        if inst.operands[0] != inst.operands[1] {
            held.retain(|&reg| machine.registers[reg].size <= inst.sizes[0]);
        }
        held
    }

    /// `reg` gets a new value, which is that of `others` too. Its old one is now stale everywhere.
    fn define(&mut self, reg: Reg, place: Place, mut others: BTreeSet<Reg>) {
        self.contents.values_mut().for_each(|held| _ = held.remove(&reg));
        others.insert(reg);
        self.contents.insert(place, others);
        self.written.insert(reg);
    }

    fn meet(&self, other: &State) -> State {
        let mut met = State { written: &self.written | &other.written, ..State::default() };
        for (one, another) in [(self, other), (other, self)] {
            for (&place, held) in &one.contents {
                let also_there =
                    |reg: &Reg| another.contents.get(&place).is_some_and(|it| it.contains(reg));
                let is_unwritten =
                    |reg: &Reg| one.written.contains(reg) && !another.written.contains(reg);
                for &reg in held.iter().filter(|reg| also_there(reg) || is_unwritten(reg)) {
                    met.contents.entry(place).or_default().insert(reg);
                }
            }
        }
        met
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Assignment, apply};
    use super::*;
    use crate::opt;
    use crate::source::{Diagnostics, SourceMap};
    use crate::x86::registers::{GENERAL_ARGUMENTS, RAX};
    use crate::x86::{Assembly, Settings, select};

    /// Checks `a - b - a` with these registers for `a` and `b`, and `rax` for the differences.
    fn check(for_a: Reg, for_b: Reg) -> Result<(), String> {
        let mut sources = SourceMap::default();
        let file = sources.add("", "fun f(a, b) { return a - b - a; }").unwrap();
        let mut module = crate::toy::compile(&sources, file, &mut Diagnostics::default()).unwrap();
        let optimizer = opt::Settings::default();
        let stack_protector = Default::default();
        let settings = Settings {
            optimizer,
            register_limit: None,
            red_zone: true,
            stack_protector,
            tracks_variables: false,
            record_syntax: Default::default(),
        };
        let mut assembly = Assembly::new(module.symbols, module.data);
        let mut machine = select::select(module.functions.remove(0), &mut assembly, settings);
        let original = Original::record(&mut machine);
        let mut assignment = Assignment::new();
        for (reg, data) in &machine.registers {
            assignment[reg] =
                data.variable.map(|it| [for_a, for_b][it.as_u32() as usize]).unwrap_or(RAX).into();
        }
        apply(&mut machine, &assignment);
        original.check(&machine)
    }

    #[test]
    fn tells_right_allocations_from_wrong_ones() {
        let [rdi, rsi, rdx, rcx, ..] = GENERAL_ARGUMENTS;
        assert_eq!(check(rdi, rsi), Ok(()));
        assert_eq!(check(rdx, rcx), Ok(()));
        assert!(check(rdx, rdx).is_err(), "both are live at once");
        assert!(check(rsi, rcx).is_err(), "`a` overwrites `b` where it arrives");
        assert!(check(RAX, rsi).is_err(), "the first difference overwrites `a`");
    }
}
