//! The table of operations: how each is written, what it may do besides computing its result,
//! and the algebra that it obeys. What each one computes is in [`super::eval`].

use super::{SignatureId, SwitchId, Value, Variable};

/// An operation. The comments give its operands in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `source`
    Copy,
    /// One operand for each predecessor of the block, in their order.
    Phi,
    Unary(UnaryOp),
    /// `left, right`, both of the result's type; but see [`BinaryOp::PtrAdd`].
    Binary(BinaryOp),
    /// `left, right`, of one type. The result is 1 or 0, of any integer type.
    Compare(Condition),
    /// `source`; the result's type says what to.
    Convert(Conversion),
    /// `condition, if_true, if_false`
    Select,
    /// What is done with vectors other than lane by lane. All but [`LaneOp::Join`] take one source.
    Lanes(LaneOp),
    /// `address`
    Load,
    /// `address, value`
    Store,
    /// `destination, source, size`, where the size is an `i64` constant. The two ranges are
    /// the same or do not overlap.
    CopyMemory,
    /// `destination, size`, where the size is an `i64` constant.
    ZeroMemory,
    /// `size`: takes that many bytes from the stack, aligned to 16, and gives their address.
    Allocate,
    /// Gives a mark for [`Op::RestoreStack`].
    SaveStack,
    /// `mark`: frees what was allocated since.
    RestoreStack,
    /// `list`: fills in a System V `va_list`.
    VaStart,
    /// `callee, arguments...`
    Call(SignatureId),
    /// Not code, but a note: from here on the variable's value is this one. It does not count as
    /// a use, so the value may be deleted, which leaves the variable "optimized out"; but see
    /// [`super::Function::keep_alive`].
    Bind(Variable, Value),
    Jump,
    /// `condition`: goes to the first successor if it is not 0, else to the second.
    Branch,
    /// `selector`
    Switch(SwitchId),
    /// `results...`
    Return,
    /// The language promises that control does not get here.
    Unreachable,
}

/// What a source language promises about one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// Signed overflow and division by zero are undefined here, so passes may assume that they
    /// do not happen. Without it arithmetic wraps, and a bad division stops the program.
    pub unchecked: bool,
    /// This memory access happens exactly as written.
    pub volatile: bool,
    /// C's strict aliasing holds: this access does not overlap a `typed` one of another type.
    pub typed: bool,
    /// The callee needs nothing in this frame, so if the return follows at once, this call may be
    /// a jump.
    pub tail: bool,
}

impl Flags {
    /// Each flag, with the word for it in the text form.
    pub(super) fn named(&mut self) -> [(&'static str, &mut bool); 4] {
        let Flags { unchecked, volatile, typed, tail } = self;
        [("unchecked", unchecked), ("volatile", volatile), ("typed", typed), ("tail", tail)]
    }
}

/// What an instruction may do besides giving its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it can be moved, merged or dropped freely.
    None,
    /// It can be dropped, but may crash where the program would not have run it.
    UnsafeToSpeculate,
    /// It may stop the program, and that must be kept.
    MayFault,
    ReadsMemory,
    WritesMemory,
    /// Anything: a call, a volatile access, a move of the stack pointer, a jump.
    Unknown,
}

impl Effect {
    pub fn removable_if_unused(self) -> bool {
        matches!(self, Effect::None | Effect::UnsafeToSpeculate | Effect::ReadsMemory)
    }
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch(_) | Op::Return | Op::Unreachable)
    }

    pub fn is_call(self) -> bool {
        matches!(self, Op::Call(_))
    }

    pub fn is_binding(self) -> bool {
        matches!(self, Op::Bind(..))
    }

    /// Whether the result depends on the operands alone.
    pub fn is_expression(self) -> bool {
        matches!(
            self,
            Op::Unary(_)
                | Op::Binary(_)
                | Op::Compare(_)
                | Op::Convert(_)
                | Op::Select
                | Op::Lanes(_)
        )
    }

    /// A call has up to two; the other operations have none.
    pub fn has_one_result(self) -> bool {
        self.is_expression()
            || matches!(self, Op::Copy | Op::Phi | Op::Load | Op::Allocate | Op::SaveStack)
    }

    /// The effect whatever the operands are; [`super::Function::effect`] looks at them too.
    pub fn effect(self, flags: Flags) -> Effect {
        match self {
            Op::Binary(op) if op.is_division() && flags.unchecked => Effect::UnsafeToSpeculate,
            Op::Binary(op) if op.is_division() => Effect::MayFault,
            Op::Copy | Op::Phi | Op::Bind(..) => Effect::None,
            _ if self.is_expression() => Effect::None,
            _ if flags.volatile => Effect::Unknown,
            Op::Load => Effect::ReadsMemory,
            Op::Store | Op::CopyMemory | Op::ZeroMemory | Op::VaStart => Effect::WritesMemory,
            _ => Effect::Unknown,
        }
    }
}

/// Declares an enum of operations together with how each is written.
macro_rules! operations {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn text(self) -> &'static str {
                match self {
                    $($name::$variant => $text,)*
                }
            }
        }
    };
}

operations! {
    UnaryOp {
        Neg "neg",
        Not "not",
        ByteSwap "bswap",
        /// Unspecified for 0, as is `TrailingZeros`.
        LeadingZeros "clz",
        TrailingZeros "ctz",
        FNeg "neg",
        FAbs "abs",
        FSqrt "sqrt",
    }
}

impl UnaryOp {
    pub fn is_float(self) -> bool {
        matches!(self, UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::FSqrt)
    }
}

operations! {
    /// A shift takes its count modulo the width, as x86 does.
    BinaryOp {
        Add "+",
        Sub "-",
        Mul "*",
        Div "/",
        Rem "%",
        UDiv "/u",
        URem "%u",
        And "&",
        Or "|",
        Xor "^",
        Shl "<<",
        Shr ">>",
        UShr ">>u",
        RotateLeft "<<r",
        /// The upper half of the product at twice the width.
        MulHigh "*h",
        UMulHigh "*hu",
        /// A pointer plus an `i64` number of bytes. The result points into the same object.
        PtrAdd "+",
        FAdd "+",
        FSub "-",
        FMul "*",
        FDiv "/",
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv)
    }

    #[inline]
    pub fn is_division(self) -> bool {
        matches!(self, Self::Div | Self::Rem | Self::UDiv | Self::URem)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::UShr | Self::RotateLeft)
    }

    pub fn is_commutative(self) -> bool {
        self.is_associative() || matches!(self, Self::FAdd | Self::FMul)
    }

    /// For an associative operation: the operand that changes nothing.
    pub fn neutral(self) -> i64 {
        match self {
            Self::And => -1,
            Self::Mul => 1,
            _ => 0,
        }
    }

    pub fn is_associative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor)
    }
}

operations! {
    /// Of the float conditions, only `FNe` holds when an operand is NaN.
    Condition {
        Eq "==",
        Ne "!=",
        Lt "<",
        Le "<=",
        Gt ">",
        Ge ">=",
        ULt "<u",
        ULe "<=u",
        UGt ">u",
        UGe ">=u",
        FEq "==",
        FNe "!=",
        FLt "<",
        FLe "<=",
        FGt ">",
        FGe ">=",
    }
}

impl Condition {
    pub fn is_float(self) -> bool {
        matches!(self, Self::FEq | Self::FNe | Self::FLt | Self::FLe | Self::FGt | Self::FGe)
    }

    /// The condition that means the same with the operands exchanged.
    pub fn swapped(self) -> Self {
        use Condition::*;
        self.partner(&[(Lt, Gt), (Le, Ge), (ULt, UGt), (ULe, UGe), (FLt, FGt), (FLe, FGe)])
            .unwrap_or(self)
    }

    /// The opposite condition. A float ordering has none, because of NaN.
    pub fn negated(self) -> Option<Self> {
        use Condition::*;
        self.partner(&[(Eq, Ne), (Lt, Ge), (Le, Gt), (ULt, UGe), (ULe, UGt), (FEq, FNe)])
    }

    fn partner(self, pairs: &[(Self, Self)]) -> Option<Self> {
        let &(one, other) = pairs.iter().find(|(one, other)| self == *one || self == *other)?;
        Some(if self == one { other } else { one })
    }
}

operations! {
    Conversion {
        Truncate "trunc",
        SignExtend "sext",
        ZeroExtend "zext",
        /// From a signed `i32` or `i64`.
        IntToFloat "itof",
        /// To a signed `i32` or `i64`, towards zero. Out of range it gives the least integer.
        FloatToInt "ftoi",
        FloatToFloat "fconv",
        /// The same bits as another type of the same size.
        Bitcast "bitcast",
    }
}

operations! {
    LaneOp {
        /// A scalar in every lane.
        Splat "splat",
        /// From a constant: 0, the constant, twice the constant and so on.
        Series "series",
        /// One half of the lanes.
        Low "low.half",
        High "high.half",
        /// Takes two halves, the low one first.
        Join "join.halves",
        /// The first lane, as a scalar.
        First "first.lane",
    }
}
