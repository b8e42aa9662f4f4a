//! Copy propagation. In SSA form neither side of a copy ever changes, so the original can stand
//! wherever the copy does. A phi that has only one value to choose from is a copy too.

use super::editor::Editor;
use crate::ir::{Function, Inst, Op, Value};

pub fn run(editor: &mut Editor) {
    let mut phis = Vec::new();
    for inst in editor.all_code().collect::<Vec<_>>() {
        match editor[inst].op {
            Op::Phi => phis.push(inst),
            // Constants are left to folding, which tells that story better.
            Op::Copy if editor.as_constant(editor.operand(inst, 0)).is_none() => {
                editor.replace_with(inst, editor.operand(inst, 0), |words| {
                    match (words.result(inst), words.operand(inst, 0)) {
                        (copy, original) if copy == original => {
                            format!("this {copy} is only a copy of another {copy}")
                        }
                        (copy, original) => format!("{copy} is only a copy of {original}"),
                    }
                });
            }
            _ => {}
        }
    }
    // Removing the phi of an inner loop can leave that of the outer one without a choice.
    loop {
        let before = phis.len();
        phis.retain(|&phi| !remove_if_trivial(editor, phi));
        if phis.len() == before {
            break;
        }
        phis.reverse();
    }
}

pub fn remove_if_trivial(editor: &mut Editor, phi: Inst) -> bool {
    let Some(only) = only_operand(editor, phi) else { return false };
    editor.replace_with(phi, only, |words| {
        format!("{} needs no phi here: every path brings it from the same place", words.result(phi))
    });
    true
}

fn only_operand(function: &Function, phi: Inst) -> Option<Value> {
    let mut others = function.operands(phi).filter(|&operand| operand != function.result(phi));
    let first = others.next()?;
    others.all(|other| other == first).then_some(first)
}
