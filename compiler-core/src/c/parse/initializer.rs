//! The syntax of initializers. Which part of the object each value goes to is the checker's job.

use super::{Nesting, Parsed, Parser};
use crate::c::check::{Declared, Walk};
use crate::c::token::{Extent, TokenKind};
use crate::c::tree::{Expression, Initializer};

impl Parser<'_> {
    /// Reads the initializer of an object, unless its `value` has been read already.
    pub(super) fn initializer(
        &mut self,
        declared: Declared,
        value: Option<Expression>,
        name: Extent,
    ) -> Parsed<Initializer> {
        let mut walk = self.check.start_initializer(declared, name);
        value.iter().for_each(|&value| self.check.initialize(&mut walk, value));
        let outcome = if value.is_some() { Ok(()) } else { self.initializer_value(&mut walk) };
        let initializer = self.check.finish_initializer(declared, walk, name);
        outcome.map(|()| initializer)
    }

    /// `initializer = assignment | "{" [ item { "," item } [ "," ] ] "}"`
    fn initializer_value(&mut self, walk: &mut Walk) -> Parsed<()> {
        if self.peek() != TokenKind::LeftBrace {
            return self.assignment().map(|value| self.check.initialize(walk, value));
        }
        let opening = self.advance();
        self.check.open_brace(walk, Extent::at(opening));
        while self.peek() != TokenKind::RightBrace {
            self.nested(Nesting::Brackets, |parser| parser.initializer_item(walk))?;
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        self.check.close_brace(walk);
        self.close(TokenKind::RightBrace, opening)
    }

    /// `item = [ designator { designator } "=" ] initializer`
    ///
    /// `designator = "." name | "[" constant [ "..." constant ] "]"`
    fn initializer_item(&mut self, walk: &mut Walk) -> Parsed<()> {
        let first = self.at;
        let mut ranges = Vec::new();
        while let kind @ (TokenKind::Dot | TokenKind::LeftBracket) = self.peek() {
            let opening = self.advance();
            self.check.start_designator(walk, opening == first);
            if kind == TokenKind::Dot {
                let name = self.identifier("the name of a member")?;
                self.check.designate_member(walk, name);
            } else {
                let (low, high) = self.constant_range()?;
                self.close(TokenKind::RightBracket, opening)?;
                ranges.extend(self.check.designate_index(walk, low, high, self.since(opening)));
            }
        }
        if self.at > first {
            self.expect(TokenKind::Equal)?;
        }
        self.initializer_value(walk)?;
        ranges.into_iter().rev().for_each(|range| self.check.repeat(walk, range));
        Ok(())
    }

    /// `constant [ "..." constant ]`
    pub(super) fn constant_range(&mut self) -> Parsed<(Expression, Option<Expression>)> {
        let low = self.conditional()?;
        Ok((low, if self.eat(TokenKind::Ellipsis) { Some(self.conditional()?) } else { None }))
    }
}
