//! The assembly file, for GNU as, in either syntax. It is made as a list of lines that know what
//! they are, so that a listing can show the very same text with bytes and colours.

mod data;
mod instruction;
mod names;
mod written;

use std::fmt::Write;

use iced_x86::Formatter;

use super::assembly::{Assembly, Cfi, FunctionCode, Instruction, Line};
use crate::ir::{Linkage, Symbol};
use crate::source::SourceMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Att,
    Intel,
}

#[derive(Clone, Debug)]
pub enum TextLine {
    /// Without its colon.
    Label(String),
    /// Bookkeeping for the assembler and the linker.
    Directive(String),
    /// The contents of a variable, a constant or a jump table.
    Data(String),
    /// `function` and `line` index [`Assembly::functions`] and [`FunctionCode::lines`].
    Instruction { text: String, function: usize, line: usize },
}

pub struct AssemblyPrinter<'a> {
    assembly: &'a Assembly,
    syntax: Syntax,
    formatter: Box<dyn Formatter>,
    lines: Vec<TextLine>,
}

impl<'a> AssemblyPrinter<'a> {
    pub fn new(assembly: &'a Assembly, syntax: Syntax) -> Self {
        AssemblyPrinter {
            assembly,
            syntax,
            formatter: instruction::formatter(syntax),
            lines: Vec::new(),
        }
    }

    /// The whole file. With `sources`, as for `-fverbose-asm`, comments give each source line
    /// before its code, and the variables in each instruction.
    pub fn text(mut self, sources: Option<&SourceMap>) -> String {
        let mut text = String::new();
        let mut last_line = None;
        for line in self.lines() {
            let _ = match (line, sources) {
                (TextLine::Label(label), _) => writeln!(text, "{label}:"),
                (TextLine::Instruction { text: code, function, line }, Some(sources))
                    if let Line::Instruction(instruction) =
                        &self.assembly.functions[function].lines[line] =>
                {
                    let span = instruction.origin.span;
                    let place = (sources.file_at(span.start), sources.line(span));
                    if span.start < span.end && last_line.replace(place) != Some(place) {
                        let source = as_comment(sources.file(place.0).line_text(place.1));
                        let _ = writeln!(text, "# {}: {source}", place.1);
                    }
                    match self.variables(instruction) {
                        Some(names) => writeln!(text, "\t{code:<39} # {names}"),
                        None => writeln!(text, "\t{code}"),
                    }
                }
                (
                    TextLine::Directive(it)
                    | TextLine::Data(it)
                    | TextLine::Instruction { text: it, .. },
                    _,
                ) => {
                    writeln!(text, "\t{it}")
                }
            };
        }
        text
    }

    pub fn lines(&mut self) -> Vec<TextLine> {
        if let Some(written) = &self.assembly.written {
            return self.written_lines(written);
        }
        if self.syntax == Syntax::Intel {
            self.declare_aliases();
            self.directive(".intel_syntax noprefix");
        }
        self.directive(".text");
        let assembly = self.assembly;
        for (index, function) in assembly.functions.iter().enumerate() {
            self.function(index, function);
        }
        self.all_data();
        self.directive(".section .note.GNU-stack,\"\",@progbits");
        std::mem::take(&mut self.lines)
    }

    /// The variables in an instruction's operands, in the order in which this syntax has those.
    pub fn variables(&self, instruction: &Instruction) -> Option<String> {
        let mut names: Vec<&str> = instruction.names.iter().flatten().map(|name| &**name).collect();
        if self.syntax == Syntax::Att {
            names.reverse();
        }
        names.dedup();
        (!names.is_empty()).then(|| names.join(", "))
    }

    fn function(&mut self, index: usize, function: &FunctionCode) {
        self.open_symbol(function.symbol, "function", function.align);
        self.directive(".cfi_startproc");
        for (position, line) in function.lines.iter().enumerate() {
            let line = match line {
                Line::Label(label) => TextLine::Label(label.to_string()),
                Line::Align(boundary) => TextLine::Directive(align_directive(*boundary)),
                Line::Cfi(cfi) => TextLine::Directive(cfi_directive(*cfi)),
                Line::Instruction(instruction) => TextLine::Instruction {
                    text: self.instruction(instruction),
                    function: index,
                    line: position,
                },
            };
            self.lines.push(line);
        }
        self.directive(".cfi_endproc");
        let (name, value) = (self.name(function.symbol), self.in_expression(function.symbol));
        self.directive(format!(".size {name}, .-{value}"));
    }

    fn open_symbol(&mut self, symbol: Symbol, kind: &str, align: u32) {
        let name = self.name(symbol);
        if align > 1 {
            self.directive(align_directive(align));
        }
        if self.assembly.symbols[symbol].linkage == Linkage::Exported {
            self.directive(format!(".globl {name}"));
        }
        if !name.starts_with(".L") {
            self.directive(format!(".type {name}, @{kind}"));
        }
        self.lines.push(TextLine::Label(name.to_owned()));
    }

    fn directive(&mut self, text: impl Into<String>) {
        self.lines.push(TextLine::Directive(text.into()));
    }
}

fn align_directive(boundary: u32) -> String {
    format!(".p2align {}", boundary.ilog2())
}

fn cfi_directive(cfi: Cfi) -> String {
    match cfi {
        Cfi::Define { register, offset } => format!(".cfi_def_cfa {register}, {offset}"),
        Cfi::DefineOffset(offset) => format!(".cfi_def_cfa_offset {offset}"),
        Cfi::DefineRegister(register) => format!(".cfi_def_cfa_register {register}"),
        Cfi::SavedAt { register, offset } => format!(".cfi_offset {register}, {offset}"),
        Cfi::RememberState => ".cfi_remember_state".to_owned(),
        Cfi::RestoreState => ".cfi_restore_state".to_owned(),
    }
}

/// Source text that stays on its line, and is short enough to repeat.
fn as_comment(source: &str) -> String {
    const MAX_CHARACTERS: usize = 120;
    let printable = |character: char| if character.is_control() { ' ' } else { character };
    source.chars().take(MAX_CHARACTERS).map(printable).collect()
}
