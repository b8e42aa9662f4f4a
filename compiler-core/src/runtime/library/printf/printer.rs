//! Writes out each conversion of a format, with its flags, width and precision.

use smallvec::SmallVec;

use super::template::{Amount, Conversion, Piece};
use super::{OUTPUT_LIMIT, Text, float};
use crate::runtime::Process;
use crate::runtime::library::call::Result;
use crate::runtime::library::conversion::Length;
use crate::runtime::library::errno::{Errno, Fallible};
use crate::runtime::library::guest::{NO_LIMIT, NULL};
use crate::runtime::library::locale::Encoding;

pub struct Printer<'process> {
    pub process: &'process mut Process,
    pub text: Text,
    pub values: SmallVec<[u64; 8]>,
    pub output: Vec<u8>,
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
    /// Stops at the first conversion that fails.
    pub fn print(&mut self, pieces: &[Piece]) -> Result<Fallible<()>> {
        for piece in pieces {
            self.output.extend(piece.literal);
            if let Some(conversion) = piece.conversion
                && let Err(error) = self.convert(conversion)?
            {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }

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
            float::format(value.abs(), kind, style.precision, style.alternate)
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
