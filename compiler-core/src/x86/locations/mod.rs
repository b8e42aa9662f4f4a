//! Where each source variable is at each instruction, for the debugger and for DWARF.
//!
//! Right after selection, `notes` writes down beside the code what each instruction does to the
//! virtual registers, and where the IR's bindings stand. The steps that follow know nothing of
//! this. Then `flow` runs the final instructions and the notes together, keeping in `equalities`
//! which registers, slots, constants and variables hold the same value on every path. A variable
//! is reported only in a place that is equal to it, so an overwritten copy cannot be shown.

mod equalities;
mod flow;
mod formula;
mod notes;

use std::ops::Range;

use smallvec::SmallVec;

pub(super) use flow::track;
pub use formula::{Formula, Step};
pub(super) use notes::{Notes, Selected};

use crate::ir::{Declaration, InlinedCall, Meaning, Symbol, Variable};

/// Empty unless [`super::Settings::tracks_variables`] is set.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    /// By [`Tracked::owner`], so that the markers come first.
    variables: Vec<Tracked>,
    pub formulas: Vec<Formula>,
}

#[derive(Clone, Debug)]
pub struct Tracked {
    pub variable: Variable,
    pub meaning: Meaning,
    /// The inlined call that it belongs to.
    pub inlined: Option<InlinedCall>,
    /// Where it is throughout its scope, if it has a slot to itself.
    pub home: Option<Home>,
    /// In order. Between them it has no known value, or is a marker that is not in force.
    pub ranges: Vec<(Range<Point>, Location)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Home {
    /// From the canonical frame address.
    pub offset: i32,
    pub size: u32,
    /// For an alignment beyond the stack's own, what the address is then rounded down to.
    pub align: Option<u32>,
}

/// A moment in a function: twice the index of one of its lines, and one more once that has begun.
/// The two differ for a call, during which the scratch registers are the callee's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// An index into [`Locations::formulas`].
    pub formula: u32,
    /// One place for each input of the formula. If that is the plain value, all that hold it,
    /// best first. None at all for a marker of outdated memory whose address is lost.
    pub places: SmallVec<[Place; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Constant(i64),
    /// The value is this address, counted from the canonical frame address.
    FrameAddress(i32),
    SymbolAddress(Symbol, i32),
    /// The general registers in the order of their encodings, and from 16 the SSE registers.
    Register(u8),
    /// The value is in memory, at this distance from the canonical frame address.
    Slot(i32),
}

impl Point {
    pub fn at(line: usize) -> Point {
        Point(2 * line as u32)
    }

    pub fn during(line: usize) -> Point {
        Point(2 * line as u32 + 1)
    }

    pub fn line(self) -> usize {
        self.0 as usize / 2
    }

    pub fn has_begun(self) -> bool {
        self.0 % 2 == 1
    }
}

impl Locations {
    /// The parts of a source variable, in the function itself or in one of its inlined calls.
    pub fn of(&self, declaration: Declaration, inlined: Option<InlinedCall>) -> &[Tracked] {
        let owner = Some((declaration, inlined));
        let rest = &self.variables[self.variables.partition_point(|it| it.owner() < owner)..];
        &rest[..rest.partition_point(|it| it.owner() == owner)]
    }

    /// What is tracked for the sake of memory that is out of date.
    pub fn markers(&self) -> impl Iterator<Item = &Tracked> {
        self.variables.iter().take_while(|it| it.owner().is_none())
    }

    /// One of the [`Self::markers`].
    pub fn find(&self, variable: Variable) -> Option<&Tracked> {
        self.markers().find(|it| it.variable == variable)
    }

    pub fn formula(&self, location: &Location) -> &Formula {
        &self.formulas[location.formula as usize]
    }
}

impl Tracked {
    fn owner(&self) -> Option<(Declaration, Option<InlinedCall>)> {
        Some((self.meaning.declaration()?, self.inlined))
    }

    /// Where it starts within its source variable.
    pub fn offset(&self) -> u64 {
        if let Meaning::Part { offset, .. } = self.meaning { offset.into() } else { 0 }
    }

    pub fn at(&self, point: Point) -> Option<&Location> {
        let index = self.ranges.partition_point(|(range, _)| range.end <= point);
        self.ranges.get(index).filter(|(range, _)| range.start <= point).map(|(_, it)| it)
    }
}
