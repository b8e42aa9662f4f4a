//! C's operators: how tightly each binds, and which IR operation it is for each type.

use super::token::TokenKind;
use super::types::Type;
use crate::ir::{self, BinaryOp, Condition, Op, UnaryOp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinaryOperator {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    And,
    Xor,
    Or,
    Less,
    Greater,
    LessEqual,
    GreaterEqual,
    Equal,
    NotEqual,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Infix {
    Binary(BinaryOperator),
    And,
    Or,
}

/// The operator that a token is between two operands, and its precedence.
pub fn infix(token: TokenKind) -> Option<(Infix, u8)> {
    use BinaryOperator::*;
    let (operator, precedence) = match token {
        TokenKind::OrOr => return Some((Infix::Or, 1)),
        TokenKind::AndAnd => return Some((Infix::And, 2)),
        TokenKind::Bar => (Or, 3),
        TokenKind::Caret => (Xor, 4),
        TokenKind::Ampersand => (And, 5),
        TokenKind::EqualEqual => (Equal, 6),
        TokenKind::BangEqual => (NotEqual, 6),
        TokenKind::Less => (Less, 7),
        TokenKind::Greater => (Greater, 7),
        TokenKind::LessEqual => (LessEqual, 7),
        TokenKind::GreaterEqual => (GreaterEqual, 7),
        TokenKind::ShiftLeft => (ShiftLeft, 8),
        TokenKind::ShiftRight => (ShiftRight, 8),
        TokenKind::Plus => (Add, 9),
        TokenKind::Minus => (Subtract, 9),
        TokenKind::Star => (Multiply, 10),
        TokenKind::Slash => (Divide, 10),
        TokenKind::Percent => (Remainder, 10),
        _ => return None,
    };
    Some((Infix::Binary(operator), precedence))
}

/// The operator in a token such as `+=`.
pub fn compound_assignment(token: TokenKind) -> Option<BinaryOperator> {
    use BinaryOperator::*;
    Some(match token {
        TokenKind::StarEqual => Multiply,
        TokenKind::SlashEqual => Divide,
        TokenKind::PercentEqual => Remainder,
        TokenKind::PlusEqual => Add,
        TokenKind::MinusEqual => Subtract,
        TokenKind::ShiftLeftEqual => ShiftLeft,
        TokenKind::ShiftRightEqual => ShiftRight,
        TokenKind::AmpersandEqual => And,
        TokenKind::CaretEqual => Xor,
        TokenKind::BarEqual => Or,
        _ => return None,
    })
}

impl UnaryOperator {
    pub fn spelling(self) -> &'static str {
        ["-", "~", "!"][self as usize]
    }

    /// None for `!`, which is a comparison with zero.
    pub fn in_ir(self, ty: Type) -> Option<UnaryOp> {
        match self {
            Self::Negate if ty.in_ir().is_float() => Some(UnaryOp::FNeg),
            Self::Negate => Some(UnaryOp::Neg),
            Self::Complement => Some(UnaryOp::Not),
            Self::Not => None,
        }
    }
}

impl BinaryOperator {
    pub fn spelling(self) -> &'static str {
        ["*", "/", "%", "+", "-", "<<", ">>", "&", "^", "|", "<", ">", "<=", ">=", "==", "!="]
            [self as usize]
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn is_comparison(self) -> bool {
        self as u8 >= Self::Less as u8
    }

    /// The operator that means the same with the operands exchanged.
    pub fn mirrored(self) -> Option<Self> {
        Some(match self {
            Self::Less => Self::Greater,
            Self::Greater => Self::Less,
            Self::LessEqual => Self::GreaterEqual,
            Self::GreaterEqual => Self::LessEqual,
            Self::Subtract
            | Self::Divide
            | Self::Remainder
            | Self::ShiftLeft
            | Self::ShiftRight => return None,
            _ => self,
        })
    }

    pub fn takes_only_integers(self) -> bool {
        self.is_shift() || matches!(self, Self::Remainder | Self::And | Self::Xor | Self::Or)
    }

    /// The operation on two operands of a basic type, or the comparison of two pointers.
    pub fn in_ir(self, ty: Type) -> Op {
        use BinaryOp as B;
        use Condition as C;
        let column = match ty.in_ir() {
            ir::Type::F32 | ir::Type::F64 => 2,
            _ => usize::from(!ty.is_signed()),
        };
        // Each row is for signed, unsigned and floating operands.
        let compute = |row: [BinaryOp; 3]| Op::Binary(row[column]);
        let compare = |row: [Condition; 3]| Op::Compare(row[column]);
        match self {
            Self::Multiply => compute([B::Mul, B::Mul, B::FMul]),
            Self::Divide => compute([B::Div, B::UDiv, B::FDiv]),
            Self::Remainder => compute([B::Rem, B::URem, B::Rem]),
            Self::Add => compute([B::Add, B::Add, B::FAdd]),
            Self::Subtract => compute([B::Sub, B::Sub, B::FSub]),
            Self::ShiftLeft => Op::Binary(B::Shl),
            Self::ShiftRight => compute([B::Shr, B::UShr, B::Shr]),
            Self::And => Op::Binary(B::And),
            Self::Xor => Op::Binary(B::Xor),
            Self::Or => Op::Binary(B::Or),
            Self::Less => compare([C::Lt, C::ULt, C::FLt]),
            Self::Greater => compare([C::Gt, C::UGt, C::FGt]),
            Self::LessEqual => compare([C::Le, C::ULe, C::FLe]),
            Self::GreaterEqual => compare([C::Ge, C::UGe, C::FGe]),
            Self::Equal => compare([C::Eq, C::Eq, C::FEq]),
            Self::NotEqual => compare([C::Ne, C::Ne, C::FNe]),
        }
    }
}
