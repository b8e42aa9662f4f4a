//! The shape of stack code, and the machine that steps through it.

use std::fs;

use toyc::bytecode::Machine;
use toyc::driver::{self, Language, Source, StackProgram, Stage, Transcript};
use toyc::opt::Level;
use toyc::runtime::{Launch, Status};

use super::{emit, options, source};
use crate::support::{fixtures, succeed, toyc};

/// The instructions of the first function.
fn code(language: Language, text: &str, level: Level) -> String {
    let listing = emit(source(language, text), Stage::Bytecode, level);
    let lines = listing.lines().skip(1).take_while(|line| !line.is_empty()).map(str::trim);
    lines.filter(|line| !line.starts_with("locals")).collect::<Vec<_>>().join("; ")
}

pub fn start(source: Source, level: Level) -> (StackProgram, Machine) {
    let compilation = driver::compile_bytecode(source, &options(level));
    let program =
        StackProgram::link(vec![(compilation.sources, compilation.product.unwrap())]).unwrap();
    let machine = Machine::new(program.code.clone(), &Launch::default()).unwrap();
    (program, machine)
}

#[test]
fn temporaries_stay_on_the_stack() {
    let text = "fun f(b, c, d) { a = b + c * d; return a * a; } print(f(1, 2, 3));";
    assert_eq!(
        code(Language::Toy, text, Level::O0),
        "load b; load c; load d; mul; add; store a; load a; load a; mul; return"
    );
    assert_eq!(
        code(Language::Toy, text, Level::Og),
        "load b.1; load c.1; load d.1; mul; add; store a.1; load a.1; load a.1; mul; return"
    );
    // C computes the last argument first.
    assert_eq!(
        code(
            Language::C,
            "void g(long, long); void f(long a, long *p) { g(a + 1, *p); }",
            Level::O0
        ),
        "load a; push 1; add; load p; read; call g, 2; return"
    );
}

#[test]
fn a_value_does_not_move_past_what_could_change_it() {
    let function =
        |body| code(Language::Ir, &format!("function f(x, p: ptr) {{ {body} }}"), Level::O0);
    assert_eq!(
        function("t1 = x + 1; x = 0; return t1"),
        "load x; push 1; add; store t1; push 0; store x; load t1; return"
    );
    assert_eq!(
        function("t1 = load p; t2 = call g(); t3 = t2 - t1; return t3"),
        "load p; read; store t1; call g, 0; load t1; sub; return"
    );
}

#[test]
fn each_step_shows_the_operand_stack() {
    let text = "fun f(b, c, d) { a = b + c * d; return a; } exit(1 + f(2, 3, 4));";
    let (_, mut machine) = start(source(Language::Toy, text), Level::O0);
    let mut states = Vec::new();
    while *machine.run(1) == Status::Running {
        let frames = machine.activations().map(|it| format!("{:?}{:?}", it.locals, it.operands));
        states.push(frames.collect::<Vec<_>>().join(" "));
    }
    let in_f = |state| format!("[][1] [2, 3, 4, {state}");
    let mut expected =
        ["[][1]", "[][1, 2]", "[][1, 2, 3]", "[][1, 2, 3, 4]"].map(String::from).to_vec();
    expected.extend(
        ["0][]", "0][2]", "0][2, 3]", "0][2, 3, 4]", "0][2, 12]", "0][14]", "14][]", "14][14]"]
            .map(in_f),
    );
    expected.extend(["[][1, 14]", "[][15]"].map(String::from));
    assert_eq!((states, machine.status()), (expected, &Status::Exited(15)));
}

#[test]
fn running_at_speed_passes_through_the_same_states_as_stepping() {
    let state = |machine: &Machine| -> Vec<_> {
        let frames = machine.activations();
        frames
            .map(|it| (it.position, it.locals.to_vec(), it.operands.to_vec(), it.frame_address))
            .collect()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let names = "library/callbacks library/long_jumps language/control_flow language/integers \
                 language/floats language/structs cases/div_by_constant";
    for name in names.split(' ') {
        let text = fs::read_to_string(fixtures().join(format!("c/{name}.c"))).unwrap();
        for level in [Level::O0, Level::O3] {
            let [mut running, mut stepping] =
                [(); 2].map(|()| start(source(Language::C, &text), level).1);
            while *running.status() == Status::Running && running.executed() < 200_000 {
                running.run(random.u64(1..60));
                while stepping.executed() < running.executed() {
                    stepping.run(1);
                }
                assert_eq!(state(&running), state(&stepping), "{name} at {}", running.executed());
                assert_eq!(running.status(), stepping.status());
            }
        }
    }
}

#[test]
fn a_fault_names_its_line() {
    for (body, status, message) in [
        (
            "int *p = 0;\nreturn *p;",
            139,
            "test:3:8: error: segmentation fault: read through a null",
        ),
        ("\nreturn 1 + main();", 139, "test:3:12: error: stack overflow"),
        (
            "volatile int n = 1 << 24; char big[n];\nbig[0] = 1;",
            139,
            "test:3:1: error: stack overflow",
        ),
        (
            "int (*f)(void) = 0;\nreturn f();",
            139,
            "test:3:8: error: segmentation fault: jump through",
        ),
        ("int missing(void);\nreturn missing();", 139, "test:3:8: error: `missing` is used but"),
        ("\nfree(\"text\");", 134, "test:3:1: error: invalid free"),
        (
            "jmp_buf never = {0};\nlongjmp(never, 1);",
            139,
            "test:3:1: error: segmentation fault: jump",
        ),
    ] {
        let text = format!(
            "typedef long jmp_buf[25]; void longjmp(jmp_buf, int), free(void *);\nint main(void) {{ {body} }}"
        );
        let (program, mut machine) = start(source(Language::C, &text), Level::O0);
        let Status::Faulted(fault) = Transcript::record(&mut machine, b"", || true).status else {
            panic!("no fault in {body}")
        };
        let described = program.describe_fault(&fault);
        assert!(described.starts_with(message) && fault.exit_status() == status, "{described}");
    }
}

#[test]
fn a_read_waits_for_input() {
    let (_, mut machine) = start(source(Language::Toy, "exit(40 + input());"), Level::O0);
    assert_eq!(*machine.run(100), Status::WaitingForInput);
    assert_eq!(Transcript::record(&mut machine, b"2", || true).status, Status::Exited(42));
}

#[test]
fn long_chains_and_many_locals_work() {
    const COUNT: usize = 70_000;
    let sum = format!("x = 1; exit(x{} - {COUNT});", " + x".repeat(COUNT));
    let locals: String = (1..=COUNT).map(|it| format!("x{it} = x{} + 1;", it - 1)).collect();
    for text in [sum, format!("x0 = 1; {locals} exit(x{COUNT} - {COUNT});")] {
        let (_, mut machine) = start(source(Language::Toy, &text), Level::O0);
        assert_eq!(*machine.run(u64::MAX), Status::Exited(1));
    }
}

#[test]
fn files_in_different_languages_run_together() {
    let folder = tempfile::tempdir().unwrap();
    let c = "#include <stdio.h>\nextern long count; long bump(long); static long own(void) { return 4; }\n\
             int main(int argc, char **argv) { bump(own()); printf(\"%s %ld\", argv[1], count); }";
    let ir = "export data count, size 8\nfunction own() { return 3 }\n\
              export function bump(by) { t1 = call own(); t2 = t1 * by; store @count, t2 }";
    fs::write(folder.path().join("main.c"), c).unwrap();
    fs::write(folder.path().join("bump.ir"), ir).unwrap();
    let arguments = ["run", "--engine=vm", "main.c", "bump.ir", "--", "count"];
    assert_eq!(succeed(toyc().current_dir(&folder).args(arguments)), "count 12");
}
