//! Statements (C17 6.8): conditions, labels, and where jumps may go.

use cranelift_entity::EntityList;

use super::Checker;
use super::conversion::Purpose;
use super::function::FunctionState;
use crate::c::constant::Constant;
use crate::c::name::Name;

use crate::c::token::Extent;
use crate::c::tree::{
    Case, Expression, ExpressionKind as Kind, Label, LabelData, Statement, StatementData,
    StatementKind, Switch, SwitchData,
};
use crate::c::types::{Type, TypeKind};
use crate::source::closest_name;

pub enum Enclosing {
    Loop,
    Switch { cases: Switch, selector: Type, start: u32 },
}

pub struct NamedLabel {
    label: Label,
    /// Its name in its definition, and the innermost barrier around that.
    definition: Option<(u32, Option<usize>)>,
}

/// Something that no jump may pass into, such as the scope of a variable-length array.
pub struct Barrier {
    start: Extent,
    /// The last token that it covers, once that is known.
    end: u32,
    description: &'static str,
    scope_depth: usize,
    /// How many variable-length arrays are alive behind it.
    live_arrays: u32,
}

impl FunctionState {
    fn innermost_barrier(&self) -> Option<&Barrier> {
        self.open_barriers.last().map(|&index| &self.barriers[index])
    }

    fn live_arrays(&self) -> u32 {
        self.innermost_barrier().map_or(0, |barrier| barrier.live_arrays)
    }
}

impl Checker<'_> {
    pub fn statement(&mut self, kind: StatementKind, extent: Extent) -> Statement {
        if let StatementKind::Label(_) = kind {
            self.program.label_positions.push(extent.first);
        }
        self.program.statements.push(StatementData { kind, extent })
    }

    pub fn block(&mut self, statements: &[Statement], extent: Extent) -> Statement {
        let statements = EntityList::from_slice(statements, &mut self.program.statement_lists);
        self.statement(StatementKind::Block(statements), extent)
    }

    /// Turns the pending assignments to array lengths into statements.
    pub fn run_lengths(&mut self, statements: &mut Vec<Statement>) {
        for length in std::mem::take(&mut self.pending_lengths) {
            statements.push(self.statement(StatementKind::Expression(length), self.extent(length)));
        }
    }

    pub fn return_statement(&mut self, value: Option<Expression>, extent: Extent) -> Statement {
        let result = self.function.as_ref().map_or(Type::INVALID, |function| function.result);
        let value = match value {
            Some(value) if result.is_void() => {
                if !self.ty(value).is_void() && !self.is_invalid(value) {
                    self.warn(
                        self.extent(value),
                        "this function returns `void`, so the value is dropped",
                    );
                }
                Some(self.cast(Type::VOID, value, self.extent(value)))
            }
            Some(value) => {
                let value = self.convert_for(Purpose::Return, value, result);
                self.warn_if_local_escapes(value);
                Some(value)
            }
            None if result.is_void() || result.is_invalid() => None,
            None => {
                self.warn(
                    extent,
                    format!("this function returns {}, but no value is given", self.show(result)),
                );
                None
            }
        };
        self.statement(StatementKind::Return(value), extent)
    }

    pub fn open_loop(&mut self) {
        self.function.iter_mut().for_each(|function| function.enclosing.push(Enclosing::Loop));
    }

    /// After the body of a loop or a switch.
    pub fn close_enclosing(&mut self) {
        self.function.iter_mut().for_each(|function| _ = function.enclosing.pop());
    }

    pub fn break_or_continue(&mut self, kind: StatementKind, extent: Extent) -> Statement {
        let enclosing = self.function.as_ref().map_or(&[][..], |function| &function.enclosing);
        match kind {
            StatementKind::Break if enclosing.is_empty() => {
                self.error(extent, "`break` must be inside a loop or a `switch`")
            }
            StatementKind::Continue
                if !enclosing.iter().any(|outer| matches!(outer, Enclosing::Loop)) =>
            {
                self.error(extent, "`continue` must be inside a loop");
            }
            _ => {}
        }
        self.statement(kind, extent)
    }

    /// Gives the promoted selector, and the table that the cases go into.
    pub fn open_switch(&mut self, written: Expression) -> (Expression, Switch) {
        let mut value = self.value(written);
        if !self.types().is_integer(self.ty(value)) && !self.is_invalid(value) {
            value = self.reject(
                self.extent(value),
                format!("`switch` needs an integer, not {}", self.show(self.ty(value))),
            );
        }
        let value = self.promote(value);
        let cases = self.program.switches.push(SwitchData::default());
        let switch =
            Enclosing::Switch { cases, selector: self.ty(value), start: self.extent(value).last };
        if let Some(function) = &mut self.function {
            function.enclosing.push(switch);
        }
        (value, cases)
    }

    /// `written` is the selector as it was before the promotions.
    pub fn close_switch(&mut self, switch: Switch, written: Expression) {
        self.close_enclosing();
        let is_signed = self.promoted_type(written).is_signed();
        let order =
            |value: i64| if is_signed { i128::from(value) } else { i128::from(value as u64) };
        let mut cases = std::mem::take(&mut self.program.switches[switch].cases);
        cases.retain(|case| order(case.low) <= order(case.high));
        cases.sort_by_key(|case| order(case.low));
        for pair in cases.windows(2).filter(|pair| order(pair[0].high) >= order(pair[1].low)) {
            let message = format!("there are two cases for the value {}", order(pair[1].low));
            self.clash(pair[1].extent, message, pair[0].extent, "the other is here");
        }
        let has_case = |&(_, value): &(Name, i64)| {
            cases.binary_search_by_key(&order(value), |case| order(case.low)).is_ok()
        };
        let covers_enum = match self.types().kind(self.ty(written)) {
            TypeKind::Enum(id) => self.types().enums[id].enumerators.iter().all(has_case),
            _ => false,
        };
        let data = &mut self.program.switches[switch];
        (data.cases, data.covers_enum) = (cases, covers_enum);
    }

    /// `case low ... high:`, or with no bounds `default:`.
    pub fn case(
        &mut self,
        bounds: Option<(Expression, Option<Expression>)>,
        extent: Extent,
    ) -> Statement {
        // Cases that follow one another share a label.
        let label = match self.program.statements.last() {
            Some((_, &StatementData { kind: StatementKind::Label(label), extent: previous }))
                if previous.last + 2 == extent.first =>
            {
                label
            }
            _ => self.new_label(Name::NONE),
        };
        let statement = self.statement(StatementKind::Label(label), extent);
        let Some(function) = &self.function else { return statement };
        let Some(&Enclosing::Switch { cases, selector, start }) =
            function.enclosing.iter().rfind(|outer| matches!(outer, Enclosing::Switch { .. }))
        else {
            self.error(
                extent,
                format!("`{}` must be inside a `switch`", self.tokens.spelling(extent.first)),
            );
            return statement;
        };
        if let Some(barrier) =
            function.innermost_barrier().filter(|barrier| barrier.start.first > start)
        {
            self.report_crossing(extent, barrier.start, barrier.description);
        }
        let Some((low, high)) = bounds else {
            if self.program.switches[cases].default.replace(label).is_some() {
                self.error(extent, "this `switch` already has a `default`");
            }
            return statement;
        };
        let mut bound = |written| match Constant::integer(
            self.integer_constant(written, "a `case` label")?,
            selector,
        ) {
            Constant::Integer(value) if !selector.is_invalid() => Some(value),
            _ => None,
        };
        if let Some(low) = bound(low)
            && let Some(high) = high.map_or(Some(low), bound)
        {
            self.program.switches[cases].cases.push(Case { low, high, label, extent });
        }
        statement
    }

    fn new_label(&mut self, name: Name) -> Label {
        let live_arrays = self.function.as_ref().map_or(0, FunctionState::live_arrays);
        self.program.labels.push(LabelData { name, live_arrays })
    }

    /// The label whose name is the token at `at`, which need not be defined yet.
    fn named_label(&mut self, at: u32) -> Label {
        let name = self.tokens[at].text;
        let known = self.function.as_ref().and_then(|function| function.labels.get(&name));
        known.map(|known| known.label).unwrap_or_else(|| {
            let label = self.new_label(name);
            self.function.iter_mut().for_each(|function| {
                _ = function.labels.insert(name, NamedLabel { label, definition: None })
            });
            label
        })
    }

    pub fn label(&mut self, at: u32) -> Statement {
        self.warn_about_label(at);
        let label = self.named_label(at);
        if let Some(function) = &mut self.function {
            self.program.labels[label].live_arrays = function.live_arrays();
            let definition = Some((at, function.open_barriers.last().copied()));
            let earlier =
                function.labels.insert(self.tokens[at].text, NamedLabel { label, definition });
            if let Some((earlier, _)) = earlier.and_then(|earlier| earlier.definition) {
                let message = format!("the label `{}` is defined twice", self.tokens.spelling(at));
                self.clash(Extent::at(at), message, Extent::at(earlier), "the earlier definition");
            }
        }
        self.statement(StatementKind::Label(label), Extent::at(at))
    }

    pub fn goto(&mut self, at: u32, extent: Extent) -> Statement {
        let label = self.named_label(at);
        self.function.iter_mut().for_each(|function| function.gotos.push((label, at)));
        self.statement(StatementKind::Goto(label), extent)
    }

    pub(super) fn check_gotos(&mut self, function: &FunctionState) {
        for &(label, at) in &function.gotos {
            let name = self.program[label].name;
            match function.labels[&name].definition {
                _ if self.has_given_up() => return,
                Some((_, barrier)) => {
                    let barrier = barrier.map(|index| &function.barriers[index]);
                    if let Some(barrier) =
                        barrier.filter(|barrier| !(barrier.start.first..=barrier.end).contains(&at))
                    {
                        self.report_crossing(Extent::at(at), barrier.start, barrier.description);
                    }
                }
                None => {
                    let mut error = self.tokens.error(
                        Extent::at(at),
                        format!("this function has no label `{}`", self.text(name)),
                    );
                    let defined =
                        function.labels.iter().filter(|(_, label)| label.definition.is_some());
                    let similar =
                        closest_name(self.text(name), defined.map(|(&name, _)| self.text(name)));
                    error.help = similar.map(|similar| format!("did you mean `{similar}`?"));
                    self.report(error);
                }
            }
        }
    }

    fn report_crossing(&mut self, jump: Extent, barrier: Extent, description: &str) {
        self.clash(
            jump,
            format!("a jump cannot enter the scope of {description}"),
            barrier,
            "it starts here",
        );
    }

    /// Keeps jumps out of the rest of the current scope.
    pub fn add_barrier(&mut self, start: Extent, description: &'static str, is_array: bool) {
        let scope_depth = self.scope_depth();
        if let Some(function) = &mut self.function {
            let live_arrays = function.live_arrays() + u32::from(is_array);
            function.open_barriers.push(function.barriers.len());
            function.barriers.push(Barrier {
                start,
                end: u32::MAX,
                description,
                scope_depth,
                live_arrays,
            });
        }
    }

    pub(super) fn end_barriers(&mut self, end: u32) {
        let depth = self.scope_depth();
        let Some(FunctionState { barriers, open_barriers, .. }) = &mut self.function else {
            return;
        };
        while let Some(index) = open_barriers.pop_if(|index| barriers[*index].scope_depth == depth)
        {
            barriers[index].end = end;
        }
    }

    /// `({ ... })`, whose value is that of its last statement.
    pub fn statement_expression(
        &mut self,
        mut statements: &[Statement],
        extent: Extent,
    ) -> Expression {
        let mut result = None;
        if let Some((&last, others)) = statements.split_last()
            && let StatementKind::Expression(value) = self.program[last].kind
        {
            (statements, result) = (others, Some(value));
        }
        let statements = EntityList::from_slice(statements, &mut self.program.statement_lists);
        self.node(
            Kind::Statements(statements, result),
            result.map_or(Type::VOID, |value| self.ty(value)),
            extent,
            None,
        )
    }
}
