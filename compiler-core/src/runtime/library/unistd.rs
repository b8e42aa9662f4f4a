//! The basics of `<unistd.h>`. A descriptor is another name for an open stream.

use super::call::Result;
use super::errno::Errno;
use super::files::Handle;
use super::stdio;
use crate::runtime::Process;

/// Runs `act` on the stream of `descriptor`, or fails with -1 if that is not open.
pub fn with_descriptor<Value: From<i8>>(
    process: &mut Process,
    descriptor: i32,
    act: impl FnOnce(&mut Process, Handle) -> Result<Value>,
) -> Result<Value> {
    let handle = usize::try_from(descriptor).ok().map(Handle::of);
    match handle.filter(|&handle| process.library.files.stream(handle).is_ok()) {
        Some(handle) => act(process, handle),
        None => process.fail(Errno::BadDescriptor, Value::from(-1)),
    }
}

/// From stdin it takes no more than one piece of input, as from a pipe or a terminal.
pub fn read(process: &mut Process, descriptor: i32, buffer: u64, mut limit: u64) -> Result<i64> {
    with_descriptor(process, descriptor, |process, stream| {
        if limit > 0 && process.is_console_input(stream)? {
            limit = limit.min(process.input.rest_of_piece()? as u64);
        }
        // The end-of-file indicator is the stream's: a descriptor neither heeds nor sets it.
        let at_end = std::mem::take(&mut process.library.files.stream(stream)?.at_end);
        let count = stdio::fread(process, buffer, 1, limit, stream);
        process.library.files.stream(stream)?.at_end = at_end;
        count.map(u64::cast_signed)
    })
}

pub fn write(process: &mut Process, descriptor: i32, buffer: u64, size: u64) -> Result<i64> {
    with_descriptor(process, descriptor, |process, stream| {
        Ok(if stdio::fwrite(process, buffer, 1, size, stream)? == size { size as i64 } else { -1 })
    })
}

pub fn close(process: &mut Process, descriptor: i32) -> Result<i32> {
    with_descriptor(process, descriptor, stdio::fclose)
}

pub fn isatty(process: &mut Process) -> Result<bool> {
    process.fail(Errno::NotATerminal, false)
}

pub fn access(process: &mut Process, name: u64) -> Result<i32> {
    stdio::with_file(process, name, |files, name| files.find(name))
}

/// The same on every run, as addresses are.
pub fn getpid(_: &mut Process) -> Result<i32> {
    Ok(1000)
}
