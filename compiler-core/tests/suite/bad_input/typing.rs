//! The page compiles after every key, so each prefix of an example gets code or an error.

use std::fs;

use toyc::driver::{Column, Document, Language, Session};
use toyc::opt::Level;

use crate::support::fixtures;

#[test]
fn every_prefix_of_every_example_gets_an_answer() {
    let (mut session, columns) = (Session::default(), [Level::O0, Level::O2].map(Column::at));
    let mut typed = 0;
    for path in fixtures().join("examples").read_dir().unwrap().map(|it| it.unwrap().path()) {
        let extension = path.extension().unwrap().to_str().unwrap();
        let Some(language) = Language::from_extension(extension) else { continue };
        let whole = fs::read_to_string(&path).unwrap();
        for (end, _) in whole.char_indices() {
            let document = Document { language, text: whole[..end].to_owned() };
            let comparison = session.compare(&document, &columns);
            let has_error = comparison.problems.iter().any(|problem| problem.is_error);
            assert_eq!(comparison.output.is_none(), has_error, "{}", document.text);
            typed += 1;
        }
    }
    assert!(typed > 5000);
}
