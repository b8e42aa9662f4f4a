//! Finds the variable or function that each name means.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::ast::{Block, ExprId, ExprKind, FunctionId, Name, Program, StatementId, StatementKind};
use crate::source::{Diagnostic, Diagnostics, Span, closest_name, count};

/// What names mean. A name with an error has no entry.
#[derive(Default)]
pub struct Names<'a> {
    /// Each variable's name in its declaration.
    pub variables: PrimaryMap<VariableId, Name<'a>>,
    /// A function's variables, each with the text in which it exists.
    pub scopes: SecondaryMap<FunctionId, Vec<(VariableId, Span)>>,
    pub parameters: SecondaryMap<FunctionId, Vec<VariableId>>,
    pub reads: SecondaryMap<ExprId, PackedOption<VariableId>>,
    pub writes: SecondaryMap<StatementId, PackedOption<VariableId>>,
    pub callees: SecondaryMap<ExprId, Option<Callee>>,
    /// Caller and callee.
    pub call_graph: Vec<(FunctionId, FunctionId)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Function(FunctionId),
    Print,
    Input,
    Exit,
}

const BUILT_INS: [(&str, Callee); 3] =
    [("print", Callee::Print), ("input", Callee::Input), ("exit", Callee::Exit)];

pub fn resolve<'a>(program: &Program<'a>, diagnostics: &mut Diagnostics) -> Names<'a> {
    let functions = declare_functions(program, diagnostics);
    let mut names = Names::default();
    for (function, definition) in &program.functions {
        let mut resolver = Resolver {
            program,
            functions: &functions,
            names: &mut names,
            diagnostics,
            function,
            visible: FxHashMap::default(),
            scoped: Vec::new(),
            is_in_loop: false,
        };
        for &parameter in &definition.parameters {
            resolver.parameter(parameter);
        }
        resolver.block(&definition.body);
    }
    names
}

fn declare_functions<'a>(
    program: &Program<'a>,
    diagnostics: &mut Diagnostics,
) -> FxHashMap<&'a str, Callee> {
    let mut functions = FxHashMap::from_iter(BUILT_INS);
    for (id, function) in program.functions.iter().filter(|(_, it)| !it.is_main_program) {
        let Name { text, span } = function.name;
        match *functions.entry(text).or_insert(Callee::Function(id)) {
            Callee::Function(first) if first == id => {}
            Callee::Function(first) => diagnostics.push(
                Diagnostic::error(span, format!("the function `{text}` is defined twice"))
                    .with_related(program.functions[first].name.span, "first defined here"),
            ),
            _ => diagnostics.push(Diagnostic::error(
                span,
                format!("`{text}` is built in, and cannot be defined again"),
            )),
        }
    }
    functions
}

struct Resolver<'a, 'b> {
    program: &'b Program<'a>,
    functions: &'b FxHashMap<&'a str, Callee>,
    names: &'b mut Names<'a>,
    diagnostics: &'b mut Diagnostics,
    function: FunctionId,
    /// For each name, its variables from the outermost to the innermost.
    visible: FxHashMap<&'a str, Vec<VariableId>>,
    /// The names that `let` has declared in the open blocks.
    scoped: Vec<&'a str>,
    is_in_loop: bool,
}

impl<'a> Resolver<'a, '_> {
    fn parameter(&mut self, name: Name<'a>) {
        if let Some(first) = self.find(name.text) {
            let message = format!("two parameters are named `{}`", name.text);
            let first = self.names.variables[first].span;
            self.diagnostics.push(Diagnostic::error(name.span, message).with_related(first, ""));
        }
        let variable = self.declare(name);
        self.note_scope(variable, self.program.functions[self.function].name.span, None);
        self.names.parameters[self.function].push(variable);
    }

    fn block(&mut self, block: &Block) {
        let outer = self.scoped.len();
        for &statement in &block.statements {
            self.statement(statement, block);
        }
        for name in self.scoped.drain(outer..) {
            self.visible.get_mut(name).and_then(Vec::pop);
        }
    }

    /// From after `start` to the end of a block, or else of the function.
    fn note_scope(&mut self, variable: VariableId, start: Span, block: Option<&Block>) {
        let end = block.unwrap_or(&self.program.functions[self.function].body).end;
        let scope = Span { start: start.end, end: end.start + 1 };
        self.names.scopes[self.function].push((variable, scope));
    }

    fn statement(&mut self, id: StatementId, around: &Block) {
        let statement = &self.program.statements[id];
        match &statement.kind {
            &StatementKind::Assign { is_let, name, value } => {
                self.expression(value);
                let existing = self.find(name.text).filter(|_| !is_let);
                let variable = existing.unwrap_or_else(|| self.declare(name));
                self.names.writes[id] = variable.into();
                if existing.is_none() {
                    self.note_scope(variable, statement.span, is_let.then_some(around));
                }
                if is_let {
                    self.scoped.push(name.text);
                }
            }
            StatementKind::Return(value) => {
                if self.program.functions[self.function].is_main_program {
                    let error = Diagnostic::error(statement.span, "`return` outside a function");
                    self.diagnostics.push(error.with_help("to end the program, call `exit`"));
                }
                value.iter().for_each(|&value| self.expression(value));
            }
            StatementKind::Break => self.require_loop("break", statement.span),
            StatementKind::Continue => self.require_loop("continue", statement.span),
            StatementKind::Expr(value) => self.expression(*value),
            other => {
                let outside = self.is_in_loop;
                self.is_in_loop |= matches!(other, StatementKind::While { .. });
                for (condition, body) in other.bodies() {
                    condition.into_iter().for_each(|condition| self.expression(condition));
                    self.block(body);
                }
                self.is_in_loop = outside;
            }
        }
    }

    fn require_loop(&mut self, keyword: &str, span: Span) {
        if !self.is_in_loop {
            self.diagnostics.push(Diagnostic::error(span, format!("`{keyword}` outside a loop")));
        }
    }

    fn expression(&mut self, root: ExprId) {
        for (id, node) in self.program.nodes(root) {
            match &node.kind {
                _ if self.diagnostics.is_full() => return,
                ExprKind::Variable(name) => {
                    self.names.reads[id] = self.read(name, node.span).into()
                }
                ExprKind::Call { callee, arguments } => {
                    self.names.callees[id] = self.call(*callee, arguments.len(), node.span);
                }
                _ => {}
            }
        }
    }

    fn read(&mut self, name: &str, span: Span) -> Option<VariableId> {
        let variable = self.find(name);
        if variable.is_none() {
            let error = Diagnostic::error(span, format!("there is no variable `{name}` here"));
            let candidates = self.visible.iter().filter(|(_, stack)| !stack.is_empty());
            let in_function = !self.program.functions[self.function].is_main_program;
            self.diagnostics.push(if self.visible.contains_key(name) {
                error.with_help("a variable declared with `let` ends with its block")
            } else if self.functions.contains_key(name) {
                error.with_help(format!("`{name}` is a function; call it with `{name}(...)`"))
            } else if let Some(similar) = closest_name(name, candidates.map(|(name, _)| *name)) {
                error.with_help(format!("did you mean `{similar}`?"))
            } else if in_function {
                error.with_help("a function sees only its parameters and its own variables")
            } else {
                error
            });
        }
        variable
    }

    fn call(&mut self, name: Name, given: usize, span: Span) -> Option<Callee> {
        let text = name.text;
        let Some(&callee) = self.functions.get(text) else {
            let mut error = Diagnostic::error(name.span, format!("there is no function `{text}`"));
            if let Some(similar) = closest_name(text, self.functions.keys().copied()) {
                error = error.with_help(format!("did you mean `{similar}`?"));
            }
            self.diagnostics.push(error);
            return None;
        };
        let (wanted, definition) = match callee {
            Callee::Function(id) => {
                self.names.call_graph.push((self.function, id));
                let function = &self.program.functions[id];
                (function.parameters.len(), Some(function.name.span))
            }
            Callee::Print | Callee::Exit => (1, None),
            Callee::Input => (0, None),
        };
        if given != wanted {
            let message = format!("`{text}` takes {}, but gets {given}", count(wanted, "argument"));
            let error = Diagnostic::error(span, message);
            let error =
                definition.iter().fold(error, |it, &at| it.with_related(at, "defined here"));
            self.diagnostics.push(error);
            return None;
        }
        Some(callee)
    }

    fn find(&self, name: &str) -> Option<VariableId> {
        self.visible.get(name)?.last().copied()
    }

    fn declare(&mut self, name: Name<'a>) -> VariableId {
        let variable = self.names.variables.push(name);
        self.visible.entry(name.text).or_default().push(variable);
        variable
    }
}
