//! The stack machine: a target with no registers and no calling convention. `docs/targets.md`
//! lists its instructions.
//!
//! | File | Job |
//! |---|---|
//! | `code` | The instructions |
//! | `trees`, `generate` | IR into stack code |
//! | `print` | Stack code as text |
//! | `link` | Several files into one program, with addresses |
//! | `machine` | Runs a program: the way in |
//! | `engine` | Counts, stops and saved states, for a debugger |
//! | `step`, `call` | What each instruction does |
//! | `fused`, `fuse`, `fast` | Short runs of instructions as single operations, and their loop |

mod call;
mod code;
mod engine;
mod fast;
mod fuse;
mod fused;
mod generate;
mod link;
mod machine;
mod print;
mod step;
mod trees;

pub use code::{Instruction, Operation, Procedure, Unit};
pub use generate::generate;
pub use link::Program;
pub use machine::{Activation, Machine};
pub use print::listing;
