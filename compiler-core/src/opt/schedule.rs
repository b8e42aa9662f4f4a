//! The order of the passes. A level only says which of them are switched on.

use super::PassId::{self, *};

pub enum Step {
    Run(PassId),
    /// The pass, and then the clean-up if it has changed anything.
    Tidied(PassId),
    /// The steps, and once more if they have changed anything.
    Twice(&'static [Step]),
    CleanUp,
}

/// These feed each other, so they run in turn until none finds anything more.
pub const CLEAN_UP: &[PassId] = &[CopyProp, Fold, Sccp, Cse, PureCalls, Dce, Cfg];

/// Each function goes through these before its callers do, which then inline what is left of it.
pub const SIMPLIFY: &[Step] = &[
    Step::Run(Ssa),
    Step::Run(Sroa),
    Step::CleanUp,
    Step::Tidied(TailRecursion),
    Step::Tidied(Accumulator),
    Step::Tidied(Inline),
    Step::Twice(&[Step::Tidied(Sroa)]),
    Step::Twice(&[Step::Tidied(Unpack)]),
    Step::Tidied(Loads),
    Step::Tidied(Thread),
    Step::Tidied(Rotate),
    Step::Run(Licm),
    Step::Tidied(Indvars),
    Step::Twice(&[Step::Tidied(Unroll), Step::Tidied(Sroa)]),
];

/// These make code that is faster but larger, or harder to see through, so they come after all
/// inlining.
pub const LOWER: &[Step] = &[
    Step::Twice(&[Step::Tidied(InlineRecursion)]),
    Step::Tidied(BaseCases),
    Step::Twice(&[Step::Tidied(Unpack)]),
    Step::Tidied(Thread),
    Step::Tidied(Loads),
    Step::Tidied(DeadStores),
    Step::Twice(&[Step::Tidied(Promote)]),
    Step::Twice(&[Step::Tidied(RangeTests)]),
    Step::Tidied(StateMachines),
    Step::Twice(&[Step::Tidied(IfConvert)]),
    Step::Run(Licm),
    Step::Tidied(Vectorize),
    Step::Tidied(Slp),
    Step::Tidied(PartialUnroll),
    Step::Tidied(Widen),
    Step::Tidied(LoopStrength),
    Step::Run(Strength),
    Step::Run(Cse),
    Step::Run(Licm),
    Step::Run(Dce),
    Step::Run(ShortDivision),
    Step::Run(Sink),
    Step::Run(TailCalls),
];

impl PassId {
    /// Whether a second run in a row would find nothing, so that it can be saved.
    pub(super) fn finishes_in_one_run(self) -> bool {
        matches!(self, PassId::CopyProp | PassId::Fold | PassId::Sccp | PassId::Cse | PassId::Dce)
    }

    /// The passes that find nothing new after this one's changes, so that they too can be saved.
    pub(super) fn gives_no_work_to(self) -> &'static [PassId] {
        use PassId::*;
        match self {
            Dce | DeadStores => &[CopyProp, Fold, Sccp, Cse],
            CopyProp | Cse | Cfg | Licm => &[Sccp],
            _ => &[],
        }
    }
}
