//! IR into stack code. Each expression tree is written in postorder. A phi is a local that every
//! edge into its block stores to; the values are all pushed first, which makes the copies parallel.
//!
//! The machine has no vectors. Each lane is a local of its own, and is computed by itself.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::call::{LINKAGE_SIZE, VARIADIC_AREA_SIZE};
use super::code::{FrameSlot, Instruction, Label, LabelData, Local, Operation, Procedure, Unit};
use super::link::object;
use super::trees::Trees;
use crate::abi::arguments::STACK_ALIGN;
use crate::ir::{
    Base, BinaryOp, Block, Function, Inst, LaneOp, Module, Op, Origin, Printer, Type, UnaryOp,
    Value, ValueKind,
};

pub fn generate(module: &Module) -> Unit {
    let procedure = |function| Generator::new(function, module).run();
    let procedures: Vec<Procedure> = module.functions.iter().map(procedure).collect();
    let object = object(module, &procedures);
    Unit { symbols: module.symbols.clone(), data: module.data.clone(), procedures, object }
}

struct Generator<'a> {
    function: &'a Function,
    printer: Printer<'a>,
    procedure: Procedure,
    locals: SecondaryMap<Value, PackedOption<Local>>,
    labels: SecondaryMap<Block, PackedOption<Label>>,
    depth: usize,
}

/// A step in writing a tree, which may be too deep for recursion.
enum Task {
    /// With the origin of the instruction that wants it.
    Push(Value, Origin),
    Finish(Inst),
}

impl<'a> Generator<'a> {
    fn new(function: &'a Function, module: &'a Module) -> Self {
        let printer = Printer::new(&module.symbols, function);
        let mut end =
            if function.signature.variadic_from.is_some() { VARIADIC_AREA_SIZE } else { 0 };
        let slots = function.slots.values().map(|slot| {
            let offset = end.next_multiple_of(slot.align.into());
            end = offset + u64::from(slot.size);
            FrameSlot { name: printer.variable(slot.variable).to_string(), offset, size: slot.size }
        });
        let alignments = function.slots.values().map(|slot| slot.align);
        let procedure = Procedure {
            symbol: function.symbol,
            name: function.name.clone(),
            span: function.span,
            signature: function.signature.clone(),
            locals: PrimaryMap::new(),
            slots: slots.collect(),
            code: Vec::new(),
            labels: PrimaryMap::new(),
            signatures: function.signatures.clone(),
            switches: PrimaryMap::new(),
            frame_size: end.next_multiple_of(STACK_ALIGN.into()) + LINKAGE_SIZE,
            frame_align: alignments.fold(STACK_ALIGN, u32::max).into(),
            cells: 0,
        };
        let (locals, labels) = (SecondaryMap::new(), SecondaryMap::new());
        Generator { function, printer, procedure, locals, labels, depth: 0 }
    }

    fn run(mut self) -> Procedure {
        let (function, trees) = (self.function, Trees::find(self.function));
        function.parameters.iter().for_each(|&parameter| _ = self.local(parameter, 0));
        for (index, &block) in function.layout.iter().enumerate() {
            let label = self.label(block);
            self.place(label);
            for root in trees.roots(block) {
                self.push_operands(&trees, root);
                if function[root].op.is_terminator() {
                    self.leave(&trees, block, function.layout.get(index + 1).copied());
                } else if function.has_vectors(root) {
                    self.lane_by_lane(root);
                    self.store_results(&trees, root);
                } else {
                    self.operation(root);
                    self.store_results(&trees, root);
                }
            }
        }
        self.procedure.cells += self.procedure.locals.len();
        self.procedure
    }

    fn push_operands(&mut self, trees: &Trees, root: Inst) {
        let function = self.function;
        let pushes = |inst| {
            let operands = trees.operands(inst).into_iter().rev();
            operands.map(move |value| Task::Push(value, function[inst].origin))
        };
        let mut tasks: Vec<Task> = pushes(root).collect();
        while let Some(task) = tasks.pop() {
            match task {
                Task::Finish(inst) => self.operation(inst),
                Task::Push(value, origin) => match trees.subtree(value) {
                    Some(inst) => {
                        tasks.extend([Task::Finish(inst)].into_iter().chain(pushes(inst)))
                    }
                    None => self.push(value, origin),
                },
            }
        }
    }

    /// Leaves all the lanes of the result on the stack.
    fn lane_by_lane(&mut self, inst: Inst) {
        let function = self.function;
        let (op, origin, first) =
            (function[inst].op, function[inst].origin, function.operand(inst, 0));
        if op == Op::Lanes(LaneOp::Join) {
            return function.operands(inst).for_each(|half| self.push(half, origin));
        }
        let ty = function.ty(function[inst].result().unwrap_or_else(|| function.operand(inst, 1)));
        for lane in 0..ty.lanes() {
            match op {
                Op::Lanes(LaneOp::Series) => {
                    let step = function.as_constant(first).expect("a series has a constant step");
                    let bits = ty.lane().wrap(step.wrapping_mul(lane.into()));
                    self.emit(Operation::Push(ty.lane(), bits), origin);
                }
                Op::Lanes(LaneOp::High) => self.push_lane(first, ty.lanes() + lane, origin),
                _ => self.push_lane(first, lane, origin),
            }
            if matches!(op, Op::Load | Op::Store) && lane > 0 {
                let offset = u32::from(lane) * ty.lane().bytes();
                self.emit(Operation::Push(Type::I64, offset.into()), origin);
                self.emit(Operation::Binary(BinaryOp::PtrAdd, Type::Ptr), origin);
            }
            function.operands(inst).skip(1).for_each(|value| self.push_lane(value, lane, origin));
            self.operation(inst);
            if let Op::Compare(_) = op {
                self.emit(Operation::Unary(UnaryOp::Neg, ty.lane()), origin);
            }
        }
    }

    fn push(&mut self, value: Value, origin: Origin) {
        (0..self.function.ty(value).lanes()).for_each(|lane| self.push_lane(value, lane, origin));
    }

    fn store(&mut self, value: Value, origin: Origin) {
        for lane in (0..self.function.ty(value).lanes()).rev() {
            let local = self.local(value, lane);
            self.emit(Operation::Store(local), origin);
        }
    }

    /// A scalar is the same in every lane.
    fn push_lane(&mut self, value: Value, lane: u8, origin: Origin) {
        let ty = self.function.ty(value).lane();
        let operation = match self.function.kind(value) {
            ValueKind::Constant(bits) => Operation::Push(ty, bits),
            ValueKind::Undefined => Operation::Push(ty, 0),
            ValueKind::Address { base: Base::Symbol(symbol), offset } => {
                Operation::GlobalAddress(symbol, offset)
            }
            ValueKind::Address { base: Base::Slot(slot), offset } => {
                Operation::SlotAddress(slot, offset)
            }
            ValueKind::Temporary(_) | ValueKind::Variable { .. } => {
                Operation::Load(self.local(value, lane))
            }
        };
        self.emit(operation, origin);
    }

    /// The instruction itself, with its operands on the stack.
    fn operation(&mut self, inst: Inst) {
        let function = self.function;
        let operand_type = |index| function.ty(function.operand(inst, index)).lane();
        let result_type = || function.ty(function.result(inst)).lane();
        let operation = match function[inst].op {
            Op::Copy | Op::Lanes(_) => return,
            Op::Unary(op) => Operation::Unary(op, result_type()),
            Op::Binary(op) => Operation::Binary(op, result_type()),
            Op::Compare(condition) => Operation::Compare(condition, operand_type(0)),
            Op::Convert(conversion) => {
                Operation::Convert(conversion, operand_type(0), result_type())
            }
            Op::Select => Operation::Select,
            Op::Load => Operation::Read(result_type()),
            Op::Store => Operation::Write(operand_type(1)),
            Op::CopyMemory => Operation::CopyMemory,
            Op::ZeroMemory => Operation::ZeroMemory,
            Op::Allocate => Operation::Allocate,
            Op::SaveStack => Operation::SaveStack,
            Op::RestoreStack => Operation::RestoreStack,
            Op::VaStart => Operation::StartVarargs,
            Op::Call(signature) => {
                Operation::Call(function.as_symbol(function.operand(inst, 0)), signature)
            }
            Op::Return => Operation::Return,
            Op::Unreachable => Operation::Trap,
            Op::Phi | Op::Bind(..) | Op::Jump | Op::Branch | Op::Switch(_) => {
                unreachable!("it is no part of a tree")
            }
        };
        self.emit(operation, function[inst].origin);
    }

    fn store_results(&mut self, trees: &Trees, inst: Inst) {
        let results: Vec<Value> = self.function[inst].results().collect();
        for &result in results.iter().rev() {
            let origin = self.function[inst].origin;
            match trees.is_unwanted(result) && !self.function.ty(result).is_vector() {
                true => self.emit(Operation::Pop, origin),
                false => self.store(result, origin),
            }
        }
    }

    /// The terminator, with its operands on the stack.
    fn leave(&mut self, trees: &Trees, block: Block, next: Option<Block>) {
        let function = self.function;
        let (terminator, successors) = (function.terminator(block), &function[block].successors);
        let origin = function[terminator].origin;
        // The edges that need code of their own, each with the label that leads to it, if any.
        let mut edges: Vec<(Option<Label>, Block)> = Vec::new();
        match function[terminator].op {
            Op::Jump => return self.arrive(trees, block, successors[0], next, origin),
            Op::Branch => {
                let has_copies = |to| trees.copies(block, to).next().is_some();
                let is_better_last = |to| (has_copies(to), Some(to) == next);
                let jumps_if = is_better_last(successors[1]) >= is_better_last(successors[0]);
                edges.push((None, successors[usize::from(jumps_if)]));
                let label = self.edge(trees, block, successors[usize::from(!jumps_if)], &mut edges);
                self.emit(Operation::JumpIf(jumps_if, label), origin);
            }
            Op::Switch(table) => {
                let labels = successors.iter().map(|&to| self.edge(trees, block, to, &mut edges));
                let switch = (function.switches[table].clone(), labels.collect());
                let switch = self.procedure.switches.push(switch);
                self.emit(Operation::Switch(switch), origin);
            }
            _ => self.operation(terminator),
        }
        for (index, &(label, to)) in edges.iter().enumerate() {
            label.into_iter().for_each(|label| self.place(label));
            trees.copies(block, to).for_each(|(_, value)| self.push(value, origin));
            self.arrive(trees, block, to, next.filter(|_| index + 1 == edges.len()), origin);
        }
    }

    /// Where to jump to take an edge. If it has copies, that is code which is still to be written.
    fn edge(
        &mut self,
        trees: &Trees,
        from: Block,
        to: Block,
        edges: &mut Vec<(Option<Label>, Block)>,
    ) -> Label {
        if trees.copies(from, to).next().is_none() {
            return self.target(to);
        }
        let name = format!("{}>{}", self.function.label(from), self.function.label(to));
        let label = self.procedure.labels.push(LabelData { name, position: 0, is_target: true });
        edges.push((Some(label), to));
        label
    }

    /// Stores the values for the phis, which are on the stack, and goes on at `to`.
    fn arrive(
        &mut self,
        trees: &Trees,
        from: Block,
        to: Block,
        next: Option<Block>,
        origin: Origin,
    ) {
        let phis: Vec<Value> = trees.copies(from, to).map(|(phi, _)| phi).collect();
        phis.iter().rev().for_each(|&phi| self.store(phi, origin));
        if Some(to) != next {
            let label = self.target(to);
            self.emit(Operation::Jump(label), origin);
        }
    }

    fn emit(&mut self, operation: Operation, origin: Origin) {
        let (popped, pushed) = self.procedure.stack_effect(operation);
        self.procedure.code.push(Instruction { operation, origin, depth: self.depth as u32 });
        self.depth = self.depth - popped + pushed;
        self.procedure.cells = self.procedure.cells.max(self.depth);
    }

    fn local(&mut self, value: Value, lane: u8) -> Local {
        let (ty, locals) = (self.function.ty(value), &mut self.procedure.locals);
        let first = self.locals[value].expand().unwrap_or_else(|| {
            let (first, name) = (locals.next_key(), self.printer.name(value));
            match ty.is_vector() {
                true => (0..ty.lanes()).for_each(|lane| _ = locals.push(format!("{name}[{lane}]"))),
                false => _ = locals.push(name.to_string()),
            }
            first
        });
        self.locals[value] = first.into();
        Local::from_u32(first.as_u32() + u32::from(lane % ty.lanes()))
    }

    fn label(&mut self, block: Block) -> Label {
        let label = self.labels[block].expand().unwrap_or_else(|| {
            let name = self.function.label(block).to_string();
            self.procedure.labels.push(LabelData { name, position: 0, is_target: false })
        });
        self.labels[block] = label.into();
        label
    }

    fn target(&mut self, block: Block) -> Label {
        let label = self.label(block);
        self.procedure.labels[label].is_target = true;
        label
    }

    fn place(&mut self, label: Label) {
        self.procedure.labels[label].position = self.procedure.code.len() as u32;
    }
}
