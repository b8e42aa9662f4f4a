//! What a guest program has around it, whatever executes its code: memory, a linker, the console,
//! the C library and history. Nothing here knows of instructions or registers.

mod console;
mod engine;
mod fault;
mod history;
mod image;
mod input;
mod invocation;
pub mod layout;
pub mod library;
mod link;
mod memory;
mod process;

pub use console::{Console, Output, Stream};
pub use engine::{Counts, Engine, SavedState, Stops};
pub use fault::{Fault, FaultKind};
pub use history::History;
pub use image::{Image, Location, Symbol, import_address};
pub use input::Input;
pub use invocation::{Argument, Block, Invocation, Returned};
pub use link::{LinkError, link};
pub use memory::{Access, BadAccess, Memory};
pub use process::{Entry, Launch, Process, StartError, Status};
