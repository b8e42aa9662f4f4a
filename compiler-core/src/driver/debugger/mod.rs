//! A run as the page drives it, on either engine: forwards, backwards, and a picture of each moment.
//!
//! A [`Command`] starts a search for some other moment, and [`Debugger::advance`] carries it on a
//! slice at a time, so that the page can show progress and stop it.
//!
//! | File | Job |
//! |---|---|
//! | `opening` | From a document to a run that is about to start |
//! | `subject` | The program and its engine; what differs between the two engines |
//! | `code_map` | Addresses, rows of the listing and source lines |
//! | `search`, `goal` | Finding the next or the last moment at which something holds |
//! | `moment` | What the page draws |
//! | `clue` | The way from a damaged frame back to the write that damaged it |

mod clue;
mod code_map;
mod goal;
mod moment;
mod opening;
mod search;
mod subject;

use std::collections::VecDeque;
use std::ops::Range;

pub use moment::{Focus, Moment, RunState};
pub use opening::{Opening, RunRequest};
use serde::{Deserialize, Serialize};

use self::code_map::CodeMap;
use self::goal::{Goal, Traps};
use self::search::{Arrival, Search};
use self::subject::Subject;
use super::Call;
use crate::explain::run::{Baseline, Place, Transcript};
use crate::explain::variables::Watch;
use crate::explain::{Listing, Switches};
use crate::runtime::{Engine, Status};

pub struct Debugger {
    subject: Subject,
    map: CodeMap,
    switches: Switches,
    call: Option<Call>,
    breakpoints: Breakpoints,
    search: Option<Search>,
    /// Why the last search ended where it did.
    arrival: Option<Arrival>,
    /// What the last [`Command::LastWrite`] asked about.
    sought_name: String,
    baseline: Baseline,
    watch: Watch,
    shown_memory: Range<u64>,
    transcript: Transcript,
    /// Handed over a piece at a time, whenever a read waits. None is the end of the input.
    input: VecDeque<Option<Vec<u8>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum Command {
    Move {
        stride: Stride,
        backwards: bool,
    },
    /// To the moment at which this many instructions have been executed.
    GoTo {
        step: u64,
    },
    /// To just before the last write to a place, up to the present or else up to `before`.
    LastWrite {
        place: Place,
        name: String,
        before: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub enum Stride {
    Instruction,
    /// As that, but a call and all that it does count as one.
    OverInstruction,
    Line,
    OverLine,
    /// Until the running function has returned, or back to its call.
    Out,
    /// As far as it goes.
    Breakpoint,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Breakpoints {
    pub lines: Vec<u32>,
    pub addresses: Vec<u64>,
    pub watches: Vec<Watchpoint>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Watchpoint {
    pub name: String,
    pub address: u64,
    pub size: u64,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct RunListing {
    pub listing: Listing,
    /// Of each row that is an instruction.
    pub addresses: Vec<Option<u64>>,
}

impl Debugger {
    fn new(subject: Subject, call: Option<Call>) -> Debugger {
        let switches = Switches::default();
        Debugger {
            map: CodeMap::new(&subject, &subject.listing(switches)),
            baseline: subject.baseline(),
            subject,
            switches,
            call,
            breakpoints: Breakpoints::default(),
            search: None,
            arrival: None,
            sought_name: String::new(),
            watch: Default::default(),
            shown_memory: 0..0,
            transcript: Transcript::default(),
            input: VecDeque::new(),
        }
    }

    /// The code that is being run. The rows of a [`Moment`] count in the listing last asked for.
    pub fn listing(&mut self, switches: Switches) -> RunListing {
        let listing = self.subject.listing(switches);
        (self.map, self.switches) = (CodeMap::new(&self.subject, &listing), switches);
        listing
    }

    /// They apply at once, also to a search that is under way.
    pub fn set_breakpoints(&mut self, breakpoints: Breakpoints) {
        self.breakpoints = breakpoints;
    }

    /// Takes the place of any earlier command. Changes are marked against the present.
    pub fn begin(&mut self, command: Command) {
        let memory = &self.engine().process().memory;
        self.baseline = self.subject.baseline().with_memory(memory, self.shown_memory.clone());
        self.arrival = None;
        let present = self.engine().executed();
        self.search = Some(match command {
            Command::GoTo { step } => Search::towards(step),
            Command::Move { stride: Stride::Instruction, backwards } => {
                Search::towards(if backwards { present.saturating_sub(1) } else { present + 1 })
            }
            Command::Move { stride, backwards: false } => {
                Search::forwards(Goal::of(stride, false, self.engine(), &self.map))
            }
            Command::Move { stride, backwards: true } => {
                let goal = Goal::of(stride, true, self.engine(), &self.map);
                Search::backwards(goal, present.saturating_sub(1))
            }
            Command::LastWrite { place, name, before } => {
                self.sought_name = name;
                self.search_for_write(place, before)
            }
        });
    }

    fn search_for_write(&self, place: Place, before: Option<u64>) -> Search {
        let present = self.engine().executed();
        let goal = self.subject.write_to(place);
        let latest = match goal {
            Goal::MemoryWrite(_) => Some(before.unwrap_or(present).min(present)),
            // An instruction that faults has written no register.
            _ => present
                .checked_sub(1 + u64::from(matches!(self.engine().status(), Status::Faulted(_)))),
        };
        Search::for_write(goal, latest, present)
    }

    /// Goes on with the command for about the time of `budget` instructions, and says whether there
    /// is more to do. One that waits for input can go on once that has been given.
    pub fn advance(&mut self, budget: u64) -> bool {
        let Some(mut search) = self.search.take() else { return false };
        let traps = self.traps();
        self.arrival = search.advance(self.subject.history(), &self.map, &traps, budget);
        if self.arrival.is_some() {
            return false;
        }
        self.search = Some(search);
        *self.engine().status() != Status::WaitingForInput || self.hand_over_input()
    }

    /// How much is done, from 0 to 1, of a command that goes through moments of no interest.
    pub fn progress(&self) -> Option<f64> {
        self.search.as_ref()?.progress(self.engine().executed())
    }

    /// Adds a piece of input, as bytes in hex. None is the end of the input.
    pub fn give_input(&mut self, hex: Option<&str>) -> Result<(), String> {
        self.input.push_back(hex.map(bytes_from_hex).transpose()?);
        Ok(())
    }

    /// The bytes that history holds.
    pub fn history_size(&mut self) -> usize {
        self.subject.history().size()
    }

    fn hand_over_input(&mut self) -> bool {
        let Some(piece) = self.input.pop_front() else { return false };
        self.transcript.record(self.subject.engine(), piece.as_deref());
        let input = self.subject.history().input_mut();
        match piece {
            Some(bytes) => input.provide(&bytes),
            None => input.close(),
        }
        true
    }

    fn traps(&self) -> Traps {
        let Breakpoints { lines, addresses, watches } = &self.breakpoints;
        let starts = lines.iter().flat_map(|&line| self.map.starts_of(line));
        let mut addresses: Vec<u64> = starts.chain(addresses.iter().copied()).collect();
        addresses.sort_unstable();
        let writes = watches.iter().map(|it| it.address..it.address.saturating_add(it.size));
        Traps { addresses, writes: writes.collect() }
    }

    fn engine(&self) -> &dyn Engine {
        self.subject.engine()
    }
}

/// Pairs of digits, in words that may each start with `0x` or `\x`.
fn bytes_from_hex(text: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    for word in text.replace("\\x", " ").split(|it: char| it.is_whitespace() || it == ',') {
        let digits = word.trim_start_matches("0x").chars().map(|digit| digit.to_digit(16));
        let digits: Option<Vec<u32>> = digits.collect();
        let Some((pairs, [])) = digits.as_deref().map(<[u32]>::as_chunks) else {
            return Err(format!("`{word}` is not pairs of hex digits"));
        };
        bytes.extend(pairs.iter().map(|[high, low]| (high * 16 + low) as u8));
    }
    Ok(bytes)
}
