//! What can be read off a function's machine code.

use std::collections::BTreeSet;

use cranelift_entity::EntitySet;
use iced_x86::FlowControl;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::homes::{self, OffStack, Stack};
use super::{Build, Size, Specimen, quoted};
use crate::explain::rows::source_line;
use crate::ir::{Linkage, Origin, Symbol};
use crate::x86::{
    Assembly, AssemblyPrinter, FunctionCode, Instruction, Line, Reference, Syntax, TextLine,
};

/// One function's machine code.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Body {
    pub instructions: u64,
    pub bytes: u64,
    /// How many of its instructions ran, in all. None if nothing was run.
    pub executed: Option<u64>,
    /// One for each call in the code.
    pub calls: Vec<String>,
    /// None where there are no records.
    pub stack: Option<Stack>,
    pub off_stack: OffStack,
    /// The functions that have had a call of it inlined.
    pub inlined_into: Vec<String>,
    pub listing: Vec<ListingLine>,
    /// Its place among the functions of the assembly.
    #[serde(skip)]
    pub index: usize,
    /// The source lines that its instructions come from.
    #[serde(skip)]
    pub lines: BTreeSet<u32>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListingLine {
    pub text: String,
    pub is_label: bool,
    pub line: Option<u32>,
    pub variables: Option<String>,
}

/// By the symbol of their function.
#[derive(Default)]
pub struct Bodies(FxHashMap<String, Body>);

impl Bodies {
    pub fn of(specimen: &Specimen, syntax: Syntax) -> Bodies {
        let Some(build) = &specimen.build else { return Bodies::default() };
        let mut bodies: FxHashMap<String, Body> = FxHashMap::default();
        let mut defined = EntitySet::new();
        defined.extend(build.assembly.functions.iter().map(|function| function.symbol));
        let functions = build.assembly.functions.iter().zip(listings(build, syntax));
        for (index, (function, mut listing)) in functions.enumerate() {
            let symbol = &build.assembly.symbols[function.symbol].name;
            // gcc names a function's parts and copies `f.cold`, `f.constprop.0` and so on.
            let owner = match specimen.version.compiler {
                Some(_) => symbol.split('.').next().unwrap_or(symbol),
                None => symbol,
            };
            if owner != symbol {
                listing.insert(0, ListingLine::label(symbol.clone()));
            }
            let body = bodies.entry(owner.to_owned()).or_default();
            body.listing.extend(listing);
            let calls = function.instructions().map(|it| callee(it, &build.assembly, &defined));
            body.calls.extend(calls.flatten());
            body.add(build, index, specimen.version.run.is_some());
        }
        for function in &build.assembly.functions {
            for call in function.inlined_calls.values().filter(|it| it.symbol != function.symbol) {
                if let Some(callee) = bodies.get_mut(&build.assembly.symbols[call.symbol].name)
                    && callee.inlined_into.last() != Some(&function.name)
                {
                    callee.inlined_into.push(function.name.clone());
                }
            }
        }
        Bodies(bodies)
    }

    pub fn get(&self, symbol: &str) -> Option<&Body> {
        self.0.get(symbol)
    }

    pub fn size(&self) -> Size {
        let instructions = self.0.values().map(|body| body.instructions).sum();
        Size { instructions, bytes: self.0.values().map(|body| body.bytes).sum() }
    }
}

impl Body {
    fn add(&mut self, build: &Build, index: usize, was_run: bool) {
        let (function, ranges) = (&build.assembly.functions[index], &build.encoded.lines[index]);
        let start = ranges.first().map_or(0, |range| u64::from(range.start));
        let end = ranges.last().map_or(0, |range| u64::from(range.end));
        let ran = &build.profile[build.profile.partition_point(|&(offset, _)| offset < start)..];
        let executed: u64 = ran.iter().take_while(|it| it.0 < end).map(|it| it.1).sum();
        self.index = index;
        self.instructions += function.instructions().count() as u64;
        self.bytes += end - start;
        self.executed = was_run.then(|| self.executed.unwrap_or(0) + executed);
        if build.records.is_some() {
            let (stack, off_stack) = homes::of(function, &build.assembly);
            (self.stack, self.off_stack) = (Some(stack), off_stack);
            self.lines = own_lines(function, build).collect();
        }
    }

    /// Whether the two have the same instructions, whatever their labels are called.
    pub fn is_same_as(&self, other: &Body) -> bool {
        self.without_names() == other.without_names()
    }

    fn without_names(&self) -> Vec<String> {
        let mut numbers = FxHashMap::default();
        let words = self.listing.iter().flat_map(|line| line.text.split([' ', '(', '+', ']']));
        let renamed = words.map(|word| {
            let next = numbers.len();
            match word.starts_with(".L") && !word.starts_with(".LC") {
                true => format!(".L{}", numbers.entry(word).or_insert(next)),
                false => word.to_owned(),
            }
        });
        renamed.collect()
    }
}

impl ListingLine {
    fn label(text: String) -> ListingLine {
        ListingLine { text, is_label: true, line: None, variables: None }
    }
}

/// One for each function.
fn listings(build: &Build, syntax: Syntax) -> Vec<Vec<ListingLine>> {
    let functions = &build.assembly.functions;
    let mut listings = vec![Vec::new(); functions.len()];
    let mut printer = AssemblyPrinter::new(&build.assembly, syntax);
    let mut labels = Vec::new();
    for line in printer.lines() {
        match line {
            TextLine::Label(label) => labels.push(ListingLine::label(label)),
            TextLine::Data(_) => labels.clear(),
            TextLine::Directive(_) => {}
            TextLine::Instruction { text, function, line } => {
                let Line::Instruction(instruction) = &functions[function].lines[line] else {
                    continue;
                };
                let line = source_line(&build.sources, instruction.origin.span);
                let (line, variables) =
                    (line.filter(|_| build.records.is_some()), printer.variables(instruction));
                listings[function].append(&mut labels);
                listings[function].push(ListingLine { text, is_label: false, line, variables });
            }
        }
    }
    listings.iter_mut().for_each(drop_opening_labels);
    listings
}

/// The function's own name goes, and so do the markers that other compilers put before its code.
fn drop_opening_labels(listing: &mut Vec<ListingLine>) {
    let code = listing.split_off(listing.iter().take_while(|line| line.is_label).count());
    let is_used = |label: &str| code.iter().any(|it| !it.is_label && it.text.ends_with(label));
    listing.retain(|label| label.text.starts_with(".L") && is_used(&label.text));
    listing.extend(code);
}

/// `functions` has those of this file.
fn callee(
    instruction: &Instruction,
    assembly: &Assembly,
    functions: &EntitySet<Symbol>,
) -> Option<String> {
    let target = match instruction.reference {
        Some(Reference::Symbol { symbol, .. }) => Some((symbol, &assembly.symbols[symbol])),
        _ => None,
    };
    match instruction.code.flow_control() {
        FlowControl::Call => target.map(|(_, data)| quoted(&data.name)),
        FlowControl::IndirectCall => Some("through a pointer".to_owned()),
        FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch => target
            .filter(|&(symbol, data)| {
                functions.contains(symbol) || data.linkage == Linkage::Imported
            })
            .map(|(_, data)| format!("{} (by a jump)", quoted(&data.name))),
        _ => None,
    }
}

/// Inlined code counts for the line of the call.
fn own_lines(function: &FunctionCode, build: &Build) -> impl Iterator<Item = u32> {
    let caller = |origin: &Origin| Some(function.inlined_calls[origin.inlined.expand()?].call);
    let outermost = move |it: &Instruction| std::iter::successors(Some(it.origin), caller).last();
    let origins = function.instructions().filter_map(outermost);
    origins.filter_map(|origin| source_line(&build.sources, origin.span))
}
