//! The page's Compare view: chosen functions, diffs, the trail behind an instruction, and links.

use std::fs;

use toyc::driver::{Column, Document, Language, Link, Session, Target};
use toyc::explain::{Change, Listing, Row, Switches};
use toyc::opt::Level;

use crate::support::{c, fixtures, programs_in, succeed, toyc};

fn code<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<String> {
    let text = |row: &Row| format!("{} {}", row.text, row.operands.as_deref().unwrap_or(""));
    rows.into_iter().map(text).collect()
}

fn every_kind_of_column(level: Level) -> [Column; 3] {
    let switches = Switches { directives: true, ..Switches::default() };
    [Target::X86, Target::Bytecode, Target::Llvm].map(|target| Column {
        target,
        switches,
        ..Column::at(level)
    })
}

#[test]
fn a_column_shows_only_its_chosen_functions() {
    let document = c("int first(void) { return 111; }\n\
                      int second(int x) { return x ? 222 : second(x - 1); }\n\
                      int third(void) { return 333; }");
    for column in every_kind_of_column(Level::O0) {
        let only = |name: &str| {
            let column = Column { functions: vec![name.to_owned()], ..column.clone() };
            Session::default().listing(&document, &column)
        };
        let (whole, parts) = (only("no such function"), ["first", "second", "third"].map(only));
        assert_eq!(parts.iter().map(|it| it.instructions).sum::<usize>(), whole.instructions);
        assert_eq!(parts.iter().map(|it| it.bytes).sum::<Option<usize>>(), whole.bytes);
        assert_eq!(parts[1].functions, ["first", "second", "third"]);
        let text = code(&parts[1].rows).join("\n");
        assert!(
            text.contains("222") && !text.contains("first") && !text.contains("third"),
            "{text}"
        );
    }
}

#[test]
fn a_diff_holds_both_listings_whole() {
    let sorted = |mut lines: Vec<String>| {
        lines.sort();
        lines
    };
    for path in programs_in("examples").iter().filter(|it| it.extension().unwrap() == "c") {
        let document = c(&fs::read_to_string(path).unwrap());
        for new in every_kind_of_column(Level::O2) {
            let old = Column { level: Level::O0, ..new.clone() };
            let columns = [old, Column { diff: true, ..new.clone() }];
            let mut session = Session::default();
            let listings = session.compare(&document, &columns).output.unwrap().listings;
            let without =
                |change| code(listings[1].rows.iter().filter(|it| it.change != Some(change)));
            assert_eq!(without(Change::Removed), code(&session.listing(&document, &new).rows));
            assert_eq!(sorted(without(Change::Added)), sorted(code(&listings[0].rows)));
        }
    }
}

#[test]
fn a_diff_of_huge_functions_is_refused_unless_they_are_alike() {
    let text: String = (0..3000).map(|number| format!("print({number});\n")).collect();
    let document = Document { language: Language::Toy, text };
    let diff = |level| -> Listing {
        let columns = [Column::default(), Column { diff: true, ..Column::at(level) }];
        Session::default().compare(&document, &columns).output.unwrap().listings.remove(1)
    };
    assert!(diff(Level::O0).rows.iter().all(|row| row.change.is_none()));
    assert_eq!(diff(Level::O0).refusal, None);
    assert!(diff(Level::O2).refusal.unwrap().contains("at most 6000 rows"));
}

#[test]
fn an_inlined_instruction_has_the_trail_of_its_own_copy() {
    let document = c("int scale(int x, int by) { return x * by; }\n\
                      int both(int a, int b) { return scale(a, 8) ^ scale(b, b); }");
    let (mut session, column) = (Session::default(), Column::at(Level::O2));
    let rows = session.listing(&document, &column).rows;
    let mut trail = |function: &str, mnemonics: &[&str]| {
        let is_it = |row: &Row| {
            row.function.as_deref() == Some(function) && mnemonics.contains(&row.text.as_str())
        };
        let row = rows.iter().position(is_it).unwrap();
        let report = session.report_row(&document, &column, row).unwrap();
        assert_eq!(report.excerpt.as_deref(), Some("x * by"));
        report.decisions.iter().map(|it| it.name).collect::<Vec<_>>()
    };
    assert_eq!(trail("scale", &["imull"]), [""; 0]);
    assert_eq!(trail("both", &["imull"]), ["inline"]);
    let shift = trail("both", &["shll", "sall", "leal"]);
    assert!(shift.len() > 1 && shift[0] == "inline", "{shift:?}");
    assert!(session.report_row(&document, &column, 0).is_none());
}

#[test]
fn text_in_the_wrong_language_is_recognized() {
    let document = |language, text: &str| Document { language, text: text.to_owned() };
    let other = |language, text| document(language, text).other_language();
    assert_eq!(other(Language::Toy, "int one(void) { return 1; }"), Some(Language::C));
    assert_eq!(other(Language::C, "x = 1; print(x);"), Some(Language::Toy));
    assert_eq!(other(Language::C, "int one(void) { return 1 }"), None);
}

#[test]
fn share_prints_a_link_to_the_file() {
    let path = fixtures().join("examples/31-vectorization.c");
    let options =
        "--levels O1,O3 --flags -mavx2 --view passes --line 5 --base https://example.org/t/";
    let url = succeed(toyc().arg("share").arg(&path).args(options.split(' ')));
    let link = Link::from_fragment(url.trim_end().strip_prefix("https://example.org/t/#").unwrap());
    let link = link.unwrap();
    assert_eq!(link.text, fs::read_to_string(&path).unwrap());
    assert_eq!((link.language, link.view.as_str(), link.line), (Language::C, "passes", 5));
    let views: serde_json::Value = serde_json::from_str(link.views.get()).unwrap();
    let column = &views["compare"]["columns"][1];
    assert_eq!((column["level"].as_str(), column["flags"].as_str()), (Some("O3"), Some("-mavx2")));
    let refusal = toyc().arg("share").arg(&path).args(["--flags", "-fno-lcim"]).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("did you mean `-fno-licm`"));
}
