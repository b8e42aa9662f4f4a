//! One file's machine code, and the forms that it is written in.

use super::Language;
use crate::abi::toy_runtime;
use crate::explain;
use crate::source::SourceMap;
use crate::x86::{self, Assembly, Encoded};

pub struct Code {
    pub assembly: Assembly,
    pub encoded: Encoded,
}

impl Code {
    /// Whether linking it natively takes [`super::TOY_RUNTIME`].
    pub fn needs_toy_runtime(&self, language: Language) -> bool {
        let mut imports = self.encoded.object.symbols.iter().filter(|it| it.definition.is_none());
        match language {
            Language::Toy => true,
            Language::C => false,
            Language::Ir | Language::Assembly => {
                imports.any(|it| toy_runtime::SYMBOLS.contains(&&*it.name))
            }
        }
    }

    pub fn elf(&self) -> Vec<u8> {
        x86::write_elf(&self.assembly, &self.encoded, &[])
    }

    /// With DWARF, if its variables were tracked. The names of the sources are relative to `folder`.
    pub fn elf_for_debugger(&self, sources: &SourceMap, folder: &str) -> Vec<u8> {
        x86::write_elf(&self.assembly, &self.encoded, &self.dwarf(sources, folder))
    }

    /// The same DWARF, to go at the end of the assembly file.
    pub fn dwarf_directives(&self, sources: &SourceMap, folder: &str) -> String {
        x86::dwarf::directives(&self.assembly, &self.dwarf(sources, folder))
    }

    fn dwarf(&self, sources: &SourceMap, folder: &str) -> Vec<x86::dwarf::DebugSection> {
        match self.assembly.tracks_variables {
            true => x86::dwarf::sections(&self.assembly, &self.encoded, sources, folder),
            false => Vec::new(),
        }
    }

    pub(super) fn listing(
        &self,
        sources: &SourceMap,
        switches: explain::Switches,
    ) -> explain::Listing {
        explain::Listing::of_machine_code(&self.assembly, &self.encoded, sources, switches)
    }
}
