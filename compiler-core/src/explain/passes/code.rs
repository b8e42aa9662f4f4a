//! The versions of a function's code as text, and the difference between two of them as rows.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::explain::diff;
use crate::explain::rows::{RowKind, source_line};
use crate::explain::words::count;
use crate::ir::{Function, Op, Printer, Symbols};
use crate::source::SourceMap;
use crate::trace::{History, Snapshot, StepKind, TextBlock};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct CodeRow {
    pub kind: RowKind,
    pub text: String,
    pub line: Option<u32>,
    pub change: Option<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "CodeChange"))]
#[serde(rename_all = "camelCase")]
pub enum Change {
    Added,
    Removed,
    /// In place of code that is not shown.
    Rewritten,
}

impl CodeRow {
    pub fn new(kind: RowKind, text: String, line: Option<u32>) -> CodeRow {
        CodeRow { kind, text, line, change: None }
    }

    pub fn heading(text: String) -> CodeRow {
        CodeRow::new(RowKind::Heading, text, None)
    }
}

/// A version goes by the index of the step that made it. The IR is printed when it is first read.
pub struct Versions {
    pub history: History,
    printed: Vec<OnceCell<Vec<TextBlock>>>,
    has_changed: Vec<bool>,
}

#[derive(Clone, Copy)]
pub struct Size {
    pub blocks: usize,
    pub instructions: usize,
}

impl Versions {
    pub fn new(history: History) -> Versions {
        let printed = vec![OnceCell::new(); history.steps.len()];
        let mut versions = Versions { history, printed, has_changed: vec![true] };
        for index in 1..versions.history.steps.len() {
            let step = &versions.history.steps[index];
            let has_changed = match step.code {
                None => false,
                Some(Snapshot::Ir(_)) if !step.remarks.is_empty() => true,
                Some(_) if matches!(step.kind, StepKind::Selection | StepKind::Assembly) => true,
                Some(_) => versions.text(index) != versions.text(versions.latest(index - 1)),
            };
            versions.has_changed.push(has_changed);
        }
        versions
    }

    /// Whether the step changed anything that the text shows.
    pub fn has_changed(&self, step: usize) -> bool {
        self.has_changed[step]
    }

    /// The version that stands after a step.
    pub fn latest(&self, step: usize) -> usize {
        self.has_changed[..=step].iter().rposition(|&it| it).unwrap_or(0)
    }

    /// The version that the step has replaced, if it has.
    pub fn before(&self, step: usize) -> Option<usize> {
        (step > 0 && self.has_changed[step]).then(|| self.latest(step - 1))
    }

    pub fn ir(&self, version: usize) -> Option<&Function> {
        match &self.history.steps[version].code {
            Some(Snapshot::Ir(function)) => Some(function),
            _ => None,
        }
    }

    pub fn header(&self, version: usize) -> Option<String> {
        Some(Printer::new(&self.history.symbols, self.ir(version)?).header().to_string())
    }

    pub fn text(&self, version: usize) -> &[TextBlock] {
        match &self.history.steps[version].code {
            Some(Snapshot::Ir(function)) => {
                self.printed[version].get_or_init(|| print(function, &self.history.symbols))
            }
            Some(Snapshot::Text(blocks)) => blocks,
            None => &[],
        }
    }

    pub fn size(&self, version: usize) -> Size {
        match self.ir(version) {
            Some(it) => Size { blocks: it.layout.len(), instructions: it.all_code().count() },
            None => {
                let blocks = self.text(version);
                Size { blocks: blocks.len(), instructions: instructions_in(blocks) }
            }
        }
    }
}

fn print(function: &Function, symbols: &Symbols) -> Vec<TextBlock> {
    let printer = Printer::new(symbols, function);
    let blocks = function.layout.iter().map(|&block| {
        let line = |inst| (printer.inst(inst).to_string(), function[inst].origin);
        let is_branch = function[function.terminator(block)].op == Op::Branch;
        let successors = function[block].successors.iter().enumerate().map(|(position, &to)| {
            (to, is_branch.then(|| if position == 0 { "true" } else { "false" }.to_owned()))
        });
        TextBlock {
            block,
            label: printer.label(block).to_string(),
            lines: function.code(block).map(line).collect(),
            successors: successors.collect(),
        }
    });
    blocks.collect()
}

fn instructions_in(blocks: &[TextBlock]) -> usize {
    blocks.iter().map(|block| block.lines.len()).sum()
}

/// A label without the list of predecessors that the IR gives to a block with phis.
pub fn bare_label(block: &TextBlock) -> &str {
    block.label.split_once(' ').map_or(&block.label, |(label, _)| label)
}

pub fn instruction_rows(block: &TextBlock, sources: &SourceMap) -> Vec<CodeRow> {
    let rows = block.lines.iter().map(|(text, origin)| {
        CodeRow::new(RowKind::Instruction, text.clone(), source_line(sources, origin.span))
    });
    rows.collect()
}

/// A whole function, with its differences from another version marked.
pub fn rows(
    before: Option<&[TextBlock]>,
    after: &[TextBlock],
    sources: &SourceMap,
) -> Vec<CodeRow> {
    let all_rows = |blocks: &[TextBlock]| {
        let mut rows = Vec::new();
        for block in blocks {
            rows.push(CodeRow::new(RowKind::Label, format!("{}:", block.label), None));
            rows.extend(instruction_rows(block, sources));
        }
        rows
    };
    match before {
        Some(before) => merge(&all_rows(before), &all_rows(after), Brevity::Full),
        None => all_rows(after),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Brevity {
    Full,
    /// Rows that give way to at least as many others are left out.
    Short,
}

pub fn merge(old: &[CodeRow], new: &[CodeRow], brevity: Brevity) -> Vec<CodeRow> {
    fn keys(rows: &[CodeRow]) -> Vec<&str> {
        let keys = rows.iter().map(|row| match row.kind {
            RowKind::Label => row.text.split([' ', ':']).next().unwrap_or_default(),
            _ => &row.text,
        });
        keys.collect()
    }
    let mut rows = Vec::new();
    let mut add = |part: &[CodeRow], change| {
        rows.extend(part.iter().map(|row| CodeRow { change, ..row.clone() }));
    };
    for operation in diff(&keys(old), &keys(new)) {
        let (old, new) = (&old[operation.old_range()], &new[operation.new_range()]);
        if operation.tag() == similar::DiffTag::Equal {
            add(new, None);
            continue;
        }
        let stems: FxHashSet<_> = old.iter().map(stem).collect();
        let is_extra = |row: &&CodeRow| new.len() > old.len() && !stems.contains(&stem(row));
        let rewritten = new.len() - new.iter().filter(is_extra).count();
        if brevity == Brevity::Short && rewritten >= old.len() {
            for row in new {
                let change = if is_extra(&row) { Change::Added } else { Change::Rewritten };
                add(std::slice::from_ref(row), Some(change));
            }
        } else {
            add(old, Some(Change::Removed));
            add(new, Some(Change::Added));
        }
    }
    rows
}

/// A mnemonic or the variable that is assigned, without its version, and whether it is a phi.
fn stem(row: &CodeRow) -> (&str, bool) {
    (row.text.split([' ', ':', '.']).next().unwrap_or_default(), row.text.contains("= phi("))
}

/// Says what switching passes has done to a function's final code.
pub fn compare_assembly(unswitched: &[TextBlock], switched: &[TextBlock]) -> String {
    let texts = |blocks: &[TextBlock]| {
        blocks.iter().flat_map(|it| &it.lines).map(|line| line.0.clone()).collect::<Vec<_>>()
    };
    if texts(unswitched) == texts(switched) {
        return "Switching these passes makes no difference to this function.".to_owned();
    }
    let instructions = count(instructions_in(unswitched), "instruction");
    format!(
        "The marks show the difference from the level's own passes, which leave {instructions}."
    )
}
