//! Type inference by unification, after Hindley and Milner. Functions are taken callees first, in
//! groups that call each other; a type that is still open when its group is done is generic, and
//! each later call gets a fresh copy of it.
//!
//! A type remembers the place that settled it, so an error can show both sides.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use ena::unify::{InPlaceUnificationTable, UnifyKey, UnifyValue};
use rustc_hash::FxHashMap;

use super::ast::{
    Block, ExprId, ExprKind, FunctionId, Operator, Program, StatementId, StatementKind,
};
use super::resolve::{Callee, Names, VariableId};
use crate::analysis::callees_first;
use crate::ir::Condition;
use crate::source::{Diagnostic, Diagnostics, Span};

#[derive(Default)]
pub struct Types {
    table: InPlaceUnificationTable<TypeVariable>,
    pub variables: SecondaryMap<VariableId, TypeVariable>,
    pub expressions: SecondaryMap<ExprId, TypeVariable>,
    /// The types of the parameters, then that of the result.
    pub signatures: SecondaryMap<FunctionId, Vec<TypeVariable>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Int,
    Bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeVariable(u32);

/// A type, and why.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    ty: Type,
    span: Span,
    cause: Cause,
}

#[derive(Clone, Copy, Debug)]
enum Cause {
    /// The expression is of this type by its form.
    Expression,
    /// This operator or built-in takes only ints.
    Takes(&'static str),
    BareReturn,
    EndOfFunction,
}

impl Types {
    /// The type, or else the one variable that stands for all that must equal it.
    pub fn settled(&mut self, variable: TypeVariable) -> Result<Type, TypeVariable> {
        let evidence = self.table.probe_value(variable);
        evidence.map(|evidence| evidence.ty).ok_or_else(|| self.table.find(variable))
    }
}

pub fn infer(
    program: &Program,
    names: &Names,
    reaches_end: &EntitySet<FunctionId>,
    diagnostics: &mut Diagnostics,
) -> Types {
    let mut inference = Inference {
        program,
        names,
        diagnostics,
        types: Types::default(),
        variables: SecondaryMap::new(),
        generalized: EntitySet::new(),
        result: TypeVariable::default(),
    };
    for variable in names.variables.keys() {
        inference.variables[variable] = inference.fresh();
    }
    for function in program.functions.keys() {
        let parameters = names.parameters[function].iter().map(|&it| inference.variables[it]);
        let mut signature: Vec<TypeVariable> = parameters.collect();
        signature.push(inference.fresh());
        inference.types.signatures[function] = signature;
    }
    let calls = names.call_graph.iter().map(|(caller, callee)| (caller.index(), callee.index()));
    for group in callees_first(program.functions.len(), calls) {
        let group = || group.iter().map(|&index| FunctionId::new(index));
        group().for_each(|function| inference.function(function, reaches_end.contains(function)));
        inference.generalized.extend(group());
    }
    Types { variables: inference.variables, ..inference.types }
}

struct Inference<'a> {
    program: &'a Program<'a>,
    names: &'a Names<'a>,
    diagnostics: &'a mut Diagnostics,
    types: Types,
    variables: SecondaryMap<VariableId, TypeVariable>,
    generalized: EntitySet<FunctionId>,
    /// The result type of the function in hand.
    result: TypeVariable,
}

impl Inference<'_> {
    fn function(&mut self, id: FunctionId, reaches_end: bool) {
        let body = &self.program.functions[id].body;
        self.result = self.types.signatures[id][self.names.parameters[id].len()];
        self.block(body);
        if reaches_end {
            self.return_zero(body.end, Cause::EndOfFunction);
        }
    }

    fn block(&mut self, block: &Block) {
        block.statements.iter().for_each(|&statement| self.statement(statement));
    }

    fn statement(&mut self, id: StatementId) {
        let statement = &self.program.statements[id];
        match &statement.kind {
            StatementKind::Assign { value, .. } => {
                self.expression(*value);
                self.require(self.variables[self.names.writes[id].unwrap()], *value);
            }
            StatementKind::Return(Some(value)) => {
                self.expression(*value);
                self.require(self.result, *value);
            }
            StatementKind::Return(None) => self.return_zero(statement.span, Cause::BareReturn),
            StatementKind::Expr(value) => self.expression(*value),
            other => {
                for (condition, body) in other.bodies() {
                    condition.into_iter().for_each(|condition| self.expression(condition));
                    self.block(body);
                }
            }
        }
    }

    fn return_zero(&mut self, span: Span, cause: Cause) {
        let zero = self.known(Type::Int, span, cause);
        self.unify(self.result, zero, span);
    }

    fn expression(&mut self, root: ExprId) {
        for (id, node) in self.program.nodes(root) {
            self.types.expressions[id] = match self.node(id) {
                Ok(ty) => self.known(ty, node.span, Cause::Expression),
                Err(variable) => variable,
            };
        }
    }

    /// Checks the operands of a node. Gives its type if its form says it, or else a variable.
    fn node(&mut self, id: ExprId) -> Result<Type, TypeVariable> {
        let node = &self.program.expressions[id];
        match node.kind {
            ExprKind::Int(_) => Ok(Type::Int),
            ExprKind::Bool(_) | ExprKind::Not(_) => Ok(Type::Bool),
            ExprKind::Variable(_) => match self.names.reads[id].expand() {
                Some(variable) => Err(self.variables[variable]),
                None => Err(self.fresh()),
            },
            ExprKind::Negate(operand) => {
                self.require_int(operand, "-", Span { end: node.span.start + 1, ..node.span });
                Ok(Type::Int)
            }
            ExprKind::Binary { operator, operator_span, left, right } => {
                match operator {
                    Operator::And | Operator::Or => {}
                    Operator::Compare(Condition::Eq | Condition::Ne) => {
                        self.require(self.types.expressions[left], right);
                    }
                    _ => {
                        self.require_int(left, operator.text(), operator_span);
                        self.require_int(right, operator.text(), operator_span);
                    }
                }
                Ok(if matches!(operator, Operator::Arithmetic(_)) { Type::Int } else { Type::Bool })
            }
            ExprKind::Call { callee, ref arguments } => match self.names.callees[id] {
                Some(Callee::Function(function)) => {
                    let signature = self.instantiate(function);
                    for (&parameter, &argument) in signature.iter().zip(arguments) {
                        self.require(parameter, argument);
                    }
                    Err(signature[arguments.len()])
                }
                Some(Callee::Exit) => {
                    self.require_int(arguments[0], "exit", callee.span);
                    Ok(Type::Int)
                }
                Some(Callee::Print | Callee::Input) => Ok(Type::Int),
                None => Err(self.fresh()),
            },
        }
    }

    fn instantiate(&mut self, function: FunctionId) -> Vec<TypeVariable> {
        let mut signature = self.types.signatures[function].clone();
        if self.generalized.contains(function) {
            let table = &mut self.types.table;
            let mut copies = FxHashMap::default();
            for variable in &mut signature {
                let (root, evidence) = (table.find(*variable), table.probe_value(*variable));
                *variable = *copies.entry(root).or_insert_with(|| table.new_key(evidence));
            }
        }
        signature
    }

    fn require_int(&mut self, operand: ExprId, user: &'static str, user_span: Span) {
        let int = self.known(Type::Int, user_span, Cause::Takes(user));
        self.require(int, operand);
    }

    fn require(&mut self, expected: TypeVariable, value: ExprId) {
        self.unify(expected, self.types.expressions[value], self.program.expressions[value].span);
    }

    fn unify(&mut self, expected: TypeVariable, found: TypeVariable, span: Span) {
        let sides = [expected, found].map(|side| self.types.table.probe_value(side));
        match sides {
            [Some(expected), Some(found)] if expected.ty != found.ty => {
                self.diagnostics.push(mismatch(expected, found, span));
            }
            // Left apart, each side keeps its own evidence.
            [Some(_), Some(_)] => {}
            _ => self.types.table.union(expected, found),
        }
    }

    fn fresh(&mut self) -> TypeVariable {
        self.types.table.new_key(None)
    }

    fn known(&mut self, ty: Type, span: Span, cause: Cause) -> TypeVariable {
        self.types.table.new_key(Some(Evidence { ty, span, cause }))
    }
}

fn mismatch(expected: Evidence, found: Evidence, span: Span) -> Diagnostic {
    let message = format!("expected {}, found {}", expected.ty.noun(), found.ty.noun());
    let error = Diagnostic::error(span, message).with_related(expected.span, expected.describe());
    if found.span == span {
        error.labelled(found.describe())
    } else {
        let label = format!("this is {}", found.ty.noun());
        error.labelled(label).with_related(found.span, format!("because {}", found.describe()))
    }
}

impl Type {
    fn noun(self) -> &'static str {
        match self {
            Type::Int => "an int",
            Type::Bool => "a bool",
        }
    }
}

impl Evidence {
    fn describe(self) -> String {
        match self.cause {
            Cause::Expression => format!("this is {}", self.ty.noun()),
            Cause::Takes(user) => format!("`{user}` takes only ints"),
            Cause::BareReturn => "a bare `return` gives the int 0".to_owned(),
            Cause::EndOfFunction => "a path that gets here returns the int 0".to_owned(),
        }
    }
}

impl UnifyKey for TypeVariable {
    type Value = Option<Evidence>;

    fn index(&self) -> u32 {
        self.0
    }

    fn from_index(index: u32) -> Self {
        TypeVariable(index)
    }

    fn tag() -> &'static str {
        "type"
    }
}

impl UnifyValue for Evidence {
    type Error = ena::unify::NoError;

    fn unify_values(first: &Self, _: &Self) -> Result<Self, Self::Error> {
        Ok(*first)
    }
}
