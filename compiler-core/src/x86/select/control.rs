//! Jumps and branches, and the way out of SSA form: the phis of a block become copies at the end
//! of each predecessor, on an edge that was split so that they run only on the way there.

use super::compare::Test;
use super::{Selector, parallel_copy, register_of};
use crate::analysis::{Dominators, Loops};
use crate::ir::{Block, Function, Op, Value};
use crate::x86::function::Stage;
use crate::x86::inst::{Flag, Opcode};
use crate::x86::registers::Size;

/// Gives a block of its own to each edge from a branch to a phi. With `loop_exits`, does the same
/// for the ways out of loops, where the allocator may have to store what the loop kept in registers.
pub fn split_edges(function: &mut Function, loop_exits: bool) {
    if !function.in_ssa && !loop_exits {
        return;
    }
    let loops = Loops::new(function, &Dominators::new(function));
    let mut added = Vec::new();
    for from in function.layout.clone() {
        if function[function.terminator(from)].op == Op::Jump {
            continue;
        }
        for to in function[from].successors.clone() {
            let leaves_loop =
                loops.innermost(from).is_some_and(|around| !loops.contains(around, to));
            let is_shared_exit = leaves_loop && function[to].predecessors.len() > 1;
            if function.phis(to).next().is_some() || loop_exits && is_shared_exit {
                added.push((function.split_edge(from, to), from));
            }
        }
    }
    function.place_blocks(&added);
}

impl Selector<'_> {
    pub(super) fn jump(&mut self) {
        let target = self.function[self.current_block()].successors[0];
        self.feed_phis(target);
        self.jump_to(target);
    }

    fn feed_phis(&mut self, target: Block) {
        let function = self.function;
        let index = self.usage.edge_index[self.current_block()] as usize;
        let (literals, others): (Vec<_>, Vec<_>) = function
            .phis(target)
            .map(|phi| (register_of(function.result(phi)), function.written_operand(phi, index)))
            .partition(|&(_, value)| function.is_literal(function.resolve(value)));
        let copies: Vec<_> = others
            .into_iter()
            .map(|(to, from)| (to, self.register(function.resolve(from))))
            .collect();
        let machine = &mut self.machine;
        let in_order =
            parallel_copy::sequence(&copies, |like| machine.new_register_like(like, Stage::Whole));
        for (to, from) in in_order {
            let size = self.machine.registers[to].size.min(self.machine.registers[from].size);
            self.emit(Opcode::Mov, size, to, from);
        }
        let jump = self.origin;
        for (to, value) in literals {
            // This is all that is left of the assignment, so it belongs to that line.
            self.origin = function.origin_of(value).unwrap_or(jump);
            self.move_into(to, function.resolve(value));
        }
        self.origin = jump;
    }

    pub(super) fn branch(&mut self, condition: Value) {
        let [if_true, if_false] = self.function[self.current_block()].successors[..] else {
            unreachable!("a branch has two successors")
        };
        match self.test(condition) {
            Test::One(flag) => self.jump_if(flag, if_true),
            Test::Either(first, second) => {
                self.jump_if(first, if_true);
                self.jump_if(second, if_true);
            }
            Test::Both(first, second) => {
                self.jump_if(second.negated(), if_false);
                self.jump_if(first, if_true);
            }
        }
        self.jump_to(if_false);
    }

    /// After a call that does not return there is nothing to guard against.
    pub(super) fn unreachable(&mut self) {
        let last = self
            .function
            .insts_backwards(self.current_block())
            .filter(|&it| !self.function[it].op.is_binding())
            .nth(1);
        if !last.is_some_and(|last| self.function[last].op.is_call()) {
            self.emit_all(Opcode::Ud2, [Size::Qword; 2], &[]);
        }
    }

    pub(super) fn jump_to(&mut self, target: Block) {
        self.emit_one(Opcode::Jmp, Size::Qword, target);
    }

    pub(super) fn jump_if(&mut self, flag: Flag, target: Block) {
        self.emit_one(Opcode::Jcc(flag), Size::Qword, target);
    }
}
