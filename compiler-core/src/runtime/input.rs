//! The guest's stdin, handed in piece by piece.
//!
//! Input is only ever appended, and a read that would look past its end waits instead. So no
//! result depends on when a piece arrived, and a replay reads what the first run read.

#[derive(Default)]
pub struct Input {
    bytes: Vec<u8>,
    closed: bool,
    pub(super) position: usize,
}

/// The answer depends on input that has not arrived.
pub(super) struct NeedsInput;

impl Input {
    /// Appends to the input, unless it has been closed.
    pub fn provide(&mut self, bytes: &[u8]) {
        if !self.closed {
            self.bytes.extend_from_slice(bytes);
        }
    }

    /// Marks the end of the input.
    pub fn close(&mut self) {
        self.closed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// What the guest has read.
    pub fn consumed(&self) -> &[u8] {
        &self.bytes[..self.position]
    }

    /// What it has been handed and has not yet read.
    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.position..]
    }

    /// The byte that is `distance` past the next one; `None` beyond the end of the input.
    pub(super) fn peek(&self, distance: usize) -> Result<Option<u8>, NeedsInput> {
        match self.unread().get(distance) {
            None if !self.closed => Err(NeedsInput),
            byte => Ok(byte.copied()),
        }
    }
}
