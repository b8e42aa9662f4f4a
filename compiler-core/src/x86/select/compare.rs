//! Comparisons. They set the flags right before the branch, `setcc` or `cmov` that reads them.

use iced_x86::Code;

use super::float::by_precision;
use super::{Selector, size_of};
use crate::analysis::Comparison;
use crate::ir::{BinaryOp, Condition, Inst, Op, Type, Value};
use crate::x86::inst::{Alu, Flag, Opcode, Operand, Role};
use crate::x86::registers::{Reg, Size};

/// How to read the flags. Float equality takes two, since a NaN sets both ZF and PF.
#[derive(Clone, Copy)]
pub enum Test {
    One(Flag),
    Both(Flag, Flag),
    Either(Flag, Flag),
}

impl Selector<'_> {
    /// Sets the flags by whether a value is not 0.
    pub(super) fn test(&mut self, condition: Value) -> Test {
        match self.absorbable(condition) {
            Some((Op::Compare(_), comparison)) => self.compare(comparison),
            _ => {
                self.compare_with_zero(condition);
                Test::One(Flag::NotEqual)
            }
        }
    }

    fn compare(&mut self, comparison: Inst) -> Test {
        let Op::Compare(mut condition) = self.function[comparison].op else {
            unreachable!("callers match on the operation")
        };
        let [mut left, mut right] = self.function.operand_array(comparison);
        // Only "above" is false for a NaN, and only the second operand can be an immediate.
        if matches!(condition, Condition::FLt | Condition::FLe)
            || !condition.is_float() && self.immediate(left).is_some()
        {
            (condition, left, right) = (condition.swapped(), right, left);
        }
        let (ty, size) = (self.function.ty(left), self.size(left));
        if condition.is_float() {
            let code = by_precision(ty, Code::Ucomiss_xmm_xmmm32, Code::Ucomisd_xmm_xmmm64);
            let (left, right) = (self.register(left), self.register_or_memory(right));
            self.emit(Opcode::Fixed(code, Role::Read), size, left, right);
        } else if self.immediate(right) == Some(0) {
            self.compare_with_zero(left);
        } else {
            let left = self.register_or_memory(left);
            let right = if left.is_memory() {
                self.register_or_immediate(right)
            } else {
                self.any_operand(right)
            };
            self.emit(Opcode::Alu(Alu::Cmp), size, left, right);
        }
        Test::One(match condition {
            Condition::FEq => return Test::Both(Flag::Equal, Flag::NotParity),
            Condition::FNe => return Test::Either(Flag::NotEqual, Flag::Parity),
            Condition::Eq => Flag::Equal,
            Condition::Ne => Flag::NotEqual,
            Condition::Lt => Flag::Less,
            Condition::Le => Flag::LessOrEqual,
            Condition::Gt => Flag::Greater,
            Condition::Ge => Flag::GreaterOrEqual,
            Condition::ULt | Condition::FLt => Flag::Below,
            Condition::ULe | Condition::FLe => Flag::BelowOrEqual,
            Condition::UGt | Condition::FGt => Flag::Above,
            Condition::UGe | Condition::FGe => Flag::AboveOrEqual,
        })
    }

    /// `test` leaves the flags as comparing the `and` with 0 would.
    fn compare_with_zero(&mut self, value: Value) {
        let size = self.size(value);
        if let Some((Op::Binary(BinaryOp::And), inst)) = self.absorbable_alone(value) {
            let [bits, mask] = self.function.operand_array(inst);
            let (bits, mask) = (self.register_or_memory(bits), self.register_or_immediate(mask));
            // With its top bit clear, a small mask gives the same flags on one byte.
            let is_small = matches!(mask, Operand::Immediate(0..=0x7F));
            self.emit(Opcode::Test, if is_small { Size::Byte } else { size }, bits, mask);
        } else {
            let value = self.register_or_memory(value);
            self.emit(Opcode::Alu(Alu::Cmp), size, value, 0);
        }
    }

    /// A comparison's result as 1 or 0.
    pub(super) fn truth_value(&mut self, to: Reg, comparison: Inst) {
        let test = self.compare(comparison);
        let truth = self.set_by(test);
        let size = self.size(self.function.result(comparison)).max(Size::Dword);
        self.emit_all(Opcode::ZeroExtend, [size, Size::Byte], &[to.into(), truth.into()]);
    }

    fn set_by(&mut self, test: Test) -> Reg {
        let (first, second, combine) = match test {
            Test::One(flag) => {
                let truth = self.temporary(Type::I8);
                self.emit_one(Opcode::Set(flag), Size::Byte, truth);
                return truth;
            }
            Test::Both(first, second) => (first, second, Alu::And),
            Test::Either(first, second) => (first, second, Alu::Or),
        };
        let (truth, other) = (self.set_by(Test::One(first)), self.set_by(Test::One(second)));
        self.emit(Opcode::Alu(combine), Size::Byte, truth, other);
        truth
    }

    /// `cmov`, which floats make a trip through general registers for.
    pub(super) fn choose(&mut self, to: Reg, condition: Value, if_true: Value, if_false: Value) {
        let ty = self.function.ty(if_true);
        if !ty.is_float() {
            return self.choose_bits(to, condition, [if_true, if_false], Self::register);
        }
        let extreme = Comparison::between_floats(self.function, condition, [if_true, if_false]);
        if let Some(condition) = extreme.filter(|_| self.function.in_ssa) {
            // Both give their second operand for a NaN or a tie, as the comparison would.
            let code = match condition {
                Condition::FLt => by_precision(ty, Code::Minss_xmm_xmmm32, Code::Minsd_xmm_xmmm64),
                _ => by_precision(ty, Code::Maxss_xmm_xmmm32, Code::Maxsd_xmm_xmmm64),
            };
            let second = self.register_or_memory(if_false);
            self.move_into(to, if_true);
            return self.emit(Opcode::Fixed(code, Role::Update), size_of(ty), to, second);
        }
        let chosen = self.temporary(Type::I64);
        self.choose_bits(chosen, condition, [if_true, if_false], |selector, value| {
            let (bits, number) = (selector.temporary(Type::I64), selector.register(value));
            selector.emit(Opcode::MoveBits, selector.size(value), bits, number);
            bits
        });
        self.emit(Opcode::MoveBits, size_of(ty), to, chosen);
    }

    fn choose_bits(
        &mut self,
        to: Reg,
        condition: Value,
        choices: [Value; 2],
        mut bits_of: impl FnMut(&mut Self, Value) -> Reg,
    ) {
        let size = self.size(choices[0]);
        let is_swapped = self.overwrite_fitness(choices[0]) > self.overwrite_fitness(choices[1]);
        let [if_true, if_false] = choices.map(|choice| bits_of(self, choice));
        let flag = match self.test(condition) {
            Test::One(flag) => flag,
            two => {
                let truth = self.set_by(two);
                self.emit(Opcode::Test, Size::Byte, truth, truth);
                Flag::NotEqual
            }
        };
        let (flag, first, other) = if is_swapped {
            (flag.negated(), if_true, if_false)
        } else {
            (flag, if_false, if_true)
        };
        self.emit(Opcode::Mov, size, to, first);
        self.emit(Opcode::Cmov(flag), size.max(Size::Dword), to, other);
    }
}
