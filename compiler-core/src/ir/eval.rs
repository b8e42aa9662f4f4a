//! The one evaluator: what each operation computes. Operands and results are constants in the
//! form of [`Type::wrap`].

use super::{BinaryOp, Condition, Conversion, Op, Type, UnaryOp};

/// Why a division stops the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DivisionFault {
    ByZero,
    /// The least integer divided by -1.
    Overflow,
}

/// The result of an expression on constants of type `from`. There is none for a division that
/// faults, or for a NaN, whose payload would depend on where toyc runs.
pub fn fold(op: Op, ty: Type, from: Type, operands: &[i64]) -> Option<i64> {
    let bits = match (op, operands) {
        (Op::Unary(op), &[operand]) => unary(op, ty, operand),
        (Op::Binary(op), &[left, right]) => binary(op, ty, left, right).ok()?,
        (Op::Compare(condition), &[left, right]) => compare(condition, from, left, right).into(),
        (Op::Convert(conversion), &[operand]) => convert(conversion, from, ty, operand),
        (Op::Select, &[condition, if_true, if_false]) => {
            return Some(if condition != 0 { if_true } else { if_false });
        }
        _ => return None,
    };
    let only_moves_bits =
        matches!(op, Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs) | Op::Convert(Conversion::Bitcast));
    (!ty.is_float() || only_moves_bits || !ty.float_value(bits).is_nan()).then_some(bits)
}

pub fn unary(op: UnaryOp, ty: Type, operand: i64) -> i64 {
    let unused_bits = 64 - ty.bits();
    ty.wrap(match op {
        UnaryOp::Neg => operand.wrapping_neg(),
        UnaryOp::Not => !operand,
        UnaryOp::ByteSwap => operand.swap_bytes() >> unused_bits,
        UnaryOp::LeadingZeros => (ty.unsigned(operand).leading_zeros() - unused_bits).into(),
        UnaryOp::TrailingZeros => operand.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::FNeg => operand ^ ty.least(),
        UnaryOp::FAbs => operand & !ty.least(),
        UnaryOp::FSqrt => float(ty, operand, operand, |it, _| it.sqrt()),
    })
}

#[inline(always)]
pub fn binary(op: BinaryOp, ty: Type, left: i64, right: i64) -> Result<i64, DivisionFault> {
    let count = right as u32 & (ty.bits() - 1);
    let float = |compute| float(ty, left, right, compute);
    Ok(ty.wrap(match op {
        _ if op.is_division() && right == 0 => return Err(DivisionFault::ByZero),
        BinaryOp::Div | BinaryOp::Rem if left == ty.least() && right == -1 => {
            return Err(DivisionFault::Overflow);
        }
        BinaryOp::Add | BinaryOp::PtrAdd => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div => left / right,
        BinaryOp::Rem => left % right,
        BinaryOp::UDiv => (ty.unsigned(left) / ty.unsigned(right)) as i64,
        BinaryOp::URem => (ty.unsigned(left) % ty.unsigned(right)) as i64,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left << count,
        BinaryOp::Shr => left >> count,
        BinaryOp::UShr => (ty.unsigned(left) >> count) as i64,
        BinaryOp::RotateLeft if ty == Type::I32 => (left as i32).rotate_left(count).into(),
        BinaryOp::RotateLeft => left.rotate_left(count),
        BinaryOp::MulHigh => ((i128::from(left) * i128::from(right)) >> ty.bits()) as i64,
        BinaryOp::UMulHigh => {
            ((u128::from(ty.unsigned(left)) * u128::from(ty.unsigned(right))) >> ty.bits()) as i64
        }
        BinaryOp::FAdd => float(|left, right| left + right),
        BinaryOp::FSub => float(|left, right| left - right),
        BinaryOp::FMul => float(|left, right| left * right),
        BinaryOp::FDiv => float(|left, right| left / right),
    }))
}

/// A double has over twice the digits of a float, so rounding twice does no harm.
#[inline(always)]
fn float(ty: Type, left: i64, right: i64, compute: fn(f64, f64) -> f64) -> i64 {
    let (left, right) = (ty.float_value(left), ty.float_value(right));
    let result = compute(left, right);
    // A new NaN is negative on x86, and positive on some of the hosts that we run on.
    let is_new_nan = result.is_nan() && !left.is_nan() && !right.is_nan();
    ty.float_bits(result) | if is_new_nan { ty.least() } else { 0 }
}

#[inline(always)]
pub fn compare(condition: Condition, ty: Type, left: i64, right: i64) -> bool {
    let floats = || (ty.float_value(left), ty.float_value(right));
    match condition {
        Condition::Eq => left == right,
        Condition::Ne => left != right,
        Condition::Lt => left < right,
        Condition::Le => left <= right,
        Condition::Gt => left > right,
        Condition::Ge => left >= right,
        // Sign extension keeps the unsigned order.
        Condition::ULt => (left as u64) < right as u64,
        Condition::ULe => left as u64 <= right as u64,
        Condition::UGt => left as u64 > right as u64,
        Condition::UGe => left as u64 >= right as u64,
        Condition::FEq => floats().0 == floats().1,
        Condition::FNe => floats().0 != floats().1,
        Condition::FLt => floats().0 < floats().1,
        Condition::FLe => floats().0 <= floats().1,
        Condition::FGt => floats().0 > floats().1,
        Condition::FGe => floats().0 >= floats().1,
    }
}

#[inline(always)]
pub fn convert(conversion: Conversion, from: Type, to: Type, operand: i64) -> i64 {
    to.wrap(match conversion {
        Conversion::Truncate | Conversion::SignExtend | Conversion::Bitcast => operand,
        Conversion::ZeroExtend => from.unsigned(operand) as i64,
        Conversion::IntToFloat if to == Type::F32 => to.float_bits((operand as f32).into()),
        Conversion::IntToFloat => to.float_bits(operand as f64),
        Conversion::FloatToFloat => to.float_bits(from.float_value(operand)),
        Conversion::FloatToInt => {
            let (whole, least) = (from.float_value(operand).trunc(), to.least() as f64);
            if (least..-least).contains(&whole) { whole as i64 } else { to.least() }
        }
    })
}

/// The largest offset of a known address. It leaves room for the object's own distance in a
/// 32-bit displacement.
pub const MAX_OFFSET: u64 = 1 << 24;

/// The offset of a known address moved by `bytes`, if that is still small enough.
pub fn displace(offset: i32, bytes: i64) -> Option<i32> {
    let sum = bytes.checked_add(offset.into())?;
    (sum.unsigned_abs() <= MAX_OFFSET).then_some(sum as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_keeps_to_its_width() {
        let least = i32::MIN.into();
        assert_eq!(binary(BinaryOp::Add, Type::I32, i32::MAX.into(), 1), Ok(least));
        assert_eq!(binary(BinaryOp::UDiv, Type::I32, -1, 2), Ok(i32::MAX.into()));
        assert_eq!(binary(BinaryOp::UShr, Type::I32, -1, 60), Ok(15));
        assert_eq!(binary(BinaryOp::Rem, Type::I32, least, -1), Err(DivisionFault::Overflow));
        assert_eq!(binary(BinaryOp::Rem, Type::I64, least, -1), Ok(0));
        assert_eq!(unary(UnaryOp::ByteSwap, Type::I32, 0x0102_0380), 0x8003_0201_u32 as i32 as i64);
        assert_eq!(unary(UnaryOp::LeadingZeros, Type::I32, 1), 31);
    }

    #[test]
    fn a_new_nan_has_the_bits_that_x86_gives_it() {
        let minus_one = Type::F32.float_bits(-1.0);
        assert_eq!(binary(BinaryOp::FDiv, Type::F64, 0, 0), Ok(0xfff8 << 48));
        assert_eq!(unary(UnaryOp::FSqrt, Type::F32, minus_one), i64::from(0xffc0_i32 << 16));
    }

    #[test]
    fn a_new_nan_is_not_folded() {
        assert_eq!(fold(Op::Binary(BinaryOp::FDiv), Type::F64, Type::F64, &[0, 0]), None);
    }
}
