//! A program being run on the stack machine.
//!
//! One array of cells holds each call's locals and, above them, its operand stack. A callee's
//! locals start at its arguments. Only what has an address lives on the guest's own stack.

use std::sync::Arc;

use super::code::Procedure;
use super::engine::Tally;
use super::fast;
use super::link::{Program, address_of};
use super::step::Stepper;
use crate::runtime::library::Interrupt;
use crate::runtime::{Engine, Fault, Launch, Process, StartError, Status, Stops};

pub struct Machine {
    pub program: Arc<Program>,
    pub process: Process,
    pub(super) state: State,
    pub(super) status: Status,
    pub(super) stops: Stops,
    /// The stack pointer before the first call.
    pub(super) stack_base: u64,
}

#[derive(Clone, Default)]
pub(super) struct State {
    pub cells: Vec<i64>,
    pub frame: Frame,
    /// The calls that wait for it, `main`'s first.
    pub callers: Vec<Frame>,
    pub executed: u64,
    /// What copying and zeroing memory have cost, in the time of one instruction.
    pub bulk_effort: u64,
    pub tally: Option<Tally>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    /// Of the next instruction, or in a caller, of its call.
    pub position: u32,
    /// The cell of its first local.
    pub base: u32,
    /// In a caller: the fused operation to go on at, if the fast loop made the call.
    pub resume: Option<u32>,
    /// Where its slots start.
    pub address: u64,
    pub stack_pointer: u64,
}

/// A call in progress, as a debugger shows it.
pub struct Activation<'a> {
    pub procedure: &'a Procedure,
    /// An index into the procedure's code: the next instruction, or in a caller, its call.
    pub position: usize,
    pub locals: &'a [i64],
    /// From the bottom up.
    pub operands: &'a [i64],
    /// What the offsets of the procedure's slots count from.
    pub frame_address: u64,
}

impl Machine {
    /// A machine that is about to execute the first instruction of `main`.
    pub fn new(program: Arc<Program>, launch: &Launch) -> Result<Machine, StartError> {
        let (process, entry) = Process::start(program.image.clone(), launch)?;
        let main = program.routine_at(entry.address).ok_or(StartError::NoMain)?;
        let mut state = State::default();
        state.frame.position = main.start;
        let (status, stops, stack_base) = (Status::Running, Stops::default(), entry.stack_pointer);
        let mut machine =
            Machine { program: program.clone(), process, state, status, stops, stack_base };
        machine.apply(|stepper| stepper.start(main, &entry));
        Ok(machine)
    }

    /// As [`Engine::run`].
    pub fn run(&mut self, budget: u64) -> &Status {
        let limit = self.effort().saturating_add(budget);
        if self.status == Status::WaitingForInput && budget > 0 {
            self.status = Status::Running;
        }
        if self.state.tally.is_some() {
            self.run_observed(limit);
            return &self.status;
        }
        while self.status == Status::Running && self.effort() < limit {
            let burst = limit - self.effort();
            let done = fast::run(&self.program, &mut self.state, &mut self.process.memory, burst);
            self.state.executed += done;
            if done < burst {
                self.step();
            }
        }
        &self.status
    }

    pub(super) fn step(&mut self) {
        self.apply(|stepper| stepper.step());
        self.state.executed += u64::from(self.status != Status::WaitingForInput);
    }

    fn apply(&mut self, action: impl FnOnce(&mut Stepper) -> Result<(), Interrupt>) {
        let Machine { program, process, state, .. } = self;
        let mut stepper = Stepper { program, process, state, library_function: None };
        self.status = match action(&mut stepper) {
            Ok(()) => Status::Running,
            Err(Interrupt::WaitForInput) => Status::WaitingForInput,
            Err(Interrupt::Exit(status)) => Status::Exited(status),
            Err(Interrupt::Fault(kind)) => Status::Faulted(Fault {
                library_function: stepper.library_function,
                kind: process.explain(kind),
                address: address_of(state.frame.position),
                return_addresses: (state.callers.iter().rev().take(Fault::LONGEST_BACKTRACE))
                    .map(|caller| address_of(caller.position + 1))
                    .collect(),
            }),
        };
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    /// The number of instructions executed, a call of the library counting as one.
    pub fn executed(&self) -> u64 {
        self.state.executed
    }

    /// The calls in progress, `main`'s first.
    pub fn activations(&self) -> impl Iterator<Item = Activation<'_>> {
        (0..self.depth()).filter_map(|call| self.activation(call))
    }

    pub fn innermost(&self) -> Option<Activation<'_>> {
        self.activation(self.depth() - 1)
    }

    /// None if there was no room to call `main`.
    fn activation(&self, call: usize) -> Option<Activation<'_>> {
        let State { cells, frame, callers, .. } = &self.state;
        let frame_of = |call| callers.get(call).or((call == callers.len()).then_some(frame));
        let (frame, callee) = (frame_of(call)?, frame_of(call + 1));
        let (routine, base) = (self.program.routine(frame.position), frame.base as usize);
        let end = callee.map_or(base + routine.top(frame.position), |it| it.base as usize);
        let (locals, operands) = cells.get(base..end)?.split_at(routine.procedure.locals.len());
        Some(Activation {
            procedure: &routine.procedure,
            position: (frame.position - routine.start) as usize,
            locals,
            operands,
            frame_address: frame.address,
        })
    }
}

impl Activation<'_> {
    /// How many operands its next instruction pops.
    pub fn popped(&self) -> usize {
        self.procedure.stack_effect(self.procedure.code[self.position].operation).0
    }
}
