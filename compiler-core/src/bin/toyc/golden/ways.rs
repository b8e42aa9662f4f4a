//! The ways to run a compiled program, which must all agree.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use toyc::driver::{
    self, Compilation, Language, Options, Program, StackProgram, Stage, Transcript,
};
use toyc::opt::PassId;
use toyc::runtime::{Engine, Fault, Launch, Status};
use toyc::source::SourceMap;
use toyc::x86::AssemblyPrinter;
use toyc::{bytecode, emulator};

use super::case::{Case, Outcome};
use crate::error::{Result, fail};
use crate::input::SourceFile;
use crate::{assembler, child, clang, gcc, run, scratch};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Way {
    /// In the emulator
    X86,
    /// Our object file, linked by gcc
    Object,
    /// Our assembly, assembled and linked by gcc
    Asm,
    /// On the stack machine
    Vm,
    /// Our LLVM IR, compiled by clang and linked by gcc
    Llvm,
}

impl Way {
    /// Fails with the reason why this way cannot be taken here.
    pub fn check_available(self) -> Result<()> {
        match self {
            Way::X86 | Way::Vm => Ok(()),
            Way::Object | Way::Asm => gcc::check_available(),
            Way::Llvm => gcc::check_available().and_then(|()| clang::check_available()),
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Way::X86 => "emulated",
            Way::Object => "from .o",
            Way::Asm => "from .s",
            Way::Vm => "on the VM",
            Way::Llvm => "through LLVM",
        }
    }
}

pub struct Runner {
    pub linker_flags: Vec<String>,
    pub timeout: Duration,
}

impl Runner {
    pub fn run(
        &self,
        way: Way,
        file: &SourceFile,
        options: &Options,
        program: &Program,
        case: &Case,
    ) -> Result<Outcome> {
        let (sources, code) = &program.units[0];
        let mut flags = self.linker_flags.clone();
        let input = match way {
            Way::X86 => {
                let mut machine = emulator::Machine::new(program.image.clone(), &launch(case))?;
                return Ok(self.interpret(&mut machine, case, |it| program.describe_fault(it)));
            }
            Way::Vm => {
                let unit = product(driver::compile_bytecode(file.source(), options))?;
                let program = StackProgram::link(vec![unit])?;
                let mut machine = bytecode::Machine::new(program.code.clone(), &launch(case))?;
                return Ok(self.interpret(&mut machine, case, |it| program.describe_fault(it)));
            }
            Way::Llvm => {
                let (_, text) = product(driver::emit(file.source(), Stage::Llvm, options))?;
                clang::compile(&scratch::add_file("program.ll", text)?)?
            }
            // Assembly is linked as `toyc` itself would link it.
            Way::Object | Way::Asm if file.language == Language::Assembly => {
                let assembled = assembler::assemble(file, options)?;
                flags.extend(assembled.linker_flag);
                scratch::add_file("program.o", assembled.bytes)?
            }
            Way::Object => scratch::add_file("program.o", code.elf())?,
            Way::Asm => {
                let text = AssemblyPrinter::new(&code.assembly, options.syntax)
                    .text(options.verbose_asm.then_some(sources));
                scratch::add_file("program.s", text)?
            }
        };
        let linked =
            gcc::link(std::slice::from_ref(&input), code.needs_toy_runtime(file.language), &flags)?;
        fs::remove_file(input)?;
        match linked.product {
            Some(executable) => self.execute(&executable, case),
            None => Ok(Outcome::compile_error(linked.messages)),
        }
    }

    fn interpret(
        &self,
        machine: &mut dyn Engine,
        case: &Case,
        describe: impl Fn(&Fault) -> String,
    ) -> Outcome {
        let start = Instant::now();
        let Transcript { stdout, stderr, status } =
            Transcript::record(machine, &case.stdin, || start.elapsed() < self.timeout);
        let mut stderr = String::from_utf8_lossy(&stderr).into_owned();
        if let Status::Faulted(fault) = &status {
            stderr += &describe(fault);
        }
        Outcome { stdout, stderr, status: status.exit_status() }
    }

    /// The first pass that changes what the program does on the stack machine.
    pub fn culprit(&self, file: &SourceFile, options: &Options, case: &Case) -> Option<PassId> {
        let start = Instant::now();
        let may_go_on = || start.elapsed() < self.timeout;
        driver::first_pass_to_change(file.source(), options, &launch(case), &case.stdin, &may_go_on)
    }

    /// Runs in the executable's own scratch folder, so that the files it writes stay there.
    fn execute(&self, executable: &Path, case: &Case) -> Result<Outcome> {
        let [stdin, stdout, stderr] =
            ["stdin", "stdout", "stderr"].map(|it| executable.with_extension(it));
        fs::write(&stdin, &case.stdin)?;
        let folder = executable.parent().unwrap_or(executable);
        let mut command = Command::new(executable);
        command.args(&case.arguments).current_dir(folder).stdin(File::open(&stdin)?);
        command.stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let size = |path: &Path| path.metadata().map_or(0, |it| it.len());
        let has_room = || size(&stdout) + size(&stderr) <= Transcript::MAX_OUTPUT_BYTES as u64;
        let status = child::run(&mut command, self.timeout, has_room)?.map(shell_status);
        let stderr = String::from_utf8_lossy(&fs::read(stderr)?).into_owned();
        let outcome = Outcome { stdout: fs::read(stdout)?, stderr, status };
        fs::remove_dir_all(folder)?;
        Ok(outcome)
    }
}

fn launch(case: &Case) -> Launch {
    let arguments = ["program"].into_iter().chain(case.arguments.iter().map(String::as_str));
    run::launch(arguments.map(Vec::from).collect())
}

fn product<T>(compilation: Compilation<T>) -> Result<(SourceMap, T)> {
    match compilation.product {
        Some(product) => Ok((compilation.sources, product)),
        None => fail(compilation.diagnostics.render(&compilation.sources, false)),
    }
}

/// 128 plus the signal, if one ended the program.
fn shell_status(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().unwrap_or_default() as u8
}
