//! A run as text: a line for each step, or for each instruction with its count.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{Program, StackProgram};
use crate::abi::object::SectionKind;
use crate::bytecode;
use crate::emulator::{Machine, REGISTER_NAMES, Registers};
use crate::explain::{Switches, source_line};
use crate::runtime::{Engine, Image, Location, Status};
use crate::x86::Syntax;

pub struct Tracer {
    /// The place, the source line and the text of each instruction.
    instructions: FxHashMap<u64, String>,
}

impl Tracer {
    pub fn of_machine_code(program: &Program, syntax: Syntax) -> Tracer {
        let switches = Switches { intel: syntax == Syntax::Intel, ..Switches::default() };
        let mut tracer = Tracer { instructions: FxHashMap::default() };
        for (object, (sources, code)) in program.units.iter().enumerate() {
            for row in code.listing(sources, switches).rows {
                let Some(offset) = row.offset.map(u64::from) else { continue };
                let location = Location { object, section: SectionKind::Text, offset };
                let text = format!("{} {}", row.text, row.operands.unwrap_or_default());
                let line = row.line.filter(|_| object < program.own_units);
                tracer.add(&program.image, program.image.address_of(location), line, &text);
            }
        }
        tracer
    }

    pub fn of_bytecode(program: &StackProgram) -> Tracer {
        let mut tracer = Tracer { instructions: FxHashMap::default() };
        let code = &program.code;
        for address in code.image.code() {
            let Some((unit, instruction)) = code.instruction_at(address) else { continue };
            let sources = program.sources.get(unit);
            let line = sources.and_then(|sources| source_line(sources, instruction.origin.span));
            tracer.add(&code.image, address, line, &code.text_at(address).unwrap_or_default());
        }
        tracer
    }

    fn add(&mut self, image: &Image, address: u64, line: Option<u32>, text: &str) {
        let place = image.name_of(address).unwrap_or_else(|| format!("{address:#x}"));
        let line = line.map_or(String::new(), |line| format!("line {line}"));
        self.instructions.insert(address, format!("{place:<16} {line:<9} {text}"));
    }

    /// Makes one step, and says what it did to the registers. None if it waits for input.
    pub fn step_emulator(&self, machine: &mut Machine) -> Option<String> {
        let before = machine.registers();
        let line = self.step(machine)?;
        Some(format!("{line:<72}{}", changes(&before, &machine.registers())).trim_end().to_owned())
    }

    /// Makes one step, and gives the operand stack after it. None if it waits for input.
    pub fn step_stack_machine(&self, machine: &mut bytecode::Machine) -> Option<String> {
        let line = self.step(machine)?;
        let call = machine.innermost().filter(|_| *machine.status() == Status::Running);
        Some(call.map_or(line.clone(), |call| format!("{line:<72} {:?}", call.operands)))
    }

    fn step(&self, engine: &mut dyn Engine) -> Option<String> {
        let (executed, address) = (engine.executed(), engine.address());
        if *engine.run(1) == Status::WaitingForInput {
            return None;
        }
        Some(self.line(engine, executed, address))
    }

    /// Each instruction that has been executed, after the number of times.
    pub fn profile(&self, engine: &dyn Engine) -> String {
        let counts = engine.execution_counts().into_iter();
        counts.map(|(address, times)| self.line(engine, times, address) + "\n").collect()
    }

    fn line(&self, engine: &dyn Engine, number: u64, address: u64) -> String {
        let library = engine.process().image.library_function_at(address);
        match (self.instructions.get(&address), library) {
            (Some(text), _) => format!("{number:>10}  {}", text.trim_end()),
            (None, Some(function)) => format!("{number:>10}  {:<26} (library)", function.name),
            (None, None) => format!("{number:>10}  {address:#x}"),
        }
    }
}

/// What a library function has merely spoiled is left out.
fn changes(before: &Registers, after: &Registers) -> String {
    use crate::runtime::library::RUBBISH;
    let mut text = String::new();
    for (number, name) in REGISTER_NAMES.iter().enumerate() {
        if ![before.general[number], RUBBISH].contains(&after.general[number]) {
            _ = write!(text, " {name}={:#x}", after.general[number]);
        }
    }
    for (number, (&low, &high)) in after.vector.iter().zip(&after.vector_upper).enumerate() {
        if (low, high) == (before.vector[number], before.vector_upper[number])
            || low as u64 == RUBBISH
        {
            continue;
        }
        _ = match high != before.vector_upper[number] && high != 0 && high as u64 != RUBBISH {
            true => write!(text, " ymm{number}={high:#x}{low:032x}"),
            false => write!(text, " xmm{number}={low:#x}"),
        };
    }
    let named = |flags: crate::emulator::StatusFlags| {
        [("ZF", flags.zero), ("SF", flags.sign), ("CF", flags.carry), ("OF", flags.overflow)]
    };
    for ((name, is_set), (_, was_set)) in named(after.flags).into_iter().zip(named(before.flags)) {
        if is_set != was_set {
            _ = write!(text, " {name}={}", u8::from(is_set));
        }
    }
    text
}
