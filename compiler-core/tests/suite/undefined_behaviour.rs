//! A remark speaks of undefined behaviour just when its rewrite rests on that.

use toyc::driver::{self, Language, Options, Source};
use toyc::opt::Level;
use toyc::trace::Outcome;

use crate::support::programs_in;

/// The reasons for the rewrites at `-O2`, by pass.
fn reasons(text: &str, language: Language) -> Vec<(&'static str, String)> {
    let options = Options { record: true, ..Options::at(Level::O2) };
    let remarks = driver::compile(Source { name: "", text, language }, &options).trace.remarks;
    let rewrites = remarks.into_iter().filter(|remark| remark.outcome != Outcome::Refused);
    rewrites.map(|remark| (remark.pass, remark.reason)).collect()
}

/// The pass rewrites both bodies, and only the first needs C's rules.
#[track_caller]
fn check(pass: &str, resting: &str, sound: &str) {
    for (body, rests) in [(resting, true), (sound, false)] {
        let text = format!("int g, h; int f(int x, int *p, float *q) {{ {body} }}");
        let mut reasons = reasons(&text, Language::C);
        reasons.retain(|(by, _)| *by == pass);
        let says_so = reasons.iter().any(|(_, reason)| reason.contains("undefined behaviour"));
        assert!(!reasons.is_empty() && says_so == rests, "{body}\n{reasons:#?}");
    }
}

#[test]
fn ranges() {
    check("fold", "return (x & 0x7fffffff) + 9 < 0;", "return (x & 255) + 9 < 0;");
    check("fold", "return (x & 0x7fffffff) * 3 & 0x7fffffff;", "return (x & 255) * 3 & 1023;");
    check("strength", "return (x & 0x7fffffff) * 3 / 4;", "return (x & 255) * 3 / 4;");
}

#[test]
fn loops_that_must_end() {
    let sum = |test| format!("int s = 0; for (int i = 0; {test}; i++) s += 3; return s;");
    check("indvars", &sum("i <= x"), &sum("i < x"));
}

#[test]
fn calls_that_must_return() {
    let caller = |test| {
        format!(
            "for (int i = 0; {test}; i++) x ^= *p; return x; }} void caller(int x) {{ f(x, &g, 0);"
        )
    };
    check("pure-calls", &caller("i <= g"), &caller("i < g"));
}

#[test]
fn types_that_keep_accesses_apart() {
    check("loads", "*p = x; *q = 1; return *p;", "g = x; h = 1; return g;");
    check("dead-stores", "*p = 1; x = *q; *p = 2; return x;", "*p = 1; *p = 2; return x;");
    let in_loop = |body| format!("for (long i = 0; i < x; i++) {{ {body} }} return 0;");
    check("licm", &in_loop("q[i] = g;"), &in_loop("h ^= g + i;"));
    check("promote", &in_loop("g ^= (int) q[i];"), &in_loop("g ^= i;"));
}

#[test]
fn toy_has_none() {
    for path in programs_in("toy") {
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        for (_, reason) in reasons(&text, Language::Toy) {
            assert!(!reason.contains("undefined"), "{}: {reason}", path.display());
        }
    }
}
