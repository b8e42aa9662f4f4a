//! A running program, less its processor: memory, console, input and the library's state.

use std::sync::Arc;
use std::time::Duration;

use super::console::Console;
use super::fault::{Fault, FaultKind};
use super::image::Image;
use super::input::Input;
use super::layout::{PAGE_SIZE, STACK_END, STACK_SIZE};
use super::library::{self, LibraryState};
use super::memory::{BadAccess, Memory, MemorySnapshot};

pub struct Process {
    pub image: Arc<Image>,
    pub memory: Memory,
    pub console: Console,
    pub input: Input,
    pub(super) library: LibraryState,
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
}

/// How to call `main`.
pub struct Entry {
    pub address: u64,
    /// `argc`, `argv` and `envp`.
    pub arguments: [u64; 3],
    /// The stack is free below this address, which is aligned for a call.
    pub stack_pointer: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StartError {
    #[error("the program has no `main` function")]
    NoMain,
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
        let address = image.symbol("main").ok_or(StartError::NoMain)?.address;
        let mut memory = image.load();
        library::initialize(&mut memory);
        let (vector, stack_pointer) = place_arguments(&mut memory, &launch.arguments)?;
        let count = launch.arguments.len() as u64;
        // The null that ends `argv` is also an empty environment.
        let arguments = [count, vector, vector + 8 * count];
        let library = LibraryState::new(&image, launch);
        let console = Console::new(launch.output_limit);
        let process = Process { image, memory, console, input: Input::default(), library };
        Ok((process, Entry { address, arguments, stack_pointer }))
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

    pub fn snapshot(&mut self) -> ProcessSnapshot {
        ProcessSnapshot {
            memory: self.memory.snapshot(),
            console: self.console.clone(),
            input_position: self.input.position,
            library: self.library.clone(),
        }
    }

    /// Input that arrived after the snapshot stays, to be read again.
    pub fn restore(&mut self, snapshot: &ProcessSnapshot) {
        self.memory.restore(&snapshot.memory);
        self.console.clone_from(&snapshot.console);
        self.input.position = snapshot.input_position;
        self.library.clone_from(&snapshot.library);
    }

    /// An upper bound on the memory that a snapshot would hold if it were the only one.
    pub fn snapshot_size(&self) -> usize {
        self.memory.snapshot_size()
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

pub struct ProcessSnapshot {
    memory: Arc<MemorySnapshot>,
    console: Console,
    input_position: usize,
    library: LibraryState,
}

impl ProcessSnapshot {
    /// The bytes that this snapshot holds and does not share with `other`.
    pub fn size_beyond(&self, other: &ProcessSnapshot) -> usize {
        self.memory.size_beyond(&other.memory)
            + self.console.size()
            + self.library.size_beyond(&other.library)
    }
}
