//! Widening an integer. It is a plain copy, which allocation coalesces away, where the instruction
//! that gave the value has filled the rest of the register anyway.

use super::{Selector, register_of, size_of};
use crate::analysis::range_if_wrapping;
use crate::ir::{BinaryOp, Conversion, Op, Type, Value};
use crate::x86::inst::{Opcode, Operand};
use crate::x86::registers::{Reg, Size};

impl Selector<'_> {
    pub(super) fn extend(&mut self, extension: Conversion, to: Reg, ty: Type, value: Value) {
        let function = self.function;
        let needs_sign = extension == Conversion::SignExtend
            && (!function.in_ssa || range_if_wrapping(function, value).low < 0);
        // A user may want more of the register than the type has.
        let size = self.machine.registers[to].size.max(Size::Dword);
        let is_free = match needs_sign {
            true => ty != Type::I64 && self.settle_load(value, Conversion::SignExtend),
            false => self.has_zeros_above(value),
        };
        if is_free {
            let source = self.widened_register(value, size);
            return self.emit(Opcode::Mov, size, to, source);
        }
        let opcode = if needs_sign { Opcode::SignExtend } else { Opcode::ZeroExtend };
        let sizes = [size_of(ty).max(Size::Dword), self.size(value)];
        let source = self.low_part(value, sizes[1]);
        self.emit_all(opcode, sizes, &[to.into(), source]);
    }

    /// A value's register, of which this much must now survive being moved or spilled.
    pub(super) fn widened_register(&mut self, value: Value, size: Size) -> Reg {
        let kept = &mut self.machine.registers[register_of(value)].size;
        *kept = size.max(*kept);
        self.register(value)
    }

    /// Any instruction that writes 32 bits clears the upper half.
    pub(super) fn has_zeros_above(&mut self, value: Value) -> bool {
        use BinaryOp::*;
        let function = self.function;
        let is_int = function.ty(value) == Type::I32;
        match function.defined_by(value).map(|(op, _)| op) {
            Some(Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl | Shr | UShr | RotateLeft)) => {
                is_int
            }
            _ if !function.in_ssa => false,
            Some(Op::Convert(Conversion::SignExtend) | Op::Select) => is_int,
            Some(Op::Convert(Conversion::ZeroExtend) | Op::Compare(_)) => true,
            _ => self.settle_load(value, Conversion::ZeroExtend),
        }
    }

    /// A load can extend either way. The first user to ask, which is the last in the code, decides.
    /// One that has the load to itself rather takes it as an operand.
    fn settle_load(&mut self, value: Value, extension: Conversion) -> bool {
        self.function.in_ssa
            && matches!(self.function.defined_by(value), Some((Op::Load, _)))
            && self.absorbable_load(value).is_none()
            && *self.load_extensions.entry(value).or_insert(extension) == extension
    }

    /// An operand of which only the low bytes will be read, so conversions that keep those are skipped.
    pub(super) fn low_part(&mut self, mut value: Value, size: Size) -> Operand {
        use Conversion::{SignExtend, Truncate, ZeroExtend};
        while let Some((Op::Convert(SignExtend | ZeroExtend | Truncate), inst)) =
            self.absorbable_alone(value).filter(|_| self.function.in_ssa)
            && self.size(self.function.operand(inst, 0)) >= size
        {
            value = self.function.operand(inst, 0);
        }
        self.register_or_memory(value)
    }
}
