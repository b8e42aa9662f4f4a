//! Loop vectorization: does several rounds of a loop at once, one in each lane of a vector.
//!
//! `plan` says whether each instruction has a vector form, `reduction` finds the sums and their
//! kin, and `dependence` makes sure that no round needs what another in the same batch writes.
//! This file then writes the new loop, ahead of the old one, which is left to finish the rest.

mod dependence;
mod plan;
mod reduction;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ahead::{LoopAhead, SimpleLoop, candidates};
use super::count::narrow_to;
use super::{code_of, prepare, test_of};
use crate::analysis::{Aliases, Shape, Users};
use crate::ir::{Inst, LaneOp, Op, Type, Value};
use crate::opt::copier::Copier;
use crate::opt::editor::Editor;
use crate::opt::words::Words;
use dependence::Check;
use plan::{Node, Plan};

/// Why a loop stays as it is.
enum Obstacle {
    Because(&'static str),
    /// What is said of an instruction.
    At(Inst, &'static str),
    Carried(Value, &'static str),
    /// The earlier and the later of two accesses.
    Dependence(Inst, Inst),
}

pub fn run(editor: &mut Editor) {
    let Some(nest) = prepare(editor) else { return };
    let (aliases, users) = (Aliases::new(editor, editor.summaries), Users::new(editor));
    let mut chosen = Vec::new();
    for shape in candidates(editor, &nest) {
        match examine(editor, &aliases, &users, shape) {
            Ok(choice) => chosen.push(choice),
            Err(obstacle) => editor.refuse(test_of(editor, shape), |words| {
                format!("not vectorized: {}", obstacle.describe(words))
            }),
        }
    }
    let mut copier = Copier::default();
    chosen
        .into_iter()
        .for_each(|(old, plan, checks)| write_loop(editor, &mut copier, old, &plan, &checks));
    copier.finish(editor);
}

fn examine<'a>(
    editor: &Editor,
    aliases: &Aliases,
    users: &Users,
    shape: Shape<'a>,
) -> Result<(SimpleLoop<'a>, Plan, Vec<Check>), Obstacle> {
    if let Some(call) = code_of(editor, shape.blocks()).find(|&inst| editor[inst].op.is_call()) {
        return Err(Obstacle::At(call, "has to happen once in each round"));
    }
    let old = SimpleLoop::new(editor, shape).map_err(Obstacle::Because)?;
    let plan = Plan::new(editor, users, old)?;
    let checks = dependence::find_checks(editor, aliases, old, plan.lanes)?;
    match old.counted.constant_repeats(editor) {
        Some(repeats) if repeats < u64::from(plan.lanes) - 1 => {
            Err(Obstacle::Because("it has fewer rounds than a vector has lanes"))
        }
        _ => Ok((old, plan, checks)),
    }
}

fn write_loop(
    editor: &mut Editor,
    copier: &mut Copier,
    old: SimpleLoop,
    plan: &Plan,
    checks: &[Check],
) {
    let leftovers = old.leftovers(editor, plan.lanes.into());
    let ahead =
        LoopAhead::begin(editor, copier, old, plan.lanes.into(), |editor, guard, rounds| {
            let counters =
                old.phis(editor).into_iter().map(|phi| (phi, old.carried(editor, phi).0)).collect();
            let mut first_round = Scalars { old, place: guard, known: counters };
            checks
                .iter()
                .map(|check| check.emit(editor, &mut first_round, rounds, plan.lanes))
                .collect()
        });
    let known = ahead.counters.iter().map(|&(counter, twin)| (counter.phi, twin)).collect();
    let mut scalars = Scalars { old, place: ahead.body, known };
    let mut vectors: Vec<Value> = Vec::new();
    for &(ref node, lane) in &plan.nodes {
        let ty = Type::vector(lane, plan.lanes);
        vectors.push(match *node {
            Node::Splat(value) => {
                let place =
                    if old.shape.is_invariant(editor, value) { ahead.start } else { ahead.body };
                let scalar = scalars.get(editor, value);
                let scalar = narrow_to(editor, place, scalar, lane);
                editor.insert(place, Op::Lanes(LaneOp::Splat), ty, &[scalar])
            }
            Node::Series(step) => {
                let step = editor.constant(lane, step);
                editor.insert(ahead.start, Op::Lanes(LaneOp::Series), ty, &[step])
            }
            Node::Accumulator => editor.new_temporary(ty),
            Node::Compute { op, ref operands, scalar, like } => {
                let mut operands: SmallVec<[Value; 3]> =
                    operands.iter().map(|&it| vectors[it]).collect();
                if let Some(scalar) = scalar.map(|scalar| scalars.get(editor, scalar)) {
                    operands.insert(
                        if matches!(op, Op::Load | Op::Store) { 0 } else { operands.len() },
                        scalar,
                    );
                }
                let result = (op != Op::Store).then(|| editor.new_temporary(ty));
                let inst = editor.insert_into(ahead.body, op, &operands, result.as_slice());
                let origin = editor[like].origin;
                editor.set_origin(inst, origin);
                result.unwrap_or(operands[0])
            }
        });
    }
    let finish = |&(reduction, first, last): &(reduction::Reduction, usize, usize)| {
        (reduction.next, reduction.finish(editor, &ahead, vectors[first], vectors[last]))
    };
    let results = plan.reductions.iter().map(finish).collect();
    ahead.finish(editor, copier, results);
    editor.report_inserted(old.test, |_| {
        let proviso = if checks.is_empty() { "" } else { ", as long as a check at run time finds that its arrays do not overlap" };
        format!("vectorized: the rounds can run side by side{proviso}, so a new loop does {} at a time{leftovers}", plan.lanes)
    });
    old.note_leftover(editor);
}

/// Copies of the old loop's scalar computations, such as addresses, for given values of its phis.
struct Scalars<'a> {
    old: SimpleLoop<'a>,
    place: Inst,
    known: FxHashMap<Value, Value>,
}

impl Scalars<'_> {
    fn get(&mut self, editor: &mut Editor, value: Value) -> Value {
        if let Some(&copy) = self.known.get(&value) {
            return copy;
        }
        let Some(inst) =
            editor.definition(value).filter(|&it| editor.block_of(it) == self.old.shape.header)
        else {
            return value;
        };
        let operands: SmallVec<[Value; 3]> = editor.operands(inst).collect();
        let operands: SmallVec<[Value; 3]> =
            operands.into_iter().map(|it| self.get(editor, it)).collect();
        let copy = editor.insert_copy(self.place, inst, &operands);
        *self.known.entry(value).or_insert(editor.result(copy))
    }
}

impl Obstacle {
    fn describe(&self, words: Words) -> String {
        match *self {
            Obstacle::Because(reason) => reason.to_owned(),
            Obstacle::At(inst, verdict) => format!("{} {verdict}", words.action(inst)),
            Obstacle::Carried(value, verdict) => format!("{} {verdict}", words.value(value)),
            Obstacle::Dependence(earlier, later) => {
                format!(
                    "{} comes to the same place as {} did a round or a few before, so the rounds must run in order",
                    words.action(earlier),
                    words.action(later)
                )
            }
        }
    }
}
