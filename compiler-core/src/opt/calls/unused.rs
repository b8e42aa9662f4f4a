//! Drops the `static` functions that nothing calls any more.

use cranelift_entity::EntitySet;

use crate::analysis::{Summaries, symbols_named_in};
use crate::ir::{Linkage, Module, Piece, Symbol};
use crate::opt::PassId;
use crate::trace::{Outcome, Remark, Snapshot, StepKind, Trace};

/// Their indices, in order.
pub fn find(module: &Module, summaries: &Summaries) -> Vec<usize> {
    let is_root = |&symbol: &Symbol| {
        module.symbols[symbol].linkage != Linkage::Local || summaries.of(symbol).references == 0
    };
    let mut pending: Vec<Symbol> =
        module.functions.iter().map(|function| function.symbol).filter(is_root).collect();
    for (_, piece) in module.data.iter().flat_map(|data| &data.pieces) {
        if let Piece::Address { symbol, .. } = piece {
            pending.push(*symbol);
        }
    }
    let mut needed = EntitySet::new();
    while let Some(symbol) = pending.pop() {
        if let Some(index) = summaries.of(symbol).function.filter(|_| needed.insert(symbol)) {
            pending.extend(symbols_named_in(&module.functions[index]));
        }
    }
    (0..module.functions.len())
        .filter(|&index| !needed.contains(module.functions[index].symbol))
        .collect()
}

pub fn remove(module: &mut Module, summaries: &Summaries, trace: &mut Trace) {
    let mut unused = EntitySet::new();
    unused.extend(find(module, summaries).into_iter().map(|index| module.functions[index].symbol));
    for function in module.functions.extract_if(.., |function| unused.contains(function.symbol)) {
        trace.remark(|| Remark {
            pass: PassId::Inline.pass().name,
            function: function.name.clone(),
            origin: function.span.into(),
            is_about_phi: false,
            reason: format!(
                "`{}` is static and no call to it is left, so it needs no code of its own",
                function.name
            ),
            before: format!("function {}", function.name),
            outcome: Outcome::Removed,
        });
        let kind = StepKind::Pass(PassId::Inline.pass().name);
        trace.end_step(function.symbol, kind, || Some(Snapshot::Text(Vec::new())));
    }
}
