//! A tentative read of a stream or a string. It takes effect only once it is complete, so one that
//! has to wait for input leaves no trace.

use super::call::{Interrupt, Result};
use super::ctype::is_space;

pub struct Reader<'bytes> {
    pub pushed_back: &'bytes [u8],
    pub bytes: &'bytes [u8],
    /// No more bytes will follow these.
    pub is_complete: bool,
    pub taken: usize,
    pub met_end: bool,
}

impl<'bytes> Reader<'bytes> {
    pub fn of(bytes: &'bytes [u8]) -> Self {
        Reader { pushed_back: &[], bytes, is_complete: true, taken: 0, met_end: false }
    }

    pub fn peek(&mut self) -> Result<Option<u8>> {
        let byte = match self.taken.checked_sub(self.pushed_back.len()) {
            Some(index) => self.bytes.get(index).copied(),
            None => Some(self.pushed_back[self.taken]),
        };
        if byte.is_none() && !self.is_complete {
            return Err(Interrupt::WaitForInput);
        }
        self.met_end |= byte.is_none();
        Ok(byte)
    }

    pub fn next_if(&mut self, accepts: impl FnOnce(u8) -> bool) -> Result<Option<u8>> {
        let byte = self.peek()?.filter(|&byte| accepts(byte));
        self.taken += usize::from(byte.is_some());
        Ok(byte)
    }

    pub fn next(&mut self) -> Result<Option<u8>> {
        self.next_if(|_| true)
    }

    pub fn skip_spaces(&mut self) -> Result<()> {
        while self.next_if(is_space)?.is_some() {}
        Ok(())
    }

    /// Up to `limit` bytes, of which only the last may be `delimiter`.
    pub fn take(&mut self, limit: u64, delimiter: Option<u8>) -> Result<Vec<u8>> {
        let available = (self.pushed_back.len() + self.bytes.len() - self.taken) as u64;
        if delimiter.is_none() && available < limit && !self.is_complete {
            return Err(Interrupt::WaitForInput);
        }
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < limit
            && let Some(byte) = self.next()?
        {
            bytes.push(byte);
            if Some(byte) == delimiter {
                break;
            }
        }
        Ok(bytes)
    }
}
