//! One moment of a run, as the Run view shows it.
//!
//! | File | Job |
//! |---|---|
//! | `cell` | A value as text, and whether it has changed |
//! | `registers`, `lanes` | Registers and flags; vector registers by their elements |
//! | `stack`, `bare_frame` | Frames with named slots, with the compiler's records and without |
//! | `stack_machine` | The stack machine's calls and operands |
//! | `memory` | Any bytes, and a close look at one value |
//! | `transcript` | The console |

mod bare_frame;
mod cell;
mod lanes;
mod memory;
mod registers;
mod stack;
mod stack_machine;
mod transcript;

pub use cell::{Baseline, Cell, Format, Painter, Place};
pub use lanes::VectorUses;
pub use memory::{CloseUp, MemoryRow};
pub use registers::Processor;
pub use stack::{Role, Site, Slot, StackFrame, StackReader};
pub use transcript::{Passage, Transcript, Voice};
