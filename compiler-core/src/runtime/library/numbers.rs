//! From text to numbers (`strtol`, `strtod` and their kin), and `abs` and `div`.

use std::str::FromStr;

use super::call::{Reply, Result};
use super::conversion::Format;
use super::ctype::is_space;
use super::errno::Errno;
use super::guest::NULL;
use crate::runtime::{FaultKind, Process};

/// A number at the start of some text.
pub struct Parsed<Value> {
    pub value: Value,
    /// Zero if there was no number.
    pub length: usize,
    pub out_of_range: bool,
}

fn skip_sign(text: &mut Format) -> bool {
    text.take_while(is_space);
    text.next_if(|byte| matches!(byte, b'+' | b'-')) == Some(b'-')
}

/// Skips `word`, in either case, if the text starts with it.
fn accept_word(text: &mut Format, word: &[u8]) -> bool {
    let rest =
        text.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word));
    rest.map(|(_, rest)| text.0 = rest).is_some()
}

/// The bits of a `long` or an `unsigned long`, held at the end of its range. `base` is 0 or 2 to 36.
/// C23 adds the prefix `0b`.
pub fn parse_integer(bytes: &[u8], base: u32, is_signed: bool, is_c23: bool) -> Parsed<u64> {
    let mut text = Format(bytes);
    let is_negative = skip_sign(&mut text);
    let has_hex_digits = text.0.get(2).is_some_and(u8::is_ascii_hexdigit);
    let has_binary_digits = is_c23 && matches!(text.0.get(2), Some(b'0' | b'1'));
    let base = match base {
        0 | 2 if has_binary_digits && accept_word(&mut text, b"0b") => 2,
        0 | 16 if has_hex_digits && accept_word(&mut text, b"0x") => 16,
        0 if text.0.starts_with(b"0") => 8,
        0 => 10,
        base => base,
    };
    let digits = text.take_while(|byte| char::from(byte).is_digit(base));
    let magnitude = digits.iter().try_fold(0u64, |number, &digit| {
        number.checked_mul(base.into())?.checked_add(char::from(digit).to_digit(base)?.into())
    });
    let limit = if is_signed { i64::MAX as u64 + u64::from(is_negative) } else { u64::MAX };
    let magnitude = magnitude.filter(|&magnitude| magnitude <= limit);
    Parsed {
        value: magnitude
            .map_or(limit, |number| if is_negative { number.wrapping_neg() } else { number }),
        length: if digits.is_empty() { 0 } else { bytes.len() - text.0.len() },
        out_of_range: magnitude.is_none(),
    }
}

/// `float` or `double`.
pub trait Binary: FromStr {
    const BITS: u32;
    const FRACTION_BITS: u32;
    const INFINITY: u64 = (1 << (Self::BITS - 1)) - (1 << Self::FRACTION_BITS);
    fn bits(self) -> u64;
}

impl Binary for f32 {
    const BITS: u32 = 32;
    const FRACTION_BITS: u32 = 23;
    fn bits(self) -> u64 {
        self.to_bits().into()
    }
}

impl Binary for f64 {
    const BITS: u32 = 64;
    const FRACTION_BITS: u32 = 52;
    fn bits(self) -> u64 {
        self.to_bits()
    }
}

/// The bits of the nearest `Float`.
pub fn parse_float<Float: Binary>(bytes: &[u8]) -> Parsed<u64> {
    let mut text = Format(bytes);
    let is_negative = skip_sign(&mut text);
    let magnitude = if accept_word(&mut text, b"inf") {
        accept_word(&mut text, b"inity");
        Some((Float::INFINITY, false))
    } else if accept_word(&mut text, b"nan") {
        let quiet = 1 << (Float::FRACTION_BITS - 1);
        Some((Float::INFINITY | quiet | nan_payload(&mut text) & (quiet - 1), false))
    } else {
        hexadecimal::<Float>(&mut text).or_else(|| decimal::<Float>(&mut text))
    };
    let Some((bits, out_of_range)) = magnitude else {
        return Parsed { value: 0, length: 0, out_of_range: false };
    };
    let value = bits | u64::from(is_negative) << (Float::BITS - 1);
    Parsed { value, length: bytes.len() - text.0.len(), out_of_range }
}

fn nan_payload(text: &mut Format) -> u64 {
    let mut ahead = *text;
    let opens = ahead.accept(b'(');
    let inside = ahead.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !opens || !ahead.accept(b')') {
        return 0;
    }
    *text = ahead;
    let payload = parse_integer(inside, 0, false, false);
    if payload.length == inside.len() { payload.value } else { 0 }
}

/// Takes the digits before and after the point, and the exponent, if there is any digit.
fn digits_and_exponent<'text>(
    text: &mut Format<'text>,
    base: u32,
    marker: u8,
) -> Option<([&'text [u8]; 2], i64)> {
    let is_digit = |byte| char::from(byte).is_digit(base);
    let mut ahead = *text;
    let whole = ahead.take_while(is_digit);
    let fraction = if ahead.accept(b'.') { ahead.take_while(is_digit) } else { &[] };
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    *text = ahead;
    let has_marker = accept_word(&mut ahead, &[marker]);
    let sign = if ahead.next_if(|byte| matches!(byte, b'+' | b'-')) == Some(b'-') { -1 } else { 1 };
    let exponent = ahead.number().filter(|_| has_marker).inspect(|_| *text = ahead);
    Some(([whole, fraction], sign * i64::from(exponent.unwrap_or(0))))
}

/// The bits, and whether the number overflowed or underflowed.
fn decimal<Float: Binary>(text: &mut Format) -> Option<(u64, bool)> {
    let start = text.0;
    let (digits, _) = digits_and_exponent(text, 10, b'e')?;
    let bits =
        str::from_utf8(&start[..start.len() - text.0.len()]).ok()?.parse::<Float>().ok()?.bits();
    let is_zero = digits.iter().flat_map(|part| *part).all(|&digit| digit == b'0');
    Some((bits, bits == Float::INFINITY || bits >> Float::FRACTION_BITS == 0 && !is_zero))
}

fn hexadecimal<Float: Binary>(text: &mut Format) -> Option<(u64, bool)> {
    let mut ahead = *text;
    accept_word(&mut ahead, b"0x").then_some(())?;
    let ([whole, fraction], mut exponent) = digits_and_exponent(&mut ahead, 16, b'p')?;
    *text = ahead;
    // The number is `significand * 2^exponent`. The lowest bit stands for all digits beyond it.
    let mut significand = 0u128;
    exponent -= 4 * fraction.len() as i64;
    for digit in whole.iter().chain(fraction).filter_map(|&digit| char::from(digit).to_digit(16)) {
        if significand >> 100 == 0 {
            significand = significand << 4 | u128::from(digit);
        } else {
            significand |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let Some(top_bit) = significand.checked_ilog2() else { return Some((0, false)) };

    let bias = (Float::INFINITY >> (Float::FRACTION_BITS + 1)) as i64;
    let biased_exponent = (exponent + i64::from(top_bit) + bias).max(1);
    if biased_exponent > 2 * bias {
        return Some((Float::INFINITY, true));
    }
    let excess = (biased_exponent - bias - i64::from(Float::FRACTION_BITS) - exponent).min(120);
    let (kept, is_exact) = if excess <= 0 {
        (significand << -excess, true)
    } else {
        let (kept, dropped, half) =
            (significand >> excess, significand % (1 << excess), 1 << (excess - 1));
        (kept + u128::from(dropped > half || dropped == half && kept % 2 == 1), dropped == 0)
    };
    // The leading one adds 1 to the exponent, and so does a carry out of the rounding.
    let bits = ((biased_exponent as u64 - 1) << Float::FRACTION_BITS) + kept as u64;
    Some((bits, bits == Float::INFINITY || bits >> Float::FRACTION_BITS == 0 && !is_exact))
}

/// Parses the text at `text`, stores where the number ends, and sets `errno`.
fn convert(
    process: &mut Process,
    text: u64,
    end: u64,
    parse: impl FnOnce(&[u8]) -> Parsed<u64>,
) -> Result<u64> {
    // No number holds a zero byte, so the string need not be measured first.
    process.bytes(text, 1)?;
    let Parsed { value, length, out_of_range } =
        parse(process.memory.mapped_from(text).unwrap_or_default());
    process.charge(length as u64);
    process.write_unless_null(end, &(text + length as u64).to_le_bytes())?;
    if out_of_range { process.fail(Errno::Range, value) } else { Ok(value) }
}

pub fn strtol<const SIGNED: bool, const C23: bool>(
    process: &mut Process,
    text: u64,
    end: u64,
    base: i32,
) -> Result<u64> {
    if !matches!(base, 0 | 2..=36) {
        return process.fail(Errno::InvalidArgument, 0);
    }
    convert(process, text, end, |bytes| parse_integer(bytes, base as u32, SIGNED, C23))
}

pub fn atol(process: &mut Process, text: u64) -> Result<u64> {
    strtol::<true, false>(process, text, NULL, 10)
}

pub fn atoi(process: &mut Process, text: u64) -> Result<i32> {
    atol(process, text).map(|value| value as i32)
}

pub fn strtod<Float: Binary>(process: &mut Process, text: u64, end: u64) -> Result<Reply> {
    convert(process, text, end, parse_float::<Float>).map(Reply::Float)
}

pub fn atof(process: &mut Process, text: u64) -> Result<Reply> {
    strtod::<f64>(process, text, NULL)
}

pub fn nan<Float: Binary>(process: &mut Process, payload: u64) -> Result<Reply> {
    Ok(Reply::Float(
        parse_float::<Float>(&[b"nan(", process.string(payload)?, b")"].concat()).value,
    ))
}

pub fn abs(_: &mut Process, value: i32) -> Result<i32> {
    Ok(value.wrapping_abs())
}

pub fn labs(_: &mut Process, value: i64) -> Result<i64> {
    Ok(value.wrapping_abs())
}

fn division_fault(divisor: i64) -> FaultKind {
    if divisor == 0 { FaultKind::DivisionByZero } else { FaultKind::DivisionOverflow }
}

/// A `div_t` is returned as one word.
pub fn div(_: &mut Process, dividend: i32, divisor: i32) -> Result<u64> {
    let quotient = dividend.checked_div(divisor).ok_or(division_fault(divisor.into()))?;
    Ok(u64::from((dividend % divisor) as u32) << 32 | u64::from(quotient as u32))
}

pub fn ldiv(_: &mut Process, dividend: i64, divisor: i64) -> Result<Reply> {
    let quotient = dividend.checked_div(divisor).ok_or(division_fault(divisor))?;
    Ok(Reply::Pair(quotient as u64, (dividend % divisor) as u64))
}
