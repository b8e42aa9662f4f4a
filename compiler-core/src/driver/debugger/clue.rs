//! The way from a damaged frame back to the write that damaged it.

use serde::Serialize;

use super::goal::Traps;
use super::search::Arrival;
use super::subject::Subject;
use super::{Command, Debugger};
use crate::explain::run::{Place, Role, StackFrame};
use crate::runtime::Status;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Clue {
    pub text: String,
    /// It goes to the write.
    pub command: Command,
    /// The listing's row of the write, or of the call that made it, if that was recent.
    pub row: Option<usize>,
}

/// A write that takes longer to find is looked for only when the user asks.
const SLICES: usize = 24;
const SLICE_EFFORT: u64 = 100_000;

impl Debugger {
    pub(super) fn clue(&mut self, stack: &[StackFrame]) -> Option<Clue> {
        let Subject::Emulated(emulated) = &self.subject else { return None };
        let machine = emulated.history.engine();
        let slots = stack.iter().flat_map(|frame| frame.slots.iter().map(move |it| (frame, it)));
        let (name, address, before) = match slots.rev().find(|(_, slot)| slot.is_overwritten) {
            Some((frame, slot)) => {
                let what = if slot.role == Role::Canary { "canary" } else { "return address" };
                (format!("the {what} of `{}`", frame.function), slot.address?, None)
            }
            None => {
                let diversion = machine.diversion()?;
                let function = &emulated.program.site_at(diversion.address)?.function.name;
                let name = format!("the return address of `{function}`");
                (name, diversion.slot, Some(diversion.executed))
            }
        };
        let place = Place::Memory { address, size: 8 };
        let (writer, row) = self.recent_writer(place, before).unzip();
        let by = writer.map_or(String::new(), |writer| format!(" by {writer}"));
        let after = if before.is_some() { ", and `ret` went where it then pointed" } else { "" };
        let text = format!("T{} was overwritten{by}{after}.", &name[1..]);
        Some(Clue { text, command: Command::LastWrite { place, name, before }, row })
    }

    /// Looks for the write for a short while, and comes back to the present.
    fn recent_writer(&mut self, place: Place, before: Option<u64>) -> Option<(String, usize)> {
        let present = self.engine().executed();
        let was_waiting = *self.engine().status() == Status::WaitingForInput;
        if present - before.unwrap_or(present) > SLICE_EFFORT {
            return None;
        }
        let mut search = self.search_for_write(place, before);
        let (history, traps) = (self.subject.history(), Traps::default());
        let arrival =
            (0..SLICES).find_map(|_| search.advance(history, &self.map, &traps, SLICE_EFFORT));
        let writer = self.writer().filter(|_| arrival == Some(Arrival::Write));
        let history = self.subject.history();
        history.go_to(present, u64::MAX);
        history.run(was_waiting.into());
        writer
    }

    /// The next instruction as the subject of a sentence, and its row.
    pub(super) fn writer(&self) -> Option<(String, usize)> {
        let engine = self.engine();
        let spot = self.map.present(engine)?;
        let on_line = spot.line.map_or(String::new(), |line| format!(" on line {line}"));
        let writer = match self.outside_function() {
            Some(function) => format!("the call of `{function}`{on_line}"),
            None => format!("the instruction at {:#x}{on_line}", spot.address),
        };
        Some((writer, spot.row))
    }
}
