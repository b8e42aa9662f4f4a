//! What a front end has read, as text: its tokens, and its syntax tree.

use std::fmt::{Display, Write};

use super::{SourceMap, Span};

/// A line for each token, from its place, its class and its spelling.
pub fn token_table<'a>(
    sources: &SourceMap,
    tokens: impl Iterator<Item = (Span, &'a str, &'a str)>,
) -> String {
    let mut text = String::new();
    let (mut line, mut column, mut position) = (0, 0, 0);
    for (span, class, spelling) in tokens {
        // Counting on from the last token keeps one long line from taking quadratic time.
        if sources.line(span) == line && sources.file_at(span.start) == sources.file_at(position) {
            let passed = Span { start: position.min(span.start), end: position.max(span.start) };
            let distance = sources.text(passed).chars().count() as u32;
            column = if span.start < position { column - distance } else { column + distance };
        } else {
            let location = sources.locate(span.start);
            (line, column) = (location.line, location.column);
        }
        position = span.start;
        text += &format!("{:<8}{class:<9}{spelling}\n", format!("{line}:{column}"));
    }
    text
}

/// A tree as indented text.
#[derive(Default)]
pub struct Outline {
    text: String,
}

impl Outline {
    /// Deeper lines give their depth as a number, or a long chain of operators would print a
    /// quadratic number of spaces.
    const MAX_INDENT: usize = 40;

    pub fn line(&mut self, depth: usize, text: impl Display) {
        self.text += &"  ".repeat(depth.min(Self::MAX_INDENT));
        let _ = match depth > Self::MAX_INDENT {
            true => writeln!(self.text, "[{depth}] {text}"),
            false => writeln!(self.text, "{text}"),
        };
    }

    pub fn into_text(self) -> String {
        self.text
    }
}
