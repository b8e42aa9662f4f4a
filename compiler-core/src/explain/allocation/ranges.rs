//! A round's code, with what is live at each point of it.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::board::Board;
use crate::explain::rows::source_line;
use crate::source::SourceMap;
use crate::trace::{Point, Register, Round};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct RangeRow {
    pub kind: RangeRowKind,
    /// The instruction, or the label of the block.
    pub text: String,
    pub line: Option<u32>,
    /// Before the row. What is live after an instruction is in the next one.
    pub live: Vec<Register>,
    pub reads: Vec<Register>,
    pub writes: Vec<Register>,
    /// It is a move whose two ends have come to share a register.
    pub vanishes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum RangeRowKind {
    /// Has the block's live-in set.
    Start,
    Instruction,
    /// Has its live-out set.
    End,
}

/// All values, in the order in which the code first names them. With `fixed`, also the real
/// registers that hold something, or that are on offer but closed to some value.
pub fn shown_values(board: &Board, fixed: bool) -> Vec<Register> {
    let round = board.round;
    let mut is_due: Vec<bool> = round.nodes.iter().map(|node| !node.is_real).collect();
    if fixed {
        let live = round.liveness.iter().flat_map(|block| block.live.iter().flatten().copied());
        let closed = round.interferences.iter().filter_map(|edge| {
            board.node(edge.live).palette.contains(&edge.written).then_some(edge.written)
        });
        live.chain(closed).for_each(|register| is_due[board.position(register)] = true);
    }
    let mentions = round.liveness.iter().flat_map(|block| {
        let instructions = block.reads.iter().zip(&block.writes);
        instructions.flat_map(|(reads, writes)| reads.iter().chain(writes))
    });
    mentions.copied().filter(|&it| std::mem::take(&mut is_due[board.position(it)])).collect()
}

pub fn rows(board: &Board, shown: &[Register], sources: &SourceMap) -> Vec<RangeRow> {
    let round = board.round;
    let ranks: FxHashMap<Register, u32> = shown.iter().copied().zip(0..).collect();
    let sorted = |registers: &[Register]| {
        let mut ranks: Vec<u32> =
            registers.iter().filter_map(|it| ranks.get(it)).copied().collect();
        ranks.sort_unstable();
        ranks.dedup();
        ranks.into_iter().map(|rank| shown[rank as usize]).collect()
    };
    let mut rows = Vec::new();
    for (block, sets) in round.code.iter().zip(&round.liveness) {
        let border = |kind, index: usize| RangeRow {
            kind,
            text: block.label.clone(),
            line: None,
            live: sorted(&sets.live[index]),
            reads: Vec::new(),
            writes: Vec::new(),
            vanishes: false,
        };
        rows.push(border(RangeRowKind::Start, 0));
        rows.extend(block.lines.iter().enumerate().map(|(index, (text, origin))| RangeRow {
            text: text.clone(),
            line: source_line(sources, origin.span),
            reads: sorted(&sets.reads[index]),
            writes: sorted(&sets.writes[index]),
            ..border(RangeRowKind::Instruction, index)
        }));
        rows.push(border(RangeRowKind::End, block.lines.len()));
    }
    for &(ends, point) in &round.moves {
        rows[row_of(round, point)].vanishes = board.share_a_register(ends);
    }
    rows
}

pub fn row_of(round: &Round, point: Point) -> usize {
    let above: usize = round.code[..point.block].iter().map(|block| block.lines.len() + 2).sum();
    above + 1 + point.index
}
