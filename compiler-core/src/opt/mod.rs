//! The optimizer: a table of passes, a schedule that orders them, and one loop that runs them.

mod bindings;
mod calls;
mod cfg;
mod copier;
mod copy_prop;
mod cse;
mod dce;
mod editor;
mod fold;
mod if_convert;
mod insert;
mod level;
mod loops;
mod memory;
mod range_tests;
mod refusals;
mod runner;
mod sccp;
mod schedule;
mod short_division;
mod slp;
mod ssa;
mod state_machines;
mod strength;
mod table;
mod thread;
mod unreachable;
mod widen;
mod words;

pub use level::{Level, PassSet};
pub use runner::Observer;
pub use table::{PASSES, Pass, PassId};

use crate::ir::Module;
use crate::source::SourceMap;
use crate::trace::Trace;
use runner::Runner;

/// What a run of the optimizer is asked to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub level: Level,
    pub passes: PassSet,
    /// Vectors may have 256 bits.
    pub avx2: bool,
    /// A local function may go once no call to it is left, as a `static` one does in C.
    pub drops_functions: bool,
    /// The language has unsigned types, so a remark cannot take the sign of a constant for granted.
    pub has_unsigned: bool,
    /// Run the IR verifier after every pass, and panic if it fails. For tests.
    pub verify: bool,
}

/// Runs the passes that are switched on, in the order of the schedule.
pub fn optimize(module: &mut Module, settings: Settings, sources: &SourceMap, trace: &mut Trace) {
    optimize_observed(module, settings, sources, trace, &mut |_, _| {});
}

pub fn optimize_observed(
    module: &mut Module,
    settings: Settings,
    sources: &SourceMap,
    trace: &mut Trace,
    observer: Observer,
) {
    Runner::new(module, settings, sources, trace, observer).run_schedule();
}

/// Runs just these passes, once each and in this order. The first that needs SSA form builds it.
pub fn run_passes(
    module: &mut Module,
    passes: &[PassId],
    settings: Settings,
    sources: &SourceMap,
    trace: &mut Trace,
) {
    Runner::new(module, settings, sources, trace, &mut |_, _| {}).run_list(passes);
}
