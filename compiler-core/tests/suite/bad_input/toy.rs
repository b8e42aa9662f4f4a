//! Long programs compile, deep ones are refused, and neither needs a large stack.

use toyc::driver::{self, Language, Options, Program, Source, Stage};
use toyc::emulator::Machine;
use toyc::opt::Level;
use toyc::runtime::{Launch, Stream};

use super::{numbered, on_a_small_stack};

fn source(text: &str) -> Source<'_> {
    Source { name: "test.toy", text, language: Language::Toy }
}

/// The input is the number 1, which keeps the optimizer from folding everything.
fn check(text: String, expected: impl ToString) {
    let expected = expected.to_string() + "\n";
    on_a_small_stack(move || {
        let text = format!("one = input();\n{text}");
        assert!(driver::emit(source(&text), Stage::Ast, &Options::default()).product.is_some());
        for level in [Level::O0, Level::O3] {
            let compilation = driver::compile(source(&text), &Options::at(level));
            let program =
                Program::link(vec![(compilation.sources, compilation.product.unwrap())]).unwrap();
            let mut machine = Machine::new(program.image, &Launch::default()).unwrap();
            machine.input_mut().provide(b"1\n");
            assert_eq!(machine.run(u64::MAX).exit_status(), Some(0));
            assert_eq!(machine.console().bytes_of(Stream::Stdout), expected.as_bytes());
        }
    });
}

#[test]
fn chains_are_not_nesting() {
    check(format!("print(0{});", " + one".repeat(10_000)), 10_000);
    check(format!("print(one{});", numbered(10_000, |at| format!(" && one != {}", at + 2))), 1);
    let arms = numbered(10_000, |at| format!("if (one == {}) {{ x = {at}; }} else ", 10_000 - at));
    check(format!("{arms}{{ x = -1; }} print(x);"), 9_999);
    let functions = numbered(3_000, |at| format!("fun f{at}(x) {{ return f{}(x) + 1; }}", at + 1));
    check(format!("{functions} fun f3000(x) {{ return x; }} print(f0(one));"), 3_001);
}

#[test]
fn thousands_of_values_can_be_live_at_once() {
    let definitions =
        numbered(2_000, |at| format!("v{at} = one * {at}; if (v{at} == -1) {{ print(0); }}"));
    check(
        format!("{definitions} print(0{});", numbered(2_000, |at| format!(" + v{at} % 2000"))),
        1_999_000,
    );
    let parameters = numbered(1_000, |at| format!(", p{at}"));
    let sum = numbered(1_000, |at| format!(" + p{at}"));
    let arguments = numbered(1_000, |at| format!(", one * {at}"));
    check(format!("fun f(x{parameters}) {{ return x{sum}; }} print(f(0{arguments}));"), 499_500);
}

#[test]
fn nesting_of_256_levels_works() {
    check(format!("print({}one{});", "0 + one * -(".repeat(256), ")".repeat(256)), 1);
    check(format!("print({}one{});", "one * 2 - (".repeat(256), ")".repeat(256)), 1);
    check(
        format!(
            "n = 0; {}n = n + 1;{} print(n);",
            "while (n < one) {".repeat(256),
            "}".repeat(256)
        ),
        1,
    );
}

#[test]
fn deeper_nesting_is_refused() {
    on_a_small_stack(|| {
        for opening in ["(", "{", "-", "f(", "if (1) {", "1 || 1 && 1 == 1 < 1 + 1 * (", "@ {"] {
            let compilation =
                driver::compile(source(&opening.repeat(100_000)), &Options::default());
            let messages = compilation.diagnostics.render(&compilation.sources, false);
            assert!(
                messages.contains("nested more than") || opening.contains('@'),
                "{opening}: {messages}"
            );
            assert!(compilation.product.is_none() && messages.len() < 100_000);
        }
    });
}
