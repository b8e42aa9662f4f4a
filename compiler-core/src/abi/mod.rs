//! Facts about the target, x86-64 System V, that more than one module needs.

pub mod aggregate;
pub mod object;
pub mod toy_runtime;
