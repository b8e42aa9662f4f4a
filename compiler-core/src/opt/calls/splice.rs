//! Replaces a call with a copy of the callee's body. Both are in SSA form, or neither is.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::SmallVec;

use crate::ir::{
    Base, Block, Flags, Function, InlinedCall, InlinedCallData, Inst, Meaning, Op, Origin,
    Parameter, Slot, SlotData, Type, Value, ValueKind, Variable, VariableKind,
};

/// Gives the new blocks, each with the block that it is to be laid out after.
pub fn splice(caller: &mut Function, call: Inst, callee: &Function) -> Vec<(Block, Block)> {
    let (before, after) = (caller.block_of(call), caller.new_block());
    let origin = caller[call].origin;
    caller.move_tail(caller.next(call).expect("a call is not a terminator"), after);
    caller.remove(call);

    let mut splice = Splice::new(caller, callee, origin);
    splice.pass_arguments(call, before);
    splice.caller.append_jump(before, splice.blocks[callee.entry()].unwrap(), &[], origin);
    let results: SmallVec<[Value; 2]> = splice.caller[call].results().collect();
    let carriers = splice.receive_results(&results, after);
    // Edges come first, while there are no phis to keep in step.
    for &block in &callee.layout {
        let copy = splice.blocks[block].unwrap();
        let map = |blocks: &[Block]| {
            blocks.iter().map(|&it| splice.blocks[it].unwrap()).collect::<Vec<_>>()
        };
        let predecessors =
            if block == callee.entry() { vec![before] } else { map(&callee[block].predecessors) };
        splice.caller.set_edges(copy, &predecessors, &map(&callee[block].successors));
    }
    for &block in &callee.layout {
        callee.insts(block).for_each(|inst| splice.copy_inst(inst, after, &carriers));
    }
    callee
        .layout
        .iter()
        .map(|&block| splice.blocks[block].unwrap())
        .chain([after])
        .map(|it| (it, before))
        .collect()
}

struct Splice<'a> {
    caller: &'a mut Function,
    callee: &'a Function,
    origin: Origin,
    this_call: InlinedCall,
    calls: PrimaryMap<InlinedCall, InlinedCall>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    values: SecondaryMap<Value, PackedOption<Value>>,
    variables: SecondaryMap<Variable, PackedOption<Variable>>,
    slots: SecondaryMap<Slot, PackedOption<Slot>>,
}

impl<'a> Splice<'a> {
    fn new(caller: &'a mut Function, callee: &'a Function, origin: Origin) -> Self {
        let this_call = caller.inlined_calls.push(InlinedCallData {
            callee: callee.name.clone(),
            symbol: callee.symbol,
            call: origin,
        });
        let mut blocks = SecondaryMap::new();
        callee.layout.iter().for_each(|&block| blocks[block] = caller.new_block().into());
        let (calls, values, variables, slots) = Default::default();
        let mut splice =
            Splice { caller, callee, origin, this_call, calls, blocks, values, variables, slots };
        for earlier in callee.inlined_calls.values() {
            let data = InlinedCallData { call: splice.origin_of(earlier.call), ..earlier.clone() };
            splice.calls.push(splice.caller.inlined_calls.push(data));
        }
        splice
    }

    fn pass_arguments(&mut self, call: Inst, before: Block) {
        for (index, &parameter) in self.callee.parameters.iter().enumerate() {
            let mut argument = self.caller.written_operand(call, index + 1);
            if let Parameter::Memory { size, align } = self.callee.signature.parameters[index] {
                let variable =
                    self.caller.new_variable("", VariableKind::Synthetic, self.origin.span);
                self.move_meaning(parameter, variable);
                let slot = self.caller.slots.push(SlotData { variable, size, align });
                let operands = [
                    self.caller.address(Base::Slot(slot), 0),
                    argument,
                    self.caller.constant(Type::I64, size.into()),
                ];
                self.emit(before, Op::CopyMemory, &operands, &[]);
                argument = operands[0];
            }
            let parameter = self.value(parameter);
            self.emit(before, Op::Copy, &[argument], &[parameter]);
        }
    }

    /// A parameter that was passed in memory is now a slot, and no longer found by its address.
    fn move_meaning(&mut self, parameter: Value, slot: Variable) {
        let Some(address) = self.callee.variable_of(parameter) else { return };
        let address = self.variable(address);
        let meaning = std::mem::take(&mut self.caller.variables[address].meaning);
        let slot = &mut self.caller.variables[slot];
        slot.meaning = meaning.declaration().map_or(Meaning::Nothing, Meaning::whole);
        slot.inlined = Some(self.this_call);
    }

    /// In SSA form each result becomes a phi. Before it, the returns assign the variables that
    /// this gives.
    fn receive_results(&mut self, results: &[Value], after: Block) -> SmallVec<[Value; 2]> {
        let mut carriers = SmallVec::new();
        for &result in results.iter().rev() {
            let inst = if self.caller.in_ssa {
                self.caller.new_inst(Op::Phi, &[], &[result], self.origin)
            } else {
                carriers.insert(
                    0,
                    self.caller.new_assignable(self.caller.ty(result), self.origin.span),
                );
                self.caller.new_inst(Op::Copy, &carriers[..1], &[result], self.origin)
            };
            self.caller.prepend(after, inst);
        }
        carriers
    }

    fn copy_inst(&mut self, inst: Inst, after: Block, carriers: &[Value]) {
        let (callee, data) = (self.callee, &self.callee[inst]);
        let (block, origin) =
            (self.blocks[callee.block_of(inst)].unwrap(), self.origin_of(data.origin));
        let operands: SmallVec<[Value; 4]> =
            callee.operands(inst).map(|it| self.value(it)).collect();
        let op = match data.op {
            Op::Return => {
                carriers
                    .iter()
                    .zip(&operands)
                    .for_each(|(&to, &from)| self.emit(block, Op::Copy, &[from], &[to]));
                let incoming = if self.caller.in_ssa { &operands[..] } else { &[] };
                return self.caller.append_jump(block, after, incoming, origin);
            }
            Op::Call(signature) => {
                Op::Call(self.caller.signatures.push(callee.signatures[signature].clone()))
            }
            Op::Switch(table) => {
                Op::Switch(self.caller.switches.push(callee.switches[table].clone()))
            }
            Op::Bind(variable, value) => Op::Bind(self.variable(variable), self.bound_value(value)),
            op => op,
        };
        let results: SmallVec<[Value; 2]> = data.results().map(|it| self.value(it)).collect();
        let copy = self.caller.new_inst(op, &operands, &results, origin);
        self.caller.set_flags(copy, Flags { tail: false, ..data.flags });
        self.caller.append(block, copy);
    }

    fn emit(&mut self, block: Block, op: Op, operands: &[Value], results: &[Value]) {
        let inst = self.caller.new_inst(op, operands, results, self.origin);
        self.caller.append(block, inst);
    }

    fn origin_of(&self, origin: Origin) -> Origin {
        Origin { inlined: self.call_of(origin.inlined.expand()).into(), ..origin }
    }

    fn call_of(&self, inlined: Option<InlinedCall>) -> InlinedCall {
        inlined.map_or(self.this_call, |earlier| self.calls[earlier])
    }

    fn value(&mut self, value: Value) -> Value {
        if let Some(copy) = self.values[value].expand() {
            return copy;
        }
        let data = &self.callee.values[value];
        let copy = match data.kind {
            ValueKind::Temporary(_) => self.caller.new_temporary(data.ty),
            ValueKind::Variable { variable, version } => match (self.variable(variable), version) {
                (variable, 0) => {
                    self.caller.new_value(data.ty, ValueKind::Variable { variable, version })
                }
                (variable, _) => self.caller.new_version(variable, data.ty),
            },
            ValueKind::Address { base: Base::Slot(slot), offset } => {
                let slot = self.slot(slot);
                self.caller.address(Base::Slot(slot), offset)
            }
            literal => self.caller.literal(data.ty, literal),
        };
        self.caller.values[copy].is_whole_expression = data.is_whole_expression;
        self.values[value] = copy.into();
        copy
    }

    /// Brings along the removed instructions that a value can be worked out by.
    fn bound_value(&mut self, value: Value) -> Value {
        self.bound_value_within(self.callee.resolve(value), Function::MAX_REMOVED_DEPTH)
    }

    fn bound_value_within(&mut self, value: Value, depth: u32) -> Value {
        let (callee, copy) = (self.callee, self.value(value));
        if let Some(inst) = callee.removed_expression(value)
            && depth > 0
            && self.caller.written_definition(copy).is_none()
        {
            let operands: SmallVec<[Value; 3]> =
                callee.operands(inst).map(|it| self.bound_value_within(it, depth - 1)).collect();
            self.caller.new_inst(
                callee[inst].op,
                &operands,
                &[copy],
                self.origin_of(callee[inst].origin),
            );
        }
        copy
    }

    fn variable(&mut self, variable: Variable) -> Variable {
        if self.variables[variable].is_none() {
            let data = &self.callee.variables[variable];
            let copy = self.caller.new_variable(&data.name, data.kind, data.span);
            self.caller.variables[copy].inlined = Some(self.call_of(data.inlined));
            self.caller.variables[copy].meaning = match data.meaning {
                Meaning::Outdated { size, current } => {
                    Meaning::Outdated { size, current: current.map(|it| self.variable(it)) }
                }
                other => other,
            };
            self.variables[variable] = copy.into();
        }
        self.variables[variable].unwrap()
    }

    fn slot(&mut self, slot: Slot) -> Slot {
        if self.slots[slot].is_none() {
            let data = self.callee.slots[slot].clone();
            let variable = self.variable(data.variable);
            self.slots[slot] = self.caller.slots.push(SlotData { variable, ..data }).into();
        }
        self.slots[slot].unwrap()
    }
}
