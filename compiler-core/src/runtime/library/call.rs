//! The interface between an engine and the library: [`Arguments`] in, a [`Reply`] out.
//!
//! Library functions are plain Rust functions of the process and typed parameters. [`Signature`]
//! fetches each parameter by its type.

use std::ops::Range;

use smallvec::SmallVec;

use super::RUBBISH;
use super::files::Handle;
use crate::abi::aggregate::va_list;
use crate::runtime::input::NeedsInput;
use crate::runtime::{BadAccess, FaultKind, Memory, Process};

pub struct Function {
    pub name: &'static str,
    pub(super) run: fn(&mut Process, &mut Arguments) -> Result<Reply>,
}

/// What any call costs, in the time of one instruction.
const CALL_EFFORT: u64 = 32;

impl Function {
    /// `executed` is the number of instructions so far, which is what the guest's clock shows.
    pub fn call(
        &self,
        process: &mut Process,
        mut arguments: Arguments,
        executed: u64,
    ) -> Result<Reply> {
        let (position, effort) = (process.input.position, process.library_effort());
        process.library.clock.executed = executed;
        process.charge(CALL_EFFORT);
        let result = (self.run)(process, &mut arguments);
        if matches!(result, Err(Interrupt::WaitForInput)) {
            process.input.position = position;
            process.library.effort.set(effort);
        }
        result
    }
}

/// A call's arguments, sorted as a `va_list` sorts them. Each list holds the last one first.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    integers: SmallVec<[u64; 6]>,
    floats: SmallVec<[u64; 8]>,
    /// The address of the arguments that the lists had no room for, 8 bytes each.
    overflow: u64,
    /// How many of the floats the caller said that it passed.
    announced_floats: usize,
}

impl Arguments {
    /// `integers` holds pointers too, and `floats` the bits of floats and doubles.
    pub fn new(integers: &[u64], floats: &[u64], overflow: u64) -> Arguments {
        let announced_floats = floats.len();
        let (mut integers, mut floats) =
            (SmallVec::from_slice(integers), SmallVec::from_slice(floats));
        integers.reverse();
        floats.reverse();
        Arguments { integers, floats, overflow, announced_floats }
    }

    /// A variadic function sees rubbish in place of floats beyond the first `count`.
    pub fn announce_floats(self, count: u8) -> Arguments {
        Arguments { announced_floats: count.into(), ..self }
    }

    pub(super) fn integer(&mut self, memory: &Memory) -> Result<u64> {
        self.integers.pop().map_or_else(|| self.next_in_memory(memory), Ok)
    }

    pub(super) fn float_bits(&mut self, memory: &Memory) -> Result<u64> {
        self.floats.pop().map_or_else(|| self.next_in_memory(memory), Ok)
    }

    fn next_in_memory(&mut self, memory: &Memory) -> Result<u64> {
        let value = memory.load_u64(self.overflow)?;
        self.overflow += 8;
        Ok(value)
    }
}

/// How a call returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Nothing,
    /// An `int` has zeros above it.
    Integer(u64),
    /// A structure of two `long`s.
    Pair(u64, u64),
    /// The bits of a float or a double.
    Float(u64),
    /// Go on in this guest function, with the same arguments and caller.
    Jump(u64),
    /// `setjmp`: save where the call returns to in the 200 bytes here, and return 0.
    SaveContext(u64),
    /// `longjmp`: return `value` from the call that saved `buffer`.
    RestoreContext {
        buffer: u64,
        value: u32,
    },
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

impl From<FaultKind> for Interrupt {
    fn from(kind: FaultKind) -> Self {
        Self::Fault(kind)
    }
}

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

macro_rules! replies {
    ($($value:tt: $type:ty => $reply:expr,)*) => {$(
        impl From<$type> for Reply {
            fn from($value: $type) -> Self {
                $reply
            }
        }
    )*};
}

replies! {
    _: () => Reply::Nothing,
    value: bool => Reply::Integer(value.into()),
    value: i32 => Reply::Integer(value.cast_unsigned().into()),
    value: i64 => Reply::Integer(value.cast_unsigned()),
    value: u64 => Reply::Integer(value),
    value: u128 => Reply::Pair(value as u64, (value >> 64) as u64),
    value: f32 => Reply::Float(value.to_bits().into()),
    value: f64 => Reply::Float(value.to_bits()),
}

/// The type of a library function's parameter. `u64` stands for pointers and `size_t`.
pub(super) trait Parameter: Sized {
    fn fetch(arguments: &mut Arguments, memory: &Memory) -> Result<Self>;
}

macro_rules! parameters {
    ($($type:ty: $list:ident => $convert:expr,)*) => {$(
        impl Parameter for $type {
            fn fetch(arguments: &mut Arguments, memory: &Memory) -> Result<Self> {
                arguments.$list(memory).map($convert)
            }
        }
    )*};
}

parameters! {
    i32: integer => |bits| bits as i32,
    i64: integer => u64::cast_signed,
    u64: integer => std::convert::identity,
    Handle: integer => Handle,
    f32: float_bits => |bits| f32::from_bits(bits as u32),
    f64: float_bits => f64::from_bits,
}

/// It takes two registers.
impl Parameter for u128 {
    fn fetch(arguments: &mut Arguments, memory: &Memory) -> Result<Self> {
        Ok(u128::from(arguments.integer(memory)?) | u128::from(arguments.integer(memory)?) << 64)
    }
}

/// The `...` of a variadic function.
pub(super) struct Ellipsis(Arguments);

/// A `va_list`.
pub(super) struct VaList(Arguments);

/// What lets `printf` and `vprintf` be one function.
pub(super) trait Variadic: Parameter {
    fn arguments(self) -> Arguments;
}

impl Variadic for Ellipsis {
    fn arguments(self) -> Arguments {
        self.0
    }
}

impl Variadic for VaList {
    fn arguments(self) -> Arguments {
        self.0
    }
}

impl Parameter for Ellipsis {
    fn fetch(arguments: &mut Arguments, _: &Memory) -> Result<Self> {
        let mut rest = arguments.clone();
        rest.floats.iter_mut().rev().skip(rest.announced_floats).for_each(|bits| *bits = RUBBISH);
        Ok(Ellipsis(rest))
    }
}

impl Parameter for VaList {
    /// Reads what is left of the register save area: six integers, then eight vectors.
    fn fetch(arguments: &mut Arguments, memory: &Memory) -> Result<Self> {
        let list = arguments.integer(memory)?;
        let field = |offset| list.wrapping_add_signed(offset);
        let next = |offset| memory.load(field(offset)).map(u32::from_le_bytes);
        let (general, vector) = (next(va_list::GENERAL_OFFSET)?, next(va_list::VECTOR_OFFSET)?);
        let overflow = memory.load_u64(field(va_list::STACK_AREA))?;
        let area = memory.load_u64(field(va_list::SAVE_AREA))?;
        let saved = |offsets: Range<u32>, step| {
            let values = offsets
                .step_by(step)
                .map(|offset| memory.load_u64(area.wrapping_add(offset.into())));
            values.collect::<std::result::Result<Vec<u64>, BadAccess>>()
        };
        let (integers, floats) =
            (saved(general..va_list::GENERAL_END, 8)?, saved(vector..va_list::VECTOR_END, 16)?);
        Ok(VaList(Arguments::new(&integers, &floats, overflow)))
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
                self(process, $($parameter::fetch(_arguments, &process.memory)?),*).map(Into::into)
            }
        }
    };
}

signature!();
signature!(First);
signature!(First Second);
signature!(First Second Third);
signature!(First Second Third Fourth);
signature!(First Second Third Fourth Fifth);
signature!(First Second Third Fourth Fifth Sixth);
