//! `switch`: a jump table where the cases are dense, a few comparisons where they are few, and
//! otherwise a binary search that ends in one or the other.

use super::Selector;
use crate::analysis::range_if_wrapping;
use crate::ir::{Block, SwitchTable, Type, Value};
use crate::opt::Level;
use crate::x86::function::MachineBlock;
use crate::x86::inst::{Address, AddressBase, Alu, Flag, Opcode, Operand};
use crate::x86::registers::{Reg, Size};

const MIN_TABLE_CASES: usize = 5;

#[derive(Clone, Copy)]
struct Dispatch {
    value: Value,
    selector: Reg,
    ty: Type,
    default: Block,
}

impl Selector<'_> {
    pub(super) fn switch(&mut self, selector: Value, table: &SwitchTable) {
        let block = self.current_block();
        let successors = &self.function[block].successors;
        let cases = table.cases.iter().map(|&(value, index)| (value, successors[index as usize]));
        let (ty, default) = (self.function.ty(selector), successors[0]);
        let dispatch = Dispatch { value: selector, selector: self.register(selector), ty, default };
        self.search(dispatch, block, &cases.collect::<Vec<_>>());
    }

    /// Ends the block in hand, which is `block`.
    fn search(&mut self, dispatch: Dispatch, block: Block, cases: &[(i64, Block)]) {
        let targets = if self.is_dense(cases) {
            self.jump_through_table(dispatch, cases)
        } else if cases.len() < MIN_TABLE_CASES {
            self.compare_each(dispatch, cases)
        } else {
            let (low, high) = cases.split_at(cases.len() / 2);
            self.compare_with_case(dispatch, dispatch.selector, high[0].0);
            let [low, high] = [low, high].map(|half| {
                self.extra_block(0.5, |selector, block| selector.search(dispatch, block, half))
            });
            self.branch_between(Flag::GreaterOrEqual, high, low)
        };
        self.machine.blocks[block].successors = targets.into();
    }

    fn is_dense(&self, cases: &[(i64, Block)]) -> bool {
        let entries_per_case = if self.settings.optimizer.level == Level::Os { 3 } else { 8 };
        cases.len() >= MIN_TABLE_CASES
            && cases[cases.len() - 1].0.abs_diff(cases[0].0) < cases.len() as u64 * entries_per_case
    }

    fn compare_each(&mut self, dispatch: Dispatch, cases: &[(i64, Block)]) -> Vec<Block> {
        let [(value, target), rest @ ..] = cases else {
            self.jump_to(dispatch.default);
            return vec![dispatch.default];
        };
        self.compare_with_case(dispatch, dispatch.selector, *value);
        let otherwise = match rest {
            [] => dispatch.default,
            _ => self.extra_block(0.5, |selector, block| selector.search(dispatch, block, rest)),
        };
        self.branch_between(Flag::Equal, *target, otherwise)
    }

    fn jump_through_table(&mut self, dispatch: Dispatch, cases: &[(i64, Block)]) -> Vec<Block> {
        let (low, high) = (cases[0].0, cases[cases.len() - 1].0);
        // A few more entries at the start save the subtraction, and at the end the test.
        let first = if (0..4).contains(&low) { 0 } else { low };
        let range = range_if_wrapping(self.function, dispatch.value);
        let covers_all = self.function.in_ssa
            && self.settings.optimizer.level != Level::Os
            && (range.low, first) == (0, 0)
            && (high..2 * high).contains(&range.high);
        let last = if covers_all { range.high } else { high };
        let mut entries = vec![dispatch.default; (last - first) as usize + 1];
        cases.iter().for_each(|&(value, target)| entries[(value - first) as usize] = target);

        let size = super::size_of(dispatch.ty);
        let position = if first == 0 && self.has_zeros_above(dispatch.value) {
            (self.widened_register(dispatch.value, Size::Qword), Size::Qword)
        } else {
            let position = self.temporary(dispatch.ty);
            self.emit(Opcode::Mov, size, position, dispatch.selector);
            if first != 0 {
                let first = self.case_operand(first);
                self.emit(Opcode::Alu(Alu::Sub), size, position, first);
            }
            (position, size)
        };
        if covers_all {
            return self.jump_by_entry(position, entries);
        }
        self.compare_with_case(dispatch, position.0, entries.len() as i64 - 1);
        let in_range = self.extra_block(1.0, |selector, block| {
            selector.machine.blocks[block].successors =
                selector.jump_by_entry(position, entries).into();
        });
        self.branch_between(Flag::Above, dispatch.default, in_range)
    }

    /// Takes the entry's index with how much of its register is valid, and gives the successors.
    fn jump_by_entry(&mut self, (position, size): (Reg, Size), entries: Vec<Block>) -> Vec<Block> {
        let name =
            format!(".LJ{}_{}", self.assembly.functions.len(), self.machine.jump_tables.len());
        let symbol = self.assembly.private_symbol(name);
        let [index, table, target] = [(); 3].map(|()| self.temporary(Type::I64));
        let widen = if size == Size::Qword { Opcode::Mov } else { Opcode::ZeroExtend };
        self.emit_all(widen, [Size::Qword, size], &[index.into(), position.into()]);
        self.emit(Opcode::Lea, Size::Qword, table, Address::new(AddressBase::Symbol(symbol), 0));
        let entry = Address::at(table, 0).indexed(index, 4);
        self.emit_all(
            Opcode::SignExtend,
            [Size::Qword, Size::Dword],
            &[target.into(), entry.into()],
        );
        self.emit(Opcode::Alu(Alu::Add), Size::Qword, target, table);
        self.emit_one(Opcode::Jmp, Size::Qword, target);

        let mut successors = entries.clone();
        successors.sort_unstable();
        successors.dedup();
        self.machine.jump_tables.push((symbol, entries));
        successors
    }

    fn compare_with_case(&mut self, dispatch: Dispatch, reg: Reg, value: i64) {
        let value = self.case_operand(value);
        self.emit(Opcode::Alu(Alu::Cmp), super::size_of(dispatch.ty), reg, value);
    }

    fn case_operand(&mut self, value: i64) -> Operand {
        if i32::try_from(value).is_ok() { value.into() } else { self.register_with(value).into() }
    }

    fn branch_between(&mut self, flag: Flag, if_true: Block, if_false: Block) -> Vec<Block> {
        self.jump_if(flag, if_true);
        self.jump_to(if_false);
        vec![if_true, if_false]
    }

    /// A new block, which runs for this share of the times that the switch does.
    fn extra_block(&mut self, share: f32, fill: impl FnOnce(&mut Self, Block)) -> Block {
        let home = &self.machine.blocks[self.current_block()];
        let (frequency, inner_loop, rank) = (home.frequency * share, home.inner_loop, home.rank);
        let block = self.machine.blocks.push(MachineBlock {
            frequency,
            inner_loop,
            rank,
            ..Default::default()
        });
        self.extra_blocks.push((block, self.current_block()));
        let outer = std::mem::take(&mut self.code);
        fill(self, block);
        self.machine.blocks[block].insts = std::mem::replace(&mut self.code, outer);
        block
    }
}
