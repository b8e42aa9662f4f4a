//! Common subexpressions, by value numbering down the dominator tree: an expression is redundant
//! if the same operation on the same values stands in a block that dominates it.

use rustc_hash::FxHashMap;

use super::editor::Editor;
use crate::analysis::Dominators;
use crate::ir::{Function, Inst, Op, Type, Value};

type Expression = (Op, Type, [Option<Value>; 3]);

pub fn run(editor: &mut Editor) {
    let dominators = Dominators::new(editor);
    let mut available: FxHashMap<Expression, Inst> = FxHashMap::default();
    for &block in &dominators.preorder {
        for inst in editor.snapshot(block) {
            if !editor[inst].op.is_expression() {
                continue;
            }
            let earlier = available.entry(expression(editor, inst)).or_insert(inst);
            if *earlier != inst && dominators.dominates(editor.block_of(*earlier), block) {
                reuse(editor, *earlier, inst);
            } else {
                // In preorder, the walk has left that one's subtree for good.
                *earlier = inst;
            }
        }
    }
}

/// The same for `a + b` and `b + a`, and for `a < b` and `b > a`.
fn expression(function: &Function, inst: Inst) -> Expression {
    let mut op = function[inst].op;
    let mut all = function.operands(inst);
    let mut operands = [all.next(), all.next(), all.next()];
    if operands[0] > operands[1] {
        match op {
            Op::Binary(binary) if binary.is_commutative() => operands.swap(0, 1),
            Op::Compare(condition) => {
                op = Op::Compare(condition.swapped());
                operands.swap(0, 1);
            }
            _ => {}
        }
    }
    (op, function.ty(function.result(inst)), operands)
}

/// This is right for a division too: had it been going to fault, the earlier one would have.
fn reuse(editor: &mut Editor, earlier: Inst, inst: Inst) {
    if editor[earlier].flags != editor[inst].flags {
        editor.set_flags(earlier, Default::default());
    }
    editor.replace_with(inst, editor.result(earlier), |words| {
        let function = words.function;
        let what = words
            .name(function.result(inst))
            .filter(|_| function.source_name(function.result(inst)).is_none());
        let holder =
            function.source_name(function.result(earlier)).map(|name| format!(", as `{name}`"));
        format!(
            "{} was computed {}{}, and its operands have not changed",
            what.as_deref().unwrap_or("the same value"),
            words.before(earlier),
            holder.unwrap_or_default()
        )
    });
}
