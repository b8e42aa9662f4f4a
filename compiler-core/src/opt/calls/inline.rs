//! Decides which calls to replace with the body of the callee. Functions are optimized callees
//! first, so a callee's size is what is left of it after its own inlining and clean-up.

use super::splice::splice;
use crate::analysis::Nest;
use crate::ir::{Block, Function, Inlining, Inst, Op};
use crate::opt::editor::Editor;
use crate::opt::{Level, PassId, unreachable};

/// Past this many instructions a caller takes in nothing more, unless it must.
const MAX_CALLER_SIZE: usize = 3000;
/// More stack than this is not added to a caller, which may recurse or rarely make the call.
const MAX_ADDED_FRAME: u64 = 512;
const MAX_RECURSIVE_SIZE: usize = 40;

pub fn run(editor: &mut Editor) {
    inline_among(editor, direct_calls(editor), None);
}

/// One more level of the recursion, in each call of the function to itself.
pub fn run_recursive(editor: &mut Editor) {
    let calls: Vec<Inst> = editor.all_code().filter(|&inst| calls_itself(editor, inst)).collect();
    if !calls.is_empty() {
        inline_among(editor, calls, Some(&Function::clone(editor)));
    }
}

fn inline_among(editor: &mut Editor, calls: Vec<Inst>, itself: Option<&Function>) {
    if calls.is_empty() {
        return;
    }
    let nest = Nest::new(editor);
    let calls: Vec<(Inst, bool)> =
        calls.into_iter().map(|it| (it, nest.loops.depth(editor.block_of(it)) > 0)).collect();
    let mut size = size_of(editor, usize::MAX);
    let mut added = Vec::new();
    // Last first, so that each splice moves only the code up to the next one.
    for (call, is_in_loop) in calls.into_iter().rev() {
        let is_left_for_later = editor.settings.passes.contains(PassId::InlineRecursion);
        let verdict = match itself.or(editor.callee(call)) {
            Some(callee) => judge(editor, call, callee, is_in_loop, size).map(|it| (callee, it)),
            None if is_left_for_later => continue,
            None => Err(Obstacle::Recursive),
        };
        match verdict {
            Ok((callee, reason)) => {
                size += size_of(callee, usize::MAX);
                inline(editor, call, callee, reason, &mut added);
            }
            Err(obstacle) => editor.refuse(call, |words| {
                format!("{} is not inlined: {}", words.callee(call), obstacle.describe())
            }),
        }
    }
    finish(editor, &added);
}

pub fn calls_itself(function: &Function, inst: Inst) -> bool {
    function[inst].op.is_call()
        && function.as_symbol(function.operand(inst, 0)) == Some(function.symbol)
}

/// `always_inline` is honoured at every level, before any pass.
pub fn run_mandatory(editor: &mut Editor) {
    let mut added = Vec::new();
    for call in direct_calls(editor).into_iter().rev() {
        if let Some(callee) =
            editor.callee(call).filter(|it| it.attributes.inlining == Inlining::Always)
            && check_possible(editor, call, callee).is_ok()
            && !editor.summaries.of(callee.symbol).is_recursive
        {
            inline(editor, call, callee, Ground::Declared, &mut added);
        }
    }
    finish(editor, &added);
}

/// The calls to functions that this file defines.
fn direct_calls(editor: &Editor) -> Vec<Inst> {
    let is_defined = |inst| {
        editor
            .as_symbol(editor.operand(inst, 0))
            .is_some_and(|it| editor.summaries.of(it).function.is_some())
    };
    editor.all_code().filter(|&inst| editor[inst].op.is_call() && is_defined(inst)).collect()
}

fn inline(
    editor: &mut Editor,
    call: Inst,
    callee: &Function,
    ground: Ground,
    added: &mut Vec<Vec<(Block, Block)>>,
) {
    editor.replace_described(
        call,
        |words| format!("{} is inlined: {}", words.callee(call), ground.describe()),
        || format!("the body of {}", callee.name),
        |function| added.push(splice(function, call, callee)),
    );
}

fn finish(editor: &mut Editor, added: &[Vec<(Block, Block)>]) {
    if !added.is_empty() {
        let in_order: Vec<_> = added.iter().rev().flatten().copied().collect();
        editor.place_blocks(&in_order);
        // A callee that never returns cuts off what follows its call.
        if editor.in_ssa {
            unreachable::remove_blocks(editor, &[]);
        }
    }
}

#[derive(Clone, Copy)]
enum Ground {
    Declared,
    OnlyCall,
    Small { size: usize, limit: usize },
}

pub enum Obstacle {
    Because(&'static str),
    Recursive,
    TooLarge { limit: usize },
}

fn judge(
    editor: &Editor,
    call: Inst,
    callee: &Function,
    is_in_loop: bool,
    caller_size: usize,
) -> Result<Ground, Obstacle> {
    let summary = editor.summaries.of(callee.symbol);
    let level = editor.settings.level;
    let arguments = || editor.operands(call).skip(1);
    let is_only_call = summary.references == 1
        && callee.symbol != editor.symbol
        && !summary.is_exposed
        && editor.settings.drops_functions;
    let limit = match level {
        _ if callee.symbol == editor.symbol => MAX_RECURSIVE_SIZE,
        _ if is_only_call => MAX_CALLER_SIZE / 3,
        Level::Os => arguments().len() + 4,
        _ => {
            let base = if level == Level::O3 { 50 } else { 20 };
            let keyword = if callee.attributes.inlining == Inlining::Suggested { 30 } else { 0 };
            let constants = arguments().filter(|&argument| editor.is_literal(argument)).count();
            base * (1 + usize::from(is_in_loop)) + keyword + 5 * constants.min(4)
        }
    };
    if callee.attributes.inlining == Inlining::Never {
        return Err(Obstacle::Because("it is declared `noinline`"));
    }
    let size = size_of(callee, limit);
    if size > limit {
        return Err(Obstacle::TooLarge { limit });
    }
    check_possible(editor, call, callee)?;
    let still_recurses = summary.is_recursive
        && callee.all_code().any(|inst| {
            callee[inst].op.is_call()
                && callee
                    .as_symbol(callee.operand(inst, 0))
                    .is_some_and(|it| editor.summaries.of(it).is_recursive)
        });
    let frame: u64 =
        callee.used_slots().iter().map(|slot| u64::from(callee.slots[slot].size)).sum();
    if still_recurses && callee.symbol != editor.symbol || !callee.in_ssa {
        Err(Obstacle::Recursive)
    } else if frame > MAX_ADDED_FRAME {
        Err(Obstacle::Because("its variables would make the caller's frame much larger"))
    } else if caller_size + size > MAX_CALLER_SIZE {
        Err(Obstacle::Because("the caller has grown too large already"))
    } else {
        Ok(if is_only_call { Ground::OnlyCall } else { Ground::Small { size, limit } })
    }
}

pub fn check_possible(caller: &Function, call: Inst, callee: &Function) -> Result<(), Obstacle> {
    Err(Obstacle::Because(match caller[call].op {
        _ if callee.signature.variadic_from.is_some() => "it takes a variable number of arguments",
        Op::Call(signature) if caller.signatures[signature] != callee.signature => {
            "the call does not match its definition"
        }
        _ if callee.attributes.calls_setjmp || caller.attributes.calls_setjmp => {
            "`setjmp` needs the frames to stay as they are"
        }
        _ if callee.all_code().any(|inst| callee[inst].op == Op::Allocate) => {
            "it takes stack space at run time"
        }
        _ => return Ok(()),
    }))
}

/// The instructions that will cost something, counted no further than just past `limit`.
pub fn size_of(function: &Function, limit: usize) -> usize {
    let costs =
        |&inst: &Inst| !matches!(function[inst].op, Op::Phi | Op::Jump | Op::Copy | Op::Return);
    function.all_code().filter(costs).take(limit.saturating_add(1)).count()
}

impl Ground {
    fn describe(self) -> String {
        match self {
            Ground::Declared => "it is declared `always_inline`".to_owned(),
            Ground::OnlyCall => {
                "it is static and this is its only call, so the code does not grow".to_owned()
            }
            Ground::Small { size: 0, .. } => "once optimized, it has nothing to compute".to_owned(),
            Ground::Small { size, limit } => {
                let noun = if size == 1 { "operation" } else { "operations" };
                format!(
                    "once optimized it has {size} {noun}, and the limit for this call is {limit}"
                )
            }
        }
    }
}

impl Obstacle {
    fn describe(&self) -> String {
        match self {
            Obstacle::Because(reason) => (*reason).to_owned(),
            Obstacle::Recursive => "it is recursive".to_owned(),
            Obstacle::TooLarge { limit } => {
                format!("it has more than {limit} operations, the limit for this call")
            }
        }
    }
}
