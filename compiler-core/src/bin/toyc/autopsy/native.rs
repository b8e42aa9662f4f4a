//! Times on the real processor, and its counters where `perf` can read them.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use toyc::driver::Autopsy;
use toyc::explain::autopsy::{Ending, Timing};
use toyc::x86;

use super::caller::Caller;
use crate::error::Result;
use crate::{child, gcc, scratch};

const TIMEOUT: Duration = Duration::from_secs(10);
/// A version is run again while it has had less than this, up to [`MOST_RUNS`] times.
const TIME_PER_VERSION: Duration = Duration::from_secs(2);
const MOST_RUNS: usize = 5;
const COUNTERS: &str = "cycles:u,instructions:u,branch-misses:u,cache-misses:u";

pub fn measure(
    autopsy: &mut Autopsy,
    with_toy_runtime: bool,
    linker_flags: &[String],
    input: &[u8],
    progress: &ProgressBar,
) -> Result<()> {
    gcc::check_available()?;
    let input = scratch::add_file("input", input)?;
    let caller = autopsy.call().map(Caller::new).transpose()?;
    for specimen in &mut autopsy.specimens {
        let (Some(build), Some(run)) = (&specimen.build, &specimen.version.run) else { continue };
        progress.set_message(format!("timing {}", specimen.version.label));
        let mut encoded = build.encoded.clone();
        caller.iter().for_each(|caller| caller.expose(&mut encoded.object));
        let code = scratch::add_file("program.o", x86::write_elf(&build.assembly, &encoded, &[]))?;
        let objects: Vec<_> = caller.iter().map(|it| it.object.clone()).chain([code]).collect();
        let timing = match gcc::link(&objects, with_toy_runtime, linker_flags)?.product {
            _ if matches!(run.ending, Ending::Faulted { .. }) => Err("it faults"),
            None => Err("gcc cannot link it"),
            Some(program) => {
                let argument = caller.as_ref().map(|caller| caller.blocks.as_path());
                Trial { program: &program, argument, input: &input }.time()?
            }
        };
        match timing {
            Ok(timing) => specimen.version.timing = Some(timing),
            Err(why) => autopsy
                .brief
                .notes
                .push(format!("{} was not timed: {why}.", specimen.version.label)),
        }
    }
    let mut timings =
        autopsy.specimens.iter().filter_map(|it| it.version.timing.as_ref()).peekable();
    if timings.peek().is_some() && timings.all(|timing| timing.counters.is_empty()) {
        autopsy
            .brief
            .notes
            .push("`perf stat` has no hardware counters on this machine.".to_owned());
    }
    Ok(())
}

/// A linked program, and what it is given.
struct Trial<'a> {
    program: &'a Path,
    argument: Option<&'a Path>,
    input: &'a Path,
}

impl Trial<'_> {
    /// The inner error says why it has no time.
    fn time(&self) -> Result<std::result::Result<Timing, &'static str>> {
        let mut times: Vec<Duration> = Vec::new();
        while times.len() < MOST_RUNS && times.iter().sum::<Duration>() < TIME_PER_VERSION {
            let (mut command, start) = (self.quietly(Command::new(self.program))?, Instant::now());
            match child::run(&mut command, TIMEOUT, || true)? {
                Some(status) if status.code().is_some() => times.push(start.elapsed()),
                Some(_) => return Ok(Err("natively, a signal ends it")),
                None => return Ok(Err("it was still running after 10 seconds")),
            }
        }
        let microseconds = times.iter().map(|time| time.as_micros() as u64);
        Ok(Ok(Timing {
            runs: times.len(),
            fastest_microseconds: microseconds.clone().min().unwrap_or(0),
            slowest_microseconds: microseconds.max().unwrap_or(0),
            counters: self.counters().unwrap_or_default(),
        }))
    }

    /// None without `perf`. A counter that the machine lacks has no number, and is left out.
    fn counters(&self) -> Option<Vec<(String, u64)>> {
        let table = self.program.with_extension("perf");
        let mut perf = Command::new("perf");
        perf.args(["stat", "-x,", "-e", COUNTERS, "--timeout", &TIMEOUT.as_millis().to_string()]);
        perf.arg("-o").args([&table, self.program]);
        self.quietly(perf).ok()?.status().ok()?;
        Some(read_counters(&std::fs::read_to_string(table).ok()?))
    }

    /// It runs in the program's own scratch folder, so that any files it writes stay there.
    fn quietly(&self, mut command: Command) -> Result<Command> {
        command.args(self.argument).current_dir(self.program.parent().unwrap_or(self.program));
        command.stdin(File::open(self.input)?).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }
}

fn read_counters(table: &str) -> Vec<(String, u64)> {
    let counter = |line: &str| {
        let [value, _, name, ..] = line.split(',').collect::<Vec<_>>()[..] else { return None };
        Some((name.trim_end_matches(":u").to_owned(), value.parse().ok()?))
    };
    table.lines().filter_map(counter).collect()
}

#[test]
fn counters_without_a_number_are_left_out() {
    let table =
        "# started\n\n1234,,cycles:u,99,100.00,,\n<not supported>,,cache-misses:u,0,100.00,,\n";
    assert_eq!(read_counters(table), [("cycles".to_owned(), 1234)]);
}
