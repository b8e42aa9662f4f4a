//! Tokens and the typed syntax tree, for `--emit` and the page.

use super::ast::{Block, ExprId, ExprKind, Program, StatementId, StatementKind};
use super::infer::{Type, TypeVariable, Types};
use super::lexer::{Token, TokenKind};
use crate::source::{Lexeme, Outline, SourceMap, Span};

pub fn tokens(sources: &SourceMap, tokens: &[Token]) -> Vec<Lexeme> {
    let tokens = tokens.iter().filter_map(|token| {
        let class = match token.kind {
            TokenKind::End => return None,
            TokenKind::Name => "name",
            TokenKind::Number => "number",
            kind if kind.is_keyword() => "keyword",
            _ => "symbol",
        };
        Some(Lexeme { span: token.span, class, spelling: sources.text(token.span).to_owned() })
    });
    tokens.collect()
}

pub fn tree(program: &Program, types: &mut Types) -> Outline {
    let mut dump = Dump { program, types, outline: Outline::default(), generics: Vec::new() };
    for (id, function) in &program.functions {
        dump.generics.clear();
        let mut signature: Vec<String> =
            dump.types.signatures[id].clone().into_iter().map(|ty| dump.type_name(ty)).collect();
        let result = signature.pop().unwrap_or_default();
        let parameters = function.parameters.iter().zip(signature);
        let parameters: Vec<String> =
            parameters.map(|(name, ty)| format!("{}: {ty}", name.text)).collect();
        let heading = match function.is_main_program {
            true => "main program".to_owned(),
            false => format!("fun {}({}) -> {result}", function.name.text, parameters.join(", ")),
        };
        dump.block(0, &heading, Some(function.name.span), &function.body);
    }
    dump.outline
}

struct Dump<'a> {
    program: &'a Program<'a>,
    types: &'a mut Types,
    outline: Outline,
    /// The open types met in this function, which print as `T1`, `T2` and so on.
    generics: Vec<TypeVariable>,
}

impl Dump<'_> {
    fn block(&mut self, depth: usize, heading: &str, span: Option<Span>, block: &Block) {
        self.outline.line(depth, heading, span);
        block.statements.iter().for_each(|&statement| self.statement(depth + 1, statement));
    }

    fn statement(&mut self, depth: usize, id: StatementId) {
        let span = Some(self.program.statements[id].span);
        match &self.program.statements[id].kind {
            StatementKind::Assign { is_let, name, value } => {
                let verb = if *is_let { "let" } else { "assign" };
                self.expression(depth, &format!("{verb} {}", name.text), *value);
            }
            StatementKind::If { arms, otherwise } => {
                for (index, (condition, body)) in arms.iter().enumerate() {
                    self.expression(depth, if index == 0 { "if" } else { "else if" }, *condition);
                    self.block(depth + 1, "then", None, body);
                }
                otherwise.iter().for_each(|body| self.block(depth, "else", None, body));
            }
            StatementKind::While { condition, body } => {
                self.expression(depth, "while", *condition);
                self.block(depth + 1, "do", None, body);
            }
            StatementKind::Return(Some(value)) => self.expression(depth, "return", *value),
            StatementKind::Return(None) => self.outline.line(depth, "return", span),
            StatementKind::Break => self.outline.line(depth, "break", span),
            StatementKind::Continue => self.outline.line(depth, "continue", span),
            StatementKind::Block(block) => self.block(depth, "block", span, block),
            StatementKind::Expr(value) => self.expression(depth, "evaluate", *value),
        }
    }

    fn expression(&mut self, depth: usize, heading: &str, root: ExprId) {
        self.outline.line(depth, heading, Some(self.program.expressions[root].span));
        let mut pending = vec![(depth + 1, root)];
        while let Some((depth, id)) = pending.pop() {
            let (text, operands) = match &self.program.expressions[id].kind {
                ExprKind::Int(number) => (number.to_string(), vec![]),
                ExprKind::Bool(truth) => (truth.to_string(), vec![]),
                ExprKind::Variable(name) => (name.to_string(), vec![]),
                ExprKind::Call { callee, arguments } => {
                    (format!("call {}", callee.text), arguments.clone())
                }
                ExprKind::Negate(operand) => ("-".to_owned(), vec![*operand]),
                ExprKind::Not(operand) => ("!".to_owned(), vec![*operand]),
                ExprKind::Binary { operator, left, right, .. } => {
                    (operator.text().to_owned(), vec![*left, *right])
                }
            };
            let ty = self.type_name(self.types.expressions[id]);
            self.outline.line(
                depth,
                format!("{text} : {ty}"),
                Some(self.program.expressions[id].span),
            );
            pending.extend(operands.into_iter().rev().map(|operand| (depth + 1, operand)));
        }
    }

    fn type_name(&mut self, variable: TypeVariable) -> String {
        match self.types.settled(variable) {
            Ok(Type::Int) => "int".to_owned(),
            Ok(Type::Bool) => "bool".to_owned(),
            Err(root) => {
                let known = self.generics.iter().position(|&other| other == root);
                let index = known.unwrap_or_else(|| {
                    self.generics.push(root);
                    self.generics.len() - 1
                });
                format!("T{}", index + 1)
            }
        }
    }
}
