//! Source files, positions in them, and the diagnostics that point at those positions.

mod diagnostic;
mod map;
mod outline;
mod render;
mod suggest;

pub use diagnostic::{Diagnostic, Diagnostics, Label, Severity, describe_stray_character};
pub use map::{FileId, Location, SourceFile, SourceMap, SourceTooLarge, Span};
pub use outline::{Lexeme, Outline, OutlineNode, token_table};
pub use suggest::closest_name;

/// The most source text that one compilation takes, all of its files together.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// How deeply brackets, blocks and prefix operators may nest. Parsers recurse on nesting alone,
/// so this bounds their stack; chains of operators and of `else if` do not count.
pub const MAX_NESTING: usize = 300;
