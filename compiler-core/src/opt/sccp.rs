//! Sparse conditional constant propagation, after Wegman and Zadeck. It starts from the hope that
//! no block runs and every value is a constant, and gives that up only as it must. So it sees
//! through loops, and through phis that are fed by branches that are never taken.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::editor::Editor;
use super::unreachable;
use super::words::Words;
use crate::analysis::{Users, taken_successor};
use crate::ir::{Block, Function, Inst, Op, Value, eval};

pub fn run(editor: &mut Editor) {
    // Without a phi or a constant test there is nothing here that folding does not see.
    let has_chance = |&block: &Block| {
        editor
            .phis(block)
            .any(|phi| editor.operands(phi).any(|it| editor.as_constant(it).is_some()))
            || taken_successor(editor, block, |value| editor.as_constant(value)).is_some()
    };
    if editor.settings.passes.contains(super::PassId::Fold) && !editor.layout.iter().any(has_chance)
    {
        return;
    }
    let Solver { facts, reached, .. } = Solver::solve(editor);
    let mut cuts = Vec::new();
    for block in editor.reverse_postorder().into_iter().filter(|&block| reached.contains(block)) {
        for inst in editor.snapshot(block) {
            if let Some(result) = editor[inst].result()
                && let Fact::Constant(bits) = facts[result]
            {
                let ty = editor.ty(result);
                let constant = editor.constant(ty, bits);
                editor.replace_with(inst, constant, |words| why_constant(words, inst, constant));
            }
        }
        if let Some(taken) = taken_successor(editor, block, |value| editor.as_constant(value)) {
            fold_branch(editor, block, taken, &mut cuts);
        }
    }
    unreachable::remove_blocks(editor, &cuts);
}

fn why_constant(words: Words, inst: Inst, constant: Value) -> String {
    if words.function[inst].op == Op::Phi {
        let (name, constant) = (words.result(inst), words.value(constant));
        format!("{name} is {constant} on every path that can be taken to here")
    } else {
        words.evaluation(inst, constant)
    }
}

fn fold_branch(editor: &mut Editor, block: Block, taken: Block, cuts: &mut Vec<(Block, String)>) {
    let branch = editor.terminator(block);
    let fact = |words: Words| {
        let literal =
            || format!("the value tested is {}", words.value(words.function.operand(branch, 0)));
        words.known_operand(branch, 0).unwrap_or_else(literal)
    };
    let verdict = match editor[branch].op {
        Op::Branch if taken == editor[block].successors[0] => "this branch is always taken",
        Op::Branch => "this branch is never taken",
        _ => "the same case is always chosen",
    };
    if editor.is_recording() {
        let words = Words { subject: Some(branch), ..editor.words() };
        let cause = format!("at the test on line {}, {}", words.line(branch), fact(words));
        cuts.extend(editor[block].successors.iter().map(|&successor| (successor, cause.clone())));
    }
    editor.change(
        branch,
        |words| format!("{}, so {verdict}", fact(words)),
        |function| function.jump_instead(block, taken),
    );
}

/// A value only ever moves down this list.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Fact {
    #[default]
    NotComputedYet,
    Constant(i64),
    Varies,
}

impl Fact {
    fn meet(self, other: Fact) -> Fact {
        match (self, other) {
            (Fact::NotComputedYet, fact) | (fact, Fact::NotComputedYet) => fact,
            _ if self == other => self,
            _ => Fact::Varies,
        }
    }

    fn constant(self) -> Option<i64> {
        if let Fact::Constant(bits) = self { Some(bits) } else { None }
    }
}

struct Solver {
    facts: SecondaryMap<Value, Fact>,
    reached: EntitySet<Block>,
    edges: FxHashSet<(Block, Block)>,
    new_blocks: Vec<Block>,
    changed_values: Vec<Value>,
    /// Phis wait until all else is done, so one with many operands is looked at few times.
    stale_phis: Vec<Inst>,
    is_stale: SecondaryMap<Inst, bool>,
}

impl Solver {
    fn solve(function: &Function) -> Solver {
        let users = Users::new(function);
        let mut solver = Solver {
            facts: SecondaryMap::with_capacity(function.values.len()),
            reached: EntitySet::new(),
            edges: FxHashSet::default(),
            new_blocks: vec![function.entry()],
            changed_values: Vec::new(),
            stale_phis: Vec::new(),
            is_stale: SecondaryMap::new(),
        };
        solver.reached.insert(function.entry());
        loop {
            if let Some(value) = solver.changed_values.pop() {
                for &user in users.of(value) {
                    if solver.reached.contains(function.block_of(user)) {
                        solver.visit(function, user);
                    }
                }
            } else if let Some(block) = solver.new_blocks.pop() {
                function.code(block).for_each(|inst| solver.visit(function, inst));
            } else if let Some(phi) = solver.stale_phis.pop() {
                solver.is_stale[phi] = false;
                solver.visit_phi(function, phi);
            } else {
                return solver;
            }
        }
    }

    fn fact(&self, function: &Function, value: Value) -> Fact {
        match function.as_constant(value) {
            Some(bits) => Fact::Constant(bits),
            None if function.definition(value).is_none() => Fact::Varies,
            None => self.facts[value],
        }
    }

    fn visit(&mut self, function: &Function, inst: Inst) {
        let op = function[inst].op;
        if op == Op::Phi {
            if !std::mem::replace(&mut self.is_stale[inst], true) {
                self.stale_phis.push(inst);
            }
        } else if op.is_terminator() {
            self.visit_terminator(function, inst);
        } else if op == Op::Copy {
            self.learn(function.result(inst), self.fact(function, function.operand(inst, 0)));
        } else if op.is_expression() {
            self.learn(function.result(inst), self.evaluate(function, inst));
        } else {
            function[inst].results().for_each(|result| self.learn(result, Fact::Varies));
        }
    }

    fn visit_phi(&mut self, function: &Function, phi: Inst) {
        let block = function.block_of(phi);
        let mut fact = self.facts[function.result(phi)];
        for (&from, operand) in function[block].predecessors.iter().zip(function.operands(phi)) {
            if fact == Fact::Varies {
                break;
            } else if self.edges.contains(&(from, block)) {
                fact = fact.meet(self.fact(function, operand));
            }
        }
        self.learn(function.result(phi), fact);
    }

    fn visit_terminator(&mut self, function: &Function, inst: Inst) {
        let block = function.block_of(inst);
        if function.operands(inst).any(|it| self.fact(function, it) == Fact::NotComputedYet) {
            return;
        }
        let taken = taken_successor(function, block, |it| self.fact(function, it).constant());
        for &to in taken.as_ref().map_or(&function[block].successors[..], std::slice::from_ref) {
            if self.reached.insert(to) {
                self.new_blocks.push(to);
            }
            if self.edges.insert((block, to)) {
                function.phis(to).for_each(|phi| self.visit(function, phi));
            }
        }
    }

    fn evaluate(&self, function: &Function, inst: Inst) -> Fact {
        let mut constants: SmallVec<[i64; 3]> = SmallVec::new();
        for operand in function.operands(inst) {
            match self.fact(function, operand) {
                Fact::Constant(bits) => constants.push(bits),
                other => return other,
            }
        }
        let (ty, from) =
            (function.ty(function.result(inst)), function.ty(function.operand(inst, 0)));
        eval::fold(function[inst].op, ty, from, &constants).map_or(Fact::Varies, Fact::Constant)
    }

    fn learn(&mut self, value: Value, fact: Fact) {
        let fact = self.facts[value].meet(fact);
        if std::mem::replace(&mut self.facts[value], fact) != fact {
            self.changed_values.push(value);
        }
    }
}
