//! Bindings, which say what value a source variable has, and the values that only they still name.

use super::{Flags, Function, Inst, Op, Origin, Type, Value, ValueKind, Variable};

impl Function {
    /// A bound value is worked out again through at most this many removed instructions in a row.
    pub const MAX_REMOVED_DEPTH: u32 = 4;

    /// Notes that from just before `place` on, the variable has this value.
    pub fn bind_before(
        &mut self,
        place: Inst,
        variable: Variable,
        value: Value,
        origin: Origin,
    ) -> Inst {
        let binding = self.new_inst(Op::Bind(variable, value), &[], &[], origin);
        self.insert_before(place, binding);
        binding
    }

    /// Has a binding count as a use, for dead code and for register allocation.
    pub fn keep_alive(&mut self, binding: Inst) {
        self.set_flags(binding, Flags { volatile: true, ..Flags::default() });
    }

    /// The value that an instruction keeps alive, if it is such a binding.
    pub fn kept_by(&self, inst: Inst) -> Option<Value> {
        match self[inst].op {
            Op::Bind(_, value) if self[inst].flags.volatile => Some(self.resolve(value)),
            _ => None,
        }
    }

    /// The instruction that gave a value, if it depends only on its operands and is in no block.
    pub fn removed_expression(&self, value: Value) -> Option<Inst> {
        let is_pure = |op: Op| op.is_expression() || op == Op::Copy;
        self.written_definition(value).filter(|&it| !self.is_placed(it) && is_pure(self[it].op))
    }

    /// A value for a binding to name, which no code computes.
    pub fn unplaced(&mut self, op: Op, ty: Type, operands: &[Value], origin: Origin) -> Value {
        let value = self.new_value(ty, ValueKind::Temporary(0));
        self.new_inst(op, operands, &[value], origin);
        value
    }
}
