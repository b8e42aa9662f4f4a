//! The command line, which follows `cc`'s. Each command declares its own arguments.

mod cc;
mod compile;

use std::path::Path;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, CommandFactory, Parser, Subcommand};
pub use compile::Compile;
use toyc::driver::Language;
use toyc::opt::{Level, PASSES, PassId};
use toyc::source::closest_name;

use crate::{autopsy, build, error, golden, run, share};

const EXAMPLES: &str = "\
Examples:
  toyc -O2 prog.c -o prog                 Compile, and link with gcc
  toyc run prog.toy                       Run in the emulator
  toyc -O1 -S -o - -fverbose-asm prog.c   Print annotated assembly
  toyc -O2 -c --remarks prog.c            Say what each pass did, and why
  toyc autopsy prog.c -o report.html      Account for what each level changes";

/// An optimizing compiler that shows its work.
#[derive(Parser)]
#[command(name = "toyc", version, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, args_override_self = true)]
#[command(after_help = EXAMPLES, after_long_help = long_help())]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub build: build::Build,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a program in the emulator
    Run(run::Run),
    /// Run just the given passes, and print the IR
    Opt(build::Opt),
    /// Compile at several levels, and account for the differences
    Autopsy(autopsy::Arguments),
    /// Run a folder of programs against their expected output
    Test(golden::Test),
    /// Print a link that opens a file in the playground
    Share(share::Share),
    /// Print a script that completes toyc's arguments in a shell
    #[command(
        after_help = "Examples:\n  toyc completions bash > toyc.bash  Then source it from .bashrc"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Arguments {
    /// Exits after help, or if they make no sense.
    pub fn read() -> Arguments {
        let mut command = Arguments::command();
        let takes_value = |flag: &str| {
            let commands = [&command].into_iter().chain(command.get_subcommands());
            let options = commands.flat_map(clap::Command::get_arguments);
            options.filter(|it| it.get_action().takes_values()).any(|it| is_spelled(it, flag))
        };
        let arguments = cc::respell(std::env::args_os(), takes_value);
        Arguments::try_parse_from(&arguments).unwrap_or_else(|error| {
            // clap takes `-shared` for `-s -h -a`, and names only the first of those.
            let letter = error.get(ContextKind::InvalidArg).map(ToString::to_string);
            let letter =
                letter.filter(|it| error.kind() == ErrorKind::UnknownArgument && it.len() == 2);
            let mut words = arguments.iter().filter_map(|it| it.to_str());
            match letter.and_then(|letter| words.find(|word| word.starts_with(&letter))) {
                Some(flag) => {
                    command.error(error.kind(), format!("unknown option `{flag}`")).exit()
                }
                None => error.exit(),
            }
        })
    }
}

fn is_spelled(option: &Arg, flag: &str) -> bool {
    match flag.strip_prefix("--") {
        Some(long) => option.get_long() == Some(long),
        None => flag
            .strip_prefix('-')
            .is_some_and(|it| it.len() == 1 && it.chars().next() == option.get_short()),
    }
}

/// Fails if what was taken for a file is rather a command, misplaced or misspelled.
pub fn check_for_command(file: &Path) -> error::Result<()> {
    let Some(word) = file.to_str().filter(|it| !it.contains('.') && !file.exists()) else {
        return Ok(());
    };
    let command = Arguments::command();
    let names = || command.get_subcommands().map(clap::Command::get_name);
    match closest_name(word, names()) {
        _ if names().any(|name| name == word) => {
            error::fail(format!("a command goes before the options, as in `toyc {word} -O2 FILE`"))
        }
        Some(name) => {
            error::fail(format!("there is no file or command `{word}`; did you mean `{name}`?"))
        }
        None => Ok(()),
    }
}

pub fn language(name: &str) -> Result<Language, String> {
    let known: Vec<&str> = Language::ALL.iter().map(|language| language.extension()).collect();
    // gcc's name for it.
    let name = if name == "assembler" { Language::Assembly.extension() } else { name };
    Language::from_extension(name).ok_or(format!("the languages are: {}", known.join(", ")))
}

pub fn level(name: &str) -> Result<Level, String> {
    let known = Level::ALL.map(Level::name).join(", ");
    Level::from_name(name.trim_start_matches('-')).ok_or(format!("the levels are: {known}"))
}

pub fn pass(name: &str) -> Result<PassId, String> {
    let known: Vec<&str> = PASSES.iter().map(|pass| pass.name).collect();
    PassId::from_name(name).ok_or(format!("the passes are: {}", known.join(", ")))
}

fn long_help() -> String {
    let rows = PASSES.iter().map(|pass| {
        format!("  {:<20}from -{}  {}\n", pass.name, pass.levels[0].name(), pass.summary)
    });
    format!("Passes:\n{}\n{EXAMPLES}", rows.collect::<String>())
}
