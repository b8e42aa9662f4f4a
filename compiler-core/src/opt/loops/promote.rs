//! Keeps a global, or any other fixed place in memory, in a register across a loop that stores to
//! it: one load before the loop, and one store on each way out.

use cranelift_entity::SecondaryMap;

use super::licm::{LoopFacts, is_valid};
use super::{code_of, prepare};
use crate::analysis::{Aliases, Anchor, Location, Loop, Nest, Overlap};
use crate::ir::{Base, Block, Inst, Meaning, Op, Value, ValueKind, VariableKind};
use crate::opt::bindings;
use crate::opt::editor::Editor;
use crate::opt::ssa::{self, Originals};

const MAX_ACCESSES: usize = 100;
/// Each takes a register for the whole loop.
const MAX_PROMOTED: usize = 8;

pub fn run(editor: &mut Editor) {
    let Some(nest) = prepare(editor).filter(|_| !editor.attributes.calls_setjmp) else { return };
    let aliases = Aliases::new(editor, editor.summaries);
    let mut added = Vec::new();
    // A loop with new blocks in it or around it waits for the next run, since the nest lacks them.
    let mut is_done = SecondaryMap::new();
    // Outer loops come first, which leaves the fewest loads and stores.
    for (id, data) in nest.loops.all.iter().rev() {
        is_done[id] = data.parent.is_some_and(|outer| is_done[outer])
            || promote_in(editor, &nest, &aliases, id, &mut added);
    }
    if editor.has_changed() {
        editor.place_blocks(&added);
        ssa::repair(editor, Originals::new());
    }
}

fn promote_in(
    editor: &mut Editor,
    nest: &Nest,
    aliases: &Aliases,
    id: Loop,
    added: &mut Vec<(Block, Block)>,
) -> bool {
    let touches_memory =
        |&inst: &Inst| editor.behaviour(inst).reads || editor.behaviour(inst).writes;
    let mut accesses: Vec<Inst> = code_of(editor, &nest.loops.all[id].blocks)
        .filter(touches_memory)
        .take(MAX_ACCESSES)
        .collect();
    let is_fixed_store = |&inst: &Inst| {
        editor[inst].op == Op::Store && nest.is_invariant(editor, id, editor.operand(inst, 0))
    };
    let stores: Vec<Inst> = accesses.iter().copied().filter(is_fixed_store).collect();
    if stores.is_empty() || accesses.len() == MAX_ACCESSES {
        return false;
    }
    let facts = LoopFacts::new(editor, nest, aliases, id);
    let mut exits: Option<Vec<Block>> = None;
    let mut promoted = 0;
    for store in stores {
        if editor[store].op != Op::Store || editor[store].flags.volatile || promoted == MAX_PROMOTED
        {
            continue;
        }
        let location = aliases.written_by(editor, store).expect("it is a store");
        let (own, others): (Vec<Inst>, Vec<Inst>) =
            accesses.iter().partition(|&&it| is_same(editor, aliases, it, store, &location));
        let interferes = |&&it: &&Inst| {
            aliases.may_read(editor, it, &location)
                || aliases.may_write(editor, it, &location.across_stores())
        };
        if let Some(&other) = others.iter().find(interferes) {
            editor.refuse(store, |words| {
                format!(
                    "{} stays in memory in this loop: {} may touch it",
                    words.place(store),
                    words.action(other)
                )
            });
            continue;
        }
        let is_stored_anyway =
            own.iter().any(|&it| editor[it].op == Op::Store && facts.is_sure_to_run(editor, it));
        if is_stored_anyway || is_valid(editor, &location) && !aliases.is_constant(&location) {
            let exits = exits.get_or_insert_with(|| split_exits(editor, nest, id, added));
            let variable = variable_for(editor, store, &location);
            let proviso = editor
                .is_recording()
                .then(|| editor.words().type_rule(aliases, others.iter().copied(), &location));
            promote(
                editor,
                store,
                variable,
                &own,
                facts.preheader,
                exits,
                &proviso.unwrap_or_default(),
            );
            accesses = others;
            promoted += 1;
        }
    }
    promoted > 0
}

/// A plain load or store of the very same bytes, as the same type.
fn is_same(
    editor: &Editor,
    aliases: &Aliases,
    inst: Inst,
    store: Inst,
    location: &Location,
) -> bool {
    let (accessed, value) = match editor[inst].op {
        Op::Load => (aliases.read_by(editor, inst), editor.result(inst)),
        Op::Store => (aliases.written_by(editor, inst), editor.operand(inst, 1)),
        _ => return false,
    };
    editor[inst].flags == editor[store].flags
        && editor.ty(value) == editor.ty(editor.operand(store, 1))
        && accessed.is_some_and(|accessed| aliases.overlap(&accessed, location) == Overlap::Exact)
}

fn split_exits(
    editor: &mut Editor,
    nest: &Nest,
    id: Loop,
    added: &mut Vec<(Block, Block)>,
) -> Vec<Block> {
    let first = added.len();
    for exit in nest.exits(editor, id) {
        added.push((editor.split_edge(exit.from, exit.to), exit.from));
    }
    added[first..].iter().map(|&(block, _)| block).collect()
}

/// It has the global's own name, if it stands for the whole of one.
fn variable_for(editor: &mut Editor, store: Inst, location: &Location) -> Value {
    let (module, ty, span) =
        (editor.module, editor.ty(editor.operand(store, 1)), editor[store].origin.span);
    let name = match location.anchor {
        Anchor::Object(object @ Base::Symbol(symbol))
            if editor.summaries.size_of(module, editor, object) == Some(location.size) =>
        {
            module.symbols[symbol].name.split('.').next().filter(|name| !name.is_empty())
        }
        _ => None,
    };
    let Some(name) = name else { return editor.new_assignable(ty, span) };
    let variable = editor.new_variable(name, VariableKind::Local, span);
    editor.new_value(ty, ValueKind::Variable { variable, version: 0 })
}

fn promote(
    editor: &mut Editor,
    store: Inst,
    variable: Value,
    accesses: &[Inst],
    preheader: Block,
    exits: &[Block],
    proviso: &str,
) {
    let ([address], flags, origin) =
        (editor.operand_array(store), editor[store].flags, editor[store].origin);
    let current = editor.variable_of(variable).expect("it is assigned by name");
    editor.variables[current].meaning = Meaning::Current;
    let mut marker = None;
    for (block, op) in
        [(preheader, Op::Load)].into_iter().chain(exits.iter().map(|&exit| (exit, Op::Store)))
    {
        let (inst, when) = match op {
            Op::Load => (
                editor.new_inst(op, &[address], &[variable], origin.early()),
                "loaded once, before",
            ),
            _ => (editor.new_inst(op, &[address, variable], &[], origin), "stored once, after"),
        };
        editor.set_flags(inst, flags);
        let place = editor.terminator(block);
        editor.insert_before(place, inst);
        match marker {
            Some(marker) => bindings::mark_up_to_date(editor, inst, marker),
            None => {
                let bytes = (address, editor.ty(variable).bytes().into());
                marker = Some(bindings::mark_outdated(editor, place, bytes, Some(current)));
            }
        }
        editor.report_added(inst, |words| format!("{} is {when} the loop", words.place(store)));
    }
    for &inst in accesses {
        let stored = (editor[inst].op == Op::Store).then(|| editor.written_operand(inst, 1));
        editor.change(
            inst,
            |words| {
                format!(
                    "nothing else in the loop can touch {}, so it is kept in a register{proviso}",
                    words.place(inst)
                )
            },
            |function| {
                function.rewrite(inst, Op::Copy, &[stored.unwrap_or(variable)]);
                if stored.is_some() {
                    function.set_result(inst, 0, variable);
                }
            },
        );
    }
}
