//! The x86-64 emulator. It takes a linked image's bytes and knows nothing of how they were made.
//!
//! | File | Job |
//! |---|---|
//! | `machine` | Runs a program: the way in |
//! | `decode`, `decode_vector`, `instruction` | Bytes to instructions; the list of what is supported |
//! | `execute`, `execute_vector` | What every instruction does |
//! | `code`, `operation`, `specialize`, `fast` | The common instructions as small operations, and their loop |
//! | `cpu`, `flags`, `integer`, `float`, `packed` | State and arithmetic that both ways of executing share |
//! | `library_call` | System V calls into the guest library |
//! | `counts` | What was executed how often |

#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
pub(crate) mod against_cpu;
mod code;
mod counts;
mod cpu;
mod decode;
mod decode_vector;
mod execute;
mod execute_vector;
mod fast;
mod flags;
mod float;
mod instruction;
mod integer;
mod library_call;
mod machine;
mod operation;
mod packed;
mod specialize;

pub use cpu::{Frame, RBP, REGISTER_NAMES, RSP, Registers};
pub use flags::StatusFlags;
pub use library_call::library_keeps;
pub use machine::{Diversion, Machine};
