//! Views of a compilation for people to read, built from its records alone.

mod listing;
mod remarks;

pub use listing::listing_text;
pub use remarks::remarks_text;
