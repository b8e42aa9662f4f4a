//! Text into tokens, and a cursor over them.

use logos::Logos;

use crate::ir::Type;
use crate::ir::names::is_plain;
use crate::source::limits::{MAX_TOKENS, too_many_tokens};
use crate::source::{
    Diagnostic, Diagnostics, SourceFile, Span, describe_stray_character, describe_unclosed_literal,
};

pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub fn fail<T>(span: Span, message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(span, message).into())
}

pub fn fail_with_help<T>(
    span: Span,
    message: impl Into<String>,
    help: impl Into<String>,
) -> Result<T> {
    Err(Diagnostic::error(span, message).with_help(help).into())
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\f\v]+")]
#[logos(skip(r"(//|#)[^\n]*", allow_greedy = true))]
pub enum Kind {
    /// With any ordinal and version, as in `x'2.3`.
    #[regex(r"\.?[A-Za-z_$[^\x00-\x7F]][A-Za-z0-9_$.'[^\x00-\x7F]]*")]
    #[regex(r"`[^`\n]*`[0-9.']*")]
    Name,
    /// Takes in what would make it a malformed number.
    #[regex(r"[0-9][0-9A-Za-z_.]*")]
    #[regex(r"[0-9][0-9.]*[eE][+-][0-9]+")]
    Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)]
    String,
    #[regex(r"[-+*/%&|^<>=(){}\[\],:@]|<<|>>|[=!<>:]=|->|\.\.\.")]
    Sign,
    #[regex(r"[\n;]")]
    LineEnd,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
}

/// The tokens of a file, ending in [`Kind::End`].
pub fn lex<'a>(file: &'a SourceFile, diagnostics: &mut Diagnostics) -> Vec<Token<'a>> {
    let mut lexer = Kind::lexer(&file.text);
    lexer.bump(file.first_byte());
    let mut tokens = Vec::new();
    while let Some(kind) = lexer.next()
        && !diagnostics.is_full()
    {
        let (text, start) = (lexer.slice(), lexer.span().start);
        let is_stray = |&(_, character): &(usize, char)| match kind {
            Ok(Kind::Name) if !text.starts_with('`') => character != '\'' && !is_plain(character),
            other => other.is_err(),
        };
        let span = file.span_of(lexer.span());
        match (text.char_indices().find(is_stray), kind) {
            _ if tokens.len() == MAX_TOKENS - 1 => {
                diagnostics.push(Diagnostic::error(span, too_many_tokens()));
                break;
            }
            (Some((_, '"')), _) => diagnostics.push(describe_unclosed_literal(text, span)),
            (Some((at, stray)), _) => {
                let span = file.span_of(start + at..start + at + stray.len_utf8());
                diagnostics.push(describe_stray_character(stray, span));
                // After a curly quote, what it was meant to quote would give errors of its own.
                lexer.bump(lexer.remainder().find('\n').unwrap_or(lexer.remainder().len()));
            }
            (None, kind) => tokens.extend(kind.map(|kind| Token { kind, text, span })),
        }
    }
    let last = tokens.iter().rfind(|token| token.kind != Kind::LineEnd);
    let span = last.map_or(file.span_of(0..0), |token| token.span.after());
    tokens.push(Token { kind: Kind::End, text: "", span });
    tokens
}

/// A place in the tokens. It never moves past the last one.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    tokens: &'a [Token<'a>],
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token<'a>]) -> Self {
        Cursor { tokens, position: 0 }
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        token
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1)].span)
    }

    /// Whether the next token follows the last with no space between.
    pub fn touches(&self) -> bool {
        self.position > 0 && self.tokens[self.position - 1].span.end == self.peek().span.start
    }

    pub fn at(&self, text: &str) -> bool {
        self.peek().text == text
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek().kind, Kind::LineEnd | Kind::End) || self.at("}")
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.position += 1;
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'a>> {
        if self.peek().kind == kind { Ok(self.advance()) } else { self.expected(what) }
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        let token = self.peek();
        match token.kind {
            Kind::End => fail(token.span, format!("expected {what} before the end of the file")),
            Kind::LineEnd => {
                let span = Span { end: token.span.start, ..token.span };
                fail(span, format!("expected {what} before the end of the line"))
            }
            _ => fail(token.span, format!("expected {what}, found `{}`", token.text)),
        }
    }

    pub fn skip_blank_lines(&mut self) {
        while self.peek().kind == Kind::LineEnd {
            self.advance();
        }
    }

    /// After an error: goes on to the end of the line.
    pub fn skip_line(&mut self) {
        while !self.at_line_end() {
            self.advance();
        }
    }

    /// `(item ("," item)*)? close`, which may run over several lines.
    pub fn list_until<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            self.skip_blank_lines();
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `item ("," item)*`
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn ty(&mut self) -> Result<Type> {
        let Some(ty) = Type::from_name(self.peek().text) else {
            return self.expected("a type, such as `i32`, `ptr` or `f64`");
        };
        self.advance();
        Ok(ty)
    }

    /// `(":" type)?`
    pub fn annotation(&mut self) -> Result<Option<Type>> {
        self.eat(":").then(|| self.ty()).transpose()
    }

    /// A whole number from 0 to `limit`.
    pub fn count(&mut self, limit: u64) -> Result<u64> {
        let token = self.take(Kind::Number, "a number")?;
        match token.text.parse() {
            Ok(count) if count <= limit => Ok(count),
            _ => fail(token.span, format!("expected a whole number up to {limit}")),
        }
    }

    /// `(("+" | "-") number)?`, hard against the name that it follows.
    pub fn displacement(&mut self, limit: u64) -> Result<i64> {
        let is_signed = self.at("+") || self.at("-");
        if !(is_signed && self.touches() && self.ahead(1).kind == Kind::Number) {
            return Ok(0);
        }
        let sign = if self.advance().text == "-" { -1 } else { 1 };
        Ok(sign * self.count(limit)? as i64)
    }

    /// `"size" number ("," "align" number)?`
    pub fn size_and_alignment(&mut self) -> Result<(u32, u32)> {
        const MAX_ALIGNMENT: u64 = 1 << 12;
        self.expect("size")?;
        let size = self.count(i32::MAX as u64)? as u32;
        if !self.eat(",") {
            return Ok((size, 8));
        }
        self.expect("align")?;
        let span = self.peek().span;
        match self.count(MAX_ALIGNMENT)? {
            align if align.is_power_of_two() => Ok((size, align as u32)),
            _ => fail(span, "an alignment is a power of two"),
        }
    }
}
