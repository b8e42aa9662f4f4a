//! Straight-line vectorization, after Larsen and Amarasinghe's "superword-level parallelism".
//!
//! It starts from stores of floats to neighbouring places in one block. `tree` follows their values
//! back for as long as all lanes do the same thing, and this file writes the vector code if that
//! saves instructions. The scalar code is left for `dce`.

mod tree;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::bindings;
use super::editor::Editor;
use crate::analysis::{Aliases, Anchor, Location, Nest, Users};
use crate::ir::{Block, Function, Inst, LaneOp, Op, Type, Value};
use tree::{Kind, Node, Tree};

type Lanes<T> = SmallVec<[T; 4]>;

/// A group is looked for among this many stores in a row.
const MAX_STORES_APART: usize = 12;

pub fn run(editor: &mut Editor) {
    let has_seeds = |&block: &Block| {
        !editor.remainder_loops.contains(block) && float_stores(editor, block).nth(1).is_some()
    };
    let blocks: Vec<Block> = editor.layout.iter().copied().filter(has_seeds).collect();
    if blocks.is_empty() {
        return;
    }
    let (aliases, users, nest) =
        (Aliases::new(editor, editor.summaries), Users::new(editor), Nest::new(editor));
    for block in blocks {
        let mut vectorizer = Vectorizer {
            aliases: &aliases,
            users: &users,
            nest: &nest,
            block,
            positions: editor.code(block).zip(0..).collect(),
            vectors: FxHashMap::default(),
            superseded: FxHashSet::default(),
        };
        let locate = |store| Some((store, aliases.written_by(editor, store)?));
        let stores: Vec<(Inst, Location)> =
            float_stores(editor, block).filter_map(locate).collect();
        for first in 0..stores.len() {
            let near = &stores[first.saturating_sub(MAX_STORES_APART)
                ..stores.len().min(first + MAX_STORES_APART)];
            for lanes in [4, 2] {
                if let Some(group) = group_from(editor, stores[first], near, lanes) {
                    vectorizer.try_group(editor, &group);
                }
            }
        }
    }
}

fn float_stores(function: &Function, block: Block) -> impl Iterator<Item = Inst> {
    function.code(block).filter(|&inst| {
        function[inst].op == Op::Store
            && !function[inst].flags.volatile
            && function.ty(function.operand(inst, 1)).is_float()
    })
}

/// The stores to this one's place and to those that follow it, in the order of their addresses.
fn group_from(
    function: &Function,
    (first, start): (Inst, Location),
    near: &[(Inst, Location)],
    lanes: u64,
) -> Option<Lanes<Inst>> {
    let store_for = |lane| match lane {
        0 => Some(first).filter(|&it| function.is_placed(it) && lanes * start.size <= 16),
        _ => near
            .iter()
            .find(|(store, it)| function.is_placed(*store) && is_lane(&start, it, lane))
            .map(|it| it.0),
    };
    (0..lanes).map(store_for).collect()
}

fn is_lane(start: &Location, other: &Location, lane: u64) -> bool {
    let place = |it: &Location| -> (Anchor, u64) { (it.anchor, it.size) };
    place(start) == place(other)
        && other.offset.wrapping_sub(start.offset) == (lane * start.size) as i64
}

/// For one block.
struct Vectorizer<'a> {
    aliases: &'a Aliases<'a>,
    users: &'a Users,
    nest: &'a Nest,
    block: Block,
    /// Of the instructions that it began with.
    positions: FxHashMap<Inst, u32>,
    /// The vectors so far, by their lanes. Each stands right before the last of those.
    vectors: FxHashMap<Lanes<Value>, Value>,
    /// Scalar instructions whose work a vector does.
    superseded: FxHashSet<Inst>,
}

impl Vectorizer<'_> {
    fn try_group(&mut self, editor: &mut Editor, stores: &[Inst]) {
        let Some(tree) = Tree::grow(editor, self, stores).filter(|tree| tree.has_arithmetic())
        else {
            return;
        };
        let last = self.last_of(stores);
        if let Some((store, obstacle)) =
            stores.iter().find_map(|&it| Some((it, self.obstacle(editor, it, last, &[])?)))
        {
            return editor.refuse(store, |words| {
                format!(
                    "not vectorized with the store next to it: {} comes in between, and may touch the same place",
                    words.action(obstacle)
                )
            });
        }
        if tree.saving(editor, self).is_some_and(|saving| saving > 0) {
            self.write(editor, &tree, stores);
        }
    }

    fn last_of(&self, insts: &[Inst]) -> Inst {
        *insts.iter().max_by_key(|inst| self.positions[inst]).expect("there are lanes")
    }

    /// What keeps a load or a store from waiting until `place`. The stores of `waiting` wait longer.
    fn obstacle(
        &self,
        editor: &Editor,
        access: Inst,
        place: Inst,
        waiting: &[Inst],
    ) -> Option<Inst> {
        let written = self.aliases.written_by(editor, access);
        let location = written.or_else(|| self.aliases.read_by(editor, access))?.across_stores();
        let from_here =
            std::iter::successors(Some(access), |&it| editor.next_code(it).filter(|_| it != place));
        from_here.skip(1).filter(|it| !waiting.contains(it)).find(|&other| {
            self.aliases.may_write(editor, other, &location)
                || editor.behaviour(other).may_not_return
                || written.is_some() && self.aliases.may_read(editor, other, &location)
        })
    }

    fn write(&mut self, editor: &mut Editor, tree: &Tree, stores: &[Inst]) {
        let last = self.last_of(stores);
        self.superseded.extend(tree.nodes.iter().flat_map(|node| &node.insts));
        let vector = self.vector_for(editor, tree, tree.nodes.len() - 1, last);
        let address = editor.operand(stores[0], 0);
        let whole = editor.insert_into(last, Op::Store, &[address, vector], &[]);
        editor.delete(last, |_| {
            format!("vectorized: {} neighbouring values are worked out in the same way, so one vector does them all", stores.len())
        });
        for &store in stores.iter().filter(|&&store| store != last) {
            let [address, value] = editor.operand_array(store);
            let size = editor.ty(value).bytes().into();
            let marker = bindings::mark_outdated(editor, store, (address, size), None);
            bindings::mark_up_to_date(editor, whole, marker);
            editor.delete(store, |words| {
                format!("this is one lane of the vector store on line {}", words.line(whole))
            });
        }
    }

    /// `user` is where the vector is first needed.
    fn vector_for(&mut self, editor: &mut Editor, tree: &Tree, index: usize, user: Inst) -> Value {
        let Node { values, insts, kind } = &tree.nodes[index];
        if let Some(&known) = self.vectors.get(values) {
            return known;
        }
        let (op, operands): (Op, Lanes<Value>) = match kind {
            Kind::Known | Kind::Gathered => return gather(editor, user, values),
            Kind::Loaded => (Op::Load, [editor.operand(insts[0], 0)].into_iter().collect()),
            Kind::Computed(operands) => {
                let last = self.last_of(insts);
                (
                    editor[last].op,
                    operands.iter().map(|&it| self.vector_for(editor, tree, it, last)).collect(),
                )
            }
        };
        let last = self.last_of(insts);
        let ty = Type::vector(editor.ty(values[0]), values.len() as u8);
        let vector = editor.insert(last, op, ty, &operands);
        self.vectors.insert(values.clone(), vector);
        let mut outside = Vec::new();
        if op != Op::Load {
            outside.extend(values.iter().flat_map(|&it| self.users_outside(editor, tree, it)));
        }
        if !outside.is_empty() {
            let lanes: Lanes<Value> =
                (0..ty.lanes()).map(|lane| extract(editor, last, vector, lane)).collect();
            for user in outside {
                let operands: Lanes<Value> = editor.operands(user).collect();
                for (index, operand) in operands.into_iter().enumerate() {
                    if let Some(lane) = values.iter().position(|&it| it == operand) {
                        editor.set_operand(user, index, lanes[lane]);
                    }
                }
            }
            self.vectors.insert(lanes, vector);
        }
        vector
    }

    fn users_outside(
        &self,
        function: &Function,
        tree: &Tree,
        value: Value,
    ) -> impl Iterator<Item = Inst> {
        let users = self.users.of(value).iter().copied();
        users.filter(move |user| {
            function.is_placed(*user) && !self.superseded.contains(user) && !tree.contains(*user)
        })
    }
}

fn gather(editor: &mut Editor, place: Inst, values: &[Value]) -> Value {
    let ty = Type::vector(editor.ty(values[0]), values.len() as u8);
    if values.iter().all(|&value| value == values[0]) {
        return editor.insert(place, Op::Lanes(LaneOp::Splat), ty, &values[..1]);
    }
    let (low, high) = values.split_at(values.len() / 2);
    let halves = [low, high].map(|half| gather(editor, place, half));
    editor.insert(place, Op::Lanes(LaneOp::Join), ty, &halves)
}

fn extract(editor: &mut Editor, place: Inst, vector: Value, lane: u8) -> Value {
    let ty = editor.ty(vector);
    if lane == 0 {
        return editor.insert(place, Op::Lanes(LaneOp::First), ty.lane(), &[vector]);
    }
    let lanes = ty.lanes() / 2;
    let side = if lane < lanes { LaneOp::Low } else { LaneOp::High };
    let half = editor.insert(place, Op::Lanes(side), Type::vector(ty.lane(), lanes), &[vector]);
    extract(editor, place, half, lane % lanes)
}
