//! Memory byte by byte, and a close look at one value.

use std::ops::Range;

use serde::Serialize;

use super::cell::{Format, LARGEST_DECIMAL, Painter, Place};
use super::lanes::vector_bytes;
use crate::emulator::{REGISTER_NAMES, Registers};
use crate::explain::bytes::little_endian;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct MemoryRow {
    pub address: u64,
    /// Each with whether it has changed.
    pub bytes: Vec<(u8, bool)>,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct CloseUp {
    /// Each way of reading it, and what that gives.
    pub readings: Vec<(&'static str, String)>,
    /// Of memory and of vector registers, the lowest first.
    pub bytes: Vec<u8>,
    /// Its value, if that is the address of something.
    pub target: Option<u64>,
}

const ROW_BYTES: u64 = 8;
const ROWS: u64 = 32;
const MOST_CLOSE_UP_BYTES: u64 = 16;

impl Painter<'_> {
    /// The stretch to show for an address in hex, a symbol, or a register that points at it.
    /// With none of those, it starts at `stack_top`.
    pub fn find_memory(
        &self,
        wanted: &str,
        registers: Option<&Registers>,
        stack_top: u64,
    ) -> Option<Range<u64>> {
        let wanted = wanted.trim();
        let number = REGISTER_NAMES.iter().position(|&name| name == wanted.trim_start_matches('%'));
        let address = (self.process.image.symbol(wanted).map(|symbol| symbol.address))
            .or(number.zip(registers).map(|(number, registers)| registers.general[number]))
            .or(u64::from_str_radix(wanted.trim_start_matches("0x"), 16).ok())
            .or(wanted.is_empty().then_some(stack_top))?;
        let mapped = self.process.memory.mapped_from(address)?.len() as u64;
        Some(address..address + mapped.min(ROWS * ROW_BYTES))
    }

    pub fn memory_rows(&self, range: Range<u64>) -> Vec<MemoryRow> {
        let bytes = self.process.memory.read(range.start, range.end - range.start);
        let rows = bytes.unwrap_or_default().chunks(ROW_BYTES as usize);
        let row = |(address, bytes): (u64, &[u8])| {
            let marked = |(at, &byte)| (byte, self.baseline.differs(at, &[byte]));
            let shown = |&byte: &u8| if matches!(byte, b' '..=b'~') { byte.into() } else { '·' };
            let text = bytes.iter().map(shown).collect();
            MemoryRow { address, bytes: (address..).zip(bytes).map(marked).collect(), text }
        };
        range.step_by(ROW_BYTES as usize).zip(rows).map(row).collect()
    }

    pub fn close_up(&self, place: Place, registers: Option<&Registers>) -> CloseUp {
        match (place, registers) {
            (Place::Register { number }, Some(registers)) => {
                self.close_up_of(registers.general[number % 16], 8)
            }
            (Place::Vector { number }, Some(registers)) => {
                let mut bytes = vector_bytes(registers, number % 16);
                bytes.truncate(MOST_CLOSE_UP_BYTES as usize);
                CloseUp { bytes, ..CloseUp::default() }
            }
            (Place::Memory { address, size }, _) => {
                let bytes = self.process.memory.read(address, size.min(MOST_CLOSE_UP_BYTES));
                let bytes = bytes.unwrap_or_default().to_vec();
                match bytes.len() {
                    1..=8 => CloseUp {
                        bytes: bytes.clone(),
                        ..self.close_up_of(little_endian(&bytes), size)
                    },
                    _ => CloseUp { bytes, ..CloseUp::default() },
                }
            }
            _ => CloseUp::default(),
        }
    }

    pub(super) fn close_up_of(&self, bits: u64, size: u64) -> CloseUp {
        let [hex, signed, unsigned] =
            [Format::Hex, Format::Signed, Format::Unsigned].map(|it| it.apply(bits, size));
        let target = self.process.memory.mapped_from(bits).map(|_| bits).filter(|_| size == 8);
        let mut readings = vec![("hex", hex)];
        if signed == unsigned {
            readings.extend((bits <= LARGEST_DECIMAL).then_some(("decimal", signed)));
        } else {
            readings.extend([("signed", signed), ("unsigned", unsigned)]);
        }
        CloseUp { readings, bytes: Vec::new(), target }
    }
}
