//! Calls that are the last thing that a function does. Nothing of the caller is needed after one,
//! so a call to the function itself can be a jump back to its start, and a call to another can be
//! a jump too.
//!
//! `return n * f(n - 1)` is not such a call, but multiplication can be regrouped: the factors are
//! gathered in an accumulator on the way down, and applied where the recursion ends.

use smallvec::SmallVec;

use super::inline::calls_itself;
use crate::abi::arguments::Places;
use crate::analysis::escaping_objects;
use crate::ir::{
    Base, BinaryOp, Block, Effect, Flags, Function, Inst, Op, Parameter, Signature, Value,
};
use crate::opt::editor::Editor;

/// A call, and then nothing with an effect until the return.
#[derive(Clone, Copy)]
struct LastCall {
    call: Inst,
    ret: Inst,
    /// What is still done with the call's result.
    pending: Option<Inst>,
}

pub fn run_recursion(editor: &mut Editor) {
    let mut sites = last_calls(editor, is_recursive);
    for site in sites.extract_if(.., |site| site.pending.is_some()) {
        editor.refuse_while(None, site.call, |words| {
            let pending = words.action(site.pending.expect("the site was picked for that"));
            format!(
                "this is not a tail call: {pending} still needs the result after the call returns"
            )
        });
    }
    if let Some(header) = loop_header_for(editor, &sites) {
        for site in sites {
            jump_back(
                editor,
                site,
                header,
                None,
                "nothing is left to do after this call, so it can jump back to the start with new arguments",
            );
        }
    }
}

pub fn run_accumulator(editor: &mut Editor) {
    let mut sites = last_calls(editor, is_recursive);
    sites.retain(|site| accumulation(editor, *site).is_some());
    let Some((op, _)) = sites.first().and_then(|&site| accumulation(editor, site)) else { return };
    sites.retain(|&site| accumulation(editor, site).is_some_and(|(other, _)| other == op));
    let Some(header) = loop_header_for(editor, &sites) else { return };

    let (ty, span) = (editor.signature.results[0], editor.span);
    let neutral = editor.constant(ty, op.neutral());
    let so_far = editor.new_temporary(ty);
    let phi = editor.new_inst(Op::Phi, &[neutral], &[so_far], span.into());
    let place = editor.after_phis(header);
    editor.insert_before(place, phi);
    let why = format!(
        "`{}` gives the same result in any order, so an accumulator can gather the operands, and the call becomes a jump",
        op.text()
    );
    for &site in &sites {
        let (_, operand) = accumulation(editor, site).expect("the site was picked for that");
        let gathered = editor.insert_binary(site.pending.unwrap_or(site.ret), op, so_far, operand);
        jump_back(editor, site, header, Some(gathered), &why);
    }
    for ret in editor.all_code().filter(|&inst| editor[inst].op == Op::Return).collect::<Vec<_>>() {
        let total = editor.insert_binary(ret, op, so_far, editor.operand(ret, 0));
        let why = "the recursion ends here, so the accumulator is applied to this result";
        editor.change(ret, |_| why.to_owned(), |function| function.set_operand(ret, 0, total));
    }
}

/// Marks the calls that the back end is to make with a jump.
pub fn run_siblings(editor: &mut Editor) {
    let sites = last_calls(editor, |_, _| true);
    let mut frame_obstacle = None;
    for LastCall { call, ret, pending } in sites {
        let Op::Call(signature) = editor[call].op else { continue };
        if pending.is_some() || editor.next_code(call) != Some(ret) || editor[call].flags.tail {
            continue;
        }
        let on_stack = (!fits_registers(&editor.signatures[signature]))
            .then_some("some of its arguments go on the stack");
        match on_stack.or(*frame_obstacle.get_or_insert_with(|| why_frame_is_needed(editor))) {
            Some(obstacle) => editor.refuse(call, |_| format!("this last call cannot be a jump: {obstacle}")),
            None => editor.change(
                call,
                |words| format!("nothing is left to do after this call, so it is a jump, and {} returns straight to our caller", words.callee(call)),
                |function| function.set_flags(call, Flags { tail: true, ..Flags::default() }),
            ),
        }
    }
}

fn fits_registers(signature: &Signature) -> bool {
    let is_scalar = |parameter: &Parameter| matches!(parameter, Parameter::Scalar(_));
    signature.parameters.iter().all(is_scalar)
        && Places::after(signature.parameters.iter().copied()).stack_bytes == 0
}

fn is_recursive(function: &Function, call: Inst) -> bool {
    calls_itself(function, call)
        && matches!(function[call].op, Op::Call(it) if function.signatures[it] == function.signature)
}

fn why_frame_is_needed(function: &Function) -> Option<&'static str> {
    let takes_memory =
        function.signature.parameters.iter().any(|it| matches!(it, Parameter::Memory { .. }));
    if function.attributes.calls_setjmp
        || function.signature.variadic_from.is_some()
        || takes_memory
    {
        Some("the frame holds more than variables, and must stay")
    } else if function.all_code().any(|inst| function[inst].op == Op::Allocate)
        || escaping_objects(function).iter().any(|object| matches!(object, Base::Slot(_)))
    {
        Some("the address of a local variable is taken, so the callee may need this frame")
    } else {
        None
    }
}

/// Where a wanted call leads to a shared `return`, it first gets a `return` of its own.
fn last_calls(editor: &mut Editor, is_wanted: impl Fn(&Function, Inst) -> bool) -> Vec<LastCall> {
    let ending_call = |function: &Function, block: Block| {
        let mut code = function.insts_backwards(block).skip(1);
        let last = code.find(|&inst| function.effect(inst) != Effect::None)?;
        (function[last].op.is_call() && is_wanted(function, last)).then_some(last)
    };
    let mut sites = Vec::new();
    for block in editor.layout.clone() {
        let Some(call) = ending_call(editor, block) else { continue };
        if let [shared] = editor[block].successors[..]
            && editor[editor.terminator(block)].op == Op::Jump
            && editor[editor.terminator(shared)].op == Op::Return
            && editor.code(shared).all(|inst| matches!(editor[inst].op, Op::Phi | Op::Return))
        {
            own_return(editor, block, shared);
        }
        sites.extend(classify(editor, call, editor.terminator(block)));
    }
    editor.remove_unreachable_blocks();
    sites
}

fn own_return(editor: &mut Editor, block: Block, shared: Block) {
    let index = editor.edge_index(block, shared);
    let arriving = |value| match editor.defined_by(value) {
        Some((Op::Phi, phi)) if editor.block_of(phi) == shared => editor.operand(phi, index),
        _ => value,
    };
    let results: SmallVec<[Value; 2]> =
        editor.operands(editor.terminator(shared)).map(arriving).collect();
    let jump = editor.terminator(block);
    if are_local(editor, &results, block) {
        editor.change(
            jump,
            |_| "all that follows is the `return`, which can as well stand here".to_owned(),
            |function| {
                function.remove_edges_from(block);
                function.rewrite(jump, Op::Return, &results);
            },
        );
    }
}

/// Whether what is returned is worked out in this block, or is nothing.
fn are_local(function: &Function, results: &[Value], block: Block) -> bool {
    results.iter().all(|&result| {
        function.definition(result).is_some_and(|inst| function.block_of(inst) == block)
    })
}

fn classify(function: &Function, call: Inst, ret: Inst) -> Option<LastCall> {
    let is_result = |value| function.definition(value) == Some(call);
    let between = std::iter::successors(function.next_code(call), |&inst| function.next_code(inst));
    let pending = between
        .take_while(|&inst| inst != ret)
        .find(|&inst| function.operands(inst).any(is_result));
    let passes_on =
        function.operands(ret).len() == 0 || function.operands(ret).eq(function[call].results());
    (function[ret].op == Op::Return && (pending.is_some() || passes_on)).then_some(LastCall {
        call,
        ret,
        pending,
    })
}

/// The operation and its other operand, for `return x op f(...)`.
fn accumulation(function: &Function, site: LastCall) -> Option<(BinaryOp, Value)> {
    let (pending, result) = (site.pending?, function[site.call].result()?);
    let Op::Binary(op) = function[pending].op else { return None };
    let [left, right] = function.operand_array(pending);
    let is_last = function.next_code(pending) == Some(site.ret)
        && function.operands(site.ret).eq(function[pending].results());
    (op.is_associative() && is_last && left != right)
        .then_some((op, if left == result { right } else { left }))
}

/// Makes the function's start a loop header with a phi for each parameter, if there is any use.
fn loop_header_for(editor: &mut Editor, sites: &[LastCall]) -> Option<Block> {
    let first = sites.first()?;
    if let Some(obstacle) = why_frame_is_needed(editor) {
        editor.refuse(first.call, |_| format!("the recursion cannot become a loop: {obstacle}"));
        return None;
    }
    let (header, entry, origin) = (editor.entry(), editor.new_block(), editor.span.into());
    editor.layout.insert(0, entry);
    editor.append_jump(entry, header, &[], origin);
    // The phis take over the parameters' names, so that their uses need no change.
    for index in (0..editor.parameters.len()).rev() {
        let current = editor.parameters[index];
        editor.parameters[index] = editor.new_value_like(current);
        let initial = editor.parameters[index];
        let phi = editor.new_inst(Op::Phi, &[initial], &[current], origin);
        editor.prepend(header, phi);
    }
    Some(header)
}

fn jump_back(
    editor: &mut Editor,
    site: LastCall,
    header: Block,
    accumulator: Option<Value>,
    why: &str,
) {
    let LastCall { call, ret, pending } = site;
    let incoming: SmallVec<[Value; 8]> = editor.operands(call).skip(1).chain(accumulator).collect();
    let (block, label) = (editor.block_of(call), editor.label(header));
    editor.replace_described(
        call,
        |_| why.to_owned(),
        || format!("goto {label}"),
        |function| {
            [call, ret].into_iter().chain(pending).for_each(|inst| function.remove(inst));
            function.append_jump(block, header, &incoming, function[call].origin);
        },
    );
}
