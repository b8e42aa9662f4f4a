//! `.s` files on the command line: linked natively, and with C in the emulator.

use std::fs;
use std::process::Command;

use super::listings::{GCC, GCC_OUTPUT};
use crate::support::{succeed, toyc};

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Folder(folder)
    }

    fn run(&self, line: &str) -> String {
        let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
        let mut command = if program == "toyc" { toyc() } else { Command::new(program) };
        succeed(command.args(arguments.split_whitespace()).current_dir(&self.0))
    }
}

#[test]
fn a_listing_links() {
    let folder = Folder::with(&[("listing.s", GCC)]);
    folder.run("toyc listing.s");
    assert_eq!(folder.run("./a.out"), GCC_OUTPUT);
}

const CALLER: &str =
    "#include <stdio.h>\nint answer(void);\nint main() { printf(\"%d\", answer()); }";

#[test]
fn what_only_gnu_as_knows_still_builds() {
    let macros =
        ".macro give value\nmovl $\\value, %eax\nret\n.endm\n.globl answer\nanswer: give 42\n";
    let folder = Folder::with(&[("main.c", CALLER), ("answer.s", macros)]);
    folder.run("toyc -c answer.s");
    for line in ["toyc main.c answer.o", "toyc main.c answer.s"] {
        folder.run(line);
        assert_eq!(folder.run("./a.out"), "42");
    }
}

#[test]
fn clang_s_output_links_and_runs_with_c() {
    let folder =
        Folder::with(&[("main.c", CALLER), ("answer.c", "int answer(void) { return 42; }")]);
    folder.run("clang-19 -S answer.c");
    folder.run("toyc main.c answer.s");
    assert_eq!(folder.run("./a.out"), "42");
    assert_eq!(folder.run("toyc run main.c answer.s"), "42");
}

#[test]
fn the_substituted_calls_do_what_glibc_s_and_libgcc_s_do() {
    let folder = Folder::with(&[("calls.c", include_str!("substituted_calls.c"))]);
    for flags in ["-O0", "-O2 -D_FORTIFY_SOURCE=2"] {
        folder.run(&format!("gcc -w {flags} -S calls.c"));
        folder.run("gcc calls.s -lm");
        assert_eq!(folder.run("toyc run calls.s"), folder.run("./a.out"));
    }
    for overflow in "0123456".chars().map(String::from) {
        let run = toyc()
            .args(["run", "calls.s", "--", &overflow])
            .current_dir(&folder.0)
            .output()
            .unwrap();
        let native =
            Command::new("./a.out").arg(&overflow).current_dir(&folder.0).output().unwrap();
        assert!(
            run.stderr.starts_with(b"*** buffer overflow")
                && run.stderr.starts_with(&native.stderr)
        );
        assert!(run.status.code() == Some(134) && !native.status.success(), "{overflow}");
    }
}

/// The glibc of the tests may be too old to have these.
#[test]
fn c23_reads_binary_numbers() {
    let program = r#"
        int printf(const char *, ...), __isoc23_sscanf(const char *, const char *, ...);
        long __isoc23_strtol(const char *, char **, int), strtol(const char *, char **, int);
        int main() {
            int first, second, third;
            __isoc23_sscanf("0b11 101 017", "%i %b %i", &first, &second, &third);
            printf("%d %d %d %ld %ld", first, second, third, __isoc23_strtol("-0B110", 0, 0), strtol("0b1", 0, 0));
        }"#;
    assert_eq!(Folder::with(&[("main.c", program)]).run("toyc run main.c"), "3 5 15 -6 0");
}
