//! The command never harms an input, and leaves whole outputs or none.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use crate::cli::{complaint, folder_with, toyc_in};
use crate::support::{succeed, toyc};

fn project() -> TempDir {
    folder_with(&[
        (
            "main.c",
            "#include <stdio.h>\n#include \"size.inc\"\nint twice(int);\nint main(void) { printf(\"%d\\n\", twice(SIZE)); }\n",
        ),
        ("size.inc", "#define SIZE 21\n"),
        ("twice.c", "int twice(int number) { return 2 * number; }\n"),
        ("bad.c", "int bad(void) { return unknown; }\n"),
        ("code.s", ".include \"part.inc\"\n"),
        ("plain.s", "ret\n"),
        ("part.inc", "ret\n"),
        ("libold.a", "!<arch>\n"),
        ("old", "an earlier result"),
    ])
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
}

#[test]
fn a_command_that_fails_changes_nothing() {
    let folder = project();
    let path = |name| folder.path().join(name);
    symlink("twice.c", path("soft")).unwrap();
    symlink("size.inc", path("twice.o")).unwrap();
    fs::hard_link(path("twice.c"), path("hard")).unwrap();
    let before = contents(folder.path());
    for (command, part) in [
        ("-S twice.c -o soft", "is an input"),
        ("-c soft -x c -o hard", "is an input"),
        ("main.c twice.c -o size.inc", "is an input"),
        ("-c twice.c main.c", "twice.o is an input"),
        ("-S plain.s", "is an input"),
        ("-c code.s -o part.inc", "is an input"),
        ("-E -x c - -o twice.c", "is an input"),
        ("-MM main.c twice.c -MF hard", "is an input"),
        ("main.c twice.c -L. -lold -o libold.a", "is an input"),
        ("opt --passes=ssa main.c -o size.inc", "is an input"),
        ("autopsy main.c -o size.inc", "is an input"),
        ("autopsy main.c --input old -o old", "is an input"),
        ("-o bad.c main.c twice.c", "is a source"),
        ("-c main.c -MD -MF main.o", "written twice"),
        ("-c -MD main.c bad.c", "`unknown`"),
        ("-MD main.c -o old", "main.o: in function"),
        ("-c main.c -MD -MF nowhere/main.d", "cannot write nowhere/main.d"),
    ] {
        let words: Vec<&str> = command.split(' ').collect();
        let message =
            complaint(toyc_in(&folder, &words).stdin(File::open(path("twice.c")).unwrap()));
        assert!(message.contains(part), "{command}: {message}");
        assert!(contents(folder.path()) == before, "{command}");
    }
}

#[test]
fn a_link_or_a_device_is_written_through() {
    let folder = project();
    symlink("old", folder.path().join("link")).unwrap();
    succeed(&mut toyc_in(&folder, &["main.c", "twice.c", "-o", "link"]));
    assert_eq!(succeed(&mut Command::new(folder.path().join("old"))), "42\n");
    let text = succeed(&mut toyc_in(&folder, &["-E", "twice.c", "-o", "/dev/stdout"]));
    assert!(text.contains("2 * number"), "{text}");
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = project();
    fs::write(folder.path().join("bad.status"), "1").unwrap();
    for command in [
        "--help",
        "-S -o - main.c",
        "-S -o /dev/stdout main.c",
        "--print-runtime",
        "run main.c twice.c",
        "opt --passes=ssa main.c",
        "autopsy twice.c",
        "test bad.c --engine=x86",
        "share main.c",
        "completions zsh",
    ] {
        let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        let words: Vec<&str> = command.split(' ').collect();
        let output = toyc_in(&folder, &words).stdout(closed).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{command}");
        assert!(matches!(output.status.code(), Some(0 | 141)), "{command}");
    }
}

#[test]
fn an_interrupt_leaves_no_scratch_files() {
    let (folder, scratch) = (project(), folder_with(&[]));
    // The linker waits for ever at a pipe that no one writes to.
    succeed(Command::new("mkfifo").arg(folder.path().join("pipe.o")));
    let before = fs::read_dir(&folder).unwrap().count();
    let mut command = toyc_in(&folder, &["main.c", "twice.c", "pipe.o"]);
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child = command.env("TMPDIR", scratch.path()).stderr(Stdio::null()).spawn().unwrap();
    let is_ours = |path: &PathBuf| path.is_dir();
    while !contents(scratch.path()).keys().any(is_ours) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    let interrupt = |target: String| {
        Command::new("sh").args(["-c", &format!("kill -s TERM -- {target}")]).output()
    };
    interrupt(child.id().to_string()).unwrap();
    let status = child.wait().unwrap();
    interrupt(format!("-{}", child.id())).unwrap();
    assert_eq!(status.signal(), Some(15));
    assert!(!contents(scratch.path()).keys().any(is_ours));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), before);
}

#[test]
fn make_rebuilds_what_a_header_touches() {
    let folder = project();
    let makefile = "\
CFLAGS = -std=c11 -O2 -g -Wall -Wextra -pedantic -MMD -MP -Wp,-DUNUSED=1 -pthread
LDLIBS = -lm
main: main.o libtwice.a
libtwice.a: twice.o ; $(AR) rc $@ $^
-include main.d twice.d
";
    fs::write(folder.path().join("Makefile"), makefile).unwrap();
    let make = |more: &[&str]| {
        let mut make = Command::new("make");
        make.current_dir(&folder).env_remove("MAKEFLAGS").env("CC", toyc().get_program());
        succeed(make.args(more))
    };
    make(&[]);
    fs::write(folder.path().join("size.inc"), "#define SIZE 4\n").unwrap();
    let again = make(&["--assume-new=size.inc"]);
    assert!(again.contains("main.c") && !again.contains("twice.c"), "{again}");
    assert_eq!(succeed(&mut Command::new(folder.path().join("main"))), "8\n");
}
