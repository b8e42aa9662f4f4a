//! A pass's handle on a function. Each change that goes through it takes its reason along, so the
//! remark is made by the same call as the rewrite.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::Settings;
use super::words::Words;
use crate::ir::{BinaryOp, Function, Inst, Op, Printer, Symbols, Type, Value, eval};
use crate::source::SourceMap;
use crate::trace::{Outcome, Remark, Trace};

pub struct Editor<'a> {
    function: &'a mut Function,
    pub symbols: &'a Symbols,
    pub settings: Settings,
    sources: &'a SourceMap,
    trace: &'a mut Trace,
    pass: &'static str,
    changed: bool,
    /// Instructions added for the rewrite in hand, which its remark will show.
    inserted: Vec<Inst>,
}

/// Says why. It is called only when recording, and before the change is made.
pub trait Reason: FnOnce(Words) -> String {}

impl<F: FnOnce(Words) -> String> Reason for F {}

impl<'a> Editor<'a> {
    pub fn new(
        function: &'a mut Function,
        symbols: &'a Symbols,
        settings: Settings,
        sources: &'a SourceMap,
        trace: &'a mut Trace,
        pass: &'static str,
    ) -> Self {
        Editor {
            function,
            symbols,
            settings,
            sources,
            trace,
            pass,
            changed: false,
            inserted: vec![],
        }
    }

    pub fn has_changed(&self) -> bool {
        self.changed
    }

    /// Removes an instruction whose result is known to equal `value`.
    pub fn replace_with(&mut self, inst: Inst, value: Value, reason: impl Reason) {
        self.change(inst, reason, |function| {
            function.replace_inst(inst, value);
        });
    }

    /// Ends a run of [`Self::insert`]s that gave `value`. The last of them takes over the result
    /// of `inst`, so that it keeps its name.
    pub fn finish_with(&mut self, inst: Inst, value: Value, reason: impl Reason) {
        let Some(last) = self.inserted.pop_if(|last| self.function.result(*last) == value) else {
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

    /// Any change that is about one instruction. The remark shows what has become of it.
    pub fn change(&mut self, inst: Inst, reason: impl Reason, edit: impl FnOnce(&mut Function)) {
        self.changed = true;
        let remark = self.is_recording().then(|| self.remark(inst, reason, Outcome::Removed));
        edit(self.function);
        if let Some(mut remark) = remark {
            remark.outcome = self.outcome(inst);
            self.trace.remark(|| remark);
        }
        self.inserted.clear();
    }

    /// Reports an instruction that the pass has added for its own sake.
    pub fn report_added(&mut self, inst: Inst, reason: impl Reason) {
        self.changed = true;
        if self.is_recording() {
            let mut remark = self.remark(inst, reason, Outcome::Removed);
            remark.outcome = Outcome::Added(std::mem::take(&mut remark.before));
            self.trace.remark(|| remark);
        }
    }

    /// Reports an instruction that is about to go along with its block.
    pub fn report_removed(&mut self, inst: Inst, reason: impl Reason) {
        self.report(inst, reason, Outcome::Removed);
    }

    /// Reports a rewrite that a reader might expect, and what stands in its way.
    pub fn refuse(&mut self, inst: Inst, reason: impl Reason) {
        self.report(inst, reason, Outcome::Refused);
    }

    /// For a change that was made directly, and reported apart.
    pub fn note_change(&mut self) {
        self.changed = true;
    }

    fn report(&mut self, inst: Inst, reason: impl Reason, outcome: Outcome) {
        if self.is_recording() {
            let remark = self.remark(inst, reason, outcome);
            self.trace.remark(|| remark);
        }
    }

    /// Computes something new just before `place`, on its behalf. Constants are folded.
    pub fn insert(&mut self, place: Inst, op: Op, ty: Type, operands: &[Value]) -> Value {
        if let Some(bits) = self.evaluate(op, ty, operands) {
            return self.constant(ty, bits);
        }
        let result = self.new_temporary(ty);
        let origin = self[place].origin;
        let inst = self.new_inst(op, operands, &[result], origin);
        self.insert_before(place, inst);
        self.inserted.push(inst);
        result
    }

    pub fn insert_binary(&mut self, place: Inst, op: BinaryOp, left: Value, right: Value) -> Value {
        self.insert(place, Op::Binary(op), self.ty(left), &[left, right])
    }

    /// Computes `left op constant` just before `place`.
    pub fn insert_with_constant(
        &mut self,
        place: Inst,
        op: BinaryOp,
        left: Value,
        right: i64,
    ) -> Value {
        let ty = if op == BinaryOp::PtrAdd { Type::I64 } else { self.ty(left) };
        let right = self.constant(ty, right);
        self.insert_binary(place, op, left, right)
    }

    /// The result of an operation, if its operands are all constants.
    pub fn evaluate(&self, op: Op, ty: Type, operands: &[Value]) -> Option<i64> {
        let mut constants = [0; 3];
        for (constant, &operand) in constants.iter_mut().zip(operands) {
            *constant = self.as_constant(operand)?;
        }
        eval::fold(op, ty, self.ty(*operands.first()?), constants.get(..operands.len())?)
    }

    pub fn is_recording(&self) -> bool {
        self.trace.is_recording()
    }

    pub fn words(&self) -> Words<'_> {
        Words { function: self.function, symbols: self.symbols, sources: self.sources }
    }

    fn remark(&self, inst: Inst, reason: impl Reason, outcome: Outcome) -> Remark {
        Remark {
            pass: self.pass,
            function: self.name.clone(),
            origin: self[inst].origin,
            reason: reason(self.words()),
            before: self.printer().inst(inst).to_string(),
            outcome,
        }
    }

    fn outcome(&self, inst: Inst) -> Outcome {
        let printer = self.printer();
        let placed = self.inserted.iter().chain([&inst]).filter(|&&inst| self.is_placed(inst));
        let mut lines: Vec<String> = placed.map(|&inst| printer.inst(inst).to_string()).collect();
        if let Some(result) = self[inst].result().filter(|&result| self.resolve(result) != result) {
            lines.push(format!("{} in place of {}", printer.value(result), printer.name(result)));
        }
        if lines.is_empty() { Outcome::Removed } else { Outcome::Rewritten(lines.join("\n")) }
    }

    fn printer(&self) -> Printer<'_> {
        Printer::new(self.symbols, self.function)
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
