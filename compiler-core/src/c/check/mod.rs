//! The checker: names, types and the rules of C17 6.2 to 6.9.
//!
//! C cannot be parsed without knowing which names are types, so the parser calls the checker for
//! each construct as it reads it, and the checker builds the typed tree. After an error it goes
//! on with a node of the invalid type, which every rule accepts in silence.

mod assignment;
mod builtin;
mod call;
mod conversion;
mod declaration;
mod derive;
mod expression;
mod format;
mod function;
mod initializer;
mod library;
mod operator;
mod order;
mod scope;
mod slips;
mod statement;
mod tag;
mod undeclared;

use cranelift_entity::SecondaryMap;

pub use self::declaration::{Declarator, Declared, Specifiers, Storage};
pub use self::derive::{ArraySuffix, Derivation, Parameters};
use self::function::FunctionState;
pub use self::initializer::Walk;
use self::library::Library;
use self::scope::{Meaning, Namespace};
pub use self::tag::{EnumBuilder, TagKind};
use super::constant::Constant;
use super::name::Name;
use super::token::{Extent, Tokens};
use super::tree::{Expression, ExpressionData, ExpressionKind, Global, Program};
use super::types::{Type, Types};
use crate::source::{Diagnostic, Diagnostics, Span};

pub struct Checker<'a> {
    pub program: Program,
    tokens: &'a Tokens,
    /// The macros, which a misspelled name may have meant.
    macros: &'a [(Name, Span)],
    diagnostics: &'a mut Diagnostics,

    /// Variables, functions, typedefs and enumerators.
    ordinary: Namespace<Meaning>,
    tags: Namespace<Type>,
    /// What each name with linkage stands for, whether or not it is in scope.
    linked: SecondaryMap<Name, Option<Global>>,
    /// The records whose definitions are open.
    open_records: Vec<Type>,
    function: Option<FunctionState>,
    /// The assignments to the lengths of variable-length arrays in the type being read. Whatever
    /// the type is part of takes them, and runs them first.
    pub pending_lengths: Vec<Expression>,
    /// How many parameter lists are open.
    prototype_depth: u32,
    in_static_initializer: bool,
    /// The last token of the latest call.
    last_call: u32,
    /// The tokens that name a variable where it is assigned, as the assignments were read.
    changes: Vec<u32>,
    /// How much has been spent on things that are limited.
    range_elements: u64,
    name_searches: u32,
    /// What one `va_list` is an array of.
    va_list_record: Type,
    /// Read only when some name turns out to be undeclared.
    library: Option<Box<Library>>,
}

impl<'a> Checker<'a> {
    pub fn new(
        tokens: &'a Tokens,
        macros: &'a [(Name, Span)],
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let mut checker = Checker {
            program: Program::default(),
            tokens,
            macros,
            diagnostics,
            ordinary: Namespace::default(),
            tags: Namespace::default(),
            linked: SecondaryMap::new(),
            open_records: Vec::new(),
            function: None,
            pending_lengths: Vec::new(),
            prototype_depth: 0,
            in_static_initializer: false,
            last_call: 0,
            changes: Vec::new(),
            range_elements: 0,
            name_searches: 0,
            va_list_record: Type::INVALID,
            library: None,
        };
        checker.program.expressions.reserve(tokens.list.len() / 2);
        checker.predeclare();
        checker
    }

    pub fn types(&self) -> &Types {
        &self.program.types
    }

    pub fn ty(&self, expression: Expression) -> Type {
        self.program[expression].ty
    }

    pub fn extent(&self, expression: Expression) -> Extent {
        self.program[expression].extent
    }

    fn constant(&self, expression: Expression) -> Option<Constant> {
        self.program[expression].constant
    }

    /// Adds a node that is not an lvalue.
    fn node(
        &mut self,
        kind: ExpressionKind,
        ty: Type,
        extent: Extent,
        constant: Option<Constant>,
    ) -> Expression {
        let data = ExpressionData {
            kind,
            ty,
            extent,
            constant,
            is_lvalue: false,
            is_parenthesized: false,
        };
        self.program.expressions.push(data)
    }

    fn lvalue(
        &mut self,
        kind: ExpressionKind,
        ty: Type,
        extent: Extent,
        address: Option<Constant>,
    ) -> Expression {
        let expression = self.node(kind, ty, extent, address);
        self.program.expressions[expression].is_lvalue = true;
        expression
    }

    pub fn integer(&mut self, value: i64, ty: Type, extent: Extent) -> Expression {
        let constant = Constant::integer(value, self.types().underlying(ty));
        self.node(ExpressionKind::Literal, ty, extent, Some(constant))
    }

    pub fn invalid(&mut self, extent: Extent) -> Expression {
        self.node(ExpressionKind::Literal, Type::INVALID, extent, None)
    }

    fn is_invalid(&self, expression: Expression) -> bool {
        self.ty(expression).is_invalid()
    }

    /// Reports an error, and gives the node that stands for the faulty expression.
    #[cold]
    fn reject(&mut self, extent: Extent, message: impl Into<String>) -> Expression {
        self.error(extent, message);
        self.invalid(extent)
    }

    #[cold]
    pub fn error(&mut self, extent: Extent, message: impl Into<String>) {
        self.report(self.tokens.error(extent, message));
    }

    #[cold]
    pub fn warn(&mut self, extent: Extent, message: impl Into<String>) {
        self.report(self.tokens.warning(extent, message));
    }

    /// An error about something that clashes with an earlier thing.
    #[cold]
    fn clash(
        &mut self,
        extent: Extent,
        message: impl Into<String>,
        earlier: Extent,
        note: impl Into<String>,
    ) {
        self.report(
            self.tokens.error(extent, message).with_related(self.tokens.span(earlier), note),
        );
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn has_given_up(&self) -> bool {
        self.diagnostics.is_full()
    }

    fn text(&self, name: Name) -> &'a str {
        &self.tokens.names[name]
    }

    /// A type for a message, in backticks.
    fn show(&self, ty: Type) -> String {
        format!("`{}`", self.types().display(ty, &self.tokens.names))
    }
}
