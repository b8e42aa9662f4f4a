//! `docs/c-library.md` lists exactly the functions that there are. What they do is tested by the
//! programs in `fixtures/c/library`.

use std::collections::BTreeSet;

use toyc::abi::toy_runtime;
use toyc::runtime::library::{FUNCTIONS, SOURCES};

use crate::headers::{headers, prototypes};

fn is_public(name: &&str) -> bool {
    !name.starts_with("__") && !toy_runtime::SYMBOLS.contains(name)
}

fn implemented() -> BTreeSet<&'static str> {
    let in_c = SOURCES.iter().flat_map(|source| source.functions).copied();
    let names: Vec<&str> = FUNCTIONS.iter().map(|function| function.name).chain(in_c).collect();
    let distinct = BTreeSet::from_iter(names.iter().copied());
    assert_eq!(distinct.len(), names.len(), "a name is listed twice");
    distinct.into_iter().filter(is_public).collect()
}

/// The names in backquotes under a heading.
fn documented(heading: &str) -> BTreeSet<&'static str> {
    let mut sections = include_str!("../../../docs/c-library.md").split("\n## ");
    let section = sections.find(|section| section.starts_with(heading)).unwrap();
    section.split('`').skip(1).step_by(2).collect()
}

#[test]
fn the_manual_lists_the_functions_in_the_emulator() {
    assert_eq!(documented("Functions"), implemented());
}

#[test]
fn the_manual_lists_the_declared_functions_that_the_emulator_lacks() {
    let text: String = headers().into_iter().map(|(_, text)| text).collect();
    let declared = prototypes(&text).filter(|(_, line)| !line.contains("long double"));
    let declared: BTreeSet<&str> = declared.map(|(name, _)| name).filter(is_public).collect();
    assert!(implemented().is_subset(&declared));
    assert_eq!(documented("Native only"), &declared - &implemented());
}
