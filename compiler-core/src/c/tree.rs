//! The typed tree of a translation unit, in arenas.
//!
//! The checker spells out all that C leaves implicit: reading a variable is a `Load`, an array
//! used as a value is an `AddressOf`, and each conversion is a `Convert`. `a[i]` is `*(a + i)`
//! and `p->m` is `(*p).m`.

use std::ops::Index;

use cranelift_entity::{EntityList, ListPool, PrimaryMap, entity_impl};

use super::constant::Constant;
use super::name::Name;
use super::operator::{BinaryOperator, UnaryOperator};
use super::token::Extent;
use super::types::{BitField, Member, Type, Typedef, Types};
use crate::ir::{Inlining, UnaryOp};

#[derive(Default)]
pub struct Program {
    /// The functions and static objects that are defined here, in order.
    pub definitions: Vec<Global>,
    pub types: Types,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub locals: PrimaryMap<Local, LocalData>,
    pub labels: PrimaryMap<Label, LabelData>,
    pub statements: PrimaryMap<Statement, StatementData>,
    pub expressions: PrimaryMap<Expression, ExpressionData>,
    pub initializers: PrimaryMap<Initializer, Vec<Element>>,
    pub switches: PrimaryMap<Switch, SwitchData>,
    pub statement_lists: ListPool<Statement>,
    pub expression_lists: ListPool<Expression>,
    /// The first token of each label and case, in order.
    pub label_positions: Vec<u32>,
    /// Some type has the attribute `may_alias`, so types tell nothing about what overlaps.
    pub has_aliasing_types: bool,
}

macro_rules! arena_indices {
    ($($name:ident $arena:ident $data:ty,)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u32);
        entity_impl!($name);

        impl Index<$name> for Program {
            type Output = $data;

            fn index(&self, id: $name) -> &$data {
                &self.$arena[id]
            }
        }
    )*};
}

arena_indices! {
    Global globals GlobalData,
    Local locals LocalData,
    Label labels LabelData,
    Statement statements StatementData,
    Expression expressions ExpressionData,
    Initializer initializers Vec<Element>,
    Switch switches SwitchData,
}

/// A function, or an object that lives as long as the program.
pub struct GlobalData {
    pub name: Name,
    pub ty: Type,
    pub linkage: Linkage,
    pub definition: Definition,
    pub attributes: Attributes,
    /// Its name in its definition, or else in its first declaration.
    pub extent: Extent,
    /// For a `static` variable in a function: from its name to the end of its block.
    pub scope: Extent,
    /// Some declaration of the function says `inline`.
    pub is_inline: bool,
    /// Some declaration at file scope makes this file the home of the function (C17 6.7.4).
    pub is_external_definition: bool,
    /// It was called before any declaration.
    pub is_implicit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    External,
    Internal,
    /// A `static` variable in a function, or a literal.
    None,
}

pub enum Definition {
    Elsewhere,
    /// An object with no initializer so far.
    Tentative,
    Object(Initializer),
    /// A string literal's bytes, with the terminator.
    String(Box<[u8]>),
    Function(Box<FunctionBody>),
}

pub struct FunctionBody {
    /// Each with the type that its argument arrives in: a promoted one, in a K&R definition.
    pub parameters: Vec<(Local, Type)>,
    /// Its extent ends at the closing brace.
    pub body: Statement,
    pub calls_setjmp: bool,
}

/// What a declaration says besides its type.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub typedef: Option<Typedef>,
    pub alignment: Option<u32>,
    pub inlining: Inlining,
    pub is_packed: bool,
    pub is_noreturn: bool,
}

impl Attributes {
    pub fn merge(&mut self, other: Attributes) {
        self.alignment = self.alignment.max(other.alignment);
        if other.inlining != Inlining::Allowed {
            self.inlining = other.inlining;
        }
        self.typedef = other.typedef.or(self.typedef);
        self.is_packed |= other.is_packed;
        self.is_noreturn |= other.is_noreturn;
    }
}

/// A parameter or an automatic variable. Those that the checker makes up have no name.
pub struct LocalData {
    pub name: Name,
    pub ty: Type,
    pub typedef: Option<Typedef>,
    pub extent: Extent,
    /// From the last token of its declaration to the last of its block.
    pub scope: Extent,
    pub alignment: Option<u32>,
    pub is_address_taken: bool,
    pub is_register: bool,
    /// A parameter that was written as an array, and is a pointer all the same.
    pub is_array_parameter: bool,
}

/// A place that `goto` or `switch` jumps to.
pub struct LabelData {
    /// None for `case` and `default`.
    pub name: Name,
    /// How many variable-length arrays are alive there.
    pub live_arrays: u32,
}

pub struct StatementData {
    pub kind: StatementKind,
    pub extent: Extent,
}

#[derive(Clone, Copy)]
pub enum StatementKind {
    Block(EntityList<Statement>),
    Expression(Expression),
    Declare(Local, Option<Initializer>),
    If {
        condition: Expression,
        then: Statement,
        otherwise: Option<Statement>,
    },
    /// `while`, and `for` after its first clause.
    Loop {
        condition: Option<Expression>,
        step: Option<Expression>,
        body: Statement,
    },
    DoWhile {
        body: Statement,
        condition: Expression,
    },
    Switch {
        selector: Expression,
        cases: Switch,
        body: Statement,
    },
    /// A label stands before what it labels, in a block, so that a run of them is not nesting.
    Label(Label),
    Goto(Label),
    Break,
    Continue,
    Return(Option<Expression>),
}

#[derive(Default)]
pub struct SwitchData {
    pub cases: Vec<Case>,
    pub default: Option<Label>,
    /// The selector is an enum, and each of its enumerators has a case.
    pub covers_enum: bool,
}

/// `case low ... high:`. Usually the two are equal.
#[derive(Clone, Copy)]
pub struct Case {
    pub low: i64,
    pub high: i64,
    pub label: Label,
    pub extent: Extent,
}

#[derive(Clone, Copy)]
pub struct ExpressionData {
    pub kind: ExpressionKind,
    pub ty: Type,
    pub extent: Extent,
    /// Its value, if that is known before the program runs; for an lvalue, its address.
    pub constant: Option<Constant>,
    /// It designates an object or a function.
    pub is_lvalue: bool,
    pub is_parenthesized: bool,
}

#[derive(Clone, Copy)]
pub enum ExpressionKind {
    /// A number, or something that is as good as one. It always has a constant, unless its type
    /// is invalid or `long double`.
    Literal,
    Local(Local),
    Global(Global),
    CompoundLiteral(Local, Initializer),
    Dereference(Expression),
    Member(Expression, Member),
    Load(Expression),
    AddressOf(Expression),
    Convert(Expression),
    Unary(UnaryOperator, Expression),
    /// Both operands have one type, except that a `long` and a pointer may be added or subtracted.
    Binary(BinaryOperator, Expression, Expression),
    And(Expression, Expression),
    Or(Expression, Expression),
    Conditional(Expression, Expression, Expression),
    Comma(Expression, Expression),
    Assign {
        target: Expression,
        value: Expression,
    },
    /// `+=` and its kin, `++` and `--`. The operation has the type of `value`, or is on a pointer.
    Update {
        operator: BinaryOperator,
        target: Expression,
        value: Expression,
        is_postfix: bool,
    },
    Call(Expression, EntityList<Expression>),
    Builtin(Builtin, EntityList<Expression>),
    /// The size of a variable-length array.
    SizeOf(Type),
    /// `({ statements; value; })`
    Statements(EntityList<Statement>, Option<Expression>),
}

/// What looks like a call, but becomes instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    VaStart,
    VaArg,
    VaCopy,
    Alloca,
    Unreachable,
    Unary(UnaryOp),
    Popcount,
    /// The bits of a float, as an integer of the same size.
    FloatBits,
}

/// One step of an initializer. The object starts as zero, and the steps are taken in order.
#[derive(Clone, Copy)]
pub struct Element {
    pub offset: u64,
    pub ty: Type,
    pub bits: Option<BitField>,
    /// For an array, a string literal. None clears a part that a designator starts afresh.
    pub value: Option<Expression>,
}

impl Element {
    /// How many bytes it covers.
    pub fn size(&self, types: &Types) -> u64 {
        self.bits.map_or_else(|| types.size(self.ty).unwrap_or(0), |bits| bits.bytes.into())
    }
}

impl Program {
    /// How many bytes an element writes: a string may be shorter than its array.
    pub fn written_size(&self, element: &Element) -> u64 {
        let string = element.value.and_then(|value| self.string_bytes(value));
        element.size(&self.types).min(string.map_or(u64::MAX, |bytes| bytes.len() as u64))
    }

    pub fn has_label_within(&self, extent: Extent) -> bool {
        let before = self.label_positions.partition_point(|&at| at < extent.first);
        self.label_positions.get(before).is_some_and(|&at| at <= extent.last)
    }

    pub fn string_bytes(&self, expression: Expression) -> Option<&[u8]> {
        let ExpressionKind::Global(global) = self[expression].kind else { return None };
        if let Definition::String(bytes) = &self[global].definition { Some(bytes) } else { None }
    }

    /// The function that a callee names outright.
    pub fn direct_callee(&self, callee: Expression) -> Option<Global> {
        match self[callee].constant {
            Some(Constant::Address(global, 0)) if self.types.is_function(self[global].ty) => {
                Some(global)
            }
            _ => None,
        }
    }
}
