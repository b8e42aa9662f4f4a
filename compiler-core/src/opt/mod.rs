//! The optimizer: a table of passes, a schedule that orders them, and one loop that runs them.

mod cfg;
mod copy_prop;
mod cse;
mod dce;
mod editor;
mod fold;
mod sccp;
mod ssa;
mod strength;
mod table;
mod unreachable;
mod words;

pub use table::{Level, PASSES, Pass, PassId, PassSet};

use crate::analysis::verify_with_dominance;
use crate::ir::{Module, Printer};
use crate::source::SourceMap;
use crate::trace::Trace;
use editor::Editor;

/// What a run of the optimizer is asked to do.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub level: Level,
    pub passes: PassSet,
    /// Run the IR verifier after every pass, and panic if it fails. For tests.
    pub verify: bool,
}

enum Step {
    Run(PassId),
    /// These feed each other, so they run in turn until none finds anything more.
    UntilStable(&'static [PassId]),
}

const CLEAN_UP: Step = Step::UntilStable(&[
    PassId::CopyProp,
    PassId::Fold,
    PassId::Sccp,
    PassId::Cse,
    PassId::Dce,
    PassId::Cfg,
]);

const SCHEDULE: &[Step] = &[
    Step::Run(PassId::Ssa),
    CLEAN_UP,
    Step::Run(PassId::Strength),
    Step::UntilStable(&[PassId::Cse, PassId::Dce]),
];

/// Each round of [`Step::UntilStable`] takes linear time, and real code needs two or three.
const MAX_ROUNDS: usize = 8;

/// Is shown the whole module, ready to run, each time that a pass has changed it.
pub type Observer<'a> = &'a mut dyn FnMut(PassId, &Module);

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
    let mut runner = Runner { module, settings, sources, trace, observer };
    for function in 0..runner.module.functions.len() {
        runner.verify(function, "the front end");
        for step in SCHEDULE {
            match *step {
                Step::Run(pass) => _ = runner.run_if_on(function, pass),
                Step::UntilStable(passes) => runner.run_until_stable(function, passes),
            }
        }
    }
}

/// Runs just these passes, once each and in this order. The first that needs SSA form builds it.
pub fn run_passes(
    module: &mut Module,
    passes: &[PassId],
    settings: Settings,
    sources: &SourceMap,
    trace: &mut Trace,
) {
    let mut runner = Runner { module, settings, sources, trace, observer: &mut |_, _| {} };
    for function in 0..runner.module.functions.len() {
        for &pass in passes {
            runner.run(function, pass);
        }
    }
}

/// Its methods take a function by its index in the module.
struct Runner<'a> {
    module: &'a mut Module,
    settings: Settings,
    sources: &'a SourceMap,
    trace: &'a mut Trace,
    observer: Observer<'a>,
}

impl Runner<'_> {
    fn run_until_stable(&mut self, function: usize, passes: &[PassId]) {
        let mut idle = 0;
        for &pass in passes.iter().cycle().take(passes.len() * MAX_ROUNDS) {
            idle = if self.run_if_on(function, pass) { 1 } else { idle + 1 };
            if idle == passes.len() {
                break;
            }
        }
    }

    fn run_if_on(&mut self, function: usize, pass: PassId) -> bool {
        self.settings.passes.contains(pass) && self.run(function, pass)
    }

    /// Says whether the pass changed anything.
    fn run(&mut self, index: usize, id: PassId) -> bool {
        let pass = id.pass();
        let Some(run) = pass.run else { return false };
        if id != PassId::Ssa && !self.module.functions[index].in_ssa {
            self.run(index, PassId::Ssa);
        }
        let Runner { settings, sources, .. } = *self;
        let (symbols, function) = (&self.module.symbols, &mut self.module.functions[index]);
        let mut editor = Editor::new(function, symbols, settings, sources, self.trace, pass.name);
        run(&mut editor);
        let changed = editor.has_changed();
        if changed {
            function.shorten_replacements();
        }
        self.verify(index, pass.name);
        if changed {
            (self.observer)(id, self.module);
        }
        changed
    }

    fn verify(&self, index: usize, culprit: &str) {
        let function = &self.module.functions[index];
        if self.settings.verify
            && let Err(violation) = verify_with_dominance(function)
        {
            let printer = Printer::new(&self.module.symbols, function);
            let inst =
                violation.inst.map(|inst| printer.inst(inst).to_string()).unwrap_or_default();
            panic!("bad IR after {culprit}: {}\n    {inst}\nin\n{printer}", violation.message);
        }
    }
}
