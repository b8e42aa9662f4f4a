//! What became of a source line or an instruction in one build, told from the passes' remarks.

use serde::Serialize;

use super::rows::source_line;
use super::trail::trail;
use crate::ir::Origin;
use crate::opt::PassId;
use crate::source::SourceMap;
use crate::trace::{Outcome, Remark, Trace};

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct LineReport {
    pub instructions: usize,
    /// The source text that an instruction comes from.
    pub excerpt: Option<String>,
    /// In the order in which the passes took them.
    pub decisions: Vec<Decision>,
    /// What there is to say beyond the decisions.
    pub note: Option<String>,
}

/// One or more remarks that a pass made for the same reason.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Decision {
    /// The pass's title, and its name as in a flag.
    pub pass: &'static str,
    pub name: &'static str,
    pub function: String,
    pub reason: String,
    pub refused: bool,
    /// Lines of IR or of assembly. A refusal has only `before`.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// One line can hold a whole program.
const MOST_REMARKS: usize = 100;
const MOST_EXCERPT_CHARACTERS: usize = 60;

impl LineReport {
    pub fn of_line(line: u32, remarks: &[Remark], sources: &SourceMap) -> LineReport {
        let is_on_line = |it: &&Remark| source_line(sources, it.origin.span) == Some(line);
        LineReport::new(remarks.iter().filter(is_on_line).collect())
    }

    /// `unoptimized` gives how many instructions the line has at -O0.
    pub fn with_count(
        self,
        instructions: usize,
        unoptimized: impl FnOnce() -> usize,
    ) -> LineReport {
        let is_told = instructions > 0 || self.decisions.iter().any(|decision| !decision.refused);
        let note = (!is_told).then(|| match unoptimized() {
            0 => "No instruction comes from this line, even without optimization.",
            _ => {
                "No pass reported a change to this line. A copy, a jump or a step of arithmetic \
                 can be merged into the code of another line without a remark."
            }
        });
        LineReport { instructions, note: self.note.or(note.map(str::to_owned)), ..self }
    }

    pub fn of_instruction(
        function: &str,
        origin: Origin,
        trace: &Trace,
        sources: &SourceMap,
    ) -> LineReport {
        let text = sources.text(origin.span);
        let mut excerpt: String =
            text.chars().take_while(|&it| it != '\n').take(MOST_EXCERPT_CHARACTERS).collect();
        if excerpt.len() < text.len() {
            excerpt.push('…');
        }
        let report = LineReport::new(trail(trace, function, origin));
        LineReport { instructions: 1, excerpt: Some(excerpt).filter(|it| !it.is_empty()), ..report }
    }

    fn new(remarks: Vec<&Remark>) -> LineReport {
        let shown = remarks.iter().take(MOST_REMARKS);
        let mut decisions: Vec<Decision> = shown.copied().map(Decision::new).collect();
        decisions.dedup_by(|next, kept| kept.absorb(next));
        let more = remarks.len().saturating_sub(MOST_REMARKS);
        let note = (more > 0).then(|| format!("{more} more remarks are not shown."));
        LineReport { decisions, note, ..LineReport::default() }
    }
}

impl Decision {
    pub(super) fn new(remark: &Remark) -> Decision {
        let after = match &remark.outcome {
            Outcome::Rewritten(after) | Outcome::Added(after) => after,
            Outcome::Removed | Outcome::Refused => "",
        };
        let lines = |code: &str| code.lines().map(str::to_owned).collect();
        Decision {
            name: remark.pass,
            function: remark.function.clone(),
            pass: PassId::from_name(remark.pass).map_or(remark.pass, |id| id.pass().title),
            reason: remark.reason.clone(),
            refused: remark.outcome == Outcome::Refused,
            before: lines(&remark.before),
            after: lines(after),
        }
    }

    /// Takes over the code of a decision that says the same, and tells whether it did.
    pub(super) fn absorb(&mut self, other: &mut Decision) -> bool {
        let is_same = (self.pass, &self.function, &self.reason, self.refused)
            == (other.pass, &other.function, &other.reason, other.refused);
        if is_same {
            self.before.append(&mut other.before);
            self.after.append(&mut other.after);
        }
        is_same
    }
}
