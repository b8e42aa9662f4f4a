//! A program being run: a processor, a process, and the steps between the two.

use std::sync::Arc;

use super::code::Code;
use super::counts::Profile;
use super::cpu::{Cpu, Frame, Registers};
use super::decode::{read_instruction, translate};
use super::execute::execute;
use super::fast;
use super::instruction::{Action, Instruction, Register, VectorRegister};
use super::library_call::{self, INTEGER_ARGUMENTS};
use crate::runtime::layout::MAIN_RETURN;
use crate::runtime::library::Interrupt;
use crate::runtime::{
    Access, BadAccess, Console, Counts, Engine, Fault, FaultKind, Image, Input, Launch, Memory,
    Process, Returned, SavedState, StartError, Status, Stops,
};

pub struct Machine {
    code: Code,
    process: Process,
    state: State,
    /// `rsp` before `main` was called.
    stack_base: u64,
    entry: u64,
    stops: Stops,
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
    diversion: Option<Diversion>,
}

/// A `ret` that found something else than what its call had put on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Diversion {
    /// Of the `ret`.
    pub address: u64,
    /// How many instructions had been executed before it.
    pub executed: u64,
    /// Where the return address lay.
    pub slot: u64,
}

/// The fast loop counts in `usize`, which may be 32 bits.
const LONGEST_BURST: u64 = 1 << 30;
const LONGEST_PEEKED_REPEAT: u64 = 1 << 16;

impl Machine {
    /// A machine that is about to execute the first instruction of `main`.
    pub fn new(image: impl Into<Arc<Image>>, launch: &Launch) -> Result<Machine, StartError> {
        let (mut process, entry) = Process::start(image.into(), launch)?;
        let mut cpu = Cpu::new(entry.address, entry.stack_pointer);
        for (register, value) in INTEGER_ARGUMENTS.into_iter().zip(entry.integers) {
            cpu[register] = value;
        }
        // A variadic function is told how many there are.
        cpu[Register::RAX] = entry.floats.len() as u64;
        for (number, bits) in (0..).zip(entry.floats) {
            cpu[VectorRegister(number)] = bits;
        }
        cpu.push_return_address(&mut process.memory, MAIN_RETURN)
            .map_err(|_| StartError::ArgumentsTooLong)?;
        let symbols = process.image.symbols().iter().map(|symbol| symbol.address);
        let code = Code::decode(process.image.text(), symbols);
        let profile = Profile::new(code.operations.len());
        let (status, diversion) = (Status::Running, None);
        let state = State { cpu, status, executed: 0, string_rounds: 0, profile, diversion };
        let (stack_base, entry) = (entry.stack_pointer, entry.address);
        Ok(Machine { code, process, state, stack_base, entry, stops: Stops::default() })
    }

    /// As [`Engine::run`].
    pub fn run(&mut self, budget: u64) -> &Status {
        let limit = self.effort().saturating_add(budget);
        if self.state.status == Status::WaitingForInput && budget > 0 {
            self.state.status = Status::Running;
        }
        self.process.memory.forget_watched_write();
        while self.state.status == Status::Running && self.effort() < limit {
            let burst = (limit - self.effort()).min(LONGEST_BURST) as usize;
            let done = self.run_fast(burst);
            if done == 0 || done < burst && !self.is_at_stop() {
                self.step();
            }
            if self.is_at_stop() {
                break;
            }
        }
        &self.state.status
    }

    fn run_fast(&mut self, burst: usize) -> usize {
        let (State { cpu, profile, executed, .. }, memory) =
            (&mut self.state, &mut self.process.memory);
        if cpu.frames.len() < self.stops.shallower_than {
            return 0;
        }
        memory.refuse_watched_writes(true);
        let done = fast::run(&self.code, cpu, memory, profile, burst);
        memory.refuse_watched_writes(false);
        *executed += done as u64;
        done
    }

    /// Executes the next instruction, lets `look` see the result, and takes it back. None at a
    /// library function, at a very long repeat, and if the program is not running.
    pub fn peek<T>(&mut self, look: impl FnOnce(&Machine) -> T) -> Option<T> {
        let State { cpu, status, .. } = &self.state;
        let instruction = self.instruction_at(cpu.rip);
        let repeats = instruction.is_string_instruction()
            && (instruction.has_rep_prefix() || instruction.has_repne_prefix());
        if *status != Status::Running
            || !self.image().code().contains(&cpu.rip)
            || repeats && cpu[Register::RCX] > LONGEST_PEEKED_REPEAT
        {
            return None;
        }
        let state = self.state.clone();
        let journal = self.process.memory.swap_journal(Some(Default::default()));
        let position = self.process.memory.journal_position();
        self.step();
        let seen = look(self);
        self.process.memory.undo_to(position);
        self.process.memory.swap_journal(journal);
        (self.state, self.process.returned) = (state, None);
        Some(seen)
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
        let (frame, top) = (cpu.frames.last().copied(), cpu[Register::RSP]);
        let next = execute(cpu, &mut self.process.memory, &instruction)?;
        if matches!(instruction.action, Action::Return)
            && frame.is_some_and(|frame| frame.slot == top && frame.return_address != next)
        {
            let (address, executed) = (instruction.address, self.state.executed);
            self.state.diversion.get_or_insert(Diversion { address, executed, slot: top });
        }
        if instruction.action.is_string() {
            self.state.string_rounds += rounds - cpu[Register::RCX];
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
            cpu.rip =
                self.process.finish(Returned { integer: status, float: cpu[VectorRegister(0)] })?;
            cpu[Register::RDI] = status;
            cpu.push_return_address(&mut self.process.memory, MAIN_RETURN)?;
        }
        Ok(())
    }

    /// What the bytes at an address decode to.
    pub fn instruction_at(&self, address: u64) -> iced_x86::Instruction {
        read_instruction(self.memory().mapped_from(address).unwrap_or_default(), address)
    }

    /// All of the program's instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = iced_x86::Instruction> {
        self.code.instructions.iter().map(|instruction| self.instruction_at(instruction.address))
    }

    /// Whether a call's return address is still on the stack.
    pub fn is_intact(&self, frame: &Frame) -> bool {
        self.memory().load_u64(frame.slot) == Ok(frame.return_address)
    }

    pub fn status(&self) -> &Status {
        &self.state.status
    }

    /// The number of instructions executed, a library function counting as one.
    pub fn executed(&self) -> u64 {
        self.state.executed
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    /// Of the first function.
    pub fn entry(&self) -> u64 {
        self.entry
    }

    /// The first so far.
    pub fn diversion(&self) -> Option<Diversion> {
        self.state.diversion
    }

    pub fn registers(&self) -> Registers {
        self.state.cpu.registers()
    }

    /// Two numbers and their size in bytes, if the flags are those of comparing them.
    pub fn compared(&self) -> Option<(i64, i64, usize)> {
        self.state.cpu.flags.compared()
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
}

impl Engine for Machine {
    fn run(&mut self, budget: u64) -> &Status {
        self.run(budget)
    }

    fn status(&self) -> &Status {
        self.status()
    }

    fn executed(&self) -> u64 {
        self.executed()
    }

    fn effort(&self) -> u64 {
        self.state.executed + self.state.string_rounds + self.process.library_effort()
    }

    fn process(&self) -> &Process {
        &self.process
    }

    fn process_mut(&mut self) -> &mut Process {
        &mut self.process
    }

    fn address(&self) -> u64 {
        self.state.cpu.rip
    }

    fn depth(&self) -> usize {
        self.frames().len()
    }

    fn address_in_call(&self, call: usize) -> u64 {
        self.frames().get(call + 1).map_or(self.address(), |callee| callee.return_address - 1)
    }

    fn counts(&self) -> Counts {
        self.counts()
    }

    fn execution_counts(&self) -> Vec<(u64, u64)> {
        self.execution_counts().collect()
    }

    fn set_stops(&mut self, stops: Stops) {
        self.code.set_stops(&stops);
        self.process.memory.watch(&stops.writes);
        self.stops = stops;
    }

    fn is_at_stop(&self) -> bool {
        self.stops.apply_to(self)
    }

    fn save(&self) -> SavedState {
        let size = size_of::<State>() + size_of_val(self.frames()) + self.state.profile.size();
        SavedState { state: Box::new(self.state.clone()), size }
    }

    fn load(&mut self, saved: &SavedState) {
        self.state.clone_from(saved.state.downcast_ref().expect("it saved this itself"));
    }
}
