//! The list of a function's steps, and what each is called.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::code::Versions;
use crate::opt::{Level, PassId, PassSet};
use crate::trace::{History, Outcome, Remark, StepKind};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct StepEntry {
    /// Its name and which run of that name it is, as in `fold/3`.
    pub key: String,
    pub title: &'static str,
    /// The part of the compiler.
    pub part: &'static str,
    pub effect: Effect,
    /// The pass that it is, or that has a say in it.
    pub pass: Option<PassSwitch>,
    /// How many it leaves, if it changed the code.
    pub instructions: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "StepEffect"))]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    Changed,
    /// It changed nothing, and says why not.
    Refused,
    Unchanged,
    Off,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct PassSwitch {
    pub name: &'static str,
    pub title: &'static str,
    pub is_on: bool,
    /// The flag that switches it the other way.
    pub flag: String,
}

#[derive(Clone, Copy)]
pub enum Place {
    Tokens,
    Tree,
    /// Indexes the history's steps.
    Step(usize),
}

/// The step to show when there is no better.
pub const FIRST_KEY: &str = "tac/1";

pub fn name_in(key: &str) -> &str {
    key.split_once('/').map_or(key, |(name, _)| name)
}

pub fn list(
    versions: &Versions,
    remarks: &[Remark],
    level: Level,
    on: PassSet,
    has_syntax: bool,
) -> (Vec<Place>, Vec<StepEntry>) {
    let history = &versions.history;
    // A pass that the level does not have is not missed.
    let is_listed = |&index: &usize| match history.steps[index].kind {
        StepKind::SwitchedOff(name) => pass_named(name).pass().levels.contains(&level),
        _ => true,
    };
    let syntax = [Place::Tokens, Place::Tree].into_iter().filter(|_| has_syntax);
    let places: Vec<Place> =
        syntax.chain((0..history.steps.len()).filter(is_listed).map(Place::Step)).collect();
    let mut runs: FxHashMap<&str, u32> = FxHashMap::default();
    let entry = |&place: &Place| {
        let About { name, title, part, pass, .. } = about(place, history);
        let run = runs.entry(name).or_default();
        *run += 1;
        let (effect, instructions) = match place {
            Place::Step(index) if versions.has_changed(index) => {
                (Effect::Changed, Some(versions.size(index).instructions))
            }
            Place::Step(index) => match &history.steps[index] {
                step if matches!(step.kind, StepKind::SwitchedOff(_)) => (Effect::Off, None),
                step if step.remarks.is_empty() => (Effect::Unchanged, None),
                step if remarks[step.remarks.clone()]
                    .iter()
                    .all(|it| it.outcome == Outcome::Refused) =>
                {
                    (Effect::Refused, None)
                }
                // What it has decided shows in what is not there, as a frame pointer is not.
                _ => (Effect::Changed, Some(versions.size(versions.latest(index)).instructions)),
            },
            Place::Tokens | Place::Tree => (Effect::Changed, None),
        };
        let pass = pass.map(|id| {
            let (pass, is_on) = (id.pass(), on.contains(id));
            let flag = format!("-f{}{}", if is_on { "no-" } else { "" }, pass.name);
            PassSwitch { name: pass.name, title: pass.title, is_on, flag }
        });
        StepEntry { key: format!("{name}/{run}"), title, part, effect, pass, instructions }
    };
    let entries = places.iter().map(entry).collect();
    (places, entries)
}

pub struct About {
    name: &'static str,
    title: &'static str,
    part: &'static str,
    pass: Option<PassId>,
    pub summary: &'static str,
    pub elsewhere: Option<[&'static str; 2]>,
}

pub fn about(place: Place, history: &History) -> About {
    const FRONT: &str = "Front end";
    const BACK: &str = "Back end";
    let fixed = |part, name, title, summary| About {
        name,
        title,
        part,
        pass: None,
        summary,
        elsewhere: None,
    };
    let kind = match place {
        Place::Tokens => {
            let summary = "Cuts the whole file into words and symbols, after any preprocessing";
            return fixed(FRONT, "tokens", "tokens", summary);
        }
        Place::Tree => {
            let summary = "Finds how the tokens nest, and gives each expression its type";
            return fixed(FRONT, "tree", "syntax tree", summary);
        }
        Place::Step(index) => history.steps[index].kind,
    };
    match kind {
        StepKind::FrontEnd => fixed(
            FRONT,
            "tac",
            "three-address code",
            "Has one operation in each instruction, in blocks that only jumps connect",
        ),
        StepKind::Pass(name) | StepKind::SwitchedOff(name) => {
            let id = pass_named(name);
            let (pass, part) = (id.pass(), if id.works_on_ir() { "Optimizer" } else { BACK });
            let elsewhere = Some(pass.elsewhere);
            About { pass: Some(id), elsewhere, ..fixed(part, name, pass.title, pass.summary) }
        }
        StepKind::Selection => fixed(
            BACK,
            "select",
            "instruction selection",
            "Picks x86 instructions, with as many registers as there are values. A phi becomes a \
             move on each edge that leads to it",
        ),
        StepKind::StackSlots => About {
            pass: Some(PassId::Regalloc),
            ..fixed(
                BACK,
                "slots",
                "stack slots",
                "Without register allocation, each variable gets a slot on the stack, and \
                 temporaries take scratch registers",
            )
        },
        StepKind::EmptyBlocks => fixed(
            BACK,
            "empty-blocks",
            "empty blocks",
            "Drops each block that has nothing left in it but a jump",
        ),
        StepKind::Frame => About {
            pass: Some(PassId::OmitFramePointer),
            ..fixed(
                BACK,
                "frame",
                "stack frame",
                "Gives each slot its address, and adds the prologue and the epilogues",
            )
        },
        StepKind::Assembly => fixed(
            BACK,
            "assembly",
            "assembly",
            "Lays the blocks end to end, without the jumps that only go to the next one",
        ),
    }
}

fn pass_named(name: &str) -> PassId {
    PassId::from_name(name).expect("steps are named from the pass table")
}
