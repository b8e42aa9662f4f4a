//! What the page asks of the compiler. Every question names its document, so a session holds
//! nothing that cannot be made again: only the compilations of the last document that had no errors.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Code, Column, Compilation, Debugger, Language, Options, Source, Stage, Target};
use crate::explain::{self, LineReport, Listing, Problem, source_line};
use crate::ir;
use crate::opt::Level;
use crate::source::Span;
use crate::trace::Outcome;

#[derive(Default)]
pub struct Session {
    document: Option<Document>,
    /// The oldest first.
    builds: Vec<(Column, Build)>,
}

/// Four columns, each with its unoptimized twin.
const MOST_BUILDS: usize = 8;

type Build = Compilation<Product>;

pub(super) enum Product {
    MachineCode(Box<Code>),
    Text(ir::Listing),
}

/// The text in the editor.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "Source"))]
pub struct Document {
    pub language: Language,
    pub text: String,
}

/// What there is to choose from.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Catalog {
    pub languages: &'static [Language],
    pub levels: &'static [Level],
}

pub const CATALOG: Catalog = Catalog { languages: Language::ALL, levels: &Level::ALL };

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
    /// The lowest level shown at which the passes have left nothing of it.
    pub gone_at: Option<Level>,
}

impl Session {
    pub fn compare(&mut self, document: &Document, columns: &[Column]) -> Comparison {
        let mut problems = Vec::new();
        let mut listings = Vec::new();
        for column in columns {
            if let Err(error) = column.options() {
                listings.push(Listing { refusal: Some(error.to_string()), ..Listing::default() });
                continue;
            }
            let listing = self.with_build(document, column, |build| {
                problems = explain::problems(&build.diagnostics, &build.sources);
                Some(match build.product.as_ref()? {
                    Product::MachineCode(code) => code.listing(&build.sources, column.switches),
                    Product::Text(text) => Listing::of_text(text, &build.sources),
                })
            });
            let Some(listing) = listing else { return Comparison { problems, output: None } };
            listings.push(listing);
        }
        let lines = self.line_marks(document, columns, &listings);
        Comparison { problems, output: Some(Output { listings, lines }) }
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
            let unoptimized = Column { target: column.target, ..Column::default() };
            let unoptimized = self.with_build(document, &unoptimized, count);
            self.with_build(document, column, |build| {
                let Compilation { trace, sources, .. } = build;
                LineReport::new(line, count(build), unoptimized, &trace.remarks, sources)
            })
        };
        columns.iter().map(report).collect()
    }

    fn line_marks(
        &mut self,
        document: &Document,
        columns: &[Column],
        listings: &[Listing],
    ) -> Vec<LineMark> {
        let mut kept = BTreeSet::new();
        let mut changed = BTreeSet::new();
        for (column, listing) in columns.iter().zip(listings) {
            kept.extend(listing.lines().map(|line| (line, column.level)));
            self.with_build(document, column, |build| {
                let changes =
                    build.trace.remarks.iter().filter(|it| it.outcome != Outcome::Refused);
                let lines = changes.filter_map(|it| source_line(&build.sources, it.origin.span));
                changed.extend(lines.map(|line| (line, column.level)));
            });
        }
        let lines: BTreeSet<u32> = kept.iter().map(|&(line, _)| line).collect();
        let is_gone = |place| changed.contains(&place) && !kept.contains(&place);
        let gone_at = |line| Level::ALL.into_iter().find(|&level| is_gone((line, level)));
        lines.into_iter().map(|line| LineMark { line, gone_at: gone_at(line) }).collect()
    }

    pub(super) fn with_build<T>(
        &mut self,
        document: &Document,
        column: &Column,
        read: impl FnOnce(&Build) -> T,
    ) -> T {
        let is_current = self.document.as_ref() == Some(document);
        let recipe = Column { switches: Default::default(), ..column.clone() };
        if let Some((_, build)) = self.builds.iter().find(|it| is_current && it.0 == recipe) {
            return read(build);
        }
        let options = Options { record: true, ..column.options().unwrap_or_default() };
        let build = document.with_source(|source| match column.target {
            Target::X86 => {
                super::compile(source, &options).map(|code| Product::MachineCode(code.into()))
            }
            Target::Bytecode => super::bytecode_listing(source, &options).map(Product::Text),
            Target::Llvm => super::llvm_listing(source, &options).map(Product::Text),
        });
        if build.product.is_none() {
            return read(&build);
        }
        if !is_current {
            *self = Session { document: Some(document.clone()), builds: Vec::new() };
        }
        if self.builds.len() == MOST_BUILDS {
            self.builds.remove(0);
        }
        let answer = read(&build);
        self.builds.push((recipe, build));
        answer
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

impl Document {
    /// What `-c` writes. None if there are errors.
    pub fn object_file(&self, column: &Column) -> Option<Vec<u8>> {
        self.compile(&column.options().ok()?).product.map(|code| code.elf())
    }

    /// What `-S` writes. None if there are errors.
    pub fn assembly_file(&self, column: &Column) -> Option<String> {
        let options = Options { verbose_asm: column.switches.names, ..column.options().ok()? };
        self.with_source(|source| super::emit(source, Stage::Asm, &options)).product
    }

    /// A run that is about to start, or why there can be none. `now` is the time since 1970.
    pub fn debug(&self, level: Level, now: Duration) -> Result<Debugger, String> {
        let options = Options::at(level);
        let build = self.compile(&options);
        let code = build.product.ok_or("the program has errors")?;
        Debugger::new(build.sources, code, &options, now)
    }

    pub(super) fn compile(&self, options: &Options) -> Compilation<Code> {
        self.with_source(|source| super::compile(source, options))
    }

    pub(super) fn with_source<T>(&self, read: impl FnOnce(Source) -> T) -> T {
        let name = format!("main.{}", self.language.extension());
        read(Source { name: &name, text: &self.text, language: self.language })
    }
}
