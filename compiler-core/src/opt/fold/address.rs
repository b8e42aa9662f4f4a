//! Rules for addresses. They move every constant part to the very end, where it costs nothing as
//! an instruction's displacement, and where `a[i]` and `a[i + 1]` come to share all the rest.

use super::{Found, Rules};
use crate::ir::BinaryOp::{Mul, PtrAdd};
use crate::ir::{Conversion, Op, Type, Value, ValueKind, eval};

impl Rules<'_, '_> {
    pub(super) fn address(&mut self, base: Value, offset: Value) -> Found {
        const LAST: &str = "the constant part of an address can be added last, for free";
        let inner = self.editor.match_offset(base);
        let Some(bytes) = self.editor.as_constant(offset) else {
            // A pointer that has a name of its own is being kept in a register anyway.
            let (base, offset, bytes) = match inner
                .filter(|_| self.editor.source_name(base).is_none())
            {
                Some((base, bytes)) => (base, offset, bytes),
                None => self.split_index(offset).map(|(offset, bytes)| (base, offset, bytes))?,
            };
            let moved = self.make_binary(PtrAdd, base, offset);
            return Some((self.make_with(PtrAdd, moved, bytes), LAST));
        };
        if bytes == 0 {
            return Some((base, "adding 0 changes nothing"));
        }
        if let ValueKind::Address { base, offset } = self.editor.kind(base) {
            let address = self.editor.address(base, eval::displace(offset, bytes)?);
            return Some((address, "the address is at a fixed place in a known object"));
        }
        let (base, earlier) = inner?;
        let law = "two steps by a constant can be taken as one";
        Some((self.make_with(PtrAdd, base, earlier.wrapping_add(bytes)), law))
    }

    /// Takes `(i + c) * size` apart into `i * size`, which it computes, and `c * size`. The sum
    /// may be widened first, if it cannot overflow.
    fn split_index(&mut self, offset: Value) -> Option<(Value, i64)> {
        let (index, size) = self.editor.match_constant(offset, Mul).unwrap_or((offset, 1));
        let widen = Op::Convert(Conversion::SignExtend);
        let narrow = self.editor.match_op(index, widen).map(|[narrow]| narrow);
        let sum = narrow.unwrap_or(index);
        let (mut index, step) = self.editor.match_offset(sum)?;
        let bytes = eval::displace(0, step.checked_mul(size)?)?;
        if self.editor.source_name(sum).is_some()
            || narrow.is_some() && !self.editor.is_unchecked(sum)
        {
            return None;
        }
        if narrow.is_some() {
            index = self.editor.insert(self.inst, widen, Type::I64, &[index]);
        }
        let scaled = if size == 1 { index } else { self.make_with(Mul, index, size) };
        Some((scaled, bytes.into()))
    }
}
