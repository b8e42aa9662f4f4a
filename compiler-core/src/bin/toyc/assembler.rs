//! Making an object of a `.s` file.
//!
//! GNU as knows far more than our assembler, so it goes first. Ours takes what it refuses, such as
//! clang's output, and listings from Compiler Explorer, of which it would export nothing.

use toyc::abi::object::SectionKind;
use toyc::driver::{self, Code, Options};
use toyc::source::SourceMap;

use crate::build::Translation;
use crate::error::{Error, Result};
use crate::input::SourceFile;
use crate::{console, gcc, scratch};

pub fn assemble(file: &SourceFile, options: &Options) -> Result<Translation> {
    let mut gnu_messages = None;
    if gcc::check_available().is_ok() && !is_listing(file) {
        // The file itself, since bytes that are not UTF-8 have been replaced in its text.
        let path = match &file.path {
            Some(path) => std::path::absolute(path)?,
            None => scratch::add_file("stdin.s", file.source().text)?,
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
    if let Some(messages) = gnu_messages.filter(|_| compilation.product.is_none()) {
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

fn is_listing(file: &SourceFile) -> bool {
    let mut sources = SourceMap::default();
    sources.add("", file.source().text).is_ok_and(|id| toyc::x86::is_listing(sources.file(id)))
}

fn needs_fixed_address(code: &Code) -> bool {
    let constant =
        [SectionKind::Text, SectionKind::ReadOnly].map(|kind| &code.encoded.object[kind]);
    constant.iter().flat_map(|section| &section.relocations).any(|it| it.kind.is_absolute())
}
