//! The remarks that concern one instruction: those on the source text that it comes from, in the
//! very copy that it is. Inlining copies a callee as it stands at that moment, so the trail is
//! followed from the last remark backwards, and at each inlining it moves into the callee.

use crate::ir::Origin;
use crate::opt::PassId;
use crate::source::Span;
use crate::trace::{Outcome, Remark, Trace};

/// In the order in which they were made.
pub fn trail<'a>(trace: &'a Trace, function: &'a str, origin: Origin) -> Vec<&'a Remark> {
    let mut home = function;
    let mut calls = inlined_through(trace, home, origin).unwrap_or_default();
    let mut trail = Vec::new();
    for remark in trace.remarks.iter().rev() {
        let span = remark.origin.span;
        let is_inlining =
            remark.pass == PassId::Inline.pass().name && remark.outcome != Outcome::Refused;
        if remark.function != home || span != origin.span && !is_inlining {
            continue;
        }
        let outer = inlined_through(trace, home, remark.origin);
        let is_inside = |depth: usize| outer.as_deref().is_none_or(|it| it == &calls[depth..]);
        let made_it = |&depth: &usize| calls[depth].1 == span && is_inside(depth + 1);
        if let Some(depth) = (0..calls.len()).find(made_it).filter(|_| is_inlining) {
            home = calls[depth].0;
            calls.truncate(depth);
            trail.push(remark);
        } else if span == origin.span
            && is_inside(0)
            && is_about_copy(remark.origin, origin)
            && !is_about_phi(remark)
        {
            trail.push(remark);
        }
    }
    trail.reverse();
    trail
}

/// Each callee and the place of its call, innermost first. None if that is no longer known, as
/// the function has been dropped.
fn inlined_through<'a>(
    trace: &'a Trace,
    function: &str,
    origin: Origin,
) -> Option<Vec<(&'a str, Span)>> {
    let mut calls = Vec::new();
    let mut inlined = origin.inlined.expand();
    while let Some(call) = inlined {
        let data = trace.inlined_calls.get(function)?.get(call)?;
        calls.push((data.callee.as_str(), data.call.span));
        inlined = data.call.inlined.expand();
    }
    Some(calls)
}

/// A phi is no part of the story of the code whose place it borrows, unless it becomes a conditional
/// move.
fn is_about_phi(remark: &Remark) -> bool {
    let is_pass = |id: PassId| id.pass().name == remark.pass;
    is_pass(PassId::Ssa) || remark.is_about_phi && !is_pass(PassId::IfConvert)
}

/// What was found about one copy of a loop's code says nothing about another.
fn is_about_copy(remark: Origin, instruction: Origin) -> bool {
    let (told, own) = (remark.share, instruction.share);
    told.round.is_none_or(|round| own.round == Some(round))
        && (own.is_first_test || !told.is_first_test)
        && (own.is_leftover || !told.is_leftover)
}
