//! What the names in a function stand for.
//!
//! A function with a phi or a version such as `x.2` is in SSA form, where each name is assigned
//! once. Elsewhere `t3` is a temporary only if it is assigned once and read further down the same
//! block; any other name is a variable.

use rustc_hash::FxHashMap;

use super::FunctionText;
use super::syntax::{Action, Definition, Infix, Name, Operand, OperandKind, Statement, Test};
use super::tokens::{Result, fail, fail_with_help};
use crate::ir::names::temporary_number;
use crate::ir::{Function, Op, Slot, SlotData, Type, Value, ValueKind, Variable, VariableKind};
use crate::source::{Diagnostic, closest_name};

#[derive(Default)]
pub struct Scope<'a> {
    values: FxHashMap<(Key<'a>, u32), Value>,
    slots: FxHashMap<Key<'a>, Slot>,
    variables: FxHashMap<Key<'a>, Variable>,
}

/// A variable's name and ordinal. That is 0 for the compiler's own, so `t1` is not `t1'1`.
type Key<'a> = (&'a str, u32);

fn key<'a>(name: Name<'a>) -> Key<'a> {
    let least = u32::from(temporary_number(name.stem).is_none());
    (name.stem, name.ordinal.max(least))
}

/// All that the text says about one name.
struct Facts<'a> {
    /// The first definition, with the type that any of them gives.
    definition: Definition<'a>,
    is_parameter: bool,
    /// The block that it is confined to, as a temporary is.
    only_in: Option<usize>,
}

impl<'a> Scope<'a> {
    /// Creates the function's values, variables and slots.
    pub fn new(text: &FunctionText<'a>, function: &mut Function) -> Result<Self> {
        let statements = text.statements.iter();
        let results = statements.clone().flat_map(|statement| &statement.results);
        function.in_ssa = results.chain(&text.parameters).any(|it| it.name.version > 0)
            || statements.clone().any(|it| matches!(it.action, Action::Plain(Op::Phi, _)));
        let mut scope = Scope::default();
        let mut all = gather(text, function.in_ssa)?;
        // Those that bring their version go first, so that the others can take a free one.
        all.sort_by_key(|facts| facts.definition.name.version == 0);
        for facts in &all {
            let (name, value) = (facts.definition.name, scope.new_value(facts, function));
            scope.values.insert((key(name), name.version), value);
        }
        for statement in statements {
            if let Action::Slot { name, size, align } = statement.action {
                let variable = new_variable(name, VariableKind::Local, function);
                let slot = function.slots.push(SlotData { variable, size, align });
                if name.version > 0 || scope.slots.insert(key(name), slot).is_some() {
                    return fail(name.token.span, "each slot has one name, with no version");
                }
            }
        }
        Ok(scope)
    }

    fn new_value(&mut self, facts: &Facts<'a>, function: &mut Function) -> Value {
        let Definition { name, ty } = facts.definition;
        let ty = ty.unwrap_or(Type::I64);
        if let (Some(number), 0, 0) = (temporary_number(name.stem), name.ordinal, name.version)
            && (function.in_ssa || facts.only_in.is_some())
        {
            function.temporaries = function.temporaries.max(number);
            return function.new_value(ty, ValueKind::Temporary(number));
        }
        let kind = if facts.is_parameter { VariableKind::Parameter } else { VariableKind::Local };
        let variable =
            *self.variables.entry(key(name)).or_insert_with(|| new_variable(name, kind, function));
        if function.in_ssa && name.version == 0 {
            return function.new_version(variable, ty);
        }
        let versions = &mut function.variables[variable].versions;
        *versions = name.version.max(*versions);
        function.new_value(ty, ValueKind::Variable { variable, version: name.version })
    }

    pub fn find(&self, name: Name) -> Option<Value> {
        self.values.get(&(key(name), name.version)).copied()
    }

    pub fn value(&self, name: Name) -> Result<Value> {
        self.find(name).map(Ok).unwrap_or_else(|| {
            let (text, known) = (name.token.text, self.values.keys().map(|((stem, _), _)| *stem));
            let help = match closest_name(name.stem, known.filter(|&it| it != name.stem)) {
                _ if self.find_slot(name).is_some() => format!("the slot's address is `&{text}`"),
                Some(similar) => format!("did you mean `{similar}`?"),
                None => "assign to it, or make it a parameter of the function".to_owned(),
            };
            fail_with_help(name.token.span, format!("`{text}` is never assigned"), help)
        })
    }

    pub fn find_slot(&self, name: Name) -> Option<Slot> {
        self.slots.get(&key(name)).copied().filter(|_| name.version == 0)
    }
}

fn new_variable(name: Name, kind: VariableKind, function: &mut Function) -> Variable {
    let (stem, ordinal) = key(name);
    let kind = if ordinal == 0 { VariableKind::Synthetic } else { kind };
    function.new_variable_named(stem, ordinal, kind, name.token.span)
}

/// The facts about each name, in the order of the text.
fn gather<'a>(text: &FunctionText<'a>, in_ssa: bool) -> Result<Vec<Facts<'a>>> {
    let mut table = Table { in_ssa, ..Table::default() };
    for (parameter, passing) in text.parameters.iter().zip(&text.signature.parameters) {
        let definition = Definition { name: parameter.name, ty: Some(passing.value_type()) };
        table.define(Facts { definition, is_parameter: true, only_in: None })?;
    }
    let (mut block, mut read_early) = (0, Vec::new());
    for statement in &text.statements {
        for name in names_read(statement) {
            match table.indices.get(&(key(name), name.version)) {
                Some(&index) => _ = table.all[index].only_in.take_if(|home| *home != block),
                None => read_early.push((key(name), name.version)),
            }
        }
        for &definition in &statement.results {
            table.define(Facts { definition, is_parameter: false, only_in: Some(block) })?;
        }
        match statement.action {
            Action::Variable(Definition { name, .. }) if in_ssa || name.version > 0 => {
                return fail(name.token.span, "SSA form has no `variable`: read `undefined`");
            }
            Action::Variable(definition) => {
                table.define(Facts { definition, is_parameter: false, only_in: None })?
            }
            Action::Plain(op, _) => block += usize::from(op.is_terminator()),
            Action::Label(..) | Action::Jump(_) | Action::Branch { .. } | Action::Switch { .. } => {
                block += 1
            }
            _ => {}
        }
    }
    for index in read_early.iter().filter_map(|name| table.indices.get(name)) {
        table.all[*index].only_in = None;
    }
    Ok(table.all)
}

#[derive(Default)]
struct Table<'a> {
    all: Vec<Facts<'a>>,
    indices: FxHashMap<(Key<'a>, u32), usize>,
    in_ssa: bool,
}

impl<'a> Table<'a> {
    fn define(&mut self, new: Facts<'a>) -> Result<()> {
        let Definition { name, ty } = new.definition;
        let index = *self.indices.entry((key(name), name.version)).or_insert(self.all.len());
        let Some(old) = self.all.get_mut(index) else {
            self.all.push(new);
            return Ok(());
        };
        let problem = match old.definition.ty.zip(ty) {
            _ if new.is_parameter => "is a parameter already".to_owned(),
            _ if self.in_ssa => "is assigned twice, but this function is in SSA form".to_owned(),
            Some((was, now)) if was != now => format!("has the type {} already", was.name()),
            _ => {
                (old.definition.ty, old.only_in) = (old.definition.ty.or(ty), None);
                return Ok(());
            }
        };
        let error = Diagnostic::error(name.token.span, format!("`{}` {problem}", name.token.text));
        Err(error.with_related(old.definition.name.token.span, "first assigned here").into())
    }
}

fn names_read<'a>(statement: &Statement<'a>) -> impl Iterator<Item = Name<'a>> {
    let operands: Vec<Operand> = match statement.action {
        Action::Plain(_, ref operands) => operands.clone(),
        Action::Prefix(_, only)
        | Action::Switch { selector: only, .. }
        | Action::Branch { test: Test::NonZero(only), .. } => vec![only],
        Action::Infix(Infix { left, right, .. })
        | Action::Branch { test: Test::Infix(Infix { left, right, .. }), .. } => vec![left, right],
        Action::Element { base, offset, value } => {
            [base, offset].into_iter().chain(value).collect()
        }
        Action::Call { callee, ref arguments } => {
            arguments.items.iter().map(|item| item.0).chain([callee]).collect()
        }
        Action::Label(..) | Action::Slot { .. } | Action::Variable(_) | Action::Jump(_) => vec![],
    };
    operands.into_iter().filter_map(|operand| match operand.kind {
        OperandKind::Name(name) => Some(name),
        _ => None,
    })
}
