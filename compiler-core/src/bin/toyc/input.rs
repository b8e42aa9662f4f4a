//! Reading sources and other input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use toyc::driver::{Language, Source};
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
        let language = language.or(language_of(path));
        // Of a file that is missing, that is the more useful thing to say.
        if language.is_none() && (is_standard_stream(path) || path.is_file()) {
            return Err(unknown_language(&name));
        }
        let text = read_text(path).or_else(|error| fail(format!("cannot read {name}: {error}")))?;
        let language = language.ok_or_else(|| unknown_language(&name))?;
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

fn unknown_language(name: &str) -> Error {
    let known: Vec<&str> = Language::ALL.iter().map(|it| it.extension()).collect();
    let known = known.join(", ");
    Error::Message(format!(
        "cannot tell the language of {name}: give one of {known} as its extension, or with -x"
    ))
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

/// A program's input, up to `limit` bytes.
pub fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)) {
        Ok(count) if count <= limit => Ok(bytes),
        Ok(_) => fail(format!("{} is too large: the limit is {limit} bytes", path.display())),
        Err(error) => fail(format!("cannot read {}: {error}", path.display())),
    }
}

/// For `#include`, which tries several places.
pub fn read_header(path: &str) -> std::result::Result<Option<String>, String> {
    let path = Path::new(".").join(path);
    let text = path.is_file().then(|| read_text(&path)).transpose();
    text.map_err(|error| format!("cannot read this header: {error}"))
}
