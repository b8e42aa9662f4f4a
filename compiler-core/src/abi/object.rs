//! A relocatable object: the bytes of one compiled file, before they have addresses. It is
//! written out as ELF for gcc, or linked in memory for the emulator.

use std::ops::{Index, IndexMut};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Object {
    sections: [Section; SectionKind::ALL.len()],
    pub symbols: Vec<ObjectSymbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    Text,
    ReadOnly,
    /// Constant, but holds addresses, which the loader has to write.
    RelocatedReadOnly,
    Data,
    /// All zero, so only its size is stored.
    Zeroed,
}

impl SectionKind {
    pub const ALL: [SectionKind; 5] =
        [Self::Text, Self::ReadOnly, Self::RelocatedReadOnly, Self::Data, Self::Zeroed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => ".text",
            Self::ReadOnly => ".rodata",
            Self::RelocatedReadOnly => ".data.rel.ro",
            Self::Data => ".data",
            Self::Zeroed => ".bss",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Empty in [`SectionKind::Zeroed`].
    pub bytes: Vec<u8>,
    pub size: u64,
    pub align: u64,
    pub relocations: Vec<Relocation>,
}

impl Default for Section {
    fn default() -> Self {
        Section { bytes: Vec::new(), size: 0, align: 1, relocations: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectSymbol {
    /// A name that starts with `.L` is the compiler's own, and stays out of symbol tables.
    pub name: String,
    /// Visible to other objects. An undefined symbol always is.
    pub global: bool,
    pub definition: Option<Definition>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub section: SectionKind,
    pub offset: u64,
    pub size: u64,
}

/// A hole in a section, for the linker to fill with an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    /// An index into [`Object::symbols`].
    pub symbol: usize,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// 8 bytes: symbol + addend.
    Absolute64,
    /// The same in 4 bytes, in code that is not position-independent.
    Absolute32,
    /// The same again, where the processor extends the sign.
    Absolute32Signed,
    /// 4 bytes: symbol + addend - the hole's own address.
    Relative32,
    /// The same for a call, which may go through the procedure linkage table.
    Plt32,
    /// The same for a cell of the global offset table, which holds the symbol's address.
    Got32,
}

impl RelocationKind {
    pub fn is_absolute(self) -> bool {
        matches!(self, Self::Absolute64 | Self::Absolute32 | Self::Absolute32Signed)
    }

    pub fn elf_name(self) -> &'static str {
        match self {
            Self::Absolute64 => "R_X86_64_64",
            Self::Absolute32 => "R_X86_64_32",
            Self::Absolute32Signed => "R_X86_64_32S",
            Self::Relative32 => "R_X86_64_PC32",
            Self::Plt32 => "R_X86_64_PLT32",
            Self::Got32 => "R_X86_64_GOTPCREL",
        }
    }
}

impl Index<SectionKind> for Object {
    type Output = Section;

    fn index(&self, kind: SectionKind) -> &Section {
        &self.sections[kind as usize]
    }
}

impl IndexMut<SectionKind> for Object {
    fn index_mut(&mut self, kind: SectionKind) -> &mut Section {
        &mut self.sections[kind as usize]
    }
}
