//! Finds the expression trees in three-address code: the values that can wait on the operand stack
//! for their one use, and so need no local.
//!
//! It goes through each block backwards. An instruction claims the one that computes its operand,
//! which will then run just before it, unless that would take it past something that it must
//! precede. What nobody claims is the root of a tree, and stays where it is.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::use_counts;
use crate::ir::{Block, Effect, Function, Inst, Op, Value};

pub struct Trees<'a> {
    function: &'a Function,
    uses: SecondaryMap<Value, u32>,
    /// For each edge that ends at phis, which of their operands it brings.
    edge_indices: FxHashMap<(Block, Block), usize>,
    claimed: EntitySet<Inst>,
    places: SecondaryMap<Inst, Place>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    position: usize,
    /// The position of the next assignment to a variable that the instruction reads.
    deadline: usize,
}

impl<'a> Trees<'a> {
    pub fn find(function: &'a Function) -> Self {
        let mut edge_indices = FxHashMap::default();
        for &join in function.layout.iter().filter(|&&it| function.phis(it).next().is_some()) {
            let predecessors = function[join].predecessors.iter();
            edge_indices.extend(predecessors.map(|&from| (from, join)).zip(0..));
        }
        let (claimed, places) = (EntitySet::new(), SecondaryMap::new());
        let mut trees =
            Trees { function, uses: use_counts(function), edge_indices, claimed, places };
        function.layout.iter().for_each(|&block| trees.claim_in(block));
        trees
    }

    pub fn roots(&self, block: Block) -> impl Iterator<Item = Inst> {
        let code = self.function.code(block);
        code.filter(|&inst| self.function[inst].op != Op::Phi && !self.claimed.contains(inst))
    }

    /// The instruction that leaves this value on the stack, if one does.
    pub fn subtree(&self, value: Value) -> Option<Inst> {
        self.function.definition(value).filter(|&inst| self.claimed.contains(inst))
    }

    /// Whether the value is neither read nor known to the user by name.
    pub fn is_unwanted(&self, value: Value) -> bool {
        self.uses[value] == 0 && self.function.source_name(value).is_none()
    }

    /// What an instruction takes from the stack, in the order of pushing. A jump takes the values
    /// for the phis that it leads to.
    pub fn operands(&self, inst: Inst) -> SmallVec<[Value; 4]> {
        let function = self.function;
        let mut operands: SmallVec<_> = function.operands(inst).collect();
        match function[inst].op {
            Op::Call(_) if function.as_symbol(operands[0]).is_some() => _ = operands.remove(0),
            Op::Call(_) => operands.rotate_left(1),
            // Each lane takes them anew.
            _ if function.has_vectors(inst) => operands.clear(),
            Op::Jump => {
                let from = function.block_of(inst);
                operands.extend(self.copies(from, function[from].successors[0]).map(|copy| copy.1));
            }
            _ => {}
        }
        operands
    }

    /// The phis' results along an edge, each with the value that it gets.
    pub fn copies(&self, from: Block, to: Block) -> impl Iterator<Item = (Value, Value)> {
        let (function, index) = (self.function, self.edge_indices.get(&(from, to)).copied());
        let copy = move |phi| Some((function.result(phi), function.operand(phi, index?)));
        function.phis(to).filter_map(copy).filter(|(result, value)| result != value)
    }

    fn claim_in(&mut self, block: Block) {
        let function = self.function;
        let code: Vec<Inst> =
            function.code(block).filter(|&it| function[it].op != Op::Phi).collect();
        self.number(&code);
        // What has not been given its place yet. Nothing with an effect may pass the first kind,
        // and the first kind may not pass the second.
        let with_effect = |wanted: fn(Effect) -> bool| -> Vec<Inst> {
            code.iter().copied().filter(|&inst| wanted(function.effect(inst))).collect()
        };
        let mut fixed = with_effect(|effect| !effect.removable_if_unused());
        let mut sensitive = with_effect(|effect| effect != Effect::None);
        let mut pending = Vec::new();
        for (root_position, &root) in code.iter().enumerate().rev() {
            if !self.claimed.contains(root) {
                pending.extend(self.operands(root));
            }
            while let Some(value) = pending.pop() {
                let Some(inst) = self.candidate(value, block, root_position) else { continue };
                let obstacles = match function.effect(inst) {
                    Effect::None => &mut Vec::new(),
                    effect if effect.removable_if_unused() => &mut fixed,
                    _ => &mut sensitive,
                };
                let position = |inst: Inst| self.places[inst].position;
                let is_placed =
                    |it: &mut Inst| position(*it) >= root_position || self.claimed.contains(*it);
                while obstacles.pop_if(is_placed).is_some() {}
                if obstacles.last().is_none_or(|&last| position(last) <= position(inst)) {
                    self.claimed.insert(inst);
                    pending.extend(self.operands(inst));
                }
            }
        }
    }

    fn number(&mut self, code: &[Inst]) {
        let mut next_assignment: FxHashMap<Value, usize> = FxHashMap::default();
        for (position, &inst) in code.iter().enumerate().rev() {
            let assignments =
                self.function.operands(inst).filter_map(|it| next_assignment.get(&it));
            let deadline = assignments.min().copied().unwrap_or(code.len());
            self.places[inst] = Place { position, deadline };
            let assigned =
                self.function[inst].results().filter(|&it| self.function.is_assignable(it));
            next_assignment.extend(assigned.map(|variable| (variable, position)));
        }
    }

    /// The instruction that gives the value, if only effects could keep it from moving to the root.
    fn candidate(&self, value: Value, block: Block, root_position: usize) -> Option<Inst> {
        let function = self.function;
        let inst = function.definition(value).filter(|_| self.uses[value] == 1)?;
        let can_move = match function[inst].op {
            Op::Phi => false,
            // What lay beneath it on the stack would be gone when `setjmp` returns again.
            Op::Call(_) => {
                !function.attributes.calls_setjmp && function[inst].results().count() == 1
            }
            _ => !function.has_vectors(inst),
        };
        let is_near =
            function.block_of(inst) == block && self.places[inst].deadline >= root_position;
        (can_move && is_near).then_some(inst)
    }
}
