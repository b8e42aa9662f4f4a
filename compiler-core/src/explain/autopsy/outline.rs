//! Which functions a report is about, and the lines of the source that each takes.

use std::collections::BTreeSet;

use super::Specimen;
use crate::explain::rows::{source_line, user_line};
use crate::x86::FunctionCode;

/// A function of the user's file.
pub struct Outline {
    pub name: String,
    pub symbol: String,
    pub source: Vec<(u32, String)>,
}

/// One line can hold any number of functions, each of which would repeat it.
const LONGEST_LINE: usize = 400;

/// Those of the first specimen, which has lost the fewest, in the order of the file.
pub fn outlines<'a>(specimens: &'a [Specimen]) -> Vec<Outline> {
    let Some(build) = specimens.first().and_then(|it| it.build.as_ref()) else { return Vec::new() };
    let Some((_, file)) = build.sources.files().next() else { return Vec::new() };
    // The statements of Toy's main program lie between the functions.
    let is_named = |function: &FunctionCode| function.span.start < function.span.end;
    let extent = |function: &'a FunctionCode| {
        user_line(&build.sources, function.span.start)?;
        let own = function.instructions().filter(|it| it.origin.inlined.is_none());
        let spans = own.map(|it| it.origin.span).chain([function.span]);
        let mut lines: BTreeSet<u32> =
            spans.filter_map(|it| source_line(&build.sources, it)).collect();
        let body = build.assembly.declarations.functions[function.symbol].body;
        if is_named(function) && body.start < body.end {
            lines.extend(user_line(&build.sources, body.end - 1));
        }
        Some((function, lines.first().copied().unwrap_or(1), lines.last().copied().unwrap_or(0)))
    };
    let mut extents: Vec<_> = build.assembly.functions.iter().filter_map(extent).collect();
    let named = extents.iter().filter(|(function, ..)| is_named(function));
    let taken: BTreeSet<u32> = named.flat_map(|&(_, first, last)| first..=last).collect();
    extents.sort_by_key(|&(function, first, _)| (!is_named(function), first));
    let outline = |(function, first, last): (&FunctionCode, u32, u32)| {
        let lines = (first..=last).filter(|line| is_named(function) || !taken.contains(line));
        let shortened =
            |line| file.text[file.line_range(line)].trim_end().chars().take(LONGEST_LINE).collect();
        Outline {
            name: function.name.clone(),
            symbol: build.assembly.symbols[function.symbol].name.clone(),
            source: lines.map(|line| (line, shortened(line))).collect(),
        }
    };
    extents.into_iter().map(outline).collect()
}
