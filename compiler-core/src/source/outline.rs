//! A syntax tree as indented text.

use std::fmt::{Display, Write};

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
