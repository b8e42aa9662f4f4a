//! Assembly as a source language, and our own assembly as others read it.

mod columns;
mod command;
mod compilers;
mod encodings;
mod errors;
mod gnu_as;
mod listings;

use toyc::driver::{self, Code, Compilation, Language, Options, Source};

use crate::support::product;

fn assemble(text: &str) -> Compilation<Code> {
    let source = Source { name: "test.s", text, language: Language::Assembly };
    driver::compile(source, &Options::default())
}

fn code_of(text: &str) -> Code {
    product(assemble(text))
}
