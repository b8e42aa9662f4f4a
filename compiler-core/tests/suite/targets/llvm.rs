//! What our LLVM IR says must survive clang's optimizer.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use toyc::driver::{self, Language, Stage, TOY_RUNTIME};
use toyc::opt::Level;

use super::{emit, options, source};
use crate::support::{fixtures, programs_in, succeed, toyc};

/// Builds a program as the manual says, and gives its stdout and status.
fn run_optimized(folder: &Path, program: &Path) -> (String, Option<i32>) {
    succeed(toyc().current_dir(folder).args(["-S", "-emit-llvm", "-o", "prog.ll"]).arg(program));
    let mut clang = Command::new("clang-19");
    succeed(clang.current_dir(folder).args(["-O2", "prog.ll", "runtime.o", "-lm", "-o", "prog"]));
    let mut command = Command::new(folder.join("prog"));
    if let Ok(input) = File::open(program.with_extension("in")) {
        command.stdin(input);
    }
    let output = command.output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), output.status.code())
}

#[test]
fn faults_wrapping_and_names_survive_clangs_optimizer() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("runtime.c"), TOY_RUNTIME).unwrap();
    succeed(Command::new("clang-19").current_dir(&folder).args(["-c", "runtime.c"]));
    let mut programs = programs_in("toy/faults");
    programs
        .retain(|path| fs::read_to_string(path.with_extension("status")).unwrap().trim() == "136");
    assert!(programs.len() > 3);
    programs.extend(programs_in("ir"));
    programs.push(fixtures().join("toy/library_names.toy"));
    for program in programs {
        let read = |extension| fs::read_to_string(program.with_extension(extension));
        let status = read("status").map_or(0, |status| status.trim().parse().unwrap());
        let expected = (read("out").unwrap(), Some(status));
        assert_eq!(run_optimized(folder.path(), &program), expected, "{}", program.display());
    }
}

#[test]
fn values_keep_their_source_names_and_lines() {
    let text = "fun sum(n) {\n  total = 0;\n  while (n > 0) {\n    total = total + n;\n    n = n - 1;\n  }\n  return total;\n}\nprint(sum(input()));";
    let compilation = driver::llvm_listing(source(Language::Toy, text), &options(Level::Og));
    let lines = compilation.product.unwrap().lines;
    let addition =
        lines.iter().find(|line| line.text == "  %total.3 = add i64 %total.2, %n.2").unwrap();
    assert_eq!(compilation.sources.line(addition.origin.unwrap().span), 4);
    assert_eq!(addition.function.as_deref(), Some("sum"));
}

#[test]
fn c_keeps_its_abi_and_its_promises() {
    let text = "#include <setjmp.h>\nstruct big { long a[3]; }; struct two { long a; double b; };\n\
                struct two f(struct big big, ...); jmp_buf back;\n\
                int g(struct big *p, int n) { if (setjmp(back)) return n + 1; return f(*p, 1.5).a; }";
    let text = emit(source(Language::C, text), Stage::Llvm, Level::O0);
    for part in [
        "declare { i64, double } @f(ptr byval([24 x i8]) align 8, ...)",
        "returns_twice",
        "add nsw i32",
    ] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
