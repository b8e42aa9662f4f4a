//! Keeps what a debugger shows true while passes change the code.
//!
//! The rule is that on every path the bindings run as the source's assignments would. A pass that
//! lets control get past some must repeat them elsewhere, or else say that those variables are
//! unknown. A binding may name a value whose instruction is gone: it can often be worked out again
//! from its operands.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::ir::{
    Block, Function, Inst, Meaning, Op, Type, Value, ValueKind, Variable, VariableKind,
};

/// The last binding of each variable in a block, which is all that is left of them at its end.
fn last_in(function: &Function, block: Block) -> Vec<(Inst, Variable, Value)> {
    let mut seen = FxHashSet::default();
    let backwards = function.insts_backwards(block).filter_map(|inst| match function[inst].op {
        Op::Bind(variable, value) if seen.insert(variable) => Some((inst, variable, value)),
        _ => None,
    });
    let mut last: Vec<_> = backwards.collect();
    last.reverse();
    last
}

/// Repeats before `place` what a block binds, with the values that `translate` gives.
pub fn repeat(function: &mut Function, block: Block, place: Inst, translate: Translate) {
    for (binding, ..) in last_in(function, block) {
        repeat_one(function, binding, place, translate);
    }
}

pub fn repeat_one(function: &mut Function, binding: Inst, place: Inst, translate: Translate) {
    if let Op::Bind(variable, value) = function[binding].op {
        let value = translated(function, value, translate);
        function.bind_before(place, variable, value, function[binding].origin);
    }
}

/// Says before `place` that the variables that a block binds are unknown.
pub fn forget(function: &mut Function, block: Block, place: Inst) {
    repeat(function, block, place, &mut |function, value| Some(unknown(function, value)));
}

pub fn remove_all(function: &mut Function, block: Block) {
    let all = function.insts(block).filter(|&inst| function[inst].op.is_binding());
    all.collect::<Vec<_>>().into_iter().for_each(|binding| function.remove(binding));
}

pub fn unknown(function: &mut Function, like: Value) -> Value {
    function.undefined(function.ty(like))
}

/// Gives what stands for a value in another place, or nothing if that is the value itself.
pub type Translate<'a> = &'a mut dyn FnMut(&mut Function, Value) -> Option<Value>;

/// For bindings that mean the same where they are repeated.
pub fn unchanged(_: &mut Function, value: Value) -> Option<Value> {
    Some(value)
}

/// Translates a bound value, and if its instruction is gone, what it would be worked out from.
pub fn translated(function: &mut Function, value: Value, translate: Translate) -> Value {
    translated_within(function, value, translate, Function::MAX_REMOVED_DEPTH)
}

fn translated_within(
    function: &mut Function,
    value: Value,
    translate: Translate,
    depth: u32,
) -> Value {
    let value = function.resolve(value);
    if let Some(other) = translate(function, value) {
        return other;
    }
    let Some(inst) = function.removed_expression(value) else { return value };
    let mut operands: SmallVec<[Value; 3]> = function.operands(inst).collect();
    for operand in &mut operands {
        if depth > 0 {
            *operand = translated_within(function, *operand, translate, depth - 1);
        }
        if depth == 0 || function.kind(*operand) == ValueKind::Undefined {
            return unknown(function, value);
        }
    }
    if function.operands(inst).eq(operands.iter().copied()) {
        return value;
    }
    let (op, origin) = (function[inst].op, function[inst].origin);
    function.unplaced(op, function.ty(value), &operands, origin)
}

/// Notes that from `place` on, memory does not hold what the source has put there.
pub fn mark_outdated(
    function: &mut Function,
    place: Inst,
    (address, size): (Value, u64),
    current: Option<Variable>,
) -> Variable {
    let size = size.try_into().unwrap_or(u32::MAX);
    let marker = function.new_marker(Meaning::Outdated { size, current });
    function.bind_before(place, marker, address, function[place].origin);
    marker
}

/// Notes that `store` brings that memory up to date.
pub fn mark_up_to_date(function: &mut Function, store: Inst, marker: Variable) {
    let (null, place) = (function.constant(Type::Ptr, 0), function.next(store));
    let place = place.expect("a store is not a terminator");
    function.bind_before(place, marker, null, function[store].origin);
}

/// For `-Og`: has each read of a variable keep its value alive up to there, even if the
/// instruction that reads it is folded away. This goes before SSA form is built.
pub fn keep_what_is_read(function: &mut Function) {
    for inst in function.all_code().collect::<Vec<_>>() {
        for name in function.operands(inst).collect::<SmallVec<[Value; 4]>>() {
            let is_users = |&it: &Variable| function.variables[it].kind != VariableKind::Synthetic;
            if let Some(variable) = function.variable_of(name).filter(is_users) {
                let binding = function.bind_before(inst, variable, name, function[inst].origin);
                function.keep_alive(binding);
            }
        }
    }
}
