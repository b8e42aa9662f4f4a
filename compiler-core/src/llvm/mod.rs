//! The IR as the text of LLVM IR, for clang 19. `docs/targets.md` says how each rule carries over.
//!
//! This file writes the top level, `function` the blocks and values, `instruction` each operation,
//! `helpers` what those call, and `syntax` types, names and constants.

mod function;
mod helpers;
mod instruction;
mod syntax;

use cranelift_entity::SecondaryMap;

use crate::analysis::symbols_named_in;
use crate::ir::{
    Data, Linkage, Listing, Module, Op, Piece, Signature, Symbol, SymbolKind, Symbols, list,
};
use helpers::Helpers;
use syntax::{global, global_address, linkage, parameter_type, result_type};

pub fn listing(module: &Module) -> Listing {
    let mut listing = Listing::default();
    listing.line("target triple = \"x86_64-pc-linux-gnu\"", None);
    listing.start_section(None);
    module.data.iter().for_each(|data| listing.line(definition(data, &module.symbols), None));
    let mut helpers = Helpers::default();
    for function in &module.functions {
        listing.start_section(Some(&function.name));
        function::write(function, &module.symbols, &mut helpers, &mut listing);
    }
    listing.start_section(None);
    declare_imports(module, &mut listing);
    helpers.write(&mut listing);
    listing.start_section(None);
    listing.line("; A function's name promises nothing about what it does.", None);
    listing.line("attributes #0 = { nounwind \"no-builtins\" }", None);
    listing
}

fn definition(data: &Data, symbols: &Symbols) -> String {
    let zeros = |count| (format!("[{count} x i8]"), "zeroinitializer".to_owned());
    let (mut fields, mut end) = (Vec::new(), 0);
    for (offset, piece) in &data.pieces {
        fields.extend((*offset > end).then(|| zeros(offset - end)));
        fields.push(match *piece {
            Piece::Bytes(ref bytes) => {
                (format!("[{} x i8]", bytes.len()), format!("c\"{}\"", syntax::escape(bytes)))
            }
            Piece::Address { symbol, offset } => {
                ("ptr".to_owned(), global_address(&symbols[symbol], offset))
            }
        });
        end = offset + piece.size();
    }
    fields.extend((data.size > end || fields.is_empty()).then(|| zeros(data.size - end)));
    let values = list(fields.iter().map(|(ty, value)| format!("{ty} {value}")));
    let contents = match fields.len() {
        1 => values,
        _ => format!("<{{ {} }}> <{{ {values} }}>", list(fields.iter().map(|field| &field.0))),
    };
    let (symbol, kind) =
        (&symbols[data.symbol], if data.read_only { "constant" } else { "global" });
    format!("{} = {}{kind} {contents}, align {}", global(symbol), linkage(symbol), data.align)
}

/// A function is declared as its first call has it. The other calls carry their own types.
fn declare_imports(module: &Module, listing: &mut Listing) {
    let mut is_used: SecondaryMap<Symbol, bool> = SecondaryMap::new();
    let mut signatures: SecondaryMap<Symbol, Option<&Signature>> = SecondaryMap::new();
    for (_, piece) in module.data.iter().flat_map(|data| &data.pieces) {
        if let Piece::Address { symbol, .. } = *piece {
            is_used[symbol] = true;
        }
    }
    for function in &module.functions {
        symbols_named_in(function).for_each(|symbol| is_used[symbol] = true);
        for inst in function.all_code() {
            if let Op::Call(signature) = function[inst].op
                && let Some(symbol) = function.as_symbol(function.operand(inst, 0))
            {
                signatures[symbol].get_or_insert(&function.signatures[signature]);
            }
        }
    }
    for (symbol, data) in &module.symbols {
        if data.linkage != Linkage::Imported || !is_used[symbol] {
            continue;
        }
        let (name, unknown) = (global(data), Signature::default());
        let signature = signatures[symbol].unwrap_or(&unknown);
        let returns_twice = matches!(data.name.trim_start_matches('_'), "setjmp" | "sigsetjmp");
        let text = match data.kind {
            SymbolKind::Data => format!("{name} = external global [0 x i8]"),
            SymbolKind::Function => format!(
                "declare {} {name}({}){}",
                result_type(signature),
                syntax::parameter_list(signature, |_, parameter| parameter_type(parameter)),
                if returns_twice { " returns_twice" } else { "" },
            ),
        };
        listing.line(text, None);
    }
}
