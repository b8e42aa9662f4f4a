//! What the page asks of the compiler. Every question names its document, so a session holds
//! nothing that cannot be made again: only the compilations of the last document that had no errors.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Author, Code, Column, Compilation, Compiler, Document, Language, Options, Target};
use crate::explain::{self, LineReport, Listing, Problem, source_line};
use crate::ir;
use crate::opt::{Level, PassId};
use crate::source::{MAX_SOURCE_BYTES, Span};
use crate::trace::{Outcome, Remark};

pub struct Session {
    make: fn(&Document, &Column, &Options) -> Build,
    document: Option<Document>,
    /// The oldest first.
    builds: Vec<(Column, Build)>,
}

/// Four columns, each with its unoptimized twin.
const MOST_BUILDS: usize = 8;

pub(super) type Build = Compilation<Product>;

pub(super) enum Product {
    MachineCode(Box<Code>),
    Text(ir::Listing),
}

/// What there is to choose from.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    pub languages: &'static [Language],
    pub levels: &'static [Level],
    pub max_source_bytes: usize,
}

pub const CATALOG: Catalog =
    Catalog { languages: Language::ALL, levels: &Level::ALL, max_source_bytes: MAX_SOURCE_BYTES };

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Comparison {
    pub problems: Vec<Problem>,
    /// None if there are errors.
    pub output: Option<Output>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Output {
    /// One for each column.
    pub listings: Vec<Listing>,
    /// The source lines that have code in some column, in order.
    pub lines: Vec<LineMark>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct LineMark {
    pub line: u32,
    /// The first column in which the passes have left nothing of it.
    pub gone_in: Option<usize>,
}

impl Default for Session {
    fn default() -> Session {
        Session { make: any_code, document: None, builds: Vec::new() }
    }
}

fn any_code(document: &Document, column: &Column, options: &Options) -> Build {
    document.with_source(|source| match document.target_of(column) {
        Target::X86 => document.machine_code(column, options).map(Product::from),
        Target::Bytecode => super::bytecode_listing(source, options).map(Product::Text),
        Target::Llvm => super::llvm_listing(source, options).map(Product::Text),
    })
}

fn generated_x86(document: &Document, column: &Column, options: &Options) -> Build {
    assert!(document.why_unexplained(column).is_none() && column.target == Target::X86);
    let compile = |source: super::Source| Compiler::run(source, options, Compiler::generated_code);
    document.with_source(compile).map(Product::from)
}

impl Session {
    /// One that takes only columns of x86-64 that toyc compiles. A program with no other session
    /// links neither the assembler nor the other targets.
    pub fn for_generated_x86() -> Session {
        Session { make: generated_x86, document: None, builds: Vec::new() }
    }

    pub fn compare(&mut self, document: &Document, columns: &[Column]) -> Comparison {
        let mut comparison = self.check(document, columns);
        if let Some(output) = &mut comparison.output {
            for (index, column) in columns.iter().enumerate() {
                let listing = self.listing(document, column);
                output.listings.push(match columns[..index].last() {
                    Some(left) if column.diff && listing.refusal.is_none() => {
                        self.diff(document, left, column, listing)
                    }
                    _ => listing,
                });
            }
        }
        comparison
    }

    /// A comparison without its listings.
    pub fn check(&mut self, document: &Document, columns: &[Column]) -> Comparison {
        let mut problems = Vec::new();
        let mut fates = Vec::new();
        for column in columns {
            let own = Column { author: Author::Toyc, assembly: String::new(), ..column.clone() };
            let fate = self.with_build(document, &own, |build| {
                problems = explain::problems(&build.diagnostics, &build.sources);
                LineFates::of(build)
            });
            let Some(fate) = fate else { return Comparison { problems, output: None } };
            fates.push(match column.author {
                _ if column.options().is_err() => LineFates::default(),
                Author::Toyc => fate,
                _ => self.with_build(document, column, LineFates::of).unwrap_or_default(),
            });
        }
        let lines: BTreeSet<u32> = fates.iter().flat_map(|it| &it.kept).copied().collect();
        let mark = |line| LineMark { line, gone_in: fates.iter().position(|it| it.lost(line)) };
        let lines = lines.into_iter().map(mark).collect();
        Comparison { problems, output: Some(Output { listings: Vec::new(), lines }) }
    }

    /// A column's own rows: those of its chosen functions, and none that a diff would put in.
    pub fn listing(&mut self, document: &Document, column: &Column) -> Listing {
        if let Err(error) = column.options() {
            return Listing::refused(error.to_string());
        }
        let listing = self.with_build(document, column, |build| match &build.product {
            Some(Product::MachineCode(code)) => code.listing(&build.sources, column.switches),
            Some(Product::Text(text)) => Listing::of_text(text, &build.sources),
            None => Listing::refused(build.refusal(column)),
        });
        listing.only(&column.functions)
    }

    /// The left column's code is shown the way that `column` shows its own.
    fn diff(
        &mut self,
        document: &Document,
        left: &Column,
        column: &Column,
        new: Listing,
    ) -> Listing {
        let Column { target, switches, .. } = *column;
        let left = Column { target, switches, functions: column.functions.clone(), ..left.clone() };
        let old = self.listing(document, &left);
        if old.refusal.is_some() { old } else { new.against(&old) }
    }

    /// What became of a line in each column.
    pub fn report_line(
        &mut self,
        document: &Document,
        columns: &[Column],
        line: u32,
    ) -> Vec<LineReport> {
        let count = |build: &Build| {
            let spans = build.product.iter().flat_map(Product::spans);
            spans.filter(|&span| source_line(&build.sources, span) == Some(line)).count()
        };
        let report = |column: &Column| {
            if let Err(error) = column.options() {
                return LineReport { note: Some(error.to_string()), ..LineReport::default() };
            }
            let (instructions, report) = self.with_build(document, column, |build| {
                let Compilation { trace, sources, .. } = build;
                (count(build), LineReport::of_line(line, &trace.remarks, sources))
            });
            if let note @ Some(_) = document.why_unexplained(column) {
                return LineReport { instructions, note, ..report };
            }
            report.with_count(instructions, || {
                self.with_build(document, &Column { level: Level::O0, ..column.clone() }, count)
            })
        };
        columns.iter().map(report).collect()
    }

    /// The rewrites behind one of [`Self::listing`]'s rows. None if it is no instruction.
    pub fn report_row(
        &mut self,
        document: &Document,
        column: &Column,
        row: usize,
    ) -> Option<LineReport> {
        let row = self.listing(document, column).rows.into_iter().nth(row)?;
        let (function, origin) = (row.function?, row.origin?);
        let report = self.with_build(document, column, |Compilation { trace, sources, .. }| {
            LineReport::of_instruction(&function, origin, trace, sources)
        });
        Some(LineReport { note: document.why_unexplained(column).or(report.note), ..report })
    }

    /// Flags that are in error count for nothing here.
    pub(super) fn with_build<T>(
        &mut self,
        document: &Document,
        column: &Column,
        read: impl FnOnce(&Build) -> T,
    ) -> T {
        let is_current = self.document.as_ref() == Some(document);
        let recipe = column.recipe();
        if let Some((_, build)) = self.builds.iter().find(|it| is_current && it.0 == recipe) {
            return read(build);
        }
        let options = Options { record: true, ..column.options().unwrap_or_default() };
        let build = (self.make)(document, column, &options);
        if build.product.is_none() {
            return read(&build);
        }
        if !is_current {
            self.document = Some(document.clone());
            self.builds.clear();
        }
        if self.builds.len() == MOST_BUILDS {
            self.builds.remove(0);
        }
        let answer = read(&build);
        self.builds.push((recipe, build));
        answer
    }
}

/// What one build made of the source's lines.
#[derive(Default)]
struct LineFates {
    kept: BTreeSet<u32>,
    rewritten: BTreeSet<u32>,
}

impl LineFates {
    fn of(Compilation { product, trace, sources, .. }: &Build) -> Option<LineFates> {
        // These also touch the lines of a function's head and of closing braces, which no one misses.
        let chores = [PassId::Ssa, PassId::Cfg, PassId::Regalloc, PassId::OmitFramePointer];
        let is_rewrite = |it: &&Remark| {
            it.outcome != Outcome::Refused && chores.iter().all(|id| id.pass().name != it.pass)
        };
        let rewritten = trace.remarks.iter().filter(is_rewrite).map(|it| it.origin.span).collect();
        let [kept, rewritten] = [product.as_ref()?.spans(), rewritten]
            .map(|spans| spans.into_iter().filter_map(|span| source_line(sources, span)).collect());
        Some(LineFates { kept, rewritten })
    }

    fn lost(&self, line: u32) -> bool {
        self.rewritten.contains(&line) && !self.kept.contains(&line)
    }
}

impl From<Code> for Product {
    fn from(code: Code) -> Product {
        Product::MachineCode(Box::new(code))
    }
}

impl Product {
    /// Where each instruction comes from.
    fn spans(&self) -> Vec<Span> {
        match self {
            Product::MachineCode(code) => {
                let instructions = code.assembly.functions.iter().flat_map(|it| it.instructions());
                instructions.map(|instruction| instruction.origin.span).collect()
            }
            Product::Text(text) => {
                text.lines.iter().filter_map(explain::instruction_span).collect()
            }
        }
    }
}

impl<T> Compilation<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Compilation<U> {
        let Compilation { sources, diagnostics, trace, product } = self;
        Compilation { sources, diagnostics, trace, product: product.map(change) }
    }
}
