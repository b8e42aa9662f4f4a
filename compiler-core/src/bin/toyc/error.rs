//! The ways in which a command fails.

use std::fmt::Display;

/// What a shell reports for a program that SIGPIPE has ended.
pub const CLOSED_PIPE_STATUS: u8 = 141;

pub type Result<T> = std::result::Result<T, Error>;

pub enum Error {
    Message(String),
    /// The user has been told already, by diagnostics or by the linker.
    Reported,
    /// Whoever reads the output has had enough, which needs no message.
    ClosedPipe,
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Error::Message(error.to_string())
    }
}

pub fn fail<T>(message: impl Display) -> Result<T> {
    Err(Error::Message(message.to_string()))
}
