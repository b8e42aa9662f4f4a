//! Running one function on typed arguments, at every level and on both engines.

use toyc::bytecode;
use toyc::driver::{self, Call, Language, Options, Program, Source, StackProgram};
use toyc::emulator::Machine;
use toyc::opt::Level;
use toyc::runtime::{Engine, Launch};

use crate::support::source;

const FUNCTIONS: &str = r#"
    #include <stdarg.h>
    #include <string.h>
    static int sum(const int *a, int n) { int s = 0; while (n--) s += a[n]; return s; }
    int uses_sum(int *a) { return sum(a, 2); }
    void halve(float *v, unsigned char n) { while (n--) v[n] /= 2; }
    char *copy(char *to, const char *from) { return strcpy(to, from) + 1; }
    void swap(char **words) { char *first = words[0]; words[0] = words[1]; words[1] = first; }
    unsigned trace(short m[][2]) { return m[0][0] + m[1][1]; }
    double many(long a, int b, signed char c, long d, long e, long f, short g, double x, long h) {
        return a + b + c + d + e + f + g * x + h;
    }
    double first(int n, ...) { va_list list; va_start(list, n); return va_arg(list, double); }
    const char *name(_Bool is_on) { return is_on ? "on\n" : 0; }
    struct pair { int a, b; };
    int left(struct pair p) { return p.a; }
"#;

fn parse(source: Source, text: &str) -> Result<Call, String> {
    Call::new(text, &driver::prototypes(source, &Options::default()))
}

#[track_caller]
fn check(source: Source, text: &str, expected: &str) {
    let call = parse(source, text).unwrap();
    let launch = Launch { invocation: Some(call.invocation()), ..Launch::default() };
    for level in [Level::O0, Level::O2] {
        let options = Options { called: Some(call.function().into()), ..Options::at(level) };
        let code = driver::compile(source, &options);
        let program = Program::link(vec![(code.sources, code.product.unwrap())]).unwrap();
        let code = driver::compile_bytecode(source, &options);
        let stack = StackProgram::link(vec![(code.sources, code.product.unwrap())]).unwrap();
        let engines: [Box<dyn Engine>; 2] = [
            Box::new(Machine::new(program.image, &launch).unwrap()),
            Box::new(bytecode::Machine::new(stack.code, &launch).unwrap()),
        ];
        for mut engine in engines {
            engine.run(100_000);
            assert_eq!(call.outcome(engine.process()).unwrap().to_string(), expected, "{level:?}");
        }
    }
}

#[test]
fn a_call_gives_its_result_and_its_arrays() {
    for (call, expected) in [
        ("sum([1, -2, 0x10], 3)", "returned 15\na = [1, -2, 16]\n"),
        ("halve([1, 2.5; 2], 3)", "v = [0.5, 1.25, 0.5, 2.5]\n"),
        (r#"copy([0; 8], "a\x42")"#, "returned to + 1\nto = \"aB\"\nfrom = \"aB\"\n"),
        (r#"swap(["one", "two", NULL])"#, "words = [\"two\", \"one\", NULL]\n"),
        ("trace([[-3], [5, 2]])", "returned 4294967295\nm = [[-3, 0], [5, 2]]\n"),
        ("many(1, -2, 255, 4, 5, 6, -7, 0.5, 'a')", "returned 106.5\n"),
        ("first(1, 2.25)", "returned 2.25\n"),
        ("name(true)", "returned \"on\\n\"\n"),
        ("name(0)", "returned NULL\n"),
    ] {
        check(source(Language::C, FUNCTIONS), call, expected);
    }
    let toy = source(Language::Toy, "fun main(n) { return n > 2; } print(1);");
    check(toy, "main(3)", "returned true\n");
}

#[test]
fn a_call_that_does_not_fit_says_why() {
    for (call, expected) in [
        ("sun([1], 1)", "no function `sun`; did you mean `sum`?"),
        ("sum([1])", "`sum` takes 2 arguments, not 1"),
        ("sum(1, 1)", "`a` needs an array"),
        ("sum([1.5], 1)", "`a` needs an integer"),
        ("sum([1], 4294967296)", "`n` has 32 bits"),
        ("sum([0; 4000000000], 1)", "too large"),
        ("sum([1, 1)", "expected `]`"),
        ("sum([[[[[[[[[[[[", "can nest"),
        ("copy(\"é", "lacks a \""),
        ("trace([[1, 2, 3]])", "rows of only 2"),
        ("left(1)", "`struct pair` by value"),
    ] {
        let message = parse(source(Language::C, FUNCTIONS), call).unwrap_err();
        assert!(message.contains(expected), "{call}: {message}");
    }
}

#[test]
fn every_sample_is_a_valid_call() {
    let prototypes = driver::prototypes(source(Language::C, FUNCTIONS), &Options::default());
    let samples: Vec<String> = prototypes.iter().filter_map(Call::sample).collect();
    assert_eq!(samples.len(), prototypes.len() - 1);
    for sample in samples {
        assert!(Call::new(&sample, &prototypes).is_ok(), "{sample}");
    }
}
