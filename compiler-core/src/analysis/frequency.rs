//! A guess at how often each block runs for one call of its function, from the shape of the graph
//! alone: a loop is mostly entered and goes round several times, a path to `abort` is rare, a call is
//! more often avoided than made, and other branches go either way.

use cranelift_entity::SecondaryMap;

use super::{Dominators, Loops};
use crate::ir::{Block, Function, Op};

pub struct Frequencies {
    blocks: SecondaryMap<Block, f32>,
}

const TRIPS_PER_LOOP: f32 = 8.0;
const LOOP_ENTRY_ODDS: f32 = 4.0;
const CALL_ODDS: f32 = 0.45;
const DEAD_END_ODDS: f32 = 0.01;
/// Keeps the guess within what a float holds, however deep the loops or long the chain of tests.
const LIMITS: (f32, f32) = (1e-3, 1e12);

impl Frequencies {
    pub fn new(function: &Function, dominators: &Dominators, loops: &Loops) -> Self {
        let mut blocks: SecondaryMap<Block, f32> = SecondaryMap::with_default(0.0);
        blocks[function.entry()] = 1.0;
        for &block in &dominators.order {
            let trips = if loops.is_header(block) { TRIPS_PER_LOOP } else { 1.0 };
            let frequency = (blocks[block] * trips).clamp(LIMITS.0, LIMITS.1);
            blocks[block] = frequency;
            let successors = &function[block].successors;
            let total: f32 = successors.iter().map(|&to| odds(function, loops, block, to)).sum();
            for &to in successors.iter().filter(|&&to| dominators.rank(to) > dominators.rank(block))
            {
                blocks[to] += frequency * odds(function, loops, block, to) / total;
            }
        }
        Frequencies { blocks }
    }

    pub fn of(&self, block: Block) -> f32 {
        self.blocks[block]
    }
}

/// The weight of an edge against the others from the same block.
fn odds(function: &Function, loops: &Loops, from: Block, to: Block) -> f32 {
    if function[function.terminator(to)].op == Op::Unreachable {
        DEAD_END_ODDS
    } else if loops.innermost(from).is_some_and(|around| !loops.contains(around, to)) {
        1.0 / (TRIPS_PER_LOOP - 1.0)
    } else if matches!(function[to].successors[..], [next] if loops.is_header(next) && loops.depth(next) > loops.depth(to))
    {
        LOOP_ENTRY_ODDS
    } else if function[from].successors.len() == 2
        && function[to].predecessors.len() == 1
        && function.code(to).any(|inst| function[inst].op.is_call())
    {
        CALL_ODDS
    } else {
        1.0
    }
}
