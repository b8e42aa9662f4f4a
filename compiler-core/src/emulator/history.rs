//! Going to any moment of a run: restore the last checkpoint before it, and replay from there.
//!
//! Runs are deterministic, so checkpoints on both sides of the present stay valid. When they
//! outgrow their budget they are thinned, so that gaps widen with the distance from the present.

use super::machine::{Checkpoint, Machine};
use crate::runtime::{Input, Status};

pub struct History {
    machine: Machine,
    /// In order of time. The first is the start of the run, and stays.
    entries: Vec<Entry>,
    furthest: u64,
    /// The effort at which the next checkpoint is due.
    due: u64,
    interval: u64,
    memory_budget: usize,
}

struct Entry {
    checkpoint: Checkpoint,
    /// What it holds beyond the entry before it.
    size: usize,
}

/// A step back replays up to this many instructions.
const INTERVAL: u64 = 2_000_000;
const MEMORY_BUDGET: usize = 160 << 20;
const MOST_CHECKPOINTS: usize = 200;

impl History {
    /// Starts recording. The machine's present is the earliest moment that can be gone to.
    pub fn new(machine: Machine) -> History {
        History::with_limits(machine, INTERVAL, MEMORY_BUDGET)
    }

    /// The same with a checkpoint every `interval` instructions, in `memory_budget` bytes.
    pub fn with_limits(mut machine: Machine, interval: u64, memory_budget: usize) -> History {
        let entries = vec![Entry { checkpoint: machine.checkpoint(), size: 0 }];
        let (furthest, due) = (machine.executed(), machine.effort() + interval);
        History { machine, entries, furthest, due, interval, memory_budget }
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// Input is appended to all that was given before, whatever the present moment.
    pub fn input_mut(&mut self) -> &mut Input {
        self.machine.input_mut()
    }

    /// The highest instruction count that the run has reached.
    pub fn furthest(&self) -> u64 {
        self.furthest
    }

    /// The bytes that checkpoints hold, beyond the program as it was loaded.
    pub fn size(&self) -> usize {
        self.entries.iter().map(|entry| entry.size).sum()
    }

    /// As [`Machine::run`].
    pub fn run(&mut self, budget: u64) -> &Status {
        let limit = self.machine.effort().saturating_add(budget);
        while self.machine.effort() < limit {
            let slice = limit.min(self.due).saturating_sub(self.machine.effort()).max(1);
            let is_running = *self.machine.run(slice) == Status::Running;
            self.furthest = self.furthest.max(self.machine.executed());
            if !is_running {
                break;
            }
            if self.machine.effort() >= self.due {
                self.take_checkpoint();
            }
        }
        self.machine.status()
    }

    /// Heads for the moment at which `count` instructions have been executed, for about the time
    /// of `budget` instructions. Returns false if it needs to be called again, and true once it
    /// is there, or the program has ended or waits for input short of it.
    pub fn go_to(&mut self, count: u64, budget: u64) -> bool {
        let nearest = &self.entries[self.index_before(count)].checkpoint;
        let (count, present) = (count.max(nearest.executed()), self.machine.executed());
        if !(nearest.executed()..=count).contains(&present) {
            self.machine.restore(nearest);
            self.due = nearest.effort + self.interval;
        }
        let limit = self.machine.effort().saturating_add(budget);
        // A checkpoint just short of the goal keeps the steps back from there quick, also where
        // the regular ones are far apart.
        let approach = count.saturating_sub(self.interval / 2);
        while self.machine.executed() < count {
            let time_left = limit.saturating_sub(self.machine.effort());
            if time_left == 0 {
                return false;
            }
            let stop = if self.machine.executed() < approach { approach } else { count };
            if *self.run(time_left.min(stop - self.machine.executed())) != Status::Running {
                break;
            }
            if self.machine.executed() == approach {
                self.take_checkpoint();
            }
        }
        true
    }

    /// The last entry at or before instruction `count`, or else the first.
    fn index_before(&self, count: u64) -> usize {
        self.entries.partition_point(|entry| entry.checkpoint.executed() <= count).saturating_sub(1)
    }

    fn take_checkpoint(&mut self) {
        let effort = self.machine.effort();
        let before = self.index_before(self.machine.executed());
        self.due = self.entries[before].checkpoint.effort + self.interval;
        if effort < self.due {
            // There is a recent one, perhaps from an earlier run through here.
            return;
        }
        self.due = effort + self.interval;
        if self.machine.checkpoint_size() > self.memory_budget {
            return;
        }
        self.entries.insert(before + 1, Entry { checkpoint: self.machine.checkpoint(), size: 0 });
        self.measure(before + 1);
        self.measure(before + 2);
        // Where much memory changes, fewer checkpoints keep copying to a fraction of the time.
        self.due = self
            .due
            .max(effort + self.entries[before + 1].size as u64 / 2 * self.interval / INTERVAL);
        while self.entries.len() > MOST_CHECKPOINTS || self.size() > self.memory_budget {
            let index = self.least_useful();
            self.entries.remove(index);
            self.measure(index);
        }
    }

    fn measure(&mut self, index: usize) {
        if let Some([previous, entry]) = self.entries.get_mut(index - 1..=index) {
            entry.size = entry.checkpoint.size_beyond(&previous.checkpoint);
        }
    }

    /// The entry whose loss leaves the smallest gap for its distance from the present.
    fn least_useful(&self) -> usize {
        let present = self.machine.effort();
        let effort = |index: usize| self.entries.get(index).map(|entry| entry.checkpoint.effort);
        let usefulness = |index: usize| {
            let own = self.entries[index].checkpoint.effort;
            let gap = effort(index + 1).unwrap_or(own) - self.entries[index - 1].checkpoint.effort;
            gap as f64 / (own.abs_diff(present) + 1) as f64
        };
        let by_usefulness =
            |&first: &usize, &second: &usize| usefulness(first).total_cmp(&usefulness(second));
        (1..self.entries.len()).min_by(by_usefulness).unwrap_or(1)
    }
}
