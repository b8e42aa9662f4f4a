//! The history of the one function that is followed: its code after each step of the compiler.

use std::ops::Range;

use super::Round;
use crate::ir::{Block, Function, Inst, Origin, Symbol, Symbols, Variable};

/// What to record of the followed function, beyond its remarks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Passes,
    Allocation,
}

#[derive(Clone, Debug)]
pub struct History {
    pub subject: Subject,
    pub function: Symbol,
    /// For printing the IR.
    pub symbols: Symbols,
    /// All that could have been followed, in the order of the source.
    pub candidates: Vec<Candidate>,
    /// In the order in which they were taken. The first has the front end's code.
    pub steps: Vec<Step>,
    pub ssa: Option<SsaRecord>,
    pub allocation: Allocation,
}

/// A function as the front end made it.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub symbol: Symbol,
    /// As the user wrote it, or its symbol's name if two are called alike.
    pub name: String,
    /// Of its name, and then of its instructions.
    pub origins: Vec<Origin>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    /// Indexes the trace's remarks.
    pub remarks: Range<usize>,
    /// What it left. A pass on the IR that changed nothing has none.
    pub code: Option<Snapshot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    FrontEnd,
    /// A run of the pass that has this name in the pass table.
    Pass(&'static str),
    /// The first place where that pass would have run.
    SwitchedOff(&'static str),
    Selection,
    /// What stands in for register allocation.
    StackSlots,
    EmptyBlocks,
    Frame,
    Assembly,
}

#[derive(Clone, Debug)]
pub enum Snapshot {
    /// Copying it is much cheaper than printing it, and most copies are never looked at.
    Ir(Box<Function>),
    Text(Vec<TextBlock>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextBlock {
    pub block: Block,
    pub label: String,
    pub lines: Vec<(String, Origin)>,
    /// Each with the condition on which it is taken, if there is one.
    pub successors: Vec<(Block, Option<String>)>,
}

/// What SSA construction worked from, and what it decided.
#[derive(Clone, Debug, Default)]
pub struct SsaRecord {
    /// In a preorder of the dominator tree.
    pub blocks: Vec<Dominance>,
    pub phis: Vec<PhiDecision>,
}

#[derive(Clone, Debug)]
pub struct Dominance {
    pub block: Block,
    /// Its immediate dominator.
    pub parent: Option<Block>,
    pub frontier: Vec<Block>,
}

/// `join` is in the dominance frontier of `from`, which gives the variable a new value.
#[derive(Clone, Debug)]
pub struct PhiDecision {
    pub variable: Variable,
    pub join: Block,
    pub from: Block,
    /// The last assignment in `from`. Without one, the new value is that of another phi.
    pub assignment: Option<Origin>,
    /// None if the variable is not live at `join`, and so needs none.
    pub phi: Option<Inst>,
}

/// How far the record of register allocation goes.
#[derive(Clone, Debug, Default)]
pub enum Allocation {
    /// No graph was coloured for the function.
    #[default]
    None,
    TooLarge {
        instructions: usize,
        limit: usize,
    },
    Rounds(Vec<Round>),
}
