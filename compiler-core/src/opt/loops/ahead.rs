//! Puts a faster loop ahead of a counted loop of one block. The new loop does several rounds at a
//! time while there are enough left, and the old one finishes the rest. Unrolling and vectorizing
//! differ only in what they put into it.
//!
//! ```text
//! entry ─ enough rounds? ─ start ─ body ⟲ ─ done ─ any left? ───────────────┐
//!              └────────────────────────────────────┴─ rest ─ old loop ⟲ ─ exit
//! ```

use smallvec::SmallVec;

use super::add_merge;
use super::count::{advance, rounds, step_of};
use crate::analysis::{Counted, Exit, Induction, Nest, Shape};
use crate::ir::{BinaryOp, Condition, Function, Inst, Op, Type, Value};
use crate::opt::bindings;
use crate::opt::copier::Copier;
use crate::opt::editor::Editor;

/// The innermost loops, but for those that only finish what a faster one leaves.
pub fn candidates<'a>(function: &Function, nest: &'a Nest) -> Vec<Shape<'a>> {
    let mut shapes = nest.shapes(function);
    shapes.retain(|shape| shape.is_innermost() && !function.remainder_loops.contains(shape.header));
    shapes
}

/// A loop of one block that counts its rounds.
#[derive(Clone, Copy)]
pub struct SimpleLoop<'a> {
    pub shape: Shape<'a>,
    pub exit: Exit,
    pub counted: Counted,
    pub test: Inst,
}

impl<'a> SimpleLoop<'a> {
    /// Or else what keeps it from being one.
    pub fn new(function: &Function, shape: Shape<'a>) -> Result<Self, &'static str> {
        let [exit] = shape.exits(function)[..] else {
            return Err("it does not have just one way out");
        };
        if shape.blocks().len() > 1 {
            return Err("its body branches");
        }
        let counted = shape.counted(function, exit).ok_or(
            "no formula for its number of rounds is found, which takes a counter that moves by a \
             constant towards a fixed bound and cannot wrap round",
        )?;
        Ok(SimpleLoop { shape, exit, counted, test: function.terminator(exit.from) })
    }

    /// How a remark on a faster loop ends, which does this many rounds at a time.
    pub fn leftovers(self, function: &Function, factor: u64) -> &'static str {
        match self.counted.constant_repeats(function) {
            Some(repeats) if repeats % factor == factor - 1 => "",
            _ => ", and the old one finishes any that are left",
        }
    }

    /// Has later remarks say that they are about what a faster loop leaves to this one.
    pub fn note_leftover(self, function: &mut Function) {
        function.narrow_share(self.shape.header, |share| share.is_leftover = true);
    }

    pub fn phis(self, function: &Function) -> SmallVec<[Value; 4]> {
        function.phis(self.shape.header).map(|phi| function.result(phi)).collect()
    }

    /// Without its phis and its test.
    pub fn code(self, function: &Function) -> Vec<Inst> {
        function
            .code(self.shape.header)
            .filter(|&it| function[it].op != Op::Phi && it != self.test)
            .collect()
    }

    /// Repeats one of its bindings, or else all, for the twins that another loop has of its values.
    pub fn rebind(
        self,
        function: &mut Function,
        binding: Option<Inst>,
        place: Inst,
        twin: &dyn Fn(Value) -> Option<Value>,
    ) {
        let header = self.shape.header;
        let translate = &mut |function: &mut Function, value| {
            let is_own = function.is_defined_in(value, header);
            is_own.then(|| twin(value).unwrap_or_else(|| bindings::unknown(function, value)))
        };
        match binding {
            Some(binding) => bindings::repeat_one(function, binding, place, translate),
            None => bindings::repeat(function, header, place, translate),
        }
    }

    pub fn carried(self, function: &Function, phi: Value) -> (Value, Value) {
        self.shape.carried(function, phi).expect("it is a phi of the loop")
    }
}

pub struct LoopAhead<'a> {
    old: SimpleLoop<'a>,
    factor: i64,
    rounds: Value,
    /// How many of the old loop's rounds the new one does.
    covered: Value,
    /// Code goes in before these: once before the new loop, in it, and once after it.
    pub start: Inst,
    pub body: Inst,
    pub done: Inst,
    /// The old loop's induction variables, each with its twin here.
    pub counters: Vec<(Induction, Value)>,
}

impl<'a> LoopAhead<'a> {
    /// `conditions` computes, before the given instruction and from the number of rounds, what
    /// else must hold for the new loop to be entered. `factor` is a power of two.
    pub fn begin(
        editor: &mut Editor,
        copier: &mut Copier,
        old: SimpleLoop<'a>,
        factor: i64,
        conditions: impl FnOnce(&mut Editor, Inst, Value) -> Vec<Value>,
    ) -> Self {
        let (entry, origin) = (old.shape.entry, editor[old.test].origin);
        let guard = editor.terminator(entry);
        let rounds = rounds(editor, old.shape, old.counted);
        let least = editor.constant(Type::I64, factor);
        let mut enters =
            editor.insert(guard, Op::Compare(Condition::UGe), Type::I32, &[rounds, least]);
        for condition in conditions(editor, guard, rounds) {
            enters = editor.insert_binary(guard, BinaryOp::And, enters, condition);
        }
        editor.rewrite(guard, Op::Branch, &[enters]);
        let [start, body, done] = [(); 3].map(|()| {
            let (block, jump) =
                (copier.new_block(editor, entry), editor.new_inst(Op::Jump, &[], &[], origin));
            editor.append(block, jump);
            jump
        });
        let covered = editor.insert_with_constant(start, BinaryOp::And, rounds, -factor);
        let counters: Vec<_> = old
            .phis(editor)
            .into_iter()
            .filter_map(|phi| old.shape.induction(editor, phi))
            .collect();
        let counters = counters
            .into_iter()
            .map(|counter| (counter, editor.new_value_like(counter.phi)))
            .collect();
        LoopAhead { old, factor, rounds, covered, start, body, done, counters }
    }

    /// Adds a phi to the new loop.
    pub fn carry(&self, editor: &mut Editor, phi: Value, first: Value, next: Value) {
        editor.insert_phi(editor.block_of(self.body), &[first, next], phi);
    }

    /// A counter's twin, some of the old loop's rounds further on.
    pub fn stepped(
        &self,
        editor: &mut Editor,
        (counter, twin): (Induction, Value),
        rounds: i64,
    ) -> Value {
        let distance = counter.step * rounds;
        let stepped = editor.insert_offset(self.body, twin, distance);
        // Each step may keep clear of overflow while their sum does not fit the type.
        let is_exact = rounds > 0 && editor.ty(twin).wrap(distance) == distance;
        if let Some((new, old)) =
            editor.definition(stepped).zip(editor.definition(counter.next)).filter(|_| is_exact)
        {
            let flags = editor[old].flags;
            editor.set_flags(new, flags);
        }
        stepped
    }

    /// `results` gives, for each value of the old loop that is carried round it or used after it,
    /// what that is when the new loop is done. Induction variables need not be among them.
    pub fn finish(
        self,
        editor: &mut Editor,
        copier: &mut Copier,
        mut results: Vec<(Value, Value)>,
    ) {
        let Shape { entry, header, .. } = self.old.shape;
        let [start, body, done] =
            [self.start, self.body, self.done].map(|inst| editor.block_of(inst));
        let mut at_end = self.step_counters(editor, &mut results);
        at_end.extend(results.iter().filter(|&&(_, value)| editor.is_defined_in(value, body)));
        self.old.rebind(editor, None, self.body, &|value| {
            at_end.iter().find(|&&(original, _)| original == value).map(|&(_, twin)| twin)
        });
        editor.set_edges(start, &[], &[body]);
        editor.set_edges(body, &[start, body], &[body, done]);
        editor.set_edges(done, &[body], &[]);

        for (original, value) in results {
            let stand_in = copier.stand_in(editor, original);
            editor.insert_into(self.done, Op::Copy, &[value], &[stand_in]);
        }
        let own = editor.code(header).flat_map(|inst| editor[inst].results());
        own.for_each(|value| copier.may_be_skipped(value));
        bindings::repeat(editor, header, self.done, &mut bindings::unchanged);
        let is_finished = editor.insert(
            self.done,
            Op::Compare(Condition::Eq),
            Type::I32,
            &[self.covered, self.rounds],
        );
        editor.rewrite(self.done, Op::Branch, &[is_finished]);

        // The old loop starts either from its old beginning or from where the new loop stopped.
        let [first, carried] = [entry, header].map(|from| editor.incoming_values(from, header));
        let leaving = editor.incoming_values(header, self.old.exit.to);
        let rest = copier.new_block(editor, entry);
        add_merge(editor, rest, header);
        editor.redirect_edge(entry, header, start, &[]);
        editor.add_edge(entry, rest, &first);
        editor.add_edge(done, self.old.exit.to, &leaving);
        editor.add_edge(done, rest, &carried);
        editor.remainder_loops.insert(header);
    }

    /// Gives each counter's next value with its twin.
    fn step_counters(
        &self,
        editor: &mut Editor,
        results: &mut Vec<(Value, Value)>,
    ) -> Vec<(Value, Value)> {
        let mut nexts = Vec::new();
        for &(counter, twin) in &self.counters {
            let next = self.stepped(editor, (counter, twin), self.factor);
            self.carry(editor, twin, counter.start, next);
            nexts.push((counter.next, next));
            let step = step_of(editor, twin, counter.step);
            let end = advance(editor, self.start, counter.start, step, self.covered);
            results.retain(|&(original, _)| original != counter.next && original != counter.phi);
            results.extend([
                (counter.next, end),
                (counter.phi, editor.insert_offset(self.done, end, -counter.step)),
            ]);
            if counter == self.old.counted.counter {
                let goes_on =
                    editor.insert(self.body, Op::Compare(Condition::Ne), Type::I32, &[next, end]);
                editor.rewrite(self.body, Op::Branch, &[goes_on]);
                editor.exact_counters.insert(twin);
            }
        }
        nexts
    }
}
