//! Operators and conversions on values.

use super::function::Lowerer;
use crate::c::operator::{BinaryOperator, UnaryOperator};
use crate::c::types::{Length, Type, TypeKind};
use crate::ir::{self, BinaryOp, Condition, Conversion, Flags, Op, Value};
use crate::source::Span;

impl Lowerer<'_, '_> {
    pub(super) fn unary(
        &mut self,
        operator: UnaryOperator,
        operand: Value,
        ty: Type,
        span: Span,
    ) -> Value {
        match operator.in_ir(ty) {
            Some(op) => {
                let unchecked = operator == UnaryOperator::Negate && self.overflow_is_undefined(ty);
                self.builder.unary(op, Flags { unchecked, ..Flags::default() }, operand, span)
            }
            None => self.compare_with_zero(true, operand, ir::Type::I32, span),
        }
    }

    /// An operator on operands that the checker has converted, with their types.
    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        left: (Value, Type),
        right: (Value, Type),
        span: Span,
    ) -> Value {
        use BinaryOperator::{Add, Multiply, Subtract};
        let ((first, ty), (second, _)) = (left, right);
        match (operator, self.types.pointee(left.1), self.types.pointee(right.1)) {
            (Subtract, Some(target), Some(_)) => {
                return self.pointer_difference(first, second, target, span);
            }
            (_, Some(target), None) => {
                return self.move_pointer(first, second, target, operator == Subtract, span);
            }
            (_, None, Some(target)) => {
                return self.move_pointer(second, first, target, false, span);
            }
            _ => {}
        }
        match operator.in_ir(ty) {
            Op::Binary(op) => {
                let may_overflow = matches!(operator, Add | Subtract | Multiply);
                let unchecked = op.is_division() || may_overflow && self.overflow_is_undefined(ty);
                self.builder.binary(
                    op,
                    Flags { unchecked, ..Flags::default() },
                    first,
                    second,
                    span,
                )
            }
            comparison => self.builder.compute(
                comparison,
                Flags::default(),
                ir::Type::I32,
                &[first, second],
                span,
            ),
        }
    }

    fn overflow_is_undefined(&self, ty: Type) -> bool {
        ty.is_signed() && !self.unit.options.wraps
    }

    fn move_pointer(
        &mut self,
        pointer: Value,
        count: Value,
        target: Type,
        is_backwards: bool,
        span: Span,
    ) -> Value {
        let stride = self.size_value(target, span);
        let constant = |value| self.builder.function.as_constant(value);
        let mut bytes = match (constant(count), constant(stride)) {
            (Some(count), Some(stride)) => {
                return self.builder.offset(
                    pointer,
                    count.wrapping_mul(if is_backwards { -stride } else { stride }),
                    span,
                );
            }
            (_, Some(1)) => count,
            _ => self.binary(
                BinaryOperator::Multiply,
                (count, Type::LONG),
                (stride, Type::LONG),
                span,
            ),
        };
        if is_backwards {
            bytes = self.unary(UnaryOperator::Negate, bytes, Type::LONG, span);
        }
        self.builder.binary(BinaryOp::PtrAdd, Flags::default(), pointer, bytes, span)
    }

    fn pointer_difference(&mut self, left: Value, right: Value, target: Type, span: Span) -> Value {
        let [left, right] =
            [left, right].map(|pointer| self.resize(pointer, ir::Type::I64, false, span));
        let bytes = self.builder.binary(BinaryOp::Sub, Flags::default(), left, right, span);
        let stride = self.size_value(target, span);
        match self.builder.function.as_constant(stride) {
            // The division is exact, so a shift does it.
            Some(stride) if stride.count_ones() == 1 => {
                self.shift(BinaryOp::Shr, bytes, stride.ilog2(), span)
            }
            _ => {
                self.binary(BinaryOperator::Divide, (bytes, Type::LONG), (stride, Type::LONG), span)
            }
        }
    }

    /// The size of a type, which for a variable-length array is computed.
    pub(super) fn size_value(&mut self, ty: Type, span: Span) -> Value {
        let (element, length) = match (self.types.size(ty), self.types.kind(ty)) {
            (None, TypeKind::Array(element, Length::Variable(length))) => {
                let place = self.local(length);
                (element, self.load(place, Type::LONG, span))
            }
            (None, TypeKind::Array(element, Length::Fixed(length))) => {
                (element, self.builder.constant(ir::Type::I64, length as i64))
            }
            _ => return self.builder.constant(ir::Type::I64, self.size(ty) as i64),
        };
        let element_size = self.size_value(element, span);
        self.builder.binary(BinaryOp::Mul, Flags::default(), length, element_size, span)
    }

    pub(super) fn convert(&mut self, value: Value, from: Type, to: Type, span: Span) -> Value {
        let (from, to) = (self.types.underlying(from), self.types.underlying(to));
        let (source, target) = (from.in_ir(), to.in_ir());
        let is_huge = |ty: Type| ty.in_ir() == ir::Type::I64 && !ty.is_signed();
        // The IR converts floats only to and from signed words, so one is picked that has every
        // value.
        let carrier = |ty: Type| {
            if *ty.range().end() > i32::MAX.into() { ir::Type::I64 } else { ir::Type::I32 }
        };
        match (source.is_float(), target.is_float()) {
            _ if from == to => value,
            _ if to == Type::BOOL => self.compare_with_zero(false, value, target, span),
            (false, false) => self.resize(value, target, from.is_signed(), span),
            (true, true) if source == target => value,
            (true, true) => self.builder.convert(Conversion::FloatToFloat, target, value, span),
            (false, true) if is_huge(from) => self.unsigned_to_float(value, target, span),
            (false, true) => {
                let word = self.resize(value, carrier(from), from.is_signed(), span);
                self.builder.convert(Conversion::IntToFloat, target, word, span)
            }
            (true, false) if is_huge(to) => self.float_to_unsigned(value, span),
            (true, false) => {
                let word = self.builder.convert(Conversion::FloatToInt, carrier(to), value, span);
                self.resize(word, target, true, span)
            }
        }
    }

    /// From 2^63 up it converts half the number, keeping the lowest bit so that it rounds alike.
    fn unsigned_to_float(&mut self, value: Value, ty: ir::Type, span: Span) -> Value {
        let zero = self.builder.constant(ir::Type::I64, 0);
        let is_large = self.builder.compare(Condition::Lt, ir::Type::I32, value, zero, span);
        self.choose(is_large, ty, span, |this, is_large| {
            if !is_large {
                return this.builder.convert(Conversion::IntToFloat, ty, value, span);
            }
            let (half, lowest) = (
                this.shift(BinaryOp::UShr, value, 1, span),
                this.with_constant(BinaryOp::And, value, 1, span),
            );
            let half = this.builder.binary(BinaryOp::Or, Flags::default(), half, lowest, span);
            let half = this.builder.convert(Conversion::IntToFloat, ty, half, span);
            this.builder.binary(BinaryOp::FAdd, Flags::default(), half, half, span)
        })
    }

    /// From 2^63 up it takes that much off first, and puts it back as the top bit.
    fn float_to_unsigned(&mut self, value: Value, span: Span) -> Value {
        let ty = self.builder.ty(value);
        let limit = self.builder.constant(ty, ty.float_bits(-(i64::MIN as f64)));
        let is_large = self.builder.compare(Condition::FGe, ir::Type::I32, value, limit, span);
        self.choose(is_large, ir::Type::I64, span, |this, is_large| {
            if !is_large {
                return this.builder.convert(Conversion::FloatToInt, ir::Type::I64, value, span);
            }
            let rest = this.builder.binary(BinaryOp::FSub, Flags::default(), value, limit, span);
            let rest = this.builder.convert(Conversion::FloatToInt, ir::Type::I64, rest, span);
            this.with_constant(BinaryOp::Xor, rest, i64::MIN, span)
        })
    }

    /// Changes the width of an integer, or turns an integer into a pointer or back.
    pub(super) fn resize(
        &mut self,
        value: Value,
        to: ir::Type,
        is_signed: bool,
        span: Span,
    ) -> Value {
        let from = self.builder.ty(value);
        let conversion = match from.bytes().cmp(&to.bytes()) {
            _ if from == to => return value,
            std::cmp::Ordering::Equal => Conversion::Bitcast,
            _ if from == ir::Type::Ptr || to == ir::Type::Ptr => {
                let integer = self.resize(value, ir::Type::I64, is_signed, span);
                return self.resize(integer, to, is_signed, span);
            }
            std::cmp::Ordering::Greater => Conversion::Truncate,
            std::cmp::Ordering::Less if is_signed => Conversion::SignExtend,
            std::cmp::Ordering::Less => Conversion::ZeroExtend,
        };
        match self.builder.function.as_constant(value) {
            Some(bits) => self.builder.constant(to, ir::eval::convert(conversion, from, to, bits)),
            None => self.builder.convert(conversion, to, value, span),
        }
    }

    /// 1 or 0, of type `result`.
    pub(super) fn compare_with_zero(
        &mut self,
        is_equal: bool,
        value: Value,
        result: ir::Type,
        span: Span,
    ) -> Value {
        let ty = self.builder.ty(value);
        let conditions = if ty.is_float() {
            [Condition::FNe, Condition::FEq]
        } else {
            [Condition::Ne, Condition::Eq]
        };
        let zero = self.builder.constant(ty, 0);
        self.builder.compare(conditions[usize::from(is_equal)], result, value, zero, span)
    }

    pub(super) fn with_constant(
        &mut self,
        op: BinaryOp,
        value: Value,
        constant: i64,
        span: Span,
    ) -> Value {
        let constant = self.builder.constant(self.builder.ty(value), constant);
        self.builder.binary(op, Flags::default(), value, constant, span)
    }

    pub(super) fn shift(&mut self, op: BinaryOp, value: Value, count: u32, span: Span) -> Value {
        if count == 0 { value } else { self.with_constant(op, value, count.into(), span) }
    }
}
