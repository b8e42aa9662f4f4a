//! Computes, ahead of a counted loop, how many rounds it will make.

use crate::analysis::{Comparison, Counted, Shape};
use crate::ir::{BinaryOp, Condition, Conversion, Inst, Op, Type, Value};
use crate::opt::editor::Editor;

/// How often the header runs, as an unsigned `i64`.
pub fn rounds(editor: &mut Editor, shape: Shape, counted: Counted) -> Value {
    let place = editor.terminator(shape.entry);
    let Counted { counter, tests_next, condition, bound } = counted;
    let (ty, start) = (editor.ty(counter.phi), editor.resolve(counter.start));
    let guard = Comparison { condition, left: start, right: bound };
    // Rotation leaves just this test in front of the loop.
    let is_guarded = tests_next
        && matches!(guard.decided_in(editor, &shape.nest.dominators, shape.entry), Some((true, _)));
    let first = editor.insert_offset(
        place,
        start,
        if tests_next && !is_guarded { counter.step } else { 0 },
    );
    let bound = bound.unwrap_or_else(|| editor.constant(ty, 0));

    let (low, high) = if counter.step > 0 { (first, bound) } else { (bound, first) };
    let [low, high] = [low, high].map(|value| as_integer(editor, place, value));
    let mut distance = editor.insert_binary(place, BinaryOp::Sub, high, low);
    if ty == Type::I32 {
        distance =
            editor.insert(place, Op::Convert(Conversion::ZeroExtend), Type::I64, &[distance]);
    }
    if editor.exact_counters.contains(counter.phi) && condition == Condition::Ne && !is_guarded {
        let steps =
            editor.insert_with_constant(place, BinaryOp::UDiv, distance, counter.step.abs());
        return editor.insert_offset(place, steps, 1);
    }
    // With `<` the bound itself is one too far. Working from that side, no sum can overflow.
    let last = editor.insert_offset(place, distance, -i64::from(!counted.includes_bound()));
    let steps = editor.insert_with_constant(place, BinaryOp::UDiv, last, counter.step.abs());
    let mut passes = editor.insert_offset(place, steps, 1);
    if is_guarded {
        return passes;
    }
    if condition != Condition::Ne || counter.step.abs() != 1 {
        let holds = editor.insert(place, Op::Compare(condition), Type::I32, &[first, bound]);
        let zero = editor.constant(Type::I64, 0);
        passes = editor.insert(place, Op::Select, Type::I64, &[holds, passes, zero]);
    }
    editor.insert_offset(place, passes, 1)
}

pub fn as_integer(editor: &mut Editor, place: Inst, value: Value) -> Value {
    match editor.ty(value) {
        Type::Ptr => editor.insert(place, Op::Convert(Conversion::Bitcast), Type::I64, &[value]),
        _ => value,
    }
}

/// `start + times * step`, where `times` is an `i64`.
pub fn advance(editor: &mut Editor, place: Inst, start: Value, step: Value, times: Value) -> Value {
    let times = narrow_to(editor, place, times, editor.ty(step));
    let distance = editor.insert_binary(place, BinaryOp::Mul, times, step);
    let op = if editor.ty(start) == Type::Ptr { BinaryOp::PtrAdd } else { BinaryOp::Add };
    editor.insert_binary(place, op, start, distance)
}

pub fn narrow_to(editor: &mut Editor, place: Inst, value: Value, ty: Type) -> Value {
    match ty.bytes() < editor.ty(value).bytes() {
        true => editor.insert(place, Op::Convert(Conversion::Truncate), ty, &[value]),
        false => value,
    }
}

/// An induction variable's step, as an operand for it.
pub fn step_of(editor: &mut Editor, variable: Value, step: i64) -> Value {
    let ty = if editor.ty(variable) == Type::Ptr { Type::I64 } else { editor.ty(variable) };
    editor.constant(ty, step)
}
