//! A run in the emulator as the page drives it: forwards, backwards, and a picture of each moment.

use std::time::Duration;

use serde::Serialize;

use super::{Code, Options, Program};
use crate::abi::object::SectionKind;
use crate::emulator::Machine;
use crate::explain::{
    self, Baseline, Listing, Passage, Processor, StackFrame, StackReader, Switches, Transcript,
};
use crate::opt::PassId;
use crate::runtime::{Access, BadAccess, FaultKind, History, Launch, Status};
use crate::source::SourceMap;

pub struct Debugger {
    /// Its first unit is the user's file.
    program: Program,
    history: History<Machine>,
    baseline: Baseline,
    transcript: Transcript,
    vector_registers: Vec<usize>,
    allocated: bool,
    /// The text offset and the index of each instruction's row in the listing last made.
    rows: Vec<(u32, usize)>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Moment {
    pub state: RunState,
    pub executed: u64,
    /// The listing's row of the next instruction, or of the call that led out of the user's code.
    pub row: Option<usize>,
    pub line: Option<u32>,
    /// The library function that is running, if one is.
    pub inside: Option<String>,
    pub processor: Processor,
    pub stack: Vec<StackFrame>,
    pub console: Vec<Passage>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase", tag = "kind")]
pub enum RunState {
    Ready,
    Waiting,
    Exited { status: u8 },
    Faulted { status: u8, message: String },
}

/// The console keeps this many of the last bytes.
const OUTPUT_LIMIT: usize = 32 << 10;

impl Debugger {
    pub(super) fn new(
        sources: SourceMap,
        code: Code,
        options: &Options,
        start_time: Duration,
    ) -> Result<Debugger, String> {
        let vector_registers = explain::vector_registers_in(&code.assembly);
        let program = Program::link(vec![(sources, code)]).map_err(|error| error.to_string())?;
        let arguments = vec![b"main".to_vec()];
        let launch =
            Launch { arguments, start_time, output_limit: Some(OUTPUT_LIMIT), invocation: None };
        let machine =
            Machine::new(program.image.clone(), &launch).map_err(|error| error.to_string())?;
        Ok(Debugger {
            program,
            baseline: Baseline::of(&machine),
            history: History::new(machine.into()),
            transcript: Transcript::default(),
            vector_registers,
            allocated: options.passes().contains(PassId::Regalloc),
            rows: Vec::new(),
        })
    }

    /// The code that is being run. [`Moment::row`] counts in the listing last asked for.
    pub fn listing(&mut self, switches: Switches) -> Listing {
        let (sources, code) = &self.program.units[0];
        let listing = code.listing(sources, switches);
        let rows = listing.rows.iter().enumerate();
        self.rows = rows.filter_map(|(index, row)| Some((row.offset?, index))).collect();
        listing
    }

    /// Makes the present the moment against which changes are marked.
    pub fn mark(&mut self) {
        self.baseline = Baseline::of(self.history.engine());
    }

    /// Runs at most `budget` instructions, and says whether it could go on.
    pub fn advance(&mut self, budget: u64) -> bool {
        *self.history.run(budget) == Status::Running
    }

    pub fn step_back(&mut self) {
        self.history.go_to(self.history.engine().executed().saturating_sub(1), u64::MAX);
    }

    /// Answers a read that waits: with text, or else with the end of the input.
    pub fn give_input(&mut self, text: Option<&str>) {
        if *self.history.engine().status() != Status::WaitingForInput {
            return;
        }
        self.transcript.record(self.history.engine(), text);
        match text {
            Some(text) => self.history.input_mut().provide(text.as_bytes()),
            None => self.history.input_mut().close(),
        }
    }

    pub fn moment(&mut self) -> Moment {
        let machine = self.history.engine();
        let (status, executed) = (machine.status().clone(), machine.executed());
        // A wild `call` or `ret` has moved the stack but not `rip`. Just before it the two agree.
        let jumped_wild = matches!(&status, Status::Faulted(fault) if fault.library_function.is_none()
            && matches!(fault.kind, FaultKind::UndefinedSymbol(_)
                | FaultKind::BadAccess(BadAccess { access: Access::Execute, .. })));
        if !jumped_wild {
            return self.picture(&status, executed);
        }
        self.step_back();
        let moment = self.picture(&status, executed);
        self.advance(1);
        moment
    }

    fn picture(&self, status: &Status, executed: u64) -> Moment {
        let machine = self.history.engine();
        let is_over = matches!(status, Status::Exited(_));
        let address = self.address_in_user_code().filter(|_| !is_over);
        let site_at = |address| self.program.site_at(address);
        let (baseline, allocated) = (&self.baseline, self.allocated);
        let stack = StackReader { machine, baseline, site_at: &site_at, allocated }.frames();
        let is_outside = address.is_some_and(|address| address != machine.registers().rip);
        Moment {
            state: match status {
                Status::Running => RunState::Ready,
                Status::WaitingForInput => RunState::Waiting,
                &Status::Exited(status) => RunState::Exited { status },
                Status::Faulted(fault) => {
                    RunState::Faulted { status: fault.exit_status(), message: fault.to_string() }
                }
            },
            executed,
            row: address.and_then(|address| self.row_at(address)),
            line: address.and_then(|address| site_at(address)?.line),
            inside: stack.last().filter(|_| is_outside).map(|frame| frame.function.clone()),
            processor: Processor::new(machine, baseline, &self.vector_registers),
            stack,
            console: self.transcript.passages(machine),
        }
    }

    /// The next instruction, or else the innermost call in progress that the user's file made.
    fn address_in_user_code(&self) -> Option<u64> {
        let machine = self.history.engine();
        let calls = machine.frames().iter().rev().map(|frame| frame.return_address - 1);
        let mut addresses = std::iter::once(machine.registers().rip).chain(calls);
        addresses.find(|&address| self.user_offset(address).is_some())
    }

    fn user_offset(&self, address: u64) -> Option<u64> {
        let location = self.program.image.location_of(address)?;
        (location.object == 0 && location.section == SectionKind::Text).then_some(location.offset)
    }

    fn row_at(&self, address: u64) -> Option<usize> {
        let offset = self.user_offset(address)?;
        let after = self.rows.partition_point(|&(start, _)| u64::from(start) <= offset);
        Some(self.rows[after.checked_sub(1)?].1)
    }
}
