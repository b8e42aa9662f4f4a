//! Constant expressions (C17 6.6). The checker folds each node as it builds it, from the values
//! of its operands, so nothing here walks a tree. The arithmetic itself is the IR's evaluator's.
//!
//! Types here are basic types or pointers, without qualifiers.

use super::operator::{BinaryOperator, UnaryOperator};
use super::tree::Global;
use super::types::Type;
use crate::ir::{Op, eval};

#[derive(Clone, Copy, PartialEq)]
pub enum Constant {
    /// Extended to 64 bits as the sign of its type says. A pointer may be one, too.
    Integer(i64),
    Float(f64),
    /// Known only to the linker: an object or function, plus a number of bytes.
    Address(Global, i64),
}

impl Constant {
    pub fn integer(value: i64, ty: Type) -> Constant {
        Constant::Integer(normalize(value, ty))
    }

    pub fn is_true(self) -> bool {
        match self {
            Constant::Integer(value) => value != 0,
            Constant::Float(value) => value != 0.0,
            Constant::Address(..) => true,
        }
    }

    /// Its form in the IR, unless it is an address.
    pub fn bits(self, ty: Type) -> Option<i64> {
        match self {
            Constant::Integer(value) => Some(ty.in_ir().wrap(value)),
            Constant::Float(value) => Some(ty.in_ir().float_bits(value)),
            Constant::Address(..) => None,
        }
    }

    fn from_bits(bits: i64, ty: Type) -> Constant {
        match ty.in_ir() {
            float if float.is_float() => Constant::Float(float.float_value(bits)),
            _ => Constant::integer(bits, ty),
        }
    }

    /// A pointer moved by a number of bytes.
    pub fn displaced(self, bytes: i64) -> Option<Constant> {
        match self {
            Constant::Integer(address) => Some(Constant::Integer(address.wrapping_add(bytes))),
            Constant::Address(global, offset) => {
                Some(Constant::Address(global, offset.wrapping_add(bytes)))
            }
            Constant::Float(_) => None,
        }
    }

    pub fn convert(self, from: Type, to: Type) -> Option<Constant> {
        if from == Type::LONG_DOUBLE || to == Type::LONG_DOUBLE || to == Type::VOID {
            return None;
        }
        let target = to.in_ir();
        Some(match self {
            _ if to == Type::BOOL => Constant::Integer(self.is_true().into()),
            Constant::Address(..) if target.bytes() == 8 && !target.is_float() => self,
            Constant::Address(..) => return None,
            Constant::Integer(value) => {
                let exact =
                    if from.is_signed() { i128::from(value) } else { i128::from(value as u64) };
                match to {
                    Type::FLOAT => Constant::Float((exact as f32).into()),
                    Type::DOUBLE => Constant::Float(exact as f64),
                    _ => Constant::integer(value, to),
                }
            }
            Constant::Float(value) if target.is_float() => {
                Constant::from_bits(target.float_bits(value), to)
            }
            // Out of range, gcc folds to the nearest value.
            Constant::Float(value) => {
                let (least, greatest) = to.range().into_inner();
                Constant::Integer((value as i128).clamp(least, greatest) as i64)
            }
        })
    }

    pub fn unary(self, operator: UnaryOperator, ty: Type) -> Option<Constant> {
        Some(match operator.in_ir(ty) {
            Some(op) => Constant::from_bits(eval::unary(op, ty.in_ir(), self.bits(ty)?), ty),
            None => Constant::Integer((!self.is_true()).into()),
        })
    }

    /// Both operands have type `ty`. Dividing an integer by zero gives no constant.
    pub fn binary(self, operator: BinaryOperator, ty: Type, right: Constant) -> Option<Constant> {
        use BinaryOperator::{Add, Equal, NotEqual, Subtract};
        use Constant::{Address, Float, Integer};
        match (self, operator, right) {
            (Integer(left), _, Integer(right)) => {
                integer_operation(operator, ty, left, right).map(Integer)
            }
            (Float(_), _, Float(_)) => {
                let result = if operator.is_comparison() { Type::INT } else { ty };
                let operands = [self.bits(ty)?, right.bits(ty)?];
                let bits = eval::fold(operator.in_ir(ty), result.in_ir(), ty.in_ir(), &operands);
                Some(bits.map_or(Float(f64::NAN), |bits| Constant::from_bits(bits, result)))
            }
            (address @ Address(..), Add, Integer(bytes))
            | (Integer(bytes), Add, address @ Address(..)) => address.displaced(bytes),
            (Address(..), Subtract, Integer(bytes)) => self.displaced(bytes.wrapping_neg()),
            (Address(global, left), _, Address(other, right))
                if global == other && (operator == Subtract || operator.is_comparison()) =>
            {
                integer_operation(operator, Type::LONG, left, right).map(Integer)
            }
            (Address(..), Equal | NotEqual, Integer(0))
            | (Integer(0), Equal | NotEqual, Address(..)) => {
                Some(Integer((operator == NotEqual).into()))
            }
            _ => None,
        }
    }
}

/// `None` for a division by zero.
pub fn integer_operation(operator: BinaryOperator, ty: Type, left: i64, right: i64) -> Option<i64> {
    let width = ty.in_ir();
    let (left, right) = (width.wrap(left), width.wrap(right));
    let bits = match operator.in_ir(ty) {
        // The processor takes the count modulo the width, but gcc's folding shifts everything out.
        _ if operator.is_shift() && right >= width.bits().into() => {
            if operator == BinaryOperator::ShiftRight && ty.is_signed() { left >> 63 } else { 0 }
        }
        Op::Binary(op) => match eval::binary(op, width, left, right) {
            Ok(bits) => bits,
            Err(eval::DivisionFault::Overflow) if operator == BinaryOperator::Divide => left,
            Err(eval::DivisionFault::Overflow) => 0,
            Err(eval::DivisionFault::ByZero) => return None,
        },
        comparison => eval::fold(comparison, width, width, &[left, right])?,
    };
    Some(normalize(bits, ty))
}

fn normalize(bits: i64, ty: Type) -> i64 {
    if ty.is_signed() { ty.in_ir().wrap(bits) } else { ty.in_ir().unsigned(bits) as i64 }
}
