//! The values of numbers, character constants and string literals (C17 6.4.4 and 6.4.5).

use super::types::Type;

pub enum Number {
    Integer(u64, Type),
    Float(f64, Type),
}

pub fn number(text: &str) -> Result<Number, String> {
    let (radix, body) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, rest) = split_digits(body, radix.max(10));
    match (radix, rest.as_bytes()) {
        (16, [b'.' | b'p' | b'P', ..]) => float(body, 16),
        (8 | 10, [b'.' | b'e' | b'E', ..]) => float(body, 10),
        _ if digits.is_empty() => Err(format!("`{text}` has no digits after its prefix")),
        _ => integer(digits, radix, rest),
    }
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| char::from(byte).is_digit(radix)).count())
}

fn integer(digits: &str, radix: u32, suffix: &str) -> Result<Number, String> {
    let value = u64::from_str_radix(digits, radix).map_err(|_| {
        match (digits.chars().find(|digit| !digit.is_digit(radix)), radix) {
            (Some(digit), 8) => {
                format!("a number that starts with 0 is octal, and has no digit {digit}")
            }
            (Some(digit), _) => format!("a binary number has no digit {digit}"),
            (None, _) => "this number is too large for any integer type".to_owned(),
        }
    })?;
    let length = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U']));
    let is_unsigned = length.is_some();
    let (signed, unsigned) = match length.unwrap_or(suffix) {
        "" if !is_unsigned && value <= i32::MAX as u64 => (Type::INT, Type::UNSIGNED),
        "" if (is_unsigned || radix != 10) && value <= u32::MAX.into() => {
            (Type::UNSIGNED, Type::UNSIGNED)
        }
        "" | "l" | "L" => (Type::LONG, Type::UNSIGNED_LONG),
        "ll" | "LL" => (Type::LONG_LONG, Type::UNSIGNED_LONG_LONG),
        _ => return Err(bad_suffix(suffix)),
    };
    Ok(Number::Integer(
        value,
        if is_unsigned || value > i64::MAX as u64 { unsigned } else { signed },
    ))
}

fn float(text: &str, radix: u32) -> Result<Number, String> {
    let (whole, rest) = split_digits(text, radix);
    let (fraction, rest) =
        rest.strip_prefix('.').map_or(("", rest), |rest| split_digits(rest, radix));
    let exponent = rest.strip_prefix(if radix == 16 { ['p', 'P'] } else { ['e', 'E'] });
    let suffix = match exponent {
        Some(exponent) => {
            match split_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent), 10) {
                ("", _) => return Err("this number's exponent has no digits".to_owned()),
                (_, suffix) => suffix,
            }
        }
        None if radix == 16 => {
            return Err("a hexadecimal fraction needs an exponent, such as `p0`".into());
        }
        None => rest,
    };
    let ty = match suffix {
        "" => Type::DOUBLE,
        "f" | "F" => Type::FLOAT,
        "l" | "L" => Type::LONG_DOUBLE,
        _ => return Err(bad_suffix(suffix)),
    };
    let text = &text[..text.len() - suffix.len()];
    // A `float` is rounded from the digits, since going through `double` would round twice.
    let value = match exponent {
        _ if whole.is_empty() && fraction.is_empty() => None,
        Some(exponent) if radix == 16 => {
            let exponent = exponent[..exponent.len() - suffix.len()].parse().ok();
            exponent.map(|exponent| hexadecimal_float(whole, fraction, exponent, ty))
        }
        _ if ty == Type::FLOAT => text.parse::<f32>().ok().map(f64::from),
        _ => text.parse().ok(),
    };
    Ok(Number::Float(value.ok_or("this is not a valid number")?, ty))
}

fn hexadecimal_float(whole: &str, fraction: &str, exponent: i32, ty: Type) -> f64 {
    let (precision, least_exponent) = if ty == Type::FLOAT { (24, -149) } else { (53, -1074) };
    let mut exponent = i64::from(exponent) - 4 * fraction.len() as i64;
    let mut mantissa = 0u128;
    for digit in whole.chars().chain(fraction.chars()).filter_map(|digit| digit.to_digit(16)) {
        if mantissa >> 100 == 0 {
            mantissa = mantissa << 4 | u128::from(digit);
        } else {
            // Digits this far down can only break a tie.
            mantissa |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let excess =
        (128 - i64::from(mantissa.leading_zeros()) - precision).max(least_exponent - exponent);
    if excess > 0 {
        let shift = excess.min(120);
        let is_odd = mantissa >> shift & 1;
        mantissa = (mantissa + (1 << (shift - 1)) - 1 + is_odd) >> shift;
        exponent += excess;
    }
    // In two steps, so that neither power leaves the range of normal numbers.
    let exponent = exponent.min(2000);
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    let value =
        mantissa as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
    if ty == Type::FLOAT { (value as f32).into() } else { value }
}

fn bad_suffix(suffix: &str) -> String {
    match suffix {
        "i" | "j" | "fi" | "if" | "iF" => "complex numbers are not supported".to_owned(),
        _ => format!("a number cannot end in `{suffix}`"),
    }
}

/// The type of a literal's elements, and what stands between its quotes.
pub fn split_quoted(text: &str) -> (Type, &str) {
    let opening = text.find(['"', '\'']).unwrap_or_default();
    let element = match &text[..opening] {
        "L" => Type::INT,
        "u" => Type::UNSIGNED_SHORT,
        "U" => Type::UNSIGNED,
        _ => Type::CHAR,
    };
    (element, &text[opening + 1..text.len() - 1])
}

/// The value and type of a character constant.
pub fn character(text: &str, warnings: &mut Vec<String>) -> Result<(i64, Type), String> {
    let (element, body) = split_quoted(text);
    let mut bytes = Vec::new();
    decode(body, element, &mut bytes, warnings)?;
    if bytes.len() > unit_bytes(element) {
        warnings.push(if body.chars().count() == 1 {
            format!("{text} does not fit in one `char`")
        } else {
            format!("{text} holds more than one character; a string takes double quotes")
        });
    }
    Ok(match (element, &bytes[..]) {
        (_, []) => return Err("this character constant is empty".to_owned()),
        (Type::CHAR, &[byte]) => ((byte as i8).into(), Type::INT),
        (Type::CHAR, _) => {
            (bytes.iter().fold(0i32, |value, &byte| value << 8 | i32::from(byte)).into(), Type::INT)
        }
        _ => {
            let last = &bytes[bytes.len() - unit_bytes(element)..];
            let value = last.iter().rev().fold(0u32, |value, &byte| value << 8 | u32::from(byte));
            (if element == Type::INT { (value as i32).into() } else { value.into() }, element)
        }
    })
}

pub fn unit_bytes(element: Type) -> usize {
    match element {
        Type::CHAR => 1,
        Type::UNSIGNED_SHORT => 2,
        _ => 4,
    }
}

/// Appends the bytes that the body of a literal stands for: UTF-8, UTF-16 or UTF-32.
pub fn decode(
    mut body: &str,
    element: Type,
    bytes: &mut Vec<u8>,
    warnings: &mut Vec<String>,
) -> Result<(), String> {
    let width = unit_bytes(element);
    while let Some(first) = body.chars().next() {
        body = &body[first.len_utf8()..];
        let piece = match first {
            '\\' => escape(&mut body, warnings)?,
            '\u{FFFD}' => {
                return Err("this literal is not valid UTF-8; save the file as UTF-8, or write \
                            the byte as an escape such as `\\xE9`"
                    .to_owned());
            }
            _ => Piece::Character(first),
        };
        match piece {
            Piece::Unit(unit) => {
                if unit >> (8 * width) != 0 {
                    warnings.push("this escape sequence is out of range".to_owned());
                }
                bytes.extend(&unit.to_le_bytes()[..width]);
            }
            Piece::Character(character) => match width {
                1 => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                2 => bytes.extend(
                    character.encode_utf16(&mut [0; 2]).iter().flat_map(|unit| unit.to_le_bytes()),
                ),
                _ => bytes.extend(u32::from(character).to_le_bytes()),
            },
        }
    }
    Ok(())
}

enum Piece {
    /// To be encoded.
    Character(char),
    /// The value of one element, as it stands.
    Unit(u64),
}

/// Reads what follows a backslash.
fn escape(body: &mut &str, warnings: &mut Vec<String>) -> Result<Piece, String> {
    let letter = body.chars().next().unwrap_or('\\');
    if !letter.is_digit(8) {
        *body = body.get(letter.len_utf8()..).unwrap_or_default();
    }
    let mut number = |radix: u32, most_digits: usize| {
        let digits = body.chars().take(most_digits).map_while(|digit| digit.to_digit(radix));
        let (value, count) = digits.fold((0u64, 0), |(value, count), digit| {
            (value.wrapping_mul(radix.into()) | u64::from(digit), count + 1)
        });
        *body = &body[count..];
        (value, count)
    };
    Ok(Piece::Character(match letter {
        '0'..='7' => return Ok(Piece::Unit(number(8, 3).0)),
        'x' => match number(16, usize::MAX) {
            (_, 0) => return Err("`\\x` needs hexadecimal digits after it".to_owned()),
            (value, _) => return Ok(Piece::Unit(value)),
        },
        'u' | 'U' => {
            let needed = if letter == 'u' { 4 } else { 8 };
            let (value, count) = number(16, needed);
            char::from_u32(value as u32).filter(|_| count == needed).ok_or_else(|| {
                format!("`\\{letter}` needs {needed} hexadecimal digits that name a character")
            })?
        }
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1B',
        'f' => '\x0C',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0B',
        '\\' | '\'' | '"' | '?' => letter,
        _ => {
            warnings.push(format!("unknown escape sequence `\\{letter}`"));
            letter
        }
    }))
}
