//! Block layout, after Pettis and Hansen: edges are taken from the most frequent down, and each
//! that can still be a fall-through joins two chains of blocks into one.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::function::MachineFunction;
use super::inst::{Opcode, Operand};
use crate::ir::Block;
use crate::opt::PassId;
use crate::trace::{Outcome, Trace};

/// A block that runs less often than this for each call goes to the end.
const RARE: f32 = 0.02;

pub fn run(machine: &mut MachineFunction, trace: &mut Trace) {
    let mut next: SecondaryMap<Block, PackedOption<Block>> = SecondaryMap::new();
    let mut is_continuation: SecondaryMap<Block, bool> = SecondaryMap::new();
    // Edges only go forwards, so chains cannot close into rings.
    for (from, to) in edges_by_frequency(machine) {
        if next[from].is_none() && !is_continuation[to] {
            next[from] = to.into();
            is_continuation[to] = true;
        }
    }
    let mut heads: Vec<Block> =
        machine.layout.iter().copied().filter(|&block| !is_continuation[block]).collect();
    heads[1..].sort_by_key(|&head| machine.blocks[head].frequency < RARE);
    let chains = heads
        .into_iter()
        .flat_map(|head| std::iter::successors(Some(head), |&block| next[block].expand()));
    let old = std::mem::replace(&mut machine.layout, chains.collect());
    move_latches_up(machine);
    if trace.is_recording() {
        report(machine, &old, trace);
    }
}

/// A loop that ends `branch out; copies; jump to the top` has one jump less in each round with the
/// copies in front of the top. That costs a jump on the way in.
fn move_latches_up(machine: &mut MachineFunction) {
    for position in 2..machine.layout.len().saturating_sub(1) {
        let [test, latch, after] = [0, 1, 2].map(|it| machine.layout[position - 1 + it]);
        let data = &machine.blocks[latch];
        let ([header], Some(_)) = (&data.successors[..], data.inner_loop.expand()) else {
            continue;
        };
        let in_loop = |block: &&Block| machine.blocks[**block].inner_loop == data.inner_loop;
        if in_loop(&&after) {
            continue;
        }
        let start = position - machine.layout[..position].iter().rev().take_while(in_loop).count();
        let ways = &machine.blocks[test].successors[..];
        if start > 0
            && machine.layout[start] == *header
            && (ways == [latch, after] || ways == [after, latch])
        {
            machine.layout[start..=position].rotate_right(1);
        }
    }
}

fn edges_by_frequency(machine: &MachineFunction) -> Vec<(Block, Block)> {
    let predecessors = machine.predecessors();
    let mut positions = SecondaryMap::new();
    machine.layout.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let mut edges = Vec::new();
    for &from in &machine.layout {
        let block = &machine.blocks[from];
        let jumps = block.insts[block.jumps_start()..].iter().rev().take(2);
        let targets = jumps.filter_map(|jump| {
            if let Operand::Block(to) = jump.operands[0] { Some(to) } else { None }
        });
        let own_share =
            |to: Block| (predecessors[to].len() == 1).then(|| machine.blocks[to].frequency);
        for to in targets.clone() {
            if (machine.blocks[to].rank, positions[to]) <= (block.rank, positions[from]) {
                continue;
            }
            let others: f32 = targets
                .clone()
                .filter(|&other| other != to)
                .map(|it| own_share(it).unwrap_or(block.frequency / 2.0))
                .sum();
            let frequency = own_share(to)
                .unwrap_or((block.frequency - others).min(machine.blocks[to].frequency));
            // Among equals, one that saves a jump outright is best, and then the order of the source.
            let is_unconditional =
                !block.insts.iter().rev().take(2).any(|it| matches!(it.opcode, Opcode::Jcc(_)));
            edges.push((
                frequency * if is_unconditional { 1.1 } else { 1.0 },
                positions[to],
                from,
                to,
            ));
        }
    }
    edges.sort_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1)));
    edges.into_iter().map(|(.., from, to)| (from, to)).collect()
}

fn report(machine: &MachineFunction, old: &[Block], trace: &mut Trace) {
    let mut next: SecondaryMap<Block, PackedOption<Block>> = SecondaryMap::new();
    machine.layout.windows(2).for_each(|pair| next[pair[0]] = pair[1].into());
    for (position, &from) in old.iter().enumerate() {
        let block = &machine.blocks[from];
        if let Some(to) = next[from].expand().filter(|to| old.get(position + 1) != Some(to))
            && let Some(jump) =
                block.insts[block.jumps_start()..].iter().find(|it| it.operands[0] == to.into())
        {
            let [from, to] = [from, to].map(|block| machine.ir.label(block));
            trace.remark(|| machine.remark(PassId::BlockLayout, jump.origin, format!("{to} is placed right after {from}, so that this way, which is guessed to be common, needs no jump"), format!("goto {to}"), Outcome::Removed));
        }
    }
}
