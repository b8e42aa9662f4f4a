//! `toyc autopsy`: the report, with what only a real machine can add to it.

mod native;
mod others;

use std::path::PathBuf;

use clap::Args;
use toyc::driver::{self, Autopsy, Language, Request};
use toyc::explain::autopsy::Format;
use toyc::opt::Level;

use crate::arguments::Compile;
use crate::error::{Error, Result, fail};
use crate::files::{self, SourceFile};
use others::Compiler;

#[derive(Args)]
pub struct Arguments {
    /// The program's source, or - for stdin
    file: PathBuf,
    /// The levels to compare [default: O0,O2,O3, or O0 and the level of -O]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = level, allow_hyphen_values = true)]
    levels: Vec<Level>,
    /// Add the code and the counts of these compilers, as far as they are installed
    #[arg(long = "with", value_name = "A,B", value_delimiter = ',')]
    compilers: Vec<Compiler>,
    /// [default: by the extension of -o, or else md]
    #[arg(long)]
    format: Option<Format>,
    /// Run this in place of main, as in 'sum([1, 2, 3], 3)'
    #[arg(long, value_name = "CALL")]
    call: Option<String>,
    /// What each run gets as its stdin, in place of nothing
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Stop a run in the emulator after this many instructions
    #[arg(long, value_name = "COUNT", default_value_t = 1_000_000_000)]
    limit: u64,
    /// Also link each version, and time it on this machine
    #[arg(long, conflicts_with = "call")]
    native: bool,
    /// Leave the explanations blank, for a student to fill in
    #[arg(long)]
    worksheet: bool,
    /// Where to write the report
    #[arg(short, value_name = "OUT", default_value = "-", allow_hyphen_values = true)]
    output: PathBuf,
    #[command(flatten)]
    compile: Compile,
}

pub fn autopsy(arguments: &Arguments) -> Result<()> {
    let options = arguments.compile.options()?;
    let file = SourceFile::read(&arguments.file, arguments.compile.language)?;
    if !arguments.compilers.is_empty() && file.language != Language::C {
        return fail("--with needs a C program, since the other compilers take only C");
    }
    let mut compilation = driver::compile(file.source(), &options);
    let needs_toy_runtime = files::report(&mut compilation)?.needs_toy_runtime(file.language);
    let mut inputs = vec![arguments.file.clone()];
    inputs.extend(
        compilation.headers().into_iter().map(PathBuf::from).chain(arguments.input.clone()),
    );
    files::refuse_to_overwrite(&arguments.output, &inputs)?;
    let input = match &arguments.input {
        Some(path) => std::fs::read(path)
            .or_else(|error| fail(format!("cannot read {}: {error}", path.display())))?,
        None => Vec::new(),
    };
    let levels = match (&arguments.levels[..], &arguments.compile.level) {
        ([], None) => vec![Level::O0, Level::O2, Level::O3],
        ([], Some(_)) => vec![Level::O0, options.level],
        (levels, _) => levels.to_vec(),
    };
    let call = arguments.call.clone().unwrap_or_default();
    let request = Request { levels, call, worksheet: arguments.worksheet };
    let mut autopsy = Autopsy::new(file.source(), &options, &request, &input, arguments.limit)
        .map_err(Error::Message)?;
    others::add(&mut autopsy, &arguments.compilers, &file, &arguments.file, &options);
    if arguments.native {
        let flags = arguments.compile.linker_flags();
        native::measure(&mut autopsy, needs_toy_runtime, &flags, &input)?;
    }
    let by_extension =
        || clap::ValueEnum::from_str(arguments.output.extension()?.to_str()?, true).ok();
    let format = arguments.format.or_else(by_extension).unwrap_or(Format::Md);
    files::write_output(&arguments.output, autopsy.report().text(format).as_bytes())
}

fn level(name: &str) -> std::result::Result<Level, String> {
    let known = Level::ALL.map(Level::name).join(", ");
    Level::from_name(name.trim_start_matches('-')).ok_or(format!("the levels are: {known}"))
}
