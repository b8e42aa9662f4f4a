//! Where an instruction comes from: its source text, the calls that it was inlined through, and
//! which runs of that text it stands for.

use std::num::NonZeroU8;

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use super::Symbol;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub span: Span,
    /// The innermost call that it was inlined through.
    pub inlined: PackedOption<InlinedCall>,
    pub share: Share,
}

/// Which runs of its source an instruction stands for, once passes have made several copies of it.
/// What is found out about one copy need not hold for the source. The default is all runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    /// One round of an unrolled loop, counted from 1.
    pub round: Option<NonZeroU8>,
    /// The first run of a loop's test, which rotation has put in front of the loop.
    pub is_first_test: bool,
    /// The runs that come by some of the paths.
    pub is_some_paths: bool,
    /// The rounds that a faster loop ahead of this one leaves.
    pub is_leftover: bool,
    /// All rounds of a loop, done once before it, when the variables in it do not exist yet.
    pub is_early: bool,
}

impl Origin {
    pub fn early(self) -> Origin {
        Origin { share: Share { is_early: true, ..self.share }, ..self }
    }
}

impl From<Span> for Origin {
    fn from(span: Span) -> Self {
        Origin { span, inlined: None.into(), share: Share::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InlinedCall(u32);
entity_impl!(InlinedCall, "inlined");

#[derive(Clone, Debug)]
pub struct InlinedCallData {
    pub callee: String,
    pub symbol: Symbol,
    /// The origin of the call, which continues the chain.
    pub call: Origin,
}
