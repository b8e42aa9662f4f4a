//! Threaded dispatch. In an interpreter every case jumps back to the top of the loop, which then
//! jumps through a table. A case that ends in its own copy of that code makes one jump, not two or
//! more, and the processor predicts each copy apart.
//!
//! It runs after allocation: the copies make a graph that no longer has loops to split ranges by.

use super::function::MachineFunction;
use super::inst::Opcode;
use crate::ir::Block;
use crate::opt::PassId;
use crate::trace::{Outcome, Trace};

/// In instructions, jumps included.
const MAX_COPIED: usize = 20;
/// For a whole function, since each copy has an edge to every case.
const MAX_COPIES: usize = 200;
const MAX_CASES: usize = 256;

pub fn run(machine: &mut MachineFunction, trace: &mut Trace) {
    if machine.jump_tables.is_empty() {
        return;
    }
    let predecessors = machine.predecessors();
    let ends = machine.layout.iter().filter_map(|&end| {
        let [next] = machine.blocks[end].successors[..] else { return None };
        let way = way_to_table(machine, next)?;
        let table = way[way.len() - 1];
        let is_in_a_case = machine.blocks[end].rank > machine.blocks[table].rank;
        // The block where cases meet keeps the original, and a bare jump is skipped anyway.
        let has_own_code = machine.blocks[end].insts.len() > 1
            && (predecessors[end].len() == 1 || machine.blocks[end].insts.len() > 3);
        (is_in_a_case && has_own_code).then_some((end, way))
    });
    let mut ends: Vec<(Block, Vec<Block>)> = ends.collect();
    ends.sort_by_key(|&(end, _)| std::cmp::Reverse(machine.blocks[end].frequency.to_bits()));
    let mut added = Vec::new();
    for (end, way) in ends.into_iter().take(MAX_COPIES) {
        report(machine, end, way[0], trace);
        let (mut from, rank) = (end, machine.blocks[end].rank);
        let frequency = machine.blocks[end].frequency;
        for original in way {
            let copy = machine.copy_block(original);
            (machine.blocks[copy].frequency, machine.blocks[copy].rank) = (frequency, rank);
            machine.redirect(from, original, copy);
            added.push((copy, end));
            from = copy;
        }
    }
    machine.layout = crate::ir::place_after(&machine.layout, &added);
}

/// The likeliest blocks from this one on, if they soon come to a jump through a table.
fn way_to_table(machine: &MachineFunction, first: Block) -> Option<Vec<Block>> {
    let (mut way, mut size) = (vec![first], 0);
    loop {
        let block = &machine.blocks[way[way.len() - 1]];
        size += block.insts.len();
        if size > MAX_COPIED || block.insts.iter().any(|inst| inst.is_call()) {
            return None;
        }
        let last = block.insts.last()?;
        if last.opcode == Opcode::Jmp && last.operands[0].reg().is_some() {
            return Some(way).filter(|_| block.successors.len() <= MAX_CASES);
        }
        let successors = block.successors.iter().copied();
        way.push(successors.max_by_key(|&next| machine.blocks[next].frequency.to_bits())?);
    }
}

fn report(machine: &MachineFunction, end: Block, top: Block, trace: &mut Trace) {
    let insts = &machine.blocks[end].insts;
    trace.remark(|| {
        machine.remark(
            PassId::Dispatch,
            insts[insts.len() - 1].origin,
            "the way from here round to the `switch` is short, so this case gets its own copy, \
                 and jumps straight to the next case"
                .to_owned(),
            format!("goto {}", machine.ir.label(top)),
            Outcome::Rewritten("a copy of that code, up to the jump through the table".to_owned()),
        )
    });
}
