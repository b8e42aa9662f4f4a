//! Records of what the compiler decided, and why. Each is written by the code that decides, at
//! the moment when it does; nothing here is worked out afterwards.

mod colouring;
mod steps;

pub use colouring::{
    BlockLiveness, Choice, Degree, Event, Fate, Interference, Node, Point, Register, Round, Verdict,
};
pub use steps::{
    Allocation, Candidate, Dominance, History, PhiDecision, Snapshot, SsaRecord, Step, StepKind,
    Subject, TextBlock,
};

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, InlinedCall, InlinedCallData, Module, Origin, Symbol};
use crate::source::Span;

/// Collects records, or does nothing when it is off.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    recording: bool,
    pub remarks: Vec<Remark>,
    /// For each function that the passes left, the calls that its origins refer to.
    pub inlined_calls: FxHashMap<String, PrimaryMap<InlinedCall, InlinedCallData>>,
    refusals: FxHashSet<(&'static str, Span, String)>,
    /// The function to follow, until the front end has made it.
    wanted: Option<(String, Subject)>,
    pub history: Option<Box<History>>,
    /// How many remarks there were when the last step of any function ended.
    earlier_remarks: usize,
}

/// One rewrite that a pass made, or one that it decided against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The pass's name in the pass table.
    pub pass: &'static str,
    pub function: String,
    pub origin: Origin,
    /// A phi has no place of its own in the source, and borrows that of the code after it.
    pub is_about_phi: bool,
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

    pub fn note_inlined_calls(&mut self, module: &Module) {
        let functions = module.functions.iter().filter(|_| self.recording);
        self.inlined_calls =
            functions.map(|it| (it.name.clone(), it.inlined_calls.clone())).collect();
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

    /// Drops the remarks at these indices, unless there is a history: that tells of each step as it
    /// was at the time.
    pub fn withdraw(&mut self, indices: &FxHashSet<usize>) {
        if self.history.is_none() {
            let mut positions = 0..;
            self.remarks.retain(|_| positions.next().is_some_and(|it| !indices.contains(&it)));
        }
    }
}

/// Following one function.
impl Trace {
    /// Asks for the history of the function with this name, or else of the file's first.
    pub fn follow(&mut self, name: &str, subject: Subject) {
        self.wanted = Some((name.to_owned(), subject));
    }

    /// Starts the history, if one is wanted, with what the front end has made.
    pub fn begin(&mut self, module: &Module) {
        let Some((name, subject)) = self.wanted.take() else { return };
        let candidates = candidates(module);
        let position = candidates.iter().position(|it| it.name == name).unwrap_or(0);
        let Some(function) = module.functions.get(position) else { return };
        self.history = Some(Box::new(History {
            subject,
            function: function.symbol,
            symbols: module.symbols.clone(),
            candidates,
            steps: Vec::new(),
            ssa: None,
            allocation: Allocation::None,
        }));
        self.end_step(function.symbol, StepKind::FrontEnd, || Some(function.into()));
    }

    /// The history, if it is this function's and about this subject.
    pub fn history_of(&mut self, function: Symbol, subject: Subject) -> Option<&mut History> {
        self.history.as_deref_mut().filter(|it| (it.function, it.subject) == (function, subject))
    }

    /// Ends a step of any function. The remarks since the last one are this step's.
    pub fn end_step(
        &mut self,
        function: Symbol,
        kind: StepKind,
        code: impl FnOnce() -> Option<Snapshot>,
    ) {
        let end = self.remarks.len();
        let remarks = std::mem::replace(&mut self.earlier_remarks, end)..end;
        if let Some(history) = self.history_of(function, Subject::Passes) {
            history.steps.push(Step { kind, remarks, code: code() });
        }
    }

    /// Notes that a pass would have run now.
    pub fn skip_pass(&mut self, function: Symbol, pass: &'static str) {
        let kind = StepKind::SwitchedOff(pass);
        if let Some(history) = self.history_of(function, Subject::Passes)
            && history.steps.iter().all(|step| step.kind != kind)
        {
            self.end_step(function, kind, || None);
        }
    }
}

fn candidates(module: &Module) -> Vec<Candidate> {
    let mut uses: FxHashMap<&str, u32> = FxHashMap::default();
    module.functions.iter().for_each(|it| *uses.entry(&it.name).or_default() += 1);
    let candidate = |function: &Function| {
        let Function { symbol, ref name, span, .. } = *function;
        let name = if uses[name.as_str()] > 1 { &module.symbols[symbol].name } else { name };
        let code = function.all_code().map(|inst| function[inst].origin);
        let origins = [span.into()].into_iter().chain(code).collect();
        Candidate { symbol, name: name.clone(), origins }
    };
    module.functions.iter().map(candidate).collect()
}

impl From<&Function> for Snapshot {
    fn from(function: &Function) -> Self {
        Snapshot::Ir(Box::new(function.clone()))
    }
}
