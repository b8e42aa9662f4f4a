//! Compiling and running in one call, for scripts: what `toyc run` does with files and streams.

use serde::{Deserialize, Serialize};

use super::{Document, Options, Program, SLICE, Transcript};
use crate::emulator::Machine;
use crate::runtime::{Launch, Status};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "camelCase", default)]
pub struct Job {
    /// As on the command line, such as `-O2 -fno-inline`.
    #[cfg_attr(test, ts(optional))]
    pub flags: Option<String>,
    #[cfg_attr(test, ts(optional))]
    pub stdin: Option<String>,
    /// The run is stopped after about this many; a billion unless it is given.
    #[cfg_attr(test, ts(optional))]
    pub max_instructions: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct JobResult {
    pub stdout: String,
    /// The compiler's warnings, what the program wrote there, and its fault if it had one.
    pub stderr: String,
    /// 128 plus the signal's number after a fault. None if it had to be stopped.
    pub status: Option<u8>,
}

impl Document {
    /// Fails with the compiler's messages if there is no program to run.
    pub fn run(&self, job: &Job) -> Result<JobResult, String> {
        let flags = job.flags.as_deref().unwrap_or_default().split_whitespace();
        let build = self.compile(&Options::from_flags(flags).map_err(|it| it.to_string())?);
        let mut stderr = build.diagnostics.render(&build.sources, false);
        let Some(code) = build.product else { return Err(stderr) };
        let program = Program::link(vec![(build.sources, code)]).map_err(|it| it.to_string())?;
        let launch = Launch { arguments: vec![b"main".to_vec()], ..Launch::default() };
        let mut machine =
            Machine::new(program.image.clone(), &launch).map_err(|it| it.to_string())?;
        let mut slices = 0..job.max_instructions.unwrap_or(1_000_000_000).div_ceil(SLICE);
        let stdin = job.stdin.as_deref().unwrap_or_default().as_bytes();
        let run = Transcript::record(&mut machine, stdin, || slices.next().is_some());
        stderr += &String::from_utf8_lossy(&run.stderr);
        if let Status::Faulted(fault) = &run.status {
            stderr += &program.describe_fault(fault);
        }
        let status = run.status.exit_status();
        Ok(JobResult { stdout: String::from_utf8_lossy(&run.stdout).into(), stderr, status })
    }
}
