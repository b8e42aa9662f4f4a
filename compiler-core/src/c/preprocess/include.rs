//! `#include`: finding a header, and not reading it again when it would add nothing.
//!
//! A quoted name is looked for beside the including file, then in the `-I` folders, then among
//! the bundled headers. An angled name skips the first of those.

use std::rc::Rc;

use super::Preprocessor;
use super::headers::{self, BUNDLED_HEADERS};
use crate::c::is_bundled;
use crate::c::lexer::Lexer;
use crate::c::limits::MAX_INCLUDE_DEPTH;
use crate::c::name::Name;
use crate::c::token::{Token, TokenKind};
use crate::source::{
    Diagnostic, FileId, MAX_SOURCE_BYTES, SourceTooLarge, Span, closest_name,
    describe_unclosed_literal,
};

pub struct OpenFile {
    pub lexer: Lexer,
    pub path: Rc<str>,
    /// How many of the `-I` folders `#include_next` skips here.
    folders_searched: usize,
    pub is_unread: bool,
    /// How many conditionals were open when it was entered.
    pub outer_conditionals: usize,
    /// What `#line` has set.
    pub line_shift: u32,
    pub presumed_name: Option<String>,
}

pub struct Header {
    /// At the start of the file.
    lexer: Lexer,
    /// The whole file stands inside `#ifndef` of this macro.
    guard: Option<Name>,
    /// It has `#pragma once`.
    is_once: bool,
}

pub struct HeaderName {
    name: String,
    is_angled: bool,
    span: Span,
}

impl Preprocessor<'_> {
    pub(super) fn open_main_file(&mut self, file: FileId, prelude: &str) {
        let main = self.sources.file(file);
        self.output.list.reserve(main.text.len() / 4 + 4096);
        self.open(Lexer::new(main), main.name.as_str().into(), 0);
        match self.sources.add("<predefined>", prelude) {
            Ok(id) => self.open(Lexer::new(self.sources.file(id)), "<predefined>".into(), 0),
            Err(error) => self.stop(Diagnostic::error(self.end, error.to_string())),
        }
    }

    fn open(&mut self, lexer: Lexer, path: Rc<str>, folders_searched: usize) {
        self.open_files.push(OpenFile {
            lexer,
            path,
            folders_searched,
            is_unread: true,
            outer_conditionals: self.conditionals.len(),
            line_shift: 0,
            presumed_name: None,
        });
    }

    pub(super) fn close_file(&mut self) {
        let Some(file) = self.open_files.pop() else { return };
        if let Some(span) = file.lexer.open_comment {
            self.stop(Diagnostic::error(span, "this comment is never closed by `*/`"));
        } else if let Some(conditional) = self.conditionals.get(file.outer_conditionals) {
            self.stop(Diagnostic::error(conditional.span, "this conditional has no `#endif`"));
        }
    }

    /// `include = "<" name ">" | string | { token }`, where the tokens expand to one of the others.
    pub(super) fn include(&mut self, directive: Span, is_next: bool) -> Result<(), Diagnostic> {
        let wanted = match self.open_files.last_mut().and_then(|file| file.lexer.angled_name()) {
            Some((name, span)) => {
                self.end_line();
                HeaderName { name, is_angled: true, span }
            }
            None => {
                let tokens = self.rest_of_line();
                let tokens = self.expand_line(&tokens);
                self.header_name(&tokens, directive)?
            }
        };
        let (path, folders_searched) =
            self.find_header(&wanted, is_next)?.ok_or_else(|| not_found(&wanted))?;
        let Some(Some(header)) = self.headers.get(&path) else { return Ok(()) };
        if header.is_once || header.guard.is_some_and(|guard| self.slot(guard).definition.is_some())
        {
            return Ok(());
        }
        if self.open_files.len() > MAX_INCLUDE_DEPTH {
            let message = format!("`#include` is nested more than {MAX_INCLUDE_DEPTH} deep");
            return Err(
                Diagnostic::error(wanted.span, message).with_help("does a file include itself?")
            );
        }
        // Files that each include the next one twice would otherwise take for ever.
        self.bytes_read += header.lexer.size().max(256);
        if self.bytes_read > MAX_SOURCE_BYTES {
            return Err(Diagnostic::error(wanted.span, SourceTooLarge.to_string()));
        }
        self.open(header.lexer.clone(), path, folders_searched);
        Ok(())
    }

    pub(super) fn header_name(
        &self,
        tokens: &[Token],
        directive: Span,
    ) -> Result<HeaderName, Diagnostic> {
        let span = |token: &Token| self.output.visible_span(*token);
        match tokens {
            [string, ..]
                if self.spelling(*string).starts_with('"') && string.kind == TokenKind::String =>
            {
                let name = self.spelling(*string).trim_matches('"').to_owned();
                Ok(HeaderName { name, is_angled: false, span: span(string) })
            }
            [open, name @ .., close]
                if (open.kind, close.kind) == (TokenKind::Less, TokenKind::Greater) =>
            {
                let name = name.iter().map(|&token| self.spelling(token)).collect();
                Ok(HeaderName { name, is_angled: true, span: span(open).to(span(close)) })
            }
            [open, ..] if open.kind == TokenKind::Unterminated => {
                Err(describe_unclosed_literal(self.spelling(*open), span(open)))
            }
            _ => Err(Diagnostic::error(
                directive,
                "expected the name of a header, as `<name>` or `\"name\"`",
            )),
        }
    }

    /// The path of a header, which is read if it is new, and the `-I` folders up to its own.
    pub(super) fn find_header(
        &mut self,
        wanted: &HeaderName,
        is_next: bool,
    ) -> Result<Option<(Rc<str>, usize)>, Diagnostic> {
        let Some(current) = self.open_files.last() else { return Ok(None) };
        let mut candidates = Vec::new();
        // A program's own headers never stand in for those that the bundled ones include.
        if !is_bundled(&current.path) {
            if wanted.name.starts_with('/') || !wanted.is_angled && !is_next {
                let folder = &current.path[..current.path.rfind('/').map_or(0, |slash| slash + 1)];
                candidates.push((join(folder, &wanted.name), 0));
            }
            let folders = self.options.include_folders.iter().zip(1..);
            let folders = folders.skip(if is_next { current.folders_searched } else { 0 });
            candidates.extend(folders.map(|(folder, count)| (join(folder, &wanted.name), count)));
        }
        candidates.push((format!("<{}>", wanted.name), 0));

        for (path, folders_searched) in candidates {
            let path: Rc<str> = path.into();
            if !self.headers.contains_key(&path) {
                let header = self.read_header(&path, &wanted.name);
                let header = header.map_err(|message| Diagnostic::error(wanted.span, message))?;
                self.headers.insert(path.clone(), header);
            }
            if self.headers[&path].is_some() {
                return Ok(Some((path, folders_searched)));
            }
        }
        Ok(None)
    }

    fn read_header(&mut self, path: &str, name: &str) -> Result<Option<Header>, String> {
        let added = if is_bundled(path) {
            headers::text(name).map(|text| self.sources.add(path, text))
        } else {
            let text = self.options.read_file.map_or(Ok(None), |read_file| read_file(path))?;
            text.map(|text| self.sources.add(path, &text))
        };
        let file = added.transpose().map_err(|error| error.to_string())?;
        Ok(file.map(|file| Header {
            lexer: Lexer::new(self.sources.file(file)),
            guard: None,
            is_once: false,
        }))
    }

    /// After the `#endif` of an `#ifndef` that opened the file: it is a guard if nothing follows.
    pub(super) fn note_include_guard(&mut self, guard: Name) {
        if self.open_files.last_mut().is_some_and(|file| !file.lexer.skip_blank_lines())
            && let Some(header) = self.current_header()
        {
            header.guard = Some(guard);
        }
    }

    pub(super) fn include_only_once(&mut self) {
        if let Some(header) = self.current_header() {
            header.is_once = true;
        }
    }

    fn current_header(&mut self) -> Option<&mut Header> {
        self.headers.get_mut(&self.open_files.last()?.path)?.as_mut()
    }

    pub(super) fn is_bundled(&self, span: Span) -> bool {
        is_bundled(&self.sources.file(self.sources.file_at(span.start)).name)
    }
}

fn not_found(wanted: &HeaderName) -> Diagnostic {
    let name = wanted.name.as_str();
    let mut error = Diagnostic::error(wanted.span, format!("cannot find the header `{name}`"));
    let likely = closest_name(name, BUNDLED_HEADERS.iter().map(|&(name, _)| name));
    error.help = match likely {
        _ if headers::text(&format!("{name}.h")).is_some() && name != "string" => {
            Some(format!("did you mean `<{name}.h>`?"))
        }
        _ if !name.contains('.') && wanted.is_angled => {
            Some("this looks like C++, and toyc compiles C".to_owned())
        }
        _ if matches!(name, "conio.h" | "windows.h" | "dos.h") => {
            Some("it belongs to DOS or Windows, and not to standard C".to_owned())
        }
        Some(likely) => Some(format!("did you mean `<{likely}>`?")),
        None => wanted
            .is_angled
            .then(|| "toyc has the standard headers; name other folders with `-I`".to_owned()),
    };
    error
}

/// Joins and tidies paths, so that a header has one name however it is reached.
fn join(folder: &str, name: &str) -> String {
    let folder = if name.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    let root = if folder.starts_with('/') || name.starts_with('/') { "/" } else { "" };
    root.to_owned() + &parts.join("/")
}
