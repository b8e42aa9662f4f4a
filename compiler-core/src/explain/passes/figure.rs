//! Boxes and arrows, for the page to lay out.
//!
//! A flow graph keeps its shape from step to step because the page lays out not the graph but its
//! [`Shape`], which has room for all that a whole stretch of steps shows. A stretch ends when a step
//! adds a block, or when half of the blocks have gone.

use serde::Serialize;

use super::code::{Brevity, Change, CodeRow, Versions, bare_label, instruction_rows, merge};
use crate::explain::words::count;
use crate::ir::Block;
use crate::opt::PassId;
use crate::source::SourceMap;
use crate::trace::{StepKind, TextBlock};

/// Past these a figure is too small to read, and slow to lay out.
pub const MOST_NODES: usize = 80;
const MOST_INSTRUCTIONS: usize = 800;
/// Longer rows are cut short.
const MOST_COLUMNS: usize = 52;

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Figure {
    pub nodes: Vec<FigureNode>,
    pub edges: Vec<FigureEdge>,
    pub shape: Shape,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct FigureNode {
    pub id: u32,
    pub title: String,
    /// The source line that the whole node stands for.
    pub line: Option<u32>,
    pub rows: Vec<CodeRow>,
    pub change: Option<Change>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct FigureEdge {
    pub ends: [u32; 2],
    pub label: Option<String>,
    pub change: Option<Change>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Shape {
    pub rooms: Vec<Room>,
    pub edges: Vec<[u32; 2]>,
    pub is_tree: bool,
}

/// The most that a node needs, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Room {
    pub id: u32,
    pub columns: usize,
    pub rows: usize,
}

impl Figure {
    /// Each node comes with its parent, and after it.
    pub fn tree(nodes: impl Iterator<Item = (Option<u32>, FigureNode)>) -> Figure {
        let mut figure = Figure::default();
        for (parent, node) in nodes {
            let edge = |parent| FigureEdge { ends: [parent, node.id], label: None, change: None };
            figure.edges.extend(parent.map(edge));
            figure.add_node(node);
        }
        let mut shape = Shape { is_tree: true, ..Shape::default() };
        shape.make_room(&figure);
        Figure { shape, ..figure }
    }

    fn add_node(&mut self, mut node: FigureNode) {
        for text in node.rows.iter_mut().map(|row| &mut row.text).chain([&mut node.title]) {
            if text.chars().nth(MOST_COLUMNS).is_some() {
                *text = text.chars().take(MOST_COLUMNS - 1).chain(['…']).collect();
            }
        }
        self.nodes.push(node);
    }
}

impl Shape {
    fn make_room(&mut self, figure: &Figure) {
        for FigureNode { id, title, rows, .. } in &figure.nodes {
            let texts = rows.iter().map(|row| &row.text).chain([title]);
            let columns = texts.map(|text| text.chars().count()).max().unwrap_or(0);
            match self.rooms.iter_mut().find(|room| room.id == *id) {
                Some(room) => {
                    (room.columns, room.rows) =
                        (room.columns.max(columns), room.rows.max(rows.len()))
                }
                None => self.rooms.push(Room { id: *id, columns, rows: rows.len() }),
            }
        }
        for edge in &figure.edges {
            self.edges.extend((!self.edges.contains(&edge.ends)).then_some(edge.ends));
        }
    }

    fn suits(&self, figure: &Figure) -> bool {
        let has_room = |node: &FigureNode| self.rooms.iter().any(|room| room.id == node.id);
        figure.nodes.iter().all(has_room) && 2 * figure.nodes.len() > self.rooms.len()
    }
}

/// The flow graph after a step, or why it is not drawn.
pub fn flow_graph(versions: &Versions, step: usize, sources: &SourceMap) -> Result<Figure, String> {
    let shown = versions.latest(step);
    let mut figure = of_step(versions, step, sources).ok_or_else(|| {
        let size = versions.size(shown);
        format!(
            "A graph is drawn for up to {MOST_NODES} blocks and {MOST_INSTRUCTIONS} instructions. \
             Here the function has {} and {}, so it is shown as text.",
            count(size.blocks, "block"),
            count(size.instructions, "instruction"),
        )
    })?;
    let mut shape = Shape::default();
    for (index, step) in versions.history.steps.iter().enumerate() {
        if !versions.has_changed(index) || step.kind == StepKind::Assembly {
            continue;
        }
        let mut other = of_step(versions, index, sources).unwrap_or_default();
        if step.kind == StepKind::Selection || !shape.suits(&other) {
            if index > shown {
                break;
            }
            shape = Shape::default();
            // Making way for these would bend the whole stretch out of shape.
            let is_gone =
                |id| other.nodes.iter().any(|it| it.id == id && it.change == Some(Change::Removed));
            other.edges.retain(|it| {
                it.change != Some(Change::Removed) || it.ends.into_iter().any(is_gone)
            });
        }
        shape.make_room(&other);
    }
    figure.edges.retain(|edge| shape.edges.contains(&edge.ends));
    Ok(Figure { shape, ..figure })
}

/// The blocks and edges that the step has removed are still there, marked as such.
fn of_step(versions: &Versions, step: usize, sources: &SourceMap) -> Option<Figure> {
    let fitting = |version| {
        let size = versions.size(version);
        let fits = size.blocks <= MOST_NODES && size.instructions <= MOST_INSTRUCTIONS;
        fits.then(|| versions.text(version))
    };
    let new = fitting(versions.latest(step))?;
    // These leave hardly a line as it was, so marks would say nothing.
    let all_new =
        [StepKind::Selection, StepKind::StackSlots, StepKind::Pass(PassId::Regalloc.pass().name)];
    let is_comparable = !all_new.contains(&versions.history.steps[step].kind);
    let old = versions.before(step).filter(|_| is_comparable).and_then(fitting).unwrap_or(new);
    let mut figure = Figure::default();
    let gone = old.iter().filter(|it| find(new, it.block).is_none());
    for block in new.iter().chain(gone) {
        let [was, is] = [old, new].map(|blocks| find(blocks, block.block));
        let [old_rows, new_rows] =
            [was, is].map(|it| it.map_or(Vec::new(), |it| instruction_rows(it, sources)));
        figure.add_node(FigureNode {
            id: block.block.as_u32(),
            title: if is.is_some() { block.label.clone() } else { bare_label(block).to_owned() },
            line: None,
            rows: merge(&old_rows, &new_rows, Brevity::Short),
            change: change(was.is_some(), is.is_some()),
        });
    }
    let [old_edges, new_edges] = [old, new].map(edges);
    let has = |edges: &[FigureEdge], ends| edges.iter().any(|it| it.ends == ends);
    for edge in new_edges.iter().chain(&old_edges) {
        if !has(&figure.edges, edge.ends) {
            let change = change(has(&old_edges, edge.ends), has(&new_edges, edge.ends));
            figure.edges.push(FigureEdge { change, ..edge.clone() });
        }
    }
    Some(figure)
}

fn find(blocks: &[TextBlock], block: Block) -> Option<&TextBlock> {
    blocks.iter().find(|it| it.block == block)
}

fn edges(blocks: &[TextBlock]) -> Vec<FigureEdge> {
    let edges = blocks.iter().flat_map(|from| {
        from.successors.iter().map(|(to, condition)| FigureEdge {
            ends: [from.block.as_u32(), to.as_u32()],
            label: condition.clone(),
            change: None,
        })
    });
    edges.collect()
}

fn change(was_there: bool, is_there: bool) -> Option<Change> {
    match (was_there, is_there) {
        (true, true) => None,
        (false, _) => Some(Change::Added),
        (_, false) => Some(Change::Removed),
    }
}
