//! Judging and wording single remarks: which are news, which still hold, and what each changed.

use rustc_hash::FxHashSet;

use super::quoted;
use crate::explain::words::count;
use crate::ir::Share;
use crate::opt::PassId;
use crate::source::SourceMap;
use crate::trace::{Outcome, Remark};

/// How much a remark is worth to a reader, the most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Major,
    Minor,
    /// It is about the IR, and leaves no mark of its own in the source or the assembly.
    Housekeeping,
}

/// The passes that a reader should hear of first, in that order. The others follow as in the table.
#[rustfmt::skip]
pub const MAJOR: &[PassId] = {
    use PassId::*;
    &[
        Vectorize, Accumulator, TailRecursion, Indvars, StateMachines, InlineRecursion, Inline,
        BaseCases, Unroll, PureCalls, Sccp, Licm, Promote, Sroa, Loads, Cse, DeadStores,
        Slp, PartialUnroll, IfConvert, TailCalls, Thread, Dispatch, ShortDivision, RangeTests, Fold, Regalloc, Strength, Dce,
    ]
};

/// Some passes mostly sweep up behind the others. What they do is news only if it is about an
/// expression that the user wrote, in all its runs, and does more than pass a value on.
pub fn weight(remark: &Remark, sources: &SourceMap) -> Weight {
    use PassId::{Cfg, CopyProp, Cse, Dce, Fold, Sccp, Ssa, Strength};
    let Some(pass) = PassId::from_name(remark.pass) else { return Weight::Minor };
    let (reason, is_whole) = (bare_reason(remark), remark.origin.share == Share::default());
    let value = remark.before.split_once(" = ").map_or("", |(_, value)| value);
    let is_copy = !value.is_empty() && !value.contains([' ', '(']);
    let is_about_the_ir =
        ["phi(", "trunc ", "sext ", "zext "].iter().any(|it| value.starts_with(it))
            || ["intermediate result", "the temporary"].iter().any(|it| reason.contains(it));
    match pass {
        _ if remark.outcome == Outcome::Refused => Weight::Major,
        Fold | Sccp if is_whole && reason.contains("undefined behaviour") => Weight::Major,
        Ssa | Cfg => Weight::Housekeeping,
        Fold | Sccp | Dce | Cse | CopyProp if is_about_the_ir || !is_whole => Weight::Housekeeping,
        Fold | Sccp | Dce | Cse | CopyProp if is_copy || only_swaps(remark) => Weight::Housekeeping,
        Sccp | Dce | Cse if !reason.contains('`') => Weight::Housekeeping,
        Fold | Strength if !is_written(value, remark, sources) => Weight::Housekeeping,
        Fold if !reason.contains('`') => Weight::Minor,
        _ if MAJOR.contains(&pass) => Weight::Major,
        _ => Weight::Minor,
    }
}

/// Whether the user wrote the operation. The scaling of an index, or the arithmetic that a loop
/// pass adds, has the span of something else.
fn is_written(operation: &str, remark: &Remark, sources: &SourceMap) -> bool {
    let [_, operator, _] =
        operation.split(" [").next().unwrap_or_default().split(' ').collect::<Vec<_>>()[..]
    else {
        return true;
    };
    let text = sources.text(remark.origin.span);
    !remark.before.contains(": ptr = ")
        && text.contains(operator.trim_end_matches(char::is_alphabetic))
}

fn only_swaps(remark: &Remark) -> bool {
    let Outcome::Rewritten(after) = &remark.outcome else { return false };
    let [before, after] = [&remark.before, after].map(|it| it.split(' ').collect::<FxHashSet<_>>());
    before == after
}

/// The name or the expression that its reason opens with.
pub fn topic(remark: &Remark) -> Option<&str> {
    bare_reason(remark).strip_prefix('`')?.split('`').next()
}

/// Which copy of the source it is about, such as "inlined into `main` on line 9".
pub fn scope(remark: &Remark) -> Option<&str> {
    Some(remark.reason.strip_prefix('(')?.split_once(") ")?.0)
}

pub fn bare_reason(remark: &Remark) -> &str {
    &remark.reason[scope(remark).map_or(0, |scope| scope.len() + "() ".len())..]
}

/// What it did to the code.
pub fn change(remark: &Remark) -> Option<String> {
    let code = |text: &str| match text.lines().collect::<Vec<_>>()[..] {
        ref lines @ ([] | [_] | [_, _]) => {
            lines.iter().map(|line| quoted(&without_types(line))).collect::<Vec<_>>().join(", ")
        }
        ref lines => count(lines.len(), "operation"),
    };
    let before = code(&remark.before);
    Some(match &remark.outcome {
        // Its list of registers is from before the peephole pass.
        _ if remark.pass == PassId::Regalloc.pass().name => return None,
        _ if remark.pass == PassId::OmitFramePointer.pass().name => return None,
        Outcome::Refused => return None,
        Outcome::Removed => format!("removes {before}"),
        Outcome::Added(after) if after.is_empty() => return None,
        Outcome::Added(after) => format!("adds {}", code(after)),
        Outcome::Rewritten(after) if after.starts_with("the ") => format!("{before} → {after}"),
        Outcome::Rewritten(after) => {
            format!("{before} → {}", code(after.split(" in place of ").next().unwrap_or(after)))
        }
    })
}

/// A line of IR, less what only its parser and verifier care for.
fn without_types(line: &str) -> String {
    let is_type = |name: &str| {
        let name = name.trim_end_matches([',', ')']);
        name == "ptr" || name.starts_with(['i', 'f']) && name[1..].starts_with(char::is_numeric)
    };
    let line = ["[unchecked]", "[typed]", "`"]
        .iter()
        .fold(line.to_owned(), |line, it| line.replace(it, ""));
    let line = match line.split_once(" = ") {
        Some((result, value))
            if let Some((name, kind)) = result.rsplit_once(": ")
                && is_type(kind) =>
        {
            format!("{name} = {value}")
        }
        _ => line,
    };
    let words = line.split_whitespace().map(|word| match word.rsplit_once(':') {
        Some((value, kind)) if is_type(kind) => {
            value.to_owned() + kind.trim_start_matches(char::is_alphanumeric)
        }
        _ => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}
