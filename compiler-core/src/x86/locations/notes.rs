//! What the code means while its registers are still virtual. The notes are kept beside the code,
//! by [`MachineInst::serial`], so they outlive the moves and blocks that later steps delete.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::formula::{Formula, MAX_INPUTS, Step};
use crate::ir::{Base, Block, Function, Inst, Meaning, Op, Value, ValueKind, Variable};
use crate::x86::function::{FrameSlot, MachineFunction, SlotKind};
use crate::x86::inst::{MachineInst, Opcode, Operand};
use crate::x86::registers::Reg;
use crate::x86::select::register_of;

/// What selection has to tell.
#[derive(Default)]
pub struct Selected {
    /// A block's bindings, last first, each with the number of machine instructions after it.
    pub bindings: SecondaryMap<Block, Vec<(Inst, usize)>>,
    /// Where the caller puts each scalar parameter.
    pub arrivals: Vec<(Value, Operand)>,
}

pub struct Notes {
    /// Each takes effect just after the instruction with this serial number.
    pub(super) blocks: SecondaryMap<Block, Vec<(u32, Note)>>,
    /// The edges as selected, which still go through the blocks that turn out to be empty.
    pub(super) successors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    pub(super) formulas: Vec<Formula>,
}

#[derive(Clone)]
pub(super) enum Note {
    /// The instruction leaves this virtual register's value in its first operand.
    Defines(Reg),
    Copies(Reg, Source),
    /// With a formula and its inputs, or else with none of either.
    Binds(Variable, u32, SmallVec<[Source; MAX_INPUTS]>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// Virtual or real.
    Register(Reg),
    Slot(FrameSlot),
    Constant(i64),
    Address(Base, i32),
}

impl Notes {
    pub fn take(machine: &mut MachineFunction, selected: Selected) -> Notes {
        let mut computed = EntitySet::new();
        for block in machine.blocks.values_mut() {
            for (inst, serial) in block.insts.iter_mut().zip(1..) {
                inst.serial = serial;
                computed.extend(inst.written());
            }
        }
        let function = &machine.ir;
        computed.extend(function.parameters.iter().map(|&it| register_of(it)));
        let mut writer = Writer { machine, computed, formulas: FxHashMap::default() };
        // Before SSA form a variable has one register, and each write to it is an assignment.
        let assignable = function.values.keys().filter(|&it| function.is_assignable(it));
        let by_name: FxHashMap<Reg, Value> = assignable.map(|it| (register_of(it), it)).collect();

        let (mut blocks, mut successors) = (SecondaryMap::<_, Vec<_>>::new(), SecondaryMap::new());
        for &(value, from) in &selected.arrivals {
            let copy = source(machine, from).map(|it| Note::Copies(register_of(value), it));
            let notes = copy.into_iter().chain(writer.assignment(value));
            blocks[function.entry()].extend(notes.map(|note| (0, note)));
        }
        for &block in &machine.layout {
            let (insts, notes) = (&machine.blocks[block].insts, &mut blocks[block]);
            for inst in insts {
                let Some(to) = inst.written().filter(|reg| reg.is_virtual()) else { continue };
                notes.push((inst.serial, effect(machine, inst, to)));
                let assignment = by_name.get(&to).and_then(|&value| writer.assignment(value));
                notes.extend(assignment.map(|note| (inst.serial, note)));
            }
            for &(binding, after) in selected.bindings[block].iter().rev() {
                if let Op::Bind(variable, value) = function[binding].op {
                    let serial = (insts.len() - after) as u32;
                    notes.extend(
                        writer.binding(variable, value, Some(binding)).map(|note| (serial, note)),
                    );
                }
            }
            notes.sort_by_key(|&(serial, _)| serial);
            successors[block] = machine.blocks[block].successors.clone();
        }
        drop_unneeded(&mut blocks);
        let mut formulas: Vec<(Formula, u32)> = writer.formulas.into_iter().collect();
        formulas.sort_by_cached_key(|&(_, number)| number);
        Notes { blocks, successors, formulas: formulas.into_iter().map(|(it, _)| it).collect() }
    }

    pub fn copy_block(&mut self, original: Block, copy: Block) {
        self.blocks[copy] = self.blocks[original].clone();
        self.successors[copy] = self.successors[original].clone();
    }

    pub fn set_successors(&mut self, block: Block, successors: &[Block]) {
        self.successors[block] = successors.into();
    }

    /// A value whose bits do not matter is wherever allocation has put it. The instruction that
    /// says where is about to be dropped.
    pub fn settle_undefined(&mut self, machine: &MachineFunction) {
        for &block in &machine.layout {
            let insts = machine.blocks[block].insts.iter();
            for inst in insts.filter(|inst| inst.opcode == Opcode::Undefined) {
                let notes = &mut self.blocks[block];
                let first = notes.partition_point(|&(serial, _)| serial < inst.serial);
                let place = inst.operands[0].reg().map(Source::Register);
                if let Some((serial, note)) = notes.get_mut(first)
                    && let (Note::Defines(name), true) = (&*note, *serial == inst.serial)
                    && let Some(place) = place.or(inst.frame_slots().next().map(Source::Slot))
                {
                    *note = Note::Copies(*name, place);
                }
            }
        }
    }
}

/// A copy is noted as one, since it is likely to be coalesced away.
fn effect(machine: &MachineFunction, inst: &MachineInst, to: Reg) -> Note {
    let from = match inst.opcode {
        Opcode::Mov => source(machine, inst.operands[1]),
        Opcode::Clear => Some(Source::Constant(0)),
        _ => None,
    };
    from.map_or(Note::Defines(to), |from| Note::Copies(to, from))
}

fn source(machine: &MachineFunction, operand: Operand) -> Option<Source> {
    match operand {
        Operand::Reg(reg) => Some(Source::Register(reg)),
        Operand::Immediate(bits) => Some(Source::Constant(bits)),
        _ => {
            let is_argument = |&it: &_| matches!(machine.slots[it].kind, SlotKind::Incoming(_));
            operand.frame_slot().filter(is_argument).map(Source::Slot)
        }
    }
}

struct Writer<'a> {
    machine: &'a MachineFunction,
    computed: EntitySet<Reg>,
    formulas: FxHashMap<Formula, u32>,
}

impl Writer<'_> {
    fn assignment(&mut self, value: Value) -> Option<Note> {
        self.binding(self.machine.ir.variable_of(value)?, value, None)
    }

    fn binding(&mut self, variable: Variable, value: Value, inst: Option<Inst>) -> Option<Note> {
        let function = &self.machine.ir;
        if function.variables[variable].meaning == Meaning::Nothing {
            return None;
        }
        let is_computed = |value| self.computed.contains(register_of(value));
        let Some((mut formula, inputs)) = Formula::of(function, value, &is_computed, inst) else {
            return Some(Note::Binds(variable, 0, SmallVec::new()));
        };
        let mut sources = inputs.into_iter().map(|input| source_of(function, input)).collect();
        // As an input, a constant can turn out to be equal to the register that is set to it.
        if let [Step::Constant(bits)] = formula.steps[..] {
            formula.steps[0] = Step::Input(0, formula.ty);
            sources = smallvec![Source::Constant(bits)];
        }
        let fresh = self.formulas.len() as u32;
        Some(Note::Binds(variable, *self.formulas.entry(formula).or_insert(fresh), sources))
    }
}

fn source_of(function: &Function, value: Value) -> Source {
    match function.kind(value) {
        ValueKind::Address { base, offset } => Source::Address(base, offset),
        _ => Source::Register(register_of(value)),
    }
}

/// Most virtual registers never lead to a variable.
fn drop_unneeded(blocks: &mut SecondaryMap<Block, Vec<(u32, Note)>>) {
    let mut copied: SecondaryMap<Reg, SmallVec<[Source; 2]>> = SecondaryMap::new();
    let mut pending: Vec<Source> = Vec::new();
    for (_, note) in blocks.values().flatten() {
        match note {
            Note::Defines(_) => {}
            Note::Copies(to, from) => copied[*to].push(*from),
            Note::Binds(_, _, sources) => pending.extend(sources),
        }
    }
    let mut needed = EntitySet::new();
    while let Some(source) = pending.pop() {
        if let Source::Register(reg) = source
            && needed.insert(reg)
        {
            pending.extend(&copied[reg]);
        }
    }
    for notes in blocks.values_mut() {
        notes.retain(|(_, note)| match note {
            Note::Defines(name) | Note::Copies(name, _) => needed.contains(*name),
            Note::Binds(..) => true,
        });
    }
}
