//! `errno` and its messages.

use super::call::Result;
use super::data::{ERRNO, ERROR_MESSAGE_COUNT, ERROR_MESSAGE_SIZE, ERROR_MESSAGES};
use crate::runtime::Process;

/// The errors that the library itself reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errno {
    NoSuchFile = 2,
    BadDescriptor = 9,
    OutOfMemory = 12,
    FileExists = 17,
    IsADirectory = 21,
    InvalidArgument = 22,
    TooManyOpenFiles = 24,
    NotATerminal = 25,
    NoSpace = 28,
    IllegalSeek = 29,
    Domain = 33,
    Range = 34,
    NameTooLong = 36,
    Overflow = 75,
    IllegalSequence = 84,
}

/// A value, or the reason why a function fails and tells the guest so.
pub type Fallible<Value> = std::result::Result<Value, Errno>;

impl Process {
    /// Sets `errno`, and returns `value`.
    pub(super) fn fail<Value>(&mut self, error: Errno, value: Value) -> Result<Value> {
        self.memory.store(ERRNO, (error as i32).to_le_bytes())?;
        Ok(value)
    }

    /// The value in `result`, or else `failure` with `errno` set.
    pub(super) fn report<Value>(
        &mut self,
        result: Fallible<Value>,
        failure: Value,
    ) -> Result<Value> {
        result.or_else(|error| self.fail(error, failure))
    }

    /// The message for the present `errno`.
    pub(super) fn error_message(&self) -> Result<String> {
        Ok(message(i32::from_le_bytes(self.memory.load(ERRNO)?)))
    }
}

pub fn location(_: &mut Process) -> Result<u64> {
    Ok(ERRNO)
}

/// Each known error has a place of its own, so that several messages can be in use at once.
pub fn strerror(process: &mut Process, number: i32) -> Result<u64> {
    let place = u64::from(number.cast_unsigned()).min(ERROR_MESSAGE_COUNT - 1);
    process.write_string(ERROR_MESSAGES + place * ERROR_MESSAGE_SIZE, message(number).as_bytes())
}

fn message(number: i32) -> String {
    let known = match number {
        0 => "Success",
        1 => "Operation not permitted",
        2 => "No such file or directory",
        3 => "No such process",
        4 => "Interrupted system call",
        5 => "Input/output error",
        6 => "No such device or address",
        7 => "Argument list too long",
        8 => "Exec format error",
        9 => "Bad file descriptor",
        10 => "No child processes",
        11 => "Resource temporarily unavailable",
        12 => "Cannot allocate memory",
        13 => "Permission denied",
        14 => "Bad address",
        15 => "Block device required",
        16 => "Device or resource busy",
        17 => "File exists",
        18 => "Invalid cross-device link",
        19 => "No such device",
        20 => "Not a directory",
        21 => "Is a directory",
        22 => "Invalid argument",
        23 => "Too many open files in system",
        24 => "Too many open files",
        25 => "Inappropriate ioctl for device",
        26 => "Text file busy",
        27 => "File too large",
        28 => "No space left on device",
        29 => "Illegal seek",
        30 => "Read-only file system",
        31 => "Too many links",
        32 => "Broken pipe",
        33 => "Numerical argument out of domain",
        34 => "Numerical result out of range",
        35 => "Resource deadlock avoided",
        36 => "File name too long",
        37 => "No locks available",
        38 => "Function not implemented",
        39 => "Directory not empty",
        40 => "Too many levels of symbolic links",
        75 => "Value too large for defined data type",
        84 => "Invalid or incomplete multibyte or wide character",
        95 => "Operation not supported",
        110 => "Connection timed out",
        _ => return format!("Unknown error {number}"),
    };
    known.to_owned()
}
