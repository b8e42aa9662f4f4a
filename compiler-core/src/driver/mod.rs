//! The one way in, for the command line and the page alike.

mod authors;
mod autopsy;
mod batch;
mod call;
mod column;
mod culprit;
mod debugger;
mod engine;
mod explain_row;
mod link;
mod options;
mod program;
mod session;
mod stages;
mod tracer;

pub use authors::Author;
pub use autopsy::{Autopsy, Request};
pub use batch::{Job, JobResult};
pub use call::{Call, CallOutcome};
pub use column::{Column, Target};
pub use culprit::first_pass_to_change;
pub use debugger::{
    Breakpoints, Command, Debugger, Focus, Moment, Opening, RunListing, RunRequest, RunState,
    Stride, Watchpoint,
};
pub use engine::{SLICE, StackProgram, Transcript};
pub use link::{Link, LinkError, MAX_LINK_BYTES};
pub use options::{FlagError, Options};
pub use program::Program;
pub use session::{CATALOG, Document, Session};
pub use stages::Stages;
pub use tracer::Tracer;

use crate::abi::prototype::Prototype;
use crate::abi::toy_runtime;
use crate::analysis::verify_with_dominance;
use crate::ir::{self, Listing, Module};
use crate::opt::{self, PassId};
pub use crate::runtime::Engine;
use crate::source::{Diagnostic, Diagnostics, FileId, Lexeme, Outline, SourceMap, token_table};
use crate::trace::Trace;
use crate::x86::{self, Assembly, AssemblyPrinter, Encoded};
use crate::{bytecode, c, explain, llvm, toy};

/// The C shim that a native Toy program is linked with.
pub const TOY_RUNTIME: &str = include_str!("../toy/runtime.c");

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub language: Language,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Toy,
    C,
    /// The IR's own text form.
    Ir,
    /// x86-64, in AT&T or Intel syntax.
    Assembly,
}

impl Language {
    pub const ALL: &[Language] = &[Language::Toy, Language::C, Language::Ir, Language::Assembly];

    /// Its files' extension, and its name for `-x`.
    pub fn extension(self) -> &'static str {
        match self {
            Language::Toy => "toy",
            Language::C => "c",
            Language::Ir => "ir",
            Language::Assembly => "s",
        }
    }

    pub fn from_extension(extension: &str) -> Option<Language> {
        // `.S` is assembly that needs the C preprocessor, whose lines would pass for comments.
        let mut all = Language::ALL.iter().copied().filter(|_| extension != "S");
        all.find(|it| it.extension().eq_ignore_ascii_case(extension))
    }
}

/// A stage of compilation that can be had as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Stage {
    /// C after the preprocessor, as -E writes it
    Preprocessed,
    /// One to a line
    Tokens,
    /// The syntax tree, with types
    Ast,
    /// Three-address code, before any pass
    Tac,
    /// The IR in SSA form, after the passes
    Ssa,
    /// The control-flow graph after the passes, for Graphviz
    Cfg,
    /// Assembly, as -S writes it
    Asm,
    /// Assembly with addresses, bytes and relocations
    Listing,
    /// Code for the stack machine
    Bytecode,
    /// LLVM IR, for clang
    Llvm,
}

/// What came of compiling one file.
pub struct Compilation<T> {
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    pub trace: Trace,
    /// None if there were errors.
    pub product: Option<T>,
}

impl<T> Compilation<T> {
    /// The paths of the files that the source includes, without the bundled headers.
    pub fn headers(&self) -> Vec<String> {
        let names = self.sources.files().skip(1).map(|(_, file)| &file.name);
        names.filter(|name| !c::is_bundled(name)).cloned().collect()
    }
}

/// One file's machine code.
pub struct Code {
    pub assembly: Assembly,
    pub encoded: Encoded,
}

impl Code {
    /// Whether linking it natively takes [`TOY_RUNTIME`].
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

    fn listing(&self, sources: &SourceMap, switches: explain::Switches) -> explain::Listing {
        explain::Listing::of_machine_code(&self.assembly, &self.encoded, sources, switches)
    }
}

pub fn compile(source: Source, options: &Options) -> Compilation<Code> {
    Compiler::run(source, options, Compiler::code)
}

pub fn compile_bytecode(source: Source, options: &Options) -> Compilation<bytecode::Unit> {
    Compiler::run(source, options, Compiler::bytecode)
}

/// [`Stage::Bytecode`], with the origin of each line.
pub fn bytecode_listing(source: Source, options: &Options) -> Compilation<Listing> {
    Compiler::run(source, options, |compiler| Some(bytecode::listing(&compiler.bytecode()?)))
}

/// [`Stage::Llvm`], with the origin of each line.
pub fn llvm_listing(source: Source, options: &Options) -> Compilation<Listing> {
    Compiler::run(source, options, |compiler| Some(llvm::listing(&compiler.optimized()?)))
}

/// Those of the functions that a file defines. There are none if it has errors, or does not say.
pub fn prototypes(source: Source, options: &Options) -> Vec<Prototype> {
    Compiler::run(source, options, Compiler::prototypes).product.unwrap_or_default()
}

pub fn emit(source: Source, stage: Stage, options: &Options) -> Compilation<String> {
    Compiler::run(source, options, |compiler| compiler.text(stage))
}

struct Compiler<'a> {
    options: &'a Options,
    language: Language,
    file: FileId,
    sources: SourceMap,
    diagnostics: Diagnostics,
    trace: Trace,
}

impl<'a> Compiler<'a> {
    fn run<T>(
        source: Source,
        options: &'a Options,
        make: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Compilation<T> {
        let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
        let file = sources.add(source.name, source.text).unwrap_or_else(|too_large| {
            diagnostics.push(Diagnostic::error(Default::default(), too_large.to_string()));
            sources.add(source.name, "").expect("an empty file fits")
        });
        let (language, trace) = (source.language, Trace::new(options.record));
        let mut compiler = Compiler { options, language, file, sources, diagnostics, trace };
        let product = if compiler.diagnostics.has_errors() { None } else { make(&mut compiler) };
        let Compiler { sources, mut diagnostics, trace, .. } = compiler;
        if options.no_warnings {
            diagnostics.drop_warnings();
        }
        Compilation {
            product: product.filter(|_| !diagnostics.has_errors()),
            sources,
            diagnostics,
            trace,
        }
    }

    fn text(&mut self, stage: Stage) -> Option<String> {
        let Options { syntax, verbose_asm, .. } = *self.options;
        Some(match (stage, self.language) {
            (Stage::Preprocessed, Language::C) => self.run_c(c::preprocessed_text)?,
            (Stage::Preprocessed, _) => self.sources.file(self.file).text.to_string(),
            (Stage::Tokens, _) => {
                let tokens = self.tokens()?;
                token_table(&self.sources, &tokens)
            }
            (Stage::Ast, _) => self.tree()?.to_string(),
            (Stage::Bytecode, _) => bytecode::listing(&self.bytecode()?).to_string(),
            (Stage::Llvm, _) => llvm::listing(&self.optimized()?).to_string(),
            (Stage::Tac, _) => self.front_end()?.to_string(),
            (Stage::Ssa, _) => {
                let mut module = self.optimized()?;
                self.run_passes(&mut module, &[PassId::Ssa]);
                module.to_string()
            }
            (Stage::Cfg, _) => ir::to_dot(&self.optimized()?),
            (Stage::Asm, Language::Assembly) => {
                self.code()?;
                self.sources.file(self.file).text.to_string()
            }
            (Stage::Asm, _) => {
                let assembly = self.assembly()?;
                AssemblyPrinter::new(&assembly, syntax).text(verbose_asm.then_some(&self.sources))
            }
            (Stage::Listing, _) => {
                let Code { assembly, encoded } = self.code()?;
                explain::listing_text(&assembly, &encoded, syntax)
            }
        })
    }

    fn tokens(&mut self) -> Option<Vec<Lexeme>> {
        match self.language {
            Language::Toy => Some(toy::tokens(&self.sources, self.file, &mut self.diagnostics)),
            Language::C => self.run_c(c::tokens),
            _ => self.lacks_stage(),
        }
    }

    fn tree(&mut self) -> Option<Outline> {
        match self.language {
            Language::Toy => toy::tree(&self.sources, self.file, &mut self.diagnostics),
            Language::C => self.run_c(c::tree),
            _ => self.lacks_stage(),
        }
    }

    fn lacks_stage<T>(&mut self) -> Option<T> {
        let start = self.sources.file(self.file).span_of(0..0);
        self.diagnostics.push(Diagnostic::error(start, "only Toy and C have this stage"));
        None
    }

    fn front_end(&mut self) -> Option<Module> {
        match self.language {
            Language::Toy => toy::compile(&self.sources, self.file, &mut self.diagnostics),
            Language::C => self.run_c(c::compile),
            Language::Assembly => {
                let start = self.sources.file(self.file).span_of(0..0);
                let message = "assembly is machine code already: it has no IR, bytecode or LLVM IR";
                self.diagnostics.push(Diagnostic::error(start, message));
                None
            }
            Language::Ir => ir::parse(
                self.sources.file(self.file),
                verify_with_dominance,
                &mut self.diagnostics,
            ),
        }
    }

    fn prototypes(&mut self) -> Option<Vec<Prototype>> {
        match self.language {
            Language::Toy => toy::prototypes(&self.sources, self.file, &mut self.diagnostics),
            Language::C => self.run_c(c::prototypes),
            _ => None,
        }
    }

    fn run_c<T>(&mut self, stage: fn(c::Input, &mut Diagnostics) -> Option<T>) -> Option<T> {
        let input =
            c::Input { file: self.file, sources: &mut self.sources, options: &self.options.c };
        stage(input, &mut self.diagnostics)
    }

    fn optimized(&mut self) -> Option<Module> {
        let mut module = self.front_end()?;
        for function in &module.functions {
            let symbol = &mut module.symbols[function.symbol];
            if self.options.called.as_ref() == Some(&symbol.name) && self.language == Language::C {
                symbol.linkage = ir::Linkage::Exported;
            }
        }
        self.trace.begin(&module);
        match &self.options.only_passes {
            Some(passes) => self.run_passes(&mut module, passes),
            None => opt::optimize(&mut module, self.optimizer(), &self.sources, &mut self.trace),
        }
        self.trace.note_inlined_calls(&module);
        Some(module)
    }

    /// Toy has no `static`, so its functions all stay, for the reader to look at.
    fn optimizer(&self) -> opt::Settings {
        let is_c = self.language == Language::C;
        opt::Settings { drops_functions: is_c, has_unsigned: is_c, ..self.options.optimizer() }
    }

    fn run_passes(&mut self, module: &mut Module, passes: &[PassId]) {
        opt::run_passes(module, passes, self.optimizer(), &self.sources, &mut self.trace);
    }

    fn bytecode(&mut self) -> Option<bytecode::Unit> {
        Some(bytecode::generate(&self.optimized()?))
    }

    fn code(&mut self) -> Option<Code> {
        if self.language == Language::Assembly {
            let assembled =
                x86::assemble(self.sources.file(self.file), None, &mut self.diagnostics);
            return assembled.map(|(assembly, encoded)| Code { assembly, encoded });
        }
        let assembly = self.assembly()?;
        Some(Code { encoded: x86::encode(&assembly), assembly })
    }

    fn assembly(&mut self) -> Option<Assembly> {
        let generated = x86::generate(self.optimized()?, self.options.back_end(), &mut self.trace);
        generated.map_err(|error| self.diagnostics.push(*error)).ok()
    }
}
