//! Float arithmetic, in the low lane of the SSE registers.

use iced_x86::Code;

use super::Selector;
use crate::ir::{BinaryOp, Type, UnaryOp, Value};
use crate::x86::inst::{Opcode, Role};
use crate::x86::registers::{Reg, Size};

/// The form for `float` or the one for `double`.
pub fn by_precision(ty: Type, single: Code, double: Code) -> Code {
    if ty == Type::F32 { single } else { double }
}

impl Selector<'_> {
    pub(super) fn float_unary(&mut self, op: UnaryOp, to: Reg, operand: Value) {
        let ty = self.function.ty(operand);
        self.move_into(to, operand);
        let (code, mask) = match op {
            UnaryOp::FNeg => (Code::Xorps_xmm_xmmm128, ty.least()),
            UnaryOp::FAbs => (Code::Andps_xmm_xmmm128, !ty.least()),
            _ => {
                let root = by_precision(ty, Code::Sqrtss_xmm_xmmm32, Code::Sqrtsd_xmm_xmmm64);
                return self.emit(Opcode::Fixed(root, Role::Update), self.size(operand), to, to);
            }
        };
        // These have only packed forms, which read 16 aligned bytes.
        let mask = self.constant_in_memory(&u128::from(ty.unsigned(mask)).to_le_bytes());
        self.emit(Opcode::Fixed(code, Role::Update), Size::Xmm, to, mask);
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, to: Reg, left: Value, right: Value) {
        let (single, double) = match op {
            BinaryOp::FAdd => (Code::Addss_xmm_xmmm32, Code::Addsd_xmm_xmmm64),
            BinaryOp::FSub => (Code::Subss_xmm_xmmm32, Code::Subsd_xmm_xmmm64),
            BinaryOp::FMul => (Code::Mulss_xmm_xmmm32, Code::Mulsd_xmm_xmmm64),
            _ => (Code::Divss_xmm_xmmm32, Code::Divsd_xmm_xmmm64),
        };
        let code = by_precision(self.function.ty(left), single, double);
        let (left, right) = self.in_best_order(op, left, right);
        let right = self.register_or_memory(right);
        self.move_into(to, left);
        self.emit(Opcode::Fixed(code, Role::Update), self.size(left), to, right);
    }
}
