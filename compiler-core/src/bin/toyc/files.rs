//! Reading sources, and writing results and messages.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use toyc::driver::{Compilation, Language, Source};
use toyc::explain::remarks_text;
use toyc::source::{MAX_SOURCE_BYTES, SourceTooLarge};

use crate::error::{Error, Result, fail};

pub struct SourceFile {
    name: String,
    text: String,
    /// None for stdin.
    pub path: Option<PathBuf>,
    pub language: Language,
}

impl SourceFile {
    pub fn read(path: &Path, language: Option<Language>) -> Result<SourceFile> {
        let name =
            if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
        let Some(language) = language.or(language_of(path)) else {
            let known: Vec<String> =
                Language::ALL.iter().map(|it| format!(".{}", it.extension())).collect();
            return fail(format!(
                "cannot tell the language of {name}: end its name in {}, or use -x",
                known.join(" or ")
            ));
        };
        let text = read_text(path).or_else(|error| fail(format!("cannot read {name}: {error}")))?;
        Ok(SourceFile {
            name,
            text,
            path: (!is_standard_stream(path)).then(|| path.into()),
            language,
        })
    }

    pub fn source(&self) -> Source<'_> {
        Source { name: &self.name, text: &self.text, language: self.language }
    }
}

pub fn language_of(path: &Path) -> Option<Language> {
    Language::from_extension(path.extension()?.to_str()?)
}

pub fn is_standard_stream(path: &Path) -> bool {
    path == "-"
}

/// UTF-8, or whatever a byte order mark says.
pub fn read_text(path: &Path) -> io::Result<String> {
    let reader: Box<dyn Read> =
        if is_standard_stream(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    if reader.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_SOURCE_BYTES {
        return Err(io::Error::other(SourceTooLarge));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// For `#include`, which tries several places.
pub fn read_header(path: &str) -> std::result::Result<Option<String>, String> {
    let path = Path::new(".").join(path);
    let text = path.is_file().then(|| read_text(&path)).transpose();
    text.map_err(|error| format!("cannot read this header: {error}"))
}

/// Shows the diagnostics and any remarks, and fails if there were errors.
pub fn report<T>(compilation: &mut Compilation<T>) -> Result<T> {
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    write_stderr(compilation.diagnostics.render(&compilation.sources, colour));
    write_stderr(remarks_text(&compilation.trace.remarks, &compilation.sources));
    compilation.product.take().ok_or(Error::Reported)
}

pub fn refuse_to_overwrite(output: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    let is_input = |input| same_file::is_same_file(input, output).unwrap_or(false);
    match output.is_file() && inputs.iter().any(is_input) {
        true => fail(format!("{} is an input; choose another output with -o", output.display())),
        false => Ok(()),
    }
}

pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard_stream(path) {
        return write_stdout(bytes);
    }
    let failure = |error| fail(format!("cannot write {}: {error}", path.display()));
    let mut file = match File::create(path) {
        Ok(file) => file,
        Err(error) => return failure(error),
    };
    file.write_all(bytes).or_else(|error| {
        // Half a file would pass for a whole one with make.
        if path.is_file() {
            let _ = fs::remove_file(path);
        }
        failure(error)
    })
}

pub fn write_stdout(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()).map_err(|error| {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Error::ClosedPipe,
            _ => Error::Message(format!("cannot write to stdout: {error}")),
        }
    })
}

/// If this fails there is nowhere left to say so.
pub fn write_stderr(bytes: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(bytes.as_ref());
}
