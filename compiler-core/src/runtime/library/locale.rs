//! `<locale.h>`, and conversion between bytes and wide characters.
//!
//! There are two locales, "C" and "C.UTF-8". The user's own, "", is the second.

use super::call::Result;
use super::data::{CONVERSION_STATE, LOCALE_CONVENTIONS, LOCALE_NAME};
use super::errno::{Errno, Fallible};
use super::guest::{NO_LIMIT, NULL};
use crate::runtime::Process;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Ascii,
    Utf8,
}

const FAILURE: i64 = -1;
const INCOMPLETE: i64 = -2;

impl Encoding {
    /// The wide character `value`, if this encoding has it.
    pub fn character(self, value: i32) -> Option<char> {
        char::from_u32(value.cast_unsigned()).filter(|found| self == Self::Utf8 || found.is_ascii())
    }

    pub fn encode(self, wide: impl IntoIterator<Item = i32>) -> Fallible<String> {
        wide.into_iter().map(|value| self.character(value).ok_or(Errno::IllegalSequence)).collect()
    }

    pub fn decode(self, bytes: &[u8]) -> Fallible<&str> {
        let text = str::from_utf8(bytes).ok().filter(|text| self == Self::Utf8 || text.is_ascii());
        text.ok_or(Errno::IllegalSequence)
    }
}

/// `text` as an array of `wchar_t`.
pub fn widen(text: impl Iterator<Item = char>) -> Vec<u8> {
    text.flat_map(|character| u32::from(character).to_le_bytes()).collect()
}

pub fn setlocale(process: &mut Process, category: i32, name: u64) -> Result<u64> {
    const LC_CTYPE: i32 = 0;
    const LC_ALL: i32 = 6;
    let is_about_characters = matches!(category, LC_CTYPE | LC_ALL);
    let encoding = match name {
        NULL if is_about_characters => process.library.encoding,
        NULL => Encoding::Ascii,
        _ => match process.string(name)? {
            b"C" | b"POSIX" => Encoding::Ascii,
            b"" | b"C.UTF-8" | b"C.utf8" => Encoding::Utf8,
            _ => return Ok(NULL),
        },
    };
    if is_about_characters {
        process.library.encoding = encoding;
    }
    match encoding {
        Encoding::Ascii => process.write_string(LOCALE_NAME, b"C"),
        Encoding::Utf8 => process.write_string(LOCALE_NAME + 8, b"C.UTF-8"),
    }
}

/// Ten strings, of which only the decimal point is not empty, and fourteen `CHAR_MAX`.
pub fn localeconv(process: &mut Process) -> Result<u64> {
    let decimal_point = process.write_string(LOCALE_CONVENTIONS + 96, b".")?;
    let mut conventions = decimal_point.to_le_bytes().to_vec();
    conventions.extend((decimal_point + 1).to_le_bytes().repeat(9));
    conventions.extend([0x7f; 14]);
    process.write(LOCALE_CONVENTIONS, &conventions).map(|()| LOCALE_CONVENTIONS)
}

pub fn mb_cur_max(process: &mut Process) -> Result<u64> {
    Ok(if process.library.encoding == Encoding::Utf8 { 6 } else { 1 })
}

/// Where `mbrtowc` keeps the first bytes of a character: a count, then the bytes from offset 4.
type PendingBytes = [u8; 8];

pub fn mbrtowc(
    process: &mut Process,
    result: u64,
    text: u64,
    limit: u64,
    state: u64,
) -> Result<i64> {
    let state = if state == NULL { CONVERSION_STATE } else { state };
    let mut pending: PendingBytes = process.memory.load(state)?;
    process.write(state, &PendingBytes::default())?;
    if text == NULL {
        return Ok(0);
    }
    for used in 1..=limit {
        let count = usize::from(pending[0] % 4) + 1;
        [pending[3 + count]] = process.memory.load(text.wrapping_add(used - 1))?;
        pending[0] = count as u8;
        let (bytes, encoding) = (&pending[4..4 + count], process.library.encoding);
        if let Ok(character) = encoding.decode(bytes) {
            process.write_unless_null(result, &widen(character.chars().take(1)))?;
            return Ok(if character == "\0" { 0 } else { used as i64 });
        }
        let is_beginning = str::from_utf8(bytes).is_err_and(|error| error.error_len().is_none());
        if encoding == Encoding::Ascii || !is_beginning {
            return process.fail(Errno::IllegalSequence, FAILURE);
        }
    }
    process.write(state, &pending).map(|()| INCOMPLETE)
}

pub fn mbrlen(process: &mut Process, text: u64, limit: u64, state: u64) -> Result<i64> {
    mbrtowc(process, NULL, text, limit, state)
}

pub fn mbtowc(process: &mut Process, result: u64, text: u64, limit: u64) -> Result<i32> {
    let length = mbrtowc(process, result, text, limit, NULL)?;
    // No part of a character is carried over to the next call.
    mbrtowc(process, NULL, NULL, 0, NULL)?;
    Ok(length.max(FAILURE) as i32)
}

pub fn mblen(process: &mut Process, text: u64, limit: u64) -> Result<i32> {
    mbtowc(process, NULL, text, limit)
}

pub fn mbsinit(process: &mut Process, state: u64) -> Result<bool> {
    Ok(state == NULL || process.memory.load(state)? == [0])
}

pub fn wcrtomb(process: &mut Process, target: u64, value: i32) -> Result<i64> {
    match process.library.encoding.encode([value]) {
        _ if target == NULL => Ok(1),
        Ok(text) => process.write(target, text.as_bytes()).map(|()| text.len() as i64),
        Err(error) => process.fail(error, FAILURE),
    }
}

pub fn wctomb(process: &mut Process, target: u64, value: i32) -> Result<i32> {
    if target == NULL { Ok(0) } else { wcrtomb(process, target, value).map(|length| length as i32) }
}

pub fn mbstowcs(process: &mut Process, target: u64, source: u64, room: u64) -> Result<i64> {
    let text = match process.library.encoding.decode(process.string(source)?) {
        Ok(text) => text.to_owned(),
        Err(error) => return process.fail(error, FAILURE),
    };
    let length = text.chars().count() as u64;
    if target == NULL {
        return Ok(length as i64);
    }
    process
        .write(target, &widen(text.chars().chain(['\0']).take(room.min(length + 1) as usize)))?;
    Ok(length.min(room) as i64)
}

pub fn wcstombs(process: &mut Process, target: u64, source: u64, room: u64) -> Result<i64> {
    let limit = if target == NULL { NO_LIMIT } else { room };
    let (mut text, mut outcome) = (Vec::new(), Ok(()));
    for value in process.wide_string_up_to(source, limit)?.chain([0]) {
        match process.library.encoding.encode([value]) {
            _ if text.len() as u64 == limit => break,
            Ok(bytes) if (text.len() + bytes.len()) as u64 > limit => break,
            Ok(bytes) => text.extend(bytes.bytes()),
            Err(error) => {
                outcome = Err(error);
                break;
            }
        }
    }
    process.write_unless_null(target, &text)?;
    let length = text.strip_suffix(&[0]).unwrap_or(&text).len();
    process.report(outcome.map(|()| length as i64), FAILURE)
}

/// `btowc` and `wctob`: only ASCII is one byte.
pub fn single_byte(_: &mut Process, value: i32) -> Result<i32> {
    Ok(Encoding::Ascii.character(value).map_or(-1, |_| value))
}
