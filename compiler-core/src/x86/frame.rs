//! Lays out the stack frame, and adds the prologue and the epilogues with their call frame
//! information. From high addresses to low:
//!
//! ```text
//! arguments past the registers     the caller's; the canonical frame address (CFA) is the first
//! return address
//! saved rbp                        if there is a frame pointer, it points here
//! other saved registers
//! canary, then arrays              with a stack protector
//! variables and spills             in a function that calls none, these may lie below rsp
//! arguments of calls               rsp points here, a multiple of 16
//! ```

use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::assembly::{Cfi, Region};
use super::function::{FrameSlot, MachineFunction, SlotKind};
use super::inst::{Address, AddressBase, Alu, MachineInst, Opcode, Operand};
use super::registers::{CALLEE_SAVED, RBP, RSP, Reg, RegSet, Size};
use super::{Settings, protector};
use crate::abi::RED_ZONE_BYTES;
use crate::ir::{Declarations, Origin, VariableKind};
use crate::opt::PassId;
use crate::source::Diagnostic;
use crate::trace::{Outcome, Trace};

const MAX_FRAME_BYTES: u64 = 1 << 30;

/// What lies where in a function's frame, once its prologue has run.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// From the highest address down. What lies between them is padding.
    pub items: Vec<FrameItem>,
    /// How far `rsp` is below the canonical frame address. What lies lower is in the red zone.
    pub depth: u32,
    /// Where each slot that is used lies, from the canonical frame address.
    pub(super) offsets: SecondaryMap<FrameSlot, Option<i32>>,
}

impl Frame {
    /// The same for an address in the function's body, if it is a fixed one in the frame.
    pub(super) fn offset_of(&self, address: Address, has_frame_pointer: bool) -> Option<i32> {
        let (base, depth) = if has_frame_pointer {
            (RBP, Layout::depth_after(1))
        } else {
            (RSP, self.depth as i32)
        };
        let is_fixed = address.base == AddressBase::Reg(base) && address.index.is_none();
        address.displacement.checked_sub(depth).filter(|_| is_fixed)
    }
}

#[derive(Clone, Debug)]
pub struct FrameItem {
    /// From the canonical frame address, which is just above the return address.
    pub offset: i32,
    pub size: u32,
    pub kind: FrameItemKind,
    /// The source variable, or the saved register.
    pub name: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameItemKind {
    IncomingArgument,
    ReturnAddress,
    SavedRegister,
    /// A variable that the IR keeps in memory.
    Object,
    /// A variable or temporary that has no register.
    Spill,
    RegisterSaveArea,
    Canary,
    OutgoingArguments,
}

struct Layout {
    has_frame_pointer: bool,
    /// In the order of their pushes, the frame pointer first.
    saved: Vec<Reg>,
    /// What the prologue subtracts from `rsp` after its pushes.
    reserved: i32,
}

pub fn build(
    machine: &mut MachineFunction,
    declarations: &Declarations,
    settings: Settings,
) -> Result<Frame, Box<Diagnostic>> {
    machine.outgoing_bytes =
        machine.outgoing_bytes.next_multiple_of(if machine.allocates { 16 } else { 8 });
    let (layout, frame) = lay_out(machine, declarations, settings).ok_or_else(|| {
        let message = format!("`{}` needs more than 1 GiB of stack", machine.ir.name);
        Diagnostic::error(machine.ir.span, message)
            .with_help("make large arrays `static`, or use `malloc`")
    })?;
    for (position, &id) in machine.layout.iter().enumerate() {
        let insts = &mut machine.blocks[id].insts;
        for operand in insts.iter_mut().flat_map(|inst| &mut inst.operands) {
            if let Operand::Memory(address) = operand {
                layout.resolve(address, &frame, machine.outgoing_bytes);
            }
        }
        if let Some(exit) = insts.pop_if(|last| last.is_exit()) {
            let is_last = position + 1 == machine.layout.len();
            insts.extend(layout.epilogue(exit, machine.allocates, is_last));
        }
    }
    let prologue = layout.prologue(machine.ir.span.into());
    machine.blocks[machine.layout[0]].insts.splice(..0, prologue);
    Ok(frame)
}

pub fn report_frame_pointer(machine: &MachineFunction, trace: &mut Trace) {
    let (outcome, reason) = match machine.has_frame_pointer {
        true => (Outcome::Refused, "rbp stays the frame pointer: the frame grows at run time"),
        false => (Outcome::Removed, "the frame has a fixed size, so rsp is enough to find it by"),
    };
    trace.remark(|| {
        machine.remark(
            PassId::OmitFramePointer,
            machine.ir.span.into(),
            reason.to_owned(),
            "rbp as the frame pointer".to_owned(),
            outcome,
        )
    });
}

fn lay_out(
    machine: &MachineFunction,
    declarations: &Declarations,
    settings: Settings,
) -> Option<(Layout, Frame)> {
    let (mut written, mut is_leaf) = (RegSet::EMPTY, !machine.allocates);
    let mut is_used = SecondaryMap::new();
    for inst in machine.insts() {
        written |= inst.written_physical();
        is_leaf &= !inst.is_call();
        inst.frame_slots().for_each(|slot| is_used[slot] = true);
    }
    let has_frame_pointer = machine.has_frame_pointer;
    let saved: Vec<Reg> = has_frame_pointer
        .then_some(RBP)
        .into_iter()
        .chain((written & CALLEE_SAVED).iter())
        .collect();

    let item =
        |depth: u64, size, kind, name| FrameItem { offset: -(depth as i32), size, kind, name };
    let mut items = vec![item(8, 8, FrameItemKind::ReturnAddress, None)];
    let pushed = 8 + 8 * saved.len() as u64;
    for (reg, depth) in saved.iter().zip((16..).step_by(8)) {
        items.push(item(depth, 8, FrameItemKind::SavedRegister, Some(reg.name().into())));
    }

    // Small slots go next to the register that addresses the frame, for short displacements.
    let mut slots: Vec<_> = machine.slots.iter().collect();
    slots.sort_by_key(|(_, slot)| (slot.size > 16) == has_frame_pointer);
    if slots.iter().any(|(_, slot)| slot.kind == SlotKind::Canary) {
        let danger = |slot| protector::danger(machine, declarations, slot);
        slots.sort_by_cached_key(|&(id, slot)| (slot.kind != SlotKind::Canary, danger(id)));
    }
    let mut offsets = SecondaryMap::new();
    let mut depth = pushed;
    for (id, slot) in slots {
        let kind = match slot.kind {
            SlotKind::Incoming(offset) => {
                offsets[id] = Some(
                    i32::try_from(offset).ok().filter(|_| u64::from(offset) < MAX_FRAME_BYTES)?,
                );
                FrameItemKind::IncomingArgument
            }
            _ if !is_used[id] => continue,
            SlotKind::Object => FrameItemKind::Object,
            SlotKind::Canary => FrameItemKind::Canary,
            SlotKind::Spill => FrameItemKind::Spill,
            SlotKind::RegisterSaveArea => FrameItemKind::RegisterSaveArea,
        };
        if kind != FrameItemKind::IncomingArgument {
            depth = (depth + u64::from(slot.size)).next_multiple_of(slot.align.max(1).into());
            offsets[id] = Some(-i32::try_from(depth).ok()?);
        }
        let variable = slot.variable.map(|variable| &machine.ir.variables[variable]);
        let name =
            variable.filter(|it| it.kind != VariableKind::Synthetic).map(|it| it.name.clone());
        items.extend((slot.size > 0).then_some(FrameItem {
            offset: offsets[id]?,
            size: slot.size,
            kind,
            name,
        }));
    }

    let outgoing = machine.outgoing_bytes;
    depth = match is_leaf {
        true if settings.red_zone && depth - pushed <= RED_ZONE_BYTES => pushed,
        true => depth.next_multiple_of(8),
        false => (depth + u64::from(outgoing)).next_multiple_of(16),
    };
    if depth >= MAX_FRAME_BYTES {
        return None;
    }
    items.extend(
        (outgoing > 0).then(|| item(depth, outgoing, FrameItemKind::OutgoingArguments, None)),
    );
    items.sort_by_key(|item| -item.offset);
    let layout = Layout { has_frame_pointer, saved, reserved: (depth - pushed) as i32 };
    Some((layout, Frame { items, depth: depth as u32, offsets }))
}

impl Layout {
    /// How far `rsp` is below the canonical frame address after this many pushes.
    fn depth_after(pushes: usize) -> i32 {
        8 + 8 * pushes as i32
    }

    fn resolve(&self, address: &mut Address, frame: &Frame, outgoing_bytes: u32) {
        let offset_of = |slot| frame.offsets[slot].expect("a slot that is named has a place");
        let (base, offset) = match address.base {
            AddressBase::Frame(slot) if self.has_frame_pointer => {
                (RBP, offset_of(slot) + Self::depth_after(1))
            }
            AddressBase::Frame(slot) => {
                (RSP, offset_of(slot) + Self::depth_after(self.saved.len()) + self.reserved)
            }
            AddressBase::AboveOutgoing => (RSP, outgoing_bytes as i32),
            _ => return,
        };
        *address = Address { base: AddressBase::Reg(base), ..address.plus(offset) };
    }

    fn prologue(&self, origin: Origin) -> Vec<MachineInst> {
        let mut code = Code { insts: Vec::new(), origin, region: Region::Prologue };
        for (index, &reg) in self.saved.iter().enumerate() {
            let depth = Self::depth_after(index + 1);
            code.emit(Opcode::Push, &[reg.into()]);
            if !self.has_frame_pointer || index == 0 {
                code.cfi(Cfi::DefineOffset(depth));
            }
            code.cfi(Cfi::SavedAt { register: reg.dwarf_number(), offset: -depth });
            if self.has_frame_pointer && index == 0 {
                code.emit(Opcode::Mov, &[RBP.into(), RSP.into()]);
                code.cfi(Cfi::DefineRegister(RBP.dwarf_number()));
            }
        }
        if self.reserved > 0 {
            code.emit(Opcode::Alu(Alu::Sub), &[RSP.into(), i64::from(self.reserved).into()]);
            if !self.has_frame_pointer {
                code.cfi(Cfi::DefineOffset(Self::depth_after(self.saved.len()) + self.reserved));
            }
        }
        code.insts
    }

    fn epilogue(&self, exit: MachineInst, allocates: bool, is_last: bool) -> Vec<MachineInst> {
        let mut code = Code { insts: Vec::new(), origin: exit.origin, region: Region::Epilogue };
        // The code after this epilogue still runs with the whole frame.
        let must_restore = !is_last && (self.reserved > 0 || !self.saved.is_empty());
        if must_restore {
            code.cfi(Cfi::RememberState);
        }
        let pushed = Self::depth_after(self.saved.len());
        if self.has_frame_pointer && self.saved.len() == 1 && (allocates || self.reserved > 0) {
            code.emit(Opcode::Leave, &[]);
        } else {
            if allocates {
                let last_push = Address::at(RBP, Self::depth_after(1) - pushed);
                code.emit(Opcode::Lea, &[RSP.into(), last_push.into()]);
            } else if self.reserved > 0 {
                code.emit(Opcode::Alu(Alu::Add), &[RSP.into(), i64::from(self.reserved).into()]);
                code.offset_unless(self.has_frame_pointer, pushed);
            }
            for (index, &reg) in self.saved.iter().enumerate().rev() {
                code.emit(Opcode::Pop, &[reg.into()]);
                code.offset_unless(self.has_frame_pointer, Self::depth_after(index));
            }
        }
        if self.has_frame_pointer {
            code.cfi(Cfi::Define { register: RSP.dwarf_number(), offset: Self::depth_after(0) });
        }
        code.insts.push(MachineInst { region: Region::Epilogue, ..exit });
        if must_restore {
            code.cfi(Cfi::RestoreState);
        }
        code.insts
    }
}

struct Code {
    insts: Vec<MachineInst>,
    origin: Origin,
    region: Region,
}

impl Code {
    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        let inst = MachineInst::new(opcode, Size::Qword, operands, self.origin);
        self.insts.push(MachineInst { region: self.region, ..inst });
    }

    fn cfi(&mut self, cfi: Cfi) {
        self.emit(Opcode::Cfi(cfi), &[]);
    }

    /// With a frame pointer, the canonical frame address does not depend on `rsp`.
    fn offset_unless(&mut self, has_frame_pointer: bool, offset: i32) {
        if !has_frame_pointer {
            self.cfi(Cfi::DefineOffset(offset));
        }
    }
}
