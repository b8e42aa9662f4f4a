//! A function in machine instructions.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use super::inst::{MachineInst, Operand};
use super::locations::Notes;
use super::registers::{Class, Reg, RegSet, Size};
use crate::analysis::Loop;
use crate::ir::{self, Block, Origin, Symbol, Variable};
use crate::opt::PassId;
use crate::trace::{Outcome, Remark};

pub struct MachineFunction {
    /// What it was selected from, for names and origins.
    pub ir: ir::Function,
    /// Blocks keep the numbers that they have in the IR.
    pub blocks: PrimaryMap<Block, MachineBlock>,
    pub layout: Vec<Block>,
    pub registers: PrimaryMap<Reg, RegisterData>,
    pub slots: PrimaryMap<FrameSlot, FrameSlotData>,
    pub jump_tables: Vec<(Symbol, Vec<Block>)>,
    /// The most bytes of arguments that any of its calls passes on the stack.
    pub outgoing_bytes: u32,
    pub has_frame_pointer: bool,
    /// Whether the stack pointer moves in its body, for an array of variable length.
    pub allocates: bool,
    /// Only when variables are tracked.
    pub notes: Option<Notes>,
}

/// Ends in jumps to all of its successors; `lower` leaves out a jump to the next block. No real
/// register is live from one block to the next before allocation, and the flags never are.
#[derive(Clone, Debug, Default)]
pub struct MachineBlock {
    pub insts: Vec<MachineInst>,
    pub successors: SmallVec<[Block; 2]>,
    /// How often it is expected to run in one call.
    pub frequency: f32,
    /// The loop that it is in, if that has no loop inside it. Each way out of such a loop leads to
    /// a block that nothing else leads to.
    pub inner_loop: PackedOption<Loop>,
    pub is_loop_header: bool,
    /// Its position in reverse postorder, so an edge to one that is not greater goes round a loop.
    pub rank: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct RegisterData {
    pub class: Class,
    /// How much of it matters, and so how much a spill saves.
    pub size: Size,
    pub variable: PackedOption<Variable>,
    /// Where it goes if it is spilled, if that is settled.
    pub home: PackedOption<FrameSlot>,
    pub stage: Stage,
    /// The register whose life it is a part of, or else itself. It is named after that.
    pub split_from: Reg,
}

/// How far allocation has taken a virtual register apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Whole,
    /// What is left of one after splitting. If this gets no register either, it is spilled.
    Piece,
    /// Carries a spilled value to or from one instruction, and cannot be spilled itself.
    Carrier,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FrameSlot(u32);
entity_impl!(FrameSlot, "slot");

#[derive(Clone, Copy, Debug)]
pub struct FrameSlotData {
    pub size: u32,
    pub align: u32,
    pub variable: PackedOption<Variable>,
    pub kind: SlotKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// A variable that the IR keeps in memory.
    Object,
    /// A value that has no register.
    Spill,
    /// The argument registers of a variadic function.
    RegisterSaveArea,
    Canary,
    /// In the caller's frame, this many bytes above the return address.
    Incoming(u32),
}

impl MachineFunction {
    pub fn new_register(&mut self, class: Class, size: Size) -> Reg {
        let (variable, home) = (None.into(), None.into());
        let (stage, split_from) = (Stage::Whole, self.registers.next_key());
        self.registers.push(RegisterData { class, size, variable, home, stage, split_from })
    }

    /// A register for a part of another's life.
    pub fn new_register_like(&mut self, model: Reg, stage: Stage) -> Reg {
        self.registers.push(RegisterData { stage, split_from: model, ..self.registers[model] })
    }

    /// A block that does the same and leads to the same places. The caller lays it out.
    pub fn copy_block(&mut self, original: Block) -> Block {
        let copy = self.blocks.push(self.blocks[original].clone());
        self.notes.iter_mut().for_each(|notes| notes.copy_block(original, copy));
        copy
    }

    /// Sends a block's jumps to a copy of their target, before any empty block is skipped.
    pub fn redirect(&mut self, from: Block, original: Block, copy: Block) {
        let block = &mut self.blocks[from];
        block.retarget(|target| if target == original { copy } else { target });
        self.notes.iter_mut().for_each(|notes| notes.set_successors(from, &block.successors));
    }

    pub fn remark(
        &self,
        pass: PassId,
        origin: Origin,
        reason: String,
        before: String,
        outcome: Outcome,
    ) -> Remark {
        let (pass, function) = (pass.pass().name, self.ir.name.clone());
        Remark { pass, function, origin, is_about_phi: false, reason, before, outcome }
    }

    pub fn insts(&self) -> impl Iterator<Item = &MachineInst> {
        self.layout.iter().flat_map(|&block| &self.blocks[block].insts)
    }

    /// The real registers that are live at the end of each block, after allocation.
    pub fn live_out(&self) -> SecondaryMap<Block, RegSet> {
        let mut live_in: SecondaryMap<Block, RegSet> = SecondaryMap::new();
        let mut kept: SecondaryMap<Block, RegSet> = SecondaryMap::new();
        for &block in &self.layout {
            let insts = || self.blocks[block].insts.iter().rev();
            live_in[block] = insts().fold(RegSet::EMPTY, |live, inst| inst.live_before(live));
            kept[block] = insts().fold(RegSet::ALL, |kept, inst| kept - inst.written_physical());
        }
        let predecessors = self.predecessors();
        let mut live_out: SecondaryMap<Block, RegSet> = SecondaryMap::new();
        let mut pending = self.layout.clone();
        while let Some(block) = pending.pop() {
            let needed = live_in[block] | (live_out[block] & kept[block]);
            for &from in &predecessors[block] {
                if !(needed - live_out[from]).is_empty() {
                    live_out[from] |= needed;
                    pending.push(from);
                }
            }
        }
        live_out
    }

    pub fn predecessors(&self) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
        let mut predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>> = SecondaryMap::new();
        for &block in &self.layout {
            for &successor in &self.blocks[block].successors {
                predecessors[successor].push(block);
            }
        }
        predecessors
    }
}

impl MachineBlock {
    pub fn retarget(&mut self, target_for: impl Fn(Block) -> Block) {
        self.successors.iter_mut().for_each(|it| *it = target_for(*it));
        let start = self.jumps_start();
        for jump in &mut self.insts[start..] {
            if let Operand::Block(target) = &mut jump.operands[0] {
                *target = target_for(*target);
            }
        }
    }

    /// The index of the first of its closing jumps.
    pub fn jumps_start(&self) -> usize {
        self.insts.len() - self.insts.iter().rev().take_while(|inst| inst.is_jump()).count()
    }
}
