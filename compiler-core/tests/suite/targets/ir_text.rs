//! The IR's text form reads back, and faulty text gets a message and never a panic.

use std::fs;

use toyc::driver::{self, Language, Stage};
use toyc::opt::Level;

use super::{emit, messages, options, source};
use crate::support::{fixtures, programs_in, seeds, succeed, toyc};

#[test]
fn every_fixture_reads_back_and_runs_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let mut count = 0;
    for program in programs_in("") {
        for flags in [["-O0", "--emit=tac"], ["-O3", "--emit=ssa"]] {
            let output = toyc().args(flags).arg(&program).output().unwrap();
            if !output.status.success() {
                continue;
            }
            let text = String::from_utf8(output.stdout).unwrap();
            let again = emit(source(Language::Ir, &text), Stage::Tac, Level::O0);
            let difference =
                text.lines().zip(again.lines()).find(|(first, second)| first != second);
            assert_eq!((difference, text.len()), (None, again.len()), "{}", program.display());
            count += 1;
            if program.starts_with(fixtures().join("bench")) {
                continue;
            }
            let copy =
                folder.path().join(format!("{count}-{}", program.file_name().unwrap().display()));
            fs::write(copy.with_extension("ir"), text).unwrap();
            for extension in ["in", "args", "out", "status"] {
                if let Ok(bytes) = fs::read(program.with_extension(extension)) {
                    fs::write(copy.with_extension(extension), bytes).unwrap();
                }
            }
        }
    }
    assert!(count > 100);
    succeed(toyc().args(["test", "--engine=x86", "-O0"]).arg(folder.path()));
}

#[test]
fn a_teachers_names_and_labels_are_kept() {
    let text = "\u{feff}function f(größe) {\r\nB1: t1 = größe\r\n\tt1 = t1 + 1 // again\r\n  if t1 < 9 goto B1\r\nL0: return t1 }";
    let expected = "function f(größe) {\nL1:\n    goto B1\nB1:\n    t1 = größe\n    t1 = t1 + 1\n    t2 = t1 < 9\n    \
                    if t2 goto B1 else L0\nL0:\n    return t1\n}\n";
    assert_eq!(emit(source(Language::Ir, text), Stage::Tac, Level::O0), expected);
}

#[test]
fn faulty_text_is_refused_at_its_place() {
    for (body, column, words) in [
        ("x = y + 1", 5, "`y` is never assigned"),
        ("goto nowhere", 6, "no label `nowhere`"),
        ("A: A: return 0", 4, "a label `A` already"),
        ("x = n + n + n", 5, "one operation"),
        ("x = n +", 8, "expected an operand before the end of the line"),
        ("x = f(n)", 5, "starts with `call`"),
        ("x = n ? 1", 7, "unexpected character `?`"),
        ("x: i32 = n + 1", 10, "cannot take i64 and i32 and give i32"),
        ("x: i8 = 300", 9, "fits the type i8"),
        ("x = 1.5", 5, "fits the type i64"),
        ("x: i32 = 1; x: f32 = 1", 13, "has the type i32 already"),
        ("x = load n", 5, "cannot take i64"),
        ("x = store n, n", 5, "gives no result"),
        ("p: ptr = &n", 10, "no slot `n`"),
        ("return", 1, "returns i64, not nothing"),
        ("call g(1:i8)", 1, "can cross a call"),
        ("x = n + 1 [volatile]", 5, "belongs on a memory access"),
        ("slot s, size 8; zero.memory &s, n", 17, "must be a constant"),
        ("slot s, size 8, align 3", 23, "power of two"),
        ("switch n (1: A, 1: A) else A; A:", 1, "cases must differ"),
        ("x.1 = 1; x.1 = 2", 10, "assigned twice"),
        ("if n goto A; x.1 = 1; A: return x.1", 26, "not defined on every path"),
        ("if n goto A; B: goto A; A: x = phi(1)", 32, "one operand for each block"),
        ("S: goto A; A (from A): x = phi(1)", 12, "not the blocks that lead to `A`"),
        ("call .text()", 6, "cannot be the name of a global"),
    ] {
        let text = format!("function f(n) {{\n{body}\n}}");
        let compilation =
            driver::emit(source(Language::Ir, &text), Stage::Asm, &options(Level::O3));
        let messages = messages(&compilation);
        let is_right = messages.contains(&format!("test:2:{column}")) && messages.contains(words);
        assert!(compilation.product.is_none() && is_right, "{body}:\n{messages}");
    }
}

/// Moves words and lines of sound programs about. What still passes must compile for every target.
#[test]
fn mangled_text_never_panics() {
    let mut originals: Vec<String> =
        programs_in("ir").iter().map(|it| fs::read_to_string(it).unwrap()).collect();
    let optimized =
        originals.iter().map(|text| emit(source(Language::Ir, text), Stage::Ssa, Level::O3));
    originals.extend(optimized.collect::<Vec<_>>());
    let mut accepted = 0;
    for seed in seeds(2000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = random.choice(&originals).unwrap().clone();
        for _ in 0..random.usize(1..3) {
            let separators = if random.bool() { &['\n'][..] } else { &[' ', '\n', '(', ',', ':'] };
            let mut parts: Vec<&str> = text.split_inclusive(separators).collect();
            let [first, second] = [(); 2].map(|()| random.usize(..parts.len()));
            match random.u8(..3) {
                0 => parts.swap(first, second),
                1 => parts[first] = parts[second],
                _ => parts[first] = "",
            }
            text = parts.concat();
        }
        let compile =
            |stage, level| driver::emit(source(Language::Ir, &text), stage, &options(level));
        let outcome = std::panic::catch_unwind(|| {
            let parsed = compile(Stage::Tac, Level::O0);
            assert_eq!(parsed.product.is_none(), messages(&parsed).contains("error"));
            let printed = parsed.product?;
            assert_eq!(emit(source(Language::Ir, &printed), Stage::Tac, Level::O0), printed);
            for stage in [Stage::Listing, Stage::Bytecode, Stage::Llvm] {
                [Level::O0, Level::O3].into_iter().for_each(|level| _ = compile(stage, level));
            }
            Some(())
        });
        accepted += outcome.unwrap_or_else(|_| panic!("seed {seed}:\n{text}")).iter().count();
    }
    assert!(accepted > 100);
}
