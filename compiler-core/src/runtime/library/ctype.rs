//! `<ctype.h>` and `<wctype.h>`.

use super::call::Result;
use super::data::{CHARACTER_TABLE_SIZE, CHARACTER_TABLES};
use super::locale::Encoding;
use crate::runtime::Process;

/// Each has the value that glibc returns for a member.
#[derive(Clone, Copy)]
pub enum Class {
    Blank = 0x1,
    Control = 0x2,
    Punctuation = 0x4,
    Alphanumeric = 0x8,
    Upper = 0x100,
    Lower = 0x200,
    Alphabetic = 0x400,
    Digit = 0x800,
    HexDigit = 0x1000,
    Space = 0x2000,
    Printable = 0x4000,
    Graphic = 0x8000,
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

impl Class {
    fn contains(self, character: char) -> bool {
        match self {
            Self::Blank => matches!(character, ' ' | '\t'),
            Self::Control => character.is_control(),
            Self::Punctuation => Self::Graphic.contains(character) && !character.is_alphanumeric(),
            Self::Alphanumeric => character.is_alphanumeric(),
            Self::Upper => character.is_uppercase(),
            Self::Lower => character.is_lowercase(),
            Self::Alphabetic => character.is_alphabetic(),
            Self::Digit => character.is_ascii_digit(),
            Self::HexDigit => character.is_ascii_hexdigit(),
            Self::Space => character.is_whitespace(),
            Self::Printable => !character.is_control(),
            Self::Graphic => !character.is_control() && !character.is_whitespace(),
        }
    }
}

pub fn is(class: Class) -> impl Fn(&mut Process, i32) -> Result<i32> {
    move |_, value| {
        let is_member = Encoding::Ascii.character(value).is_some_and(|found| class.contains(found));
        Ok(if is_member { class as i32 } else { 0 })
    }
}

pub fn is_wide(class: Class) -> impl Fn(&mut Process, i32) -> Result<i32> {
    move |process, value| match process.library.encoding.character(value) {
        Some(character) if !character.is_ascii() => Ok(class.contains(character).into()),
        _ => is(class)(process, value),
    }
}

pub fn isascii(_: &mut Process, value: i32) -> Result<bool> {
    Ok(value & !0x7f == 0)
}

pub fn toascii(_: &mut Process, value: i32) -> Result<i32> {
    Ok(value & 0x7f)
}

pub fn tolower(_: &mut Process, value: i32) -> Result<i32> {
    Ok(change_case(Encoding::Ascii, unsigned(value), char::to_lowercase))
}

pub fn toupper(_: &mut Process, value: i32) -> Result<i32> {
    Ok(change_case(Encoding::Ascii, unsigned(value), char::to_uppercase))
}

pub fn towlower(process: &mut Process, value: i32) -> Result<i32> {
    Ok(change_case(process.library.encoding, value, char::to_lowercase))
}

pub fn towupper(process: &mut Process, value: i32) -> Result<i32> {
    Ok(change_case(process.library.encoding, value, char::to_uppercase))
}

/// The tables that glibc's macros look characters up in.
#[derive(Clone, Copy)]
pub enum Table {
    Classes,
    Lower,
    Upper,
}

/// Gives the address of a pointer to the entry for zero. A table is filled when first asked for.
pub fn locate(table: Table) -> impl Fn(&mut Process) -> Result<u64> {
    move |process| {
        let pointer = CHARACTER_TABLES + table as u64 * CHARACTER_TABLE_SIZE;
        if process.memory.load_u64(pointer)? == 0 {
            let size = if let Table::Classes = table { 2 } else { 4 };
            let mut bytes = (pointer + 8 + 128 * size as u64).to_le_bytes().to_vec();
            for value in -128..256 {
                let entry = match table {
                    Table::Classes => classes(process, value)?,
                    Table::Lower => tolower(process, value)?,
                    Table::Upper => toupper(process, value)?,
                };
                bytes.extend(&entry.to_le_bytes()[..size]);
            }
            process.write(pointer, &bytes)?;
        }
        Ok(pointer)
    }
}

fn classes(process: &mut Process, value: i32) -> Result<i32> {
    use Class::*;
    let all = [
        Blank,
        Control,
        Punctuation,
        Alphanumeric,
        Upper,
        Lower,
        Alphabetic,
        Digit,
        HexDigit,
        Space,
        Printable,
        Graphic,
    ];
    all.into_iter().map(|class| is(class)(process, value)).sum()
}

/// glibc maps a negative `char`, other than `EOF`, to its unsigned value.
fn unsigned(value: i32) -> i32 {
    if (-128..-1).contains(&value) { value & 0xff } else { value }
}

/// A character whose other case is several characters stays as it is.
fn change_case<Changed>(encoding: Encoding, value: i32, change: fn(char) -> Changed) -> i32
where
    Changed: ExactSizeIterator<Item = char>,
{
    let changed = encoding.character(value).map(change).filter(|changed| changed.len() == 1);
    changed.and_then(|mut changed| changed.next()).map_or(value, |character| character as i32)
}
