//! The syntax tree. Operands are stored before their operator, so the nodes of an expression lie
//! side by side in evaluation order, and most walks over one are a loop.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::source::Span;

#[derive(Default)]
pub struct Program<'a> {
    /// In source order, and then the main program, made of the top-level statements.
    pub functions: PrimaryMap<FunctionId, Function<'a>>,
    pub statements: PrimaryMap<StatementId, Statement<'a>>,
    pub expressions: PrimaryMap<ExprId, Expr<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StatementId(u32);
entity_impl!(StatementId, "statement");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ExprId(u32);
entity_impl!(ExprId, "expression");

#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub struct Function<'a> {
    pub name: Name<'a>,
    pub parameters: Vec<Name<'a>>,
    pub body: Block,
    pub is_main_program: bool,
}

pub struct Block {
    pub statements: Vec<StatementId>,
    /// The closing brace.
    pub end: Span,
}

pub struct Statement<'a> {
    pub kind: StatementKind<'a>,
    /// For `if` and `while`, just the keyword.
    pub span: Span,
}

pub enum StatementKind<'a> {
    Assign {
        is_let: bool,
        name: Name<'a>,
        value: ExprId,
    },
    /// A whole `else if` chain, as a list.
    If {
        arms: Vec<(ExprId, Block)>,
        otherwise: Option<Block>,
    },
    While {
        condition: ExprId,
        body: Block,
    },
    Return(Option<ExprId>),
    Break,
    Continue,
    Block(Block),
    Expr(ExprId),
}

impl StatementKind<'_> {
    /// The blocks directly inside it, each with the condition that guards it.
    pub fn bodies(&self) -> Vec<(Option<ExprId>, &Block)> {
        match self {
            StatementKind::If { arms, otherwise } => {
                let arms = arms.iter().map(|(condition, body)| (Some(*condition), body));
                arms.chain(otherwise.iter().map(|body| (None, body))).collect()
            }
            StatementKind::While { condition, body } => vec![(Some(*condition), body)],
            StatementKind::Block(body) => vec![(None, body)],
            _ => Vec::new(),
        }
    }
}

pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
    /// The first node of this expression, which is its leftmost operand or itself.
    pub first: ExprId,
}

pub enum ExprKind<'a> {
    Int(i64),
    Bool(bool),
    Variable(&'a str),
    Call { callee: Name<'a>, arguments: Vec<ExprId> },
    Negate(ExprId),
    Not(ExprId),
    Binary { operator: Operator, operator_span: Span, left: ExprId, right: ExprId },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Compare(crate::ir::Condition),
    Arithmetic(crate::ir::BinaryOp),
}

impl Operator {
    pub fn text(self) -> &'static str {
        match self {
            Operator::Or => "||",
            Operator::And => "&&",
            Operator::Compare(condition) => condition.text(),
            Operator::Arithmetic(op) => op.text(),
        }
    }
}

impl<'a> Program<'a> {
    /// Every node of an expression, operands before their operator.
    pub fn nodes(&self, root: ExprId) -> impl Iterator<Item = (ExprId, &Expr<'a>)> {
        (self.expressions[root].first.0..=root.0)
            .map(|id| (ExprId(id), &self.expressions[ExprId(id)]))
    }

    /// `while (true)` is the one loop that is known to run until a `break`.
    pub fn is_literally_true(&self, condition: ExprId) -> bool {
        matches!(self.expressions[condition].kind, ExprKind::Bool(true))
    }
}
