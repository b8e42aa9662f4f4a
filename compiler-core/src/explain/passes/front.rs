//! The steps before there is any code: tokens, and the syntax tree.

use serde::Serialize;

use super::figure::{Figure, FigureNode, MOST_NODES};
use super::{CodeRow, StepDetail};
use crate::explain::rows::{RowKind, source_line};
use crate::source::{Lexeme, Outline, OutlineNode, SourceMap, Span};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct TokenLine {
    pub line: Option<u32>,
    /// The class and the spelling of each.
    pub tokens: Vec<(&'static str, String)>,
}

/// One source line can hold a whole program, so a longer one takes several rows.
const MOST_IN_A_ROW: usize = 40;

pub fn tokens(tokens: &[Lexeme], sources: &SourceMap) -> StepDetail {
    let line = |token: &Lexeme| source_line(sources, token.span);
    let lines = tokens.chunk_by(|one, other| line(one) == line(other));
    let rows = lines.flat_map(|tokens| tokens.chunks(MOST_IN_A_ROW)).map(|tokens| TokenLine {
        line: line(&tokens[0]),
        tokens: tokens.iter().map(|token| (token.class, token.spelling.clone())).collect(),
    });
    StepDetail { tokens: Some(rows.collect()), ..StepDetail::default() }
}

/// The part of a file's tree that is the function with its name at this place.
pub fn tree(outline: &Outline, name: Span, sources: &SourceMap) -> StepDetail {
    let mut definitions = outline.nodes.chunk_by(|_, next| next.depth > 0);
    let nodes = definitions.find(|nodes| nodes[0].span == Some(name)).unwrap_or_default();
    // The index and the line of each ancestor of the node in hand.
    let mut path: Vec<(u32, Option<u32>)> = Vec::new();
    let (mut rows, mut boxes) = (Vec::new(), Vec::new());
    for (id, OutlineNode { depth, text, span }) in (0..).zip(nodes) {
        path.truncate(*depth);
        let parent = path.last().copied();
        let line = span.map_or(parent.and_then(|it| it.1), |span| source_line(sources, span));
        path.push((id, line));
        let indent = "  ".repeat(Outline::MAX_INDENT.min(*depth));
        rows.push(CodeRow::new(RowKind::Data, format!("{indent}{text}"), line));
        // The colon of a `case` label may follow a `?:`.
        let typed = text.rsplit_once(" : ").filter(|_| !text.ends_with(':'));
        let title = typed.map_or(text.as_str(), |(title, _)| title).to_owned();
        let ty = typed.map(|(_, ty)| CodeRow::new(RowKind::Data, ty.to_owned(), None));
        let node = FigureNode { id, title, line, rows: Vec::from_iter(ty), change: None };
        boxes.push((parent.map(|it| it.0), node));
    }
    let fits = boxes.len() <= MOST_NODES;
    let figure_limit = (!fits).then(|| {
        let count = boxes.len();
        format!("A tree is drawn for up to {MOST_NODES} nodes. This has {count}, so it is shown as text.")
    });
    let figure = fits.then(|| Figure::tree(boxes.into_iter()));
    StepDetail { rows, figure, figure_limit, ..StepDetail::default() }
}
