//! Builds a function from its statements, and has it verified.
//!
//! Control falls from each statement into the next, so a block may need a jump that the text does
//! not have, and a statement a block that has no label.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::scope::Scope;
use super::syntax::{Action, Infix, Operand, OperandKind, Passed, Statement, Test};
use super::tokens::{Result, Token, fail, fail_with_help};
use super::{FunctionText, Globals, constant};
use crate::ir::{
    Base, BinaryOp, Block, Builder, Condition, Flags, Function, Op, Parameter, Signature, Type,
    UnaryOp, Value, Violation,
};
use crate::source::{Diagnostic, Diagnostics, Span, closest_name};

pub fn build<'a>(
    text: &FunctionText<'a>,
    globals: &mut Globals<'a>,
    verify: fn(&Function) -> std::result::Result<(), Violation>,
    diagnostics: &mut Diagnostics,
) -> Result<Function> {
    let Token { text: name, span, .. } = text.name;
    let mut builder = Builder::new(text.symbol, name, span, text.signature.clone());
    builder.function.attributes = text.attributes;
    let scope = Scope::new(text, &mut builder.function)?;
    builder.function.parameters =
        text.parameters.iter().filter_map(|parameter| scope.find(parameter.name)).collect();
    let mut body = Body { builder, scope, globals, labels: FxHashMap::default(), next: None };
    body.declare_labels(&text.statements)?;
    for statement in &text.statements {
        body.statement(statement)?;
    }
    let mut function = body.finish(text)?;
    let check = |function: &Function| verify(function).map_err(|it| describe(it, function));
    check(&function)?;
    if function.in_ssa {
        remove_unreachable_blocks(&mut function, diagnostics);
        check(&function)?;
    }
    Ok(function)
}

fn describe(violation: Violation, function: &Function) -> Box<Diagnostic> {
    let span = violation.inst.map_or(function.span, |inst| function[inst].origin.span);
    Diagnostic::error(span, violation.message).into()
}

/// Dominance says nothing about them, so in SSA form their values could be defined in circles.
fn remove_unreachable_blocks(function: &mut Function, diagnostics: &mut Diagnostics) {
    let reached: FxHashSet<Block> = function.reverse_postorder().into_iter().collect();
    let mut dropped = function.layout.iter().filter(|block| !reached.contains(block));
    if let Some(&block) = dropped.next() {
        let span = function[function.after_phis(block)].origin.span;
        diagnostics.push(Diagnostic::warning(span, "control never gets here, so this is left out"));
        function.remove_unreachable_blocks();
    }
}

struct Body<'a, 'b> {
    builder: Builder,
    scope: Scope<'a>,
    globals: &'b mut Globals<'a>,
    labels: FxHashMap<&'a str, Block>,
    /// A branch that falls through, which waits to learn whether a label comes next.
    next: Option<OpenBranch>,
}

struct OpenBranch {
    condition: Value,
    targets: [Option<Block>; 2],
    span: Span,
}

impl<'a> Body<'a, '_> {
    /// A label at the very top names the entry block, unless something jumps to it.
    fn declare_labels(&mut self, statements: &[Statement<'a>]) -> Result<()> {
        let is_target = |label: &str| {
            statements.iter().any(|statement| match &statement.action {
                Action::Jump(target) => target.text == label,
                Action::Branch { if_true, if_false, .. } => {
                    if_true.iter().chain(if_false).any(|target| target.text == label)
                }
                Action::Switch { cases, default, .. } => {
                    default.text == label || cases.iter().any(|(_, target)| target.text == label)
                }
                _ => false,
            })
        };
        let is_code =
            |it: &&Statement| !matches!(it.action, Action::Slot { .. } | Action::Variable(_));
        for (index, statement) in statements.iter().filter(is_code).enumerate() {
            let Action::Label(label, _) = statement.action else { continue };
            let block = match index == 0 && !is_target(label.text) {
                true => self.builder.function.entry(),
                false => self.builder.new_block(),
            };
            if self.labels.insert(label.text, block).is_some() {
                return fail(label.span, format!("there is a label `{}` already", label.text));
            }
        }
        Ok(())
    }

    fn target(&self, label: Token) -> Result<Block> {
        self.labels.get(label.text).copied().map(Ok).unwrap_or_else(|| {
            let message = format!("there is no label `{}` in this function", label.text);
            match closest_name(label.text, self.labels.keys().copied()) {
                Some(similar) => {
                    fail_with_help(label.span, message, format!("did you mean `{similar}`?"))
                }
                None => fail(label.span, message),
            }
        })
    }

    /// Goes on in `block`, or if a branch falls through to here, in a new one.
    fn arrive(&mut self, block: Option<Block>, span: Span) {
        let mut block = block.filter(|&block| block != self.builder.function.entry());
        if let Some(OpenBranch { condition, targets, span }) = self.next.take() {
            let here = *block.get_or_insert_with(|| self.builder.new_block());
            let [if_true, if_false] = targets.map(|target| target.unwrap_or(here));
            self.builder.branch(condition, if_true, if_false, span);
        }
        if let Some(block) = block {
            self.builder.start_block(block, span);
        }
    }

    /// Running off the end returns 0.
    fn finish(mut self, text: &FunctionText) -> Result<Function> {
        self.arrive(None, text.end);
        if self.builder.is_open() {
            let types = text.signature.results.iter();
            let zeros: Vec<Value> = types.map(|&ty| self.builder.constant(ty, 0)).collect();
            self.builder.ret(&zeros, text.end);
        }
        for statement in &text.statements {
            if let Action::Label(label, Some(from)) = &statement.action {
                self.order_predecessors(*label, from, statement.span)?;
            }
        }
        let names: FxHashMap<Block, &str> =
            self.labels.iter().map(|(&name, &block)| (block, name)).collect();
        let layout = self.builder.function.layout.iter();
        let labels: Vec<Option<&str>> = layout.map(|block| names.get(block).copied()).collect();
        let mut function = self.builder.finish();
        function.set_labels(&labels);
        Ok(function)
    }

    fn order_predecessors(&mut self, label: Token, from: &[Token], span: Span) -> Result<()> {
        let block = self.target(label)?;
        let listed = from.iter().map(|&it| self.target(it)).collect::<Result<SmallVec<_>>>()?;
        let actual = &mut self.builder.function.blocks[block].predecessors;
        let mut sorted: SmallVec<[Block; 4]> = listed.clone();
        sorted.sort_unstable();
        actual.sort_unstable();
        if sorted != std::mem::replace(actual, listed) {
            let message = format!("these are not the blocks that lead to `{}`", label.text);
            let help = "list each of them once, and give a label to any that has none";
            return fail_with_help(span, message, help);
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement<'a>) -> Result<()> {
        let &Statement { ref action, flags, span, .. } = statement;
        let names = statement.results.iter().map(|definition| definition.name);
        let results: Vec<Value> = names.filter_map(|name| self.scope.find(name)).collect();
        check_result_count(action, results.len(), span)?;
        match action {
            Action::Slot { .. } | Action::Variable(_) => return Ok(()),
            Action::Label(label, _) => self.arrive(Some(self.target(*label)?), label.span),
            _ => self.arrive(None, span),
        }
        let ty = results.first().map_or(Type::I64, |&result| self.builder.ty(result));
        let (op, operands) = match *action {
            Action::Plain(op, ref operands) => (op, self.operands(op, ty, operands)?),
            Action::Prefix(word, operand) => {
                let ops = UnaryOp::ALL.iter().filter(|op| op.text() == word);
                let op = ops.min_by_key(|op| op.is_float() != ty.lane().is_float());
                let op = Op::Unary(*op.expect("the other keywords are read elsewhere"));
                (op, self.operands(op, ty, &[operand])?)
            }
            Action::Infix(infix) => self.infix(infix, ty)?,
            Action::Element { base, offset, value } => {
                let mut operands = vec![self.element(base, offset, span)?];
                operands.extend(value.map(|value| self.operand(value, None)).transpose()?);
                (if value.is_some() { Op::Store } else { Op::Load }, operands)
            }
            Action::Call { callee, ref arguments } => self.call(callee, arguments, &results)?,
            _ if flags != Flags::default() => return fail(span, "this takes no flags"),
            _ => return self.control(action, span),
        };
        match op {
            Op::Return => self.builder.ret(&operands, span),
            Op::Unreachable => self.builder.unreachable(span),
            _ => _ = self.builder.emit(op, flags, &operands, &results, span),
        }
        Ok(())
    }

    fn control(&mut self, action: &Action<'a>, span: Span) -> Result<()> {
        match *action {
            Action::Jump(label) => {
                self.builder.terminate(Op::Jump, &[], &[self.target(label)?], span)
            }
            Action::Branch { ref test, if_true, if_false } => {
                let condition = match *test {
                    Test::NonZero(operand) => self.operand(operand, None)?,
                    Test::Infix(infix) => {
                        let (op, operands) = self.infix(infix, Type::I64)?;
                        let span = infix.left.span.to(infix.right.span);
                        self.builder.compute(op, Flags::default(), Type::I64, &operands, span)
                    }
                };
                let target = |label: Option<Token>| label.map(|it| self.target(it)).transpose();
                match [target(if_true)?, target(if_false)?] {
                    [Some(first), Some(second)] => {
                        self.builder.branch(condition, first, second, span)
                    }
                    targets => self.next = Some(OpenBranch { condition, targets, span }),
                }
            }
            Action::Switch { selector, ref cases, default } => {
                let selector = self.operand(selector, None)?;
                let mut table = Vec::new();
                for &(value, label) in cases {
                    let value = self.operand(value, Some(self.builder.ty(selector)))?;
                    let bits = self.builder.function.as_constant(value).expect("it is a number");
                    table.push((bits, self.target(label)?));
                }
                self.builder.switch(selector, &table, self.target(default)?, span);
            }
            _ => {}
        }
        Ok(())
    }

    fn infix(&mut self, infix: Infix<'a>, ty: Type) -> Result<(Op, Vec<Value>)> {
        let Infix { left, operator, right } = infix;
        let conditions = Condition::ALL.iter().filter(|it| it.text() == operator);
        if conditions.clone().next().is_some() {
            let compared = self.type_of(left).or(self.type_of(right));
            let operands = vec![self.operand(left, compared)?, self.operand(right, compared)?];
            let is_float = self.builder.ty(operands[0]).lane().is_float();
            let condition = conditions.min_by_key(|it| it.is_float() != is_float);
            return Ok((Op::Compare(*condition.expect("there is one")), operands));
        }
        let misfit = |&&op: &&BinaryOp| {
            (op.is_float() != ty.lane().is_float(), (op == BinaryOp::PtrAdd) != (ty == Type::Ptr))
        };
        let op = BinaryOp::ALL.iter().filter(|op| op.text() == operator).min_by_key(misfit);
        let op = Op::Binary(*op.expect("an operator compares or computes"));
        Ok((op, self.operands(op, ty, &[left, right])?))
    }

    /// The address of `base[offset]`, where a bare name may also be a slot or a global.
    fn element(&mut self, base: Operand<'a>, offset: Operand<'a>, span: Span) -> Result<Value> {
        let object = match base.kind {
            OperandKind::Name(name) if self.scope.find(name).is_none() => {
                let global = || self.globals.declared_data(name.token.text).map(Base::Symbol);
                self.scope.find_slot(name).map(Base::Slot).or_else(global)
            }
            _ => None,
        };
        let base = match object {
            Some(object) => self.builder.function.address(object, 0),
            None => self.operand(base, Some(Type::Ptr))?,
        };
        let offset = self.operand(offset, Some(Type::I64))?;
        Ok(self.builder.binary(BinaryOp::PtrAdd, Flags::default(), base, offset, span))
    }

    fn call(
        &mut self,
        callee: Operand<'a>,
        arguments: &Passed<Operand<'a>>,
        results: &[Value],
    ) -> Result<(Op, Vec<Value>)> {
        let mut operands = vec![self.operand(callee, None)?];
        let mut parameters = Vec::new();
        for &(argument, in_memory) in &arguments.items {
            let value = self.operand(argument, None)?;
            parameters.push(in_memory.unwrap_or(Parameter::Scalar(self.builder.ty(value))));
            operands.push(value);
        }
        let results = results.iter().map(|&result| self.builder.ty(result)).collect();
        let signature = Signature { parameters, results, variadic_from: arguments.variadic_from };
        Ok((Op::Call(self.builder.function.signatures.push(signature)), operands))
    }

    fn operands(&mut self, op: Op, result: Type, written: &[Operand<'a>]) -> Result<Vec<Value>> {
        let operand = |(index, &operand): (usize, &Operand<'a>)| {
            self.operand(operand, self.builder.function.implied_type(op, result, index))
        };
        written.iter().enumerate().map(operand).collect()
    }

    /// An operand's type, if that does not depend on where it stands.
    fn type_of(&self, operand: Operand) -> Option<Type> {
        match operand.kind {
            OperandKind::Name(name) => self.scope.find(name).map(|value| self.builder.ty(value)),
            _ => None,
        }
    }

    fn operand(&mut self, operand: Operand<'a>, implied: Option<Type>) -> Result<Value> {
        let (function, ty) = (&mut self.builder.function, operand.ty.or(implied));
        Ok(match operand.kind {
            OperandKind::Name(name) => self.scope.value(name)?,
            OperandKind::Undefined => function.undefined(ty.unwrap_or(Type::I64)),
            OperandKind::Number { is_negative, digits } => {
                let ty =
                    ty.unwrap_or(if constant::is_fraction(digits) { Type::F64 } else { Type::I64 });
                function.constant(ty, constant::bits(is_negative, digits, ty, operand.span)?)
            }
            OperandKind::Global(name, offset) => {
                function.address(Base::Symbol(self.globals.symbol(name)?), offset)
            }
            OperandKind::Slot(name, offset) => {
                let Some(slot) = self.scope.find_slot(name) else {
                    let message = format!("there is no slot `{}`", name.token.text);
                    let help = format!("only memory has an address: `slot {}, size 8`", name.stem);
                    return fail_with_help(operand.span, message, help);
                };
                function.address(Base::Slot(slot), offset)
            }
        })
    }
}

fn check_result_count(action: &Action, count: usize, span: Span) -> Result<()> {
    let gives_one = match action {
        Action::Call { .. } if count <= 2 => return Ok(()),
        Action::Call { .. } => return fail(span, "a call has at most two results"),
        Action::Plain(op, _) => op.has_one_result(),
        Action::Element { value, .. } => value.is_none(),
        other => matches!(other, Action::Prefix(..) | Action::Infix(_)),
    };
    match (gives_one, count) {
        (true, 1) | (false, 0) => Ok(()),
        (true, _) => fail(span, "this gives one result, which needs one name before an `=`"),
        (false, _) => fail(span, "this gives no result"),
    }
}
