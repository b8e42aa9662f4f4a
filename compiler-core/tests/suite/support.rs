//! What the integration tests share.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use toyc::driver::{Compilation, Document, Language, Source};

pub fn toyc() -> Command {
    Command::new(env!("CARGO_BIN_EXE_toyc"))
}

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures")
}

/// The programs to compile below a folder of `fixtures/`.
pub fn programs_in(folder: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(fixtures().join(folder)).sort_by_file_name().into_iter();
    let is_program = |path: &PathBuf| {
        let language = path.extension().and_then(|it| Language::from_extension(it.to_str()?));
        language.is_some_and(|it| it != Language::Assembly)
    };
    entries.map(|entry| entry.unwrap().into_path()).filter(is_program).collect()
}

/// The benchmark programs that have a size for the emulator. The Toy ones and their twins have none.
pub fn small_benchmarks() -> Vec<PathBuf> {
    let has_small_size = |program: &PathBuf| program.with_extension("small.out").exists();
    programs_in("bench").into_iter().filter(has_small_size).collect()
}

/// Runs a command that must succeed, and gives its stdout.
pub fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    assert!(status.success(), "{command:?} failed:\n{stdout}{stderr}");
    stdout.into_owned()
}

pub fn source(language: Language, text: &str) -> Source<'_> {
    Source { name: "test", text, language }
}

pub fn toy(text: &str) -> Document {
    Document { language: Language::Toy, text: text.to_owned() }
}

pub fn c(text: &str) -> Document {
    Document { language: Language::C, text: text.to_owned() }
}

pub fn messages<T>(compilation: &Compilation<T>) -> String {
    compilation.diagnostics.render(&compilation.sources, false)
}

/// Of a compilation that must succeed.
#[track_caller]
pub fn product<T>(compilation: Compilation<T>) -> T {
    let messages = messages(&compilation);
    compilation.product.expect(&messages)
}

/// The seeds of a random test. `TOYC_SEEDS=1000..2000` runs others, and more.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("TOYC_SEEDS") else { return 0..count };
    let (first, end) = range.split_once("..").expect("TOYC_SEEDS is a range");
    first.parse().unwrap()..end.parse().unwrap()
}

pub fn pick(rng: &mut fastrand::Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

/// Each C program, named by its seed, must print what gcc's build does, with each set of flags.
pub fn agree_with_gcc(programs: impl Iterator<Item = (u64, String)>, runs: &[&[&str]]) {
    let folder = tempfile::tempdir().unwrap();
    for (seed, text) in programs {
        let path = |extension| folder.path().join(format!("seed{seed}.{extension}"));
        std::fs::write(path("c"), text).unwrap();
        succeed(Command::new("gcc").arg("-w").arg(path("c")).arg("-o").arg(path("exe")));
        std::fs::write(path("out"), succeed(&mut Command::new(path("exe")))).unwrap();
    }
    for &flags in runs {
        let result =
            toyc().arg("test").arg(folder.path()).arg("--verify").args(flags).output().unwrap();
        let report = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
        assert!(result.status.success(), "{flags:?} in {}:\n{report}", folder.keep().display());
    }
}
