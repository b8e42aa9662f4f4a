//! The optimization levels, and the sets of passes that they and the `-f` flags switch on.

use super::{PASSES, PassId};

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

/// The passes that are switched on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassSet(u64);

impl PassSet {
    pub const ALL: PassSet = PassSet(u64::MAX);

    pub fn insert(&mut self, id: PassId) {
        self.0 |= 1 << id as u32;
    }

    pub fn retain(&mut self, ids: &[PassId]) {
        self.0 &= ids.iter().fold(0, |bits, &id| bits | 1 << id as u32);
    }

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
