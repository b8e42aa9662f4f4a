//! Input that arrives in pieces, output in order and in bounds, arguments and the clock.

use std::time::Duration;

use toyc::driver::Language;
use toyc::emulator::Machine;
use toyc::runtime::{Engine, Launch, Output, Status, Stream};

use super::{build, build_main, start, text_of};

/// Hands over `input` a byte at a time, each only when the program waits for it.
fn run_with_trickling_input(machine: &mut Machine, input: &[u8]) {
    let mut bytes = input.iter();
    while *machine.run_to(u64::MAX) == Status::WaitingForInput {
        let before =
            (machine.executed(), machine.registers(), machine.process().input.unread().len());
        assert_eq!(*machine.run(1), Status::WaitingForInput);
        assert_eq!(
            (machine.executed(), machine.registers(), machine.process().input.unread().len()),
            before
        );
        match bytes.next() {
            Some(&byte) => machine.input_mut().provide(&[byte]),
            None => machine.input_mut().close(),
        }
    }
}

#[test]
fn c_reads_the_same_however_input_arrives() {
    let mut machine =
        start(&build(Language::C, include_str!("../../../../fixtures/c/library/stdin_mixed.c")));
    run_with_trickling_input(
        &mut machine,
        include_bytes!("../../../../fixtures/c/library/stdin_mixed.in"),
    );
    assert_eq!(
        text_of(&machine, Stream::Stdout),
        include_str!("../../../../fixtures/c/library/stdin_mixed.out")
    );
}

#[test]
fn toy_reads_whole_tokens() {
    let program = build(Language::Toy, "while (true) { print(input()); }");
    let (ended, malformed) = ("reached the end of the input", "expected an integer");
    for (input, output, problem) in [
        ("\u{feff} +1\r\n-20\x0b3", "1\n-20\n3\n", ended),
        ("-9223372036854775808 9223372036854775808", "-9223372036854775808\n", malformed),
        ("1 2x", "1\n", malformed),
        ("1 \u{feff}2", "1\n", malformed),
        ("- 1", "", malformed),
    ] {
        let mut machine = start(&program);
        run_with_trickling_input(&mut machine, input.as_bytes());
        assert_eq!(text_of(&machine, Stream::Stdout), output);
        assert_eq!(text_of(&machine, Stream::Stderr), format!("error: input() {problem}\n"));
        assert_eq!(*machine.status(), Status::Exited(1));
    }
}

#[test]
fn a_complete_line_is_enough() {
    let body = r#"char line[9]; scanf("%d", &argc); getchar(); read(0, line, 9); fgets(line, 9, stdin); return argc + *line;"#;
    let mut machine = start(&build_main(body));
    for line in ["3\n", "for read\n", "A\n"] {
        assert_eq!(*machine.run_to(1000), Status::WaitingForInput);
        machine.input_mut().provide(line.as_bytes());
    }
    assert_eq!(*machine.run_to(1000), Status::Exited(3 + b'A'));
}

#[test]
fn output_keeps_its_order_across_streams() {
    let mut machine = start(&build_main(
        r#"printf("a"); putchar('b'); fputs("c", stderr); stdout = stderr; puts("d");"#,
    ));
    machine.run_to(1000);
    let expected = [(Stream::Stdout, "ab"), (Stream::Stderr, "cd\n")];
    assert_eq!(
        machine.drain_output(),
        expected.map(|(stream, text)| Output { stream, bytes: text.into() })
    );
    assert_eq!(machine.drain_output(), []);
}

#[test]
fn a_limited_console_keeps_the_end() {
    let program = build_main(
        r#"for (int line = 0; line < 1000; line++) fprintf(line % 2 ? stdout : stderr, "%03d\n", line);"#,
    );
    let mut machine =
        Machine::new(program.image, &Launch { output_limit: Some(10), ..Launch::default() })
            .unwrap();
    machine.run_to(u64::MAX);
    assert_eq!(text_of(&machine, Stream::Stdout), "7\n999\n");
    assert_eq!(text_of(&machine, Stream::Stderr), "998\n");
    assert_eq!(machine.console().dropped(), 3990);
}

#[test]
fn a_slice_ends_early_when_library_calls_are_long() {
    let mut machine =
        start(&build_main("static char large[1 << 20]; for (;;) memset(large, 0, sizeof large);"));
    assert_eq!(*machine.run(1_000_000), Status::Running);
    assert!(machine.executed() < 1000);
}

#[test]
fn the_host_gives_arguments_and_the_time() {
    let body = r#"sleep(60); time_t now = time(0); printf("%d %s %p %s", argc, argv[1], argv[2], ctime(&now)); exit(300);"#;
    let arguments = vec!["name".into(), "déjà vu".into()];
    let launch =
        Launch { arguments, start_time: Duration::from_secs(1_000_000_000), ..Launch::default() };
    let mut machine = Machine::new(build_main(body).image, &launch).unwrap();
    assert_eq!(*machine.run_to(1000), Status::Exited(44));
    assert_eq!(text_of(&machine, Stream::Stdout), "2 déjà vu (nil) Sun Sep  9 01:47:40 2001\n");
}

#[test]
fn a_file_has_its_name_with_and_without_the_directory() {
    let body = r#"fputs("A", fopen("./notes", "w")); rename("notes", "./kept"); return fgetc(fopen("kept", "r"));"#;
    assert_eq!(*start(&build_main(body)).run_to(1000), Status::Exited(b'A'));
}
