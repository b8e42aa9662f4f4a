//! `toyc run`: the emulator, connected to this process's streams.

use std::io::{self, BufRead};
use std::time::SystemTime;

use toyc::driver::{self, Program};
use toyc::emulator::{Counts, Machine};
use toyc::runtime::{Launch, Status, Stream};

use crate::arguments::Run;
use crate::error::Result;
use crate::files::{self, SourceFile};

/// Instructions between looks at the output: a few milliseconds' worth.
pub const SLICE: u64 = 2_000_000;

pub fn run(run: &Run) -> Result<u8> {
    let options = run.compile.options()?;
    let mut units = Vec::new();
    for path in &run.files {
        let file = SourceFile::read(path, run.compile.language)?;
        let mut compilation = driver::compile(file.source(), &options);
        let code = files::report(&mut compilation)?;
        units.push((compilation.sources, code));
    }
    let program = Program::link(units)?;
    let name = run.files[0].with_extension("").into_os_string();
    let arguments =
        [&name].into_iter().chain(&run.arguments).map(|it| it.as_encoded_bytes().to_vec());
    let mut machine = start(&program, arguments.collect())?;
    let status = loop {
        let status = machine.run(SLICE).clone();
        for output in machine.drain_output() {
            match output.stream {
                Stream::Stdout => files::write_stdout(output.bytes)?,
                Stream::Stderr => files::write_stderr(output.bytes),
            }
        }
        match status {
            Status::Running => {}
            Status::WaitingForInput => pass_on_input(&mut machine)?,
            Status::Exited(status) => break status,
            Status::Faulted(fault) => {
                files::write_stderr(program.describe_fault(&fault) + "\n");
                break fault.exit_status();
            }
        }
    };
    if run.stats {
        files::write_stderr(stats(machine.counts()));
    }
    Ok(status)
}

pub fn start(program: &Program, arguments: Vec<Vec<u8>>) -> Result<Machine> {
    let start_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Ok(Machine::new(program.image.clone(), &Launch { arguments, start_time, output_limit: None })?)
}

/// Takes only what has arrived, so that a program can talk with a person at a terminal.
fn pass_on_input(machine: &mut Machine) -> Result<()> {
    let mut stdin = io::stdin().lock();
    let bytes = stdin.fill_buf()?;
    let count = bytes.len();
    match count {
        0 => machine.input_mut().close(),
        _ => machine.input_mut().provide(bytes),
    }
    stdin.consume(count);
    Ok(())
}

fn stats(counts: Counts) -> String {
    let Counts { instructions, loads, stores, branches, calls, peak_stack } = counts;
    let rows = [
        ("instructions", instructions),
        ("loads", loads),
        ("stores", stores),
        ("branches", branches),
        ("calls", calls),
        ("peak stack", peak_stack),
    ];
    rows.iter().map(|(name, count)| format!("{name:<13}{count:>14}\n")).collect()
}
