//! Random programs from Csmith print the same checksum as gcc's build of them.

use super::{Folder, TOYC};

/// Where Debian's libcsmith-dev puts the headers that the programs include.
const HEADERS: &str = "-I/usr/include/csmith";

/// Some seeds give programs that run for ever; these end at once.
const SEEDS: [u32; 4] = [1, 3, 5, 8];

#[test]
fn checksums_match_gcc() {
    let folder = Folder::with(&[]);
    for seed in SEEDS {
        folder.run("csmith", &format!("--seed {seed} --output random.c"));
        let expected = folder.build_and_run("gcc", &format!("{HEADERS} random.c"));
        assert!(expected.starts_with("checksum"));
        for level in ["-O0", "-O1", "-O2", "-O3", "-Os"] {
            let actual =
                folder.build_and_run(TOYC, &format!("{level} --verify {HEADERS} random.c"));
            assert_eq!(actual, expected, "seed {seed} at {level}");
        }
    }
}
