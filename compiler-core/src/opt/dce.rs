//! Dead code, by marking: what has an effect is needed, and so is whatever a needed instruction
//! uses. The rest goes in one sweep, which is the fixed point, dead cycles of phis included.

use cranelift_entity::EntitySet;

use super::Level;
use super::editor::Editor;
use crate::ir::{Effect, Function, Inst};

pub fn run(editor: &mut Editor) {
    let all: Vec<Inst> = editor.all_code().collect();
    let mut used = mark_needed(editor, &all);
    if editor.settings.level == Level::Og {
        keep_for_debugging(editor, &mut used);
    }
    for inst in all.into_iter().filter(|&inst| !used.contains(inst)) {
        match editor.effect(inst) {
            Effect::MayFault => editor.refuse(inst, |words| {
                format!(
                    "the result is not used, but dividing by {} may fault, which must stop the program",
                    words.operand(inst, 1)
                )
            }),
            effect if effect.removable_if_unused() => editor.delete(inst, |words| {
                let is_named = words.name(words.function.result(inst)).is_some();
                let lead = if is_named { "this value of " } else { "" };
                format!("nothing that is left needs {lead}{}", words.result(inst))
            }),
            _ => {}
        }
    }
}

/// Going backwards meets most definitions after their uses. Only the others need a search.
fn mark_needed(function: &Function, code: &[Inst]) -> EntitySet<Inst> {
    let mut used = EntitySet::with_capacity(function.inst_capacity());
    let (mut passed, mut missed) = (used.clone(), Vec::new());
    for &inst in code.iter().rev() {
        passed.insert(inst);
        if used.contains(inst) || !function.effect(inst).removable_if_unused() {
            let definitions = function.operands(inst).filter_map(|it| function.definition(it));
            missed.extend(definitions.filter(|&it| used.insert(it) && passed.contains(it)));
        }
    }
    mark_operands(function, missed, &mut used);
    used
}

fn mark_operands(function: &Function, mut pending: Vec<Inst>, used: &mut EntitySet<Inst>) {
    while let Some(inst) = pending.pop() {
        let definitions = function.operands(inst).filter_map(|it| function.definition(it));
        pending.extend(definitions.filter(|&definition| used.insert(definition)));
    }
}

fn keep_for_debugging(editor: &mut Editor, used: &mut EntitySet<Inst>) {
    let all = editor.layout.iter().flat_map(|&block| editor.insts(block));
    let kept = all.filter_map(|inst| editor.definition(editor.kept_by(inst)?));
    let is_spare = |&inst: &Inst| editor.effect(inst).removable_if_unused() && used.insert(inst);
    let kept: Vec<Inst> = kept.filter(is_spare).collect();
    for &inst in &kept {
        editor.refuse(inst, |words| {
            format!(
                "no result depends on {}, but the source reads it, so -Og keeps it for the debugger",
                words.result(inst)
            )
        });
    }
    mark_operands(editor, kept, used);
}
