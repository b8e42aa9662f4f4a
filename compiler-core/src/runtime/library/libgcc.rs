//! What gcc and clang call for arithmetic that baseline x86-64 has no instruction for.

use std::ops::{Div, Mul};

use super::call::{Reply, Result};
use crate::runtime::{FaultKind, Process};

pub fn popcount(_: &mut Process, value: u64) -> Result<u64> {
    Ok(value.count_ones().into())
}

/// How many bits after the sign are the same as it.
pub fn redundant_sign_bits(_: &mut Process, value: i64) -> Result<u64> {
    Ok(u64::from((value ^ value >> 63).leading_zeros()) - 1)
}

/// By squaring, in libgcc's order, since that decides the rounding.
pub fn integer_power<Float>(_: &mut Process, mut base: Float, exponent: i32) -> Result<Float>
where
    Float: Copy + From<u8> + Mul<Output = Float> + Div<Output = Float>,
{
    let (mut result, mut bits) = (Float::from(1), exponent.unsigned_abs());
    while bits > 0 {
        result = if bits % 2 == 1 { result * base } else { result };
        (base, bits) = (base * base, bits / 2);
    }
    Ok(if exponent < 0 { Float::from(1) / result } else { result })
}

fn quotient_and_remainder(is_signed: bool, left: u128, right: u128) -> Result<[u128; 2]> {
    let (signed_left, signed_right) = (left.cast_signed(), right.cast_signed());
    Ok(match is_signed {
        _ if right == 0 => return Err(FaultKind::DivisionByZero.into()),
        true => [signed_left.wrapping_div(signed_right), signed_left.wrapping_rem(signed_right)]
            .map(i128::cast_unsigned),
        false => [left / right, left % right],
    })
}

pub fn divide<const SIGNED: bool>(_: &mut Process, left: u128, right: u128) -> Result<u128> {
    Ok(quotient_and_remainder(SIGNED, left, right)?[0])
}

pub fn remainder<const SIGNED: bool>(_: &mut Process, left: u128, right: u128) -> Result<u128> {
    Ok(quotient_and_remainder(SIGNED, left, right)?[1])
}

pub fn divide_with_remainder<const SIGNED: bool>(
    process: &mut Process,
    left: u128,
    right: u128,
    remainder_address: u64,
) -> Result<u128> {
    let [quotient, remainder] = quotient_and_remainder(SIGNED, left, right)?;
    process.write_unless_null(remainder_address, &remainder.to_le_bytes()).map(|()| quotient)
}

/// Between 128-bit integers and floats.
pub fn convert<From, To: Into<Reply>>(
    conversion: fn(From) -> To,
) -> impl Fn(&mut Process, From) -> Result<To> {
    move |_, value| Ok(conversion(value))
}
