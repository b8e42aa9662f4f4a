//! Macro expansion (C17 6.10.3).
//!
//! A macro's replacement is pushed onto the `pending` stack, to be read again, above a token that
//! marks its end. Until that mark is popped the macro is active, and its name does not expand:
//! that is what stops recursion. Only the expansion of arguments recurses here.

use std::ops::Range;

use smallvec::SmallVec;

use super::Preprocessor;
use super::define::{Computed, Macro};
use crate::c::lexer;
use crate::c::limits::{MAX_EXPANDED_BYTES, MAX_EXPANDED_TOKENS, MAX_TOKENS_PER_EXPANSION};
use crate::c::name::Name;
use crate::c::token::{Expansion, MacroUse, Token, TokenKind};
use crate::source::{Diagnostic, MAX_NESTING, Span};

/// Ranges of the preprocessor's `arguments`.
struct Argument {
    written: Range<usize>,
    expanded: Option<Range<usize>>,
}

type Arguments = SmallVec<[Argument; 6]>;

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let token = self.next_unexpanded();
            if !self.names_macro(token) || !self.expand(token) {
                return token;
            }
        }
    }

    #[inline]
    pub(super) fn next_unexpanded(&mut self) -> Token {
        while let Some(mut token) = self.pending.pop() {
            match token.kind {
                TokenKind::EndOfMacro => {
                    self.macros[token.text].is_active = false;
                    continue;
                }
                TokenKind::Identifier if self.slot(token.text).is_active => {
                    token.flags |= Token::NEVER_EXPANDS;
                }
                _ => {}
            }
            return token;
        }
        self.work_before_use = self.work;
        self.next_from_file()
    }

    #[inline]
    fn names_macro(&self, token: Token) -> bool {
        token.kind == TokenKind::Identifier
            && self.slot(token.text).definition.is_some()
            && !token.has(Token::NEVER_EXPANDS)
    }

    /// Replaces a use of a macro, unless it lacks the brackets that it needs.
    fn expand(&mut self, name: Token) -> bool {
        let Some(definition) = self.slot(name.text).definition.clone() else { return false };
        if let Some(computed) = definition.computed {
            return self.expand_computed(name, computed);
        }
        let mut visible = self.output.visible_span(name);
        let mut arguments = Arguments::new();
        let arguments_start = self.arguments.len();
        if definition.parameters.is_some() {
            let next = self.next_unexpanded();
            if next.kind != TokenKind::LeftParen {
                self.pending.push(next);
                return false;
            }
            match self.collect_arguments(name, &definition, &mut arguments) {
                Ok(closing) => visible = visible.to(closing),
                Err(error) => {
                    self.stop(error.with_related(definition.span, "the macro is defined here"));
                    return true;
                }
            }
            self.expand_arguments(name, &definition, &mut arguments);
        }

        let used =
            MacroUse { name: name.text, written: name.span, parent: name.expansion, visible };
        let expansion = self.output.expansions.push(used);
        self.macros[name.text].is_active = true;
        self.pending.push(Token { kind: TokenKind::EndOfMacro, ..name });
        let start = self.pending.len();
        self.substitute(&definition, &arguments, expansion);
        self.arguments.truncate(arguments_start);
        for token in &self.pending[start..] {
            self.bytes_copied =
                self.bytes_copied.saturating_add(self.output.names[token.text].len());
        }
        if self.is_within_limits(visible) {
            if let Some(first) = self.pending.get_mut(start) {
                first.flags = first.flags & Token::NEVER_EXPANDS | name.flags;
            }
            self.pending[start..].reverse();
        }
        true
    }

    fn is_within_limits(&mut self, used: Span) -> bool {
        if self.has_stopped || self.is_overworked() {
            let message = if self.bytes_copied > MAX_EXPANDED_BYTES {
                format!(
                    "macros expand to more than the limit of {} MiB in all",
                    MAX_EXPANDED_BYTES >> 20
                )
            } else if self.work > MAX_EXPANDED_TOKENS {
                format!(
                    "macros expand to more than the limit of {MAX_EXPANDED_TOKENS} tokens in all"
                )
            } else {
                format!(
                    "this macro expands to more than the limit of {MAX_TOKENS_PER_EXPANSION} tokens"
                )
            };
            self.stop(Diagnostic::error(used, message));
        }
        !self.has_stopped
    }

    fn is_overworked(&self) -> bool {
        self.bytes_copied > MAX_EXPANDED_BYTES
            || self.work > MAX_EXPANDED_TOKENS
            || self.work - self.work_before_use > MAX_TOKENS_PER_EXPANSION
    }

    fn expand_computed(&mut self, name: Token, computed: Computed) -> bool {
        let (kind, text) = match computed {
            Computed::HasInclude => return false,
            Computed::File => (TokenKind::String, format!("\"{}\"", escape(&self.presumed_file()))),
            Computed::Line => {
                (TokenKind::Number, self.presumed_line(self.output.visible_span(name)).to_string())
            }
            Computed::Counter => {
                self.counter += 1;
                (TokenKind::Number, (self.counter - 1).to_string())
            }
        };
        self.bytes_copied += text.len();
        if self.is_within_limits(self.output.visible_span(name)) {
            self.pending.push(Token { kind, text: self.output.names.intern(&text), ..name });
        }
        true
    }

    /// Reads up to the closing bracket, and gives its place.
    fn collect_arguments(
        &mut self,
        name: Token,
        definition: &Macro,
        arguments: &mut Arguments,
    ) -> Result<Span, Diagnostic> {
        let expected = definition.parameters.as_ref().map_or(0, Vec::len);
        let mut start = self.arguments.len();
        let mut depth = 0;
        let closing = loop {
            let token = self.next_unexpanded();
            let takes_the_rest = definition.is_variadic && arguments.len() + 1 == expected;
            match token.kind {
                TokenKind::End => {
                    let message =
                        format!("this use of the macro `{}` has no `)`", self.spelling(name));
                    return Err(self.error_at(name, message));
                }
                TokenKind::RightParen if depth == 0 => break token,
                TokenKind::Comma if depth == 0 && !takes_the_rest => {
                    arguments
                        .push(Argument { written: start..self.arguments.len(), expanded: None });
                    start = self.arguments.len();
                    continue;
                }
                TokenKind::LeftParen => depth += 1,
                TokenKind::RightParen => depth -= 1,
                _ => {}
            }
            self.arguments.push(Token { flags: token.flags & !Token::STARTS_LINE, ..token });
        };
        let end = self.arguments.len();
        if expected > 0 || start < end || !arguments.is_empty() {
            arguments.push(Argument { written: start..end, expanded: None });
        }
        if definition.is_variadic && arguments.len() + 1 == expected {
            arguments.push(Argument { written: end..end, expanded: None });
        }
        if arguments.len() != expected {
            let wanted =
                crate::source::count(expected - usize::from(definition.is_variadic), "argument");
            let at_least = if definition.is_variadic { "at least " } else { "" };
            let (name_text, given) = (self.spelling(name), arguments.len());
            let message =
                format!("the macro `{name_text}` takes {at_least}{wanted}, but is given {given}");
            return Err(self.error_at(name, message));
        }
        Ok(self.output.visible_span(closing))
    }

    /// Expands each argument that the body uses other than as an operand of `#` or `##`.
    fn expand_arguments(&mut self, name: Token, definition: &Macro, arguments: &mut Arguments) {
        if self.argument_depth == MAX_NESTING {
            let message = format!("macro arguments are nested more than {MAX_NESTING} deep");
            return self.stop(self.error_at(name, message));
        }
        let mut is_after_paste = false;
        for token in &definition.body {
            let is_pasted = is_after_paste || token.has(Token::PASTES_NEXT);
            is_after_paste = token.has(Token::PASTES_NEXT);
            let index = match token.kind {
                TokenKind::Parameter if !is_pasted => token.parameter.into(),
                TokenKind::OptionalStart => arguments.len() - 1,
                _ => continue,
            };
            let argument = &mut arguments[index];
            if argument.expanded.is_none() {
                argument.expanded = Some(self.expand_argument(argument.written.clone()));
            }
        }
    }

    fn expand_argument(&mut self, written: Range<usize>) -> Range<usize> {
        let tokens = &self.arguments[written.clone()];
        let Some(&first_macro) = tokens.iter().find(|&&token| self.names_macro(token)) else {
            return written;
        };
        self.work += written.len();
        if !self.is_within_limits(self.output.visible_span(first_macro)) {
            return written;
        }
        self.pending.push(Token::new(TokenKind::End, Name::NONE, self.end));
        self.pending.extend(self.arguments[written].iter().rev());
        let start = self.arguments.len();
        self.argument_depth += 1;
        loop {
            let token = self.next_expanded();
            if token.kind == TokenKind::End {
                self.argument_depth -= 1;
                return start..self.arguments.len();
            }
            self.arguments.push(token);
        }
    }

    /// Pushes the body onto `pending`, first token first, with the arguments put in.
    fn substitute(&mut self, definition: &Macro, arguments: &Arguments, expansion: Expansion) {
        // Whether a `##` stands before this token, and whether its left operand gave any token.
        let (mut is_after_paste, mut has_left) = (false, false);
        let mut optional_start = 0;
        // The space before something that gave no tokens goes to the next.
        let mut space = 0;
        let mut body = definition.body.iter();
        self.work += 2 + definition.body.len();
        while let Some(&token) = body.next() {
            let mut pastes_next = token.has(Token::PASTES_NEXT);
            if !is_after_paste {
                space |= token.flags & Token::AFTER_SPACE;
            }
            let mut flags = space;
            let copy = Token { flags, expansion: expansion.into(), ..token };
            let start = self.pending.len();
            match token.kind {
                TokenKind::Parameter => {
                    let argument = &arguments[usize::from(token.parameter)];
                    let expanded =
                        argument.expanded.as_ref().filter(|_| !is_after_paste && !pastes_next);
                    let range = expanded.unwrap_or(&argument.written).clone();
                    let is_rest = definition.is_variadic
                        && usize::from(token.parameter) + 1 == arguments.len();
                    // In `, ## __VA_ARGS__` nothing is pasted, and a final comma goes.
                    if is_rest && has_left && self.pending[start - 1].kind == TokenKind::Comma {
                        has_left = false;
                        match self.arguments[range.clone()].first() {
                            Some(first) => flags = first.flags,
                            None => _ = self.pending.pop(),
                        }
                    }
                    self.work += range.len();
                    self.pending.extend_from_slice(&self.arguments[range]);
                    if let Some(first) = self.pending.get_mut(start) {
                        first.flags = first.flags & Token::NEVER_EXPANDS | flags;
                    }
                }
                TokenKind::QuotedParameter => {
                    let text = self.quote(arguments[usize::from(token.parameter)].written.clone());
                    self.pending.push(Token { kind: TokenKind::String, text, ..copy });
                }
                TokenKind::OptionalStart => {
                    let rest = arguments.last().and_then(|rest| rest.expanded.as_ref());
                    if rest.is_some_and(|rest| !rest.is_empty()) {
                        optional_start = start;
                        continue;
                    }
                    let end = body.find(|token| token.kind == TokenKind::OptionalEnd);
                    pastes_next = end.is_some_and(|end| end.has(Token::PASTES_NEXT));
                }
                TokenKind::OptionalEnd => has_left |= start > optional_start,
                _ => self.pending.push(copy),
            }
            if self.is_overworked() {
                return;
            }
            let has_tokens = self.pending.len() > start;
            if has_left && has_tokens {
                self.paste(start, copy);
            }
            has_left = pastes_next && (has_left || has_tokens);
            is_after_paste = pastes_next;
            space = if has_tokens { 0 } else { space };
        }
    }

    /// Joins the pending token at `right` to the one before it. The result stands at `place`.
    fn paste(&mut self, right: usize, place: Token) {
        let (first, second) = (self.pending[right - 1], self.pending[right]);
        let joined = [self.spelling(first), self.spelling(second)].concat();
        self.work += joined.len() / 4;
        let (kind, end) = lexer::scan(&joined, 0);
        if end < joined.len() {
            let (first, second) = (self.spelling(first), self.spelling(second));
            let message = format!("pasting `{first}` and `{second}` does not give one token");
            return self
                .report(self.error_at(place, message).with_related(place.span, "pasted here"));
        }
        let text = lexer::intern(kind, &joined, &mut self.output.names);
        self.pending[right - 1] =
            Token { kind, text, flags: first.flags & Token::AFTER_SPACE, ..place };
        self.pending.remove(right);
    }

    /// The string literal that `#` makes of an argument.
    fn quote(&mut self, argument: Range<usize>) -> Name {
        let mut text = String::from('"');
        for (index, &token) in self.arguments[argument].iter().enumerate() {
            if index > 0 && token.has(Token::AFTER_SPACE) {
                text.push(' ');
            }
            let spelling = token.spelling(&self.output.names);
            match token.kind {
                TokenKind::String | TokenKind::Character => text += &escape(spelling),
                _ => text += spelling,
            }
            self.work += 1 + spelling.len() / 4;
            if self.is_overworked() {
                break;
            }
        }
        text.push('"');
        self.output.names.intern(&text)
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
