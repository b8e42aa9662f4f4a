//! Writes a random Toy program and its twin in C side by side. The twin gives every variable its
//! own name and spells out the order of evaluation, so it leans on none of Toy's rules.

use fastrand::Rng;

pub struct Program {
    pub toy: String,
    pub c: String,
    pub input: String,
}

const C_PRELUDE: &str = r#"#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
static long print(long n) { printf("%ld\n", n); return 0; }
static long input(void) { long n; if (scanf("%ld", &n) != 1) exit(1); return n; }
static long divisor(long a, long b) { if (b == 0 || (a == LONG_MIN && b == -1)) exit(136); return b; }
"#;

const EDGES: [i64; 10] =
    [0, 1, 2, 8, 255, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF, 1 << 62, i64::MAX];

/// The same piece of program in both languages.
#[derive(Clone, Default)]
struct Text {
    toy: String,
    c: String,
}

impl Text {
    fn same(text: impl ToString) -> Text {
        Text { toy: text.to_string(), c: text.to_string() }
    }

    fn push(&mut self, other: Text) {
        self.toy += &other.toy;
        self.c += &other.c;
    }
}

/// Fills in the same pattern in both languages.
macro_rules! both {
    ($pattern:literal, $($part:expr),*) => {
        Text { toy: format!($pattern, $($part.toy),*), c: format!($pattern, $($part.c),*) }
    };
}

#[derive(Clone)]
struct Variable {
    name: Text,
    is_bool: bool,
    /// Loop counters and recursion depths are never assigned at random, so everything ends.
    is_assignable: bool,
}

struct Generator {
    rng: Rng,
    /// How many parameters each function so far has, after its first, which limits call depth.
    functions: Vec<usize>,
    visible: Vec<Variable>,
    names: usize,
    loops: usize,
    calls_left: usize,
    in_function: bool,
}

pub fn generate(seed: u64) -> Program {
    let rng = Rng::with_seed(seed);
    let mut generator = Generator {
        rng,
        functions: vec![],
        visible: vec![],
        names: 0,
        loops: 0,
        calls_left: 0,
        in_function: true,
    };
    let mut text = Text { toy: String::new(), c: C_PRELUDE.to_owned() };
    for _ in 0..generator.rng.usize(1..6) {
        text.push(generator.function());
    }
    let main = generator.main();
    let input = (0..2000).map(|_| format!("{} ", generator.number())).collect();
    Program {
        toy: text.toy + &main.toy,
        c: format!("{}int main(void) {{\n{}}}\n", text.c, main.c),
        input,
    }
}

impl Generator {
    fn function(&mut self) -> Text {
        let (index, count) = (self.functions.len(), self.rng.usize(..11));
        self.functions.push(count);
        self.visible.clear();
        self.calls_left = 3;
        let mut names = vec![Text::same("depth")];
        for position in 0..count {
            names.push(self.declare(format!("p{position}"), false, true));
        }
        let toy: Vec<_> = names.iter().map(|name| name.toy.clone()).collect();
        let c: Vec<_> = names.iter().map(|name| format!("long {}", name.c)).collect();
        let header = Text {
            toy: format!("fun f{index}({})", toy.join(", ")),
            c: format!("long f{index}({})", c.join(", ")),
        };
        let (base, body, result) =
            (self.leaf(false), self.statements(3), self.expression(false, 3));
        both!(
            "{} {{\nif (depth <= 0) {{ return {}; }}\n{}return {};\n}}\n",
            header,
            base,
            body,
            result
        )
    }

    fn main(&mut self) -> Text {
        self.visible.clear();
        self.in_function = false;
        self.calls_left = 8;
        let mut text = Text { toy: "depth = 3;\n".to_owned(), c: "long depth = 3;\n".to_owned() };
        for index in 0..self.rng.usize(1..24) {
            let name = self.declare(format!("g{index}"), false, true);
            text.push(Text {
                toy: format!("{} = input();\n", name.toy),
                c: format!("long {} = input();\n", name.c),
            });
        }
        for _ in 0..3 {
            text.push(self.statements(3));
        }
        for variable in self.variables(|_| true) {
            text.push(both!("print({});\n", variable));
        }
        text
    }

    fn declare(&mut self, toy: String, is_bool: bool, is_assignable: bool) -> Text {
        self.names += 1;
        let name = Text { c: format!("{toy}_{}", self.names), toy };
        self.visible.push(Variable { name: name.clone(), is_bool, is_assignable });
        name
    }

    /// Those that no later one of the same name hides.
    fn variables(&self, wanted: impl Fn(&Variable) -> bool) -> Vec<Text> {
        let is_hidden = |at: usize| {
            self.visible[at + 1..].iter().any(|it| it.name.toy == self.visible[at].name.toy)
        };
        let found =
            self.visible.iter().enumerate().filter(|&(at, it)| wanted(it) && !is_hidden(at));
        found.map(|(_, variable)| variable.name.clone()).collect()
    }

    fn block(&mut self, depth: u32) -> Text {
        let outer = self.visible.len();
        let body = self.statements(depth);
        self.visible.truncate(outer);
        both!("{{\n{}}}\n", body)
    }

    fn statements(&mut self, depth: u32) -> Text {
        let mut text = Text::default();
        for _ in 0..self.rng.usize(1..6) {
            text.push(self.statement(depth));
        }
        text
    }

    fn statement(&mut self, depth: u32) -> Text {
        let is_bool = self.rng.u8(..5) == 0;
        let targets = self.variables(|it| it.is_assignable && it.is_bool == is_bool);
        let value = self.expression(is_bool, 3);
        match self.rng.u8(..if depth == 0 { 12 } else { 18 }) {
            0..5 if let Some(target) = self.rng.choice(targets) => {
                both!("{} = {};\n", target, value)
            }
            0..8 => {
                let name = format!("v{}", self.rng.u8(..12));
                let name = self.declare(name, is_bool, true);
                Text {
                    toy: format!("let {} = {};\n", name.toy, value.toy),
                    c: format!("long {} = {};\n", name.c, value.c),
                }
            }
            8 if self.loops > 0 => {
                let jump = Text::same(if self.rng.bool() { "break" } else { "continue" });
                both!("if ({}) {{ {}; }}\n", value, jump)
            }
            9 if self.in_function => {
                let result = self.expression(false, 2);
                both!("if ({}) {{ return {}; }}\n", value, result)
            }
            10 => both!("{};\n", value),
            8..12 => both!("print({});\n", value),
            12..14 => {
                let body = self.block(depth - 1);
                both!("if ({}) {}", value, body)
            }
            14..16 => {
                let (body, otherwise) = (self.block(depth - 1), self.block(depth - 1));
                both!("if ({}) {}else {}", value, body, otherwise)
            }
            _ => self.counted_loop(depth),
        }
    }

    fn counted_loop(&mut self, depth: u32) -> Text {
        let bound = self.leaf(false);
        let limit =
            if self.rng.bool() { Text::same(self.rng.u8(..7)) } else { both!("({} % 6)", bound) };
        let counter = self.declare(format!("i{}", self.names), false, false);
        let start = Text {
            toy: format!("let {} = 0;\n", counter.toy),
            c: format!("long {} = 0;\n", counter.c),
        };
        self.loops += 1;
        let body = self.block(depth - 1);
        self.loops -= 1;
        let step = Text::same(self.rng.u8(1..3));
        both!(
            "{0}while ({1} < {2}) {{\n{1} = {1} + {3};\n{4}}}\n",
            start,
            counter,
            limit,
            step,
            body
        )
    }

    fn expression(&mut self, is_bool: bool, depth: u32) -> Text {
        if depth == 0 || self.rng.u8(..5) == 0 {
            return self.leaf(is_bool);
        }
        let any_type = self.rng.bool();
        match (is_bool, self.rng.u8(..16)) {
            (true, 0..2) => {
                let operand = self.expression(any_type, depth - 1);
                both!("(!{})", operand)
            }
            (true, 2..6) => {
                let operator = Text::same(if self.rng.bool() { "&&" } else { "||" });
                let (left, right) =
                    (self.expression(any_type, depth - 1), self.expression(true, depth - 1));
                both!("({} {} {})", left, operator, right)
            }
            (true, 6..10) => self.binary(&["==", "!="], any_type, depth),
            (true, _) => self.binary(&["<", "<=", ">", ">="], false, depth),
            (false, 0) => {
                let operand = self.expression(false, depth - 1);
                both!("(-{})", operand)
            }
            (false, 1..3) if self.calls_left > 0 && self.loops < 2 => self.call(depth),
            (false, 3..6) => self.division(depth),
            (false, _) => self.binary(&["+", "+", "-", "*"], false, depth),
        }
    }

    fn binary(&mut self, operators: &[&str], on_bools: bool, depth: u32) -> Text {
        let operator = self.rng.choice(operators).unwrap();
        let operands = [self.expression(on_bools, depth - 1), self.expression(on_bools, depth - 1)];
        let toy = format!("({} {operator} {})", operands[0].toy, operands[1].toy);
        Text {
            toy,
            c: self.in_order(&operands, |names| {
                format!("(long)({} {operator} {})", names[0], names[1])
            }),
        }
    }

    /// Mostly by something that cannot be 0 or -1, so that most programs run to their end.
    fn division(&mut self, depth: u32) -> Text {
        let operator = if self.rng.bool() { "/" } else { "%" };
        let (dividend, any) =
            (self.expression(false, depth - 1), self.expression(false, depth - 1));
        let divisor = match (self.rng.u8(..100), self.number()) {
            (0, _) => any,
            (1..40, _) | (_, 0) => both!("({} % 9 + 10)", any),
            (_, number) => literal(number),
        };
        let toy = format!("({} {operator} {})", dividend.toy, divisor.toy);
        let c = self.in_order(&[dividend, divisor], |names| {
            format!("{0} {operator} divisor({0}, {1})", names[0], names[1])
        });
        Text { toy, c }
    }

    fn call(&mut self, depth: u32) -> Text {
        self.calls_left -= 1;
        let callee = self.rng.usize(..self.functions.len());
        let mut arguments = vec![Text::same("depth - 1")];
        arguments
            .extend((0..self.functions[callee]).map(|_| self.expression(false, depth.min(2) - 1)));
        let toy: Vec<_> = arguments.iter().map(|argument| argument.toy.clone()).collect();
        let c = self.in_order(&arguments, |names| format!("f{callee}({})", names.join(", ")));
        Text { toy: format!("f{callee}({})", toy.join(", ")), c }
    }

    /// C that evaluates the operands from left to right, and then uses them.
    fn in_order(&mut self, operands: &[Text], using: impl Fn(&[String]) -> String) -> String {
        let names: Vec<String> =
            (0..operands.len()).map(|at| format!("t{}", self.names + at)).collect();
        self.names += operands.len();
        let steps: String = names
            .iter()
            .zip(operands)
            .map(|(name, it)| format!("long {name} = {}; ", it.c))
            .collect();
        format!("({{ {steps}{}; }})", using(&names))
    }

    fn leaf(&mut self, is_bool: bool) -> Text {
        let variables = self.variables(|variable| variable.is_bool == is_bool);
        match self.rng.choice(variables).filter(|_| self.rng.u8(..4) > 0) {
            Some(variable) => variable,
            None if is_bool => {
                let truth = self.rng.bool();
                Text { toy: truth.to_string(), c: u8::from(truth).to_string() }
            }
            None => literal(self.number()),
        }
    }

    fn number(&mut self) -> i64 {
        let magnitude = match self.rng.u8(..8) {
            0 => EDGES[self.rng.usize(..EDGES.len())],
            1 => self.rng.i64(0..),
            2 => 1 << self.rng.u8(..63),
            _ => self.rng.i64(0..20),
        };
        if self.rng.u8(..4) == 0 { -magnitude } else { magnitude }
    }
}

fn literal(number: i64) -> Text {
    Text { toy: format!("({number})"), c: format!("({number}L)") }
}
