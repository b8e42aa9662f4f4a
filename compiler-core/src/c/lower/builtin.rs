//! The builtins that become instructions, `va_arg` above all (AMD64 psABI 3.5.7).

use cranelift_entity::EntityList;

use super::call::{Route, part_type};
use super::function::Lowerer;
use super::place::{Memory, Place};
use crate::abi::aggregate::{Eightbyte, va_list};
use crate::c::tree::{Builtin, Expression, ExpressionData};
use crate::c::types::Type;
use crate::ir::{self, BinaryOp, Condition, Conversion, Flags, Op, Value};
use crate::source::Span;

/// One of the two files of registers that a variadic function has saved.
struct RegisterFile {
    /// The field of the `va_list` that has the offset of the next one.
    field: i64,
    stride: u32,
    end: u32,
}

/// The general registers, then the vector ones.
const FILES: [RegisterFile; 2] = [
    RegisterFile { field: va_list::GENERAL_OFFSET, stride: 8, end: va_list::GENERAL_END },
    RegisterFile { field: va_list::VECTOR_OFFSET, stride: 16, end: va_list::VECTOR_END },
];

impl Lowerer<'_, '_> {
    #[inline(never)]
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: EntityList<Expression>,
        data: &ExpressionData,
    ) -> Option<Value> {
        let arguments = arguments.as_slice(&self.program.expression_lists);
        let values: Vec<Value> = arguments.iter().map(|&argument| self.value(argument)).collect();
        let (span, flags) = (self.span(data.extent), Flags::default());
        match builtin {
            Builtin::VaStart => _ = self.builder.emit(Op::VaStart, flags, &values, &[], span),
            Builtin::VaCopy => self.copy_memory(values[0], values[1], va_list::SIZE, false, span),
            Builtin::Unreachable => self.builder.unreachable(span),
            Builtin::VaArg => return Some(self.va_arg(values[0], data)),
            Builtin::Alloca => {
                return Some(self.builder.compute(
                    Op::Allocate,
                    flags,
                    ir::Type::Ptr,
                    &values,
                    span,
                ));
            }
            Builtin::Unary(op) => return Some(self.builder.unary(op, flags, values[0], span)),
            Builtin::Popcount => return Some(self.popcount(values[0], span)),
            Builtin::FloatBits => {
                return Some(self.builder.convert(
                    Conversion::Bitcast,
                    data.ty.in_ir(),
                    values[0],
                    span,
                ));
            }
        }
        None
    }

    /// Takes the next argument from the saved registers if all its parts are there, and otherwise
    /// from the stack.
    fn va_arg(&mut self, list: Value, data: &ExpressionData) -> Value {
        let (ty, span) = (data.ty, self.span(data.extent));
        let parts = match self.route(ty, data.extent) {
            Route::Scalar(word) => {
                vec![Eightbyte { offset: 0, size: word.bytes(), is_float: word.is_float() }]
            }
            Route::Registers(parts) if parts.is_empty() => return self.temporary(ty, span),
            Route::Registers(parts) => parts.to_vec(),
            Route::Memory(_) => return self.next_on_stack(list, ty, span),
        };
        let mut fits = None;
        for (file, is_float) in FILES.iter().zip([false, true]) {
            let needed = parts.iter().filter(|part| part.is_float == is_float).count() as u32;
            if needed > 0 {
                let offset = self.load_scalar(Memory::raw(list, file.field), ir::Type::I32, span);
                let last =
                    self.builder.constant(ir::Type::I32, (file.end - needed * file.stride).into());
                let has_room =
                    self.builder.compare(Condition::ULe, ir::Type::I32, offset, last, span);
                fits = Some(fits.map_or(has_room, |fits| {
                    self.builder.binary(BinaryOp::And, Flags::default(), fits, has_room, span)
                }));
            }
        }
        let address =
            self.choose(fits.expect("there is a part"), ir::Type::Ptr, span, |this, fits| {
                if !fits {
                    return this.next_on_stack(list, ty, span);
                }
                if this.types.is_scalar(ty) {
                    return this.next_in_registers(list, parts[0], span);
                }
                // The parts of a struct are not side by side in the save area.
                let copy = this.temporary(ty, span);
                for &part in &parts {
                    let saved = this.next_in_registers(list, part, span);
                    let value = this.load_scalar(Memory::raw(saved, 0), part_type(part), span);
                    this.store_parts(copy, &[part], &[value], span);
                }
                copy
            });
        self.load(Place::Memory(Memory::raw(address, 0)), ty, span)
    }

    fn next_in_registers(&mut self, list: Value, part: Eightbyte, span: Span) -> Value {
        let file = &FILES[usize::from(part.is_float)];
        let offset = self.load_scalar(Memory::raw(list, file.field), ir::Type::I32, span);
        let next = self.with_constant(BinaryOp::Add, offset, file.stride.into(), span);
        self.store_scalar(Memory::raw(list, file.field), next, span);
        let area = self.load_scalar(Memory::raw(list, va_list::SAVE_AREA), ir::Type::Ptr, span);
        let offset = self.resize(offset, ir::Type::I64, false, span);
        self.builder.binary(BinaryOp::PtrAdd, Flags::default(), area, offset, span)
    }

    fn next_on_stack(&mut self, list: Value, ty: Type, span: Span) -> Value {
        let field = Memory::raw(list, va_list::STACK_AREA);
        let mut address = self.load_scalar(field, ir::Type::Ptr, span);
        if self.types.alignment(ty) > 8 {
            address = self.align_up(address, self.types.alignment(ty), span);
        }
        let next = self.builder.offset(address, self.size(ty).next_multiple_of(8) as i64, span);
        self.store_scalar(field, next, span);
        address
    }

    pub(super) fn align_up(&mut self, address: Value, alignment: u32, span: Span) -> Value {
        let bits = self.resize(address, ir::Type::I64, false, span);
        let negated = self.builder.unary(ir::UnaryOp::Neg, Flags::default(), bits, span);
        let padding = self.with_constant(BinaryOp::And, negated, i64::from(alignment) - 1, span);
        self.builder.binary(BinaryOp::PtrAdd, Flags::default(), address, padding, span)
    }

    /// Baseline x86-64 has no instruction for it. Adds neighbouring bits, then pairs, then nibbles,
    /// and lets a multiplication add up the bytes.
    fn popcount(&mut self, mut value: Value, span: Span) -> Value {
        for (width, mask) in
            [(1, 0x5555_5555_5555_5555), (2, 0x3333_3333_3333_3333), (4, 0x0F0F_0F0F_0F0F_0F0F)]
        {
            let shifted = self.shift(BinaryOp::UShr, value, width, span);
            let [low, high] =
                [value, shifted].map(|half| self.with_constant(BinaryOp::And, half, mask, span));
            value = self.builder.binary(BinaryOp::Add, Flags::default(), low, high, span);
        }
        let sums = self.with_constant(BinaryOp::Mul, value, 0x0101_0101_0101_0101, span);
        self.shift(BinaryOp::UShr, sums, self.builder.ty(value).bits() - 8, span)
    }
}
