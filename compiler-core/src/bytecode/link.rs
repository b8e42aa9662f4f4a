//! Units into a program, by the emulator's linker.
//!
//! Each instruction takes one byte of the text section, only so that functions and faults have
//! addresses. Its distance from the start of that section is its position. The linker gives the
//! addresses of the symbols that the code uses by filling in a table.

use std::sync::Arc;

use cranelift_entity::{EntityRef, EntitySet};

use super::code::{Instruction, Label, Operation, Procedure, Unit};
use super::fuse::fuse;
use super::fused::Fused;
use crate::abi::object::{Definition, Object, Relocation, RelocationKind, SectionKind};
use crate::abi::object_builder::ObjectBuilder;
use crate::ir::{Module, Symbol, Symbols};
use crate::runtime::layout::IMAGE_START;
use crate::runtime::{self, Image, LinkError, Location};

pub struct Program {
    pub image: Arc<Image>,
    pub(super) routines: Vec<Routine>,
    /// For each position, the index of the routine that it lies in.
    owners: Vec<u32>,
    /// For each unit, the addresses of its symbols.
    addresses: Vec<Vec<u64>>,
    /// For each unit.
    symbols: Vec<Symbols>,
    pub(super) fused: Fused,
}

/// A procedure that has its place in a program.
pub(super) struct Routine {
    pub procedure: Procedure,
    pub unit: usize,
    /// The position of its first instruction.
    pub start: u32,
}

const ADDRESS_TABLE: SectionKind = SectionKind::RelocatedReadOnly;

impl Program {
    pub fn link(units: Vec<Unit>) -> Result<Program, LinkError> {
        let image = runtime::link(&units.iter().map(|unit| &unit.object).collect::<Vec<_>>())?;
        let (mut routines, mut owners, mut addresses) = (Vec::new(), Vec::new(), Vec::new());
        let mut symbols = Vec::new();
        for (index, unit) in units.into_iter().enumerate() {
            let table =
                image.contents_from(Location { object: index, section: ADDRESS_TABLE, offset: 0 });
            let cells = &table.as_chunks().0[..unit.symbols.len()];
            addresses.push(cells.iter().copied().map(u64::from_le_bytes).collect());
            symbols.push(unit.symbols);
            for procedure in unit.procedures {
                let start = owners.len() as u32;
                owners.resize(owners.len() + procedure.code.len(), routines.len() as u32);
                routines.push(Routine { procedure, unit: index, start });
            }
        }
        let mut program = Program {
            image: image.into(),
            routines,
            owners,
            addresses,
            symbols,
            fused: Fused::default(),
        };
        program.fused = fuse(&program);
        Ok(program)
    }

    /// The instruction that an address stands for, with the index of its unit.
    pub fn instruction_at(&self, address: u64) -> Option<(usize, &Instruction)> {
        let position = self.position_of(address)?;
        let routine = self.routine(position);
        Some((routine.unit, routine.instruction(position)))
    }

    /// That instruction as the listing has it.
    pub fn text_at(&self, address: u64) -> Option<String> {
        let (unit, instruction) = self.instruction_at(address)?;
        let procedure = &self.routine(self.position_of(address)?).procedure;
        Some(super::print::text(instruction.operation, procedure, &self.symbols[unit]))
    }

    /// Where its procedure goes on after that instruction, unless a table decides.
    pub fn successors(&self, address: u64) -> [Option<u64>; 2] {
        let Some(position) = self.position_of(address) else { return [None, None] };
        let routine = self.routine(position);
        let target = |label| Some(address_of(routine.position_of(label)));
        match routine.instruction(position).operation {
            Operation::Jump(label) => [target(label), None],
            Operation::JumpIf(_, label) => [target(label), Some(address + 1)],
            Operation::Switch(_) | Operation::Return | Operation::Trap => [None, None],
            _ => [Some(address + 1), None],
        }
    }

    /// The instructions of the procedure around `address` that write a cell of its call, counted
    /// from the first local.
    pub fn writers_of(&self, address: u64, cell: usize) -> Vec<u64> {
        let Some(routine) = self.position_of(address).map(|it| self.routine(it)) else {
            return Vec::new();
        };
        let writes = |&position: &u32| match routine.instruction(position).operation {
            Operation::Store(local) => local.index() == cell,
            operation => {
                let (popped, pushed) = routine.procedure.stack_effect(operation);
                let bottom = routine.top(position) - popped;
                (bottom..bottom + pushed).contains(&cell)
            }
        };
        let positions = (routine.start..).take(routine.procedure.code.len());
        positions.filter(writes).map(address_of).collect()
    }

    pub(super) fn position_of(&self, address: u64) -> Option<u32> {
        let position = u32::try_from(address.checked_sub(IMAGE_START)?).ok()?;
        ((position as usize) < self.owners.len()).then_some(position)
    }

    pub(super) fn routine(&self, position: u32) -> &Routine {
        &self.routines[self.owners[position as usize] as usize]
    }

    /// The routine that starts at an address.
    pub(super) fn routine_at(&self, address: u64) -> Option<&Routine> {
        let position = self.position_of(address)?;
        Some(self.routine(position)).filter(|routine| routine.start == position)
    }

    pub(super) fn symbol_address(&self, user: &Routine, symbol: Symbol, offset: i32) -> u64 {
        self.addresses[user.unit][symbol.index()].wrapping_add_signed(offset.into())
    }
}

impl Routine {
    pub fn instruction(&self, position: u32) -> &Instruction {
        &self.procedure.code[(position - self.start) as usize]
    }

    pub fn position_of(&self, label: Label) -> u32 {
        self.start + self.procedure.labels[label].position
    }

    /// The top of the operand stack before an instruction, counted from the first local.
    pub fn top(&self, position: u32) -> usize {
        self.procedure.locals.len() + self.instruction(position).depth as usize
    }
}

pub(super) fn address_of(position: u32) -> u64 {
    IMAGE_START + u64::from(position)
}

pub(super) fn object(module: &Module, procedures: &[Procedure]) -> Object {
    let mut builder = ObjectBuilder::new(&module.symbols);
    let mut used = EntitySet::new();
    let mut end = 0;
    for procedure in procedures {
        let size = procedure.code.len() as u64;
        builder
            .define(procedure.symbol, Definition { section: SectionKind::Text, offset: end, size });
        end += size;
        used.extend(procedure.code.iter().filter_map(|instruction| match instruction.operation {
            Operation::GlobalAddress(symbol, _) => Some(symbol),
            Operation::Call(symbol, _) => symbol,
            _ => None,
        }));
    }
    builder.object[SectionKind::Text].size = end;
    builder.object[ADDRESS_TABLE].size = 8 * module.symbols.len() as u64;
    for symbol in used.iter() {
        let (offset, symbol) = (8 * symbol.index() as u64, builder.index(symbol));
        let relocation = Relocation { offset, kind: RelocationKind::Absolute64, symbol, addend: 0 };
        builder.object[ADDRESS_TABLE].relocations.push(relocation);
    }
    module.data.iter().for_each(|data| builder.data(data));
    builder.object
}
