//! The pipeline. Each stage asks for the one before it, and gives None once there are errors.

use super::{Code, Compilation, Language, Options, Source, Stage};
use crate::abi::object_builder::check_stored_size;
use crate::abi::prototype::Prototype;
use crate::analysis::verify_with_dominance;
use crate::ir::{self, Module};
use crate::opt::{self, PassId};
use crate::source::{Diagnostic, Diagnostics, FileId, Lexeme, Outline, SourceMap, token_table};
use crate::trace::Trace;
use crate::x86::{self, Assembly, AssemblyPrinter};
use crate::{bytecode, c, explain, llvm, toy};

pub(super) struct Compiler<'a> {
    options: &'a Options,
    pub language: Language,
    pub file: FileId,
    pub sources: SourceMap,
    pub diagnostics: Diagnostics,
    pub trace: Trace,
}

impl<'a> Compiler<'a> {
    pub fn run<T>(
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

    pub fn text(&mut self, stage: Stage) -> Option<String> {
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

    pub fn tokens(&mut self) -> Option<Vec<Lexeme>> {
        match self.language {
            Language::Toy => Some(toy::tokens(&self.sources, self.file, &mut self.diagnostics)),
            Language::C => self.run_c(c::tokens),
            _ => self.lacks_stage("only Toy and C have tokens to show"),
        }
    }

    pub fn tree(&mut self) -> Option<Outline> {
        match self.language {
            Language::Toy => toy::tree(&self.sources, self.file, &mut self.diagnostics),
            Language::C => self.run_c(c::tree),
            _ => self.lacks_stage("only Toy and C have a syntax tree"),
        }
    }

    fn lacks_stage<T>(&mut self, why: &str) -> Option<T> {
        let start = self.sources.file(self.file).span_of(0..0);
        self.diagnostics.push(Diagnostic::error(start, why));
        None
    }

    pub fn front_end(&mut self) -> Option<Module> {
        match self.language {
            Language::Toy => toy::compile(&self.sources, self.file, &mut self.diagnostics),
            Language::C => self.run_c(c::compile),
            Language::Assembly => self
                .lacks_stage("assembly is machine code already: it has no IR, bytecode or LLVM IR"),
            Language::Ir => ir::parse(
                self.sources.file(self.file),
                verify_with_dominance,
                &mut self.diagnostics,
            ),
        }
    }

    pub fn prototypes(&mut self) -> Option<Vec<Prototype>> {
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

    pub fn optimized(&mut self) -> Option<Module> {
        self.optimized_with(self.optimizer())
    }

    fn optimized_with(&mut self, settings: opt::Settings) -> Option<Module> {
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
            None => opt::optimize(&mut module, settings, &self.sources, &mut self.trace),
        }
        self.trace.note_inlined_calls(&module);
        Some(module)
    }

    /// Toy has no `static`, so its functions all stay, for the reader to look at.
    pub fn optimizer(&self) -> opt::Settings {
        let is_c = self.language == Language::C;
        opt::Settings { drops_functions: is_c, has_unsigned: is_c, ..self.options.optimizer() }
    }

    fn run_passes(&mut self, module: &mut Module, passes: &[PassId]) {
        opt::run_passes(module, passes, self.optimizer(), &self.sources, &mut self.trace);
    }

    pub fn bytecode(&mut self) -> Option<bytecode::Unit> {
        // On the stack machine, its test would cost more than any division.
        let mut settings = self.optimizer();
        settings.passes.switch(PassId::ShortDivision, false);
        let module = self.optimized_with(settings)?;
        self.reported(check_stored_size(&module.data, &module.declarations))?;
        Some(bytecode::generate(&module))
    }

    pub fn code(&mut self) -> Option<Code> {
        if self.language == Language::Assembly {
            let assembled =
                x86::assemble(self.sources.file(self.file), None, &mut self.diagnostics);
            return assembled.map(|(assembly, encoded)| Code { assembly, encoded });
        }
        self.generated_code()
    }

    pub fn generated_code(&mut self) -> Option<Code> {
        let assembly = self.assembly()?;
        self.reported(check_stored_size(&assembly.data, &assembly.declarations))?;
        Some(Code { encoded: x86::encode(&assembly), assembly })
    }

    pub fn assembly(&mut self) -> Option<Assembly> {
        let generated = x86::generate(self.optimized()?, self.options.back_end(), &mut self.trace);
        self.reported(generated)
    }

    fn reported<T>(&mut self, outcome: Result<T, Box<Diagnostic>>) -> Option<T> {
        outcome.map_err(|error| self.diagnostics.push(*error)).ok()
    }
}
