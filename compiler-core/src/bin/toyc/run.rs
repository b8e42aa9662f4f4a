//! `toyc run`: the emulator or the stack machine, connected to this process's streams.

use std::io::{self, BufRead};
use std::time::SystemTime;

use toyc::bytecode;
use toyc::driver::{self, Compilation, Engine, Options, Program, SLICE, Source, StackProgram};
use toyc::emulator::{Counts, Machine};
use toyc::runtime::{Fault, Launch, Status, Stream};
use toyc::source::SourceMap;

use crate::arguments::{EngineName, Run};
use crate::error::Result;
use crate::files::{self, SourceFile};

pub fn run(run: &Run) -> Result<u8> {
    let name = run.files[0].with_extension("").into_os_string();
    let arguments =
        [&name].into_iter().chain(&run.arguments).map(|it| it.as_encoded_bytes().to_vec());
    let launch = launch(arguments.collect());
    let (status, counts) = match run.engine {
        EngineName::X86 => {
            let program = Program::link(compile_all(run, driver::compile)?)?;
            let mut machine = Machine::new(program.image.clone(), &launch)?;
            let status = converse(&mut machine, |fault| program.describe_fault(fault))?;
            (status, run.stats.then(|| stats(machine.counts())))
        }
        EngineName::Vm => {
            let program = StackProgram::link(compile_all(run, driver::compile_bytecode)?)?;
            let mut machine = bytecode::Machine::new(program.code.clone(), &launch)?;
            let status = converse(&mut machine, |fault| program.describe_fault(fault))?;
            (status, run.stats.then(|| stats_row("instructions", machine.executed())))
        }
    };
    files::write_stderr(counts.unwrap_or_default());
    Ok(status)
}

fn compile_all<T>(
    run: &Run,
    compile: fn(Source, &Options) -> Compilation<T>,
) -> Result<Vec<(SourceMap, T)>> {
    let options = run.compile.options()?;
    let mut units = Vec::new();
    for path in &run.files {
        let file = SourceFile::read(path, run.compile.language)?;
        let mut compilation = compile(file.source(), &options);
        let code = files::report(&mut compilation)?;
        units.push((compilation.sources, code));
    }
    Ok(units)
}

pub fn launch(arguments: Vec<Vec<u8>>) -> Launch {
    let start_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Launch { arguments, start_time, output_limit: None }
}

/// Gives the exit status.
fn converse(machine: &mut dyn Engine, describe: impl Fn(&Fault) -> String) -> Result<u8> {
    loop {
        let status = machine.run(SLICE).clone();
        for output in machine.drain_output() {
            match output.stream {
                Stream::Stdout => files::write_stdout(output.bytes)?,
                Stream::Stderr => files::write_stderr(output.bytes),
            }
        }
        match status {
            Status::Running => {}
            Status::WaitingForInput => pass_on_input(machine)?,
            Status::Exited(status) => return Ok(status),
            Status::Faulted(fault) => {
                files::write_stderr(describe(&fault) + "\n");
                return Ok(fault.exit_status());
            }
        }
    }
}

/// Takes only what has arrived, so that a program can talk with a person at a terminal.
fn pass_on_input(machine: &mut dyn Engine) -> Result<()> {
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
    rows.iter().map(|&(name, count)| stats_row(name, count)).collect()
}

fn stats_row(name: &str, count: u64) -> String {
    format!("{name:<13}{count:>14}\n")
}
