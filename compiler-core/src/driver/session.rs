//! What the page asks of the compiler. Every question names its document, so a session holds
//! nothing that cannot be made again: only the compilations of the last document that had no errors.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Code, Compilation, Debugger, Language, Options, Source, Stage};
use crate::explain::{self, LineReport, Listing, Problem, Switches, source_line};
use crate::ir;
use crate::opt::Level;
use crate::source::Span;
use crate::trace::Outcome;

#[derive(Default)]
pub struct Session {
    document: Option<Document>,
    builds: BTreeMap<(Level, Target), Build>,
}

type Build = Compilation<Product>;

enum Product {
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

/// One way of compiling and showing the document.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Column {
    pub level: Level,
    pub target: Target,
    pub switches: Switches,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    X86,
    Bytecode,
    Llvm,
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
            let unoptimized = Column { level: Level::O0, ..*column };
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

    fn with_build<T>(
        &mut self,
        document: &Document,
        &Column { level, target, .. }: &Column,
        read: impl FnOnce(&Build) -> T,
    ) -> T {
        let is_current = self.document.as_ref() == Some(document);
        if let Some(build) = self.builds.get(&(level, target)).filter(|_| is_current) {
            return read(build);
        }
        let options = Options { record: true, ..Options::at(level) };
        let build = document.with_source(|source| match target {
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
            *self = Session { document: Some(document.clone()), builds: BTreeMap::new() };
        }
        read(self.builds.entry((level, target)).or_insert(build))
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
    pub fn object_file(&self, column: Column) -> Option<Vec<u8>> {
        self.compile(&Options::at(column.level)).product.map(|code| code.elf())
    }

    /// What `-S` writes. None if there are errors.
    pub fn assembly_file(&self, column: Column) -> Option<String> {
        let (syntax, verbose_asm) = (column.switches.syntax(), column.switches.names);
        let options = Options { syntax, verbose_asm, ..Options::at(column.level) };
        self.with_source(|source| super::emit(source, Stage::Asm, &options)).product
    }

    /// A run that is about to start, or why there can be none. `now` is the time since 1970.
    pub fn debug(&self, level: Level, now: Duration) -> Result<Debugger, String> {
        let options = Options::at(level);
        let build = self.compile(&options);
        let code = build.product.ok_or("the program has errors")?;
        Debugger::new(build.sources, code, &options, now)
    }

    fn compile(&self, options: &Options) -> Compilation<Code> {
        self.with_source(|source| super::compile(source, options))
    }

    fn with_source<T>(&self, read: impl FnOnce(Source) -> T) -> T {
        let name = format!("main.{}", self.language.extension());
        read(Source { name: &name, text: &self.text, language: self.language })
    }
}
