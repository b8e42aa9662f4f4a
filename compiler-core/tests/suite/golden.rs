//! Runs the fixtures through `toyc test`: every level, in the emulator and natively from both the
//! object and the assembly, with the IR verifier and the allocation checker on.

use crate::support::{fixtures, small_benchmarks, succeed, toyc};

const X86: &str = "--engine=x86,object,asm";

fn check(folder: &str, flags: &[&str]) {
    succeed(toyc().arg("test").arg(fixtures().join(folder)).arg("--verify").args(flags));
}

#[test]
fn toy_at_every_level() {
    check("toy", &[X86]);
}

#[test]
fn toy_with_three_registers() {
    check("toy", &[X86, "--regs=3", "-masm=intel", "-fverbose-asm"]);
}

#[test]
fn toy_with_the_allocators_exchanged() {
    check("toy", &[X86, "-O0", "-fregalloc"]);
    check("toy", &[X86, "-O1", "-fno-regalloc"]);
}

#[test]
fn the_examples_of_the_page() {
    check("examples", &["--engine=x86,object"]);
}

#[test]
fn toy_benchmarks_at_o1() {
    for name in ["collatz_chain", "fibonacci", "gcd_sum", "prime_count"] {
        check(&format!("bench/{name}.toy"), &["--engine=object", "-O1"]);
    }
}

#[test]
fn c_at_every_level() {
    check("c", &["--engine=x86,object"]);
    check("c", &["--engine=asm", "-O2", "-masm=intel"]);
}

#[test]
fn c_with_the_allocators_pressed() {
    check("c", &["--engine=x86", "-O2", "--regs=3"]);
    check("c", &["--engine=x86", "-O0", "-fregalloc"]);
    check("c", &["--engine=x86", "-O3", "-fno-regalloc"]);
}

#[test]
fn c_benchmarks_at_their_smallest() {
    succeed(toyc().args(["test", "--verify", "--engine=x86,object"]).args(small_benchmarks()));
}
