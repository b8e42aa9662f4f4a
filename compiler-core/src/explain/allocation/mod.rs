//! The replay of a function's register allocation: any one step of it, with the code, the live
//! ranges and the graph as they stood then.

mod board;
mod graph;
mod ranges;
mod sentences;

use serde::{Deserialize, Serialize};

pub use graph::{EdgeKind, InterferenceGraph};
pub use ranges::{RangeRow, RangeRowKind};

use super::functions::Functions;
use crate::source::SourceMap;
use crate::trace::{Allocation, Event, History, Register, Round};
use board::Board;
pub use board::Standing;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct AllocationQuestion {
    /// If there is none of this name, the first.
    pub function: String,
    /// Counted through all rounds. Past the end is the last.
    pub step: u32,
    /// Whether to show the real registers that instructions and calls demand.
    pub fixed: bool,
    /// The value whose surroundings to draw, if the graph is too large to draw whole.
    pub around: Option<Register>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct AllocationView {
    pub functions: Functions,
    pub outcome: Recorded,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "RecordedAllocation"))]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum Recorded {
    Replay(Box<Replay>),
    /// Register allocation is switched off.
    Off,
    Nothing {
        reason: String,
    },
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Replay {
    /// Of every step.
    pub phases: Vec<Phase>,
    pub step: usize,
    /// From 1.
    pub round: usize,
    pub rounds: usize,
    pub sentence: String,
    /// The general registers on offer.
    pub palette: Vec<String>,
    /// In the order in which their ranges begin.
    pub values: Vec<ValueState>,
    /// Those that the step is about.
    pub subjects: Vec<Register>,
    /// From the bottom up.
    pub stack: Vec<Register>,
    pub rows: Vec<RangeRow>,
    pub graph: InterferenceGraph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ColouringPhase"))]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    Build,
    Simplify,
    Coalesce,
    Freeze,
    Spill,
    Select,
    Rewrite,
    Done,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct ValueState {
    pub id: Register,
    pub name: String,
    /// The node that it has been merged into, or itself. What follows is about that node.
    pub leader: Register,
    /// With the names of those merged into it.
    pub label: String,
    pub standing: Standing,
    /// While it is in the graph.
    pub degree: Option<usize>,
    /// How many colours its class has: its K.
    pub colours: usize,
    pub register: Option<String>,
    /// The register's place among those on offer.
    pub colour: Option<usize>,
    pub is_fixed: bool,
}

impl AllocationView {
    pub fn new(
        history: &History,
        sources: &SourceMap,
        is_on: bool,
        question: &AllocationQuestion,
    ) -> AllocationView {
        let functions = Functions::new(history, sources);
        let name = &functions.followed;
        let outcome = match &history.allocation {
            Allocation::Rounds(rounds) => {
                Recorded::Replay(replay(rounds, sources, question).into())
            }
            Allocation::None if !is_on => Recorded::Off,
            Allocation::None => Recorded::Nothing {
                reason: format!(
                    "`{name}` is static and no call to it is left after inlining, so it has no \
                     code of its own."
                ),
            },
            Allocation::TooLarge { instructions, limit } => Recorded::Nothing {
                reason: format!(
                    "Allocation is replayed for functions of up to {limit} instructions, and \
                     `{name}` has {instructions}. Passes still shows its code before and after."
                ),
            },
        };
        AllocationView { functions, outcome }
    }
}

fn replay(rounds: &[Round], sources: &SourceMap, question: &AllocationQuestion) -> Replay {
    // Each step is a round, and how many of its events have happened.
    let mut steps: Vec<(Phase, usize, usize)> = Vec::new();
    for (index, round) in rounds.iter().enumerate() {
        let phases = [Phase::Build].into_iter().chain(round.events.iter().map(phase_of));
        steps.extend(phases.enumerate().map(|(events, phase)| (phase, index, events)));
    }
    steps.extend(rounds.last().map(|last| (Phase::Done, rounds.len() - 1, last.events.len())));
    let step = (steps.len() - 1).min(question.step as usize);
    let (phase, index, events) = steps[step];
    let round = &rounds[index];

    let event = round.events[..events].last().filter(|_| phase != Phase::Done);
    let mut board = Board::new(round);
    round.events[..events - event.iter().len()].iter().for_each(|it| board.apply(it));
    let sentence = match event {
        Some(event) => sentences::of_event(event, &board),
        None if phase == Phase::Done => sentences::of_end(rounds, &board),
        None => sentences::of_start(index, &board),
    };
    event.into_iter().for_each(|event| board.apply(event));

    let shown = ranges::shown_values(&board, question.fixed);
    let subjects = event.map_or(Vec::new(), subjects_of);
    let centre = question.around.filter(|it| shown.contains(it)).or(subjects.last().copied());
    Replay {
        phases: steps.iter().map(|step| step.0).collect(),
        step,
        round: index + 1,
        rounds: rounds.len(),
        sentence,
        palette: board.names(&round.nodes[0].palette),
        values: shown.iter().map(|&id| board.state_of(id)).collect(),
        rows: ranges::rows(&board, &shown, sources),
        graph: graph::draw(&board, &shown, centre, sources),
        subjects,
        stack: board.stack,
    }
}

fn phase_of(event: &Event) -> Phase {
    match event {
        Event::Simplify { .. } => Phase::Simplify,
        Event::Coalesce { .. } => Phase::Coalesce,
        Event::Freeze { .. } => Phase::Freeze,
        Event::Spill { .. } => Phase::Spill,
        Event::Select { .. } => Phase::Select,
        Event::Rewrite { .. } => Phase::Rewrite,
    }
}

/// The last is always a value, and not a real register, if any is.
fn subjects_of(event: &Event) -> Vec<Register> {
    match *event {
        Event::Coalesce { kept, merged, .. } => vec![kept, merged],
        Event::Simplify { node, .. }
        | Event::Freeze { node, .. }
        | Event::Spill { node, .. }
        | Event::Select { node, .. }
        | Event::Rewrite { node, .. } => vec![node],
    }
}
