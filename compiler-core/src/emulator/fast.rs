//! The fast loop: one `match` per instruction.
//!
//! It runs straight through a slice of operations until a jump is taken. The slice is cut to the
//! instructions that the budget has left, so that its end is the only check per instruction, and
//! counting happens once per jump.

use super::code::Code;
use super::counts::Profile;
use super::cpu::Cpu;
use super::execute::execute;
use super::float::Precision::{Double, Single};
use super::float::{Arithmetic, Precision, Rounding};
use super::instruction::{Action, Address, Instruction, Register, VectorAction, VectorRegister};
use super::integer::Binary::{self, *};
use super::integer::Width::{self, Byte, Dword, Qword, Word};
use super::integer::{self, Signedness, Unary};
use super::operation::{Form, Operation, Source};
use super::packed::{Halfwise, Wide, from_bytes, to_bytes};
use crate::runtime::Memory;

/// Executes up to `budget` instructions from `rip`, and returns how many. It stops short before
/// an instruction that is unusual, that would fault, or that leaves the decoded code.
pub fn run(
    code: &Code,
    cpu: &mut Cpu,
    memory: &mut Memory,
    profile: &mut Profile,
    budget: usize,
) -> usize {
    let Some(start) = code.number_at(cpu.rip) else { return 0 };
    let mut core = Core { code, cpu, memory, profile, operations: [].iter(), end: 0, limit: 0 };
    core.enter(start as usize, budget);
    let was_refused = core.execute_all().is_none();
    let stop = core.position() - usize::from(was_refused);
    core.profile.leave(stop);
    core.cpu.rip = code.address_of(stop);
    budget - (core.limit - stop)
}

struct Core<'machine> {
    code: &'machine Code,
    cpu: &'machine mut Cpu,
    memory: &'machine mut Memory,
    profile: &'machine mut Profile,
    /// What lies ahead if no jump is taken.
    operations: std::slice::Iter<'machine, Operation>,
    /// The number of the instruction after `operations`.
    end: usize,
    /// The number at which the budget would be spent, which may be past the end of the code.
    limit: usize,
}

impl Core<'_> {
    /// The number of the next instruction.
    #[inline(always)]
    fn position(&self) -> usize {
        self.end - self.operations.len()
    }

    #[inline(always)]
    fn enter(&mut self, start: usize, budget: usize) {
        self.profile.enter(start);
        self.limit = start + budget;
        self.end = self.limit.min(self.code.operations.len());
        self.operations = self.code.operations[start..self.end].iter();
    }

    #[inline(always)]
    fn jump(&mut self, target: u32) {
        let position = self.position();
        self.profile.leave(position);
        self.enter(target as usize, self.limit - position);
    }

    /// Runs until the budget is spent. `None` means that the last operation taken was refused,
    /// and has changed nothing.
    #[inline(always)]
    fn execute_all(&mut self) -> Option<()> {
        use Operation as Op;
        // A comparison does the conditional jump that follows it, while its operands are at hand.
        macro_rules! compare {
            ($operation:expr, $width:expr, $left:expr, $right:expr) => {{
                let (left, right) = ($left, $right);
                $operation.apply(&mut self.cpu.flags, $width, left, right);
                if let [Op::JumpIf(ref condition, target), ..] = *self.operations.as_slice() {
                    self.operations.next();
                    if self.cpu.flags.satisfy(condition) {
                        self.jump(target);
                    }
                }
            }};
        }
        while let Some(operation) = self.operations.next() {
            match *operation {
                Op::Nothing => {}
                Op::Move32(to, from) => self.cpu.set(to, Dword, self.cpu[from]),
                Op::Move64(to, from) => self.cpu[to] = self.cpu[from],
                Op::MoveConstant(to, value) => self.cpu[to] = value,
                Op::MoveIf(to, from, ref condition, width) => {
                    let chosen = if self.cpu.flags.satisfy(condition) { from } else { to };
                    self.cpu[to] = width.truncate(self.cpu[chosen]);
                }
                Op::SetIf(to, ref condition) => {
                    self.cpu.set(to, Byte, self.cpu.flags.satisfy(condition).into());
                }
                Op::SignExtend(to, from, size, width) => {
                    self.extend(to, width, size, self.cpu[from])
                }
                Op::SignExtend32(to, from) => self.extend(to, Qword, Dword, self.cpu[from]),
                Op::ZeroExtend(to, from, size) => self.cpu[to] = size.truncate(self.cpu[from]),
                Op::LoadAddress32(to, ref from) => self.cpu.set(to, Dword, self.cpu.address(from)),
                Op::LoadAddress64(to, ref from) => self.cpu[to] = self.cpu.address(from),
                Op::Load8(to, ref from) => self.cpu[to] = self.load(Byte, from)?,
                Op::Load16(to, ref from) => self.cpu[to] = self.load(Word, from)?,
                Op::Load32(to, ref from) => self.cpu[to] = self.load(Dword, from)?,
                Op::Load64(to, ref from) => self.cpu[to] = self.load(Qword, from)?,
                Op::LoadSigned8(to, ref from, width) => {
                    self.extend(to, width, Byte, self.load(Byte, from)?)
                }
                Op::LoadSigned16(to, ref from, width) => {
                    self.extend(to, width, Word, self.load(Word, from)?)
                }
                Op::LoadSigned32(to, ref from) => {
                    self.extend(to, Qword, Dword, self.load(Dword, from)?)
                }
                Op::LoadNear32(to, base, by) => {
                    self.cpu[to] = Dword.load(self.memory, self.near(base, by)).ok()?
                }
                Op::LoadNear64(to, base, by) => {
                    self.cpu[to] = Qword.load(self.memory, self.near(base, by)).ok()?
                }
                Op::StoreNear32(base, from, by) => {
                    Dword.store(self.memory, self.near(base, by), self.cpu[from]).ok()?
                }
                Op::StoreNear64(base, from, by) => {
                    Qword.store(self.memory, self.near(base, by), self.cpu[from]).ok()?
                }
                Op::Store8(ref to, ref from) => self.store(Byte, to, self.value(from))?,
                Op::Store16(ref to, ref from) => self.store(Word, to, self.value(from))?,
                Op::Store32(ref to, ref from) => self.store(Dword, to, self.value(from))?,
                Op::Store64(ref to, ref from) => self.store(Qword, to, self.value(from))?,

                Op::Add32(to, ref from) => self.update(Add, Dword, to, self.value(from)),
                Op::Add64(to, ref from) => self.update(Add, Qword, to, self.value(from)),
                Op::Subtract32(to, ref from) => self.update(Subtract, Dword, to, self.value(from)),
                Op::Subtract64(to, ref from) => self.update(Subtract, Qword, to, self.value(from)),
                Op::And32(to, ref from) => self.update(And, Dword, to, self.value(from)),
                Op::And64(to, ref from) => self.update(And, Qword, to, self.value(from)),
                Op::Or32(to, ref from) => self.update(Or, Dword, to, self.value(from)),
                Op::Or64(to, ref from) => self.update(Or, Qword, to, self.value(from)),
                Op::Xor32(to, ref from) => self.update(Xor, Dword, to, self.value(from)),
                Op::Xor64(to, ref from) => self.update(Xor, Qword, to, self.value(from)),
                Op::ShiftLeft32(to, ref by) => self.update(ShiftLeft, Dword, to, self.value(by)),
                Op::ShiftLeft64(to, ref by) => self.update(ShiftLeft, Qword, to, self.value(by)),
                Op::ShiftRight32(to, ref by) => self.update(ShiftRight, Dword, to, self.value(by)),
                Op::ShiftRight64(to, ref by) => self.update(ShiftRight, Qword, to, self.value(by)),
                Op::ShiftRightSigned32(to, ref by) => {
                    self.update(ShiftRightSigned, Dword, to, self.value(by))
                }
                Op::ShiftRightSigned64(to, ref by) => {
                    self.update(ShiftRightSigned, Qword, to, self.value(by))
                }
                Op::RotateLeft32(to, ref by) => self.update(RotateLeft, Dword, to, self.value(by)),
                Op::Multiply32(to, from, ref by) => self.multiply(Dword, to, self.cpu[from], by),
                Op::Multiply64(to, from, ref by) => self.multiply(Qword, to, self.cpu[from], by),
                Op::MultiplyLoad(to, ref from, ref by, width) => {
                    self.multiply(width, to, self.load(width, from)?, by)
                }
                Op::AddLoad32(to, ref from) => self.update(Add, Dword, to, self.load(Dword, from)?),
                Op::AddLoad64(to, ref from) => self.update(Add, Qword, to, self.load(Qword, from)?),
                Op::AddMemory32(ref to, ref from) => self.update_memory32(Add, to, from)?,
                Op::AddMemory64(ref to, ref from) => self.update_memory64(Add, to, from)?,
                Op::Binary(to, ref from, kind, width) => {
                    self.update(kind, width, to, self.value(from))
                }
                Op::BinaryLoad32(to, ref from, kind) => {
                    self.update(kind, Dword, to, self.load(Dword, from)?)
                }
                Op::BinaryLoad64(to, ref from, kind) => {
                    self.update(kind, Qword, to, self.load(Qword, from)?)
                }
                Op::BinaryMemory32(ref to, ref from, kind) => {
                    self.update_memory32(kind, to, from)?
                }
                Op::BinaryMemory64(ref to, ref from, kind) => {
                    self.update_memory64(kind, to, from)?
                }
                Op::Unary32(to, kind) => self.unary(kind, Dword, to),
                Op::Unary64(to, kind) => self.unary(kind, Qword, to),
                Op::SpreadSign32 => self.cpu.spread_sign(Dword),
                Op::SpreadSign64 => self.cpu.spread_sign(Qword),
                Op::MultiplyWide64(by, sign) => {
                    let (left, right) = (self.cpu[Register::RAX], self.cpu[by]);
                    (self.cpu[Register::RAX], self.cpu[Register::RDX]) =
                        integer::multiply_wide(sign, &mut self.cpu.flags, Qword, left, right);
                }
                Op::Divide32(by, sign) => self.divide(sign, Dword, self.cpu[by])?,
                Op::Divide64(by, sign) => self.divide(sign, Qword, self.cpu[by])?,
                Op::DivideLoad32(ref by, sign) => {
                    self.divide(sign, Dword, self.load(Dword, by)?)?
                }
                Op::DivideLoad64(ref by, sign) => {
                    self.divide(sign, Qword, self.load(Qword, by)?)?
                }

                Op::Compare8(left, ref right) => {
                    compare!(Subtract, Byte, self.cpu[left], self.value(right))
                }
                Op::Compare32(left, ref right) => {
                    compare!(Subtract, Dword, self.cpu[left], self.value(right))
                }
                Op::Compare64(left, ref right) => {
                    compare!(Subtract, Qword, self.cpu[left], self.value(right))
                }
                Op::CompareLoad32(left, ref right) => {
                    compare!(Subtract, Dword, self.cpu[left], self.load(Dword, right)?)
                }
                Op::CompareLoad64(left, ref right) => {
                    compare!(Subtract, Qword, self.cpu[left], self.load(Qword, right)?)
                }
                Op::CompareMemory8(ref left, ref right) => {
                    compare!(Subtract, Byte, self.load(Byte, left)?, self.value(right))
                }
                Op::CompareMemory32(ref left, ref right) => {
                    compare!(Subtract, Dword, self.load(Dword, left)?, self.value(right))
                }
                Op::CompareMemory64(ref left, ref right) => {
                    compare!(Subtract, Qword, self.load(Qword, left)?, self.value(right))
                }
                Op::CompareMemory(ref left, ref right, kind, width) => {
                    compare!(kind, width, self.load(width, left)?, self.value(right))
                }
                Op::Test8(left, ref right) => {
                    compare!(And, Byte, self.cpu[left], self.value(right))
                }
                Op::Test32(left, ref right) => {
                    compare!(And, Dword, self.cpu[left], self.value(right))
                }
                Op::Test64(left, ref right) => {
                    compare!(And, Qword, self.cpu[left], self.value(right))
                }

                Op::Push(ref from) => self.cpu.push(self.memory, self.value(from)).ok()?,
                Op::Pop(to) => self.cpu[to] = self.cpu.pop(self.memory).ok()?,
                Op::GrowStack(ref by) => {
                    self.update(Subtract, Qword, Register::RSP, self.value(by));
                    self.cpu.note_stack_depth();
                }
                Op::Leave => self.cpu.leave(self.memory).ok()?,
                Op::Jump(target) => self.jump(target),
                Op::JumpIf(ref condition, target) => {
                    if self.cpu.flags.satisfy(condition) {
                        self.jump(target);
                    }
                }
                Op::JumpToRegister(target) => self.jump(self.code.number_at(self.cpu[target])?),
                Op::Call(target, next) => self.call(target, next)?,
                Op::CallRegister(target, next) => {
                    self.call(self.code.number_at(self.cpu[target])?, next)?;
                }
                Op::Return => {
                    let top = self.cpu[Register::RSP];
                    let address = self.memory.load_u64(top).ok()?;
                    if self.cpu.frames.last()?.return_address != address {
                        return None;
                    }
                    let target = self.code.number_at(address)?;
                    self.cpu.return_to(top + 8);
                    self.jump(target);
                }

                Op::MoveVector(to, from) => self.cpu.set_vector(to, self.cpu.vector(from)),
                Op::LoadVector(to, ref from, form, alignment) => {
                    let [lower, upper] = self.load_vector(from, form, alignment)?;
                    self.set_vector(to, form, lower, || upper);
                }
                Op::StoreVector(ref to, from, form, alignment) => {
                    let address = self.aligned(to, alignment)?;
                    match form {
                        Form::Vex256 => {
                            self.memory.store(address, to_bytes(self.cpu.wide(from))).ok()?
                        }
                        _ => {
                            self.memory.store(address, self.cpu.vector(from).to_le_bytes()).ok()?
                        }
                    }
                }
                Op::Packed([to, left, right], form, immediate, combine) => {
                    self.packed([to, left], self.cpu.wide(right), form, immediate, combine);
                }
                Op::PackedLoad(registers, ref right, form, alignment) => {
                    let Instruction { action, immediate, .. } =
                        self.code.instructions[self.position() - 1];
                    let Action::Vector(VectorAction::Halves(combine)) = action else { return None };
                    self.packed(
                        registers,
                        self.load_vector(right, form, alignment)?,
                        form,
                        immediate,
                        combine,
                    );
                }
                Op::PackedLegacy(to, from, immediate, combine) => {
                    let result = combine(self.cpu.vector(to), self.cpu.vector(from), immediate);
                    self.cpu.set_vector(to, result);
                }
                Op::LoadUnaligned(to, ref from) => {
                    let bytes = self.memory.load(self.cpu.address(from)).ok()?;
                    self.cpu.set_vector(to, u128::from_le_bytes(bytes));
                }
                Op::StoreUnaligned(ref to, from) => {
                    let bytes = self.cpu.vector(from).to_le_bytes();
                    self.memory.store(self.cpu.address(to), bytes).ok()?
                }
                Op::MoveDouble(to, from) => self.cpu[to] = self.cpu[from],
                Op::MoveToVector(to, from, width) => {
                    self.cpu.set_vector(to, width.truncate(self.cpu[from]).into());
                }
                Op::MoveFromVector(to, from, width) => {
                    self.cpu[to] = width.truncate(self.cpu[from])
                }
                Op::LoadFloat(to, ref from) => {
                    self.cpu.set_vector(to, self.load(Dword, from)?.into())
                }
                Op::LoadDouble(to, ref from) => {
                    self.cpu.set_vector(to, self.load(Qword, from)?.into())
                }
                Op::StoreFloat(ref to, from) => self.store(Dword, to, self.cpu[from])?,
                Op::StoreDouble(ref to, from) => self.store(Qword, to, self.cpu[from])?,
                Op::AddDouble(to, from) => self.scalar(Arithmetic::Add, Double, to, self.cpu[from]),
                Op::SubtractDouble(to, from) => {
                    self.scalar(Arithmetic::Subtract, Double, to, self.cpu[from])
                }
                Op::MultiplyDouble(to, from) => {
                    self.scalar(Arithmetic::Multiply, Double, to, self.cpu[from])
                }
                Op::Double(to, from, kind) => self.scalar(kind, Double, to, self.cpu[from]),
                Op::DoubleLoad(to, ref from, kind) => {
                    self.scalar(kind, Double, to, self.load(Qword, from)?)
                }
                Op::Float(to, from, kind) => self.scalar(kind, Single, to, self.cpu[from]),
                Op::FloatLoad(to, ref from, kind) => {
                    self.scalar(kind, Single, to, self.load(Dword, from)?)
                }
                Op::CompareScalar(left, right, precision) => {
                    self.cpu.flags = precision.compare(self.cpu[left], self.cpu[right]);
                }
                Op::IntegerToFloat(to, from, width, precision) => {
                    let value = precision.round_integer(width.sign_extend(self.cpu[from]));
                    self.cpu.set_scalar(to, precision.width(), value);
                }
                Op::TruncateFloat(to, from, width, precision) => {
                    let value = precision.to_integer(Rounding::TowardsZero, width, self.cpu[from]);
                    self.cpu[to] = width.truncate(value);
                }

                Op::General => {
                    let instruction = &self.code.instructions[self.position() - 1];
                    execute(self.cpu, self.memory, instruction).ok()?;
                }
                Op::Unusual => return None,
            }
        }
        Some(())
    }

    #[inline(always)]
    fn value(&self, source: &Source) -> u64 {
        self.cpu[source.register].wrapping_add_signed(source.immediate.into())
    }

    #[inline(always)]
    fn near(&self, base: Register, displacement: i32) -> u64 {
        self.cpu[base].wrapping_add_signed(displacement.into())
    }

    #[inline(always)]
    fn load(&self, width: Width, address: &Address) -> Option<u64> {
        width.load(self.memory, self.cpu.address(address)).ok()
    }

    #[inline(always)]
    fn store(&mut self, width: Width, address: &Address, value: u64) -> Option<()> {
        width.store(self.memory, self.cpu.address(address), value).ok()
    }

    #[inline(always)]
    fn aligned(&self, address: &Address, alignment: u8) -> Option<u64> {
        Some(self.cpu.address(address)).filter(|&address| address as u8 & (alignment - 1) == 0)
    }

    #[inline(always)]
    fn load_vector(&self, address: &Address, form: Form, alignment: u8) -> Option<Wide> {
        let address = self.aligned(address, alignment)?;
        Some(match form {
            Form::Vex256 => from_bytes(self.memory.load(address).ok()?),
            _ => [u128::from_le_bytes(self.memory.load(address).ok()?), 0],
        })
    }

    #[inline(always)]
    fn set_vector(
        &mut self,
        target: VectorRegister,
        form: Form,
        lower: u128,
        upper: impl FnOnce() -> u128,
    ) {
        match form {
            Form::Legacy => self.cpu.set_vector(target, lower),
            Form::Vex128 => self.cpu.set_wide(target, [lower, 0]),
            Form::Vex256 => self.cpu.set_wide(target, [lower, upper()]),
        }
    }

    #[inline(always)]
    fn packed(
        &mut self,
        [target, left]: [VectorRegister; 2],
        right: Wide,
        form: Form,
        immediate: u8,
        combine: Halfwise,
    ) {
        let left = self.cpu.wide(left);
        let lower = combine(left[0], right[0], immediate);
        self.set_vector(target, form, lower, || combine(left[1], right[1], immediate));
    }

    #[inline(always)]
    fn extend(&mut self, target: Register, width: Width, size: Width, value: u64) {
        self.cpu[target] = width.truncate(size.sign_extend(value) as u64);
    }

    #[inline(always)]
    fn update(&mut self, operation: Binary, width: Width, target: Register, right: u64) {
        let left = self.cpu[target];
        let result = operation.apply(&mut self.cpu.flags, width, left, right);
        self.cpu.set(target, width, result);
    }

    #[inline(always)]
    fn update_memory32(
        &mut self,
        operation: Binary,
        target: &Address,
        from: &Source,
    ) -> Option<()> {
        let right = self.value(from);
        let cell = self.memory.cell(self.cpu.address(target)).ok()?;
        let left = u32::from_le_bytes(*cell).into();
        *cell = (operation.apply(&mut self.cpu.flags, Dword, left, right) as u32).to_le_bytes();
        Some(())
    }

    #[inline(always)]
    fn update_memory64(
        &mut self,
        operation: Binary,
        target: &Address,
        from: &Source,
    ) -> Option<()> {
        let right = self.value(from);
        let cell = self.memory.cell(self.cpu.address(target)).ok()?;
        let left = u64::from_le_bytes(*cell);
        *cell = operation.apply(&mut self.cpu.flags, Qword, left, right).to_le_bytes();
        Some(())
    }

    #[inline(always)]
    fn unary(&mut self, operation: Unary, width: Width, target: Register) {
        let value = self.cpu[target];
        let result = operation.apply(&mut self.cpu.flags, width, value);
        self.cpu.set(target, width, result);
    }

    #[inline(always)]
    fn multiply(&mut self, width: Width, target: Register, left: u64, right: &Source) {
        let right = self.value(right);
        let result = Multiply.apply(&mut self.cpu.flags, width, left, right);
        self.cpu.set(target, width, result);
    }

    #[inline(always)]
    fn divide(&mut self, signedness: Signedness, width: Width, divisor: u64) -> Option<()> {
        let dividend = (self.cpu[Register::RAX], self.cpu[Register::RDX]);
        let (quotient, remainder) = integer::divide(signedness, width, dividend, divisor).ok()?;
        self.cpu.set(Register::RAX, width, quotient);
        self.cpu.set(Register::RDX, width, remainder);
        Some(())
    }

    #[inline(always)]
    fn call(&mut self, target: u32, return_address: u32) -> Option<()> {
        self.cpu.push_return_address(self.memory, return_address.into()).ok()?;
        self.jump(target);
        Some(())
    }

    #[inline(always)]
    fn scalar(
        &mut self,
        operation: Arithmetic,
        precision: Precision,
        target: VectorRegister,
        right: u64,
    ) {
        let result = precision.calculate(operation, self.cpu[target], right);
        self.cpu.set_scalar(target, precision.width(), result);
    }
}
