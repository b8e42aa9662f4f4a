//! `toyc autopsy`: the report, with what only a real machine can add to it.

mod caller;
mod native;
mod others;

use std::path::PathBuf;

use clap::Args;
use toyc::driver::{self, Autopsy, Language, Request};
use toyc::explain::autopsy::Format;
use toyc::opt::Level;
use toyc::source::MAX_SOURCE_BYTES;

use crate::arguments::{Compile, level};
use crate::console;
use crate::error::{Error, Result, fail};
use crate::input::{SourceFile, read_bytes};
use crate::output::{Kind, Outputs};
use others::Compiler;

#[derive(Args)]
#[command(after_help = "\
Examples:
  toyc autopsy prog.c --levels O0,O1 -o report.html  Two levels, as a page
  toyc autopsy prog.c --with gcc,clang --native      Beside other compilers, and timed
  toyc autopsy sum.c --call 'sum([1, 2], 2)'         With the counts of one call")]
pub struct Arguments {
    /// The program's source, or - for stdin
    file: PathBuf,
    /// The levels to compare [default: O0,O2,O3, or O0 and the level of -O]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = level, allow_hyphen_values = true)]
    levels: Vec<Level>,
    /// Add the code and the counts of these compilers, as far as they are installed
    #[arg(long = "with", value_name = "A,B", value_delimiter = ',')]
    compilers: Vec<Compiler>,
    /// What to write [default: by the extension of -o, or else md]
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
    #[arg(long)]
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
    let needs_toy_runtime = console::report(&mut compilation)?.needs_toy_runtime(file.language);
    let mut outputs = Outputs::default();
    outputs.protect([&arguments.file].into_iter().chain(&arguments.input));
    outputs.protect(compilation.headers());
    outputs.check(&arguments.output)?;
    let input = arguments.input.as_deref().map(|path| read_bytes(path, MAX_SOURCE_BYTES));
    let input = input.transpose()?.unwrap_or_default();
    let levels = match (&arguments.levels[..], &arguments.compile.level) {
        ([], None) => vec![Level::O0, Level::O2, Level::O3],
        ([], Some(_)) => vec![Level::O0, options.level],
        (levels, _) => levels.to_vec(),
    };
    let call = arguments.call.clone().unwrap_or_default();
    let request = Request { levels, call, worksheet: arguments.worksheet };
    let progress = console::progress(None).with_message("compiling and running each level");
    let mut autopsy = Autopsy::new(file.source(), &options, &request, &input, arguments.limit)
        .map_err(Error::Message)?;
    others::add(&mut autopsy, &arguments.compilers, &file, &options, &progress);
    if arguments.native {
        let flags = arguments.compile.linker_flags();
        native::measure(&mut autopsy, needs_toy_runtime, &flags, &input, &progress)?;
    }
    drop(progress);
    let by_extension =
        || clap::ValueEnum::from_str(arguments.output.extension()?.to_str()?, true).ok();
    let format = arguments.format.or_else(by_extension).unwrap_or(Format::Md);
    outputs.add(&arguments.output, Kind::Text, autopsy.report().text(format));
    outputs.write()
}
