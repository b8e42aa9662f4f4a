//! Declarations of automatic variables: their initializers, and variable-length arrays.

use rustc_hash::FxHashMap;

use super::function::Lowerer;
use super::place::{Memory, Place};
use crate::abi::arguments::STACK_ALIGN;
use crate::c::tree::{Element, Expression, Initializer, Local};
use crate::ir::{self, BinaryOp, Flags, Op, Value, VariableKind};
use crate::source::Span;

/// From this many constant elements on, an object is copied from read-only data.
const LEAST_COPIED_ELEMENTS: usize = 16;

impl Lowerer<'_, '_> {
    pub(super) fn declare(&mut self, local: Local, initializer: Option<Initializer>, span: Span) {
        if self.types.is_variable_array(self.program[local].ty) {
            return self.allocate_array(local, span);
        }
        self.local(local);
        self.flow.watch(local);
        if let Some(initializer) = initializer {
            self.initialize(local, initializer, span);
            self.flow.unwatch(local);
        }
    }

    fn allocate_array(&mut self, local: Local, span: Span) {
        let data = &self.program[local];
        let alignment = self.unit.object_alignment(data.ty, data.alignment);
        let mark = self.builder.compute(Op::SaveStack, Flags::default(), ir::Type::Ptr, &[], span);
        self.stack_marks.push(mark);
        let mut size = self.size_value(data.ty, span);
        if alignment > STACK_ALIGN {
            size = self.with_constant(BinaryOp::Add, size, alignment.into(), span);
        }
        let mut address =
            self.builder.compute(Op::Allocate, Flags::default(), ir::Type::Ptr, &[size], span);
        if alignment > STACK_ALIGN {
            address = self.align_up(address, alignment, span);
        }
        let name = &self.unit.tokens.names[data.name];
        let variable =
            self.builder.variable(name, VariableKind::Local, ir::Type::Ptr, self.span(data.extent));
        self.builder.assign(variable, address, span);
        self.locals.insert(local, Place::Memory(Memory::at(variable, data.ty)));
    }

    pub(super) fn initialize(&mut self, local: Local, initializer: Initializer, span: Span) {
        let (data, elements) = (&self.program[local], &self.program[initializer][..]);
        let place = self.local(local);
        let Place::Memory(object) = place else {
            let value = match elements.last().and_then(|element| element.value) {
                Some(value) => self.value(value),
                None => self.builder.constant(self.ir_type(data.ty), 0),
            };
            self.store(place, value, data.ty, span);
            return;
        };
        let size = self.size(data.ty);
        if self.is_worth_copying(elements, size) {
            let pieces = self.unit.pieces(elements);
            let template = self.unit.read_only_literal(
                size,
                self.unit.object_alignment(data.ty, None),
                pieces,
            );
            let template = self.builder.symbol_address(template);
            return self.copy_memory(object.base, template, size, object.is_volatile, span);
        }
        if !self.fills(elements, size) {
            self.zero_memory(object.base, size, span);
        }
        // The value of a range is evaluated once.
        let mut evaluated = FxHashMap::default();
        let is_private = elements.len() == 1 && !data.is_address_taken;
        for element in elements {
            let span = element
                .value
                .filter(|_| elements.len() > 1)
                .map_or(span, |value| self.span(self.program[value].extent));
            let part = Memory {
                offset: element.offset as i64,
                bits: element.bits,
                is_volatile: object.is_volatile || element.ty.is_volatile(),
                // The list of elements does not say which of them lie in unions.
                is_punned: !self.types.is_scalar(self.types.innermost_element(data.ty)),
                ..object
            };
            match element.value {
                Some(value) if self.program.string_bytes(value).is_none() => {
                    let destination = (is_private && element.offset == 0).then_some(object.base);
                    let value = *evaluated
                        .entry(value)
                        .or_insert_with(|| self.value_into(value, destination));
                    self.store(Place::Memory(part), value, element.ty, span);
                }
                string => self.copy_or_clear(part, element, string, span),
            }
        }
    }

    fn copy_or_clear(
        &mut self,
        part: Memory,
        element: &Element,
        string: Option<Expression>,
        span: Span,
    ) {
        let address = self.address(Place::Memory(part), span);
        let Some(bytes) = string.and_then(|string| self.program.string_bytes(string)) else {
            return self.zero_memory(address, element.size(self.types), span);
        };
        let literal = self.unit.string(bytes, 1);
        let literal = self.builder.symbol_address(literal);
        self.copy_memory(
            address,
            literal,
            self.program.written_size(element),
            part.is_volatile,
            span,
        );
    }

    fn zero_memory(&mut self, address: Value, size: u64, span: Span) {
        if size > 0 {
            let size = self.builder.constant(ir::Type::I64, size as i64);
            self.builder.emit(Op::ZeroMemory, Flags::default(), &[address, size], &[], span);
        }
    }

    /// Many constants, which are a good part of the object.
    fn is_worth_copying(&self, elements: &[Element], size: u64) -> bool {
        const MOST_BYTES_PER_ELEMENT: u64 = 32;
        let is_constant = |element: &Element| {
            element.value.is_none_or(|value| self.program[value].constant.is_some())
        };
        elements.len() >= LEAST_COPIED_ELEMENTS
            && size <= MOST_BYTES_PER_ELEMENT * elements.len() as u64
            && elements.iter().all(is_constant)
    }

    /// Whether the elements, one after another, write every byte.
    fn fills(&self, elements: &[Element], size: u64) -> bool {
        let next = |end: u64, element: &Element| {
            (element.offset == end && element.bits.is_none())
                .then(|| end + self.program.written_size(element))
        };
        elements.iter().try_fold(0, next) == Some(size)
    }
}
