//! What glibc's headers call under `_FORTIFY_SOURCE`: each is a standard function that is also
//! told how much room its buffer has, and ends the program rather than overrun it.

use super::call::{Result, Variadic};
use super::files::Handle;
use super::guest::{NO_LIMIT, NULL};
use super::{locale, printf, stdio, unistd};
use crate::runtime::{FaultKind, Process, Stream};

pub fn fail(process: &mut Process) -> Result<()> {
    process.console.write(Stream::Stderr, b"*** buffer overflow detected ***: terminated\n");
    Err(FaultKind::Aborted.into())
}

fn require(process: &mut Process, needed: u64, room: u64) -> Result<()> {
    if needed <= room { Ok(()) } else { fail(process) }
}

/// For `memcpy` and the like, whose third argument is the most that they write.
pub fn counted<Second, Value>(
    function: fn(&mut Process, u64, Second, u64) -> Result<Value>,
) -> impl Fn(&mut Process, u64, Second, u64, u64) -> Result<Value> {
    move |process, target, second, count, room| {
        require(process, count, room)?;
        function(process, target, second, count)
    }
}

pub fn copy<const UNIT: usize>(
    function: fn(&mut Process, u64, u64) -> Result<u64>,
) -> impl Fn(&mut Process, u64, u64, u64) -> Result<u64> {
    move |process, target, source, room| {
        require(process, process.length::<UNIT>(source, NO_LIMIT)? + 1, room)?;
        function(process, target, source)
    }
}

pub fn strcat<const UNIT: usize>(
    process: &mut Process,
    target: u64,
    source: u64,
    room: u64,
) -> Result<u64> {
    strncat::<UNIT>(process, target, source, NO_LIMIT, room)
}

pub fn strncat<const UNIT: usize>(
    process: &mut Process,
    target: u64,
    source: u64,
    limit: u64,
    room: u64,
) -> Result<u64> {
    let length =
        process.length::<UNIT>(target, NO_LIMIT)? + process.length::<UNIT>(source, limit)?;
    require(process, length + 1, room)?;
    super::string::strncat::<UNIT>(process, target, source, limit)
}

pub fn printf<List>(
    function: fn(&mut Process, u64, List) -> Result<i32>,
) -> impl Fn(&mut Process, i32, u64, List) -> Result<i32> {
    move |process, _level, format, list| function(process, format, list)
}

pub fn printf_to<Target, List>(
    function: fn(&mut Process, Target, u64, List) -> Result<i32>,
) -> impl Fn(&mut Process, Target, i32, u64, List) -> Result<i32> {
    move |process, target, _level, format, list| function(process, target, format, list)
}

pub fn sprintf<List: Variadic>(
    process: &mut Process,
    buffer: u64,
    _level: i32,
    room: u64,
    format: u64,
    list: List,
) -> Result<i32> {
    let length = printf::snprintf(process, buffer, room, format, list)?;
    require(process, (i64::from(length) + 1) as u64, room).map(|()| length)
}

pub fn snprintf<List>(
    function: fn(&mut Process, u64, u64, u64, List) -> Result<i32>,
) -> impl Fn(&mut Process, u64, u64, i32, u64, u64, List) -> Result<i32> {
    move |process, buffer, limit, _level, room, format, list| {
        require(process, limit, room)?;
        function(process, buffer, limit, format, list)
    }
}

/// It fails only if the line that it reads is too long, whatever size it was promised.
pub fn fgets(
    process: &mut Process,
    buffer: u64,
    room: u64,
    size: i32,
    stream: Handle,
) -> Result<u64> {
    let Ok(limit) = u64::try_from(i64::from(size) - 1) else { return Ok(NULL) };
    let line = stdio::take(process, stream, limit.min(room), Some(b'\n'))?;
    require(process, line.len() as u64 + 1, room)?;
    if line.is_empty() { Ok(NULL) } else { process.write_string(buffer, &line) }
}

pub fn fread(
    process: &mut Process,
    buffer: u64,
    room: u64,
    size: u64,
    count: u64,
    stream: Handle,
) -> Result<u64> {
    require(process, size.saturating_mul(count), room)?;
    stdio::fread(process, buffer, size, count, stream)
}

pub fn read(
    process: &mut Process,
    descriptor: i32,
    buffer: u64,
    count: u64,
    room: u64,
) -> Result<i64> {
    require(process, count, room)?;
    unistd::read(process, descriptor, buffer, count)
}

pub fn wctomb(process: &mut Process, target: u64, value: i32, room: u64) -> Result<i32> {
    wcrtomb(process, target, value, NULL, room).map(|length| length as i32)
}

pub fn wcrtomb(
    process: &mut Process,
    target: u64,
    value: i32,
    _state: u64,
    room: u64,
) -> Result<i64> {
    let needed = process.library.encoding.encode([value]).map_or(0, |bytes| bytes.len());
    require(process, needed as u64, room)?;
    locale::wcrtomb(process, target, value)
}
