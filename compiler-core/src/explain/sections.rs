//! A listing taken function by function: to show only some, or to compare it with another.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::diff::diff;
use super::rows::{Change, Listing, Row, RowKind};

/// The time for a diff grows with the square of the rows that differ.
const MOST_DIFFERING_ROWS: usize = 6000;

/// The rows of one function, or those between two functions.
struct Section<'a> {
    function: Option<&'a str>,
    rows: &'a [Row],
}

impl Listing {
    /// Leaves out all other functions, unless none of these is there. Data stays.
    pub fn only(self, wanted: &[String]) -> Listing {
        if !self.functions.iter().any(|name| wanted.contains(name)) {
            return self;
        }
        let is_wanted = |name: &str| wanted.iter().any(|it| it == name);
        let kept = sections(&self.rows).into_iter().filter(|it| it.function.is_none_or(is_wanted));
        let rows: Vec<Row> = kept.flat_map(|section| section.rows).cloned().collect();
        let bytes = self.bytes.map(|_| rows.iter().map(|row| usize::from(row.size)).sum());
        Listing { functions: self.functions, ..Listing::new(rows, bytes) }
    }

    /// Marks the rows that `old` lacks, and puts in those that only `old` has.
    pub fn against(self, old: &Listing) -> Listing {
        let (old_functions, old_data) = functions_and_data(&old.rows);
        let mut unmatched: FxHashMap<_, _> = old_functions.iter().copied().collect();
        let mut pairs: Vec<(Vec<&Row>, Vec<&Row>)> = Vec::new();
        // The rows outside functions are compared as one piece, but the first stay in front.
        let (new_functions, new_data) = functions_and_data(&self.rows);
        let [old_head, old_tail] = old_data;
        let [new_head, new_tail] = new_data;
        pairs.push((old_head, new_head));
        for (name, rows) in new_functions {
            let old_rows = unmatched.remove(name).unwrap_or_default();
            pairs.push((old_rows.iter().collect(), rows.iter().collect()));
        }
        let gone = old_functions.iter().filter(|(name, _)| unmatched.contains_key(name));
        pairs.extend(gone.map(|(_, rows)| (rows.iter().collect(), Vec::new())));
        pairs.push((old_tail, new_tail));
        match pairs.iter().map(|(old, new)| merge(old, new)).collect::<Option<Vec<_>>>() {
            Some(merged) => Listing { rows: merged.concat(), ..self },
            None => Listing::refused(format!(
                "a diff takes functions that differ over at most {MOST_DIFFERING_ROWS} rows"
            )),
        }
    }
}

type Function<'a> = (&'a str, &'a [Row]);

/// The other rows come as those before the first function, and the rest.
fn functions_and_data(rows: &[Row]) -> (Vec<Function<'_>>, [Vec<&Row>; 2]) {
    let (mut functions, mut data) = (Vec::new(), [Vec::new(), Vec::new()]);
    for Section { function, rows } in sections(rows) {
        match function {
            Some(name) => functions.push((name, rows)),
            None => data[functions.len().min(1)].extend(rows),
        }
    }
    (functions, data)
}

/// None if they differ too much.
fn merge(old: &[&Row], new: &[&Row]) -> Option<Vec<Row>> {
    let [old_text, new_text]: [Vec<String>; 2] =
        [old, new].map(|rows| rows.iter().map(|row| row.code()).collect());
    let [old_text, new_text]: [Vec<&str>; 2] =
        [&old_text, &new_text].map(|lines| lines.iter().map(String::as_str).collect());
    let is_same = |(old, new): &(&&str, &&str)| old == new;
    let same_start = old_text.iter().zip(&new_text).take_while(is_same).count();
    let same_end = old_text.iter().rev().zip(new_text.iter().rev()).take_while(is_same).count();
    let differing = |rows: &[&Row]| rows.len().saturating_sub(same_start + same_end);
    let (removed, added) = (differing(old), differing(new));
    if removed > 0 && added > 0 && removed + added > MOST_DIFFERING_ROWS {
        return None;
    }
    let mut rows = Vec::new();
    let mut copy = |from: &[&Row], range: Range<usize>, change| {
        rows.extend(from[range].iter().map(|&row| Row { change, ..row.clone() }));
    };
    for step in diff(&old_text, &new_text) {
        if step.tag() == similar::DiffTag::Equal {
            copy(new, step.new_range(), None);
        } else {
            copy(old, step.old_range(), Some(Change::Removed));
            copy(new, step.new_range(), Some(Change::Added));
        }
    }
    Some(rows)
}

/// They cover all rows, in order.
fn sections(rows: &[Row]) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    let mut rest = rows;
    while let Some(first) = rest.iter().position(|row| row.function.is_some()) {
        let function = rest[first].function.as_deref();
        let heading = rest[..first].iter().rposition(|row| row.kind == RowKind::Heading);
        let heading = heading.unwrap_or(first);
        let start = heading - rest[..heading].iter().rev().take_while(|it| opens(it)).count();
        let is_inside = |row: &&Row| row.function.is_none() || row.function.as_deref() == function;
        let inside = &rest[..first + rest[first..].iter().take_while(is_inside).count()];
        let last = inside.iter().rposition(|row| row.function.is_some()).unwrap_or(first);
        let end = last + 1 + rest[last + 1..].iter().take_while(|it| closes(it)).count();
        sections.push(Section { function: None, rows: &rest[..start] });
        sections.push(Section { function, rows: &rest[start..end] });
        rest = &rest[end..];
    }
    sections.push(Section { function: None, rows: rest });
    sections
}

fn opens(row: &Row) -> bool {
    [".p2align", ".globl", ".type"].iter().any(|directive| row.text.starts_with(directive))
}

fn closes(row: &Row) -> bool {
    [".cfi_", ".size", "}"].iter().any(|start| row.text.starts_with(start))
}
