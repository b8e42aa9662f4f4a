//! Expressions, from the comma down to the postfix operators. Binary operators are read by
//! precedence climbing. Chains of `=` and of `?:` group to the right, and are folded from a list.

use smallvec::SmallVec;

use super::{Nesting, Parsed, Parser};
use crate::c::operator::{BinaryOperator, UnaryOperator, compound_assignment, infix};
use crate::c::token::{Extent, TokenKind};
use crate::c::tree::Expression;
use crate::c::types::Type;

impl Parser<'_> {
    /// `expression = assignment { "," assignment }`
    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        let mut left = self.assignment()?;
        while self.eat(TokenKind::Comma) {
            let right = self.assignment()?;
            left = self.check.comma(left, right);
        }
        Ok(left)
    }

    /// `assignment = { conditional ( "=" | "+=" | ... ) } conditional`
    pub(super) fn assignment(&mut self) -> Parsed<Expression> {
        let mut targets = SmallVec::<[(Expression, u32); 2]>::new();
        let mut value = self.conditional()?;
        while self.peek() == TokenKind::Equal || compound_assignment(self.peek()).is_some() {
            targets.push((value, self.advance()));
            value = self.conditional()?;
        }
        while let Some((target, at)) = targets.pop() {
            value = match compound_assignment(self.tokens[at].kind) {
                Some(operator) => self.check.update(operator, target, Some(value), at),
                None => self.check.assign(target, value),
            };
        }
        Ok(value)
    }

    /// `conditional = { binary "?" [ expression ] ":" } binary`
    pub(super) fn conditional(&mut self) -> Parsed<Expression> {
        let mut value = self.binary()?;
        let mut arms = Vec::new();
        while self.peek() == TokenKind::Question {
            let at = self.advance();
            let then = match self.peek() {
                TokenKind::Colon => None,
                _ => Some(self.nested(Nesting::Brackets, Self::expression)?),
            };
            self.close(TokenKind::Colon, at)?;
            arms.push((value, then, at));
            value = self.binary()?;
        }
        while let Some((condition, then, at)) = arms.pop() {
            value = self.check.conditional(condition, then, value, at);
        }
        Ok(value)
    }

    /// `binary = unary { operator unary }`
    fn binary(&mut self) -> Parsed<Expression> {
        let left = self.unary()?;
        self.climb(left, 1)
    }

    /// Applies to `left` the operators that follow, while they bind at least this tightly.
    fn climb(&mut self, mut left: Expression, least_precedence: u8) -> Parsed<Expression> {
        while let Some((operator, precedence)) = infix(self.peek())
            && precedence >= least_precedence
        {
            let at = self.advance();
            let mut right = self.unary()?;
            if infix(self.peek()).is_some_and(|(_, next)| next > precedence) {
                right =
                    self.nested(Nesting::Operators, |parser| parser.climb(right, precedence + 1))?;
            }
            left = self.check.infix(operator, [left, right], at);
        }
        Ok(left)
    }

    /// `unary = prefix unary | "(" type-name ")" unary | size-query | postfix`
    fn unary(&mut self) -> Parsed<Expression> {
        use TokenKind::*;
        match self.peek() {
            Plus | Minus | Tilde | Bang | Star | Ampersand | PlusPlus | MinusMinus | Extension => {
                self.prefix()
            }
            LeftParen if self.starts_type_name(1) => self.cast(),
            Sizeof | Alignof => self.size_query(),
            _ => self.primary().and_then(|primary| self.postfix(primary)),
        }
    }

    /// `prefix = "+" | "-" | "~" | "!" | "*" | "&" | "++" | "--" | "__extension__"`
    fn prefix(&mut self) -> Parsed<Expression> {
        let at = self.advance();
        let operand = self.nested(Nesting::Operators, Self::unary)?;
        let extent = self.since(at);
        Ok(match self.tokens[at].kind {
            TokenKind::Plus => self.check.unary(None, operand, extent),
            TokenKind::Minus => self.check.unary(Some(UnaryOperator::Negate), operand, extent),
            TokenKind::Tilde => self.check.unary(Some(UnaryOperator::Complement), operand, extent),
            TokenKind::Bang => self.check.unary(Some(UnaryOperator::Not), operand, extent),
            TokenKind::Star => self.check.dereference(operand, extent),
            TokenKind::Ampersand => self.check.address_of(operand, extent),
            TokenKind::PlusPlus => self.check.update(BinaryOperator::Add, operand, None, at),
            TokenKind::MinusMinus => self.check.update(BinaryOperator::Subtract, operand, None, at),
            _ => operand,
        })
    }

    fn cast(&mut self) -> Parsed<Expression> {
        let (first, mark) = (self.at, self.check.pending_lengths.len());
        let ty = self.in_parentheses(Self::type_name)?;
        let result = if self.peek() == TokenKind::LeftBrace {
            self.compound_literal(ty, first)?
        } else {
            let operand = self.nested(Nesting::Operators, Self::unary)?;
            self.check.cast(ty, operand, self.since(first))
        };
        Ok(self.check.after_lengths(mark, result))
    }

    /// `compound-literal = "(" type-name ")" "{" ... "}"`, with any postfix operators after it.
    #[inline(never)]
    fn compound_literal(&mut self, ty: Type, first: u32) -> Parsed<Expression> {
        let declared = self.check.declare_compound_literal(ty, self.since(first));
        let initializer = self.initializer(declared, None, self.since(first))?;
        let literal = self.check.compound_literal(declared, initializer, self.since(first));
        self.postfix(literal)
    }

    /// `size-query = ( "sizeof" | "_Alignof" ) ( "(" type-name ")" | unary )`
    fn size_query(&mut self) -> Parsed<Expression> {
        let is_size = self.peek() == TokenKind::Sizeof;
        let (first, mark) = (self.advance(), self.check.pending_lengths.len());
        let operand = if self.peek() == TokenKind::LeftParen && self.starts_type_name(1) {
            let ty = self.in_parentheses(Self::type_name)?;
            if self.peek() != TokenKind::LeftBrace {
                let extent = self.since(first);
                let answer = if is_size {
                    self.check.size_of(ty, extent)
                } else {
                    self.check.alignment_of(ty, extent)
                };
                if !is_size || !self.check.types().is_variable_array(ty) {
                    self.check.pending_lengths.truncate(mark);
                }
                return Ok(self.check.after_lengths(mark, answer));
            }
            self.compound_literal(ty, first + 1)?
        } else {
            self.nested(Nesting::Operators, Self::unary)?
        };
        let extent = self.since(first);
        Ok(match is_size {
            true => self.check.size_of_expression(operand, extent),
            false => self.check.alignment_of_expression(operand, extent),
        })
    }

    /// `postfix = primary { "[" expression "]" | arguments | ( "." | "->" ) name | "++" | "--" }`
    pub(super) fn postfix(&mut self, mut operand: Expression) -> Parsed<Expression> {
        use TokenKind::*;
        loop {
            let (at, start) = (self.at, self.check.extent(operand));
            let kind = self.peek();
            if matches!(kind, LeftBracket | Dot | Arrow | PlusPlus | MinusMinus) {
                self.advance();
            }
            operand = match kind {
                LeftBracket => {
                    let index = self.nested(Nesting::Brackets, Self::expression)?;
                    self.close(RightBracket, at)?;
                    self.check.index(operand, index, start.to(Extent::at(self.at - 1)))
                }
                LeftParen => {
                    let mut arguments = self.arguments()?;
                    self.check.call(operand, &mut arguments, start.to(Extent::at(self.at - 1)))
                }
                Dot | Arrow => {
                    let name = self.identifier("the name of a member")?;
                    self.check.member(operand, kind == Arrow, name)
                }
                PlusPlus => self.check.update(BinaryOperator::Add, operand, None, at),
                MinusMinus => self.check.update(BinaryOperator::Subtract, operand, None, at),
                _ => return Ok(operand),
            };
        }
    }

    /// `arguments = "(" [ assignment { "," assignment } ] ")"`
    pub(super) fn arguments(&mut self) -> Parsed<SmallVec<[Expression; 6]>> {
        self.in_parentheses(|parser| {
            let mut arguments = SmallVec::new();
            let mut has_more = parser.peek() != TokenKind::RightParen;
            while has_more {
                arguments.push(parser.assignment()?);
                has_more = parser.eat(TokenKind::Comma);
            }
            Ok(arguments)
        })
    }
}
