//! gcc's `__attribute__` and C23's `[[...]]`. Some are honoured. Those that only advise the
//! compiler are dropped, and those that would change what the program does are refused.

use super::{Parsed, Parser};
use crate::c::token::{Extent, TokenKind};
use crate::c::tree::Attributes;
use crate::ir::Inlining;

const REFUSED: &[&str] = &[
    "alias",
    "cleanup",
    "constructor",
    "destructor",
    "ifunc",
    "mode",
    "ms_abi",
    "ms_struct",
    "naked",
    "scalar_storage_order",
    "transparent_union",
    "vector_size",
    "weak",
    "weakref",
];

/// What a bare `aligned` asks for: the most that any type needs.
const LARGEST_ALIGNMENT: u32 = 16;

impl Parser<'_> {
    /// `attributes = { "__attribute__" "(" "(" attribute-list ")" ")"
    ///               | "[" "[" attribute-list "]" "]" }`
    #[inline]
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        while self.starts_attributes() {
            let first = self.advance();
            if self.tokens[first].kind == TokenKind::Attribute {
                self.in_parentheses(|parser| {
                    parser.in_parentheses(|parser| parser.attribute_list(attributes))
                })?;
            } else {
                self.advance();
                self.attribute_list(attributes)?;
                self.close(TokenKind::RightBracket, first + 1)?;
                self.close(TokenKind::RightBracket, first)?;
            }
        }
        Ok(())
    }

    pub(super) fn starts_attributes(&self) -> bool {
        match self.peek() {
            TokenKind::LeftBracket => self.ahead(1).kind == TokenKind::LeftBracket,
            kind => kind == TokenKind::Attribute,
        }
    }

    /// `attribute-list = [ attribute ] { "," [ attribute ] }`
    fn attribute_list(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        loop {
            if self.peek() == TokenKind::Identifier || self.ahead(0).text.keyword().is_some() {
                self.attribute(attributes)?;
            }
            if !self.eat(TokenKind::Comma) {
                return Ok(());
            }
        }
    }

    /// `attribute = [ word ":" ":" ] word [ "(" { token } ")" ]`
    fn attribute(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        if (self.ahead(1).kind, self.ahead(2).kind) == (TokenKind::Colon, TokenKind::Colon) {
            self.at += 3;
        }
        let at = self.advance();
        let has_operands = self.peek() == TokenKind::LeftParen;
        match self.tokens.spelling(at).trim_matches('_') {
            "aligned" => {
                let alignment = match has_operands {
                    true => self
                        .in_parentheses(Self::conditional)
                        .map(|operand| self.check.alignment(operand))?,
                    false => Some(LARGEST_ALIGNMENT),
                };
                attributes.alignment = attributes.alignment.max(alignment);
                return Ok(());
            }
            "packed" => attributes.is_packed = true,
            "noreturn" => attributes.is_noreturn = true,
            "noinline" | "noipa" => attributes.inlining = Inlining::Never,
            "always_inline" => attributes.inlining = Inlining::Always,
            "may_alias" => self.check.program.has_aliasing_types = true,
            name if REFUSED.contains(&name) => {
                self.check
                    .error(Extent::at(at), format!("the attribute `{name}` is not supported"));
            }
            _ => {}
        }
        if has_operands {
            self.at = self.after_parentheses(self.at);
        }
        Ok(())
    }

    /// The index behind the `)` that matches the `(` at `at`.
    pub(super) fn after_parentheses(&self, mut at: u32) -> u32 {
        let mut depth = 0;
        while at < self.end() {
            let kind = self.tokens[at].kind;
            depth +=
                i32::from(kind == TokenKind::LeftParen) - i32::from(kind == TokenKind::RightParen);
            at += 1;
            if depth <= 0 {
                break;
            }
        }
        at
    }
}
