//! A module: the functions and data of one source file, and the symbols that name them.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::{Declarations, Function};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub symbols: Symbols,
    pub functions: Vec<Function>,
    pub data: Vec<Data>,
    pub declarations: Declarations,
}

pub type Symbols = PrimaryMap<Symbol, SymbolData>;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

#[derive(Clone, Debug)]
pub struct SymbolData {
    /// The assembler's name for it, unique in the module. Names of string literals and the like
    /// start with `.LC`; the back end keeps the other `.L` names for itself.
    pub name: String,
    pub kind: SymbolKind,
    pub linkage: Linkage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Data,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Defined here, and seen only here.
    Local,
    /// Defined here, for other objects too.
    Exported,
    /// Defined elsewhere. It gets into the output only if something refers to it.
    Imported,
}

/// A global variable or a literal.
#[derive(Clone, Debug)]
pub struct Data {
    pub symbol: Symbol,
    pub size: u64,
    pub align: u32,
    pub read_only: bool,
    /// Ascending by offset, with no overlap. The bytes between them are zero.
    pub pieces: Vec<(u64, Piece)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Bytes(Vec<u8>),
    Address { symbol: Symbol, offset: i64 },
}

impl Piece {
    pub fn size(&self) -> u64 {
        match self {
            Piece::Bytes(bytes) => bytes.len() as u64,
            Piece::Address { .. } => 8,
        }
    }
}

impl Module {
    pub fn declare(&mut self, name: &str, kind: SymbolKind, linkage: Linkage) -> Symbol {
        self.symbols.push(SymbolData { name: name.to_owned(), kind, linkage })
    }
}
