//! `#define`. The body is digested here, once, so that each use only has to copy it: parameters
//! are numbered, and `#` and `##` become marks on their operands.

use std::rc::Rc;

use smallvec::SmallVec;

use super::Preprocessor;
use crate::c::limits::MAX_PARAMETERS;
use crate::c::name::Name;
use crate::c::token::{Token, TokenKind};
use crate::source::{Diagnostic, Span};

#[derive(Default)]
pub struct Macro {
    /// Its name in the definition.
    pub span: Span,
    /// `None` for a macro that is used without brackets.
    pub parameters: Option<Vec<Name>>,
    /// The last parameter takes all further arguments.
    pub is_variadic: bool,
    pub body: SmallVec<[Token; 3]>,
    pub computed: Option<Computed>,
}

/// The macros whose value depends on where they stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Computed {
    File,
    Line,
    Counter,
    /// Only `#if` gives it a value. It is a macro so that `#ifdef` can ask for it.
    HasInclude,
}

impl Macro {
    fn means_the_same(&self, other: &Macro) -> bool {
        let essence = |token: &Token| (token.kind, token.text, token.flags);
        (&self.parameters, self.computed) == (&other.parameters, other.computed)
            && self.body.iter().map(essence).eq(other.body.iter().map(essence))
    }
}

impl Preprocessor<'_> {
    pub(super) fn define_computed_macros(&mut self) {
        for (name, computed) in [
            ("__FILE__", Computed::File),
            ("__LINE__", Computed::Line),
            ("__COUNTER__", Computed::Counter),
            ("__has_include", Computed::HasInclude),
        ] {
            let definition = Macro { span: self.end, computed: Some(computed), ..Macro::default() };
            self.macros[self.output.names.intern(name)].definition = Some(Rc::new(definition));
        }
    }

    /// `define = name [ "(" parameters ")" ] { token }`, with no space before the bracket.
    pub(super) fn define(&mut self, directive: Span) -> Result<(), Diagnostic> {
        let name = self.macro_name(directive)?;
        if self.spelling(name) == "defined" {
            return Err(Diagnostic::error(name.span, "`defined` cannot be the name of a macro"));
        }
        let mut definition = Macro { span: name.span, ..Macro::default() };
        let mut first = self.next_in_line();
        if let Some(bracket) = first
            && bracket.kind == TokenKind::LeftParen
            && !bracket.has(Token::AFTER_SPACE)
        {
            self.macro_parameters(bracket.span, &mut definition)?;
            first = self.next_in_line();
        }
        self.macro_body(first, &mut definition)?;

        let slot = &mut self.macros[name.text].definition;
        if slot.as_ref().is_none_or(|earlier| !earlier.means_the_same(&definition))
            && let Some(earlier) = slot.replace(Rc::new(definition))
            && !self.is_bundled(earlier.span)
            && !self.is_bundled(name.span)
        {
            let message = format!("the macro `{}` is redefined", self.spelling(name));
            let warning = Diagnostic::warning(name.span, message);
            self.report(warning.with_related(earlier.span, "the earlier definition"));
        }
        Ok(())
    }

    pub(super) fn macro_name(&mut self, directive: Span) -> Result<Token, Diagnostic> {
        match self.next_in_line() {
            Some(token) if token.kind == TokenKind::Identifier => Ok(token),
            other => {
                let span = other.map_or(directive, |token| token.span);
                Err(Diagnostic::error(span, "expected the name of a macro"))
            }
        }
    }

    /// `parameters = [ { name "," } ( name [ "..." ] | "..." ) ]`
    fn macro_parameters(
        &mut self,
        bracket: Span,
        definition: &mut Macro,
    ) -> Result<(), Diagnostic> {
        let unclosed = || Diagnostic::error(bracket, "the parameters of this macro have no `)`");
        let parameters = definition.parameters.insert(Vec::new());
        loop {
            let token = self.next_in_line().ok_or_else(unclosed)?;
            let fault = |message: &str| Err(Diagnostic::error(token.span, message));
            match token.kind {
                TokenKind::RightParen if parameters.is_empty() => return Ok(()),
                _ if parameters.len() == MAX_PARAMETERS => {
                    return fault(&format!("a macro may have at most {MAX_PARAMETERS} parameters"));
                }
                TokenKind::Identifier if parameters.contains(&token.text) => {
                    return fault("the macro already has a parameter of this name");
                }
                TokenKind::Identifier => parameters.push(token.text),
                TokenKind::Ellipsis => {
                    parameters.push(self.output.names.intern("__VA_ARGS__"));
                    definition.is_variadic = true;
                }
                _ => return fault("expected the name of a parameter"),
            }
            let mut after = self.next_in_line().ok_or_else(unclosed)?;
            if after.kind == TokenKind::Ellipsis && !definition.is_variadic {
                definition.is_variadic = true;
                after = self.next_in_line().ok_or_else(unclosed)?;
            }
            match after.kind {
                TokenKind::RightParen => return Ok(()),
                TokenKind::Comma if !definition.is_variadic => {}
                _ => {
                    return Err(Diagnostic::error(after.span, "expected `)` after the parameters"));
                }
            }
        }
    }

    fn macro_body(
        &mut self,
        first: Option<Token>,
        definition: &mut Macro,
    ) -> Result<(), Diagnostic> {
        let Macro { parameters, body, is_variadic, .. } = definition;
        let parameter = |token: Token| {
            let index = parameters.as_ref()?.iter().position(|&name| name == token.text)?;
            Some(Token { kind: TokenKind::Parameter, parameter: index as u16, ..token })
        };
        let lone_paste = |span| Diagnostic::error(span, "`##` needs a token on each side");
        // The brackets that are open inside `__VA_OPT__(`, with its own.
        let mut optional_depth = 0;
        let mut next = first.map(|token| Token { flags: 0, ..token });
        while let Some(mut token) = next {
            match token.kind {
                TokenKind::HashHash => {
                    body.last_mut().ok_or_else(|| lone_paste(token.span))?.flags |=
                        Token::PASTES_NEXT;
                    next = Some(self.next_in_line().ok_or_else(|| lone_paste(token.span))?);
                    continue;
                }
                TokenKind::Hash if parameters.is_some() => {
                    let operand = self.next_in_line().and_then(parameter).ok_or_else(|| {
                        Diagnostic::error(
                            token.span,
                            "`#` must be followed by a parameter of the macro",
                        )
                    })?;
                    token =
                        Token { kind: TokenKind::QuotedParameter, flags: token.flags, ..operand };
                }
                TokenKind::Identifier if *is_variadic && self.spelling(token) == "__VA_OPT__" => {
                    let bracket = self.next_in_line().map(|token| token.kind);
                    if bracket != Some(TokenKind::LeftParen) || optional_depth > 0 {
                        let message = "`__VA_OPT__` needs brackets, and cannot be nested";
                        return Err(Diagnostic::error(token.span, message));
                    }
                    (token.kind, optional_depth) = (TokenKind::OptionalStart, 1);
                }
                TokenKind::Identifier => token = parameter(token).unwrap_or(token),
                TokenKind::LeftParen if optional_depth > 0 => optional_depth += 1,
                TokenKind::RightParen if optional_depth > 0 => {
                    optional_depth -= 1;
                    if optional_depth == 0 {
                        token.kind = TokenKind::OptionalEnd;
                    }
                }
                _ => {}
            }
            body.push(token);
            next = self.next_in_line();
        }
        if optional_depth > 0 {
            return Err(Diagnostic::error(
                definition.span,
                "`__VA_OPT__` has no `)` in this macro",
            ));
        }
        Ok(())
    }
}
