//! What a guest program has around it, whatever executes its code: memory, a linker, the console
//! and the C library. Nothing here knows of instructions or registers.

mod console;
mod fault;
mod image;
mod input;
pub mod layout;
pub mod library;
mod link;
mod memory;
mod process;

pub use console::{Console, Output, Stream};
pub use fault::{Fault, FaultKind};
pub use image::{Image, Location, Symbol};
pub use input::Input;
pub use link::{LinkError, link};
pub use memory::{Access, BadAccess, Memory};
pub use process::{Entry, Launch, Process, ProcessSnapshot, StartError, Status};
