//! Operations from cell to cell, each standing for several instructions.

use crate::ir::{BinaryOp, Condition, Conversion, Type};

/// The cells that an operation can name, from the frame's first. They always exist.
pub const WINDOW: usize = 1 << u16::BITS;

#[derive(Default)]
pub struct Fused {
    pub operations: Vec<FusedOperation>,
    /// For each position, the operation at which the fast loop can take over there, if any.
    pub starts: Vec<Option<u32>>,
}

#[derive(Clone, Copy)]
pub struct FusedOperation {
    pub kind: Kind,
    pub left: Source,
    pub right: Source,
    pub destination: u16,
    /// The condition of a `Select`, or the last argument of a `Call`.
    pub third: u16,
    /// The instruction that the stepper takes over at, and how many of `left` and `right` it must
    /// first be given on top of the operand stack.
    pub position: u32,
    pub operand_count: u8,
    /// The operation that a jump or a call goes to.
    pub target: u32,
    /// How many instructions going there commits to, less those that it skips.
    pub cost: i32,
    /// The positions of its first instruction, and after the next one that never falls through.
    pub start: u32,
    pub horizon: u32,
}

/// A cell plus a constant, or the constant alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Source {
    pub cell: u16,
    /// All ones if the cell counts. Masking is quicker than branching.
    pub mask: i8,
    pub constant: i64,
}

/// The commonest operations are kinds of their own, so that they take one dispatch.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Kind {
    Move,
    /// The offset is in `left`.
    SlotAddress,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Xor,
    Shl,
    Shr,
    UShr,
    MulHigh,
    Add32,
    Sub32,
    Mul32,
    Select,
    /// Gives 1 if whether `left < right` equals this, and else 0.
    Less(bool),
    Equal(bool),
    Binary(BinaryOp, Type),
    Compare(Condition, Type),
    Convert(Conversion, Type, Type),
    Read(Type),
    Write(Type),
    Jump,
    JumpIfLess(bool),
    JumpIfEqual(bool),
    /// The callee's cells start at `destination`, and its last argument is `left`. Its locals end
    /// at `right.cell`, and its frame takes `right.constant` bytes.
    Call {
        parameters: u8,
    },
    /// Gives back `left + right`, which nobody reads if the function has no result.
    Return,
    /// Left to the stepper.
    Step,
}

impl Source {
    pub const ZERO: Source = Source::constant(0);

    pub const fn cell(cell: u16) -> Source {
        Source { cell, mask: -1, constant: 0 }
    }

    /// It names a cell that is hardly ever written, so that reading it waits for nothing.
    pub const fn constant(constant: i64) -> Source {
        Source { cell: u16::MAX, mask: 0, constant }
    }

    pub fn plus(self, offset: i64) -> Source {
        Source { constant: self.constant.wrapping_add(offset), ..self }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.mask == 0).then_some(self.constant)
    }

    #[inline(always)]
    pub fn value(&self, window: &[i64; WINDOW]) -> i64 {
        (window[usize::from(self.cell)] & i64::from(self.mask)).wrapping_add(self.constant)
    }
}
