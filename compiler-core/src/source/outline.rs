//! What a front end has read, in a form for showing: its tokens, and its syntax tree.

use std::fmt::{self, Display};

use super::{SourceMap, Span};

#[derive(Clone, Debug)]
pub struct Lexeme {
    pub span: Span,
    /// `name`, `number`, `string`, `keyword` or `symbol`.
    pub class: &'static str,
    pub spelling: String,
}

/// A line for each token: its place, its class and its spelling.
pub fn token_table(sources: &SourceMap, tokens: &[Lexeme]) -> String {
    let mut text = String::new();
    let (mut line, mut column, mut position) = (0, 0, 0);
    for &Lexeme { span, class, ref spelling } in tokens {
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

/// A tree in preorder. It prints as indented text.
#[derive(Default)]
pub struct Outline {
    pub nodes: Vec<OutlineNode>,
}

pub struct OutlineNode {
    pub depth: usize,
    /// An expression or a declaration ends in ` : ` and its type.
    pub text: String,
    /// None for a node that only names a part of its parent.
    pub span: Option<Span>,
}

impl Outline {
    /// Deeper lines give their depth as a number, or a long chain of operators would print a
    /// quadratic number of spaces.
    pub const MAX_INDENT: usize = 40;

    pub fn line(&mut self, depth: usize, text: impl Into<String>, span: Option<Span>) {
        self.nodes.push(OutlineNode { depth, text: text.into(), span });
    }
}

impl Display for Outline {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.nodes.iter().try_for_each(|OutlineNode { depth, text, .. }| {
            out.write_str(&"  ".repeat(Self::MAX_INDENT.min(*depth)))?;
            match *depth > Self::MAX_INDENT {
                true => writeln!(out, "[{depth}] {text}"),
                false => writeln!(out, "{text}"),
            }
        })
    }
}
