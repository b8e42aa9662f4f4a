//! Making an object of a `.s` file.
//!
//! GNU as knows far more than our assembler, so it goes first. Ours takes what it refuses, such as
//! clang's output, and listings from Compiler Explorer, of which it would export nothing.

use toyc::abi::object::SectionKind;
use toyc::driver::{self, Code, Options};
use toyc::source::SourceMap;
use toyc::x86::is_listing;

use crate::build::Translation;
use crate::error::{Error, Result, fail};
use crate::input::SourceFile;
use crate::{console, gcc, scratch};

pub fn assemble(file: &SourceFile, options: &Options) -> Result<Translation> {
    let mut gnu_messages = None;
    let mut sources = SourceMap::default();
    let id = sources.add("", file.source().text).or_else(|error| fail(error.to_string()))?;
    let text = &sources.file(id).text;
    if gcc::check_available().is_ok() && !is_listing(sources.file(id)) {
        let path = match &file.path {
            // Only the file itself has the bytes that are not UTF-8, which a string may hold.
            Some(path) if text.contains(char::REPLACEMENT_CHARACTER) => std::path::absolute(path)?,
            // GNU as knows one encoding and one line ending. The marker names the file in messages.
            _ => {
                let name = file.source().name.replace(['"', '\\', '\n'], "?");
                scratch::add_file("source.s", format!("# 1 \"{name}\"\n{text}\n"))?
            }
        };
        let (attempt, included) = gcc::assemble(&path, &options.c.include_folders)?;
        if let Some(object) = attempt.product {
            console::write_stderr(attempt.messages);
            return Ok(Translation {
                bytes: std::fs::read(object)?,
                included,
                ..Translation::default()
            });
        }
        gnu_messages = Some(attempt.messages);
    }
    let mut compilation = driver::compile(file.source(), options);
    // GNU as's messages are the right ones for what only it knows, but it names no stray character.
    let first = compilation.diagnostics.iter().next();
    let is_plain = first.is_some_and(|it| compilation.sources.text(it.primary.span).is_ascii());
    if let Some(messages) = gnu_messages.filter(|_| compilation.product.is_none() && is_plain) {
        console::write_stderr(messages);
        return Err(Error::Reported);
    }
    let code = console::report(&mut compilation)?;
    Ok(Translation {
        bytes: code.elf(),
        linker_flag: needs_fixed_address(&code).then(|| "-no-pie".to_owned()),
        ..Translation::default()
    })
}

fn needs_fixed_address(code: &Code) -> bool {
    let constant =
        [SectionKind::Text, SectionKind::ReadOnly].map(|kind| &code.encoded.object[kind]);
    constant.iter().flat_map(|section| &section.relocations).any(|it| it.kind.is_absolute())
}
