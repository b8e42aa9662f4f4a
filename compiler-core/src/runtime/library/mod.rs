//! The guest's library: Rust functions that the guest calls, each in one step.
//!
//! `table` lists them, and `call` is how an engine calls them. The few that call back into the
//! guest are C, in `sources`. Where C leaves a choice that a program can see, glibc's is taken.

mod calendar;
mod call;
mod clock;
mod conversion;
mod ctype;
mod data;
mod errno;
mod files;
mod fortified;
mod guest;
mod heap;
mod libgcc;
mod locale;
mod math;
mod numbers;
mod printf;
mod program;
mod random;
mod reader;
mod scanf;
mod sources;
mod stdio;
mod string;
mod table;
mod toy;
mod unistd;

use std::cell::Cell;

pub use call::{Arguments, Function, Interrupt, Reply};
pub use data::THREAD_BLOCK;
pub(super) use data::initialize;
pub use sources::{SOURCES, Source, sources_needed};
pub use table::FUNCTIONS;

use super::image::Image;
use super::process::Launch;

/// What the library leaves where nothing may be relied on: no address, and easy to recognize.
pub const RUBBISH: u64 = 0xdead_beef_dead_beef;

/// The library's variables, each one pointer, with their first values.
pub(super) const VARIABLES: [(&str, u64); 3] =
    [("stdin", files::STDIN.0), ("stdout", files::STDOUT.0), ("stderr", files::STDERR.0)];

/// What the library remembers outside guest memory.
#[derive(Clone)]
pub(super) struct LibraryState {
    /// The work done by calls so far, in the time of one instruction.
    effort: Cell<u64>,
    /// The addresses of [`VARIABLES`], which a program may assign to.
    variables: [u64; VARIABLES.len()],
    program_name: Vec<u8>,
    clock: clock::Clock,
    encoding: locale::Encoding,
    files: files::Files,
    heap: heap::Heap,
    random: random::Generators,
}

impl LibraryState {
    pub(super) fn new(image: &Image, launch: &Launch) -> LibraryState {
        let path = launch.arguments.first().map_or(&[][..], Vec::as_slice);
        LibraryState {
            effort: Cell::new(0),
            variables: std::array::from_fn(|index| image.library_variables + 8 * index as u64),
            program_name: path.rsplit(|&byte| byte == b'/').next().unwrap_or(path).to_vec(),
            clock: clock::Clock::new(launch.start_time),
            encoding: locale::Encoding::Ascii,
            files: files::Files::default(),
            heap: heap::Heap::default(),
            random: random::Generators::default(),
        }
    }

    /// The bytes that a copy of this state holds and does not share with `other`.
    pub(super) fn size_beyond(&self, other: &LibraryState) -> usize {
        self.files.size_beyond(&other.files)
    }
}
