//! What the emulator and the stack machine have in common: all that it takes to run a program, to
//! stop it at chosen moments and to take it back.

use std::any::Any;
use std::ops::Range;

use serde::Serialize;

use super::{Input, Output, Process, Status};

pub trait Engine {
    /// Runs for about the time of `budget` instructions: never more than that many, and fewer
    /// where library calls take long or it comes to a stop. So `run(1)` is one step.
    fn run(&mut self, budget: u64) -> &Status;
    fn status(&self) -> &Status;
    /// The number of instructions executed, a library function counting as one.
    fn executed(&self) -> u64;
    /// The work done so far, in the time of one instruction.
    fn effort(&self) -> u64;
    fn process(&self) -> &Process;
    fn process_mut(&mut self) -> &mut Process;

    /// Of the next instruction.
    fn address(&self) -> u64;
    /// How many calls are in progress, the first function's included.
    fn depth(&self) -> usize;
    /// An address within the instruction that a call has reached. The outermost is number 0.
    fn address_in_call(&self, call: usize) -> u64;

    fn counts(&self) -> Counts;
    /// The address of each instruction that has been executed, and how often.
    fn execution_counts(&self) -> Vec<(u64, u64)>;

    fn set_stops(&mut self, stops: Stops);
    fn is_at_stop(&self) -> bool;

    /// All of its state that is not in the process.
    fn save(&self) -> SavedState;
    /// Takes what `save` gave.
    fn load(&mut self, saved: &SavedState);

    /// Takes the output that has gathered since the last call.
    fn drain_output(&mut self) -> Vec<Output> {
        self.process_mut().console.drain()
    }

    fn input_mut(&mut self) -> &mut Input {
        &mut self.process_mut().input
    }
}

/// The moments at which [`Engine::run`] returns early, once it has made at least one step.
#[derive(Clone, Debug, Default)]
pub struct Stops {
    /// Before the instructions at these addresses, which are in order.
    pub addresses: Vec<u64>,
    /// Whenever fewer calls than this are in progress.
    pub shallower_than: usize,
    /// After a write to any of these bytes, whether or not it changed them.
    pub writes: Vec<Range<u64>>,
}

impl Stops {
    pub fn apply_to(&self, engine: &impl Engine) -> bool {
        engine.depth() < self.shallower_than
            || engine.process().memory.watched_write().is_some()
            || self.addresses.binary_search(&engine.address()).is_ok()
    }
}

pub struct SavedState {
    pub state: Box<dyn Any>,
    /// In bytes.
    pub size: usize,
}

/// Totals for a run so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    /// A library function is one.
    pub instructions: u64,
    /// Instructions that read memory, `pop` and `ret` among them.
    pub loads: u64,
    /// Instructions that write memory, `push` and `call` among them.
    pub stores: u64,
    /// Jumps, conditional or not, taken or not.
    pub branches: u64,
    pub calls: u64,
    /// The furthest that the stack pointer went below where it was before the first call, in bytes.
    pub peak_stack: u64,
}
