//! The one intermediate representation: typed three-address code in a control-flow graph.
//!
//! Front ends write it with a [`Builder`], reading and writing scalar variables by name. The
//! `ssa` pass then gives each assignment a value of its own. `docs/ir.md` describes the text form.

mod arrange;
mod binding;
mod builder;
mod declarations;
mod dot;
mod edges;
pub mod eval;
mod function;
mod listing;
mod module;
mod names;
mod op;
mod origin;
mod parse;
mod print;
pub mod source_type;
mod types;
mod value;
pub mod vector;
mod verify;

pub use builder::Builder;
pub use declarations::{Declaration, DeclarationData, Declarations, FunctionDeclaration, Meaning};
pub use dot::to_dot;
pub use edges::place_after;
pub use function::{
    Attributes, Block, BlockData, Function, Inlining, Inst, InstData, SignatureId, SwitchId,
    SwitchTable,
};
pub use listing::{Listing, ListingLine};
pub use module::{Data, Linkage, Module, Piece, Symbol, SymbolData, SymbolKind, Symbols};
pub use op::{BinaryOp, Condition, Conversion, Effect, Flags, LaneOp, Op, UnaryOp};
pub use origin::{InlinedCall, InlinedCallData, Origin, Share};
pub use parse::parse;
pub use print::{Printer, constant_text, displacement, list};
pub use types::{Lane, Parameter, Signature, Type};
pub use value::{
    Base, Slot, SlotData, Value, ValueData, ValueKind, Variable, VariableData, VariableKind,
};
pub use verify::{Violation, verify};
