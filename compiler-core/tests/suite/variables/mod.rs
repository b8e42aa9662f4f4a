//! Variables as debuggers show them: the emulator's reader, and gdb through DWARF.

mod availability;
mod gdb;
mod generator;
mod shown;
mod truth;

use toyc::driver::{self, Language, Options, Program, Source};

use crate::support::programs_in;

struct Sample {
    name: String,
    text: String,
    language: Language,
}

impl Sample {
    fn c(name: &str, text: &str) -> Sample {
        Sample { name: name.to_owned(), text: text.to_owned(), language: Language::C }
    }

    fn source(&self) -> Source<'_> {
        Source { name: &self.name, text: &self.text, language: self.language }
    }

    /// None if it is not meant to compile, or not on its own.
    fn build(&self, flags: &str) -> Option<Program> {
        let compilation = driver::compile(self.source(), &options(flags));
        Program::link(vec![(compilation.sources, compilation.product?)]).ok()
    }
}

fn options(flags: &str) -> Options {
    let mut options = Options::from_flags(flags.split_whitespace()).unwrap();
    options.c.read_file = Some(|path| Ok(std::fs::read_to_string(path).ok()));
    Options { debug_info: true, verify: true, ..options }
}

fn fixtures(folders: &[&str]) -> Vec<Sample> {
    let paths = folders.iter().flat_map(|folder| programs_in(folder));
    let samples = paths.filter_map(|path| {
        let language = Language::from_extension(path.extension()?.to_str()?)?;
        let text = std::fs::read_to_string(&path).ok()?;
        Some(Sample { name: path.display().to_string(), text, language })
    });
    samples.filter(|it| matches!(it.language, Language::C | Language::Toy)).collect()
}

#[test]
fn tracking_never_changes_the_code() {
    for sample in fixtures(&["bench", "examples"]) {
        for level in ["-O0", "-Og", "-O3"] {
            let [tracked, plain] = [true, false].map(|debug_info| {
                let options = Options { debug_info, verify: false, ..options(level) };
                driver::compile(sample.source(), &options).product.map(|code| code.elf())
            });
            assert!(tracked == plain, "{} at {level}", sample.name);
        }
    }
}
