//! The part of the library that calls back into the guest, and is therefore C. Whoever links a
//! program compiles the files that it needs.

use std::borrow::Borrow;

use crate::abi::object::Object;

pub struct Source {
    pub name: &'static str,
    pub text: &'static str,
    /// The standard functions that it defines.
    pub functions: &'static [&'static str],
}

macro_rules! source {
    ($name:literal: $($function:literal),*) => {
        Source { name: $name, text: include_str!(concat!("c/", $name)), functions: &[$($function),*] }
    };
}

/// None of them needs another.
pub static SOURCES: &[Source] = &[
    source!("atexit.c": "atexit"),
    source!("bsearch.c": "bsearch"),
    source!("qsort.c": "qsort"),
    source!("quick_exit.c": "at_quick_exit", "quick_exit"),
    source!("signal.c": "raise", "signal"),
];

/// Functions in the sources that `exit` and `abort` go on to, if they were linked.
pub(super) const EXIT_HOOK: &str = "__exit_with_handlers";
pub(super) const ABORT_HOOK: &str = "__abort_with_handler";

/// The sources whose functions `objects` use and do not define themselves.
pub fn sources_needed(objects: &[impl Borrow<Object>]) -> impl Iterator<Item = &'static Source> {
    SOURCES.iter().filter(|source| {
        let symbols = objects.iter().flat_map(|object| &object.borrow().symbols);
        let mut mentions = symbols
            .filter(|symbol| symbol.global && source.functions.contains(&symbol.name.as_str()))
            .peekable();
        mentions.peek().is_some() && mentions.all(|symbol| symbol.definition.is_none())
    })
}
