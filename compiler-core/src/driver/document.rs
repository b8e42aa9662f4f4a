//! The text in the page's editor, and the files that can be made of it.

use serde::Deserialize;

use super::{Author, Code, Column, Compilation, Language, Options, Source, Stage};

/// The text in the editor.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "Source"))]
pub struct Document {
    pub language: Language,
    pub text: String,
}

impl Document {
    /// What `-c` writes. None if there are errors.
    pub fn object_file(&self, column: &Column) -> Option<Vec<u8>> {
        self.machine_code(column, &column.options().ok()?).product.map(|code| code.elf())
    }

    /// What `-S` writes. None if there are errors.
    pub fn assembly_file(&self, column: &Column) -> Option<String> {
        if column.author != Author::Toyc {
            return Some(format!("{}\n", column.assembly.trim_end()));
        }
        let options = Options { verbose_asm: column.switches.names, ..column.options().ok()? };
        self.with_source(|source| super::emit(source, Stage::Asm, &options)).product
    }

    /// A language in which the text would compile, for one that does not in its own.
    pub fn other_language(&self) -> Option<Language> {
        let compiles = |&language: &Language| {
            let document = Document { language, text: self.text.clone() };
            // `#include` is a comment in assembly, and `x = 1;` a symbol, so it takes some code.
            let has_code =
                |code: Code| language != Language::Assembly || !code.assembly.functions.is_empty();
            language != self.language
                && document.compile(&Options::default()).product.is_some_and(has_code)
        };
        Language::ALL.iter().copied().find(compiles)
    }

    pub(super) fn compile(&self, options: &Options) -> Compilation<Code> {
        self.with_source(|source| super::compile(source, options))
    }

    pub(super) fn with_source<T>(&self, read: impl FnOnce(Source) -> T) -> T {
        let name = format!("main.{}", self.language.extension());
        read(Source { name: &name, text: &self.text, language: self.language })
    }
}
