//! Phrases for remarks, in the user's own names.

use crate::ir::{Base, Block, Function, Inst, Printer, Symbols, Value, ValueKind};
use crate::source::SourceMap;

#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub function: &'a Function,
    pub symbols: &'a Symbols,
    pub sources: &'a SourceMap,
}

impl Words<'_> {
    /// Longer source text is not quoted.
    const MAX_QUOTE: usize = 48;

    /// A variable by its name, a temporary by the expression that it holds if it holds a whole
    /// one, and anything else as the IR writes it.
    pub fn value(self, value: Value) -> String {
        let function = self.function;
        let in_ir = Printer::new(self.symbols, function).name(value);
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
            Base::Symbol(symbol) => format!("`{}`", self.symbols[symbol].name),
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
