//! Statements, as blocks and jumps in the order of the text.

use cranelift_entity::EntityList;

use super::expression::Lowered;
use super::function::Lowerer;
use crate::c::token::Extent;
use crate::c::tree::{Case, Expression, Label, Statement, StatementKind as Kind, Switch};
use crate::ir::{self, BinaryOp, Block, Condition, Flags, Op, Value};
use crate::source::Span;

/// A `case` range of up to this many values goes into the table. A longer one is a comparison.
const LONGEST_LISTED_RANGE: u64 = 64;

/// Where a jump leads, and how many variable-length arrays are alive there.
#[derive(Clone, Copy)]
pub struct Exit {
    block: Block,
    live_arrays: usize,
}

impl Lowerer<'_, '_> {
    pub(super) fn statement(&mut self, statement: Statement) {
        let data = &self.program[statement];
        let span = self.span(data.extent);
        match data.kind {
            Kind::Block(statements) => {
                let live_arrays = self.stack_marks.len();
                self.statements(statements);
                self.leave_scope(live_arrays, self.end_of(statement));
            }
            Kind::Expression(expression) => self.discard(expression),
            Kind::Declare(local, initializer) => self.declare(local, initializer, span),
            Kind::If { .. } => self.if_chain(statement),
            Kind::Loop { condition, step, body } => {
                self.while_loop(condition, step, body, data.extent)
            }
            Kind::DoWhile { body, condition } => self.do_loop(body, condition, data.extent),
            Kind::Switch { selector, cases, body } => self.switch(selector, cases, body),
            Kind::Label(label) => {
                // The labels of adjacent cases are one label.
                let block = self.label(label);
                if self.builder.function.layout.last() != Some(&block) {
                    self.builder.start_block(block, span);
                }
            }
            Kind::Goto(label) => {
                let exit = Exit {
                    block: self.label(label),
                    live_arrays: self.program[label].live_arrays as usize,
                };
                self.exit(Some(exit), span);
            }
            Kind::Break => self.exit(self.break_exit, span),
            Kind::Continue => self.exit(self.continue_exit, span),
            Kind::Return(Some(value)) => self.return_value(value, span),
            Kind::Return(None) => self.return_nothing(span),
        }
    }

    fn statements(&mut self, statements: EntityList<Statement>) {
        for &statement in statements.as_slice(&self.program.statement_lists) {
            self.statement(statement);
        }
    }

    pub(super) fn statement_expression(
        &mut self,
        statements: EntityList<Statement>,
        result: Option<Expression>,
        is_used: bool,
        span: Span,
    ) -> Option<Value> {
        let live_arrays = self.stack_marks.len();
        self.statements(statements);
        let value = match result.map(|result| self.lower(result, is_used)) {
            // Other statements may run, and change the variable, before the value is used.
            Some(Lowered::Value(value)) if self.builder.function.is_assignable(value) => {
                Some(self.builder.copy(value, span))
            }
            Some(Lowered::Value(value)) => Some(value),
            _ => None,
        };
        self.leave_scope(live_arrays, span);
        value
    }

    fn if_chain(&mut self, first: Statement) {
        let end = self.builder.new_block();
        let mut next = Some(first);
        while let Some(statement) = next.take() {
            let Kind::If { condition, then, otherwise } = self.program[statement].kind else {
                self.statement(statement);
                break;
            };
            // As in gcc at any level, what a constant rules out is dropped, unless it has a label.
            let is_sealed = |statement: Statement| {
                !self.program.has_label_within(self.program[statement].extent)
            };
            match self.known_truth(condition) {
                Some(true) if otherwise.is_none_or(is_sealed) => self.statement(then),
                Some(false) if is_sealed(then) => next = otherwise,
                _ => {
                    let then_block = self.builder.new_block();
                    let else_block =
                        if otherwise.is_some() { self.builder.new_block() } else { end };
                    self.branch_on(condition, then_block, else_block);
                    self.join(then_block, self.end_of(then));
                    self.statement(then);
                    if otherwise.is_some() {
                        self.builder.jump(end, self.end_of(then));
                        self.join(else_block, self.end_of(then));
                    }
                    next = otherwise;
                }
            }
        }
        self.join(end, self.end_of(first));
    }

    fn while_loop(
        &mut self,
        condition: Option<Expression>,
        step: Option<Expression>,
        body: Statement,
        extent: Extent,
    ) {
        let [head, body_block, next, end] = std::array::from_fn(|_| self.builder.new_block());
        let keyword = self.span(Extent::at(extent.first));
        self.builder.start_block(head, keyword);
        if let Some(condition) =
            condition.filter(|&condition| self.known_truth(condition) != Some(true))
        {
            self.branch_on(condition, body_block, end);
            self.join(body_block, keyword);
        }
        self.loop_body(body, if step.is_some() { next } else { head }, end);
        match step {
            Some(step) if self.join(next, self.end_of(body)) => {
                self.discard(step);
                self.builder.jump(head, self.span(self.program[step].extent));
            }
            _ => self.builder.jump(head, self.end_of(body)),
        }
        self.join(end, keyword);
    }

    fn do_loop(&mut self, body: Statement, condition: Expression, extent: Extent) {
        let [head, test, end] = std::array::from_fn(|_| self.builder.new_block());
        let span = self.span(self.program[condition].extent);
        // The `do { ... } while (0)` of macros is no loop.
        if self.known_truth(condition) == Some(false) {
            self.loop_body(body, end, end);
        } else {
            self.builder.start_block(head, self.span(Extent::at(extent.first)));
            self.loop_body(body, test, end);
            if self.join(test, span) {
                self.branch_on(condition, head, end);
            }
        }
        self.join(end, span);
    }

    fn loop_body(&mut self, body: Statement, next: Block, end: Block) {
        let outer = (self.continue_exit, self.break_exit);
        (self.continue_exit, self.break_exit) = (Some(self.exit_to(next)), Some(self.exit_to(end)));
        self.statement(body);
        (self.continue_exit, self.break_exit) = outer;
    }

    fn switch(&mut self, selector: Expression, switch: Switch, body: Statement) {
        let (data, span) = (&self.program[switch], self.span(self.program[selector].extent));
        let (value, end) = (self.value(selector), self.builder.new_block());
        let mut table = Vec::with_capacity(data.cases.len());
        for &Case { low, high, label, .. } in &data.cases {
            let (block, extra) = (self.label(label), high.wrapping_sub(low));
            if (extra as u64) < LONGEST_LISTED_RANGE {
                table.extend((0..=extra).map(|step| (low.wrapping_add(step), block)));
                continue;
            }
            let (distance, next) =
                (self.with_constant(BinaryOp::Sub, value, low, span), self.builder.new_block());
            let extra = self.builder.constant(self.builder.ty(value), extra);
            let is_within =
                self.builder.compare(Condition::ULe, ir::Type::I32, distance, extra, span);
            self.builder.branch(is_within, block, next, span);
            self.join(next, span);
        }
        let default = data.default.map_or(end, |label| self.label(label));
        self.builder.switch(value, &table, default, span);
        if data.covers_enum && data.default.is_none() {
            self.note_impossible_edge(end);
        }
        let outer = self.break_exit;
        self.break_exit = Some(self.exit_to(end));
        self.statement(body);
        self.break_exit = outer;
        self.join(end, self.end_of(body));
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.builder.new_block())
    }

    fn exit_to(&self, block: Block) -> Exit {
        Exit { block, live_arrays: self.stack_marks.len() }
    }

    fn exit(&mut self, exit: Option<Exit>, span: Span) {
        let exit = exit.expect("the checker has found the target");
        self.free_arrays(exit.live_arrays, span);
        self.builder.jump(exit.block, span);
    }

    fn leave_scope(&mut self, live_arrays: usize, span: Span) {
        self.free_arrays(live_arrays, span);
        self.stack_marks.truncate(live_arrays);
    }

    /// Frees all variable-length arrays but the first `kept`.
    fn free_arrays(&mut self, kept: usize, span: Span) {
        if let Some(&mark) = self.stack_marks.get(kept).filter(|_| self.builder.is_open()) {
            self.builder.emit(Op::RestoreStack, Flags::default(), &[mark], &[], span);
        }
    }

    /// The last token of a statement: where a reader sees control leave it.
    fn end_of(&self, statement: Statement) -> Span {
        self.span(Extent::at(self.program[statement].extent.last))
    }
}
