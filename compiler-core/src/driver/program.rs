//! Compiled files linked for the emulator, and the way back from an address to the source.

use std::sync::Arc;

use super::{Code, Compilation, Language, Options, Source, compile};
use crate::abi::object::{Object, SectionKind};
use crate::emulator::Machine;
use crate::explain::run::Site;
use crate::explain::source_line;
use crate::explain::variables::{Inspector, Unit};
use crate::ir::Origin;
use crate::opt::Level;
use crate::runtime::library::sources_needed;
use crate::runtime::{self, Fault, Image, LinkError};
use crate::source::SourceMap;
use crate::x86::{Instruction, Line};

pub struct Program {
    /// In the order of the image's objects.
    pub units: Vec<(SourceMap, Code)>,
    pub image: Arc<Image>,
    /// How many of the units are the user's. The library's come after them.
    pub own_units: usize,
}

impl Program {
    /// Adds the parts of the C library that are written in C, as far as the units use them.
    pub fn link(mut units: Vec<(SourceMap, Code)>) -> Result<Program, LinkError> {
        let own_units = units.len();
        units.extend(compile_library(&objects(&units), compile));
        let image = runtime::link(&objects(&units))?.into();
        Ok(Program { units, image, own_units })
    }

    /// The instruction that an address lies in, with the sources that its origin points into.
    pub fn instruction_at(&self, address: u64) -> Option<(&SourceMap, &Instruction)> {
        self.locate(address).map(|(sources, _, instruction)| (sources, instruction))
    }

    /// The function that an address lies in, and where in it. Only the first unit has lines.
    pub(super) fn site_at(&self, address: u64) -> Option<Site<'_>> {
        self.locate(address).map(|(_, site, _)| site)
    }

    fn locate(&self, address: u64) -> Option<(&SourceMap, Site<'_>, &Instruction)> {
        let location =
            self.image.location_of(address).filter(|it| it.section == SectionKind::Text)?;
        let (sources, code) = self.units.get(location.object)?;
        let (function, position) = code.encoded.line_at(location.offset)?;
        let function = &code.assembly.functions[function];
        let Line::Instruction(instruction) = function.lines.get(position)? else { return None };
        let line = source_line(sources, instruction.origin.span).filter(|_| location.object == 0);
        Some((sources, Site { function, position, line }, instruction))
    }

    /// A reader of the variables of the units that were compiled with [`Options::debug_info`].
    pub fn inspect<'a>(&'a self, machine: &'a Machine) -> Inspector<'a> {
        let unit = |(sources, code): &'a (SourceMap, Code)| Unit {
            sources,
            assembly: &code.assembly,
            encoded: &code.encoded,
        };
        Inspector::new(machine, self.units.iter().map(unit).collect())
    }

    pub fn describe_fault(&self, fault: &Fault) -> String {
        describe_fault(fault, |address| {
            self.image.location_of(address).filter(|it| it.object < self.own_units)?;
            self.instruction_at(address).map(|(sources, instruction)| (sources, instruction.origin))
        })
    }
}

/// The parts of the C library that are written in C, as far as the objects use them.
pub(super) fn compile_library<T>(
    objects: &[&Object],
    compile: fn(Source, &Options) -> Compilation<T>,
) -> Vec<(SourceMap, T)> {
    let parts = sources_needed(objects).map(|part| {
        let source =
            Source { name: &format!("<{}>", part.name), text: part.text, language: Language::C };
        let compilation = compile(source, &Options::at(Level::O1));
        (compilation.sources, compilation.product.expect("the library compiles"))
    });
    parts.collect()
}

/// `file:line:column: error: what happened`, at the innermost place in the user's own code.
pub(super) fn describe_fault<'a>(
    fault: &Fault,
    own_origin: impl Fn(u64) -> Option<(&'a SourceMap, Origin)>,
) -> String {
    let place = fault.code_addresses().find_map(own_origin);
    let place = place.map_or(String::new(), |(sources, origin)| {
        let at = sources.locate(origin.span.start);
        format!("{}:{}:{}: ", sources.file(at.file).name, at.line, at.column)
    });
    format!("{place}error: {fault}")
}

fn objects(units: &[(SourceMap, Code)]) -> Vec<&Object> {
    units.iter().map(|(_, code)| &code.encoded.object).collect()
}
