//! Graph colouring with iterated coalescing, after George and Appel.
//!
//! Nodes leave the graph one at a time, by the first of these steps that applies:
//!
//! - **simplify** a node with fewer than K neighbours and no moves, which is sure to get a colour;
//! - **coalesce** the two ends of a move, if that cannot make the graph harder to colour;
//! - **freeze** the moves of a node with fewer than K neighbours, giving up on them;
//! - **spill**, perhaps, the node that is cheapest for its degree.
//!
//! **Select** then puts them back in reverse order, each with a colour that no neighbour has.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Assignment;
use super::graph::Graph;
use super::recorder::Recorder;
use super::spill::Costs;
use crate::trace::{Choice, Degree, Event, Verdict};
use crate::x86::function::MachineFunction;
use crate::x86::registers::{Reg, RegSet};

/// The colours, or else the groups of coalesced registers that got none.
pub fn colour(
    machine: &MachineFunction,
    graph: Graph,
    costs: &Costs,
    offered: RegSet,
    recorder: &mut Recorder,
) -> Result<Assignment, Vec<Vec<Reg>>> {
    let mut colouring = Colouring::new(machine, graph, costs, offered, recorder);
    while colouring.simplify() || colouring.coalesce() || colouring.freeze() || colouring.spill() {}
    colouring.select(costs)
}

/// Briggs's test reads all neighbours of both nodes, so it is not tried on more than this many.
const MAX_BRIGGS_NEIGHBOURS: usize = 512;
/// Nor are more of a node's moves tried again each time one of its neighbours gets easier.
const MAX_RETRIED_MOVES: usize = 16;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Unused,
    ToSimplify,
    ToFreeze,
    ToSpill,
    Removed,
    Merged(Reg),
}

#[derive(Clone, Default)]
struct Node {
    state: State,
    /// The colours of its class; K is their number.
    palette: RegSet,
    /// Neighbours in the graph, plus the colours that it may not have.
    degree: u32,
    cost: f32,
    moves: SmallVec<[u32; 4]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum MoveState {
    ToTry,
    /// It failed the tests, but may pass once a neighbour is gone.
    Waiting,
    Done,
}

struct Colouring<'a> {
    graph: Graph,
    nodes: SecondaryMap<Reg, Node>,
    move_states: Vec<MoveState>,
    /// A node or move may stay in these lists after its state has changed; it is skipped then.
    to_simplify: Vec<Reg>,
    to_freeze: Vec<Reg>,
    to_spill: BinaryHeap<(Reverse<u32>, Reg)>,
    /// Moves are numbered from the most frequent.
    to_try: BinaryHeap<Reverse<u32>>,
    stack: Vec<Reg>,
    recorder: &'a mut Recorder,
}

impl<'a> Colouring<'a> {
    fn new(
        machine: &MachineFunction,
        mut graph: Graph,
        costs: &Costs,
        offered: RegSet,
        recorder: &'a mut Recorder,
    ) -> Self {
        let mut moves = std::mem::take(&mut graph.moves);
        moves.retain_mut(|copy| {
            copy.ends.sort_unstable();
            let [either, virtual_end] = copy.ends;
            (either.is_virtual() || offered.contains(either))
                && !graph.interferes(virtual_end, either)
        });
        moves.sort_by(|one, other| other.frequency.total_cmp(&one.frequency));
        let mut nodes: SecondaryMap<Reg, Node> =
            SecondaryMap::with_capacity(machine.registers.len());
        for (index, copy) in moves.iter().enumerate() {
            for &end in copy.ends.iter().filter(|end| end.is_virtual()) {
                nodes[end].moves.push(index as u32);
            }
        }
        let mut colouring = Colouring {
            move_states: vec![MoveState::ToTry; moves.len()],
            to_try: (0..moves.len() as u32).map(Reverse).collect(),
            graph,
            nodes,
            to_simplify: Vec::new(),
            to_freeze: Vec::new(),
            to_spill: BinaryHeap::new(),
            stack: Vec::new(),
            recorder,
        };
        colouring.graph.moves = moves;
        for (reg, data) in machine.registers.iter().filter(|&(reg, _)| costs.is_mentioned(reg)) {
            let node = &mut colouring.nodes[reg];
            node.palette = offered & RegSet::of_class(data.class);
            node.cost = costs.of(reg);
            node.degree = colouring.graph.neighbours[reg].len() as u32
                + (colouring.graph.forbidden[reg] & node.palette).count();
            colouring.file(reg);
        }
        colouring
    }

    fn simplify(&mut self) -> bool {
        let Some(node) = self.to_simplify.pop() else { return false };
        if self.nodes[node].state == State::ToSimplify {
            self.record_removal(node, |node, degree| Event::Simplify { node, degree });
            self.remove(node);
        }
        true
    }

    fn coalesce(&mut self) -> bool {
        let Some(Reverse(index)) = self.to_try.pop() else { return false };
        let mut ends = self.graph.moves[index as usize].ends.map(|end| self.find(end));
        // The one that stays is a real register, or else the node with more neighbours.
        ends.sort_by_key(|&end| (end.is_virtual(), Reverse(self.graph.neighbours[end].len())));
        let [kept, merged] = ends;
        self.move_states[index as usize] = MoveState::Done;
        if kept != merged {
            let verdict = self.judge(kept, merged);
            self.recorder.event(|| {
                let [kept, merged] = ends.map(Reg::as_u32);
                Event::Coalesce { kept, merged, verdict }
            });
            match verdict {
                Verdict::George | Verdict::Briggs => self.merge(kept, merged),
                Verdict::Unsafe => self.move_states[index as usize] = MoveState::Waiting,
                Verdict::Constrained => {}
            }
        }
        ends.into_iter().for_each(|end| self.refile(end));
        true
    }

    fn freeze(&mut self) -> bool {
        let Some(node) = self.to_freeze.pop() else { return false };
        if self.nodes[node].state == State::ToFreeze {
            self.record_removal(node, |node, degree| Event::Freeze { node, degree });
            self.give_up_moves(node);
            self.remove(node);
        }
        true
    }

    /// It may yet get a colour, if its neighbours happen to share some.
    fn spill(&mut self) -> bool {
        let Some((Reverse(price), node)) = self.to_spill.pop() else { return false };
        if self.nodes[node].state != State::ToSpill {
            return true;
        }
        if price == self.spill_price(node) {
            let cost = self.nodes[node].cost;
            self.record_removal(node, |node, degree| Event::Spill { node, degree, cost });
            self.give_up_moves(node);
            self.remove(node);
        } else {
            self.to_spill.push((Reverse(self.spill_price(node)), node));
        }
        true
    }

    fn select(mut self, costs: &Costs) -> Result<Assignment, Vec<Vec<Reg>>> {
        let registers: Vec<Reg> =
            self.nodes.keys().filter(|&reg| costs.is_mentioned(reg)).collect();
        let mut leaders: Assignment = SecondaryMap::new();
        registers.iter().for_each(|&reg| leaders[reg] = self.find(reg).into());
        let leader = |reg: Reg| leaders[reg].expand().unwrap_or(reg);
        let mut partners: SecondaryMap<Reg, SmallVec<[Reg; 4]>> = SecondaryMap::new();
        for [one, other] in self.graph.moves.iter().map(|copy| copy.ends.map(leader)) {
            if one != other {
                partners[one].push(other);
                partners[other].push(one);
            }
        }
        let mut colours = Assignment::new();
        RegSet::ALL.iter().for_each(|reg| colours[reg] = reg.into());
        for &node in self.stack.iter().rev() {
            let neighbours = self.graph.neighbours[node].iter();
            let taken: RegSet = neighbours.filter_map(|&it| colours[leader(it)].expand()).collect();
            let free = self.nodes[node].palette - self.graph.forbidden[node] - taken;
            let colour = self.choose(free, &partners[node], &colours);
            colours[node] = colour.into();
            self.recorder.event(|| {
                let partner = partners[node].iter().find(|&&it| colours[it] == colours[node]);
                let choice = Choice {
                    taken: taken.numbers(),
                    forbidden: (self.nodes[node].palette - taken - free).numbers(),
                    colour: colour.map(Reg::as_u32),
                    partner: colour.and(partner).map(|it| it.as_u32()),
                };
                Event::Select { node: node.as_u32(), choice }
            });
        }

        let mut uncoloured: SecondaryMap<Reg, Vec<Reg>> = SecondaryMap::new();
        for reg in registers {
            colours[reg] = colours[leader(reg)];
            if colours[reg].is_none() {
                uncoloured[leader(reg)].push(reg);
            }
        }
        let groups = uncoloured.values_mut().map(std::mem::take).filter(|group| !group.is_empty());
        let groups: Vec<Vec<Reg>> = groups.collect();
        if groups.is_empty() { Ok(colours) } else { Err(groups) }
    }

    /// A move that was not coalesced still vanishes if both ends get the same colour. So take a
    /// partner's colour, or failing that, one that the partners could take later.
    fn choose(&self, mut free: RegSet, partners: &[Reg], colours: &Assignment) -> Option<Reg> {
        let shared =
            partners.iter().filter_map(|&it| colours[it].expand()).find(|&it| free.contains(it));
        for &partner in partners.iter().filter(|&&partner| colours[partner].is_none()) {
            let both = free - self.graph.forbidden[partner];
            free = if both.is_empty() { free } else { both };
        }
        shared.or(free.most_preferred())
    }

    fn judge(&self, kept: Reg, merged: Reg) -> Verdict {
        if !merged.is_virtual() || self.graph.interferes(merged, kept) {
            Verdict::Constrained
        } else if self.passes_george(kept, merged) {
            Verdict::George
        } else if self.passes_briggs(kept, merged) {
            Verdict::Briggs
        } else {
            Verdict::Unsafe
        }
    }

    /// George: every neighbour of `merged` is easy to colour, or is a neighbour of `kept` already.
    fn passes_george(&self, kept: Reg, merged: Reg) -> bool {
        let newly_forbidden = self.graph.forbidden[merged] - self.graph.forbidden[kept];
        (!kept.is_virtual() || (newly_forbidden & self.nodes[merged].palette).is_empty())
            && self
                .neighbours(merged)
                .all(|it| !self.is_hard(it) || self.graph.interferes(it, kept))
    }

    /// Briggs: the merged node has fewer than K neighbours that are hard to colour.
    fn passes_briggs(&self, kept: Reg, merged: Reg) -> bool {
        if !kept.is_virtual() || self.graph.neighbours[kept].len() > MAX_BRIGGS_NEIGHBOURS {
            return false;
        }
        let left =
            self.nodes[kept].palette - self.graph.forbidden[kept] - self.graph.forbidden[merged];
        let only_merged = self.neighbours(merged).filter(|&it| !self.graph.interferes(it, kept));
        let mut hard = self.neighbours(kept).chain(only_merged).filter(|&it| self.is_hard(it));
        !left.is_empty() && hard.nth(left.count() as usize - 1).is_none()
    }

    fn merge(&mut self, kept: Reg, merged: Reg) {
        self.retry_moves(merged);
        self.nodes[merged].state = State::Merged(kept);
        for neighbour in self.neighbours(merged).collect::<SmallVec<[Reg; 16]>>() {
            if self.graph.interferes(neighbour, kept) {
                self.lose_neighbour(neighbour);
            } else if kept.is_virtual() {
                self.graph.add_edge(neighbour, kept);
                self.nodes[kept].degree += 1;
            } else {
                self.graph.forbidden[neighbour].insert(kept);
            }
        }
        if kept.is_virtual() {
            let Node { moves, cost, palette, .. } = self.nodes[merged].clone();
            let newly_forbidden = self.graph.forbidden[merged] - self.graph.forbidden[kept];
            self.graph.forbidden[kept] |= newly_forbidden;
            let node = &mut self.nodes[kept];
            node.degree += (newly_forbidden & palette).count();
            node.moves.extend(moves);
            // A carrier cannot be spilled, but the rest of its group can.
            let sum = node.cost + cost;
            node.cost = if sum.is_finite() { sum } else { node.cost.min(cost) };
        }
    }

    fn record_removal(&mut self, node: Reg, event: impl FnOnce(u32, Degree) -> Event) {
        self.recorder.event(|| {
            let Node { degree, palette, .. } = self.nodes[node];
            let real = (self.graph.forbidden[node] & palette).count();
            event(node.as_u32(), Degree { total: degree, real })
        });
    }

    fn remove(&mut self, node: Reg) {
        self.nodes[node].state = State::Removed;
        self.stack.push(node);
        for index in 0..self.graph.neighbours[node].len() {
            let neighbour = self.graph.neighbours[node][index];
            if self.is_present(neighbour) {
                self.lose_neighbour(neighbour);
            }
        }
    }

    fn lose_neighbour(&mut self, node: Reg) {
        let was_hard = self.is_hard(node);
        self.nodes[node].degree -= 1;
        if was_hard && !self.is_hard(node) {
            self.retry_moves(node);
            for neighbour in self.neighbours(node).collect::<SmallVec<[Reg; 16]>>() {
                self.retry_moves(neighbour);
            }
            self.file(node);
        }
    }

    fn retry_moves(&mut self, node: Reg) {
        for &index in self.nodes[node].moves.iter().take(MAX_RETRIED_MOVES) {
            if self.move_states[index as usize] == MoveState::Waiting {
                self.move_states[index as usize] = MoveState::ToTry;
                self.to_try.push(Reverse(index));
            }
        }
    }

    fn give_up_moves(&mut self, node: Reg) {
        for index in std::mem::take(&mut self.nodes[node].moves) {
            self.move_states[index as usize] = MoveState::Done;
            for end in self.graph.moves[index as usize].ends.map(|end| self.find(end)) {
                if end != node {
                    self.refile(end);
                }
            }
        }
    }

    fn refile(&mut self, node: Reg) {
        if self.is_present(node) {
            self.file(node);
        }
    }

    /// Puts a node on the list that its degree and its moves call for.
    fn file(&mut self, node: Reg) {
        let is_done = |index: &u32| self.move_states[*index as usize] == MoveState::Done;
        while self.nodes[node].moves.last().is_some_and(is_done) {
            self.nodes[node].moves.pop();
        }
        let state = match (self.is_hard(node), self.nodes[node].moves.is_empty()) {
            (true, _) => State::ToSpill,
            (false, false) => State::ToFreeze,
            (false, true) => State::ToSimplify,
        };
        match state {
            _ if std::mem::replace(&mut self.nodes[node].state, state) == state => {}
            State::ToSpill => self.to_spill.push((Reverse(self.spill_price(node)), node)),
            State::ToFreeze => self.to_freeze.push(node),
            _ => self.to_simplify.push(node),
        }
    }

    /// Cost for each neighbour relieved, as bits, which positive floats are ordered by.
    fn spill_price(&self, node: Reg) -> u32 {
        (self.nodes[node].cost / self.nodes[node].degree as f32).to_bits()
    }

    /// What a register has been merged into.
    fn find(&mut self, reg: Reg) -> Reg {
        let mut leader = reg;
        while let State::Merged(next) = self.nodes[leader].state {
            leader = next;
        }
        let mut step = reg;
        while let State::Merged(next) = self.nodes[step].state {
            self.nodes[step].state = State::Merged(leader);
            step = next;
        }
        leader
    }

    fn neighbours(&self, node: Reg) -> impl Iterator<Item = Reg> {
        self.graph.neighbours[node].iter().copied().filter(|&other| self.is_present(other))
    }

    fn is_present(&self, node: Reg) -> bool {
        matches!(self.nodes[node].state, State::ToSimplify | State::ToFreeze | State::ToSpill)
    }

    /// Of significant degree, in the textbook's words.
    fn is_hard(&self, node: Reg) -> bool {
        self.nodes[node].degree >= self.nodes[node].palette.count()
    }
}
