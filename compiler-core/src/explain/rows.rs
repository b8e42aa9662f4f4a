//! A compilation's code as the rows of a column in the page, each tied to its source line.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bytes::hex_bytes;
use crate::abi::object::SectionKind;
use crate::ir::{self, ListingLine, Origin};
use crate::source::{SourceMap, Span};
use crate::x86::{Assembly, AssemblyPrinter, Encoded, Line, Region, Syntax, TextLine};

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Listing {
    pub rows: Vec<Row>,
    pub instructions: usize,
    /// The size of the machine code, where there is any.
    pub bytes: Option<usize>,
    /// All that there are to choose from.
    pub functions: Vec<String>,
    /// Why there is no code, although the source has no errors.
    pub refusal: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Row {
    pub kind: RowKind,
    /// What stands before the mnemonic of an instruction in LLVM IR: `%name = `.
    pub result: Option<String>,
    /// For an instruction, its mnemonic.
    pub text: String,
    pub operands: Option<String>,
    pub line: Option<u32>,
    pub part: Option<Part>,
    pub bytes: Option<String>,
    /// The source variables in its operands.
    pub names: Option<String>,
    /// Where in the text section it lies.
    #[serde(skip)]
    pub offset: Option<u32>,
    /// How many bytes it takes there.
    #[serde(skip)]
    pub size: u8,
    /// The function that an instruction is in, and what it was made from.
    #[serde(skip)]
    pub function: Option<Arc<str>>,
    #[serde(skip)]
    pub origin: Option<Origin>,
    /// In a diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub change: Option<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum Change {
    Added,
    Removed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum RowKind {
    /// The start of a function or of a variable.
    Heading,
    Label,
    Directive,
    Data,
    #[default]
    Instruction,
}

/// The part of its function that an instruction is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum Part {
    Prologue,
    Body,
    Epilogue,
}

/// What a listing of x86-64 shows, and how.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Switches {
    pub bytes: bool,
    pub names: bool,
    pub directives: bool,
    pub intel: bool,
}

impl Switches {
    pub fn syntax(self) -> Syntax {
        if self.intel { Syntax::Intel } else { Syntax::Att }
    }
}

impl Listing {
    pub fn of_machine_code(
        assembly: &Assembly,
        encoded: &Encoded,
        sources: &SourceMap,
        switches: Switches,
    ) -> Listing {
        let section = &encoded.object[SectionKind::Text].bytes;
        let mut printer = AssemblyPrinter::new(assembly, switches.syntax());
        let names: Vec<Arc<str>> =
            assembly.functions.iter().map(|it| Arc::from(&*it.name)).collect();
        let rows = printer.lines().into_iter().filter_map(|line| match line {
            TextLine::Label(label) => {
                let kind = if label.starts_with(".L") { RowKind::Label } else { RowKind::Heading };
                Some(Row::new(kind, label + ":"))
            }
            TextLine::Directive(text) => {
                switches.directives.then(|| Row::new(RowKind::Directive, text))
            }
            TextLine::Data(text) => Some(Row::new(RowKind::Data, text)),
            TextLine::Instruction { text, function, line } => {
                let Line::Instruction(instruction) = &assembly.functions[function].lines[line]
                else {
                    return None;
                };
                let range = &encoded.lines[function][line];
                let bytes = &section[range.start as usize..range.end as usize];
                Some(Row {
                    line: source_line(sources, instruction.origin.span),
                    // Nothing says where a prologue ends in code that was assembled.
                    part: assembly.written.is_none().then(|| instruction.region.into()),
                    bytes: switches.bytes.then(|| hex_bytes(bytes)),
                    names: switches.names.then(|| printer.variables(instruction)).flatten(),
                    offset: Some(range.start),
                    size: bytes.len() as u8,
                    function: Some(names[function].clone()),
                    origin: Some(instruction.origin),
                    ..Row::instruction(&text)
                })
            }
        });
        Listing::new(rows.collect(), Some(section.len()))
    }

    /// Stack bytecode or LLVM IR.
    pub fn of_text(listing: &ir::Listing, sources: &SourceMap) -> Listing {
        let mut function = &None;
        let rows = listing.lines.iter().filter(|line| !line.text.is_empty()).map(|line| {
            let is_first = std::mem::replace(&mut function, &line.function) != &line.function;
            let text = line.text.clone();
            match instruction_span(line) {
                Some(span) => Row {
                    line: source_line(sources, span),
                    function: line.function.clone(),
                    origin: line.origin,
                    ..Row::instruction(text.trim_start())
                },
                None if is_first && function.is_some() => Row::new(RowKind::Heading, text),
                None if text.ends_with(':') => Row::new(RowKind::Label, text),
                None => Row::new(RowKind::Data, text),
            }
        });
        Listing::new(rows.collect(), None)
    }

    pub fn refused(reason: String) -> Listing {
        Listing { refusal: Some(reason), ..Listing::default() }
    }

    pub(super) fn new(rows: Vec<Row>, bytes: Option<usize>) -> Listing {
        let instructions = rows.iter().filter(|row| row.kind == RowKind::Instruction).count();
        let mut functions: Vec<&str> =
            rows.iter().filter_map(|row| row.function.as_deref()).collect();
        functions.dedup();
        let functions = functions.into_iter().map(str::to_owned).collect();
        Listing { rows, instructions, bytes, functions, refusal: None }
    }
}

impl Row {
    fn new(kind: RowKind, text: String) -> Row {
        Row { kind, text, ..Row::default() }
    }

    fn instruction(text: &str) -> Row {
        let result = text.starts_with('%').then(|| text.find(" = ")).flatten();
        let (result, text) = text.split_at(result.map_or(0, |at| at + " = ".len()));
        let result = (!result.is_empty()).then(|| result.to_owned());
        let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
        let operands = Some(operands.trim_start().to_owned());
        Row { result, operands, ..Row::new(RowKind::Instruction, mnemonic.to_owned()) }
    }

    /// Its text alone, in one piece.
    pub(super) fn code(&self) -> String {
        let [result, operands] =
            [&self.result, &self.operands].map(|it| it.as_deref().unwrap_or(""));
        format!("{result}{} {operands}", self.text)
    }
}

impl From<Region> for Part {
    fn from(region: Region) -> Part {
        match region {
            Region::Prologue => Part::Prologue,
            Region::Body => Part::Body,
            Region::Epilogue => Part::Epilogue,
        }
    }
}

/// Where a line of stack bytecode or LLVM IR comes from, if it is an instruction.
pub fn instruction_span(line: &ListingLine) -> Option<Span> {
    line.origin.filter(|_| line.text.starts_with(' ')).map(|origin| origin.span)
}

/// The line of the user's file that code comes from. None for code that no text stands for, such
/// as the prologue of Toy's main program, and for code from a header.
pub fn source_line(sources: &SourceMap, span: Span) -> Option<u32> {
    user_line(sources, span.start).filter(|_| span.start < span.end)
}

/// The user's file is the first of a compilation.
pub(super) fn user_line(sources: &SourceMap, position: u32) -> Option<u32> {
    let (_, file) = sources.files().next()?;
    (position <= file.span().end).then(|| file.line_at(position))
}
