//! Any passes, in any order, keep the behaviour of the fixtures, and the source lines of their code.

use std::path::Path;

use toyc::driver::{self, Language, Options, Source};
use toyc::opt::{Level, PASSES};
use toyc::x86::Region;

use crate::support::{fixtures, programs_in, seeds, small_benchmarks, succeed, toyc};

/// The folders that take a fraction of a second.
const QUICK: &[&str] = &["toy", "ir", "examples"];

/// Runs the programs in the emulator, against their expected output.
fn check(folders: &[impl AsRef<Path>], flags: &[&str]) {
    let folders = folders.iter().map(|folder| fixtures().join(folder));
    succeed(toyc().args(["test", "--engine=x86", "--verify"]).args(flags).args(folders));
}

/// Any subset, with repeats. The level still sets the passes' limits, and the back end's steps.
fn check_in_random_order(folders: &[impl AsRef<Path>], seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let on_ir: Vec<_> = PASSES.iter().filter(|pass| pass.id.works_on_ir()).collect();
    let length = random.usize(1..4 * on_ir.len());
    let order: Vec<_> = (0..length).map(|_| random.choice(&on_ir).unwrap().name).collect();
    let level = format!("-{}", random.choice(Level::ALL).unwrap().name());
    let vectors = if random.bool() { "-mavx2" } else { "-mno-avx2" };
    check(folders, &[&level, vectors, &format!("--passes={}", order.join(","))]);
}

#[test]
fn small_programs_in_random_orders() {
    seeds(20).for_each(|seed| check_in_random_order(QUICK, seed));
}

#[test]
fn c_programs_in_random_orders() {
    seeds(3).for_each(|seed| check_in_random_order(&["c"], !seed));
}

#[test]
fn benchmark_programs_in_random_orders() {
    seeds(2).for_each(|seed| check_in_random_order(&small_benchmarks(), seed << 32));
}

#[test]
fn a_loop_that_ends_in_a_branch_and_a_return_keeps_its_label() {
    let passes = "--passes=fold,rotate,cfg,indvars,dce,partial-unroll,thread";
    check(&["bench/int_matrix_multiply.c"], &["-O3", passes]);
}

#[test]
fn each_pass_switched_off() {
    PASSES.iter().for_each(|pass| check(QUICK, &["-O3", &format!("-fno-{}", pass.name)]));
}

#[test]
fn each_pass_alone() {
    PASSES.iter().for_each(|pass| check(QUICK, &["-O0", &format!("-f{}", pass.name)]));
}

#[test]
fn every_instruction_of_a_body_has_a_source_line() {
    let mut orphans = Vec::new();
    for path in programs_in("") {
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let extension = path.extension().unwrap().to_str().unwrap();
        let source = Source {
            name: "",
            text: &text,
            language: Language::from_extension(extension).unwrap(),
        };
        let Some(code) = driver::compile(source, &Options::at(Level::O3)).product else { continue };
        for function in &code.assembly.functions {
            let lost = function.instructions().filter(|instruction| {
                let span = instruction.origin.span;
                instruction.region == Region::Body && span.start == span.end
            });
            orphans.extend(
                lost.map(|it| {
                    format!("{}: {}: {:?}", path.display(), function.name, it.code.code())
                }),
            );
        }
    }
    assert!(orphans.is_empty(), "{}", orphans.join("\n"));
}
