//! Replaces a loop that only adds things up with the formulas for what it ends with.

use std::cmp::Reverse;

use super::code_of;
use super::count::{advance, narrow_to, rounds, step_of};
use crate::analysis::{Counted, Exit, Induction, Nest, Shape, Users};
use crate::ir::{BinaryOp, Block, Function, Inst, Op, Type, Value};
use crate::opt::editor::Editor;
use crate::opt::{bindings, unreachable};

pub fn replace_loops(editor: &mut Editor, nest: &Nest, shapes: Vec<Shape>) {
    let mut users = None;
    let mut replaced = Vec::new();
    for shape in shapes {
        if let [exit] = shape.exits(editor)[..]
            && let Some(counted) = shape.counted(editor, exit)
            && has_no_other_cycle(editor, shape)
            && code_of(editor, shape.blocks()).all(|inst| editor.behaviour(inst).is_pure())
        {
            let users = users.get_or_insert_with(|| Users::new(editor));
            replaced.extend(
                Formulas::find(editor, shape, users).map(|formulas| (formulas, exit, counted)),
            );
        }
    }
    // Later loops first: what they start from may be a result of an earlier one.
    replaced.sort_by_key(|(formulas, ..)| Reverse(nest.dominators.rank(formulas.shape.header)));
    let mut cuts = Vec::new();
    for (formulas, exit, counted) in replaced {
        cuts.push((
            formulas.shape.header,
            "the compiled code skips the loop, since it needs nothing more from it".to_owned(),
        ));
        formulas.replace_loop(editor, exit, counted);
    }
    if !cuts.is_empty() {
        unreachable::remove_blocks(editor, &cuts);
    }
}

fn has_no_other_cycle(function: &Function, shape: Shape) -> bool {
    let rank = |block| shape.nest.dominators.rank(block);
    shape.blocks().iter().all(|&from| {
        let goes_on = |&to: &Block| {
            to == shape.header || rank(to) > rank(from) || !shape.nest.loops.contains(shape.id, to)
        };
        function[from].successors.iter().all(goes_on)
    })
}

/// A value that starts as `start` and has something added in each round.
#[derive(Clone, Copy)]
struct Sum {
    start: Value,
    addend: Addend,
    is_subtracted: bool,
}

#[derive(Clone, Copy)]
enum Addend {
    Fixed(Value),
    /// A counter, and whether it has made its own step by then.
    Counter(Induction, bool),
}

/// The values of a loop that are used after it, each with whether it is the sum's phi, which is
/// one round behind.
struct Formulas<'a> {
    shape: Shape<'a>,
    results: Vec<(Value, Sum, bool)>,
}

impl<'a> Formulas<'a> {
    fn find(function: &Function, shape: Shape<'a>, users: &Users) -> Option<Self> {
        let is_outside =
            |&user: &Inst| !shape.nest.loops.contains(shape.id, function.block_of(user));
        let values = code_of(function, shape.blocks()).flat_map(|inst| function[inst].results());
        let results = values.filter(|&value| users.of(value).iter().any(is_outside)).map(|value| {
            let phis = || function.phis(shape.header).map(|phi| function.result(phi));
            let feeds =
                |&phi: &Value| shape.carried(function, phi).is_some_and(|(_, next)| next == value);
            let phi = phis().find(|&phi| phi == value).or_else(|| phis().find(feeds))?;
            Some((value, as_sum(function, shape, phi)?, phi == value))
        });
        Some(Formulas { shape, results: results.collect::<Option<_>>()? })
    }

    fn replace_loop(&self, editor: &mut Editor, exit: Exit, counted: Counted) {
        let Shape { entry, header, .. } = self.shape;
        let place = editor.terminator(entry);
        let mut all_rounds = None;
        for &(value, sum, is_behind) in &self.results {
            let all_rounds = *all_rounds.get_or_insert_with(|| rounds(editor, self.shape, counted));
            let count = editor.insert_offset(place, all_rounds, -i64::from(is_behind));
            let total = sum.after(editor, place, count);
            let inst = editor.definition(value).expect("it was found in the loop");
            editor.replace_with(inst, total, |words| {
                format!("the number of rounds is known before the loop, so a formula gives the last value of {}", words.value(value))
            });
        }
        match *self.shape.blocks() {
            // What now has a formula is no longer the loop's, and has its value of the last round.
            [only] => bindings::repeat(editor, only, place, &mut |function, value| {
                let is_own = function.is_defined_in(value, only);
                is_own.then(|| bindings::unknown(function, value))
            }),
            ref all => all.iter().for_each(|&block| bindings::forget(editor, block, place)),
        }
        let incoming = editor.incoming_values(exit.from, exit.to);
        editor.change(
            place,
            |words| {
                let proviso = match counted.rests_on_undefined_behaviour(words.function) {
                    true => " (its counter must not overflow, which would be undefined behaviour in C)",
                    false => "",
                };
                format!("the loop is sure to end{proviso}, has no effects, and computes nothing that is still needed, so it is skipped")
            },
            |function| function.redirect_edge(entry, header, exit.to, &incoming),
        );
    }
}

fn as_sum(function: &Function, shape: Shape, phi: Value) -> Option<Sum> {
    let (start, next) = shape.carried(function, phi).filter(|_| !function.ty(phi).is_vector())?;
    let (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::PtrAdd)), inst) =
        function.defined_by(next)?
    else {
        return None;
    };
    let added = match function.operand_array(inst) {
        [left, right] if left == phi => right,
        [left, right] if right == phi && op == BinaryOp::Add => left,
        _ => return None,
    };
    let addend = if shape.is_invariant(function, added) {
        Addend::Fixed(added)
    } else {
        let counter = shape
            .induction(function, function.match_offset(added).map_or(added, |(base, _)| base))?;
        Addend::Counter(
            Some(counter).filter(|it| added == it.phi || added == it.next)?,
            added == counter.next,
        )
    };
    Some(Sum { start, addend, is_subtracted: op == BinaryOp::Sub })
}

impl Sum {
    /// All of this wraps just as the loop's own additions would.
    fn after(self, editor: &mut Editor, place: Inst, count: Value) -> Value {
        let (each, times) = match self.addend {
            Addend::Fixed(addend) => (addend, count),
            Addend::Counter(counter, is_stepped) => {
                let first = editor.insert_offset(
                    place,
                    counter.start,
                    counter.step * i64::from(is_stepped),
                );
                let firsts = narrow_to(editor, place, count, editor.ty(first));
                let firsts = editor.insert_binary(place, BinaryOp::Mul, firsts, first);
                // count * (count - 1) / 2, halving whichever is even, so that no bit is lost.
                let half = editor.insert_with_constant(place, BinaryOp::UShr, count, 1);
                let less = editor.insert_offset(place, count, -1);
                let odd = editor.insert_with_constant(place, BinaryOp::Or, less, 1);
                let steps = editor.insert_binary(place, BinaryOp::Mul, half, odd);
                let step = step_of(editor, first, counter.step);
                (advance(editor, place, firsts, step, steps), editor.constant(Type::I64, 1))
            }
        };
        let each = editor.insert_with_constant(
            place,
            BinaryOp::Mul,
            each,
            if self.is_subtracted { -1 } else { 1 },
        );
        advance(editor, place, self.start, each, times)
    }
}
