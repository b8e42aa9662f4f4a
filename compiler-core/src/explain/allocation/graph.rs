//! The interference graph as it stands, each edge with the instruction that caused it.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::board::Board;
use super::ranges::row_of;
use super::sentences::quoted;
use crate::explain::rows::source_line;
use crate::source::SourceMap;
use crate::trace::{Interference, Point, Register};

/// Past this the edges run together.
const MOST_NODES: usize = 40;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct InterferenceGraph {
    /// One that has been merged into another keeps its place in the list, so that none moves.
    pub nodes: Vec<Register>,
    pub edges: Vec<InterferenceEdge>,
    /// Says what is drawn, if that is not all.
    pub limit: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct InterferenceEdge {
    pub kind: EdgeKind,
    pub ends: [Register; 2],
    /// The row of the code that caused it.
    pub row: usize,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum EdgeKind {
    Interference,
    Move,
}

pub fn draw(
    board: &Board,
    shown: &[Register],
    centre: Option<Register>,
    sources: &SourceMap,
) -> InterferenceGraph {
    let (nodes, limit) = match shown {
        [first, ..] if shown.len() > MOST_NODES => {
            let (nodes, limit) = surroundings(board, shown, centre.unwrap_or(*first));
            (nodes, Some(limit))
        }
        _ => (shown.to_vec(), None),
    };
    let round = board.round;
    let place = |Point { block, index }| {
        let (text, origin) = &round.code[block].lines[index];
        let line = source_line(sources, origin.span);
        let line = line.map_or(String::new(), |line| format!(", line {line}"));
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        format!("{} ({}{line})", quoted(&text), round.code[block].label)
    };
    let name = |register| quoted(&board.node(register).name);
    let mut drawn = FxHashSet::default();
    let mut edges = Vec::new();
    let mut add = |kind, ends: [Register; 2], point, cause: &dyn Fn() -> String| {
        let leaders = ends.map(|end| board.leader(end));
        // A value that has been merged into a hidden register is drawn in that register's place.
        let [one, other] =
            [0, 1].map(|end| if nodes.contains(&leaders[end]) { leaders[end] } else { ends[end] });
        let is_of_use = leaders[0] != leaders[1]
            && !(board.node(one).is_real && board.node(other).is_real)
            && board.node(one).palette == board.node(other).palette;
        if is_of_use
            && nodes.contains(&one)
            && nodes.contains(&other)
            && drawn.insert((one.min(other), one.max(other)))
        {
            let (ends, row) = ([one, other], row_of(round, point));
            edges.push(InterferenceEdge { kind, ends, row, cause: cause() });
        }
    };
    for &Interference { written, live, point } in &round.interferences {
        let verb = if board.node(written).is_real { "overwrites" } else { "writes" };
        let cause =
            || format!("{} {verb} {} while {} is live.", place(point), name(written), name(live));
        add(EdgeKind::Interference, [written, live], point, &cause);
    }
    for &([to, from], point) in &round.moves {
        let cause = || {
            let (place, from, to) = (place(point), name(from), name(to));
            format!("{place} copies {from} to {to}, and vanishes if they share a register.")
        };
        add(EdgeKind::Move, [to, from], point, &cause);
    }
    InterferenceGraph { nodes, edges, limit }
}

fn surroundings(board: &Board, shown: &[Register], value: Register) -> (Vec<Register>, String) {
    let centre = board.leader(value);
    let mut near = board.neighbours(centre);
    for (ends, _) in &board.round.moves {
        let ends = ends.map(|end| board.leader(end));
        near.extend(ends.into_iter().filter(|_| ends.contains(&centre)));
    }
    let mut others = shown.iter().copied().filter(|&it| it != centre && near.contains(&it));
    let mut nodes = Vec::from_iter(shown.contains(&centre).then_some(centre));
    nodes.extend(others.by_ref().take(MOST_NODES - 1));
    let which = match others.count() {
        0 => "its neighbours".to_owned(),
        more => format!("{} of its {} neighbours", MOST_NODES - 1, MOST_NODES - 1 + more),
    };
    let limit = format!(
        "A graph is drawn whole for up to {MOST_NODES} nodes, and this has {}. Here are {} and \
         {which}. Choose a value above the live ranges to see another part.",
        shown.len(),
        quoted(&board.label(centre)),
    );
    (nodes, limit)
}
