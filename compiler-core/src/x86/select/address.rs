//! Addressing modes: `base + index * scale + displacement`, for memory operands and for `lea`.

use cranelift_entity::EntityRef;

use super::{STACK_ALIGN, Selector};
use crate::ir::{Base, BinaryOp, Linkage, Op, SymbolKind, Type, Value, ValueKind, eval};
use crate::x86::function::FrameSlot;
use crate::x86::inst::{Address, AddressBase, Alu, Opcode};
use crate::x86::registers::{Reg, Size};

impl Selector<'_> {
    /// The addressing mode for a pointer, absorbing as much of its computation as fits.
    pub(super) fn address(&mut self, mut pointer: Value) -> Address {
        let mut displacement = 0;
        if let Some([base, offset]) = self.address_parts(pointer)
            && let Some(bytes) = self.function.as_constant(offset)
            && let Some(bytes) = eval::displace(0, bytes)
        {
            (pointer, displacement) = (base, bytes);
        }
        match self.address_parts(pointer) {
            Some([base, offset]) => self.sum_address(base, offset).plus(displacement),
            None => self.base_address(pointer, false).plus(displacement),
        }
    }

    /// A sum that is needed in a register anyway is not absorbed, which would only keep its parts
    /// alive for longer.
    fn address_parts(&self, pointer: Value) -> Option<[Value; 2]> {
        // A displacement is free even inside a loop.
        let is_displaced = self.function.in_ssa && self.function.match_offset(pointer).is_some();
        let definition =
            if is_displaced { self.function.defined_by(pointer) } else { self.absorbable(pointer) };
        let (Op::Binary(BinaryOp::PtrAdd), sum) = definition? else { return None };
        self.usage.is_only_an_address(pointer).then(|| self.function.operand_array(sum))
    }

    /// `base + offset`
    pub(super) fn sum_address(&mut self, base: Value, offset: Value) -> Address {
        if let Some(bytes) = self.function.as_constant(offset).and_then(|it| eval::displace(0, it))
        {
            return self.base_address(base, false).plus(bytes);
        }
        let (index, scale) = self.scaled(offset).unwrap_or((offset, 1));
        let base = self.base_address(base, true);
        base.indexed(self.register(index), scale)
    }

    /// Takes apart a product by 2, 4 or 8.
    pub(super) fn scaled(&self, value: Value) -> Option<(Value, u8)> {
        let (Op::Binary(op), _) = self.absorbable(value)? else { return None };
        match (op, self.function.match_constant(value, op)?) {
            (BinaryOp::Mul, (index, scale @ (2 | 4 | 8))) => Some((index, scale as u8)),
            (BinaryOp::Shl, (index, count @ 1..=3)) => Some((index, 1 << count)),
            _ => None,
        }
    }

    fn base_address(&mut self, pointer: Value, needs_index: bool) -> Address {
        if let ValueKind::Address { base, offset } = self.function.kind(pointer) {
            match self.object_address(base) {
                Address { base: AddressBase::Got(_), .. } => {}
                Address { base: AddressBase::Symbol(_), .. } if needs_index => {}
                address => return address.plus(offset),
            }
        }
        Address::at(self.register(pointer), 0)
    }

    /// A function from elsewhere may be in a shared library, too far away for `rip`. Data is not:
    /// the linker copies it into the program.
    fn object_address(&self, object: Base) -> Address {
        let base = match object {
            Base::Symbol(symbol) => match &self.assembly.symbols[symbol] {
                data if data.linkage == Linkage::Imported && data.kind == SymbolKind::Function => {
                    AddressBase::Got(symbol)
                }
                _ => AddressBase::Symbol(symbol),
            },
            Base::Slot(slot) => match self.aligned_slots.get(&slot) {
                Some(&reg) => AddressBase::Reg(reg),
                None => AddressBase::Frame(FrameSlot::new(slot.index())),
            },
        };
        Address::new(base, 0)
    }

    pub(super) fn move_address_into(&mut self, to: Reg, object: Base, offset: i32) {
        let address = self.object_address(object);
        if !matches!(address.base, AddressBase::Got(_)) {
            return self.emit(Opcode::Lea, Size::Qword, to, address.plus(offset));
        }
        self.emit(Opcode::Mov, Size::Qword, to, address);
        if offset != 0 {
            self.emit(Opcode::Lea, Size::Qword, to, Address::at(to, offset));
        }
    }

    /// Works out, on entry, the addresses of the slots that are aligned beyond the stack.
    pub(super) fn align_slots(&mut self) {
        for (slot, data) in self.function.slots.iter().filter(|(_, it)| it.align > STACK_ALIGN) {
            let reg = self.temporary(Type::Ptr);
            self.move_address_into(reg, Base::Slot(slot), (data.align - STACK_ALIGN) as i32);
            self.emit(Opcode::Alu(Alu::And), Size::Qword, reg, -i64::from(data.align));
            self.aligned_slots.insert(slot, reg);
        }
    }
}
