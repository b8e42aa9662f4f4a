//! What the passes of `-O1` do to small programs, and what they say about it.

use toyc::driver::{self, Language, Options, Source, Stage};
use toyc::explain::remarks_text;

use crate::support::programs_in;

/// Each wanted line must occur in the IR or the remarks, unless it starts with `!`: then it must
/// not occur in the IR.
#[track_caller]
fn check(body: &str, wanted: &[&str]) {
    let text = format!("fun f(a, b) {{\n{body}\n}}");
    let options = Options { record: true, verify: true, ..Options::from_flags(["-O1"]).unwrap() };
    let compilation = driver::emit(
        Source { name: "", text: &text, language: Language::Toy },
        Stage::Ssa,
        &options,
    );
    let code = compilation.product.unwrap();
    let remarks = remarks_text(&compilation.trace.remarks, &compilation.sources);
    for line in wanted {
        let holds = line
            .strip_prefix('!')
            .map_or(code.contains(line) || remarks.contains(line), |it| !code.contains(it));
        assert!(holds, "{line}\n{code}\n{remarks}");
    }
}

#[test]
fn constants_fold_and_travel() {
    check(
        "x = 6;\ny = x * 7;\nreturn y - 2;",
        &["return 40", "!*", "`x` is always 6 (line 2), so `y` is always 42"],
    );
}

#[test]
fn a_branch_on_a_constant_goes_with_its_code() {
    check(
        "big = 0;\nif (big) {\nreturn a * 500;\n}\nreturn a + 2;",
        &[
            "!if",
            "!500",
            "`big` is always 0 (line 2), so this branch is never taken",
            "this never runs: at the test on line 3",
        ],
    );
}

#[test]
fn a_constant_is_followed_round_a_loop() {
    check(
        "x = 1;\nwhile (input()) { if (x != 1) { x = 2; } }\nreturn x;",
        &["return 1", "!phi", "`x` is 1 on every path that can be taken"],
    );
}

#[test]
fn copies_are_bypassed() {
    check("c = a;\nd = c;\nreturn d;", &["return a.1", "`c` is only a copy of `a`"]);
}

#[test]
fn a_repeated_expression_is_computed_once() {
    check(
        "x = a * b;\nif (x > 0) { print(b * a); }\nreturn 0;",
        &["print_int(x.1)", "computed on line 2, as `x`"],
    );
    check("if (a) { print(a * b); }\nreturn a * b;", &["t1 = a.1 * b.1", "t3 = a.1 * b.1"]);
}

#[test]
fn dead_code_goes_to_a_fixed_point() {
    check(
        "x = a + 1;\ny = x * 2;\nn = 0;\nwhile (input()) { n = n + y; }\nreturn b;\nprint(5);",
        &[
            "!+",
            "!*",
            "!phi",
            "!print_int",
            "read_int",
            "needs this value of `x`",
            "no path leads here",
        ],
    );
}

#[test]
fn a_division_that_may_fault_stays() {
    check(
        "x = a / b;\ny = a % -1;\nz = a % 7;\nreturn 0;",
        &["a.1 / b.1", "a.1 % -1", "!7", "dividing by `b` may fault"],
    );
    check("return 1 / 0;", &["1 / 0", "always faults"]);
}

#[test]
fn division_by_a_power_of_two_becomes_shifts() {
    check("return a / 8 + b % 16;", &["!/", "!%", ">> 3", "8 is a power of two"]);
}

#[test]
fn the_naive_back_end_needs_four_instructions_for_a_multiply_and_add() {
    let text = "b = 1; c = 2; d = 3;\na = b + c * d;\nprint(a);";
    let compilation =
        driver::compile(Source { name: "", text, language: Language::Toy }, &Options::default());
    let code = compilation.product.unwrap();
    let on_line_2 = code.assembly.functions[0]
        .instructions()
        .filter(|it| compilation.sources.line(it.origin.span) == 2);
    assert_eq!(on_line_2.count(), 4);
}

#[test]
fn recording_changes_no_byte() {
    for path in programs_in("") {
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let language =
            Language::from_extension(path.extension().unwrap().to_str().unwrap()).unwrap();
        let [plain, recorded] = [false, true].map(|record| {
            let options = Options { record, ..Options::from_flags(["-O3"]).unwrap() };
            driver::compile(Source { name: "", text: &text, language }, &options)
                .product
                .map(|code| code.elf())
        });
        assert!(plain == recorded, "{}", path.display());
    }
}
