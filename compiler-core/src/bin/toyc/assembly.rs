//! Making an object of a `.s` file.
//!
//! GNU as knows far more than our assembler, so it goes first. Ours takes what it refuses, such as
//! clang's output, and listings from Compiler Explorer, of which it would export nothing.

use toyc::abi::object::SectionKind;
use toyc::driver::{self, Code, Options};
use toyc::source::SourceMap;

use crate::error::{Error, Result};
use crate::files::{self, SourceFile};
use crate::gcc::Linker;

pub struct Assembled {
    pub object: Vec<u8>,
    /// `-no-pie`, if its code or constants hold absolute addresses.
    pub linker_flag: Option<String>,
}

pub fn assemble(file: &SourceFile, options: &Options) -> Result<Assembled> {
    let mut gnu_messages = None;
    if Linker::check_available().is_ok() && !is_listing(file) {
        let linker = Linker::new()?;
        // The file itself, since bytes that are not UTF-8 have been replaced in its text.
        let path = match &file.path {
            Some(path) => std::path::absolute(path)?,
            None => linker.add_file("stdin.s", file.source().text.as_bytes())?,
        };
        let (object, messages) = linker.assemble(&path, &options.c.include_folders)?;
        match object {
            Some(object) => {
                files::write_stderr(messages);
                return Ok(Assembled { object, linker_flag: None });
            }
            None => gnu_messages = Some(messages),
        }
    }
    let mut compilation = driver::compile(file.source(), options);
    if let Some(messages) = gnu_messages.filter(|_| compilation.product.is_none()) {
        files::write_stderr(messages);
        return Err(Error::Reported);
    }
    let code = files::report(&mut compilation)?;
    Ok(Assembled {
        object: code.elf(),
        linker_flag: needs_fixed_address(&code).then(|| "-no-pie".to_owned()),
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
