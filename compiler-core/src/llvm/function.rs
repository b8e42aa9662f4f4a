//! A function's blocks, and the names of its values.
//!
//! Before SSA form each variable is an `alloca` that is loaded and stored, as clang has it at -O0.

use std::fmt::Display;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::helpers::Helpers;
use super::syntax::{self, global, global_address, identifier, linkage, type_name};
use crate::ir::{
    Base, Block, Function, Inlining, Inst, Listing, Op, Origin, Printer, Slot, Symbols, Value,
    ValueKind,
};

pub fn write(function: &Function, symbols: &Symbols, helpers: &mut Helpers, listing: &mut Listing) {
    let mut writer = Writer {
        function,
        symbols,
        helpers,
        listing,
        origin: function.span.into(),
        taken: FxHashMap::default(),
        labels: SecondaryMap::new(),
        names: SecondaryMap::new(),
        wanted_as_number: EntitySet::new(),
        edge_counts: FxHashMap::default(),
    };
    writer.survey();
    writer.prologue();
    for &block in &function.layout {
        if block != function.entry() {
            writer.label_line(block);
        }
        for inst in function.code(block) {
            writer.origin = function[inst].origin;
            writer.instruction(inst);
        }
    }
    listing.line("}", None);
}

pub(super) struct Writer<'a> {
    pub function: &'a Function,
    pub symbols: &'a Symbols,
    pub helpers: &'a mut Helpers,
    listing: &'a mut Listing,
    origin: Origin,
    /// The names in use, which labels and values share, each with the last number put after it.
    taken: FxHashMap<String, u32>,
    pub labels: SecondaryMap<Block, String>,
    /// For a variable that is still assigned by name, that of its `alloca`.
    names: SecondaryMap<Value, String>,
    /// The values that are read other than as a condition.
    wanted_as_number: EntitySet<Value>,
    /// For LLVM each case of a switch is an edge of its own.
    pub edge_counts: FxHashMap<(Block, Block), usize>,
}

impl<'a> Writer<'a> {
    /// Names everything beforehand, since a phi reads values from further down.
    fn survey(&mut self) {
        let function = self.function;
        for &block in &function.layout {
            self.labels[block] = self.fresh(function.label(block));
            if let Op::Switch(table) = function[function.terminator(block)].op {
                let indices = function.switches[table].cases.iter().map(|case| case.1 as usize);
                for index in indices.chain([0]) {
                    *self
                        .edge_counts
                        .entry((block, function[block].successors[index]))
                        .or_default() += 1;
                }
            }
        }
        function.parameters.iter().for_each(|&parameter| self.name(parameter));
        for inst in function.all_code() {
            let conditions = usize::from(matches!(function[inst].op, Op::Branch | Op::Select));
            self.wanted_as_number.extend(function.operands(inst).skip(conditions));
            function[inst].results().chain(function.operands(inst)).for_each(|it| self.name(it));
        }
    }

    fn name(&mut self, value: Value) {
        if !self.names[value].is_empty() {
            return;
        }
        let ty = self.function.ty(value);
        self.names[value] = match self.function.kind(value) {
            ValueKind::Constant(bits) => syntax::constant(ty, bits),
            ValueKind::Undefined => "undef".to_owned(),
            ValueKind::Address { base: Base::Symbol(symbol), offset } => {
                global_address(&self.symbols[symbol], offset.into())
            }
            ValueKind::Address { base: Base::Slot(_), .. } => return,
            _ if self.function.is_assignable(value) => self.part_of(value, "addr"),
            ValueKind::Temporary(_) | ValueKind::Variable { .. } => {
                self.fresh(self.printer().name(value))
            }
        };
    }

    fn prologue(&mut self) {
        let function = self.function;
        let incoming = |&parameter: &Value| match function.is_assignable(parameter) {
            true => self.fresh(self.printer().name(parameter)),
            false => self.names[parameter].clone(),
        };
        let incoming: Vec<String> = function.parameters.iter().map(incoming).collect();
        self.header(&incoming);
        self.label_line(function.entry());
        for (value, data) in function.values.iter().filter(|&(it, _)| function.is_assignable(it)) {
            if let (Some(variable), false) =
                (function.variable_of(value), self.names[value].is_empty())
            {
                self.origin = function.variables[variable].span.into();
                self.line(format!("{} = alloca {}", self.names[value], type_name(data.ty)));
            }
        }
        self.slots();
        self.origin = function.span.into();
        function
            .parameters
            .iter()
            .zip(&incoming)
            .for_each(|(&value, name)| self.assign(value, name));
    }

    fn header(&mut self, parameters: &[String]) {
        let (function, symbol) = (self.function, &self.symbols[self.function.symbol]);
        let parameters = syntax::parameter_list(&function.signature, |index, parameter| {
            format!("{} {}", syntax::parameter_type(parameter), parameters[index])
        });
        let inlining = match function.attributes.inlining {
            Inlining::Allowed => "",
            Inlining::Suggested => " inlinehint",
            Inlining::Always => " alwaysinline",
            Inlining::Never => " noinline",
        };
        let (linkage, result) = (linkage(symbol), syntax::result_type(&function.signature));
        let header =
            format!("define {linkage}{result} {}({parameters}){inlining} #0 {{", global(symbol));
        self.listing.line(header, Some(self.origin));
    }

    /// The slots, and the addresses within them, which to LLVM are not constants.
    fn slots(&mut self) {
        let function = self.function;
        let mut starts: SecondaryMap<Slot, String> = SecondaryMap::new();
        for value in function.all_code().flat_map(|inst| function.operands(inst)) {
            let ValueKind::Address { base: Base::Slot(slot), offset } = function.kind(value) else {
                continue;
            };
            let data = &function.slots[slot];
            let name = Printer::new(self.symbols, function).variable(data.variable);
            self.origin = function.variables[data.variable].span.into();
            if starts[slot].is_empty() {
                starts[slot] = self.fresh(&name);
                self.line(format!(
                    "{} = alloca [{} x i8], align {}",
                    starts[slot], data.size, data.align
                ));
            }
            if offset == 0 {
                self.names[value].clone_from(&starts[slot]);
            } else if self.names[value].is_empty() {
                self.names[value] = self.fresh(format!("{name}.at{offset}"));
                self.line(format!(
                    "{} = getelementptr i8, ptr {}, i64 {offset}",
                    self.names[value], starts[slot]
                ));
            }
        }
    }

    fn label_line(&mut self, block: Block) {
        self.listing.line(format_args!("{}:", &self.labels[block][1..]), None);
    }

    pub fn line(&mut self, text: impl Display) {
        self.listing.line(format_args!("  {text}"), Some(self.origin));
    }

    fn printer(&self) -> Printer<'a> {
        Printer::new(self.symbols, self.function)
    }

    /// A name that is not in use, with its `%`.
    pub fn fresh(&mut self, wish: impl Display) -> String {
        let wish = wish.to_string().replace(['`', '"', '\\'], "");
        let mut name = wish.clone();
        while self.taken.contains_key(&name) || name.is_empty() {
            let count = self.taken.entry(wish.clone()).or_default();
            *count += 1;
            name = format!("{wish}.{count}");
        }
        let text = format!("%{}", identifier(&name));
        self.taken.insert(name, 0);
        text
    }

    fn part_of(&mut self, value: Value, part: &str) -> String {
        self.fresh(format!("{}.{part}", self.printer().name(value)))
    }

    /// Writes a step on the way to an instruction's result, and gives its name.
    pub fn step(&mut self, wish: &str, text: impl Display) -> String {
        let name = self.fresh(wish);
        self.line(format_args!("{name} = {text}"));
        name
    }

    /// An operand, which is loaded first if it is a variable.
    pub fn read(&mut self, value: Value) -> String {
        if !self.function.is_assignable(value) {
            return self.names[value].clone();
        }
        let load =
            format!("load {}, ptr {}", type_name(self.function.ty(value)), self.names[value]);
        self.step(&self.printer().name(value).to_string(), load)
    }

    /// An operand as an `i1`.
    pub fn condition(&mut self, value: Value) -> String {
        let (ty, operand) = (self.function.ty(value), self.read(value));
        if self.is_flag(value) {
            return operand;
        }
        self.step(
            "test",
            format_args!("icmp ne {} {operand}, {}", type_name(ty), syntax::constant(ty, 0)),
        )
    }

    /// Whether the value is a comparison that can stay an `i1`.
    pub fn is_flag(&self, value: Value) -> bool {
        matches!(self.function.defined_by(value), Some((Op::Compare(_), _)))
            && !self.wanted_as_number.contains(value)
    }

    /// `value = text`
    pub fn define(&mut self, value: Value, text: impl Display) {
        if self.function.is_assignable(value) {
            let name = self.step(&self.printer().name(value).to_string(), text);
            self.assign(value, &name);
        } else {
            self.line(format!("{} = {text}", self.names[value]));
        }
    }

    /// Stores an operand, if the value is a variable.
    pub fn assign(&mut self, value: Value, operand: &str) {
        if self.function.is_assignable(value) {
            self.line(format!(
                "store {} {operand}, ptr {}",
                type_name(self.function.ty(value)),
                self.names[value]
            ));
        }
    }

    pub fn successor(&self, inst: Inst, index: usize) -> &str {
        &self.labels[self.function[self.function.block_of(inst)].successors[index]]
    }
}
