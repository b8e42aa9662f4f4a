//! Writes an encoded module as an ELF object, with unwind tables from its call frame information.

use cranelift_entity::EntityRef;
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec,
    FrameDescriptionEntry, FrameTable, RelocateWriter, RelocationTarget,
};
use gimli::{LittleEndian, Register, X86_64};
use object::write::{self, SectionId, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SymbolFlags, SymbolKind, SymbolScope,
    elf,
};
use rustc_hash::FxHashMap;

use super::assembly::{Assembly, Cfi, Line};
use super::dwarf::DebugSection;
use super::encode::Encoded;
use crate::abi::object::{Object, ObjectSymbol, RelocationKind, SectionKind};
use crate::ir::Symbol;

pub fn write_elf(assembly: &Assembly, encoded: &Encoded, debug: &[DebugSection]) -> Vec<u8> {
    let mut file = write::Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let object = &encoded.object;
    let sections = SectionKind::ALL.map(|kind| add_section(&mut file, object, kind));
    let symbols: Vec<_> =
        object.symbols.iter().map(|it| add_symbol(&mut file, &sections, it)).collect();
    for (kind, section) in SectionKind::ALL.into_iter().zip(sections) {
        for relocation in &object[kind].relocations {
            let (symbol, within) = symbols[relocation.symbol];
            relocate(
                &mut file,
                section,
                relocation.offset,
                relocation.kind,
                symbol,
                relocation.addend + within,
            );
        }
    }
    if assembly.written.is_none() {
        add_unwind_tables(&mut file, sections[SectionKind::Text as usize], assembly, encoded);
    }
    let by_name = object.symbols.iter().map(|it| &*it.name).zip(symbols);
    let by_name: FxHashMap<_, _> = by_name.filter(|_| !debug.is_empty()).collect();
    add_debug_sections(&mut file, debug, &|it| by_name[&*assembly.symbols[Symbol::new(it)].name]);
    // Without this note the linker would make the stack executable.
    file.add_section(Vec::new(), b".note.GNU-stack".to_vec(), object::SectionKind::Other);
    file.write().expect("the object is well formed")
}

fn add_section<'a>(
    file: &mut write::Object<'a>,
    object: &'a Object,
    kind: SectionKind,
) -> SectionId {
    let elf_kind = match kind {
        SectionKind::Text => object::SectionKind::Text,
        SectionKind::ReadOnly => object::SectionKind::ReadOnlyData,
        SectionKind::RelocatedReadOnly => object::SectionKind::ReadOnlyDataWithRel,
        SectionKind::Data => object::SectionKind::Data,
        SectionKind::Zeroed => object::SectionKind::UninitializedData,
    };
    let (id, section) = (file.add_section(Vec::new(), kind.name().into(), elf_kind), &object[kind]);
    match kind {
        SectionKind::Zeroed => _ = file.append_section_bss(id, section.size, section.align),
        _ => file.set_section_data(id, &section.bytes[..], section.align),
    }
    id
}

/// The ELF symbol that relocations name, and how far beyond it ours lies.
fn add_symbol(
    file: &mut write::Object,
    sections: &[SectionId],
    symbol: &ObjectSymbol,
) -> (SymbolId, i64) {
    let (section, kind, value, size) = match symbol.definition {
        Some(at) if symbol.name.starts_with(".L") => {
            return (file.section_symbol(sections[at.section as usize]), at.offset as i64);
        }
        Some(at) => {
            let kind =
                if at.section == SectionKind::Text { SymbolKind::Text } else { SymbolKind::Data };
            (SymbolSection::Section(sections[at.section as usize]), kind, at.offset, at.size)
        }
        None => (SymbolSection::Undefined, SymbolKind::Unknown, 0, 0),
    };
    let scope = if symbol.global { SymbolScope::Dynamic } else { SymbolScope::Compilation };
    let (name, flags) = (symbol.name.clone().into(), SymbolFlags::None);
    (
        file.add_symbol(write::Symbol {
            name,
            value,
            size,
            kind,
            scope,
            weak: false,
            section,
            flags,
        }),
        0,
    )
}

fn relocate(
    file: &mut write::Object,
    section: SectionId,
    offset: u64,
    kind: RelocationKind,
    symbol: SymbolId,
    addend: i64,
) {
    let r_type = match kind {
        RelocationKind::Absolute64 => elf::R_X86_64_64,
        RelocationKind::Absolute32 => elf::R_X86_64_32,
        RelocationKind::Absolute32Signed => elf::R_X86_64_32S,
        RelocationKind::Relative32 => elf::R_X86_64_PC32,
        RelocationKind::Plt32 => elf::R_X86_64_PLT32,
        RelocationKind::Got32 => elf::R_X86_64_GOTPCREL,
    };
    let relocation =
        write::Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } };
    file.add_relocation(section, relocation).expect("ELF has this relocation");
}

fn add_unwind_tables(
    file: &mut write::Object,
    text: SectionId,
    assembly: &Assembly,
    encoded: &Encoded,
) {
    let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 1 };
    let mut on_entry = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    on_entry.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    on_entry.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
    on_entry.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    let mut table = FrameTable::default();
    let on_entry = table.add_cie(on_entry);
    for (function, ranges) in assembly.functions.iter().zip(&encoded.lines) {
        let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else { continue };
        let start = Address::Symbol { symbol: 0, addend: first.start.into() };
        let mut entry = FrameDescriptionEntry::new(start, last.end - first.start);
        for (line, range) in function.lines.iter().zip(ranges) {
            if let Line::Cfi(cfi) = *line {
                entry.add_instruction(range.start - first.start, call_frame_instruction(cfi));
            }
        }
        table.add_fde(on_entry, entry);
    }
    let mut tables =
        EhFrame(Relocated { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    table.write_eh_frame(&mut tables).expect("the call frame information is well formed");
    let section = file.section_id(write::StandardSection::EhFrame);
    file.set_section_data(section, tables.0.bytes.into_vec(), 8);
    let text = file.section_symbol(text);
    for relocation in tables.0.relocations {
        relocate(
            file,
            section,
            relocation.offset as u64,
            RelocationKind::Relative32,
            text,
            relocation.addend,
        );
    }
}

fn add_debug_sections(
    file: &mut write::Object,
    sections: &[DebugSection],
    symbol: &dyn Fn(usize) -> (SymbolId, i64),
) {
    let mut ids = FxHashMap::default();
    for section in sections {
        let id = file.add_section(Vec::new(), section.name.into(), object::SectionKind::Debug);
        file.set_section_data(id, section.bytes.clone(), 1);
        ids.insert(section.name, id);
    }
    for section in sections {
        for relocation in &section.relocations {
            let (symbol, within) = match relocation.target {
                RelocationTarget::Symbol(number) => symbol(number),
                RelocationTarget::Section(other) => (file.section_symbol(ids[other.name()]), 0),
            };
            let r_type = if relocation.size == 8 { elf::R_X86_64_64 } else { elf::R_X86_64_32 };
            let (offset, addend) = (relocation.offset as u64, relocation.addend + within);
            let relocation = write::Relocation {
                offset,
                symbol,
                addend,
                flags: RelocationFlags::Elf { r_type },
            };
            file.add_relocation(ids[section.name], relocation).expect("ELF has this relocation");
        }
    }
}

fn call_frame_instruction(cfi: Cfi) -> CallFrameInstruction {
    match cfi {
        Cfi::Define { register, offset } => CallFrameInstruction::Cfa(Register(register), offset),
        Cfi::DefineOffset(offset) => CallFrameInstruction::CfaOffset(offset),
        Cfi::DefineRegister(register) => CallFrameInstruction::CfaRegister(Register(register)),
        Cfi::SavedAt { register, offset } => {
            CallFrameInstruction::Offset(Register(register), offset)
        }
        Cfi::RememberState => CallFrameInstruction::RememberState,
        Cfi::RestoreState => CallFrameInstruction::RestoreState,
    }
}

#[derive(Clone)]
pub(super) struct Relocated {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for Relocated {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}
