//! Passes on calls.

pub mod base_case;
pub mod inline;
pub mod pure;
mod splice;
pub mod tail;
pub mod unused;
