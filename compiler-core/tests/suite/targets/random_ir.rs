//! Random flow graphs, most of them irreducible, with every operation on every type that the
//! verifier allows: more than the front ends write. Every level and way must agree on each.

use std::fs;

use fastrand::Rng;
use toyc::driver::{Language, Transcript};
use toyc::opt::Level;

use super::source;
use super::stack_machine::start;
use crate::support::{seeds, succeed, toyc};

const INTEGERS: [&str; 4] = ["i8", "i16", "i32", "i64"];
const WORDS: [&str; 2] = ["i32", "i64"];
const FLOATS: [&str; 2] = ["f32", "f64"];
const CONDITIONS: [&str; 5] = ["i8", "i16", "i32", "i64", "ptr"];
const TYPES: [&str; 7] = ["i8", "i16", "i32", "i64", "ptr", "f32", "f64"];
const BLOCKS: usize = 7;

#[test]
fn all_ways_agree_with_the_unoptimized_stack_machine() {
    let folder = tempfile::tempdir().unwrap();
    for seed in seeds(2) {
        let mut generator = Generator { random: Rng::with_seed(seed), temporaries: 0 };
        let (mut text, mut calls) = (String::new(), String::new());
        for number in 0..12 {
            text += &generator.function(number);
            calls += &format!("call f{number}({})\n", generator.random.i64(..));
        }
        text += &format!("function main() {{\n{calls}}}\n");
        let (_, mut machine) = start(source(Language::Ir, &text), Level::O0);
        let Transcript { stdout, status, .. } = Transcript::record(&mut machine, b"", || true);
        assert_eq!(status.exit_status(), Some(0), "{text}");
        fs::write(folder.path().join(format!("{seed}.ir")), text).unwrap();
        fs::write(folder.path().join(format!("{seed}.out")), stdout).unwrap();
    }
    succeed(toyc().args(["test", "--verify", "--engine=x86,vm,llvm"]).arg(folder.path()));
}

struct Generator {
    random: Rng,
    temporaries: usize,
}

impl Generator {
    /// It has two variables of each type, and prints them when its fuel has run out.
    fn function(&mut self, number: usize) -> String {
        let mut text = format!(
            "function f{number}(seed) [noinline] {{\nslot cells, size 32\nzero.memory &cells, 32\nfuel = 30\n"
        );
        for ty in TYPES {
            let conversion = match ty {
                "i64" => "not",
                "ptr" => "bitcast",
                "f32" | "f64" => "itof",
                _ => "trunc",
            };
            text += &format!("a_{ty}: {ty} = {conversion} seed\nb_{ty}: {ty} = 3\n");
        }
        text += &self.terminator();
        for block in 0..BLOCKS {
            text += &format!("B{block}: fuel = fuel - 1\nif fuel < 0 goto done\n");
            text.extend((0..self.random.usize(..8)).map(|_| self.statement()));
            text += &self.terminator();
        }
        text += "done:\n";
        for (name, ty) in TYPES.into_iter().flat_map(|ty| [("a", ty), ("b", ty)]) {
            let conversion = match ty {
                "i64" => "",
                "ptr" => "bitcast",
                "f32" | "f64" => "ftoi",
                _ => "sext",
            };
            text += &format!("shown = {conversion} {name}_{ty}\ncall print_int(shown)\n");
        }
        text + "}\n"
    }

    fn terminator(&mut self) -> String {
        let [first, second, third] = [(); 3].map(|()| self.random.usize(..BLOCKS));
        let (word, any) = (self.pick(&WORDS), self.pick(&TYPES));
        match self.random.u8(..5) {
            0 => format!("goto B{first}\n"),
            1 => format!("if {} goto B{first}\n", self.any_operand(&CONDITIONS)),
            2 => format!("if {} goto B{first} else B{second}\n", self.comparison(any)),
            3 => format!(
                "switch {} (0: B{first}, 1: B{second}, -1: B{first}, 3: B0, 2: B1) else B{third}\n",
                self.operand(word)
            ),
            _ => String::new(),
        }
    }

    /// The result goes to a variable, sometimes by way of a temporary.
    fn statement(&mut self) -> String {
        let ty = self.pick(&TYPES);
        let (before, value) = self.computation(ty);
        let variable = self.variable(ty);
        if self.random.bool() {
            return format!("{before}{variable} = {value}\n");
        }
        self.temporaries += 1;
        let temporary = format!("t{}", self.temporaries);
        let (other_before, other) = self.computation(ty);
        format!(
            "{before}{temporary}: {ty} = {value}\n{other_before}{} = {other}\n{variable} = {temporary}\n",
            self.variable(ty)
        )
    }

    /// Statements to go first, and a right-hand side. The bits of a NaN are never looked at.
    fn computation(&mut self, ty: &str) -> (String, String) {
        let [left, right] = [(); 2].map(|()| self.operand(ty));
        let rank = INTEGERS.iter().position(|&it| it == ty);
        let (is_word, is_float) = (WORDS.contains(&ty), FLOATS.contains(&ty));
        let value = match (self.random.u8(..10), rank) {
            (0, _) => format!("select {}, {left}, {right}", self.any_operand(&CONDITIONS)),
            (1, Some(_)) => {
                let compared = self.pick(&TYPES);
                self.comparison(compared)
            }
            (2, Some(rank @ 1..)) => {
                format!("{} {}", self.pick(&["sext", "zext"]), self.any_operand(&INTEGERS[..rank]))
            }
            (3, Some(rank @ ..3)) => format!("trunc {}", self.any_operand(&INTEGERS[rank + 1..])),
            (4, Some(_)) => {
                let store = format!("store &cells+{}, {left}\n", self.random.u8(..12));
                return (store, format!("load &cells+{}", self.random.u8(..12)));
            }
            (5, _) if is_word => {
                let risky = self.pick(&["/", "%", "/u", "%u", "clz", "ctz"]);
                let safe = format!("safe_{ty}: {ty} = {right} & -3\nsafe_{ty} = safe_{ty} | 4\n");
                let dividend = if risky.starts_with('c') { "" } else { &left };
                return (safe, format!("{dividend} {risky} safe_{ty}"));
            }
            (6, _) if is_word => format!("{} {left}", self.pick(&["neg", "not", "bswap"])),
            (7, _) if is_word => format!("ftoi {}", self.any_operand(&FLOATS)),
            _ if is_word => {
                let operators =
                    ["+", "-", "*", "&", "|", "^", "<<", ">>", ">>u", "<<r", "*h", "*hu"];
                format!("{left} {} {right}", self.pick(&operators))
            }
            (1, _) if is_float => format!("itof {}", self.any_operand(&WORDS)),
            (2, _) if is_float => {
                format!("fconv {}", self.operand(if ty == "f32" { "f64" } else { "f32" }))
            }
            (3, _) if is_float => format!("{} {left}", self.pick(&["neg", "abs", "sqrt"])),
            _ if is_float => format!("{left} {} {right}", self.pick(&["+", "-", "*", "/"])),
            (1..5, None) => format!("bitcast {}", self.operand("i64")),
            _ => left,
        };
        (String::new(), value)
    }

    fn comparison(&mut self, ty: &str) -> String {
        let operators = ["==", "!=", "<", "<=", ">", ">=", "<u", "<=u", ">u", ">=u"];
        let operator = self.pick(&operators[..if FLOATS.contains(&ty) { 6 } else { 10 }]);
        format!("{} {operator} {}", self.operand(ty), self.operand(ty))
    }

    fn any_operand(&mut self, types: &[&'static str]) -> String {
        let ty = self.pick(types);
        self.operand(ty)
    }

    fn operand(&mut self, ty: &str) -> String {
        match self.random.u8(..8) {
            0 => format!("{}:{ty}", self.random.i8(-2..4)),
            1 => format!("{}:{ty}", self.random.i8(..)),
            _ => self.variable(ty),
        }
    }

    fn variable(&mut self, ty: &str) -> String {
        format!("{}_{ty}", self.pick(&["a", "b"]))
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }
}
