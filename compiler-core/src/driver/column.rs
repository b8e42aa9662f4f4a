//! One way of compiling and showing the page's document, and the flags that it can be given.

use serde::{Deserialize, Serialize};

use super::{Author, FlagError, Options};
use crate::explain::Switches;
use crate::opt::{Level, PASSES};
use crate::x86::{REGISTER_LIMITS, StackProtector};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Column {
    pub level: Level,
    /// As on the command line, such as `-fno-licm --regs=3`.
    pub flags: String,
    pub target: Target,
    pub switches: Switches,
    /// The functions to show. With none of them there, all are shown.
    pub functions: Vec<String>,
    /// Show how it differs from the column to its left.
    pub diff: bool,
    pub author: Author,
    /// The code, where its author is not toyc.
    pub assembly: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    X86,
    Bytecode,
    Llvm,
}

/// What a column's flags have switched on and off.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct FlagSheet {
    /// What is wrong with the flags. The rest then describes the level alone.
    pub error: Option<String>,
    pub passes: Vec<Toggle>,
    pub options: Vec<Toggle>,
    pub registers: Option<u32>,
    pub register_choices: Vec<u32>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Toggle {
    pub title: &'static str,
    pub summary: &'static str,
    pub is_on: bool,
    /// The flag that switches it the other way.
    pub flag: String,
}

/// An option that is no pass.
struct Choice {
    /// The flag that switches it on. With `no-` it switches it off.
    flag: &'static str,
    title: &'static str,
    summary: &'static str,
    is_on: fn(&Options) -> bool,
}

const CHOICES: &[Choice] = &[
    Choice {
        flag: "-mavx2",
        title: "AVX2",
        summary: "Vectors may have 256 bits",
        is_on: |options| options.avx2,
    },
    Choice {
        flag: "-mred-zone",
        title: "red zone",
        summary: "A function that calls none may use the 128 bytes below rsp",
        is_on: |options| !options.no_red_zone,
    },
    Choice {
        flag: "-fstack-protector",
        title: "stack protector",
        summary: "A canary below the return address catches a buffer that overflows",
        is_on: |options| options.stack_protector != StackProtector::None,
    },
    Choice {
        flag: "-fwrapv",
        title: "signed overflow wraps",
        summary: "In C, signed overflow is defined, so the optimizer cannot rule it out",
        is_on: |options| options.c.wraps,
    },
    Choice {
        flag: "-fstrict-aliasing",
        title: "strict aliasing",
        summary: "In C, pointers to different types are taken to point at different objects",
        is_on: |options| !options.c.no_strict_aliasing,
    },
];

impl Column {
    pub fn at(level: Level) -> Column {
        Column { level, ..Column::default() }
    }

    /// Without what only changes how the code is shown. The syntax stays, as records are written in it.
    pub(super) fn recipe(&self) -> Column {
        let switches = Switches { intel: self.switches.intel, ..Switches::default() };
        Column { switches, functions: Vec::new(), diff: false, ..self.clone() }
    }

    pub fn options(&self) -> Result<Options, FlagError> {
        let is_for_others = |flag: &&str| flag.starts_with("-W") || flag.starts_with("-std=");
        let flags = if self.author == Author::Toyc { &self.flags } else { "" };
        let flags = flags.split_whitespace().filter(|flag| !is_for_others(flag));
        let (level, syntax) = (self.level, self.switches.syntax());
        Ok(Options { level, syntax, ..Options::from_flags(flags)? })
    }

    /// Adds flags, each in place of those about the same thing. One that asks for what holds anyway
    /// is left out, and a level or a syntax goes to its own field. `--regs=` lifts the limit.
    pub fn with_flags(mut self, flags: &str) -> Column {
        flags.split_whitespace().for_each(|flag| self.add_flag(flag));
        self
    }

    fn add_flag(&mut self, flag: &str) {
        match Options::from_flags([flag]) {
            Ok(options) if flag.starts_with("-O") => self.level = options.level,
            Ok(_) if flag.starts_with("-masm=") => self.switches.intel = flag == "-masm=intel",
            _ => {
                let others =
                    self.flags.split_whitespace().filter(|it| subject(it) != subject(flag));
                self.flags = others.collect::<Vec<_>>().join(" ");
                let FlagSheet { passes, options, error, .. } = self.flag_sheet();
                let undoes = |it: &Toggle| it.flag != flag && subject(&it.flag) == subject(flag);
                let holds = error.is_none() && passes.iter().chain(&options).any(undoes);
                if !holds && flag != "--regs=" {
                    self.flags = format!("{} {flag}", self.flags).trim_start().to_owned();
                }
            }
        }
    }

    pub fn flag_sheet(&self) -> FlagSheet {
        let (options, error) = match self.options() {
            Ok(options) => (options, None),
            Err(error) => (Options::at(self.level), Some(error.to_string())),
        };
        let toggle = |flag: &str, title, summary, is_on| {
            let (family, name) = flag.split_at("-f".len());
            let flag = if is_on { format!("{family}no-{name}") } else { flag.to_owned() };
            Toggle { title, summary, is_on, flag }
        };
        let on = options.passes();
        let passes = PASSES.iter().map(|pass| {
            toggle(&format!("-f{}", pass.name), pass.title, pass.summary, on.contains(pass.id))
        });
        let choices =
            CHOICES.iter().map(|it| toggle(it.flag, it.title, it.summary, (it.is_on)(&options)));
        FlagSheet {
            error,
            passes: passes.collect(),
            options: choices.collect(),
            registers: options.register_limit,
            register_choices: REGISTER_LIMITS.collect(),
        }
    }
}

/// What a flag is about: itself without `no-` and without a value.
fn subject(flag: &str) -> String {
    let name = flag.split_once('=').map_or(flag, |(name, _)| name);
    name.replacen("-fno-", "-f", 1).replacen("-mno-", "-m", 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_replace_their_opposites_and_leave_nothing_idle() {
        let flags = |added| Column::at(Level::O2).with_flags(added).flags;
        assert_eq!(flags("-fno-licm -mavx2"), "-fno-licm -mavx2");
        assert_eq!(flags("-fno-licm -mavx2 -flicm -mno-avx2"), "");
        assert_eq!(flags("--regs=3 -DN=1 --regs=5 -DM"), "-DN=1 --regs=5 -DM");
        assert_eq!(flags("--regs=3 --regs="), "");
        assert_eq!(flags("-fno-ssa -flicm"), "-fno-ssa -flicm");
    }

    #[test]
    fn a_level_and_a_syntax_go_to_their_fields() {
        let column = Column::default().with_flags("-O3 -masm=intel -Wall");
        assert_eq!((column.level, column.switches.intel), (Level::O3, true));
        assert_eq!(column.options().unwrap().level, Level::O3);
    }

    #[test]
    fn every_toggle_flips_its_own_state() {
        for column in Level::ALL.map(Column::at) {
            let toggles = |column: &Column| {
                let sheet = column.flag_sheet();
                assert_eq!(sheet.error, None);
                [sheet.passes, sheet.options].concat()
            };
            for (index, toggle) in toggles(&column).iter().enumerate() {
                let flipped = toggles(&column.clone().with_flags(&toggle.flag));
                assert_ne!(flipped[index].is_on, toggle.is_on, "{}", toggle.flag);
            }
        }
    }

    #[test]
    fn a_bad_flag_gives_a_message() {
        let error = Column::default().with_flags("-fno-lcim").flag_sheet().error.unwrap();
        assert!(error.contains("did you mean `-fno-licm`"), "{error}");
    }
}
