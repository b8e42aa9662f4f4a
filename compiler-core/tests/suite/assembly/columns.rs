//! The page's columns of other compilers' code, and of toyc's own as something to edit.

use std::fs;

use serde_json::Value;
use toyc::driver::{Author, Column, Document, Language, Session, Target};
use toyc::explain::RowKind;
use toyc::opt::Level;

use crate::support::{c, fixtures, programs_in, succeed, toyc};

fn column(author: Author, assembly: &str) -> Column {
    Column { author, assembly: assembly.to_owned(), ..Column::default() }
}

#[test]
fn every_c_example_has_recordings_that_run_and_point_into_it() {
    let recordings = fs::read(fixtures().join("recorded/output.json")).unwrap();
    let recordings: Vec<Value> = serde_json::from_slice(&recordings).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for path in programs_in("examples").iter().filter(|it| it.extension().unwrap() == "c") {
        let document = c(&fs::read_to_string(path).unwrap());
        let recording = recordings.iter().find(|it| it["source"] == *document.text);
        let recording = recording.expect("scripts/record-compilers.py has been run");
        for (index, text) in recording["texts"].as_array().unwrap().iter().enumerate() {
            let column = column(Author::Gcc, text.as_str().unwrap());
            let listing = Session::default().listing(&document, &column);
            let with_lines = listing.rows.iter().filter(|row| row.line.is_some()).count();
            assert!(with_lines * 2 > listing.instructions, "{}", path.display());
            let copy =
                folder.path().join(format!("{index}-{}", path.file_name().unwrap().display()));
            fs::write(copy.with_extension("s"), document.editable_assembly(&column).unwrap())
                .unwrap();
            for extension in ["in", "out"] {
                _ = fs::copy(path.with_extension(extension), copy.with_extension(extension));
            }
        }
    }
    succeed(toyc().args(["test", "--engine=x86", "-O0"]).arg(folder.path()));
}

#[test]
fn loc_lines_of_the_main_file_are_the_document_s() {
    let pasted = ".file 1 \"main.c\"\n.file 2 \"ctype.h\"\n.text\n\
        f: nop\n.loc 1 2 5\nnop\n.loc 2 1\nnop\n.loc 1 99\nret";
    let document = c("int f(void) {\n    return 0;\n}");
    let rows = Session::default().listing(&document, &column(Author::Pasted, pasted)).rows;
    let instructions = rows.iter().filter(|row| row.kind == RowKind::Instruction);
    assert_eq!(instructions.map(|row| row.line).collect::<Vec<_>>(), [None, Some(2), None, None]);
}

#[test]
fn an_error_in_a_column_stays_in_that_column() {
    let columns =
        [column(Author::Pasted, "nop\npusj rbp"), column(Author::Gcc, ""), Column::default()];
    let comparison = Session::default().compare(&c("int main() { return 0; }"), &columns);
    assert!(comparison.problems.is_empty());
    let refusals: Vec<_> =
        comparison.output.unwrap().listings.into_iter().map(|it| it.refusal).collect();
    assert_eq!(
        refusals[0].as_deref(),
        Some("Line 2: unknown instruction `pusj`; did you mean `push`?")
    );
    assert!(refusals[1].as_ref().unwrap().contains("only for the C examples"));
    assert_eq!(refusals[2], None);

    let broken = Session::default().compare(&c("int main( {"), &[column(Author::Pasted, "nop")]);
    assert!(broken.output.is_none() && !broken.problems.is_empty());
}

#[test]
fn our_code_is_the_same_when_opened_as_assembly() {
    let document = c("int twice(int x) { return 2 * x; }\nint main() { return twice(3); }");
    let ours = Column::at(Level::O2);
    let text = document.editable_assembly(&ours).unwrap();
    assert!(!text.contains(".cfi"));
    let opened = Document { language: Language::Assembly, text };
    let [before, after] =
        [(&document, ours), (&opened, Column { target: Target::Llvm, ..Column::default() })]
            .map(|(document, column)| Session::default().listing(document, &column));
    assert_eq!((before.instructions, before.bytes), (after.instructions, after.bytes));
}
