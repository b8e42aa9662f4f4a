//! What became of one source line at one level, told from the passes' remarks.

use serde::Serialize;

use super::rows::source_line;
use crate::opt::PassId;
use crate::source::SourceMap;
use crate::trace::{Outcome, Remark};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct LineReport {
    pub instructions: usize,
    /// In the order in which the passes took them.
    pub decisions: Vec<Decision>,
    /// What there is to say beyond the decisions.
    pub note: Option<String>,
}

/// One or more remarks that a pass made for the same reason.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Decision {
    pub pass: &'static str,
    pub reason: String,
    pub refused: bool,
    /// Lines of IR or of assembly. A refusal has only `before`.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// One line can hold a whole program.
const MOST_REMARKS: usize = 100;

impl LineReport {
    /// `unoptimized` is how many instructions the line has at -O0.
    pub fn new(
        line: u32,
        instructions: usize,
        unoptimized: usize,
        remarks: &[Remark],
        sources: &SourceMap,
    ) -> LineReport {
        let mut on_line =
            remarks.iter().filter(|it| source_line(sources, it.origin.span) == Some(line));
        let mut decisions: Vec<Decision> =
            on_line.by_ref().take(MOST_REMARKS).map(Decision::new).collect();
        decisions.dedup_by(|next, kept| kept.absorb(next));
        let note = match on_line.count() {
            0 if instructions > 0 || decisions.iter().any(|decision| !decision.refused) => None,
            0 if unoptimized == 0 => {
                Some("No instruction comes from this line, even without optimization.".to_owned())
            }
            0 => Some(
                "No pass reported a change to this line. A copy, a jump or a step of arithmetic \
                 can be merged into the code of another line without a remark."
                    .to_owned(),
            ),
            more => Some(format!("{more} more remarks are not shown.")),
        };
        LineReport { instructions, decisions, note }
    }
}

impl Decision {
    fn new(remark: &Remark) -> Decision {
        let after = match &remark.outcome {
            Outcome::Rewritten(after) | Outcome::Added(after) => after,
            Outcome::Removed | Outcome::Refused => "",
        };
        let lines = |code: &str| code.lines().map(str::to_owned).collect();
        Decision {
            pass: PassId::from_name(remark.pass).map_or(remark.pass, |id| id.pass().title),
            reason: remark.reason.clone(),
            refused: remark.outcome == Outcome::Refused,
            before: lines(&remark.before),
            after: lines(after),
        }
    }

    /// Takes over the code of a decision that says the same, and tells whether it did.
    fn absorb(&mut self, other: &mut Decision) -> bool {
        let is_same =
            (self.pass, &self.reason, self.refused) == (other.pass, &other.reason, other.refused);
        if is_same {
            self.before.append(&mut other.before);
            self.after.append(&mut other.after);
        }
        is_same
    }
}
