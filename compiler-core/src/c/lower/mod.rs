//! From the typed tree to the IR.
//!
//! Lowering starts from what the file exports or plainly defines, and goes on to whatever that
//! refers to. So the declarations and `static inline` functions of headers cost nothing here.

mod arithmetic;
mod builtin;
mod call;
mod condition;
mod data;
mod describe;
mod expression;
mod flow;
mod function;
mod initializer;
mod place;
mod statement;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Options;
use super::name::Name;
use super::token::{Extent, Tokens};
use super::tree::{Definition, Global, GlobalData, Linkage, Program};
use crate::ir::{self, Module, Symbol, SymbolKind};
use crate::source::Diagnostics;

pub fn lower(
    program: &Program,
    tokens: &Tokens,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Module {
    let mut unit = Unit {
        program,
        tokens,
        options,
        diagnostics,
        module: Module::default(),
        symbols: SecondaryMap::new(),
        linked: FxHashMap::default(),
        strings: FxHashMap::default(),
        needed: Vec::new(),
        literals: 0,
        stored_bytes: 0,
        described: Default::default(),
    };
    for &global in program.definitions.iter().filter(|&&global| is_always_kept(program, global)) {
        unit.symbol(global);
    }
    let mut functions = Vec::new();
    let mut done = 0;
    while let Some(&global) = unit.needed.get(done) {
        done += 1;
        match &program[global].definition {
            Definition::Function(body) => {
                functions
                    .push((program[global].extent.first, function::lower(&mut unit, global, body)));
            }
            _ => unit.define_object(global),
        }
    }
    unit.describe_members();
    functions.sort_by_cached_key(|&(position, _)| position);
    Module {
        functions: functions.into_iter().map(|(_, function)| function).collect(),
        ..unit.module
    }
}

/// What the functions of one translation unit share.
struct Unit<'a> {
    program: &'a Program,
    tokens: &'a Tokens,
    options: &'a Options,
    diagnostics: &'a mut Diagnostics,
    module: Module,
    symbols: SecondaryMap<Global, Option<Symbol>>,
    /// By name, since `memcpy` and `__builtin_memcpy` are two globals and one symbol.
    linked: FxHashMap<&'a str, Symbol>,
    /// Equal string literals share their bytes.
    strings: FxHashMap<&'a [u8], Symbol>,
    /// The definitions that something refers to.
    needed: Vec<Global>,
    /// Numbers the objects that have no unique name of their own.
    literals: u32,
    /// What initializers have written.
    stored_bytes: u64,
    described: describe::Described,
}

/// As with gcc at -O0, an unused `static` function is still compiled, for the reader to see.
fn is_always_kept(program: &Program, global: Global) -> bool {
    let data = &program[global];
    match data.linkage {
        Linkage::External => is_exported(data),
        Linkage::Internal => !data.is_inline && !program.types.is_read_only(data.ty),
        Linkage::None => false,
    }
}

/// A function that is only ever declared `inline` has its home in another file (C17 6.7.4). This
/// file gets a private copy, so that a program that gives it no home still links.
fn is_exported(data: &GlobalData) -> bool {
    data.linkage == Linkage::External && (!data.is_inline || data.is_external_definition)
}

impl Unit<'_> {
    /// The symbol of a global, whose definition is from now on part of the output.
    fn symbol(&mut self, global: Global) -> Symbol {
        if let Some(symbol) = self.symbols[global] {
            return symbol;
        }
        let (program, tokens) = (self.program, self.tokens);
        let data = &program[global];
        let name = &tokens.names[data.name];
        let symbol = match (&data.definition, data.linkage) {
            (Definition::String(bytes), _) => self.string(bytes, program.types.alignment(data.ty)),
            (_, Linkage::None) => self.private_symbol(&format!(
                "{}.",
                if data.name == Name::NONE { "literal" } else { name }
            )),
            _ => {
                let name = name.strip_prefix("__builtin_").unwrap_or(name);
                let kind = if program.types.is_function(data.ty) {
                    SymbolKind::Function
                } else {
                    SymbolKind::Data
                };
                *self
                    .linked
                    .entry(name)
                    .or_insert_with(|| self.module.declare(name, kind, ir::Linkage::Imported))
            }
        };
        if !matches!(data.definition, Definition::Elsewhere | Definition::String(_)) {
            self.module.symbols[symbol].linkage =
                if is_exported(data) { ir::Linkage::Exported } else { ir::Linkage::Local };
            self.needed.push(global);
        } else if data.linkage == Linkage::Internal {
            self.diagnostics.push(
                tokens.warning(
                    data.extent,
                    format!("`{name}` is `static` and used, but never defined"),
                ),
            );
        }
        self.symbols[global] = Some(symbol);
        symbol
    }

    fn private_symbol(&mut self, prefix: &str) -> Symbol {
        self.literals += 1;
        self.module.declare(
            &format!("{prefix}{}", self.literals - 1),
            SymbolKind::Data,
            ir::Linkage::Local,
        )
    }

    #[cold]
    fn refuse_long_double(&mut self, extent: Extent) {
        let error = self.tokens.error(extent, "computing with `long double` is not supported");
        self.diagnostics.push(error.with_help("use `double`"));
    }
}
