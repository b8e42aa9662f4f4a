//! Phrases for remarks, in the user's own names.

use crate::analysis::{Location, Source, Summaries};
use crate::ir::{Base, BinaryOp, Block, Function, Inst, Module, Op, Printer, Value, ValueKind};
use crate::source::SourceMap;

#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub function: &'a Function,
    pub module: &'a Module,
    pub summaries: &'a Summaries,
    pub sources: &'a SourceMap,
}

impl Words<'_> {
    /// Longer source text is not quoted.
    const MAX_QUOTE: usize = 48;

    /// A variable by its name, a temporary by the expression that it holds if it holds a whole
    /// one, and anything else as the IR writes it.
    pub fn value(self, value: Value) -> String {
        let function = self.function;
        let in_ir = Printer::new(&self.module.symbols, function).name(value);
        if let Some(name) = function.source_name(value) {
            return format!("`{name}`");
        }
        match (function.kind(value), function.origin_of(value)) {
            (ValueKind::Constant(_), _) => in_ir.to_string(),
            (ValueKind::Address { base, offset: 0 }, _) => {
                format!("the address of {}", self.object(base))
            }
            (ValueKind::Temporary(_), Some(origin))
                if function.values[value].is_whole_expression
                    && let text = self.sources.text(origin.span)
                    && text.len() <= Self::MAX_QUOTE
                    && !text.contains('\n') =>
            {
                format!("`{text}`")
            }
            _ => format!("`{in_ir}`"),
        }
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
        self.value(self.function.result(inst))
    }

    /// An operand by the name that the user gave it, even if a pass has replaced it since.
    pub fn operand(self, inst: Inst, index: usize) -> String {
        self.value(self.function.written_operand(inst, index))
    }

    pub fn line(self, inst: Inst) -> u32 {
        self.sources.line(self.function[inst].origin.span)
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
        let quoted = function[inst].result().filter(|&it| function.values[it].is_whole_expression);
        match (self.root_of(inst), quoted.filter(|&it| function.source_name(it).is_none())) {
            (_, Some(value)) => self.value(value),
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
        let size = match object {
            Base::Slot(slot) => Some(function.slots[slot].size.into()),
            Base::Symbol(symbol) => {
                self.summaries.of(symbol).data.map(|index| self.module.data[index].size)
            }
        };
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

    /// Says so if C's rule on types may be what keeps other stores away.
    pub fn nothing_changes(self, location: &Location) -> String {
        let by_type = location.strict_type.is_some()
            && !matches!(location.source, Source::Object(Base::Slot(_)));
        let proviso =
            if by_type { " (a store of another type would be undefined behaviour)" } else { "" };
        format!("nothing can change it{proviso}")
    }

    /// "`big` is always 0 (line 2)", for an operand that has turned out to be a constant.
    pub fn known_operand(self, inst: Inst, index: usize) -> Option<String> {
        let function = self.function;
        let (written, known) =
            (function.written_operand(inst, index), function.operand(inst, index));
        function.as_constant(known)?;
        let line = self.sources.line(function.origin_of(written)?.span);
        let place = if line == self.line(inst) { String::new() } else { format!(" (line {line})") };
        Some(format!("{}{place}", self.is_always(written, known)))
    }

    /// "`x` is always 3", with "here" unless that holds wherever `x` has a value.
    pub fn is_always(self, value: Value, constant: Value) -> String {
        let function = self.function;
        let varies = function.variable_of(value).is_some_and(|variable| {
            function.version_count(variable) > 1 || function.variables[variable].inlined.is_some()
        });
        let here = if varies { " here" } else { "" };
        format!("{} is always {}{here}", self.value(value), self.value(constant))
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
