//! Integer arithmetic with its flags, at every width.
//!
//! The functions take the operation and the width as values and are always inlined, so that each
//! arm of the fast loop gets a copy with both folded away.

use super::flags::{ADJUST, CARRY, Flags, OVERFLOW, Origin, ZERO, flag_if};
use crate::runtime::{BadAccess, FaultKind, Memory};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    Byte = 8,
    Word = 16,
    Dword = 32,
    Qword = 64,
}

impl Width {
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self as u32
    }

    #[inline(always)]
    pub fn bytes(self) -> u64 {
        self as u64 / 8
    }

    #[inline(always)]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    #[inline(always)]
    pub fn truncate(self, value: u64) -> u64 {
        value & self.mask()
    }

    #[inline(always)]
    pub fn sign_extend(self, value: u64) -> i64 {
        (value << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    /// The bits of a count that shifts and rotations heed.
    #[inline(always)]
    fn shift_count(self, count: u64) -> u64 {
        count & if self == Self::Qword { 63 } else { 31 }
    }

    #[inline(always)]
    pub fn load(self, memory: &Memory, address: u64) -> Result<u64, BadAccess> {
        Ok(match self {
            Self::Byte => u8::from_le_bytes(memory.load(address)?).into(),
            Self::Word => u16::from_le_bytes(memory.load(address)?).into(),
            Self::Dword => u32::from_le_bytes(memory.load(address)?).into(),
            Self::Qword => memory.load_u64(address)?,
        })
    }

    #[inline(always)]
    pub fn store(self, memory: &mut Memory, address: u64, value: u64) -> Result<(), BadAccess> {
        match self {
            Self::Byte => memory.store(address, [value as u8]),
            Self::Word => memory.store(address, (value as u16).to_le_bytes()),
            Self::Dword => memory.store(address, (value as u32).to_le_bytes()),
            Self::Qword => memory.store_u64(address, value),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binary {
    Add,
    AddWithCarry,
    Subtract,
    SubtractWithBorrow,
    And,
    Or,
    Xor,
    Multiply,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    RotateLeft,
    RotateRight,
}

impl Binary {
    /// The result's bits above `width` are arbitrary, and those of the operands are ignored.
    #[inline(always)]
    pub fn apply(self, flags: &mut Flags, width: Width, left: u64, right: u64) -> u64 {
        let count = width.shift_count(right);
        let logical = |result| (result, Flags::of_result(width, result));
        let after = |origin, right| Flags::after(origin, width, left, right);
        let result;
        (result, *flags) = match self {
            Self::Add => (left.wrapping_add(right), after(Origin::Add, right)),
            Self::Subtract => (left.wrapping_sub(right), after(Origin::Subtract, right)),
            Self::Multiply => (left.wrapping_mul(right), after(Origin::Multiply, right)),
            Self::And => logical(left & right),
            Self::Or => logical(left | right),
            Self::Xor => logical(left ^ right),
            Self::AddWithCarry => with_carry(1, flags.carry(), width, left, right),
            Self::SubtractWithBorrow => with_carry(-1, flags.carry(), width, left, right),
            // A shift or rotation by nothing leaves the flags alone.
            _ if count == 0 => return left,
            Self::ShiftLeft => (left << count, after(Origin::ShiftLeft, count)),
            Self::ShiftRight => (width.truncate(left) >> count, after(Origin::ShiftRight, count)),
            Self::ShiftRightSigned => {
                ((width.sign_extend(left) >> count) as u64, after(Origin::ShiftRightSigned, count))
            }
            Self::RotateLeft | Self::RotateRight => {
                return rotate(self == Self::RotateLeft, flags, width, left, count as u32);
            }
        };
        result
    }
}

/// `left + direction * (right + carry)`.
fn with_carry(direction: i128, carry: bool, width: Width, left: u64, right: u64) -> (u64, Flags) {
    let exact = |left: i128, right: i128| left + direction * (right + i128::from(carry));
    let unsigned = exact(width.truncate(left).into(), width.truncate(right).into());
    let signed = exact(width.sign_extend(left).into(), width.sign_extend(right).into());
    let result = width.truncate(unsigned as u64);
    let mut flags = Flags::of_result(width, result);
    let values = flag_if(unsigned != result.into(), CARRY)
        | flag_if(signed != width.sign_extend(result).into(), OVERFLOW)
        | flag_if((left ^ right ^ result) & 0x10 != 0, ADJUST);
    flags.force(CARRY | OVERFLOW | ADJUST, values);
    (result, flags)
}

#[inline(always)]
fn rotate(leftwards: bool, flags: &mut Flags, width: Width, value: u64, count: u32) -> u64 {
    let count = if leftwards { count } else { count.wrapping_neg() };
    let result = match width {
        Width::Byte => (value as u8).rotate_left(count).into(),
        Width::Word => (value as u16).rotate_left(count).into(),
        Width::Dword => (value as u32).rotate_left(count).into(),
        Width::Qword => value.rotate_left(count),
    };
    let bit = |position: u32| result >> position & 1 != 0;
    let top = bit(width.bits() - 1);
    let (carry, other) = if leftwards { (bit(0), bit(0)) } else { (top, bit(width.bits() - 2)) };
    flags.force(CARRY | OVERFLOW, flag_if(carry, CARRY) | flag_if(top != other, OVERFLOW));
    result
}

/// The carry flag takes part as one more bit, above the others.
pub fn rotate_through_carry(
    leftwards: bool,
    flags: &mut Flags,
    width: Width,
    value: u64,
    count: u64,
) -> u64 {
    let bits = width.bits() + 1;
    let count = width.shift_count(count) as u32 % bits;
    if count == 0 {
        return value;
    }
    let count = if leftwards { count } else { bits - count };
    let ring = u128::from(flags.carry()) << width.bits() | u128::from(value);
    let rotated = ring << count | ring >> (bits - count);
    let sign_changed = width.sign_extend(value ^ rotated as u64) < 0;
    let carry = rotated >> width.bits() & 1 != 0;
    flags.force(CARRY | OVERFLOW, flag_if(carry, CARRY) | flag_if(sign_changed, OVERFLOW));
    rotated as u64
}

/// Shifts the first value, and brings in bits of the second.
pub fn shift_double(
    leftwards: bool,
    flags: &mut Flags,
    width: Width,
    (value, filler): (u64, u64),
    count: u64,
) -> u64 {
    let count = width.shift_count(count) as u32;
    if count == 0 {
        return value;
    }
    let rest = width.bits() - count;
    let (result, last_out) = match leftwards {
        true => (value << count | filler >> rest, value >> rest),
        false => (value >> count | filler << rest, value >> (count - 1)),
    };
    *flags = Flags::of_result(width, result);
    let sign_changed = width.sign_extend(value ^ result) < 0;
    flags.force(
        CARRY | OVERFLOW,
        flag_if(last_out & 1 != 0, CARRY) | flag_if(sign_changed, OVERFLOW),
    );
    result
}

pub fn trailing_zeros(width: Width, value: u64) -> (u32, u8) {
    count_of_zeros(value.trailing_zeros().min(width.bits()), value)
}

pub fn leading_zeros(width: Width, value: u64) -> (u32, u8) {
    count_of_zeros(value.leading_zeros() - (64 - width.bits()), value)
}

fn count_of_zeros(count: u32, value: u64) -> (u32, u8) {
    (count, flag_if(value == 0, CARRY) | flag_if(count == 0, ZERO))
}

pub fn ones(_: Width, value: u64) -> (u32, u8) {
    (value.count_ones(), flag_if(value == 0, ZERO))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unary {
    Not,
    Negate,
    Increment,
    Decrement,
    SwapBytes,
}

impl Unary {
    #[inline(always)]
    pub fn apply(self, flags: &mut Flags, width: Width, value: u64) -> u64 {
        match self {
            Self::Not => !value,
            Self::Negate => Binary::Subtract.apply(flags, width, 0, value),
            Self::Increment => step_keeping_carry(Binary::Add, flags, width, value),
            Self::Decrement => step_keeping_carry(Binary::Subtract, flags, width, value),
            Self::SwapBytes => value.swap_bytes() >> (64 - width.bits()),
        }
    }
}

#[inline(always)]
fn step_keeping_carry(operation: Binary, flags: &mut Flags, width: Width, value: u64) -> u64 {
    let carry = flags.carry();
    let result = operation.apply(flags, width, value, 1);
    flags.force(CARRY, flag_if(carry, CARRY));
    result
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signedness {
    Signed,
    Unsigned,
}

/// The low and the high half of a product of twice the width.
#[inline(always)]
pub fn multiply_wide(
    signedness: Signedness,
    flags: &mut Flags,
    width: Width,
    left: u64,
    right: u64,
) -> (u64, u64) {
    let extend = |value: u64| match signedness {
        Signedness::Signed => width.sign_extend(value) as u128,
        Signedness::Unsigned => width.truncate(value).into(),
    };
    let product = extend(left).wrapping_mul(extend(right));
    *flags = Flags::exactly(flag_if(product != extend(product as u64), CARRY | OVERFLOW));
    (product as u64, (product >> width.bits()) as u64)
}

/// The quotient and the remainder of `high:low`.
#[inline(always)]
pub fn divide(
    signedness: Signedness,
    width: Width,
    (low, high): (u64, u64),
    divisor: u64,
) -> Result<(u64, u64), FaultKind> {
    let (low, high, divisor) = (width.truncate(low), width.truncate(high), width.truncate(divisor));
    if divisor == 0 {
        return Err(FaultKind::DivisionByZero);
    }
    // Compiled code divides a number of one width, extended. That spares the 128-bit division.
    if signedness == Signedness::Unsigned && high == 0 {
        return Ok((low / divisor, low % divisor));
    }
    let (dividend, signed_divisor) = (width.sign_extend(low), width.sign_extend(divisor));
    let is_extended = width.sign_extend(high) == dividend >> 63;
    if signedness == Signedness::Signed && is_extended && signed_divisor != -1 {
        return Ok(((dividend / signed_divisor) as u64, (dividend % signed_divisor) as u64));
    }
    divide_wide(signedness, width, (low, high), divisor).ok_or(FaultKind::DivisionOverflow)
}

#[inline(never)]
fn divide_wide(
    signedness: Signedness,
    width: Width,
    (low, high): (u64, u64),
    divisor: u64,
) -> Option<(u64, u64)> {
    if signedness == Signedness::Unsigned {
        let dividend = u128::from(high) << width.bits() | u128::from(low);
        let (quotient, remainder) =
            (dividend / u128::from(divisor), dividend % u128::from(divisor));
        return (quotient <= width.mask().into()).then_some((quotient as u64, remainder as u64));
    }
    let dividend = i128::from(width.sign_extend(high)) << width.bits() | i128::from(low);
    let divisor = i128::from(width.sign_extend(divisor));
    let quotient = dividend.checked_div(divisor)?;
    let fits = quotient == width.sign_extend(quotient as u64).into();
    fits.then_some((quotient as u64, (dividend % divisor) as u64))
}
