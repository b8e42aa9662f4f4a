//! `#pragma once`, `pack`, `push_macro` and `pop_macro`. Other pragmas are ignored.

use super::Preprocessor;
use crate::c::lexer;
use crate::c::token::{Token, TokenKind};
use crate::source::{Diagnostic, Span};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, span: Span, tokens: &[Token]) {
        let Some((&word, operands)) = tokens.split_first() else { return };
        let macro_name = operands.get(1).and_then(|&token| self.plain_string(token));
        let macro_name = macro_name.map(|name| self.output.names.intern(&name));
        match (self.spelling(word), macro_name) {
            ("once", _) => self.include_only_once(),
            ("pack", _) => self.pack(span, operands),
            ("push_macro", Some(name)) => {
                let definition = self.slot(name).definition.clone();
                self.pushed_macros.entry(name).or_default().push(definition);
            }
            ("pop_macro", Some(name)) => {
                if let Some(definition) = self.pushed_macros.get_mut(&name).and_then(Vec::pop) {
                    self.macros[name].definition = definition;
                }
            }
            _ => {}
        }
    }

    /// `pack = "(" [ number | "push" [ "," number ] | "pop" ] ")"`
    fn pack(&mut self, span: Span, operands: &[Token]) {
        let names = &self.output.names;
        let words: Vec<&str> = operands.iter().map(|token| token.spelling(names)).collect();
        let position = self.output.list.len() as u32;
        let current = self.output.packing_at(position);
        let limit = |text: &str| text.parse().ok().filter(|limit| [1, 2, 4, 8, 16].contains(limit));
        let packing = match words[..] {
            ["(", ")"] | ["(", "0", ")"] => Some(None),
            ["(", "pop", ")"] => self.pushed_packing.pop(),
            ["(", "push", ")"] => Some(current),
            ["(", "push", ",", number, ")"] | ["(", number, ")"] => limit(number).map(Some),
            _ => None,
        };
        let Some(packing) = packing else {
            let warning = Diagnostic::warning(span, "this `#pragma pack` is ignored");
            let help =
                "it takes 1, 2, 4, 8 or 16, `push` with one of those, or `pop` after a `push`";
            return self.report(warning.with_help(help));
        };
        if words[1] == "push" {
            self.pushed_packing.push(current);
        }
        self.output.packing.push((position, packing));
        self.output.pragmas.push((position, format!("#pragma pack{}", words.concat())));
    }

    /// `"_Pragma" "(" string ")"`
    pub(super) fn pragma_operator(&mut self, word: Token) {
        let [open, string, close] = std::array::from_fn(|_| self.next_expanded());
        let is_bracketed = (open.kind, close.kind) == (TokenKind::LeftParen, TokenKind::RightParen);
        let Some(text) = self.plain_string(string).filter(|_| is_bracketed) else {
            return self.stop(self.error_at(word, "`_Pragma` takes a string in brackets"));
        };
        let span = self.output.visible_span(word);
        let mut tokens = Vec::new();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let (kind, end) = lexer::scan(rest, 0);
            tokens.push(Token::new(
                kind,
                lexer::intern(kind, &rest[..end], &mut self.output.names),
                span,
            ));
            rest = rest[end..].trim_start();
        }
        self.pragma(span, &tokens);
    }
}
