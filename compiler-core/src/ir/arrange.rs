//! Renumbers a function's instructions and values in the order of its code. Passes scatter them over
//! their arenas, and once those outgrow the processor's caches, walking a block waits on memory at
//! each step, as does every table that is indexed by them.

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap};

use super::{Function, Inst, Op, Value};

impl Function {
    /// What has been removed stays only if a remark or a binding can still come to it.
    pub fn arrange(&mut self) {
        let (inst_order, value_order) = self.in_use();
        let insts = reorder(&mut self.insts, inst_order);
        let values = reorder(&mut self.values, value_order);

        let renumber_inst = |link: &mut PackedOption<Inst>| {
            *link = link.map(|it| insts[it]).filter(|it| !it.is_reserved_value()).into()
        };
        let renumber_value = |value: &mut Value| *value = values[*value];
        for data in self.insts.values_mut() {
            [&mut data.previous, &mut data.next].into_iter().for_each(renumber_inst);
            data.operands.iter_mut().for_each(renumber_value);
            data.results = data.results.map(|result| result.map(|it| values[it]).into());
            if let Op::Bind(_, value) = &mut data.op {
                renumber_value(value);
            }
        }
        for data in self.values.values_mut() {
            renumber_inst(&mut data.definition);
            data.replacement = data.replacement.map(|it| values[it]).into();
        }
        let ends = self.blocks.values_mut().flat_map(|it| [&mut it.first, &mut it.last]);
        ends.for_each(renumber_inst);
        self.parameters.iter_mut().chain(self.literals.values_mut()).for_each(renumber_value);
        let exact = std::mem::take(&mut self.exact_counters);
        let kept = exact.iter().map(|it| values[it]).filter(|it| !it.is_reserved_value());
        self.exact_counters.extend(kept);
    }

    fn in_use(&self) -> (Vec<Inst>, Vec<Value>) {
        let mut insts: Vec<Inst> =
            self.layout.iter().flat_map(|&block| self.insts(block)).collect();
        let literals = self.values.keys().filter(|&value| self.is_literal(value));
        let results = insts.iter().flat_map(|&inst| self[inst].results());
        let mut pending: Vec<Value> =
            literals.chain(self.parameters.iter().copied()).chain(results).collect();
        pending.extend(insts.iter().flat_map(|&inst| self.named_by(inst)));

        let (mut seen, mut values) = (EntitySet::with_capacity(self.values.len()), Vec::new());
        let mut next = 0;
        while let Some(&value) = pending.get(next) {
            next += 1;
            if seen.insert(value) {
                values.push(value);
                pending.extend(self.values[value].replacement.expand());
                if let Some(removed) =
                    self.written_definition(value).filter(|&it| !self.is_placed(it))
                {
                    insts.push(removed);
                    pending.extend(self.named_by(removed).chain(self[removed].results()));
                }
            }
        }
        (insts, values)
    }

    fn named_by(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let bound = if let Op::Bind(_, value) = self[inst].op { Some(value) } else { None };
        self[inst].operands.iter().copied().chain(bound)
    }
}

/// Keeps just these entries, and gives the new key for each old one: for the rest, the reserved key.
fn reorder<K: EntityRef + ReservedValue, V: Clone>(
    arena: &mut PrimaryMap<K, V>,
    order: Vec<K>,
) -> PrimaryMap<K, K> {
    let mut keys: PrimaryMap<K, K> = arena.keys().map(|_| K::reserved_value()).collect();
    let mut reordered = PrimaryMap::with_capacity(order.len() + order.len() / 4);
    for old in order {
        if keys[old].is_reserved_value() {
            keys[old] = reordered.push(arena[old].clone());
        }
    }
    *arena = reordered;
    keys
}
