//! The interference graph. Two values interfere if one is written while the other is live, unless
//! the write copies the other. Real registers are not nodes: each node has the set of those that
//! it interferes with.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::MAX_PRESSURE;
use super::liveness::{LiveSet, Liveness};
use super::recorder::Recorder;
use super::spill::Costs;
use crate::x86::function::MachineFunction;
use crate::x86::inst::MachineInst;
use crate::x86::registers::{Reg, RegSet};

#[derive(Default)]
pub struct Graph {
    pub neighbours: SecondaryMap<Reg, Vec<Reg>>,
    pub forbidden: SecondaryMap<Reg, RegSet>,
    /// The adjacency matrix, in tiles of 8 by 8 bits, of which only those with an edge are kept.
    tiles: FxHashMap<(u32, u32), u64>,
    pub moves: Vec<Move>,
    /// How often each register is live across a call.
    pub call_costs: SecondaryMap<Reg, f32>,
    /// If there are any, the graph is of no use: they must be spilled first.
    pub crowded_out: Vec<Reg>,
}

#[derive(Clone, Copy)]
pub struct Move {
    pub ends: [Reg; 2],
    pub frequency: f32,
}

impl Graph {
    pub fn build(
        machine: &MachineFunction,
        liveness: &Liveness,
        costs: &Costs,
        recorder: &mut Recorder,
    ) -> Graph {
        let mut graph = Graph { crowded_out: liveness.crowded_out.clone(), ..Graph::default() };
        graph.neighbours.resize(machine.registers.len());
        graph.forbidden.resize(machine.registers.len());
        let mut is_out = SecondaryMap::new();
        graph.crowded_out.iter().for_each(|&reg| is_out[reg] = true);
        let mut live = LiveSet::new(machine.registers.len());
        for &id in &machine.layout {
            let block = &machine.blocks[id];
            live.reset(&liveness.live_out[id]);
            let mut live_physical = RegSet::EMPTY;
            recorder.end_of_block(block, &live);
            for inst in block.insts.iter().rev() {
                if graph.crowded_out.is_empty() {
                    graph.add_writes(
                        machine,
                        inst,
                        &live,
                        live_physical,
                        block.frequency,
                        recorder,
                    );
                }
                inst.written().into_iter().for_each(|reg| _ = live.remove(reg));
                live_physical = inst.live_before(live_physical);
                inst.for_each_read(|reg| {
                    if reg.is_virtual() && !is_out[reg] {
                        live.insert(reg);
                    }
                });
                while live.members().len() > MAX_PRESSURE {
                    let members = live.members().iter().copied();
                    let cheapest = members.min_by(|&a, &b| costs.of(a).total_cmp(&costs.of(b)));
                    let cheapest = cheapest.expect("the set is not empty");
                    live.remove(cheapest);
                    if !std::mem::replace(&mut is_out[cheapest], true) {
                        graph.crowded_out.push(cheapest);
                    }
                }
                recorder.step_back(inst, &live, live_physical);
            }
        }
        graph
    }

    fn add_writes(
        &mut self,
        machine: &MachineFunction,
        inst: &MachineInst,
        live: &LiveSet,
        mut live_physical: RegSet,
        frequency: f32,
        recorder: &mut Recorder,
    ) {
        let copied = inst.as_copy().map(|(_, from)| from);
        if let Some((to, from)) =
            inst.as_copy().filter(|(to, from)| to.is_virtual() || from.is_virtual())
        {
            self.moves.push(Move { ends: [to, from], frequency });
            recorder.copy(to, from);
        }
        let others = live.members().iter().copied().filter(|&other| Some(other) != copied);
        let clobbered = inst.written_physical();
        if !clobbered.is_empty() {
            for other in others.clone() {
                recorder.clobbered(clobbered - self.forbidden[other], other);
                self.forbidden[other] |= clobbered;
            }
        }
        if inst.is_call() {
            others.clone().for_each(|other| self.call_costs[other] += frequency);
        }
        if let Some(written) = inst.written().filter(|reg| reg.is_virtual()) {
            let class = machine.registers[written].class;
            for other in others.filter(|&other| machine.registers[other].class == class) {
                if self.add_edge(written, other) {
                    recorder.interference(written, other);
                }
            }
            copied
                .filter(|reg| !reg.is_virtual())
                .into_iter()
                .for_each(|reg| live_physical.remove(reg));
            recorder.written_among(written, live_physical - self.forbidden[written]);
            self.forbidden[written] |= live_physical;
        }
    }

    /// Says whether the edge is new.
    pub fn add_edge(&mut self, one: Reg, other: Reg) -> bool {
        let (key, bit) = place_of_edge(one, other);
        let tile = self.tiles.entry(key).or_default();
        let is_new = one != other && *tile & bit == 0;
        if is_new {
            *tile |= bit;
            self.neighbours[one].push(other);
            self.neighbours[other].push(one);
        }
        is_new
    }

    /// `node` is virtual; `other` may be either kind.
    pub fn interferes(&self, node: Reg, other: Reg) -> bool {
        match other.is_virtual() {
            true => {
                let (key, bit) = place_of_edge(node, other);
                self.tiles.get(&key).is_some_and(|tile| tile & bit != 0)
            }
            false => self.forbidden[node].contains(other),
        }
    }
}

fn place_of_edge(one: Reg, other: Reg) -> ((u32, u32), u64) {
    let (row, column) = (one.min(other).as_u32(), one.max(other).as_u32());
    ((row / 8, column / 8), 1 << (row % 8 * 8 + column % 8))
}
