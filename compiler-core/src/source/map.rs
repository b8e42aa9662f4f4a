//! All files of a compilation share one range of byte positions, so a span needs no file name.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use memchr::memchr_iter;

use super::MAX_SOURCE_BYTES;

/// A range of byte positions in a [`SourceMap`], within one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The empty span just after this one: where something that is missing should stand.
    pub fn after(self) -> Span {
        Span { start: self.end, end: self.end }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

/// A position as people count it: from 1, with columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("the source is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20)]
pub struct SourceTooLarge;

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: PrimaryMap<FileId, SourceFile>,
}

impl SourceMap {
    pub fn add(&mut self, name: &str, text: &str) -> Result<FileId, SourceTooLarge> {
        // The gap of one keeps the end of a file apart from the start of the next.
        let start = self.files.last().map_or(0, |(_, file)| file.span().end + 1);
        if start as usize + text.len() > MAX_SOURCE_BYTES {
            return Err(SourceTooLarge);
        }
        Ok(self.files.push(SourceFile::new(name, text, start)))
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id]
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter()
    }

    pub fn file_at(&self, position: u32) -> FileId {
        let files = self.files.values().as_slice();
        FileId(files.partition_point(|file| file.start <= position) as u32 - 1)
    }

    pub fn text(&self, span: Span) -> &str {
        let file = self.file(self.file_at(span.start));
        &file.text[file.range(span)]
    }

    /// The line on which a span starts.
    pub fn line(&self, span: Span) -> u32 {
        self.file(self.file_at(span.start)).line_at(span.start)
    }

    pub fn locate(&self, position: u32) -> Location {
        let id = self.file_at(position);
        let file = self.file(id);
        let line = file.line_at(position);
        let before = &file.text[file.line_range(line).start..(position - file.start) as usize];
        Location { file: id, line, column: before.chars().count() as u32 + 1 }
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    /// Shared, so that a lexer can read one file while more are added.
    pub text: Arc<str>,
    start: u32,
    line_starts: Vec<u32>,
}

impl SourceFile {
    fn new(name: &str, text: &str, start: u32) -> Self {
        // A lone CR ends a line too. Swapping it for LF moves no position.
        let mut bytes = text.as_bytes().to_vec();
        for at in memchr_iter(b'\r', text.as_bytes()).filter(|&at| !text[at..].starts_with("\r\n"))
        {
            bytes[at] = b'\n';
        }
        let text = String::from_utf8(bytes).expect("only ASCII has changed");
        let line_starts = std::iter::once(0)
            .chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1))
            .collect();
        SourceFile { name: name.to_owned(), text: text.into(), start, line_starts }
    }

    /// Where a lexer starts: after the byte order mark, if the text still has one.
    pub fn first_byte(&self) -> usize {
        self.text.len() - self.text.trim_start_matches('\u{FEFF}').len()
    }

    /// The whole file.
    pub fn span(&self) -> Span {
        self.span_of(0..self.text.len())
    }

    /// The span of a range of this file's bytes.
    pub fn span_of(&self, range: Range<usize>) -> Span {
        Span { start: self.start + range.start as u32, end: self.start + range.end as u32 }
    }

    /// The bytes of this file that a span covers, cut off at the end of the file.
    pub fn range(&self, span: Span) -> Range<usize> {
        let end = self.text.len().min((span.end - self.start) as usize);
        (span.start - self.start) as usize..end
    }

    pub fn line_at(&self, position: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= position - self.start) as u32
    }

    /// The bytes of a line, with its line ending.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let end = self.line_starts.get(line as usize).map_or(self.text.len(), |&at| at as usize);
        self.line_starts[line as usize - 1] as usize..end
    }

    /// A line without its indentation or line ending.
    pub fn line_text(&self, line: u32) -> &str {
        self.text[self.line_range(line)].trim()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locates_positions_across_files_and_line_endings() {
        let mut sources = SourceMap::default();
        sources.add("first", "a\n").unwrap();
        let id = sources.add("second", "x\r\ny\r/* é */ z").unwrap();
        let file = sources.file(id);
        let at = file.text.find('z').unwrap();
        let span = file.span_of(at..at + 1);
        assert_eq!(sources.locate(span.start), Location { file: id, line: 3, column: 9 });
        assert_eq!(sources.text(span), "z");
        assert_eq!(file.line_text(1), "x");
    }
}
