//! Dead code, by marking: what has an effect is needed, and so is whatever a needed instruction
//! uses. The rest goes in one sweep, which is the fixed point, dead cycles of phis included.

use cranelift_entity::EntitySet;

use super::editor::Editor;
use crate::ir::{Effect, Inst};

pub fn run(editor: &mut Editor) {
    let all: Vec<Inst> = editor.all_code().collect();
    let mut pending = all.clone();
    pending.retain(|&inst| !editor.effect(inst).removable_if_unused());
    let mut used = EntitySet::with_capacity(editor.inst_capacity());
    while let Some(inst) = pending.pop() {
        let definitions = editor.operands(inst).filter_map(|operand| editor.definition(operand));
        pending.extend(definitions.filter(|&definition| used.insert(definition)));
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
