//! Loop-invariant code motion: what gives the same result in every round is done once, before the
//! loop. Inner loops come first, so that a computation can move out through several.

use super::{code_of, preheader_of, prepare};
use crate::analysis::{Aliases, Anchor, Location, Loop, Nest};
use crate::ir::{Block, Effect, Inst, Op};
use crate::opt::editor::Editor;
use crate::opt::words::Words;

/// A loop with more writes than this is taken to change everything.
const MAX_WRITES: usize = 64;
/// In a loop with more blocks than this, most do not run in a given round, and what is moved out
/// of them only takes registers from the rest.
const MAX_BLOCKS_TO_SPECULATE: usize = 24;

pub fn run(editor: &mut Editor) {
    let Some(nest) = prepare(editor) else { return };
    let aliases = Aliases::new(editor, editor.summaries);
    for id in nest.loops.all.keys() {
        let facts = LoopFacts::new(editor, &nest, &aliases, id);
        let blocks = &nest.loops.all[id].blocks;
        for &block in blocks.iter().filter(|&&block| nest.loops.innermost(block) == Some(id)) {
            if blocks.len() <= MAX_BLOCKS_TO_SPECULATE
                || nest.dominators.dominates(block, facts.before_latches)
            {
                editor
                    .snapshot(block)
                    .into_iter()
                    .for_each(|inst| facts.hoist_if_invariant(editor, inst));
            }
        }
    }
}

pub struct LoopFacts<'a> {
    nest: &'a Nest,
    aliases: &'a Aliases<'a>,
    id: Loop,
    pub preheader: Block,
    writes: Vec<Inst>,
    /// The last block that every round passes before it goes round again, and the last before it
    /// either does that or leaves the loop.
    before_latches: Block,
    before_all_ends: Block,
    /// Whether something in the loop may end the program or never come back.
    may_stop: bool,
}

enum Obstacle {
    Write(Inst),
    ManyWrites,
    MayNotRun,
    FaultOrder,
}

impl<'a> LoopFacts<'a> {
    pub fn new(editor: &Editor, nest: &'a Nest, aliases: &'a Aliases<'a>, id: Loop) -> Self {
        let data = &nest.loops.all[id];
        let code = || code_of(editor, &data.blocks);
        let common = |one, other| nest.dominators.common_dominator(one, other);
        let latches = editor[data.header]
            .predecessors
            .iter()
            .copied()
            .filter(|&from| nest.loops.contains(id, from));
        let before_latches = latches.reduce(common).expect("a loop has a way round");
        LoopFacts {
            nest,
            aliases,
            id,
            preheader: preheader_of(editor, nest, id),
            writes: code()
                .filter(|&inst| editor.behaviour(inst).writes)
                .take(MAX_WRITES + 1)
                .collect(),
            before_latches,
            before_all_ends: nest
                .exits(editor, id)
                .into_iter()
                .map(|exit| exit.from)
                .fold(before_latches, common),
            may_stop: code().any(|inst| editor.behaviour(inst).may_not_return),
        }
    }

    /// Whether it runs whenever the loop is entered.
    pub fn is_sure_to_run(&self, editor: &Editor, inst: Inst) -> bool {
        match self.may_stop {
            false => self.nest.dominators.dominates(editor.block_of(inst), self.before_all_ends),
            true => {
                self.comes_before(editor, inst, |earlier| editor.behaviour(earlier).may_not_return)
            }
        }
    }

    /// Whether it stands in the header, ahead of anything of a kind.
    fn comes_before(&self, editor: &Editor, inst: Inst, is_of_kind: impl Fn(Inst) -> bool) -> bool {
        const MAX_SEARCH: usize = 32;
        let mut header = editor.code(self.nest.loops.all[self.id].header).take(MAX_SEARCH);
        header.find(|&other| other == inst || is_of_kind(other)) == Some(inst)
    }

    fn hoist_if_invariant(&self, editor: &mut Editor, inst: Inst) {
        let op = editor[inst].op;
        let is_pure_call = op.is_call() && editor.behaviour(inst).is_pure();
        let is_movable =
            op.is_expression() || op == Op::Load && !editor[inst].flags.volatile || is_pure_call;
        if !is_movable
            || !editor
                .operands(inst)
                .all(|operand| self.nest.is_invariant(editor, self.id, operand))
        {
            return;
        }
        if let Some(obstacle) = self.obstacle(editor, inst) {
            return editor
                .refuse(inst, |words| format!("not hoisted: {}", obstacle.describe(words, inst)));
        }
        let place = editor.terminator(self.preheader);
        editor.move_ahead(inst, place, |words| match (op, self.aliases.read_by(words.function, inst)) {
            (_, Some(location)) => {
                let proviso = words.type_rule(self.aliases, self.writes.iter().copied(), &location);
                format!("nothing in the loop can change {}, so it is loaded once, before the loop{proviso}", words.place(inst))
            }
            (Op::Call(_), _) => format!("{} gives the same result in every round, so it is called once, before the loop", words.callee(inst)),
            _ => format!("{} is the same in every round, so it is computed once, before the loop", words.result(inst)),
        });
        let origin = editor[inst].origin.early();
        editor.set_origin(inst, origin);
    }

    fn obstacle(&self, editor: &Editor, inst: Inst) -> Option<Obstacle> {
        let location = self.aliases.read_by(editor, inst);
        if editor.behaviour(inst).reads && !location.is_some_and(|it| self.aliases.is_constant(&it))
        {
            let changes = |&&write: &&Inst| {
                location.is_none_or(|it| self.aliases.may_write(editor, write, &it))
            };
            if let Some(&write) = self.writes.iter().find(changes) {
                return Some(Obstacle::Write(write));
            } else if self.writes.len() > MAX_WRITES {
                return Some(Obstacle::ManyWrites);
            }
        }
        match editor.effect(inst) {
            Effect::None => None,
            Effect::MayFault => {
                let is_first =
                    self.comes_before(editor, inst, |earlier| !editor.behaviour(earlier).is_pure());
                (!is_first).then_some(Obstacle::FaultOrder)
            }
            _ if location.is_some_and(|it| is_valid(editor, &it)) => None,
            _ => (!self.is_sure_to_run(editor, inst)).then_some(Obstacle::MayNotRun),
        }
    }
}

/// Whether reading there cannot crash, since it lies within a variable.
pub fn is_valid(editor: &Editor, location: &Location) -> bool {
    let Anchor::Object(object) = location.anchor else { return false };
    let size = editor.summaries.size_of(editor.module, editor, object);
    size.zip(u64::try_from(location.offset).ok())
        .is_some_and(|(size, offset)| offset + location.size <= size)
}

impl Obstacle {
    fn describe(&self, words: Words, inst: Inst) -> String {
        match *self {
            Obstacle::Write(write) if words.function[inst].op == Op::Load => {
                format!("{} may change {}", words.action(write), words.place(inst))
            }
            Obstacle::Write(write) => {
                format!("{} may change what {} reads", words.action(write), words.callee(inst))
            }
            Obstacle::ManyWrites => {
                "the loop writes to too many places to check them all".to_owned()
            }
            Obstacle::MayNotRun => format!(
                "{} is not sure to run, and could crash if it ran anyway",
                words.action(inst)
            ),
            Obstacle::FaultOrder => {
                "the division may fault, which must not happen sooner or more often than written"
                    .to_owned()
            }
        }
    }
}
