//! The interface between an engine and the library: [`Arguments`] in, a [`Reply`] out.
//!
//! Library functions are plain Rust functions of the process and typed parameters. [`Signature`]
//! fetches each parameter by its type.

use smallvec::SmallVec;

use crate::runtime::input::NeedsInput;
use crate::runtime::{BadAccess, FaultKind, Memory, Process};

pub struct Function {
    pub name: &'static str,
    pub(super) run: fn(&mut Process, &mut Arguments) -> Result<Reply>,
}

/// What any call costs, in the time of one instruction.
const CALL_EFFORT: u64 = 32;

impl Function {
    pub fn call(&self, process: &mut Process, mut arguments: Arguments) -> Result<Reply> {
        let (position, effort) = (process.input.position, process.library.effort);
        process.library.effort += CALL_EFFORT;
        let result = (self.run)(process, &mut arguments);
        if result == Err(Interrupt::WaitForInput) {
            (process.input.position, process.library.effort) = (position, effort);
        }
        result
    }
}

impl Process {
    /// The work that the library has done, in the time of one instruction. It lets an engine end
    /// a time slice that holds few instructions but long calls.
    pub fn library_effort(&self) -> u64 {
        self.library.effort
    }
}

/// A call's arguments, sorted as a `va_list` sorts them.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// Integers and pointers, the last first.
    integers: SmallVec<[u64; 6]>,
    /// The address of the arguments that the list has no room for, 8 bytes each.
    overflow: u64,
}

impl Arguments {
    pub fn new(integers: &[u64], overflow: u64) -> Arguments {
        Arguments { integers: integers.iter().rev().copied().collect(), overflow }
    }

    pub(super) fn integer(&mut self, memory: &Memory) -> Result<u64> {
        self.integers.pop().map_or_else(|| self.next_in_memory(memory), Ok)
    }

    fn next_in_memory(&mut self, memory: &Memory) -> Result<u64> {
        let value = memory.load_u64(self.overflow)?;
        self.overflow += 8;
        Ok(value)
    }
}

/// How a call returns.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reply {
    Integer(u64),
}

/// Why a call does not return.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interrupt {
    /// Nothing has changed. Make the call again when there is more input.
    WaitForInput,
    Exit(u8),
    Fault(FaultKind),
}

pub(super) type Result<Value> = std::result::Result<Value, Interrupt>;

impl From<BadAccess> for Interrupt {
    fn from(error: BadAccess) -> Self {
        Self::Fault(error.into())
    }
}

impl From<NeedsInput> for Interrupt {
    fn from(_: NeedsInput) -> Self {
        Self::WaitForInput
    }
}

impl From<i64> for Reply {
    fn from(value: i64) -> Self {
        Self::Integer(value as u64)
    }
}

pub(super) trait Parameter: Sized {
    fn fetch(arguments: &mut Arguments, memory: &Memory) -> Result<Self>;
}

impl Parameter for i64 {
    fn fetch(arguments: &mut Arguments, memory: &Memory) -> Result<Self> {
        Ok(arguments.integer(memory)? as Self)
    }
}

/// A Rust function that the guest can call.
pub(super) trait Signature<Parameters> {
    fn apply(self, process: &mut Process, arguments: &mut Arguments) -> Result<Reply>;
}

macro_rules! signature {
    ($($parameter:ident)*) => {
        impl<Body, Value, $($parameter: Parameter),*> Signature<($($parameter,)*)> for Body
        where
            Body: FnOnce(&mut Process, $($parameter),*) -> Result<Value>,
            Value: Into<Reply>,
        {
            fn apply(self, process: &mut Process, _arguments: &mut Arguments) -> Result<Reply> {
                let _fetched = ($($parameter::fetch(_arguments, &process.memory)?,)*);
                signature!(@call self process _fetched $($parameter)*).map(Into::into)
            }
        }
    };
    (@call $body:ident $process:ident $fetched:ident) => { $body($process) };
    (@call $body:ident $process:ident $fetched:ident $first:ident) => { $body($process, $fetched.0) };
}

signature!();
signature!(First);
