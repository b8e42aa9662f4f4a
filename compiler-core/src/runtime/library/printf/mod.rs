//! The `printf` family.
//!
//! A format is parsed whole before any argument is fetched: with `%2$d` the arguments are used
//! out of order, and where each one is depends on the kinds of those before it.

use smallvec::SmallVec;

use super::call::{Arguments, Result, Variadic};
use super::conversion::{Format, Length};
use super::errno::{Errno, Fallible};
use super::files::{Handle, STDOUT};
use super::guest::{NO_LIMIT, NULL};
use super::locale::{Encoding, widen};
use super::{float_format, heap, stdio, unistd};
use crate::runtime::Process;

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
/// The highest `n` in `%n$`.
const POSITION_LIMIT: u32 = 4096;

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
    let mut parser =
        Parser { format: Format(&format), is_float: SmallVec::new(), next_argument: 0 };
    let pieces: SmallVec<[Piece; 4]> =
        std::iter::from_fn(|| parser.piece().transpose()).collect::<Result<_>>()?;
    let fetch = |&is_float: &bool| {
        if is_float {
            arguments.float_bits(&process.memory)
        } else {
            arguments.integer(&process.memory)
        }
    };
    let values = parser.is_float.iter().map(fetch).collect::<Result<_>>()?;

    let mut printer =
        Printer { process, text, values, output: Vec::with_capacity(format.len() + 32) };
    let mut outcome = Ok(());
    for piece in pieces {
        printer.output.extend(piece.literal);
        outcome = piece.conversion.map_or(Ok(Ok(())), |conversion| printer.convert(conversion))?;
        if outcome.is_err() {
            break;
        }
    }
    let output = printer.output;
    process.charge(64 + output.len() as u64);
    let length = process.report(outcome.map(|()| text.length(&output) as i32), -1)?;
    Ok((output, length))
}

/// Plain text, and the conversion after it.
struct Piece<'format> {
    literal: &'format [u8],
    conversion: Option<Conversion<'format>>,
}

/// `%[n$][flags][width][.precision][length]letter`
#[derive(Clone, Copy)]
struct Conversion<'format> {
    flags: &'format [u8],
    width: Option<Amount>,
    precision: Option<Amount>,
    length: Length,
    /// Zero if the format ends first.
    letter: u8,
    argument: Option<usize>,
}

#[derive(Clone, Copy)]
enum Amount {
    Given(u32),
    Argument(usize),
}

struct Parser<'format> {
    format: Format<'format>,
    /// By argument.
    is_float: SmallVec<[bool; 16]>,
    next_argument: usize,
}

impl<'format> Parser<'format> {
    fn piece(&mut self) -> Result<Option<Piece<'format>>> {
        if self.format.0.is_empty() {
            return Ok(None);
        }
        let literal = self.format.take_while(|byte| byte != b'%');
        let conversion = self.format.accept(b'%').then(|| self.conversion()).transpose()?;
        Ok(Some(Piece { literal, conversion }))
    }

    fn conversion(&mut self) -> Result<Conversion<'format>> {
        let position = self.format.position();
        let flags = self.format.take_while(|byte| b"-+ #0'".contains(&byte));
        let width = self.amount();
        let precision = self.format.accept(b'.').then(|| self.amount().unwrap_or(Amount::Given(0)));
        let (length, letter) = match (self.format.length(), self.format.next().unwrap_or(0)) {
            (_, letter @ (b'C' | b'S')) => (Length::Long, letter.to_ascii_lowercase()),
            other => other,
        };
        let is_float = b"aAeEfFgG".contains(&letter);
        if is_float {
            length.refuse_long_double()?;
        }
        let takes_argument = is_float || b"diuoxXbBcspn".contains(&letter);
        let argument = takes_argument.then(|| self.argument(position, is_float));
        Ok(Conversion { flags, width, precision, length, letter, argument })
    }

    fn amount(&mut self) -> Option<Amount> {
        if !self.format.accept(b'*') {
            return self.format.number().map(Amount::Given);
        }
        let position = self.format.position();
        Some(Amount::Argument(self.argument(position, false)))
    }

    fn argument(&mut self, position: Option<u32>, is_float: bool) -> usize {
        let index = position.map_or(self.next_argument, |index| index.min(POSITION_LIMIT) as usize);
        self.next_argument += usize::from(position.is_none());
        self.is_float.resize(self.is_float.len().max(index + 1), false);
        self.is_float[index] = is_float;
        index
    }
}

struct Printer<'process> {
    process: &'process mut Process,
    text: Text,
    values: SmallVec<[u64; 8]>,
    output: Vec<u8>,
}

/// A conversion's flags, width and precision, with the arguments filled in.
#[derive(Clone, Copy)]
struct Style {
    left_aligned: bool,
    zero_padded: bool,
    alternate: bool,
    /// What stands before a number that is not negative.
    plus: &'static str,
    width: usize,
    precision: Option<usize>,
}

impl Printer<'_> {
    fn convert(&mut self, conversion: Conversion) -> Result<Fallible<()>> {
        let Some(style) = self.style(conversion) else { return Ok(Err(Errno::Overflow)) };
        let Conversion { length, letter, .. } = conversion;
        let value = conversion.argument.map_or(0, |index| self.values[index]);
        let as_text = Style { zero_padded: false, ..style };
        match letter {
            0 => return Ok(Err(Errno::InvalidArgument)),
            b'%' => self.output.push(b'%'),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => {
                self.integer(style, letter, length, value)
            }
            b'p' if value == NULL => self.pad(as_text, "", b"(nil)"),
            b'p' => self.integer(Style { alternate: true, ..style }, letter, Length::Long, value),
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                self.float(style, letter, f64::from_bits(value))
            }
            b'c' if length.is_wide() => {
                let encoded = self.encoding().encode([value as i32]);
                return Ok(encoded.map(|text| self.pad(as_text, "", text.as_bytes())));
            }
            b'c' => self.pad(as_text, "", &[value as u8]),
            b's' => {
                return Ok(self
                    .string(style.precision, length, value)?
                    .map(|text| self.pad(as_text, "", &text)));
            }
            b'm' => {
                let mut message = self.process.error_message()?;
                message.truncate(style.precision.unwrap_or(usize::MAX));
                self.pad(as_text, "", message.as_bytes());
            }
            b'n' => self
                .process
                .write(value, &length.integer_bytes(self.text.length(&self.output) as u64))?,
            _ => self.unknown(style, letter),
        }
        Ok(Ok(()))
    }

    /// `None` if it would print too much.
    fn style(&self, conversion: Conversion) -> Option<Style> {
        let resolve = |amount| match amount {
            Amount::Given(number) => i64::from(number),
            Amount::Argument(index) => i64::from(self.values[index] as i32),
        };
        let width = conversion.width.map_or(0, resolve);
        let precision = conversion.precision.and_then(|amount| u64::try_from(resolve(amount)).ok());
        let digits = precision.filter(|_| conversion.letter != b's').unwrap_or(0);
        if self.output.len() as u64 + width.unsigned_abs().max(digits) >= OUTPUT_LIMIT {
            return None;
        }
        let has = |flag| conversion.flags.contains(&flag);
        let left_aligned = has(b'-') || width < 0;
        Some(Style {
            left_aligned,
            zero_padded: has(b'0') && !left_aligned,
            alternate: has(b'#'),
            plus: ["+", " "].into_iter().find(|sign| has(sign.as_bytes()[0])).unwrap_or(""),
            width: width.unsigned_abs() as usize,
            precision: precision.map(|precision| precision as usize),
        })
    }

    /// Fills the width. Zeros go between `prefix` and `body`.
    fn pad(&mut self, style: Style, prefix: &str, body: &[u8]) {
        let gap = style.width.saturating_sub(prefix.len() + self.text.length(body));
        let fill =
            |applies: bool, byte: u8| std::iter::repeat_n(byte, if applies { gap } else { 0 });
        self.output.extend(fill(!style.left_aligned && !style.zero_padded, b' '));
        self.output.extend(prefix.as_bytes());
        self.output.extend(fill(style.zero_padded, b'0'));
        self.output.extend(body);
        self.output.extend(fill(style.left_aligned, b' '));
    }

    fn integer(&mut self, style: Style, letter: u8, length: Length, value: u64) {
        let unused_bits = 64 - 8 * length.integer_size();
        let signed = (value << unused_bits) as i64 >> unused_bits;
        let (sign, magnitude) = match letter {
            b'd' | b'i' => (if signed < 0 { "-" } else { style.plus }, signed.unsigned_abs()),
            b'p' => (style.plus, value),
            _ => ("", value << unused_bits >> unused_bits),
        };
        let (mut digits, radix_prefix) = match letter {
            _ if magnitude == 0 => (String::new(), ""),
            b'o' => (format!("{magnitude:o}"), ""),
            b'x' | b'p' => (format!("{magnitude:x}"), "0x"),
            b'X' => (format!("{magnitude:X}"), "0X"),
            b'b' => (format!("{magnitude:b}"), "0b"),
            b'B' => (format!("{magnitude:b}"), "0B"),
            _ => (magnitude.to_string(), ""),
        };
        let zeros = style.precision.unwrap_or(1).saturating_sub(digits.len());
        digits
            .insert_str(0, &"0".repeat(zeros.max(usize::from(style.alternate && letter == b'o'))));
        let prefix = [sign, if style.alternate { radix_prefix } else { "" }].concat();
        let zero_padded = style.zero_padded && style.precision.is_none();
        self.pad(Style { zero_padded, ..style }, &prefix, digits.as_bytes());
    }

    fn float(&mut self, style: Style, letter: u8, value: f64) {
        let mut prefix = if value.is_sign_negative() { "-" } else { style.plus }.to_owned();
        let kind = letter.to_ascii_lowercase();
        let mut body = if value.is_finite() {
            prefix += if kind == b'a' { "0x" } else { "" };
            float_format::format(value.abs(), kind, style.precision, style.alternate)
        } else {
            if value.is_nan() { "nan" } else { "inf" }.to_owned()
        };
        if letter != kind {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        self.process.charge(128);
        self.pad(
            Style { zero_padded: style.zero_padded && value.is_finite(), ..style },
            &prefix,
            body.as_bytes(),
        );
    }

    fn string(
        &self,
        precision: Option<usize>,
        length: Length,
        address: u64,
    ) -> Result<Fallible<Vec<u8>>> {
        const ABSENT: &[u8] = b"(null)";
        let limit = precision.map_or(NO_LIMIT, |limit| limit as u64);
        if address == NULL {
            return Ok(Ok(if limit >= ABSENT.len() as u64 { ABSENT.to_vec() } else { Vec::new() }));
        }
        let characters = precision.unwrap_or(usize::MAX);
        Ok(match (length.is_wide(), self.text) {
            (false, Text::Narrow) => Ok(self.process.string_up_to(address, limit)?.to_vec()),
            (false, Text::Wide) => {
                let text = self.process.library.encoding.decode(self.process.string(address)?);
                text.map(|text| text.chars().take(characters).collect::<String>().into_bytes())
            }
            (true, text_kind) => self
                .encoding()
                .encode(self.process.wide_string_up_to(address, limit)?)
                .map(|mut text| {
                    if text_kind == Text::Narrow {
                        text.truncate(text.floor_char_boundary(characters));
                    }
                    text.into_bytes()
                }),
        })
    }

    /// What wide characters become in the output.
    fn encoding(&self) -> Encoding {
        if self.text == Text::Wide { Encoding::Utf8 } else { self.process.library.encoding }
    }

    /// glibc prints a conversion that it does not know as it understood it.
    fn unknown(&mut self, style: Style, letter: u8) {
        let shown =
            |applies: bool, text: &str| if applies { text.to_owned() } else { String::new() };
        let parts = [
            shown(style.alternate, "#"),
            style.plus.to_owned(),
            shown(style.left_aligned, "-"),
            shown(style.zero_padded, "0"),
            shown(style.width > 0, &style.width.to_string()),
            style.precision.map(|digits| format!(".{digits}")).unwrap_or_default(),
        ];
        self.output.extend(format!("%{}", parts.concat()).bytes().chain([letter]));
    }
}
