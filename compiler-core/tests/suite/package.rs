//! The archive of `cargo package` must build without the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::succeed;

#[test]
fn it_has_every_file_that_the_code_includes() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).canonicalize().unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["package", "--list", "--allow-dirty", "--offline"]).current_dir(&root);
    let packed: Vec<PathBuf> = succeed(&mut cargo).lines().map(|name| root.join(name)).collect();
    for name in ["Cargo.lock", "LICENSE", "README.md"] {
        assert!(packed.contains(&root.join(name)), "{name}");
    }
    let mut includes = 0;
    for source in packed.iter().filter(|path| path.extension().is_some_and(|it| it == "rs")) {
        let text = fs::read_to_string(source).unwrap();
        let ways = ["include_str!(", "include_bytes!(", "include!(", "#[path ="];
        for rest in ways.iter().flat_map(|way| text.split(way).skip(1)) {
            // Within `concat!`, this is a folder.
            let name = rest.split('"').nth(1).unwrap();
            let included = source.with_file_name(name).canonicalize().unwrap();
            let is_packed =
                included.starts_with(&root) && packed.iter().any(|it| it.starts_with(&included));
            assert!(is_packed, "{} includes {name}", source.display());
            includes += 1;
        }
    }
    assert!(includes > 0);
}
