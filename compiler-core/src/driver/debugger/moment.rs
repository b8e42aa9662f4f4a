//! What the page draws of one moment.

use serde::{Deserialize, Serialize};

use super::Debugger;
use super::clue::Clue;
use super::search::Arrival;
use super::subject::{Emulated, Subject};
use crate::driver::CallOutcome;
use crate::explain::run::{
    CloseUp, Format, MemoryRow, Painter, Passage, Place, Processor, StackFrame, StackReader,
};
use crate::explain::variables::{VariablesView, Watch};
use crate::explain::{Explanation, WorkedOut, Written, work_out};
use crate::ir::Lane;
use crate::runtime::{Access, BadAccess, Counts, FaultKind, Status};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    pub state: RunState,
    pub executed: u64,
    /// The latest moment that the run has been at.
    pub furthest: u64,
    /// The listing's row of the next instruction, or of the call that led out of the user's code.
    pub row: Option<usize>,
    pub line: Option<u32>,
    /// The library function that is running, if one is.
    pub inside: Option<String>,
    /// Why the last command ended here, if that is worth saying.
    pub reason: Option<String>,
    pub clue: Option<Clue>,
    /// The next instruction, with its live values.
    pub next: Option<WorkedOut>,
    /// None on the stack machine.
    pub processor: Option<Processor>,
    pub stack: Vec<StackFrame>,
    /// None on the stack machine and for assembly, which have no records of variables.
    pub variables: Option<VariablesView>,
    pub memory: Vec<MemoryRow>,
    pub close_up: Option<CloseUp>,
    pub console: Vec<Passage>,
    pub counts: Counts,
    /// Each row that has been executed, and how often.
    pub row_counts: Vec<(usize, u64)>,
    /// The rows at which the breakpoints stop.
    pub breakpoint_rows: Vec<usize>,
    /// The lines that have a breakpoint but no code.
    pub idle_lines: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum RunState {
    Ready,
    Waiting,
    Exited { status: u8 },
    Returned { outcome: CallOutcome },
    Faulted { status: u8, message: String },
}

/// What the reader has chosen to look at, and how.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Focus {
    pub format: Format,
    pub lane: Option<Lane>,
    pub selected: Option<Place>,
    /// An address, a symbol or a register. Empty for the top of the stack.
    pub memory: String,
    /// The rows of the variables that are unfolded, with true, or folded.
    pub folds: Vec<(String, bool)>,
}

/// Of a longer result or array, the page gets the start.
const LONGEST_OUTCOME: usize = 4000;

impl Debugger {
    /// A moment that is only passed through leaves out what takes time to find.
    pub fn moment(&mut self, focus: &Focus, is_passing: bool) -> Moment {
        let (state, executed) = (self.state(), self.engine().executed());
        let (counts, row_counts) = (self.engine().counts(), self.row_counts());
        // A wild `call` or `ret` has moved the stack but not `rip`. Just before it the two agree.
        let jumped_wild = matches!(self.engine().status(), Status::Faulted(fault)
            if fault.library_function.is_none() && matches!(fault.kind, FaultKind::UndefinedSymbol(_)
                | FaultKind::BadAccess(BadAccess { access: Access::Execute, .. })));
        self.subject.history().go_to(executed - u64::from(jumped_wild), u64::MAX);

        let is_over = matches!(state, RunState::Exited { .. } | RunState::Returned { .. });
        let spot = self.map.present(self.engine()).filter(|_| !is_over);
        let is_idle = |&line: &u32| self.map.starts_of(line).next().is_none();
        let rows = self.traps().addresses.into_iter().filter_map(|address| self.map.at(address));
        let mut moment = Moment {
            state,
            executed,
            row: spot.map(|spot| spot.row),
            line: spot.and_then(|spot| spot.line),
            inside: self.outside_function().filter(|_| !is_over),
            reason: self.reason(),
            clue: None,
            next: None,
            processor: None,
            stack: Vec::new(),
            variables: None,
            memory: Vec::new(),
            close_up: None,
            console: self.transcript.passages(self.engine()),
            counts,
            row_counts,
            breakpoint_rows: rows.map(|spot| spot.row).collect(),
            idle_lines: self.breakpoints.lines.iter().copied().filter(is_idle).collect(),
            furthest: self.subject.history().furthest(),
        };
        self.paint(&mut moment, focus);
        if !is_passing {
            moment.next = self.next_instruction().filter(|_| moment.state == RunState::Ready);
            moment.clue = self.clue(&moment.stack);
        }
        self.subject.history().go_to(executed, u64::MAX);
        moment
    }

    fn state(&self) -> RunState {
        let outcome = self.call.as_ref().and_then(|call| call.outcome(self.engine().process()));
        match self.engine().status() {
            _ if let Some(mut outcome) = outcome => {
                let arrays = outcome.arrays.iter_mut().map(|(_, contents)| contents);
                for text in
                    arrays.chain(&mut outcome.result).filter(|it| it.len() > LONGEST_OUTCOME)
                {
                    text.replace_range(text.floor_char_boundary(LONGEST_OUTCOME).., "…");
                }
                RunState::Returned { outcome }
            }
            Status::Running => RunState::Ready,
            Status::WaitingForInput => RunState::Waiting,
            &Status::Exited(status) => RunState::Exited { status },
            Status::Faulted(fault) => {
                RunState::Faulted { status: fault.exit_status(), message: fault.to_string() }
            }
        }
    }

    fn next_instruction(&mut self) -> Option<WorkedOut> {
        let (address, syntax) = (self.engine().address(), self.switches.syntax());
        match &mut self.subject {
            Subject::Emulated(emulated) => {
                let Emulated { program, history, .. } = &mut **emulated;
                let Some(location) = program.image.location_of(address) else {
                    let summary = "A function of the library runs in one step.".to_owned();
                    return Some(WorkedOut { summary, steps: Vec::new(), taken: None });
                };
                let is_whole = self.map.at(address).is_none_or(|spot| spot.address == address);
                let written = match program.instruction_at(address).filter(|_| is_whole) {
                    Some((_, it)) => {
                        Written::of(&program.units[location.object].1.assembly, it, syntax)
                    }
                    None => Written::unknown(syntax),
                };
                work_out(history.engine_mut(), &written)
            }
            Subject::Stack(history, _) => {
                let text = history.engine().program.text_at(address)?;
                let summary = Explanation::of_bytecode(text.split(' ').next()?)?.summary;
                let call = history.engine().innermost()?;
                let popped = call.operands[call.operands.len() - call.popped()..].iter();
                let popped: Vec<String> = popped
                    .map(
                        |&it| {
                            if it > u32::MAX.into() { format!("{it:#x}") } else { it.to_string() }
                        },
                    )
                    .collect();
                let step = (!popped.is_empty()).then(|| format!("It pops `{}`", popped.join(", ")));
                Some(WorkedOut { summary, steps: step.into_iter().collect(), taken: None })
            }
        }
    }

    fn row_counts(&self) -> Vec<(usize, u64)> {
        let counts = self.engine().execution_counts().into_iter();
        let row_of = |address| self.map.at(address).filter(|spot| spot.address == address);
        counts.filter_map(|(address, times)| Some((row_of(address)?.row, times))).collect()
    }

    /// The function that is running, if it is not the user's.
    pub(super) fn outside_function(&self) -> Option<String> {
        let (image, address) = (&self.engine().process().image, self.engine().address());
        let library = image.library_function_at(address).map(|function| function.name);
        let name = library.or_else(|| Some(&image.symbol_at(address)?.name))?;
        self.map.at(address).is_none().then(|| name.to_owned())
    }

    fn reason(&self) -> Option<String> {
        let name = &self.sought_name;
        Some(match self.arrival? {
            Arrival::Plain => return None,
            Arrival::Breakpoint => "At a breakpoint.".to_owned(),
            Arrival::Watchpoint(address) => {
                let watch = self.breakpoints.watches.iter().find(|it| it.address == address)?;
                format!("The last step wrote to `{}`, which is watched.", watch.name)
            }
            Arrival::Write => {
                let (writer, _) = self.writer()?;
                format!("The last write to {name} is the next step: {writer}.")
            }
            Arrival::NeverWritten => format!("Nothing has written to {name} in this run."),
        })
    }

    fn paint(&mut self, moment: &mut Moment, focus: &Focus) {
        let process = self.subject.engine().process();
        let painter = Painter { process, baseline: &self.baseline, format: focus.format };
        let mut registers = None;
        match &self.subject {
            Subject::Emulated(emulated) => {
                registers = Some(emulated.history.engine().registers());
                emulated.paint(&painter, &mut self.watch, moment, focus);
            }
            Subject::Stack(history, _) if moment.row.is_some() => {
                moment.stack = painter.calls(history.engine(), &|it| self.map.line_at(it));
            }
            Subject::Stack(..) => {}
        }
        moment.close_up = focus.selected.map(|place| match (&self.subject, place) {
            (Subject::Stack(history, _), Place::Local { call, index }) => {
                painter.close_up_of_local(history.engine(), call, index)
            }
            _ => painter.close_up(place, registers.as_ref()),
        });
        let shown = painter
            .find_memory(&focus.memory, registers.as_ref(), self.subject.stack_top())
            .unwrap_or_default();
        moment.memory = painter.memory_rows(shown.clone());
        self.shown_memory = shown;
    }
}

impl Emulated {
    fn paint(&self, painter: &Painter, watch: &mut Watch, moment: &mut Moment, focus: &Focus) {
        let machine = self.history.engine();
        let (registers, inspector) = (machine.registers(), self.program.inspect(machine));
        let in_general = |number| inspector.register_names(number);
        let in_vector = |number| inspector.register_names(registers.general.len() + number);
        let vectors = painter.vectors(&registers, &self.vector_uses, focus.lane, &in_vector);
        moment.processor = Some(painter.processor(&registers, vectors, &in_general));
        let has_records = self.program.units[0].1.assembly.tracks_variables;
        moment.variables = has_records.then(|| watch.view(&inspector, &focus.folds));
        let site_at = |address| self.program.site_at(address);
        let spilled = |address| inspector.slot_names(address);
        let spilled_at = self.is_allocated.then_some(&spilled as _);
        moment.stack = StackReader { machine, painter, site_at: &site_at, spilled_at }.frames();
    }
}
