//! Values as operands: in a register, as an immediate, or straight from memory.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Selector, register_of, size_of};
use crate::analysis::{Dominators, Loop, Loops};
use crate::ir::{BinaryOp, Block, Effect, Function, Inst, Op, Type, Value, ValueKind};
use crate::opt::PassId;
use crate::x86::Settings;
use crate::x86::inst::{Address, AddressBase, MachineInst, Opcode, Operand};
use crate::x86::registers::{Reg, Size};

/// What a pattern must know before it absorbs an instruction.
pub struct Usage {
    values: SecondaryMap<Value, Uses>,
    /// For each instruction, counts of the assignments and the memory writes before it. Where two
    /// instructions have the same count, nothing of that kind lies between them.
    epochs: SecondaryMap<Inst, Epoch>,
    /// For a block that only jumps, which operand of the target's phis it feeds.
    pub edge_index: SecondaryMap<Block, u32>,
    /// Where a loop's literals are loaded: ahead of the outermost loop around it that makes no
    /// call. Across a call, a register is too dear for a constant.
    hoist_to: SecondaryMap<Loop, PackedOption<Block>>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// How many of them are as the address of a load or store, or as the base of one.
    as_address: u32,
    /// A phi that it is an operand of.
    feeds: PackedOption<Value>,
    /// A binding keeps it alive, so it gets a register whatever else uses it.
    is_kept: bool,
}

#[derive(Clone, Copy, Default)]
struct Epoch {
    variables: u32,
    memory: u32,
}

impl Usage {
    pub fn new(
        function: &Function,
        dominators: &Dominators,
        loops: &Loops,
        settings: Settings,
    ) -> Self {
        let mut usage = Usage {
            values: SecondaryMap::with_capacity(function.values.len()),
            epochs: SecondaryMap::with_capacity(function.inst_capacity()),
            edge_index: SecondaryMap::new(),
            hoist_to: SecondaryMap::new(),
        };
        let mut epoch = Epoch::default();
        let mut has_call: SecondaryMap<Loop, bool> = SecondaryMap::new();
        for &block in &function.layout {
            epoch = Epoch { variables: epoch.variables + 1, memory: epoch.memory + 1 };
            for (index, &from) in function[block].predecessors.iter().enumerate() {
                usage.edge_index[from] = index as u32;
            }
            for inst in function.insts(block) {
                if function[inst].op.is_binding() {
                    function
                        .kept_by(inst)
                        .into_iter()
                        .for_each(|it| usage.values[it].is_kept = true);
                    continue;
                }
                usage.epochs[inst] = epoch;
                usage.note_uses(function, inst);
                let data = &function[inst];
                epoch.variables += u32::from(data.results().any(|it| function.is_assignable(it)));
                let effect = data.op.effect(data.flags);
                epoch.memory += u32::from(matches!(effect, Effect::WritesMemory | Effect::Unknown));
                if let (Op::Call(_), Some(around)) = (data.op, loops.innermost(block)) {
                    has_call[around] = true;
                }
            }
        }
        for (id, data) in &loops.all {
            data.parent.iter().for_each(|&outer| has_call[outer] |= has_call[id]);
        }
        for (id, data) in loops.all.iter().rev() {
            if !has_call[id] && settings.is_on(PassId::Regalloc) {
                let outer = data.parent.and_then(|outer| usage.hoist_to[outer].expand());
                usage.hoist_to[id] = outer.or(dominators.parent(data.header)).into();
            }
        }
        usage
    }

    fn note_uses(&mut self, function: &Function, inst: Inst) {
        let op = function[inst].op;
        let takes_address = match op {
            Op::Load | Op::Store => true,
            Op::Binary(BinaryOp::PtrAdd) => function.is_literal(function.operand(inst, 1)),
            _ => false,
        };
        for (index, operand) in function.operands(inst).enumerate() {
            let uses = &mut self.values[operand];
            uses.count += 1;
            uses.as_address += u32::from(takes_address && index == 0);
            if op == Op::Phi {
                uses.feeds = function.result(inst).into();
            }
        }
    }

    pub fn count(&self, value: Value) -> u32 {
        self.values[value].count.max(self.values[value].is_kept.into())
    }

    pub fn is_only_an_address(&self, value: Value) -> bool {
        let uses = self.values[value];
        uses.count == uses.as_address && !uses.is_kept
    }

    pub fn phi_fed_by(&self, value: Value) -> Option<Value> {
        self.values[value].feeds.expand()
    }
}

impl Selector<'_> {
    /// The definition of a value, if working it out again at the instruction in hand gives the
    /// same, and does not draw it into a loop.
    pub(super) fn absorbable(&self, value: Value) -> Option<(Op, Inst)> {
        let (op, inst) =
            self.function.defined_by(value).filter(|_| !self.usage.values[value].is_kept)?;
        let epoch = |inst| self.usage.epochs[inst].variables;
        let around = |inst| self.loops.innermost(self.function.block_of(inst));
        let is_valid = self.function.in_ssa || epoch(inst) == epoch(self.root);
        (is_valid && around(inst) == around(self.root)).then_some((op, inst))
    }

    /// The same, for a value that has no other use.
    pub(super) fn absorbable_alone(&self, value: Value) -> Option<(Op, Inst)> {
        self.absorbable(value).filter(|_| self.usage.count(value) == 1)
    }

    /// The address that a value is loaded from, if the load can wait until the instruction in hand.
    pub(super) fn absorbable_load(&self, value: Value) -> Option<Value> {
        let (Op::Load, load) = self.absorbable_alone(value)? else { return None };
        let epoch = |inst| self.usage.epochs[inst].memory;
        (epoch(load) == epoch(self.root) && !self.function[load].flags.volatile)
            .then(|| self.function.operand(load, 0))
    }

    pub(super) fn register(&mut self, value: Value) -> Reg {
        if !self.function.is_literal(value) {
            self.is_demanded[value] = true;
            return register_of(value);
        }
        let around = self.loops.innermost(self.current_block());
        let ahead = around.and_then(|around| self.usage.hoist_to[around].expand());
        if let Some(&reg) = ahead.and_then(|ahead| self.hoisted.get(&(ahead, value))) {
            return reg;
        }
        let reg = self.temporary(self.function.ty(value));
        let start = self.code.len();
        self.move_into(reg, value);
        if let Some(ahead) = ahead {
            self.hoisted.insert((ahead, value), reg);
            self.hoisted_code[ahead].extend(
                self.code
                    .drain(start..)
                    .rev()
                    .map(|inst| MachineInst { origin: inst.origin.early(), ..inst }),
            );
        }
        reg
    }

    /// An integer constant that fits the 32 bits that an instruction has for it.
    pub(super) fn immediate(&self, value: Value) -> Option<i64> {
        let constant = self.function.as_constant(value)?;
        (!self.function.ty(value).is_float() && i32::try_from(constant).is_ok()).then_some(constant)
    }

    pub(super) fn register_or_immediate(&mut self, value: Value) -> Operand {
        self.immediate(value).map_or_else(|| self.register(value).into(), Operand::Immediate)
    }

    pub(super) fn register_or_memory(&mut self, value: Value) -> Operand {
        let ty = self.function.ty(value);
        match self.function.as_constant(value) {
            Some(bits) if ty.is_float() => self.float_constant(ty, bits).into(),
            _ => match self.absorbable_load(value) {
                Some(address) => self.address(address).into(),
                None => self.register(value).into(),
            },
        }
    }

    pub(super) fn any_operand(&mut self, value: Value) -> Operand {
        self.immediate(value).map_or_else(|| self.register_or_memory(value), Operand::Immediate)
    }

    /// Puts any value into a given register.
    pub(super) fn move_into(&mut self, to: Reg, value: Value) {
        let ty = self.function.ty(value);
        let size = size_of(ty);
        match self.function.kind(value) {
            ValueKind::Undefined => self.emit_one(Opcode::Undefined, size, to),
            ValueKind::Constant(0) if ty.is_float() => self.emit_one(Opcode::Clear, size, to),
            ValueKind::Constant(bits) if ty.is_float() => {
                let constant = self.float_constant(ty, bits);
                self.emit(Opcode::Mov, size, to, constant);
            }
            ValueKind::Constant(constant) => self.emit(Opcode::Mov, size, to, constant),
            ValueKind::Address { base, offset } => self.move_address_into(to, base, offset),
            ValueKind::Temporary(_) | ValueKind::Variable { .. } => {
                let from = self.register(value);
                self.emit(Opcode::Mov, size, to, from);
            }
        }
    }

    fn float_constant(&mut self, ty: Type, bits: i64) -> Address {
        self.constant_in_memory(&bits.to_le_bytes()[..ty.bytes() as usize])
    }

    pub(super) fn constant_in_memory(&mut self, bytes: &[u8]) -> Address {
        Address::new(AddressBase::Symbol(self.assembly.constant(bytes)), 0)
    }

    /// A register that holds a 64-bit number that the IR has no value for.
    pub(super) fn register_with(&mut self, constant: i64) -> Reg {
        let reg = self.temporary(Type::I64);
        self.emit(Opcode::Mov, Size::Qword, reg, constant);
        reg
    }
}
