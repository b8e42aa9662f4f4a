//! Passes that get values out of memory.

pub mod dead_stores;
pub mod loads;
pub mod sroa;
pub mod unpack;
