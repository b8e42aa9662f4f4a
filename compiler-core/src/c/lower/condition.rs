//! Conditions as jumps: `&&`, `||`, `!` and `?:` compute no 0 or 1 where only a branch needs them.

use smallvec::SmallVec;

use super::expression::{Lowered, folded};
use super::function::Lowerer;
use crate::c::operator::UnaryOperator;
use crate::c::tree::{Expression, ExpressionKind as Kind};
use crate::ir::{self, Block, Value};
use crate::source::Span;

impl Lowerer<'_, '_> {
    /// Whether a condition holds, if that is known before the program runs.
    pub(super) fn known_truth(&self, condition: Expression) -> Option<bool> {
        folded(&self.program[condition]).map(|constant| constant.is_true())
    }

    /// Ends the current block.
    pub(super) fn branch_on(&mut self, condition: Expression, if_true: Block, if_false: Block) {
        let data = &self.program[condition];
        let span = self.span(data.extent);
        if let Some(holds) = self.known_truth(condition) {
            return self.builder.jump(if holds { if_true } else { if_false }, span);
        }
        match data.kind {
            Kind::Unary(UnaryOperator::Not, operand) => self.branch_on(operand, if_false, if_true),
            Kind::And(..) | Kind::Or(..) => self.branch_on_chain(condition, if_true, if_false),
            // As `__builtin_expect` leaves it. An `int` keeps its truth in any wider integer.
            Kind::Convert(operand)
                if self.ir_type(data.ty) == ir::Type::I64
                    && self.types.is_integer(self.program[operand].ty) =>
            {
                self.branch_on(operand, if_true, if_false);
            }
            _ => {
                let mut value = self.value(condition);
                if self.builder.ty(value).is_float() {
                    value = self.compare_with_zero(false, value, ir::Type::I32, span);
                }
                self.builder.branch(value, if_true, if_false, span);
            }
        }
    }

    /// `a && b && c`, or the same with `||`.
    fn branch_on_chain(&mut self, chain: Expression, if_true: Block, if_false: Block) {
        let is_or = matches!(self.program[chain].kind, Kind::Or(..));
        let mut later = SmallVec::<[Expression; 4]>::new();
        let mut operand = chain;
        while let (Kind::And(left, right), false) | (Kind::Or(left, right), true) =
            (self.program[operand].kind, is_or)
        {
            later.push(right);
            operand = left;
        }
        while let Some(following) = later.pop() {
            let next = self.builder.new_block();
            if is_or {
                self.branch_on(operand, if_true, next)
            } else {
                self.branch_on(operand, next, if_false)
            }
            if !self.join(next, self.span(self.program[following].extent)) {
                return;
            }
            operand = following;
        }
        self.branch_on(operand, if_true, if_false);
    }

    /// Goes on in `block` if anything jumps to it, and tells whether control can be here at all.
    pub(super) fn join(&mut self, block: Block, span: Span) -> bool {
        if !self.builder.function[block].predecessors.is_empty() {
            self.builder.start_block(block, span);
        }
        self.builder.is_open()
    }

    /// `&&` or `||` as a value.
    pub(super) fn logical(&mut self, expression: Expression, is_used: bool) -> Option<Value> {
        let span = self.span(self.program[expression].extent);
        let blocks = [self.builder.new_block(), self.builder.new_block()];
        if !is_used {
            self.branch_on(expression, blocks[0], blocks[0]);
            self.join(blocks[0], span);
            return None;
        }
        self.branch_on(expression, blocks[0], blocks[1]);
        Some(self.merge(blocks, ir::Type::I32, span, |this, holds| {
            this.builder.constant(ir::Type::I32, holds.into())
        }))
    }

    /// Branches on `condition`, and gives the value of `arm(true)` or of `arm(false)`.
    pub(super) fn choose(
        &mut self,
        condition: Value,
        ty: ir::Type,
        span: Span,
        arm: impl Fn(&mut Self, bool) -> Value,
    ) -> Value {
        let blocks = [self.builder.new_block(), self.builder.new_block()];
        self.builder.branch(condition, blocks[0], blocks[1], span);
        self.merge(blocks, ty, span, arm)
    }

    /// Fills the two blocks of a branch, the one for true first, and joins their values.
    pub(super) fn merge(
        &mut self,
        blocks: [Block; 2],
        ty: ir::Type,
        span: Span,
        arm: impl Fn(&mut Self, bool) -> Value,
    ) -> Value {
        let (result, end) = (self.builder.synthetic_variable(ty, span), self.builder.new_block());
        for (block, holds) in blocks.into_iter().zip([true, false]) {
            if self.join(block, span) {
                let value = arm(self, holds);
                self.builder.assign(result, value, span);
                self.builder.jump(end, span);
            }
        }
        self.join(end, span);
        result
    }

    /// `a ? b : c ? d : e`
    pub(super) fn conditional(
        &mut self,
        mut expression: Expression,
        is_used: bool,
    ) -> Option<Value> {
        let data = &self.program[expression];
        let span = self.span(data.extent);
        let result = (is_used && !data.ty.is_void())
            .then(|| self.builder.synthetic_variable(self.ir_type(data.ty), span));
        let end = self.builder.new_block();
        while let Kind::Conditional(condition, then, otherwise) = self.program[expression].kind {
            if let Some(holds) = self.known_truth(condition) {
                expression = if holds { then } else { otherwise };
                continue;
            }
            let (then_block, else_block) = (self.builder.new_block(), self.builder.new_block());
            self.branch_on(condition, then_block, else_block);
            if self.join(then_block, span) {
                self.conditional_arm(then, result);
                self.builder.jump(end, self.span(self.program[then].extent));
            }
            if !self.join(else_block, span) {
                self.join(end, span);
                return result;
            }
            expression = otherwise;
        }
        self.conditional_arm(expression, result);
        self.join(end, self.span(self.program[expression].extent));
        result
    }

    fn conditional_arm(&mut self, arm: Expression, result: Option<Value>) {
        if let (Lowered::Value(value), Some(result)) = (self.lower(arm, result.is_some()), result) {
            self.builder.assign(result, value, self.span(self.program[arm].extent));
        }
    }
}
