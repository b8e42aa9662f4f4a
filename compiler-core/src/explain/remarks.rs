//! Remarks as `--remarks` prints them, in the order in which the passes made them.

use crate::source::SourceMap;
use crate::trace::{Outcome, Remark};

pub fn remarks_text(remarks: &[Remark], sources: &SourceMap) -> String {
    let mut text = String::new();
    for remark in remarks {
        let at = sources.locate(remark.origin.span.start);
        let kind = if remark.outcome == Outcome::Refused { "missed" } else { "remark" };
        let file = &sources.file(at.file).name;
        text += &format!(
            "{file}:{}:{}: {kind} [{}]: {}\n",
            at.line, at.column, remark.pass, remark.reason
        );
        let (mark, after) = match &remark.outcome {
            Outcome::Rewritten(after) | Outcome::Added(after) => ('-', after.as_str()),
            Outcome::Removed => ('-', ""),
            Outcome::Refused => (' ', ""),
        };
        let lines = remark.before.lines().map(|line| (mark, line));
        for (mark, line) in lines.chain(after.lines().map(|line| ('+', line))) {
            text += &format!("    {mark} {line}\n");
        }
    }
    text
}
