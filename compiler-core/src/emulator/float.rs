//! SSE arithmetic on the bits of floats and doubles.
//!
//! Rust leaves the sign and payload of a NaN result open, and wasm hosts differ. So the host
//! computes only ordinary results, and NaNs are chosen here by the processor's rules.

use std::cmp::Ordering;

use super::flags::{CARRY, Flags, PARITY, ZERO};
use super::integer::Width;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Minimum,
    Maximum,
    /// Of the second operand.
    SquareRoot,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    TowardsZero,
    ToNearest,
}

impl Precision {
    #[inline(always)]
    pub fn width(self) -> Width {
        match self {
            Self::Single => Width::Dword,
            Self::Double => Width::Qword,
        }
    }

    fn fraction_bits(self) -> u32 {
        match self {
            Self::Single => f32::MANTISSA_DIGITS - 1,
            Self::Double => f64::MANTISSA_DIGITS - 1,
        }
    }

    #[inline(always)]
    fn value(self, bits: u64) -> f64 {
        match self {
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    #[inline(always)]
    fn round(self, value: f64) -> u64 {
        match self {
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        }
    }

    /// Floats are computed as doubles. A double has more than twice their digits, so rounding
    /// twice gives the same result as rounding once.
    #[inline(always)]
    pub fn calculate(self, operation: Arithmetic, left_bits: u64, right_bits: u64) -> u64 {
        let (left, right) = (self.value(left_bits), self.value(right_bits));
        let result = match operation {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => left / right,
            Arithmetic::SquareRoot => right.sqrt(),
            Arithmetic::Minimum => return if left < right { left_bits } else { right_bits },
            Arithmetic::Maximum => return if left > right { left_bits } else { right_bits },
        };
        match (result.is_nan(), operation) {
            (false, _) => self.round(result),
            (true, Arithmetic::SquareRoot) => self.choose_nan(right_bits, right_bits),
            (true, _) => self.choose_nan(left_bits, right_bits),
        }
    }

    /// The first operand that is a NaN, made quiet; else the default NaN, which is negative.
    #[cold]
    fn choose_nan(self, left: u64, right: u64) -> u64 {
        let operand = [left, right].into_iter().find(|&bits| self.value(bits).is_nan());
        operand.unwrap_or(self.round(f64::NEG_INFINITY)) | 1 << (self.fraction_bits() - 1)
    }

    #[inline(always)]
    pub fn compare(self, left: u64, right: u64) -> Flags {
        Flags::exactly(match self.value(left).partial_cmp(&self.value(right)) {
            Some(Ordering::Greater) => 0,
            Some(Ordering::Less) => CARRY,
            Some(Ordering::Equal) => ZERO,
            None => CARRY | ZERO | PARITY,
        })
    }

    /// All ones if the predicate of a `cmpss` or its kin holds, else zero. Bit 2 negates the
    /// predicate, and bit 3 its answer for NaNs.
    pub fn compare_to_mask(self, predicate: u8, left: u64, right: u64) -> u64 {
        let (left, right) = (self.value(left), self.value(right));
        let is_unordered = left.is_nan() || right.is_nan();
        let holds = match predicate & 3 {
            0 => left == right,
            1 => left < right,
            2 => left <= right,
            _ => is_unordered,
        };
        if holds ^ (predicate & 4 != 0) ^ (is_unordered && predicate & 8 != 0) {
            u64::MAX
        } else {
            0
        }
    }

    #[inline(always)]
    pub fn round_integer(self, value: i64) -> u64 {
        match self {
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => (value as f64).to_bits(),
        }
    }

    /// What does not fit, or is a NaN, becomes the least integer.
    #[inline(always)]
    pub fn to_integer(self, rounding: Rounding, width: Width, bits: u64) -> u64 {
        let value = match rounding {
            Rounding::TowardsZero => self.value(bits),
            Rounding::ToNearest => self.value(bits).round_ties_even(),
        };
        let least = 1u64 << (width.bits() - 1);
        if value.abs() < least as f64 { value as i64 as u64 } else { least }
    }

    pub fn convert(self, target: Precision, bits: u64) -> u64 {
        let value = self.value(bits);
        if !value.is_nan() {
            return target.round(value);
        }
        let is_negative = self.width().sign_extend(bits) < 0;
        let infinity = target.round(if is_negative { f64::NEG_INFINITY } else { f64::INFINITY });
        let quiet_payload = bits << (64 - self.fraction_bits()) | 1 << 63;
        infinity | quiet_payload >> (64 - target.fraction_bits())
    }
}
