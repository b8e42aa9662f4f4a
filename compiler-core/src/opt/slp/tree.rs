//! The vectors that a group of stores would need, and how many instructions they would save.

use super::{Lanes, Vectorizer, is_lane};
use crate::ir::{Function, Inst, Op, UnaryOp, Value};
use crate::opt::editor::Editor;

const MAX_DEPTH: u32 = 6;
/// In instructions, between the lanes of one vector.
const MAX_SPREAD: u32 = 100;

pub struct Tree {
    /// Each comes after its operands. The last is what is stored.
    pub nodes: Vec<Node>,
    stores: Lanes<Inst>,
}

pub struct Node {
    pub values: Lanes<Value>,
    /// The scalar instructions that it stands for, if it is loaded or computed.
    pub insts: Lanes<Inst>,
    pub kind: Kind,
}

#[derive(PartialEq, Eq)]
pub enum Kind {
    /// An earlier group has made it.
    Known,
    /// Put together from scalars.
    Gathered,
    Loaded,
    Computed(Lanes<usize>),
}

impl Tree {
    pub(super) fn grow(editor: &Editor, vectorizer: &Vectorizer, stores: &[Inst]) -> Option<Tree> {
        let mut tree = Tree { nodes: Vec::new(), stores: stores.into() };
        let values = stores.iter().map(|&store| editor.operand(store, 1)).collect();
        vectorizer.are_close(stores).then(|| tree.add(editor, vectorizer, values, MAX_DEPTH))?;
        Some(tree)
    }

    fn add(
        &mut self,
        editor: &Editor,
        vectorizer: &Vectorizer,
        values: Lanes<Value>,
        depth: u32,
    ) -> usize {
        if let Some(index) = self.nodes.iter().position(|node| node.values == values) {
            return index;
        }
        let alike =
            vectorizer.alike(editor, &values).filter(|it| it.iter().all(|&it| !self.contains(it)));
        let (insts, kind) = match alike {
            _ if vectorizer.vectors.contains_key(&values) => (Lanes::new(), Kind::Known),
            Some(loads) if vectorizer.can_load(editor, &loads, &self.stores) => {
                (loads, Kind::Loaded)
            }
            Some(insts) if depth > 0 && is_arithmetic(editor[insts[0]].op) => {
                let operands = operand_lanes(editor, &insts).into_iter();
                let operands =
                    operands.map(|it| self.add(editor, vectorizer, it, depth - 1)).collect();
                (insts, Kind::Computed(operands))
            }
            _ => (Lanes::new(), Kind::Gathered),
        };
        self.nodes.push(Node { values, insts, kind });
        self.nodes.len() - 1
    }

    pub fn contains(&self, inst: Inst) -> bool {
        self.stores.contains(&inst) || self.nodes.iter().any(|node| node.insts.contains(&inst))
    }

    pub fn has_arithmetic(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.kind, Kind::Computed(_) | Kind::Known))
    }

    /// None if something needs a lane before the vector can be had.
    pub(super) fn saving(&self, function: &Function, vectorizer: &Vectorizer) -> Option<i32> {
        let spared = self.stores.len() as i32 - 1;
        let mut saving = 2 * spared;
        for Node { values, insts, kind } in &self.nodes {
            let outside = |&value| vectorizer.users_outside(function, self, value);
            let needed_alone =
                values.iter().filter(|it| outside(it).next().is_some()).count() as i32;
            saving += match kind {
                Kind::Known => 0,
                Kind::Gathered
                    if values.iter().all(|&it| vectorizer.is_invariant(function, it)) =>
                {
                    0
                }
                Kind::Gathered if values.iter().all(|&it| it == values[0]) => -1,
                Kind::Gathered => -spared,
                Kind::Loaded => spared - needed_alone,
                Kind::Computed(_) => {
                    let ready = vectorizer.positions[&vectorizer.last_of(insts)];
                    let is_too_early = |user: Inst| {
                        function[user].op != Op::Phi
                            && vectorizer.positions.get(&user).is_some_and(|&it| it <= ready)
                    };
                    if values.iter().flat_map(outside).any(is_too_early) {
                        return None;
                    }
                    spared - needed_alone
                }
            };
        }
        Some(saving)
    }
}

impl Vectorizer<'_> {
    /// The instructions that give these values, if they are different ones of one kind in this block.
    fn alike(&self, function: &Function, values: &[Value]) -> Option<Lanes<Inst>> {
        let insts: Lanes<Inst> =
            values.iter().map(|&it| function.definition(it)).collect::<Option<_>>()?;
        let fits = |(lane, inst): (usize, &Inst)| {
            function[*inst].op == function[insts[0]].op
                && !insts[..lane].contains(inst)
                && self.positions.contains_key(inst)
        };
        (insts.iter().enumerate().all(fits) && self.are_close(&insts)).then_some(insts)
    }

    fn are_close(&self, insts: &[Inst]) -> bool {
        let last = self.positions[&self.last_of(insts)];
        insts.iter().all(|inst| last - self.positions[inst] <= MAX_SPREAD)
    }

    fn can_load(&self, editor: &Editor, loads: &[Inst], stores: &[Inst]) -> bool {
        let Some(start) = self.aliases.read_by(editor, loads[0]) else { return false };
        loads.iter().zip(0..).all(|(&load, lane)| {
            !editor[load].flags.volatile
                && self.aliases.read_by(editor, load).is_some_and(|it| is_lane(&start, &it, lane))
                && self.obstacle(editor, load, self.last_of(loads), stores).is_none()
        })
    }

    /// Such values are gathered once, ahead of the loop.
    fn is_invariant(&self, function: &Function, value: Value) -> bool {
        self.nest
            .loops
            .innermost(self.block)
            .is_some_and(|id| self.nest.is_invariant(function, id, value))
    }
}

fn is_arithmetic(op: Op) -> bool {
    match op {
        Op::Binary(op) => op.is_float(),
        op => matches!(op, Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs)),
    }
}

/// Each operand in all lanes. Where the order is free, it is the one that is more like the first lane's.
fn operand_lanes(function: &Function, insts: &[Inst]) -> Vec<Lanes<Value>> {
    let mut operands: Vec<Lanes<Value>> =
        function.operands(insts[0]).map(|it| Lanes::from_slice(&[it])).collect();
    let likeness = |one: Value, other: Value| {
        let op = |value| function.defined_by(value).map(|(op, _)| op);
        if one == other { 3 } else { u32::from(op(one) == op(other)) }
    };
    for &inst in &insts[1..] {
        let mut own: Lanes<Value> = function.operands(inst).collect();
        if matches!(function[inst].op, Op::Binary(op) if op.is_commutative()) {
            let score =
                |left, right| likeness(operands[0][0], left) + likeness(operands[1][0], right);
            if score(own[1], own[0]) > score(own[0], own[1]) {
                own.swap(0, 1);
            }
        }
        operands.iter_mut().zip(own).for_each(|(lanes, value)| lanes.push(value));
    }
    operands
}
