//! Arithmetic on the lanes of vectors, and moves between lanes.
//!
//! A type argument gives the lanes' size and signedness. Most 256-bit instructions do to each half
//! what their 128-bit form does, so most functions here take halves. Those with one operand use
//! the right one.

use super::float::{Arithmetic, Precision, Rounding};
use super::integer::Width;

/// The low and the high 128 bits of a `ymm` register.
pub type Wide = [u128; 2];

#[inline(always)]
pub fn from_bytes(bytes: [u8; 32]) -> Wide {
    std::array::from_fn(|half| u128::from_le_bytes(bytes.as_chunks().0[half]))
}

#[inline(always)]
pub fn to_bytes(value: Wide) -> [u8; 32] {
    let mut bytes = [0; 32];
    bytes.copy_from_slice(value.map(u128::to_le_bytes).as_flattened());
    bytes
}

/// From the left and right operands and the immediate to the result.
pub type Halfwise = fn(u128, u128, u8) -> u128;
pub type Crosswise = fn(Wide, Wide, u8) -> Wide;

/// A lane's value is an `i64`, which for a `u64` is its bits.
pub trait Lane {
    const BITS: usize;
    const COUNT: usize = 128 / Self::BITS;
    const RANGE: (i64, i64);
    /// The lane that is the low bits of `word`.
    fn wrap(word: u64) -> i64;
}

macro_rules! lanes {
    ($($type:ty)*) => {$(
        impl Lane for $type {
            const BITS: usize = Self::BITS as usize;
            const RANGE: (i64, i64) = (Self::MIN as i64, Self::MAX as i64);
            #[inline(always)]
            fn wrap(word: u64) -> i64 {
                word as Self as i64
            }
        }
    )*};
}

lanes!(i8 u8 i16 u16 i32 u32 i64 u64);

/// This and `build` shift 64 bits at a time, since WebAssembly makes a call to shift 128.
#[inline(always)]
fn lane<Type: Lane>(vector: u128, index: usize) -> i64 {
    let word = if index < Type::COUNT / 2 { vector as u64 } else { (vector >> 64) as u64 };
    Type::wrap(word >> (index * Type::BITS % 64))
}

#[inline(always)]
fn wide_lane<Type: Lane>(vector: Wide, index: usize) -> i64 {
    lane::<Type>(vector[index / Type::COUNT], index % Type::COUNT)
}

/// The vector whose lanes are the low bits of what `value_at` gives for their indices.
#[inline(always)]
fn build<Type: Lane>(value_at: impl Fn(usize) -> i64) -> u128 {
    let mask = u64::MAX >> (64 - Type::BITS);
    let (mut low, mut high) = (0, 0);
    // The page is optimized for size, which unrolls no loop, and four lanes are the commonest.
    if Type::COUNT == 4 {
        low = value_at(0) as u64 & mask | (value_at(1) as u64) << 32;
        high = value_at(2) as u64 & mask | (value_at(3) as u64) << 32;
    } else {
        for index in 0..Type::COUNT / 2 {
            low |= (value_at(index) as u64 & mask) << (index * Type::BITS);
            high |= (value_at(Type::COUNT / 2 + index) as u64 & mask) << (index * Type::BITS);
        }
    }
    u128::from(high) << 64 | u128::from(low)
}

#[inline(always)]
fn build_wide<Type: Lane>(value_at: impl Fn(usize) -> i64) -> Wide {
    [0, Type::COUNT].map(|first| build::<Type>(|index| value_at(first + index)))
}

#[inline(always)]
fn zip<Type: Lane>(left: u128, right: u128, combine: impl Fn(i64, i64) -> i64) -> u128 {
    build::<Type>(|index| combine(lane::<Type>(left, index), lane::<Type>(right, index)))
}

macro_rules! lanewise {
    ($($name:ident => $combine:expr,)*) => {$(
        pub fn $name<Type: Lane>(left: u128, right: u128, _: u8) -> u128 {
            zip::<Type>(left, right, $combine)
        }
    )*};
}

lanewise! {
    add => i64::wrapping_add,
    subtract => i64::wrapping_sub,
    multiply => i64::wrapping_mul,
    multiply_high => |left, right| (left * right) >> Type::BITS,
    add_saturating => |left, right| saturate::<Type>(left + right),
    subtract_saturating => |left, right| saturate::<Type>(left - right),
    average => |left, right| (left + right + 1) / 2,
    minimum => i64::min,
    maximum => i64::max,
    equal => |left, right| -i64::from(left == right),
    greater => |left, right| -i64::from(left > right),
}

fn saturate<Type: Lane>(value: i64) -> i64 {
    value.clamp(Type::RANGE.0, Type::RANGE.1)
}

/// `psadbw`
pub fn sum_of_differences(left: u128, right: u128, _: u8) -> u128 {
    let difference = |index| (lane::<u8>(left, index) - lane::<u8>(right, index)).abs();
    build::<u64>(|index| (8 * index..8 * index + 8).map(difference).sum())
}

/// `pmuludq`
pub fn multiply_even(left: u128, right: u128, _: u8) -> u128 {
    build::<u64>(|index| lane::<u32>(left, 2 * index).wrapping_mul(lane::<u32>(right, 2 * index)))
}

/// `pmaddwd`
pub fn multiply_and_add_pairs(left: u128, right: u128, _: u8) -> u128 {
    let product = |index| lane::<i16>(left, index) * lane::<i16>(right, index);
    build::<i32>(|index| product(2 * index) + product(2 * index + 1))
}

/// The lanes' signedness decides what a shift to the right brings in.
pub fn shift<Type: Lane, const LEFTWARDS: bool>(_: u128, value: u128, count: u8) -> u128 {
    build::<Type>(|index| match (lane::<Type>(value, index), count.into()) {
        (value, count) if LEFTWARDS => value.unbounded_shl(count),
        (value, count) if Type::RANGE.0 < 0 => value.unbounded_shr(count),
        (bits, count) => (bits as u64).unbounded_shr(count) as i64,
    })
}

/// Shifts all lanes by the low 64 bits of `count`.
pub fn shift_by_vector<Type: Lane, const LEFTWARDS: bool>(value: Wide, count: Wide, _: u8) -> Wide {
    value.map(|half| shift::<Type, LEFTWARDS>(0, half, (count[0] as u64).min(64) as u8))
}

pub fn shift_bytes_left(_: u128, value: u128, count: u8) -> u128 {
    value.unbounded_shl(8 * u32::from(count))
}

pub fn shift_bytes_right(_: u128, value: u128, count: u8) -> u128 {
    value.unbounded_shr(8 * u32::from(count))
}

/// Takes lanes from the operands in turn, from their low or their high 64 bits.
pub fn interleave<Type: Lane, const HIGH: bool>(left: u128, right: u128, _: u8) -> u128 {
    let first = if HIGH { Type::COUNT / 2 } else { 0 };
    build::<Type>(|index| lane::<Type>([left, right][index % 2], first + index / 2))
}

/// Narrows the lanes of both operands, holding each at the end of the new range.
pub fn pack<From: Lane, To: Lane>(left: u128, right: u128, _: u8) -> u128 {
    build::<To>(|index| saturate::<To>(wide_lane::<From>([left, right], index)))
}

/// Two bits of an immediate choose among four lanes.
fn choice(order: u8, index: usize) -> usize {
    usize::from(order) >> (2 * index) & 3
}

/// `shufps`
pub fn shuffle_two(left: u128, right: u128, order: u8) -> u128 {
    build::<u32>(
        #[inline(always)]
        |index| lane::<u32>([left, right][index / 2], choice(order, index)),
    )
}

/// `pshufd`
pub fn shuffle(_: u128, value: u128, order: u8) -> u128 {
    shuffle_two(value, value, order)
}

/// `pshuflw` and `pshufhw`: reorders the four words from `FIRST` on.
pub fn shuffle_words<const FIRST: usize>(_: u128, value: u128, order: u8) -> u128 {
    let source =
        |index: usize| if index & 4 == FIRST { FIRST + choice(order, index % 4) } else { index };
    build::<u16>(|index| lane::<u16>(value, source(index)))
}

/// `shufpd`
pub fn shuffle_doubles(left: Wide, right: Wide, order: u8) -> Wide {
    build_wide::<u64>(|index| {
        lane::<u64>([left, right][index % 2][index / 2], usize::from(order) >> index & 1)
    })
}

/// `vpermq`
pub fn permute(_: Wide, value: Wide, order: u8) -> Wide {
    build_wide::<u64>(|index| wide_lane::<u64>(value, choice(order, index)))
}

pub fn broadcast<Type: Lane>(_: Wide, value: Wide, _: u8) -> Wide {
    build_wide::<Type>(|_| lane::<Type>(value[0], 0))
}

pub fn extend<From: Lane, To: Lane>(_: Wide, value: Wide, _: u8) -> Wide {
    build_wide::<To>(|index| lane::<From>(value[0], index))
}

pub fn extract_half(_: Wide, value: Wide, index: u8) -> Wide {
    [value[usize::from(index % 2)], 0]
}

pub fn insert_half(mut vector: Wide, value: Wide, index: u8) -> Wide {
    vector[usize::from(index % 2)] = value[0];
    vector
}

pub fn extract_word(_: u128, vector: u128, index: u8) -> u128 {
    lane::<u16>(vector, usize::from(index % 8)) as u128
}

pub fn insert_word(vector: u128, value: u128, place: u8) -> u128 {
    build::<u16>(|index| {
        if index == usize::from(place % 8) { value as i64 } else { lane::<u16>(vector, index) }
    })
}

/// `pmovmskb`, `movmskps` and `movmskpd`
pub fn sign_bits<Type: Lane>(_: Wide, value: Wide, _: u8) -> Wide {
    [
        (0..2 * Type::COUNT)
            .map(|index| u128::from(wide_lane::<Type>(value, index) < 0) << index)
            .sum(),
        0,
    ]
}

/// Lanes of floats are `u32`, and lanes of doubles `u64`.
#[inline(always)]
fn precision<Type: Lane>() -> Precision {
    if Type::BITS == 32 { Precision::Single } else { Precision::Double }
}

macro_rules! float_lanewise {
    ($($name:ident => $operation:ident,)*) => {$(
        pub fn $name<Type: Lane>(left: u128, right: u128, _: u8) -> u128 {
            zip::<Type>(left, right, |left, right| {
                precision::<Type>().calculate(Arithmetic::$operation, left as u64, right as u64) as i64
            })
        }
    )*};
}

float_lanewise! {
    float_add => Add,
    float_subtract => Subtract,
    float_multiply => Multiply,
    float_divide => Divide,
    float_minimum => Minimum,
    float_maximum => Maximum,
    float_square_root => SquareRoot,
}

pub fn float_compare<Type: Lane>(left: u128, right: u128, predicate: u8) -> u128 {
    zip::<Type>(left, right, |left, right| {
        precision::<Type>().compare_to_mask(predicate, left as u64, right as u64) as i64
    })
}

/// Converts as many lanes as there is room for in both vectors, and clears the others.
#[inline(always)]
fn convert<From: Lane, To: Lane>(value: Wide, convert: impl Fn(i64) -> u64) -> Wide {
    build_wide::<To>(|index| {
        if index < 2 * From::COUNT { convert(wide_lane::<From>(value, index)) as i64 } else { 0 }
    })
}

pub fn integers_to_floats<To: Lane>(_: Wide, value: Wide, _: u8) -> Wide {
    convert::<i32, To>(value, |integer| precision::<To>().round_integer(integer))
}

pub fn floats_to_integers<From: Lane, const TRUNCATES: bool>(_: Wide, value: Wide, _: u8) -> Wide {
    let rounding = if TRUNCATES { Rounding::TowardsZero } else { Rounding::ToNearest };
    convert::<From, u32>(value, |bits| {
        precision::<From>().to_integer(rounding, Width::Dword, bits as u64)
    })
}

pub fn convert_floats<From: Lane, To: Lane>(_: Wide, value: Wide, _: u8) -> Wide {
    convert::<From, To>(value, |bits| precision::<From>().convert(precision::<To>(), bits as u64))
}
