//! The guest's address space, the same on every run and every host.
//!
//! Code and statics lie below 2 GB. Everything else lies above 4 GB, where the low 32 bits of an
//! address point at nothing, so that a truncated pointer faults as it does natively.

/// Where `main` returns to. Nothing is mapped here.
pub const MAIN_RETURN: u64 = IMPORTS_START - IMPORT_STRIDE;

/// Addresses that stand for the library's functions, and after them for symbols that nothing
/// defines. Nothing is mapped here either.
pub const IMPORTS_START: u64 = 0x30_0000;
pub const IMPORT_STRIDE: u64 = 16;

/// Code, then constants, then variables.
pub const IMAGE_START: u64 = 0x40_0000;
pub const IMAGE_LIMIT: u64 = 1 << 30;

/// The library's own variables and buffers.
pub const LIBRARY_DATA_START: u64 = 0x2aaa_aaaa_0000;
pub const LIBRARY_DATA_SIZE: u64 = 4 * PAGE_SIZE;

pub const HEAP_START: u64 = 0x5555_8000_0000;
pub const HEAP_LIMIT: u64 = 1 << 30;

pub const STACK_END: u64 = 0x7fff_ffff_f000;
pub const STACK_SIZE: u64 = 8 << 20;
pub const STACK_START: u64 = STACK_END - STACK_SIZE;

/// An access this far below the stack counts as an overflow, not as a wild pointer.
pub const STACK_GUARD_SIZE: u64 = 1 << 36;

pub const PAGE_SIZE: u64 = 4096;
