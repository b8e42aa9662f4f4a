//! Records of what the compiler decided, and why. Each is written by the code that decides, at
//! the moment when it does; nothing here is worked out afterwards.

use rustc_hash::FxHashSet;

use crate::ir::Origin;
use crate::source::Span;

/// Collects records, or does nothing when it is off.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    recording: bool,
    pub remarks: Vec<Remark>,
    refusals: FxHashSet<(&'static str, Span, String)>,
}

/// One rewrite that a pass made, or one that it decided against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The pass's name in the pass table.
    pub pass: &'static str,
    pub function: String,
    pub origin: Origin,
    /// The fact that decided it, in the user's own names.
    pub reason: String,
    /// The code in question as it stood, in IR or in assembly.
    pub before: String,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// What stands there now.
    Rewritten(String),
    /// New code, with nothing before it.
    Added(String),
    Removed,
    Refused,
}

impl Trace {
    pub fn new(recording: bool) -> Self {
        Trace { recording, ..Trace::default() }
    }

    pub fn is_recording(&self) -> bool {
        self.recording
    }

    /// The remark is made only when recording, so its text costs nothing otherwise.
    pub fn remark(&mut self, make: impl FnOnce() -> Remark) {
        if !self.recording {
            return;
        }
        let remark = make();
        // A pass that runs again meets the same obstacle again.
        if remark.outcome != Outcome::Refused
            || self.refusals.insert((remark.pass, remark.origin.span, remark.reason.clone()))
        {
            self.remarks.push(remark);
        }
    }
}
