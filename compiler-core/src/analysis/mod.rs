//! Facts about a function that passes and targets share. Each is computed on demand, and is stale
//! once the function changes in a way that it depends on.

mod call_graph;
mod dominators;
mod frequency;
mod loops;
mod range;
mod uses;

pub use call_graph::callees_first;
pub use dominators::{Dominators, verify_with_dominance};
pub use frequency::Frequencies;
pub use loops::{Loop, LoopData, Loops};
pub use range::{Range, is_non_negative, range_of};
pub use uses::{Users, use_counts};
