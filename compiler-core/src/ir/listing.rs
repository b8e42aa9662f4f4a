//! A target's text, in which each line knows what it was made from.

use std::fmt::{self, Display};
use std::sync::Arc;

use super::Origin;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub lines: Vec<ListingLine>,
    function: Option<Arc<str>>,
}

#[derive(Clone, Debug)]
pub struct ListingLine {
    /// With its indentation.
    pub text: String,
    /// None for labels, data and blank lines.
    pub origin: Option<Origin>,
    /// The source name of the function that the line is part of.
    pub function: Option<Arc<str>>,
}

impl Listing {
    pub fn line(&mut self, text: impl Display, origin: Option<Origin>) {
        let function = self.function.clone();
        self.lines.push(ListingLine { text: text.to_string(), origin, function });
    }

    /// Starts a paragraph, which is a function's if that is named.
    pub fn start_section(&mut self, function: Option<&str>) {
        self.function = None;
        if self.lines.last().is_some_and(|line| !line.text.is_empty()) {
            self.line("", None);
        }
        self.function = function.map(Arc::from);
    }
}

impl Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(out, "{}", line.text))
    }
}
