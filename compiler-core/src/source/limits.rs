//! The limits that all languages share. `docs/limits.md` lists them with the others.

/// The most source text that one compilation takes, all of its files together.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// A token takes far more memory than its text.
pub const MAX_TOKENS: usize = 1 << 23;

/// How deeply brackets and blocks may nest. Parsers recurse on nesting alone, so this bounds their
/// stack; chains of operators and of `else if` do not count.
pub const MAX_NESTING: usize = 300;

/// The same for operators that wait for their operand: `a + b * -(` has three, in one bracket.
pub const MAX_OPERATOR_NESTING: usize = 800;

/// All kinds together. A browser gives a worker little stack, and no way to ask for more.
const MAX_TOTAL_NESTING: usize = 1100;

/// Bytes of one file's data that are not plain zeros, which take no room. Running a program needs
/// three copies of them.
pub const MAX_STORED_BYTES: u64 = 256 << 20;

/// What a parser counts as it recurses, each kind on its own.
#[derive(Clone, Copy)]
pub enum Nesting {
    Statements,
    /// Those of expressions, declarators, initializers and type definitions.
    Brackets,
    Operators,
}

/// How deep a parser is.
#[derive(Default)]
pub struct Depth([usize; 3]);

impl Depth {
    /// Goes one level in, or gives the message that refuses to.
    pub fn enter(&mut self, nesting: Nesting) -> Result<(), String> {
        let limit = match nesting {
            Nesting::Operators => MAX_OPERATOR_NESTING,
            _ => MAX_NESTING,
        };
        if self.0[nesting as usize] > limit {
            return Err(too_deep(limit));
        }
        if self.0.iter().sum::<usize>() > MAX_TOTAL_NESTING {
            return Err(too_deep(MAX_TOTAL_NESTING));
        }
        self.0[nesting as usize] += 1;
        Ok(())
    }

    pub fn leave(&mut self, nesting: Nesting) {
        self.0[nesting as usize] -= 1;
    }
}

#[cold]
pub fn too_deep(limit: usize) -> String {
    format!("this is nested more than {limit} deep")
}

#[cold]
pub fn too_many_tokens() -> String {
    format!("the program is longer than the limit of {MAX_TOKENS} tokens")
}

#[cold]
pub fn too_much_data() -> String {
    format!(
        "the file's initialized data is larger than the limit of {} MiB",
        MAX_STORED_BYTES >> 20
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_of_nesting_share_one_limit_besides_their_own() {
        let mut depth = Depth::default();
        let mut descend = |nesting, levels| (0..levels).try_for_each(|_| depth.enter(nesting));
        assert_eq!(descend(Nesting::Brackets, MAX_NESTING), Ok(()));
        assert_eq!(descend(Nesting::Operators, MAX_OPERATOR_NESTING), Ok(()));
        assert_eq!(descend(Nesting::Statements, MAX_NESTING), Err(too_deep(MAX_TOTAL_NESTING)));
    }
}
