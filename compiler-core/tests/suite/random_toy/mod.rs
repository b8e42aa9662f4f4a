//! Random Toy programs must do what their twins in C do when gcc builds those.

pub mod generator;

use std::fs;
use std::process::Command;

use crate::support::{seeds, succeed, toyc};

#[test]
fn random_programs_agree_with_their_twins() {
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds(40) {
        let program = generator::generate(seed);
        let path = |extension| folder.path().join(format!("seed{seed}.{extension}"));
        fs::write(path("toy"), program.toy).unwrap();
        fs::write(path("in"), program.input).unwrap();
        fs::write(path("twin"), program.c).unwrap();
        succeed(
            Command::new("gcc")
                .args(["-w", "-fwrapv", "-x", "c"])
                .arg(path("twin"))
                .arg("-o")
                .arg(path("exe")),
        );
        let expected =
            Command::new(path("exe")).stdin(fs::File::open(path("in")).unwrap()).output().unwrap();
        fs::write(path("out"), expected.stdout).unwrap();
        fs::write(path("status"), expected.status.code().unwrap().to_string()).unwrap();
    }
    let runs: [&[&str]; 6] = [
        &["--engine=x86,object"],
        &["--engine=asm", "-O3"],
        &["--engine=x86", "--regs=3"],
        &["--engine=x86", "--regs=8", "-O2"],
        &["--engine=x86", "-O0", "-fregalloc"],
        &["--engine=x86", "-O1", "-fno-regalloc"],
    ];
    for flags in runs {
        let result =
            toyc().arg("test").arg(folder.path()).arg("--verify").args(flags).output().unwrap();
        let report = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
        assert!(result.status.success(), "{flags:?} in {}:\n{report}", folder.keep().display());
    }
}
