//! What a compilation can be asked for, and the `cc`-style flags that ask.

use crate::c::{self, MacroOption};
use crate::opt::{self, Level, PASSES, PassId, PassSet};
use crate::source::closest_name;
use crate::x86::{self, REGISTER_LIMITS, StackProtector, Syntax};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub level: Level,
    /// Passes switched on or off against the level's choice, in order.
    pub switches: Vec<(PassId, bool)>,
    /// Runs these passes on the IR, once each, in place of the level's schedule.
    pub only_passes: Option<Vec<PassId>>,
    pub register_limit: Option<u32>,
    pub no_red_zone: bool,
    pub stack_protector: StackProtector,
    /// `-g`: track where variables are. It never changes the code.
    pub debug_info: bool,
    pub avx2: bool,
    pub syntax: Syntax,
    pub verbose_asm: bool,
    pub no_warnings: bool,
    pub c: c::Options,
    /// The symbol of a function that is called from outside, and so must keep its code.
    pub called: Option<String>,
    /// Keep a trace of what was decided. It never changes the code.
    pub record: bool,
    /// Check the IR after each pass, and each allocation; panic if one is wrong.
    pub verify: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum FlagError {
    #[error("unknown option `{flag}`{}", suggestion.as_ref().map_or(String::new(), |it| format!("; did you mean `{it}`?")))]
    Unknown { flag: String, suggestion: Option<String> },
    #[error("--regs takes a number from {} to {}", REGISTER_LIMITS.start(), REGISTER_LIMITS.end())]
    RegisterLimit,
}

/// What `-f` may be followed by, with or without `no-`, to no effect: either toyc does that anyway,
/// or it is about something that toyc does not have.
const WITHOUT_EFFECT: &str = "PIC pic PIE pie common builtin plt ident asynchronous-unwind-tables unwind-tables \
    function-sections data-sections diagnostics-color color-diagnostics exceptions signed-char math-errno \
    stack-clash-protection cf-protection visibility message-length lto fast-math fp-contract max-errors \
    file-prefix-map debug-prefix-map semantic-interposition delete-null-pointer-checks";

impl Options {
    pub fn at(level: Level) -> Options {
        Options { level, ..Options::default() }
    }

    pub fn from_flags<'a>(flags: impl IntoIterator<Item = &'a str>) -> Result<Options, FlagError> {
        let mut options = Options::default();
        flags.into_iter().try_for_each(|flag| options.apply(flag))?;
        Ok(options)
    }

    /// Takes one of `-O…`, `-f…`, `-m…`, `-I…`, `-D…`, `-U…`, `-w` and `--regs=K`.
    pub fn apply(&mut self, flag: &str) -> Result<(), FlagError> {
        match flag {
            "-Ofast" | "-O4" => self.level = Level::O3,
            "-Oz" => self.level = Level::Os,
            "-masm=att" => self.syntax = Syntax::Att,
            "-masm=intel" => self.syntax = Syntax::Intel,
            "-mred-zone" | "-mno-red-zone" => self.no_red_zone = flag == "-mno-red-zone",
            "-w" => self.no_warnings = true,
            _ if let Some(folder) = flag.strip_prefix("-I") => {
                self.c.include_folders.push(folder.into())
            }
            _ if let Some(text) = flag.strip_prefix("-D") => {
                self.c.macros.push(MacroOption::Define(text.into()))
            }
            _ if let Some(name) = flag.strip_prefix("-U") => {
                self.c.macros.push(MacroOption::Undefine(name.into()))
            }
            "-mavx2" | "-mno-avx2" => self.avx2 = flag == "-mavx2",
            "-m64" | "-msse" | "-msse2" => {}
            _ if flag.starts_with("-march=") || flag.starts_with("-mtune=") => {}
            _ if let Some(level) = flag.strip_prefix('-').and_then(Level::from_name) => {
                self.level = level
            }
            _ if let Some(count) = flag.strip_prefix("--regs=") => {
                let count = count.parse().ok().filter(|count| REGISTER_LIMITS.contains(count));
                self.register_limit = Some(count.ok_or(FlagError::RegisterLimit)?);
            }
            _ if let Some(name) = flag.strip_prefix("-fno-") => self.switch(flag, name, false)?,
            _ if let Some(name) = flag.strip_prefix("-f") => self.switch(flag, name, true)?,
            _ => return Err(FlagError::Unknown { flag: flag.to_owned(), suggestion: None }),
        }
        Ok(())
    }

    fn switch(&mut self, flag: &str, name: &str, on: bool) -> Result<(), FlagError> {
        match name {
            "tree-vectorize" => self.switches.extend([(PassId::Vectorize, on), (PassId::Slp, on)]),
            "unroll-loops" => self.switches.push((PassId::PartialUnroll, on)),
            "optimize-sibling-calls" => self.switches.extend(
                [PassId::TailRecursion, PassId::Accumulator, PassId::TailCalls].map(|it| (it, on)),
            ),
            "inline-functions" => self.switches.push((PassId::Inline, on)),
            "verbose-asm" => self.verbose_asm = on,
            "wrapv" => self.c.wraps = on,
            "strict-overflow" => self.c.wraps = !on,
            "strict-aliasing" => self.c.no_strict_aliasing = !on,
            "stack-protector" if !on => self.stack_protector = StackProtector::None,
            "stack-protector" => self.stack_protector = StackProtector::Buffers,
            "stack-protector-strong" if on => self.stack_protector = StackProtector::Strong,
            "stack-protector-all" if on => self.stack_protector = StackProtector::All,
            _ if let Some(pass) = PassId::from_name(name) => self.switches.push((pass, on)),
            _ if WITHOUT_EFFECT.split(' ').any(|known| name.split('=').next() == Some(known)) => {}
            _ => {
                let similar = closest_name(name, PASSES.iter().map(|pass| pass.name));
                let suggestion = similar.map(|similar| flag.replace(name, similar));
                return Err(FlagError::Unknown { flag: flag.to_owned(), suggestion });
            }
        }
        Ok(())
    }

    /// The passes that are on.
    pub fn passes(&self) -> PassSet {
        let mut passes = PassSet::of_level(self.level);
        if let Some(only) = &self.only_passes {
            passes.switch(PassId::Ssa, false);
            only.iter().for_each(|&pass| passes.switch(pass, true));
        }
        self.switches.iter().for_each(|&(pass, on)| passes.switch(pass, on));
        passes
    }

    pub(super) fn optimizer(&self) -> opt::Settings {
        opt::Settings {
            level: self.level,
            passes: self.passes(),
            avx2: self.avx2,
            drops_functions: false,
            has_unsigned: false,
            verify: self.verify,
        }
    }

    pub(super) fn back_end(&self) -> x86::Settings {
        x86::Settings {
            optimizer: self.optimizer(),
            register_limit: self.register_limit,
            red_zone: !self.no_red_zone,
            stack_protector: self.stack_protector,
            tracks_variables: self.debug_info,
            record_syntax: self.syntax,
        }
    }
}
