//! The typed tree as an outline, for `--emit=ast` and the page.

use super::constant::Constant;
use super::name::Name;
use super::token::Tokens;
use super::tree::{
    Definition, Element, Expression, ExpressionKind, Initializer, Program, Statement, StatementKind,
};
use super::types::Type;
use crate::source::Outline;

pub fn tree(program: &Program, tokens: &Tokens) -> Outline {
    let dump = Dump { program, tokens };
    let mut outline = Outline::default();
    for &global in &program.definitions {
        let data = &program[global];
        let (heading, children) = match &data.definition {
            Definition::Function(function) => {
                let parameters = function.parameters.iter().map(|&(local, _)| &program[local]);
                let parameters = parameters.map(|local| {
                    Node::Line(dump.named("parameter", local.name, local.ty), Vec::new())
                });
                ("function", parameters.chain([Node::Statement(function.body)]).collect())
            }
            Definition::Object(initializer) => ("static object", dump.elements(*initializer)),
            _ => ("static object", Vec::new()),
        };
        let mut pending = vec![(0, Node::Line(dump.named(heading, data.name, data.ty), children))];
        while let Some((depth, node)) = pending.pop() {
            let ((text, children), extent) = match node {
                Node::Line(text, children) => {
                    ((text, children), (depth == 0).then_some(data.extent))
                }
                Node::Statement(it) => (dump.statement(it), Some(program[it].extent)),
                Node::Expression(it) => (dump.expression(it), Some(program[it].extent)),
            };
            outline.line(depth, text, extent.map(|extent| tokens.span(extent)));
            pending.extend(children.into_iter().rev().map(|child| (depth + 1, child)));
        }
    }
    outline
}

enum Node {
    Line(String, Vec<Node>),
    Statement(Statement),
    Expression(Expression),
}

impl Node {
    fn under(heading: &str, child: Node) -> Node {
        Node::Line(heading.to_owned(), vec![child])
    }
}

struct Dump<'a> {
    program: &'a Program,
    tokens: &'a Tokens,
}

impl Dump<'_> {
    fn typed(&self, text: &str, ty: Type) -> String {
        format!("{text} : {}", self.program.types.display(ty, &self.tokens.names))
    }

    fn named(&self, heading: &str, name: Name, ty: Type) -> String {
        self.typed(&format!("{heading} {}", self.name(name)), ty)
    }

    fn name(&self, name: Name) -> &str {
        if name == Name::NONE { "(unnamed)" } else { &self.tokens.names[name] }
    }

    fn elements(&self, initializer: Initializer) -> Vec<Node> {
        let element = |element: &Element| {
            let verb = if element.value.is_some() { "set" } else { "clear" };
            let heading = self.typed(&format!("{verb} offset {}", element.offset), element.ty);
            Node::Line(heading, element.value.map(Node::Expression).into_iter().collect())
        };
        self.program[initializer].iter().map(element).collect()
    }

    fn statement(&self, statement: Statement) -> (String, Vec<Node>) {
        use StatementKind::*;
        let (program, data) = (self.program, &self.program[statement]);
        let part = |heading, statement| Some(Node::under(heading, Node::Statement(statement)));
        let value = |expression| Some(Node::Expression(expression));
        let (heading, children) = match data.kind {
            Block(list) => (
                "block",
                list.as_slice(&program.statement_lists)
                    .iter()
                    .map(|&inner| Some(Node::Statement(inner)))
                    .collect(),
            ),
            Expression(expression) => ("evaluate", vec![value(expression)]),
            Declare(local, initializer) => {
                let elements =
                    initializer.map_or(Vec::new(), |initializer| self.elements(initializer));
                return (self.named("variable", program[local].name, program[local].ty), elements);
            }
            If { condition, then, otherwise } => (
                "if",
                vec![
                    value(condition),
                    part("then", then),
                    otherwise.and_then(|otherwise| part("else", otherwise)),
                ],
            ),
            Loop { condition, step, body } => {
                let step = step.map(|step| Node::under("step", Node::Expression(step)));
                ("while", vec![condition.and_then(value), part("do", body), step])
            }
            DoWhile { body, condition } => (
                "do",
                vec![
                    Some(Node::Statement(body)),
                    Some(Node::under("while", Node::Expression(condition))),
                ],
            ),
            Switch { selector, body, .. } => {
                ("switch", vec![value(selector), Some(Node::Statement(body))])
            }
            Label(_) | Goto(_) | Break | Continue => {
                let words: Vec<&str> = (data.extent.first..=data.extent.last)
                    .map(|at| self.tokens.spelling(at))
                    .collect();
                return (
                    words.join(" ") + if matches!(data.kind, Label(_)) { ":" } else { "" },
                    Vec::new(),
                );
            }
            Return(result) => ("return", vec![result.and_then(value)]),
        };
        (heading.to_owned(), children.into_iter().flatten().collect())
    }

    fn expression(&self, expression: Expression) -> (String, Vec<Node>) {
        use ExpressionKind::*;
        let (program, data) = (self.program, &self.program[expression]);
        let lists = &program.expression_lists;
        let mut others = Vec::new();
        let (text, operands) = match data.kind {
            Literal => match data.constant {
                Some(Constant::Integer(value))
                    if !program.types.underlying(data.ty).is_signed() =>
                {
                    ((value as u64).to_string(), vec![])
                }
                Some(Constant::Integer(value)) => (value.to_string(), vec![]),
                Some(Constant::Float(value)) => (format!("{value:?}"), vec![]),
                _ => (self.tokens.spelling(data.extent.first).to_owned(), vec![]),
            },
            Local(local) => (self.name(program[local].name).to_owned(), vec![]),
            Global(global) => match program.string_bytes(expression) {
                Some(bytes) => (format!("\"{}\"", bytes[..bytes.len() - 1].escape_ascii()), vec![]),
                None => (self.name(program[global].name).to_owned(), vec![]),
            },
            CompoundLiteral(_, initializer) => {
                others = self.elements(initializer);
                ("compound literal".to_owned(), vec![])
            }
            Dereference(pointer) => ("dereference".to_owned(), vec![pointer]),
            Member(base, member) => {
                (format!("member {}", self.name(program.types.members[member].name)), vec![base])
            }
            Load(object) => ("load".to_owned(), vec![object]),
            AddressOf(object) => ("address".to_owned(), vec![object]),
            Convert(operand) => ("convert".to_owned(), vec![operand]),
            Unary(operator, operand) => (operator.spelling().to_owned(), vec![operand]),
            Binary(operator, left, right) => (operator.spelling().to_owned(), vec![left, right]),
            And(left, right) => ("&&".to_owned(), vec![left, right]),
            Or(left, right) => ("||".to_owned(), vec![left, right]),
            Conditional(condition, then, otherwise) => {
                ("?:".to_owned(), vec![condition, then, otherwise])
            }
            Comma(left, right) => (",".to_owned(), vec![left, right]),
            Assign { target, value } => ("=".to_owned(), vec![target, value]),
            Update { operator, target, is_postfix: true, .. } => {
                (format!("postfix {0}{0}", operator.spelling()), vec![target])
            }
            Update { operator, target, value, .. } => {
                (format!("{}=", operator.spelling()), vec![target, value])
            }
            Call(callee, arguments) => {
                ("call".to_owned(), [&[callee], arguments.as_slice(lists)].concat())
            }
            Builtin(builtin, arguments) => {
                (format!("builtin {builtin:?}"), arguments.as_slice(lists).to_vec())
            }
            SizeOf(ty) => {
                (format!("sizeof({})", program.types.display(ty, &self.tokens.names)), vec![])
            }
            Statements(statements, result) => {
                others.extend(
                    statements
                        .as_slice(&program.statement_lists)
                        .iter()
                        .copied()
                        .map(Node::Statement),
                );
                ("statements".to_owned(), result.into_iter().collect())
            }
        };
        others.extend(operands.into_iter().map(Node::Expression));
        (self.typed(&text, data.ty), others)
    }
}
