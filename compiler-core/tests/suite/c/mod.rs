//! The C front end, against gcc and against the messages that the fixtures ask for. The programs
//! with expected output under `fixtures/c` are run with all the other fixtures.

mod calling;
mod command;
mod csmith;
mod diagnostics;
mod layout;

mod protector;
mod random;
mod stages;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use toyc::driver::{self, Compilation, Language, Options, Source, Stage};

const TOYC: &str = env!("CARGO_BIN_EXE_toyc");

fn fixture(path: &str) -> PathBuf {
    crate::support::fixtures().join("c").join(path)
}

fn emit(text: &str, stage: Stage, options: &Options) -> Compilation<String> {
    driver::emit(Source { name: "test.c", text, language: Language::C }, stage, options)
}

/// A scratch folder to build in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Folder(folder)
    }

    /// The output of a command that must succeed. Its arguments are separated by spaces.
    #[track_caller]
    fn run(&self, program: &str, arguments: &str) -> String {
        let mut command = Command::new(program);
        let output = command.args(arguments.split_whitespace()).current_dir(&self.0).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{program} {arguments}: {}\n{errors}", output.status);
        String::from_utf8(output.stdout).unwrap()
    }

    /// Builds a program with a compiler, and gives its output.
    #[track_caller]
    fn build_and_run(&self, compiler: &str, arguments: &str) -> String {
        self.run(compiler, &format!("{arguments} -w -o program"));
        self.run("timeout", "20 ./program")
    }
}

/// Points at the first line that differs, which in a generated program names the culprit.
#[track_caller]
fn assert_same_lines(actual: &str, expected: &str, context: &str) {
    for (actual, expected) in actual.lines().zip(expected.lines()) {
        assert_eq!(actual, expected, "{context}");
    }
    assert_eq!(actual.lines().count(), expected.lines().count(), "{context}");
}
