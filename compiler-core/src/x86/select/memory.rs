//! Loads, stores, copies of whole objects, and stack space taken at run time.

use super::arithmetic::alu_of;
use super::{Selector, size_of};
use crate::ir::{Conversion, Op, Type, Value};
use crate::x86::inst::{Address, AddressBase, Alu, Opcode, Operand};
use crate::x86::registers::{Class, RAX, RCX, RDI, RSI, RSP, Reg, Size};

/// Up to this many bytes, a run of moves beats the start-up cost of `rep`.
const MAX_UNROLLED_BYTES: u64 = 256;

impl Selector<'_> {
    pub(super) fn load(&mut self, to: Reg, ty: Type, pointer: Value) {
        let address = self.address(pointer);
        match self.load_extensions.get(&self.function.result(self.root)) {
            Some(Conversion::SignExtend) => {
                let sizes = [Size::Dword, size_of(ty)];
                self.emit_all(Opcode::SignExtend, sizes, &[to.into(), address.into()]);
            }
            _ => self.emit(Opcode::Mov, size_of(ty), to, address),
        }
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value) {
        let size = self.size(value);
        let (opcode, value) = match self.update_in_place(pointer, value) {
            Some((alu, operand)) => (Opcode::Alu(alu), operand),
            None => (Opcode::Mov, value),
        };
        let source = match self
            .function
            .as_constant(value)
            .map(|bits| Type::integer(size.bytes()).wrap(bits))
        {
            Some(bits) if i32::try_from(bits).is_ok() => Operand::Immediate(bits),
            _ => self.register(value).into(),
        };
        let address = self.address(pointer);
        self.emit(opcode, size, address, source);
    }

    /// Matches `*p = *p op x`, also where a narrow `*p` is widened for the operation.
    fn update_in_place(&self, pointer: Value, value: Value) -> Option<(Alu, Value)> {
        let through = |value, conversions: &[Conversion]| match self.absorbable_alone(value) {
            Some((Op::Convert(it), inst)) if conversions.contains(&it) => {
                self.function.operand(inst, 0)
            }
            _ => value,
        };
        let (Op::Binary(op), inst) =
            self.absorbable_alone(through(value, &[Conversion::Truncate]))?
        else {
            return None;
        };
        let is_old_value = |operand| {
            let loaded = through(operand, &[Conversion::SignExtend, Conversion::ZeroExtend]);
            self.absorbable_load(loaded) == Some(pointer)
                && self.function.ty(loaded) == self.function.ty(value)
        };
        let other = match self.function.operand_array(inst) {
            [left, right] if is_old_value(left) => right,
            [left, right] if is_old_value(right) && op.is_commutative() => left,
            _ => return None,
        };
        Some((alu_of(op).filter(|_| !self.function[self.root].flags.volatile)?, other))
    }

    /// `CopyMemory` or `ZeroMemory`.
    pub(super) fn block_operation(&mut self) {
        let operands: Vec<Value> = self.function.operands(self.root).collect();
        let (&size, pointers) = operands.split_last().expect("both have a size");
        let size = self.function.as_constant(size).expect("the size is a constant") as u64;
        let to = self.address(pointers[0]);
        let from = pointers.get(1).map(|&pointer| self.address(pointer));
        self.fill(to, from, size);
    }

    /// Copies bytes, or zeroes them if there is no source.
    pub(super) fn fill(&mut self, to: Address, from: Option<Address>, bytes: u64) {
        if bytes > MAX_UNROLLED_BYTES {
            return self.fill_by_repeating(to, from, bytes);
        }
        let mut zeros = None;
        let mut done = 0;
        while done < bytes as u32 {
            let size = Size::of_bytes((bytes as u32 - done).min(16));
            let class = if size == Size::Xmm { Class::Sse } else { Class::General };
            let source: Operand = match from {
                Some(from) => {
                    let part = self.machine.new_register(class, size);
                    self.emit(Opcode::Mov, size, part, from.plus(done as i32));
                    part.into()
                }
                None if size == Size::Xmm => Operand::Reg(*zeros.get_or_insert_with(|| {
                    let zeros = self.machine.new_register(class, size);
                    self.emit_one(Opcode::Clear, size, zeros);
                    zeros
                })),
                None => 0.into(),
            };
            self.emit(Opcode::Mov, size, to.plus(done as i32), source);
            done += size.bytes();
        }
    }

    fn fill_by_repeating(&mut self, to: Address, from: Option<Address>, bytes: u64) {
        let unit = if bytes.is_multiple_of(8) { Size::Qword } else { Size::Byte };
        self.emit(Opcode::Lea, Size::Qword, RDI, to);
        match from {
            Some(from) => self.emit(Opcode::Lea, Size::Qword, RSI, from),
            None => self.emit_one(Opcode::Clear, Size::Qword, RAX),
        }
        self.emit(Opcode::Mov, Size::Qword, RCX, (bytes / u64::from(unit.bytes())) as i64);
        self.emit_all(
            if from.is_some() { Opcode::RepMovs } else { Opcode::RepStos },
            [unit; 2],
            &[],
        );
    }

    pub(super) fn allocate(&mut self, to: Reg, bytes: Value) {
        let rounded = self.temporary(Type::I64);
        self.move_into(rounded, bytes);
        self.emit(Opcode::Alu(Alu::Add), Size::Qword, rounded, 15);
        self.emit(Opcode::Alu(Alu::And), Size::Qword, rounded, -16);
        self.emit(Opcode::Alu(Alu::Sub), Size::Qword, RSP, rounded);
        self.emit(Opcode::Lea, Size::Qword, to, Address::new(AddressBase::AboveOutgoing, 0));
    }
}
