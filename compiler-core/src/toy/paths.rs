//! Follows the paths through each function, to find reads of variables that one of them leaves
//! unassigned. Assignments go on a trail, so leaving a branch costs only what the branch assigned.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::ast::{Block, ExprId, FunctionId, Program, StatementId, StatementKind};
use super::resolve::{Names, VariableId};
use crate::source::{Diagnostic, Diagnostics};

/// Gives the functions in which some path reaches the end.
pub fn check(
    program: &Program,
    names: &Names,
    diagnostics: &mut Diagnostics,
) -> EntitySet<FunctionId> {
    let mut walker = Walker {
        program,
        names,
        diagnostics,
        assigned: SecondaryMap::new(),
        trail: Vec::new(),
        reachable: true,
        loop_exits: Vec::new(),
    };
    let mut reaches_end = EntitySet::new();
    for (id, function) in &program.functions {
        walker.reachable = true;
        names.parameters[id].iter().for_each(|&parameter| walker.assign(parameter));
        walker.block(&function.body);
        if walker.reachable {
            reaches_end.insert(id);
        }
    }
    reaches_end
}

/// A point where paths meet.
struct Join {
    /// The length of the trail where they parted.
    fork: usize,
    /// What all paths that have arrived assigned since then.
    common: Option<Vec<VariableId>>,
}

struct Walker<'a> {
    program: &'a Program<'a>,
    names: &'a Names<'a>,
    diagnostics: &'a mut Diagnostics,
    assigned: SecondaryMap<VariableId, bool>,
    trail: Vec<VariableId>,
    reachable: bool,
    loop_exits: Vec<Join>,
}

impl Walker<'_> {
    fn block(&mut self, block: &Block) {
        for &statement in &block.statements {
            if self.reachable {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, id: StatementId) {
        match &self.program.statements[id].kind {
            StatementKind::Assign { value, .. } => {
                self.check_reads(*value);
                self.assign(self.names.writes[id].unwrap());
            }
            StatementKind::If { arms, otherwise } => {
                let mut join = self.fork();
                for (condition, body) in arms {
                    self.check_reads(*condition);
                    self.block(body);
                    self.arrive(&mut join);
                    self.back_to(join.fork);
                }
                otherwise.iter().for_each(|body| self.block(body));
                self.arrive(&mut join);
                self.go_on_from(join);
            }
            StatementKind::While { condition, body } => {
                self.check_reads(*condition);
                let mut exit = self.fork();
                if !self.program.is_literally_true(*condition) {
                    self.arrive(&mut exit);
                }
                self.loop_exits.push(exit);
                self.block(body);
                let exit = self.loop_exits.pop().expect("pushed above");
                self.go_on_from(exit);
            }
            StatementKind::Return(value) => {
                value.iter().for_each(|&value| self.check_reads(value));
                self.reachable = false;
            }
            StatementKind::Break => {
                if let Some(mut exit) = self.loop_exits.pop() {
                    self.arrive(&mut exit);
                    self.loop_exits.push(exit);
                }
                self.reachable = false;
            }
            StatementKind::Continue => self.reachable = false,
            StatementKind::Block(block) => self.block(block),
            StatementKind::Expr(value) => self.check_reads(*value),
        }
    }

    fn check_reads(&mut self, root: ExprId) {
        for (id, node) in self.program.nodes(root) {
            if let Some(variable) = self.names.reads[id].expand()
                && !self.assigned[variable]
            {
                let name = self.names.variables[variable];
                let message = format!("`{}` may be read before it is assigned", name.text);
                self.diagnostics.push(
                    Diagnostic::error(node.span, message)
                        .labelled("some path gets here without assigning it")
                        .with_related(name.span, "this assignment is not on every path"),
                );
                // Once is enough.
                self.assign(variable);
            }
        }
    }

    fn assign(&mut self, variable: VariableId) {
        if !std::mem::replace(&mut self.assigned[variable], true) {
            self.trail.push(variable);
        }
    }

    fn fork(&self) -> Join {
        Join { fork: self.trail.len(), common: None }
    }

    fn arrive(&self, join: &mut Join) {
        match &mut join.common {
            _ if !self.reachable => {}
            Some(common) => common.retain(|&variable| self.assigned[variable]),
            None => join.common = Some(self.trail[join.fork..].to_vec()),
        }
    }

    fn back_to(&mut self, fork: usize) {
        for variable in self.trail.drain(fork..) {
            self.assigned[variable] = false;
        }
        self.reachable = true;
    }

    fn go_on_from(&mut self, join: Join) {
        self.back_to(join.fork);
        self.reachable = join.common.is_some();
        join.common.into_iter().flatten().for_each(|variable| self.assign(variable));
    }
}
