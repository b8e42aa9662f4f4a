//! Whole runs on either engine, and programs for the stack machine.

use std::sync::Arc;

use super::program::{compile_library, describe_fault};
use crate::bytecode;
use crate::runtime::{Engine, Fault, LinkError, Status, Stream};
use crate::source::SourceMap;

/// Instructions between looks at the output: a few milliseconds' worth.
pub const SLICE: u64 = 2_000_000;

/// What a run with all its input at hand came to.
pub struct Transcript {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Still [`Status::Running`] if it had to be stopped.
    pub status: Status,
}

impl Transcript {
    /// A program that has written more than this is stopped.
    pub const MAX_OUTPUT_BYTES: usize = 64 << 20;

    /// Asks `may_go_on` before each [`SLICE`].
    pub fn record(
        engine: &mut dyn Engine,
        stdin: &[u8],
        mut may_go_on: impl FnMut() -> bool,
    ) -> Self {
        engine.input_mut().provide(stdin);
        engine.input_mut().close();
        let (mut stdout, mut stderr, mut status) = (Vec::new(), Vec::new(), Status::Running);
        while status == Status::Running
            && stdout.len() + stderr.len() < Self::MAX_OUTPUT_BYTES
            && may_go_on()
        {
            status = engine.run(SLICE).clone();
            for output in engine.drain_output() {
                if output.stream == Stream::Stdout { &mut stdout } else { &mut stderr }
                    .extend(output.bytes);
            }
        }
        Transcript { stdout, stderr, status }
    }
}

/// Compiled files linked for the stack machine.
pub struct StackProgram {
    /// Of the user's units. The library's come after them in the code.
    pub sources: Vec<SourceMap>,
    pub code: Arc<bytecode::Program>,
}

impl StackProgram {
    /// Adds the parts of the C library that are written in C, as far as the units use them.
    pub fn link(units: Vec<(SourceMap, bytecode::Unit)>) -> Result<StackProgram, LinkError> {
        let (sources, mut units): (Vec<_>, Vec<_>) = units.into_iter().unzip();
        let objects: Vec<_> = units.iter().map(|unit| &unit.object).collect();
        let library = compile_library(&objects, super::compile_bytecode);
        units.extend(library.into_iter().map(|(_, unit)| unit));
        Ok(StackProgram { sources, code: bytecode::Program::link(units)?.into() })
    }

    pub fn describe_fault(&self, fault: &Fault) -> String {
        describe_fault(fault, |address| {
            let (unit, instruction) = self.code.instruction_at(address)?;
            Some((self.sources.get(unit)?, instruction.origin))
        })
    }
}
