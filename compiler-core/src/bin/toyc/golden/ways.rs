//! The ways to run a compiled program, which must all agree.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use toyc::driver::{Language, Options, Program};
use toyc::runtime::{Status, Stream};
use toyc::x86::AssemblyPrinter;
use wait_timeout::ChildExt;

use super::case::{Case, Outcome};
use crate::error::Result;
use crate::files::SourceFile;
use crate::gcc::Linker;
use crate::run;

/// A program that has written more than this is stopped.
const MAX_OUTPUT_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Way {
    /// In the emulator
    X86,
    /// Our object file, linked by gcc
    Object,
    /// Our assembly, assembled and linked by gcc
    Asm,
}

impl Way {
    pub fn is_native(self) -> bool {
        matches!(self, Way::Object | Way::Asm)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Way::X86 => "emulated",
            Way::Object => "from .o",
            Way::Asm => "from .s",
        }
    }
}

pub struct Runner {
    pub linker: Linker,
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
        let input = match way {
            Way::X86 => return self.emulate(program, case),
            Way::Object => self.linker.add_file("program.o", &code.elf())?,
            Way::Asm => {
                let text = AssemblyPrinter::new(&code.assembly, options.syntax)
                    .text(options.verbose_asm.then_some(sources));
                self.linker.add_file("program.s", text.as_bytes())?
            }
        };
        let executable = input.with_extension("");
        let linked = self.linker.link(
            &[input],
            file.language == Language::Toy,
            &self.linker_flags,
            &executable,
        )?;
        match linked.status.success() {
            true => self.execute(&executable, case),
            false => {
                Ok(Outcome::compile_error(String::from_utf8_lossy(&linked.stderr).into_owned()))
            }
        }
    }

    fn emulate(&self, program: &Program, case: &Case) -> Result<Outcome> {
        let arguments = ["program"].into_iter().chain(case.arguments.iter().map(String::as_str));
        let mut machine = run::start(program, arguments.map(Vec::from).collect())?;
        machine.input_mut().provide(&case.stdin);
        machine.input_mut().close();
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let start = Instant::now();
        while machine.status().exit_status().is_none()
            && start.elapsed() < self.timeout
            && stdout.len() + stderr.len() < MAX_OUTPUT_BYTES
        {
            machine.run(run::SLICE);
            for output in machine.drain_output() {
                if output.stream == Stream::Stdout { &mut stdout } else { &mut stderr }
                    .extend(output.bytes);
            }
        }
        let mut stderr = String::from_utf8_lossy(&stderr).into_owned();
        if let Status::Faulted(fault) = machine.status() {
            stderr += &program.describe_fault(fault);
        }
        Ok(Outcome { stdout, stderr, status: machine.status().exit_status() })
    }

    /// Runs in the executable's own scratch folder, so that the files it writes stay there.
    fn execute(&self, executable: &Path, case: &Case) -> Result<Outcome> {
        const POLL: Duration = Duration::from_millis(100);
        let [stdin, stdout, stderr] =
            ["stdin", "stdout", "stderr"].map(|it| executable.with_extension(it));
        fs::write(&stdin, &case.stdin)?;
        let folder = executable.parent().unwrap_or(executable);
        let mut child = Command::new(executable)
            .args(&case.arguments)
            .current_dir(folder)
            .stdin(File::open(&stdin)?)
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()?;
        let start = Instant::now();
        let status = loop {
            if let Some(status) = child.wait_timeout(POLL)? {
                break Some(shell_status(status));
            }
            if start.elapsed() > self.timeout
                || stdout.metadata()?.len() + stderr.metadata()?.len() > MAX_OUTPUT_BYTES as u64
            {
                child.kill()?;
                child.wait()?;
                break None;
            }
        };
        let stderr = String::from_utf8_lossy(&fs::read(stderr)?).into_owned();
        let outcome = Outcome { stdout: fs::read(stdout)?, stderr, status };
        fs::remove_dir_all(folder)?;
        Ok(outcome)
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
