//! Facts about a function that passes and targets share. Each is computed on demand, and is stale
//! once the function changes in a way that it depends on.

mod affine;
mod alias;
mod bits;
mod call_graph;
mod conditions;
mod dominators;
mod frequency;
mod induction;
mod interval;
mod loops;
mod range;
mod summaries;
mod uses;

pub use affine::Affine;
pub use alias::{Aliases, Anchor, Location, Overlap, Source, escaping_objects};
pub use bits::Bits;
pub use call_graph::callees_first;
pub use conditions::{Comparison, taken_successor};
pub use dominators::{Dominators, verify_with_dominance};
pub use frequency::Frequencies;
pub use induction::{Counted, Exit, Induction, Nest, Shape};
pub use interval::Interval;
pub use loops::{Loop, LoopData, Loops};
pub use range::{Range, deep_range_of, is_non_negative, range_if_wrapping, range_of};
pub use summaries::{Behaviour, Summaries, Summary, symbols_named_in};
pub use uses::{Users, use_counts};
