//! The command as its manual describes it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::support::{succeed, toyc};

const SQUARE: &str = "fun square(side) {\n    return side * side;\n}\nprint(square(7));\n";

pub fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

pub fn toyc_in(folder: &TempDir, arguments: &[&str]) -> Command {
    let mut command = toyc();
    command.current_dir(folder).args(arguments);
    command
}

/// The stderr of a command that must exit with 1.
pub fn complaint(command: &mut Command) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    assert_eq!(status.code(), Some(1), "{command:?}");
    String::from_utf8(stderr).unwrap()
}

fn run(program: &Path) -> String {
    succeed(&mut Command::new(program))
}

#[test]
fn links_a_program_whatever_its_path() {
    let folder = folder_with(&[("-é my prog.toy", SQUARE)]);
    succeed(&mut toyc_in(
        &folder,
        &["./-é my prog.toy", "-O", "-Wall", "-std=c99", "-fPIC", "-o", "-my prog"],
    ));
    assert_eq!(run(&folder.path().join("-my prog")), "49\n");
}

#[test]
fn links_by_hand() {
    let folder = folder_with(&[("prog.toy", SQUARE)]);
    succeed(&mut toyc_in(&folder, &["prog.toy", "--emit-s", "-o", "prog.s"]));
    fs::write(folder.path().join("runtime.c"), succeed(toyc().arg("--print-runtime"))).unwrap();
    succeed(Command::new("gcc").current_dir(&folder).args([
        "-Wall",
        "-Wextra",
        "-Werror",
        "prog.s",
        "runtime.c",
    ]));
    assert_eq!(run(&folder.path().join("a.out")), "49\n");
}

#[test]
fn links_an_object_made_earlier() {
    let folder = folder_with(&[("prog.toy", SQUARE)]);
    succeed(&mut toyc_in(&folder, &["-c", "prog.toy"]));
    succeed(&mut toyc_in(&folder, &["prog.o", "-o", "prog"]));
    assert_eq!(run(&folder.path().join("prog")), "49\n");
}

#[test]
fn links_code_with_absolute_addresses() {
    let code = ".globl main\nmain: movl $main, %eax\nxorl %eax, %eax\nret\n";
    let folder = folder_with(&[("prog.s", code)]);
    succeed(&mut toyc_in(&folder, &["-no-pie", "prog.s"]));
    assert_eq!(run(&folder.path().join("a.out")), "");
}

#[test]
fn without_gcc_only_linking_fails() {
    let folder = folder_with(&[("prog.toy", SQUARE), ("prog.out", "49\n")]);
    let without_gcc = |arguments| {
        let mut command = toyc_in(&folder, arguments);
        command.env("PATH", "");
        command
    };
    assert!(complaint(&mut without_gcc(&["prog.toy"])).contains("linking needs gcc"));
    assert_eq!(succeed(&mut without_gcc(&["run", "prog.toy"])), "49\n");
    assert!(succeed(&mut without_gcc(&["test", "."])).ends_with("1 passed, 0 failed\n"));
    succeed(&mut without_gcc(&["-c", "prog.toy"]));
}

#[test]
fn emits_each_stage() {
    let folder = folder_with(&[("prog.toy", SQUARE)]);
    for (stage, part) in [
        ("tokens", "2:17    symbol   *\n"),
        ("ast", "fun square(side: int) -> int\n  return\n    * : int\n      side : int\n"),
        ("tac", "t1 = side * side\n"),
        ("ssa", "t1 = side.1 * side.1\n"),
        ("cfg", "digraph"),
        ("listing", "0  55  "),
        ("listing", "R_X86_64_PLT32 print_int-4\n"),
    ] {
        let text = succeed(&mut toyc_in(&folder, &["prog.toy", "--emit", stage]));
        assert!(text.contains(part), "{stage}:\n{text}");
    }
    let verbose = succeed(&mut toyc_in(&folder, &["-S", "-o", "-", "-fverbose-asm", "prog.toy"]));
    assert!(
        verbose.contains("# 2: return side * side;\n") && verbose.contains("# side\n"),
        "{verbose}"
    );
}

#[test]
fn an_error_gives_its_place_and_no_output() {
    let folder = folder_with(&[("bad.toy", "x = 1;\nprint(y);\n")]);
    let message = complaint(&mut toyc_in(&folder, &["-c", "bad.toy"]));
    assert!(message.contains("bad.toy:2:7") && message.contains("print(y);"), "{message}");
    assert!(!folder.path().join("bad.o").exists());
}

#[test]
fn refuses_what_would_lose_work_or_mislead() {
    let folder = folder_with(&[("prog.toy", SQUARE), ("notes.txt", "")]);
    for (arguments, part) in [
        (&["prog.toy", "-o", "./prog.toy"][..], "is an input"),
        (&["-S", "prog.toy", "-o", "prog.toy"], "is an input"),
        (&["prog.toy", "-fno-peephol"], "did you mean `-fno-peephole`?"),
        (&["prog.toy", "--regs=2"], "from 3 to 15"),
        (&["prog.toy", "-m32"], "unknown option `-m32`"),
        (&["notes.txt"], "cannot tell the language"),
        (&["rnu", "prog.toy"], "did you mean `run`?"),
        (&["-O2", "run", "prog.toy"], "a command goes before the options"),
        (&["run", "prog.toy", "5"], "arguments go after `--`"),
        (&["-c", "first.c", "second.c"], "cannot read second.c"),
        (&["missing.toy"], "cannot read missing.toy"),
    ] {
        let message = complaint(&mut toyc_in(&folder, arguments));
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(fs::read_to_string(folder.path().join("prog.toy")).unwrap(), SQUARE);
}

#[test]
fn takes_a_flag_of_cc_as_a_whole_and_a_value_as_it_is() {
    let folder = folder_with(&[("prog.c", "int size = SIZE;")]);
    let refusal = toyc_in(&folder, &["-shared", "prog.c"]).output().unwrap().stderr;
    assert!(String::from_utf8(refusal).unwrap().contains("unknown option `-shared`"));
    succeed(&mut toyc_in(&folder, &["-fsyntax-only", "-Wp,-DSIZE=1", "prog.c"]));
    succeed(&mut toyc_in(&folder, &["-S", "-D", "SIZE=1", "-U", "OTHER", "prog.c", "-o", "-pipe"]));
    let names = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name != "prog.c").collect::<Vec<_>>(), ["-pipe"]);
}

#[test]
fn reads_utf16_from_stdin() {
    let folder = folder_with(&[]);
    let bytes: Vec<u8> =
        format!("\u{FEFF}{SQUARE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("source"), bytes).unwrap();
    let stdin = fs::File::open(folder.path().join("source")).unwrap();
    assert_eq!(succeed(toyc().args(["run", "-x", "toy", "-"]).stdin(stdin)), "49\n");
}

#[test]
fn a_fault_names_its_line() {
    let folder = folder_with(&[("prog.toy", "print(1);\nzero = 0;\nprint(1 / zero);\n")]);
    let Output { status, stdout, stderr } =
        toyc_in(&folder, &["run", "-O1", "prog.toy"]).output().unwrap();
    assert_eq!((status.code(), &stdout[..]), (Some(136), &b"1\n"[..]));
    assert_eq!(String::from_utf8(stderr).unwrap(), "prog.toy:3:7: error: division by zero\n");
}

#[test]
fn the_golden_runner_shows_each_failure() {
    let folder = folder_with(&[
        ("good.toy", SQUARE),
        ("good.out", "\u{FEFF}49\r\n"),
        ("output.toy", SQUARE),
        ("output.out", "50\n"),
        ("status.toy", "exit(3)"),
        ("status.out", ""),
        ("endless.toy", "while (true) { print(1); }"),
        ("endless.out", ""),
    ]);
    let arguments = ["test", ".", "-O1", "--timeout=1", "--engine=x86,object"];
    let Output { status, stdout, .. } = toyc_in(&folder, &arguments).output().unwrap();
    let report = String::from_utf8(stdout).unwrap();
    assert_eq!(status.code(), Some(1));
    for part in [
        "ok   ./good.toy",
        "FAIL ./output.toy",
        "-50\n    +49\n",
        "exit status 3, expected 0",
        "ran too long",
    ] {
        assert!(report.contains(part), "{part} in\n{report}");
    }
    assert!(report.ends_with("1 passed, 3 failed\n"), "{report}");
}

#[test]
fn a_trace_and_a_profile_agree_with_the_counts_of_a_call() {
    let folder = folder_with(&[("prog.toy", SQUARE)]);
    for engine in ["--engine=x86", "--engine=vm"] {
        let report = |flag| {
            let arguments = ["run", "prog.toy", "--call", "square(9)", engine, flag];
            let Output { stdout, stderr, .. } = toyc_in(&folder, &arguments).output().unwrap();
            assert_eq!(stdout, b"returned 81\n");
            String::from_utf8(stderr).unwrap()
        };
        let number = |text: &str, index| -> usize {
            text.split_whitespace().nth(index).unwrap().parse().unwrap()
        };
        let (executed, trace) = (number(&report("--stats"), 1), report("--trace"));
        assert_eq!(trace.lines().count(), executed);
        assert!(trace.contains("rax=0x51") || trace.contains("[81]"), "{trace}");
        assert_eq!(report("--profile").lines().map(|it| number(it, 0)).sum::<usize>(), executed);
    }
}

#[test]
fn bash_completes_a_subcommand() {
    let script = succeed(toyc().args(["completions", "bash"]));
    let asking = "COMP_WORDS=(toyc sh); COMP_CWORD=1; _toyc toyc sh toyc; echo ${COMPREPLY[@]}";
    let shell = format!("{script}\n{asking}");
    assert_eq!(succeed(std::process::Command::new("bash").args(["-c", &shell])), "share\n");
}
