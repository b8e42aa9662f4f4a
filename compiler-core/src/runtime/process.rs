//! A running program, less its processor: memory, console, input and the library's state.

use std::sync::Arc;
use std::time::Duration;

use super::console::Console;
use super::fault::{Fault, FaultKind};
use super::image::Image;
use super::input::Input;
use super::invocation::{Invocation, Returned};
use super::layout::{PAGE_SIZE, STACK_END, STACK_SIZE};
use super::library::{self, Interrupt, LibraryState};
use super::memory::{BadAccess, Memory};

pub struct Process {
    pub image: Arc<Image>,
    pub memory: Memory,
    pub console: Console,
    pub input: Input,
    pub(super) library: LibraryState,
    /// The addresses of the [`Invocation`]'s blocks, which ascend.
    pub blocks: Vec<u64>,
    /// What its function has returned.
    pub returned: Option<Returned>,
    is_invoked: bool,
}

/// What the host decides about a run.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// `argv`, the program's name first.
    pub arguments: Vec<Vec<u8>>,
    /// The time at which the program starts, since 1970. From there on the guest's clock follows
    /// the instructions executed, so that a replay sees the same times.
    pub start_time: Duration,
    /// Keep only this many of the last bytes of output. `None` suits a host that drains it.
    pub output_limit: Option<usize>,
    /// Called in place of `main`.
    pub invocation: Option<Invocation>,
}

/// How to call the first function.
pub struct Entry {
    pub address: u64,
    /// The arguments that go in registers, by class.
    pub integers: Vec<u64>,
    pub floats: Vec<u64>,
    /// The stack is free below this address, which is aligned for a call.
    pub stack_pointer: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StartError {
    #[error("the program has no `main` function")]
    NoMain,
    #[error("the program has no code for a function `{0}`")]
    NoFunction(String),
    #[error("the program's arguments are too long")]
    ArgumentsTooLong,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Running,
    /// A read needs more input, or its end. The read has had no effect and will be tried again.
    WaitingForInput,
    Exited(u8),
    Faulted(Fault),
}

impl Status {
    /// The status that a shell reports, once the program has ended.
    pub fn exit_status(&self) -> Option<u8> {
        match self {
            Self::Running | Self::WaitingForInput => None,
            Self::Exited(status) => Some(*status),
            Self::Faulted(fault) => Some(fault.exit_status()),
        }
    }
}

impl Process {
    pub fn start(image: Arc<Image>, launch: &Launch) -> Result<(Process, Entry), StartError> {
        let mut memory = image.load();
        library::initialize(&mut memory);
        let (vector, stack_pointer) = place_arguments(&mut memory, &launch.arguments)?;
        let mut process = Process {
            library: LibraryState::new(&image, launch),
            image,
            memory,
            console: Console::new(launch.output_limit),
            input: Input::default(),
            blocks: Vec::new(),
            returned: None,
            is_invoked: launch.invocation.is_some(),
        };
        if let Some(invocation) = &launch.invocation {
            return process.prepare(invocation, stack_pointer).map(|entry| (process, entry));
        }
        let address = process.image.symbol("main").ok_or(StartError::NoMain)?.address;
        let count = launch.arguments.len() as u64;
        // The null that ends `argv` is also an empty environment.
        let integers = vec![count, vector, vector + 8 * count];
        Ok((process, Entry { address, integers, floats: Vec::new(), stack_pointer }))
    }

    /// The first function has returned. Gives the function to go on in with its result, if any.
    pub fn finish(&mut self, returned: Returned) -> Result<u64, Interrupt> {
        if self.is_invoked {
            self.returned = Some(returned);
            return Err(Interrupt::Exit(0));
        }
        self.exit_hook().ok_or(Interrupt::Exit(returned.integer as u8))
    }

    /// Names the symbol, if what `kind` reports is the use of an undefined one.
    pub fn explain(&self, kind: FaultKind) -> FaultKind {
        if let FaultKind::BadAccess(BadAccess { address, .. }) = kind
            && let Some(name) = self.image.undefined_at(address)
        {
            return FaultKind::UndefinedSymbol(name.to_owned());
        }
        kind
    }

    pub(super) fn surroundings(&self) -> Surroundings {
        Surroundings {
            console: self.console.clone(),
            input_position: self.input.position,
            library: self.library.clone(),
        }
    }

    /// Input that arrived since stays, to be read again.
    pub(super) fn restore(&mut self, surroundings: &Surroundings) {
        self.console.clone_from(&surroundings.console);
        self.input.position = surroundings.input_position;
        self.library.clone_from(&surroundings.library);
        self.returned = None;
    }
}

/// Writes `argv` and its strings at the end of the stack. Returns `argv` and the stack pointer,
/// which is the same for all argument lists that fit in a page.
fn place_arguments(memory: &mut Memory, arguments: &[Vec<u8>]) -> Result<(u64, u64), StartError> {
    let vector_size = 8 * (arguments.len() as u64 + 1);
    let text_size: u64 = arguments.iter().map(|argument| argument.len() as u64 + 1).sum();
    let size = (vector_size + text_size).next_multiple_of(PAGE_SIZE);
    if size > STACK_SIZE / 4 {
        return Err(StartError::ArgumentsTooLong);
    }
    let vector = STACK_END - size;
    let (mut pointers, mut text) = (Vec::new(), Vec::new());
    for argument in arguments {
        pointers.extend((vector + vector_size + text.len() as u64).to_le_bytes());
        text.extend(argument.iter().chain(&[0]));
    }
    let block = [pointers.as_slice(), &[0; 8], &text].concat();
    memory.write(vector, &block).map_err(|_| StartError::ArgumentsTooLong)?;
    // Natively the C runtime's frames lie between, and a small overrun in `main` lands in them.
    Ok((vector, vector - 256))
}

/// A process that has not ended, at one moment, less its memory.
pub(super) struct Surroundings {
    console: Console,
    input_position: usize,
    library: LibraryState,
}

impl Surroundings {
    /// The bytes that it holds and does not share with `other`.
    pub fn size_beyond(&self, other: &Surroundings) -> usize {
        size_of::<Self>() + self.console.size() + self.library.size_beyond(&other.library)
    }
}
