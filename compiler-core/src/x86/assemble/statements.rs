//! Cuts a file into labels, directives and instructions, without looking inside them.

use super::cursor::Cursor;
use crate::source::{Diagnostic, Diagnostics, SourceFile};

/// Labels, directives and instructions together.
pub const MAX_STATEMENTS: usize = 1 << 21;

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub kind: Kind,
    /// A label, an assigned symbol, a directive with its dot, or an instruction's first word.
    pub name: &'a str,
    pub whole: Cursor<'a>,
    /// What follows the name, or the `=` of an assignment.
    pub rest: Cursor<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Label,
    /// A C++ name such as `square(int)`, which only a listing has without quotes.
    DemangledLabel,
    Assignment,
    Directive,
    Instruction,
}

impl Statement<'_> {
    pub fn is_label(&self) -> bool {
        matches!(self.kind, Kind::Label | Kind::DemangledLabel)
    }
}

/// The text with spaces for comments and a line break for each `;`, so that no position moves.
pub fn without_comments(file: &SourceFile, diagnostics: &mut Diagnostics) -> String {
    let mut text = String::with_capacity(file.text.len()) + &" ".repeat(file.first_byte());
    let mut rest = &file.text[file.first_byte()..];
    while let Some(first) = rest.chars().next() {
        let line_length = || rest.find('\n').unwrap_or(rest.len());
        // C++ numbers its lambdas: `{lambda(int)#1}`.
        let numbers_lambda = || text.ends_with(')') && rest.as_bytes().get(2) == Some(&b'}');
        let (length, filler) = match first {
            '#' if !numbers_lambda() => (line_length(), Some(' ')),
            '/' if rest.starts_with("//") => (line_length(), Some(' ')),
            '/' if rest.starts_with("/*") => match rest[2..].find("*/") {
                Some(end) => (end + 4, Some(' ')),
                None => {
                    let opening = file.span_of(text.len()..text.len() + 2);
                    diagnostics
                        .push(Diagnostic::warning(opening, "this comment is never closed by `*/`"));
                    (rest.len(), Some(' '))
                }
            },

            ';' => (1, Some('\n')),
            '"' | '\'' => (literal_length(rest), None),
            _ => (first.len_utf8(), None),
        };
        let (taken, after) = rest.split_at(length);
        match filler {
            Some(filler) => {
                text.extend(taken.bytes().map(|byte| if byte == b'\n' { '\n' } else { filler }))
            }
            None => text.push_str(taken),
        }
        rest = after;
    }
    text
}

/// Of the string or character that `text` starts with. A character needs no closing quote.
fn literal_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (at, character) in text.char_indices().skip(1) {
        let end = at + character.len_utf8();
        match character {
            '\n' => return at,
            '\\' if !is_escaped => is_escaped = true,
            _ if text.starts_with('\'') => return end + usize::from(text[end..].starts_with('\'')),
            '"' if !is_escaped => return end,
            _ => is_escaped = false,
        }
    }
    text.len()
}

/// `start` is the position of the text in its source map. It stops just beyond the limit.
pub fn split(text: &str, mut start: u32) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    for line in text.split('\n') {
        let mut whole = Cursor::new(line, start);
        start += line.len() as u32 + 1;
        while !whole.is_at_end() && statements.len() <= MAX_STATEMENTS {
            let statement = first_statement(whole);
            statements.push(statement);
            if !statement.is_label() {
                break;
            }
            whole = statement.rest;
        }
    }
    statements
}

fn first_statement(whole: Cursor) -> Statement {
    let (text, mut rest) = (whole.text(), whole);
    let name = rest.name().unwrap_or_default();
    let kind = if !name.is_empty() && !rest.text().starts_with("::") && rest.eat(":") {
        Kind::Label
    } else if let Some(name) = text.strip_suffix(':').filter(|name| looks_demangled(name)) {
        rest.advance(rest.text().len());
        return Statement { kind: Kind::DemangledLabel, name, whole, rest };
    } else if !name.is_empty() && rest.eat("=") {
        Kind::Assignment
    } else if name.starts_with('.') {
        Kind::Directive
    } else {
        Kind::Instruction
    };
    let whole = if kind == Kind::Label { whole.until(rest) } else { whole };
    Statement { kind, name, whole, rest }
}

pub fn looks_demangled(name: &str) -> bool {
    let has_address = name.contains("(%") || name.contains("(,") || name.contains(", %");
    !has_address && (name.contains('(') || name.contains("::") || name.contains(" for "))
}
