//! Turns a short `if` into conditional moves: both sides are computed, and one result is picked.
//! That is more work, but there is no branch to mispredict.

use smallvec::SmallVec;

use super::editor::Editor;
use super::{Level, bindings};
use crate::analysis::Comparison;
use crate::ir::{BinaryOp, Block, Effect, Function, Inst, Op, Type, Value};

/// In rough cycles, for both sides and the moves together. A misprediction costs about 15.
const MAX_COST: u32 = 9;

pub fn run(editor: &mut Editor) {
    for head in editor.reverse_postorder() {
        if let Some(choice) = Choice::at(editor, head) {
            choice.convert(editor);
        }
    }
    editor.remove_unreachable_blocks();
}

/// A branch whose two ways meet again at once.
struct Choice {
    head: Block,
    /// The blocks from which `join` is entered when the test holds and when it does not. One of
    /// them may be `head` itself.
    arms: [Block; 2],
    join: Block,
}

impl Choice {
    fn at(function: &Function, head: Block) -> Option<Choice> {
        let [first, second] = function[head].successors[..] else { return None };
        let leads_to = |arm: Block| {
            let is_plain = function[function.terminator(arm)].op == Op::Jump
                && function.phis(arm).next().is_none();
            (is_plain && function[arm].predecessors.len() == 1).then(|| function[arm].successors[0])
        };
        let (arms, join) = match (leads_to(first), leads_to(second)) {
            _ if function[function.terminator(head)].op != Op::Branch => return None,
            (Some(one), Some(other)) if one == other => ([first, second], one),
            (Some(one), _) if one == second => ([first, head], second),
            (_, Some(other)) if other == first => ([head, second], first),
            _ => return None,
        };
        Some(Choice { head, arms, join })
    }

    fn convert(&self, editor: &mut Editor) {
        let branch = editor.terminator(self.head);
        let sides = self.arms.into_iter().filter(|&arm| arm != self.head);
        let code =
            sides.clone().flat_map(|arm| editor.code(arm)).filter(|&it| editor[it].op != Op::Jump);
        let code: SmallVec<[Inst; 8]> = code.take(MAX_COST as usize + 1).collect();
        let [if_true, if_false] = self.arms.map(|arm| editor.incoming_values(arm, self.join));
        let phis = editor.phis(self.join).zip(if_true.into_iter().zip(if_false));
        let choices: SmallVec<[(Inst, (Value, Value)); 4]> = phis
            .filter(|&(_, (one, other))| editor.resolve(one) != editor.resolve(other))
            .collect();
        if choices.is_empty() {
            return;
        }
        if let Some(&obstacle) = code.iter().find(|&&inst| editor.effect(inst) != Effect::None) {
            return editor.refuse(branch, |words| {
                format!(
                    "the branch stays: {} must not happen unless its side is taken",
                    words.action(obstacle)
                )
            });
        }
        let condition = editor.operand(branch, 0);
        let can_pick = |&(phi, (one, other)): &(Inst, (Value, Value))| {
            let both = [one, other].map(|it| editor.resolve(it));
            is_integer_like(editor.ty(editor.result(phi)))
                || Comparison::between_floats(editor, condition, both).is_some()
        };
        if !choices.iter().all(can_pick) {
            return editor.refuse(branch, |_| {
                "the branch stays: x86 has no conditional move for floats, only a minimum and a maximum".to_owned()
            });
        }
        let budget = if editor.settings.level == Level::Os { MAX_COST / 3 } else { MAX_COST };
        if code.iter().map(|&inst| cost(editor, inst)).sum::<u32>() + choices.len() as u32 > budget
        {
            return editor.refuse(branch, |_| {
                "the branch stays: computing both sides would cost more than it saves".to_owned()
            });
        }
        let sides_of = |&(_, (one, other))| [(one, other), (other, one)];
        let slowed = choices.iter().flat_map(sides_of).find(|&(kept, new)| {
            let [kept, new] = [kept, new].map(|it| editor.resolve(it));
            is_best_so_far(editor, condition, kept, new)
        });
        if let Some((kept, _)) = slowed {
            return editor.refuse(branch, |words| {
                format!(
                    "the branch stays: the test loads from an address that depends on {}, so with a conditional move each round would wait for the load of the one before",
                    words.value(kept)
                )
            });
        }

        for inst in code {
            editor.move_before(branch, inst);
        }
        let index = editor.edge_index(self.arms[0], self.join);
        for (phi, (one, other)) in choices {
            let model = editor.result(phi);
            let chosen = editor.new_value_like(model);
            editor.insert_into(branch, Op::Select, &[condition, one, other], &[chosen]);
            editor.set_operand(phi, index, chosen);
        }
        for arm in sides {
            bindings::forget(editor, arm, branch);
            bindings::remove_all(editor, arm);
        }
        let (head, kept) = (self.head, editor[self.head].successors[0]);
        editor.change(
            branch,
            |_| "both sides are short and have no effects, so both are computed and one is picked, with no branch to mispredict".to_owned(),
            |function| function.jump_instead(head, kept),
        );
    }
}

/// As `best` is in `if (a[i] < a[best]) best = i`. It seldom changes, so the branch is predicted.
fn is_best_so_far(function: &Function, condition: Value, kept: Value, new: Value) -> bool {
    let is_kept = |value| value == kept;
    let loads_by_it = |value| match function.defined_by(value) {
        Some((Op::Load, load)) => is_made_from(function, function.operand(load, 0), 4, &is_kept),
        _ => false,
    };
    matches!(function.defined_by(kept), Some((Op::Phi, _)))
        && is_made_from(function, condition, 2, &loads_by_it)
        && !is_made_from(function, new, 6, &is_kept)
}

fn is_made_from(
    function: &Function,
    value: Value,
    depth: u32,
    wanted: &dyn Fn(Value) -> bool,
) -> bool {
    let definition =
        function.definition(value).filter(|&it| depth > 0 && function[it].op != Op::Phi);
    let mut operands = definition.into_iter().flat_map(|inst| function.operands(inst).take(3));
    wanted(value) || operands.any(|operand| is_made_from(function, operand, depth - 1, wanted))
}

fn cost(function: &Function, inst: Inst) -> u32 {
    let is_small = || {
        function
            .as_constant(function.operand(inst, 1))
            .is_some_and(|it| it.count_ones() <= 2 && it < 10 || it.count_ones() == 1)
    };
    match function[inst].op {
        Op::Binary(BinaryOp::Mul) if is_small() => 1,
        Op::Binary(op) if op.is_division() => {
            if is_small() {
                3
            } else {
                7
            }
        }
        Op::Binary(BinaryOp::Mul) => 3,
        _ if function.operands(inst).any(|operand| function.ty(operand).is_float()) => MAX_COST,
        _ => 1,
    }
}

fn is_integer_like(ty: Type) -> bool {
    ty.is_integer() || ty == Type::Ptr
}
