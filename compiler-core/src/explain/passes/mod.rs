//! One function's way through the compiler: the list of steps, and any one of them in detail.

mod code;
mod figure;
mod front;
mod ssa;
mod steps;

use serde::{Deserialize, Serialize};

pub use code::{Change, CodeRow};
pub use figure::Figure;
pub use front::TokenLine;
pub use ssa::SsaView;
pub use steps::{Effect, PassSwitch, StepEntry};

use super::functions::{Functions, followed};
use super::line_report::Decision;
use super::rows::source_line;
use crate::opt::{Level, PassSet};
use crate::source::{Lexeme, Outline, SourceMap};
use crate::trace::{History, Outcome, Remark, StepKind};
use code::Versions;
use steps::Place;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct PassesQuestion {
    /// If there is none of this name, the first.
    pub function: String,
    /// A step's key, or the name of a pass. That stands for a run with a remark on `line`, if there
    /// is one.
    pub step: String,
    pub line: u32,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct PassesView {
    pub functions: Functions,
    pub steps: Vec<StepEntry>,
    /// Indexes `steps`.
    pub current: usize,
    pub detail: StepDetail,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct StepDetail {
    pub summary: &'static str,
    /// The passes that do its job in gcc and in LLVM.
    pub elsewhere: Option<[&'static str; 2]>,
    /// What there is to know about what is shown.
    pub note: Option<String>,
    pub tokens: Option<Vec<TokenLine>>,
    /// The code or the tree, with what the step removed and added.
    pub rows: Vec<CodeRow>,
    pub figure: Option<Figure>,
    /// Why there is no figure, where a reader would expect one.
    pub figure_limit: Option<String>,
    pub remarks: Vec<StepRemark>,
    pub remarks_left_out: usize,
    pub ssa: Option<SsaView>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct StepRemark {
    pub line: Option<u32>,
    pub decision: Decision,
}

const MOST_REMARKS: usize = 200;

/// A recorded history, ready to be asked about.
pub struct Passes {
    sources: SourceMap,
    remarks: Vec<Remark>,
    versions: Versions,
    places: Vec<Place>,
    entries: Vec<StepEntry>,
}

/// What only some steps show, and so is made only when it is asked for.
pub trait Extras {
    fn tokens(&self) -> Option<Vec<Lexeme>>;
    fn tree(&self) -> Option<Outline>;
    /// The same function's history with just the level's passes, if those are not the ones on.
    fn unswitched(&self) -> Option<History>;
}

impl Passes {
    /// `has_syntax` tells whether the language has tokens and a tree to show.
    pub fn new(
        history: History,
        remarks: Vec<Remark>,
        sources: SourceMap,
        (level, on): (Level, PassSet),
        has_syntax: bool,
    ) -> Passes {
        let versions = Versions::new(history);
        let (places, entries) = steps::list(&versions, &remarks, level, on, has_syntax);
        Passes { sources, remarks, versions, places, entries }
    }

    pub fn view(&self, question: &PassesQuestion, extras: &dyn Extras) -> PassesView {
        let history = &self.versions.history;
        let current = self.find(question);
        let place = self.places[current];
        let detail = match place {
            Place::Tokens => front::tokens(&extras.tokens().unwrap_or_default(), &self.sources),
            Place::Tree => {
                let name = followed(history).origins[0].span;
                front::tree(&extras.tree().unwrap_or_default(), name, &self.sources)
            }
            Place::Step(index) => self.step(index, self.entries[current].effect, extras),
        };
        let steps::About { summary, elsewhere, .. } = steps::about(place, history);
        PassesView {
            functions: Functions::new(history, &self.sources),
            steps: self.entries.clone(),
            current,
            detail: StepDetail { summary, elsewhere, ..detail },
        }
    }

    /// The step that is asked for, or the nearest thing to it.
    fn find(&self, PassesQuestion { step, line, .. }: &PassesQuestion) -> usize {
        let name = steps::name_in(step);
        let fitness = |&index: &usize| {
            let entry = &self.entries[index];
            let is_of_pass = entry.pass.as_ref().is_some_and(|pass| pass.name == name);
            if steps::name_in(&entry.key) != name && !is_of_pass {
                return [false, false, false, false, entry.key == steps::FIRST_KEY];
            }
            let mut remarks = self.remarks_of(self.places[index]).iter();
            let is_on_line = remarks.any(|it| self.line_of(it) == Some(*line));
            [entry.key == *step, is_on_line, entry.effect != Effect::Unchanged, true, true]
        };
        // Of equals, the last is taken.
        (0..self.entries.len()).rev().max_by_key(fitness).unwrap_or(0)
    }

    fn step(&self, index: usize, effect: Effect, extras: &dyn Extras) -> StepDetail {
        let (versions, sources) = (&self.versions, &self.sources);
        let step = &versions.history.steps[index];
        let shown = versions.latest(index);
        let before = versions.before(index).map(|before| versions.text(before));
        let mut detail = StepDetail::default();
        if step.kind == StepKind::Assembly {
            let unswitched = extras.unswitched().map(Versions::new);
            let before =
                unswitched.as_ref().map(|it| it.text(it.latest(it.history.steps.len() - 1)));
            detail.rows = code::rows(before, versions.text(shown), sources);
            detail.note = before.map(|before| code::compare_assembly(before, versions.text(shown)));
            return detail;
        }
        detail.rows = code::rows(before, versions.text(shown), sources);
        detail.rows.splice(..0, versions.header(shown).map(CodeRow::heading));
        match figure::flow_graph(versions, index, sources) {
            Ok(figure) => detail.figure = Some(figure),
            Err(limit) => detail.figure_limit = Some(limit),
        }
        detail.ssa = ssa::view(versions, index, sources);
        let remarks = self.remarks_of(Place::Step(index));
        // The record of SSA construction says more about each phi than its remark does.
        let is_told =
            |it: &&Remark| detail.ssa.is_some() && matches!(it.outcome, Outcome::Added(_));
        let mut remarks = remarks.iter().filter(|it| !is_told(it));
        let remark = |it| StepRemark { line: self.line_of(it), decision: Decision::new(it) };
        let mut told: Vec<StepRemark> = remarks.by_ref().take(MOST_REMARKS).map(remark).collect();
        told.dedup_by(|next, kept| {
            next.line == kept.line && kept.decision.absorb(&mut next.decision)
        });
        (detail.remarks, detail.remarks_left_out) = (told, remarks.count());
        detail.note = match effect {
            Effect::Changed => None,
            Effect::Unchanged | Effect::Refused => Some("This run changed nothing.".to_owned()),
            Effect::Off => {
                Some("This pass is switched off, so the code goes on as it is.".to_owned())
            }
        };
        detail
    }

    fn remarks_of(&self, place: Place) -> &[Remark] {
        match place {
            Place::Step(index) => &self.remarks[self.versions.history.steps[index].remarks.clone()],
            _ => &[],
        }
    }

    fn line_of(&self, remark: &Remark) -> Option<u32> {
        source_line(&self.sources, remark.origin.span)
    }
}
