//! A recursive-descent parser for C17, with the gcc extensions that ordinary programs use. Each
//! function carries its grammar rule, and hands what it reads to the checker, which builds the
//! tree.
//!
//! After a syntax error it skips to the end of the statement, member or declaration, and goes on.

mod attribute;
mod declaration;
mod declarator;
mod expression;
mod initializer;
mod primary;
mod specifier;
mod statement;
mod tag;

use super::check::Checker;
use super::preprocess::Preprocessed;
use super::token::{Extent, Token, TokenKind, Tokens};
use crate::source::limits::{Depth, Nesting};
use crate::source::{Diagnostic, Diagnostics};

/// `translation-unit = { declaration | function-definition }`
pub fn parse<'a>(unit: &'a Preprocessed, diagnostics: &'a mut Diagnostics) -> Checker<'a> {
    let tokens = &unit.tokens;
    let check = Checker::new(tokens, &unit.macros, diagnostics);
    let mut parser = Parser { tokens, at: 0, check, depth: Depth::default(), last_error: None };
    while !parser.is_at_end() {
        if parser.peek() == TokenKind::RightBrace {
            parser.fail("this `}` has no `{` to match");
            parser.advance();
        } else {
            parser.recovering(|parser| parser.external_declaration());
        }
    }
    parser.check
}

/// A syntax error, which has been reported.
struct Reported;

type Parsed<T> = Result<T, Reported>;

struct Parser<'a> {
    tokens: &'a Tokens,
    /// The index of the next token. It never passes the end token.
    at: u32,
    check: Checker<'a>,
    depth: Depth,
    /// A second syntax error at the same token is only an echo of the first.
    last_error: Option<u32>,
}

impl Parser<'_> {
    fn peek(&self) -> TokenKind {
        self.tokens[self.at].kind
    }

    /// The token `distance` places after the next one.
    fn ahead(&self, distance: u32) -> Token {
        self.tokens[(self.at + distance).min(self.end())]
    }

    fn end(&self) -> u32 {
        self.tokens.list.len() as u32 - 1
    }

    fn is_at_end(&self) -> bool {
        self.peek() == TokenKind::End || self.check.has_given_up()
    }

    /// Takes the next token, and gives its index.
    fn advance(&mut self) -> u32 {
        let taken = self.at;
        self.at += u32::from(self.peek() != TokenKind::End);
        taken
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        // Not `at += u32::from(is_next)`: rustc 1.95 drops that addition in release builds.
        if self.peek() != kind {
            return false;
        }
        self.at += 1;
        true
    }

    /// From `first` to the last token taken.
    fn since(&self, first: u32) -> Extent {
        Extent { first, last: self.at.saturating_sub(1).max(first) }
    }

    fn expect(&mut self, kind: TokenKind) -> Parsed<u32> {
        if self.peek() == kind { Ok(self.advance()) } else { Err(self.missing(kind, None)) }
    }

    fn identifier(&mut self, what: &str) -> Parsed<u32> {
        if self.peek() == TokenKind::Identifier {
            Ok(self.advance())
        } else {
            Err(self.expected(what))
        }
    }

    /// Takes the bracket that closes the one at `opening`.
    fn close(&mut self, kind: TokenKind, opening: u32) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind, Some(opening))) }
    }

    /// `"(" inner ")"`
    fn in_parentheses<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let opening = self.expect(TokenKind::LeftParen)?;
        let result = self.nested(Nesting::Brackets, inner)?;
        self.close(TokenKind::RightParen, opening).map(|()| result)
    }

    /// A `;` that is missing at the end of a line is reported, and taken as read.
    fn semicolon(&mut self) -> Parsed<()> {
        if self.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        let reported = self.missing(TokenKind::Semicolon, None);
        let ends_line =
            self.ahead(0).has(Token::STARTS_LINE) || self.peek() == TokenKind::RightBrace;
        if ends_line { Ok(()) } else { Err(reported) }
    }

    fn nested<T>(
        &mut self,
        nesting: Nesting,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.enter(nesting)?;
        let result = parse(self);
        self.depth.leave(nesting);
        result
    }

    /// Runs `parse` in a scope of its own, which is closed even after an error.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.check.open_scope();
        let result = parse(self);
        self.check.close_scope(self.at.saturating_sub(1));
        result
    }

    /// After an error in `parse`, skips the rest of what it was reading: up to a `;`, or over a
    /// block, but never out of the enclosing braces.
    fn recovering(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<()>) {
        use TokenKind::*;
        let start = self.at;
        if parse(self).is_ok() {
            return;
        }
        let (failed_at, is_for) = (self.at, self.tokens[start].kind == For);
        let (mut braces, mut brackets) = (0, 0);
        for at in start..self.end() {
            let kind = self.tokens[at].kind;
            braces += i32::from(kind == LeftBrace) - i32::from(kind == RightBrace);
            brackets += i32::from(matches!(kind, LeftParen | LeftBracket))
                - i32::from(matches!(kind, RightParen | RightBracket));
            let goes_on = matches!(self.tokens[at + 1].kind, Else | Semicolon | Comma | RightParen);
            let is_last = match kind {
                // The `;` of `for (;;)`, or one that a macro has put between brackets.
                Semicolon if brackets > 0 && (is_for || self.tokens[at].expansion.is_some()) => {
                    false
                }
                Semicolon => self.tokens[at + 1].kind != Else,
                RightBrace => !goes_on,
                _ => false,
            };
            if at >= failed_at && (braces < 0 || braces == 0 && is_last) {
                self.at = if braces < 0 { at } else { at + 1 };
                return;
            }
        }
        self.give_up();
    }

    fn give_up(&mut self) {
        self.at = self.end();
        self.last_error = Some(self.at);
    }

    /// Apart from `nested`, so that the message takes no room in every level's frame.
    #[inline(never)]
    fn enter(&mut self, nesting: Nesting) -> Parsed<()> {
        self.depth.enter(nesting).map_err(|message| {
            self.fail(&message);
            self.give_up();
            Reported
        })
    }

    #[cold]
    fn expected(&mut self, what: &str) -> Reported {
        let found = match self.peek() {
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::String => "a string".to_owned(),
            _ => format!("`{}`", self.tokens.spelling(self.at)),
        };
        self.fail(&format!("expected {what}, found {found}"))
    }

    /// Points just behind the last token, where the missing one belongs.
    #[cold]
    fn missing(&mut self, kind: TokenKind, opening: Option<u32>) -> Reported {
        let previous = Extent::at(self.at.saturating_sub(1));
        let is_inside_macro =
            self.ahead(0).expansion.is_some() && self.tokens.is_from_macro(previous);
        let mut error =
            self.tokens.error(Extent::at(self.at), format!("expected `{}`", kind.spelling()));
        if !is_inside_macro {
            error = Diagnostic::error(self.tokens.span(previous).after(), error.message);
        }
        if let Some(opening) =
            opening.map(Extent::at).filter(|&opening| !self.tokens.is_from_macro(opening))
        {
            error = error.with_related(self.tokens.span(opening), "to match this");
        }
        self.report(error)
    }

    /// An error at the next token.
    #[cold]
    fn fail(&mut self, message: &str) -> Reported {
        self.report(self.tokens.error(Extent::at(self.at), message))
    }

    fn report(&mut self, error: Diagnostic) -> Reported {
        if self.last_error.replace(self.at) != Some(self.at) {
            self.check.report(error);
        }
        Reported
    }

    /// For the keyword of a feature that toyc lacks.
    #[cold]
    fn unsupported(&mut self) -> Reported {
        self.fail(match self.peek() {
            TokenKind::Asm => "inline assembly is not supported",
            TokenKind::Atomic => "atomic types are not supported",
            TokenKind::Complex => "complex numbers are not supported",
            TokenKind::Int128 => "128-bit integers are not supported",
            TokenKind::ThreadLocal => "thread-local variables are not supported",
            _ => "the addresses of labels, and `goto *`, are not supported",
        })
    }
}
