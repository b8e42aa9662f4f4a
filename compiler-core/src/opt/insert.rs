//! How a pass adds instructions. Each goes just before `place` and has its origin, and the next
//! remark shows it.

use smallvec::SmallVec;

use super::editor::Editor;
use crate::ir::{BinaryOp, Block, Inst, Op, Type, Value, ValueKind, eval};

impl Editor<'_> {
    /// Computes a value. Constants are folded.
    pub fn insert(&mut self, place: Inst, op: Op, ty: Type, operands: &[Value]) -> Value {
        if let Some(bits) = self.evaluate(op, ty, operands) {
            return self.constant(ty, bits);
        }
        let result = self.new_temporary(ty);
        self.insert_into(place, op, operands, &[result]);
        result
    }

    pub fn insert_into(
        &mut self,
        place: Inst,
        op: Op,
        operands: &[Value],
        results: &[Value],
    ) -> Inst {
        let origin = self[place].origin;
        let inst = self.new_inst(op, operands, results, origin);
        self.insert_before(place, inst);
        self.inserted.push(inst);
        inst
    }

    pub fn insert_binary(&mut self, place: Inst, op: BinaryOp, left: Value, right: Value) -> Value {
        use BinaryOp::{Add, Mul, PtrAdd, Shl, Shr, Sub, UDiv, UShr};
        match (op, self.as_constant(right)) {
            (Add | Sub | PtrAdd | Shl | Shr | UShr, Some(0)) | (Mul | UDiv, Some(1)) => left,
            _ => self.insert(place, Op::Binary(op), self.ty(left), &[left, right]),
        }
    }

    /// `left op right`
    pub fn insert_with_constant(
        &mut self,
        place: Inst,
        op: BinaryOp,
        left: Value,
        right: i64,
    ) -> Value {
        let ty = if op == BinaryOp::PtrAdd { Type::I64 } else { self.ty(left) };
        let right = self.constant(ty, right);
        self.insert_binary(place, op, left, right)
    }

    /// `value + offset`, for a pointer too. A known address stays a known address.
    pub fn insert_offset(&mut self, place: Inst, value: Value, bytes: i64) -> Value {
        match self.kind(value) {
            ValueKind::Address { base, offset }
                if let Some(sum) = eval::displace(offset, bytes) =>
            {
                self.address(base, sum)
            }
            _ if self.ty(value) == Type::Ptr => {
                self.insert_with_constant(place, BinaryOp::PtrAdd, value, bytes)
            }
            _ => self.insert_with_constant(place, BinaryOp::Add, value, bytes),
        }
    }

    /// Another instruction like `model`, with its origin, other operands and new results.
    pub fn insert_copy(&mut self, place: Inst, model: Inst, operands: &[Value]) -> Inst {
        let types: SmallVec<[Type; 2]> =
            self[model].results().map(|result| self.ty(result)).collect();
        let results: SmallVec<[Value; 2]> =
            types.into_iter().map(|ty| self.new_temporary(ty)).collect();
        let (op, flags, origin) = (self[model].op, self[model].flags, self[model].origin);
        let inst = self.insert_into(place, op, operands, &results);
        self.set_flags(inst, flags);
        self.set_origin(inst, origin);
        inst
    }

    pub fn insert_phi(&mut self, block: Block, operands: &[Value], result: Value) {
        self.insert_into(self.after_phis(block), Op::Phi, operands, &[result]);
    }

    /// The result of an operation, if its operands are all constants.
    pub fn evaluate(&self, op: Op, ty: Type, operands: &[Value]) -> Option<i64> {
        let mut constants = [0; 3];
        for (constant, &operand) in constants.iter_mut().zip(operands) {
            *constant = self.as_constant(operand)?;
        }
        eval::fold(op, ty, self.ty(*operands.first()?), constants.get(..operands.len())?)
    }
}
