//! What the page is told about a program.

use toyc::driver::{Column, Session, Target};
use toyc::opt::Level;

use crate::support::toy;

fn columns(levels: &[Level]) -> Vec<Column> {
    levels.iter().map(|&level| Column { level, ..Column::default() }).collect()
}

#[test]
fn problems_are_placed_in_utf16_units() {
    let text = "// 🎉 한\nprint(/* 🎉 */ nope);";
    let comparison = Session::default().compare(&toy(text), &columns(&[Level::O0]));
    let place = &comparison.problems[0].place;
    let units: Vec<u16> = text.encode_utf16().collect();
    assert_eq!(String::from_utf16(&units[place.from..place.to]).unwrap(), "nope");
    assert_eq!(place.line, 2);
    assert!(comparison.output.is_none());
}

#[test]
fn a_line_that_vanishes_is_marked_and_says_why() {
    let document = toy("big = 0;\nif (big) {\nprint(500);\n}\n// a comment\nprint(2);\n");
    let (mut session, columns) = (Session::default(), columns(&[Level::O0, Level::O2]));
    let output = session.compare(&document, &columns).output.unwrap();
    let gone_at = |line| output.lines.iter().find(|mark| mark.line == line).unwrap().gone_in;
    assert_eq!((gone_at(3), gone_at(6)), (Some(1), None));

    let reports = session.report_line(&document, &columns, 3);
    assert!(reports[0].instructions > 0 && reports[0].decisions.is_empty());
    assert_eq!(reports[1].instructions, 0);
    assert!(reports[1].decisions[0].reason.contains("never runs"));
    let comment = session.report_line(&document, &columns, 5);
    assert!(comment[1].note.as_ref().unwrap().contains("even without optimization"));
}

#[test]
fn every_target_ties_its_instructions_to_lines() {
    let document = toy("fun product(a, b) {\nreturn a * b;\n}\nprint(product(6, 7));");
    for (target, mnemonic) in
        [(Target::X86, "imulq"), (Target::Bytecode, "mul"), (Target::Llvm, "mul")]
    {
        let (mut session, columns) = (Session::default(), [Column { target, ..Column::default() }]);
        let listing = &session.compare(&document, &columns).output.unwrap().listings[0];
        let on_line: Vec<_> = listing.rows.iter().filter(|row| row.line == Some(2)).collect();
        assert!(on_line.iter().any(|row| row.text == mnemonic), "{on_line:?}");
        assert_eq!(session.report_line(&document, &columns, 2)[0].instructions, on_line.len());
    }
}
