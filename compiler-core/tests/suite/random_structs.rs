//! Random arithmetic on small structs, passed by value and updated through pointers that may be the
//! same, must do what it does when gcc builds it.

use fastrand::Rng;

use crate::support::{agree_with_gcc, pick, seeds};

const KERNELS: usize = 25;
const FIELD_TYPES: [&str; 6] = ["float", "float", "double", "double", "unsigned", "unsigned short"];

#[test]
fn random_struct_arithmetic_agrees_with_gcc() {
    let programs = seeds(4).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let kernels: String = (0..KERNELS).map(|number| kernel(&mut rng, number)).collect();
        let calls: String = (0..KERNELS).map(|number| format!("try{number}();")).collect();
        (seed, format!("#include <stdio.h>\n{kernels}int main(void) {{ {calls} }}\n"))
    });
    let runs: [&[&str]; 3] = [
        &["--engine=object,vm", "-O2"],
        &["--engine=x86", "-O3", "-mavx2", "--regs=3"],
        &["--engine=x86", "-Os", "-fslp", "-fno-strict-aliasing"],
    ];
    agree_with_gcc(programs, &runs);
}

/// A struct, a small function on it, a loop that uses that, and a function that prints the results.
fn kernel(rng: &mut Rng, number: usize) -> String {
    let (usual, count) = (pick(rng, &FIELD_TYPES), rng.usize(2..=4));
    let is_float = matches!(usual, "float" | "double");
    let odd_one = if is_float { "float" } else { "unsigned char" };
    let fields: String = (0..count)
        .map(|it| format!("{} f{it};", if rng.u8(..10) == 0 { odd_one } else { usual }))
        .collect();
    let combined = for_each_field(rng, count, is_float, &["a.#", "b.#", "k"], "r.# = @;");
    let early = pick(rng, &["", "", "if (a.f0 > b.f1) return b;", "if (k > 1) b.f1 = a.f0;"]);
    let statements: String =
        (0..rng.usize(1..=3)).map(|_| statement(rng, number, count, is_float)).collect();
    let print: String =
        (0..count).map(|it| format!("printf(\" %.9g\", shown(all[i].f{it}));")).collect();
    let shown =
        if number == 0 { "static double shown(double x) { return x == x ? x : 0; }" } else { "" };
    format!(
        "{shown} typedef struct {{ {fields} }} s{number};
static inline s{number} combine{number}(s{number} a, s{number} b, {usual} k) {{ s{number} r; {early} {combined} return r; }}
__attribute__((noinline)) s{number} run{number}(s{number} *p, s{number} *q, s{number} s, {usual} k, int n) {{
    for (int i = 0; i < n; i++) {{ {statements} }}
    return s;
}}
static void try{number}(void) {{
    for (int shift = -1; shift <= 1; shift++) {{
        s{number} all[6];
        for (int i = 0; i < 6; i++) {{ {} }}
        all[5] = run{number}(all + 1, all + 1 + shift, all[5], 2 + shift, 3);
        for (int i = 0; i < 6; i++) {{ {print} }}
        printf(\"\\n\");
    }}
}}
",
        (0..count).map(|it| format!("all[i].f{it} = (i * 7 + {it} * 5) % 11 / 2.0;")).collect::<String>()
    )
}

fn statement(rng: &mut Rng, number: usize, count: usize, is_float: bool) -> String {
    let place = |rng: &mut Rng| pick(rng, &["p[i]", "p[i]", "q[i]", "s"]);
    let target = place(rng);
    match rng.u8(..5) {
        0 | 1 => format!("{target} = combine{number}({}, {}, k);", place(rng), place(rng)),
        2 => format!("if (s.f0 < q[i].f1) {target} = combine{number}(s, {}, 3);", place(rng)),
        _ => {
            let (own, other) = (format!("{target}.#"), format!("{}.#", place(rng)));
            for_each_field(rng, count, is_float, &[&own, &own, &other, "k"], &format!("{own} = @;"))
        }
    }
}

/// Mostly the same formula for each field. In the patterns, `#` is a field and `@` the formula.
fn for_each_field(
    rng: &mut Rng,
    count: usize,
    is_float: bool,
    leaves: &[&str],
    pattern: &str,
) -> String {
    let usual = formula(rng, is_float, leaves, 2);
    let mut order: Vec<usize> = (0..count).collect();
    if rng.u8(..4) == 0 {
        rng.shuffle(&mut order);
    }
    let assignment = |field: usize| {
        let formula =
            if rng.u8(..8) == 0 { formula(rng, is_float, leaves, 2) } else { usual.clone() };
        let source = if rng.u8(..8) == 0 { rng.usize(..count) } else { field };
        pattern
            .replace('#', &format!("f{field}"))
            .replace('@', &formula.replace('#', &format!("f{source}")))
    };
    order.into_iter().map(assignment).collect()
}

fn formula(rng: &mut Rng, is_float: bool, leaves: &[&str], depth: u32) -> String {
    if depth == 0 || depth == 1 && rng.bool() {
        return leaves[rng.usize(..leaves.len())].to_owned();
    }
    let [left, right] = [(); 2].map(|()| formula(rng, is_float, leaves, depth - 1));
    match (rng.u8(..8), is_float) {
        (0, _) => format!("({left} {} {right} ? {left} : {right})", pick(rng, &["<", ">"])),
        (1, true) => format!("(-{left} + 0.5f)"),
        (_, true) => format!("({left} {} {right})", pick(rng, &["+", "-", "*", "+", "/"])),
        (_, false) => format!("(1u * {left} {} {right})", pick(rng, &["+", "-", "*", "^"])),
    }
}
