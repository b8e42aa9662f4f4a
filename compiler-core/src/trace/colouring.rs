//! One round of register allocation: the code, what is live where, the graph, and each step that
//! was taken on it.

use super::TextBlock;

/// A register as the allocator numbers it: the real ones first, then the virtual ones.
pub type Register = u32;

#[derive(Clone, Debug, Default)]
pub struct Round {
    pub code: Vec<TextBlock>,
    /// One for each block of the code.
    pub liveness: Vec<BlockLiveness>,
    /// All real registers and the virtual ones in the code, in ascending order.
    pub nodes: Vec<Node>,
    pub interferences: Vec<Interference>,
    pub moves: Vec<([Register; 2], Point)>,
    /// Values that were spilled before this round without a look at the graph, and how many may be
    /// live at once before that happens.
    pub crowded_out: Option<(usize, usize)>,
    pub events: Vec<Event>,
}

/// An instruction of a round's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    pub block: usize,
    pub index: usize,
}

#[derive(Clone, Debug, Default)]
pub struct BlockLiveness {
    /// What is live before each instruction, and then at the end.
    pub live: Vec<Vec<Register>>,
    /// For each instruction.
    pub reads: Vec<Vec<Register>>,
    pub writes: Vec<Vec<Register>>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub register: Register,
    pub name: String,
    pub is_real: bool,
    /// The registers on offer to its class. K is their number.
    pub palette: Vec<Register>,
}

/// `written` is written at the point, while `live` is live.
#[derive(Clone, Copy, Debug)]
pub struct Interference {
    pub written: Register,
    pub live: Register,
    pub point: Point,
}

/// A node's degree counts its neighbours in the graph, and the colours that it may not have.
#[derive(Clone, Debug)]
pub enum Event {
    Simplify {
        node: Register,
        degree: Degree,
    },
    Coalesce {
        kept: Register,
        merged: Register,
        verdict: Verdict,
    },
    Freeze {
        node: Register,
        degree: Degree,
    },
    /// The cost is infinite for a value that cannot be spilled.
    Spill {
        node: Register,
        degree: Degree,
        cost: f32,
    },
    Select {
        node: Register,
        choice: Choice,
    },
    /// What becomes of a register that got no colour.
    Rewrite {
        node: Register,
        fate: Fate,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Degree {
    pub total: u32,
    /// How many of those are real registers.
    pub real: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Merged, by this test.
    George,
    Briggs,
    /// Neither test passed, for now.
    Unsafe,
    /// The two ends interfere, or are different real registers.
    Constrained,
}

#[derive(Clone, Debug)]
pub struct Choice {
    /// The colours of its neighbours.
    pub taken: Vec<Register>,
    /// The other colours that it may not have, because it interferes with that real register.
    pub forbidden: Vec<Register>,
    pub colour: Option<Register>,
    /// The other end of a move, which has that colour too.
    pub partner: Option<Register>,
}

#[derive(Clone, Debug)]
pub enum Fate {
    /// It goes to the named slot. The pieces take its place inside loops.
    Spilled {
        slot: String,
        pieces: Vec<String>,
    },
    SavedAroundCalls {
        slot: String,
    },
    /// It is a constant.
    Remade,
}
