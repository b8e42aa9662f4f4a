//! Random C loops over arrays of every type, called with many lengths and with arrays that overlap
//! in every way, must do what they do when gcc builds them.

use fastrand::Rng;

use crate::support::{agree_with_gcc, pick, seeds};

pub const INTEGERS: [&str; 8] = [
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
];
const KERNELS: usize = 30;

/// Signed arithmetic could overflow, so the kernels compute on unsigned numbers.
const PRELUDE: &str = r#"#include <stdio.h>
#include <string.h>
#define FILL(a) for (volatile int i = 0; i < 256; i++) a[i] = (next() >> 20) % 4 ? (int)(next() >> 56) - 128 : (int)next() >> 4
#define HASH(a) for (volatile int i = 0; i < 256; i++) mix(a[i] == a[i] ? bits(&a[i], sizeof *a) : 1)
static unsigned long state = 1, hash, total;
__attribute__((noinline)) static unsigned long next(void) { return state = state * 6364136223846793005u + 1; }
__attribute__((noinline)) static void mix(unsigned long n) { hash = (hash ^ n) * 1099511628211u; }
__attribute__((noinline)) static unsigned long bits(void *p, int size) { unsigned long n = 0; memcpy(&n, p, size); return n; }
static const int lengths[] = {0, 1, 3, 4, 16, 17, 33, 67}, shifts[] = {0, 1, -1, 3, -4, 15, 31, -32};
"#;

#[test]
fn random_loops_agree_with_gcc() {
    let programs = seeds(6).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let kernels: String = (0..KERNELS).map(|number| kernel(&mut rng, number)).collect();
        let calls: String = (0..KERNELS).map(|number| format!("try{number}();")).collect();
        (seed, format!("{PRELUDE}{kernels}int main(void) {{ {calls} }}\n"))
    });
    let with_avx2 =
        if is_x86_feature_detected!("avx2") { "--engine=x86,asm" } else { "--engine=x86" };
    let runs: [&[&str]; 5] = [
        &["--engine=object", "-O2"],
        &["--engine=object", "-Os"],
        &["--engine=x86,asm", "-O3", "-masm=intel"],
        &[with_avx2, "-O3", "-mavx2"],
        &["--engine=x86", "-O2", "-mavx2", "-fno-regalloc"],
    ];
    agree_with_gcc(programs, &runs);
}

/// One function with a loop, and another that tries it and prints a hash of all that it did.
fn kernel(rng: &mut Rng, number: usize) -> String {
    let is_float = rng.u8(..4) == 0;
    let target = if is_float { pick(rng, &["float", "double"]) } else { pick(rng, &INTEGERS) };
    let other = if rng.bool() {
        target
    } else if is_float {
        pick(rng, &["float", "double", "int", "short"])
    } else {
        pick(rng, &INTEGERS)
    };
    let (sum, counter) =
        (pick(rng, &INTEGERS), pick(rng, &["int", "int", "unsigned", "long", "unsigned long"]));
    let wide = pick(rng, &["unsigned", "unsigned", "unsigned long"]);
    let header = match rng.u8(..12) {
        0 => "for (i = n; i > 0; i--)",
        1 => "for (i = 1; i <= n; i++)",
        2 => "for (i = 0; i < n; i += 3)",
        3 => "for (i = 0; i != n; i++)",
        4 => pick(
            rng,
            &[
                "for (i = 0; i < 3; i++)",
                "for (i = 2; i < 40; i++)",
                "for (i = 0; i < 64; i++)",
                "for (i = 1; i * i < 30; i++)",
            ],
        ),
        5 => "for (i = 0; i < 2; i++, a++) for (int j = 0; j < n; j++, b++)",
        _ => "for (i = 0; i < n; i++)",
    };
    let mut terms = Terms { rng, wide, is_float };
    let body: String = (0..terms.rng.u8(1..3)).map(|_| terms.statement(sum)).collect();
    format!(
        "__attribute__((noinline)) {sum} kernel{number}({target} *a, {target} *b, {other} *c, {counter} n, {target} k) {{
    {sum} s = 3; {counter} i;
    {header} {{ {body}}}
    return s + (unsigned long)i;
}}
void try{number}(void) {{
    static {target} x[256], y[256]; static {other} z[256];
    for (volatile int round = 0; round < 16; round++) {{
        FILL(x); FILL(y); FILL(z);
        mix(kernel{number}(x + 40, round & 1 ? y + 40 : x + 40 + shifts[round / 2], z + 40, lengths[(round + round / 8 * 5) % 8], y[0]));
        HASH(x); HASH(y); mix(total);
    }}
    printf(\"{number} %lx\\n\", hash);
    hash = total = 0;
}}
"
    )
}

struct Terms<'a> {
    rng: &'a mut Rng,
    wide: &'static str,
    is_float: bool,
}

impl Terms<'_> {
    fn statement(&mut self, sum: &str) -> String {
        let (value, place) = (self.value(2), self.element(&["a", "a", "b"]));
        match self.rng.u8(..12) {
            0 => format!("if ({}) {place} = {value}; ", self.test()),
            1 if self.rng.u8(..3) == 0 => format!("if ({}) break; ", self.test()),
            _ if self.is_float => format!("{place} = {value}; "),
            2..5 => format!(
                "s = s {} (unsigned long){value}; ",
                pick(self.rng, &["+", "+", "-", "^", "|", "&", "*"])
            ),
            5 => format!(
                "{{ {sum} v = {value}; if (v {} s) s = v; }} ",
                pick(self.rng, &["<", ">", "<=", ">="])
            ),
            6 => format!("if ({}) s = s + 1ul; ", self.test()),
            7 => format!("total += {value}; "),
            _ => format!("{place} = {value}; "),
        }
    }

    fn element(&mut self, arrays: &[&'static str]) -> String {
        let index = match self.rng.u8(..14) {
            0 => pick(self.rng, &["2 * i", "0", "n", "70 - i"]),
            1..4 => pick(self.rng, &["i + 1", "(long)i - 1", "i + 4", "(long)i - 8"]),
            _ => "i",
        };
        format!("{}[{index}]", pick(self.rng, arrays))
    }

    fn test(&mut self) -> String {
        format!(
            "{} {} {}",
            self.value(0),
            pick(self.rng, &["<", "<=", ">", ">=", "==", "!="]),
            self.value(0)
        )
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(..4) == 0 {
            return if self.rng.u8(..4) == 0 {
                pick(self.rng, &["k", "7", "(int)i"]).to_owned()
            } else {
                self.element(&["a", "b", "c"])
            };
        }
        let (left, right) = (self.value(depth - 1), self.value(depth - 1));
        match self.rng.u8(..10) {
            0 if self.is_float => format!("(-{left})"),
            _ if self.is_float => {
                format!("(1.5f * {left} {} {right})", pick(self.rng, &["+", "-", "*", "/"]))
            }
            0 => format!("({left} >> {})", self.rng.u8(1..20)),
            1 => format!("(({}){left} << {})", self.wide, self.rng.u8(1..20)),
            2 => format!("({})", self.test()),
            3 => format!("({left} > {right} ? {left} : {right})"),
            4 => format!("({}({}){left})", pick(self.rng, &["-", "~"]), self.wide),
            _ => format!(
                "((({}){left} + 0ul) {} {right})",
                self.wide,
                pick(self.rng, &["+", "-", "*", "&", "|", "^"])
            ),
        }
    }
}
