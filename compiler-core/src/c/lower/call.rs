//! Calls and returns. Structs are taken apart here as the ABI says, so the IR sees only scalars
//! and blocks of memory.

use smallvec::{SmallVec, smallvec};

use super::function::Lowerer;
use super::place::{Memory, word_type};
use crate::abi::aggregate::{ArgumentRegisters, Eightbyte, Passing};
use crate::c::token::Extent;
use crate::c::tree::{Definition, Expression, ExpressionKind as Kind, Global};
use crate::c::types::Type;
use crate::ir::{self, Parameter, Signature, Value};
use crate::source::Span;

/// How a value crosses a call.
pub enum Route {
    /// An integer narrower than `int` is extended to it.
    Scalar(ir::Type),
    /// A struct in up to two registers. `void` takes none.
    Registers(SmallVec<[Eightbyte; 2]>),
    /// A result in memory goes to an address that the caller passes first, and gets back.
    Memory(Parameter),
}

impl Route {
    /// For the route of a result: the address of one in memory takes the first.
    pub fn registers_for_arguments(&self) -> ArgumentRegisters {
        let mut registers = ArgumentRegisters::default();
        if let Route::Memory(_) = self {
            registers.take([false]);
        }
        registers
    }

    pub fn result_types(&self) -> SmallVec<[ir::Type; 2]> {
        match self {
            Route::Scalar(ty) => smallvec![*ty],
            Route::Registers(parts) => parts.iter().copied().map(part_type).collect(),
            Route::Memory(_) => smallvec![ir::Type::Ptr],
        }
    }
}

pub fn part_type(part: Eightbyte) -> ir::Type {
    match (part.is_float, part.size) {
        (true, 8) => ir::Type::F64,
        (true, _) => ir::Type::F32,
        (false, size) => word_type(size),
    }
}

/// A call whose arguments have been evaluated.
pub struct Call {
    expression: Expression,
    callee: Value,
    arguments: SmallVec<[Value; 6]>,
    /// Where a struct result may be built in place.
    destination: Option<Value>,
}

impl Lowerer<'_, '_> {
    pub(super) fn start_call(
        &mut self,
        expression: Expression,
        destination: Option<Value>,
    ) -> Call {
        let callee = self.value(self.call_operands(expression).0);
        self.prepare_call(expression, callee, destination)
    }

    /// Evaluates the arguments from right to left, as gcc does.
    pub(super) fn prepare_call(
        &mut self,
        expression: Expression,
        callee: Value,
        destination: Option<Value>,
    ) -> Call {
        let written = self.call_operands(expression).1;
        let mut arguments: SmallVec<_> =
            written.iter().rev().map(|&argument| self.value(argument)).collect();
        arguments.reverse();
        Call { expression, callee, arguments, destination }
    }

    #[inline(never)]
    pub(super) fn finish_call(&mut self, call: Call) -> Option<Value> {
        let program = self.program;
        let (data, (callee, written)) =
            (&program[call.expression], self.call_operands(call.expression));
        let span = self.span(data.extent);
        let prototype = self
            .types
            .pointee(program[callee].ty)
            .and_then(|function| self.types.signature(function))?;
        let function = program.direct_callee(callee);

        let result_route = self.route(data.ty, data.extent);
        let mut registers = result_route.registers_for_arguments();
        let result_address = self
            .types
            .is_record(data.ty)
            .then(|| call.destination.unwrap_or_else(|| self.temporary(data.ty, span)));
        let mut passed = SmallVec::<[(Parameter, Value); 8]>::new();
        if let (Route::Memory(_), Some(address)) = (&result_route, result_address) {
            passed.push((Parameter::Scalar(ir::Type::Ptr), address));
        }
        let mut fixed = passed.len();
        for (index, (&argument, &value)) in written.iter().zip(&call.arguments).enumerate() {
            let (ty, extent) = (program[argument].ty, program[argument].extent);
            match self.argument_route(ty, &mut registers, extent) {
                Route::Scalar(word) => {
                    passed.push((Parameter::Scalar(word), self.widen(value, ty, self.span(extent))))
                }
                Route::Memory(parameter) => passed.push((parameter, value)),
                Route::Registers(parts) => {
                    let values = self.load_parts(value, &parts, self.span(extent));
                    passed.extend(
                        parts.iter().map(|&part| Parameter::Scalar(part_type(part))).zip(values),
                    );
                }
            }
            if index < prototype.parameters.len() || !prototype.has_prototype {
                fixed = passed.len();
            }
        }

        // A function with no prototype may turn out to be variadic, unless it is defined here.
        let is_defined = function.is_some_and(|function| {
            matches!(program[function].definition, Definition::Function(_))
        });
        let variadic_from = (prototype.is_variadic || !prototype.has_prototype && !is_defined)
            .then_some(fixed as u32);
        let (parameters, values): (Vec<_>, SmallVec<[_; 8]>) = passed.into_iter().unzip();
        let signature =
            Signature { parameters, results: result_route.result_types(), variadic_from };
        let results = self.builder.call(signature, call.callee, &values, span);
        let result = match (result_route, result_address) {
            (Route::Scalar(_), _) => Some(self.narrow(results[0], data.ty, span)),
            (Route::Registers(parts), Some(address)) => {
                self.store_parts(address, &parts, &results, span);
                result_address
            }
            _ => result_address,
        };
        if function.is_some_and(|function| self.never_returns(function)) {
            self.builder.unreachable(span);
        }
        result
    }

    /// Old programs declare `exit` for themselves, without saying so.
    fn never_returns(&self, function: Global) -> bool {
        let data = &self.program[function];
        data.attributes.is_noreturn
            || matches!(data.definition, Definition::Elsewhere)
                && matches!(&self.unit.tokens.names[data.name], "exit" | "abort")
    }

    pub(super) fn return_value(&mut self, returned: Expression, span: Span) {
        let data = &self.program[returned];
        if data.ty.is_void() {
            self.discard(returned);
            if self.builder.is_open() {
                self.return_nothing(span);
            }
            return;
        }
        let value = self.value_into(returned, self.result_address);
        let results = match (self.route(self.result, data.extent), self.result_address) {
            (_, Some(address)) => {
                self.copy_memory(address, value, self.size(self.result), false, span);
                smallvec![address]
            }
            (Route::Registers(parts), _) => self.load_parts(value, &parts, span),
            _ => smallvec![self.widen(value, self.result, span)],
        };
        self.builder.ret(&results, span);
    }

    /// A value. If it is the struct that a call returns, it may be put at `destination` at once.
    pub(super) fn value_into(
        &mut self,
        expression: Expression,
        destination: Option<Value>,
    ) -> Value {
        let data = &self.program[expression];
        if !matches!(data.kind, Kind::Call(..)) || !self.types.is_record(data.ty) {
            return self.value(expression);
        }
        let call = self.start_call(expression, destination);
        self.finish_call(call).expect("it returns a struct")
    }

    /// How a value travels if there are registers enough.
    pub(super) fn route(&mut self, ty: Type, extent: Extent) -> Route {
        if ty.is_void() {
            return Route::Registers(SmallVec::new());
        }
        if !self.types.is_record(ty) {
            if ty == Type::LONG_DOUBLE {
                self.refuse_long_double(extent);
            }
            return Route::Scalar(self.types.promoted(ty).in_ir());
        }
        match self.types.shape(ty).passing(self.size(ty)) {
            Passing::Registers(parts) => Route::Registers(parts),
            Passing::Memory => self.in_memory(ty),
            Passing::X87 => {
                self.refuse_long_double(extent);
                self.in_memory(ty)
            }
        }
    }

    fn in_memory(&self, ty: Type) -> Route {
        Route::Memory(Parameter::Memory {
            size: self.size(ty) as u32,
            align: self.types.alignment(ty),
        })
    }

    /// A struct that does not wholly fit into the registers that are left goes on the stack.
    pub(super) fn argument_route(
        &mut self,
        ty: Type,
        registers: &mut ArgumentRegisters,
        extent: Extent,
    ) -> Route {
        let route = self.route(ty, extent);
        match &route {
            Route::Scalar(word) => _ = registers.take([word.is_float()]),
            Route::Registers(parts) if !registers.take(parts.iter().map(|part| part.is_float)) => {
                return self.in_memory(ty);
            }
            _ => {}
        }
        route
    }

    /// Extends an integer narrower than `int`. The ABI does not ask for it, but clang relies on it.
    fn widen(&mut self, value: Value, ty: Type, span: Span) -> Value {
        self.convert(value, ty, self.types.promoted(ty), span)
    }

    /// Only the low bits of a narrow integer that has crossed a call can be trusted.
    pub(super) fn narrow(&mut self, value: Value, ty: Type, span: Span) -> Value {
        self.resize(value, self.ir_type(ty), false, span)
    }

    fn load_parts(
        &mut self,
        address: Value,
        parts: &[Eightbyte],
        span: Span,
    ) -> SmallVec<[Value; 2]> {
        let load = |&part: &Eightbyte| {
            let memory = Memory::raw(address, part.offset.into());
            if part.is_float {
                self.load_scalar(memory, part_type(part), span)
            } else {
                self.load_bytes(memory, part.size, span)
            }
        };
        parts.iter().map(load).collect()
    }

    pub(super) fn store_parts(
        &mut self,
        address: Value,
        parts: &[Eightbyte],
        values: &[Value],
        span: Span,
    ) {
        for (part, &value) in parts.iter().zip(values) {
            let memory = Memory::raw(address, part.offset.into());
            if part.is_float {
                self.store_scalar(memory, value, span)
            } else {
                self.store_bytes(memory, value, part.size, span)
            }
        }
    }
}

impl<'a> Lowerer<'a, '_> {
    fn call_operands(&self, call: Expression) -> (Expression, &'a [Expression]) {
        let Kind::Call(callee, arguments) = self.program[call].kind else {
            unreachable!("it is a call")
        };
        (callee, arguments.as_slice(&self.program.expression_lists))
    }
}
