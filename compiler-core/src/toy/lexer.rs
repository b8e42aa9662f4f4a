//! Text into tokens. A faulty token is reported here and passed on as [`TokenKind::Invalid`], so
//! that the parser does not report it again.

use logos::{FilterResult, Lexer, Logos};

use crate::source::limits::{MAX_TOKENS, too_many_tokens};
use crate::source::{Diagnostic, Diagnostics, SourceFile, Span, describe_stray_character};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\v]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
#[rustfmt::skip]
pub enum TokenKind {
    #[token("fun")] Fun,
    #[token("let")] Let,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("while")] While,
    #[token("return")] Return,
    #[token("break")] Break,
    #[token("continue")] Continue,
    #[token("true")] True,
    #[token("false")] False,
    /// Takes in all that is not ASCII; [`check_name`] sorts letters from the rest.
    #[regex(r"[A-Za-z_[^\x00-\x7F]][A-Za-z0-9_[^\x00-\x7F]]*")] Name,
    /// Takes in what would make it a malformed number, such as `1.5` or `0x10`.
    #[regex(r"[0-9][0-9A-Za-z_.]*")] Number,
    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token("=")] Assign,
    #[token("||")] Or,
    #[token("&&")] And,
    #[token("==")] Equal,
    #[token("!=")] NotEqual,
    #[token("<")] Less,
    #[token("<=")] LessEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterEqual,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("!")] Not,
    #[token("/*", skip_comment)]
    #[regex(r#""[^"\n]*"?"#)]
    Invalid,
    End,
}

impl TokenKind {
    pub fn is_keyword(self) -> bool {
        use TokenKind::*;
        matches!(self, Fun | Let | If | Else | While | Return | Break | Continue | True | False)
    }
}

/// The tokens of a file, ending in [`TokenKind::End`].
pub fn lex(file: &SourceFile, diagnostics: &mut Diagnostics) -> Vec<Token> {
    let mut lexer = TokenKind::lexer(&file.text);
    lexer.bump(file.first_byte());
    let mut tokens: Vec<Token> = Vec::new();
    while let Some(kind) = lexer.next()
        && !diagnostics.is_full()
    {
        let (text, span) = (lexer.slice(), file.span_of(lexer.span()));
        if tokens.len() == MAX_TOKENS {
            diagnostics.push(Diagnostic::error(span, too_many_tokens()));
            tokens.clear();
            break;
        }
        let checked = match kind {
            Ok(TokenKind::Name) => check_name(text, span),
            Ok(TokenKind::Number) => check_number(text, span),
            Ok(TokenKind::Invalid) | Err(()) => Err(describe_invalid(text, span).into()),
            Ok(kind) => Ok(kind),
        };
        let kind = checked.unwrap_or_else(|diagnostic| {
            diagnostics.push(*diagnostic);
            TokenKind::Invalid
        });
        tokens.push(Token { kind, span });
    }
    let end = tokens.last().map_or(file.span_of(0..0), |token| token.span.after());
    tokens.push(Token { kind: TokenKind::End, span: end });
    tokens
}

fn skip_comment(lexer: &mut Lexer<TokenKind>) -> FilterResult<(), ()> {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    if end.is_some() { FilterResult::Skip } else { FilterResult::Emit(()) }
}

fn check_name(text: &str, span: Span) -> Result<TokenKind, Box<Diagnostic>> {
    let stray = text.char_indices().find(|&(at, character)| match at {
        0 => character != '_' && !unicode_ident::is_xid_start(character),
        _ => !unicode_ident::is_xid_continue(character),
    });
    let Some((at, character)) = stray else { return Ok(TokenKind::Name) };
    let start = span.start + at as u32;
    let span = Span { start, end: start + character.len_utf8() as u32 };
    Err(describe_stray_character(character, span).into())
}

fn check_number(text: &str, span: Span) -> Result<TokenKind, Box<Diagnostic>> {
    if text.parse::<i64>().is_ok() {
        return Ok(TokenKind::Number);
    }
    Err(Box::new(if text.bytes().all(|byte| byte.is_ascii_digit()) {
        Diagnostic::error(span, "this number is too large")
            .with_help(format!("the largest int is {}", i64::MAX))
    } else {
        Diagnostic::error(span, format!("`{text}` is not a number"))
            .with_help("Toy has only whole numbers, written in decimal")
    }))
}

fn describe_invalid(text: &str, span: Span) -> Diagnostic {
    let first = text.chars().next().unwrap_or_default();
    let stray = || describe_stray_character(first, span);
    match first {
        '/' => Diagnostic::error(Span { end: span.start + 2, ..span }, "this comment never ends")
            .with_help("close it with `*/`"),
        '"' => Diagnostic::error(span, "Toy has no strings").with_help("`print` takes a number"),
        '&' | '|' => stray().with_help(format!("the logical operator is `{first}{first}`")),
        '#' => stray().with_help("a comment starts with `//`"),
        '[' | ']' => stray().with_help("Toy has no arrays"),
        _ => stray(),
    }
}
