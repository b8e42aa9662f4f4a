//! `toyc test`: runs each program of a folder at every level and in every way, against the files
//! beside it that say what to expect. `docs/cli.md` lists those.

mod case;
mod ways;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use rayon::prelude::*;
use toyc::driver::{self, Options};
use toyc::opt::{Level, PassId};
use walkdir::WalkDir;

use crate::arguments::{Compile, pass};
use crate::console;
use crate::error::{Error, Result, fail};
use crate::input::{SourceFile, language_of};
use case::{Case, Outcome};
use ways::{Runner, Way};

#[derive(Args)]
#[command(after_help = "\
What prog.c should do stands beside it: its stdout in prog.out, its stdin in prog.in, its arguments
in prog.args, its exit status in prog.status, and parts of its messages in prog.err.

Examples:
  toyc test .                   Every level, in every way
  toyc test . -O2 --engine=x86  One level, in the emulator")]
pub struct Test {
    /// Folders to search, or single programs
    #[arg(value_name = "DIR", required = true)]
    paths: Vec<PathBuf>,
    /// Run only in these ways
    #[arg(long = "engine", value_name = "A,B", value_delimiter = ',')]
    ways: Vec<Way>,
    /// Run just these passes on the IR, in this order, in place of a level's
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = pass)]
    passes: Option<Vec<PassId>>,
    /// Fail a run that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
    #[command(flatten)]
    compile: Compile,
}

/// Programs run side by side in batches of this many, and are reported in order.
const BATCH: usize = 8;

enum Verdict {
    Passed,
    Failed(String),
    Skipped,
}

pub fn test(test: &Test) -> Result<u8> {
    let options = Options { only_passes: test.passes.clone(), ..test.compile.options()? };
    let levels =
        if test.compile.level.is_some() { vec![options.level] } else { Level::ALL.to_vec() };
    let timeout = Duration::from_secs(test.timeout.into());
    let runner = Runner { linker_flags: test.compile.linker_flags(), timeout };
    let suite = Suite { runner, options, levels, ways: available_ways(&test.ways)? };
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    let programs = find_programs(&test.paths)?;
    let progress = console::progress(Some(programs.len()));
    let judge = |path: &PathBuf| {
        progress.set_message(path.display().to_string());
        let verdict = suite.judge(path);
        progress.inc(1);
        verdict
    };
    for batch in programs.chunks(BATCH) {
        let verdicts: Vec<Verdict> = batch.par_iter().map(judge).collect();
        for (path, verdict) in batch.iter().zip(verdicts) {
            let (count, word, details) = match verdict {
                Verdict::Passed => (&mut passed, "ok  ", "\n".to_owned()),
                Verdict::Failed(why) => (&mut failed, "FAIL", format!("\n{why}")),
                Verdict::Skipped => {
                    (&mut skipped, "skip", " (no .out, .err or .status beside it)\n".to_owned())
                }
            };
            *count += 1;
            progress
                .suspend(|| console::write_stdout(format!("{word} {}{details}", path.display())))?;
        }
    }
    drop(progress);
    let skipped = if skipped > 0 { format!(", {skipped} skipped") } else { String::new() };
    console::write_stdout(format!("{passed} passed, {failed} failed{skipped}\n"))?;
    if passed + failed == 0 {
        fail("found no program with expected output")
    } else {
        Ok(u8::from(failed > 0))
    }
}

fn available_ways(asked: &[Way]) -> Result<Vec<Way>> {
    if !asked.is_empty() {
        asked.iter().try_for_each(|way| way.check_available())?;
        return Ok(asked.to_vec());
    }
    let (mut ways, mut notes) = (Vec::new(), HashSet::new());
    for &way in Way::value_variants() {
        let Err(Error::Message(why)) = way.check_available() else {
            ways.push(way);
            continue;
        };
        if notes.insert(why.clone()) {
            let how = if way == Way::Llvm { way.describe() } else { "natively" };
            console::write_stderr(format!("toyc: note: not running {how}: {why}\n"));
        }
    }
    Ok(ways)
}

fn find_programs(roots: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if let Some(missing) = roots.iter().find(|root| !root.exists()) {
        return fail(format!("there is no file or folder {}", missing.display()));
    }
    let mut programs = Vec::new();
    for entry in roots.iter().flat_map(|root| WalkDir::new(root).sort_by_file_name()) {
        programs.extend(
            Some(entry?.into_path()).filter(|it| it.is_file() && language_of(it).is_some()),
        );
    }
    Ok(programs)
}

struct Suite {
    runner: Runner,
    options: Options,
    levels: Vec<Level>,
    ways: Vec<Way>,
}

impl Suite {
    fn judge(&self, path: &Path) -> Verdict {
        match Case::read(path)
            .and_then(|case| case.map(|case| self.failures(path, &case)).transpose())
        {
            Ok(None) => Verdict::Skipped,
            Ok(Some(failures)) if failures.is_empty() => Verdict::Passed,
            Ok(Some(failures)) => Verdict::Failed(failures),
            Err(Error::Message(why)) => Verdict::Failed(format!("  {why}\n")),
            Err(Error::Reported | Error::ClosedPipe) => Verdict::Failed(String::new()),
        }
    }

    /// A report of what went wrong, which is empty if nothing did.
    fn failures(&self, path: &Path, case: &Case) -> Result<String> {
        let file = SourceFile::read(path, None)?;
        let mut failures: Vec<Failure> = Vec::new();
        let mut first_to_fail = None;
        let mut check = |options: &Options, run: String, outcome: Outcome| {
            let Some(difference) = case.difference(&outcome) else { return };
            first_to_fail.get_or_insert_with(|| options.clone());
            match failures.iter_mut().find(|failure| failure.difference == difference) {
                Some(failure) => failure.runs.push(run),
                None => failures.push(Failure { runs: vec![run], difference }),
            }
        };
        let mut seen = HashSet::new();
        for &level in &self.levels {
            let options = Options { level, ..self.options.clone() };
            let compilation = driver::compile(file.source(), &options);
            let messages = compilation.diagnostics.render(&compilation.sources, false);
            let Some(code) = compilation.product else {
                check(&options, "compiling".to_owned(), Outcome::compile_error(messages));
                break;
            };
            // A level that gives the same bytes as another has been tested with it.
            if !seen.insert(code.elf()) {
                continue;
            }
            let program = driver::Program::link(vec![(compilation.sources, code)])?;
            let needs_ir = |way: Way| matches!(way, Way::Vm | Way::Llvm);
            let has_ir = file.language != driver::Language::Assembly;
            for &way in self.ways.iter().filter(|&&way| has_ir || !needs_ir(way)) {
                let mut outcome = self.runner.run(way, &file, &options, &program, case)?;
                outcome.stderr.insert_str(0, &messages);
                check(&options, format!("-{} {}", level.name(), way.describe()), outcome);
            }
        }
        let mut report: String = failures.iter().map(Failure::describe).collect();
        if let Some(options) =
            first_to_fail.filter(|it| it.only_passes.is_none() && it.passes().contains(PassId::Ssa))
            && let Some(pass) = self.runner.culprit(&file, &options, case)
        {
            let (level, pass) = (options.level.name(), pass.pass().name);
            report += &format!(
                "  at -{level}, `{pass}` is the first pass to change what it does on the VM\n"
            );
        }
        Ok(report)
    }
}

/// The runs that went wrong in the same way.
struct Failure {
    runs: Vec<String>,
    difference: String,
}

impl Failure {
    fn describe(&self) -> String {
        let indented: String =
            self.difference.lines().map(|line| format!("    {line}\n")).collect();
        format!("  {}:\n{indented}", self.runs.join(", "))
    }
}
