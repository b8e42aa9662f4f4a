//! `<stdio.h>`, less formatted input and output.

use super::call::Result;
use super::data::TEMPORARY_NAME;
use super::errno::{Errno, Fallible};
use super::files::{Files, Handle, STDERR, STDIN, STDOUT};
use super::guest::{NO_LIMIT, NULL};
use super::heap;
use crate::runtime::Process;

pub const EOF: i32 = -1;

pub fn getchar(process: &mut Process) -> Result<i32> {
    fgetc(process, process.standard(STDIN)?)
}

pub fn fgetc(process: &mut Process, stream: Handle) -> Result<i32> {
    Ok(process.read_from(stream, |_, reader| reader.next())?.map_or(EOF, i32::from))
}

pub fn ungetc(process: &mut Process, character: i32, stream: Handle) -> Result<i32> {
    const PUSH_BACK_LIMIT: usize = 4096;
    let stream = process.library.files.stream(stream)?;
    if character == EOF || stream.pushed_back.len() == PUSH_BACK_LIMIT {
        return Ok(EOF);
    }
    stream.pushed_back.push_front(character as u8);
    stream.at_end = false;
    Ok(character & 0xff)
}

pub fn take(
    process: &mut Process,
    stream: Handle,
    limit: u64,
    delimiter: Option<u8>,
) -> Result<Vec<u8>> {
    process.read_from(stream, |_, reader| reader.take(limit, delimiter))
}

pub fn gets(process: &mut Process, buffer: u64) -> Result<u64> {
    match take(process, process.standard(STDIN)?, NO_LIMIT, Some(b'\n'))?.as_slice() {
        [] => Ok(NULL),
        [line @ .., b'\n'] | line => process.write_string(buffer, line),
    }
}

pub fn fgets(process: &mut Process, buffer: u64, size: i32, stream: Handle) -> Result<u64> {
    let Ok(limit) = u64::try_from(i64::from(size) - 1) else { return Ok(NULL) };
    let line = take(process, stream, limit, Some(b'\n'))?;
    if line.is_empty() && limit > 0 { Ok(NULL) } else { process.write_string(buffer, &line) }
}

pub fn getline(process: &mut Process, buffer: u64, capacity: u64, stream: Handle) -> Result<i64> {
    getdelim(process, buffer, capacity, b'\n'.into(), stream)
}

/// `buffer` and `capacity` are the addresses of the caller's variables.
pub fn getdelim(
    process: &mut Process,
    buffer: u64,
    capacity: u64,
    delimiter: i32,
    stream: Handle,
) -> Result<i64> {
    const FIRST_CAPACITY: u64 = 120;
    let line = take(process, stream, NO_LIMIT, Some(delimiter as u8))?;
    let mut block = process.memory.load_u64(buffer)?;
    let room = if block == NULL { 0 } else { process.memory.load_u64(capacity)? };
    let needed = line.len() as u64 + 1;
    if room < needed {
        let room = if room == 0 { FIRST_CAPACITY } else { room };
        let room = if room < needed { needed.max(2 * room) } else { room };
        block = heap::realloc(process, block, room)?;
        if block == NULL {
            return Ok(-1);
        }
        process.memory.store_u64(buffer, block)?;
        process.memory.store_u64(capacity, room)?;
    }
    if line.is_empty() {
        Ok(-1)
    } else {
        process.write_string(block, &line).map(|_| line.len() as i64)
    }
}

pub fn fread(
    process: &mut Process,
    buffer: u64,
    size: u64,
    count: u64,
    stream: Handle,
) -> Result<u64> {
    let bytes = take(process, stream, size.saturating_mul(count), None)?;
    process.write(buffer, &bytes)?;
    Ok((bytes.len() as u64).checked_div(size).unwrap_or(0))
}

pub fn putchar(process: &mut Process, character: i32) -> Result<i32> {
    fputc(process, character, process.standard(STDOUT)?)
}

pub fn fputc(process: &mut Process, character: i32, stream: Handle) -> Result<i32> {
    Ok(if process.put(stream, &[character as u8])? { character & 0xff } else { EOF })
}

/// What glibc's `putc_unlocked` calls when the buffer is full, as ours always looks to it.
pub fn overflow(process: &mut Process, stream: Handle, character: i32) -> Result<i32> {
    fputc(process, character, stream)
}

pub fn puts(process: &mut Process, text: u64) -> Result<i32> {
    let line = [process.string(text)?, b"\n"].concat();
    Ok(if process.put(process.standard(STDOUT)?, &line)? { line.len() as i32 } else { EOF })
}

pub fn fputs(process: &mut Process, text: u64, stream: Handle) -> Result<i32> {
    let text = process.string(text)?.to_vec();
    Ok(if process.put(stream, &text)? { 1 } else { EOF })
}

pub fn fwrite(
    process: &mut Process,
    buffer: u64,
    size: u64,
    count: u64,
    stream: Handle,
) -> Result<u64> {
    let bytes = process.bytes(buffer, size.saturating_mul(count))?.to_vec();
    Ok(if process.put(stream, &bytes)? && size > 0 { count } else { 0 })
}

pub fn perror(process: &mut Process, prefix: u64) -> Result<()> {
    let prefix = if prefix == NULL { b"" } else { process.string(prefix)? };
    let separator: &[u8] = if prefix.is_empty() { b"" } else { b": " };
    let line = [prefix, separator, process.error_message()?.as_bytes(), b"\n"].concat();
    process.put(process.standard(STDERR)?, &line).map(drop)
}

/// Writes wide characters, with a question mark for each that the locale lacks.
pub fn put_wide(
    process: &mut Process,
    stream: Handle,
    wide: impl Iterator<Item = i32>,
) -> Result<bool> {
    let encoding = process.library.encoding;
    let text: String = wide.map(|value| encoding.character(value).unwrap_or('?')).collect();
    process.put(stream, text.as_bytes())
}

pub fn putwchar(process: &mut Process, character: i32) -> Result<i32> {
    fputwc(process, character, process.standard(STDOUT)?)
}

pub fn fputwc(process: &mut Process, character: i32, stream: Handle) -> Result<i32> {
    Ok(if put_wide(process, stream, [character].into_iter())? { character } else { EOF })
}

pub fn fputws(process: &mut Process, text: u64, stream: Handle) -> Result<i32> {
    let text: Vec<i32> = process.wide_string_up_to(text, NO_LIMIT)?.collect();
    Ok(if put_wide(process, stream, text.into_iter())? { 1 } else { EOF })
}

fn open(process: &mut Process, name: u64, mode: u64, stream: Option<Handle>) -> Result<u64> {
    let (name, mode) = (process.string(name)?.to_vec(), process.string(mode)?.to_vec());
    let opened = process.library.files.open(Some(&name), &mode, stream);
    process.report(opened.map(|stream| stream.0), NULL)
}

pub fn fopen(process: &mut Process, name: u64, mode: u64) -> Result<u64> {
    open(process, name, mode, None)
}

pub fn freopen(process: &mut Process, name: u64, mode: u64, stream: Handle) -> Result<u64> {
    // Without a name it switches between text and binary, which are the same.
    if name == NULL {
        return clearerr(process, stream).map(|()| stream.0);
    }
    fclose(process, stream)?;
    open(process, name, mode, Some(stream))
}

pub fn tmpfile(process: &mut Process) -> Result<u64> {
    let opened = process.library.files.open(None, b"w+", None);
    process.report(opened.map(|stream| stream.0), NULL)
}

pub fn tmpnam(process: &mut Process, buffer: u64) -> Result<u64> {
    process.library.files.serial += 1;
    let name = format!("/tmp/file{:06}", process.library.files.serial);
    process.write_string(if buffer == NULL { TEMPORARY_NAME } else { buffer }, name.as_bytes())
}

pub fn fclose(process: &mut Process, stream: Handle) -> Result<i32> {
    process.library.files.close(stream).map(|()| 0)
}

/// `fflush`, `setbuf` and `setvbuf`: nothing is buffered.
pub fn ignore_buffering(process: &mut Process, stream: Handle) -> Result<i32> {
    if stream.0 == NULL { Ok(0) } else { process.library.files.stream(stream).map(|_| 0) }
}

pub fn fseek(process: &mut Process, stream: Handle, offset: i64, origin: i32) -> Result<i32> {
    let target = process.library.files.extent(stream)?.and_then(|(position, size)| {
        let origin = usize::try_from(origin)
            .ok()
            .and_then(|origin| [0, position, size].get(origin).copied());
        let target = origin.and_then(|origin| u64::try_from(origin.checked_add(offset)?).ok());
        target.ok_or(Errno::InvalidArgument)
    });
    match target {
        Ok(position) => process.library.files.move_to(stream, position).map(|()| 0),
        Err(error) => process.fail(error, -1),
    }
}

pub fn ftell(process: &mut Process, stream: Handle) -> Result<i64> {
    let extent = process.library.files.extent(stream)?;
    process.report(extent.map(|(position, _)| position), -1)
}

pub fn rewind(process: &mut Process, stream: Handle) -> Result<()> {
    fseek(process, stream, 0, 0)?;
    clearerr(process, stream)
}

pub fn fgetpos(process: &mut Process, stream: Handle, result: u64) -> Result<i32> {
    match ftell(process, stream)? {
        -1 => Ok(-1),
        position => process.write(result, &position.to_le_bytes()).map(|()| 0),
    }
}

pub fn fsetpos(process: &mut Process, stream: Handle, position: u64) -> Result<i32> {
    fseek(process, stream, process.memory.load_u64(position)?.cast_signed(), 0)
}

pub fn feof(process: &mut Process, stream: Handle) -> Result<bool> {
    Ok(process.library.files.stream(stream)?.at_end)
}

pub fn ferror(process: &mut Process, stream: Handle) -> Result<bool> {
    Ok(process.library.files.stream(stream)?.failed)
}

pub fn clearerr(process: &mut Process, stream: Handle) -> Result<()> {
    let stream = process.library.files.stream(stream)?;
    (stream.at_end, stream.failed) = (false, false);
    Ok(())
}

pub fn fileno(process: &mut Process, stream: Handle) -> Result<i32> {
    process.library.files.stream(stream)?;
    Ok(stream.descriptor().map_or(-1, |descriptor| descriptor as i32))
}

/// Does something to the file `name`, and returns 0, or -1 with `errno` set.
pub fn with_file(
    process: &mut Process,
    name: u64,
    act: impl FnOnce(&mut Files, &[u8]) -> Fallible<()>,
) -> Result<i32> {
    let name = process.string(name)?.to_vec();
    let outcome = act(&mut process.library.files, &name);
    process.report(outcome.map(|()| 0), -1)
}

pub fn remove(process: &mut Process, name: u64) -> Result<i32> {
    with_file(process, name, Files::remove)
}

pub fn rename(process: &mut Process, old: u64, new: u64) -> Result<i32> {
    let new = process.string(new)?.to_vec();
    with_file(process, old, |files, old| files.rename(old, &new))
}
