//! `-g`: DWARF 5 for gdb, from the same records that the playground's debugger reads.
//!
//! This file has the unit, the line table and the output. `types` describes the source's types,
//! `scopes` its functions, inlined calls, blocks and variables, and `places` where those are.

mod places;
mod scopes;
mod types;

use std::fmt::Write;

use cranelift_entity::{EntityRef, SecondaryMap};
use gimli::write::{
    Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString,
    RelocationTarget, Sections, UnitEntryId,
};
use gimli::{DwAt, DwTag, LittleEndian};
use rustc_hash::FxHashSet;

use super::assembly::{Assembly, Line, Region};
use super::elf::Relocated;
use super::encode::Encoded;
use super::print::{AssemblyPrinter, Syntax};
use crate::abi::object::SectionKind;
use crate::ir::Symbol;
use crate::ir::source_type::SourceType;
use crate::source::{self, SourceMap, Span};

pub struct DebugSection {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    /// In order. The number of a symbol is that of a [`Symbol`].
    pub(super) relocations: Vec<gimli::write::Relocation>,
}

/// `folder` is what the names of the sources are relative to.
pub fn sections(
    assembly: &Assembly,
    encoded: &Encoded,
    sources: &SourceMap,
    folder: &str,
) -> Vec<DebugSection> {
    let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 5 };
    let defined = encoded.object.symbols.iter().filter(|it| it.definition.is_some());
    let mut writer = Writer {
        assembly,
        encoded,
        sources,
        dwarf: DwarfUnit::new(encoding),
        files: SecondaryMap::new(),
        types: SecondaryMap::new(),
        abstract_functions: SecondaryMap::new(),
        defined: defined.map(|symbol| &*symbol.name).collect(),
    };
    writer.unit(folder);
    writer.types();
    writer.functions_and_globals();
    let bytes = EndianVec::new(LittleEndian);
    let mut written = Sections::new(Relocated { bytes, relocations: Vec::new() });
    writer.dwarf.write(&mut written).expect("the debug information is well formed");
    let mut sections = Vec::new();
    let _ = written.for_each_mut(|id, section| {
        let (bytes, mut relocations) =
            (section.bytes.take(), std::mem::take(&mut section.relocations));
        relocations.sort_by_key(|relocation| relocation.offset);
        sections.extend((!bytes.is_empty()).then_some(DebugSection {
            name: id.name(),
            bytes,
            relocations,
        }));
        Ok::<(), ()>(())
    });
    sections
}

/// The same as text, to follow the assembly file.
pub fn directives(assembly: &Assembly, sections: &[DebugSection]) -> String {
    let printer = AssemblyPrinter::new(assembly, Syntax::Att);
    let mut text = if sections.is_empty() { "" } else { "\t.att_syntax\n" }.to_owned();
    let add_bytes = |text: &mut String, bytes: &[u8]| {
        for row in bytes.chunks(24) {
            let numbers: Vec<String> = row.iter().map(u8::to_string).collect();
            let _ = writeln!(text, "\t.byte {}", numbers.join(","));
        }
    };
    for DebugSection { name, bytes, relocations } in sections {
        let _ = writeln!(text, "\t.section {name},\"\",@progbits\n.L{name}:");
        let mut done = 0;
        for relocation in relocations {
            add_bytes(&mut text, &bytes[done..relocation.offset]);
            let target = match relocation.target {
                RelocationTarget::Symbol(it) => {
                    printer.with_offset(Symbol::new(it), relocation.addend)
                }
                RelocationTarget::Section(it) => format!(".L{}+{}", it.name(), relocation.addend),
            };
            let _ = writeln!(
                text,
                "\t{} {target}",
                if relocation.size == 8 { ".quad" } else { ".long" }
            );
            done = relocation.offset + usize::from(relocation.size);
        }
        add_bytes(&mut text, &bytes[done..]);
    }
    text
}

struct Writer<'a> {
    assembly: &'a Assembly,
    encoded: &'a Encoded,
    sources: &'a SourceMap,
    dwarf: DwarfUnit,
    files: SecondaryMap<source::FileId, Option<FileId>>,
    types: SecondaryMap<SourceType, Option<UnitEntryId>>,
    /// What the inlined calls of each function refer to.
    abstract_functions: SecondaryMap<Symbol, Option<UnitEntryId>>,
    /// The symbols that have an address in this object.
    defined: FxHashSet<&'a str>,
}

impl Writer<'_> {
    fn unit(&mut self, folder: &str) {
        // gimli takes no empty name, and none with a zero in it.
        let string = |text: &str| {
            LineString::String(if text.is_empty() {
                ".".into()
            } else {
                text.replace('\0', "?").into()
            })
        };
        let (_, main) = self.sources.files().next().expect("there is a source");
        let (encoding, name) = (self.dwarf.unit.encoding(), string(&main.name));
        let mut program =
            LineProgram::new(encoding, Default::default(), string(folder), None, name, None);
        for (id, file) in self.sources.files() {
            self.files[id] =
                Some(program.add_file(string(&file.name), program.default_directory(), None));
        }
        let root = self.dwarf.unit.root();
        self.set_text(root, gimli::DW_AT_producer, concat!("toyc ", env!("CARGO_PKG_VERSION")));
        self.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C11));
        self.set_text(root, gimli::DW_AT_name, &main.name);
        self.set_text(root, gimli::DW_AT_comp_dir, folder);
        // All other code addresses are counted from here.
        if let Some(first) = self.assembly.functions.first() {
            let (start, size) =
                (address(first.symbol, 0), self.encoded.object[SectionKind::Text].size);
            self.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(start));
            self.set_number(root, gimli::DW_AT_high_pc, size);
            program.begin_sequence(Some(start));
            self.lines(&mut program);
            program.end_sequence(size);
        }
        self.dwarf.unit.line_program = program;
    }

    fn lines(&self, program: &mut LineProgram) {
        for (function, ranges) in self.assembly.functions.iter().zip(&self.encoded.lines) {
            let body = self.assembly.declarations.functions[function.symbol].body;
            let (mut last, mut is_in_prologue) = (None, true);
            for (line, range) in function.lines.iter().zip(ranges) {
                let Line::Instruction(instruction) = line else { continue };
                let span = instruction.origin.span;
                // The code that stores the parameters counts as prologue.
                let is_own = span.start >= body.start || instruction.origin.inlined.is_some();
                let ends_prologue =
                    is_in_prologue && is_own && instruction.region != Region::Prologue;
                is_in_prologue &= !ends_prologue;
                let (file, line) = self.file_and_line(span);
                if last.replace((file, line)) != Some((file, line)) || ends_prologue {
                    let row = program.row();
                    (row.address_offset, row.file, row.line) = (range.start.into(), file, line);
                    row.prologue_end = ends_prologue;
                    program.generate_row();
                }
            }
        }
    }

    fn file_and_line(&self, span: Span) -> (FileId, u64) {
        let file = self.files[self.sources.file_at(span.start)].expect("all files are listed");
        (file, self.sources.line(span).into())
    }

    fn add(&mut self, parent: UnitEntryId, tag: DwTag, name: &str) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        self.set_text(entry, gimli::DW_AT_name, name);
        entry
    }

    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, number: u64) {
        self.set(entry, attribute, AttributeValue::Udata(number));
    }

    fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: &str) {
        if !text.is_empty() {
            self.set(entry, attribute, AttributeValue::String(text.replace('\0', "?").into()));
        }
    }

    fn set_position(&mut self, entry: UnitEntryId, [file, line]: [DwAt; 2], span: Span) {
        let position = self.file_and_line(span);
        self.set(entry, file, AttributeValue::FileIndex(Some(position.0)));
        self.set_number(entry, line, position.1);
    }
}

fn address(symbol: Symbol, offset: i32) -> Address {
    Address::Symbol { symbol: symbol.index(), addend: offset.into() }
}
