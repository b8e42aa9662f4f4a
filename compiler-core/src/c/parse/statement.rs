//! Statements. Runs of labels and chains of `else if` are not nesting, so loops read them.

use super::{Nesting, Parsed, Parser};
use crate::c::token::{Extent, Token, TokenKind};
use crate::c::tree::{Attributes, Expression, Statement, StatementKind};

impl Parser<'_> {
    /// `block = "{" { label | declaration | statement } "}"`, after its `{`.
    pub(super) fn block_items(
        &mut self,
        opening: u32,
        statements: &mut Vec<Statement>,
    ) -> Parsed<()> {
        while self.peek() != TokenKind::RightBrace && !self.is_at_end() {
            self.recovering(|parser| {
                if let Some(label) = parser.label()? {
                    statements.push(label);
                } else if parser.starts_declaration() {
                    parser.declaration(statements)?;
                } else {
                    statements.push(parser.statement()?);
                }
                Ok(())
            });
        }
        self.close(TokenKind::RightBrace, opening)
    }

    /// `label = name ":" | "case" constant [ "..." constant ] ":" | "default" ":"`
    fn label(&mut self) -> Parsed<Option<Statement>> {
        let first = self.at;
        let bounds = match self.peek() {
            TokenKind::Identifier if self.ahead(1).kind == TokenKind::Colon => {
                self.at += 2;
                return Ok(Some(self.check.label(first)));
            }
            TokenKind::Case => {
                self.advance();
                Some(self.constant_range()?)
            }
            TokenKind::Default => {
                self.advance();
                None
            }
            _ => return Ok(None),
        };
        let extent = self.since(first);
        self.expect(TokenKind::Colon)?;
        Ok(Some(self.check.case(bounds, extent)))
    }

    /// `body = { label } statement`: what `if`, a loop or `switch` governs.
    fn body(&mut self) -> Parsed<Statement> {
        // A block counts its own level, so that `if (x) {` is one level and not two.
        if self.peek() == TokenKind::LeftBrace {
            return self.statement();
        }
        let first = self.at;
        let mut statements = Vec::new();
        while let Some(label) = self.label()? {
            statements.push(label);
        }
        if !self.starts_attributes() && self.starts_declaration() {
            return Err(self.fail("a declaration here needs braces around it"));
        }
        let statement = self.nested(Nesting::Statements, Self::statement)?;
        if statements.is_empty() {
            return Ok(statement);
        }
        statements.push(statement);
        Ok(self.check.block(&statements, self.since(first)))
    }

    /// `statement = block | if | while | do | for | switch | simple-statement`
    fn statement(&mut self) -> Parsed<Statement> {
        match self.peek() {
            TokenKind::LeftBrace => self.scoped(Self::block),
            TokenKind::If => self.scoped(Self::if_statement),
            TokenKind::While => self.scoped(Self::while_statement),
            TokenKind::Do => self.scoped(Self::do_statement),
            TokenKind::For => self.scoped(Self::for_statement),
            TokenKind::Switch => self.scoped(Self::switch_statement),
            _ => self.simple_statement(),
        }
    }

    fn block(&mut self) -> Parsed<Statement> {
        let opening = self.advance();
        let mut statements = Vec::new();
        self.nested(Nesting::Statements, |parser| parser.block_items(opening, &mut statements))?;
        Ok(self.check.block(&statements, self.since(opening)))
    }

    /// `simple-statement = ( "goto" name | "break" | "continue" ) ";"
    ///                   | [ "return" ] [ expression ] ";"`
    #[inline(never)]
    fn simple_statement(&mut self) -> Parsed<Statement> {
        self.attributes(&mut Attributes::default())?;
        let (first, kind) = (self.at, self.peek());
        if matches!(
            kind,
            TokenKind::Goto | TokenKind::Break | TokenKind::Continue | TokenKind::Return
        ) {
            self.advance();
        }
        let statement = match kind {
            TokenKind::Goto if self.peek() == TokenKind::Star => return Err(self.unsupported()),
            TokenKind::Goto => {
                let name = self.identifier("the name of a label")?;
                self.check.goto(name, self.since(first))
            }
            TokenKind::Break => {
                self.check.break_or_continue(StatementKind::Break, Extent::at(first))
            }
            TokenKind::Continue => {
                self.check.break_or_continue(StatementKind::Continue, Extent::at(first))
            }
            TokenKind::Return => {
                let value = self.expression_before(TokenKind::Semicolon)?;
                self.check.return_statement(value, self.since(first))
            }
            TokenKind::Semicolon => self.check.block(&[], Extent::at(first)),
            TokenKind::Asm => return Err(self.unsupported()),
            TokenKind::Else => return Err(self.fail("this `else` has no `if` before it")),
            _ => {
                let expression = self.expression()?;
                // The last statement of `({ ... })` gives its value.
                let is_result = (self.ahead(1).kind, self.ahead(2).kind)
                    == (TokenKind::RightBrace, TokenKind::RightParen);
                let value = if is_result {
                    self.check.value(expression)
                } else {
                    self.check.discarded(expression)
                };
                self.check.statement(StatementKind::Expression(value), self.since(first))
            }
        };
        self.semicolon().map(|()| statement)
    }

    fn expression_before(&mut self, end: TokenKind) -> Parsed<Option<Expression>> {
        if self.peek() == end { Ok(None) } else { self.expression().map(Some) }
    }

    fn condition(&mut self) -> Parsed<Expression> {
        self.in_parentheses(Self::expression).map(|condition| self.check.condition(condition))
    }

    /// `if = "if" "(" expression ")" body [ "else" body ]`
    fn if_statement(&mut self) -> Parsed<Statement> {
        let mut arms = smallvec::SmallVec::<[_; 2]>::new();
        let mut otherwise = loop {
            let first = self.advance();
            let condition = self.condition()?;
            if self.ahead(1).kind != TokenKind::Else {
                self.warn_about_empty_body("if");
            }
            arms.push((first, condition, self.body()?));
            if !self.eat(TokenKind::Else) {
                break None;
            } else if self.peek() != TokenKind::If {
                break Some(self.body()?);
            }
        };
        for (first, condition, then) in arms.into_iter().rev() {
            otherwise = Some(
                self.check
                    .statement(StatementKind::If { condition, then, otherwise }, self.since(first)),
            );
        }
        Ok(otherwise.expect("there is an arm"))
    }

    /// A `;` straight after the `)`, on the same line, is usually a slip.
    fn warn_about_empty_body(&mut self, keyword: &str) {
        let (closing, next) = (self.tokens[self.at - 1], self.ahead(0));
        let is_adjacent = next.span.start <= closing.span.end + 1 && !next.has(Token::STARTS_LINE);
        if next.kind == TokenKind::Semicolon && is_adjacent && next.expansion.is_none() {
            self.check.warn(
                Extent::at(self.at),
                format!("this `;` is the whole body of the `{keyword}`"),
            );
        }
    }

    fn loop_body(&mut self, keyword: &str) -> Parsed<Statement> {
        if self.ahead(1).kind == TokenKind::LeftBrace {
            self.warn_about_empty_body(keyword);
        }
        self.check.open_loop();
        let body = self.body();
        self.check.close_enclosing();
        body
    }

    /// `while = "while" "(" expression ")" body`
    fn while_statement(&mut self) -> Parsed<Statement> {
        let first = self.advance();
        let condition = Some(self.condition()?);
        let body = self.loop_body("while")?;
        Ok(self
            .check
            .statement(StatementKind::Loop { condition, step: None, body }, self.since(first)))
    }

    /// `do = "do" body "while" "(" expression ")" ";"`
    fn do_statement(&mut self) -> Parsed<Statement> {
        let first = self.advance();
        let body = self.loop_body("do")?;
        self.expect(TokenKind::While)?;
        let condition = self.condition()?;
        self.semicolon()?;
        Ok(self.check.statement(StatementKind::DoWhile { body, condition }, self.since(first)))
    }

    /// `for = "for" "(" ( declaration | [ expression ] ";" )
    ///        [ expression ] ";" [ expression ] ")" body`
    fn for_statement(&mut self) -> Parsed<Statement> {
        let first = self.advance();
        let opening = self.expect(TokenKind::LeftParen)?;
        let mut statements = Vec::new();
        if self.starts_declaration() {
            self.loop_declaration(&mut statements)?;
        } else {
            if let Some(start) = self.expression_before(TokenKind::Semicolon)? {
                let start = self.check.discarded(start);
                statements.push(
                    self.check
                        .statement(StatementKind::Expression(start), self.check.extent(start)),
                );
            }
            self.expect(TokenKind::Semicolon)?;
        }
        let condition = self
            .expression_before(TokenKind::Semicolon)?
            .map(|condition| self.check.condition(condition));
        self.expect(TokenKind::Semicolon)?;
        let step =
            self.expression_before(TokenKind::RightParen)?.map(|step| self.check.discarded(step));
        self.close(TokenKind::RightParen, opening)?;
        let body = self.loop_body("for")?;
        statements.push(
            self.check.statement(StatementKind::Loop { condition, step, body }, self.since(first)),
        );
        Ok(self.check.block(&statements, self.since(first)))
    }

    /// `switch = "switch" "(" expression ")" body`
    fn switch_statement(&mut self) -> Parsed<Statement> {
        let first = self.advance();
        let written = self.in_parentheses(Self::expression)?;
        let (selector, cases) = self.check.open_switch(written);
        let body = self.body();
        self.check.close_switch(cases, written);
        Ok(self
            .check
            .statement(StatementKind::Switch { selector, cases, body: body? }, self.since(first)))
    }
}
