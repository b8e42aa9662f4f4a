//! Reductions: a value that each round combines with something of its own, such as a sum or a
//! maximum. If the order does not matter, each lane can keep a partial result, and the lanes are
//! combined after the loop.

use super::Obstacle;
use crate::analysis::Comparison;
use crate::ir::{BinaryOp, Condition, Conversion, Function, Inst, LaneOp, Op, Type, Value};
use crate::opt::editor::Editor;
use crate::opt::loops::ahead::{LoopAhead, SimpleLoop};

#[derive(Clone, Copy)]
pub struct Reduction {
    start: Value,
    pub next: Value,
    combiner: Combiner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Combiner {
    Arithmetic(BinaryOp),
    /// Takes the new value where `new condition old`.
    Extreme(Condition),
}

impl Reduction {
    pub fn find(function: &Function, old: SimpleLoop, phi: Value) -> Result<Reduction, Obstacle> {
        let (start, next) = old.carried(function, phi);
        let mut dependent = vec![phi];
        let mut steps = Vec::new();
        for inst in function.code(old.shape.header).filter(|&inst| function[inst].op != Op::Phi) {
            if function.operands(inst).any(|operand| dependent.contains(&operand)) {
                dependent.extend(function[inst].result());
                steps.push(inst);
            }
        }
        let is_carried_elsewhere = old
            .phis(function)
            .into_iter()
            .any(|it| it != phi && dependent.contains(&old.carried(function, it).1));
        let combiner = extreme(function, phi, next, &steps)
            .or_else(|| arithmetic(function, &dependent, &steps));
        match combiner.filter(|_| dependent.contains(&next) && !is_carried_elsewhere) {
            Some(Combiner::Arithmetic(op)) if op.is_float() => Err(Obstacle::Carried(
                phi,
                "is a float, and combining floats in another order would round differently",
            )),
            Some(Combiner::Arithmetic(BinaryOp::Mul)) if function.ty(phi) == Type::I8 => {
                Err(Obstacle::Carried(phi, "is a product of bytes, and x86 cannot multiply those"))
            }
            Some(combiner) if function.ty(phi).is_integer() => {
                Ok(Reduction { start, next, combiner })
            }
            _ if dependent.contains(&next) && is_float_extreme(function, next) => {
                Err(Obstacle::Carried(
                    phi,
                    "is a minimum or maximum of floats, where a NaN or a negative zero makes the order matter",
                ))
            }
            _ if !dependent.contains(&next) => {
                Err(Obstacle::Carried(phi, "is carried over from the round before"))
            }
            _ => Err(Obstacle::Carried(
                phi,
                "depends on its value in the round before, and is not just a sum, product, minimum or \
                 maximum that nothing else in the loop reads",
            )),
        }
    }

    pub fn is_product(self) -> bool {
        self.combiner == Combiner::Arithmetic(BinaryOp::Mul)
    }

    /// Starts the accumulator before the new loop, and gives the scalar result after it.
    pub fn finish(
        self,
        editor: &mut Editor,
        ahead: &LoopAhead,
        accumulator: Value,
        last: Value,
    ) -> Value {
        let (lane, mut ty) = (editor.ty(self.start), editor.ty(last));
        let neutral = match self.combiner {
            Combiner::Arithmetic(op) => editor.constant(lane, op.neutral()),
            Combiner::Extreme(_) => self.start,
        };
        let first = editor.insert(ahead.start, Op::Lanes(LaneOp::Splat), ty, &[neutral]);
        ahead.carry(editor, accumulator, first, last);

        let mut total = last;
        while ty.lanes() > 1 {
            ty = Type::vector(lane, ty.lanes() / 2);
            let [low, high] = [LaneOp::Low, LaneOp::High]
                .map(|half| editor.insert(ahead.done, Op::Lanes(half), ty, &[total]));
            total = self.combine(editor, ahead.done, low, high);
        }
        if neutral != self.start {
            let start = editor.insert(ahead.done, Op::Lanes(LaneOp::Splat), ty, &[self.start]);
            total = self.combine(editor, ahead.done, total, start);
        }
        editor.insert(ahead.done, Op::Lanes(LaneOp::First), lane, &[total])
    }

    fn combine(self, editor: &mut Editor, place: Inst, one: Value, other: Value) -> Value {
        let ty = editor.ty(one);
        match self.combiner {
            Combiner::Arithmetic(op) => editor.insert_binary(place, op, one, other),
            Combiner::Extreme(condition) => {
                let mask = editor.insert(place, Op::Compare(condition), ty, &[one, other]);
                editor.insert(place, Op::Select, ty, &[mask, one, other])
            }
        }
    }
}

fn is_float_extreme(function: &Function, next: Value) -> bool {
    let choice = function.match_op(next, Op::Select);
    choice
        .and_then(|[truth, one, other]| Comparison::between_floats(function, truth, [one, other]))
        .is_some()
}

/// `next = select(new > phi, new, phi)`, in any of its spellings.
fn extreme(function: &Function, phi: Value, next: Value, steps: &[Inst]) -> Option<Combiner> {
    let [truth, if_true, if_false] =
        function.match_op(next, Op::Select).filter(|_| steps.len() == 2)?;
    let (Op::Compare(condition), comparison) = function.defined_by(truth)? else { return None };
    let (new, condition) = match function.operand_array(comparison) {
        [new, old] if old == phi => (new, condition),
        [old, new] if old == phi => (new, condition.swapped()),
        _ => return None,
    };
    let condition = match [if_true, if_false] {
        _ if matches!(condition, Condition::Eq | Condition::Ne) || condition.is_float() => {
            return None;
        }
        choices if choices == [new, phi] => condition,
        choices if choices == [phi, new] => condition.negated()?,
        _ => return None,
    };
    Some(Combiner::Extreme(condition))
}

/// Each step must pass the running value on, combined by one and the same operation with something
/// that does not depend on it.
fn arithmetic(function: &Function, dependent: &[Value], steps: &[Inst]) -> Option<Combiner> {
    let width = function.ty(dependent[0]).bytes();
    let mut found = None;
    for &inst in steps {
        let depends: Vec<bool> =
            function.operands(inst).map(|operand| dependent.contains(&operand)).collect();
        let op = match (function[inst].op, &depends[..]) {
            (Op::Binary(BinaryOp::Sub), [true, false]) => BinaryOp::Add,
            (Op::Binary(BinaryOp::FSub), [true, false]) => BinaryOp::FAdd,
            (Op::Binary(op), [true, false] | [false, true]) if op.is_commutative() => op,
            (Op::Select, [false, true, true]) => continue,
            (
                Op::Convert(Conversion::Truncate | Conversion::SignExtend | Conversion::ZeroExtend),
                _,
            ) if function.ty(function.result(inst)).bytes() >= width => {
                continue;
            }
            _ => return None,
        };
        if *found.get_or_insert(op) != op {
            return None;
        }
    }
    found.map(Combiner::Arithmetic)
}
