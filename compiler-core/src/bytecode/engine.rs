//! The stack machine as an [`Engine`]: counted, stopped and taken back.

use super::code::Operation;
use super::link::address_of;
use super::machine::{Machine, State};
use crate::runtime::{Counts, Engine, Process, SavedState, Status, Stops};

/// What a machine keeps once it is observed.
#[derive(Clone)]
pub(super) struct Tally {
    /// By position.
    pub times: Vec<u64>,
    pub lowest_stack_pointer: u64,
}

impl Machine {
    /// From now on it goes one instruction at a time, which is slower, but lets it count each and
    /// heed its stops.
    pub fn observe(&mut self) {
        let times = vec![0; self.program.image.text().len()];
        let lowest_stack_pointer = self.state.frame.stack_pointer;
        self.state.tally.get_or_insert(Tally { times, lowest_stack_pointer });
    }

    pub(super) fn run_observed(&mut self, limit: u64) {
        while self.status == Status::Running && self.effort() < limit {
            let position = self.state.frame.position as usize;
            self.process.memory.forget_watched_write();
            self.step();
            if self.status == Status::WaitingForInput {
                break;
            }
            if let State { tally: Some(tally), frame, .. } = &mut self.state {
                tally.times[position] += 1;
                tally.lowest_stack_pointer = tally.lowest_stack_pointer.min(frame.stack_pointer);
            }
            if self.is_at_stop() {
                break;
            }
        }
    }
}

impl Engine for Machine {
    fn run(&mut self, budget: u64) -> &Status {
        self.run(budget)
    }

    fn status(&self) -> &Status {
        &self.status
    }

    fn executed(&self) -> u64 {
        self.state.executed
    }

    fn effort(&self) -> u64 {
        self.state.executed + self.state.bulk_effort + self.process.library_effort()
    }

    fn process(&self) -> &Process {
        &self.process
    }

    fn process_mut(&mut self) -> &mut Process {
        &mut self.process
    }

    fn address(&self) -> u64 {
        address_of(self.state.frame.position)
    }

    fn depth(&self) -> usize {
        self.state.callers.len() + 1
    }

    fn address_in_call(&self, call: usize) -> u64 {
        address_of(self.state.callers.get(call).unwrap_or(&self.state.frame).position)
    }

    /// Locals and operands are not memory. Unless it is observed it counts only instructions.
    fn counts(&self) -> Counts {
        let lowest = self.state.tally.as_ref().map(|tally| tally.lowest_stack_pointer);
        let peak_stack = lowest.map_or(0, |lowest| self.stack_base.saturating_sub(lowest));
        let mut counts = Counts { instructions: self.executed(), peak_stack, ..Counts::default() };
        for (address, times) in self.execution_counts() {
            let Some((_, instruction)) = self.program.instruction_at(address) else { continue };
            match instruction.operation {
                Operation::Read(_) => counts.loads += times,
                Operation::Write(_) | Operation::ZeroMemory => counts.stores += times,
                Operation::CopyMemory | Operation::StartVarargs => {
                    counts.loads += times;
                    counts.stores += times;
                }
                Operation::Jump(_) | Operation::JumpIf(..) | Operation::Switch(_) => {
                    counts.branches += times
                }
                Operation::Call(..) => counts.calls += times,
                _ => {}
            }
        }
        counts
    }

    fn execution_counts(&self) -> Vec<(u64, u64)> {
        let times = self.state.tally.iter().flat_map(|tally| tally.times.iter().copied());
        (0..).map(address_of).zip(times).filter(|&(_, times)| times > 0).collect()
    }

    fn set_stops(&mut self, stops: Stops) {
        self.observe();
        self.process.memory.watch(&stops.writes);
        self.stops = stops;
    }

    fn is_at_stop(&self) -> bool {
        self.stops.apply_to(self)
    }

    fn save(&self) -> SavedState {
        let State { cells, callers, tally, .. } = &self.state;
        let size = size_of_val(cells.as_slice())
            + size_of_val(callers.as_slice())
            + tally.as_ref().map_or(0, |tally| size_of_val(tally.times.as_slice()));
        SavedState { state: Box::new((self.state.clone(), self.status.clone())), size }
    }

    fn load(&mut self, saved: &SavedState) {
        let saved: &(State, Status) = saved.state.downcast_ref().expect("it saved this itself");
        (self.state, self.status) = saved.clone();
    }
}
