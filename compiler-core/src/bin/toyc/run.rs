//! `toyc run`: the emulator or the stack machine, connected to this process's streams.

use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use clap::Args;
use toyc::bytecode;
use toyc::driver::{
    self, Call, Compilation, Options, Program, SLICE, Source, StackProgram, Tracer,
};
use toyc::emulator::Machine;
use toyc::runtime::{Counts, Engine, Fault, Launch, StartError, Status, Stream};
use toyc::source::SourceMap;

use crate::arguments::Compile;
use crate::console;
use crate::error::{Error, Result, fail};
use crate::input::{SourceFile, language_of};

#[derive(Args)]
#[command(after_help = "\
Examples:
  toyc run -O2 prog.c --stats                Count what is executed
  toyc run prog.c -- one two                 Give the program arguments
  toyc run sum.c --call 'sum([1, 2, 3], 3)'  Run one function")]
pub struct Run {
    /// The program's sources, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The program's own arguments
    #[arg(value_name = "ARG", last = true)]
    arguments: Vec<OsString>,
    /// What runs it
    #[arg(long, default_value = "x86")]
    engine: EngineName,
    /// Afterwards, print counts of what was executed to stderr
    #[arg(long)]
    stats: bool,
    /// Afterwards, print each executed instruction with its count to stderr
    #[arg(long)]
    profile: bool,
    /// Print each instruction to stderr as it runs, with what it changed
    #[arg(long)]
    trace: bool,
    /// Run this in place of main, as in 'sum([1, 2, 3], 3)', and print what comes of it
    #[arg(long, value_name = "CALL")]
    call: Option<String>,
    #[command(flatten)]
    compile: Compile,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineName {
    /// The x86-64 emulator
    X86,
    /// The stack machine
    Vm,
}

pub fn run(run: &Run) -> Result<u8> {
    let mut options = run.compile.options()?;
    let mut strays = run.files[1..].iter().filter(|path| language_of(path).is_none());
    if let Some(stray) = strays.next().filter(|_| run.compile.language.is_none()) {
        let stray = stray.display();
        return fail(format!("{stray} is no source; the program's own arguments go after `--`"));
    }
    let sources = run.files.iter().map(|path| SourceFile::read(path, run.compile.language));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let call = run.call.as_ref().map(|text| read_call(text, &sources, &options)).transpose()?;
    options.called = call.as_ref().map(|call| call.function().to_owned());

    let name = run.files[0].with_extension("").into_os_string();
    let arguments =
        [&name].into_iter().chain(&run.arguments).map(|it| it.as_encoded_bytes().to_vec());
    let invocation = call.as_ref().map(Call::invocation);
    let launch = Launch { invocation, ..launch(arguments.collect()) };
    let is_observed = run.trace || run.profile;
    let report = |engine: &dyn Engine, tracer: Option<Tracer>| -> Result<()> {
        if let Some(outcome) = call.as_ref().and_then(|call| call.outcome(engine.process())) {
            console::write_stdout(outcome.to_string())?;
        }
        if let Some(tracer) = tracer.filter(|_| run.profile) {
            console::write_stderr(tracer.profile(engine));
        }
        if run.stats {
            console::write_stderr(stats(engine.counts()));
        }
        Ok(())
    };
    match run.engine {
        EngineName::X86 => {
            let program = Program::link(compile_all(&sources, &options, driver::compile)?)?;
            let mut machine = Machine::new(program.image.clone(), &launch).map_err(not_started)?;
            let tracer = is_observed.then(|| Tracer::of_machine_code(&program, options.syntax));
            let traced =
                tracer.as_ref().filter(|_| run.trace).map(|it| (it, Tracer::step_emulator));
            let status = converse(&mut machine, traced, |fault| program.describe_fault(fault))?;
            report(&machine, tracer).map(|()| status)
        }
        EngineName::Vm => {
            let units = compile_all(&sources, &options, driver::compile_bytecode)?;
            let program = StackProgram::link(units)?;
            let mut machine =
                bytecode::Machine::new(program.code.clone(), &launch).map_err(not_started)?;
            if run.stats || is_observed {
                machine.observe();
            }
            let tracer = is_observed.then(|| Tracer::of_bytecode(&program));
            let traced =
                tracer.as_ref().filter(|_| run.trace).map(|it| (it, Tracer::step_stack_machine));
            let status = converse(&mut machine, traced, |fault| program.describe_fault(fault))?;
            report(&machine, tracer).map(|()| status)
        }
    }
}

fn not_started(error: StartError) -> Error {
    let advice = if matches!(error, StartError::NoMain) {
        "; run one of its functions with --call"
    } else {
        ""
    };
    Error::Message(format!("{error}{advice}"))
}

fn read_call(text: &str, sources: &[SourceFile], options: &Options) -> Result<Call> {
    let prototypes = sources.iter().flat_map(|file| driver::prototypes(file.source(), options));
    Call::new(text, &prototypes.collect::<Vec<_>>()).map_err(Error::Message)
}

fn compile_all<T>(
    sources: &[SourceFile],
    options: &Options,
    compile: fn(Source, &Options) -> Compilation<T>,
) -> Result<Vec<(SourceMap, T)>> {
    let mut units = Vec::new();
    for file in sources {
        let mut compilation = compile(file.source(), options);
        let code = console::report(&mut compilation)?;
        units.push((compilation.sources, code));
    }
    Ok(units)
}

pub fn launch(arguments: Vec<Vec<u8>>) -> Launch {
    let start_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Launch { arguments, start_time, ..Launch::default() }
}

/// Gives the exit status.
fn converse<E: Engine>(
    machine: &mut E,
    traced: Option<(&Tracer, impl Fn(&Tracer, &mut E) -> Option<String>)>,
    describe: impl Fn(&Fault) -> String,
) -> Result<u8> {
    loop {
        match &traced {
            None => _ = machine.run(SLICE),
            Some((tracer, step)) => {
                let line = step(tracer, machine).map_or(String::new(), |line| line + "\n");
                io::stderr().write_all(line.as_bytes()).map_err(|_| Error::ClosedPipe)?;
            }
        }
        let status = machine.status().clone();
        for output in machine.drain_output() {
            match output.stream {
                Stream::Stdout => console::write_stdout(output.bytes)?,
                Stream::Stderr => console::write_stderr(output.bytes),
            }
        }
        match status {
            Status::Running => {}
            Status::WaitingForInput => pass_on_input(machine)?,
            Status::Exited(status) => return Ok(status),
            Status::Faulted(fault) => {
                console::write_stderr(describe(&fault) + "\n");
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
    rows.iter().map(|(name, count)| format!("{name:<13}{count:>14}\n")).collect()
}
