//! The lines that start with `#`, and the groups that `#if` takes or skips.

use super::Preprocessor;
use crate::c::name::Name;
use crate::c::token::{Token, TokenKind};
use crate::source::{Diagnostic, Span, closest_name};

/// An `#if` whose `#endif` has not come yet.
pub struct Conditional {
    pub span: Span,
    /// One of its groups was taken, so the rest are skipped.
    was_taken: bool,
    has_else: bool,
    /// The macro of an `#ifndef` that opens its file, and so may be an include guard.
    guard: Option<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Directive {
    Define,
    Undefine,
    Include,
    IncludeNext,
    If(Test),
    ElseIf(Test),
    Else,
    EndIf,
    Line,
    Error,
    Warning,
    Pragma,
    Ignored,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Expression,
    Defined,
    NotDefined,
}

const DIRECTIVES: &[(&str, Directive)] = &[
    ("define", Directive::Define),
    ("endif", Directive::EndIf),
    ("if", Directive::If(Test::Expression)),
    ("ifdef", Directive::If(Test::Defined)),
    ("ifndef", Directive::If(Test::NotDefined)),
    ("include", Directive::Include),
    ("else", Directive::Else),
    ("elif", Directive::ElseIf(Test::Expression)),
    ("elifdef", Directive::ElseIf(Test::Defined)),
    ("elifndef", Directive::ElseIf(Test::NotDefined)),
    ("undef", Directive::Undefine),
    ("include_next", Directive::IncludeNext),
    ("line", Directive::Line),
    ("error", Directive::Error),
    ("warning", Directive::Warning),
    ("pragma", Directive::Pragma),
    ("ident", Directive::Ignored),
];

impl Preprocessor<'_> {
    /// Obeys the directive whose `#` was just read.
    pub(super) fn directive(&mut self, hash: Span, opens_file: bool) {
        let Some(word) = self.next_in_line() else { return };
        let span = hash.to(word.span);
        let outcome = match self.classify(word) {
            Some(directive) => self.obey(directive, span, opens_file),
            // The line markers in gcc's preprocessed output.
            None if word.kind == TokenKind::Number => {
                let tokens = [vec![word], self.rest_of_line()].concat();
                self.line(span, &tokens)
            }
            None => {
                let word = self.spelling(word);
                let mut error = Diagnostic::error(span, format!("unknown directive `#{word}`"));
                let likely = closest_name(word, DIRECTIVES.iter().map(|&(name, _)| name));
                error.help = likely.map(|name| format!("did you mean `#{name}`?"));
                Err(error)
            }
        };
        if let Err(error) = outcome {
            self.report(error);
            self.skip_line();
        }
    }

    fn classify(&self, word: Token) -> Option<Directive> {
        let word = self.spelling(word);
        DIRECTIVES.iter().find(|&&(name, _)| name == word).map(|&(_, directive)| directive)
    }

    fn obey(
        &mut self,
        directive: Directive,
        span: Span,
        opens_file: bool,
    ) -> Result<(), Diagnostic> {
        match directive {
            Directive::Define => self.define(span)?,
            Directive::Undefine => {
                let name = self.macro_name(span)?;
                self.macros[name.text].definition = None;
                self.end_line();
            }
            Directive::Include | Directive::IncludeNext => {
                if let Err(error) = self.include(span, directive == Directive::IncludeNext) {
                    self.stop(error);
                }
            }
            Directive::If(test) => {
                let (was_taken, name) = self.test(test, span);
                let guard = name.filter(|_| opens_file && test == Test::NotDefined);
                self.conditionals.push(Conditional { span, was_taken, has_else: false, guard });
                if !was_taken {
                    self.skip_groups();
                }
            }
            Directive::ElseIf(_) | Directive::Else | Directive::EndIf => {
                let outer = self.open_files.last().map_or(0, |file| file.outer_conditionals);
                if self.conditionals.len() == outer {
                    return Err(Diagnostic::error(span, "there is no `#if` for this directive"));
                }
                if !self.next_group(directive, span) {
                    self.skip_groups();
                }
            }
            Directive::Line => {
                let tokens = self.rest_of_line();
                let tokens = self.expand_line(&tokens);
                self.line(span, &tokens)?;
            }
            Directive::Error => {
                let message = format!("#error {}", self.skip_line().trim());
                self.stop(Diagnostic::error(span, message));
            }
            Directive::Warning => {
                let message = format!("#warning {}", self.skip_line().trim());
                self.report(Diagnostic::warning(span, message));
            }
            Directive::Pragma => {
                let tokens = self.rest_of_line();
                self.pragma(span, &tokens);
            }
            Directive::Ignored => _ = self.skip_line(),
        }
        Ok(())
    }

    /// Whether the condition on the rest of the line holds, and the macro that it asks about.
    fn test(&mut self, test: Test, span: Span) -> (bool, Option<Name>) {
        let outcome = match test {
            Test::Expression => self.condition(span).map(|holds| (holds, None)),
            _ => self.macro_name(span).map(|name| {
                self.end_line();
                (
                    self.slot(name.text).definition.is_some() == (test == Test::Defined),
                    Some(name.text),
                )
            }),
        };
        outcome.unwrap_or_else(|error| {
            self.report(error);
            (false, None)
        })
    }

    /// Handles `#elif`, `#else` or `#endif`, and tells whether the text after it is read.
    fn next_group(&mut self, directive: Directive, span: Span) -> bool {
        let Some(mut conditional) = self.conditionals.pop() else { return true };
        if directive == Directive::EndIf {
            self.skip_line();
            if let Some(guard) = conditional.guard {
                self.note_include_guard(guard);
            }
            return true;
        }
        if conditional.has_else {
            let error = Diagnostic::error(span, "this comes after the `#else`");
            self.report(error.with_related(conditional.span, "of this conditional"));
        }
        let is_taken = match directive {
            _ if conditional.was_taken => false,
            Directive::ElseIf(test) => self.test(test, span).0,
            _ => true,
        };
        self.skip_line();
        conditional.was_taken |= is_taken;
        conditional.has_else |= directive == Directive::Else;
        self.conditionals.push(Conditional { guard: None, ..conditional });
        is_taken
    }

    /// Skips text up to the next group of the innermost conditional that is taken, or its end.
    fn skip_groups(&mut self) {
        let mut depth = 0;
        while let Some(hash) =
            self.open_files.last_mut().and_then(|file| file.lexer.skip_to_directive())
        {
            let Some(word) = self.next_in_line() else { continue };
            match self.classify(word) {
                Some(Directive::If(_)) => depth += 1,
                Some(Directive::EndIf) if depth > 0 => depth -= 1,
                Some(directive @ (Directive::ElseIf(_) | Directive::Else | Directive::EndIf))
                    if depth == 0 && self.next_group(directive, hash.to(word.span)) =>
                {
                    return;
                }
                _ => {}
            }
        }
    }

    /// `line = number [ string ]`. It changes `__LINE__` and `__FILE__`; diagnostics and the
    /// origins of code keep pointing at the real text.
    fn line(&mut self, span: Span, tokens: &[Token]) -> Result<(), Diagnostic> {
        let number = tokens.first().and_then(|&token| self.spelling(token).parse::<u32>().ok());
        let number =
            number.ok_or_else(|| Diagnostic::error(span, "`#line` needs a line number"))?;
        let name = tokens.get(1).and_then(|&token| self.plain_string(token));
        let next_line = self.sources.line(span) + 1;
        if let Some(file) = self.open_files.last_mut() {
            file.line_shift = number.wrapping_sub(next_line);
            file.presumed_name = name.or(file.presumed_name.take());
        }
        Ok(())
    }

    pub(super) fn presumed_line(&self, span: Span) -> u32 {
        self.sources
            .line(span)
            .wrapping_add(self.open_files.last().map_or(0, |file| file.line_shift))
    }

    pub(super) fn presumed_file(&self) -> String {
        let file = self.open_files.last();
        file.map_or("", |file| file.presumed_name.as_deref().unwrap_or(&file.path)).to_owned()
    }

    /// The text of a string literal, with `\"` and `\\` undone.
    pub(super) fn plain_string(&self, token: Token) -> Option<String> {
        (token.kind == TokenKind::String).then(|| {
            let (_, body) = crate::c::literal::split_quoted(self.spelling(token));
            body.replace("\\\"", "\"").replace("\\\\", "\\")
        })
    }

    pub(super) fn next_in_line(&mut self) -> Option<Token> {
        let token = self.open_files.last_mut()?.lexer.next_in_line(&mut self.output.names)?;
        if token.kind == TokenKind::Stray && self.stray.is_none() {
            let character = self.spelling(token).chars().find(|it| !it.is_ascii_graphic());
            self.stray = character.map(|character| (character, token.span));
        }
        self.may_read(token).then_some(token)
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line()).collect()
    }

    fn skip_line(&mut self) -> &str {
        self.open_files.last_mut().map_or("", |file| file.lexer.skip_line())
    }

    pub(super) fn end_line(&mut self) {
        if let Some(extra) = self.next_in_line() {
            self.report(Diagnostic::warning(extra.span, "the rest of this directive is ignored"));
            self.skip_line();
        }
    }

    /// Queues the tokens of a directive, so that they are read, up to an end, before the file.
    pub(super) fn queue_line(&mut self, tokens: &[Token]) {
        self.pending.push(Token::new(TokenKind::End, Name::NONE, self.end));
        self.pending.extend(tokens.iter().rev());
    }

    pub(super) fn expand_line(&mut self, tokens: &[Token]) -> Vec<Token> {
        self.queue_line(tokens);
        let next = || Some(self.next_expanded()).filter(|token| token.kind != TokenKind::End);
        std::iter::from_fn(next).collect()
    }
}
