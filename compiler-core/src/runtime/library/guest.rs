//! How library functions reach guest memory, and account for the time that it takes.
//!
//! `UNIT` is the size of a character: 1, or 4 for `wchar_t`.

use super::call::Result;
use crate::runtime::{Access, BadAccess, Process};

pub const NULL: u64 = 0;
pub const NO_LIMIT: u64 = u64::MAX;
pub const WIDE: usize = 4;

/// About how many bytes are copied in the time of one instruction.
const BYTES_PER_INSTRUCTION: u64 = 8;

/// A `char` as unsigned, or a `wchar_t`.
pub fn character<const UNIT: usize>(bytes: &[u8; UNIT]) -> i32 {
    let mut word = [0; 4];
    word[..UNIT].copy_from_slice(bytes);
    i32::from_le_bytes(word)
}

impl Process {
    /// The work that the library has done, in the time of one instruction. It lets an engine end
    /// a time slice that holds few instructions but long calls.
    pub fn library_effort(&self) -> u64 {
        self.library.effort.get()
    }

    pub(super) fn charge(&self, effort: u64) {
        self.library.effort.update(|total| total + effort);
    }

    pub(super) fn bytes(&self, address: u64, size: u64) -> Result<&[u8]> {
        let bytes = self.memory.read(address, size)?;
        self.charge(size / BYTES_PER_INSTRUCTION);
        Ok(bytes)
    }

    pub(super) fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        self.charge(bytes.len() as u64 / BYTES_PER_INSTRUCTION);
        Ok(self.memory.write(address, bytes)?)
    }

    pub(super) fn write_unless_null(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        if address == NULL { Ok(()) } else { self.write(address, bytes) }
    }

    /// Writes `text` and a zero after it, and returns `address`.
    pub(super) fn write_string(&mut self, address: u64, text: &[u8]) -> Result<u64> {
        self.write(address, text)?;
        self.write(address + text.len() as u64, &[0])?;
        Ok(address)
    }

    pub(super) fn fill(&mut self, address: u64, size: u64, byte: u8) -> Result<()> {
        self.memory.bytes_mut(address, size)?.fill(byte);
        self.charge(size / BYTES_PER_INSTRUCTION);
        Ok(())
    }

    /// The ranges may overlap.
    pub(super) fn copy(&mut self, target: u64, source: u64, size: u64) -> Result<()> {
        self.memory.copy(target, source, size)?;
        self.charge(size / BYTES_PER_INSTRUCTION);
        Ok(())
    }

    /// The index of the first of `limit` characters that `stops`, or else `limit`.
    pub(super) fn find<const UNIT: usize>(
        &self,
        address: u64,
        limit: u64,
        mut stops: impl FnMut(i32) -> bool,
    ) -> Result<u64> {
        let (mapped, _) = self.memory.mapped_from(address).unwrap_or_default().as_chunks::<UNIT>();
        let available = limit.min(mapped.len() as u64);
        let found = mapped[..available as usize].iter().position(|unit| stops(character(unit)));
        let index = found.map_or(available, |index| index as u64);
        if found.is_none() && available < limit {
            return Err(
                BadAccess { address: address + index * UNIT as u64, access: Access::Read }.into()
            );
        }
        self.charge(index / 4);
        Ok(index)
    }

    pub(super) fn length<const UNIT: usize>(&self, address: u64, limit: u64) -> Result<u64> {
        self.find::<UNIT>(address, limit, |character| character == 0)
    }

    /// The string at `address`, without its terminator.
    pub(super) fn string(&self, address: u64) -> Result<&[u8]> {
        self.string_up_to(address, NO_LIMIT)
    }

    pub(super) fn string_up_to(&self, address: u64, limit: u64) -> Result<&[u8]> {
        self.bytes(address, self.length::<1>(address, limit)?)
    }

    pub(super) fn wide_string_up_to(
        &self,
        address: u64,
        limit: u64,
    ) -> Result<impl Iterator<Item = i32>> {
        let bytes = self.bytes(address, self.length::<WIDE>(address, limit)? * WIDE as u64)?;
        Ok(bytes.as_chunks::<WIDE>().0.iter().map(character))
    }
}
