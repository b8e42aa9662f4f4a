//! `<string.h>` and `<strings.h>`, and with a `UNIT` of 4 their twins in `<wchar.h>`.

use memchr::memmem;

use super::call::Result;
use super::data::STRTOK_POSITION;
use super::guest::{NO_LIMIT, NULL, character};
use super::heap;
use crate::runtime::{Access, BadAccess, Process};

/// The address of the character at `index`.
fn at<const UNIT: usize>(text: u64, index: u64) -> u64 {
    text.wrapping_add(size::<UNIT>(index))
}

fn size<const UNIT: usize>(count: u64) -> u64 {
    count.saturating_mul(UNIT as u64)
}

/// An argument as the character that it is compared with.
fn narrowed<const UNIT: usize>(value: i32) -> i32 {
    if UNIT == 1 { value & 0xff } else { value }
}

pub fn memmove<const UNIT: usize>(
    process: &mut Process,
    target: u64,
    source: u64,
    count: u64,
) -> Result<u64> {
    process.copy(target, source, size::<UNIT>(count)).map(|()| target)
}

pub fn mempcpy(process: &mut Process, target: u64, source: u64, count: u64) -> Result<u64> {
    process.copy(target, source, count).map(|()| target + count)
}

pub fn bcopy(process: &mut Process, source: u64, target: u64, count: u64) -> Result<()> {
    process.copy(target, source, count)
}

pub fn memccpy(
    process: &mut Process,
    target: u64,
    source: u64,
    last: i32,
    count: u64,
) -> Result<u64> {
    match memchr(process, source, last, count)? {
        NULL => process.copy(target, source, count).map(|()| NULL),
        found => mempcpy(process, target, source, found - source + 1),
    }
}

pub fn memset(process: &mut Process, target: u64, byte: i32, count: u64) -> Result<u64> {
    process.fill(target, count, byte as u8).map(|()| target)
}

pub fn wmemset(process: &mut Process, target: u64, value: i32, count: u64) -> Result<u64> {
    process.memory.bytes_mut(target, size::<4>(count))?.as_chunks_mut().0.fill(value.to_le_bytes());
    process.charge(count);
    Ok(target)
}

pub fn bzero(process: &mut Process, target: u64, count: u64) -> Result<()> {
    process.fill(target, count, 0)
}

pub fn strlen<const UNIT: usize>(process: &mut Process, text: u64) -> Result<u64> {
    process.length::<UNIT>(text, NO_LIMIT)
}

pub fn strnlen(process: &mut Process, text: u64, limit: u64) -> Result<u64> {
    process.length::<1>(text, limit)
}

/// Copies up to `limit` characters and a terminator, and returns the terminator's address.
fn copy_string<const UNIT: usize>(
    process: &mut Process,
    target: u64,
    source: u64,
    limit: u64,
) -> Result<u64> {
    let length = process.length::<UNIT>(source, limit)?;
    memmove::<UNIT>(process, target, source, length)?;
    let end = at::<UNIT>(target, length);
    process.write(end, &[0; UNIT]).map(|()| end)
}

pub fn stpcpy(process: &mut Process, target: u64, source: u64) -> Result<u64> {
    copy_string::<1>(process, target, source, NO_LIMIT)
}

pub fn strcpy<const UNIT: usize>(process: &mut Process, target: u64, source: u64) -> Result<u64> {
    copy_string::<UNIT>(process, target, source, NO_LIMIT).map(|_| target)
}

pub fn stpncpy<const UNIT: usize>(
    process: &mut Process,
    target: u64,
    source: u64,
    count: u64,
) -> Result<u64> {
    let length = process.length::<UNIT>(source, count)?;
    memmove::<UNIT>(process, target, source, length)?;
    let end = at::<UNIT>(target, length);
    process.fill(end, size::<UNIT>(count - length), 0).map(|()| end)
}

pub fn strncpy<const UNIT: usize>(
    process: &mut Process,
    target: u64,
    source: u64,
    count: u64,
) -> Result<u64> {
    stpncpy::<UNIT>(process, target, source, count).map(|_| target)
}

pub fn strcat<const UNIT: usize>(process: &mut Process, target: u64, source: u64) -> Result<u64> {
    strncat::<UNIT>(process, target, source, NO_LIMIT)
}

pub fn strncat<const UNIT: usize>(
    process: &mut Process,
    target: u64,
    source: u64,
    limit: u64,
) -> Result<u64> {
    let end = at::<UNIT>(target, strlen::<UNIT>(process, target)?);
    copy_string::<UNIT>(process, end, source, limit).map(|_| target)
}

pub fn strxfrm(process: &mut Process, target: u64, source: u64, room: u64) -> Result<u64> {
    let length = strlen::<1>(process, source)?;
    process.copy(target, source, room.min(length + 1)).map(|()| length)
}

pub fn strdup(process: &mut Process, text: u64) -> Result<u64> {
    strndup(process, text, NO_LIMIT)
}

pub fn strndup(process: &mut Process, text: u64, limit: u64) -> Result<u64> {
    let text = process.string_up_to(text, limit)?.to_vec();
    heap::allocate_string(process, &text)
}

/// Compares up to `limit` characters, each as `key` gives it. `None` ends a string.
fn compare<const UNIT: usize>(
    process: &Process,
    [first, second]: [u64; 2],
    limit: u64,
    key: impl Fn(i32) -> Option<i32>,
) -> Result<i32> {
    let mut others =
        process.memory.mapped_from(second).unwrap_or_default().as_chunks::<UNIT>().0.iter();
    let mut last_pair = Some((None, None));
    let index = process.find::<UNIT>(first, limit, |own| {
        last_pair = others.next().map(|other| (key(own), key(character(other))));
        last_pair.is_none_or(|(own, other)| own != other || own.is_none())
    })?;
    let unmapped = BadAccess { address: at::<UNIT>(second, index), access: Access::Read };
    let (own, other) = last_pair.ok_or(unmapped)?;
    let (own, other) = (own.unwrap_or(0), other.unwrap_or(0));
    Ok(if UNIT == 1 { own - other } else { own.cmp(&other) as i32 })
}

pub fn memcmp<const UNIT: usize>(
    process: &mut Process,
    first: u64,
    second: u64,
    count: u64,
) -> Result<i32> {
    compare::<UNIT>(process, [first, second], count, Some)
}

pub fn strcmp<const UNIT: usize>(process: &mut Process, first: u64, second: u64) -> Result<i32> {
    strncmp::<UNIT>(process, first, second, NO_LIMIT)
}

pub fn strncmp<const UNIT: usize>(
    process: &mut Process,
    first: u64,
    second: u64,
    limit: u64,
) -> Result<i32> {
    compare::<UNIT>(process, [first, second], limit, |unit| (unit != 0).then_some(unit))
}

pub fn strcasecmp(process: &mut Process, first: u64, second: u64) -> Result<i32> {
    strncasecmp(process, first, second, NO_LIMIT)
}

pub fn strncasecmp(process: &mut Process, first: u64, second: u64, limit: u64) -> Result<i32> {
    let lowered = |byte: i32| (byte != 0).then(|| (byte as u8).to_ascii_lowercase().into());
    compare::<1>(process, [first, second], limit, lowered)
}

pub fn memchr(process: &mut Process, start: u64, wanted: i32, count: u64) -> Result<u64> {
    let index = process.find::<1>(start, count, |byte| byte == narrowed::<1>(wanted))?;
    Ok(if index < count { start + index } else { NULL })
}

pub fn memrchr<const UNIT: usize>(
    process: &mut Process,
    start: u64,
    wanted: i32,
    count: u64,
) -> Result<u64> {
    let (units, _) = process.bytes(start, size::<UNIT>(count))?.as_chunks::<UNIT>();
    let index = units.iter().rposition(|unit| character(unit) == narrowed::<UNIT>(wanted));
    Ok(index.map_or(NULL, |index| at::<UNIT>(start, index as u64)))
}

pub fn strchrnul<const UNIT: usize>(process: &mut Process, text: u64, wanted: i32) -> Result<u64> {
    let stops = |unit| unit == narrowed::<UNIT>(wanted) || unit == 0;
    Ok(at::<UNIT>(text, process.find::<UNIT>(text, NO_LIMIT, stops)?))
}

pub fn strchr<const UNIT: usize>(process: &mut Process, text: u64, wanted: i32) -> Result<u64> {
    let stop = strchrnul::<UNIT>(process, text, wanted)?;
    let is_found = character::<UNIT>(&process.memory.load(stop)?) == narrowed::<UNIT>(wanted);
    Ok(if is_found { stop } else { NULL })
}

pub fn strrchr<const UNIT: usize>(process: &mut Process, text: u64, wanted: i32) -> Result<u64> {
    let length = strlen::<UNIT>(process, text)?;
    memrchr::<UNIT>(process, text, wanted, length + 1)
}

pub fn memmem(
    process: &mut Process,
    text: u64,
    length: u64,
    wanted: u64,
    wanted_length: u64,
) -> Result<u64> {
    let index = memmem::find(process.bytes(text, length)?, process.bytes(wanted, wanted_length)?);
    Ok(index.map_or(NULL, |index| text + index as u64))
}

/// Searches ever longer beginnings of `text`, so that an early match in a long one is quick.
fn search(
    process: &Process,
    text: u64,
    wanted: u64,
    find: fn(&[u8], &[u8]) -> Option<usize>,
) -> Result<u64> {
    let wanted = process.string(wanted)?;
    let mut limit = 64 + wanted.len() as u64;
    loop {
        let beginning = process.string_up_to(text, limit)?;
        match find(beginning, wanted) {
            Some(index) => return Ok(text + index as u64),
            None if (beginning.len() as u64) < limit => return Ok(NULL),
            None => limit *= 4,
        }
    }
}

pub fn strstr(process: &mut Process, text: u64, wanted: u64) -> Result<u64> {
    search(process, text, wanted, memmem::find)
}

pub fn strcasestr(process: &mut Process, text: u64, wanted: u64) -> Result<u64> {
    search(process, text, wanted, |text, wanted| {
        memmem::find(&text.to_ascii_lowercase(), &wanted.to_ascii_lowercase())
    })
}

pub fn wcsstr(process: &mut Process, text: u64, wanted: u64) -> Result<u64> {
    let read = |address| process.wide_string_up_to(address, NO_LIMIT).map(Vec::from_iter);
    let (units, wanted) = (read(text)?, read(wanted)?);
    let index = (0..=units.len()).find(|&index| units[index..].starts_with(&wanted));
    Ok(index.map_or(NULL, |index| at::<4>(text, index as u64)))
}

/// The length of the beginning of `text` whose bytes are all in `set`, or all outside it.
fn span(process: &Process, text: u64, set: u64, inside: bool) -> Result<u64> {
    let mut is_member = [false; 256];
    process.string(set)?.iter().for_each(|&byte| is_member[usize::from(byte)] = true);
    process.find::<1>(text, NO_LIMIT, |byte| byte == 0 || is_member[byte as usize] != inside)
}

pub fn strspn(process: &mut Process, text: u64, set: u64) -> Result<u64> {
    span(process, text, set, true)
}

pub fn strcspn(process: &mut Process, text: u64, set: u64) -> Result<u64> {
    span(process, text, set, false)
}

pub fn strpbrk(process: &mut Process, text: u64, set: u64) -> Result<u64> {
    let stop = strcspn(process, text, set).map(|length| text + length)?;
    Ok(if process.memory.load(stop)? == [0] { NULL } else { stop })
}

/// Ends the token at `start` with a zero. Returns what follows it, or null if nothing does.
fn cut_token(process: &mut Process, start: u64, separators: u64) -> Result<u64> {
    match strpbrk(process, start, separators)? {
        NULL => Ok(NULL),
        separator => process.write(separator, &[0]).map(|()| separator + 1),
    }
}

pub fn strsep(process: &mut Process, position: u64, separators: u64) -> Result<u64> {
    let start = process.memory.load_u64(position)?;
    if start != NULL {
        let rest = cut_token(process, start, separators)?;
        process.memory.store_u64(position, rest)?;
    }
    Ok(start)
}

pub fn strtok(process: &mut Process, text: u64, separators: u64) -> Result<u64> {
    strtok_r(process, text, separators, STRTOK_POSITION)
}

pub fn strtok_r(process: &mut Process, text: u64, separators: u64, position: u64) -> Result<u64> {
    let text = if text == NULL { process.memory.load_u64(position)? } else { text };
    let start = strspn(process, text, separators).map(|length| text + length)?;
    let rest = match cut_token(process, start, separators)? {
        NULL => start + strlen::<1>(process, start)?,
        rest => rest,
    };
    process.memory.store_u64(position, rest)?;
    Ok(if rest == start { NULL } else { start })
}

pub fn ffs(_: &mut Process, value: i32) -> Result<i32> {
    Ok(if value == 0 { 0 } else { value.trailing_zeros() as i32 + 1 })
}
