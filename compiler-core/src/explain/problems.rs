//! Diagnostics as an editor wants them: ranges of the user's file, counted in UTF-16 units.

use serde::Serialize;

use super::rows::user_line;
use crate::source::{Diagnostic, Diagnostics, Label, Severity, SourceMap};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    pub is_error: bool,
    pub message: String,
    pub place: Place,
    /// Other places that explain it.
    pub related: Vec<Place>,
    pub help: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Place {
    pub from: usize,
    pub to: usize,
    pub line: u32,
    /// May be empty.
    pub label: String,
}

pub fn problems(diagnostics: &Diagnostics, sources: &SourceMap) -> Vec<Problem> {
    diagnostics.iter().map(|diagnostic| problem(diagnostic, sources)).collect()
}

fn problem(diagnostic: &Diagnostic, sources: &SourceMap) -> Problem {
    let mut message = diagnostic.message.clone();
    let mut related: Vec<Place> =
        diagnostic.related.iter().filter_map(|label| place(label, sources)).collect();
    // The editor cannot show a header, so the nearest place in the user's file stands in.
    let place = place(&diagnostic.primary, sources).unwrap_or_else(|| {
        let at = sources.locate(diagnostic.primary.span.start);
        message += &format!(" (in {}, line {})", sources.file(at.file).name, at.line);
        related.pop().unwrap_or(Place { from: 0, to: 0, line: 1, label: String::new() })
    });
    let is_error = diagnostic.severity == Severity::Error;
    Problem { is_error, message, place, related, help: diagnostic.help.clone() }
}

fn place(label: &Label, sources: &SourceMap) -> Option<Place> {
    let line = user_line(sources, label.span.start)?;
    let file = sources.file(sources.file_at(label.span.start));
    let range = file.range(label.span);
    let from = file.text[..range.start].encode_utf16().count();
    let to = from + file.text[range].encode_utf16().count();
    Some(Place { from, to, line, label: label.message.clone() })
}
