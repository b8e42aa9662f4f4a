//! The checked tree into three-address code. Both of Toy's types become `i64`, which is why one
//! copy of a generic function serves both.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use smallvec::smallvec;

use super::ast::{
    self, ExprId, ExprKind, FunctionId, Operator, Program, StatementId, StatementKind,
};
use super::infer::{self, Types};
use super::resolve::{Callee, Names, VariableId};
use crate::abi::toy_runtime;
use crate::ir::source_type::Encoding;
use crate::ir::{
    Block, Builder, Condition, DeclarationData, Flags, FunctionDeclaration, Linkage, Meaning,
    Module, Parameter, Signature, Symbol, SymbolKind, Type, UnaryOp, Value, VariableKind,
};
use crate::source::Span;

pub fn lower(program: &Program, names: &Names, types: &mut Types) -> Module {
    let mut module = Module::default();
    let mut import = |name| module.declare(name, SymbolKind::Function, Linkage::Imported);
    let callees = Callees {
        print: import(toy_runtime::PRINT_INT),
        input: import(toy_runtime::READ_INT),
        exit: import(toy_runtime::EXIT_PROGRAM),
        functions: program.functions.values().map(|it| declare(&mut module, it)).collect(),
    };
    let mut variables = SecondaryMap::new();
    for (id, function) in &program.functions {
        let result = if function.is_main_program { Type::I32 } else { Type::I64 };
        let signature = signature(function.parameters.len(), result);
        let ast::Name { text, span } = function.name;
        let mut builder = Builder::new(callees.functions[id], text, span, signature);
        for (&variable, name) in names.parameters[id].iter().zip(&function.parameters) {
            let parameter = builder.parameter(name.text, VariableKind::Parameter, name.span);
            variables[variable] = parameter.into();
        }
        let (callees, variables) = (&callees, &mut variables);
        let mut lowering = Lowering { program, names, callees, variables, builder, loops: vec![] };
        lowering.block(&function.body);
        let mut builder = lowering.builder;
        if builder.is_open() {
            let zero = builder.constant(result, 0);
            builder.ret(&[zero], function.body.end);
        }
        let mut lowered = builder.finish();
        let declarations = &mut module.declarations;
        let mut declared = Vec::new();
        for &(source, scope) in &names.scopes[id] {
            let Some(variable) = variables[source].expand().and_then(|it| lowered.variable_of(it))
            else {
                continue;
            };
            let ty = match types.settled(types.variables[source]) {
                Ok(infer::Type::Int) => declarations.types.basic("int", Encoding::Signed, 8),
                Ok(infer::Type::Bool) => declarations.types.basic("bool", Encoding::Boolean, 8),
                Err(_) => declarations.types.basic("any", Encoding::Signed, 8),
            };
            let data = &mut lowered.variables[variable];
            let (name, kind, span) = (data.name.clone(), data.kind, data.span);
            let whole =
                declarations.variables.push(DeclarationData { name, ty, kind, span, scope });
            data.meaning = Meaning::whole(whole);
            declared.push(whole);
        }
        declarations.functions[lowered.symbol] = FunctionDeclaration {
            name: text.into(),
            span,
            body: span.to(function.body.end),
            result: Some(declarations.types.basic("int", Encoding::Signed, 8)),
            variables: declared,
        };
        module.functions.push(lowered);
    }
    module
}

/// A user's functions are local symbols, so `printf` does not hide the C library's.
fn declare(module: &mut Module, function: &ast::Function) -> Symbol {
    let name = function.name.text;
    if function.is_main_program {
        return module.declare(name, SymbolKind::Function, Linkage::Exported);
    }
    module.declare(&symbol_name(name), SymbolKind::Function, Linkage::Local)
}

/// The few names that mean something within the same file get a suffix.
pub fn symbol_name(name: &str) -> String {
    let is_taken =
        ["main", "_GLOBAL_OFFSET_TABLE_"].contains(&name) || toy_runtime::SYMBOLS.contains(&name);
    if is_taken { format!("{name}.toy") } else { name.to_owned() }
}

fn signature(parameters: usize, result: Type) -> Signature {
    Signature {
        parameters: vec![Parameter::Scalar(Type::I64); parameters],
        results: smallvec![result],
        variadic_from: None,
    }
}

struct Callees {
    print: Symbol,
    input: Symbol,
    exit: Symbol,
    functions: PrimaryMap<FunctionId, Symbol>,
}

#[derive(Clone, Copy)]
struct Loop {
    test: Block,
    exit: Block,
}

struct Lowering<'a> {
    program: &'a Program<'a>,
    names: &'a Names<'a>,
    callees: &'a Callees,
    variables: &'a mut SecondaryMap<VariableId, PackedOption<Value>>,
    builder: Builder,
    loops: Vec<Loop>,
}

impl Lowering<'_> {
    fn block(&mut self, block: &ast::Block) {
        block.statements.iter().for_each(|&statement| self.statement(statement));
    }

    fn statement(&mut self, id: StatementId) {
        let ast::Statement { ref kind, span } = self.program.statements[id];
        match kind {
            StatementKind::Assign { value, .. } => {
                let value = self.value(*value);
                let variable = self.variable(self.names.writes[id].unwrap());
                self.builder.assign(variable, value, span);
            }
            StatementKind::If { arms, otherwise } => self.if_chain(arms, otherwise.as_ref(), span),
            StatementKind::While { condition, body } => self.while_loop(*condition, body, span),
            StatementKind::Return(value) => {
                let value = match *value {
                    Some(value) => self.value(value),
                    None => self.int(0),
                };
                self.builder.ret(&[value], span);
            }
            StatementKind::Break => self.builder.jump(self.innermost_loop().exit, span),
            StatementKind::Continue => self.builder.jump(self.innermost_loop().test, span),
            StatementKind::Block(block) => self.block(block),
            StatementKind::Expr(value) => _ = self.value(*value),
        }
    }

    fn if_chain(
        &mut self,
        arms: &[(ExprId, ast::Block)],
        otherwise: Option<&ast::Block>,
        span: Span,
    ) {
        let join = self.builder.new_block();
        for (index, (condition, body)) in arms.iter().enumerate() {
            let is_last = index + 1 == arms.len() && otherwise.is_none();
            let then = self.builder.new_block();
            let next = if is_last { join } else { self.builder.new_block() };
            self.branch(*condition, then, next);
            self.builder.start_block(then, span);
            self.block(body);
            self.builder.jump(join, body.end);
            if !is_last {
                self.builder.start_block(next, span);
            }
        }
        if let Some(body) = otherwise {
            self.block(body);
            self.builder.jump(join, body.end);
        }
        self.builder.start_block_if_reached(join, span);
    }

    fn while_loop(&mut self, condition: ExprId, body: &ast::Block, span: Span) {
        let (test, exit) = (self.builder.new_block(), self.builder.new_block());
        self.builder.start_block(test, span);
        if !self.program.is_literally_true(condition) {
            let inside = self.builder.new_block();
            self.branch(condition, inside, exit);
            self.builder.start_block(inside, span);
        }
        self.loops.push(Loop { test, exit });
        self.block(body);
        self.loops.pop();
        self.builder.jump(test, body.end);
        self.builder.start_block_if_reached(exit, span);
    }

    fn innermost_loop(&self) -> Loop {
        *self.loops.last().expect("names were resolved without error")
    }

    /// Lowers an expression for the way it goes, so that `!`, `&&` and `||` become jumps alone.
    fn branch(&mut self, id: ExprId, if_true: Block, if_false: Block) {
        let node = &self.program.expressions[id];
        match node.kind {
            ExprKind::Not(operand) => self.branch(operand, if_false, if_true),
            ExprKind::Binary { operator: logical @ (Operator::And | Operator::Or), .. } => {
                let (mut operand, rest) = self.chain(id, |operator| operator == logical);
                for (_, _, right) in rest {
                    let next = self.builder.new_block();
                    match logical {
                        Operator::And => self.branch(operand, next, if_false),
                        _ => self.branch(operand, if_true, next),
                    }
                    self.builder.start_block(next, node.span);
                    operand = right;
                }
                self.branch(operand, if_true, if_false);
            }
            _ => {
                let condition = self.value(id);
                self.builder.branch(condition, if_true, if_false, node.span);
            }
        }
    }

    fn value(&mut self, id: ExprId) -> Value {
        let ast::Expr { ref kind, span, .. } = self.program.expressions[id];
        match *kind {
            ExprKind::Int(number) => self.int(number),
            ExprKind::Bool(truth) => self.int(truth.into()),
            ExprKind::Variable(_) => self.variable(self.names.reads[id].unwrap()),
            ExprKind::Call { ref arguments, .. } => self.call(id, arguments, span),
            ExprKind::Negate(operand) => match self.program.expressions[operand].kind {
                // People read `-5` as a number, not as work to be done.
                ExprKind::Int(number) => self.int(-number),
                _ => {
                    let operand = self.value(operand);
                    self.builder.unary(UnaryOp::Neg, Flags::default(), operand, span)
                }
            },
            ExprKind::Not(operand) => {
                let (operand, zero) = (self.value(operand), self.int(0));
                self.builder.compare(Condition::Eq, Type::I64, operand, zero, span)
            }
            ExprKind::Binary { operator: Operator::And | Operator::Or, .. } => self.truth(id, span),
            ExprKind::Binary { .. } => self.strict_chain(id),
        }
    }

    /// A chain of operators that always evaluate both sides.
    fn strict_chain(&mut self, id: ExprId) -> Value {
        let is_strict = |operator| !matches!(operator, Operator::And | Operator::Or);
        let (first, rest) = self.chain(id, is_strict);
        let mut left = self.value(first);
        for (operator, span, right) in rest {
            let right = self.value(right);
            left = match operator {
                Operator::Arithmetic(op) => {
                    self.builder.binary(op, Flags::default(), left, right, span)
                }
                Operator::Compare(op) => self.builder.compare(op, Type::I64, left, right, span),
                Operator::And | Operator::Or => unreachable!("the chain ends at these"),
            };
        }
        left
    }

    /// Takes `a + b - c` apart into `a` and `[+ b, - c]` with a loop, since a chain can be longer
    /// than the stack is deep.
    fn chain(
        &self,
        mut id: ExprId,
        belongs: impl Fn(Operator) -> bool,
    ) -> (ExprId, Vec<(Operator, Span, ExprId)>) {
        let mut rest = Vec::new();
        while let ExprKind::Binary { operator, left, right, .. } = self.program.expressions[id].kind
            && belongs(operator)
        {
            rest.push((operator, self.program.expressions[id].span, right));
            id = left;
        }
        rest.reverse();
        (id, rest)
    }

    /// The value of `&&` or `||`: 1 or 0, by the way it goes.
    fn truth(&mut self, id: ExprId, span: Span) -> Value {
        let result = self.builder.synthetic_variable(Type::I64, span);
        let [if_true, if_false, join] = [(); 3].map(|()| self.builder.new_block());
        self.branch(id, if_true, if_false);
        for (block, truth) in [(if_true, 1), (if_false, 0)] {
            self.builder.start_block(block, span);
            let truth = self.int(truth);
            self.builder.assign(result, truth, span);
            self.builder.jump(join, span);
        }
        self.builder.start_block(join, span);
        result
    }

    fn call(&mut self, id: ExprId, arguments: &[ExprId], span: Span) -> Value {
        let symbol = match self.names.callees[id].expect("names were resolved without error") {
            Callee::Function(function) => self.callees.functions[function],
            Callee::Print => self.callees.print,
            Callee::Input => self.callees.input,
            Callee::Exit => self.callees.exit,
        };
        let arguments: Vec<Value> = arguments.iter().map(|&it| self.value(it)).collect();
        let callee = self.builder.symbol_address(symbol);
        self.builder.call(signature(arguments.len(), Type::I64), callee, &arguments, span)[0]
    }

    fn variable(&mut self, id: VariableId) -> Value {
        if self.variables[id].is_none() {
            let ast::Name { text, span } = self.names.variables[id];
            let variable = self.builder.variable(text, VariableKind::Local, Type::I64, span);
            self.variables[id] = variable.into();
        }
        self.variables[id].unwrap()
    }

    fn int(&mut self, number: i64) -> Value {
        self.builder.constant(Type::I64, number)
    }
}
