//! Random state machines, tests of ranges and recursions, of which Csmith writes few or none, must
//! do what they do when gcc builds them.

use fastrand::Rng;

use crate::random_loops::INTEGERS;
use crate::support::{agree_with_gcc, pick, seeds};

const PRELUDE: &str = r#"#include <stdio.h>
static unsigned long state = 1, hash;
__attribute__((noinline)) static int next(void) { return (state = state * 6364136223846793005u + 1) >> 56; }
static void mix(unsigned long n) { hash = (hash ^ n) * 1099511628211u; }
"#;

#[test]
fn random_branches_agree_with_gcc() {
    let programs = seeds(6).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let (mut functions, mut calls) = (String::new(), String::new());
        for number in 0..45 {
            let name = format!("f{number}");
            functions += &[classifier, state_machine, recursion][number % 3](&mut rng, &name);
            calls += &format!(
                "for (int i = -300; i < 300; i++) mix({name}(i)); printf(\"{name} %lx\\n\", hash);\n"
            );
        }
        (seed, format!("{PRELUDE}{functions}int main(void) {{ {calls} }}\n"))
    });
    let runs: [&[&str]; 2] = [&["--engine=x86", "-O2"], &["--engine=x86,vm", "-O3"]];
    agree_with_gcc(programs, &runs);
}

fn test_of(rng: &mut Rng, name: &str, depth: u32) -> String {
    let constants = ["0", "1", "2", "-1", "9", "10", "65", "90", "97", "122", "127", "-128", "255"];
    match rng.u32(..if depth == 0 { 2 } else { 5 }) {
        0 => {
            let relation = pick(rng, &["==", "!=", "<", "<=", ">", ">="]);
            format!("({name} {relation} {}{})", pick(rng, &constants), pick(rng, &["", "", "u"]))
        }
        1 => {
            let (low, span, bit) = (rng.i32(-8..70), rng.i32(0..30), 1 << rng.u32(..8));
            let within = |low| format!("({name} >= {low} && {name} <= {})", low + span);
            format!("({} || {})", within(low), within(low + bit))
        }
        2 => format!("!{}", test_of(rng, name, depth - 1)),
        _ => {
            let link = pick(rng, &["&&", "||", "&", "|"]);
            format!("({} {link} {})", test_of(rng, name, depth - 1), test_of(rng, name, depth - 1))
        }
    }
}

fn classifier(rng: &mut Rng, name: &str) -> String {
    let (ty, factor) = (pick(rng, &INTEGERS), rng.i32(0..140));
    let [first, second] = [(); 2].map(|()| test_of(rng, "c", 2));
    format!(
        "int {name}({ty} c) {{ if ({first}) mix(c * {factor}ul + c % {}); return {second}; }}\n",
        factor + 1
    )
}

fn state_machine(rng: &mut Rng, name: &str) -> String {
    fn action(rng: &mut Rng, depth: u32) -> String {
        match rng.u32(..if depth == 0 { 7 } else { 12 }) {
            0..3 => format!("s = {};", rng.u32(..7)),
            3 => "sum += c + s;".into(),
            4 => pick(rng, &["s = c & 3;", "s++;", "mix(sum);", ";"]).into(),
            5 => pick(rng, &["continue;", "break;", "if (c < 9) return sum;"]).into(),
            6 => "sum *= 3;".into(),
            7 => action(rng, depth - 1) + &action(rng, depth - 1),
            _ => {
                let [then, otherwise] = [(); 2].map(|()| action(rng, depth - 1));
                format!("if (c & {}) {{ {then} }} else {{ {otherwise} }}", 1 << rng.u32(..8))
            }
        }
    }
    let labels = ["case 0:", "case 1:", "case 2: case 6:", "case 3:", "case 4:", "default:"];
    let case = |label: &&str| {
        format!("{label} {} {}\n", action(rng, 2), pick(rng, &["break;", "break;", ""]))
    };
    let cases: String = labels[..5 + name.len() % 2].iter().map(case).collect();
    let (ty, goes_on) = (pick(rng, &INTEGERS), pick(rng, &["1", "s != 5", "sum != 7"]));
    let (start, after) = (pick(rng, &["0", "n & 3"]), pick(rng, &["", "", "sum ^= s;"]));
    format!(
        "unsigned {name}(int n) {{ {ty} s = {start}; unsigned sum = 0;
         for (int i = 0; i < (n & 31) && {goes_on}; i++) {{ int c = next(); switch (s) {{ {cases} }} {after} }}
         return sum + s; }}\n"
    )
}

fn recursion(rng: &mut Rng, name: &str) -> String {
    let end = pick(rng, &["n < 2", "n <= 0 || k == 3", "n < 1 || (hash & 7) == 1"]);
    let base = pick(rng, &["return k;", "return n + hash;", "{ mix(k); return 1; }"]);
    let rest = pick(
        rng,
        &[
            "return g(n - 1, k + 1) + g(n - 2, k);",
            "unsigned a = g(n - 1, k); mix(a); return g(n - 1, a & 7);",
            "unsigned a = 0; for (int i = 0; i < n; i++) a = a * 7 + g(i - 1, k + i); return a;",
            "return g(n - 2, g(n - 1, k) % 5) * 3;",
        ],
    );
    let inner = format!("unsigned g(int n, unsigned k) {{ if ({end}) {base} {rest} }}");
    let outer = format!("unsigned {name}(int i) {{ return g(i & 7, i >> 3 & 7); }}");
    format!("{inner}\n{outer}\n").replace(" g(", &format!(" {name}_inner("))
}
