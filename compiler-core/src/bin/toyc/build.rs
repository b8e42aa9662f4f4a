//! Compiling to a file: a stage as text, an object, or a linked program.

use std::path::{Path, PathBuf};

use toyc::abi::toy_runtime;
use toyc::driver::{self, Language, Options, Stage};

use crate::arguments::{Build, Opt};
use crate::assembly::assemble;
use crate::error::{Error, Result, fail};
use crate::files::{self, SourceFile};
use crate::gcc::Linker;

pub fn build(build: &Build) -> Result<()> {
    let options = build.compile.options()?;
    if build.print_runtime {
        let output = build.output.as_deref().unwrap_or(Path::new("-"));
        files::refuse_to_overwrite(output, &build.files)?;
        return files::write_output(output, driver::TOY_RUNTIME.as_bytes());
    }
    if build.files.is_empty() {
        return fail("no input files");
    }
    let (stage, extension) = match build.emit {
        Some(stage) => (Some(stage), None),
        None if build.preprocess || build.dependencies.only => (Some(Stage::Preprocessed), None),
        None if build.emit_llvm => (Some(Stage::Llvm), Some("ll")),
        None if build.assembly => (Some(Stage::Asm), Some("s")),
        None if build.object => (None, Some("o")),
        None => return link(build, &options),
    };
    if build.output.is_some() && build.files.len() > 1 {
        return fail("with several files, -o can only name a linked program");
    }
    for path in &build.files {
        let output = build.output.clone().unwrap_or_else(|| match (extension, path.file_name()) {
            (Some(extension), Some(name)) if !files::is_standard_stream(path) => {
                Path::new(name).with_extension(extension)
            }
            (Some("o"), _) => "a.o".into(),
            _ => "-".into(),
        });
        files::refuse_to_overwrite(&output, &build.files)?;
        let file = SourceFile::read(path, build.compile.language)?;
        let (bytes, headers) = translate(&file, stage, &options)?;
        files::refuse_to_overwrite(&output, &headers)?;
        build.dependencies.write(path, &headers, &output)?;
        if !build.dependencies.only {
            files::write_output(&output, &bytes)?;
        }
    }
    Ok(())
}

pub fn opt(opt: &Opt) -> Result<()> {
    let options = Options { only_passes: Some(opt.passes.clone()), ..opt.compile.options()? };
    files::refuse_to_overwrite(&opt.output, &[&opt.file])?;
    let file = SourceFile::read(&opt.file, opt.compile.language)?;
    let (bytes, headers) = translate(&file, Some(opt.emit), &options)?;
    files::refuse_to_overwrite(&opt.output, &headers)?;
    files::write_output(&opt.output, &bytes)
}

/// The stage as text, or without one the object; and the headers that were read for it.
fn translate(
    file: &SourceFile,
    stage: Option<Stage>,
    options: &Options,
) -> Result<(Vec<u8>, Vec<String>)> {
    Ok(match stage {
        Some(stage) => {
            let mut compilation = driver::emit(file.source(), stage, options);
            let mut text = files::report(&mut compilation)?;
            if stage == Stage::Asm && options.debug_info {
                let again = driver::compile(file.source(), options);
                text.extend(
                    again.product.map(|code| code.dwarf_directives(&again.sources, &folder())),
                );
            }
            (text.into(), compilation.headers())
        }
        None if file.language == Language::Assembly => {
            (assemble(file, options)?.object, Vec::new())
        }
        None => {
            let mut compilation = driver::compile(file.source(), options);
            let code = files::report(&mut compilation)?;
            (code.elf_for_debugger(&compilation.sources, &folder()), compilation.headers())
        }
    })
}

fn link(build: &Build, options: &Options) -> Result<()> {
    let output = build.output.clone().unwrap_or_else(|| "a.out".into());
    if files::is_standard_stream(&output) {
        return fail("a linked program cannot go to stdout; add -S for assembly");
    }
    files::refuse_to_overwrite(&output, &build.files)?;
    let linker = Linker::new()?;
    let mut inputs: Vec<PathBuf> = Vec::new();
    let (mut has_toy, mut has_foreign) = (false, false);
    let mut flags = build.compile.linker_flags();
    for path in &build.files {
        if is_for_linker(path) {
            has_foreign = true;
            inputs.push(std::path::absolute(path)?);
            continue;
        }
        // As a file for the linker does, a `.s` file keeps its language whatever `-x` says.
        let own_language = files::language_of(path).filter(|&it| it == Language::Assembly);
        let file = SourceFile::read(path, own_language.or(build.compile.language))?;
        let object = if file.language == Language::Assembly {
            let assembled = assemble(&file, options)?;
            has_foreign = true;
            flags.extend(assembled.linker_flag);
            assembled.object
        } else {
            let mut compilation = driver::compile(file.source(), options);
            let (code, headers) = (files::report(&mut compilation)?, compilation.headers());
            has_toy |= code.needs_toy_runtime(file.language);
            files::refuse_to_overwrite(&output, &headers)?;
            build.dependencies.write(path, &headers, &output)?;
            code.elf_for_debugger(&compilation.sources, &folder())
        };
        let name = path.with_extension("o");
        inputs.push(linker.add_file(name.file_name().unwrap_or_default(), &object)?);
    }
    let mut result = linker.link(&inputs, has_toy, &flags, &output)?;
    // An object does not say what language it came from, but a Toy program's misses the runtime.
    let complaint = String::from_utf8_lossy(&result.stderr);
    if !result.status.success()
        && has_foreign
        && !has_toy
        && toy_runtime::SYMBOLS.iter().any(|it| complaint.contains(it))
    {
        result = linker.link(&inputs, true, &flags, &output)?;
    }
    files::write_stderr(&result.stderr);
    if result.status.success() { Ok(()) } else { Err(Error::Reported) }
}

/// Where a debugger is to look for the sources.
fn folder() -> String {
    std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_for_linker(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["o", "a", "so"].iter().any(|&it| extension == it))
}
