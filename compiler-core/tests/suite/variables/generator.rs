//! Random C that gives the passes something to do to its variables, and prints often.

use fastrand::Rng;

const PRELUDE: &str = "int putchar(int);
struct pair { unsigned low; unsigned short high; unsigned char tag; };
unsigned first = 3, second = 5, table[32] = {1, 2, 3, 4, 5, 6, 7};
volatile unsigned outside = 9;
";
const FUNCTIONS: usize = 4;

pub fn generate(seed: u64) -> String {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        scalars: Vec::new(),
        counters: Vec::new(),
        callees: 0,
        names: 0,
    };
    let mut text = PRELUDE.to_owned();
    for number in 0..FUNCTIONS {
        text += &writer.function(number);
    }
    let calls = (0..FUNCTIONS)
        .map(|it| format!("first += f{it}(outside, {it}, table + 8);\nputchar(10);\n"));
    text + &format!("int main(void) {{\n{}return 0;\n}}\n", calls.collect::<String>())
}

struct Writer {
    rng: Rng,
    /// What may be assigned here.
    scalars: Vec<String>,
    /// Of the loops around, each from 0 to 15 at most.
    counters: Vec<String>,
    callees: usize,
    names: usize,
}

impl Writer {
    fn function(&mut self, number: usize) -> String {
        let fixed = ["a", "b", "p.low", "p.high", "p.tag", "few[1]", "first", "second", "*out"];
        (self.scalars, self.callees) = (fixed.map(str::to_owned).into(), number);
        let linkage = ["static", "static inline", "__attribute__((noinline))"][self.rng.usize(..3)];
        let (body, result) = (self.block(2), self.expression(2));
        let ending = match self.rng.u8(..4) {
            0 => format!("if (n) return f{number}({result}, n - 1, out);\n"),
            1 => format!("if (n) return b + f{number}({result}, n - 1, out);\n"),
            _ => String::new(),
        };
        format!(
            "{linkage} unsigned f{number}(unsigned a, int n, unsigned *out) {{\nunsigned b = a * 3;\n\
             struct pair p = {{a, 2, 1}};\nunsigned few[4] = {{b, 1, a, 7}};\n{body}\n{ending}return {result};\n}}\n"
        )
    }

    fn block(&mut self, depth: u32) -> String {
        let visible = self.scalars.len();
        let statements: String =
            (0..self.rng.u32(1..4 + depth)).map(|_| self.statement(depth) + "\n").collect();
        self.scalars.truncate(visible);
        statements
    }

    fn statement(&mut self, depth: u32) -> String {
        self.names += 1;
        let (name, target) = (format!("v{}", self.names), self.scalar());
        let value = self.expression(2);
        match self.rng.u8(..if depth > 0 { 15 } else { 9 }) {
            0 | 1 => {
                let ty = ["unsigned", "unsigned long", "unsigned char"][self.rng.usize(..3)];
                self.scalars.push(name.clone());
                format!("{ty} {name} = {value};")
            }
            2 | 3 => format!("{target} = {value};"),
            4 => format!("{target} += {value};"),
            5 => format!("{target} = {};", self.scalar()),
            6 => format!("{} = {value};", self.element()),
            7 | 9 => "putchar(46);".to_owned(),
            8 if self.callees > 0 && self.counters.len() < 2 => {
                format!("{target} = f{}({value}, 1, table + 9);", self.rng.usize(..self.callees))
            }
            8 if !self.counters.is_empty() => format!("if ({value} == 3)\nbreak;"),
            8 => format!("{target} = {};", self.rng.u8(..4)),
            10 => format!("if ({value} & 1) {{\n{}}}", self.block(depth - 1)),
            11 => format!(
                "if ({value} < 9) {{\n{}}} else {{\n{}}}",
                self.block(0),
                self.block(depth - 1)
            ),
            _ => {
                let bound = ["3", "12", "(int)(outside & 15)", "n + 4"][self.rng.usize(..4)];
                self.counters.push(name.clone());
                let body = self.block(depth - 1);
                self.counters.pop();
                format!("for (int {name} = 0; {name} < {bound}; {name}++) {{\n{body}}}")
            }
        }
    }

    fn scalar(&mut self) -> String {
        let recent =
            self.scalars.len().saturating_sub(if self.rng.bool() { 3 } else { usize::MAX });
        self.scalars[self.rng.usize(recent..self.scalars.len())].clone()
    }

    fn element(&mut self) -> String {
        match self.counters.last() {
            Some(counter) if self.rng.u8(..4) > 0 => format!("table[{counter} + 16]"),
            _ => {
                format!("few[{} & 3]", if self.rng.bool() { self.scalar() } else { "2".to_owned() })
            }
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth > 0 { 9 } else { 5 }) {
            0 => format!("{}u", self.rng.u8(..20)),
            1 if let Some(counter) = self.counters.last() => format!("(unsigned){counter}"),
            2 => self.element(),
            1..=4 => format!("(unsigned){}", self.scalar()),
            _ => {
                let operator = ["+", "-", "*", "^", "&", "+"][self.rng.usize(..6)];
                format!(
                    "({} {operator} {})",
                    self.expression(depth - 1),
                    self.expression(depth - 1)
                )
            }
        }
    }
}
