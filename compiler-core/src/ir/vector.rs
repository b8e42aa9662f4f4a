//! What may be done with vectors: just what x86-64 can do, so that the vectorizer, the verifier and
//! the back end agree.
//!
//! Most operations work lane by lane, on lanes of any width. A comparison gives integer lanes of
//! its operands' width, all ones where it holds, and a selection takes such a mask. A shift takes
//! one constant count for all lanes.

use super::{BinaryOp, Conversion, LaneOp, Op, Type, UnaryOp};

/// Whether there are instructions for an operation from lanes of one type to lanes of another.
pub fn is_supported(op: Op, from: Type, to: Type, has_avx2: bool) -> bool {
    use BinaryOp::*;
    use Type::{F32, F64, I8, I16, I32, I64};
    match op {
        Op::Binary(Add | Sub | And | Or | Xor) | Op::Unary(UnaryOp::Neg | UnaryOp::Not) => {
            to.is_integer()
        }
        Op::Binary(Mul | Shl | UShr) => to.is_integer() && to != I8,
        Op::Binary(Shr) => matches!(to, I16 | I32),
        Op::Binary(op) => op.is_float() && to.is_float(),
        Op::Unary(op) => op.is_float() && to.is_float(),
        Op::Compare(condition) => {
            condition.is_float() == from.is_float() && (from != I64 || has_avx2)
        }
        Op::Select => true,
        Op::Convert(conversion) => match conversion {
            Conversion::SignExtend | Conversion::ZeroExtend => {
                matches!((from, to), (I8, I16) | (I16, I32) | (I32, I64))
            }
            Conversion::Truncate => matches!((from, to), (I16, I8) | (I32, I16) | (I64, I32)),
            Conversion::IntToFloat => from == I32 && to.is_float(),
            Conversion::FloatToInt => from.is_float() && to == I32,
            Conversion::FloatToFloat => matches!((from, to), (F32, F64) | (F64, F32)),
            Conversion::Bitcast => from.bytes() == to.bytes() && from != to,
        },
        _ => false,
    }
}

/// For an instruction that takes or gives a vector. `constant` is its last operand, if that is one.
pub(super) fn is_well_typed(
    op: Op,
    operands: &[Type],
    results: &[Type],
    constant: Option<i64>,
) -> bool {
    let mask_for = |ty: Type| Type::vector(Type::integer(ty.lane().bytes()), ty.lanes());
    let (&[to], &[from, ..]) = (results, operands) else {
        return op == Op::Store && matches!(operands, [Type::Ptr, value] if value.bytes() > 1);
    };
    let fits = match (op, operands) {
        (Op::Copy, [_]) | (Op::Phi, _) => return operands.iter().all(|&ty| ty == to),
        (Op::Load, [Type::Ptr]) => return to.bytes() > 1,
        (Op::Lanes(LaneOp::Splat), [_]) => return to.is_vector() && from == to.lane(),
        (Op::Lanes(LaneOp::Series), [_]) => {
            return from == to.lane() && from.is_integer() && constant.is_some();
        }
        (Op::Lanes(LaneOp::First), [_]) => return from.lane() == to,
        (Op::Lanes(LaneOp::Join), &[_, other]) => {
            let is_double = from.lane() == to.lane() && from.lanes() * 2 == to.lanes();
            return from.is_vector() && from == other && is_double && to.bytes() <= 16;
        }
        (Op::Lanes(LaneOp::Low | LaneOp::High), [_]) => {
            return to.is_vector() && from.lane() == to.lane() && from.lanes() == to.lanes() * 2;
        }
        (Op::Binary(shift), [_, count]) if shift.is_shift() => {
            from == to
                && count.is_word()
                && constant.is_some_and(|count| (0..to.lane().bits().into()).contains(&count))
        }
        (Op::Unary(_), [_]) | (Op::Binary(_), [_, _]) => operands.iter().all(|&ty| ty == to),
        (Op::Compare(_), &[_, other]) => from == other && to == mask_for(from),
        (Op::Select, &[_, one, other]) => from == mask_for(to) && one == to && other == to,
        (Op::Convert(_), [_]) => from.lanes() == to.lanes(),
        _ => false,
    };
    fits && from.is_vector() && to.is_vector() && is_supported(op, from.lane(), to.lane(), true)
}
