//! The program that is being run, with its engine. What differs between the two engines is here
//! and in `moment`.

use iced_x86::{FlowControl, InstructionInfoFactory, OpAccess, Register};

use super::RunListing;
use super::goal::Goal;
use crate::abi::object::SectionKind;
use crate::driver::{self, Column, Document, Options, Program, StackProgram, Target};
use crate::emulator::Machine;
use crate::explain::run::{Baseline, Place, VectorUses};
use crate::explain::{Listing, RowKind, Switches, source_line};
use crate::opt::PassId;
use crate::runtime::library::FUNCTIONS;
use crate::runtime::{Engine, History, Launch, Location};
use crate::{bytecode, emulator};

/// The user's file is the first unit of either.
pub(super) enum Subject {
    Emulated(Box<Emulated>),
    Stack(Box<History<bytecode::Machine>>, Listing),
}

pub(super) struct Emulated {
    pub program: Program,
    pub history: History<Machine>,
    pub vector_uses: VectorUses,
    /// Variables live in registers, so that a slot holds at most a spilled copy.
    pub is_allocated: bool,
}

impl Subject {
    pub fn start(
        document: &Document,
        column: &Column,
        options: Options,
        launch: &Launch,
    ) -> Result<Subject, String> {
        let message = |error: &dyn ToString| error.to_string();
        if document.target_of(column) == Target::Bytecode {
            let build = document.with_source(|source| driver::compile_bytecode(source, &options));
            let unit = build.product.ok_or("this program cannot run on the stack machine")?;
            let listing = Listing::of_text(&bytecode::listing(&unit), &build.sources);
            let program =
                StackProgram::link(vec![(build.sources, unit)]).map_err(|it| message(&it))?;
            let mut machine =
                bytecode::Machine::new(program.code, launch).map_err(|it| message(&it))?;
            machine.observe();
            return Ok(Subject::Stack(History::new(machine).into(), listing));
        }
        let mut build =
            document.machine_code(column, &Options { debug_info: true, ..options.clone() });
        let code = build.product.take().ok_or_else(|| build.refusal(column))?;
        let program = Program::link(vec![(build.sources, code)]).map_err(|it| message(&it))?;
        let machine = Machine::new(program.image.clone(), launch).map_err(|it| message(&it))?;
        Ok(Subject::Emulated(Box::new(Emulated {
            vector_uses: VectorUses::of(machine.instructions()),
            is_allocated: options.passes().contains(PassId::Regalloc),
            history: History::new(machine),
            program,
        })))
    }

    pub fn history(&mut self) -> &mut History<dyn Engine> {
        match self {
            Subject::Emulated(emulated) => &mut emulated.history,
            Subject::Stack(history, _) => &mut **history,
        }
    }

    pub fn engine(&self) -> &dyn Engine {
        match self {
            Subject::Emulated(emulated) => emulated.history.engine(),
            Subject::Stack(history, _) => history.engine(),
        }
    }

    pub fn stack_top(&self) -> u64 {
        match self {
            Subject::Emulated(emulated) => {
                emulated.history.engine().registers().general[Register::RSP.number()]
            }
            Subject::Stack(history, _) => {
                history.engine().innermost().map_or(0, |it| it.frame_address)
            }
        }
    }

    pub fn baseline(&self) -> Baseline {
        match self {
            Subject::Emulated(emulated) => Baseline::of_emulator(emulated.history.engine()),
            Subject::Stack(history, _) => Baseline::of_stack_machine(history.engine()),
        }
    }

    pub fn listing(&self, switches: Switches) -> RunListing {
        let (listing, offsets): (_, Vec<Option<u32>>) = match self {
            Subject::Emulated(emulated) => {
                let (sources, code) = &emulated.program.units[0];
                let listing = code.listing(sources, switches);
                let offsets = listing.rows.iter().map(|row| row.offset).collect();
                (listing, offsets)
            }
            Subject::Stack(_, listing) => {
                let (mut positions, rows) = (0.., listing.rows.iter());
                let offsets =
                    rows.map(|row| (row.kind == RowKind::Instruction).then(|| positions.next())?);
                (listing.clone(), offsets.collect())
            }
        };
        let image = &self.engine().process().image;
        let start = image.address_of(Location { object: 0, section: SectionKind::Text, offset: 0 });
        let addresses =
            offsets.into_iter().map(|offset| Some(start + u64::from(offset?))).collect();
        RunListing { listing, addresses }
    }

    /// Where its function goes on after an instruction, as far as the instruction says.
    pub fn successors(&self, address: u64) -> [Option<u64>; 2] {
        match self {
            Subject::Emulated(emulated) => {
                let instruction = emulated.history.engine().instruction_at(address);
                let (next, target) = (instruction.next_ip(), instruction.near_branch_target());
                match instruction.flow_control() {
                    FlowControl::UnconditionalBranch => [Some(target), None],
                    FlowControl::ConditionalBranch => [Some(target), Some(next)],
                    FlowControl::IndirectBranch | FlowControl::Return => [None, None],
                    _ => [Some(next), None],
                }
            }
            Subject::Stack(history, _) => history.engine().program.successors(address),
        }
    }

    /// The lines of the inlined calls that an instruction lies in, the outermost first.
    pub fn inlined_from(&self, address: u64) -> Vec<Option<u32>> {
        let Subject::Emulated(emulated) = self else { return Vec::new() };
        let program = &emulated.program;
        let found = program.site_at(address).zip(program.instruction_at(address));
        let Some((site, (sources, instruction))) = found else { return Vec::new() };
        let calls = site.function.source_calls(instruction.origin).skip(1);
        let mut lines: Vec<_> = calls.map(|(call, ..)| source_line(sources, call.span)).collect();
        lines.reverse();
        lines
    }

    pub fn write_to(&self, place: Place) -> Goal {
        match (self, place) {
            (_, Place::Memory { address, size }) => {
                Goal::MemoryWrite(address..address.saturating_add(size))
            }
            (Subject::Emulated(emulated), _) => {
                let addresses = writers_of(place, emulated.history.engine());
                Goal::Write { addresses, depth: None }
            }
            (Subject::Stack(history, _), Place::Local { call, index }) => {
                let machine = history.engine();
                let addresses = machine.program.writers_of(machine.address_in_call(call), index);
                Goal::Write { addresses, depth: Some(call.saturating_add(1)) }
            }
            (Subject::Stack(..), _) => Goal::Write { addresses: Vec::new(), depth: None },
        }
    }
}

/// The library functions and the instructions that write a register or a flag, in order.
fn writers_of(place: Place, machine: &Machine) -> Vec<u64> {
    let is_place = |register: Register| match place {
        Place::Register { number } => {
            register.is_gpr() && register.full_register().number() == number
        }
        Place::Vector { number } => register.is_vector_register() && register.number() == number,
        _ => false,
    };
    let mut factory = InstructionInfoFactory::new();
    let instructions = machine.instructions().filter(|instruction| match place {
        Place::Flag { bit } => instruction.rflags_modified() & bit != 0,
        _ => factory.info(instruction).used_registers().iter().any(|used| {
            is_place(used.register())
                && !matches!(used.access(), OpAccess::Read | OpAccess::CondRead)
        }),
    });
    let is_kept = matches!(place, Place::Register { number } if emulator::library_keeps(number));
    let functions = FUNCTIONS.iter().enumerate();
    let functions = functions.filter(|(_, it)| !is_kept || it.name.contains("longjmp"));
    let functions = functions.map(|(index, _)| crate::runtime::import_address(index));
    functions.chain(instructions.map(|instruction| instruction.ip())).collect()
}
