//! The options of every command that compiles.

use std::path::{Path, PathBuf};

use clap::Args;
use toyc::driver::{Language, Options};

use super::language;
use crate::error::Result;
use crate::input;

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
        options.c.read_file = Some(input::read_header);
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

    /// Where the libraries of `-l` may be, among the folders of `-L`.
    pub fn library_paths(&self) -> Vec<PathBuf> {
        let names =
            self.libraries.iter().flat_map(|it| [format!("lib{it}.a"), format!("lib{it}.so")]);
        let places = |name| self.library_folders.iter().map(move |it| Path::new(it).join(&name));
        names.flat_map(places).collect()
    }
}
