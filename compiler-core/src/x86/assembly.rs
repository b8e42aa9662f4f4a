//! The back end's result: the one list of instructions behind the `.s` file, the listing and the
//! bytes.

use std::fmt;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::assemble::Written;
use super::frame::Frame;
use super::locations::Locations;
use super::print::Syntax;
use super::registers::{RBP, Reg};
use crate::abi::object::RelocationKind;
use crate::ir::{
    Block, Data, Declarations, InlinedCall, InlinedCallData, Linkage, Origin, Piece, Symbol,
    SymbolData, SymbolKind, Symbols,
};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Assembly {
    pub symbols: Symbols,
    pub functions: Vec<FunctionCode>,
    pub data: Vec<Data>,
    pub declarations: Declarations,
    /// Only where it was assembled. Then `data` is empty, and functions have only instructions.
    pub written: Option<Written>,
    /// Whether its functions have their `locations`.
    pub tracks_variables: bool,
    /// That of the instructions in its remarks and its history.
    pub record_syntax: Syntax,
    constants: FxHashMap<Vec<u8>, Symbol>,
}

#[derive(Clone, Debug)]
pub struct FunctionCode {
    pub symbol: Symbol,
    /// As the user wrote it.
    pub name: String,
    pub span: Span,
    pub align: u32,
    pub lines: Vec<Line>,
    pub frame: Frame,
    pub locations: Locations,
    /// What the origins of its instructions refer to.
    pub inlined_calls: PrimaryMap<InlinedCall, InlinedCallData>,
    /// Each entry is a label's distance from the start of its table, in 4 bytes.
    pub jump_tables: Vec<(Symbol, Vec<Label>)>,
}

#[derive(Clone, Debug)]
pub enum Line {
    Label(Label),
    /// Pads with no-ops to a multiple of this many bytes.
    Align(u32),
    Cfi(Cfi),
    Instruction(Instruction),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// Its branch target or `rip`-relative address, if it has one, is given by `reference`.
    pub code: iced_x86::Instruction,
    pub reference: Option<Reference>,
    /// Its immediate, if that is an address. Only assembled code has such, or absolute references.
    pub address_immediate: Option<Reference>,
    pub origin: Origin,
    pub region: Region,
    /// The source variables in the first two operands, destination first.
    pub names: [Option<Arc<str>>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    Label(Label),
    Symbol { symbol: Symbol, offset: i32, kind: RelocationKind },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Prologue,
    Body,
    Epilogue,
}

/// `.L2_5` is the IR's block `L5` in the third function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    pub function: u32,
    pub block: Block,
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, ".L{}_{}", self.function, self.block.as_u32())
    }
}

/// Call frame information: how to find the canonical frame address, which is the stack pointer
/// before the call, and the saved registers. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cfi {
    Define { register: u16, offset: i32 },
    DefineOffset(i32),
    DefineRegister(u16),
    SavedAt { register: u16, offset: i32 },
    RememberState,
    RestoreState,
}

impl Assembly {
    pub(super) fn new(symbols: Symbols, data: Vec<Data>) -> Self {
        let (functions, declarations, constants) = Default::default();
        Assembly {
            symbols,
            functions,
            data,
            declarations,
            written: None,
            tracks_variables: false,
            record_syntax: Syntax::default(),
            constants,
        }
    }

    /// Read-only bytes, aligned to their size, shared by all that need them.
    pub(super) fn constant(&mut self, bytes: &[u8]) -> Symbol {
        if let Some(&symbol) = self.constants.get(bytes) {
            return symbol;
        }
        let symbol = self.private_symbol(format!(".LK{}", self.constants.len()));
        self.constants.insert(bytes.to_vec(), symbol);
        let (size, pieces) = (bytes.len() as u64, vec![(0, Piece::Bytes(bytes.to_vec()))]);
        self.data.push(Data { symbol, size, align: size as u32, read_only: true, pieces });
        symbol
    }

    pub(super) fn private_symbol(&mut self, name: String) -> Symbol {
        self.symbols.push(SymbolData { name, kind: SymbolKind::Data, linkage: Linkage::Local })
    }
}

impl FunctionCode {
    /// The calls that an origin lies in, from the innermost inlined one out to this function. Each
    /// comes with what it has reached, its symbol and its name.
    pub fn source_calls(&self, origin: Origin) -> impl Iterator<Item = (Origin, Symbol, &str)> {
        let inlined = |origin: &Origin| origin.inlined.map(|call| &self.inlined_calls[call]);
        std::iter::successors(Some(origin), move |origin| Some(inlined(origin)?.call)).map(
            move |origin| match inlined(&origin) {
                Some(call) => (origin, call.symbol, &*call.callee),
                None => (origin, self.symbol, &*self.name),
            },
        )
    }

    /// Where it takes its frame to be when it gets to a line, by its call frame information.
    pub fn frame_address(&self, line: usize, rsp: u64, rbp: u64) -> u64 {
        let value = |register| if register == RBP.dwarf_number() { rbp } else { rsp };
        let (mut base, mut distance) = (rsp, 8);
        let mut remembered = (base, distance);
        for line in &self.lines[..line] {
            match *line {
                Line::Cfi(Cfi::Define { register, offset }) => {
                    (base, distance) = (value(register), offset)
                }
                Line::Cfi(Cfi::DefineOffset(offset)) => distance = offset,
                Line::Cfi(Cfi::DefineRegister(register)) => base = value(register),
                Line::Cfi(Cfi::RememberState) => remembered = (base, distance),
                Line::Cfi(Cfi::RestoreState) => (base, distance) = remembered,
                _ => {}
            }
        }
        base.wrapping_add_signed(distance.into())
    }

    /// The registers that it has saved by then, in the numbers of their encodings, and where.
    pub fn saved_registers(&self, line: usize) -> impl Iterator<Item = (usize, i32)> {
        let is_prologue =
            |line: &&Line| !matches!(line, Line::Instruction(it) if it.region != Region::Prologue);
        self.lines[..line].iter().take_while(is_prologue).filter_map(|line| {
            let Line::Cfi(Cfi::SavedAt { register, offset }) = *line else { return None };
            let number = (0..16).find(|&it| Reg::from_u32(it).dwarf_number() == register)?;
            Some((number as usize, offset))
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.lines.iter().filter_map(|line| match line {
            Line::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }
}
