//! Loop unrolling. A loop with a few rounds, known at compile time, is written out in full, and
//! then mostly folds away. Any other short loop can do several rounds for each test.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ahead::{LoopAhead, SimpleLoop, candidates};
use super::{code_of, prepare, size_of, test_of};
use crate::analysis::{Exit, Shape};
use crate::ir::{BinaryOp, Block, Function, Inst, Op, Value};
use crate::opt::Level;
use crate::opt::copier::Copier;
use crate::opt::editor::Editor;

const MAX_ROUNDS: u64 = 16;
/// About what a processor gets done when nothing has to wait.
const OPERATIONS_PER_CYCLE: usize = 4;

pub fn run_full(editor: &mut Editor) {
    let Some(nest) = prepare(editor) else { return };
    let budget = match editor.settings.level {
        Level::Os => 12,
        Level::O3 => 400,
        _ => 130,
    };
    let mut chosen = Vec::new();
    for shape in nest.shapes(editor).into_iter().filter(|shape| shape.is_innermost()) {
        let bounded = shape
            .exits(editor)
            .into_iter()
            .filter_map(|exit| Some((shape.constant_repeats(editor, exit)?, exit)));
        let Some((repeats, exit)) = bounded.min_by_key(|&(repeats, _)| repeats) else { continue };
        let calls =
            code_of(editor, shape.blocks()).filter(|&inst| editor[inst].op.is_call()).count();
        // A round that makes a call gains little from losing its test.
        let size = (size_of(editor, shape) + 16 * calls) as u64;
        if repeats == 0 || repeats < MAX_ROUNDS && (repeats + 1) * size <= budget {
            chosen.push((shape, exit, repeats));
        } else {
            editor.refuse(editor.terminator(exit.from), |_| {
                format!(
                    "not unrolled in full: {} copies of the loop would be too much code, with limits \
                     of {MAX_ROUNDS} copies and {budget} operations in all",
                    u128::from(repeats) + 1
                )
            });
        }
    }
    let mut copier = Copier::default();
    chosen
        .into_iter()
        .for_each(|(shape, exit, repeats)| write_out(editor, &mut copier, shape, exit, repeats));
    copier.finish(editor);
}

/// The copies run first, and the loop itself is the last round.
fn write_out(editor: &mut Editor, copier: &mut Copier, shape: Shape, exit: Exit, repeats: u64) {
    let staying =
        *editor[exit.from].successors.iter().find(|&&to| to != exit.to).expect("it is a branch");
    let bound = match shape.exits(editor)[..] {
        [only] if only.from == shape.latch => "it is known to have",
        _ => "it cannot begin more than",
    };
    let mut from = shape.entry;
    for round in 0..repeats {
        let copy = |&block: &Block| (block, copier.copy_block(editor, block, shape.entry));
        let copies: FxHashMap<Block, Block> = shape.blocks().iter().map(copy).collect();
        let route = |to| copies.get(&to).copied().filter(|_| to != shape.header).unwrap_or(to);
        shape
            .blocks()
            .iter()
            .for_each(|block| Copier::connect(editor, *block, copies[block], route));
        editor.jump_instead(copies[&exit.from], route(staying));
        Copier::divert(editor, from, shape.header, copies[&shape.header]);
        from = copies[&shape.latch];
        copies.values().for_each(|&copy| note_round(editor, copy, round));
    }
    editor.change(
        editor.terminator(exit.from),
        |_| match repeats {
            0 => "this test ends the loop the first time, so it is no loop at all".to_owned(),
            _ => format!(
                "the loop is unrolled: {bound} {} rounds, so each is written out, without the test",
                repeats + 1
            ),
        },
        |function| function.jump_instead(exit.from, exit.to),
    );
    if repeats > 0 {
        shape.blocks().iter().for_each(|&block| note_round(editor, block, repeats));
    }
}

fn note_round(editor: &mut Editor, block: Block, earlier_rounds: u64) {
    let round = u8::try_from(earlier_rounds + 1).ok().and_then(NonZeroU8::new);
    editor.narrow_share(block, |share| share.round = round);
}

pub fn run_partial(editor: &mut Editor) {
    let Some(nest) = prepare(editor) else { return };
    let mut chosen = Vec::new();
    for shape in candidates(editor, &nest) {
        match SimpleLoop::new(editor, shape)
            .and_then(|old| Ok((old, choose_factor(editor, shape)?)))
        {
            Ok(choice) => chosen.push(choice),
            Err(obstacle) => editor.refuse(test_of(editor, shape), |_| {
                format!("the loop is not unrolled: {obstacle}")
            }),
        }
    }
    let mut copier = Copier::default();
    chosen.into_iter().for_each(|(old, factor)| repeat_body(editor, &mut copier, old, factor));
    copier.finish(editor);
}

fn choose_factor(editor: &Editor, shape: Shape) -> Result<i64, &'static str> {
    let is_slow = |inst: Inst| match editor[inst].op {
        Op::Binary(op) => op.is_division() || op == BinaryOp::FDiv,
        op => op.is_call(),
    };
    match size_of(editor, shape) {
        _ if code_of(editor, shape.blocks()).any(is_slow) => {
            Err("beside its call or division, its test costs little")
        }
        size if size <= OPERATIONS_PER_CYCLE * slowest_carried(editor, shape) => {
            Err("each round waits for a slow result of the one before, so its test costs nothing")
        }
        ..=14 => Ok(4),
        15..=24 => Ok(2),
        _ => Err("its body is long, so its test costs little"),
    }
}

/// The most cycles that a scalar takes from its phi round to it again, if a slow step is on the way.
fn slowest_carried(function: &Function, shape: Shape) -> usize {
    const MAX_SIZE: usize = 32;
    let cycles_round = |phi: Inst| {
        let phi = function.result(phi);
        let mut ready: SmallVec<[(Value, usize); 8]> = SmallVec::from_slice(&[(phi, 0)]);
        let time_of =
            |ready: &[(Value, usize)], value| Some(ready.iter().find(|it| it.0 == value)?.1);
        for inst in
            function.code(shape.header).filter(|&it| function[it].op != Op::Phi).take(MAX_SIZE)
        {
            let latency = match function[inst].op {
                Op::Binary(op) if op == BinaryOp::Mul || op.is_float() => 3,
                Op::Convert(_) => 0,
                _ => 1,
            };
            let start = function.operands(inst).filter_map(|it| time_of(&ready, it)).max();
            ready.extend(function[inst].result().zip(start.map(|start| start + latency)));
        }
        time_of(&ready, shape.carried(function, phi)?.1).filter(|&cycles| cycles >= 3)
    };
    function.phis(shape.header).filter_map(cycles_round).max().unwrap_or(0)
}

fn repeat_body(editor: &mut Editor, copier: &mut Copier, old: SimpleLoop, factor: i64) {
    let leftovers = old.leftovers(editor, factor as u64);
    let is_vector = old.code(editor).into_iter().any(|inst| editor.has_vectors(inst));
    let ahead = LoopAhead::begin(editor, copier, old, factor, |_, _, _| Vec::new());
    let mut others = old.phis(editor);
    others.retain(|phi| ahead.counters.iter().all(|(counter, _)| counter.phi != *phi));
    let twins: Vec<Value> = others.iter().map(|&phi| editor.new_value_like(phi)).collect();
    let mut current: BTreeMap<Value, Value> = BTreeMap::new();
    let mut entering = twins.clone();
    for round in 0..factor {
        current.extend(others.iter().copied().zip(entering));
        // Counting from the phi leaves each address a constant away from the first.
        current.extend(
            ahead
                .counters
                .iter()
                .map(|&counter| (counter.0.phi, ahead.stepped(editor, counter, round))),
        );
        for inst in editor.insts(old.shape.header).collect::<Vec<_>>() {
            if editor[inst].op.is_binding() {
                old.rebind(editor, Some(inst), ahead.body, &|it| current.get(&it).copied());
                continue;
            } else if editor[inst].op == Op::Phi || inst == old.test {
                continue;
            }
            let operands: SmallVec<[Value; 3]> =
                editor.operands(inst).map(|it| *current.get(&it).unwrap_or(&it)).collect();
            let copy = editor.insert_copy(ahead.body, inst, &operands);
            current.extend(editor[inst].results().zip(editor[copy].results()));
        }
        entering = others
            .iter()
            .map(|&phi| old.carried(editor, phi).1)
            .map(|next| *current.get(&next).unwrap_or(&next))
            .collect();
    }
    for ((&phi, twin), next) in others.iter().zip(twins).zip(entering) {
        ahead.carry(editor, twin, old.carried(editor, phi).0, next);
    }
    ahead.finish(editor, copier, current.into_iter().collect());
    editor.report_inserted(old.test, |_| {
        let kind = if is_vector { "vector loop" } else { "loop" };
        format!("the body is short, so the {kind} is unrolled: a new one does {factor} of its rounds for each test{leftovers}")
    });
    old.note_leftover(editor);
}
