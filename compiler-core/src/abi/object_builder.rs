//! Puts a module's symbols and data into an [`Object`]. The code is the target's to add.

use cranelift_entity::SecondaryMap;

use super::object::{Definition, Object, ObjectSymbol, Relocation, RelocationKind, SectionKind};
use crate::ir::{Data, Declarations, Linkage, Piece, Symbol, Symbols};
use crate::source::limits::{MAX_STORED_BYTES, too_much_data};
use crate::source::{Diagnostic, Span};

pub struct ObjectBuilder<'a> {
    pub object: Object,
    symbols: &'a Symbols,
    /// Symbols enter the object as they are defined or referred to.
    indices: SecondaryMap<Symbol, Option<usize>>,
}

impl<'a> ObjectBuilder<'a> {
    pub fn new(symbols: &'a Symbols) -> Self {
        ObjectBuilder { object: Object::default(), symbols, indices: SecondaryMap::new() }
    }

    pub fn data(&mut self, data: &Data) {
        let section = section_of(data);
        let start = self.reserve(data.symbol, section, data.size, data.align.into());
        for (within, piece) in data.pieces.iter().filter(|_| section != SectionKind::Zeroed) {
            let offset = start + within;
            match *piece {
                Piece::Bytes(ref bytes) => {
                    self.object[section].bytes[offset as usize..][..bytes.len()]
                        .copy_from_slice(bytes);
                }
                Piece::Address { symbol, offset: addend } => {
                    let (kind, symbol) = (RelocationKind::Absolute64, self.index(symbol));
                    self.object[section].relocations.push(Relocation {
                        offset,
                        kind,
                        symbol,
                        addend,
                    });
                }
            }
        }
    }

    /// Defines a symbol as zeros at the end of a section, and gives their offset.
    pub fn reserve(&mut self, symbol: Symbol, kind: SectionKind, size: u64, align: u64) -> u64 {
        let section = &mut self.object[kind];
        let offset = section.size.next_multiple_of(align);
        (section.size, section.align) = (offset + size, section.align.max(align));
        if kind != SectionKind::Zeroed {
            section.bytes.resize(section.size as usize, 0);
        }
        self.define(symbol, Definition { section: kind, offset, size });
        offset
    }

    pub fn define(&mut self, symbol: Symbol, definition: Definition) {
        let index = self.index(symbol);
        self.object.symbols[index].definition = Some(definition);
    }

    pub fn index(&mut self, symbol: Symbol) -> usize {
        *self.indices[symbol].get_or_insert_with(|| {
            let data = &self.symbols[symbol];
            let global = data.linkage != Linkage::Local;
            self.object.symbols.push(ObjectSymbol {
                name: data.name.clone(),
                global,
                definition: None,
            });
            self.object.symbols.len() - 1
        })
    }
}

/// Refuses data whose bytes would not fit in memory. The text of a file can leave out the zeros in
/// `char table[1 << 30] = {1}`, but an object cannot.
pub fn check_stored_size(
    data: &[Data],
    declarations: &Declarations,
) -> Result<(), Box<Diagnostic>> {
    let stored = data.iter().filter(|data| section_of(data) != SectionKind::Zeroed);
    if stored.clone().map(|data| data.size).sum::<u64>() <= MAX_STORED_BYTES {
        return Ok(());
    }
    let largest = stored.max_by_key(|data| data.size).map(|data| data.symbol);
    let declared = declarations.statics.iter().find(|&&(symbol, _)| Some(symbol) == largest);
    let span = declared.map_or_else(Span::default, |&(_, it)| declarations.variables[it].span);
    let help = "a variable that starts as all zeros takes no room: fill it when the program runs";
    Err(Diagnostic::error(span, too_much_data()).with_help(help).into())
}

pub fn section_of(data: &Data) -> SectionKind {
    let has_address = data.pieces.iter().any(|(_, piece)| matches!(piece, Piece::Address { .. }));
    let is_zero = |(_, piece): &(u64, Piece)| matches!(piece, Piece::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0));
    match data.read_only {
        true if has_address => SectionKind::RelocatedReadOnly,
        true => SectionKind::ReadOnly,
        false if data.pieces.iter().all(is_zero) => SectionKind::Zeroed,
        false => SectionKind::Data,
    }
}
