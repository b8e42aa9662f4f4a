//! Moves the step of a counter down to where its new value is first needed. If the old value is
//! not used after that, the two are never live together, and the loop needs no copy between them.
//! For the same reason, the test in `while (n--)` is made on the new value.

use super::code_of;
use crate::analysis::{Comparison, Induction, Nest, Shape, Users};
use crate::ir::{Condition, Conversion, Function, Inst, Op, Type, Value};
use crate::opt::editor::Editor;

pub fn run(editor: &mut Editor) {
    let Some(nest) = editor.may_have_cycle().then(|| Nest::new(editor)) else { return };
    let users = Users::new(editor);
    for shape in nest.shapes(editor) {
        let counters: Vec<_> = editor
            .phis(shape.header)
            .filter_map(|phi| shape.induction(editor, editor.result(phi)))
            .collect();
        for counter in counters {
            if test_new_value(editor, &users, shape, counter).is_none()
                && let Some((step, place)) = better_place(editor, &users, shape, counter)
            {
                let earlier = editor.code(shape.latch).take_while(|&inst| inst != place);
                let truncations: Vec<Inst> =
                    earlier.filter(|&it| is_truncation_of(editor, it, counter.next)).collect();
                editor.move_ahead(step, place, |words| {
                    format!("the old {} is still needed after this step, so the step waits, and one register does for both", words.value(counter.phi))
                });
                let operands: Vec<Value> = editor.operands(step).collect();
                let early = rebind(editor, shape, step, &operands);
                for truncation in truncations {
                    editor.move_before(place, truncation);
                    rebind(editor, shape, truncation, &[early]);
                }
            }
        }
    }
}

fn test_new_value(
    editor: &mut Editor,
    users: &Users,
    shape: Shape,
    counter: Induction,
) -> Option<()> {
    let exit = shape.exits(editor).into_iter().find(|exit| exit.from == shape.latch)?;
    let (branch, step) = (editor.terminator(exit.from), editor.definition(counter.next)?);
    let test = Comparison::on_edge(editor, exit.from, editor[exit.from].successors[0])?;
    let bound = test.constant(editor).filter(|_| test.left == counter.phi)?;
    let is_only_exit_test =
        |&user: &Inst| user == branch || editor[user].result() == Some(editor.operand(branch, 0));
    if !matches!(test.condition, Condition::Eq | Condition::Ne)
        || !editor.ty(counter.phi).is_word()
        || !users.of(counter.phi).iter().all(|user| *user == step || is_only_exit_test(user))
    {
        return None;
    }
    let ty = editor.ty(counter.phi);
    let (old, moved) = (
        editor.definition(editor.operand(branch, 0)),
        editor.constant(ty, bound.wrapping_add(counter.step)),
    );
    let truth =
        editor.insert(branch, Op::Compare(test.condition), Type::I32, &[counter.next, moved]);
    editor.change(
        branch,
        |words| {
            format!(
                "the test can as well be of {} after its step, so the old value needs no register",
                words.value(counter.phi)
            )
        },
        |function| {
            function.set_operand(branch, 0, truth);
            let is_unused =
                |&it: &Inst| function[it].op != Op::Phi && users.of(function.result(it)).len() == 1;
            old.filter(is_unused).into_iter().for_each(|it| function.remove(it));
        },
    );
    Some(())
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
    // A truncation costs nothing, and goes along with the step.
    let is_next = |value| {
        value == counter.next
            || function
                .definition(value)
                .is_some_and(|it| is_truncation_of(function, it, counter.next))
    };
    let needs_next = |&inst: &Inst| {
        function[inst].op != Op::Phi
            && !is_truncation_of(function, inst, counter.next)
            && function.operands(inst).any(is_next)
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

fn is_truncation_of(function: &Function, inst: Inst, whole: Value) -> bool {
    function[inst].op == Op::Convert(Conversion::Truncate) && function.operand(inst, 0) == whole
}

/// Until an instruction that has been put off is reached, a variable that has its result is worked
/// out from these operands. Gives the value that stands for that.
fn rebind(function: &mut Function, shape: Shape, step: Inst, operands: &[Value]) -> Value {
    let (op, origin, result) = (function[step].op, function[step].origin, function.result(step));
    let early = function.unplaced(op, function.ty(result), operands, origin);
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
        let is_of_next = function.resolve(value) == result;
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
    waiting.into_iter().for_each(|it| _ = function.bind_before(place, it, result, origin));
    early
}
