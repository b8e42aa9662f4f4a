//! `<math.h>`: what glibc does around the arithmetic, which is to set `errno` and choose the NaN.
//!
//! The arithmetic is pxfm's or libm's, function by function whichever agrees with glibc more
//! often; `table` makes the choice. Neither calls the host's library, so every host agrees.

use std::num::FpCategory;

use super::call::{Parameter, Reply, Result};
use super::errno::Errno;
use crate::runtime::Process;

/// `float` or `double`.
pub trait Real: Parameter + Copy + Into<f64> + Into<Reply> {
    const POSITIVE_NAN: Self;
    const NEGATIVE_NAN: Self;
    fn bytes(self) -> Vec<u8>;
    fn category(self) -> FpCategory;
}

macro_rules! real {
    ($type:ty, $quiet_nan:literal) => {
        impl Real for $type {
            const POSITIVE_NAN: Self = Self::from_bits($quiet_nan);
            const NEGATIVE_NAN: Self = -Self::POSITIVE_NAN;
            fn bytes(self) -> Vec<u8> {
                self.to_le_bytes().into()
            }
            fn category(self) -> FpCategory {
                self.classify()
            }
        }
    };
}

real!(f32, 0x7fc0_0000);
real!(f64, 0x7ff8_0000_0000_0000);

/// How a function's errors differ from the usual: a NaN from a domain error is negative, as the
/// processor's own is, and an infinite result from finite arguments is a range error.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Errors {
    Usual,
    PositiveNan,
    /// A zero from finite arguments, the first of which is not zero, is a range error too.
    Underflows,
    /// It never sets `errno`.
    Silent,
}

fn finish<Float: Real>(
    process: &mut Process,
    errors: Errors,
    arguments: &[Float],
    result: Float,
) -> Result<Float> {
    use FpCategory::{Infinite, Nan, Zero};
    let find =
        |category| arguments.iter().copied().find(|argument| argument.category() == category);
    match (result.category(), find(Nan), find(Infinite)) {
        (Nan, Some(argument), _) => Ok(argument),
        (Nan, None, _) if errors == Errors::Silent => Ok(Float::NEGATIVE_NAN),
        _ if errors == Errors::Silent => Ok(result),
        (Nan, None, _) if errors == Errors::PositiveNan => {
            process.fail(Errno::Domain, Float::POSITIVE_NAN)
        }
        (Nan, None, _) => process.fail(Errno::Domain, Float::NEGATIVE_NAN),
        (Infinite, None, None) => process.fail(Errno::Range, result),
        (Zero, None, None) if errors == Errors::Underflows && arguments[0].category() != Zero => {
            process.fail(Errno::Range, result)
        }
        _ => Ok(result),
    }
}

pub fn unary<Float: Real>(
    errors: Errors,
    function: fn(Float) -> Float,
) -> impl Fn(&mut Process, Float) -> Result<Float> {
    move |process, value| finish(process, errors, &[value], function(value))
}

pub fn binary<Float: Real>(
    errors: Errors,
    function: fn(Float, Float) -> Float,
) -> impl Fn(&mut Process, Float, Float) -> Result<Float> {
    move |process, left, right| finish(process, errors, &[left, right], function(left, right))
}

/// libm does not notice every argument below 1.
pub fn acosh<Float: Real>(
    function: fn(Float) -> Float,
) -> impl Fn(&mut Process, Float) -> Result<Float> {
    move |process, value| {
        let is_in_domain = Into::<f64>::into(value) >= 1.0;
        finish(
            process,
            Errors::Usual,
            &[value],
            if is_in_domain { function(value) } else { Float::NEGATIVE_NAN },
        )
    }
}

/// For a function that reports no errors.
pub fn exact<Float: Real>(
    function: fn(Float) -> Float,
) -> impl Fn(&mut Process, Float) -> Result<Float> {
    move |_, value| Ok(function(value))
}

pub fn copysign<Float: Real>(
    function: fn(Float, Float) -> Float,
) -> impl Fn(&mut Process, Float, Float) -> Result<Float> {
    move |_, magnitude, sign| Ok(function(magnitude, sign))
}

pub fn fma<Float: Real>(
    function: fn(Float, Float, Float) -> Float,
) -> impl Fn(&mut Process, Float, Float, Float) -> Result<Float> {
    move |process, left, right, addend| {
        finish(process, Errors::Silent, &[left, right, addend], function(left, right, addend))
    }
}

/// `ldexp`, `scalbn` and `scalbln`.
pub fn scale<Float: Real, Exponent: Into<i64>>(
    function: fn(Float, i32) -> Float,
) -> impl Fn(&mut Process, Float, Exponent) -> Result<Float> {
    move |process, value, exponent| {
        let exponent = exponent.into().clamp(-100_000, 100_000) as i32;
        finish(process, Errors::Underflows, &[value], function(value, exponent))
    }
}

pub fn frexp<Float: Real>(
    function: fn(Float) -> (Float, i32),
) -> impl Fn(&mut Process, Float, u64) -> Result<Float> {
    move |process, value, result| {
        let (fraction, exponent) = function(value);
        process.write(result, &exponent.to_le_bytes()).map(|()| fraction)
    }
}

pub fn modf<Float: Real>(
    function: fn(Float) -> (Float, Float),
) -> impl Fn(&mut Process, Float, u64) -> Result<Float> {
    move |process, value, result| {
        let (fraction, whole) = function(value);
        process.write(result, &whole.bytes()).map(|()| fraction)
    }
}

pub fn remquo<Float: Real>(
    function: fn(Float, Float) -> (Float, i32),
) -> impl Fn(&mut Process, Float, Float, u64) -> Result<Float> {
    move |process, dividend, divisor, result| {
        let (remainder, quotient) = function(dividend, divisor);
        process.write(result, &(quotient % 8).to_le_bytes())?;
        finish(process, Errors::Silent, &[dividend, divisor], remainder)
    }
}

pub fn sincos<Float: Real>(
    functions: [fn(Float) -> Float; 2],
) -> impl Fn(&mut Process, Float, u64, u64) -> Result<()> {
    move |process, angle, sine, cosine| {
        for (function, result) in functions.into_iter().zip([sine, cosine]) {
            let value = unary(Errors::Usual, function)(process, angle)?;
            process.write(result, &value.bytes())?;
        }
        Ok(())
    }
}

/// `lrint` and `lround`. What does not fit becomes the least `long`.
pub fn to_long<Float: Real>(round: fn(f64) -> f64) -> impl Fn(&mut Process, Float) -> Result<i64> {
    move |_, value| {
        let rounded = round(value.into());
        Ok(if rounded.abs() < i64::MAX as f64 { rounded as i64 } else { i64::MIN })
    }
}

pub fn logb(value: f64) -> f64 {
    match value.classify() {
        FpCategory::Zero => f64::NEG_INFINITY,
        FpCategory::Nan | FpCategory::Infinite => value.abs(),
        _ => libm::ilogb(value).into(),
    }
}

pub fn ilogb<Float: Real>(process: &mut Process, value: Float) -> Result<i32> {
    match libm::ilogb(value.into()) {
        exponent @ (i32::MIN | i32::MAX) => process.fail(Errno::Domain, exponent),
        exponent => Ok(exponent),
    }
}

pub fn fpclassify<Float: Real>(_: &mut Process, value: Float) -> Result<i32> {
    Ok(match value.category() {
        FpCategory::Nan => 0,
        FpCategory::Infinite => 1,
        FpCategory::Zero => 2,
        FpCategory::Subnormal => 3,
        FpCategory::Normal => 4,
    })
}

pub fn test(holds: fn(f64) -> bool) -> impl Fn(&mut Process, f64) -> Result<bool> {
    move |_, value| Ok(holds(value))
}

pub fn isinf(_: &mut Process, value: f64) -> Result<i32> {
    Ok(if value.is_infinite() { value.signum() as i32 } else { 0 })
}
