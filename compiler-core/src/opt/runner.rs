//! Runs passes over a module, adding the checks and the observer in one place.

use super::editor::{Editor, Surroundings};
use super::refusals::{self, Refusal};
use super::schedule::{self, Step};
use super::{PassId, PassSet, Settings, calls};
use crate::analysis::{Summaries, verify_with_dominance};
use crate::ir::{Function, Inlining, Module, Printer};
use crate::source::SourceMap;
use crate::trace::{StepKind, Trace};

/// Is shown the whole module, ready to run, each time that a pass has changed it.
pub type Observer<'a> = &'a mut dyn FnMut(PassId, &Module);

/// Each round of the clean-up takes linear time, and real code needs two or three.
const MAX_ROUNDS: usize = 8;
/// So many instructions stay in the processor's caches, in whatever order.
const CACHED_INSTS: usize = 4096;

/// Its methods take a function by its index in the module.
pub struct Runner<'a> {
    module: &'a mut Module,
    summaries: Summaries,
    settings: Settings,
    sources: &'a SourceMap,
    trace: &'a mut Trace,
    observer: Observer<'a>,
    /// For each function, the passes that have found nothing to do since it last changed.
    idle: Vec<PassSet>,
    /// For each function, how many instructions it had when they were last put in order.
    arranged: Vec<usize>,
    refusals: Vec<Vec<Refusal>>,
}

impl<'a> Runner<'a> {
    pub fn new(
        module: &'a mut Module,
        settings: Settings,
        sources: &'a SourceMap,
        trace: &'a mut Trace,
        observer: Observer<'a>,
    ) -> Self {
        let idle = vec![PassSet::default(); module.functions.len()];
        let runner = Runner {
            module,
            summaries: Summaries::default(),
            settings,
            sources,
            trace,
            observer,
            arranged: vec![0; idle.len()],
            refusals: vec![Vec::new(); idle.len()],
            idle,
        };
        (0..runner.idle.len()).for_each(|index| runner.verify(index, "the front end"));
        runner
    }

    pub fn run_schedule(mut self) {
        let must_inline = self
            .module
            .functions
            .iter()
            .any(|it| it.attributes.inlining == Inlining::Always && !it.in_ssa);
        if !must_inline && !self.is_on(PassId::Ssa) {
            return (0..self.idle.len()).for_each(|index| self.skip(index, PassId::Ssa));
        }
        self.summaries = Summaries::new(self.module);
        if must_inline {
            for index in self.summaries.callees_first.clone() {
                self.edit(index, PassId::Inline, calls::inline::run_mandatory);
            }
            self.summaries = Summaries::new(self.module);
        }
        for index in self.summaries.callees_first.clone() {
            self.run_steps(index, schedule::SIMPLIFY);
            self.learn_about(index);
        }
        if self.is_on(PassId::Inline) && self.settings.drops_functions {
            for index in calls::unused::find(self.module, &self.summaries) {
                self.idle[index] = PassSet::ALL;
            }
        }
        (0..self.idle.len()).for_each(|index| _ = self.run_steps(index, schedule::LOWER));
        refusals::withdraw_overtaken(self.module, &self.refusals, self.trace);
        if self.is_on(PassId::Inline) && self.settings.drops_functions {
            calls::unused::remove(self.module, &self.summaries, self.trace);
        }
    }

    pub fn run_list(mut self, passes: &[PassId]) {
        self.summaries = Summaries::new(self.module);
        for index in self.summaries.callees_first.clone() {
            passes.iter().for_each(|&pass| _ = self.run(index, pass));
            self.learn_about(index);
        }
    }

    fn learn_about(&mut self, index: usize) {
        if self.module.functions[index].in_ssa && self.is_on(PassId::PureCalls) {
            self.summaries.learn(&self.module.functions[index]);
        }
    }

    /// Says whether they changed anything, as do the methods below.
    fn run_steps(&mut self, index: usize, steps: &[Step]) -> bool {
        let mut changed = false;
        for step in steps {
            changed |= match *step {
                Step::Run(pass) => self.run_if_on(index, pass),
                Step::Tidied(pass) => {
                    self.run_if_on(index, pass).then(|| self.clean_up(index)).is_some()
                }
                Step::Twice(steps) => {
                    self.run_steps(index, steps).then(|| self.run_steps(index, steps)).is_some()
                }
                Step::CleanUp => self.clean_up(index),
            };
        }
        changed
    }

    fn clean_up(&mut self, index: usize) -> bool {
        let round = |runner: &mut Self| {
            schedule::CLEAN_UP
                .iter()
                .fold(false, |changed, &pass| runner.run_if_on(index, pass) | changed)
        };
        (0..MAX_ROUNDS).take_while(|_| round(self)).count() > 0
    }

    fn is_on(&self, pass: PassId) -> bool {
        self.settings.passes.contains(pass)
    }

    fn run_if_on(&mut self, index: usize, pass: PassId) -> bool {
        if !self.is_on(pass) {
            self.skip(index, pass);
            return false;
        }
        !self.idle[index].contains(pass) && self.run(index, pass)
    }

    fn skip(&mut self, index: usize, pass: PassId) {
        self.trace.skip_pass(self.module.functions[index].symbol, pass.pass().name);
    }

    fn run(&mut self, index: usize, id: PassId) -> bool {
        let Some(run) = id.pass().run else { return false };
        if id != PassId::Ssa && !self.module.functions[index].in_ssa {
            self.run(index, PassId::Ssa);
        }
        let changed = self.edit(index, id, run);
        if !changed || id.finishes_in_one_run() {
            self.idle[index].insert(id);
        }
        changed
    }

    fn edit(&mut self, index: usize, id: PassId, run: fn(&mut Editor)) -> bool {
        self.arrange_if_grown(index);
        let place = &mut self.module.functions[index];
        let mut function = std::mem::replace(
            place,
            Function::new(place.symbol, "", place.span, Default::default()),
        );
        let around = Surroundings {
            module: self.module,
            summaries: &self.summaries,
            settings: self.settings,
            sources: self.sources,
        };
        let mut editor = Editor::new(&mut function, around, self.trace, id.pass().name);
        run(&mut editor);
        let changed = editor.has_changed();
        self.refusals[index].extend(editor.into_refusals());
        self.module.functions[index] = function;
        if changed {
            self.module.functions[index].shorten_replacements();
            self.idle[index].retain(id.gives_no_work_to());
        }
        self.verify(index, id.pass().name);
        let (function, kind) = (&self.module.functions[index], StepKind::Pass(id.pass().name));
        self.trace.end_step(function.symbol, kind, || changed.then(|| function.into()));
        if changed {
            (self.observer)(id, self.module);
        }
        changed
    }

    fn arrange_if_grown(&mut self, index: usize) {
        let (function, last) = (&mut self.module.functions[index], &mut self.arranged[index]);
        if function.inst_capacity() > *last + *last / 8 + CACHED_INSTS {
            function.arrange();
            *last = function.inst_capacity();
        }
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
