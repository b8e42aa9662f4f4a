//! Facts about the target, x86-64 System V, that more than one module needs.

pub mod aggregate;
pub mod arguments;
pub mod object;
pub mod object_builder;
pub mod prototype;
pub mod toy_runtime;
