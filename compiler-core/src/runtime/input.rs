//! The guest's stdin, handed in piece by piece.
//!
//! Input is only ever appended, and a read that would look past its end waits instead. So no
//! result depends on when a piece arrived, and a replay reads what the first run read.

#[derive(Default)]
pub struct Input {
    bytes: Vec<u8>,
    /// Where each piece ends.
    piece_ends: Vec<usize>,
    closed: bool,
    pub(super) position: usize,
}

/// The answer depends on input that has not arrived.
pub(super) struct NeedsInput;

impl Input {
    /// Appends to the input, unless it has been closed.
    pub fn provide(&mut self, bytes: &[u8]) {
        if !self.closed && !bytes.is_empty() {
            self.bytes.extend_from_slice(bytes);
            self.piece_ends.push(self.bytes.len());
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

    /// How many bytes are left of the piece that the next one came in.
    pub(super) fn rest_of_piece(&self) -> Result<usize, NeedsInput> {
        self.peek()?;
        let piece = self.piece_ends.partition_point(|&end| end <= self.position);
        Ok(self.piece_ends.get(piece).map_or(0, |end| end - self.position))
    }

    /// The next byte; `None` at the end of the input.
    pub(super) fn peek(&self) -> Result<Option<u8>, NeedsInput> {
        match self.unread().first() {
            None if !self.closed => Err(NeedsInput),
            byte => Ok(byte.copied()),
        }
    }
}
