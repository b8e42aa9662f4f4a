//! A linked program: its bytes at their addresses, and the way from addresses to the objects and
//! symbols they came from, and back.

use std::ops::Range;

use super::layout::{IMAGE_START, IMPORT_STRIDE, IMPORTS_START};
use super::library::{self, Function};
use super::memory::Memory;
use crate::abi::object::SectionKind;

#[derive(Debug, Default)]
pub struct Image {
    /// From [`IMAGE_START`] up to the zeroed variables.
    pub(super) contents: Vec<u8>,
    pub(super) code_end: u64,
    pub(super) writable_from: u64,
    pub(super) library_variables: u64,
    pub(super) end: u64,
    /// Per object, and in it per [`SectionKind`].
    pub(super) sections: Vec<[Range<u64>; SectionKind::ALL.len()]>,
    /// In order of address.
    pub(super) symbols: Vec<Symbol>,
    /// In order of the addresses that stand for them.
    pub(super) undefined: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub global: bool,
    pub address: u64,
    pub size: u64,
}

/// A place in one of the objects that were linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// An index into the objects given to [`super::link`].
    pub object: usize,
    pub section: SectionKind,
    pub offset: u64,
}

impl Image {
    pub fn address_of(&self, location: Location) -> u64 {
        self.sections[location.object][location.section as usize].start + location.offset
    }

    pub fn location_of(&self, address: u64) -> Option<Location> {
        self.sections.iter().enumerate().find_map(|(object, ranges)| {
            let index = ranges.iter().position(|range| range.contains(&address))?;
            let offset = address - ranges[index].start;
            Some(Location { object, section: SectionKind::ALL[index], offset })
        })
    }

    /// The program's symbols, in order of address.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// The global symbol of this name, or else the first local one.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().filter(|symbol| symbol.name == name).min_by_key(|symbol| !symbol.global)
    }

    /// The function or variable that `address` lies in.
    pub fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        let before = &self.symbols[..self.symbols.partition_point(|next| next.address <= address)];
        let symbol = before.iter().rfind(|symbol| symbol.size > 0)?;
        (address - symbol.address < symbol.size).then_some(symbol)
    }

    /// An address as its symbol and the distance from it: `main+12`.
    pub fn name_of(&self, address: u64) -> Option<String> {
        let symbol = self.symbol_at(address)?;
        Some(match address - symbol.address {
            0 => symbol.name.clone(),
            offset => format!("{}+{offset}", symbol.name),
        })
    }

    /// The addresses of one object's code.
    pub fn code_of(&self, object: usize) -> Range<u64> {
        self.sections[object][SectionKind::Text as usize].clone()
    }

    /// The library function that `address` stands for.
    pub fn library_function_at(&self, address: u64) -> Option<&'static Function> {
        let function = library::FUNCTIONS.get(import_index(address)?);
        function.filter(|_| address.is_multiple_of(IMPORT_STRIDE))
    }

    /// The symbol that `address` stands for because nothing defines it.
    pub fn undefined_at(&self, address: u64) -> Option<&str> {
        let index = import_index(address)?.checked_sub(library::FUNCTIONS.len())?;
        self.undefined.get(index).map(String::as_str)
    }

    /// The addresses that can be executed.
    pub fn code(&self) -> Range<u64> {
        IMAGE_START..self.code_end
    }

    /// The bytes at [`Self::code`].
    pub fn text(&self) -> &[u8] {
        &self.contents[..(self.code_end - IMAGE_START) as usize]
    }

    /// The linked bytes from a place on.
    pub fn contents_from(&self, location: Location) -> &[u8] {
        &self.contents[(self.address_of(location) - IMAGE_START) as usize..]
    }

    pub(super) fn load(&self) -> Memory {
        Memory::new(&self.contents, self.end - IMAGE_START, self.writable_from)
    }
}

/// The address that stands for the library function with this index.
pub fn import_address(index: usize) -> u64 {
    IMPORTS_START + index as u64 * IMPORT_STRIDE
}

fn import_index(address: u64) -> Option<usize> {
    usize::try_from(address.checked_sub(IMPORTS_START)? / IMPORT_STRIDE).ok()
}
