//! The stack as frames, from high addresses to low, with each slot named.
//!
//! The emulator knows where each call put its return address. What lies around it comes from the
//! back end's [`Frame`] record, or else from the machine code. A slot is named only while it exists:
//! from the instruction of the prologue that makes room for it to the one of the epilogue that gives
//! the room back. In between its row stays where it is.
//!
//! [`Frame`]: crate::x86::Frame

use std::ops::Range;

use serde::Serialize;

use super::bare_frame;
use super::cell::{Cell, Painter};
use crate::emulator::{Machine, RBP, RSP, Registers};
use crate::runtime::layout::STACK_START;
use crate::runtime::{Engine, FaultKind, Status};
use crate::x86::{FrameItem, FrameItemKind, FunctionCode};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct StackFrame {
    pub function: String,
    /// The source line that it has reached.
    pub line: Option<u32>,
    /// How many calls lie outside it.
    pub depth: usize,
    /// How many frames were left out between it and the one before.
    pub skipped: usize,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Slot {
    /// None for the stack machine's locals and operands.
    pub address: Option<u64>,
    pub name: String,
    pub role: Role,
    /// None for the middle of a long array, which is left out.
    pub value: Option<Cell>,
    /// Which of `rsp` and `rbp` point at it; or `next`, on the operands that are about to be popped.
    pub pointers: Vec<&'static str>,
    /// It is in use although it lies below `rsp`.
    pub in_red_zone: bool,
    /// A return address or a canary that no longer has its value.
    pub is_overwritten: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum Role {
    ReturnAddress,
    SavedRegister,
    Canary,
    Variable,
    Argument,
    Temporary,
    Operand,
    Padding,
}

/// An instruction of a compiled function.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub function: &'a FunctionCode,
    /// An index into [`FunctionCode::lines`].
    pub position: usize,
    pub line: Option<u32>,
}

pub struct StackReader<'a> {
    pub machine: &'a Machine,
    pub painter: &'a Painter<'a>,
    pub site_at: &'a dyn Fn(u64) -> Option<Site<'a>>,
    /// The variables that the spill slot at an address holds now. None where each has its own slot.
    pub spilled_at: Option<&'a dyn Fn(u64) -> Vec<String>>,
}

/// Of deep recursion, the outermost frame and between one and two times this many are shown.
const FRAME_BATCH: usize = 24;
/// Of a longer array, the first and the last half of this many words are shown.
const MOST_WORDS: u64 = 32;
pub(super) const WORD: u64 = 8;

/// A stretch of the stack with one name.
pub(super) struct Extent {
    range: Range<u64>,
    name: String,
    role: Role,
}

/// Which of `count` calls are shown. The choice changes seldom, so that rows seldom move.
pub(super) fn shown_calls(count: usize) -> impl Fn(usize) -> bool {
    let first_inner = (count / FRAME_BATCH).saturating_sub(1) * FRAME_BATCH;
    move |depth| depth == 0 || depth >= first_inner
}

pub(super) fn mark_skipped(mut frames: Vec<StackFrame>) -> Vec<StackFrame> {
    if let Some(second) = frames.get_mut(1) {
        second.skipped = second.depth - 1;
    }
    frames
}

impl<'a> StackReader<'a> {
    pub fn frames(&self) -> Vec<StackFrame> {
        let count = self.machine.depth();
        let shown = shown_calls(count);
        mark_skipped((0..count).filter(|&it| shown(it)).map(|depth| self.frame(depth)).collect())
    }

    fn frame(&self, depth: usize) -> StackFrame {
        let registers = self.machine.registers();
        let (top, record) = (self.top(depth), self.record(depth));
        let bottom = match depth + 1 < self.machine.depth() {
            true => self.top(depth + 1),
            false => registers.general[RSP],
        };
        let room = bottom.max(STACK_START).min(top - WORD)..top;
        let mut extents = match record {
            Some(function) => self.recorded_extents(function, room.clone()),
            None => self.bare_extents(depth, room.clone()),
        };
        extents.extend(self.arguments_of(depth + 1));
        extents.sort_by_key(|extent| std::cmp::Reverse(extent.range.start));

        let mut tiles = Vec::new();
        let mut reached = top;
        for extent in extents {
            if extent.range.end <= reached {
                let is_argument = extent.role == Role::Argument && extent.range.start < top;
                // What a narrow argument leaves of its word would be a row that comes and goes.
                let end = if is_argument {
                    extent.range.end.next_multiple_of(WORD)
                } else {
                    extent.range.end
                };
                tiles.extend(gaps(end..reached, record, room.clone()));
                reached = extent.range.start;
                tiles.push(extent);
            }
        }
        tiles.extend(gaps(room.start..reached, record, room));
        let mut slots: Vec<Slot> = tiles.iter().flat_map(|tile| self.painter.slots(tile)).collect();
        slots.iter_mut().for_each(|slot| self.annotate(slot, depth, &registers));

        let address = self.machine.address_in_call(depth);
        let line = (self.site_at)(address).and_then(|site| site.line);
        StackFrame { function: self.function_at(address), line, depth, skipped: 0, slots }
    }

    fn function_at(&self, address: u64) -> String {
        let image = self.machine.image();
        let recorded = (self.site_at)(address).map(|site| site.function.name.as_str());
        let library = image.library_function_at(address).map(|function| function.name);
        let symbol = image.symbol_at(address).map(|symbol| symbol.name.as_str());
        recorded.or(library).or(symbol).map_or_else(|| format!("{address:#x}"), str::to_owned)
    }

    fn annotate(&self, slot: &mut Slot, depth: usize, registers: &Registers) {
        let Some(address) = slot.address else { return };
        let pointers = [("rbp", RBP), ("rsp", RSP)].into_iter();
        let pointers = pointers.filter(|&(_, number)| registers.general[number] == address);
        slot.pointers = pointers.map(|(name, _)| name).collect();
        slot.in_red_zone = address < registers.general[RSP];
        slot.is_overwritten = match (slot.role, self.machine.status()) {
            (Role::ReturnAddress, _) => !self.machine.is_intact(&self.machine.frames()[depth]),
            (Role::Canary, Status::Faulted(fault)) => {
                fault.kind == FaultKind::StackSmashed && depth + 2 == self.machine.depth()
            }
            _ => false,
        };
    }

    /// The canonical frame address: just above the return address.
    fn top(&self, depth: usize) -> u64 {
        self.machine.frames()[depth].slot + WORD
    }

    /// None for the library and for assembly, and where an overwritten return address or `rbp` has
    /// made the running function look for its frame somewhere else.
    fn record(&self, depth: usize) -> Option<&'a FunctionCode> {
        let count = self.machine.depth();
        let site =
            (depth < count).then(|| (self.site_at)(self.machine.address_in_call(depth)))??;
        let is_in_place =
            depth + 1 < count || frame_address(site, &self.machine.registers()) == self.top(depth);
        (is_in_place && !site.function.frame.items.is_empty()).then_some(site.function)
    }

    fn bare_extents(&self, depth: usize, room: Range<u64>) -> Vec<Extent> {
        const DIRECT_CALL_SIZE: u64 = 5;
        let (machine, address) = (self.machine, self.machine.address_in_call(depth));
        let call = machine.frames()[depth].return_address - DIRECT_CALL_SIZE;
        let called = match depth {
            0 => machine.entry(),
            _ => machine.instruction_at(call).near_branch_target(),
        };
        // A jump may have led on to another function, or to a part that has a symbol of its own.
        let entries = machine.image().symbol_at(address).map(|it| it.address).into_iter();
        let mut extents = (entries.chain([called]))
            .find_map(|entry| bare_frame::extents(machine, entry, address, (room.start, room.end)))
            .unwrap_or_default();
        extents.push(Extent::new(room.end - WORD..room.end, "return address", Role::ReturnAddress));
        extents
    }

    /// What exists of a function's frame while it takes up `room`.
    fn recorded_extents(&self, function: &FunctionCode, room: Range<u64>) -> Vec<Extent> {
        let is_complete = room.end - room.start >= function.frame.depth.into();
        let items = function.frame.items.iter();
        let own =
            items.filter(|item| item.offset < 0 && item.kind != FrameItemKind::OutgoingArguments);
        own.map(|item| self.extent(item, room.end))
            .filter(|extent| is_complete || extent.range.start >= room.start)
            .collect()
    }

    /// The arguments that a call was given on the stack, which lie in its caller's frame.
    fn arguments_of(&self, depth: usize) -> impl Iterator<Item = Extent> {
        let items = self.record(depth).into_iter().flat_map(|function| &function.frame.items);
        items.filter(|item| item.offset >= 0).map(move |item| self.extent(item, self.top(depth)))
    }

    fn extent(&self, item: &FrameItem, top: u64) -> Extent {
        let start = top.wrapping_add_signed(item.offset.into());
        let mut name = item.name.as_deref().unwrap_or_default().to_owned();
        let (what, role) = match item.kind {
            FrameItemKind::ReturnAddress => ("return address", Role::ReturnAddress),
            FrameItemKind::SavedRegister => ("saved", Role::SavedRegister),
            FrameItemKind::Canary => ("canary", Role::Canary),
            FrameItemKind::RegisterSaveArea => ("register arguments", Role::Argument),
            FrameItemKind::IncomingArgument | FrameItemKind::OutgoingArguments => {
                ("argument", Role::Argument)
            }
            FrameItemKind::Spill if let Some(spilled_at) = self.spilled_at => {
                name = spilled_at(start).join(", ");
                if name.is_empty() {
                    ("spill slot", Role::Temporary)
                } else {
                    ("spilled", Role::Variable)
                }
            }
            _ if name.is_empty() => ("temporary", Role::Temporary),
            FrameItemKind::Spill | FrameItemKind::Object => ("", Role::Variable),
        };
        Extent::new(start..start + u64::from(item.size), format!("{what} {name}").trim(), role)
    }
}

impl Extent {
    pub fn new(range: Range<u64>, name: &str, role: Role) -> Extent {
        Extent { range, name: name.to_owned(), role }
    }
}

impl Slot {
    pub(super) fn new(address: Option<u64>, name: String, role: Role, value: Option<Cell>) -> Slot {
        let (pointers, in_red_zone, is_overwritten) = Default::default();
        Slot { address, name, role, value, pointers, in_red_zone, is_overwritten }
    }
}

impl Painter<'_> {
    /// A slot for each word of an extent, the highest first.
    pub(super) fn slots(&self, extent: &Extent) -> Vec<Slot> {
        let Range { start, end } = extent.range;
        let words = end.saturating_sub(start).div_ceil(WORD);
        let hidden = MOST_WORDS / 2..words.saturating_sub(MOST_WORDS / 2).max(MOST_WORDS / 2);
        let slot = |word: u64| {
            let address = start + word * WORD;
            let name = match word == 0 || extent.role == Role::Padding {
                true => extent.name.clone(),
                false => format!("{}+{}", extent.name, word * WORD),
            };
            let value = self.memory_cell(address, WORD.min(end - address));
            Slot::new(Some(address), name, extent.role, value)
        };
        let mut slots: Vec<Slot> = (hidden.end..words).rev().map(slot).collect();
        if !hidden.is_empty() {
            let name = format!("{} more bytes", (hidden.end - hidden.start) * WORD);
            slots.push(Slot { name, value: None, ..slot(hidden.start) });
        }
        slots.extend((0..words.min(hidden.start)).rev().map(slot));
        slots
    }
}

/// Names a stretch that no item covers, in a frame that takes up `room`. From the top down that
/// is padding, what `alloca` and arrays of variable length took, and the arguments of calls.
fn gaps(gap: Range<u64>, record: Option<&FunctionCode>, room: Range<u64>) -> Vec<Extent> {
    let Some(frame) = record.map(|function| &function.frame) else {
        return vec![Extent::new(gap, "unnamed", Role::Padding)];
    };
    let outgoing = frame.items.iter().find(|item| item.kind == FrameItemKind::OutgoingArguments);
    let outgoing = outgoing.map_or(0, |item| u64::from(item.size));
    let fixed_end = room.end.saturating_sub(frame.depth.into()) + outgoing;
    let arguments_end = fixed_end.min(room.start + outgoing);
    let within = |range: Range<u64>| range.start.max(gap.start)..range.end.min(gap.end);
    vec![
        Extent::new(within(fixed_end..room.end), "padding", Role::Padding),
        Extent::new(within(arguments_end..fixed_end), "allocated", Role::Temporary),
        Extent::new(within(room.start..arguments_end), "for arguments", Role::Padding),
        Extent::new(within(0..arguments_end.min(room.start)), "padding", Role::Padding),
    ]
}

/// Where the running function takes its frame to be, by its call frame information.
fn frame_address(site: Site, registers: &Registers) -> u64 {
    site.function.frame_address(site.position, registers.general[RSP], registers.general[RBP])
}
