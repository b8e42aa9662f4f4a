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
            Action::StoreString { repeat } => self.store_string(repeat, target, source)?,

            Action::Push => self.cpu.push(self.memory, self.read(target)?)?,
            Action::Pop => {
                let value = self.cpu.pop(self.memory)?;
                self.write(target, value)?;
            }
            Action::Leave => self.cpu.leave(self.memory)?,
            Action::JumpIf(condition) if !self.cpu.flags.satisfy(&condition) => {}
            Action::Jump | Action::JumpIf(_) => return self.read(target),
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

    /// Goes upwards, since no supported instruction sets the direction flag.
    fn store_string(&mut self, repeat: bool, target: Operand, source: Operand) -> Result<()> {
        let rounds = if repeat { self.cpu[Register::RCX] } else { 1 };
        for _ in 0..rounds {
            self.write(target, self.read(source)?)?;
            self.cpu[Register::RDI] += target.width().bytes();
            if let Operand::Memory(_, width) = source {
                self.cpu[Register::RSI] += width.bytes();
            }
            self.cpu[Register::RCX] -= u64::from(repeat);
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
