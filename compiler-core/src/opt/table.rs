//! The pass table. The levels, the `-f` flags, `--help` and the page all derive from it.

use super::editor::Editor;
use super::{cfg, copy_prop, cse, dce, fold, sccp, ssa, strength};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub enum Level {
    #[default]
    O0,
    Og,
    O1,
    O2,
    O3,
    Os,
}

impl Level {
    pub const ALL: [Level; 6] = [Level::O0, Level::Og, Level::O1, Level::O2, Level::O3, Level::Os];

    /// As on the command line, without the dash.
    pub fn name(self) -> &'static str {
        ["O0", "Og", "O1", "O2", "O3", "Os"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Level> {
        Level::ALL.into_iter().find(|level| level.name() == name)
    }
}

pub struct Pass {
    pub id: PassId,
    /// For `-fNAME`, `-fno-NAME` and `--passes`.
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    /// The levels at which it is on.
    pub levels: &'static [Level],
    /// None for a step of the back end, which asks whether it is switched on.
    pub(super) run: Option<fn(&mut Editor)>,
}

const FROM_OG: &[Level] = &[Level::Og, Level::O1, Level::O2, Level::O3, Level::Os];
const FROM_O1: &[Level] = &[Level::O1, Level::O2, Level::O3, Level::Os];

macro_rules! passes {
    ($($id:ident { $($field:ident: $value:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum PassId { $($id,)* }

        pub const PASSES: &[Pass] = &[$(Pass { id: PassId::$id, $($field: $value,)* },)*];
    };
}

passes! {
    Ssa {
        name: "ssa",
        title: "SSA construction",
        summary: "Gives each assignment its own name, with a phi where paths meet",
        levels: FROM_OG,
        run: Some(ssa::run),
    }
    CopyProp {
        name: "copy-prop",
        title: "copy propagation",
        summary: "Uses the original in place of a copy",
        levels: FROM_OG,
        run: Some(copy_prop::run),
    }
    Fold {
        name: "fold",
        title: "constant folding",
        summary: "Works out what has constant operands, and applies rules of algebra",
        levels: FROM_OG,
        run: Some(fold::run),
    }
    Sccp {
        name: "sccp",
        title: "constant propagation",
        summary: "Follows constants through branches and loops, and drops paths that are never taken",
        levels: FROM_O1,
        run: Some(sccp::run),
    }
    Cse {
        name: "cse",
        title: "common subexpressions",
        summary: "Reuses a result that has been computed already",
        levels: FROM_O1,
        run: Some(cse::run),
    }
    Dce {
        name: "dce",
        title: "dead code",
        summary: "Removes what nothing depends on",
        levels: FROM_OG,
        run: Some(dce::run),
    }
    Cfg {
        name: "cfg",
        title: "control-flow clean-up",
        summary: "Joins blocks in a straight line, and skips empty ones",
        levels: FROM_O1,
        run: Some(cfg::run),
    }
    Strength {
        name: "strength",
        title: "strength reduction",
        summary: "Turns division and multiplication by a constant into cheaper instructions",
        levels: FROM_OG,
        run: Some(strength::run),
    }
    Regalloc {
        name: "regalloc",
        title: "register allocation",
        summary: "Keeps variables in registers, by graph colouring",
        levels: FROM_OG,
        run: None,
    }
    OmitFramePointer {
        name: "omit-frame-pointer",
        title: "frame pointer omission",
        summary: "Addresses the frame from rsp, which frees rbp for values",
        levels: FROM_OG,
        run: None,
    }
    Peephole {
        name: "peephole",
        title: "peephole",
        summary: "Replaces short runs of machine instructions with better ones",
        levels: FROM_O1,
        run: None,
    }
}

impl PassId {
    pub fn pass(self) -> &'static Pass {
        &PASSES[self as usize]
    }

    pub fn from_name(name: &str) -> Option<PassId> {
        PASSES.iter().find(|pass| pass.name == name).map(|pass| pass.id)
    }

    /// Whether it rewrites the IR, as opposed to being a step of the back end.
    pub fn works_on_ir(self) -> bool {
        self.pass().run.is_some()
    }
}

/// The passes that are switched on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassSet(u64);

impl PassSet {
    pub fn of_level(level: Level) -> Self {
        let on = PASSES.iter().filter(|pass| pass.levels.contains(&level));
        PassSet(on.fold(0, |bits, pass| bits | 1 << pass.id as u32))
    }

    pub fn contains(self, id: PassId) -> bool {
        self.0 & 1 << id as u32 != 0
    }

    /// All passes on the IR need SSA form, so they come on with it and go off without it.
    pub fn switch(&mut self, id: PassId, on: bool) {
        for other in PASSES.iter().map(|pass| pass.id) {
            let follows = match on {
                true => other == PassId::Ssa && id.works_on_ir(),
                false => id == PassId::Ssa && other.works_on_ir(),
            };
            if other == id || follows {
                self.0 = self.0 & !(1 << other as u32) | u64::from(on) << other as u32;
            }
        }
    }
}
