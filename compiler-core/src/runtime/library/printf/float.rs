//! The digits that `printf` gives a finite double that is not negative.
//!
//! Rust's formatting rounds the exact decimal value to nearest, ties to even, as glibc does.

/// No double has more digits than this after the point, so any further ones are zeros.
const MOST_DIGITS: usize = 1100;

/// `style` is one of `aefg`. The `0x` of `a` is left to the caller.
pub fn format(value: f64, style: u8, precision: Option<usize>, keep_point: bool) -> String {
    let digits = precision.unwrap_or(6);
    let (mut number, suffix) = match style {
        b'a' => hexadecimal(value, precision),
        b'e' => with_suffix(scientific(value, digits)),
        b'f' => (fixed(value, digits), String::new()),
        _ => shortest_style(value, digits.max(1), keep_point),
    };
    if keep_point && !number.contains('.') {
        number.push('.');
    }
    number + &suffix
}

fn fixed(value: f64, digits: usize) -> String {
    let exact = digits.min(MOST_DIGITS);
    format!("{value:.exact$}") + &"0".repeat(digits - exact)
}

fn scientific(value: f64, digits: usize) -> (String, i64) {
    let exact = digits.min(MOST_DIGITS);
    let text = format!("{value:.exact$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    (mantissa.to_owned() + &"0".repeat(digits - exact), exponent.parse().unwrap_or_default())
}

fn with_suffix((mantissa, exponent): (String, i64)) -> (String, String) {
    (mantissa, format!("e{exponent:+03}"))
}

fn shortest_style(value: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (mantissa, exponent) = scientific(value, significant - 1);
    let (mut number, suffix) = if (-4..significant as i64).contains(&exponent) {
        (fixed(value, (significant as i64 - 1 - exponent) as usize), String::new())
    } else {
        with_suffix((mantissa, exponent))
    };
    // Where rounding carries a number over into the other style, glibc drops the zeros anyway.
    let has_carried = exponent == significant as i64 && scientific(value, 17).1 < exponent;
    if (!keep_zeros || has_carried) && number.contains('.') {
        number.truncate(number.trim_end_matches('0').trim_end_matches('.').len());
    }
    (number, suffix)
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_BITS: usize = 52;
    let (biased_exponent, fraction) =
        (value.to_bits() >> FRACTION_BITS, value.to_bits() % (1 << FRACTION_BITS));
    let significand = fraction | u64::from(biased_exponent > 0) << FRACTION_BITS;
    let exponent = if value == 0.0 { 0 } else { biased_exponent.max(1) as i64 - 1023 };

    let needed =
        (FRACTION_BITS - (fraction.trailing_zeros() as usize).min(FRACTION_BITS)).div_ceil(4);
    let digits = precision.unwrap_or(needed);
    let exact = digits.min(FRACTION_BITS / 4);
    // The significand has 53 bits, so a double holds the quotient exactly.
    let rounded = (significand as f64 / (1u64 << (FRACTION_BITS - 4 * exact)) as f64)
        .round_ties_even() as u64;
    let mut number = format!("{rounded:0width$x}", width = exact + 1) + &"0".repeat(digits - exact);
    if digits > 0 {
        number.insert(1, '.');
    }
    (number, format!("p{exponent:+}"))
}
