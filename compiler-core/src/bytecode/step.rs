//! What one instruction does. One that faults, or waits for input, leaves the machine as it was.

use super::code::Operation;
use super::link::Program;
use super::machine::State;
use crate::abi::aggregate::va_list;
use crate::abi::arguments::STACK_ALIGN;
use crate::ir::Type;
use crate::ir::eval::{self, DivisionFault};
use crate::runtime::library::Interrupt;
use crate::runtime::{BadAccess, FaultKind, Memory, Process};

pub(super) struct Stepper<'a> {
    pub program: &'a Program,
    pub process: &'a mut Process,
    pub state: &'a mut State,
    /// The one that this step has called.
    pub library_function: Option<&'static str>,
}

impl Stepper<'_> {
    pub fn step(&mut self) -> Result<(), Interrupt> {
        let State { cells, frame, bulk_effort, .. } = &mut *self.state;
        let (program, memory) = (self.program, &mut self.process.memory);
        let routine = program.routine(frame.position);
        let (procedure, operation) =
            (&routine.procedure, routine.instruction(frame.position).operation);
        let (popped, pushed) = procedure.stack_effect(operation);
        let base = frame.base as usize;
        let bottom = base + routine.top(frame.position) - popped;
        let operands =
            std::array::from_fn(|index| if index < popped { cells[bottom + index] } else { 0 });
        let [first, second, third] = operands;
        let mut next = frame.position + 1;
        let mut result = 0;
        match operation {
            Operation::Push(_, bits) => result = bits,
            Operation::GlobalAddress(symbol, offset) => {
                result = program.symbol_address(routine, symbol, offset) as i64
            }
            Operation::SlotAddress(slot, offset) => {
                result = (frame.address + procedure.slots[slot].offset) as i64 + i64::from(offset)
            }
            Operation::Load(local) => result = cells[base + local.as_u32() as usize],
            Operation::Store(local) => cells[base + local.as_u32() as usize] = first,
            Operation::Pop => {}
            Operation::Unary(op, ty) => result = eval::unary(op, ty, first),
            Operation::Binary(op, ty) => {
                result = eval::binary(op, ty, first, second).map_err(|fault| match fault {
                    DivisionFault::ByZero => FaultKind::DivisionByZero,
                    DivisionFault::Overflow => FaultKind::DivisionOverflow,
                })?
            }
            Operation::Compare(condition, ty) => {
                result = eval::compare(condition, ty, first, second).into()
            }
            Operation::Convert(conversion, from, to) => {
                result = eval::convert(conversion, from, to, first)
            }
            Operation::Select => result = if first != 0 { second } else { third },
            Operation::Read(ty) => result = read(memory, ty, first as u64)?,
            Operation::Write(ty) => write(memory, ty, first as u64, second)?,
            Operation::CopyMemory => {
                memory.copy(first as u64, second as u64, third as u64)?;
                *bulk_effort += third as u64 / 8;
            }
            Operation::ZeroMemory => {
                memory.bytes_mut(first as u64, second as u64)?.fill(0);
                *bulk_effort += second as u64 / 8;
            }
            Operation::Allocate => {
                result = (frame.stack_pointer as i64).wrapping_sub(first) & -i64::from(STACK_ALIGN);
                frame.stack_pointer = result as u64;
            }
            Operation::SaveStack => result = frame.stack_pointer as i64,
            Operation::RestoreStack => frame.stack_pointer = first as u64,
            Operation::StartVarargs => memory.copy(first as u64, frame.address, va_list::SIZE)?,
            Operation::Call(symbol, signature) => {
                let callee = match symbol {
                    Some(symbol) => program.symbol_address(routine, symbol, 0),
                    None => cells[bottom + popped - 1] as u64,
                };
                return self.call(callee, &procedure.signatures[signature], bottom);
            }
            Operation::Jump(label) => next = routine.position_of(label),
            Operation::JumpIf(wanted, label) if (first != 0) == wanted => {
                next = routine.position_of(label)
            }
            Operation::JumpIf(..) => {}
            Operation::Switch(switch) => {
                let (table, labels) = &procedure.switches[switch];
                next = routine.position_of(labels[table.successor_for(first)]);
            }
            Operation::Return => return self.give_back(&procedure.signature.results, bottom),
            Operation::Trap => return Err(FaultKind::Trap.into()),
        }
        if pushed == 1 {
            cells[bottom] = result;
        }
        frame.position = next;
        Ok(())
    }
}

#[inline(always)]
pub(super) fn read(memory: &Memory, ty: Type, address: u64) -> Result<i64, BadAccess> {
    Ok(match ty.bytes() {
        1 => i8::from_le_bytes(memory.load(address)?).into(),
        2 => i16::from_le_bytes(memory.load(address)?).into(),
        4 => i32::from_le_bytes(memory.load(address)?).into(),
        _ => i64::from_le_bytes(memory.load(address)?),
    })
}

#[inline(always)]
pub(super) fn write(
    memory: &mut Memory,
    ty: Type,
    address: u64,
    value: i64,
) -> Result<(), BadAccess> {
    match ty.bytes() {
        1 => memory.store(address, (value as i8).to_le_bytes()),
        2 => memory.store(address, (value as i16).to_le_bytes()),
        4 => memory.store(address, (value as i32).to_le_bytes()),
        _ => memory.store(address, value.to_le_bytes()),
    }
}
