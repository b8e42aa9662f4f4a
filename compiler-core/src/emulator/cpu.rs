//! The processor's state.

use std::ops::{Index, IndexMut};

use super::flags::{Flags, StatusFlags};
use super::instruction::{Address, Register, VectorRegister};
use super::integer::Width;
use super::packed::Wide;
use crate::runtime::{BadAccess, Memory};

/// The registers, as a debugger shows them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Registers {
    /// In the order of [`REGISTER_NAMES`], which is that of their encoding.
    pub general: [u64; 16],
    pub vector: [u128; 16],
    /// Bits 128 to 255 of the `ymm` registers.
    pub vector_upper: [u128; 16],
    pub rip: u64,
    pub flags: StatusFlags,
}

pub const REGISTER_NAMES: [&str; 16] = [
    "rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13",
    "r14", "r15",
];

/// Indices into [`Registers::general`].
pub const RSP: usize = Register::RSP.0 as usize;
pub const RBP: usize = Register::RBP.0 as usize;

/// A call that has not returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Where on the stack the call put its return address.
    pub slot: u64,
    /// What it put there. The guest may have overwritten it since, and `ret` goes by the stack.
    pub return_address: u64,
}

#[derive(Clone)]
pub struct Cpu {
    /// As many as a [`Register`] can name, so that indexing needs no check.
    general: [u64; 256],
    /// The `xmm` registers in halves, since scalar instructions touch only the low one.
    low: [u64; 16],
    high: [u64; 16],
    /// What the `ymm` registers add.
    pub upper: [u128; 16],
    pub flags: Flags,
    /// The direction flag: string instructions go from high addresses to low.
    pub goes_downwards: bool,
    pub rip: u64,
    /// Outermost first. Only observers read it.
    pub frames: Vec<Frame>,
    pub lowest_stack_pointer: u64,
}

impl Cpu {
    pub fn new(rip: u64, stack_pointer: u64) -> Cpu {
        let mut cpu = Cpu {
            general: [0; 256],
            low: [0; 16],
            high: [0; 16],
            upper: [0; 16],
            flags: Flags::exactly(0),
            goes_downwards: false,
            rip,
            frames: Vec::new(),
            lowest_stack_pointer: stack_pointer,
        };
        cpu[Register::RSP] = stack_pointer;
        cpu
    }

    pub fn registers(&self) -> Registers {
        Registers {
            general: std::array::from_fn(|index| self.general[index]),
            vector: std::array::from_fn(|index| self.vector(VectorRegister(index as u8))),
            vector_upper: self.upper,
            rip: self.rip,
            flags: self.flags.status(),
        }
    }

    /// A 32-bit write clears the upper half of the register; narrower ones keep the rest.
    #[inline(always)]
    pub fn set(&mut self, register: Register, width: Width, value: u64) {
        let kept = if width < Width::Dword { self[register] & !width.mask() } else { 0 };
        self[register] = kept | width.truncate(value);
    }

    /// Fills `rdx` with the sign of `rax`.
    #[inline(always)]
    pub fn spread_sign(&mut self, width: Width) {
        self.set(Register::RDX, width, (width.sign_extend(self[Register::RAX]) >> 63) as u64);
    }

    #[inline(always)]
    pub fn vector(&self, register: VectorRegister) -> u128 {
        u128::from(self.high[register.index()]) << 64 | u128::from(self[register])
    }

    #[inline(always)]
    pub fn set_vector(&mut self, register: VectorRegister, value: u128) {
        self[register] = value as u64;
        self.high[register.index()] = (value >> 64) as u64;
    }

    #[inline(always)]
    pub fn wide(&self, register: VectorRegister) -> Wide {
        [self.vector(register), self.upper[register.index()]]
    }

    #[inline(always)]
    pub fn set_wide(&mut self, register: VectorRegister, [lower, upper]: Wide) {
        self.set_vector(register, lower);
        self.upper[register.index()] = upper;
    }

    /// Replaces the lowest lane of a vector register.
    #[inline(always)]
    pub fn set_scalar(&mut self, register: VectorRegister, width: Width, value: u64) {
        self[register] = self[register] & !width.mask() | width.truncate(value);
    }

    #[inline(always)]
    pub fn address(&self, address: &Address) -> u64 {
        let Address { base, index, scale, displacement } = *address;
        let scaled = self[index].wrapping_mul(scale.into());
        self[base].wrapping_add_signed(displacement.into()).wrapping_add(scaled)
    }

    #[inline(always)]
    pub fn push(&mut self, memory: &mut Memory, value: u64) -> Result<(), BadAccess> {
        let top = self[Register::RSP].wrapping_sub(8);
        memory.store_u64(top, value)?;
        self[Register::RSP] = top;
        self.note_stack_depth();
        Ok(())
    }

    #[inline(always)]
    pub fn pop(&mut self, memory: &Memory) -> Result<u64, BadAccess> {
        let value = memory.load_u64(self[Register::RSP])?;
        self[Register::RSP] += 8;
        Ok(value)
    }

    #[inline(always)]
    pub fn leave(&mut self, memory: &Memory) -> Result<(), BadAccess> {
        let frame = self[Register::RBP];
        self[Register::RBP] = memory.load_u64(frame)?;
        self[Register::RSP] = frame + 8;
        Ok(())
    }

    #[inline(always)]
    pub fn push_return_address(
        &mut self,
        memory: &mut Memory,
        value: u64,
    ) -> Result<(), BadAccess> {
        self.push(memory, value)?;
        let slot = self[Register::RSP];
        self.drop_frames_below(slot + 8);
        self.frames.push(Frame { slot, return_address: value });
        Ok(())
    }

    #[inline(always)]
    pub fn pop_return_address(&mut self, memory: &Memory) -> Result<u64, BadAccess> {
        let address = memory.load_u64(self[Register::RSP])?;
        self.return_to(self[Register::RSP] + 8);
        Ok(address)
    }

    /// Raises the stack pointer, and ends the calls that it passes.
    #[inline(always)]
    pub fn return_to(&mut self, stack_pointer: u64) {
        self[Register::RSP] = stack_pointer;
        self.drop_frames_below(stack_pointer);
    }

    #[inline(always)]
    fn drop_frames_below(&mut self, stack_pointer: u64) {
        while self.frames.pop_if(|frame| frame.slot < stack_pointer).is_some() {}
    }

    #[inline(always)]
    pub fn note_stack_depth(&mut self) {
        if self[Register::RSP] < self.lowest_stack_pointer {
            self.lowest_stack_pointer = self[Register::RSP];
        }
    }
}

impl Index<Register> for Cpu {
    type Output = u64;

    #[inline(always)]
    fn index(&self, register: Register) -> &u64 {
        &self.general[usize::from(register.0)]
    }
}

impl IndexMut<Register> for Cpu {
    #[inline(always)]
    fn index_mut(&mut self, register: Register) -> &mut u64 {
        &mut self.general[usize::from(register.0)]
    }
}

/// The low half of a vector register.
impl Index<VectorRegister> for Cpu {
    type Output = u64;

    #[inline(always)]
    fn index(&self, register: VectorRegister) -> &u64 {
        &self.low[register.index()]
    }
}

impl IndexMut<VectorRegister> for Cpu {
    #[inline(always)]
    fn index_mut(&mut self, register: VectorRegister) -> &mut u64 {
        &mut self.low[register.index()]
    }
}
