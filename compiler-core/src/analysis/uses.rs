//! Who uses each value. Bindings are not uses.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{Function, Inst, Value};

pub fn use_counts(function: &Function) -> SecondaryMap<Value, u32> {
    let mut counts = SecondaryMap::with_capacity(function.values.len());
    for inst in function.all_code() {
        function.operands(inst).for_each(|operand| counts[operand] += 1);
    }
    counts
}

/// The instructions that use each value, once for each use, in one flat list.
pub struct Users {
    starts: Vec<u32>,
    users: Vec<Inst>,
}

impl Users {
    pub fn new(function: &Function) -> Self {
        let counts = use_counts(function);
        let mut total = 0;
        // Each entry starts at the end of its range, and counts down as the range is filled.
        let ends = function.values.keys().map(|value| {
            total += counts[value];
            total
        });
        let mut starts: Vec<u32> = ends.collect();
        starts.push(total);
        let mut users = vec![Inst::new(0); total as usize];
        for inst in function.all_code() {
            for operand in function.operands(inst) {
                starts[operand.index()] -= 1;
                users[starts[operand.index()] as usize] = inst;
            }
        }
        Users { starts, users }
    }

    /// Empty for a value that is newer than this list.
    pub fn of(&self, value: Value) -> &[Inst] {
        match self.starts.get(value.index()..value.index() + 2) {
            Some(&[start, end]) => &self.users[start as usize..end as usize],
            _ => &[],
        }
    }
}
