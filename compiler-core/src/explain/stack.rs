//! The stack as frames, from high addresses to low, with each slot named.
//!
//! The emulator knows where each call put its return address, and the back end's [`Frame`] record
//! says what lies around it. A slot is named only while it exists: from the instruction of the
//! prologue that makes room for it to the one of the epilogue that gives the room back.
//!
//! [`Frame`]: crate::x86::Frame

use std::ops::Range;

use serde::Serialize;

use super::cell::{Baseline, Cell};
use super::registers::{RBP, RSP};
use crate::emulator::{Machine, Registers};
use crate::runtime::layout::STACK_START;
use crate::x86::{Cfi, FrameItem, FrameItemKind, FunctionCode, Line};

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
    pub address: String,
    pub name: String,
    pub role: Role,
    /// None for the middle of a long array, which is left out.
    pub value: Option<Cell>,
    /// Which of `rsp` and `rbp` point at it.
    pub pointers: Vec<&'static str>,
    /// It is in use although it lies below `rsp`.
    pub in_red_zone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum Role {
    ReturnAddress,
    SavedRegister,
    Variable,
    Argument,
    Temporary,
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
    pub baseline: &'a Baseline,
    pub site_at: &'a dyn Fn(u64) -> Option<Site<'a>>,
    /// Whether variables live in registers, so that a slot holds at most a spilled copy.
    pub allocated: bool,
}

/// Of deep recursion, `main` and this many of the innermost frames are shown.
const MOST_FRAMES: usize = 40;
/// Of a longer array, the first and the last half of this many words are shown.
const MOST_WORDS: u64 = 32;
const WORD: u64 = 8;

/// A stretch of the stack with one name.
struct Extent {
    range: Range<u64>,
    name: String,
    role: Role,
}

impl<'a> StackReader<'a> {
    pub fn frames(&self) -> Vec<StackFrame> {
        let count = self.machine.frames().len();
        let first_inner = count.saturating_sub(MOST_FRAMES).max(1);
        let shown = (0..count.min(1)).chain(first_inner..count);
        shown
            .map(|depth| self.frame(depth, if depth == first_inner { depth - 1 } else { 0 }))
            .collect()
    }

    fn frame(&self, depth: usize, skipped: usize) -> StackFrame {
        let registers = self.machine.registers();
        let (top, site) = (self.top(depth), self.site(depth));
        let bottom = match depth + 1 < self.machine.frames().len() {
            true => self.top(depth + 1),
            false => registers.general[RSP],
        };
        let bottom = bottom.max(STACK_START).min(top - WORD);
        let mut extents = match site {
            Some(site) => self.own_extents(site.function, bottom..top),
            None => vec![extent(top - WORD..top, "return address", Role::ReturnAddress)],
        };
        extents.extend(self.arguments_of(depth + 1));
        extents.sort_by_key(|extent| std::cmp::Reverse(extent.range.start));

        let mut slots = Vec::new();
        let mut reached = top;
        for extent in extents {
            if extent.range.end <= reached {
                for gap in gaps(extent.range.end..reached, site, bottom..top) {
                    self.add_slots(&mut slots, &gap, &registers);
                }
                self.add_slots(&mut slots, &extent, &registers);
                reached = extent.range.start;
            }
        }
        for gap in gaps(bottom..reached, site, bottom..top) {
            self.add_slots(&mut slots, &gap, &registers);
        }
        let library = || self.machine.image().library_function_at(self.code_address(depth));
        let function = match site {
            Some(site) => &site.function.name,
            None => library().map_or("(damaged frame)", |function| function.name),
        };
        let line = site.and_then(|site| site.line);
        StackFrame { function: function.to_owned(), line, depth, skipped, slots }
    }

    /// The canonical frame address: just above the return address.
    fn top(&self, depth: usize) -> u64 {
        self.machine.frames()[depth].slot + WORD
    }

    /// An address within the instruction that a frame has reached.
    fn code_address(&self, depth: usize) -> u64 {
        match self.machine.frames().get(depth + 1) {
            Some(callee) => callee.return_address - 1,
            None => self.machine.registers().rip,
        }
    }

    /// None for a library function, and where an overwritten return address or `rbp` has made the
    /// running function look for its frame somewhere else.
    fn site(&self, depth: usize) -> Option<Site<'a>> {
        let count = self.machine.frames().len();
        let site = (depth < count).then(|| (self.site_at)(self.code_address(depth)))??;
        let is_in_place =
            depth + 1 < count || frame_address(site, &self.machine.registers()) == self.top(depth);
        is_in_place.then_some(site)
    }

    /// What exists of a function's frame while it takes up `room`.
    fn own_extents(&self, function: &FunctionCode, room: Range<u64>) -> Vec<Extent> {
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
        let items = self.site(depth).into_iter().flat_map(|site| &site.function.frame.items);
        items.filter(|item| item.offset >= 0).map(move |item| self.extent(item, self.top(depth)))
    }

    fn extent(&self, item: &FrameItem, top: u64) -> Extent {
        let start = top.wrapping_add_signed(item.offset.into());
        let name = item.name.as_deref();
        let (what, role) = match item.kind {
            FrameItemKind::ReturnAddress => ("return address", Role::ReturnAddress),
            FrameItemKind::Canary => ("canary", Role::SavedRegister),
            FrameItemKind::SavedRegister => ("saved", Role::SavedRegister),
            FrameItemKind::RegisterSaveArea => ("register arguments", Role::Argument),
            FrameItemKind::IncomingArgument | FrameItemKind::OutgoingArguments => {
                ("argument", Role::Argument)
            }
            _ if name.is_none() => ("temporary", Role::Temporary),
            FrameItemKind::Spill if self.allocated => ("spilled", Role::Variable),
            FrameItemKind::Spill | FrameItemKind::Object => ("", Role::Variable),
        };
        let name = format!("{what} {}", name.unwrap_or_default());
        extent(start..start + u64::from(item.size), name.trim(), role)
    }

    /// A slot for each word of an extent, the highest first.
    fn add_slots(&self, slots: &mut Vec<Slot>, extent: &Extent, registers: &Registers) {
        let Range { start, end } = extent.range;
        let words = end.saturating_sub(start).div_ceil(WORD);
        let hidden = MOST_WORDS / 2..words.saturating_sub(MOST_WORDS / 2).max(MOST_WORDS / 2);
        let slot = |word: u64| {
            let address = start + word * WORD;
            let name = match extent.role {
                Role::Padding => extent.name.clone(),
                _ if word == 0 => extent.name.clone(),
                _ => format!("{}+{}", extent.name, word * WORD),
            };
            let pointers = [("rbp", RBP), ("rsp", RSP)].into_iter();
            let pointers = pointers.filter(|&(_, number)| registers.general[number] == address);
            Slot {
                address: format!("{address:#x}"),
                name,
                role: extent.role,
                value: self.value(address, WORD.min(end - address)),
                pointers: pointers.map(|(name, _)| name).collect(),
                in_red_zone: address < registers.general[RSP],
            }
        };
        slots.extend((hidden.end..words).rev().map(slot));
        if !hidden.is_empty() {
            let name = format!("{} more bytes", (hidden.end - hidden.start) * WORD);
            slots.push(Slot { name, value: None, ..slot(hidden.start) });
        }
        slots.extend((0..words.min(hidden.start)).rev().map(slot));
    }

    fn value(&self, address: u64, size: u64) -> Option<Cell> {
        let bytes = self.machine.memory().read(address, size).ok()?;
        let mut word = [0; WORD as usize];
        word[..bytes.len()].copy_from_slice(bytes);
        let changed = self.baseline.differs(address, bytes);
        Some(Cell::new(u64::from_le_bytes(word), size, changed, self.machine.image()))
    }
}

fn extent(range: Range<u64>, name: &str, role: Role) -> Extent {
    Extent { range, name: name.to_owned(), role }
}

/// Names a stretch that no item covers, in a frame that takes up `room`. From the top down that
/// is padding, what `alloca` and arrays of variable length took, and the arguments of calls.
fn gaps(gap: Range<u64>, site: Option<Site>, room: Range<u64>) -> Vec<Extent> {
    let Some(frame) = site.map(|site| &site.function.frame) else {
        return vec![extent(gap, "unknown", Role::Padding)];
    };
    let outgoing = frame.items.iter().find(|item| item.kind == FrameItemKind::OutgoingArguments);
    let outgoing = outgoing.map_or(0, |item| u64::from(item.size));
    let fixed_end = room.end.saturating_sub(frame.depth.into()) + outgoing;
    let arguments_end = fixed_end.min(room.start + outgoing);
    let within = |range: Range<u64>| range.start.max(gap.start)..range.end.min(gap.end);
    vec![
        extent(within(fixed_end..room.end), "padding", Role::Padding),
        extent(within(arguments_end..fixed_end), "allocated", Role::Temporary),
        extent(within(room.start..arguments_end), "for arguments", Role::Padding),
        extent(within(0..arguments_end.min(room.start)), "padding", Role::Padding),
    ]
}

/// Where the running function takes its frame to be, by its call frame information.
fn frame_address(site: Site, registers: &Registers) -> u64 {
    const DWARF_RBP: u16 = 6;
    let (mut base, mut distance) = (RSP, WORD as i32);
    let mut remembered = (base, distance);
    let number = |register| if register == DWARF_RBP { RBP } else { RSP };
    for line in &site.function.lines[..site.position] {
        match *line {
            Line::Cfi(Cfi::Define { register, offset }) => {
                (base, distance) = (number(register), offset)
            }
            Line::Cfi(Cfi::DefineOffset(offset)) => distance = offset,
            Line::Cfi(Cfi::DefineRegister(register)) => base = number(register),
            Line::Cfi(Cfi::RememberState) => remembered = (base, distance),
            Line::Cfi(Cfi::RestoreState) => (base, distance) = remembered,
            _ => {}
        }
    }
    registers.general[base].wrapping_add_signed(distance.into())
}
