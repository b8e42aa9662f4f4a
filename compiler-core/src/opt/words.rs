//! Phrases for remarks, in the user's own names.

use crate::analysis::{Aliases, Location, Summaries};
use crate::ir::{
    Base, BinaryOp, Block, Condition, Function, Inst, Module, Op, Printer, Share, Type, Value,
    ValueKind,
};
use crate::source::SourceMap;

#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub function: &'a Function,
    pub module: &'a Module,
    pub summaries: &'a Summaries,
    pub sources: &'a SourceMap,
    pub has_unsigned: bool,
    /// The instruction that the remark is about.
    pub subject: Option<Inst>,
}

impl Words<'_> {
    /// Longer source text is not quoted.
    const MAX_QUOTE: usize = 48;

    /// What the user would call a value: a variable by its name, and a temporary by the expression
    /// that it holds, if it holds a whole one.
    pub fn name(self, value: Value) -> Option<String> {
        let function = self.function;
        let quote = || {
            let text = self.sources.text(function.origin_of(value)?.span);
            let is_quotable = function.values[value].is_whole_expression
                && matches!(function.kind(value), ValueKind::Temporary(_))
                && (1..=Self::MAX_QUOTE).contains(&text.len())
                && !text.contains('\n');
            is_quotable.then_some(text)
        };
        function.source_name(value).or_else(quote).map(|name| format!("`{name}`"))
    }

    /// Any value. One that the user has no name for is called as the IR writes it.
    pub fn value(self, value: Value) -> String {
        let function = self.function;
        let in_ir = Printer::new(&self.module.symbols, function).name(value);
        match function.kind(value) {
            ValueKind::Constant(bits) if bits < 0 && self.may_be_unsigned(value) => {
                format!("{in_ir} ({} if unsigned)", function.ty(value).unsigned(bits))
            }
            ValueKind::Constant(_) => in_ir.to_string(),
            ValueKind::Address { base, offset: 0 } => {
                format!("the address of {}", self.object(base))
            }
            ValueKind::Address { base, .. } => format!("an address in {}", self.object(base)),
            ValueKind::Undefined => "a value that was never set".to_owned(),
            _ => self.name(value).unwrap_or_else(|| format!("the temporary `{in_ir}`")),
        }
    }

    /// The IR's integers have no sign, but some operations give it away.
    fn may_be_unsigned(self, value: Value) -> bool {
        use Condition::{Ge, Gt, Le, Lt};
        let is_signed = |inst: Inst| match self.function[inst].op {
            Op::Compare(Lt | Le | Gt | Ge) | Op::Binary(BinaryOp::Div | BinaryOp::Rem) => true,
            _ => self.function[inst].flags.unchecked,
        };
        self.has_unsigned
            && self.function.ty(value).is_integer()
            && !self.subject.is_some_and(is_signed)
    }

    /// Which copy of its source the subject is: "inlined into `main` on line 9, in round 2". It is
    /// empty if the subject stands for all runs of it.
    pub fn scope(self) -> String {
        let Some(subject) = self.subject else { return String::new() };
        let function = self.function;
        let origin = function[subject].origin;
        let calls = std::iter::successors(origin.inlined.expand(), |&call| {
            function.inlined_calls[call].call.inlined.expand()
        });
        let inlined = calls.last().map(|outermost| {
            let line = self.sources.line(function.inlined_calls[outermost].call.span);
            format!("inlined into `{}` on line {line}", function.name)
        });
        let Share { round, is_first_test, is_some_paths, is_leftover, .. } = origin.share;
        let parts = [
            inlined,
            round.map(|round| format!("in unrolled round {round}")),
            is_first_test.then(|| "on entering the loop".to_owned()),
            is_some_paths.then(|| "on some paths".to_owned()),
            is_leftover.then(|| "for the leftover rounds".to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    pub fn object(self, base: Base) -> String {
        match base {
            // What follows a dot was added to make the name unique.
            Base::Symbol(symbol) => match self.module.symbols[symbol].name.split('.').next() {
                Some("") | None => "a literal".to_owned(),
                Some(name) => format!("`{name}`"),
            },
            Base::Slot(slot) => {
                format!("`{}`", self.function.variables[self.function.slots[slot].variable].name)
            }
        }
    }

    pub fn label(self, block: Block) -> String {
        self.function.label(block).to_string()
    }

    pub fn result(self, inst: Inst) -> String {
        let result = self.function.result(inst);
        let kind =
            if self.function.ty(result) == Type::Ptr { "address" } else { "intermediate result" };
        self.name(result).unwrap_or_else(|| format!("this {kind}"))
    }

    /// An operand by the name that the user gave it, even if a pass has replaced it since.
    pub fn operand(self, inst: Inst, index: usize) -> String {
        self.value(self.function.written_operand(inst, index))
    }

    pub fn line(self, inst: Inst) -> u32 {
        self.sources.line(self.function[inst].origin.span)
    }

    /// "on line 4", for something that has run by the time that the subject does.
    pub fn before(self, earlier: Inst) -> String {
        match self.line(earlier) {
            line if self.subject.is_some_and(|it| self.line(it) == line) => {
                "earlier on this line".to_owned()
            }
            line => format!("on line {line}"),
        }
    }

    pub fn callee(self, call: Inst) -> String {
        match self.function.as_symbol(self.function.operand(call, 0)) {
            Some(symbol) => self.object(Base::Symbol(symbol)),
            None => "the function pointed to".to_owned(),
        }
    }

    /// "the store through `p` on line 7"
    pub fn action(self, inst: Inst) -> String {
        let access = |noun, preposition| match self.root_of(inst) {
            Some(Ok(object)) => format!("the {noun} {preposition} {}", self.object(object)),
            Some(Err(pointer)) => format!("the {noun} through {}", self.value(pointer)),
            None => format!("the {noun}"),
        };
        let what = match self.function[inst].op {
            Op::Load => access("load", "from"),
            Op::Store | Op::CopyMemory | Op::ZeroMemory => access("store", "to"),
            Op::Call(_) => format!("the call to {}", self.callee(inst)),
            Op::Binary(op) => format!(
                "the {}",
                match op {
                    BinaryOp::Add | BinaryOp::FAdd | BinaryOp::PtrAdd => "addition",
                    BinaryOp::Sub | BinaryOp::FSub => "subtraction",
                    BinaryOp::Mul | BinaryOp::FMul => "multiplication",
                    _ if op.is_division() || op == BinaryOp::FDiv => "division",
                    _ if op.is_shift() => "shift",
                    _ => "operation",
                }
            ),
            Op::Compare(_) => "the comparison".to_owned(),
            Op::Convert(_) => "the conversion".to_owned(),
            _ => "the operation".to_owned(),
        };
        format!("{what} on line {}", self.line(inst))
    }

    /// The memory that a load or store is of: "`n`", "`s->length`" or "what `p` points to".
    pub fn place(self, inst: Inst) -> String {
        let function = self.function;
        let temporary = function[inst].result().filter(|&it| function.source_name(it).is_none());
        match (self.root_of(inst), temporary.and_then(|it| self.name(it))) {
            (_, Some(quote)) => quote,
            (Some(Ok(object)), _)
                if function.is_literal(function.operand(inst, 0))
                    && self.is_whole(inst, object) =>
            {
                self.object(object)
            }
            (Some(Ok(object)), _) => format!("this part of {}", self.object(object)),
            (Some(Err(pointer)), _) => {
                format!("what is reached here through {}", self.value(pointer))
            }
            (None, _) => "this place in memory".to_owned(),
        }
    }

    fn is_whole(self, access: Inst, object: Base) -> bool {
        let function = self.function;
        let size = self.summaries.size_of(self.module, function, object);
        let value = function[access].result().or(function.operands(access).nth(1));
        size == value.map(|value| function.ty(value).bytes().into())
    }

    /// The object that an access is in, or else the named pointer that it goes through.
    fn root_of(self, access: Inst) -> Option<Result<Base, Value>> {
        let function = self.function;
        let mut pointer = function.written_operand(access, 0);
        while function.source_name(pointer).is_none() {
            pointer = function.resolve(pointer);
            match (function.kind(pointer), function.defined_by(pointer)) {
                (ValueKind::Address { base, .. }, _) => return Some(Ok(base)),
                _ if function.source_name(pointer).is_some() => break,
                (_, Some((Op::Binary(BinaryOp::PtrAdd), sum))) => {
                    pointer = function.written_operand(sum, 0)
                }
                _ => return None,
            }
        }
        Some(Err(pointer))
    }

    /// A clause to add if only C's rule on types keeps one of these accesses from a location.
    pub fn type_rule(
        self,
        aliases: &Aliases,
        accesses: impl IntoIterator<Item = Inst>,
        location: &Location,
    ) -> String {
        let is_near_miss = |&it: &Inst| aliases.only_type_separates(self.function, it, location);
        accesses.into_iter().find(is_near_miss).map_or(String::new(), |access| {
            format!(
                "; {} is of another type, so for it to touch the same place would be undefined \
                 behaviour in C",
                self.action(access)
            )
        })
    }

    /// "`big` is always 0 (line 2)", for an operand of the user's that has turned out a constant.
    pub fn known_operand(self, inst: Inst, index: usize) -> Option<String> {
        let function = self.function;
        let (written, known) =
            (function.written_operand(inst, index), function.operand(inst, index));
        function.as_constant(known).and(self.name(written))?;
        let definition = function.written_definition(written)?;
        let line = self.line(definition);
        // A phi stands where paths meet, and not where the value was assigned.
        let is_elsewhere = line != self.line(inst) && function[definition].op != Op::Phi;
        let fact = self.is_always(written, known);
        Some(match fact.strip_suffix(')') {
            _ if !is_elsewhere => fact,
            Some(in_brackets) => format!("{in_brackets}; line {line})"),
            None => format!("{fact} (line {line})"),
        })
    }

    /// "`x` is always 3", with "here" unless that holds wherever `x` has a value, and with neither
    /// word in one copy out of several.
    fn is_always(self, value: Value, constant: Value) -> String {
        let function = self.function;
        let (name, number) = (self.value(value), self.value(constant));
        let is_only_version = |variable| {
            function.version_count(variable) == 1 && function.variables[variable].inlined.is_none()
        };
        match function.variable_of(value).is_none_or(is_only_version) {
            _ if !self.scope().is_empty() => format!("{name} is {number}"),
            true => format!("{name} is always {number}"),
            false => format!("{name} is always {number} here"),
        }
    }

    /// Why an instruction whose operands are known gives a constant.
    pub fn evaluation(self, inst: Inst, constant: Value) -> String {
        let function = self.function;
        let (result, number) = (function.result(inst), self.value(constant));
        let is_update = |index| {
            function.source_name(function.written_operand(inst, index))
                == function.source_name(result)
        };
        let conclusion = match function.source_name(result) {
            Some(name) if (0..function.operands(inst).len()).any(is_update) => {
                format!("`{name}` becomes {number}")
            }
            _ if self.name(result).is_some() => self.is_always(result, constant),
            _ => format!("{} comes to {number}", self.result(inst)),
        };
        self.given_operands(inst, "so", &conclusion)
    }

    /// A conclusion, led up to by what is known about the instruction's operands.
    pub fn given_operands(self, inst: Inst, link: &str, conclusion: &str) -> String {
        let indices = 0..self.function.operands(inst).len();
        let mut facts: Vec<String> =
            indices.filter_map(|it| self.known_operand(inst, it)).collect();
        facts.dedup();
        match facts.is_empty() {
            true => conclusion.to_owned(),
            false => format!("{}, {link} {conclusion}", facts.join(" and ")),
        }
    }
}
