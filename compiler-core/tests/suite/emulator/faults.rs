//! A fault has the status that it has natively, and a message that names the line.

use toyc::runtime::{Status, Stream};

use super::{HEADER_LINES, build_main, start, text_of};

/// `setup` is on the first line of `main`, and `culprit` on the second.
#[track_caller]
fn check(setup: &str, culprit: &str, status: u8, message: &str) {
    let program = build_main(&format!("{setup}\n{culprit}\nreturn 0;"));
    let mut machine = start(&program);
    machine.input_mut().provide(b"12\n");
    let Status::Faulted(fault) = machine.run_to(10_000_000) else { panic!("no fault: {culprit}") };
    let description = program.describe_fault(fault);
    assert!(description.starts_with(&format!("test.c:{}:", HEADER_LINES + 2)), "{description}");
    assert!(description.contains(message), "{description}");
    assert_eq!(fault.exit_status(), status, "{description}");
}

#[test]
fn division() {
    check("int zero = 0;", "argc /= zero;", 136, "division by zero");
    check("long least = 1UL << 63, minus = -1;", "least %= minus;", 136, "division overflow");
}

#[test]
fn bad_accesses() {
    check("int *none = 0;", "argc = none[3];", 139, "read through a null pointer, at address 0xc");
    check("char *text = \"constant\";", "*text = 1;", 139, "write to read-only memory");
    check("int *cut = (int *)(long)(int)(long)&argc;", "*cut = 1;", 139, "unmapped memory");
    check(
        "int *cut = (int *)(long)(unsigned)(long)malloc(4);",
        "*cut = 1;",
        139,
        "unmapped memory",
    );
    check("void (*none)(void) = 0;", "none();", 139, "jump through a null pointer");
    check("void (*data)(void) = (void *)&argc;", "data();", 139, "not code");
    check("", "main(argc, argv);", 139, "stack overflow");
    check("argc = 1 << 28;", "char huge[argc]; huge[0] = 1;", 139, "stack overflow");
}

#[test]
fn bad_arguments_to_the_library() {
    check(
        "int number = 0;",
        "scanf(\"%d\", number);",
        139,
        "null pointer, at address 0x0 (in scanf)",
    );
    check("", "printf(\"%s\", 5000);", 139, "read of unmapped memory");
    check("char *block = malloc(8);", "memset(block, 0, -1);", 139, "write to unmapped memory");
    check("FILE *file = fopen(\"missing\", \"r\");", "fgetc(file);", 139, "not an open file");
    check("FILE *file = tmpfile(); fclose(file);", "fclose(file);", 139, "not an open file");
    check("int pair[2];", "qsort(pair, 2, 4, 0);", 139, "jump through a null pointer");
    check("", "printf(\"%Lf\", 0);", 132, "long double is not supported");
}

#[test]
fn heap_misuse() {
    check("char *block = malloc(9); free(block);", "free(block);", 134, "double free");
    check("char *block = malloc(99999); free(block);", "realloc(block, 1);", 134, "double free");
    check("char *block = malloc(64);", "free(block + 16);", 134, "invalid free");
    check("", "free(&argc);", 134, "invalid free");
    let overrun = "char *first = malloc(8), *second = malloc(8); memset(first, 1, 32);";
    check(overrun, "free(second);", 134, "an overflow has damaged");
    let stale = "long *block = malloc(8); free(block); *block = 1; malloc(8);";
    check(stale, "malloc(8);", 134, "the heap is damaged");
}

#[test]
fn deliberate_ends() {
    check("", "abort();", 134, "aborted");
    check("", "raise(SIGTERM);", 143, "signal 15");
    check("signal(SIGABRT, SIG_IGN);", "abort();", 134, "aborted");
    check("", "assert(argc == 7);", 134, "assertion failed");
}

#[test]
fn an_undefined_symbol_fails_only_when_used() {
    check("void absent(void); if (argc) absent();", "absent();", 139, "`absent` is used but");
    check("extern int absent; int *unused = &absent;", "absent = 1;", 139, "`absent` is used but");
}

#[test]
fn a_failed_assertion_prints_what_glibc_prints() {
    let mut machine = start(&build_main("assert(argc > 1);"));
    machine.run_to(1000);
    let expected = format!("test.c:{}: main: Assertion `argc > 1' failed.\n", HEADER_LINES + 1);
    assert_eq!(text_of(&machine, Stream::Stderr), expected);
}

#[test]
fn an_overflowing_read_replaces_the_return_address() {
    let mut machine = start(&build_main("char name[8]; gets(name);"));
    machine.input_mut().provide(&[b"A".repeat(100), b"\n".into()].concat());
    let Status::Faulted(fault) = machine.run_to(1000) else { panic!("no fault") };
    assert!(fault.to_string().ends_with("not code, at address 0x4141414141414141"), "{fault}");
}
