//! Primary expressions, and the builtins that need syntax of their own because they take types.

use super::{Nesting, Parsed, Parser};
use crate::c::token::{Extent, TokenKind};
use crate::c::tree::Expression;
use crate::c::types::Type;

impl Parser<'_> {
    /// `primary = name | number | character | string { string } | "(" expression ")"
    ///          | "(" block ")" | keyword-form`
    pub(super) fn primary(&mut self) -> Parsed<Expression> {
        use TokenKind::*;
        let (first, token) = (self.at, self.ahead(0));
        let extent = Extent::at(first);
        let expression = match token.kind {
            Identifier
                if self.ahead(1).kind == LeftParen && !self.check.is_declared(token.text) =>
            {
                self.advance();
                let mut arguments = self.arguments()?;
                return Ok(self.check.call_undeclared(
                    token.text,
                    &mut arguments,
                    self.since(first),
                ));
            }
            Identifier => self.check.identifier(token.text, extent),
            Number => self.check.number(extent),
            Character => self.check.character(extent),
            FunctionName => self.check.function_name(extent),
            String => return self.strings().map(|extent| self.check.string(extent)),
            LeftParen => {
                let inner = match self.ahead(1).kind {
                    LeftBrace => {
                        self.in_parentheses(|parser| parser.scoped(Self::statement_expression))?
                    }
                    _ => self.in_parentheses(Self::expression)?,
                };
                return Ok(self.check.parenthesize(inner, self.since(first)));
            }
            Generic | VaArg | Offsetof | TypesCompatible | ChooseExpression => {
                return self.keyword_form();
            }
            AndAnd if self.ahead(1).kind == Identifier && self.check.is_in_function() => {
                return Err(self.unsupported());
            }
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        Ok(expression)
    }

    pub(super) fn strings(&mut self) -> Parsed<Extent> {
        let first = self.at;
        while self.eat(TokenKind::String) {}
        if self.at == first { Err(self.expected("a string")) } else { Ok(self.since(first)) }
    }

    fn statement_expression(&mut self) -> Parsed<Expression> {
        if !self.check.is_in_function() {
            return Err(self.fail("statements can stand only inside a function"));
        }
        let opening = self.advance();
        self.check.add_barrier(Extent::at(opening), "a statement expression", false);
        let outer_lengths = std::mem::take(&mut self.check.pending_lengths);
        let mut statements = Vec::new();
        self.nested(Nesting::Statements, |parser| parser.block_items(opening, &mut statements))?;
        self.check.pending_lengths = outer_lengths;
        Ok(self.check.statement_expression(&statements, self.since(opening)))
    }

    /// `keyword-form = keyword "(" ... ")"`
    #[inline(never)]
    fn keyword_form(&mut self) -> Parsed<Expression> {
        let (first, mark) = (self.advance(), self.check.pending_lengths.len());
        let result = self.in_parentheses(match self.tokens[first].kind {
            TokenKind::Generic => Self::generic_selection,
            TokenKind::VaArg => Self::va_arg,
            TokenKind::Offsetof => Self::offset_of,
            TokenKind::TypesCompatible => Self::types_compatible,
            _ => Self::choose_expression,
        })?;
        let result = self.check.after_lengths(mark, result);
        Ok(self.check.parenthesize(result, self.since(first)))
    }

    /// `"_Generic" "(" assignment { "," ( type-name | "default" ) ":" assignment } ")"`
    fn generic_selection(&mut self) -> Parsed<Expression> {
        let control = self.assignment().map(|control| self.check.value(control))?;
        let mut associations = Vec::new();
        while self.eat(TokenKind::Comma) {
            let first = self.at;
            let ty = if self.eat(TokenKind::Default) { None } else { Some(self.type_name()?) };
            let extent = self.since(first);
            self.expect(TokenKind::Colon)?;
            associations.push((ty, extent, self.assignment()?));
        }
        Ok(self.check.select_generic(control, &associations))
    }

    /// `"__builtin_va_arg" "(" assignment "," type-name ")"`
    fn va_arg(&mut self) -> Parsed<Expression> {
        let first = self.at;
        let list = self.assignment()?;
        self.expect(TokenKind::Comma)?;
        self.type_name().map(|ty| self.check.va_arg(list, ty, self.since(first)))
    }

    /// `"__builtin_offsetof" "(" type-name "," name { "." name | "[" expression "]" } ")"`
    fn offset_of(&mut self) -> Parsed<Expression> {
        let first = self.at;
        let object = self.type_name().map(|ty| self.check.object_at_zero(ty, self.since(first)))?;
        self.expect(TokenKind::Comma)?;
        let member = self
            .identifier("the name of a member")
            .map(|name| self.check.member(object, false, name))?;
        let address =
            self.postfix(member).map(|part| self.check.address_of(part, self.since(first)))?;
        Ok(self.check.cast(Type::UNSIGNED_LONG, address, self.since(first)))
    }

    /// `"__builtin_types_compatible_p" "(" type-name "," type-name ")"`
    fn types_compatible(&mut self) -> Parsed<Expression> {
        let (first, left) = (self.at, self.type_name()?);
        self.expect(TokenKind::Comma)?;
        let right = self.type_name()?;
        let are_compatible =
            self.check.types().are_compatible(left.unqualified(), right.unqualified());
        Ok(self.check.integer(are_compatible.into(), Type::INT, self.since(first)))
    }

    /// `"__builtin_choose_expr" "(" constant "," assignment "," assignment ")"`
    fn choose_expression(&mut self) -> Parsed<Expression> {
        let condition = self.conditional()?;
        self.expect(TokenKind::Comma)?;
        let then = self.assignment()?;
        self.expect(TokenKind::Comma)?;
        let otherwise = self.assignment()?;
        Ok(if self.check.integer_constant(condition, "this condition") == Some(0) {
            otherwise
        } else {
            then
        })
    }
}
