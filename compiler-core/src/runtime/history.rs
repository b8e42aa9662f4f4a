//! Going to any moment of a run, on either engine: go back to some moment before it, and replay.
//!
//! There are two ways back. A *checkpoint* has a copy of every page, shared with its neighbours
//! where they agree. Runs are deterministic, so checkpoints on both sides of the present stay valid.
//! When they outgrow their budget they are thinned, so that gaps widen with the distance.
//!
//! Where much memory changes, checkpoints are rare and slow to restore. There memory also keeps a
//! journal of what each write replaced, and a *mark* is a recent moment that undoing it leads to.

use std::collections::VecDeque;
use std::sync::Arc;

use super::engine::{Engine, SavedState, Stops};
use super::memory::{JournalPosition, MemorySnapshot};
use super::process::Surroundings;
use super::{Input, Status};

pub struct History<E: ?Sized> {
    /// In order of time. The first is the start of the run, and stays.
    checkpoints: Vec<Checkpoint>,
    /// In order of time, up to the present. There are some exactly when the journal is kept.
    marks: VecDeque<(Bookmark, JournalPosition)>,
    furthest: u64,
    /// The efforts at which the next of each is due.
    checkpoint_due: u64,
    mark_due: u64,
    interval: u64,
    memory_budget: usize,
    engine: E,
}

/// A moment, less its memory.
struct Bookmark {
    executed: u64,
    effort: u64,
    state: SavedState,
    surroundings: Surroundings,
}

struct Checkpoint {
    bookmark: Bookmark,
    memory: Arc<MemorySnapshot>,
    /// What it holds beyond the one before it.
    size: usize,
    /// The effort that should lie between it and the next.
    gap: u64,
}

/// Without the journal, a step back replays up to this many instructions.
const INTERVAL: u64 = 2_000_000;
const MEMORY_BUDGET: usize = 192 << 20;
const MOST_CHECKPOINTS: usize = 200;
/// Copying this much costs a small part of running for [`INTERVAL`].
const CHEAP_CHECKPOINT: u64 = 2 << 20;
const MARKS_PER_INTERVAL: u64 = 8;
const MOST_MARKS: usize = 64;
const MARKS_BUDGET: usize = 20 << 20;

impl<E: Engine> History<E> {
    /// Starts recording. The engine's present is the earliest moment that can be gone to.
    pub fn new(engine: E) -> Self {
        History::with_limits(engine, INTERVAL, MEMORY_BUDGET)
    }

    /// The same with a checkpoint every `interval` instructions, in `memory_budget` bytes.
    pub fn with_limits(mut engine: E, interval: u64, memory_budget: usize) -> Self {
        let memory = engine.process_mut().memory.snapshot();
        let first = Checkpoint { bookmark: Bookmark::of(&engine), memory, size: 0, gap: interval };
        History {
            checkpoints: vec![first],
            marks: VecDeque::new(),
            furthest: engine.executed(),
            checkpoint_due: engine.effort() + interval,
            mark_due: u64::MAX,
            engine,
            interval,
            memory_budget,
        }
    }
}

impl<E: Engine + ?Sized> History<E> {
    pub fn engine(&self) -> &E {
        &self.engine
    }

    /// For those who leave it at the moment at which they found it.
    pub fn engine_mut(&mut self) -> &mut E {
        &mut self.engine
    }

    /// Input is appended to all that was given before, whatever the present moment.
    pub fn input_mut(&mut self) -> &mut Input {
        self.engine.input_mut()
    }

    /// The highest instruction count that the run has reached.
    pub fn furthest(&self) -> u64 {
        self.furthest
    }

    /// The bytes that history holds, beyond the program as it was loaded.
    pub fn size(&self) -> usize {
        self.size_of_checkpoints()
            + self.size_of_marks()
            + self.engine.process().memory.size_of_journal()
    }

    pub fn size_of_checkpoints(&self) -> usize {
        self.checkpoints.iter().map(|checkpoint| checkpoint.size).sum()
    }

    fn size_of_marks(&self) -> usize {
        let earlier = std::iter::once(&self.checkpoints[0].bookmark);
        let marks = self.marks.iter().map(|(mark, _)| mark);
        marks.clone().zip(earlier.chain(marks)).map(|(it, before)| it.size_beyond(before)).sum()
    }

    /// As [`Engine::run`].
    pub fn run(&mut self, budget: u64) -> &Status {
        let limit = self.engine.effort().saturating_add(budget);
        while self.engine.effort() < limit {
            let until = limit.min(self.checkpoint_due).min(self.mark_due);
            let slice = until.saturating_sub(self.engine.effort()).max(1);
            let is_running = *self.engine.run(slice) == Status::Running;
            self.furthest = self.furthest.max(self.engine.executed());
            if !is_running {
                break;
            }
            if self.engine.effort() >= self.checkpoint_due {
                let gap = self.take_checkpoint();
                self.keep_journal(gap.is_none_or(|gap| gap > self.interval));
            }
            if self.engine.effort() >= self.mark_due {
                self.add_mark();
            }
            if self.engine.is_at_stop() {
                break;
            }
        }
        self.engine.status()
    }

    /// Heads for the moment at which `count` instructions have been executed, for about the time
    /// of `budget` instructions. Returns false if it needs to be called again, and true once it
    /// is there, or the program has ended or waits for input short of it. It clears the stops.
    pub fn go_to(&mut self, count: u64, budget: u64) -> bool {
        self.engine.set_stops(Stops::default());
        let nearest = self.index_before(count);
        let start = self.checkpoints[nearest].bookmark.executed;
        let (count, present) = (count.max(start), self.engine.executed());
        if count < present && !self.undo_to_before(count) || start > present + self.interval {
            self.restore(nearest);
        }
        let limit = self.engine.effort().saturating_add(budget);
        while self.engine.executed() < count {
            let time_left = limit.saturating_sub(self.engine.effort());
            if time_left == 0 {
                return false;
            }
            if *self.run(time_left.min(count - self.engine.executed())) != Status::Running {
                break;
            }
        }
        true
    }

    /// The latest moment up to `count` that can be gone to without replaying anything.
    pub fn checkpoint_before(&self, count: u64) -> u64 {
        self.checkpoints[self.index_before(count)].bookmark.executed
    }

    /// The last checkpoint at or before instruction `count`, or else the first.
    fn index_before(&self, count: u64) -> usize {
        self.checkpoints.partition_point(|it| it.bookmark.executed <= count).saturating_sub(1)
    }

    fn restore(&mut self, index: usize) {
        self.keep_journal(false);
        let Checkpoint { bookmark, memory, gap, .. } = &self.checkpoints[index];
        self.engine.process_mut().memory.restore(memory);
        bookmark.open(&mut self.engine);
        self.checkpoint_due = bookmark.effort + gap;
        // Whoever has gone back once is likely to do it again.
        self.keep_journal(true);
    }

    /// Goes to the last mark at or before `count`, if the journal still reaches it.
    fn undo_to_before(&mut self, count: u64) -> bool {
        let kept = self.marks.partition_point(|(mark, _)| mark.executed <= count);
        let Some((mark, position)) = kept.checked_sub(1).map(|last| &self.marks[last]) else {
            return false;
        };
        if !self.engine.process_mut().memory.undo_to(*position) {
            return false;
        }
        mark.open(&mut self.engine);
        self.mark_due = mark.effort + self.interval.div_ceil(MARKS_PER_INTERVAL);
        self.marks.truncate(kept);
        true
    }

    fn keep_journal(&mut self, is_wanted: bool) {
        self.engine.process_mut().memory.keep_journal(is_wanted);
        if !is_wanted {
            self.marks.clear();
            self.mark_due = u64::MAX;
        } else if self.marks.is_empty() {
            self.add_mark();
        }
    }

    fn add_mark(&mut self) {
        let mark = Bookmark::of(&self.engine);
        // Deep recursion makes a mark large, and then they are made less often.
        let copying = mark.state.size as u64 / 8 * self.interval / INTERVAL;
        self.mark_due = mark.effort + self.interval.div_ceil(MARKS_PER_INTERVAL).max(copying);
        self.marks.push_back((mark, self.engine.process().memory.journal_position()));
        while self.marks.len() > MOST_MARKS
            || self.marks.len() > 1 && self.size_of_marks() > MARKS_BUDGET
        {
            self.marks.pop_front();
        }
    }

    /// Gives the gap after the last checkpoint, or None if there is no room for one.
    fn take_checkpoint(&mut self) -> Option<u64> {
        let (executed, effort) = (self.engine.executed(), self.engine.effort());
        let Checkpoint { bookmark, gap, .. } = &self.checkpoints[self.index_before(executed)];
        self.checkpoint_due = bookmark.effort + gap;
        if effort < self.checkpoint_due {
            // There is a recent one, from an earlier run through here.
            return Some(*gap);
        }
        self.checkpoint_due = effort + self.interval;
        // The last one stays while the next is made, so two must fit.
        let (whole, changed) = self.engine.process().memory.snapshot_sizes();
        if whole > self.memory_budget / 2 {
            return None;
        }
        self.make_room(changed);
        let (index, bookmark) = (self.index_before(executed) + 1, Bookmark::of(&self.engine));
        let memory = self.engine.process_mut().memory.snapshot();
        let copied = (changed + bookmark.state.size) as u64;
        let gap = self.interval * copied.max(CHEAP_CHECKPOINT) / CHEAP_CHECKPOINT;
        self.checkpoints.insert(index, Checkpoint { bookmark, memory, size: 0, gap });
        self.measure(index);
        self.measure(index + 1);
        self.checkpoint_due = effort + gap;
        self.make_room(0);
        Some(gap)
    }

    fn make_room(&mut self, bytes: usize) {
        while self.checkpoints.len() > MOST_CHECKPOINTS
            || self.size_of_checkpoints() > self.memory_budget - bytes
        {
            let index = self.least_useful();
            self.checkpoints.remove(index);
            self.measure(index);
        }
    }

    fn measure(&mut self, index: usize) {
        if let Some([previous, checkpoint]) = self.checkpoints.get_mut(index - 1..=index) {
            checkpoint.size = checkpoint.bookmark.size_beyond(&previous.bookmark)
                + checkpoint.memory.size_beyond(&previous.memory);
        }
    }

    /// The checkpoint whose loss leaves the smallest gap for its distance from the present.
    fn least_useful(&self) -> usize {
        let present = self.engine.effort();
        let effort = |index: usize| self.checkpoints.get(index).map(|it| it.bookmark.effort);
        let usefulness = |index: usize| {
            let own = self.checkpoints[index].bookmark.effort;
            let before = self.checkpoints[index - 1].bookmark.effort;
            (effort(index + 1).unwrap_or(own) - before) as f64 / (own.abs_diff(present) + 1) as f64
        };
        let by_usefulness =
            |&first: &usize, &second: &usize| usefulness(first).total_cmp(&usefulness(second));
        (1..self.checkpoints.len()).min_by(by_usefulness).unwrap_or(1)
    }
}

impl Bookmark {
    fn of(engine: &(impl Engine + ?Sized)) -> Bookmark {
        Bookmark {
            executed: engine.executed(),
            effort: engine.effort(),
            state: engine.save(),
            surroundings: engine.process().surroundings(),
        }
    }

    fn open(&self, engine: &mut (impl Engine + ?Sized)) {
        engine.load(&self.state);
        engine.process_mut().restore(&self.surroundings);
    }

    /// The bytes that it holds and does not share with `other`.
    fn size_beyond(&self, other: &Bookmark) -> usize {
        self.state.size + self.surroundings.size_beyond(&other.surroundings)
    }
}
