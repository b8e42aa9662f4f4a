//! Induction variables, which move by a constant each time round a loop, and the loops that such
//! a variable counts.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Comparison, Dominators, Loop, Loops, range_of};
use crate::ir::Condition::{self, *};
use crate::ir::{Block, Function, Op, Type, Value, eval};

/// A function's loops, with the dominators that they were found by.
pub struct Nest {
    pub dominators: Dominators,
    pub loops: Loops,
}

/// A loop with one way in and one way round.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub nest: &'a Nest,
    pub id: Loop,
    pub header: Block,
    /// The block that it is entered from. After `prepare`, a preheader: it only jumps here.
    pub entry: Block,
    pub latch: Block,
}

/// `phi = phi(start, next)` and `next = phi + step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Induction {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
    /// It is known not to pass from the greatest signed number to the least.
    pub never_overflows: bool,
}

/// The loop goes on while `counter condition bound`, which must stop holding without wrapping.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    pub counter: Induction,
    /// Whether the test is of `next`, and not of the phi.
    pub tests_next: bool,
    pub condition: Condition,
    /// None is 0.
    pub bound: Option<Value>,
}

/// An edge out of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub from: Block,
    pub to: Block,
}

impl Nest {
    pub fn new(function: &Function) -> Nest {
        let dominators = Dominators::new(function);
        Nest { loops: Loops::new(function, &dominators), dominators }
    }

    pub fn shape(&self, function: &Function, id: Loop) -> Option<Shape<'_>> {
        let header = self.loops.all[id].header;
        let [one, other] = function[header].predecessors[..] else { return None };
        let (entry, latch) = if self.loops.contains(id, one) { (other, one) } else { (one, other) };
        Some(Shape { nest: self, id, header, entry, latch })
    }

    /// Inner loops come first.
    pub fn shapes(&self, function: &Function) -> Vec<Shape<'_>> {
        self.loops.all.keys().filter_map(|id| self.shape(function, id)).collect()
    }

    pub fn exits(&self, function: &Function, id: Loop) -> SmallVec<[Exit; 2]> {
        let blocks = self.loops.all[id].blocks.iter();
        let edges = blocks
            .flat_map(|&from| function[from].successors.iter().map(move |&to| Exit { from, to }));
        edges.filter(|edge| !self.loops.contains(id, edge.to)).collect()
    }

    pub fn is_invariant(&self, function: &Function, id: Loop, value: Value) -> bool {
        function
            .definition(value)
            .is_none_or(|inst| !self.loops.contains(id, function.block_of(inst)))
    }

    /// Whether every cycle is a loop that is seen to end.
    pub fn all_cycles_end(&self, function: &Function, trusts_promises: bool) -> bool {
        let is_reducible = self.dominators.order.iter().all(|&from| {
            let goes_back = |to: &&Block| self.dominators.rank(**to) <= self.dominators.rank(from);
            function[from]
                .successors
                .iter()
                .filter(goes_back)
                .all(|&to| self.dominators.dominates(to, from))
        });
        let ends = |id| {
            let shape = self.shape(function, id);
            shape.is_some_and(|it| {
                let exits = self.exits(function, id).into_iter();
                let mut counted = exits.filter_map(|exit| it.counted(function, exit));
                counted.any(|it| trusts_promises || !it.rests_on_undefined_behaviour(function))
            })
        };
        is_reducible && self.loops.all.keys().all(ends)
    }
}

impl<'a> Shape<'a> {
    pub fn blocks(self) -> &'a [Block] {
        &self.nest.loops.all[self.id].blocks
    }

    pub fn is_innermost(self) -> bool {
        self.blocks().iter().all(|&block| self.nest.loops.innermost(block) == Some(self.id))
    }

    pub fn is_invariant(self, function: &Function, value: Value) -> bool {
        self.nest.is_invariant(function, self.id, value)
    }

    pub fn exits(self, function: &Function) -> SmallVec<[Exit; 2]> {
        self.nest.exits(function, self.id)
    }

    /// What a phi of the header starts as, and what it gets from the latch.
    pub fn carried(self, function: &Function, phi: Value) -> Option<(Value, Value)> {
        let inst = function
            .definition(phi)
            .filter(|&it| function[it].op == Op::Phi && function.block_of(it) == self.header)?;
        let from_latch = function.edge_index(self.latch, self.header);
        Some((function.operand(inst, 1 - from_latch), function.operand(inst, from_latch)))
    }

    pub fn induction(self, function: &Function, phi: Value) -> Option<Induction> {
        let (start, next) = self.carried(function, phi)?;
        let (base, step) = function.match_offset(next)?;
        let never_overflows = function.is_unchecked(next) || function.ty(phi) == Type::Ptr;
        (base == phi && step != 0 && i32::try_from(step).is_ok()).then_some(Induction {
            phi,
            start,
            next,
            step,
            never_overflows,
        })
    }

    /// What holds whenever the loop goes on past an exit that it comes to each time round.
    fn staying(self, function: &Function, exit: Exit) -> Option<Comparison> {
        let is_each_time = self.nest.dominators.dominates(exit.from, self.latch)
            && self.nest.loops.innermost(exit.from) == Some(self.id);
        let inside = *function[exit.from].successors.iter().find(|&&to| to != exit.to)?;
        Comparison::on_edge(function, exit.from, inside).filter(|_| is_each_time)
    }

    pub fn counted(self, function: &Function, exit: Exit) -> Option<Counted> {
        let test = self.staying(function, exit)?;
        let test = if self.is_invariant(function, test.left) { test.swapped()? } else { test };
        let phi = function.match_offset(test.left).map_or(test.left, |(base, _)| base);
        let counter = self.induction(function, phi)?;
        let counted = Counted {
            counter,
            tests_next: test.left != phi,
            condition: test.condition,
            bound: test.right,
        };
        let is_counter = test.left == phi || test.left == counter.next;
        let is_fixed = test.right.is_none_or(|bound| self.is_invariant(function, bound));
        let ends = counted.must_end(function, true) || self.ends_or_overflows(function, counted);
        (is_counter && is_fixed && ends).then_some(counted)
    }

    /// A counter that stepped over the bound of `!=` would go on until it overflowed, as long as
    /// nothing else can end the loop.
    fn ends_or_overflows(self, function: &Function, counted: Counted) -> bool {
        counted.condition == Ne
            && counted.counter.never_overflows
            && self.blocks().len() == 1
            && function.code(self.header).all(|inst| !function[inst].op.is_call())
    }

    /// How often the loop goes on past an exit, if that is a constant.
    pub fn constant_repeats(self, function: &Function, exit: Exit) -> Option<u64> {
        match self.counted(function, exit) {
            Some(counted) => counted.constant_repeats(function),
            None => self.simulate(function, exit),
        }
    }

    /// Runs the loop's test at compile time, which works for any arithmetic on constants.
    fn simulate(self, function: &Function, exit: Exit) -> Option<u64> {
        const MAX_REPEATS: u64 = 128;
        let test = self.staying(function, exit)?;
        let phis: SmallVec<[Value; 4]> =
            function.phis(self.header).map(|phi| function.result(phi)).collect();
        let advance = |known: &Known, pick: fn((Value, Value)) -> Value| -> Known {
            let after = |&phi: &Value| {
                Some((phi, evaluate(function, known, pick(self.carried(function, phi)?), 0)?))
            };
            phis.iter().filter_map(after).collect()
        };
        let mut known = advance(&Known::default(), |(start, _)| start);
        for repeats in 0..MAX_REPEATS {
            let left = evaluate(function, &known, test.left, 0)?;
            let right = test.right.map_or(Some(0), |right| evaluate(function, &known, right, 0))?;
            if !eval::compare(test.condition, function.ty(test.left), left, right) {
                return Some(repeats);
            }
            known = advance(&known, |(_, next)| next);
        }
        None
    }
}

type Known = FxHashMap<Value, i64>;

fn evaluate(function: &Function, known: &Known, value: Value, depth: u32) -> Option<i64> {
    const MAX_DEPTH: u32 = 5;
    if let Some(bits) = function.as_constant(value).or_else(|| known.get(&value).copied()) {
        return Some(bits);
    }
    let (op, inst) = function
        .defined_by(value)
        .filter(|&(op, _)| depth < MAX_DEPTH && (op.is_expression() || op == Op::Copy))?;
    let operands =
        function.operands(inst).map(|operand| evaluate(function, known, operand, depth + 1));
    let operands: SmallVec<[i64; 3]> = operands.collect::<Option<_>>()?;
    match op {
        Op::Copy => Some(operands[0]),
        _ => eval::fold(op, function.ty(value), function.ty(function.operand(inst, 0)), &operands),
    }
}

impl Counted {
    pub fn is_signed(self) -> bool {
        matches!(self.condition, Lt | Le | Gt | Ge)
    }

    pub fn includes_bound(self) -> bool {
        matches!(self.condition, Le | Ge | ULe | UGe)
    }

    /// Whether the loop could go on for ever, or longer, if overflow were allowed.
    pub fn rests_on_undefined_behaviour(self, function: &Function) -> bool {
        !self.must_end(function, false)
    }

    fn must_end(self, function: &Function, trusts_promises: bool) -> bool {
        let Induction { phi, step, never_overflows, .. } = self.counter;
        let ty = function.ty(phi);
        let goes_up = match self.condition {
            Ne if function.exact_counters.contains(phi) => return true,
            // In C, a pointer that stepped over its bound would leave its array.
            Ne => return step.abs() == 1 || trusts_promises && ty == Type::Ptr,
            Lt | Le | ULt | ULe => true,
            Gt | Ge | UGt | UGe => false,
            _ => return false,
        };
        // The furthest that the counter can get beyond the bound.
        let overshoot = step.abs() - i64::from(!self.includes_bound());
        let (low, high) =
            self.bound.map(|it| range_of(function, it)).map_or((0, 0), |it| (it.low, it.high));
        let has_room = match (self.is_signed(), goes_up) {
            (true, true) => high <= !ty.least() - overshoot,
            (true, false) => low >= ty.least() + overshoot,
            (false, true) => low >= 0,
            (false, false) => low >= overshoot,
        };
        let is_promised =
            trusts_promises && never_overflows && (self.is_signed() || ty == Type::Ptr);
        goes_up == (step > 0) && (overshoot == 0 || is_promised || has_room)
    }

    pub fn constant_repeats(self, function: &Function) -> Option<u64> {
        let Induction { phi, start, step, .. } = self.counter;
        let ty = function.ty(phi);
        let first = ty.wrap(function.as_constant(start)?.wrapping_add(if self.tests_next {
            step
        } else {
            0
        }));
        let bound = self.bound.map_or(Some(0), |bound| function.as_constant(bound))?;
        if !eval::compare(self.condition, ty, first, bound) {
            return Some(0);
        }
        let distance = ty.unsigned(if step > 0 {
            bound.wrapping_sub(first)
        } else {
            first.wrapping_sub(bound)
        });
        Some(distance.checked_add(self.includes_bound().into())?.div_ceil(step.unsigned_abs()))
    }
}
