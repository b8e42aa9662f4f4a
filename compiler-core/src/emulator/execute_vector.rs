//! What every SSE and AVX instruction does, for any operands.

use super::execute::{Execution, Result};
use super::instruction::{Address, Instruction, Operand, VectorAction};
use super::integer::Width;
use super::packed::{Wide, from_bytes, to_bytes};
use crate::runtime::FaultKind;

impl Execution<'_> {
    pub fn run_vector(&mut self, action: VectorAction) -> Result<()> {
        let Instruction { operands: [target, left, right], immediate, .. } = *self.instruction;
        let result = match action {
            VectorAction::MoveVector => self.read_vector(right)?,
            VectorAction::MoveLow(width) => [width.truncate(self.read(right)?).into(), 0],
            VectorAction::MoveScalar(precision) => match (target, right) {
                (Operand::Vector(_), Operand::Vector(_)) => {
                    self.merge(precision.width(), self.read(right)?)?
                }
                _ => self.read_vector(right)?,
            },
            VectorAction::ClearUpperHalves => {
                self.cpu.upper.fill(0);
                return Ok(());
            }
            VectorAction::Halves(combine) => {
                let (left, right) = (self.read_vector(left)?, self.read_vector(right)?);
                let halves = if let Operand::WideVector(_) = target { 2 } else { 1 };
                std::array::from_fn(|half| {
                    if half < halves { combine(left[half], right[half], immediate) } else { 0 }
                })
            }
            VectorAction::Across(combine) => {
                combine(self.read_vector(left)?, self.read_vector(right)?, immediate)
            }
            VectorAction::Scalar(operation, precision) => {
                let result = precision.calculate(operation, self.read(left)?, self.read(right)?);
                self.merge(precision.width(), result)?
            }
            VectorAction::CompareScalar(precision) => {
                self.cpu.flags = precision.compare(self.read(left)?, self.read(right)?);
                return Ok(());
            }
            VectorAction::CompareScalarToMask(precision) => {
                let mask =
                    precision.compare_to_mask(immediate, self.read(left)?, self.read(right)?);
                self.merge(precision.width(), mask)?
            }
            VectorAction::IntegerToFloat(precision) => {
                let value = right.width().sign_extend(self.read(right)?);
                self.merge(precision.width(), precision.round_integer(value))?
            }
            VectorAction::FloatToInteger(precision, rounding) => {
                [precision.to_integer(rounding, target.width(), self.read(right)?).into(), 0]
            }
            VectorAction::ConvertFloat { from, to } => {
                self.merge(to.width(), from.convert(to, self.read(right)?))?
            }
        };
        self.write_vector(target, result)
    }

    /// The left operand with `value` in its lowest lane.
    fn merge(&self, width: Width, value: u64) -> Result<Wide> {
        let [rest, _] = self.read_vector(self.instruction.operands[1])?;
        Ok([rest & !u128::from(width.mask()) | u128::from(width.truncate(value)), 0])
    }

    fn vector_address(&self, address: Address, size: u64) -> Result<u64> {
        let address = self.address(address);
        if self.instruction.needs_alignment && !address.is_multiple_of(size) {
            return Err(FaultKind::MisalignedAccess { address, size });
        }
        Ok(address)
    }

    /// The operand, extended with zeros.
    #[inline(always)]
    fn read_vector(&self, operand: Operand) -> Result<Wide> {
        Ok(match operand {
            Operand::Vector(register) => [self.cpu.vector(register), 0],
            Operand::WideVector(register) => self.cpu.wide(register),
            Operand::VectorMemory(address) => {
                [u128::from_le_bytes(self.memory.load(self.vector_address(address, 16)?)?), 0]
            }
            Operand::WideMemory(address) => {
                from_bytes(self.memory.load(self.vector_address(address, 32)?)?)
            }
            _ => [self.read(operand)?.into(), 0],
        })
    }

    fn write_vector(&mut self, operand: Operand, value: Wide) -> Result<()> {
        match operand {
            Operand::Vector(register) if self.instruction.is_vex => {
                self.cpu.set_wide(register, [value[0], 0])
            }
            Operand::Vector(register) => self.cpu.set_vector(register, value[0]),
            Operand::WideVector(register) => self.cpu.set_wide(register, value),
            Operand::VectorMemory(address) => {
                self.memory.store(self.vector_address(address, 16)?, value[0].to_le_bytes())?;
            }
            Operand::WideMemory(address) => {
                self.memory.store(self.vector_address(address, 32)?, to_bytes(value))?
            }
            _ => self.write(operand, value[0] as u64)?,
        }
        Ok(())
    }
}
