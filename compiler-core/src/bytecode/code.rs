//! Stack code. An instruction pops its operands, the last one first, and pushes its results. Each
//! cell holds a value in the form of [`Type::wrap`].

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::abi::object::Object;
use crate::ir::{
    BinaryOp, Condition, Conversion, Data, Origin, Signature, SignatureId, Slot, SwitchId,
    SwitchTable, Symbol, Symbols, Type, UnaryOp,
};
use crate::source::Span;

/// One file's code.
pub struct Unit {
    pub symbols: Symbols,
    pub data: Vec<Data>,
    pub procedures: Vec<Procedure>,
    /// What the linker needs to know of it.
    pub object: Object,
}

#[derive(Clone)]
pub struct Procedure {
    pub symbol: Symbol,
    pub name: String,
    pub span: Span,
    pub signature: Signature,
    /// Their names, the parameters first.
    pub locals: PrimaryMap<Local, String>,
    pub slots: PrimaryMap<Slot, FrameSlot>,
    pub code: Vec<Instruction>,
    pub(super) labels: PrimaryMap<Label, LabelData>,
    pub(super) signatures: PrimaryMap<SignatureId, Signature>,
    /// Each table's indices are into the labels beside it.
    pub(super) switches: PrimaryMap<SwitchId, (SwitchTable, Vec<Label>)>,
    /// What a call takes of the guest's stack.
    pub(super) frame_size: u64,
    pub(super) frame_align: u64,
    /// The locals, and the operand stack at its deepest.
    pub(super) cells: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub operation: Operation,
    pub origin: Origin,
    /// How many operands are on the stack before it runs.
    pub depth: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Push(Type, i64),
    GlobalAddress(Symbol, i32),
    SlotAddress(Slot, i32),
    Load(Local),
    Store(Local),
    Pop,
    Unary(UnaryOp, Type),
    Binary(BinaryOp, Type),
    Compare(Condition, Type),
    /// From the first type to the second.
    Convert(Conversion, Type, Type),
    Select,
    Read(Type),
    Write(Type),
    CopyMemory,
    ZeroMemory,
    Allocate,
    SaveStack,
    RestoreStack,
    StartVarargs,
    /// With no symbol, the callee's address lies on top of the arguments.
    Call(Option<Symbol>, SignatureId),
    Jump(Label),
    /// Jumps if whether the operand is not 0 equals this.
    JumpIf(bool, Label),
    Switch(SwitchId),
    Return,
    Trap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Local(u32);
entity_impl!(Local, "local");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(u32);
entity_impl!(Label, "label");

#[derive(Clone)]
pub(super) struct LabelData {
    pub name: String,
    /// An index into the code.
    pub position: u32,
    pub is_target: bool,
}

/// A variable that lives in guest memory, because it has an address.
#[derive(Clone)]
pub struct FrameSlot {
    pub name: String,
    /// From the frame's address.
    pub offset: u64,
    pub size: u32,
}

impl Procedure {
    /// How many cells an operation pops, and how many it pushes.
    pub(super) fn stack_effect(&self, operation: Operation) -> (usize, usize) {
        use Operation::*;
        match operation {
            Jump(_) | Trap => (0, 0),
            Push(..) | GlobalAddress(..) | SlotAddress(..) | Load(_) | SaveStack => (0, 1),
            Store(_) | Pop | RestoreStack | StartVarargs | JumpIf(..) | Switch(_) => (1, 0),
            Unary(..) | Convert(..) | Read(_) | Allocate => (1, 1),
            Write(_) | ZeroMemory => (2, 0),
            Binary(..) | Compare(..) => (2, 1),
            CopyMemory => (3, 0),
            Select => (3, 1),
            Call(symbol, signature) => {
                let Signature { parameters, results, .. } = &self.signatures[signature];
                (parameters.len() + usize::from(symbol.is_none()), results.len())
            }
            Return => (self.signature.results.len(), 0),
        }
    }

    /// The labels that something jumps to, in the order of the code.
    pub(super) fn targets(&self) -> Vec<&LabelData> {
        let mut targets: Vec<_> = self.labels.values().filter(|label| label.is_target).collect();
        targets.sort_by_key(|label| label.position);
        targets
    }
}
