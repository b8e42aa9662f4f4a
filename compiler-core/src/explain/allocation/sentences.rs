//! What each step of the replay says. The board is the one before the step.

use super::board::Board;
use crate::explain::words::{count, list};
use crate::trace::{Choice, Degree, Event, Fate, Register, Round, Verdict};

pub fn of_start(index: usize, board: &Board) -> String {
    let round = board.round;
    let values = || round.nodes.iter().filter(|node| !node.is_real);
    let is_value = |register| !board.node(register).is_real;
    let edges = round.interferences.iter().filter(|it| is_value(it.written) && is_value(it.live));
    let general = &round.nodes[0].palette;
    let mut text = String::new();
    if index > 0 {
        text += "The code has changed, so allocation starts again. ";
    }
    if let Some((spilled, limit)) = round.crowded_out {
        text += &format!(
            "More than {limit} values were live at once, so {spilled} went to the stack first. "
        );
    }
    text += &format!(
        "The graph has {} and {}: two values interfere if one is written while the other is live. \
         It is to be coloured with K = {} registers",
        count(values().count(), "value"),
        count(edges.count(), "edge"),
        general.len(),
    );
    match values().find(|node| node.palette != *general) {
        Some(node) => format!("{text}, and {} for floats and vectors.", node.palette.len()),
        None => text + ".",
    }
}

pub fn of_end(rounds: &[Round], board: &Board) -> String {
    let moves = &board.round.moves;
    let vanishing = moves.iter().filter(|(ends, _)| board.share_a_register(*ends)).count();
    let after = match rounds.len() {
        1 => "in the first round".to_owned(),
        count => format!("after {count} rounds"),
    };
    let moves = match (vanishing, moves.len()) {
        (0, _) => String::new(),
        (1, all) => format!(
            " Of {}, 1 has the same register at both ends, and vanishes.",
            count(all, "move")
        ),
        (some, all) => {
            format!(" Of {all} moves, {some} have the same register at both ends, and vanish.")
        }
    };
    format!("Every value in the graph has a register, {after}.{moves}")
}

pub fn of_event(event: &Event, board: &Board) -> String {
    let name = |node| quoted(&board.label(node));
    let colours = |node| board.node(node).palette.len();
    match *event {
        Event::Simplify { node, degree } => format!(
            "{} has {}, fewer than K = {}, so it is sure to find a colour later. It leaves the \
             graph for the stack.",
            name(node),
            neighbours(degree),
            colours(node),
        ),
        Event::Coalesce { kept, merged, verdict } => {
            coalescing(&name(kept), &name(merged), verdict)
        }
        Event::Freeze { node, degree } => format!(
            "Nothing can be simplified or coalesced. {} has only {} but is waiting on a move, so \
             its moves are frozen: coalescing gives up on them, and it goes on the stack.",
            name(node),
            neighbours(degree),
        ),
        Event::Spill { node, degree, cost } => {
            let why = match cost.is_finite() {
                true => format!(
                    "is cheap to spill for its {}: its uses, weighted by how often they may run, cost {cost:.1}",
                    neighbours(degree)
                ),
                false => "only carries a spilled value, but nothing cheaper is left".to_owned(),
            };
            format!(
                "Every node has K or more neighbours. {} {why}. It goes on the stack as a \
                 candidate, and may yet find a colour.",
                name(node),
            )
        }
        Event::Select { node, ref choice } => selection(node, choice, board),
        Event::Rewrite { node, ref fate } => rewriting(&quoted(&board.node(node).name), fate),
    }
}

fn neighbours(Degree { total, real }: Degree) -> String {
    let all =
        if total == 0 { "no neighbours".to_owned() } else { count(total as usize, "neighbour") };
    match real {
        0 => all,
        _ => format!("{all} (counting {})", count(real as usize, "fixed register")),
    }
}

fn coalescing(kept: &str, merged: &str, verdict: Verdict) -> String {
    let rest = match verdict {
        Verdict::George => format!(
            "They become one node. That is safe by George's test: each value that interferes with \
             {merged} has fewer than K neighbours, or interferes with {kept} already."
        ),
        Verdict::Briggs => "They become one node. That is safe by Briggs's test: together they \
             have fewer than K neighbours of degree K or more."
            .to_owned(),
        Verdict::Unsafe => "But no test shows that the graph would stay as easy to colour with \
             the two merged, so the move waits."
            .to_owned(),
        Verdict::Constrained => "But they interfere, so they cannot be merged.".to_owned(),
    };
    format!("A move joins {merged} and {kept}. {rest}")
}

fn selection(node: Register, choice: &Choice, board: &Board) -> String {
    let registers = |registers| quoted_list(&board.names(registers));
    let (taken, forbidden) = (registers(&choice.taken), registers(&choice.forbidden));
    let closed = match choice.forbidden.len() {
        0 => String::new(),
        1 => format!("it interferes with the fixed register {forbidden}"),
        2..=4 => format!("it interferes with the fixed registers {forbidden}"),
        count => format!("it interferes with {count} fixed registers"),
    };
    let facts = match (taken.is_empty(), closed.is_empty()) {
        (true, true) => "No neighbour has a colour yet".to_owned(),
        (true, false) => format!("No other value is in its way, but {closed}"),
        (false, true) => format!("Its neighbours have taken {taken}"),
        (false, false) => format!("Its neighbours have taken {taken}, and {closed}"),
    };
    let name = |register| quoted(&board.label(register));
    let result = match (choice.colour, choice.partner) {
        (None, _) => "No colour is left, so it must be spilled.".to_owned(),
        (Some(colour), None) => format!("It gets {}.", name(colour)),
        (Some(colour), Some(partner)) if partner == colour => {
            format!("It gets {}, which a move joins it to.", name(colour))
        }
        (Some(colour), Some(partner)) => {
            format!("It gets {} like {}, which a move joins it to.", name(colour), name(partner))
        }
    };
    format!("{} comes off the stack. {facts}. {result}", name(node))
}

fn rewriting(name: &str, fate: &Fate) -> String {
    match fate {
        Fate::Spilled { slot, pieces } if pieces.is_empty() => format!(
            "{name} is spilled to `{slot}` in the frame. An instruction uses the slot itself where \
             x86 allows, and otherwise a new, short-lived value that is loaded or stored."
        ),
        Fate::Spilled { slot, pieces } => format!(
            "{name} is spilled to `{slot}` in the frame, but its range is split first: in each \
             innermost loop that uses it a new value ({}) takes its place, and competes for a \
             register in the next round.",
            quoted_list(pieces),
        ),
        Fate::SavedAroundCalls { slot } => format!(
            "{name} is split around calls, which costs less than spilling it: it waits in `{slot}` \
             during each call, and competes for a register in between."
        ),
        Fate::Remade => {
            format!("{name} is a constant, so it needs no slot: it is made again for each use.")
        }
    }
}

fn quoted_list(names: &[String]) -> String {
    list(&names.iter().map(|it| quoted(it)).collect::<Vec<_>>())
}

/// The IR's own quotes would end the code early.
pub fn quoted(code: &str) -> String {
    format!("`{}`", code.replace('`', ""))
}
