//! The ways in which a guest can die, each with the signal that would kill it natively.

use std::fmt;

use super::layout::{PAGE_SIZE, STACK_GUARD_SIZE, STACK_START};
use super::memory::{Access, BadAccess};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The instruction that faulted, or the address that stands for a library function.
    pub address: u64,
    /// The library function that was running, if one was.
    pub library_function: Option<&'static str>,
    /// Of the calls in progress, innermost first. Deep recursion is cut short.
    pub return_addresses: Vec<u64>,
}

impl Fault {
    pub const LONGEST_BACKTRACE: usize = 64;

    /// The status that a shell reports.
    pub fn exit_status(&self) -> u8 {
        128 + self.kind.signal()
    }

    /// An address within the faulting instruction, then one within each call that led to it. The
    /// first of them that has a source line is the place to show.
    pub fn code_addresses(&self) -> impl Iterator<Item = u64> {
        let calls = self.return_addresses.iter().map(|address| address.wrapping_sub(1));
        std::iter::once(self.address).chain(calls)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.kind)?;
        self.library_function.map_or(Ok(()), |name| write!(formatter, " (in {name})"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FaultKind {
    #[error("division by zero")]
    DivisionByZero,
    #[error("division overflow: the quotient does not fit")]
    DivisionOverflow,
    #[error("stack overflow")]
    StackOverflow,
    #[error("{0}")]
    BadAccess(BadAccess),
    #[error("this instruction needs an address that is a multiple of {size}, not {address:#x}")]
    MisalignedAccess { address: u64, size: u64 },
    #[error("the stack was not aligned to 16 bytes at the call")]
    MisalignedStack,
    #[error("`{0}` is used but is defined neither in the program nor in the library")]
    UndefinedSymbol(String),
    #[error("illegal instruction: the program reached a trap")]
    Trap,
    #[error("the emulator does not support this instruction: {0}")]
    UnknownInstruction(String),
    #[error("{0} is not supported in the emulator")]
    Unsupported(&'static str),
    #[error("{0:#x} is not an open file")]
    BadStream(u64),
    #[error("double free: the block at {0:#x} has been freed already")]
    DoubleFree(u64),
    #[error("invalid free: {0:#x} did not come from malloc, or an overflow has damaged its block")]
    InvalidFree(u64),
    #[error("the heap is damaged: a block was overrun, or written to after it was freed")]
    HeapCorrupted,
    #[error("stack smashing detected")]
    StackSmashed,
    #[error("assertion failed")]
    AssertionFailed,
    #[error("the program aborted")]
    Aborted,
    #[error("the program raised signal {0}")]
    Signal(u8),
}

impl FaultKind {
    pub fn signal(&self) -> u8 {
        const SIGILL: u8 = 4;
        const SIGABRT: u8 = 6;
        const SIGFPE: u8 = 8;
        const SIGSEGV: u8 = 11;
        match self {
            Self::DivisionByZero | Self::DivisionOverflow => SIGFPE,
            Self::StackOverflow
            | Self::BadAccess(_)
            | Self::MisalignedAccess { .. }
            | Self::MisalignedStack
            | Self::BadStream(_)
            | Self::UndefinedSymbol(_) => SIGSEGV,
            Self::Trap | Self::UnknownInstruction(_) | Self::Unsupported(_) => SIGILL,
            Self::DoubleFree(_)
            | Self::InvalidFree(_)
            | Self::HeapCorrupted
            | Self::StackSmashed
            | Self::AssertionFailed
            | Self::Aborted => SIGABRT,
            Self::Signal(signal) => *signal,
        }
    }
}

impl From<BadAccess> for FaultKind {
    fn from(error: BadAccess) -> Self {
        let guard = STACK_START - STACK_GUARD_SIZE..STACK_START;
        if error.access != Access::Execute && guard.contains(&error.address) {
            Self::StackOverflow
        } else {
            Self::BadAccess(error)
        }
    }
}

impl fmt::Display for BadAccess {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let what = match (self.access, self.address < PAGE_SIZE) {
            (Access::Read, true) => "read through a null pointer",
            (Access::Read, false) => "read of unmapped memory",
            (Access::Write, true) => "write through a null pointer",
            (Access::Write, false) => "write to unmapped memory",
            (Access::WriteToConstant, _) => "write to read-only memory",
            (Access::Execute, true) => "jump through a null pointer",
            (Access::Execute, false) => "jump to something that is not code",
        };
        write!(formatter, "segmentation fault: {what}, at address {:#x}", self.address)
    }
}
