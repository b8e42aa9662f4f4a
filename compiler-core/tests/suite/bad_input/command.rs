//! What passes a limit is refused by the command, within 1 GB and a few seconds.

use std::fs;
use std::process::{Command, Output};

use super::numbered;

/// `toyc run` on one file, under the caps.
fn run_capped(name: &str, text: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    let script = r#"ulimit -v 1000000 && ulimit -t 20 && exec "$0" run "$1""#;
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_toyc"), name]).current_dir(&folder);
    shell.output().unwrap()
}

fn doubled(body: &str, times: usize) -> String {
    let levels = numbered(times, |old| format!("#define M{} M{old} M{old}\n", old + 1));
    format!("#define M0 {body}\n{levels}char *text = M{times};")
}

#[test]
fn what_passes_a_limit_is_refused() {
    let long = format!("\"{}\"", "x".repeat(60_000));
    let endless = |piece: &str| piece.repeat(20_000_000 / piece.len());
    for (name, text, words) in [
        ("a.c", doubled("x", 40), "expands to more than"),
        ("a.c", doubled(&long, 18), "MiB in all"),
        ("a.c", format!("#line 1 {long}\n{}", doubled("__FILE__", 18)), "MiB in all"),
        ("a.c", "#include \"a.c\"\n".repeat(2), "include itself"),
        ("a.c", format!("int x = {}", "(".repeat(100_000)), "nested more than"),
        ("a.toy", "(".repeat(100_000), "nested more than"),
        ("a.s", format!(".quad {}", "(".repeat(100_000)), "nested more than"),
        ("a.c", "int huge[1L << 40] = {1};".into(), "bytes for one object"),
        ("a.c", "char large[2000000000] = {1};".into(), "initialized data"),
        ("a.c", format!("char a[30000][60000] = {{[0 ... 29999] = {long}}};"), "initialized data"),
        ("a.ir", "data large, size 2000000000 {0: \"a\"}".into(), "initialized data"),
        ("a.s", ".data; .zero 1 << 28; .section .rodata; .zero 1".into(), "initialized data"),
        ("a.s", ".text; .fill 16000000, 1, 0x90".into(), "`.text` would be larger"),
        ("a.c", "char zeros[2000000000]; int main(void) {}".into(), "emulator's limit"),
        ("a.c", " ".repeat(65 << 20), "source is larger"),
        ("a.c", format!("#define A {}", endless(";")), "tokens"),
        ("a.c", format!("#define A(x)\nA({})", endless(";")), "tokens"),
        ("a.toy", endless("1;"), "tokens"),
        ("a.ir", endless(";"), "tokens"),
        ("a.s", endless("nop;"), "statements"),
        ("a.s", format!(".data; .byte {}1", endless("1,")), "values"),
        ("a.toy", endless(" ") + &"@ ".repeat(100), "a.toy:1:20000001"),
    ] {
        let Output { status, stderr, .. } = run_capped(name, &text);
        let messages = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(1) && messages.contains(words), "{words}: {messages}");
        assert!(messages.len() < 100_000, "{words}");
    }
}

#[test]
fn a_guest_that_takes_all_memory_is_told_so() {
    let text = "#include <stdlib.h>\nint main(void) { while (malloc(1 << 24)); return 7; }";
    assert_eq!(run_capped("a.c", text).status.code(), Some(7));
    assert_eq!(run_capped("a.c", "int main(void) { main(); }").status.code(), Some(139));
}
