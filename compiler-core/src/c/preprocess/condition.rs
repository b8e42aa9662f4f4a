//! The condition of an `#if` (C17 6.10.1): arithmetic on 64-bit integers, after macros expand.

use super::Preprocessor;
use super::define::Computed;
use crate::c::literal::{self, Number};
use crate::c::name::Name;
use crate::c::operator::{BinaryOperator, Infix, infix};
use crate::c::token::{Token, TokenKind, Tokens};
use crate::c::types::Type;
use crate::source::limits::{Depth, Nesting};
use crate::source::{Diagnostic, Span, describe_stray_character};

impl Preprocessor<'_> {
    /// Reads the rest of the line, and tells whether it holds.
    pub(super) fn condition(&mut self, directive: Span) -> Result<bool, Diagnostic> {
        let line = self.rest_of_line();
        let end = line.last().map_or(directive, |token| token.span).after();
        self.queue_line(&line);
        let mut tokens = Vec::new();
        let mut fault = None;
        loop {
            let token = self.next_expanded();
            match token.kind {
                TokenKind::End => break,
                TokenKind::Identifier => match self.answer(token) {
                    Ok(answer) => {
                        let text = self.output.names.intern(if answer { "1" } else { "0" });
                        tokens.push(Token { kind: TokenKind::Number, text, ..token });
                    }
                    Err(error) => fault = fault.or(Some(error)),
                },
                _ => tokens.push(token),
            }
        }
        fault.map_or(Ok(()), Err)?;
        tokens.push(Token::new(TokenKind::End, Name::NONE, end));

        let mut evaluator =
            Evaluator { unit: &self.output, rest: &tokens, depth: Depth::default() };
        let value = evaluator.conditional(true)?;
        match evaluator.rest[0].kind {
            TokenKind::End => Ok(value.bits != 0),
            _ => Err(evaluator.expected("an operator")),
        }
    }

    /// The value of a name that is left after expansion: false, unless it asks a question.
    fn answer(&mut self, word: Token) -> Result<bool, Diagnostic> {
        let definition = self.slot(word.text).definition.as_ref();
        if definition.is_some_and(|definition| definition.computed == Some(Computed::HasInclude)) {
            let mut operand = Vec::new();
            if self.next_of_kind(|kind| kind == TokenKind::LeftParen).is_some() {
                operand.extend(std::iter::from_fn(|| {
                    self.next_of_kind(|kind| kind != TokenKind::RightParen)
                }));
                self.next_of_kind(|_| true);
            }
            let wanted = self.header_name(&operand, self.output.visible_span(word))?;
            return Ok(self.find_header(&wanted, false)?.is_some());
        }
        if self.spelling(word) != "defined" {
            return Ok(false);
        }
        let is_bracketed = self.next_of_kind(|kind| kind == TokenKind::LeftParen).is_some();
        match self.next_of_kind(|kind| kind == TokenKind::Identifier) {
            Some(name)
                if !is_bracketed
                    || self.next_of_kind(|kind| kind == TokenKind::RightParen).is_some() =>
            {
                Ok(self.slot(name.text).definition.is_some())
            }
            _ => Err(self.error_at(word, "`defined` takes the name of one macro")),
        }
    }

    /// The next token of the line, unexpanded, if it is of a wanted kind.
    fn next_of_kind(&mut self, is_wanted: impl Fn(TokenKind) -> bool) -> Option<Token> {
        let token = self.next_unexpanded();
        if token.kind != TokenKind::End && is_wanted(token.kind) {
            return Some(token);
        }
        self.pending.push(token);
        None
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    is_unsigned: bool,
}

impl Value {
    fn truth(holds: bool) -> Value {
        Value { bits: holds.into(), is_unsigned: false }
    }
}

/// Its methods take `is_live`: whether the operand counts, so that dividing by zero is an error.
struct Evaluator<'a> {
    unit: &'a Tokens,
    /// Never empty: the end is not consumed.
    rest: &'a [Token],
    depth: Depth,
}

impl Evaluator<'_> {
    /// `conditional = { binary "?" conditional ":" } binary`
    fn conditional(&mut self, is_live: bool) -> Result<Value, Diagnostic> {
        let mut chosen = None;
        let mut is_unsigned = false;
        loop {
            let is_live = is_live && chosen.is_none();
            let value = self.binary(1, is_live)?;
            if !self.eat(TokenKind::Question) {
                let bits = chosen.unwrap_or(value.bits);
                return Ok(Value { bits, is_unsigned: is_unsigned || value.is_unsigned });
            }
            let arm = self
                .nested(Nesting::Brackets, |this| this.conditional(is_live && value.bits != 0))?;
            self.expect(TokenKind::Colon)?;
            is_unsigned |= arm.is_unsigned;
            chosen = chosen.or((value.bits != 0).then_some(arm.bits));
        }
    }

    /// `binary = unary { operator unary }`, by precedence climbing.
    fn binary(&mut self, least_precedence: u8, is_live: bool) -> Result<Value, Diagnostic> {
        let mut left = self.unary(is_live)?;
        while let Some((operator, precedence)) = infix(self.rest[0].kind)
            && precedence >= least_precedence
        {
            let token = self.rest[0];
            self.rest = &self.rest[1..];
            let mut right = |is_needed| {
                self.nested(Nesting::Operators, |this| {
                    this.binary(precedence + 1, is_live && is_needed)
                })
            };
            left = match operator {
                Infix::And => Value::truth(right(left.bits != 0)?.bits != 0 && left.bits != 0),
                Infix::Or => Value::truth(right(left.bits == 0)?.bits != 0 || left.bits != 0),
                Infix::Binary(operator) => match apply(operator, left, right(true)?) {
                    Some(value) => value,
                    None if is_live => return Err(self.error(token, "division by zero in `#if`")),
                    None => left,
                },
            };
        }
        Ok(left)
    }

    /// `unary = ( "+" | "-" | "~" | "!" ) unary | "(" conditional ")" | number | character`
    fn unary(&mut self, is_live: bool) -> Result<Value, Diagnostic> {
        use TokenKind::*;
        let token = self.rest[0];
        if !matches!(token.kind, Plus | Minus | Tilde | Bang | LeftParen | Number | Character) {
            return Err(self.expected("a value"));
        }
        self.rest = &self.rest[1..];
        match token.kind {
            Number | Character => {
                self.literal(token).map_err(|message| self.error(token, &message))
            }
            LeftParen => {
                let value = self.nested(Nesting::Brackets, |this| this.conditional(is_live))?;
                self.expect(RightParen).map(|()| value)
            }
            _ => {
                self.nested(Nesting::Operators, |this| this.unary(is_live)).map(|value| match token
                    .kind
                {
                    Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Tilde => Value { bits: !value.bits, ..value },
                    Bang => Value::truth(value.bits == 0),
                    _ => value,
                })
            }
        }
    }

    fn literal(&self, token: Token) -> Result<Value, String> {
        let text = token.spelling(&self.unit.names);
        if token.kind == TokenKind::Character {
            let (bits, ty) = literal::character(text, &mut Vec::new())?;
            return Ok(Value { bits, is_unsigned: ty != Type::INT });
        }
        let Number::Integer(value, _) = literal::number(text)? else {
            return Err("`#if` computes with integers only".to_owned());
        };
        Ok(Value {
            bits: value as i64,
            is_unsigned: text.contains(['u', 'U']) || value > i64::MAX as u64,
        })
    }

    fn nested(
        &mut self,
        nesting: Nesting,
        parse: impl FnOnce(&mut Self) -> Result<Value, Diagnostic>,
    ) -> Result<Value, Diagnostic> {
        self.depth.enter(nesting).map_err(|message| self.error(self.rest[0], &message))?;
        let value = parse(self);
        self.depth.leave(nesting);
        value
    }

    fn eat(&mut self, kind: TokenKind) -> bool {
        if self.rest[0].kind != kind {
            return false;
        }
        self.rest = &self.rest[1..];
        true
    }

    fn expect(&mut self, kind: TokenKind) -> Result<(), Diagnostic> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(&format!("`{}`", kind.spelling()))) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let token = self.rest[0];
        match token.spelling(&self.unit.names).chars().next() {
            Some(stray) if token.kind == TokenKind::Stray => {
                describe_stray_character(stray, token.span)
            }
            _ => self.error(token, &format!("expected {what} in this condition")),
        }
    }

    fn error(&self, token: Token, message: &str) -> Diagnostic {
        Diagnostic::error(self.unit.visible_span(token), message)
    }
}

/// `None` for a division by zero.
fn apply(operator: BinaryOperator, left: Value, right: Value) -> Option<Value> {
    let is_unsigned = left.is_unsigned || right.is_unsigned && !operator.is_shift();
    let ty = if is_unsigned { Type::UNSIGNED_LONG } else { Type::LONG };
    let bits = crate::c::constant::integer_operation(operator, ty, left.bits, right.bits)?;
    Some(Value { bits, is_unsigned: is_unsigned && !operator.is_comparison() })
}
