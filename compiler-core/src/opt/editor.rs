//! A pass's handle on a function. Each change that goes through it takes its reason along, so the
//! remark is made by the same call as the rewrite.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::Settings;
use super::refusals::{Refusal, Survivor};
use super::words::Words;
use crate::analysis::{Behaviour, Summaries};
use crate::ir::{Function, Inst, Module, Op, Printer, Value};
use crate::source::SourceMap;
use crate::trace::{History, Outcome, Remark, Subject, Trace};

/// What a pass can see besides its function.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// Without the function in hand.
    pub module: &'a Module,
    pub summaries: &'a Summaries,
    pub settings: Settings,
    pub sources: &'a SourceMap,
}

pub struct Editor<'a> {
    function: &'a mut Function,
    pub module: &'a Module,
    pub summaries: &'a Summaries,
    pub settings: Settings,
    sources: &'a SourceMap,
    trace: &'a mut Trace,
    pass: &'static str,
    changed: bool,
    /// Instructions added for the rewrite in hand, which its remark will show.
    pub(super) inserted: Vec<Inst>,
    refusals: Vec<Refusal>,
}

/// Says why. It is called only when recording, and before the change is made.
pub trait Reason: FnOnce(Words) -> String {}

impl<F: FnOnce(Words) -> String> Reason for F {}

/// Changing and reporting.
impl<'a> Editor<'a> {
    pub fn new(
        function: &'a mut Function,
        around: Surroundings<'a>,
        trace: &'a mut Trace,
        pass: &'static str,
    ) -> Self {
        let Surroundings { module, summaries, settings, sources } = around;
        Editor {
            function,
            module,
            summaries,
            settings,
            sources,
            trace,
            pass,
            changed: false,
            inserted: vec![],
            refusals: vec![],
        }
    }

    /// Any change that is about one instruction. The remark shows what has become of it.
    pub fn change(&mut self, inst: Inst, reason: impl Reason, edit: impl FnOnce(&mut Function)) {
        self.record(inst, reason, edit, |editor| editor.outcome(Some(inst)));
    }

    /// The same, for a change that is better told than shown.
    pub fn replace_described(
        &mut self,
        inst: Inst,
        reason: impl Reason,
        after: impl FnOnce() -> String,
        edit: impl FnOnce(&mut Function),
    ) {
        self.record(inst, reason, edit, |_| Outcome::Rewritten(after()));
    }

    /// Removes an instruction whose result is known to equal `value`.
    pub fn replace_with(&mut self, inst: Inst, value: Value, reason: impl Reason) {
        self.change(inst, reason, |function| function.replace_inst(inst, value));
    }

    /// Ends a run of [`Self::insert`]s that gave `value`. The last of them takes over the result
    /// of `inst`, so that it keeps its name.
    pub fn finish_with(&mut self, inst: Inst, value: Value, reason: impl Reason) {
        let Some(last) = self.inserted.pop_if(|last| self.function[*last].result() == Some(value))
        else {
            return self.replace_with(inst, value, reason);
        };
        let operands: SmallVec<[Value; 3]> = self.operands(last).collect();
        let (op, flags) = (self[last].op, self[last].flags);
        self.change(inst, reason, |function| {
            function.remove(last);
            function.rewrite(inst, op, &operands);
            function.set_flags(inst, flags);
        });
    }

    pub fn delete(&mut self, inst: Inst, reason: impl Reason) {
        self.change(inst, reason, |function| function.remove(inst));
    }

    pub fn move_ahead(&mut self, inst: Inst, place: Inst, reason: impl Reason) {
        self.record(
            inst,
            reason,
            |function| function.move_before(place, inst),
            |editor| {
                Outcome::Rewritten(format!(
                    "{}: {}",
                    editor.label(editor.block_of(inst)),
                    editor.printer().inst(inst)
                ))
            },
        );
    }

    /// Reports an instruction that the pass has added for its own sake.
    pub fn report_added(&mut self, inst: Inst, reason: impl Reason) {
        self.inserted.push(inst);
        self.report_inserted(inst, reason);
    }

    /// Reports all that has been inserted since the last remark, as being for the sake of `inst`.
    pub fn report_inserted(&mut self, inst: Inst, reason: impl Reason) {
        self.record(
            inst,
            reason,
            |_| {},
            |editor| match editor.outcome(None) {
                Outcome::Rewritten(code) => Outcome::Added(code),
                other => other,
            },
        );
    }

    /// Reports an instruction that is about to go along with its block.
    pub fn report_removed(&mut self, inst: Inst, reason: impl Reason) {
        self.record(inst, reason, |_| {}, |_| Outcome::Removed);
    }

    /// Reports a rewrite that a reader might expect, and what stands in its way.
    pub fn refuse(&mut self, inst: Inst, reason: impl Reason) {
        self.refuse_while(Some(Survivor::of(self, inst)), inst, reason);
    }

    /// The same, for a refusal that holds as long as something else is left, or else for good.
    pub fn refuse_while(&mut self, about: Option<Survivor>, inst: Inst, reason: impl Reason) {
        let (changed, remark) = (self.changed, self.trace.remarks.len());
        self.record(inst, reason, |_| {}, |_| Outcome::Refused);
        self.changed = changed;
        if let Some(about) = about.filter(|_| self.trace.remarks.len() > remark) {
            self.refusals.push(Refusal { remark, about });
        }
    }

    pub fn into_refusals(self) -> Vec<Refusal> {
        self.refusals
    }

    /// For a change that was made directly, and reported apart.
    pub fn note_change(&mut self) {
        self.changed = true;
    }

    pub fn has_changed(&self) -> bool {
        self.changed
    }

    pub fn is_recording(&self) -> bool {
        self.trace.is_recording()
    }

    /// The function's history, if its passes are being followed.
    pub fn history(&mut self) -> Option<&mut History> {
        self.trace.history_of(self.function.symbol, Subject::Passes)
    }

    pub fn words(&self) -> Words<'_> {
        Words {
            function: self.function,
            module: self.module,
            summaries: self.summaries,
            sources: self.sources,
            has_unsigned: self.settings.has_unsigned,
            subject: None,
        }
    }

    fn record(
        &mut self,
        inst: Inst,
        reason: impl Reason,
        edit: impl FnOnce(&mut Function),
        outcome: impl FnOnce(&Self) -> Outcome,
    ) {
        self.changed = true;
        let told = self.is_recording().then(|| {
            let words = Words { subject: Some(inst), ..self.words() };
            (words.scope(), reason(words), self.printer().inst(inst).to_string())
        });
        let is_about_phi = self[inst].op == Op::Phi;
        edit(self.function);
        if let Some((scope, reason, before)) = told {
            let (outcome, origin) = (outcome(self), self[inst].origin);
            let before = if matches!(outcome, Outcome::Added(_)) { String::new() } else { before };
            let reason = if scope.is_empty() { reason } else { format!("({scope}) {reason}") };
            let remark = Remark {
                pass: self.pass,
                function: self.name.clone(),
                origin,
                is_about_phi,
                reason,
                before,
                outcome,
            };
            self.trace.remark(|| remark);
        }
        self.inserted.clear();
    }

    fn outcome(&self, inst: Option<Inst>) -> Outcome {
        let printer = self.printer();
        let placed = self.inserted.iter().chain(&inst).filter(|&&inst| self.is_placed(inst));
        let mut lines: Vec<String> = placed.map(|&inst| printer.inst(inst).to_string()).collect();
        if let Some(result) =
            inst.and_then(|inst| self[inst].result()).filter(|&it| self.resolve(it) != it)
        {
            lines.push(format!("{} in place of {}", printer.value(result), printer.name(result)));
        }
        if lines.is_empty() { Outcome::Removed } else { Outcome::Rewritten(lines.join("\n")) }
    }

    fn printer(&self) -> Printer<'_> {
        Printer::new(&self.module.symbols, self.function)
    }
}

/// Looking at other functions.
impl<'a> Editor<'a> {
    pub fn behaviour(&self, inst: Inst) -> Behaviour {
        self.summaries.behaviour(self.function, inst)
    }

    /// The function that a call names, if it is another one of this file.
    pub fn callee(&self, call: Inst) -> Option<&'a Function> {
        let symbol =
            self.as_symbol(self.operand(call, 0)).filter(|&symbol| symbol != self.symbol)?;
        Some(&self.module.functions[self.summaries.of(symbol).function?])
    }
}

impl Deref for Editor<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Editor<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}
