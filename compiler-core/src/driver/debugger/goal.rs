//! The kinds of moment that a command looks for, and where an engine must stop so as to miss none.

use std::ops::Range;

use super::Stride;
use super::code_map::CodeMap;
use crate::runtime::{Engine, Stops};

#[derive(Clone)]
pub(super) enum Goal {
    /// Only a breakpoint ends the search.
    Nothing,
    /// Fewer calls than this are in progress.
    ShallowerThan(usize),
    /// The same, with inlined calls counting for less than any real one.
    OutsideInlined(Depth),
    /// The program is on a line, in at most `deepest.calls` calls, and no longer on this visit.
    /// Code that is inlined more deeply than `deepest` counts as on the line of its call.
    Leaving {
        visit: Option<Visit>,
        deepest: Depth,
    },
    Entering {
        visit: Visit,
        inlined: usize,
    },
    /// One of these instructions is next. With a depth, it is next in the call that is so deep, or
    /// that call is about to be made.
    Write {
        addresses: Vec<u64>,
        depth: Option<usize>,
    },
    /// The last instruction wrote to these bytes.
    MemoryWrite(Range<u64>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Depth {
    pub calls: usize,
    /// How many inlined calls the next instruction lies in.
    pub inlined: usize,
}

/// A stay on one line in one call. Stepping by line goes from the start of one to that of the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Visit {
    line: u32,
    pub calls: usize,
}

/// The user's breakpoints and watchpoints.
#[derive(Default)]
pub(super) struct Traps {
    /// In order.
    pub addresses: Vec<u64>,
    pub writes: Vec<Range<u64>>,
}

impl Depth {
    pub const ANY: Depth = Depth { calls: usize::MAX - 1, inlined: usize::MAX };

    fn of(engine: &dyn Engine, map: &CodeMap) -> Depth {
        Depth { calls: engine.depth(), inlined: map.inlined_from(engine.address()).len() }
    }
}

impl Visit {
    fn of(engine: &dyn Engine, map: &CodeMap, inlined: usize) -> Option<Visit> {
        let address = engine.address();
        let line = map.inlined_from(address).get(inlined).copied().unwrap_or(map.line_at(address));
        Some(Visit { line: line?, calls: engine.depth() })
    }
}

impl Goal {
    pub fn of(stride: Stride, backwards: bool, engine: &dyn Engine, map: &CodeMap) -> Goal {
        let mut depth = Depth::of(engine, map);
        // From the end of a run, the way back leads into `main`.
        depth.calls = depth.calls.max(1);
        // Going back, the first thing to find is the visit to go to the start of.
        let visit = Visit::of(engine, map, depth.inlined).filter(|_| !backwards);
        match stride {
            Stride::Instruction => Goal::ShallowerThan(Depth::ANY.calls),
            Stride::OverInstruction => Goal::ShallowerThan(depth.calls + 1),
            Stride::Out if depth.inlined > 0 => Goal::OutsideInlined(depth),
            Stride::Out => Goal::ShallowerThan(depth.calls),
            Stride::Line => Goal::Leaving { visit, deepest: Depth::ANY },
            Stride::OverLine => Goal::Leaving { visit, deepest: depth },
            Stride::Breakpoint => Goal::Nothing,
        }
    }

    /// The present visit, as a step by line sees it.
    pub fn visit(&self, engine: &dyn Engine, map: &CodeMap) -> Option<Visit> {
        match *self {
            Goal::Leaving { deepest: Depth { inlined, .. }, .. }
            | Goal::Entering { inlined, .. } => Visit::of(engine, map, inlined),
            _ => None,
        }
    }

    pub fn is_met(&self, engine: &dyn Engine, map: &CodeMap) -> bool {
        match self {
            Goal::Nothing => false,
            Goal::ShallowerThan(calls) => engine.depth() < *calls,
            Goal::OutsideInlined(depth) => Depth::of(engine, map) < *depth,
            Goal::Leaving { visit, deepest } => (self.visit(engine, map))
                .is_some_and(|it| it.calls <= deepest.calls && Some(it) != *visit),
            Goal::Entering { visit, .. } => self.visit(engine, map) == Some(*visit),
            Goal::Write { addresses, depth } => {
                let depth = depth.unwrap_or(engine.depth());
                engine.depth() < depth
                    || engine.depth() == depth && addresses.binary_search(&engine.address()).is_ok()
            }
            Goal::MemoryWrite(_) => engine.process().memory.watched_write().is_some(),
        }
    }

    pub fn stops(&self, traps: &Traps) -> Stops {
        let (addresses, writes) = (traps.addresses.clone(), traps.writes.clone());
        let shallower_than = match self {
            Goal::Nothing => 0,
            Goal::ShallowerThan(depth) => *depth,
            Goal::Leaving { deepest, .. } | Goal::OutsideInlined(deepest) => deepest.calls + 1,
            Goal::Entering { visit, .. } => visit.calls + 1,
            Goal::Write { addresses, depth } => {
                let (addresses, shallower_than) = (addresses.clone(), depth.unwrap_or(0));
                return Stops { addresses, shallower_than, ..Stops::default() };
            }
            Goal::MemoryWrite(range) => {
                return Stops { writes: vec![range.clone()], ..Stops::default() };
            }
        };
        Stops { addresses, shallower_than, writes }
    }
}
