//! Removes a call whose result is not used, if the callee does nothing but compute that result.

use crate::analysis::use_counts;
use crate::ir::Inst;
use crate::opt::editor::Editor;

pub fn run(editor: &mut Editor) {
    let harmless = |&inst: &Inst| editor[inst].op.is_call() && !editor.behaviour(inst).writes;
    let calls: Vec<Inst> = editor.all_code().filter(harmless).collect();
    if calls.is_empty() {
        return;
    }
    let uses = use_counts(editor);
    for call in calls {
        if editor[call].results().any(|result| uses[result] > 0) {
            continue;
        }
        match editor.behaviour(call).may_not_return {
            false => editor.delete(call, |words| {
                let callee = words.summaries.callee(words.function, call);
                let proviso = match callee.is_some_and(|it| it.may_overflow_for_ever) {
                    true => {
                        ", unless a loop's counter overflows, which is undefined behaviour in C"
                    }
                    false => "",
                };
                format!(
                    "the result is not used, and {} changes nothing and always returns{proviso}",
                    words.callee(call)
                )
            }),
            true => editor.refuse(call, |words| {
                format!(
                    "the result is not used, but the call stays: {} is not known to always return",
                    words.callee(call)
                )
            }),
        }
    }
}
