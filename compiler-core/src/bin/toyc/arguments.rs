//! The command line, which follows `cc`'s.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use toyc::driver::{Language, Options, Stage};
use toyc::opt::{PASSES, PassId};

use crate::dependencies::Dependencies;
use crate::error::Result;
use crate::files;
use crate::golden::Way;

const EXAMPLES: &str = "\
Examples:
  toyc prog.toy -o prog                 Compile, and link with gcc
  toyc run -O1 prog.toy                 Run in the emulator
  toyc -O1 -S -o - -fverbose-asm prog.toy
                                        Print annotated assembly
  toyc -O1 -c --remarks prog.toy        Say what each pass did, and why";

/// An optimizing compiler that shows its work.
#[derive(Parser)]
#[command(
    name = "toyc",
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true
)]
#[command(args_override_self = true, after_help = EXAMPLES, after_long_help = long_help())]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub build: Build,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program in the emulator
    Run(Run),
    /// Run just the given passes, and print the IR
    Opt(Opt),
    /// Compile at several levels, and account for the differences
    Autopsy(crate::autopsy::Arguments),
    /// Run a folder of programs against their expected output
    Test(Test),
    /// Print a link that opens a file in the playground
    Share(crate::share::Share),
    /// Print a script that completes toyc's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Build {
    /// Sources, or - for stdin. Objects and archives go to the linker
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Where to write the result, or - for stdout
    #[arg(short, value_name = "OUT", allow_hyphen_values = true)]
    pub output: Option<PathBuf>,
    /// Stop at an object file
    #[arg(short = 'c')]
    pub object: bool,
    /// Stop at assembly
    #[arg(short = 'S', long = "emit-s")]
    pub assembly: bool,
    /// Stop after the C preprocessor
    #[arg(short = 'E')]
    pub preprocess: bool,
    /// Stop at LLVM IR, in a .ll file; also written -emit-llvm
    #[arg(long)]
    pub emit_llvm: bool,
    /// Print a stage of the compilation
    #[arg(long, value_name = "STAGE")]
    pub emit: Option<Stage>,
    /// Print the C source of Toy's runtime, for linking by hand
    #[arg(long)]
    pub print_runtime: bool,
    #[command(flatten)]
    pub compile: Compile,
    #[command(flatten)]
    pub dependencies: Dependencies,
}

#[derive(Args)]
pub struct Run {
    /// The program's sources, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// The program's own arguments
    #[arg(value_name = "ARG", last = true)]
    pub arguments: Vec<OsString>,
    /// What runs it
    #[arg(long, default_value = "x86")]
    pub engine: EngineName,
    /// Afterwards, print counts of what was executed to stderr
    #[arg(long)]
    pub stats: bool,
    /// Afterwards, print each executed instruction with its count to stderr
    #[arg(long)]
    pub profile: bool,
    /// Print each instruction to stderr as it runs, with what it changed
    #[arg(long)]
    pub trace: bool,
    /// Run this in place of main, as in 'sum([1, 2, 3], 3)', and print what comes of it
    #[arg(long, value_name = "CALL")]
    pub call: Option<String>,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum EngineName {
    /// The x86-64 emulator
    X86,
    /// The stack machine
    Vm,
}

#[derive(Args)]
pub struct Opt {
    pub file: PathBuf,
    /// The passes, in order
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', required = true, value_parser = pass)]
    pub passes: Vec<PassId>,
    /// What to print
    #[arg(long, value_name = "STAGE", default_value = "ssa")]
    pub emit: Stage,
    /// Where to write it
    #[arg(short, value_name = "OUT", default_value = "-", allow_hyphen_values = true)]
    pub output: PathBuf,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
pub struct Test {
    /// Folders to search, or single programs
    #[arg(value_name = "DIR", required = true)]
    pub paths: Vec<PathBuf>,
    /// Run only in these ways
    #[arg(long = "engine", value_name = "A,B", value_delimiter = ',')]
    pub ways: Vec<Way>,
    /// Run just these passes on the IR, in this order, in place of a level's
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = pass)]
    pub passes: Option<Vec<PassId>>,
    /// Fail a run that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    pub timeout: u32,
    #[command(flatten)]
    pub compile: Compile,
}

#[derive(Args)]
#[command(next_help_heading = "Compiling")]
pub struct Compile {
    /// -O0 (the default), -Og, -O1, -O2, -O3 or -Os
    #[arg(short = 'O', value_name = "LEVEL", overrides_with = "level")]
    pub level: Option<String>,
    /// -fPASS and -fno-PASS switch a pass; -fverbose-asm adds source lines and names to assembly
    #[arg(short = 'f', value_name = "SWITCH")]
    switches: Vec<String>,
    /// -masm=intel, -masm=att, -mavx2 or -mno-red-zone
    #[arg(short = 'm', value_name = "OPTION")]
    machine: Vec<String>,
    /// Offer values only this many general registers, from 3 to 15
    #[arg(long, value_name = "K")]
    regs: Option<String>,
    /// Print each rewrite and refusal, with its reason, to stderr
    #[arg(long)]
    pub remarks: bool,
    /// Check the IR after each pass, and prove each register allocation
    #[arg(long)]
    verify: bool,
    /// The language of the sources, whatever their names
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = language)]
    pub language: Option<Language>,
    /// Look for headers here too
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<String>,
    /// Define a macro; -U NAME removes one
    #[arg(short = 'D', value_name = "NAME[=BODY]")]
    macros: Vec<String>,
    /// Write debug information, for gdb
    #[arg(short = 'g', overrides_with_all = ["debug_info", "no_debug_info"])]
    debug_info: bool,
    #[arg(long, hide = true, overrides_with_all = ["debug_info", "no_debug_info"])]
    no_debug_info: bool,
    /// Print no warnings
    #[arg(short = 'w')]
    no_warnings: bool,
    /// Link with a library
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<String>,
    /// Look for libraries here too
    #[arg(short = 'L', value_name = "DIR")]
    library_folders: Vec<String>,
    /// -Wl,... goes to the linker; other -W options are accepted and change nothing
    #[arg(short = 'W', value_name = "OPTION")]
    warnings: Vec<String>,
    /// Where the flags that are only for gcc end up
    #[arg(long, hide = true)]
    for_linker: Vec<String>,
}

impl Arguments {
    pub fn read() -> Arguments {
        let mut is_for_guest = false;
        let mut arguments = std::env::args_os();
        let mut for_clap = Vec::new();
        while let Some(mut argument) = arguments.next() {
            is_for_guest |= argument == "--";
            if argument == "-U" && !is_for_guest {
                argument.push(arguments.next().unwrap_or_default());
            }
            for_clap.extend(if is_for_guest { Some(argument) } else { as_clap_takes_it(argument) });
        }
        Arguments::parse_from(for_clap)
    }
}

/// Some of `cc`'s flags are long ones with a single dash, or have a value that may be left out.
fn as_clap_takes_it(argument: OsString) -> Option<OsString> {
    match argument.to_str().unwrap_or_default() {
        "-O" => Some("-O1".into()),
        "-emit-llvm" => Some("--emit-llvm".into()),
        "-W" | "-P" | "-pedantic" | "-pedantic-errors" | "-ansi" | "-pipe" | "-pie" | "-no-pie" => {
            None
        }
        "-g1" | "-g2" | "-g3" | "-ggdb" | "-ggdb3" | "-gdwarf" | "-gdwarf-5" => Some("-g".into()),
        "-g0" => Some("--no-debug-info".into()),
        flag if flag.starts_with("-std=") => None,
        flag @ ("-static" | "-s" | "-rdynamic" | "-pthread") => {
            Some(format!("--for-linker={flag}").into())
        }
        // One list holds both -D and -U, since their order matters.
        flag if flag.starts_with("-U") => Some(format!("-D={flag}").into()),
        flag if flag.starts_with("-M") => Some(Dependencies::long_flag(flag).into()),
        flag if let Some(folder) =
            flag.strip_prefix("-isystem").or(flag.strip_prefix("-iquote")) =>
        {
            Some(format!("-I{folder}").into())
        }
        _ => Some(argument),
    }
}

impl Compile {
    pub fn options(&self) -> Result<Options> {
        let flags: Vec<String> = (self.level.iter().map(|level| format!("-O{level}")))
            .chain(self.switches.iter().map(|switch| format!("-f{switch}")))
            .chain(self.machine.iter().map(|option| format!("-m{option}")))
            .chain(self.regs.iter().map(|count| format!("--regs={count}")))
            .chain(self.include_folders.iter().map(|folder| format!("-I{folder}")))
            .chain(
                self.macros
                    .iter()
                    .map(|it| if it.starts_with("-U") { it.clone() } else { format!("-D{it}") }),
            )
            .collect();
        let mut options = Options::from_flags(flags.iter().map(String::as_str))?;
        options.c.read_file = Some(files::read_header);
        Ok(Options {
            no_warnings: self.no_warnings,
            debug_info: self.debug_info,
            record: self.remarks,
            verify: self.verify,
            ..options
        })
    }

    pub fn linker_flags(&self) -> Vec<String> {
        (self.warnings.iter().filter(|it| it.starts_with("l,")).map(|it| format!("-W{it}")))
            .chain(self.for_linker.iter().cloned())
            .chain(self.library_folders.iter().map(|folder| format!("-L{folder}")))
            .chain(self.libraries.iter().map(|library| format!("-l{library}")))
            .collect()
    }
}

pub fn language(name: &str) -> std::result::Result<Language, String> {
    let known: Vec<&str> = Language::ALL.iter().map(|language| language.extension()).collect();
    // gcc's name for it.
    let name = if name == "assembler" { Language::Assembly.extension() } else { name };
    Language::from_extension(name).ok_or(format!("the languages are: {}", known.join(", ")))
}

fn pass(name: &str) -> std::result::Result<PassId, String> {
    let known: Vec<&str> = PASSES.iter().map(|pass| pass.name).collect();
    PassId::from_name(name).ok_or(format!("the passes are: {}", known.join(", ")))
}

fn long_help() -> String {
    let rows = PASSES.iter().map(|pass| {
        format!("  {:<20}from -{}  {}\n", pass.name, pass.levels[0].name(), pass.summary)
    });
    format!("Passes:\n{}\n{EXAMPLES}", rows.collect::<String>())
}
