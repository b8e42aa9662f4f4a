//! Instruction selection, for every level, on IR in SSA form or not.
//!
//! It goes backwards, so that an instruction is seen before those that feed it. A pattern may
//! absorb those, as an addressing mode absorbs an addition; whatever no pattern has asked for in a
//! register is then left out. Each value has a virtual register of its own.

mod address;
mod arithmetic;
mod call;
mod compare;
mod control;
mod convert;
mod extend;
mod float;
mod memory;
mod operand;
mod packed;
mod parallel_copy;
mod switch;
mod vector;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Settings;
use super::assembly::Assembly;
use super::function::{FrameSlotData, MachineBlock, MachineFunction, SlotKind};
use super::inst::{MachineInst, Opcode, Operand};
use super::locations::{Notes, Selected};
use super::registers::{Class, PHYSICAL_COUNT, Reg, Size};
use crate::abi::arguments::STACK_ALIGN;
use crate::analysis::{Dominators, Frequencies, Loops};
use crate::ir::{Block, Conversion, Function, Inst, Op, Origin, Slot, Type, Value, place_after};
use crate::opt::PassId;
use operand::Usage;

pub fn select(
    mut function: Function,
    assembly: &mut Assembly,
    settings: Settings,
) -> MachineFunction {
    control::split_edges(&mut function, settings.is_on(PassId::Regalloc));
    let dominators = Dominators::new(&function);
    let loops = Loops::new(&function, &dominators);
    let mut selector = Selector {
        function: &function,
        machine: empty_machine_function(&function, &dominators, &loops, settings),
        assembly,
        settings,
        usage: Usage::new(&function, &dominators, &loops, settings),
        loops: &loops,
        is_demanded: SecondaryMap::with_capacity(function.values.len()),
        load_extensions: FxHashMap::default(),
        hoisted: FxHashMap::default(),
        hoisted_code: SecondaryMap::new(),
        aligned_slots: FxHashMap::default(),
        extra_blocks: Vec::new(),
        variadic: None,
        selected: Selected::default(),
        uses_avx: needs_avx(&function),
        root: function.terminator(function.entry()),
        origin: function.span.into(),
        code: Vec::new(),
    };
    let entry_code = selector.parameters();
    let unreachable = function.layout.iter().filter(|&&block| !dominators.is_reachable(block));
    for &block in dominators.order.iter().chain(unreachable).rev() {
        selector.block(block);
    }
    let Selector { mut machine, extra_blocks, selected, .. } = selector;
    machine.blocks[function.entry()].insts.splice(..0, entry_code);
    machine.layout = place_after(&function.layout, &extra_blocks);
    machine.ir = function;
    if settings.is_on(PassId::Regalloc) && !machine.ir.slots.is_empty() {
        name_split_parts(&mut machine, assembly);
    }
    machine.notes = settings.tracks_variables.then(|| Notes::take(&mut machine, selected));
    machine
}

/// What is stored in a part of a split struct is a temporary, which a listing had better call `p.x`.
fn name_split_parts(machine: &mut MachineFunction, assembly: &Assembly) {
    let function = &machine.ir;
    for inst in function.layout.iter().flat_map(|&block| function.insts(block)) {
        let Op::Bind(part, value) = function[inst].op else { continue };
        let data = &function.variables[part];
        let whole = data.meaning.declaration().map(|it| &assembly.declarations.variables[it]);
        let name = &mut machine.registers[register_of(function.resolve(value))].variable;
        if name.is_none() && whole.is_some_and(|whole| whole.name != data.name) {
            *name = part.into();
        }
    }
}

fn empty_machine_function(
    function: &Function,
    dominators: &Dominators,
    loops: &Loops,
    settings: Settings,
) -> MachineFunction {
    let allocates = function.all_code().any(|inst| function[inst].op == Op::Allocate);
    let slots = function.slots.values().map(|slot| FrameSlotData {
        // An alignment beyond the stack's own is reached by rounding up inside a larger slot.
        size: slot.size.saturating_add(slot.align.saturating_sub(STACK_ALIGN)),
        align: slot.align.min(STACK_ALIGN),
        variable: slot.variable.into(),
        kind: SlotKind::Object,
    });
    let mut machine = MachineFunction {
        ir: Function::new(function.symbol, "", function.span, Default::default()),
        blocks: (0..function.block_capacity()).map(|_| MachineBlock::default()).collect(),
        layout: Vec::new(),
        registers: PrimaryMap::with_capacity(function.values.len() * 2),
        slots: slots.collect(),
        jump_tables: Vec::new(),
        outgoing_bytes: 0,
        has_frame_pointer: allocates || !settings.is_on(PassId::OmitFramePointer),
        allocates,
        notes: None,
    };
    for number in 0..PHYSICAL_COUNT {
        let class = if Reg::from_u32(number).is_sse() { Class::Sse } else { Class::General };
        machine.new_register(class, Size::Qword);
    }
    for (value, data) in &function.values {
        let reg = machine.new_register(class_of(data.ty), size_of(data.ty));
        machine.registers[reg].variable = function.variable_of(value).into();
    }
    let frequencies = Frequencies::new(function, dominators, loops);
    let mut has_inner_loop = SecondaryMap::new();
    loops.all.values().filter_map(|it| it.parent).for_each(|outer| has_inner_loop[outer] = true);
    for &block in &function.layout {
        let data = &mut machine.blocks[block];
        data.successors = function[block].successors[..].into();
        data.frequency = frequencies.of(block);
        data.inner_loop = loops.innermost(block).filter(|&it| !has_inner_loop[it]).into();
        data.rank = dominators.rank(block);
        data.is_loop_header = loops.is_header(block);
    }
    machine
}

/// SSE2 has neither 256 bits nor a comparison of 64-bit lanes.
fn needs_avx(function: &Function) -> bool {
    let is_beyond_sse2 = |inst: Inst| {
        let compares = matches!(function[inst].op, Op::Compare(condition) if !condition.is_float());
        let operands = function.operands(inst).map(|value| function.ty(value));
        let is_wide = |value| function.ty(value).bytes() == 32;
        function[inst].results().any(is_wide)
            || operands
                .into_iter()
                .any(|ty| ty.bytes() == 32 || compares && ty.is_vector() && ty.lane() == Type::I64)
    };
    function.values.values().any(|value| value.ty.is_vector())
        && function.all_code().any(is_beyond_sse2)
}

struct Selector<'a> {
    function: &'a Function,
    machine: MachineFunction,
    assembly: &'a mut Assembly,
    settings: Settings,
    usage: Usage,
    loops: &'a Loops,
    /// Whether something selected so far reads the value's register.
    is_demanded: SecondaryMap<Value, bool>,
    /// How the users of a narrow load count on it to fill the rest of its register.
    load_extensions: FxHashMap<Value, Conversion>,
    /// Literals that are loaded once, in a block ahead of the loop that needs them.
    hoisted: FxHashMap<(Block, Value), Reg>,
    /// The code for that, backwards.
    hoisted_code: SecondaryMap<Block, Vec<MachineInst>>,
    /// The addresses of slots that are aligned beyond the stack.
    aligned_slots: FxHashMap<Slot, Reg>,
    /// Blocks that the IR does not have, each with the one that it follows.
    extra_blocks: Vec<(Block, Block)>,
    variadic: Option<call::Variadic>,
    selected: Selected,
    uses_avx: bool,
    /// The IR instruction in hand, and its code so far.
    root: Inst,
    origin: Origin,
    code: Vec<MachineInst>,
}

impl Selector<'_> {
    fn block(&mut self, block: Block) {
        let function = self.function;
        let mut backwards = Vec::new();
        for inst in function.insts_backwards(block) {
            if self.settings.tracks_variables && function[inst].op.is_binding() {
                self.selected.bindings[block].push((inst, backwards.len()));
            }
            if self.is_needed(inst) {
                (self.root, self.origin) = (inst, function[inst].origin);
                self.instruction(inst);
                backwards.extend(self.code.drain(..).rev());
            }
            if function[inst].op.is_terminator() {
                backwards.extend(std::mem::take(&mut self.hoisted_code[block]));
            }
        }
        backwards.reverse();
        self.machine.blocks[block].insts = backwards;
    }

    /// Selection is not an optimizer: what the IR computes for nobody is still computed.
    fn is_needed(&self, inst: Inst) -> bool {
        match self.function[inst].result() {
            Some(result) if self.function.effect(inst).removable_if_unused() => {
                self.is_demanded[result]
                    || self.usage.count(result) == 0
                    || self.function.is_assignable(result)
            }
            _ => true,
        }
    }

    fn instruction(&mut self, inst: Inst) {
        let function = self.function;
        let operand = |index| function.operand(inst, index);
        match function[inst].op {
            Op::Bind(..) if let Some(value) = function.kept_by(inst) => self.keep(value),
            Op::Phi | Op::Bind(..) => {}
            Op::Copy => self.move_into(register_of(function.result(inst)), operand(0)),
            Op::Call(signature) => self.call(&function.signatures[signature]),
            Op::Store if function.ty(operand(1)).is_vector() => {
                self.store_vector(operand(0), operand(1))
            }
            Op::Store => self.store(operand(0), operand(1)),
            Op::CopyMemory | Op::ZeroMemory => self.block_operation(),
            Op::RestoreStack => self.move_into(super::registers::RSP, operand(0)),
            Op::VaStart => self.start_varargs(operand(0)),
            Op::Jump => self.jump(),
            Op::Branch => self.branch(operand(0)),
            Op::Switch(table) => self.switch(operand(0), &function.switches[table]),
            Op::Return => self.ret(),
            Op::Unreachable => self.unreachable(),
            _ => self.computation(inst),
        }
    }

    /// Keeps a value alive up to here, with a copy that allocation coalesces away.
    fn keep(&mut self, value: Value) {
        let function = self.function;
        let exists = function.definition(value).is_some() || function.parameters.contains(&value);
        let is_read_next = function.next_code(self.root).is_some_and(|next| {
            let is_tested = |value| {
                function.next_code(next).is_some_and(|it| {
                    function[it].op == Op::Branch && function.operand(it, 0) == value
                })
            };
            let is_sure_to_stay =
                function[next].result().is_none_or(|it| self.is_demanded[it] || is_tested(it));
            is_sure_to_stay && function.operands(next).any(|operand| operand == value)
        });
        if exists && !is_read_next {
            let unread = self.temporary(function.ty(value));
            self.move_into(unread, value);
        }
        self.is_demanded[value] |= exists;
    }

    fn computation(&mut self, inst: Inst) {
        let function = self.function;
        let operand = |index| function.operand(inst, index);
        let result = function.result(inst);
        let ty = function.ty(result);
        // A variable may be an operand too, so it is written only once the result is complete.
        let to =
            if function.is_assignable(result) { self.temporary(ty) } else { register_of(result) };
        match function[inst].op {
            op if ty.is_vector() || matches!(op, Op::Lanes(_)) => self.vector_computation(inst, to),
            Op::Unary(op) if op.is_float() => self.float_unary(op, to, operand(0)),
            Op::Unary(op) => self.unary(op, to, operand(0)),
            Op::Binary(op) if op.is_float() => self.float_binary(op, to, operand(0), operand(1)),
            Op::Binary(op) => self.binary(op, to, operand(0), operand(1)),
            Op::Compare(_) => self.truth_value(to, inst),
            Op::Convert(conversion) => self.convert(conversion, to, ty, operand(0)),
            Op::Select => self.choose(to, operand(0), operand(1), operand(2)),
            Op::Load => self.load(to, ty, operand(0)),
            Op::Allocate => self.allocate(to, operand(0)),
            Op::SaveStack => self.emit(Opcode::Mov, Size::Qword, to, super::registers::RSP),
            op => unreachable!("{op:?} has no result"),
        }
        if to != register_of(result) {
            self.emit(Opcode::Mov, size_of(ty), register_of(result), to);
        }
    }

    fn emit(
        &mut self,
        opcode: Opcode,
        size: Size,
        first: impl Into<Operand>,
        second: impl Into<Operand>,
    ) {
        self.emit_all(opcode, [size; 2], &[first.into(), second.into()]);
    }

    fn emit_one(&mut self, opcode: Opcode, size: Size, only: impl Into<Operand>) {
        self.emit_all(opcode, [size; 2], &[only.into()]);
    }

    fn emit_all(&mut self, opcode: Opcode, sizes: [Size; 2], operands: &[Operand]) {
        self.code.push(MachineInst {
            sizes,
            ..MachineInst::new(opcode, sizes[0], operands, self.origin)
        });
    }

    fn temporary(&mut self, ty: Type) -> Reg {
        self.machine.new_register(class_of(ty), size_of(ty))
    }

    fn size(&self, value: Value) -> Size {
        size_of(self.function.ty(value))
    }

    fn current_block(&self) -> Block {
        self.function.block_of(self.root)
    }
}

pub fn register_of(value: Value) -> Reg {
    Reg::new(PHYSICAL_COUNT as usize + value.index())
}

fn class_of(ty: Type) -> Class {
    if ty.is_float() || ty.is_vector() { Class::Sse } else { Class::General }
}

/// A short vector has a whole register all the same.
fn size_of(ty: Type) -> Size {
    Size::of_bytes(ty.bytes()).max(if ty.is_vector() { Size::Xmm } else { Size::Byte })
}
