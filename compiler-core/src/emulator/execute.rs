//! What every instruction does, for any operands.
//!
//! The fast loop has its own arms for the common forms. It leaves the others to this file, and
//! also any instruction that is about to fault. An instruction that faults changes nothing,
//! except that a repeated one keeps the rounds it has finished.

use super::cpu::Cpu;
use super::decode::describe;
use super::flags::{CARRY, Flags, flag_if};
use super::instruction::{Action, Address, Instruction, Operand, Register};
use super::integer::{self, Binary, Width};
use crate::runtime::{FaultKind, Memory};

pub type Result<Value> = std::result::Result<Value, FaultKind>;

/// Executes `instruction`, and returns the address of the one to execute next.
pub fn execute(cpu: &mut Cpu, memory: &mut Memory, instruction: &Instruction) -> Result<u64> {
    let (flags, stack_pointer) = (cpu.flags, cpu[Register::RSP]);
    let result = Execution { cpu, memory, instruction }.run();
    match result {
        Ok(_) => cpu.note_stack_depth(),
        Err(_) => (cpu.flags, cpu[Register::RSP]) = (flags, stack_pointer),
    }
    result
}

pub struct Execution<'machine> {
    pub cpu: &'machine mut Cpu,
    pub memory: &'machine mut Memory,
    pub instruction: &'machine Instruction,
}

impl Execution<'_> {
    fn run(&mut self) -> Result<u64> {
        let Instruction { action, operands: [target, source, third], next, .. } = *self.instruction;
        let width = target.width();
        match action {
            Action::Nothing => {}
            Action::Move => self.write(target, self.read(source)?)?,
            Action::MoveSignExtended => {
                self.write(target, source.width().sign_extend(self.read(source)?) as u64)?;
            }
            Action::MoveIf(condition) => {
                let (old, new) = (self.read(target)?, self.read(source)?);
                self.write(target, if self.cpu.flags.satisfy(&condition) { new } else { old })?;
            }
            Action::SetIf(condition) => {
                self.write(target, self.cpu.flags.satisfy(&condition).into())?;
            }
            Action::LoadAddress => {
                if let Operand::Memory(address, _) = source {
                    self.write(target, self.address(address))?;
                }
            }
            Action::Exchange => {
                let (first, second) = (self.read(target)?, self.read(source)?);
                self.write(target, second)?;
                self.write(source, first)?;
            }
            Action::ExchangeAndAdd => {
                let (old, sum) = (self.read(target)?, self.calculate(Binary::Add, target, source)?);
                self.write(target, sum)?;
                if source != target {
                    self.write(source, old)?;
                }
            }
            Action::CompareAndExchange => self.compare_and_exchange(target, source)?,
            Action::Unary(operation) => {
                let value = self.read(target)?;
                let result = operation.apply(&mut self.cpu.flags, width, value);
                self.write(target, result)?;
            }
            Action::Binary(operation) => {
                let result = self.calculate(operation, target, source)?;
                self.write(target, result)?;
            }
            Action::Compare(operation) => _ = self.calculate(operation, target, source)?,
            Action::MultiplyByConstant => {
                let result = self.calculate(Binary::Multiply, source, third)?;
                self.write(target, result)?;
            }
            Action::MultiplyWide(signedness) => {
                let (left, right) = (self.cpu[Register::RAX], self.read(target)?);
                let flags = &mut self.cpu.flags;
                let product = integer::multiply_wide(signedness, flags, width, left, right);
                self.write_accumulator(width, product)?;
            }
            Action::Divide(signedness) => {
                let dividend = (self.cpu[Register::RAX], self.read(accumulator_high(width))?);
                let result = integer::divide(signedness, width, dividend, self.read(target)?)?;
                self.write_accumulator(width, result)?;
            }
            Action::SpreadSign(width) => self.cpu.spread_sign(width),
            Action::TestBit(change) => self.test_bit(change, target, source)?,
            Action::ScanBits(find) => {
                let value = self.read(source)?;
                self.cpu.flags = Flags::of_result(width, value);
                if value != 0 {
                    self.write(target, find(value).into())?;
                }
            }
            Action::CountBits(count) => {
                let (count, flags) = count(width, self.read(source)?);
                self.cpu.flags = Flags::exactly(flags);
                self.write(target, count.into())?;
            }
            Action::ShiftDouble { leftwards } => {
                let (values, count) = ((self.read(target)?, self.read(source)?), self.read(third)?);
                let result =
                    integer::shift_double(leftwards, &mut self.cpu.flags, width, values, count);
                self.write(target, result)?;
            }
            Action::RotateThroughCarry { leftwards } => {
                let (value, count) = (self.read(target)?, self.read(source)?);
                let result = integer::rotate_through_carry(
                    leftwards,
                    &mut self.cpu.flags,
                    width,
                    value,
                    count,
                );
                self.write(target, result)?;
            }
            Action::ChangeCarry(change) => {
                let carry = change(self.cpu.flags.carry());
                self.cpu.flags.force(CARRY, flag_if(carry, CARRY));
            }
            Action::SetDirection { downwards } => self.cpu.goes_downwards = downwards,
            Action::MoveString { repeat } => self.string_rounds(repeat, |execution| {
                execution.write(target, execution.read(source)?).map(|()| true)
            })?,
            Action::CompareString { repeat_while_equal } => {
                self.string_rounds(repeat_while_equal.is_some(), |execution| {
                    let difference = execution.calculate(Binary::Subtract, target, source)?;
                    Ok(Some(width.truncate(difference) == 0) == repeat_while_equal)
                })?
            }

            Action::Push => self.cpu.push(self.memory, self.read(target)?)?,
            Action::Pop => {
                let value = self.cpu.pop(self.memory)?;
                self.write(target, value)?;
            }
            Action::Leave => self.cpu.leave(self.memory)?,
            Action::JumpIf(condition) if !self.cpu.flags.satisfy(&condition) => {}
            Action::Jump | Action::JumpIf(_) => return self.read(target),
            Action::Loop(wanted_zero) => {
                self.cpu[Register::RCX] = self.cpu[Register::RCX].wrapping_sub(1);
                let zero = self.cpu.flags.status().zero;
                if self.cpu[Register::RCX] != 0 && wanted_zero.is_none_or(|wanted| wanted == zero) {
                    return self.read(target);
                }
            }
            Action::JumpIfNoCount if self.cpu[Register::RCX] != 0 => {}
            Action::JumpIfNoCount => return self.read(target),
            Action::Call => {
                let callee = self.read(target)?;
                self.cpu.push_return_address(self.memory, next)?;
                return Ok(callee);
            }
            Action::Return => return Ok(self.cpu.pop_return_address(self.memory)?),

            Action::Vector(action) => self.run_vector(action)?,
            Action::Trap => return Err(FaultKind::Trap),
            Action::Unknown => {
                let address = self.instruction.address;
                let bytes = self.memory.mapped_from(address).unwrap_or_default();
                return Err(FaultKind::UnknownInstruction(describe(bytes, address)));
            }
        }
        Ok(next)
    }

    fn calculate(&mut self, operation: Binary, left: Operand, right: Operand) -> Result<u64> {
        let (width, left, right) = (left.width(), self.read(left)?, self.read(right)?);
        Ok(operation.apply(&mut self.cpu.flags, width, left, right))
    }

    fn write_accumulator(&mut self, width: Width, (low, high): (u64, u64)) -> Result<()> {
        self.cpu.set(Register::RAX, width, low);
        self.write(accumulator_high(width), high)
    }

    fn test_bit(
        &mut self,
        change: Option<fn(u64, u64) -> u64>,
        target: Operand,
        position: Operand,
    ) -> Result<()> {
        let width = target.width();
        let bit = 1 << (self.read(position)? % u64::from(width.bits()));
        // A position in a register can reach the memory before and after the operand.
        let mut displaced = *self.instruction;
        if let Operand::Register(register, _) = position {
            let words = width.sign_extend(self.cpu[register]).div_euclid(width.bits().into());
            let distance = (words as u64).wrapping_mul(width.bytes());
            displaced.far_displacement = displaced.far_displacement.wrapping_add(distance);
        }
        let mut execution =
            Execution { cpu: self.cpu, memory: self.memory, instruction: &displaced };
        let value = execution.read(target)?;
        execution.cpu.flags.force(CARRY, flag_if(value & bit != 0, CARRY));
        change.map_or(Ok(()), |change| execution.write(target, change(value, bit)))
    }

    fn compare_and_exchange(&mut self, target: Operand, source: Operand) -> Result<()> {
        let (expected, found) =
            (Operand::Register(Register::RAX, target.width()), self.read(target)?);
        self.calculate(Binary::Subtract, expected, target)?;
        if self.read(expected)? == found {
            return self.write(target, self.read(source)?);
        }
        // Memory is written either way, so it faults either way.
        if let Operand::Memory(..) = target {
            self.write(target, found)?;
        }
        self.write(expected, found)
    }

    /// Does a string instruction's work once, or up to `rcx` times while it says to go on.
    fn string_rounds(
        &mut self,
        repeat: bool,
        round: impl Fn(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        for _ in 0..if repeat { self.cpu[Register::RCX] } else { 1 } {
            let goes_on = round(self)?;
            for operand in self.instruction.operands {
                if let Operand::Memory(Address { base, .. }, width) = operand {
                    let step = if self.cpu.goes_downwards {
                        width.bytes().wrapping_neg()
                    } else {
                        width.bytes()
                    };
                    self.cpu[base] = self.cpu[base].wrapping_add(step);
                }
            }
            self.cpu[Register::RCX] -= u64::from(repeat);
            if !goes_on {
                break;
            }
        }
        Ok(())
    }

    pub fn address(&self, address: Address) -> u64 {
        let full = self.cpu.address(&address).wrapping_add(self.instruction.far_displacement);
        self.instruction.address_width.truncate(full)
    }

    /// The operand, extended with zeros; of a vector, its low 64 bits.
    #[inline(always)]
    pub fn read(&self, operand: Operand) -> Result<u64> {
        Ok(match operand {
            Operand::None => 0,
            Operand::Register(register, width) => width.truncate(self.cpu[register]),
            Operand::HighByte(register) => Width::Byte.truncate(self.cpu[register] >> 8),
            Operand::Memory(address, width) => width.load(self.memory, self.address(address))?,
            Operand::Immediate(value) => value,
            Operand::Vector(register) | Operand::WideVector(register) => self.cpu[register],
            Operand::VectorMemory(address) | Operand::WideMemory(address) => {
                self.memory.load_u64(self.address(address))?
            }
        })
    }

    #[inline(always)]
    pub fn write(&mut self, operand: Operand, value: u64) -> Result<()> {
        match operand {
            Operand::Register(register, width) => self.cpu.set(register, width, value),
            Operand::HighByte(register) => {
                self.cpu[register] =
                    self.cpu[register] & !0xff00 | Width::Byte.truncate(value) << 8;
            }
            Operand::Memory(address, width) => {
                width.store(self.memory, self.address(address), value)?
            }
            _ => {
                unreachable!("no instruction writes an integer to such an operand")
            }
        }
        Ok(())
    }
}

/// Where a wide product or dividend has its high half.
fn accumulator_high(width: Width) -> Operand {
    match width {
        Width::Byte => Operand::HighByte(Register::RAX),
        _ => Operand::Register(Register::RDX, width),
    }
}
