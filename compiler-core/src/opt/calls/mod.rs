//! Passes on calls.

pub mod inline;
pub mod pure;
mod splice;
pub mod tail;
pub mod unused;
