//! toyc: an optimizing compiler that shows its work.
//!
//! The library does no I/O. Each module imports only from those declared above it here;
//! `docs/architecture.md` is the map.

pub mod source;

pub mod ir;

pub mod abi;

pub mod trace;

pub mod analysis;

pub mod toy;

pub mod c;

pub mod opt;

pub mod x86;

pub mod llvm;

pub mod runtime;

pub mod bytecode;

pub mod emulator;

pub mod explain;

pub mod driver;
