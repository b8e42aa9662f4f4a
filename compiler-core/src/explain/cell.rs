//! A register or a few bytes of memory, in hex and in the reading most likely to help.

use serde::Serialize;

use crate::emulator::{Machine, Registers};
use crate::runtime::Image;
use crate::runtime::layout::{
    HEAP_LIMIT, HEAP_START, MAIN_RETURN, PAGE_SIZE, STACK_END, STACK_START,
};
use crate::runtime::library::RUBBISH;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Cell {
    pub hex: String,
    /// The same bits as a signed number, as text, or what they point at.
    pub reading: String,
    pub changed: bool,
}

impl Cell {
    /// `bits` are those of a value of `size` bytes, 8 at most.
    pub(super) fn new(bits: u64, size: u64, changed: bool, image: &Image) -> Cell {
        let unused_bits = 64 - 8 * size;
        let signed = ((bits << unused_bits) as i64) >> unused_bits;
        let reading = match bits {
            _ if size < 8 => signed.to_string(),
            RUBBISH => "clobbered".to_owned(),
            _ if let Some(target) = pointee(bits, image) => format!("→ {target}"),
            _ if let Some(text) = as_text(bits) => format!("\"{text}\""),
            0xf000_0000..=0xffff_ffff => format!("{} in 32 bits", bits as i32),
            _ => signed.to_string(),
        };
        Cell { hex: format!("{bits:#x}"), reading, changed }
    }
}

/// Few numbers look like this many letters and digits by chance.
fn as_text(bits: u64) -> Option<String> {
    const LEAST_CHARACTERS: usize = 6;
    let bytes = bits.to_le_bytes();
    let text = str::from_utf8(&bytes).ok()?.trim_end_matches('\0');
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" ,.!?".contains(&byte);
    (text.len() >= LEAST_CHARACTERS && text.bytes().all(is_plain)).then(|| text.to_owned())
}

fn pointee(address: u64, image: &Image) -> Option<String> {
    Some(match address {
        MAIN_RETURN => "exit".to_owned(),
        STACK_START..STACK_END => "stack".to_owned(),
        _ if (HEAP_START..HEAP_START + HEAP_LIMIT).contains(&address) => "heap".to_owned(),
        _ if let Some(function) = image.library_function_at(address) => function.name.to_owned(),
        _ => {
            let symbol = image.symbol_at(address)?;
            match address - symbol.address {
                0 => symbol.name.clone(),
                offset => format!("{}+{offset}", symbol.name),
            }
        }
    })
}

/// The registers and the top of the stack at an earlier moment, to tell what has changed since.
pub struct Baseline {
    pub(super) registers: Registers,
    stack_start: u64,
    stack: Vec<u8>,
}

impl Baseline {
    pub fn of(machine: &Machine) -> Baseline {
        const REACH: u64 = 16 * PAGE_SIZE;
        let registers = machine.registers();
        let top = registers.general[super::registers::RSP].clamp(STACK_START, STACK_END);
        let stack_start = STACK_START.max(top - REACH);
        let size = STACK_END.min(top + REACH) - stack_start;
        let stack = machine.memory().read(stack_start, size).unwrap_or_default().to_vec();
        Baseline { registers, stack_start, stack }
    }

    /// Whether the stack is known to have held something else there.
    pub(super) fn differs(&self, address: u64, bytes: &[u8]) -> bool {
        let start = usize::try_from(address.wrapping_sub(self.stack_start)).ok();
        let before = start.and_then(|start| self.stack.get(start..)?.get(..bytes.len()));
        before.is_some_and(|before| before != bytes)
    }
}
