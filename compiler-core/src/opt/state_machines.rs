//! Threads the jumps of a state machine: a loop round a `switch` on a variable that the cases set
//! to constants. The way from the end of a case to the `switch` is copied once for each state. In a
//! copy the state is a constant, so the clean-up turns its `switch` into a jump.

use std::iter::successors;

use rustc_hash::FxHashMap;

use super::copier::Copier;
use super::editor::Editor;
use crate::analysis::Dominators;
use crate::ir::{Block, Function, Inst, Op, Value};

/// In instructions: on the way from the top of the loop to the `switch`, in a block where cases
/// meet, and in all copies together.
const MAX_PATH: usize = 16;
const MAX_JOIN: usize = 10;
const MAX_COPIED: usize = 400;

pub fn run(editor: &mut Editor) {
    let is_switch = |&block: &Block| matches!(editor[editor.terminator(block)].op, Op::Switch(_));
    let switches: Vec<Block> = editor.layout.iter().copied().filter(is_switch).collect();
    if switches.is_empty() {
        return;
    }
    let dominators = Dominators::new(editor);
    // The first that can be threaded is the only one: it leaves the dominators out of date.
    let machines = switches.iter().filter_map(|&it| Machine::around(editor, &dominators, it));
    if let Some(machine) = machines.min_by_key(|it| std::cmp::Reverse(it.transitions.len())) {
        machine.thread(editor);
    }
}

struct Machine {
    switch: Inst,
    /// For each block that may be copied, the next on the way to the `switch`.
    next: FxHashMap<Block, Option<Block>>,
    transitions: Vec<Transition>,
}

/// An edge on which the next state is known.
struct Transition {
    from: Block,
    phi: Inst,
    state: i64,
}

impl Machine {
    fn around(function: &Function, dominators: &Dominators, block: Block) -> Option<Machine> {
        let switch = function.terminator(block);
        let state = function.operand(switch, 0);
        let (Op::Phi, phi) = function.defined_by(state)? else { return None };
        let header = function.block_of(phi);
        let above = |&block: &Block| match function[block].predecessors[..] {
            [only] if block != header => Some(only),
            _ => None,
        };
        let path: Vec<Block> = successors(Some(block), above).take(MAX_PATH).collect();
        let is_loop =
            function[header].predecessors.iter().any(|&it| dominators.dominates(block, it));
        if !is_loop || path.last() != Some(&header) || size_of(function, &path) > MAX_PATH {
            return None;
        }
        let below = std::iter::once(None).chain(path.iter().copied().map(Some));
        let next = path.iter().copied().zip(below).collect();
        let mut machine = Machine { switch, next, transitions: Vec::new() };
        let mut pending = vec![phi];
        while let Some(phi) = pending.pop() {
            let join = function.block_of(phi);
            for (&from, value) in function[join].predecessors.iter().zip(function.operands(phi)) {
                let unchanged = || state_in(function, dominators, switch, from, value);
                if let Some(state) = function.as_constant(value).or_else(unchanged) {
                    machine.transitions.push(Transition { from, phi, state });
                } else if let Some((Op::Phi, earlier)) = function.defined_by(value)
                    && function.block_of(earlier) == from
                    && !machine.next.contains_key(&from)
                    && size_of(function, &[from]) <= MAX_JOIN
                    && function[from].predecessors.iter().all(|&it| !dominators.dominates(from, it))
                {
                    machine.next.insert(from, Some(join));
                    pending.push(earlier);
                }
            }
        }
        machine.transitions.retain(|it| !machine.next.contains_key(&it.from));
        machine.is_worth_it(function).then_some(machine)
    }

    fn is_worth_it(&self, function: &Function) -> bool {
        let mut copies: Vec<(Block, i64)> = Vec::new();
        for Transition { phi, state, .. } in self.transitions.iter().take(MAX_COPIED) {
            copies.extend(self.way_from(function.block_of(*phi)).map(|block| (block, *state)));
        }
        copies.sort_unstable();
        copies.dedup();
        let blocks: Vec<Block> = copies.into_iter().map(|(block, _)| block).collect();
        (3..MAX_COPIED).contains(&self.transitions.len())
            && size_of(function, &blocks) <= MAX_COPIED
    }

    fn way_from(&self, block: Block) -> impl Iterator<Item = Block> {
        successors(Some(block), |block| self.next[block])
    }

    fn thread(&self, editor: &mut Editor) {
        let mut copier = Copier::default();
        let mut copies: FxHashMap<(Block, i64), Block> = FxHashMap::default();
        for &Transition { from, phi, state } in &self.transitions {
            let join = editor.block_of(phi);
            let way: Vec<Block> =
                self.way_from(join).take_while(|&it| !copies.contains_key(&(it, state))).collect();
            let mut after = from;
            for &block in &way {
                after = copier.copy_block(editor, block, after);
                editor.narrow_share(after, |share| share.is_some_paths = true);
                copies.insert((block, state), after);
            }
            for &block in &way {
                let route =
                    |to| if Some(to) == self.next[&block] { copies[&(to, state)] } else { to };
                Copier::connect(editor, block, copies[&(block, state)], route);
            }
            let selector = editor.operand(self.switch, 0);
            let (index, ty) = (editor.edge_index(from, join), editor.ty(selector));
            let constant = editor.constant(ty, state);
            editor.change(
                editor.terminator(from),
                |words| {
                    format!(
                        "coming this way, {} is {state} at the next `switch` on line {}, so a copy of the code in between can go straight to that case",
                        words.value(selector),
                        words.line(self.switch)
                    )
                },
                |function| {
                    function.set_operand(phi, index, constant);
                    Copier::divert(function, from, join, copies[&(join, state)]);
                },
            );
        }
        for &block in self.next.keys() {
            editor.narrow_share(block, |share| share.is_some_paths = true);
        }
        copier.finish(editor);
    }
}

/// The number that a value is at the end of a block, if it is the selector of the `switch` and the
/// block belongs to one case alone.
fn state_in(
    function: &Function,
    dominators: &Dominators,
    switch: Inst,
    block: Block,
    value: Value,
) -> Option<i64> {
    const MAX_CLIMB: usize = 16;
    let Op::Switch(table) = function[switch].op else { return None };
    let head = Some(function.block_of(switch)).filter(|_| value == function.operand(switch, 0))?;
    let mut above = successors(Some(block), |&it| dominators.parent(it)).take(MAX_CLIMB);
    let case = above.find(|&it| function[it].predecessors[..] == [head])?;
    let index = function[head].successors.iter().position(|&it| it == case).filter(|&it| it > 0)?;
    let mut states = function.switches[table].cases.iter().filter(|it| it.1 as usize == index);
    states.next().filter(|_| states.next().is_none()).map(|it| it.0)
}

fn size_of(function: &Function, blocks: &[Block]) -> usize {
    let code = blocks.iter().flat_map(|&block| function.code(block));
    code.filter(|&inst| function[inst].op != Op::Phi).take(MAX_COPIED + 1).count()
}
