//! Spilling: what it would cost, and doing it. An instruction uses the stack slot as its operand
//! where x86 allows; otherwise a short-lived carrier register brings the value in or takes it out.
//! A constant needs no slot, since it can be made again wherever it is needed.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::x86::function::{FrameSlot, FrameSlotData, MachineFunction, SlotKind, Stage};
use crate::x86::inst::{AddressBase, MachineInst, Opcode, Operand};
use crate::x86::registers::{Reg, Size};

/// How a constant is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Recipe {
    pub opcode: Opcode,
    pub size: Size,
    pub source: Operand,
}

impl Recipe {
    /// The instruction's, if it gives the same value wherever it stands and keeps the flags.
    pub fn of(inst: &MachineInst) -> Option<Recipe> {
        let is_constant = match (inst.opcode, inst.operands[1]) {
            (Opcode::Mov, Operand::Immediate(_)) => true,
            (Opcode::Mov, Operand::Memory(address)) => matches!(address.base, AddressBase::Got(_)),
            (Opcode::Lea, Operand::Memory(address)) => address.registers().next().is_none(),
            _ => false,
        };
        is_constant.then_some(Recipe {
            opcode: inst.opcode,
            size: inst.sizes[0],
            source: inst.operands[1],
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Usage {
    /// How often an instruction that names it runs, which is how loops come to weigh more.
    frequency: f32,
    is_mentioned: bool,
    writes: u32,
    recipe: Option<Recipe>,
}

pub struct Costs(SecondaryMap<Reg, Usage>);

impl Costs {
    pub fn new(machine: &MachineFunction) -> Self {
        let mut all: SecondaryMap<Reg, Usage> =
            SecondaryMap::with_capacity(machine.registers.len());
        for block in machine.layout.iter().map(|&block| &machine.blocks[block]) {
            for inst in &block.insts {
                inst.for_each_register(|reg| {
                    let is_carrier = machine.registers[reg].stage == Stage::Carrier;
                    all[reg].frequency += if is_carrier { f32::INFINITY } else { block.frequency };
                    all[reg].is_mentioned = reg.is_virtual();
                });
                if let Some(usage) = inst.written().map(|reg| &mut all[reg]) {
                    usage.writes += 1;
                    usage.recipe = Recipe::of(inst).filter(|_| usage.writes == 1);
                }
            }
        }
        Costs(all)
    }

    pub fn of(&self, reg: Reg) -> f32 {
        self.0[reg].frequency * if self.is_constant(reg) { 0.4 } else { 1.0 }
    }

    pub fn is_mentioned(&self, reg: Reg) -> bool {
        self.0[reg].is_mentioned
    }

    pub fn is_constant(&self, reg: Reg) -> bool {
        self.0[reg].recipe.is_some()
    }

    pub fn recipe(&self, reg: Reg) -> Option<Recipe> {
        self.0[reg].recipe
    }
}

#[derive(Clone, Copy)]
pub enum Fate {
    InSlot(FrameSlot),
    Remade(Recipe),
}

pub type Fates = SecondaryMap<Reg, Option<Fate>>;

pub fn spill_groups(machine: &mut MachineFunction, groups: &[Vec<Reg>], costs: &Costs) {
    let fates = decide(machine, groups, costs);
    rewrite(machine, &fates);
}

pub fn decide(machine: &mut MachineFunction, groups: &[Vec<Reg>], costs: &Costs) -> Fates {
    let mut fates = Fates::new();
    for group in groups {
        let mut group = group.clone();
        group.retain(|&reg| machine.registers[reg].stage != Stage::Carrier);
        assert!(!group.is_empty(), "three registers are enough for any one instruction");
        group.iter().for_each(|&reg| fates[reg] = costs.recipe(reg).map(Fate::Remade));
        group.retain(|&reg| !costs.is_constant(reg));
        give_home(machine, &group);
        group.iter().for_each(|&reg| fates[reg] = machine.registers[reg].home.map(Fate::InSlot));
    }
    fates
}

/// Registers that were coalesced share a slot if they are of one size, so the moves between them
/// vanish there too.
pub fn give_home(machine: &mut MachineFunction, group: &[Reg]) {
    let mut homeless: SmallVec<[Reg; 4]> =
        group.iter().copied().filter(|&reg| machine.registers[reg].home.is_none()).collect();
    while let Some(size) = homeless.first().map(|&reg| machine.registers[reg].size) {
        let (alike, others): (SmallVec<[Reg; 4]>, _) =
            homeless.into_iter().partition(|&reg| machine.registers[reg].size == size);
        let mut variables =
            alike.iter().filter_map(|&reg| machine.registers[reg].variable.expand());
        let variable =
            variables.next().filter(|&first| variables.all(|other| other == first)).into();
        let (size, kind) = (size.bytes(), SlotKind::Spill);
        let slot = machine.slots.push(FrameSlotData { size, align: size.min(16), variable, kind });
        alike.iter().for_each(|&reg| machine.registers[reg].home = slot.into());
        homeless = others;
    }
}

pub fn rewrite(machine: &mut MachineFunction, fates: &Fates) {
    for block in machine.blocks.keys() {
        let old = std::mem::take(&mut machine.blocks[block].insts);
        let mut rewriter = Rewriter { machine, fates, code: Vec::with_capacity(old.len() * 3 / 2) };
        old.into_iter().for_each(|inst| rewriter.instruction(inst));
        machine.blocks[block].insts = rewriter.code;
    }
}

/// A move between a register and its home, added for the sake of `inst`.
pub fn transfer(
    machine: &MachineFunction,
    inst: &MachineInst,
    reg: Reg,
    is_store: bool,
) -> MachineInst {
    let data = machine.registers[reg];
    let (reg, slot) = (reg.into(), data.home.unwrap().into());
    let operands = if is_store { [slot, reg] } else { [reg, slot] };
    MachineInst { names: [data.variable; 2], ..inst.beside(Opcode::Mov, data.size, &operands) }
}

struct Rewriter<'a> {
    machine: &'a mut MachineFunction,
    fates: &'a Fates,
    code: Vec<MachineInst>,
}

impl Rewriter<'_> {
    fn instruction(&mut self, mut inst: MachineInst) {
        let mut spilled: SmallVec<[Reg; 4]> = SmallVec::new();
        inst.for_each_register(|reg| spilled.extend(self.fates[reg].map(|_| reg)));
        if spilled.is_empty() {
            return self.code.push(inst);
        }
        if inst.written().is_some_and(|reg| matches!(self.fates[reg], Some(Fate::Remade(_)))) {
            return;
        }
        let places =
            [0, 1].map(|index| self.slot_for(inst.operands[index]).unwrap_or(inst.operands[index]));
        if inst.opcode == Opcode::Mov && places[0] == places[1] {
            // It stays until the checker has seen it.
            inst.operands[..2].copy_from_slice(&places);
            return self.code.push(inst);
        }
        for index in [1, 0] {
            if let Some(reg) = inst.operands[index].reg()
                && spilled.iter().filter(|&&other| other == reg).count() == 1
                && places[index].is_memory()
                && self.fits_slot(&inst, index, reg)
            {
                inst.operands[index] = places[index];
                inst.names[index] = self.machine.registers[reg].variable;
                spilled.retain(|other| *other != reg);
            }
        }
        spilled.sort_unstable();
        spilled.dedup();
        let mut store = None;
        for reg in spilled {
            store = self.carry(&mut inst, reg).or(store);
        }
        self.code.push(inst);
        self.code.extend(store);
    }

    fn slot_for(&self, operand: Operand) -> Option<Operand> {
        match self.fates[operand.reg()?]? {
            Fate::InSlot(slot) => Some(slot.into()),
            Fate::Remade(_) => None,
        }
    }

    /// A read may take less than the slot holds, but a write must fill it.
    fn fits_slot(&self, inst: &MachineInst, index: usize, reg: Reg) -> bool {
        let (used, held) = (inst.sizes.get(index), self.machine.registers[reg].size);
        inst.accepts_memory(index)
            && used.is_some_and(|&used| used == held || used < held && !inst.role(index).writes())
    }

    /// Gives `reg` a carrier in this instruction. Emits the load, and returns the store.
    fn carry(&mut self, inst: &mut MachineInst, reg: Reg) -> Option<MachineInst> {
        let carrier = self.machine.new_register_like(reg, Stage::Carrier);
        let mut is_read = false;
        inst.for_each_read(|other| is_read |= other == reg);
        let is_written = inst.written() == Some(reg);
        inst.map_registers(|other| if other == reg { carrier } else { other });
        match self.fates[reg]? {
            Fate::Remade(Recipe { opcode, size, source }) => {
                self.code.push(inst.beside(opcode, size, &[carrier.into(), source]));
            }
            Fate::InSlot(_) if is_read => {
                self.code.push(transfer(self.machine, inst, carrier, false))
            }
            Fate::InSlot(_) => {}
        }
        is_written.then(|| transfer(self.machine, inst, carrier, true))
    }
}
