//! Imports go one way, as `docs/architecture.md` says.

use std::fs;
use std::path::Path;

const FRONT_ENDS_AND_TARGETS: [&str; 5] = ["toy", "c", "x86", "llvm", "bytecode"];

/// The modules that may import only these, although others stand above them.
const NARROWER: [(&str, &[&str]); 2] =
    [("runtime", &["ir", "abi"]), ("emulator", &["abi", "runtime"])];

#[test]
fn a_module_imports_only_from_those_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = fs::read_to_string(root.join("lib.rs")).unwrap();
    let layers: Vec<&str> =
        library.lines().filter_map(|it| it.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    let mut imports = 0;
    for (rank, &layer) in layers.iter().enumerate() {
        for entry in walkdir::WalkDir::new(root.join(layer)).into_iter().map(Result::unwrap) {
            if entry.path().extension().is_none_or(|it| it != "rs") {
                continue;
            }
            let text = fs::read_to_string(entry.path()).unwrap();
            // A unit test may make its input with whatever it likes.
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            for used in imported_by(code).filter(|&used| used != layer && layers.contains(&used)) {
                let is_allowed = layers[..rank].contains(&used) && !are_kept_apart(layer, used);
                assert!(is_allowed, "{} imports `{used}`", entry.path().display());
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}

fn are_kept_apart(layer: &str, used: &str) -> bool {
    [layer, used].iter().all(|it| FRONT_ENDS_AND_TARGETS.contains(it))
        || NARROWER.iter().any(|(name, allowed)| *name == layer && !allowed.contains(&used))
}

/// The first word of each path from `crate`, and all words of a `crate::{…}`.
fn imported_by(code: &str) -> impl Iterator<Item = &str> {
    code.split("crate::").skip(1).flat_map(|path| {
        let count = if path.starts_with('{') { usize::MAX } else { 1 };
        let statement = path.split(';').next().unwrap();
        statement.split(|it: char| !it.is_alphanumeric() && it != '_').take(count)
    })
}
