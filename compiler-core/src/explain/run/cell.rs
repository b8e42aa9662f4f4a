//! A register or a few bytes of memory as text, and whether it has changed since an earlier moment.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::bytecode;
use crate::emulator::{Machine, RSP, Registers};
use crate::explain::bytes::little_endian;
use crate::runtime::layout::{
    HEAP_LIMIT, HEAP_START, MAIN_RETURN, PAGE_SIZE, STACK_END, STACK_START,
};
use crate::runtime::library::RUBBISH;
use crate::runtime::{Memory, Process};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Cell {
    pub text: String,
    /// What else the same bits can be read as, or what they point at. May be empty.
    pub note: String,
    pub changed: bool,
    pub place: Place,
}

/// Something that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "Holder"))]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum Place {
    /// By the number in its encoding.
    Register {
        number: usize,
    },
    Vector {
        number: usize,
    },
    /// As iced's `RflagsBits` has it.
    Flag {
        bit: u32,
    },
    Memory {
        address: u64,
        size: u64,
    },
    /// One of the locals, or after them of the operands, of a call on the stack machine.
    Local {
        call: usize,
        index: usize,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum Format {
    /// Small numbers in decimal, and the rest in hex.
    #[default]
    Auto,
    Hex,
    Signed,
    Unsigned,
}

impl Format {
    /// `bits` are those of a value of `size` bytes, 8 at most.
    pub(super) fn apply(self, bits: u64, size: u64) -> String {
        match self {
            Format::Hex => format!("{bits:#x}"),
            Format::Unsigned => bits.to_string(),
            Format::Auto | Format::Signed => signed(bits, size).to_string(),
        }
    }
}

/// Makes the cells of one moment.
pub struct Painter<'a> {
    pub process: &'a Process,
    pub baseline: &'a Baseline,
    pub format: Format,
}

/// Larger numbers are seldom counts.
pub(super) const LARGEST_DECIMAL: u64 = 999_999_999_999;

impl Painter<'_> {
    pub(super) fn cell(&self, place: Place, bits: u64, size: u64, changed: bool) -> Cell {
        let (hex, number) = (format!("{bits:#x}"), signed(bits, size));
        let halves = [bits as i32, (bits >> 32) as i32];
        let (text, note) = match bits {
            _ if size < 8 => (number.to_string(), String::new()),
            RUBBISH if self.format == Format::Auto => ("clobbered".into(), String::new()),
            RUBBISH => (hex, "clobbered".into()),
            _ if let Some(target) = self.pointee(bits) => (hex, format!("→ {target}")),
            _ if let Some(text) = as_text(bits) => (hex, format!("\"{text}\"")),
            0xf000_0000..=0xffff_ffff => (hex, format!("int {}", bits as i32)),
            _ if let Some(number) = as_double(bits) => (hex, format!("double {number}")),
            _ if i32::try_from(number).is_err()
                && matches!(place, Place::Memory { .. })
                && halves.iter().all(|half| half.unsigned_abs() < 1 << 16) =>
            {
                (hex, format!("ints {}, {}", halves[0], halves[1]))
            }
            _ if number.unsigned_abs() > LARGEST_DECIMAL => (hex, String::new()),
            _ => (number.to_string(), String::new()),
        };
        let text = if self.format == Format::Auto { text } else { self.format.apply(bits, size) };
        Cell { text, note, changed, place }
    }

    /// Of 8 bytes at most. None if they are not mapped.
    pub(super) fn memory_cell(&self, address: u64, size: u64) -> Option<Cell> {
        let bytes = self.process.memory.read(address, size).ok()?;
        let changed = self.baseline.differs(address, bytes);
        Some(self.cell(Place::Memory { address, size }, little_endian(bytes), size, changed))
    }

    pub(super) fn pointee(&self, address: u64) -> Option<String> {
        let image = &self.process.image;
        Some(match address {
            MAIN_RETURN => "exit".to_owned(),
            STACK_START..STACK_END => "stack".to_owned(),
            _ if (HEAP_START..HEAP_START + HEAP_LIMIT).contains(&address) => "heap".to_owned(),
            _ if let Some(function) = image.library_function_at(address) => function.name.into(),
            _ => image.name_of(address)?,
        })
    }
}

fn signed(bits: u64, size: u64) -> i64 {
    let unused = 64 - 8 * size;
    (bits << unused) as i64 >> unused
}

/// Few numbers look like this many letters and digits by chance.
fn as_text(bits: u64) -> Option<String> {
    const LEAST_CHARACTERS: usize = 5;
    let bytes = bits.to_le_bytes();
    let text = str::from_utf8(&bytes).ok()?.trim_end_matches('\0');
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" ,.!?".contains(&byte);
    (text.len() >= LEAST_CHARACTERS && text.bytes().all(is_plain)).then(|| text.to_owned())
}

fn as_double(bits: u64) -> Option<String> {
    let number = f64::from_bits(bits);
    (1e-4..1e9).contains(&number.abs()).then(|| format!("{number:?}"))
}

/// Parts of an earlier moment, to tell what has changed since.
#[derive(Default)]
pub struct Baseline {
    pub(super) registers: Option<Registers>,
    /// The depth of each of the stack machine's innermost calls, with its locals and operands.
    pub(super) calls: Vec<(usize, Vec<i64>)>,
    /// Copies of memory, each with its address.
    regions: Vec<(u64, Vec<u8>)>,
}

impl Baseline {
    pub fn of_emulator(machine: &Machine) -> Baseline {
        let registers = machine.registers();
        let stack_pointer = registers.general[RSP];
        Baseline { registers: Some(registers), ..Baseline::default() }
            .with_stack(machine.memory(), stack_pointer)
    }

    pub fn of_stack_machine(machine: &bytecode::Machine) -> Baseline {
        let shown = super::stack::shown_calls(machine.activations().count());
        let calls = machine.activations().enumerate().filter(|(depth, _)| shown(*depth));
        let calls = calls.map(|(depth, call)| (depth, [call.locals, call.operands].concat()));
        let address = machine.activations().last().map_or(STACK_END, |call| call.frame_address);
        Baseline { calls: calls.collect(), ..Baseline::default() }
            .with_stack(&machine.process.memory, address)
    }

    fn with_stack(self, memory: &Memory, stack_pointer: u64) -> Baseline {
        const REACH: u64 = 16 * PAGE_SIZE;
        let top = stack_pointer.clamp(STACK_START, STACK_END);
        self.with_memory(memory, STACK_START.max(top - REACH)..top + REACH)
    }

    pub fn with_memory(mut self, memory: &Memory, range: Range<u64>) -> Baseline {
        let mapped = memory.mapped_from(range.start).unwrap_or_default();
        let size = mapped.len().min((range.end - range.start) as usize);
        self.regions.push((range.start, mapped[..size].to_vec()));
        self
    }

    /// Whether memory is known to have held something else there.
    pub(super) fn differs(&self, address: u64, bytes: &[u8]) -> bool {
        self.regions.iter().any(|(start, region)| {
            let offset = usize::try_from(address.wrapping_sub(*start)).ok();
            let before = offset.and_then(|offset| region.get(offset..)?.get(..bytes.len()));
            before.is_some_and(|before| before != bytes)
        })
    }
}
