//! Where each node stands after some of a round's events.

use serde::Serialize;

use super::ValueState;
use crate::trace::{Event, Node, Register, Round, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum Standing {
    InGraph,
    OnStack,
    /// On the stack, with no promise of a colour.
    Candidate,
    Coloured,
    /// Select found no colour for it.
    Spilled,
}

pub struct Board<'a> {
    pub round: &'a Round,
    pub stack: Vec<Register>,
    /// In the order of the round's nodes.
    seats: Vec<Seat>,
}

struct Seat {
    leader: Register,
    /// Those that it leads, itself first.
    members: Vec<Register>,
    standing: Standing,
    colour: Option<Register>,
    /// As the graph was built.
    neighbours: Vec<Register>,
}

impl<'a> Board<'a> {
    pub fn new(round: &'a Round) -> Self {
        let seats = round.nodes.iter().map(|&Node { register, is_real, .. }| Seat {
            leader: register,
            members: vec![register],
            standing: if is_real { Standing::Coloured } else { Standing::InGraph },
            colour: is_real.then_some(register),
            neighbours: Vec::new(),
        });
        let mut board = Board { round, stack: Vec::new(), seats: seats.collect() };
        for edge in &round.interferences {
            board.seat_mut(edge.written).neighbours.push(edge.live);
            board.seat_mut(edge.live).neighbours.push(edge.written);
        }
        board
    }

    pub fn apply(&mut self, event: &Event) {
        match *event {
            Event::Simplify { node, .. } | Event::Freeze { node, .. } => {
                self.push(node, Standing::OnStack)
            }
            Event::Spill { node, .. } => self.push(node, Standing::Candidate),
            Event::Coalesce { kept, merged, verdict: Verdict::George | Verdict::Briggs } => {
                let members = std::mem::take(&mut self.seat_mut(merged).members);
                members.iter().for_each(|&member| self.seat_mut(member).leader = kept);
                self.seat_mut(kept).members.extend(members);
            }
            Event::Select { node, ref choice } => {
                self.stack.pop();
                let seat = self.seat_mut(node);
                seat.colour = choice.colour;
                seat.standing = choice.colour.map_or(Standing::Spilled, |_| Standing::Coloured);
            }
            Event::Coalesce { .. } | Event::Rewrite { .. } => {}
        }
    }

    fn push(&mut self, node: Register, standing: Standing) {
        self.stack.push(node);
        self.seat_mut(node).standing = standing;
    }

    pub fn state_of(&self, id: Register) -> ValueState {
        let (node, leader) = (self.node(id), self.leader(id));
        let Seat { standing, colour, .. } = *self.seat(leader);
        ValueState {
            id,
            name: node.name.clone(),
            leader,
            label: self.label(leader),
            standing,
            degree: (standing == Standing::InGraph && id == leader).then(|| self.degree(id)),
            colours: node.palette.len(),
            register: colour.map(|it| self.node(it).name.clone()),
            colour: node.palette.iter().position(|&it| Some(it) == colour),
            is_fixed: node.is_real,
        }
    }

    /// Its neighbours that are still in the graph, and the real ones among its colours.
    fn degree(&self, leader: Register) -> usize {
        let palette = &self.node(leader).palette;
        let counts =
            |it: &Register| self.seat(*it).standing == Standing::InGraph || palette.contains(it);
        self.neighbours(leader).into_iter().filter(counts).count()
    }

    /// The leaders of all that interfere with one of a leader's members, in ascending order.
    pub fn neighbours(&self, leader: Register) -> Vec<Register> {
        let all = self.seat(leader).members.iter().flat_map(|&it| &self.seat(it).neighbours);
        let mut leaders: Vec<Register> = all.map(|&it| self.leader(it)).collect();
        leaders.sort_unstable();
        leaders.dedup();
        leaders
    }

    /// Whether a move between the two would do nothing.
    pub fn share_a_register(&self, ends: [Register; 2]) -> bool {
        let [one, other] = ends.map(|end| self.seat(self.leader(end)));
        one.leader == other.leader || one.colour.is_some() && one.colour == other.colour
    }

    /// A merged node is called `a&b`, and `i.1,2` if it has two versions of one variable. A real
    /// register keeps its own name.
    pub fn label(&self, leader: Register) -> String {
        let is_real = self.node(leader).is_real;
        let mut members = if is_real { vec![leader] } else { self.seat(leader).members.clone() };
        members.sort_unstable();
        let mut variables: Vec<(&str, Vec<&str>)> = Vec::new();
        for name in members.into_iter().map(|it| self.node(it).name.as_str()) {
            let versioned = name.rsplit_once('.').filter(|it| it.1.starts_with(char::is_numeric));
            let stem = versioned.map_or(name, |(stem, _)| stem);
            match (variables.iter_mut().find(|it| it.0 == stem), versioned) {
                (Some((_, parts)), Some((_, version))) => parts.push(version),
                _ => variables.push((stem, vec![name])),
            }
        }
        let variables: Vec<String> = variables.iter().map(|it| first_few(&it.1, ",")).collect();
        first_few(&variables.iter().map(String::as_str).collect::<Vec<_>>(), "&")
    }

    pub fn names(&self, registers: &[Register]) -> Vec<String> {
        registers.iter().map(|&it| self.node(it).name.clone()).collect()
    }

    pub fn leader(&self, register: Register) -> Register {
        self.seat(register).leader
    }

    pub fn node(&self, register: Register) -> &'a Node {
        &self.round.nodes[self.position(register)]
    }

    pub fn position(&self, register: Register) -> usize {
        self.round.nodes.partition_point(|node| node.register < register)
    }

    fn seat(&self, register: Register) -> &Seat {
        &self.seats[self.position(register)]
    }

    fn seat_mut(&mut self, register: Register) -> &mut Seat {
        let position = self.position(register);
        &mut self.seats[position]
    }
}

fn first_few(parts: &[&str], separator: &str) -> String {
    match parts {
        [first, second, _, _, ..] => [first, second, "…"].join(separator),
        _ => parts.join(separator),
    }
}
