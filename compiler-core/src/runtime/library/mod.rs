//! The guest's library: Rust functions that the guest calls, each in one step.
//!
//! `table` lists them, and `call` is how an engine calls them.

mod call;
mod table;
mod toy;

pub use call::{Arguments, Function, Interrupt, Reply};
pub use table::FUNCTIONS;

use super::image::Image;
use super::process::Launch;

/// The library's variables, each one pointer, with their first values.
pub(super) const VARIABLES: [(&str, u64); 0] = [];

#[derive(Clone)]
pub(super) struct LibraryState {
    /// The work done by calls so far, in the time of one instruction.
    effort: u64,
}

impl LibraryState {
    pub(super) fn new(_: &Image, _: &Launch) -> LibraryState {
        LibraryState { effort: 0 }
    }
}
