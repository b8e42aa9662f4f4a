//! The autopsy: one program compiled in several ways, with an account of the differences.
//!
//! A [`Report`] holds only what was recorded or measured, sorted by importance. It is the JSON
//! form. `layout` arranges it as [`Block`]s, which `markdown`, `html` and the page each draw. All
//! prose marks code with backticks.
//!
//! `findings` writes the opening. For each function, `outline` finds the source, `code` and `homes`
//! read the machine code, `frame` describes -O0, and `changes` sums up the passes' `remarks`.

mod block;
mod changes;
mod code;
mod findings;
mod frame;
mod homes;
mod html;
mod layout;
mod markdown;
mod outline;
mod remarks;

use serde::Serialize;

pub use block::Block;

use crate::opt::{Level, PassSet};
use crate::runtime::Counts;
use crate::source::SourceMap;
use crate::trace::Remark;
use crate::x86::{Assembly, Encoded, Syntax};
use changes::Changes;
use code::{Bodies, Body};
use frame::FrameNotes;

/// One way of compiling the program, and what came of it.
pub struct Specimen {
    pub version: Version,
    /// None if there is no code, for the reason in [`Version::problem`].
    pub build: Option<Build>,
}

pub struct Build {
    pub sources: SourceMap,
    pub assembly: Assembly,
    pub encoded: Encoded,
    /// None for assembly that was handed to us.
    pub records: Option<Records>,
    /// The offset in the text section of each instruction that ran, in order, and how often it did.
    pub profile: Vec<(u64, u64)>,
}

pub struct Records {
    pub passes: PassSet,
    pub remarks: Vec<Remark>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub file: String,
    /// If so, no [`Point`] has its `why`.
    pub is_worksheet: bool,
    /// What was run in place of `main`.
    pub call: Option<String>,
    /// What matters most, first.
    pub findings: Vec<String>,
    /// How it was measured, and what could not be.
    pub notes: Vec<String>,
    pub versions: Vec<Version>,
    pub functions: Vec<FunctionReport>,
}

/// The whole program at one level of one compiler.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    /// Such as `-O2` or `gcc -O2`.
    pub label: String,
    pub level: Level,
    /// None for toyc.
    pub compiler: Option<String>,
    pub size: Option<Size>,
    pub run: Option<Run>,
    pub timing: Option<Timing>,
    /// Why it has no code, or could not be started.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Size {
    pub instructions: u64,
    pub bytes: u64,
}

/// A run in the emulator.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub ending: Ending,
    pub counts: Counts,
    /// The start of what it wrote to stdout.
    pub output: String,
    pub output_bytes: u64,
    /// Of all of that.
    #[serde(skip)]
    pub output_hash: u64,
    /// Whether it tried to read past the input that it was given.
    pub ran_out_of_input: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum Ending {
    Exited {
        status: u8,
    },
    /// Each line is a result or an array as the call left it.
    Returned {
        outcome: Vec<String>,
    },
    Faulted {
        status: u8,
        line: Option<u32>,
        message: String,
    },
    /// It reached the limit on instructions.
    Stopped,
}

/// Runs on the real processor.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timing {
    pub runs: usize,
    pub fastest_microseconds: u64,
    pub slowest_microseconds: u64,
    /// From `perf stat`, by their names there.
    pub counters: Vec<(String, u64)>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionReport {
    pub name: String,
    /// Each line with its number.
    pub source: Vec<(u32, String)>,
    /// One for each of [`Report::versions`].
    pub versions: Vec<FunctionVersion>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionVersion {
    /// None if the function has no code of its own.
    pub code: Option<Body>,
    /// For unoptimized code.
    pub frame: Option<FrameNotes>,
    /// Against the level before it.
    pub changes: Option<Changes>,
}

/// A fact, and the reason for it that a worksheet leaves out.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    pub subject: String,
    pub why: Option<String>,
    /// What it did to the code.
    pub change: Option<String>,
}

/// What a report is about, and how it is to look.
#[derive(Clone, Debug, Default)]
pub struct Brief {
    pub file: String,
    pub call: Option<String>,
    pub syntax: Syntax,
    pub is_worksheet: bool,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ReportFormat"))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Markdown
    Md,
    /// One page that needs no other file
    Html,
    /// The facts, for a program to read
    Json,
}

impl Report {
    /// toyc's own specimens come first, from the lowest level up.
    pub fn new(specimens: &[Specimen], brief: &Brief) -> Report {
        let bodies: Vec<Bodies> = specimens.iter().map(|it| Bodies::of(it, brief.syntax)).collect();
        let with_size = |(specimen, bodies): (&Specimen, &Bodies)| Version {
            size: specimen.build.as_ref().map(|_| bodies.size()),
            ..specimen.version.clone()
        };
        let versions: Vec<Version> = specimens.iter().zip(&bodies).map(with_size).collect();
        let remarks: Vec<_> = specimens.iter().map(changes::by_function).collect();
        let report_on = |outline: outline::Outline| {
            let stage = |index: usize| changes::Stage {
                specimen: &specimens[index],
                body: bodies[index].get(&outline.symbol),
                remarks: remarks[index].get(outline.name.as_str()).map_or(&[][..], Vec::as_slice),
            };
            let version = |index: usize| FunctionVersion {
                code: stage(index).body.cloned(),
                frame: FrameNotes::of(&stage(index), brief),
                changes: Changes::of(&stage(index), index.checked_sub(1).map(stage), brief),
            };
            let versions = (0..specimens.len()).map(version).collect();
            FunctionReport { name: outline.name.clone(), source: outline.source.clone(), versions }
        };
        let functions: Vec<_> = outline::outlines(specimens).into_iter().map(report_on).collect();
        Report {
            file: brief.file.clone(),
            is_worksheet: brief.is_worksheet,
            call: brief.call.clone(),
            findings: findings::findings(&versions, &functions),
            notes: findings::notes(&versions).chain(brief.notes.iter().cloned()).collect(),
            versions,
            functions,
        }
    }

    pub fn text(&self, format: Format) -> String {
        match format {
            Format::Md => markdown::text(&self.blocks()),
            Format::Html => html::page(&self.blocks()),
            Format::Json => serde_json::to_string_pretty(self).unwrap_or_default() + "\n",
        }
    }
}

impl Brief {
    fn point(&self, subject: String, why: impl Into<String>) -> Point {
        Point { subject, why: (!self.is_worksheet).then(|| why.into()), change: None }
    }
}

/// The user's text as code within prose. A backtick would end that, so it gives way to its twin.
pub fn quoted(text: &str) -> String {
    const MOST_CHARACTERS: usize = 160;
    let mut characters = text.trim().chars().map(|it| if it == '`' { 'ˋ' } else { it });
    let start: String = characters.by_ref().take(MOST_CHARACTERS).collect();
    format!("`{start}{}`", if characters.next().is_some() { "…" } else { "" })
}

/// The pieces of prose, each with whether it is code.
fn pieces(prose: &str) -> impl Iterator<Item = (&str, bool)> {
    prose.split('`').zip([false, true].into_iter().cycle()).filter(|(piece, _)| !piece.is_empty())
}
