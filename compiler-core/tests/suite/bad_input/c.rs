//! Long chains are not nesting, and what passes a limit is refused by name.

use toyc::driver::{self, Language, Options, Source, Stage};
use toyc::source::MAX_NESTING;

use super::{numbered, on_a_small_stack};

/// The IR, or the first error. Headers are made up from their names.
fn compile(text: String) -> Result<String, String> {
    let mut options = Options::default();
    options.c.read_file = Some(|path| {
        Ok(Some(match path.parse::<u32>() {
            Ok(0) => String::new(),
            Ok(depth) => format!("#include \"{}\"\n", depth - 1).repeat(2),
            Err(_) => format!("#include \"{path}\"\n"),
        }))
    });
    on_a_small_stack(move || {
        let source = Source { name: "test.c", text: &text, language: Language::C };
        let compilation = driver::emit(source, Stage::Tac, &options);
        compilation
            .product
            .ok_or_else(|| compilation.diagnostics.iter().next().unwrap().message.clone())
    })
}

fn in_function(body: &str) -> String {
    format!(
        "struct s {{ struct s *next; }}; int g(int); \
         int f(int x, int *a, struct s *p) {{ {body}; return x; }}"
    )
}

#[test]
fn chains_do_not_recurse() {
    const LENGTH: usize = 10_000;
    let links =
        ["x + ", "x, ", "x && ", "x || ", "x = ", "x += ", "x ? 1 : ", "1 + ", "if (x) x++; else "];
    let mut bodies: Vec<String> = links.iter().map(|link| link.repeat(LENGTH) + "x").collect();
    bodies.push(format!("p = p{}", "->next".repeat(LENGTH)));
    bodies.push(format!("p{}++", "++->next".repeat(LENGTH)));
    bodies.push(format!("x = 0{}", "[a]".repeat(LENGTH)));
    bodies.push(format!("switch (x) {} x++", numbered(LENGTH, |value| format!("case {value}: "))));
    bodies.push(format!("\n#if {}1\n#endif\n", "1 + 0 ? 1 : ".repeat(LENGTH)));
    for body in bodies {
        assert_eq!(compile(in_function(&body)).err(), None, "{}", &body[..40]);
    }
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_beyond() {
    let shapes = [
        ("x = ", "(", "x", ")"),
        ("x = ", "x + (", "x", ")"),
        ("x = ", "x && (", "x", ")"),
        ("x = ", "x + x * (", "x", ")"),
        ("x = ", "-(char)(", "x", ")"),
        ("x = ", "g(", "x", ")"),
        ("x = ", "a[", "x", "]"),
        ("x = ", "~", "x", ""),
        ("x = ", "(char)", "x", ""),
        ("x = ", "x ? ", "x", " : 0"),
        ("x = ", "({", "x", ";})"),
        ("", "{", "", "}"),
        ("", "if (x) {", "", "}"),
        ("", "for (;;) ", "", ""),
        ("int ", "(", "y", ")"),
        ("int y = ", "{", "1", "}"),
        ("", "struct { ", "int", " m; }"),
        ("\n#define SAME(x) x\n", "SAME(", "x", ")"),
    ];
    for (start, opening, core, closing) in shapes {
        let nest = |depth| {
            in_function(&[start, &opening.repeat(depth), core, &closing.repeat(depth)].concat())
        };
        assert_eq!(compile(nest(MAX_NESTING - 1)).err(), None, "{opening}");
        let error = compile(nest(100_000)).unwrap_err();
        assert!(
            error.contains("nested more than") || error.contains("the limit"),
            "{opening}: {error}"
        );
    }
}

#[test]
fn conditions_of_directives_nest_as_expressions_do() {
    let nest = |depth| format!("#if {}1{}\n#endif", "1 + 1 * -(".repeat(depth), ")".repeat(depth));
    assert_eq!(compile(nest(256)).err(), None);
    assert!(compile(nest(100_000)).unwrap_err().contains("nested more than"));
}

#[test]
fn what_grows_without_bound_is_refused() {
    let doubling = |first: &str, next: fn(usize, usize) -> String, last: &str| {
        [first, &numbered(40, |step| next(step + 1, step)), last].concat()
    };
    for (text, words) in [
        (
            doubling("#define M0 x\n", |new, old| format!("#define M{new} M{old} M{old}\n"), "M40"),
            "expands to more than",
        ),
        (
            doubling("#define M0\n", |new, old| format!("#define M{new} M{old} M{old}\n"), "M40"),
            "expands to more than",
        ),
        (
            doubling(
                "#define M0(x) x\n#define J(x) x##x\n#define K(x) J(x)\n",
                |new, old| format!("#define M{new}(x) M{old}(K(x))\n"),
                "M40(a)",
            ),
            "expands to more than",
        ),
        (
            doubling(
                "typedef int T0;",
                |new, old| format!("typedef void T{new}(T{old} *, T{old} *);"),
                "",
            ),
            "parts",
        ),
        (
            doubling(
                "typedef char T0;",
                |new, old| format!("typedef struct {{ T{old} a, b; }} T{new};"),
                "",
            ),
            "bytes for one object",
        ),
        (format!("int {}p;", "*".repeat(100_000)), "nested more than"),
        ("#include \"itself.h\"".to_owned(), "nested more than"),
        ("#include \"40\"".to_owned(), "larger than the limit"),
        ("char huge[1L << 40] = {1};".to_owned(), "bytes for one object"),
        ("char huge[] = {[1L << 40] = 1};".to_owned(), "bytes for one object"),
        ("char huge[] = {[0 ... 1 << 30] = 1};".to_owned(), "repeat more than"),
        (in_function("char big[1 << 30], more[1 << 30]"), "variables of this function"),
    ] {
        let error = compile(text).unwrap_err();
        assert!(error.contains(words), "expected `{words}` in: {error}");
    }
}

#[test]
fn huge_objects_cost_only_their_values() {
    let text = "char zeros[1 << 30], sparse[1 << 30] = {[7] = 1, [1 << 29] = 2}; ".to_owned()
        + &in_function("int local[1 << 26] = {[9] = 1}");
    assert!(compile(text).unwrap().len() < 1000);
}
