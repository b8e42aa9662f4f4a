//! The dominator tree, the frontiers, and why each phi stands where it does.

use cranelift_entity::SecondaryMap;
use serde::Serialize;

use super::code::{CodeRow, Versions};
use super::figure::{Figure, FigureNode, MOST_NODES};
use crate::explain::rows::{RowKind, source_line};
use crate::explain::words::list;
use crate::ir::{Block, Function, Printer, VariableKind};
use crate::opt::PassId;
use crate::source::SourceMap;
use crate::trace::{Dominance, PhiDecision, StepKind};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct SsaView {
    /// In a preorder of the dominator tree.
    pub blocks: Vec<DominanceRow>,
    pub tree: Option<Figure>,
    /// The phis that were placed, and then those that were not needed.
    pub phis: Vec<PhiReason>,
    /// What the lists are too short for.
    pub left_out: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct DominanceRow {
    pub id: u32,
    pub label: String,
    pub depth: usize,
    pub frontier: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct PhiReason {
    /// The phi, or that there is none.
    pub title: String,
    pub is_placed: bool,
    pub reason: String,
    /// The block that gives the variable a new value, and the one in its frontier.
    pub from: u32,
    pub join: u32,
    /// Of the assignment.
    pub line: Option<u32>,
}

const MOST_LISTED: usize = 200;
const MOST_OPERANDS_TOLD: usize = 4;

/// None for any step but the one that built SSA form.
pub fn view(versions: &Versions, step: usize, sources: &SourceMap) -> Option<SsaView> {
    let history = &versions.history;
    let is_ssa = history.steps[step].kind == StepKind::Pass(PassId::Ssa.pass().name);
    let (record, function) = (history.ssa.as_ref().filter(|_| is_ssa)?, versions.ir(step)?);
    let printer = Printer::new(&history.symbols, function);
    let label = |block| function.label(block).to_string();

    let mut depths: SecondaryMap<Block, usize> = SecondaryMap::new();
    let row = |&Dominance { block, parent, ref frontier }: &Dominance| {
        depths[block] = parent.map_or(0, |parent| depths[parent] + 1);
        let frontier = frontier.iter().copied().map(label).collect();
        DominanceRow { id: block.as_u32(), label: label(block), depth: depths[block], frontier }
    };
    let blocks: Vec<DominanceRow> = record.blocks.iter().take(MOST_LISTED).map(row).collect();
    let nodes = record.blocks.iter().zip(&blocks).map(|(dominance, row)| {
        let frontier = format!("DF = {{{}}}", row.frontier.join(", "));
        let rows = vec![CodeRow::new(RowKind::Data, frontier, None)];
        let node =
            FigureNode { id: row.id, title: row.label.clone(), line: None, rows, change: None };
        (dominance.parent.map(Block::as_u32), node)
    });
    let tree = (blocks.len() <= MOST_NODES).then(|| Figure::tree(nodes));

    let is_users =
        |it: &PhiDecision| function.variables[it.variable].kind != VariableKind::Synthetic;
    let mut decisions: Vec<&PhiDecision> =
        record.phis.iter().filter(|it| it.phi.is_some() || is_users(it)).collect();
    decisions.sort_by_key(|it| (it.phi.is_none(), it.variable));
    let phis = decisions.iter().take(MOST_LISTED).map(|it| reason(it, function, printer, sources));
    let left_out = (decisions.len().max(record.blocks.len()) > MOST_LISTED)
        .then(|| format!("Only the first {MOST_LISTED} phis and blocks are listed."));
    Some(SsaView { blocks, tree, phis: phis.collect(), left_out })
}

fn reason(
    decision: &PhiDecision,
    function: &Function,
    printer: Printer,
    sources: &SourceMap,
) -> PhiReason {
    let name = printer.variable(decision.variable).to_string().replace('`', "");
    let label = function.label(decision.join);
    let (from, join) = (format!("`{}`", function.label(decision.from)), format!("`{label}`"));
    let line = decision.assignment.and_then(|origin| source_line(sources, origin.span));
    let cause = match (decision.assignment, line) {
        (None, _) => format!("`{name}` has a phi in {from}, which counts as an assignment"),
        (_, None) => format!("`{name}` is assigned in {from}"),
        (_, Some(line)) => format!("`{name}` is assigned in {from} (line {line})"),
    };
    let cause = format!("{cause}, and {join} is in the dominance frontier of {from}");
    let (title, reason) = match decision.phi {
        Some(phi) => {
            let ways = function.operands(phi).zip(&function[decision.join].predecessors);
            let more = ways.len().saturating_sub(MOST_OPERANDS_TOLD);
            let ways = ways.take(MOST_OPERANDS_TOLD).map(|(value, &from)| {
                let value = printer.value(value).to_string().replace('`', "");
                format!("`{value}` from `{}`", function.label(from))
            });
            let ways: Vec<_> = ways.chain((more > 0).then(|| format!("{more} more"))).collect();
            let reason = format!("{cause}. It is live there, so a phi merges {}.", list(&ways));
            (format!("{label}: {}", printer.inst(phi)), reason)
        }
        None => {
            let reason = format!(
                "{cause}. But it is not live there: no path from {join} reads it before \
                 assigning it."
            );
            (format!("{label}: no phi for {name}"), reason)
        }
    };
    let (from, join) = (decision.from.as_u32(), decision.join.as_u32());
    PhiReason { title, is_placed: decision.phi.is_some(), reason, from, join, line }
}
