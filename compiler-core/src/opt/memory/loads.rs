//! Removes a load whose value is at hand: it was loaded or stored before, with no write in between
//! that could change it, or it lies in constant data.
//!
//! What memory is known to hold is carried forwards through the blocks. Where paths meet, only what
//! all agree on is kept, and on the way into a loop, only what the loop leaves alone.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Aliases, Anchor, Location, Nest, Overlap};
use crate::ir::{Base, Block, Inst, Op, Piece, Type, Value, eval};
use crate::opt::editor::Editor;

/// Keeps the work for each instruction, and for each loop, within a constant.
const MAX_FACTS: usize = 24;
const MAX_LOOP_WRITES: usize = 32;

/// What a load, store or clearing has shown to be in memory.
#[derive(Clone, Copy)]
struct Fact {
    location: Location,
    inst: Inst,
    /// The write that may have changed it since. Such a fact is kept only to explain a refusal.
    spoiler: Option<Inst>,
    /// A write since that only its type keeps away.
    near_miss: Option<Inst>,
}

pub fn run(editor: &mut Editor) {
    if !editor.all_code().any(|inst| editor[inst].op == Op::Load) {
        return;
    }
    let nest = Nest::new(editor);
    let aliases = Aliases::new(editor, editor.summaries);
    let mut at_end: SecondaryMap<Block, Vec<Fact>> = SecondaryMap::new();
    for &block in &nest.dominators.order {
        let mut facts = on_entry(editor, &nest, &aliases, &at_end, block);
        for inst in editor.snapshot(block) {
            visit(editor, &aliases, &mut facts, inst);
        }
        at_end[block] = facts;
    }
}

fn on_entry(
    editor: &Editor,
    nest: &Nest,
    aliases: &Aliases,
    at_end: &SecondaryMap<Block, Vec<Fact>>,
    block: Block,
) -> Vec<Fact> {
    let is_earlier = |from: &&Block| nest.dominators.rank(**from) < nest.dominators.rank(block);
    let mut earlier = editor[block].predecessors.iter().filter(is_earlier);
    let mut facts = earlier.next().map(|&first| at_end[first].clone()).unwrap_or_default();
    for &from in earlier {
        facts.retain_mut(|fact| {
            let same = at_end[from].iter().find(|other| other.inst == fact.inst);
            let Some(other) = same else { return false };
            fact.spoiler = fact.spoiler.or(other.spoiler);
            fact.near_miss = fact.near_miss.or(other.near_miss);
            true
        });
    }
    let mut later = editor[block].predecessors.iter().filter(|from| !is_earlier(from)).peekable();
    if facts.is_empty() || later.peek().is_none() {
        return facts;
    }
    let Some(id) = nest
        .loops
        .innermost(block)
        .filter(|_| later.all(|&from| nest.dominators.dominates(block, from)))
    else {
        return Vec::new();
    };
    let code = nest.loops.all[id].blocks.iter().flat_map(|&block| editor.code(block));
    for (count, write) in code.filter(|&inst| editor.behaviour(inst).writes).enumerate() {
        spoil(editor, aliases, &mut facts, write);
        if count == MAX_LOOP_WRITES {
            return Vec::new();
        }
    }
    facts
}

fn visit(editor: &mut Editor, aliases: &Aliases, facts: &mut Vec<Fact>, inst: Inst) {
    let is_volatile = editor[inst].flags.volatile;
    if editor.behaviour(inst).writes {
        spoil(editor, aliases, facts, inst);
    }
    let location = match editor[inst].op {
        _ if is_volatile => return,
        Op::Store | Op::ZeroMemory => aliases.written_by(editor, inst),
        Op::Load => aliases
            .read_by(editor, inst)
            .filter(|location| !replace_load(editor, aliases, facts, inst, location)),
        _ => None,
    };
    if let Some(location) = location {
        facts.retain(|fact| !location.contains(&fact.location));
        if facts.len() == MAX_FACTS {
            facts.remove(facts.iter().position(|fact| fact.spoiler.is_some()).unwrap_or(0));
        }
        facts.push(Fact { location, inst, spoiler: None, near_miss: None });
    }
}

fn spoil(editor: &Editor, aliases: &Aliases, facts: &mut [Fact], write: Inst) {
    let written = aliases.written_by(editor, write);
    for fact in facts.iter_mut().filter(|fact| fact.spoiler.is_none()) {
        let is_hit = match &written {
            Some(written) => aliases.overlap(written, &fact.location) != Overlap::None,
            None => aliases.may_write(editor, write, &fact.location),
        };
        fact.spoiler = is_hit.then_some(write);
        if !is_hit && written.is_some_and(|it| aliases.are_apart_by_type_alone(&it, &fact.location))
        {
            fact.near_miss = Some(write);
        }
    }
}

fn replace_load(
    editor: &mut Editor,
    aliases: &Aliases,
    facts: &[Fact],
    load: Inst,
    location: &Location,
) -> bool {
    let ty = editor.ty(editor.result(load));
    if let Some(constant) =
        constant_data(editor, location, ty).filter(|_| aliases.is_constant(location))
    {
        editor.replace_with(load, constant, |words| {
            format!("{} is constant, so its contents are known", words.place(load))
        });
        return true;
    }
    let Some(&Fact { inst, spoiler, near_miss, location: known }) =
        facts.iter().rfind(|fact| fact.location.contains(location))
    else {
        return false;
    };
    let value = match editor[inst].op {
        Op::ZeroMemory if !ty.is_vector() => editor.constant(ty, 0),
        Op::Store => editor.operand(inst, 1),
        Op::Load => editor.result(inst),
        _ => return false,
    };
    if editor.ty(value) != ty {
        return false;
    }
    // The rule on types promises nothing to a load that has no type, such as part of a copy.
    if let Some(spoiler) = spoiler.or(near_miss.filter(|_| location.strict_type.is_none())) {
        // A write to the very same place is no surprise to anyone.
        if editor.is_recording()
            && aliases.written_by(editor, spoiler).is_none_or(|it| it.anchor != known.anchor)
        {
            editor.refuse(load, |words| {
                format!(
                    "loaded again: {} may have changed {}",
                    words.action(spoiler),
                    words.place(load)
                )
            });
        }
        return false;
    }
    editor.replace_with(load, value, |words| {
        let verb = if words.function[inst].op == Op::Load { "loaded" } else { "stored" };
        format!(
            "{} was {verb} {}, and nothing can have changed it since{}",
            words.place(load),
            words.before(inst),
            words.type_rule(aliases, near_miss, location)
        )
    });
    true
}

fn constant_data(editor: &mut Editor, location: &Location, ty: Type) -> Option<Value> {
    let Anchor::Object(Base::Symbol(symbol)) = location.anchor else { return None };
    let data = &editor.module.data[editor.summaries.of(symbol).data?];
    let start = u64::try_from(location.offset)
        .ok()
        .filter(|it| data.read_only && !ty.is_vector() && it + location.size <= data.size)?;
    let mut bytes = [0; 8];
    let first = data.pieces.partition_point(|(at, piece)| at + piece.size() <= start);
    for (at, piece) in data.pieces[first..].iter().take_while(|(at, _)| *at < start + location.size)
    {
        match piece {
            &Piece::Address { symbol, offset } if *at == start && ty == Type::Ptr => {
                return Some(editor.address(Base::Symbol(symbol), eval::displace(0, offset)?));
            }
            Piece::Address { .. } => return None,
            Piece::Bytes(known) => {
                for position in start.max(*at)..(start + location.size).min(at + piece.size()) {
                    bytes[(position - start) as usize] = known[(position - at) as usize];
                }
            }
        }
    }
    Some(editor.constant(ty, i64::from_le_bytes(bytes)))
}
