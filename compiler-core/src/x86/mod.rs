//! The x86-64 back end.
//!
//! Each function goes through `select` (machine instructions on virtual registers), `allocate`
//! (real registers and stack slots), `frame` (prologue and epilogues), `peephole`, and `lower`
//! (the final list). That one list, an [`Assembly`], is what `print` writes as text and `encode`
//! turns into bytes. `assemble` goes the other way, from text to that list and its bytes.

mod allocate;
mod assemble;
mod assembly;
mod dispatch;
pub mod dwarf;
mod elf;
mod encode;
mod frame;
mod function;
mod inst;
mod jumps;
mod layout;
pub mod locations;
mod lower;
mod opcodes;
mod peephole;
mod print;
mod protector;
mod registers;
mod select;
mod snapshot;

pub use assemble::{Written, assemble, is_listing};
pub use assembly::{Assembly, Cfi, FunctionCode, Instruction, Label, Line, Reference, Region};
pub use elf::write_elf;
pub use encode::{Encoded, encode};
pub use frame::{Frame, FrameItem, FrameItemKind};
pub use print::{AssemblyPrinter, Syntax, TextLine};
pub use protector::StackProtector;
pub use registers::REGISTER_LIMITS;

use crate::ir::Module;
use crate::opt::{self, PassId};
use crate::source::Diagnostic;
use crate::trace::{Snapshot, StepKind, Trace};
use function::MachineFunction;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub optimizer: opt::Settings,
    /// How many general registers values may have, within [`REGISTER_LIMITS`].
    pub register_limit: Option<u32>,
    /// Whether a function that calls none may use the 128 bytes below the stack pointer.
    pub red_zone: bool,
    pub stack_protector: StackProtector,
    /// Whether to fill in [`FunctionCode::locations`].
    pub tracks_variables: bool,
    pub record_syntax: Syntax,
}

impl Settings {
    fn is_on(&self, pass: PassId) -> bool {
        self.optimizer.passes.contains(pass)
    }
}

/// The one way in which this can fail is a frame too large to address.
pub fn generate(
    module: Module,
    settings: Settings,
    trace: &mut Trace,
) -> Result<Assembly, Box<Diagnostic>> {
    let mut assembly = Assembly::new(module.symbols, module.data);
    assembly.declarations = module.declarations;
    assembly.tracks_variables = settings.tracks_variables;
    assembly.record_syntax = settings.record_syntax;
    let handler = protector::failure_handler(&mut assembly.symbols, settings.stack_protector);
    for function in module.functions {
        let mut machine = select::select(function, &mut assembly, settings);
        let symbol = machine.ir.symbol;
        let end_step = |kind, machine: &MachineFunction, trace: &mut Trace| {
            let code = || Some(Snapshot::Text(snapshot::of_machine_code(machine, &assembly)));
            trace.end_step(symbol, kind, code);
        };
        // Gives the step that the pass will be, if it is on.
        let begin = |id: PassId, trace: &mut Trace| {
            let name = id.pass().name;
            if !settings.is_on(id) {
                trace.skip_pass(symbol, name);
                return None;
            }
            Some(StepKind::Pass(name))
        };
        end_step(StepKind::Selection, &machine, trace);
        let allocation = begin(PassId::Regalloc, trace).unwrap_or(StepKind::StackSlots);
        allocate::allocate(&mut machine, &assembly, settings, trace);
        end_step(allocation, &machine, trace);
        if let Some(step) = begin(PassId::Dispatch, trace) {
            dispatch::run(&mut machine, trace);
            end_step(step, &machine, trace);
        }
        if machine.ir.in_ssa || settings.is_on(PassId::Regalloc) {
            jumps::skip_empty_blocks(&mut machine);
            end_step(StepKind::EmptyBlocks, &machine, trace);
        }
        if let Some(step) = begin(PassId::BlockLayout, trace) {
            jumps::hoist_edge_copies(&mut machine, trace);
            layout::run(&mut machine, trace);
            end_step(step, &machine, trace);
        }
        if let Some(handler) = handler {
            protector::run(&mut machine, &assembly.declarations, settings.stack_protector, handler);
        }
        let frame = frame::build(&mut machine, &assembly.declarations, settings)?;
        if settings.is_on(PassId::OmitFramePointer) {
            frame::report_frame_pointer(&machine, trace);
        }
        end_step(StepKind::Frame, &machine, trace);
        if let Some(step) = begin(PassId::Peephole, trace) {
            peephole::run(&mut machine, &assembly, settings, trace);
            end_step(step, &machine, trace);
        }
        let code = lower::lower(machine, frame, assembly.functions.len() as u32, settings);
        let text = || Some(Snapshot::Text(snapshot::of_final_code(&code, &assembly)));
        trace.end_step(symbol, StepKind::Assembly, text);
        assembly.functions.push(code);
    }
    Ok(assembly)
}
