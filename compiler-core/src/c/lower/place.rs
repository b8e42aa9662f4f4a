//! Reading and writing objects: variables, memory, bit-fields and whole structs.

use super::function::Lowerer;
use crate::c::types::{BitField, Type};
use crate::ir::{self, BinaryOp, Flags, Op, Value};
use crate::source::Span;

/// What an lvalue stands for.
#[derive(Clone, Copy)]
pub enum Place {
    Variable(Value),
    Memory(Memory),
}

/// The offset is kept apart, so that `a.b.c` needs one addition.
#[derive(Clone, Copy)]
pub struct Memory {
    pub base: Value,
    pub offset: i64,
    pub bits: Option<BitField>,
    pub is_volatile: bool,
    /// It is reached through a union or a cast, so the same bytes may be used as another type.
    pub is_punned: bool,
}

impl Memory {
    pub fn at(base: Value, ty: Type) -> Memory {
        Memory { base, offset: 0, bits: None, is_volatile: ty.is_volatile(), is_punned: false }
    }

    /// Bytes of no particular type.
    pub fn raw(base: Value, offset: i64) -> Memory {
        Memory { base, offset, bits: None, is_volatile: false, is_punned: true }
    }

    fn displaced(self, bytes: u32) -> Memory {
        Memory { offset: self.offset + i64::from(bytes), ..self }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn address(&mut self, place: Place, span: Span) -> Value {
        match place {
            Place::Memory(memory) => self.builder.offset(memory.base, memory.offset, span),
            Place::Variable(_) => unreachable!("a variable whose address is taken has a slot"),
        }
    }

    /// The value of a struct or union is its address.
    pub(super) fn load(&mut self, place: Place, ty: Type, span: Span) -> Value {
        match place {
            Place::Variable(variable) => variable,
            // The read happens here and just once, whatever becomes of the value.
            Place::Memory(memory) if self.types.is_record(ty) && self.is_volatile(memory, ty) => {
                let (copy, original) = (self.temporary(ty, span), self.address(place, span));
                self.copy_memory(copy, original, self.size(ty), true, span);
                copy
            }
            Place::Memory(_) if !self.types.is_scalar(ty) => self.address(place, span),
            Place::Memory(memory @ Memory { bits: Some(field), .. }) => {
                self.load_bit_field(memory, field, ty, span)
            }
            Place::Memory(memory) => self.load_scalar(memory, self.ir_type(ty), span),
        }
    }

    /// Gives what to use for the value from here on. For a bit-field it is not yet cut to size.
    pub(super) fn store(&mut self, place: Place, value: Value, ty: Type, span: Span) -> Value {
        match place {
            Place::Variable(variable) => {
                self.builder.assign(variable, value, span);
                return variable;
            }
            Place::Memory(memory) if !self.types.is_scalar(ty) => {
                let address = self.address(place, span);
                self.copy_memory(address, value, self.size(ty), self.is_volatile(memory, ty), span);
                return address;
            }
            Place::Memory(memory @ Memory { bits: Some(field), .. }) => {
                self.store_bit_field(memory, field, value, span)
            }
            Place::Memory(memory) => self.store_scalar(memory, value, span),
        }
        value
    }

    fn is_volatile(&self, memory: Memory, ty: Type) -> bool {
        memory.is_volatile || self.types.has_volatile_part(ty)
    }

    pub(super) fn copy_memory(
        &mut self,
        to: Value,
        from: Value,
        size: u64,
        volatile: bool,
        span: Span,
    ) {
        if size > 0 && to != from {
            let size = self.builder.constant(ir::Type::I64, size as i64);
            self.builder.emit(
                Op::CopyMemory,
                Flags { volatile, ..Flags::default() },
                &[to, from, size],
                &[],
                span,
            );
        }
    }

    pub(super) fn load_scalar(&mut self, memory: Memory, ty: ir::Type, span: Span) -> Value {
        let address = self.address(Place::Memory(memory), span);
        self.builder.load(ty, self.access_flags(memory, ty), address, span)
    }

    pub(super) fn store_scalar(&mut self, memory: Memory, value: Value, span: Span) {
        let address = self.address(Place::Memory(memory), span);
        self.builder.store(self.access_flags(memory, self.builder.ty(value)), address, value, span);
    }

    /// A character may be a byte of anything (C17 6.5p7).
    fn access_flags(&self, memory: Memory, ty: ir::Type) -> Flags {
        let is_strict = !self.unit.options.no_strict_aliasing && !self.program.has_aliasing_types;
        let typed = is_strict && !memory.is_punned && memory.bits.is_none() && ty != ir::Type::I8;
        Flags { volatile: memory.is_volatile, typed, ..Flags::default() }
    }

    /// Reads exactly `size` bytes, from 1 to 8, as an unsigned word.
    pub(super) fn load_bytes(&mut self, memory: Memory, size: u32, span: Span) -> Value {
        let mut word = None;
        for (offset, ty) in accesses(size) {
            let part = self.load_scalar(memory.displaced(offset), ty, span);
            let part = self.resize(part, word_type(size), false, span);
            let part = self.shift(BinaryOp::Shl, part, 8 * offset, span);
            word = Some(word.map_or(part, |low| {
                self.builder.binary(BinaryOp::Or, Flags::default(), low, part, span)
            }));
        }
        word.expect("there is a byte")
    }

    pub(super) fn store_bytes(&mut self, memory: Memory, word: Value, size: u32, span: Span) {
        for (offset, ty) in accesses(size) {
            let part = self.shift(BinaryOp::UShr, word, 8 * offset, span);
            let part = self.resize(part, ty, false, span);
            self.store_scalar(memory.displaced(offset), part, span);
        }
    }

    fn load_bit_field(&mut self, memory: Memory, field: BitField, ty: Type, span: Span) -> Value {
        let Some([low_field, high_field]) = split(field) else {
            let word = self.load_bytes(memory, field.bytes.into(), span);
            return self.extract(word, field.shift, field.width, ty, span);
        };
        let low = self.load_bit_field(memory, low_field, Type::UNSIGNED_LONG, span);
        let high = self.load_bit_field(memory.displaced(8), high_field, ty, span);
        let high = self.shift(BinaryOp::Shl, high, low_field.width.into(), span);
        self.builder.binary(BinaryOp::Or, Flags::default(), low, high, span)
    }

    /// Some bits of an integer, as a value of type `ty`.
    pub(super) fn extract(
        &mut self,
        value: Value,
        shift: u8,
        width: u8,
        ty: Type,
        span: Span,
    ) -> Value {
        let word = self.resize(value, word_type(self.builder.ty(value).bytes()), false, span);
        let (shift, width, bits) =
            (u32::from(shift), u32::from(width), self.builder.ty(word).bits());
        let is_signed = self.types.underlying(ty).is_signed();
        let field = if is_signed || shift + width == bits {
            let at_top = self.shift(BinaryOp::Shl, word, bits - shift - width, span);
            self.shift(
                if is_signed { BinaryOp::Shr } else { BinaryOp::UShr },
                at_top,
                bits - width,
                span,
            )
        } else {
            let at_bottom = self.shift(BinaryOp::UShr, word, shift, span);
            self.with_constant(BinaryOp::And, at_bottom, mask(width), span)
        };
        self.resize(field, self.ir_type(ty), is_signed, span)
    }

    fn store_bit_field(&mut self, memory: Memory, field: BitField, value: Value, span: Span) {
        if let Some([low_field, high_field]) = split(field) {
            self.store_bit_field(memory, low_field, value, span);
            let high = self.shift(BinaryOp::UShr, value, low_field.width.into(), span);
            return self.store_bit_field(memory.displaced(8), high_field, high, span);
        }
        let (size, width_mask) = (u32::from(field.bytes), mask(field.width.into()));
        let old = self.load_bytes(memory, size, span);
        let kept = self.with_constant(BinaryOp::And, old, !(width_mask << field.shift), span);
        let placed = match self.builder.function.as_constant(value) {
            Some(bits) => {
                self.builder.constant(word_type(size), (bits & width_mask) << field.shift)
            }
            None => {
                let word = self.resize(value, word_type(size), false, span);
                let cut = self.with_constant(BinaryOp::And, word, width_mask, span);
                self.shift(BinaryOp::Shl, cut, field.shift.into(), span)
            }
        };
        let new = self.builder.binary(BinaryOp::Or, Flags::default(), kept, placed, span);
        self.store_bytes(memory, new, size, span);
    }
}

/// A packed bit-field can touch nine bytes: then it is its first eight, and its last.
fn split(field: BitField) -> Option<[BitField; 2]> {
    let low_width = 64 - field.shift;
    (field.bytes > 8).then(|| {
        [
            BitField { width: low_width, bytes: 8, ..field },
            BitField { shift: 0, width: field.width - low_width, bytes: 1 },
        ]
    })
}

fn mask(width: u32) -> i64 {
    (u64::MAX >> (64 - width)) as i64
}

pub fn word_type(size: u32) -> ir::Type {
    if size > 4 { ir::Type::I64 } else { ir::Type::I32 }
}

/// The fewest accesses that cover `size` bytes, each with its offset.
fn accesses(size: u32) -> impl Iterator<Item = (u32, ir::Type)> {
    let types = [ir::Type::I64, ir::Type::I32, ir::Type::I16, ir::Type::I8].into_iter();
    types.filter(move |ty| size & ty.bytes() != 0).map(move |ty| (size & !(2 * ty.bytes() - 1), ty))
}
