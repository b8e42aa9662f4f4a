//! Jump threading: skips a test whose answer is known on the way to it, either because an earlier
//! branch settled it, or because one of the paths into its block brings constants.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::copier::Copier;
use super::editor::Editor;

use super::{Level, unreachable};
use crate::analysis::{Comparison, Dominators, taken_successor};
use crate::ir::{Block, Function, Op, Value, eval};

const MAX_PREDECESSORS: usize = 32;

pub fn run(editor: &mut Editor) {
    let mut dominators = Dominators::new(editor);
    if settle_repeated_tests(editor, &dominators) {
        dominators = Dominators::new(editor);
    }
    let max_copied = if editor.settings.level == Level::Os { 2 } else { 6 };
    let mut copier = Copier::default();
    for &block in &dominators.order {
        let predecessors = &editor[block].predecessors;
        // A second way into a loop's body would make it a loop no longer.
        let is_header =
            predecessors.iter().any(|&from| dominators.rank(from) >= dominators.rank(block));
        let is_small =
            editor.code(block).filter(|&inst| editor[inst].op != Op::Phi).nth(max_copied).is_none();
        if is_small && !is_header && (2..MAX_PREDECESSORS).contains(&predecessors.len()) {
            thread_through(editor, &mut copier, block);
        }
    }
    copier.finish(editor);
}

fn settle_repeated_tests(editor: &mut Editor, dominators: &Dominators) -> bool {
    let mut cuts = Vec::new();
    let mut verdicts = Vec::new();
    for &block in &dominators.order {
        if let [if_true, if_false] = editor[block].successors[..]
            && let Some(test) = Comparison::on_edge(editor, block, if_true)
            && let Some((holds, earlier)) = test.decided_in(editor, dominators, block)
        {
            verdicts.push((
                block,
                if holds { [if_true, if_false] } else { [if_false, if_true] },
                earlier,
            ));
        }
    }
    for &(block, [taken, skipped], earlier) in &verdicts {
        let branch = editor.terminator(block);
        let words = editor.words();
        let why = editor.is_recording().then(|| {
            format!(
                "the test on line {} has already decided the one on line {}",
                words.line(earlier),
                words.line(branch)
            )
        });
        cuts.extend(why.clone().map(|why| (skipped, why)));
        editor.change(
            branch,
            |_| why.unwrap_or_default(),
            |function| function.jump_instead(block, taken),
        );
    }
    if !verdicts.is_empty() {
        unreachable::remove_blocks(editor, &cuts);
    }
    !verdicts.is_empty()
}

fn thread_through(editor: &mut Editor, copier: &mut Copier, block: Block) {
    let test = editor.terminator(block);
    let mut shortcuts: FxHashMap<Block, Block> = FxHashMap::default();
    for from in editor[block].predecessors.clone() {
        let Some(target) = known_successor(editor, from, block) else { continue };
        let shortcut = *shortcuts.entry(target).or_insert_with(|| {
            let copy = copier.copy_block(editor, block, block);
            Copier::connect(editor, block, copy, |to| to);
            editor.jump_instead(copy, target);
            copy
        });
        editor.change(
            editor.terminator(from),
            |words| {
                format!(
                    "coming this way, the test on line {} has a known answer, so it is skipped",
                    words.line(test)
                )
            },
            |function| Copier::divert(function, from, block, shortcut),
        );
    }
    if !shortcuts.is_empty() {
        for block in shortcuts.into_values().chain([block]) {
            editor.narrow_share(block, |share| share.is_some_paths = true);
        }
    }
}

/// Runs the block at compile time on the constants that its phis get from one predecessor.
fn known_successor(function: &Function, from: Block, block: Block) -> Option<Block> {
    let mut known: SmallVec<[(Value, i64); 8]> = SmallVec::new();
    let look_up = |known: &[(Value, i64)], value| {
        function.as_constant(value).or_else(|| Some(known.iter().find(|it| it.0 == value)?.1))
    };
    let index = function.edge_index(from, block);
    for inst in function.code(block) {
        let Some(result) = function[inst].result() else { continue };
        let bits = match function[inst].op {
            Op::Phi => function.as_constant(function.operand(inst, index)),
            op if op.is_expression() => {
                let operands: Option<SmallVec<[i64; 3]>> =
                    function.operands(inst).map(|it| look_up(&known, it)).collect();
                operands.and_then(|it| {
                    eval::fold(op, function.ty(result), function.ty(function.operand(inst, 0)), &it)
                })
            }
            _ => None,
        };
        known.extend(bits.map(|bits| (result, bits)));
    }
    taken_successor(function, block, |value| look_up(&known, value))
}
