//! Going to instruction `t` gives the machine that a fresh run of `t` instructions gives.

use fastrand::Rng;
use toyc::bytecode;
use toyc::driver::{self, Language, Options, Program, Source, StackProgram};
use toyc::emulator::Machine;
use toyc::runtime::layout::{HEAP_START, IMAGE_START, LIBRARY_DATA_START, STACK_END};
use toyc::runtime::{Engine, History, Launch, Status};

use super::{build_main, main_with, start};

/// Touches everything that a checkpoint holds, and ends in a fault.
const BUSY: &str = r#"
    static long counts[3000];
    FILE *log = tmpfile();
    char *blocks[8] = {0}, word[16];
    double sum = 0;
    for (int size; scanf("%d", &size) == 1;) {
        int slot = rand() % 8;
        free(blocks[slot]);
        blocks[slot] = malloc(size);
        for (int index = 0; index + 8 <= size; index += 509)
            *(long *)(blocks[slot] + index) = counts[rand() % 3000] += clock() - index;
        fprintf(log, "%d ", slot);
        fseek(log, rand() % ftell(log), SEEK_SET);
        fgets(word, sizeof word, log);
        fseek(log, 0, SEEK_END);
        fprintf(slot ? stdout : stderr, "%s %g\n", word, sum += size / 3.0);
    }
    return *blocks[0] / (argc - argc);
"#;

fn launch() -> Launch {
    Launch { output_limit: Some(300), ..Launch::default() }
}

fn with_input<E: Engine>(mut engine: E) -> E {
    let mut random = Rng::with_seed(1);
    for _ in 0..60 {
        engine.input_mut().provide(format!("{}\n", random.u32(1..40_000)).as_bytes());
    }
    engine.input_mut().close();
    engine
}

fn start_with_input(program: &Program) -> Machine {
    with_input(Machine::new(program.image.clone(), &launch()).unwrap())
}

fn run_to(engine: &mut impl Engine, count: u64) {
    while engine.executed() < count && *engine.run(count - engine.executed()) == Status::Running {}
}

#[track_caller]
fn assert_same(engine: &impl Engine, fresh: &impl Engine) {
    assert_eq!(engine.executed(), fresh.executed());
    assert_eq!(engine.status(), fresh.status());
    assert_eq!(engine.counts(), fresh.counts());
    assert_eq!(engine.execution_counts(), fresh.execution_counts());
    let (process, expected) = (engine.process(), fresh.process());
    assert_eq!(process.console, expected.console);
    assert_eq!(process.input.consumed(), expected.input.consumed());
    for start in [IMAGE_START, LIBRARY_DATA_START, HEAP_START, STACK_END - 0x8000] {
        let is_same = process.memory.mapped_from(start) == expected.memory.mapped_from(start);
        assert!(is_same, "memory from {start:#x} differs at instruction {}", fresh.executed());
    }
}

fn assert_same_processor(machine: &Machine, fresh: &Machine) {
    assert_eq!(machine.registers(), fresh.registers());
    assert_eq!(machine.frames(), fresh.frames());
}

fn wander<E: Engine>(start: impl Fn() -> E, assert_same_core: fn(&E, &E)) {
    let mut whole = start();
    assert_eq!(whole.run(u64::MAX).exit_status(), Some(136));
    let mut random = Rng::with_seed(2);
    // With room for all checkpoints, for a few, and for none, which leaves it to the journal.
    for memory_budget in [usize::MAX, 1 << 20, 1] {
        let mut history = History::with_limits(start(), 700, memory_budget);
        for _ in 0..80 {
            let present = history.engine().executed();
            let target = match random.u8(0..8) {
                0..2 => present.saturating_sub(random.u64(0..3)),
                2..4 => present.saturating_sub(random.u64(0..1000)),
                4 => whole.executed() + 1 - random.u64(0..3),
                _ => random.u64(0..whole.executed()),
            };
            while !history.go_to(target, random.u64(1..5000)) {}
            let mut fresh = start();
            run_to(&mut fresh, target);
            assert_same(history.engine(), &fresh);
            assert_same_core(history.engine(), &fresh);
            assert!(history.size_of_checkpoints() <= memory_budget);
        }
        assert_eq!(history.furthest(), whole.executed());
    }
}

#[test]
fn going_to_an_instruction_equals_a_fresh_run() {
    let program = build_main(BUSY);
    wander(|| start_with_input(&program), assert_same_processor);
}

#[test]
fn going_to_an_instruction_equals_a_fresh_run_on_the_stack_machine() {
    let source = Source { name: "test.c", text: &main_with(BUSY), language: Language::C };
    let unit = driver::compile_bytecode(source, &Options::default());
    let program = StackProgram::link(vec![(unit.sources, unit.product.unwrap())]).unwrap();
    let start = || {
        let mut machine = bytecode::Machine::new(program.code.clone(), &launch()).unwrap();
        machine.observe();
        with_input(machine)
    };
    wander(start, |machine, fresh| {
        let cells =
            |call: bytecode::Activation| (call.position, [call.locals, call.operands].concat());
        assert!(machine.activations().map(cells).eq(fresh.activations().map(cells)));
    });
}

#[test]
fn single_steps_equal_one_long_run_and_a_peek_changes_nothing() {
    let program = build_main(BUSY);
    let (mut stepped, mut whole) = (start_with_input(&program), start_with_input(&program));
    let mut steps = 0;
    while *stepped.status() == Status::Running {
        let foreseen = stepped.peek(Machine::registers);
        stepped.run(1);
        steps += 1;
        assert!(foreseen.is_none_or(|registers| registers == stepped.registers()));
    }
    whole.run_to(u64::MAX);
    assert_eq!(steps, whole.executed());
    assert_same(&stepped, &whole);
    assert_same_processor(&stepped, &whole);
}

#[test]
fn going_back_keeps_input_for_the_replay() {
    let mut history = History::new(start(&build_main("return getchar() + getchar();")));
    assert_eq!(*history.run(1000), Status::WaitingForInput);
    history.input_mut().provide(&[20]);
    assert!(history.go_to(1000, 1000));
    assert_eq!(*history.engine().status(), Status::WaitingForInput);
    assert!(history.go_to(0, 1000));
    assert_eq!(history.engine().process().input.unread(), [20]);
    history.input_mut().provide(&[22]);
    assert_eq!(*history.run(1000), Status::Exited(42));
}

#[test]
fn a_step_back_after_a_long_run_is_short() {
    let program = build_main(
        "static int table[9999]; for (unsigned index = 0;; index += 77) table[index % 9999]++;",
    );
    let mut history = History::with_limits(start(&program), 1000, usize::MAX);
    history.run(1_000_000);
    for count in (990_000..1_000_000).rev().step_by(700) {
        assert!(history.go_to(count, 2000));
        assert_eq!(history.engine().executed(), count);
    }
}

#[test]
fn a_step_back_is_short_where_checkpoints_are_far_apart() {
    let program = build_main(
        "static int table[4 << 20]; for (unsigned index = 0;; index += 1031) table[index % (4 << 20)]++;",
    );
    let mut history = History::with_limits(start(&program), 20_000, usize::MAX);
    history.run(1_000_000);
    assert!(history.checkpoint_before(1_000_000) < 995_000);
    for count in (950_000..1_000_000).rev().step_by(1700) {
        assert!(history.go_to(count, 2500));
    }
}
