//! Gathers what an autopsy is written from: it compiles the program at each level, and runs it.

use std::hash::{DefaultHasher, Hasher};

use serde::{Deserialize, Serialize};

use super::{Call, Code, Compilation, Document, Language, Options, Program, SLICE, Source};
use crate::emulator::Machine;
use crate::explain::autopsy::{
    Block, Brief, Build, Ending, Format, Records, Report, Run, Specimen, Version, quoted,
};
use crate::explain::source_line;
use crate::opt::Level;
use crate::runtime::{Engine, Launch, StartError, Status, Stream};

pub struct Autopsy {
    pub specimens: Vec<Specimen>,
    pub brief: Brief,
    call: Option<Call>,
    input: Vec<u8>,
    limit: u64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ReportRequest"))]
pub struct Request {
    pub levels: Vec<Level>,
    /// What to run in place of `main`, unless it is empty.
    pub call: String,
    pub worksheet: bool,
}

/// The start of the output that a report keeps.
const KEPT_OUTPUT_BYTES: usize = 2000;

impl Autopsy {
    /// Each run gets `input`, and is stopped after about `limit` instructions. The error is a
    /// message for the user.
    pub fn new(
        source: Source,
        options: &Options,
        request: &Request,
        input: &[u8],
        limit: u64,
    ) -> Result<Autopsy, String> {
        let text = Some(request.call.trim()).filter(|text| !text.is_empty());
        let call =
            text.map(|text| Call::new(text, &super::prototypes(source, options))).transpose()?;
        let brief = Brief {
            file: source.name.to_owned(),
            call: text.map(str::to_owned),
            syntax: options.syntax,
            is_worksheet: request.worksheet,
            notes: Vec::new(),
        };
        let called = call.as_ref().map(|call| call.function().to_owned());
        let mut autopsy =
            Autopsy { specimens: Vec::new(), brief, call, input: input.to_vec(), limit };
        let mut levels: Vec<Level> =
            Level::ALL.into_iter().filter(|it| request.levels.contains(it)).collect();
        if levels.is_empty() || source.language == Language::Assembly {
            levels = vec![Level::O0];
        }
        for level in levels {
            let options = Options {
                level,
                record: true,
                debug_info: true,
                called: called.clone(),
                ..options.clone()
            };
            let mut compilation = super::compile(source, &options);
            if compilation.product.is_none() {
                return Err(first_error(&compilation));
            }
            let remarks = std::mem::take(&mut compilation.trace.remarks);
            let (label, records) = match source.language {
                Language::Assembly => ("assembly".to_owned(), None),
                _ => (
                    format!("-{}", level.name()),
                    Some(Records { passes: options.passes(), remarks }),
                ),
            };
            autopsy.add(Version { label, level, ..Version::default() }, compilation, records);
        }
        if autopsy
            .specimens
            .iter()
            .all(|it| it.version.run.is_none() && it.version.problem.is_none())
        {
            let note = "Nothing was run, since there is no `main` and no call was given.";
            autopsy.brief.notes.push(note.to_owned());
        }
        Ok(autopsy)
    }

    /// What is run in place of `main`.
    pub fn call(&self) -> Option<&Call> {
        self.call.as_ref()
    }

    /// Adds what another compiler made of the program, or why it made nothing.
    pub fn add_other(&mut self, compiler: &str, level: Level, assembly: Result<&str, String>) {
        let label = format!("{compiler} -{}", level.name());
        let version =
            Version { label, level, compiler: Some(compiler.to_owned()), ..Version::default() };
        let assembled = assembly.and_then(|text| {
            let source = Source { name: "output.s", text, language: Language::Assembly };
            let compilation = super::compile(source, &Options::default());
            match compilation.product {
                Some(_) => Ok(compilation),
                None => Err(format!(
                    "its assembly cannot be used here: {}",
                    quoted(&first_error(&compilation))
                )),
            }
        });
        match assembled {
            Ok(compilation) => self.add(version, compilation, None),
            Err(problem) => {
                let version = Version { problem: Some(problem), ..version };
                self.specimens.push(Specimen { version, build: None });
            }
        }
    }

    pub fn report(&self) -> Report {
        Report::new(&self.specimens, &self.brief)
    }

    fn add(
        &mut self,
        mut version: Version,
        compilation: Compilation<Code>,
        records: Option<Records>,
    ) {
        let Compilation { sources, product: Some(code), .. } = compilation else { return };
        let (assembly, encoded) = (code.assembly.clone(), code.encoded.clone());
        let mut build =
            Build { sources: sources.clone(), assembly, encoded, records, profile: Vec::new() };
        let program = Program::link(vec![(sources, code)]).map_err(|error| error.to_string());
        match program.and_then(|program| self.run(&program, &mut build)) {
            Ok(run) => version.run = run,
            Err(problem) => version.problem = Some(problem),
        }
        self.specimens.push(Specimen { version, build: Some(build) });
    }

    /// None if there is nothing to run.
    fn run(&self, program: &Program, build: &mut Build) -> Result<Option<Run>, String> {
        let (arguments, invocation) =
            (vec![b"program".to_vec()], self.call.as_ref().map(Call::invocation));
        let launch = Launch { arguments, invocation, ..Launch::default() };
        let mut machine = match Machine::new(program.image.clone(), &launch) {
            Err(StartError::NoMain) => return Ok(None),
            started => started.map_err(|error| error.to_string())?,
        };
        machine.input_mut().provide(&self.input);
        let (mut output, mut output_bytes, mut hasher) = (Vec::new(), 0, DefaultHasher::new());
        while machine.status().exit_status().is_none() && machine.effort() < self.limit {
            if *machine.run(SLICE.min(self.limit - machine.effort())) == Status::WaitingForInput {
                machine.input_mut().close();
            }
            for written in machine.drain_output().iter().filter(|it| it.stream == Stream::Stdout) {
                hasher.write(&written.bytes);
                output_bytes += written.bytes.len() as u64;
                output.extend(written.bytes.iter().take(KEPT_OUTPUT_BYTES - output.len()));
            }
        }
        let own_offset =
            |address| Some(program.image.location_of(address).filter(|it| it.object == 0)?.offset);
        let counts = Engine::execution_counts(&machine).into_iter();
        build.profile =
            counts.filter_map(|(address, times)| Some((own_offset(address)?, times))).collect();
        let ending = match machine.status() {
            _ if let Some(outcome) =
                self.call.as_ref().and_then(|it| it.outcome(machine.process())) =>
            {
                Ending::Returned {
                    outcome: outcome.to_string().lines().map(str::to_owned).collect(),
                }
            }
            &Status::Exited(status) => Ending::Exited { status },
            Status::Faulted(fault) => {
                let own = fault.code_addresses().find(|&address| own_offset(address).is_some());
                let place = own.and_then(|address| program.instruction_at(address));
                let line = place.and_then(|(sources, it)| source_line(sources, it.origin.span));
                Ending::Faulted { status: fault.exit_status(), line, message: fault.to_string() }
            }
            Status::Running | Status::WaitingForInput => Ending::Stopped,
        };
        Ok(Some(Run {
            ending,
            counts: machine.counts(),
            output: String::from_utf8_lossy(&output).into_owned(),
            output_bytes,
            output_hash: hasher.finish(),
            ran_out_of_input: machine.input_mut().is_closed(),
        }))
    }
}

fn first_error(compilation: &Compilation<Code>) -> String {
    let text = compilation.diagnostics.render(&compilation.sources, false);
    text.lines().find(|line| line.contains("error")).unwrap_or_default().to_owned()
}

/// What the page shows.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct ReportPage {
    pub blocks: Vec<Block>,
    /// What is wrong with the request. The blocks then go without its call.
    pub problem: Option<String>,
}

/// The page runs each level for a fraction of a second.
const PAGE_LIMIT: u64 = 50_000_000;

impl Document {
    pub fn report_page(&self, request: &Request, input: &str) -> ReportPage {
        let (report, problem) = self.report(request, input);
        ReportPage { blocks: report.map(|report| report.blocks()).unwrap_or_default(), problem }
    }

    pub fn report_text(&self, request: &Request, input: &str, format: Format) -> Option<String> {
        self.report(request, input).0.map(|report| report.text(format))
    }

    fn report(&self, request: &Request, input: &str) -> (Option<Report>, Option<String>) {
        let attempt = |request: &Request| {
            let options = Options::default();
            self.with_source(|source| {
                Autopsy::new(source, &options, request, input.as_bytes(), PAGE_LIMIT)
            })
            .map(|autopsy| autopsy.report())
        };
        match attempt(request) {
            Ok(report) => (Some(report), None),
            Err(problem) => {
                (attempt(&Request { call: String::new(), ..request.clone() }).ok(), Some(problem))
            }
        }
    }
}
