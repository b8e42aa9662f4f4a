//! Follows some of an integer's bits back through the shifts and `or`s that packed them into it.

use crate::ir::{BinaryOp, Conversion, Function, Op, Value};

/// `width` bits of a value, from bit `position` up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub value: Value,
    pub position: u32,
    pub width: u32,
}

const MAX_DEPTH: u32 = 12;

impl Bits {
    /// The same bits before they were packed, if they were.
    pub fn unpacked(self, function: &Function) -> Option<Bits> {
        let steps = std::iter::successors(Some(self), |bits| bits.step_back(function));
        let mut was_packed = false;
        let earliest = steps.take(MAX_DEPTH as usize).reduce(|later, earlier| {
            was_packed |= function.match_op::<2>(later.value, Op::Binary(BinaryOp::Or)).is_some();
            earlier
        });
        earliest.filter(|_| was_packed)
    }

    fn step_back(self, function: &Function) -> Option<Bits> {
        let (op, inst) = function.defined_by(self.value)?;
        let in_operand = |index| Bits { value: function.operand(inst, index), ..self };
        let earlier = match op {
            Op::Convert(Conversion::ZeroExtend | Conversion::Truncate) => in_operand(0),
            Op::Binary(BinaryOp::UShr) => Bits {
                position: self.position + self.count(function, BinaryOp::UShr)?,
                ..in_operand(0)
            },
            Op::Binary(BinaryOp::Shl) => {
                let position = self.position.checked_sub(self.count(function, BinaryOp::Shl)?)?;
                Bits { position, ..in_operand(0) }
            }
            Op::Binary(BinaryOp::Or) => {
                let zeros = [1, 0]
                    .into_iter()
                    .find(|&it| in_operand(it).are_zero(function, MAX_DEPTH / 2))?;
                in_operand(1 - zeros)
            }
            _ => return None,
        };
        (earlier.position + self.width <= function.ty(earlier.value).bits()).then_some(earlier)
    }

    fn are_zero(self, function: &Function, depth: u32) -> bool {
        if let Some(constant) = function.as_constant(self.value) {
            return (constant as u64 >> self.position) << (64 - self.width) == 0;
        }
        let Some((op, inst)) = function.defined_by(self.value).filter(|_| depth > 0) else {
            return false;
        };
        let in_operand = |value| Bits { value, ..self }.are_zero(function, depth - 1);
        match op {
            Op::Binary(BinaryOp::Or) => function.operands(inst).all(in_operand),
            Op::Convert(Conversion::ZeroExtend) => {
                self.position >= function.ty(function.operand(inst, 0)).bits()
            }
            Op::Binary(BinaryOp::Shl) => {
                self.count(function, BinaryOp::Shl)
                    .is_some_and(|count| self.position + self.width <= count)
                    || self.step_back(function).is_some_and(|it| it.are_zero(function, depth - 1))
            }
            _ => false,
        }
    }

    fn count(self, function: &Function, shift: BinaryOp) -> Option<u32> {
        let (_, count) = function.match_constant(self.value, shift)?;
        u32::try_from(count).ok().filter(|&count| count < function.ty(self.value).bits())
    }
}
