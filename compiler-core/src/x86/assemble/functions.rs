//! Describes assembled code as an [`Assembly`]: functions, their instructions, and the text.
//!
//! Only labels show where a function starts. One does if it is declared a function, is global or is
//! called; and so does any other named label, unless it seems to be there for jumps.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use iced_x86::{Decoder, DecoderOptions, OpKind};

use super::Written;
use super::layout::Layout;
use super::object::ObjectWriter;
use super::parse::{self, Content, Section, Unit};
use super::symbols::{Entry, Meaning, Place};
use crate::abi::object::SectionKind;
use crate::ir::{Linkage, Symbol, SymbolData, SymbolKind};
use crate::source::{SourceFile, Span};
use crate::x86::{
    Assembly, Frame, FunctionCode, Instruction, Line, Reference, Region, Syntax, TextLine,
};

/// Also gives the bytes of each function's lines, and sets the sizes of the object's symbols.
pub fn describe(
    unit: &Unit,
    layout: &Layout,
    object: &mut ObjectWriter,
    compiled_from: Option<&SourceFile>,
) -> (Assembly, Vec<Vec<Range<u32>>>) {
    let starts_function = function_starts(unit, object);
    let symbols = unit.symbols.entries.iter().map(|(symbol, entry)| SymbolData {
        name: entry.name.to_owned(),
        kind: if starts_function[symbol] { SymbolKind::Function } else { SymbolKind::Data },
        linkage: match entry.meaning {
            Meaning::Undefined => Linkage::Imported,
            _ if entry.is_global => Linkage::Exported,
            _ => Linkage::Local,
        },
    });
    let mut describer = Describer {
        unit,
        layout,
        object,
        compiled_from,
        assembly: Assembly::new(symbols.collect(), Vec::new()),
        starts_function,
        ranges: Vec::new(),
        text: Vec::new(),
        syntaxes: Vec::new(),
    };
    for kind in SectionKind::ALL {
        let sections = unit.sections.iter().enumerate();
        for (index, section) in sections.filter(|(_, section)| section.kind == Some(kind)) {
            describer.section(index, section);
        }
    }
    let Describer { mut assembly, ranges, text, syntaxes, .. } = describer;
    let syntax = if let [only] = syntaxes[..] { Some(only) } else { None };
    assembly.written = Some(Written { lines: text, syntax });
    (assembly, ranges)
}

fn function_starts(unit: &Unit, object: &ObjectWriter) -> SecondaryMap<Symbol, bool> {
    let (mut is_called, mut is_jumped_to) =
        (SecondaryMap::<_, bool>::new(), SecondaryMap::<_, bool>::new());
    for (&offset, mentions) in &object.mentions {
        if let Some(Reference::Symbol { symbol, .. }) = mentions.address {
            let code = decode(object, offset);
            is_called[symbol] |= code.is_call_near();
            is_jumped_to[symbol] |= code.op0_kind() == OpKind::NearBranch64;
        }
    }
    let is_code = |entry: &Entry| {
        entry.place().is_some_and(|it| unit.sections[it.section].kind == Some(SectionKind::Text))
    };
    let entries = &unit.symbols.entries;
    // Where jumps go to `.L` labels, as a compiler's do, a jump to any other is a tail call.
    let has_own_jump_labels = entries.values().any(|it| is_code(it) && it.name.starts_with(".L"));
    let has_declarations = entries.values().any(|entry| entry.is_function);
    let mut starts = SecondaryMap::new();
    for (symbol, entry) in entries.iter().filter(|(_, it)| is_code(it) && !it.is_private()) {
        let seems_so = has_own_jump_labels || !is_jumped_to[symbol];
        starts[symbol] = entry.is_function
            || is_called[symbol]
            || entry.name == "main"
            || seems_so && (entry.is_global || entry.is_used || !has_declarations);
    }
    starts
}

fn decode(object: &ObjectWriter, offset: u64) -> iced_x86::Instruction {
    let bytes = &object.object[SectionKind::Text].bytes[offset as usize..];
    Decoder::with_ip(64, bytes, offset, DecoderOptions::NONE).decode()
}

struct Describer<'a, 'unit> {
    unit: &'a Unit<'a>,
    layout: &'a Layout,
    object: &'a mut ObjectWriter<'unit>,
    compiled_from: Option<&'a SourceFile>,
    starts_function: SecondaryMap<Symbol, bool>,
    assembly: Assembly,
    ranges: Vec<Vec<Range<u32>>>,
    text: Vec<TextLine>,
    syntaxes: Vec<Syntax>,
}

impl Describer<'_, '_> {
    fn section(&mut self, index: usize, section: &Section) {
        let is_code = section.kind == Some(SectionKind::Text);
        // The label that is to name a new function, and the one whose extent is being measured.
        let (mut opening, mut measured) = (None, None);
        let mut is_in_function = false;
        for line in &section.lines {
            let line = match *line {
                parse::TextLine::Directive(text) => TextLine::Directive(tidy(text)),
                parse::TextLine::Data(text) => TextLine::Data(tidy(text)),
                parse::TextLine::Label(symbol) => {
                    let entry = &self.unit.symbols.entries[symbol];
                    let is_first = !is_in_function && opening.is_none() && !entry.is_private();
                    if !is_code || self.starts_function[symbol] || is_first {
                        let piece = entry.place().unwrap_or_default().piece;
                        self.measure(measured.replace(symbol), Place { section: index, piece });
                        opening = Some(symbol);
                    }
                    match entry.is_private() && !entry.is_used {
                        true => TextLine::Directive(format!("{}:", entry.name)),
                        false => TextLine::Label(entry.name.to_owned()),
                    }
                }
                parse::TextLine::Instruction { ref text, .. } if !is_code => {
                    TextLine::Data(text.clone())
                }
                parse::TextLine::Instruction { ref text, piece, syntax, compiled_line } => {
                    if opening.is_some() || !is_in_function {
                        self.open_function(opening.take(), section.pieces[piece].span);
                        is_in_function = true;
                    }
                    if !self.syntaxes.contains(&syntax) {
                        self.syntaxes.push(syntax);
                    }
                    let span =
                        self.compiled_span(compiled_line).unwrap_or(section.pieces[piece].span);
                    self.instruction(text, Place { section: index, piece }, span)
                }
            };
            self.text.push(line);
        }
        self.measure(measured, self.unit.end_of(index));
    }

    /// A label stands for the bytes up to `end`, less any padding just before that.
    fn measure(&mut self, label: Option<Symbol>, mut end: Place) {
        let Some(label) = label else { return };
        let start = self.unit.symbols.entries[label].place().unwrap_or_default();
        let pieces = &self.unit.sections[end.section].pieces[start.piece..end.piece];
        end.piece -=
            pieces.iter().rev().take_while(|it| matches!(it.content, Content::Align(_))).count();
        self.object.sizes[label] = self.layout.offset(end) - self.layout.offset(start);
    }

    fn open_function(&mut self, label: Option<Symbol>, first_instruction: Span) {
        let symbol = label.unwrap_or_else(|| self.assembly.private_symbol("(no label)".to_owned()));
        let span = label.map_or(first_instruction, |label| self.unit.symbols.entries[label].span);
        self.assembly.functions.push(FunctionCode {
            symbol,
            name: self.assembly.symbols[symbol].name.clone(),
            span,
            align: 1,
            lines: Vec::new(),
            frame: Frame::default(),
            locations: Default::default(),
            inlined_calls: Default::default(),
            jump_tables: Vec::new(),
        });
        self.ranges.push(Vec::new());
    }

    fn instruction(&mut self, text: &str, place: Place, span: Span) -> TextLine {
        let start = self.layout.offset(place);
        let end = self.layout.offset(Place { piece: place.piece + 1, ..place });
        let mentions = self.object.mentions.get(&start).copied().unwrap_or_default();
        let instruction = Instruction {
            code: decode(self.object, start),
            reference: mentions.address,
            address_immediate: mentions.immediate,
            origin: span.into(),
            region: Region::Body,
            names: [None, None],
        };
        let function = self.ranges.len() - 1;
        self.assembly.functions[function].lines.push(Line::Instruction(instruction));
        self.ranges[function].push(start as u32..end as u32);
        TextLine::Instruction {
            text: text.to_owned(),
            function,
            line: self.ranges[function].len() - 1,
        }
    }

    fn compiled_span(&self, line: Option<u32>) -> Option<Span> {
        let (file, line) = self.compiled_from.zip(line)?;
        let range = (line <= file.line_at(file.span().end)).then(|| file.line_range(line))?;
        let start = range.end - file.text[range].trim_start().len();
        Some(file.span_of(start..start + file.line_text(line).len()))
    }
}

/// With one space after the directive, where compilers put a tab.
fn tidy(text: &str) -> String {
    match text.split_once(['\t', ' ']) {
        Some((name, rest)) => format!("{name} {}", rest.trim_start()),
        None => text.to_owned(),
    }
}
