//! Remarks as `--remarks` prints them, in the order in which the passes made them.

use crate::source::SourceMap;
use crate::trace::{Outcome, Remark};

/// Remarks in a row that say the same about one line share a heading.
pub fn remarks_text(remarks: &[Remark], sources: &SourceMap) -> String {
    let line_of = |remark: &Remark| {
        let at = sources.locate(remark.origin.span.start);
        (at.file, at.line)
    };
    let say_the_same = |one: &Remark, other: &Remark| {
        (one.pass, &one.reason, line_of(one)) == (other.pass, &other.reason, line_of(other))
    };
    let mut text = String::new();
    for group in remarks.chunk_by(say_the_same) {
        let Remark { pass, origin, reason, outcome, .. } = &group[0];
        let at = sources.locate(origin.span.start);
        let kind = if *outcome == Outcome::Refused { "missed" } else { "remark" };
        let file = &sources.file(at.file).name;
        text += &format!("{file}:{}:{}: {kind} [{pass}]: {reason}\n", at.line, at.column);
        text.extend(group.iter().flat_map(code_lines));
    }
    text
}

fn code_lines(remark: &Remark) -> impl Iterator<Item = String> {
    let (mark, after) = match &remark.outcome {
        Outcome::Rewritten(after) | Outcome::Added(after) => ('-', after.as_str()),
        Outcome::Removed => ('-', ""),
        Outcome::Refused => (' ', ""),
    };
    let before = remark.before.lines().map(move |line| format!("    {mark} {line}\n"));
    before.chain(after.lines().map(|line| format!("    + {line}\n")))
}
