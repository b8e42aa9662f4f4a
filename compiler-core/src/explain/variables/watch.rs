//! The page's tree of calls, variables and heap blocks. Only what is unfolded is read.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::pointers::Targets;
use super::{Inspector, Named, Object, SourceCall, Unavailable};
use crate::explain::words;
use crate::ir::source_type::TypeForm;
use crate::runtime::layout::{HEAP_LIMIT, HEAP_START, STACK_START};

/// Remembers what was shown, so as to mark what has changed.
#[derive(Default)]
pub struct Watch {
    /// The moment last shown, and its values by their keys.
    shown: (u64, FxHashMap<String, String>),
    /// The values of the moment that was shown before it.
    earlier: FxHashMap<String, String>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct VariablesView {
    pub rows: Vec<VariableRow>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct VariableRow {
    /// It stays the same from moment to moment.
    pub key: String,
    /// 0 for the heading of a call, of the globals or of the heap.
    pub depth: u32,
    pub name: String,
    /// Its name in full, such as `list->next`.
    pub path: String,
    pub type_name: String,
    /// Or else why there is none. For a call, its arguments.
    pub value: String,
    pub is_available: bool,
    /// What a pointer points at.
    pub target: Option<String>,
    /// A register, `stack`, `constant` and so on. For a call, its line.
    pub place: String,
    /// Its address and size, if it is in memory.
    pub memory: Option<(u64, u64)>,
    /// None if there is nothing to unfold.
    pub is_open: Option<bool>,
    pub changed: bool,
}

/// A long list is unfolded this many rows at a time.
const PAGE: u64 = 32;
const MAX_ROWS: usize = 1500;
const MAX_DEPTH: u32 = 64;

impl Watch {
    /// `folds` has the keys of the rows that the reader has unfolded, with true, or folded.
    pub fn view(&mut self, inspector: &Inspector, folds: &[(String, bool)]) -> VariablesView {
        let (calls, globals) = (inspector.call_stack(), inspector.globals());
        let variables = calls.iter().flat_map(|call| &call.variables).chain(&globals);
        let targets = Targets::new(inspector, variables.collect());
        let mut tree = Tree { inspector, targets, folds, rows: Vec::new() };
        tree.calls(&calls);
        if !globals.is_empty() && tree.heading("globals", "Globals", "", "", true) {
            tree.variables("globals", &globals);
        }
        tree.heap();
        let mut rows = tree.rows;
        let moment = inspector.machine.executed();
        if moment != self.shown.0 {
            self.earlier = std::mem::take(&mut self.shown.1);
        }
        for row in rows.iter_mut().filter(|row| row.depth > 0 && row.is_available) {
            row.changed = self.earlier.get(&row.key).is_some_and(|old| *old != row.value);
        }
        self.shown =
            (moment, rows.iter().map(|row| (row.key.clone(), row.value.clone())).collect());
        VariablesView { rows }
    }
}

struct Tree<'a, 'b> {
    inspector: &'b Inspector<'a>,
    targets: Targets<'a, 'b>,
    folds: &'b [(String, bool)],
    rows: Vec<VariableRow>,
}

/// Where a row stands in the tree, and what it is called.
struct Label {
    key: String,
    depth: u32,
    name: String,
    path: String,
}

impl<'a> Tree<'a, '_> {
    fn calls(&mut self, calls: &[SourceCall<'a>]) {
        let first_with_source = calls.iter().position(|call| call.line.is_some());
        for (index, call) in calls.iter().enumerate() {
            let outer = &calls[index + 1..];
            let nesting = outer.iter().take_while(|it| it.depth == call.depth).count();
            let key = format!("{}.{nesting} {}", call.depth, call.function);
            let parameters = call.variables.iter().filter(|it| it.is_parameter);
            let text = |it: &Named| self.inspector.text(&it.object).unwrap_or("?".to_owned());
            let arguments: Vec<String> = parameters.take(PAGE as usize).map(text).collect();
            let arguments = match call.line {
                None if arguments.is_empty() => String::new(),
                _ => format!("({})", arguments.join(", ")),
            };
            let place = match (call.line, call.is_inlined) {
                (Some(line), true) => format!("inlined, line {line}"),
                (Some(line), false) => format!("line {line}"),
                (None, _) => String::new(),
            };
            let starts_open = first_with_source.is_some_and(|it| calls[it].depth == call.depth);
            let is_open = self.heading(&key, call.function, &arguments, &place, starts_open);
            if call.variables.is_empty() {
                self.rows.last_mut().into_iter().for_each(|row| row.is_open = None);
            } else if is_open {
                self.variables(&key, &call.variables);
            }
            let skipped = outer.first().map_or(0, |next| call.depth.saturating_sub(next.depth + 1));
            if skipped > 0 {
                let (key, value) = ("skipped".to_owned(), format!("{skipped} more"));
                self.rows.push(VariableRow { key, value, ..VariableRow::default() });
            }
        }
    }

    fn is_open(&self, key: &str, usual: bool) -> bool {
        self.folds.iter().find(|fold| fold.0 == key).map_or(usual, |fold| fold.1)
    }

    /// Says whether it is unfolded.
    fn heading(&mut self, key: &str, name: &str, value: &str, place: &str, usual: bool) -> bool {
        let is_open = self.is_open(key, usual);
        let [key, name, value, place] = [key, name, value, place].map(str::to_owned);
        let row = VariableRow { key, name, value, place, ..VariableRow::default() };
        self.rows.push(VariableRow { is_open: Some(is_open), is_available: true, ..row });
        is_open
    }

    fn variables(&mut self, parent: &str, variables: &[Named<'a>]) {
        let count = variables.len() as u64;
        for (Named { name, object, .. }, index) in variables.iter().zip(0..) {
            if !self.has_room(parent, 1, index, count) {
                break;
            }
            let namesakes =
                variables[..index as usize].iter().filter(|it| it.name == *name).count();
            let key = format!("{parent}/{name} {namesakes}");
            self.object(
                Label { key, depth: 1, name: (*name).into(), path: (*name).into() },
                object,
            );
        }
    }

    /// Whether a list goes on to its item `index`. If not, a row offers the rest.
    fn has_room(&mut self, parent: &str, depth: u32, index: u64, count: u64) -> bool {
        let is_full = self.rows.len() >= MAX_ROWS;
        if !is_full && (index == 0 || !index.is_multiple_of(PAGE)) {
            return true;
        }
        let key = format!("{parent}/from {index}");
        let goes_on = !is_full && self.is_open(&key, false);
        if !goes_on {
            let (name, is_open) = (format!("{} more", count - index), (!is_full).then_some(false));
            self.rows.push(VariableRow { key, depth, name, is_open, ..VariableRow::default() });
        }
        goes_on
    }

    fn object(&mut self, label: Label, object: &Object<'a>) {
        let text = self.inspector.text(object);
        let target = self.targets.follow(object);
        let has_more = text.is_ok() && (target.is_some() || object.part_count() > 0);
        let is_open = self.is_open(&label.key, false);
        let is_open = (has_more && label.depth < MAX_DEPTH).then_some(is_open);
        self.rows.push(VariableRow {
            key: label.key.clone(),
            depth: label.depth,
            name: label.name.clone(),
            path: label.path.clone(),
            type_name: object.type_name(),
            is_available: text.is_ok(),
            target: object.is_pointer().then(|| self.targets.name(object)).flatten(),
            place: if text.is_ok() { self.place(object).to_owned() } else { String::new() },
            value: text.unwrap_or_else(|reason| excuse(reason).to_owned()),
            memory: object.address().zip(object.size()),
            is_open,
            changed: false,
        });
        match target {
            _ if is_open != Some(true) => {}
            None => self.parts(&label, ".", object),
            Some(target)
                if target.count.is_some() || matches!(target.form(), TypeForm::Record { .. }) =>
            {
                self.parts(&label, "->", &target)
            }
            Some(target) => {
                let (key, name) = (format!("{}/*", label.key), format!("*{}", label.name));
                let path = format!("(*{})", label.path);
                self.object(Label { key, depth: label.depth + 1, name, path }, &target);
            }
        }
    }

    fn parts(&mut self, whole: &Label, link: &str, object: &Object<'a>) {
        let depth = whole.depth + 1;
        for ((name, part), index) in object.parts().zip(0..) {
            if !self.has_room(&whole.key, depth, index, object.part_count()) {
                break;
            }
            let link = if name.is_empty() || name.starts_with('[') { "" } else { link };
            let (key, path) =
                (format!("{}/{index}", whole.key), format!("{}{link}{name}", whole.path));
            let name = if name.is_empty() { "(unnamed)".to_owned() } else { name };
            self.object(Label { key, depth, name, path }, &part);
        }
    }

    fn place<'o>(&self, object: &'o Object) -> &'o str {
        match object.address() {
            None => object.holder().unwrap_or_default(),
            Some(address) if object.is_scalar() && self.inspector.is_promoted(address) => {
                "register"
            }
            Some(STACK_START..) => "stack",
            Some(address) if (HEAP_START..HEAP_START + HEAP_LIMIT).contains(&address) => "heap",
            Some(_) => "static",
        }
    }

    fn heap(&mut self) {
        let blocks = self.targets.blocks().to_vec();
        let count = blocks.len() as u64;
        let bytes: u64 = blocks.iter().map(|block| block.end - block.start).sum();
        let over = if self.targets.has_all_blocks() { "" } else { "over " };
        let summary = format!(
            "{over}{} in {}",
            words::count(bytes as usize, "byte"),
            words::count(blocks.len(), "block")
        );
        if count == 0 || !self.heading("heap", "Heap", "", &summary, true) {
            return;
        }
        let typed = self.targets.typed_blocks();
        for (block, index) in blocks.into_iter().zip(0..) {
            if !self.has_room("heap", 1, index, count) {
                break;
            }
            let (size, path) = (block.end - block.start, format!("{:#x}", block.start));
            let (key, name) = (format!("heap/{path}"), format!("…{}", &path[path.len() - 5..]));
            let first = self.rows.len();
            match typed.get(&block.start) {
                Some(object) => self.object(Label { key, depth: 1, name, path }, object),
                None => {
                    let value = "type not known".to_owned();
                    self.rows.push(VariableRow {
                        key,
                        depth: 1,
                        name,
                        path,
                        value,
                        ..Default::default()
                    });
                }
            }
            self.rows[first].place = words::count(size as usize, "byte");
            self.rows[first].memory = Some((block.start, size));
        }
    }
}

fn excuse(reason: Unavailable) -> &'static str {
    match reason {
        Unavailable::OptimizedOut => "optimized out",
        Unavailable::NotYet => "not stored yet",
        Unavailable::Unmapped => "not in memory",
    }
}
