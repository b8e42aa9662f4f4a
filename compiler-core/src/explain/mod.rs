//! Views of a compilation and of a run for people to read, built from their records alone.

pub mod allocation;
pub mod autopsy;
mod bytes;
mod diff;
mod flags;
mod functions;
mod instruction;
mod line_report;
mod listing;
pub mod passes;
mod problems;
mod remarks;
mod rows;
pub mod run;
mod sections;
mod trail;
pub mod variables;
mod words;

pub use diff::diff;
pub use instruction::{Explanation, WorkedOut, Written, work_out};
pub use line_report::LineReport;
pub use listing::listing_text;
pub use problems::{Problem, problems};
pub use remarks::remarks_text;
pub use rows::{Change, Listing, Row, RowKind, Switches, instruction_span, source_line};
