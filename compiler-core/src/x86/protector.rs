//! `-fstack-protector`, as gcc has it. A function with a buffer copies a secret word, the canary,
//! to just below its saved registers, and looks whether it is still there before it leaves. Arrays
//! lie right below the canary, so an overrun meets it before any other variable.

use super::assembly::Region;
use super::function::{FrameSlot, FrameSlotData, MachineBlock, MachineFunction, SlotKind};
use super::inst::{Address, AddressBase, Alu, Flag, MachineInst, Opcode, Operand};
use super::registers::{R10, RAX, RCX, RDX, RegSet, Size};
use crate::abi::CANARY_OFFSET;
use crate::ir::source_type::{SourceType, SourceTypes, TypeForm};
use crate::ir::{Declarations, Linkage, Symbol, SymbolData, SymbolKind, Symbols};

/// Which functions get a canary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StackProtector {
    #[default]
    None,
    /// Those with a `char` array of at least 8 bytes, or that take stack space at run time.
    Buffers,
    /// Also those with any array, or that take the address of a variable.
    Strong,
    All,
}

/// How near to the canary a slot belongs, nearest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Danger {
    Buffer,
    Array,
    None,
}

const LEAST_BUFFER_BYTES: u64 = 8;
const FAILURE: &str = "__stack_chk_fail";

/// The library's function that reports a dead canary, if there are to be any.
pub fn failure_handler(symbols: &mut Symbols, protector: StackProtector) -> Option<Symbol> {
    (protector != StackProtector::None).then(|| {
        let known = symbols.iter().find(|(_, it)| it.name == FAILURE).map(|it| it.0);
        let (kind, linkage) = (SymbolKind::Function, Linkage::Imported);
        known.unwrap_or_else(|| symbols.push(SymbolData { name: FAILURE.into(), kind, linkage }))
    })
}

/// Runs between allocation and the frame's layout, so it uses only registers that are free anyway.
pub fn run(
    machine: &mut MachineFunction,
    declarations: &Declarations,
    protector: StackProtector,
    callee: Symbol,
) {
    if !is_wanted(machine, declarations, protector) {
        return;
    }
    let (variable, kind) = (None.into(), SlotKind::Canary);
    let slot = machine.slots.push(FrameSlotData { size: 8, align: 8, variable, kind });
    let secret = Operand::from(Address::new(AddressBase::Thread, CANARY_OFFSET as i32));
    let start = MachineInst {
        region: Region::Prologue,
        ..MachineInst::new(Opcode::Mov, Size::Qword, &[RAX.into(), secret], machine.ir.span.into())
    };
    let store = start.beside(Opcode::Mov, Size::Qword, &[slot.into(), RAX.into()]);
    let erase = start.beside(Opcode::Clear, Size::Dword, &[RAX.into()]);
    machine.blocks[machine.layout[0]].insts.splice(..0, [start, store, erase]);

    let failure = machine.blocks.next_key();
    let mut last_exit = None;
    for &block in &machine.layout {
        let insts = &mut machine.blocks[block].insts;
        let Some(exit) = insts.pop_if(|last| last.is_exit()) else { continue };
        let taken = exit.live_before(RegSet::EMPTY);
        let free = [RDX, RCX].into_iter().find(|&it| !taken.contains(it)).unwrap_or(R10).into();
        let model = *last_exit.insert(MachineInst { region: Region::Epilogue, ..exit });
        insts.extend([
            model.beside(Opcode::Mov, Size::Qword, &[free, slot.into()]),
            model.beside(Opcode::Alu(Alu::Sub), Size::Qword, &[free, secret]),
            model.beside(Opcode::Jcc(Flag::NotEqual), Size::Qword, &[failure.into()]),
            exit,
        ]);
    }
    if let Some(exit) = last_exit {
        let call = Opcode::Call { arguments: RegSet::EMPTY };
        let insts = vec![exit.beside(call, Size::Qword, &[Operand::Function(callee)])];
        machine.layout.push(machine.blocks.push(MachineBlock { insts, ..MachineBlock::default() }));
    }
}

fn is_wanted(
    machine: &MachineFunction,
    declarations: &Declarations,
    level: StackProtector,
) -> bool {
    let is_strong = level == StackProtector::Strong;
    let exposes_a_slot = |inst: &MachineInst| {
        inst.frame_slots().any(|slot| match danger(machine, declarations, slot) {
            Danger::Buffer => true,
            Danger::Array => is_strong,
            Danger::None => is_strong && inst.opcode == Opcode::Lea,
        })
    };
    level == StackProtector::All || machine.allocates || machine.insts().any(exposes_a_slot)
}

pub fn danger(machine: &MachineFunction, declarations: &Declarations, slot: FrameSlot) -> Danger {
    let slot = machine.slots[slot];
    let variable = slot.variable.expand().filter(|_| slot.kind == SlotKind::Object);
    let declaration = variable.and_then(|it| machine.ir.variables[it].meaning.declaration());
    declaration.map_or(Danger::None, |it| {
        danger_in(&declarations.types, declarations.variables[it].ty, &mut Vec::new())
    })
}

/// `seen` keeps a record that holds another many times over from taking exponential time.
fn danger_in(types: &SourceTypes, ty: SourceType, seen: &mut Vec<SourceType>) -> Danger {
    match types.form(ty) {
        &TypeForm::Array(element, _) => {
            let is_long = types[ty].size >= Some(LEAST_BUFFER_BYTES);
            if is_long && types.is_character(element) { Danger::Buffer } else { Danger::Array }
        }
        TypeForm::Record { members, .. } if !seen.contains(&ty) => {
            seen.push(ty);
            let dangers = members.iter().map(|member| danger_in(types, member.ty, seen));
            dangers.min().unwrap_or(Danger::None)
        }
        _ => Danger::None,
    }
}
