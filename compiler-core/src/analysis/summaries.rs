//! What is known about each function and variable of a module, for passes that look at one
//! function at a time.

use cranelift_entity::SecondaryMap;

use super::alias::{Source, escaping_objects, source_of};
use super::{Nest, callees_first};
use crate::ir::{
    Base, Effect, Function, Inst, Linkage, Module, Op, Parameter, Piece, Symbol, ValueKind,
};

#[derive(Default)]
pub struct Summaries {
    symbols: SecondaryMap<Symbol, Summary>,
    /// Indices into the module's functions, each after those that it calls, cycles apart.
    pub callees_first: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// Its index among the module's functions, or among its data.
    pub function: Option<usize>,
    pub data: Option<usize>,
    /// Its address is taken, or other files can name it.
    pub is_exposed: bool,
    pub is_read_only: bool,
    /// How many instructions and initializers named it before optimization.
    pub references: u32,
    /// It can call itself, directly or not.
    pub is_recursive: bool,
    pub behaviour: Behaviour,
    /// A signed overflow could keep it from returning, if C allowed one.
    pub may_overflow_for_ever: bool,
    allocates: bool,
}

/// What an instruction or a whole function may do that its caller could notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behaviour {
    pub reads: bool,
    /// To memory, or to the outside world.
    pub writes: bool,
    /// It may fault, exit or run for ever.
    pub may_not_return: bool,
}

impl Behaviour {
    const NOTHING: Behaviour = Behaviour { reads: false, writes: false, may_not_return: false };

    /// Whether only its result matters.
    pub fn is_pure(self) -> bool {
        !self.writes && !self.may_not_return
    }

    fn or(self, other: Behaviour) -> Behaviour {
        Behaviour {
            reads: self.reads || other.reads,
            writes: self.writes || other.writes,
            may_not_return: self.may_not_return || other.may_not_return,
        }
    }
}

impl Default for Behaviour {
    fn default() -> Self {
        Behaviour { reads: true, writes: true, may_not_return: true }
    }
}

/// C reserves these names, so their meaning is known. Most of `math.h` is missing: it sets `errno`.
const LIBRARY_READERS: [&str; 9] =
    ["strlen", "strcmp", "strncmp", "memcmp", "strchr", "strrchr", "memchr", "strstr", "strspn"];
const LIBRARY_ARITHMETIC: [&str; 10] =
    ["abs", "labs", "llabs", "fabs", "floor", "ceil", "trunc", "round", "fmin", "fmax"];

impl Summaries {
    /// Functions start out able to do anything, until [`Self::learn`] has seen them.
    pub fn new(module: &Module) -> Self {
        let mut symbols: SecondaryMap<Symbol, Summary> = SecondaryMap::new();
        for (symbol, data) in &module.symbols {
            let summary = &mut symbols[symbol];
            summary.is_exposed = data.linkage != Linkage::Local;
            let name = if data.linkage == Linkage::Imported { &data.name[..] } else { "" };
            summary.allocates = matches!(name, "malloc" | "calloc");
            if LIBRARY_READERS.contains(&name) || LIBRARY_ARITHMETIC.contains(&name) {
                summary.behaviour =
                    Behaviour { reads: LIBRARY_READERS.contains(&name), ..Behaviour::NOTHING };
            }
        }
        for (index, data) in module.data.iter().enumerate() {
            symbols[data.symbol].data = Some(index);
            symbols[data.symbol].is_read_only = data.read_only;
            for (_, piece) in &data.pieces {
                if let Piece::Address { symbol, .. } = *piece {
                    symbols[symbol].is_exposed = true;
                    symbols[symbol].references += 1;
                }
            }
        }
        module
            .functions
            .iter()
            .enumerate()
            .for_each(|(index, it)| symbols[it.symbol].function = Some(index));
        let mut calls = Vec::new();
        for (index, function) in module.functions.iter().enumerate() {
            for symbol in symbols_named_in(function) {
                symbols[symbol].references += 1;
                symbols[symbol].is_recursive |= symbol == function.symbol;
                calls.extend(symbols[symbol].function.map(|callee| (index, callee)));
            }
            for object in escaping_objects(function) {
                if let Base::Symbol(symbol) = object {
                    symbols[symbol].is_exposed = true;
                }
            }
        }
        let groups = callees_first(module.functions.len(), calls.into_iter());
        for &index in groups.iter().filter(|group| group.len() > 1).flatten() {
            symbols[module.functions[index].symbol].is_recursive = true;
        }
        Summaries { symbols, callees_first: groups.concat() }
    }

    pub fn of(&self, symbol: Symbol) -> &Summary {
        &self.symbols[symbol]
    }

    /// Works out what a function in SSA form can do. A recursive call, like any loop that is not
    /// seen to end, may go on for ever.
    pub fn learn(&mut self, function: &Function) {
        let mut behaviour = Behaviour::NOTHING;
        self.symbols[function.symbol].behaviour = Behaviour { may_not_return: true, ..behaviour };
        for inst in function.all_code() {
            let is_local = |index| {
                matches!(
                    source_of(function, self, function.operand(inst, index)),
                    Source::Object(Base::Slot(_))
                )
            };
            let mut own = self.behaviour(function, inst);
            match function[inst].op {
                _ if function[inst].flags.volatile => {}
                Op::Load => own.reads = !is_local(0),
                Op::Store | Op::ZeroMemory => own.writes = !is_local(0),
                Op::CopyMemory => (own.writes, own.reads) = (!is_local(0), !is_local(1)),
                _ => {}
            }
            behaviour = behaviour.or(own);
            if behaviour == Behaviour::default() {
                break;
            }
        }
        // An argument that is passed in memory is read in order to be copied.
        behaviour.reads |=
            function.signature.parameters.iter().any(|it| !matches!(it, Parameter::Scalar(_)));
        if !behaviour.may_not_return {
            let nest = Nest::new(function);
            behaviour.may_not_return = !nest.all_cycles_end(function, true);
            let calls = function.all_code().filter(|&inst| function[inst].op.is_call());
            let mut callees = calls.filter_map(|call| self.callee(function, call));
            self.symbols[function.symbol].may_overflow_for_ever =
                callees.any(|it| it.may_overflow_for_ever) || !nest.all_cycles_end(function, false);
        }
        self.symbols[function.symbol].behaviour = behaviour;
    }

    pub fn behaviour(&self, function: &Function, inst: Inst) -> Behaviour {
        let nothing = Behaviour::NOTHING;
        match (function[inst].op, function.effect(inst)) {
            (Op::Call(_), _) => {
                self.callee(function, inst).map(|it| it.behaviour).unwrap_or_default()
            }
            (Op::Unreachable, _) | (_, Effect::MayFault) => {
                Behaviour { may_not_return: true, ..nothing }
            }
            (op, _) if op.is_terminator() => nothing,
            (_, Effect::None | Effect::UnsafeToSpeculate) => nothing,
            (_, Effect::ReadsMemory) => Behaviour { reads: true, ..nothing },
            (op, Effect::WritesMemory) => {
                Behaviour { writes: true, reads: op == Op::CopyMemory, ..nothing }
            }
            (_, Effect::Unknown) => Behaviour::default(),
        }
    }

    /// In bytes, unless it is defined in another file.
    pub fn size_of(&self, module: &Module, function: &Function, object: Base) -> Option<u64> {
        match object {
            Base::Slot(slot) => Some(function.slots[slot].size.into()),
            Base::Symbol(symbol) => self.of(symbol).data.map(|index| module.data[index].size),
        }
    }

    pub fn allocates(&self, function: &Function, call: Inst) -> bool {
        self.callee(function, call).is_some_and(|callee| callee.allocates)
    }

    pub fn callee(&self, function: &Function, call: Inst) -> Option<&Summary> {
        function.as_symbol(function.operand(call, 0)).map(|symbol| self.of(symbol))
    }
}

/// Once for each mention.
pub fn symbols_named_in(function: &Function) -> impl Iterator<Item = Symbol> {
    function.all_code().flat_map(|inst| function.operands(inst)).filter_map(
        |operand| match function.kind(operand) {
            ValueKind::Address { base: Base::Symbol(symbol), .. } => Some(symbol),
            _ => None,
        },
    )
}
