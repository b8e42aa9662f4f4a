//! The preprocessor's output as text: `-E`, and the list of tokens.

use crate::c::token::{Token, TokenKind, Tokens};
use crate::c::{is_bundled, lexer};
use crate::source::{Lexeme, SourceMap};

/// C that compiles to the same program, with the lines and indentation of the original.
pub fn print_source(tokens: &Tokens, sources: &SourceMap) -> String {
    let mut text = String::new();
    let mut pragmas = tokens.pragmas.iter().peekable();
    let mut line = 0..0;
    // Where the previous token starts in the text, if it is on this line.
    let mut previous = None;
    for (index, &token) in (0..).zip(&tokens.list) {
        let position = tokens.visible_span(token).start;
        let starts_line = !line.contains(&position) && token.has(Token::STARTS_LINE);
        let has_pragma = pragmas.peek().is_some_and(|(before, _)| *before == index);
        if (starts_line || has_pragma || token.kind == TokenKind::End) && previous.take().is_some()
        {
            text.push('\n');
        }
        while let Some((_, pragma)) = pragmas.next_if(|(before, _)| *before == index) {
            text += pragma;
            text.push('\n');
        }
        if starts_line {
            let file = sources.file(sources.file_at(position));
            let range = file.line_range(file.line_at(position));
            text.extend(
                file.text[range.clone()].chars().take_while(|&blank| blank == ' ' || blank == '\t'),
            );
            line = file.span_of(range.clone()).start..file.span_of(range).end;
        }
        let spelling = token.spelling(&tokens.names);
        if let Some(previous) = previous
            && (token.has(Token::AFTER_SPACE) || would_merge(&text[previous..], spelling))
        {
            text.push(' ');
        }
        previous = Some(text.len());
        text += spelling;
    }
    text
}

/// Whether two tokens that macros brought together would be read otherwise with no space between.
fn would_merge(left: &str, right: &str) -> bool {
    let joined = [left, right].concat();
    lexer::scan(&joined, 0).1 != left.len()
        || ["//", "/*", ".."].iter().any(|start| joined.starts_with(start))
}

/// All but those of the bundled headers.
pub fn list_tokens(tokens: &Tokens, sources: &SourceMap) -> Vec<Lexeme> {
    let rows = tokens.list.iter().filter_map(|&token| {
        let class = match token.kind {
            TokenKind::End => return None,
            TokenKind::Identifier => "name",
            TokenKind::Number | TokenKind::Character => "number",
            TokenKind::String => "string",
            _ if token.text.keyword().is_some() => "keyword",
            _ => "symbol",
        };
        let span = tokens.visible_span(token);
        let is_shown = !is_bundled(&sources.file(sources.file_at(span.start)).name);
        is_shown.then(|| Lexeme { span, class, spelling: token.spelling(&tokens.names).to_owned() })
    });
    rows.collect()
}
