//! Compiled files linked for the stack machine.

use std::sync::Arc;

use super::program::{compile_library, describe_fault};
use crate::bytecode;
use crate::runtime::{Fault, LinkError};
use crate::source::SourceMap;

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
