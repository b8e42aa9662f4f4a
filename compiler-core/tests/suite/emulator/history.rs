//! Going to instruction `t` gives the machine that a fresh run of `t` instructions gives.

use fastrand::Rng;
use toyc::driver::Program;
use toyc::emulator::{History, Machine};
use toyc::runtime::layout::{HEAP_START, IMAGE_START, LIBRARY_DATA_START, STACK_END};
use toyc::runtime::{Launch, Status};

use super::{build_main, start};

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

fn start_with_input(program: &Program) -> Machine {
    let launch = Launch { output_limit: Some(300), ..Launch::default() };
    let mut machine = Machine::new(program.image.clone(), &launch).unwrap();
    let mut random = Rng::with_seed(1);
    for _ in 0..60 {
        machine.input_mut().provide(format!("{}\n", random.u32(1..40_000)).as_bytes());
    }
    machine.input_mut().close();
    machine
}

#[track_caller]
fn assert_same(machine: &Machine, fresh: &Machine) {
    assert_eq!(machine.executed(), fresh.executed());
    assert_eq!(machine.status(), fresh.status());
    assert_eq!(machine.registers(), fresh.registers());
    assert_eq!(machine.frames(), fresh.frames());
    assert_eq!(machine.console(), fresh.console());
    assert_eq!(machine.input().consumed(), fresh.input().consumed());
    assert_eq!(machine.counts(), fresh.counts());
    for start in [IMAGE_START, LIBRARY_DATA_START, HEAP_START, STACK_END - 0x8000] {
        let is_same = machine.memory().mapped_from(start) == fresh.memory().mapped_from(start);
        assert!(is_same, "memory from {start:#x} differs at instruction {}", fresh.executed());
    }
}

#[test]
fn going_to_an_instruction_equals_a_fresh_run() {
    let program = build_main(BUSY);
    let mut whole = start_with_input(&program);
    assert_eq!(whole.run_to(u64::MAX).exit_status(), Some(136));
    let mut random = Rng::with_seed(2);
    // With room for all checkpoints, for a few, and for none.
    for memory_budget in [usize::MAX, 1 << 20, 1] {
        let mut history = History::with_limits(start_with_input(&program), 700, memory_budget);
        for _ in 0..80 {
            let target = match random.u8(0..8) {
                0..3 => history.machine().executed().saturating_sub(random.u64(0..3)),
                3 => whole.executed() + 1 - random.u64(0..3),
                _ => random.u64(0..whole.executed()),
            };
            while !history.go_to(target, random.u64(1..5000)) {}
            let mut fresh = start_with_input(&program);
            fresh.run_to(target);
            assert_same(history.machine(), &fresh);
            assert!(history.size() <= memory_budget);
        }
        assert_eq!(history.furthest(), whole.executed());
    }
}

#[test]
fn single_steps_equal_one_long_run() {
    let program = build_main(BUSY);
    let (mut stepped, mut whole) = (start_with_input(&program), start_with_input(&program));
    let mut steps = 1;
    while *stepped.run(1) == Status::Running {
        steps += 1;
    }
    whole.run_to(u64::MAX);
    assert_eq!(steps, whole.executed());
    assert_same(&stepped, &whole);
}

#[test]
fn going_back_keeps_input_for_the_replay() {
    let mut history = History::new(start(&build_main("return getchar() + getchar();")));
    assert_eq!(*history.run(1000), Status::WaitingForInput);
    history.input_mut().provide(&[20]);
    assert!(history.go_to(1000, 1000));
    assert_eq!(*history.machine().status(), Status::WaitingForInput);
    assert!(history.go_to(0, 1000));
    assert_eq!(history.machine().input().unread(), [20]);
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
        assert_eq!(history.machine().executed(), count);
    }
}
