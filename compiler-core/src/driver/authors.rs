//! Columns whose code is not toyc's: gcc's or clang's recorded output, or pasted assembly.
//!
//! Such code is assembled beside the document, and its `.loc` lines give it origins in that. So it
//! is coloured, compared and stepped through as toyc's own is.

use serde::{Deserialize, Serialize};

use super::{Code, Column, Compilation, Compiler, Document, Language, Options, Target};
use crate::source::Diagnostic;
use crate::x86;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "lowercase")]
pub enum Author {
    #[default]
    Toyc,
    Gcc,
    Clang,
    Pasted,
}

impl Document {
    pub(super) fn machine_code(&self, column: &Column, options: &Options) -> Compilation<Code> {
        if column.author == Author::Toyc {
            return self.compile(options);
        }
        self.with_source(|source| Compiler::run(source, options, |it| it.other_code(column)))
    }

    /// Assembly is x86-64, whatever the column asks for.
    pub(super) fn target_of(&self, column: &Column) -> Target {
        if self.why_unexplained(column).is_some() { Target::X86 } else { column.target }
    }

    /// What to say in place of the passes' reasons, where no pass has run.
    pub(super) fn why_unexplained(&self, column: &Column) -> Option<String> {
        let reason = match column.author {
            Author::Toyc if self.language != Language::Assembly => return None,
            Author::Toyc => "Assembly is not optimized: each line becomes what it says.",
            Author::Gcc | Author::Clang => "toyc has no record of another compiler's reasons.",
            Author::Pasted => "Pasted code is tied to the source only by its `.loc` lines.",
        };
        Some(reason.to_owned())
    }

    /// A column's code as a document to start from, without what only debuggers need.
    pub fn editable_assembly(&self, column: &Column) -> Option<String> {
        let text = self.assembly_file(column)?;
        if column.author == Author::Pasted {
            return Some(text);
        }
        let is_clutter =
            |line: &str| [".cfi_", ".size ", ".loc "].iter().any(|it| line.starts_with(it));
        let lines = text.lines().map(str::trim).filter(|line| !is_clutter(line));
        let indent =
            |line: &str| if line.ends_with(':') || line.starts_with('#') { "" } else { "    " };
        Some(lines.map(|line| format!("{}{line}\n", indent(line))).collect())
    }
}

impl Compiler<'_> {
    fn other_code(&mut self, column: &Column) -> Option<Code> {
        let added = match column.assembly.is_empty() && column.author != Author::Pasted {
            true => {
                Err("gcc's and clang's output is recorded only for the C examples, unedited".into())
            }
            false => self.sources.add("pasted.s", &column.assembly).map_err(|it| it.to_string()),
        };
        let refuse =
            |why: String| self.diagnostics.push(Diagnostic::error(Default::default(), why));
        let assembly = self.sources.file(added.map_err(refuse).ok()?);
        let document = (self.language == Language::C).then(|| self.sources.file(self.file));
        let (assembly, encoded) = x86::assemble(assembly, document, &mut self.diagnostics)?;
        Some(Code { assembly, encoded })
    }
}

impl<T> Compilation<T> {
    /// Why there is no product, for a place that cannot underline the errors.
    pub(super) fn refusal(&self, column: &Column) -> String {
        let error = self.diagnostics.iter().next().filter(|_| column.author != Author::Toyc);
        let Some(Diagnostic { message, help, primary, .. }) = error else {
            return "the program has errors".to_owned();
        };
        let help = help.as_ref().map_or(String::new(), |help| format!("; {help}"));
        match column.author {
            Author::Pasted => format!("Line {}: {message}{help}", self.sources.line(primary.span)),
            _ => format!("{message}{help}"),
        }
    }
}
