//! What numbers and strings stand for.

use super::tokens::{Result, Token, fail, fail_with_help};
use crate::ir::Type;
use crate::source::Span;

pub fn is_fraction(digits: &str) -> bool {
    !digits.starts_with("0x") && digits.contains(['.', 'e', 'E'])
}

/// A number as a constant of type `ty`. An integer may be signed or unsigned, and hex gives the
/// bits of a float too.
pub fn bits(is_negative: bool, digits: &str, ty: Type, span: Span) -> Result<i64> {
    if ty.is_vector() {
        return fail_with_help(span, "a constant cannot be a vector", "`splat` makes one of it");
    }
    let integer = match digits.strip_prefix("0x") {
        Some(hex) if !(is_negative && ty.is_float()) => u64::from_str_radix(hex, 16).ok(),
        _ if ty.is_float() => {
            let bits = match ty {
                Type::F32 => digits.parse::<f32>().ok().map(|it| u64::from(it.to_bits())),
                _ => digits.parse::<f64>().ok().map(f64::to_bits),
            };
            let sign = if is_negative { ty.least() } else { 0 };
            let bits = bits.map(|bits| bits as i64 | sign);
            return bits.map_or_else(|| fail(span, "this is not a number"), Ok);
        }
        _ => digits.parse().ok(),
    };
    let limit = ty.unsigned(if is_negative { ty.least() } else { -1 });
    match integer.filter(|&integer| integer <= limit).map(u64::cast_signed) {
        Some(integer) if is_negative => Ok(integer.wrapping_neg()),
        Some(integer) => Ok(integer),
        None => fail(span, format!("this is not a number that fits the type {}", ty.name())),
    }
}

/// The bytes of a string, which has no zero at its end unless it says so.
pub fn bytes(string: Token) -> Result<Vec<u8>> {
    let mut text = string.text[1..string.text.len() - 1].bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = text.next() {
        let meant = match (byte == b'\\').then(|| text.next()).flatten() {
            None => Some(byte),
            Some(b'n') => Some(b'\n'),
            Some(b'r') => Some(b'\r'),
            Some(b't') => Some(b'\t'),
            Some(b'0') => Some(0),
            Some(b'x') => {
                let mut digit = || char::from(text.next()?).to_digit(16);
                digit().zip(digit()).map(|(high, low)| (high * 16 + low) as u8)
            }
            Some(other) => b"\\'\"".contains(&other).then_some(other),
        };
        let Some(meant) = meant else {
            let help = r#"the escapes are \n, \r, \t, \0, \\, \', \" and \x with two hex digits"#;
            return fail_with_help(string.span, "this string has an unknown escape", help);
        };
        bytes.push(meant);
    }
    Ok(bytes)
}
