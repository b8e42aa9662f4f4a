//! A System V call into the guest library, and the return from it.
//!
//! The library is as strict as the ABI allows: it wants an aligned stack, and it spoils every
//! register and the red zone that a callee may spoil. So a slip fails here as it can on hardware.

use super::cpu::Cpu;
use super::flags::Flags;
use super::instruction::{Register, VectorRegister};
use crate::runtime::library::{Arguments, Function, Interrupt, Reply};
use crate::runtime::{FaultKind, Process};

pub const INTEGER_ARGUMENTS: [Register; 6] =
    [Register::RDI, Register::RSI, Register::RDX, Register::RCX, Register::R8, Register::R9];
const OTHER_CALLER_SAVED: [Register; 3] = [Register::RAX, Register::R10, Register::R11];

/// What a spoiled register holds: no address, and easy to recognize.
const SPOILED: u64 = 0xdead_beef_dead_beef;
const RED_ZONE_SIZE: u64 = 128;

/// Runs `function`, which the guest has just called, and returns to the caller.
pub fn call(function: &Function, cpu: &mut Cpu, process: &mut Process) -> Result<(), Interrupt> {
    let stack_arguments = cpu[Register::RSP].wrapping_add(8);
    if !stack_arguments.is_multiple_of(16) {
        return Err(Interrupt::Fault(FaultKind::MisalignedStack));
    }
    let integers = INTEGER_ARGUMENTS.map(|register| cpu[register]);
    let reply = function.call(process, Arguments::new(&integers, stack_arguments))?;

    let red_zone =
        process.memory.bytes_mut(cpu[Register::RSP].wrapping_sub(RED_ZONE_SIZE), RED_ZONE_SIZE)?;
    red_zone.as_chunks_mut().0.fill(SPOILED.to_le_bytes());
    cpu.rip = cpu.pop_return_address(&process.memory)?;
    spoil_registers(cpu);
    match reply {
        Reply::Integer(value) => cpu[Register::RAX] = value,
    }
    Ok(())
}

fn spoil_registers(cpu: &mut Cpu) {
    for register in INTEGER_ARGUMENTS.into_iter().chain(OTHER_CALLER_SAVED) {
        cpu[register] = SPOILED;
    }
    for number in 0..16 {
        cpu.set_vector(VectorRegister(number), u128::from(SPOILED) << 64 | u128::from(SPOILED));
    }
    cpu.flags = Flags::exactly(0);
}
