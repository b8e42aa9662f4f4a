//! A decoded instruction: what it does, and to which operands.

use super::flags::Condition;
use super::float::{Arithmetic, Precision, Rounding};
use super::integer::{Binary, Signedness, Unary, Width};
use super::packed::{Crosswise, Halfwise};

#[derive(Clone, Copy)]
pub struct Instruction {
    pub address: u64,
    /// The address of the instruction that follows.
    pub next: u64,
    pub action: Action,
    /// The destination first.
    pub operands: [Operand; 3],
    /// Added to a memory operand's address: the base of `fs`, or a displacement of 64 bits.
    pub far_displacement: u64,
    /// The width of a memory operand's address.
    pub address_width: Width,
    /// This and the next two are for vector instructions.
    pub immediate: u8,
    /// A VEX instruction clears the upper half of its target when it does not write it.
    pub is_vex: bool,
    pub needs_alignment: bool,
}

#[derive(Clone, Copy)]
pub enum Action {
    Nothing,
    /// Extends with zeros.
    Move,
    MoveSignExtended,
    MoveIf(Condition),
    SetIf(Condition),
    LoadAddress,
    Exchange,
    /// `xadd`
    ExchangeAndAdd,
    /// `cmpxchg`
    CompareAndExchange,
    Unary(Unary),
    Binary(Binary),
    /// Sets the flags as the operation does, and drops its result.
    Compare(Binary),
    /// `imul` with three operands.
    MultiplyByConstant,
    MultiplyWide(Signedness),
    Divide(Signedness),
    /// Fills `rdx` with the sign of `rax`.
    SpreadSign(Width),
    /// Copies a bit to the carry flag, then replaces the value by a function of it and the bit.
    TestBit(Option<fn(u64, u64) -> u64>),
    /// Finds a bit in a value that is not zero.
    ScanBits(fn(u64) -> u32),
    /// Counts bits of a value of the width, and gives the flags too.
    CountBits(fn(Width, u64) -> (u32, u8)),
    /// `shld` and `shrd`.
    ShiftDouble {
        leftwards: bool,
    },
    /// `rcl` and `rcr`.
    RotateThroughCarry {
        leftwards: bool,
    },
    /// Replaces the carry flag by a function of it.
    ChangeCarry(fn(bool) -> bool),
    SetDirection {
        downwards: bool,
    },
    Push,
    Pop,
    Leave,
    Jump,
    JumpIf(Condition),
    /// Counts `rcx` down, and jumps unless it is then zero or the zero flag is not as given.
    Loop(Option<bool>),
    /// `jrcxz`
    JumpIfNoCount,
    Call,
    Return,
    /// `movs`, `stos` and `lods`.
    MoveString {
        repeat: bool,
    },
    /// `cmps` and `scas`.
    CompareString {
        repeat_while_equal: Option<bool>,
    },

    Vector(VectorAction),
    Trap,
    Unknown,
}

impl Action {
    pub fn is_string(self) -> bool {
        matches!(self, Action::MoveString { .. } | Action::CompareString { .. })
    }
}

/// Its operands are a target, a left one and a right one. A scalar result takes the rest of its
/// lanes from the left one.
#[derive(Clone, Copy)]
pub enum VectorAction {
    MoveVector,
    /// `movd` and `movq`, which clear the rest of a vector register.
    MoveLow(Width),
    /// `movss` and `movsd`, which clear the rest only when they load.
    MoveScalar(Precision),
    ClearUpperHalves,
    /// Does the same to each half of 128 bits.
    Halves(Halfwise),
    Across(Crosswise),
    Scalar(Arithmetic, Precision),
    CompareScalar(Precision),
    CompareScalarToMask(Precision),
    IntegerToFloat(Precision),
    FloatToInteger(Precision, Rounding),
    ConvertFloat {
        from: Precision,
        to: Precision,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    None,
    Register(Register, Width),
    /// `ah`, `ch`, `dh` or `bh`.
    HighByte(Register),
    Memory(Address, Width),
    /// Sign-extended, where the instruction extends it.
    Immediate(u64),
    Vector(VectorRegister),
    VectorMemory(Address),
    /// Of 256 bits.
    WideVector(VectorRegister),
    WideMemory(Address),
}

impl Operand {
    /// The width of the operand as an integer.
    pub fn width(self) -> Width {
        match self {
            Self::Register(_, width) | Self::Memory(_, width) => width,
            Self::HighByte(_) => Width::Byte,
            _ => Width::Qword,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Register(pub u8);

impl Register {
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RDX: Self = Self(2);
    pub const RBX: Self = Self(3);
    pub const RSP: Self = Self(4);
    pub const RBP: Self = Self(5);
    pub const RSI: Self = Self(6);
    pub const RDI: Self = Self(7);
    pub const R8: Self = Self(8);
    pub const R9: Self = Self(9);
    pub const R10: Self = Self(10);
    pub const R11: Self = Self(11);
    pub const R12: Self = Self(12);
    pub const R13: Self = Self(13);
    pub const R14: Self = Self(14);
    pub const R15: Self = Self(15);
    /// Always zero. It stands in for an absent register, so that no test is needed.
    pub const ZERO: Self = Self(16);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VectorRegister(pub u8);

impl VectorRegister {
    /// The remainder spares a bounds check.
    #[inline(always)]
    pub fn index(self) -> usize {
        usize::from(self.0) % 16
    }
}

/// `base + index * scale + displacement`. Code lies below 2 GB, so an address relative to `rip`
/// is a plain displacement.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, packed)]
pub struct Address {
    pub base: Register,
    pub index: Register,
    pub scale: u8,
    pub displacement: i32,
}
