//! A refusal is true when it is made, but a later pass may remove what it is about. A load that
//! "must be done again" can vanish after inlining, and the refusal would then mislead.

use std::hash::Hash;
use std::mem::{Discriminant, discriminant};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, InlinedCall, Inst, Module, Op, Slot};
use crate::source::Span;
use crate::trace::{Outcome, Remark, Trace};

#[derive(Clone)]
pub struct Refusal {
    /// Its index in the trace.
    pub remark: usize,
    pub about: Survivor,
}

/// What a refusal says will stay.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Survivor {
    /// Any copy of an instruction.
    Code(Span, Option<InlinedCall>, Discriminant<Op>),
    Memory(Slot),
}

impl Survivor {
    pub fn of(function: &Function, inst: Inst) -> Survivor {
        let origin = function[inst].origin;
        Survivor::Code(origin.span, origin.inlined.expand(), discriminant(&function[inst].op))
    }
}

/// Takes the refusals of each of the module's functions.
pub fn withdraw_overtaken(module: &Module, refusals: &[Vec<Refusal>], trace: &mut Trace) {
    fn place(remark: &Remark) -> impl Hash + Eq {
        (remark.pass, &remark.function, remark.origin.span, remark.origin.inlined)
    }
    let changes = trace.remarks.iter().enumerate().filter(|(_, it)| it.outcome != Outcome::Refused);
    let last_changes: FxHashMap<_, usize> = changes.map(|(index, it)| (place(it), index)).collect();
    let mut overtaken = FxHashSet::default();
    for (function, refusals) in module.functions.iter().zip(refusals).filter(|it| !it.1.is_empty())
    {
        let mut left: FxHashSet<Survivor> =
            function.all_code().map(|inst| Survivor::of(function, inst)).collect();
        left.extend(function.used_slots().iter().map(Survivor::Memory));
        for refusal in refusals.iter().rev() {
            let is_done_after_all =
                last_changes.get(&place(&trace.remarks[refusal.remark])) > Some(&refusal.remark);
            // Only the last word on a variable counts.
            let stands = match refusal.about {
                Survivor::Memory(_) => left.remove(&refusal.about),
                Survivor::Code(..) => left.contains(&refusal.about) && !is_done_after_all,
            };
            overtaken.extend((!stands).then_some(refusal.remark));
        }
    }
    drop(last_changes);
    trace.withdraw(&overtaken);
}
