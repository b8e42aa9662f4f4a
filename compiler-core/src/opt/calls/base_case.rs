//! Inlines only the test for a recursive function's base case, at its calls to itself. In a tree
//! of calls most are leaves, and those now cost no call and no frame.

use cranelift_entity::EntitySet;

use super::inline::{calls_itself, check_possible, size_of};
use super::splice::splice;
use crate::ir::{Base, Block, Function, Inlining, Inst, Op, Parameter, Value};
use crate::opt::editor::Editor;

/// In operations: each call gets a copy.
const MAX_SIZE: usize = 12;
const MAX_CALLS: usize = 16;

pub fn run(editor: &mut Editor) {
    let is_plain = editor.signature.parameters.iter().all(|it| matches!(it, Parameter::Scalar(_)));
    if !editor.summaries.of(editor.symbol).is_recursive
        || editor.attributes.inlining == Inlining::Never
        || !is_plain
    {
        return;
    }
    let calls: Vec<Inst> = editor.all_code().filter(|&inst| calls_itself(editor, inst)).collect();
    // A chain of calls has only one leaf.
    let branches_out = calls.len() > 1 || editor.may_have_cycle();
    let Some(&model) = calls.first().filter(|_| branches_out && calls.len() <= MAX_CALLS) else {
        return;
    };
    if calls.iter().any(|&call| check_possible(editor, call, editor).is_err()) {
        return;
    }
    let Some(head) = quick_ways_out(editor, model) else { return };
    for call in calls {
        let origin = editor[call].origin;
        editor.replace_described(
            call,
            |words| {
                format!(
                    "the test for the base case of {} is short, so it is done here, and the call is made only if it fails",
                    words.callee(call)
                )
            },
            || format!("the start of {}, and then the call", head.name),
            |function| {
                let added = splice(function, call, &head);
                let remaining = (added.iter().flat_map(|&(block, _)| function.code(block)))
                    .find(|&inst| calls_itself(function, inst));
                let remaining = remaining.expect("the head has the call");
                // From the call on, the callee's variables are those of its own frame.
                for inst in [remaining, function.terminator(function.block_of(remaining))] {
                    function.set_origin(inst, origin);
                }
                function.place_blocks(&added);
            },
        );
    }
}

/// The function with only its paths that return at once and change nothing. All others call the
/// whole function, as `model` does.
fn quick_ways_out(editor: &Editor, model: Inst) -> Option<Function> {
    let mut quick: EntitySet<Block> = EntitySet::new();
    let order = editor.reverse_postorder();
    let mut seen: EntitySet<Block> = EntitySet::new();
    for &block in order.iter().rev() {
        seen.insert(block);
        let is_header = editor[block].predecessors.iter().any(|&from| seen.contains(from));
        let is_harmless =
            |inst: Inst| !editor[inst].op.is_call() && editor.behaviour(inst).is_pure();
        let returns = editor[editor.terminator(block)].op == Op::Return
            || editor[block].successors.iter().any(|&to| quick.contains(to));
        if returns && !is_header && editor.code(block).all(is_harmless) {
            quick.insert(block);
        }
    }
    if !quick.contains(editor.entry()) {
        return None;
    }
    let mut head = Function::clone(editor);
    let (slow, origin) = (head.new_block(), editor[model].origin);
    let callee = head.address(Base::Symbol(head.symbol), 0);
    let operands: Vec<Value> = [callee].into_iter().chain(head.parameters.clone()).collect();
    let results: Vec<Value> =
        editor.signature.results.iter().map(|&ty| head.new_temporary(ty)).collect();
    let call = head.new_inst(editor[model].op, &operands, &results, origin);
    let ret = head.new_inst(Op::Return, &results, &[], origin);
    [call, ret].into_iter().for_each(|inst| head.append(slow, inst));
    for from in order.into_iter().filter(|&block| quick.contains(block)) {
        for &to in editor[from].successors.iter().filter(|&&to| !quick.contains(to)) {
            let middle = head.split_edge(from, to);
            head.redirect_edge(middle, to, slow, &[]);
            head.layout.push(middle);
        }
    }
    head.layout.push(slow);
    head.remove_unreachable_blocks();
    let still_calls = head.is_placed(call);
    (still_calls && size_of(&head, MAX_SIZE) <= MAX_SIZE && head.used_slots().is_empty())
        .then_some(head)
}
