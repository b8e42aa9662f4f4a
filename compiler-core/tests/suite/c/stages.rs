//! What each stage of the front end shows.

use std::fs;

use toyc::driver::{Options, Stage};

use super::{Folder, TOYC, emit, fixture};

fn show(text: &str, stage: Stage, flags: &[&str]) -> String {
    let compilation = emit(text, stage, &Options::from_flags(flags.iter().copied()).unwrap());
    compilation.product.unwrap_or_else(|| {
        panic!("{}", compilation.diagnostics.render(&compilation.sources, false))
    })
}

#[test]
fn tokens_from_a_macro_stand_at_its_use() {
    let tokens = show("#include <stddef.h>\n#define N 4\nint a[N];", Stage::Tokens, &[]);
    let rows: Vec<String> =
        tokens.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        rows,
        [
            "3:1 keyword int",
            "3:5 name a",
            "3:6 symbol [",
            "3:7 number 4",
            "3:8 symbol ]",
            "3:9 symbol ;"
        ]
    );
}

#[test]
fn the_tree_spells_out_conversions() {
    let expected = "\
function half : double (char *)
  parameter text : char *
  block
    return
      / : double
        convert : double
          load : char
            dereference : char
              load : char *
                text : char *
        2.0 : double
";
    assert_eq!(show("double half(char *text) { return *text / 2.0; }", Stage::Ast, &[]), expected);
}

#[test]
fn signed_arithmetic_is_unchecked_unless_it_wraps() {
    let text = "int f(int a, unsigned b) { a = a + 1; b = b + 1; return a; }";
    let code = show(text, Stage::Tac, &[]);
    assert!(
        code.contains("a: i32 = a + 1 [unchecked]\n") && code.contains("b: i32 = b + 1\n"),
        "{code}"
    );
    assert!(!show(text, Stage::Tac, &["-fwrapv"]).contains("unchecked"));
}

#[test]
fn what_headers_declare_and_nothing_uses_makes_no_code() {
    let text = "#include <stdio.h>\n\
                static inline int spare(void) { return puts(\"spare\"); }\nint main(void) {}";
    assert_eq!(show(text, Stage::Tac, &[]), show("int main(void) {}", Stage::Tac, &[]));
}

#[test]
fn preprocessed_text_keeps_lines_and_separates_tokens() {
    let text = "#define MINUS -\nint a =\n    -MINUS X;\n";
    assert_eq!(show(text, Stage::Preprocessed, &["-DX=3"]), "int a =\n    - - 3;\n");
}

#[test]
fn preprocessed_text_compiles_to_the_same_program() {
    for name in ["preprocessor", "extensions"] {
        let path = fixture(&format!("language/{name}.c"));
        let read = |path| fs::read_to_string(path).unwrap();
        let folder = Folder::with(&[
            ("first.c", &read(path.clone())),
            ("once.h", &read(fixture("language/once.h"))),
        ]);
        folder.run(TOYC, "-E first.c -o second.c");
        assert_eq!(folder.run(TOYC, "run second.c"), read(path.with_extension("out")));
    }
}

#[test]
fn reading_a_volatile_struct_stays_in_its_loop() {
    for object in [
        "volatile struct S { int ready, other; } shared;",
        "struct S { volatile int ready; int other; } shared;",
    ] {
        let text = format!(
            "{object} void wait(void) {{ struct S seen; do seen = shared; while (!seen.ready); }}"
        );
        let code = show(&text, Stage::Ssa, &["-O2"]);
        let in_loop = code.split_once("L1").unwrap().1;
        assert!(in_loop.contains("@shared, 8 [volatile]"), "{code}");
    }
}
