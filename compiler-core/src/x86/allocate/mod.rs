//! Register allocation. Both allocators work in rounds: try to give every virtual register a real
//! one, move those that get none to the stack, and try again.

mod checker;
mod colour;
mod graph;
mod liveness;
mod naive;
mod recorder;
mod spill;
mod split;

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::Settings;
use super::assembly::Assembly;
use super::function::MachineFunction;
use super::inst::{AddressBase, Opcode, Operand};
use super::registers::{Reg, RegSet};
use crate::ir::VariableKind;
use crate::opt::PassId;
use crate::trace::{Outcome, Trace};
use graph::Graph;
use liveness::Liveness;
use recorder::Recorder;
use spill::Costs;

/// The real register of each virtual one.
type Assignment = SecondaryMap<Reg, PackedOption<Reg>>;

/// More values than this are never live at once in the interference graph: the rest are spilled
/// first. That keeps the graph linear in the size of the function.
const MAX_PRESSURE: usize = 96;

pub fn allocate(
    machine: &mut MachineFunction,
    assembly: &Assembly,
    settings: Settings,
    trace: &mut Trace,
) {
    let original = settings.optimizer.verify.then(|| checker::Original::record(machine));
    let offered = RegSet::offered(settings.register_limit, machine.has_frame_pointer);
    let assignment = match settings.is_on(PassId::Regalloc) {
        true => colour_in_rounds(machine, assembly, offered, trace),
        false => naive::allocate(machine, offered, settings.register_limit.is_some()),
    };
    apply(machine, &assignment);
    if let Some(Err(fault)) = original.map(|original| original.check(machine)) {
        panic!("bad allocation in `{}`: {fault}", machine.ir.name);
    }
    if let Some(mut notes) = machine.notes.take() {
        notes.settle_undefined(machine);
        machine.notes = Some(notes);
    }
    for block in machine.blocks.values_mut() {
        block.insts.retain(|inst| match inst.opcode {
            Opcode::Mov => inst.operands[0] != inst.operands[1],
            opcode => opcode != Opcode::Undefined,
        });
    }
}

fn colour_in_rounds(
    machine: &mut MachineFunction,
    assembly: &Assembly,
    offered: RegSet,
    trace: &mut Trace,
) -> Assignment {
    let mut recorder = Recorder::new(machine, trace);
    let mut is_first_try = true;
    loop {
        let all_fit = std::mem::take(&mut is_first_try);
        let costs = Costs::new(machine);
        let liveness = Liveness::new(machine, &costs);
        recorder.begin_round(machine, assembly, &costs, offered);
        let graph = Graph::build(machine, &liveness, &costs, &mut recorder);
        if !graph.crowded_out.is_empty() {
            let groups: Vec<Vec<Reg>> = graph.crowded_out.iter().map(|&reg| vec![reg]).collect();
            report(machine, trace, graph.crowded_out.iter().copied(), |_| {
                format!("is spilled: more than {MAX_PRESSURE} values are live at once")
            });
            recorder.abandon_round(groups.len());
            spill::spill_groups(machine, &groups, &costs);
            continue;
        }
        let call_costs = graph.call_costs.clone();
        let groups = match colour::colour(machine, graph, &costs, offered, &mut recorder) {
            Ok(assignment) => {
                if all_fit {
                    report_all_fit(machine, &assignment, trace);
                }
                recorder.finish(machine, trace);
                return assignment;
            }
            Err(groups) => groups,
        };
        let (saved, spilled): (Vec<_>, Vec<_>) = groups
            .into_iter()
            .partition(|group| split::pays_around_calls(machine, group, &costs, &call_costs));
        report(machine, trace, saved.iter().flatten().copied(), |_| {
            "is saved around calls, which are rarer than its uses: no register that calls preserve \
             is free for it"
                .to_owned()
        });
        let variables = spilled.iter().flatten().copied().filter(|&reg| !costs.is_constant(reg));
        report(machine, trace, variables, |reg| {
            let calls = if call_costs[reg] > 0.0 { ", or is overwritten by a call" } else { "" };
            format!("is spilled: every register holds a value that is live at the same time{calls}")
        });
        split::around_calls(machine, &saved, &liveness);
        let fates = spill::decide(machine, &spilled, &costs);
        split::around_loops(machine, &fates, &liveness);
        recorder.fates(machine, assembly, &saved, &fates);
        spill::rewrite(machine, &fates);
    }
}

/// Says where the variables are, when no value had to be spilled.
fn report_all_fit(machine: &MachineFunction, assignment: &Assignment, trace: &mut Trace) {
    let place = |(reg, real): (Reg, &PackedOption<Reg>)| {
        let variable = &machine.ir.variables[machine.registers.get(reg)?.variable.expand()?];
        let is_users = variable.kind != VariableKind::Synthetic;
        real.expand()
            .filter(|_| is_users)
            .map(|real| format!("{} in {}", variable.name, real.name()))
    };
    trace.remark(|| {
        let places: BTreeSet<String> = assignment.iter().filter_map(place).collect();
        machine.remark(
            PassId::Regalloc,
            machine.ir.span.into(),
            "there are registers enough for all values that are live at once, so none is \
                     spilled to the stack"
                .to_owned(),
            String::new(),
            Outcome::Added(Vec::from_iter(places).join(", ")),
        )
    });
}

/// One remark for each source variable among the registers, at its first mention.
fn report(
    machine: &MachineFunction,
    trace: &mut Trace,
    registers: impl Iterator<Item = Reg>,
    verdict: impl Fn(Reg) -> String,
) {
    if !trace.is_recording() {
        return;
    }
    let mut is_due = SecondaryMap::new();
    registers.for_each(|reg| is_due[reg] = true);
    let mut is_told = SecondaryMap::new();
    for inst in machine.insts() {
        inst.for_each_register(|reg| {
            if let Some(variable) = machine.registers[reg].variable.expand().filter(|_| is_due[reg])
                && machine.ir.variables[variable].kind != VariableKind::Synthetic
                && !std::mem::replace(&mut is_told[variable], true)
            {
                trace.remark(|| {
                    machine.remark(
                        PassId::Regalloc,
                        inst.origin,
                        format!("`{}` {}", machine.ir.variables[variable].name, verdict(reg)),
                        String::new(),
                        Outcome::Refused,
                    )
                });
            }
        });
    }
}

/// Puts in the real registers, noting first which variables the virtual ones stood for.
fn apply(machine: &mut MachineFunction, assignment: &Assignment) {
    for inst in machine.blocks.values_mut().flat_map(|block| &mut block.insts) {
        for (name, operand) in inst.names.iter_mut().zip(inst.operands) {
            match operand {
                Operand::Reg(reg) => *name = machine.registers[reg].variable,
                Operand::Memory(address) if name.is_none() => {
                    if let AddressBase::Frame(slot) = address.base {
                        *name = machine.slots[slot].variable;
                    }
                }
                _ => {}
            }
        }
        inst.map_registers(|reg| if reg.is_virtual() { assignment[reg].unwrap() } else { reg });
    }
}
