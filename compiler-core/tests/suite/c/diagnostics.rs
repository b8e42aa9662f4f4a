//! Each file in `fixtures/c/diagnostics` gets exactly the messages that its comments ask for.
//!
//! `// error: words | more words` and `// warning: ...` ask for one on that line, which has each
//! piece in its message, a label or its help.

use std::fs;

use toyc::driver::{Options, Stage};
use toyc::source::{Diagnostic, Severity};

use super::{emit, fixture};

fn all_words(diagnostic: &Diagnostic) -> String {
    let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
    let labels =
        [&diagnostic.primary].into_iter().chain(&diagnostic.related).map(|label| &label.message);
    let parts: Vec<&str> = [&diagnostic.message]
        .into_iter()
        .chain(labels)
        .chain(&diagnostic.help)
        .map(String::as_str)
        .collect();
    format!("{severity}: {}", parts.join(" | "))
}

fn mismatches(text: &str) -> Vec<String> {
    let compilation = emit(text, Stage::Tac, &Options::default());
    let located = |diagnostic: &Diagnostic| {
        (compilation.sources.line(diagnostic.primary.span), all_words(diagnostic))
    };
    let mut given: Vec<(u32, String)> = compilation.diagnostics.iter().map(located).collect();
    let mut mismatches = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let Some((severity, pieces)) =
            line.split_once("// ").and_then(|(_, comment)| comment.split_once(": "))
        else {
            continue;
        };
        let answers = |words: &str| {
            words.starts_with(severity) && pieces.split(" | ").all(|piece| words.contains(piece))
        };
        match given.iter().position(|(at, words)| *at == number && answers(words)) {
            Some(index) => _ = given.remove(index),
            None => mismatches.push(format!("{number}: missing {severity}: {pieces}")),
        }
    }
    mismatches.extend(given.iter().map(|(number, words)| format!("{number}: unexpected {words}")));
    mismatches
}

#[test]
fn fixtures_get_the_messages_that_they_ask_for() {
    let mut report = String::new();
    for entry in fixture("diagnostics").read_dir().unwrap().map(Result::unwrap) {
        let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
        report.extend(
            mismatches(&text)
                .iter()
                .map(|line| format!("{}:{line}\n", entry.file_name().display())),
        );
    }
    assert!(report.is_empty(), "{report}");
}

/// As in an editor that compiles while someone types.
#[test]
fn every_prefix_of_a_program_gets_an_answer() {
    for name in ["language/initializers.c", "language/control_flow.c", "diagnostics/syntax.c"] {
        let text = fs::read_to_string(fixture(name)).unwrap();
        for (end, _) in text.match_indices(|next: char| !next.is_alphanumeric() && next != ' ') {
            let compilation = emit(&text[..end], Stage::Tac, &Options::default());
            let messages = compilation.diagnostics.render(&compilation.sources, false);
            assert_eq!(
                compilation.product.is_none(),
                messages.contains("error: "),
                "{}",
                &text[..end]
            );
        }
    }
}
