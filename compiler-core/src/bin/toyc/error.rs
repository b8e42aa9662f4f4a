//! The ways in which a command fails.

use std::fmt::Display;
use std::io;

use crate::console;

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

impl Error {
    pub fn cannot_write(what: impl Display, error: &io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Error::ClosedPipe,
            _ => Error::Message(format!("cannot write {what}: {error}")),
        }
    }

    pub fn show(&self) {
        if let Error::Message(message) = self {
            console::write_stderr(format!("toyc: error: {message}\n"));
        }
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Error::Message(error.to_string())
    }
}

pub fn fail<T>(message: impl Display) -> Result<T> {
    Err(Error::Message(message.to_string()))
}
