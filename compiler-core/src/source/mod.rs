//! Source files, positions in them, and the diagnostics that point at those positions.

mod diagnostic;
pub mod limits;
mod map;
mod outline;
mod render;
mod stray;
mod words;

pub use diagnostic::{Diagnostic, Diagnostics, Label, Severity};
pub use limits::{MAX_NESTING, MAX_SOURCE_BYTES};
pub use map::{FileId, Location, SourceFile, SourceMap, SourceTooLarge, Span};
pub use outline::{Lexeme, Outline, OutlineNode, token_table};
pub use stray::{describe_stray_character, describe_unclosed_literal};
pub use words::{closest_name, count};
