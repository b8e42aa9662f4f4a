//! The stack machine, LLVM IR, and the IR as input.

mod ir_text;
mod llvm;
mod random_ir;
mod stack_machine;

use toyc::driver::{self, Options, Source, Stage};
use toyc::opt::Level;

use crate::support::{fixtures, messages, product, source, succeed, toyc};

fn options(level: Level) -> Options {
    Options { verify: true, ..Options::at(level) }
}

fn emit(source: Source, stage: Stage, level: Level) -> String {
    product(driver::emit(source, stage, &options(level)))
}

fn check_fixtures(folder: &str, flags: &[&str]) {
    succeed(toyc().arg("test").arg(fixtures().join(folder)).args(flags));
}

#[test]
fn fixtures_run_on_both_targets() {
    for folder in ["toy", "c"] {
        for level in ["-O0", "-O3"] {
            check_fixtures(folder, &["--engine=vm,llvm", level]);
        }
    }
}

#[test]
fn hand_written_ir_runs_at_every_level_in_every_way() {
    check_fixtures("ir", &["--verify", "--engine=x86,object,asm,vm,llvm"]);
    check_fixtures("ir", &["--verify", "--engine=x86", "--regs=3"]);
}
