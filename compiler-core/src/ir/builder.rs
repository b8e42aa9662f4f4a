//! Writes a function from top to bottom, for the front ends. Every instruction takes its origin.
//!
//! A variable used as an operand is read when that instruction runs. To keep what a variable holds
//! across an assignment to it, as `x++` must, [`Builder::copy`] it first.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Base, BinaryOp, Block, Condition, Conversion, Flags, Function, Inst, Op, Signature, SlotData,
    SwitchTable, Symbol, Type, UnaryOp, Value, ValueKind, VariableKind,
};
use crate::source::Span;

pub struct Builder {
    pub function: Function,
    /// None after a terminator. Code that follows opens a block that nothing jumps to.
    current: Option<Block>,
}

impl Builder {
    pub fn new(symbol: Symbol, name: &str, span: Span, signature: Signature) -> Self {
        let function = Function::new(symbol, name, span, signature);
        let mut builder = Builder { function, current: None };
        builder.current_block();
        builder
    }

    /// Every block that was jumped to must have been started, and the last one ended.
    pub fn finish(mut self) -> Function {
        debug_assert!(self.current.is_none());
        self.function.number_blocks_in_order();
        self.function
    }

    /// Declares the signature's next parameter, as a variable.
    pub fn parameter(&mut self, name: &str, kind: VariableKind, span: Span) -> Value {
        let ty = self.function.signature.parameters[self.function.parameters.len()].value_type();
        let parameter = self.variable(name, kind, ty, span);
        self.function.parameters.push(parameter);
        parameter
    }

    /// Declares a scalar variable. The value is its name, for reading and for [`Self::assign`].
    pub fn variable(&mut self, name: &str, kind: VariableKind, ty: Type, span: Span) -> Value {
        let variable = self.function.new_variable(name, kind, span);
        self.function.new_value(ty, ValueKind::Variable { variable, version: 0 })
    }

    /// A variable for a result that several paths give, as in `a && b`.
    pub fn synthetic_variable(&mut self, ty: Type, span: Span) -> Value {
        self.function.new_assignable(ty, span)
    }

    /// Declares a variable that lives in memory, and gives its address.
    pub fn slot(
        &mut self,
        name: &str,
        kind: VariableKind,
        size: u32,
        align: u32,
        span: Span,
    ) -> Value {
        let variable = self.function.new_variable(name, kind, span);
        let slot = self.function.slots.push(SlotData { variable, size, align });
        self.function.address(Base::Slot(slot), 0)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn symbol_address(&mut self, symbol: Symbol) -> Value {
        self.function.address(Base::Symbol(symbol), 0)
    }

    pub fn new_block(&mut self) -> Block {
        self.function.new_block()
    }

    /// Goes on in a block that has not been started. If the current one is still open, it falls
    /// through, with a jump from `span`.
    pub fn start_block(&mut self, block: Block, span: Span) {
        self.jump(block, span);
        self.function.layout.push(block);
        self.current = Some(block);
    }

    /// Starts the block where paths meet again, unless none arrives there.
    pub fn start_block_if_reached(&mut self, block: Block, span: Span) {
        if self.is_open() || !self.function[block].predecessors.is_empty() {
            self.start_block(block, span);
        }
    }

    /// Whether the current block still lacks its terminator.
    pub fn is_open(&self) -> bool {
        self.current.is_some()
    }

    /// `variable = value`. If the last instruction computed `value`, it writes the variable
    /// instead, and `value` must not be used again: read the variable.
    pub fn assign(&mut self, variable: Value, value: Value, span: Span) {
        let block = self.current_block();
        let function = &mut self.function;
        let last = function.insts_backwards(block).next();
        match last.filter(|&last| function.definition(value) == Some(last)) {
            Some(last) if function[last].results().count() == 1 => {
                function.set_result(last, 0, variable);
                function.replace(value, variable);
                if function.kind(value) == ValueKind::Temporary(function.temporaries) {
                    function.temporaries -= 1;
                }
            }
            _ => self.assign_copy(variable, value, span),
        }
    }

    /// `variable = value`, leaving `value` as it is.
    fn assign_copy(&mut self, variable: Value, value: Value, span: Span) {
        self.emit(Op::Copy, Flags::default(), &[value], &[variable], span);
    }

    pub fn copy(&mut self, value: Value, span: Span) -> Value {
        self.compute(Op::Copy, Flags::default(), self.ty(value), &[value], span)
    }

    pub fn unary(&mut self, op: UnaryOp, flags: Flags, operand: Value, span: Span) -> Value {
        self.compute(Op::Unary(op), flags, self.ty(operand), &[operand], span)
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        left: Value,
        right: Value,
        span: Span,
    ) -> Value {
        self.compute(Op::Binary(op), flags, self.ty(left), &[left, right], span)
    }

    /// An address plus a constant number of bytes. A known address stays a known address.
    pub fn offset(&mut self, address: Value, bytes: i64, span: Span) -> Value {
        if bytes == 0 {
            return address;
        }
        if let ValueKind::Address { base, offset } = self.function.kind(address)
            && let Some(offset) = super::eval::displace(offset, bytes)
        {
            return self.function.address(base, offset);
        }
        let bytes = self.constant(Type::I64, bytes);
        self.binary(BinaryOp::PtrAdd, Flags::default(), address, bytes, span)
    }

    /// 1 or 0, of type `ty`.
    pub fn compare(
        &mut self,
        condition: Condition,
        ty: Type,
        left: Value,
        right: Value,
        span: Span,
    ) -> Value {
        self.compute(Op::Compare(condition), Flags::default(), ty, &[left, right], span)
    }

    pub fn convert(&mut self, conversion: Conversion, to: Type, value: Value, span: Span) -> Value {
        self.compute(Op::Convert(conversion), Flags::default(), to, &[value], span)
    }

    pub fn load(&mut self, ty: Type, flags: Flags, address: Value, span: Span) -> Value {
        self.compute(Op::Load, flags, ty, &[address], span)
    }

    pub fn store(&mut self, flags: Flags, address: Value, value: Value, span: Span) {
        self.emit(Op::Store, flags, &[address, value], &[], span);
    }

    pub fn call(
        &mut self,
        signature: Signature,
        callee: Value,
        arguments: &[Value],
        span: Span,
    ) -> SmallVec<[Value; 2]> {
        let results: SmallVec<[Value; 2]> =
            signature.results.iter().map(|&ty| self.function.new_temporary(ty)).collect();
        let op = Op::Call(self.function.signatures.push(signature));
        let operands: SmallVec<[Value; 8]> = [callee].iter().chain(arguments).copied().collect();
        self.emit(op, Flags::default(), &operands, &results, span);
        results
    }

    /// Any operation with one result.
    pub fn compute(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        operands: &[Value],
        span: Span,
    ) -> Value {
        let result = self.function.new_temporary(ty);
        self.emit(op, flags, operands, &[result], span);
        result
    }

    /// Any operation but a terminator.
    pub fn emit(
        &mut self,
        op: Op,
        flags: Flags,
        operands: &[Value],
        results: &[Value],
        span: Span,
    ) -> Inst {
        let block = self.current_block();
        let inst = self.function.new_inst(op, operands, results, span.into());
        self.function.set_flags(inst, flags);
        self.function.append(block, inst);
        self.note_whole_expression(inst);
        inst
    }

    /// Of several instructions for one piece of source, the last gives its value. An implicit
    /// conversion does not count, and an address may be that of an lvalue and not its value.
    fn note_whole_expression(&mut self, inst: Inst) {
        let function = &mut self.function;
        let data = &function[inst];
        let earlier = function.previous(inst).filter(|&it| function[it].origin == data.origin);
        if matches!(data.op, Op::Convert(_) | Op::Branch | Op::Switch(_) | Op::Return | Op::Jump) {
            return;
        }
        let result = data.result().filter(|&result| function.ty(result) != Type::Ptr);
        if let Some(part) = earlier.and_then(|earlier| function[earlier].result()) {
            function.values[part].is_whole_expression = false;
        }
        if let Some(result) = result {
            function.values[result].is_whole_expression = true;
        }
    }

    /// Does nothing if the current block has ended already.
    pub fn jump(&mut self, target: Block, span: Span) {
        if self.is_open() {
            self.terminate(Op::Jump, &[], &[target], span);
        }
    }

    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block, span: Span) {
        if if_true == if_false {
            self.terminate(Op::Jump, &[], &[if_true], span);
        } else {
            self.terminate(Op::Branch, &[condition], &[if_true, if_false], span);
        }
    }

    /// The cases may come in any order, but no value twice.
    pub fn switch(&mut self, selector: Value, cases: &[(i64, Block)], default: Block, span: Span) {
        let ty = self.ty(selector);
        let mut successors = vec![default];
        let mut indices = FxHashMap::from_iter([(default, 0)]);
        let mut table = SwitchTable { cases: Vec::with_capacity(cases.len()) };
        for &(value, target) in cases {
            let index = *indices.entry(target).or_insert_with(|| {
                successors.push(target);
                successors.len() as u32 - 1
            });
            table.cases.push((ty.wrap(value), index));
        }
        table.cases.sort_unstable();
        let op = Op::Switch(self.function.switches.push(table));
        self.terminate(op, &[selector], &successors, span);
    }

    pub fn ret(&mut self, results: &[Value], span: Span) {
        self.terminate(Op::Return, results, &[], span);
    }

    pub fn unreachable(&mut self, span: Span) {
        self.terminate(Op::Unreachable, &[], &[], span);
    }

    pub(super) fn terminate(
        &mut self,
        op: Op,
        operands: &[Value],
        successors: &[Block],
        span: Span,
    ) {
        let block = self.current_block();
        self.emit(op, Flags::default(), operands, &[], span);
        for &successor in successors {
            // Not `add_edge`: a phi that the text form has brought has all its operands already.
            self.function.blocks[block].successors.push(successor);
            self.function.blocks[successor].predecessors.push(block);
        }
        self.current = None;
    }

    fn current_block(&mut self) -> Block {
        *self.current.get_or_insert_with(|| {
            let block = self.function.new_block();
            self.function.layout.push(block);
            block
        })
    }
}
