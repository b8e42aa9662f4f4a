//! Declarations and function definitions.

use super::declarator::Naming;
use super::{Parsed, Parser};
use crate::c::check::{Declarator, Declared, Parameters, Specifiers, Storage};
use crate::c::token::{Token, TokenKind};
use crate::c::tree::{Statement, StatementKind};

impl Parser<'_> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        match self.peek() {
            TokenKind::Semicolon => _ = self.advance(),
            TokenKind::Asm => return Err(self.unsupported()),
            // With implicit `int`, a declarator may come first.
            TokenKind::Identifier | TokenKind::Star | TokenKind::LeftParen => {
                self.declaration(&mut Vec::new())?
            }
            _ if self.starts_declaration() => self.declaration(&mut Vec::new())?,
            _ => return Err(self.expected("a declaration or a function")),
        }
        Ok(())
    }

    /// `declaration = static-assertion
    ///              | specifiers [ init-declarator { "," init-declarator } ] ";"`
    ///
    /// `function-definition = specifiers declarator { declaration } block`
    ///
    /// Adds what has to run for it to `statements`.
    pub(super) fn declaration(&mut self, statements: &mut Vec<Statement>) -> Parsed<()> {
        if self.peek() == TokenKind::StaticAssert {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        let base = self.base_type(&specifiers);
        let mut declarator = self.declarator(base, specifiers.attributes, Naming::Required)?;
        if let Some(parameters) =
            declarator.parameters.take_if(|parameters| self.starts_body(parameters))
        {
            return self.function_definition(&specifiers, declarator, *parameters);
        }
        loop {
            self.init_declarator(&specifiers, declarator, statements)?;
            if !self.eat(TokenKind::Comma) {
                return self.semicolon();
            }
            declarator = self.declarator(base, specifiers.attributes, Naming::Required)?;
        }
    }

    /// `init-declarator = declarator [ "=" initializer ]`
    fn init_declarator(
        &mut self,
        specifiers: &Specifiers,
        mut declarator: Declarator,
        statements: &mut Vec<Statement>,
    ) -> Parsed<()> {
        if declarator
            .parameters
            .as_ref()
            .is_some_and(|list| !list.has_prototype && !list.locals.is_empty())
        {
            self.check.warn(declarator.extent, "the parameters of this declaration have no types");
        }
        self.check.run_lengths(statements);
        let has_initializer = self.eat(TokenKind::Equal);
        let mut value = None;
        if specifiers.is_inferred {
            if !has_initializer {
                return Err(self.missing(TokenKind::Equal, None));
            }
            let given = self.assignment().map(|given| self.check.value(given))?;
            declarator.ty =
                self.check.program.types.qualify(self.check.ty(given), specifiers.qualifiers);
            value = Some(given);
        }
        let declared = self.check.declare(specifiers, &declarator, has_initializer);
        let initializer = if has_initializer {
            Some(self.initializer(declared, value, declarator.extent)?)
        } else {
            None
        };
        if let Declared::Local(local) = declared {
            self.check.program.locals[local].scope.first = self.at - 1;
            statements.push(self.check.statement(
                StatementKind::Declare(local, initializer),
                self.since(declarator.extent.first),
            ));
        }
        Ok(())
    }

    /// The first clause of `for`, which may declare only automatic variables.
    pub(super) fn loop_declaration(&mut self, statements: &mut Vec<Statement>) -> Parsed<()> {
        let specifiers = self.specifiers()?;
        let base = self.base_type(&specifiers);
        loop {
            let declarator = self.declarator(base, specifiers.attributes, Naming::Required)?;
            let is_automatic =
                matches!(specifiers.storage, Storage::None | Storage::Auto | Storage::Register);
            if !is_automatic || self.check.types().is_function(declarator.ty) {
                self.check.error(
                    declarator.extent,
                    "a `for` loop can declare only ordinary local variables",
                );
            }
            self.init_declarator(&specifiers, declarator, statements)?;
            if !self.eat(TokenKind::Comma) {
                return self.expect(TokenKind::Semicolon).map(drop);
            }
        }
    }

    fn starts_body(&self, parameters: &Parameters) -> bool {
        let lists_names = !parameters.has_prototype && !parameters.locals.is_empty();
        self.peek() == TokenKind::LeftBrace || lists_names && self.starts_declaration()
    }

    fn function_definition(
        &mut self,
        specifiers: &Specifiers,
        declarator: Declarator,
        mut parameters: Parameters,
    ) -> Parsed<()> {
        if !self.check.is_at_file_scope() {
            let mut error =
                self.tokens.error(declarator.extent, "a function cannot be defined inside another");
            if self.tokens[specifiers.extent.first].has(Token::STARTS_LINE) {
                error = error.with_help("is a `}` missing above?");
            }
            return Err(self.report(error));
        }
        if self.peek() != TokenKind::LeftBrace {
            self.in_parameter_scope(&mut parameters, Self::old_style_declarations)?;
        }
        let opening = self.expect(TokenKind::LeftBrace)?;
        self.check.open_function(specifiers, declarator, parameters);
        let mut statements = Vec::new();
        self.check.run_lengths(&mut statements);
        let outcome = self.block_items(opening, &mut statements);
        let body = self.check.block(&statements, self.since(opening));
        self.check.close_function(body);
        outcome
    }

    /// The declarations that give the parameters of a K&R definition their types.
    fn old_style_declarations(&mut self, parameters: &mut Parameters) -> Parsed<()> {
        while self.starts_declaration() {
            let specifiers = self.specifiers()?;
            let base = self.base_type(&specifiers);
            loop {
                let declarator = self.declarator(base, specifiers.attributes, Naming::Required)?;
                self.check.declare_old_style_parameter(parameters, &specifiers, &declarator);
                if !self.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.semicolon()?;
        }
        Ok(())
    }

    /// `static-assertion = "_Static_assert" "(" constant [ "," string ] ")" ";"`
    pub(super) fn static_assertion(&mut self) -> Parsed<()> {
        self.advance();
        let (condition, message) = self.in_parentheses(|parser| {
            let condition = parser.conditional()?;
            let message = if parser.eat(TokenKind::Comma) { Some(parser.strings()?) } else { None };
            Ok((condition, message))
        })?;
        self.check.static_assertion(condition, message);
        self.semicolon()
    }
}
