//! The ways in which a program ends or leaves a function, and its environment.

use super::call::{Interrupt, Reply, Result};
use super::guest::NULL;
use super::sources::{ABORT_HOOK, EXIT_HOOK};
use crate::runtime::{FaultKind, Process, Stream};

impl Process {
    /// The guest function that runs the `atexit` handlers and then exits with its argument. It is
    /// linked in only if the program uses `atexit`.
    pub fn exit_hook(&self) -> Option<u64> {
        self.image.symbol(EXIT_HOOK).map(|symbol| symbol.address)
    }
}

pub fn exit(process: &mut Process, status: i32) -> Result<Reply> {
    process.exit_hook().map(Reply::Jump).ok_or(Interrupt::Exit(status as u8))
}

pub fn exit_at_once(_: &mut Process, status: i32) -> Result<()> {
    Err(Interrupt::Exit(status as u8))
}

pub fn abort(process: &mut Process) -> Result<Reply> {
    let hook = process.image.symbol(ABORT_HOOK);
    hook.map(|symbol| Reply::Jump(symbol.address)).ok_or(FaultKind::Aborted.into())
}

/// What `raise` does where no handler is set.
pub fn default_signal_action(_: &mut Process, signal: i32) -> Result<()> {
    match signal as u8 {
        // SIGCHLD, SIGCONT, the four that suspend, SIGURG and SIGWINCH end no program.
        17..=23 | 28 => Ok(()),
        6 => Err(FaultKind::Aborted.into()),
        signal => Err(FaultKind::Signal(signal % 128).into()),
    }
}

pub fn assert_fail(
    process: &mut Process,
    condition: u64,
    file: u64,
    line: i32,
    function: u64,
) -> Result<()> {
    let name = process.library.program_name.as_slice();
    let message = [
        name,
        if name.is_empty() { b"" } else { b": " },
        process.string(file)?,
        format!(":{line}: ").as_bytes(),
        process.string(function)?,
        b": Assertion `",
        process.string(condition)?,
        b"' failed.\n",
    ]
    .concat();
    process.console.write(Stream::Stderr, &message);
    Err(FaultKind::AssertionFailed.into())
}

pub fn stack_check_fail(_: &mut Process) -> Result<()> {
    Err(FaultKind::StackSmashed.into())
}

pub fn setjmp(_: &mut Process, buffer: u64) -> Result<Reply> {
    Ok(Reply::SaveContext(buffer))
}

pub fn longjmp(_: &mut Process, buffer: u64, value: i32) -> Result<Reply> {
    Ok(Reply::RestoreContext { buffer, value: value.cast_unsigned().max(1) })
}

/// The environment is empty.
pub fn getenv(process: &mut Process, name: u64) -> Result<u64> {
    process.string(name).map(|_| NULL)
}

/// There is no shell: asking for one says so, and a command fails as one that is not found.
pub fn system(_: &mut Process, command: u64) -> Result<i32> {
    Ok(if command == NULL { 0 } else { 127 << 8 })
}
