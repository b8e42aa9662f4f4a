//! Compiling to a file: a stage as text, an object, or a linked program.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use toyc::abi::toy_runtime;
use toyc::driver::{self, Language, Options, Stage};
use toyc::opt::PassId;

use crate::arguments::{self, Compile};
use crate::assembler::assemble;
use crate::dependencies::{Dependencies, Rule};
use crate::error::{Error, Result, fail};
use crate::input::{SourceFile, is_standard_stream, language_of};
use crate::output::{Kind, Outputs};
use crate::{console, gcc, scratch};

#[derive(Args)]
pub struct Build {
    /// Sources, or - for stdin. Objects and archives go to the linker
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to write the result, or - for stdout
    #[arg(short, value_name = "OUT", allow_hyphen_values = true)]
    output: Option<PathBuf>,
    /// Stop at an object file
    #[arg(short = 'c')]
    object: bool,
    /// Stop at assembly
    #[arg(short = 'S', long = "emit-s")]
    assembly: bool,
    /// Stop after the C preprocessor
    #[arg(short = 'E')]
    preprocess: bool,
    /// Stop at LLVM IR, in a .ll file; also written -emit-llvm
    #[arg(long)]
    emit_llvm: bool,
    /// Only look for errors; also written -fsyntax-only
    #[arg(long)]
    syntax_only: bool,
    /// Print a stage of the compilation
    #[arg(long, value_name = "STAGE")]
    emit: Option<Stage>,
    /// Print the C source of Toy's runtime, for linking by hand
    #[arg(long)]
    print_runtime: bool,
    #[command(flatten)]
    compile: Compile,
    #[command(flatten)]
    dependencies: Dependencies,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  toyc opt --passes=ssa,fold,dce prog.c           The IR after three passes
  toyc opt --passes=ssa,rotate --emit=cfg prog.c  The graph, for Graphviz")]
pub struct Opt {
    /// The source, or - for stdin
    file: PathBuf,
    /// The passes, in order; `toyc --help` lists them
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', required = true)]
    #[arg(value_parser = arguments::pass)]
    passes: Vec<PassId>,
    /// What to print
    #[arg(long, value_name = "STAGE", default_value = "ssa")]
    emit: Stage,
    /// Where to write it
    #[arg(short, value_name = "OUT", default_value = "-", allow_hyphen_values = true)]
    output: PathBuf,
    #[command(flatten)]
    compile: Compile,
}

/// What has been made of one file.
#[derive(Default)]
pub struct Translation {
    pub bytes: Vec<u8>,
    /// The other files that were read for it.
    pub included: Vec<String>,
    pub needs_toy_runtime: bool,
    /// `-no-pie`, if its code or constants hold absolute addresses.
    pub linker_flag: Option<String>,
}

pub fn build(build: &Build) -> Result<()> {
    let options = build.compile.options()?;
    let mut outputs = Outputs::default();
    outputs.protect(&build.files);
    if build.print_runtime {
        let path = build.output.as_deref().unwrap_or(Path::new("-"));
        outputs.add(path, Kind::Text, driver::TOY_RUNTIME);
        return outputs.write();
    }
    let Some(first) = build.files.first() else { return fail("no input files") };
    arguments::check_for_command(first)?;
    if build.syntax_only {
        return build.translate_all(&build.files, None, &options).map(drop);
    }
    let rules = match build.last_stage() {
        Some((stage, extension)) => build.stop_early(stage, extension, &options, &mut outputs)?,
        None => build.link(&options, &mut outputs)?,
    };
    rules.iter().for_each(|rule| outputs.protect(&rule.included));
    build.dependencies.add(&rules, &mut outputs);
    outputs.write()
}

pub fn opt(opt: &Opt) -> Result<()> {
    let options = Options { only_passes: Some(opt.passes.clone()), ..opt.compile.options()? };
    let file = SourceFile::read(&opt.file, opt.compile.language)?;
    let Translation { bytes, included, .. } = translate(&file, Some(opt.emit), &options)?;
    let mut outputs = Outputs::default();
    outputs.protect([&opt.file]);
    outputs.protect(included);
    outputs.add(&opt.output, Kind::Text, bytes);
    outputs.write()
}

impl Build {
    /// The stage, or none for an object, and the extension of its file, or none for stdout. None at
    /// all if the program is to be linked.
    fn last_stage(&self) -> Option<(Option<Stage>, Option<&'static str>)> {
        Some(match self.emit {
            Some(stage) => (Some(stage), None),
            None if self.preprocess || self.dependencies.only => (Some(Stage::Preprocessed), None),
            None if self.emit_llvm => (Some(Stage::Llvm), Some("ll")),
            None if self.assembly => (Some(Stage::Asm), Some("s")),
            None if self.object => (None, Some("o")),
            None => return None,
        })
    }

    fn stop_early(
        &self,
        stage: Option<Stage>,
        extension: Option<&str>,
        options: &Options,
        outputs: &mut Outputs,
    ) -> Result<Vec<Rule>> {
        if self.output.is_some() && self.files.len() > 1 {
            return fail("with several files, -o can only name a linked program");
        }
        let kind = if stage.is_some() { Kind::Text } else { Kind::Object };
        let mut rules = Vec::new();
        for (path, made) in
            self.files.iter().zip(self.translate_all(&self.files, stage, options)?)
        {
            let output =
                self.output.clone().unwrap_or_else(|| match (extension, path.file_name()) {
                    (Some(extension), Some(name)) if !is_standard_stream(path) => {
                        Path::new(name).with_extension(extension)
                    }
                    (Some("o"), _) => "a.o".into(),
                    _ => "-".into(),
                });
            if !self.dependencies.only {
                outputs.add(&output, kind, made.bytes);
            }
            rules.push(Rule { source: path.clone(), included: made.included, output });
        }
        Ok(rules)
    }

    fn link(&self, options: &Options, outputs: &mut Outputs) -> Result<Vec<Rule>> {
        let output = self.output.clone().unwrap_or_else(|| "a.out".into());
        if is_standard_stream(&output) {
            return fail("a linked program cannot go to stdout; add -S for assembly");
        }
        outputs.protect(self.compile.library_paths());
        outputs.check(&output)?;
        let sources: Vec<PathBuf> =
            self.files.iter().filter(|it| !is_for_linker(it)).cloned().collect();
        let mut objects = self.translate_all(&sources, None, options)?.into_iter();
        let (mut inputs, mut rules, mut flags) = (vec![], vec![], self.compile.linker_flags());
        let mut has_toy = false;
        for path in &self.files {
            let Some(made) = (!is_for_linker(path)).then(|| objects.next()).flatten() else {
                inputs.push(std::path::absolute(path)?);
                continue;
            };
            let name = path.with_extension("o");
            inputs.push(scratch::add_file(name.file_name().unwrap_or_default(), made.bytes)?);
            has_toy |= made.needs_toy_runtime;
            flags.extend(made.linker_flag);
            let (source, output) = (path.clone(), output.clone());
            rules.push(Rule { source, included: made.included, output });
        }
        let mut attempt = gcc::link(&inputs, has_toy, &flags)?;
        // An object does not say what language it came from, but a Toy program's misses the runtime.
        let is_c = |path: &PathBuf| language_of(path) == Some(Language::C);
        let misses_runtime = toy_runtime::SYMBOLS.iter().any(|it| attempt.messages.contains(it));
        if attempt.product.is_none() && misses_runtime && !has_toy && !self.files.iter().all(is_c) {
            attempt = gcc::link(&inputs, true, &flags)?;
        }
        console::write_stderr(attempt.messages);
        outputs.add(&output, Kind::Program, fs::read(attempt.product.ok_or(Error::Reported)?)?);
        Ok(rules)
    }

    /// It goes on after an error, so that those of every file are shown.
    fn translate_all(
        &self,
        paths: &[PathBuf],
        stage: Option<Stage>,
        options: &Options,
    ) -> Result<Vec<Translation>> {
        let translate_one = |path: &PathBuf| {
            // As a file for the linker does, a `.s` file keeps its language whatever `-x` says.
            let own = language_of(path).filter(|&it| it == Language::Assembly);
            let own = own.filter(|_| self.last_stage().is_none());
            translate(&SourceFile::read(path, own.or(self.compile.language))?, stage, options)
        };
        let results = paths.iter().map(|path| translate_one(path).inspect_err(Error::show).ok());
        let results: Vec<Option<Translation>> = results.collect();
        results.into_iter().collect::<Option<_>>().ok_or(Error::Reported)
    }
}

/// To the stage as text, or without one to an object.
fn translate(file: &SourceFile, stage: Option<Stage>, options: &Options) -> Result<Translation> {
    // Where a debugger is to look for the sources.
    let folder = || std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
    match stage {
        Some(stage) => {
            let mut compilation = driver::emit(file.source(), stage, options);
            let mut text = console::report(&mut compilation)?;
            if stage == Stage::Asm && options.debug_info {
                let again = driver::compile(file.source(), options);
                text.extend(again.product.map(|it| it.dwarf_directives(&again.sources, &folder())));
            }
            let included = compilation.headers();
            Ok(Translation { bytes: text.into(), included, ..Translation::default() })
        }
        None if file.language == Language::Assembly => assemble(file, options),
        None => {
            let mut compilation = driver::compile(file.source(), options);
            let code = console::report(&mut compilation)?;
            Ok(Translation {
                bytes: code.elf_for_debugger(&compilation.sources, &folder()),
                included: compilation.headers(),
                needs_toy_runtime: code.needs_toy_runtime(file.language),
                linker_flag: None,
            })
        }
    }
}

/// A shared library may have its version after `.so`.
fn is_for_linker(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
    [".o", ".a", ".so"].iter().any(|extension| name.ends_with(extension))
}
