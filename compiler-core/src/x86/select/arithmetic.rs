//! Integer arithmetic. x86 overwrites its first operand, so `a = b + c` is `mov a, b` and
//! `add a, c`; the move goes away when allocation gives both the same register.

use iced_x86::Code;

use super::Selector;
use crate::ir::{BinaryOp, Op, UnaryOp, Value, eval};
use crate::opt::Level;
use crate::x86::inst::{Address, Alu, Opcode, Operand, Role, Shift, Unary};
use crate::x86::registers::{RAX, RCX, RDX, Reg, Size};

pub fn alu_of(op: BinaryOp) -> Option<Alu> {
    Some(match op {
        BinaryOp::Add | BinaryOp::PtrAdd => Alu::Add,
        BinaryOp::Sub => Alu::Sub,
        BinaryOp::And => Alu::And,
        BinaryOp::Or => Alu::Or,
        BinaryOp::Xor => Alu::Xor,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, to: Reg, operand: Value) {
        let size = self.size(operand);
        let by_size = |narrow, wide| if size == Size::Qword { wide } else { narrow };
        let in_place = match op {
            UnaryOp::Neg => Opcode::Unary(Unary::Neg),
            UnaryOp::Not => Opcode::Unary(Unary::Not),
            UnaryOp::ByteSwap => {
                Opcode::Fixed(by_size(Code::Bswap_r32, Code::Bswap_r64), Role::Update)
            }
            _ => {
                let scan = match op {
                    UnaryOp::LeadingZeros => by_size(Code::Bsr_r32_rm32, Code::Bsr_r64_rm64),
                    _ => by_size(Code::Bsf_r32_rm32, Code::Bsf_r64_rm64),
                };
                let operand = self.register_or_memory(operand);
                self.emit(Opcode::Fixed(scan, Role::Write), size, to, operand);
                if op == UnaryOp::LeadingZeros {
                    self.emit(Opcode::Alu(Alu::Xor), size, to, i64::from(size.bytes()) * 8 - 1);
                }
                return;
            }
        };
        self.move_into(to, operand);
        self.emit_one(in_place, size, to);
    }

    pub(super) fn binary(&mut self, op: BinaryOp, to: Reg, left: Value, right: Value) {
        let size = self.size(left);
        let (left, right) = self.in_best_order(op, left, right);
        match op {
            _ if op.is_division() => self.divide(op, to, left, right),
            _ if op.is_shift() => self.shift(op, to, left, right),
            BinaryOp::MulHigh | BinaryOp::UMulHigh => {
                // What goes into rax is lost, so let that be the constant.
                let factor = self.register_or_memory(left);
                self.move_into(RAX, right);
                self.emit_one(Opcode::WideMul { signed: op == BinaryOp::MulHigh }, size, factor);
                self.emit(Opcode::Mov, size, to, RDX);
            }
            BinaryOp::Mul if let Some(factor) = self.immediate(right) => {
                self.scale(to, left, factor)
            }
            BinaryOp::Add | BinaryOp::PtrAdd
                if let Some(address) = self.as_lea(op, left, right) =>
            {
                self.emit(Opcode::Lea, size, to, address);
            }
            BinaryOp::And if let Some(kept) = self.low_part_mask(right) => {
                let from = self.low_part(left, kept);
                self.emit_all(Opcode::ZeroExtend, [size, kept], &[to.into(), from]);
            }
            _ => {
                let right = self.any_operand(right);
                self.move_into(to, left);
                self.emit(alu_of(op).map_or(Opcode::Imul, Opcode::Alu), size, to, right);
            }
        }
    }

    /// Puts first the operand whose register can best be overwritten.
    pub(super) fn in_best_order(&self, op: BinaryOp, left: Value, right: Value) -> (Value, Value) {
        let swap =
            op.is_commutative() && self.overwrite_fitness(right) > self.overwrite_fitness(left);
        if swap { (right, left) } else { (left, right) }
    }

    /// Best is the variable that the result carries round a loop, then a value that ends here.
    /// A load and a constant are better off as the other operand.
    pub(super) fn overwrite_fitness(&self, value: Value) -> u8 {
        let is_local = |inst| self.function.block_of(inst) == self.current_block();
        if self.function.is_literal(value) {
            0
        } else if self.absorbable_load(value).is_some() {
            1
        } else if self.usage.phi_fed_by(self.function.result(self.root)) == Some(value) {
            4
        } else if self.usage.count(value) == 1
            && self.function.definition(value).is_some_and(is_local)
        {
            3
        } else {
            2
        }
    }

    /// A sum that one `lea` does in place of two instructions.
    fn as_lea(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Address> {
        let is_scaled = |value| self.scaled(value).is_some() && self.usage.count(value) == 1;
        if let Some(bytes) = self.immediate(right).and_then(|it| eval::displace(0, it)) {
            let (Op::Binary(inner), inst) = self.absorbable_alone(left)? else { return None };
            let [first, second] = self.function.operand_array(inst);
            let address = match (inner, self.function.as_constant(second)) {
                (BinaryOp::Mul, Some(factor @ (2 | 3 | 5 | 9))) => {
                    self.small_multiple(first, factor)
                }
                (BinaryOp::Shl, Some(1)) => self.small_multiple(first, 2),
                (BinaryOp::Add | BinaryOp::PtrAdd, None)
                    if [first, second].iter().all(|&it| self.absorbable_load(it).is_none()) =>
                {
                    let swap = inner == BinaryOp::Add && is_scaled(first);
                    if swap {
                        self.sum_address(second, first)
                    } else {
                        self.sum_address(first, second)
                    }
                }
                _ => return None,
            };
            Some(address.plus(bytes))
        } else if self.scaled(right).is_some() && op == BinaryOp::PtrAdd || is_scaled(right) {
            Some(self.sum_address(left, right))
        } else if op == BinaryOp::Add && is_scaled(left) {
            Some(self.sum_address(right, left))
        } else {
            let is_object = op == BinaryOp::PtrAdd && self.function.is_literal(left);
            is_object.then(|| self.sum_address(left, right))
        }
    }

    fn small_multiple(&mut self, value: Value, factor: i64) -> Address {
        let reg = self.register(value);
        Address::at(reg, 0).indexed(reg, factor as u8 - 1)
    }

    fn scale(&mut self, to: Reg, value: Value, factor: i64) {
        let size = self.size(value);
        let as_written = matches!(self.settings.optimizer.level, Level::O0);
        if matches!(factor, 3 | 5 | 9) && !as_written {
            let multiple = self.small_multiple(value, factor);
            return self.emit(Opcode::Lea, size, to, multiple);
        }
        let value = self.register_or_memory(value);
        self.emit_all(Opcode::ImulImmediate, [size; 2], &[to.into(), value, factor.into()]);
    }

    /// The size of the low part that a mask keeps, if it keeps just that.
    fn low_part_mask(&self, mask: Value) -> Option<Size> {
        match self.function.as_constant(mask)? {
            0xFF => Some(Size::Byte),
            0xFFFF => Some(Size::Word),
            0xFFFF_FFFF => Some(Size::Dword),
            _ => None,
        }
    }

    fn shift(&mut self, op: BinaryOp, to: Reg, value: Value, count: Value) {
        let size = self.size(value);
        let shift = match op {
            BinaryOp::Shl => Shift::Shl,
            BinaryOp::Shr => Shift::Sar,
            BinaryOp::UShr => Shift::Shr,
            _ => Shift::Rol,
        };
        self.move_into(to, value);
        let count = match self.function.as_constant(count) {
            Some(count) => Operand::Immediate(count & (i64::from(size.bytes()) * 8 - 1)),
            None => {
                self.move_into(RCX, count);
                RCX.into()
            }
        };
        self.emit_all(Opcode::Shift(shift), [size, Size::Byte], &[to.into(), count]);
    }

    /// The processor's own fault on a bad division is the one that Toy asks for.
    fn divide(&mut self, op: BinaryOp, to: Reg, dividend: Value, divisor: Value) {
        let size = self.size(dividend);
        let signed = matches!(op, BinaryOp::Div | BinaryOp::Rem);
        let divisor = self.register_or_memory(divisor);
        self.move_into(RAX, dividend);
        if signed {
            self.emit_all(Opcode::SignIntoRdx, [size; 2], &[]);
        } else {
            self.emit_one(Opcode::Clear, size, RDX);
        }
        self.emit_one(Opcode::Divide { signed }, size, divisor);
        let answer = if matches!(op, BinaryOp::Div | BinaryOp::UDiv) { RAX } else { RDX };
        self.emit(Opcode::Mov, size, to, answer);
    }
}
