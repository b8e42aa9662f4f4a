//! Facts about the target, x86-64 System V, that more than one module needs.

pub mod aggregate;
pub mod arguments;
pub mod object;
pub mod object_builder;
pub mod prototype;
pub mod toy_runtime;

/// So much below the stack pointer is a function's own, until it makes a call.
pub const RED_ZONE_BYTES: u64 = 128;
/// Where glibc keeps the stack protector's canary, from `fs`.
pub const CANARY_OFFSET: u64 = 0x28;
