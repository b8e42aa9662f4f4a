//! Moves the step of a counter down to where its new value is first needed. If the old value is
//! not used after that, the two are never live together, and the loop needs no copy between them.

use super::code_of;
use crate::analysis::{Induction, Nest, Shape, Users};
use crate::ir::{Function, Inst, Op, Value};
use crate::opt::editor::Editor;

pub fn run(editor: &mut Editor) {
    let Some(nest) = editor.may_have_cycle().then(|| Nest::new(editor)) else { return };
    let users = Users::new(editor);
    let shapes: Vec<Shape> =
        nest.loops.all.keys().filter_map(|id| nest.shape(editor, id)).collect();
    for shape in shapes {
        let counters: Vec<_> = editor
            .phis(shape.header)
            .filter_map(|phi| shape.induction(editor, editor.result(phi)))
            .collect();
        for counter in counters {
            if let Some((step, place)) = better_place(editor, &users, shape, counter) {
                editor.move_ahead(step, place, |words| {
                    format!("the old {} is still needed after this step, so the step waits, and one register does for both", words.value(counter.phi))
                });
                rebind(editor, shape, counter, step);
            }
        }
    }
}

fn better_place(
    function: &Function,
    users: &Users,
    shape: Shape,
    counter: Induction,
) -> Option<(Inst, Inst)> {
    let step = function.definition(counter.next)?;
    let is_after_latch = |user: Inst| match function[user].op {
        Op::Phi => {
            let edges =
                function[function.block_of(user)].predecessors.iter().zip(function.operands(user));
            edges
                .filter(|&(_, operand)| operand == counter.next)
                .all(|(&from, _)| shape.nest.dominators.dominates(shape.latch, from))
        }
        _ => shape.nest.dominators.dominates(shape.latch, function.block_of(user)),
    };
    if !users.of(counter.next).iter().all(|&user| is_after_latch(user))
        || shape.nest.loops.innermost(shape.latch) != Some(shape.id)
    {
        return None;
    }
    let needs_next = |&inst: &Inst| {
        function[inst].op != Op::Phi && function.operands(inst).any(|it| it == counter.next)
    };
    let place =
        function.code(shape.latch).find(needs_next).unwrap_or(function.terminator(shape.latch));
    // Addresses and truncations are folded into their users, which so use the old value too.
    let is_old = |mut value| {
        for _ in 0..4 {
            match function.defined_by(value) {
                _ if value == counter.phi => return true,
                Some((Op::Convert(_) | Op::Binary(_), inst)) if inst != step => {
                    value = function
                        .operands(inst)
                        .rfind(|&it| !shape.is_invariant(function, it))
                        .unwrap_or(value);
                }
                _ => break,
            }
        }
        false
    };
    let mut between = code_of(function, shape.blocks())
        .skip_while(|&inst| inst != step)
        .skip(1)
        .take_while(|&inst| inst != place);
    between.any(|inst| function.operands(inst).any(is_old)).then_some((step, place))
}

/// Until the step is made, a variable that has its result is worked out from the old value.
fn rebind(function: &mut Function, shape: Shape, counter: Induction, step: Inst) {
    let (op, origin) = (function[step].op, function[step].origin);
    let operands: Vec<Value> = function.operands(step).collect();
    let early = function.unplaced(op, function.ty(counter.next), &operands, origin);
    let all = shape.blocks().iter().flat_map(|&block| function.insts(block));
    let mut before: Vec<Inst> = all.take_while(|&inst| inst != step).collect();
    let exits = shape.exits(function).into_iter().filter(|exit| exit.from != shape.latch);
    let outside: Vec<Inst> = exits.flat_map(|exit| function.insts(exit.to)).collect();
    let inside = before.len();
    before.extend(outside);
    // The variables that are sure to have that value when the step is reached.
    let mut waiting = Vec::new();
    for (index, binding) in before.into_iter().enumerate() {
        let Op::Bind(variable, value) = function[binding].op else { continue };
        let is_of_next = function.resolve(value) == counter.next;
        if is_of_next {
            function.rewrite(binding, Op::Bind(variable, early), &[]);
        }
        if index < inside {
            let always_runs =
                shape.nest.dominators.dominates(function.block_of(binding), shape.latch);
            waiting.retain(|&other| other != variable);
            waiting.extend((is_of_next && always_runs).then_some(variable));
        }
    }
    let place = function.next(step).expect("a step is not a terminator");
    waiting.into_iter().for_each(|it| _ = function.bind_before(place, it, counter.next, origin));
}
