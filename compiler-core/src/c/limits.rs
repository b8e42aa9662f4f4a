//! How much a translation unit may ask for. Each limit is far above real use, and low enough
//! that reaching it takes well under a second and a gigabyte. `docs/limits.md` lists them.

pub const MAX_INCLUDE_DEPTH: usize = 200;

/// Tokens that one use of a macro may copy, counting those of the macros that it uses.
pub const MAX_TOKENS_PER_EXPANSION: usize = 1 << 21;

/// The same for all uses together.
pub const MAX_EXPANDED_TOKENS: usize = 1 << 24;

/// And the text of those tokens, since one token can be long.
pub const MAX_EXPANDED_BYTES: usize = 128 << 20;

/// Parameters of a macro or a function.
pub const MAX_PARAMETERS: usize = 4096;

/// Bytes in one object. Code reaches its data and its frame by 32-bit offsets.
pub const MAX_OBJECT_BYTES: u64 = (1 << 31) - 1;

/// Bytes in the variables of one function.
pub const MAX_FRAME_BYTES: u64 = 1 << 30;

/// The alignment that a declaration may ask for.
pub const MAX_ALIGNMENT: u64 = 1 << 12;

/// Parts of a type, written out without typedef names.
pub const MAX_TYPE_PARTS: u32 = 1 << 16;

/// Elements that designators such as `[0 ... 9]` may fill, in all.
pub const MAX_RANGE_ELEMENTS: u64 = 1 << 21;
