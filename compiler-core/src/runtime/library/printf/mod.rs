//! The `printf` family. `template` parses a format, `printer` fills it in, and `float` makes the
//! digits of a double.

mod float;
mod printer;
mod template;

use super::call::{Arguments, Result, Variadic};
use super::errno::Errno;
use super::files::{Handle, STDOUT};
use super::guest::{NO_LIMIT, NULL};
use super::locale::{Encoding, widen};
use super::{heap, stdio, unistd};
use crate::runtime::Process;
use printer::Printer;
use template::Template;

pub fn printf<List: Variadic>(process: &mut Process, format: u64, list: List) -> Result<i32> {
    fprintf(process, process.standard(STDOUT)?, format, list)
}

pub fn fprintf<List: Variadic>(
    process: &mut Process,
    stream: Handle,
    format: u64,
    list: List,
) -> Result<i32> {
    let (text, length) = print(process, format, Text::Narrow, list.arguments())?;
    Ok(if process.put(stream, &text)? { length } else { -1 })
}

pub fn dprintf<List: Variadic>(
    process: &mut Process,
    descriptor: i32,
    format: u64,
    list: List,
) -> Result<i32> {
    unistd::with_descriptor(process, descriptor, |process, stream| {
        fprintf(process, stream, format, list)
    })
}

pub fn sprintf<List: Variadic>(
    process: &mut Process,
    buffer: u64,
    format: u64,
    list: List,
) -> Result<i32> {
    snprintf(process, buffer, NO_LIMIT, format, list)
}

pub fn snprintf<List: Variadic>(
    process: &mut Process,
    buffer: u64,
    room: u64,
    format: u64,
    list: List,
) -> Result<i32> {
    let (text, length) = print(process, format, Text::Narrow, list.arguments())?;
    if room > 0 {
        process.write_string(buffer, &text[..(room - 1).min(text.len() as u64) as usize])?;
    }
    Ok(length)
}

pub fn asprintf<List: Variadic>(
    process: &mut Process,
    result: u64,
    format: u64,
    list: List,
) -> Result<i32> {
    let (text, length) = print(process, format, Text::Narrow, list.arguments())?;
    let block = heap::allocate_string(process, &text)?;
    process.memory.store_u64(result, block)?;
    Ok(if block == NULL { -1 } else { length })
}

pub fn wprintf<List: Variadic>(process: &mut Process, format: u64, list: List) -> Result<i32> {
    fwprintf(process, process.standard(STDOUT)?, format, list)
}

pub fn fwprintf<List: Variadic>(
    process: &mut Process,
    stream: Handle,
    format: u64,
    list: List,
) -> Result<i32> {
    let (text, length) = print(process, format, Text::Wide, list.arguments())?;
    let text = String::from_utf8_lossy(&text);
    let wide = text.chars().map(|character| character as i32);
    Ok(if stdio::put_wide(process, stream, wide)? { length } else { -1 })
}

pub fn swprintf<List: Variadic>(
    process: &mut Process,
    buffer: u64,
    room: u64,
    format: u64,
    list: List,
) -> Result<i32> {
    let (text, length) = print(process, format, Text::Wide, list.arguments())?;
    let Some(limit) = room.min(OUTPUT_LIMIT).checked_sub(1) else { return Ok(-1) };
    let text = String::from_utf8_lossy(&text);
    process.write(buffer, &widen(text.chars().take(limit as usize).chain(['\0'])))?;
    Ok(if length as u64 <= limit { length } else { -1 })
}

/// One call prints less than this, or fails.
const OUTPUT_LIMIT: u64 = 1 << 27;

/// The wide functions work on UTF-8, and count characters where the others count bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Text {
    Narrow,
    Wide,
}

impl Text {
    fn length(self, bytes: &[u8]) -> usize {
        match self {
            Self::Narrow => bytes.len(),
            Self::Wide => String::from_utf8_lossy(bytes).chars().count(),
        }
    }
}

/// The text, and its length or -1. After an error the text is what came before it.
fn print(
    process: &mut Process,
    format: u64,
    text: Text,
    mut arguments: Arguments,
) -> Result<(Vec<u8>, i32)> {
    let format = match text {
        Text::Narrow => process.string(format)?.to_vec(),
        Text::Wide => {
            let encoded = Encoding::Utf8.encode(process.wide_string_up_to(format, NO_LIMIT)?);
            let Ok(format) = encoded else {
                return process.fail(Errno::IllegalSequence, (Vec::new(), -1));
            };
            format.into_bytes()
        }
    };
    let Template { pieces, is_float } = Template::parse(&format)?;
    let fetch = |is_float| match is_float {
        true => arguments.float_bits(&process.memory),
        false => arguments.integer(&process.memory),
    };
    let values = is_float.into_iter().map(fetch).collect::<Result<_>>()?;

    let output = Vec::with_capacity(format.len() + 32);
    let mut printer = Printer { process, text, values, output };
    let outcome = printer.print(&pieces)?;
    let output = printer.output;
    process.charge(64 + output.len() as u64);
    let length = process.report(outcome.map(|()| text.length(&output) as i32), -1)?;
    Ok((output, length))
}
