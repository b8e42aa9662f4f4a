//! Finding the next or the last moment at which a goal is met, a slice of time at a time.
//!
//! Nothing runs backwards. A search into the past replays a window that ends at the present, and
//! notes the last moment in it that fits. If none does, it takes a longer window before that one.

use super::code_map::CodeMap;
use super::goal::{Depth, Goal, Traps, Visit};
use crate::runtime::{Engine, History, Status};

pub(super) struct Search {
    goal: Goal,
    phase: Phase,
    heeds_traps: bool,
    /// The latest moment that a search into the past considers.
    latest: u64,
    /// Where it ends up if it finds nothing.
    fallback: (u64, Arrival),
}

enum Phase {
    Forwards,
    /// On the way to the start of a window.
    Rewinding {
        end: u64,
        length: u64,
    },
    Scanning {
        start: u64,
        end: u64,
        length: u64,
        found: Option<Find>,
    },
    /// On the way to a known moment. `from` is where the replay began, once it has.
    Landing {
        step: u64,
        from: Option<u64>,
        then: Option<Arrival>,
    },
}

#[derive(Clone, Copy)]
struct Find {
    step: u64,
    arrival: Arrival,
    visit: Option<Visit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arrival {
    Plain,
    Breakpoint,
    /// The last instruction wrote to the watched bytes that start here.
    Watchpoint(u64),
    /// The next instruction is the write that was sought.
    Write,
    NeverWritten,
}

const FIRST_WINDOW: u64 = 256;
const WINDOW_GROWTH: u64 = 8;
/// A window of this length is widened to the checkpoint before it, where replaying starts anyway.
const LONGEST_WINDOW: u64 = 1 << 20;
/// What it costs to stop an engine and look at it, in the time of one instruction.
const STOP_EFFORT: u64 = 32;

type Run = History<dyn Engine>;

impl Search {
    pub fn forwards(goal: Goal) -> Search {
        let fallback = (0, Arrival::Plain);
        Search { goal, phase: Phase::Forwards, heeds_traps: true, latest: 0, fallback }
    }

    pub fn backwards(goal: Goal, latest: u64) -> Search {
        let phase = Phase::Rewinding { end: latest, length: FIRST_WINDOW };
        Search { phase, latest, ..Search::forwards(goal) }
    }

    pub fn towards(step: u64) -> Search {
        Search { phase: landing(step, Arrival::Plain), ..Search::forwards(Goal::Nothing) }
    }

    /// It comes back to the `present` if there is no write.
    pub fn for_write(goal: Goal, latest: Option<u64>, present: u64) -> Search {
        let mut search = Search::backwards(goal, latest.unwrap_or(0));
        (search.heeds_traps, search.fallback) = (false, (present, Arrival::NeverWritten));
        if latest.is_none() {
            search.phase = landing(present, Arrival::NeverWritten);
        }
        search
    }

    /// None if it has used up its budget, or waits for input.
    pub fn advance(
        &mut self,
        run: &mut Run,
        map: &CodeMap,
        traps: &Traps,
        budget: u64,
    ) -> Option<Arrival> {
        let none = Traps::default();
        let traps = if self.heeds_traps { traps } else { &none };
        match self.phase {
            Phase::Forwards => return self.go_forwards(run, map, traps, budget),
            Phase::Rewinding { end, length } => {
                let start = end.saturating_sub(length);
                let start =
                    if length < LONGEST_WINDOW { start } else { run.checkpoint_before(start) };
                if run.go_to(start, budget) {
                    let found = self.examine(run.engine(), map, traps);
                    self.phase = Phase::Scanning { start, end, length, found };
                }
            }
            Phase::Scanning { .. } => self.scan(run, map, traps, budget),
            Phase::Landing { step, ref mut from, then } => {
                let is_there = run.go_to(step, budget);
                from.get_or_insert(run.engine().executed());
                let is_short = *run.engine().status() == Status::WaitingForInput
                    && run.engine().executed() < step;
                match then {
                    _ if !is_there || is_short => {}
                    Some(arrival) => return Some(arrival),
                    None if self.goal.is_met(run.engine(), map) => return Some(Arrival::Plain),
                    None => self.phase = Phase::Forwards,
                }
            }
        }
        None
    }

    pub fn progress(&self, executed: u64) -> Option<f64> {
        let share = |part: u64, whole: u64| Some((part as f64 / whole.max(1) as f64).min(1.0));
        match self.phase {
            Phase::Forwards => None,
            Phase::Rewinding { end, .. } => share(self.latest - end, self.latest),
            Phase::Scanning { start, end, .. } => {
                share(self.latest - end + executed.saturating_sub(start), self.latest)
            }
            Phase::Landing { step, from, .. } => {
                let from = from.unwrap_or(executed);
                share(executed.saturating_sub(from), step.saturating_sub(from))
            }
        }
    }

    fn go_forwards(
        &self,
        run: &mut Run,
        map: &CodeMap,
        traps: &Traps,
        mut budget: u64,
    ) -> Option<Arrival> {
        run.engine_mut().set_stops(self.goal.stops(traps));
        while budget > 0 {
            match run_to_stop(run, &mut budget, u64::MAX) {
                Status::Running => {}
                Status::WaitingForInput => return None,
                _ => return Some(Arrival::Plain),
            }
            if let Some(find) = self.examine(run.engine(), map, traps) {
                return Some(find.arrival);
            }
        }
        None
    }

    fn scan(&mut self, run: &mut Run, map: &CodeMap, traps: &Traps, mut budget: u64) {
        let Phase::Scanning { start, end, length, mut found } = self.phase else { return };
        run.engine_mut().set_stops(self.goal.stops(traps));
        let mut can_go_on = true;
        while can_go_on && run.engine().executed() < end {
            if budget == 0 {
                self.phase = Phase::Scanning { start, end, length, found };
                return;
            }
            let left = end - run.engine().executed();
            can_go_on = *run_to_stop(run, &mut budget, left) == Status::Running;
            found = self.examine(run.engine(), map, traps).or(found);
        }
        match found {
            Some(find) => self.conclude(find),
            None if start > 0 => {
                let length = LONGEST_WINDOW.min(length * WINDOW_GROWTH);
                self.phase = Phase::Rewinding { end: start, length };
            }
            None => self.conclude_without_find(),
        }
    }

    /// Stepping back by line finds a visit, then the end of the visit before it, and from there
    /// goes forwards to where the first one starts.
    fn conclude(&mut self, Find { step, arrival, visit }: Find) {
        self.phase = match (&self.goal, visit) {
            (Goal::MemoryWrite(_), _) => landing(step - 1, Arrival::Write),
            (Goal::Write { .. }, _) => landing(step, Arrival::Write),
            _ if arrival != Arrival::Plain => landing(step, arrival),
            (&Goal::Leaving { visit: None, deepest }, Some(visit)) => {
                let calls = if deepest == Depth::ANY { deepest.calls } else { visit.calls };
                let deepest = Depth { calls, ..deepest };
                self.goal = Goal::Leaving { visit: Some(visit), deepest };
                Phase::Rewinding { end: step, length: FIRST_WINDOW }
            }
            (&Goal::Leaving { visit: Some(visit), deepest }, _) => {
                self.enter_after(step, visit, deepest)
            }
            _ => landing(step, arrival),
        };
    }

    fn conclude_without_find(&mut self) {
        self.phase = match self.goal {
            Goal::Leaving { visit: Some(visit), deepest } => self.enter_after(0, visit, deepest),
            _ => landing(self.fallback.0, self.fallback.1),
        };
    }

    fn enter_after(&mut self, step: u64, visit: Visit, Depth { inlined, .. }: Depth) -> Phase {
        (self.goal, self.heeds_traps) = (Goal::Entering { visit, inlined }, false);
        Phase::Landing { step, from: None, then: None }
    }

    fn examine(&self, engine: &dyn Engine, map: &CodeMap, traps: &Traps) -> Option<Find> {
        let watched = engine.process().memory.watched_write().filter(|_| self.heeds_traps);
        let arrival = match watched {
            Some(address) => Arrival::Watchpoint(address),
            None if traps.addresses.binary_search(&engine.address()).is_ok() => Arrival::Breakpoint,
            None if self.goal.is_met(engine, map) => Arrival::Plain,
            None => return None,
        };
        Some(Find { step: engine.executed(), arrival, visit: self.goal.visit(engine, map) })
    }
}

fn landing(step: u64, arrival: Arrival) -> Phase {
    Phase::Landing { step, from: None, then: Some(arrival) }
}

/// Executes at most `most` instructions, and takes their time from `budget`.
fn run_to_stop<'run>(run: &'run mut Run, budget: &mut u64, most: u64) -> &'run Status {
    let before = run.engine().effort();
    run.run(most.min(*budget));
    *budget = budget.saturating_sub(run.engine().effort() - before + STOP_EFFORT);
    run.engine().status()
}
