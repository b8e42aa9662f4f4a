//! A function: its blocks, and in each a linked list of instructions.

use std::fmt::{self, Debug, Display};
use std::ops::Index;
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::names::label_number;
use super::{
    BinaryOp, Effect, Flags, InlinedCall, InlinedCallData, Op, Origin, Share, Signature, Slot,
    SlotData, Symbol, Type, Value, ValueData, ValueKind, Variable, VariableData,
};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: Symbol,
    /// As the user wrote it; the symbol's name may differ.
    pub name: String,
    /// The name in the definition, which the prologue is ascribed to.
    pub span: Span,
    pub signature: Signature,
    pub attributes: Attributes,
    pub parameters: Vec<Value>,
    /// The blocks that exist, in the order of printing. The first is the entry, to which nothing
    /// jumps.
    pub layout: Vec<Block>,
    pub in_ssa: bool,
    pub values: PrimaryMap<Value, ValueData>,
    pub variables: PrimaryMap<Variable, VariableData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub signatures: PrimaryMap<SignatureId, Signature>,
    pub switches: PrimaryMap<SwitchId, SwitchTable>,
    pub inlined_calls: PrimaryMap<InlinedCall, InlinedCallData>,
    /// The headers of loops that only finish what a faster loop ahead of them leaves.
    pub remainder_loops: EntitySet<Block>,
    /// The counters of those faster loops, whose bounds are a whole number of steps away.
    pub exact_counters: EntitySet<Value>,
    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) insts: PrimaryMap<Inst, InstData>,
    pub(super) literals: FxHashMap<(Type, ValueKind), Value>,
    pub(super) name_counts: FxHashMap<Arc<str>, u32>,
    pub(super) temporaries: u32,
    /// The labels that the source gave to the first blocks.
    labels: Vec<Option<Arc<str>>>,
    /// Added to the numbers in all other labels, to keep them clear of those.
    label_offset: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub inlining: Inlining,
    /// It calls `setjmp`, so control can come back to a point that it has already passed.
    pub calls_setjmp: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Allowed,
    /// Declared `inline`.
    Suggested,
    Always,
    Never,
}

/// A block keeps its number, and so its [`Function::label`], from pass to pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block);

impl Debug for Block {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "block{}", self.0)
    }
}

/// Phis come first and one terminator last. No block is listed twice in either list of edges.
#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub predecessors: SmallVec<[Block; 4]>,
    pub successors: SmallVec<[Block; 4]>,
    pub(super) first: PackedOption<Inst>,
    pub(super) last: PackedOption<Inst>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

#[derive(Clone, Debug)]
pub struct InstData {
    pub op: Op,
    pub flags: Flags,
    pub origin: Origin,
    /// Private, because they must be read through [`Function::resolve`].
    pub(super) operands: SmallVec<[Value; 4]>,
    pub(super) results: [PackedOption<Value>; 2],
    block: PackedOption<Block>,
    pub(super) previous: PackedOption<Inst>,
    pub(super) next: PackedOption<Inst>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);
entity_impl!(SignatureId, "signature");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SwitchId(u32);
entity_impl!(SwitchId, "switch");

/// Values, ascending and in the form of [`Type::wrap`], each with an index into the block's
/// successors. Any other value goes to the first successor.
#[derive(Clone, Debug)]
pub struct SwitchTable {
    pub cases: Vec<(i64, u32)>,
}

impl SwitchTable {
    pub fn successor_for(&self, selector: i64) -> usize {
        let found = self.cases.binary_search_by_key(&selector, |&(value, _)| value);
        found.map_or(0, |index| self.cases[index].1 as usize)
    }
}

impl InstData {
    pub fn result(&self) -> Option<Value> {
        self.results[0].expand()
    }

    /// Only a call can have two.
    pub fn results(&self) -> impl Iterator<Item = Value> + use<> {
        self.results.into_iter().filter_map(|result| result.expand())
    }
}

impl Function {
    /// A function with no blocks yet.
    pub fn new(symbol: Symbol, name: &str, span: Span, signature: Signature) -> Self {
        Function {
            symbol,
            name: name.to_owned(),
            span,
            signature,
            attributes: Attributes::default(),
            parameters: Vec::new(),
            layout: Vec::new(),
            in_ssa: false,
            values: PrimaryMap::new(),
            variables: PrimaryMap::new(),
            slots: PrimaryMap::new(),
            signatures: PrimaryMap::new(),
            switches: PrimaryMap::new(),
            inlined_calls: PrimaryMap::new(),
            remainder_loops: EntitySet::new(),
            exact_counters: EntitySet::new(),
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            literals: FxHashMap::default(),
            name_counts: FxHashMap::default(),
            temporaries: 0,
            labels: Vec::new(),
            label_offset: 0,
        }
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    /// A block that the caller still has to put into the layout.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Gives the labels the order of the layout. This happens once, before any pass.
    pub(super) fn number_blocks_in_order(&mut self) {
        let mut numbers = SecondaryMap::with_default(Block(0));
        let mut old_blocks = std::mem::take(&mut self.blocks);
        for block in &mut self.layout {
            numbers[*block] = self.blocks.push(std::mem::take(&mut old_blocks[*block]));
            *block = numbers[*block];
        }
        for data in self.blocks.values_mut() {
            for block in data.predecessors.iter_mut().chain(&mut data.successors) {
                *block = numbers[*block];
            }
        }
        for data in self.insts.values_mut() {
            data.block = data.block.map(|block| numbers[block]).into();
        }
    }

    /// What a reader knows the block by.
    pub fn label(&self, block: Block) -> impl Display + use<> {
        let own = self.labels.get(block.0 as usize).cloned().flatten();
        let number = block.0 + self.label_offset;
        fmt::from_fn(move |out| match &own {
            Some(label) => out.write_str(label),
            None => write!(out, "L{number}"),
        })
    }

    /// Takes a label, or none, for each block in the order of their numbers.
    pub(super) fn set_labels(&mut self, labels: &[Option<&str>]) {
        self.labels = labels.iter().map(|label| label.map(Arc::from)).collect();
        let numbers = labels.iter().map(|label| label.and_then(label_number));
        if numbers.clone().zip(0..).any(|(number, block)| number.is_some_and(|it| it != block)) {
            self.label_offset = numbers.flatten().max().map_or(0, |highest| highest + 1);
        }
    }

    /// One more than the highest block number, for sizing tables.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// A block's instructions, bindings included.
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self[block].first.expand(), |&inst| self.next(inst))
    }

    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self[block].last.expand(), |&inst| self.previous(inst))
    }

    /// A block's instructions without its bindings.
    pub fn code(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).filter(|&inst| !self[inst].op.is_binding())
    }

    /// The instructions of all blocks, without bindings.
    pub fn all_code(&self) -> impl Iterator<Item = Inst> {
        self.layout.iter().flat_map(|&block| self.code(block))
    }

    /// A copy of [`Self::code`], to walk while changing the function.
    pub fn snapshot(&self, block: Block) -> SmallVec<[Inst; 32]> {
        self.code(block).collect()
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self[inst].op == Op::Phi)
    }

    /// The first instruction that is not a phi.
    pub fn after_phis(&self, block: Block) -> Inst {
        let found = self.insts(block).find(|&inst| self[inst].op != Op::Phi);
        found.expect("a block ends in a terminator")
    }

    pub fn terminator(&self, block: Block) -> Inst {
        self[block].last.expect("a block ends in a terminator")
    }

    pub fn next(&self, inst: Inst) -> Option<Inst> {
        self[inst].next.expand()
    }

    /// The next instruction that is not a binding.
    pub fn next_code(&self, inst: Inst) -> Option<Inst> {
        std::iter::successors(self.next(inst), |&it| self.next(it))
            .find(|&it| !self[it].op.is_binding())
    }

    pub fn previous(&self, inst: Inst) -> Option<Inst> {
        self[inst].previous.expand()
    }

    pub fn is_placed(&self, inst: Inst) -> bool {
        self[inst].block.is_some()
    }

    pub fn block_of(&self, inst: Inst) -> Block {
        self[inst].block.expect("the instruction is in a block")
    }

    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.resolve(self[inst].operands[index])
    }

    pub fn operands(
        &self,
        inst: Inst,
    ) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator {
        self[inst].operands.iter().map(|&operand| self.resolve(operand))
    }

    /// An operand as it was written, before any replacement. Remarks name it.
    pub fn written_operand(&self, inst: Inst, index: usize) -> Value {
        self[inst].operands[index]
    }

    /// The first `N` operands.
    pub fn operand_array<const N: usize>(&self, inst: Inst) -> [Value; N] {
        std::array::from_fn(|index| self.operand(inst, index))
    }

    pub fn result(&self, inst: Inst) -> Value {
        self[inst].result().expect("the instruction has a result")
    }

    /// Whether the instruction takes or gives a vector.
    pub fn has_vectors(&self, inst: Inst) -> bool {
        self.operands(inst).chain(self[inst].results()).any(|value| self.ty(value).is_vector())
    }

    /// The instruction's effect, knowing that division by most constants cannot go wrong.
    pub fn effect(&self, inst: Inst) -> Effect {
        let data = &self[inst];
        if let Op::Binary(op) = data.op
            && op.is_division()
            && let Some(divisor) = self.as_constant(self.operand(inst, 1))
        {
            let dividend = self.operand(inst, 0);
            let least = self.ty(dividend).least();
            let may_overflow = divisor == -1
                && matches!(op, BinaryOp::Div | BinaryOp::Rem)
                && self.as_constant(dividend).is_none_or(|dividend| dividend == least);
            if divisor != 0 && !may_overflow {
                return Effect::None;
            }
        }
        data.op.effect(data.flags)
    }

    /// An instruction that the caller still has to place.
    pub fn new_inst(
        &mut self,
        op: Op,
        operands: &[Value],
        results: &[Value],
        origin: Origin,
    ) -> Inst {
        let inst = self.insts.push(InstData {
            op,
            flags: Flags::default(),
            origin,
            operands: SmallVec::from_slice(operands),
            results: Default::default(),
            block: None.into(),
            previous: None.into(),
            next: None.into(),
        });
        for (index, &result) in results.iter().enumerate() {
            self.set_result(inst, index, result);
        }
        inst
    }

    /// Turns an instruction into another that gives the same result, which keeps its name. The
    /// flags are cleared, since they were promises about the old operation.
    pub fn rewrite(&mut self, inst: Inst, op: Op, operands: &[Value]) {
        let data = &mut self.insts[inst];
        data.op = op;
        data.flags = Flags::default();
        data.operands = SmallVec::from_slice(operands);
    }

    pub fn set_operand(&mut self, inst: Inst, index: usize, operand: Value) {
        self.insts[inst].operands[index] = operand;
    }

    pub fn set_result(&mut self, inst: Inst, index: usize, result: Value) {
        self.insts[inst].results[index] = result.into();
        if !self.is_assignable(result) {
            self.values[result].definition = inst.into();
        }
    }

    pub fn set_flags(&mut self, inst: Inst, flags: Flags) {
        self.insts[inst].flags = flags;
    }

    pub fn set_origin(&mut self, inst: Inst, origin: Origin) {
        self.insts[inst].origin = origin;
    }

    /// Notes that a block now stands for fewer runs of its source.
    pub fn narrow_share(&mut self, block: Block, narrow: impl Fn(&mut Share)) {
        for inst in self.insts(block).collect::<Vec<_>>() {
            narrow(&mut self.insts[inst].origin.share);
        }
    }

    pub fn move_before(&mut self, place: Inst, inst: Inst) {
        self.remove(inst);
        self.insert_before(place, inst);
    }

    pub fn append(&mut self, block: Block, inst: Inst) {
        self.link(inst, block, self[block].last.expand(), None);
    }

    pub fn prepend(&mut self, block: Block, inst: Inst) {
        self.link(inst, block, None, self[block].first.expand());
    }

    pub fn insert_before(&mut self, place: Inst, inst: Inst) {
        self.link(inst, self.block_of(place), self.previous(place), Some(place));
    }

    /// Takes an instruction out of its block. It may be placed again.
    pub fn remove(&mut self, inst: Inst) {
        self.join(self.block_of(inst), self.previous(inst), self.next(inst));
        self.insts[inst].block = None.into();
    }

    /// Removes an instruction whose result is known to equal `value`.
    pub fn replace_inst(&mut self, inst: Inst, value: Value) {
        self.replace(self.result(inst), value);
        self.remove(inst);
    }

    fn link(&mut self, inst: Inst, block: Block, previous: Option<Inst>, next: Option<Inst>) {
        debug_assert!(!self.is_placed(inst));
        self.insts[inst].block = block.into();
        self.join(block, previous, Some(inst));
        self.join(block, Some(inst), next);
    }

    /// Makes two instructions neighbours; `None` is the block's edge.
    fn join(&mut self, block: Block, first: Option<Inst>, second: Option<Inst>) {
        match first {
            Some(first) => self.insts[first].next = second.into(),
            None => self.blocks[block].first = second.into(),
        }
        match second {
            Some(second) => self.insts[second].previous = first.into(),
            None => self.blocks[block].last = first.into(),
        }
    }
}

impl Index<Inst> for Function {
    type Output = InstData;

    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}
