//! The IR as text. Types are left out where they are `i64` or follow from the context, so that
//! Toy's code reads like a textbook's.

use std::fmt::{self, Display, Formatter, from_fn};

use cranelift_entity::EntitySet;

use super::names::{is_keyword, needs_quotes, temporary_number};
use super::{
    Base, BinaryOp, Block, Data, Function, Inlining, Inst, LaneOp, Linkage, Module, Op, Parameter,
    Piece, SymbolKind, Symbols, Type, Value, ValueKind, Variable, VariableKind,
};

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    symbols: &'a Symbols,
    function: &'a Function,
}

impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let imports = self.symbols.values().filter(|symbol| {
            symbol.kind == SymbolKind::Data && symbol.linkage == Linkage::Imported
        });
        let mut imports: Vec<&str> = imports.map(|symbol| &*symbol.name).collect();
        imports.sort_unstable();
        imports.iter().try_for_each(|name| writeln!(out, "import data {name}"))?;
        for data in &self.data {
            writeln!(out, "{}", data.text(&self.symbols))?;
        }
        for (index, function) in self.functions.iter().enumerate() {
            let gap = if index + imports.len() + self.data.len() > 0 { "\n" } else { "" };
            write!(out, "{gap}{}", Printer::new(&self.symbols, function))?;
        }
        Ok(())
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{} {{", self.header())?;
        for slot in self.function.slots.values() {
            let name = self.variable(slot.variable);
            writeln!(out, "    slot {name}, size {}, align {}", slot.size, slot.align)?;
        }
        for value in self.never_assigned() {
            writeln!(out, "    variable {}", self.definition(value))?;
        }
        for &block in &self.function.layout {
            writeln!(out, "{}:", self.label(block))?;
            for inst in self.function.code(block) {
                writeln!(out, "    {}", self.inst(inst))?;
            }
        }
        writeln!(out, "}}")
    }
}

impl<'a> Printer<'a> {
    pub fn new(symbols: &'a Symbols, function: &'a Function) -> Self {
        Printer { symbols, function }
    }

    pub fn header(self) -> impl Display {
        let function = self.function;
        let symbol = &self.symbols[function.symbol];
        from_fn(move |out| {
            let export = if symbol.linkage == Linkage::Exported { "export " } else { "" };
            let parameters = function.parameters.iter().zip(&function.signature.parameters);
            let mut parameters: Vec<String> = parameters
                .map(|(&value, &parameter)| match parameter {
                    Parameter::Scalar(_) => self.definition(value).to_string(),
                    Parameter::Memory { .. } => format!("{}{}", self.value(value), by(parameter)),
                })
                .collect();
            parameters.extend(function.signature.variadic_from.map(|_| "...".to_owned()));
            write!(out, "{export}function {}({})", symbol.name, parameters.join(", "))?;
            match function.signature.results[..] {
                [Type::I64] => {}
                [] => write!(out, " -> void")?,
                ref results => write!(out, " -> {}", list(results.iter().map(|ty| ty.name())))?,
            }
            out.write_str(match function.attributes.inlining {
                Inlining::Allowed => "",
                Inlining::Suggested => " [inline]",
                Inlining::Always => " [always_inline]",
                Inlining::Never => " [noinline]",
            })?;
            out.write_str(if function.attributes.calls_setjmp { " [setjmp]" } else { "" })
        })
    }

    /// The variables that are read, but that no assignment gives a type.
    fn never_assigned(self) -> impl Iterator<Item = Value> {
        let function = self.function;
        let mut known = EntitySet::new();
        known.extend(function.parameters.iter().copied());
        known.extend(function.all_code().flat_map(|inst| function[inst].results()));
        let read = function.all_code().flat_map(|inst| function.operands(inst));
        read.filter(move |&value| function.is_assignable(value) && known.insert(value))
    }

    /// A block with phis lists its predecessors, in the order of the phis' operands.
    pub fn label(self, block: Block) -> impl Display {
        let function = self.function;
        let from = move || list(function[block].predecessors.iter().map(|&it| function.label(it)));
        from_fn(move |out| match function.phis(block).next() {
            Some(_) => write!(out, "{} (from {})", function.label(block), from()),
            None => function.label(block).fmt(out),
        })
    }

    pub fn inst(self, inst: Inst) -> impl Display {
        let data = &self.function[inst];
        from_fn(move |out| {
            if data.result().is_some() {
                write!(out, "{} = ", list(data.results().map(|result| self.definition(result))))?;
            }
            self.write_operation(out, inst)?;
            let mut flags = data.flags;
            let mut set = flags.named().into_iter().filter(|(_, is_set)| **is_set);
            set.try_for_each(|(name, _)| write!(out, " [{name}]"))
        })
    }

    fn write_operation(self, out: &mut Formatter, inst: Inst) -> fmt::Result {
        let function = self.function;
        let operand = |index| self.operand(inst, index);
        let count = function.operands(inst).len();
        let all = || list((0..count).map(operand));
        let successor =
            |index: usize| function.label(function[function.block_of(inst)].successors[index]);
        match function[inst].op {
            Op::Copy => write!(out, "{}", operand(0)),
            Op::Phi => write!(out, "phi({})", all()),
            Op::Unary(op) => write!(out, "{} {}", op.text(), operand(0)),
            Op::Binary(op) => write!(out, "{} {} {}", operand(0), op.text(), operand(1)),
            Op::Compare(op) => write!(out, "{} {} {}", operand(0), op.text(), operand(1)),
            Op::Convert(op) => write!(out, "{} {}", op.text(), operand(0)),
            Op::Lanes(op) => write!(out, "{} {}", op.text(), all()),
            Op::Select => write!(out, "select {}", all()),
            Op::Load => write!(out, "load {}", all()),
            Op::Store => write!(out, "store {}", all()),
            Op::CopyMemory => write!(out, "copy.memory {}", all()),
            Op::ZeroMemory => write!(out, "zero.memory {}", all()),
            Op::Allocate => write!(out, "allocate {}", all()),
            Op::SaveStack => write!(out, "save.stack"),
            Op::RestoreStack => write!(out, "restore.stack {}", all()),
            Op::VaStart => write!(out, "start.varargs {}", all()),
            Op::Call(signature) => {
                let signature = &function.signatures[signature];
                let mut arguments: Vec<String> = (1..count)
                    .map(|index| {
                        format!("{}{}", operand(index), by(signature.parameters[index - 1]))
                    })
                    .collect();
                if let Some(fixed) = signature.variadic_from {
                    arguments.insert(fixed as usize, "...".to_owned());
                }
                match function.as_symbol(function.operand(inst, 0)) {
                    Some(symbol) => write!(out, "call {}", self.symbols[symbol].name)?,
                    None => write!(out, "call *{}", operand(0))?,
                }
                write!(out, "({})", arguments.join(", "))
            }
            Op::Bind(variable, value) => {
                write!(out, "bind {}, {}", self.variable(variable), self.value(value))
            }
            Op::Jump => write!(out, "goto {}", successor(0)),
            Op::Branch => {
                write!(out, "if {} goto {} else {}", operand(0), successor(0), successor(1))
            }
            Op::Switch(table) => {
                let cases = function.switches[table].cases.iter();
                let cases =
                    cases.map(|&(value, index)| format!("{value}: {}", successor(index as usize)));
                write!(out, "switch {} ({}) else {}", operand(0), list(cases), successor(0))
            }
            Op::Return if count == 0 => write!(out, "return"),
            Op::Return => write!(out, "return {}", all()),
            Op::Unreachable => write!(out, "unreachable"),
        }
    }

    /// A literal says its type unless the instruction implies it.
    fn operand(self, inst: Inst, index: usize) -> impl Display {
        let function = self.function;
        let value = function.operand(inst, index);
        from_fn(move |out| {
            write!(out, "{}", self.value(value))?;
            let untyped =
                matches!(function.kind(value), ValueKind::Constant(_) | ValueKind::Undefined);
            if untyped && function.ty(value) != self.implied_type(inst, index) {
                write!(out, ":{}", function.ty(value).name())?;
            }
            Ok(())
        })
    }

    fn implied_type(self, inst: Inst, index: usize) -> Type {
        let function = self.function;
        let data = &function[inst];
        if let Op::Compare(_) = data.op
            && let other = function.operand(inst, 1 - index)
            && !function.is_literal(other)
        {
            return function.ty(other);
        }
        let result = data.result().map_or(Type::I64, |result| function.ty(result));
        function.implied_type(data.op, result, index).unwrap_or(Type::I64)
    }

    fn definition(self, value: Value) -> impl Display {
        from_fn(move |out| match self.function.ty(value) {
            Type::I64 => write!(out, "{}", self.name(value)),
            ty => write!(out, "{}: {}", self.name(value), ty.name()),
        })
    }

    /// An operand, as it stands after all replacements.
    pub fn value(self, value: Value) -> impl Display {
        self.name(self.function.resolve(value))
    }

    /// A value by its own name, even if it has been replaced.
    pub fn name(self, value: Value) -> impl Display {
        let ty = self.function.ty(value);
        from_fn(move |out| match self.function.kind(value) {
            ValueKind::Temporary(number) => write!(out, "t{number}"),
            ValueKind::Variable { variable, version: 0 } => self.variable(variable).fmt(out),
            ValueKind::Variable { variable, version } => {
                write!(out, "{}.{version}", self.variable(variable))
            }
            ValueKind::Constant(bits) => constant_text(ty, bits).fmt(out),
            ValueKind::Address { base: Base::Symbol(symbol), offset } => {
                write!(out, "@{}{}", self.symbols[symbol].name, displacement(offset.into()))
            }
            ValueKind::Address { base: Base::Slot(slot), offset } => {
                let name = self.variable(self.function.slots[slot].variable);
                write!(out, "&{name}{}", displacement(offset.into()))
            }
            ValueKind::Undefined => write!(out, "undefined"),
        })
    }

    /// The second variable named `x` is `x'2`.
    pub fn variable(self, variable: Variable) -> impl Display {
        let variable = &self.function.variables[variable];
        let name = &*variable.name;
        from_fn(move |out| {
            let quote = if needs_quotes(name) { "`" } else { "" };
            write!(out, "{quote}{name}{quote}")?;
            let is_reserved = temporary_number(name).is_some() || is_keyword(name);
            if variable.kind != VariableKind::Synthetic && (variable.ordinal > 1 || is_reserved) {
                write!(out, "'{}", variable.ordinal)?;
            }
            Ok(())
        })
    }
}

impl Function {
    /// The type of a constant that does not say it, as operand `index` of `op`.
    pub(super) fn implied_type(&self, op: Op, result: Type, index: usize) -> Option<Type> {
        match op {
            Op::Binary(BinaryOp::PtrAdd) if index == 1 => Some(Type::I64),
            Op::Binary(op) if op.is_shift() && result.is_vector() && index == 1 => None,
            Op::Lanes(LaneOp::Splat | LaneOp::Series) => Some(result.lane()),
            Op::Select if index == 0 => None,
            Op::Copy | Op::Phi | Op::Unary(_) | Op::Binary(_) | Op::Select => Some(result),
            Op::Return => self.signature.results.get(index).copied(),
            _ => None,
        }
    }
}

impl Data {
    /// Its line in the text form.
    pub fn text(&self, symbols: &Symbols) -> String {
        let symbol = &symbols[self.symbol];
        let export = if symbol.linkage == Linkage::Exported { "export " } else { "" };
        let kind = if self.read_only { "constant" } else { "data" };
        let pieces = self.pieces.iter().map(|(at, piece)| match piece {
            Piece::Bytes(bytes) => format!("{at}: \"{}\"", bytes.escape_ascii()),
            Piece::Address { symbol, offset } => {
                format!("{at}: @{}{}", symbols[*symbol].name, displacement(*offset))
            }
        });
        let (name, size, align) = (&symbol.name, self.size, self.align);
        format!("{export}{kind} {name}, size {size}, align {align} {{{}}}", list(pieces))
    }
}

/// Marks an argument or parameter that is passed in memory.
fn by(parameter: Parameter) -> String {
    match parameter {
        Parameter::Scalar(_) => String::new(),
        Parameter::Memory { size, align } => format!(" [size {size}, align {align}]"),
    }
}

pub fn constant_text(ty: Type, bits: i64) -> impl Display {
    from_fn(move |out| match ty.float_value(bits) {
        _ if !ty.is_float() => write!(out, "{bits}"),
        number if !number.is_finite() => write!(out, "{:#x}", ty.unsigned(bits)),
        number if ty == Type::F32 => write!(out, "{:?}", number as f32),
        number => write!(out, "{number:?}"),
    })
}

/// What follows the name in an address.
pub fn displacement(offset: i64) -> String {
    if offset == 0 { String::new() } else { format!("{offset:+}") }
}

/// With commas between.
pub fn list(items: impl Iterator<Item = impl Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
