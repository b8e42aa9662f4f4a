//! A System V call into the guest library, and the return from it.
//!
//! The library is as strict as the ABI allows: it wants an aligned stack, and it spoils every
//! register and the red zone that a callee may spoil. So a slip fails here as it can on hardware.

use super::cpu::Cpu;
use super::flags::Flags;
use super::instruction::{Register, VectorRegister};
use crate::abi::RED_ZONE_BYTES;
use crate::runtime::library::{Arguments, Function, Interrupt, RUBBISH, Reply};
use crate::runtime::{FaultKind, Process};

pub const INTEGER_ARGUMENTS: [Register; 6] =
    [Register::RDI, Register::RSI, Register::RDX, Register::RCX, Register::R8, Register::R9];
const OTHER_CALLER_SAVED: [Register; 3] = [Register::RAX, Register::R10, Register::R11];

/// What a `jmp_buf` holds, with the return address after them.
const CALLEE_SAVED: [Register; 7] = [
    Register::RBX,
    Register::RBP,
    Register::R12,
    Register::R13,
    Register::R14,
    Register::R15,
    Register::RSP,
];

/// Runs `function`, which the guest has just called, and returns to the caller.
pub fn call(
    function: &Function,
    cpu: &mut Cpu,
    process: &mut Process,
    executed: u64,
) -> Result<(), Interrupt> {
    let stack_pointer = cpu[Register::RSP];
    let stack_arguments = stack_pointer.wrapping_add(8);
    if !stack_arguments.is_multiple_of(16) {
        return Err(FaultKind::MisalignedStack.into());
    }
    let integers = INTEGER_ARGUMENTS.map(|register| cpu[register]);
    let floats: [u64; 8] = std::array::from_fn(|number| cpu[VectorRegister(number as u8)]);
    let arguments = Arguments::new(&integers, &floats, stack_arguments)
        .announce_floats(cpu[Register::RAX] as u8);
    let reply = function.call(process, arguments, executed)?;

    let memory = &mut process.memory;
    let red_zone = memory.bytes_mut(stack_pointer.wrapping_sub(RED_ZONE_BYTES), RED_ZONE_BYTES)?;
    red_zone.as_chunks_mut().0.fill(RUBBISH.to_le_bytes());
    cpu.rip = match reply {
        Reply::Jump(function) => {
            cpu.rip = function;
            return Ok(());
        }
        Reply::SaveContext(buffer) => {
            let context = CALLEE_SAVED
                .map(|register| cpu[register])
                .into_iter()
                .chain([memory.load_u64(stack_pointer)?]);
            memory.write(buffer, &context.flat_map(u64::to_le_bytes).collect::<Vec<u8>>())?;
            cpu.pop_return_address(memory)?
        }
        Reply::RestoreContext { buffer, .. } => {
            let context: [u8; 64] = memory.load(buffer)?;
            let word = |index: usize| u64::from_le_bytes(context.as_chunks().0[index]);
            CALLEE_SAVED
                .into_iter()
                .enumerate()
                .for_each(|(index, register)| cpu[register] = word(index));
            cpu.return_to(cpu[Register::RSP].wrapping_add(8));
            word(CALLEE_SAVED.len())
        }
        _ => cpu.pop_return_address(memory)?,
    };
    spoil_registers(cpu);
    match reply {
        Reply::Nothing | Reply::Jump(_) => {}
        Reply::Integer(value) => cpu[Register::RAX] = value,
        Reply::Pair(first, second) => (cpu[Register::RAX], cpu[Register::RDX]) = (first, second),
        Reply::Float(bits) => cpu[VectorRegister(0)] = bits,
        Reply::SaveContext(_) => cpu[Register::RAX] = 0,
        Reply::RestoreContext { value, .. } => cpu[Register::RAX] = value.into(),
    }
    Ok(())
}

/// Whether a function that returns normally leaves the general register with this number alone.
pub fn library_keeps(number: usize) -> bool {
    CALLEE_SAVED.iter().any(|&it| usize::from(it.0) == number && it != Register::RSP)
}

fn spoil_registers(cpu: &mut Cpu) {
    for register in INTEGER_ARGUMENTS.into_iter().chain(OTHER_CALLER_SAVED) {
        cpu[register] = RUBBISH;
    }
    for number in 0..16 {
        cpu.set_wide(VectorRegister(number), [u128::from(RUBBISH) << 64 | u128::from(RUBBISH); 2]);
    }
    cpu.flags = Flags::exactly(0);
}
