//! The in-memory linker: lays out sections, resolves symbols and fills relocations.
//!
//! A name resolves to the object's own definition, else to another object's global, else to the
//! library. One that is still undefined gets an unmapped address, and so fails only when used.

use std::borrow::Borrow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::image::{Image, Location, Symbol, import_address};
use super::layout::{IMAGE_LIMIT, IMAGE_START, PAGE_SIZE};
use super::library;
use crate::abi::object::{Definition, Object, RelocationKind, SectionKind};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    /// `objects` are the indices of the two that define it.
    #[error("multiple definitions of `{name}`")]
    Duplicate { name: String, objects: [usize; 2] },
    #[error("the program's code and static data exceed the emulator's limit of 1 GiB")]
    TooLarge,
    #[error("the program has too many undefined symbols")]
    TooManyUndefined,
    #[error("a reference to `{0}` is out of range")]
    OutOfRange(String),
}

pub fn link(objects: &[impl Borrow<Object>]) -> Result<Image, LinkError> {
    let objects: Vec<&Object> = objects.iter().map(Borrow::borrow).collect();
    let mut linker = Linker::default();
    linker.lay_out(&objects)?;
    linker.define_symbols(&objects)?;
    for (index, object) in objects.iter().enumerate() {
        linker.relocate(index, object)?;
    }
    Ok(linker.image)
}

#[derive(Default)]
struct Linker<'objects> {
    image: Image,
    globals: FxHashMap<&'objects str, u64>,
    /// The cell of the global offset table that holds each address.
    offset_table: FxHashMap<u64, u64>,
    offset_table_start: u64,
}

const POINTER_SIZE: u64 = 8;

impl<'objects> Linker<'objects> {
    fn lay_out(&mut self, objects: &[&Object]) -> Result<(), LinkError> {
        self.image.end = IMAGE_START;
        self.image.sections = vec![Default::default(); objects.len()];
        self.place(objects, SectionKind::Text)?;
        self.image.code_end = self.image.end;

        self.reserve(0, PAGE_SIZE)?;
        self.place(objects, SectionKind::ReadOnly)?;
        self.place(objects, SectionKind::RelocatedReadOnly)?;
        // A cell for every symbol is more than enough, and needs no pass over the relocations.
        let cells: usize = objects.iter().map(|object| object.symbols.len()).sum();
        self.offset_table_start = self.reserve(cells as u64 * POINTER_SIZE, POINTER_SIZE)?.start;

        self.image.writable_from = self.reserve(0, PAGE_SIZE)?.start;
        let variables_size = library::VARIABLES.len() as u64 * POINTER_SIZE;
        self.image.library_variables = self.reserve(variables_size, POINTER_SIZE)?.start;
        self.place(objects, SectionKind::Data)?;
        self.image.contents = vec![0; (self.image.end - IMAGE_START) as usize];
        self.place(objects, SectionKind::Zeroed)?;

        for (index, object) in objects.iter().enumerate() {
            for section in SectionKind::ALL.into_iter().filter(|&kind| kind != SectionKind::Zeroed)
            {
                let address = self.image.address_of(Location { object: index, section, offset: 0 });
                self.fill(address, &object[section].bytes);
            }
        }
        Ok(())
    }

    fn place(&mut self, objects: &[&Object], kind: SectionKind) -> Result<(), LinkError> {
        for (index, object) in objects.iter().enumerate() {
            self.image.sections[index][kind as usize] =
                self.reserve(object[kind].size, object[kind].align)?;
        }
        Ok(())
    }

    fn reserve(&mut self, size: u64, align: u64) -> Result<Range<u64>, LinkError> {
        let start = self.image.end.next_multiple_of(align.max(1));
        self.image.end = start.saturating_add(size);
        if self.image.end - IMAGE_START > IMAGE_LIMIT {
            return Err(LinkError::TooLarge);
        }
        Ok(start..self.image.end)
    }

    fn fill(&mut self, address: u64, bytes: &[u8]) {
        self.image.contents[(address - IMAGE_START) as usize..][..bytes.len()]
            .copy_from_slice(bytes);
    }

    fn address_of(&self, object: usize, definition: Definition) -> u64 {
        let Definition { section, offset, .. } = definition;
        self.image.address_of(Location { object, section, offset })
    }

    fn define_symbols(&mut self, objects: &[&'objects Object]) -> Result<(), LinkError> {
        let mut definers = FxHashMap::default();
        for (index, object) in objects.iter().enumerate() {
            for symbol in &object.symbols {
                let Some(definition) = symbol.definition else { continue };
                let (name, global) = (symbol.name.as_str(), symbol.global);
                let address = self.address_of(index, definition);
                if global {
                    if let Some(first) = definers.insert(name, index) {
                        let objects = [first, index];
                        return Err(LinkError::Duplicate { name: name.to_owned(), objects });
                    }
                    self.globals.insert(name, address);
                }
                if !name.starts_with(".L") {
                    let (name, size) = (name.to_owned(), definition.size);
                    self.image.symbols.push(Symbol { name, global, address, size });
                }
            }
        }
        for (index, &(name, value)) in library::VARIABLES.iter().enumerate() {
            let address = self.image.library_variables + index as u64 * POINTER_SIZE;
            self.fill(address, &value.to_le_bytes());
            if *self.globals.entry(name).or_insert(address) == address {
                let (name, size) = (name.to_owned(), POINTER_SIZE);
                self.image.symbols.push(Symbol { name, global: true, address, size });
            }
        }
        for (index, function) in library::FUNCTIONS.iter().enumerate() {
            self.globals.entry(function.name).or_insert(import_address(index));
        }
        self.image.symbols.sort_by_key(|symbol| symbol.address);
        Ok(())
    }

    fn relocate(&mut self, index: usize, object: &'objects Object) -> Result<(), LinkError> {
        for section in SectionKind::ALL {
            for relocation in &object[section].relocations {
                let symbol = &object.symbols[relocation.symbol];
                let mut target = match symbol.definition {
                    Some(definition) => self.address_of(index, definition),
                    None => self.resolve(&symbol.name)?,
                };
                if relocation.kind == RelocationKind::Got32 {
                    target = self.offset_table_cell(target);
                }
                let target = target.wrapping_add_signed(relocation.addend);
                let offset = relocation.offset;
                let hole = self.image.address_of(Location { object: index, section, offset });
                let value =
                    target.wrapping_sub(if relocation.kind.is_absolute() { 0 } else { hole });
                let size = match relocation.kind {
                    RelocationKind::Absolute64 => 8,
                    RelocationKind::Absolute32 if u32::try_from(value).is_ok() => 4,
                    _ if i32::try_from(value as i64).is_ok() => 4,
                    _ => return Err(LinkError::OutOfRange(symbol.name.clone())),
                };
                self.fill(hole, &value.to_le_bytes()[..size]);
            }
        }
        Ok(())
    }

    fn resolve(&mut self, name: &'objects str) -> Result<u64, LinkError> {
        if let Some(&address) = self.globals.get(name) {
            return Ok(address);
        }
        let address = import_address(library::FUNCTIONS.len() + self.image.undefined.len());
        if address >= IMAGE_START {
            return Err(LinkError::TooManyUndefined);
        }
        self.image.undefined.push(name.to_owned());
        self.globals.insert(name, address);
        Ok(address)
    }

    fn offset_table_cell(&mut self, target: u64) -> u64 {
        let next = self.offset_table_start + self.offset_table.len() as u64 * POINTER_SIZE;
        let cell = *self.offset_table.entry(target).or_insert(next);
        self.fill(cell, &target.to_le_bytes());
        cell
    }
}
