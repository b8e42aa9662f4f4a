//! A program being run: a processor, a process, and the steps between the two.

use std::sync::Arc;

use super::code::Code;
use super::counts::{Counts, Profile};
use super::cpu::{Cpu, Frame, Registers};
use super::decode::{read_instruction, translate};
use super::execute::execute;
use super::fast;
use super::instruction::{Action, Instruction, Register};
use super::library_call::{self, INTEGER_ARGUMENTS};
use crate::runtime::layout::MAIN_RETURN;
use crate::runtime::library::Interrupt;
use crate::runtime::{
    Access, BadAccess, Console, Fault, FaultKind, Image, Input, Launch, Memory, Output, Process,
    ProcessSnapshot, StartError, Status,
};

pub struct Machine {
    code: Code,
    process: Process,
    state: State,
    /// `rsp` before `main` was called.
    stack_base: u64,
}

/// What a checkpoint holds besides the process.
#[derive(Clone)]
struct State {
    cpu: Cpu,
    status: Status,
    executed: u64,
    /// The rounds of repeated string instructions, each of which counts as one instruction.
    string_rounds: u64,
    profile: Profile,
}

/// The fast loop counts in `usize`, which may be 32 bits.
const LONGEST_BURST: u64 = 1 << 30;

impl Machine {
    /// A machine that is about to execute the first instruction of `main`.
    pub fn new(image: impl Into<Arc<Image>>, launch: &Launch) -> Result<Machine, StartError> {
        let (mut process, entry) = Process::start(image.into(), launch)?;
        let mut cpu = Cpu::new(entry.address, entry.stack_pointer);
        for (register, value) in INTEGER_ARGUMENTS.into_iter().zip(entry.arguments) {
            cpu[register] = value;
        }
        cpu.push_return_address(&mut process.memory, MAIN_RETURN)
            .map_err(|_| StartError::ArgumentsTooLong)?;
        let symbols = process.image.symbols().iter().map(|symbol| symbol.address);
        let code = Code::decode(process.image.text(), symbols);
        let profile = Profile::new(code.operations.len());
        let state = State { cpu, status: Status::Running, executed: 0, string_rounds: 0, profile };
        Ok(Machine { code, process, state, stack_base: entry.stack_pointer })
    }

    /// Runs for about the time of `budget` instructions: never more than that many, and fewer
    /// where library calls take long. So `run(1)` is one step.
    pub fn run(&mut self, budget: u64) -> &Status {
        let limit = self.effort().saturating_add(budget);
        if self.state.status == Status::WaitingForInput && budget > 0 {
            self.state.status = Status::Running;
        }
        while self.state.status == Status::Running && self.effort() < limit {
            let burst = (limit - self.effort()).min(LONGEST_BURST) as usize;
            let State { cpu, profile, .. } = &mut self.state;
            let done = fast::run(&self.code, cpu, &mut self.process.memory, profile, burst);
            self.state.executed += done as u64;
            if done < burst {
                self.step();
            }
        }
        &self.state.status
    }

    /// Runs until `count` instructions have been executed in all, or the program stops.
    pub fn run_to(&mut self, count: u64) -> &Status {
        while self.executed() < count && *self.run(count - self.executed()) == Status::Running {}
        &self.state.status
    }

    /// One step of any kind. An instruction that faults counts; a read that waits does not.
    fn step(&mut self) {
        let library_function = self.process.image.library_function_at(self.state.cpu.rip);
        let outcome = match library_function {
            Some(function) => library_call::call(
                function,
                &mut self.state.cpu,
                &mut self.process,
                self.state.executed,
            ),
            None => self.execute_instruction().map_err(Interrupt::Fault),
        };
        self.state.status = match outcome.and_then(|()| self.exit_if_main_returned()) {
            Ok(()) => Status::Running,
            Err(Interrupt::WaitForInput) => Status::WaitingForInput,
            Err(Interrupt::Exit(status)) => Status::Exited(status),
            Err(Interrupt::Fault(kind)) => Status::Faulted(Fault {
                kind: self.process.explain(kind),
                address: self.state.cpu.rip,
                library_function: library_function.map(|function| function.name),
                return_addresses: (self.frames().iter().rev().take(Fault::LONGEST_BACKTRACE))
                    .map(|frame| frame.return_address)
                    .collect(),
            }),
        };
        self.state.executed += u64::from(self.state.status != Status::WaitingForInput);
    }

    fn execute_instruction(&mut self) -> Result<(), FaultKind> {
        let instruction = self.fetch()?;
        let cpu = &mut self.state.cpu;
        let rounds = cpu[Register::RCX];
        let next = execute(cpu, &mut self.process.memory, &instruction)?;
        if matches!(instruction.action, Action::StoreString { repeat: true }) {
            self.state.string_rounds += rounds;
        }
        // A wild jump is blamed on the instruction that made it, which has a source line.
        let image = &self.process.image;
        if !image.code().contains(&next)
            && next != MAIN_RETURN
            && image.library_function_at(next).is_none()
        {
            return Err(BadAccess { address: next, access: Access::Execute }.into());
        }
        cpu.rip = next;
        Ok(())
    }

    fn fetch(&mut self) -> Result<Instruction, BadAccess> {
        let address = self.state.cpu.rip;
        if let Some(number) = self.code.number_at(address).map(|number| number as usize) {
            self.state.profile.enter(number);
            self.state.profile.leave(number + 1);
            return Ok(self.code.instructions[number]);
        }
        if !self.image().code().contains(&address) {
            return Err(BadAccess { address, access: Access::Execute });
        }
        Ok(translate(&self.instruction_at(address)))
    }

    fn exit_if_main_returned(&mut self) -> Result<(), Interrupt> {
        let cpu = &mut self.state.cpu;
        if cpu.rip == MAIN_RETURN {
            let status = cpu[Register::RAX];
            cpu.rip = self.process.exit_hook().ok_or(Interrupt::Exit(status as u8))?;
            cpu[Register::RDI] = status;
            cpu.push_return_address(&mut self.process.memory, MAIN_RETURN)?;
        }
        Ok(())
    }

    fn instruction_at(&self, address: u64) -> iced_x86::Instruction {
        read_instruction(self.memory().mapped_from(address).unwrap_or_default(), address)
    }

    pub fn status(&self) -> &Status {
        &self.state.status
    }

    /// The number of instructions executed, a library function counting as one.
    pub fn executed(&self) -> u64 {
        self.state.executed
    }

    /// The work done so far, in the time of one instruction.
    pub(super) fn effort(&self) -> u64 {
        self.state.executed + self.state.string_rounds + self.process.library_effort()
    }

    pub fn registers(&self) -> Registers {
        self.state.cpu.registers()
    }

    /// The calls in progress, `main`'s first.
    pub fn frames(&self) -> &[Frame] {
        &self.state.cpu.frames
    }

    pub fn image(&self) -> &Image {
        &self.process.image
    }

    pub fn memory(&self) -> &Memory {
        &self.process.memory
    }

    pub fn console(&self) -> &Console {
        &self.process.console
    }

    /// Takes the output that has gathered since the last call.
    pub fn drain_output(&mut self) -> Vec<Output> {
        self.process.console.drain()
    }

    pub fn input(&self) -> &Input {
        &self.process.input
    }

    pub fn input_mut(&mut self) -> &mut Input {
        &mut self.process.input
    }

    /// The address of each instruction that has been executed, and how often.
    pub fn execution_counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let addresses = self.code.instructions.iter().map(|instruction| instruction.address);
        addresses.zip(self.state.profile.counts()).filter(|&(_, times)| times > 0)
    }

    pub fn counts(&self) -> Counts {
        let peak_stack = self.stack_base - self.state.cpu.lowest_stack_pointer;
        let mut counts = Counts { instructions: self.executed(), peak_stack, ..Counts::default() };
        for (address, times) in self.execution_counts() {
            counts.add(&self.instruction_at(address), times);
        }
        counts
    }

    pub(super) fn checkpoint(&mut self) -> Checkpoint {
        Checkpoint {
            effort: self.effort(),
            state: self.state.clone(),
            process: self.process.snapshot(),
        }
    }

    pub(super) fn restore(&mut self, checkpoint: &Checkpoint) {
        self.state.clone_from(&checkpoint.state);
        self.process.restore(&checkpoint.process);
    }

    /// An upper bound on the guest memory that a checkpoint would hold if it were the only one.
    pub(super) fn checkpoint_size(&self) -> usize {
        self.process.snapshot_size()
    }
}

/// A machine at one moment.
pub(super) struct Checkpoint {
    pub effort: u64,
    state: State,
    process: ProcessSnapshot,
}

impl Checkpoint {
    pub fn executed(&self) -> u64 {
        self.state.executed
    }

    /// The bytes that this checkpoint holds and does not share with `other`.
    pub fn size_beyond(&self, other: &Checkpoint) -> usize {
        size_of::<Checkpoint>()
            + size_of_val(self.state.cpu.frames.as_slice())
            + self.state.profile.size()
            + self.process.size_beyond(&other.process)
    }
}
