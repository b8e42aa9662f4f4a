//! The peephole pass: looks at one or two neighbouring machine instructions at a time, knowing
//! which registers and flags are still needed after them.

use super::assembly::Assembly;
use super::function::MachineFunction;
use super::inst::{Address, AddressBase, Alu, Flag, MachineInst, Opcode, Operand, Shift, Unary};
use super::print::AssemblyPrinter;
use super::registers::{RSP, Reg, RegSet, Size};
use super::{Settings, lower};
use crate::ir::Block;
use crate::opt::{Level, PassId};
use crate::trace::{Outcome, Trace};

/// What is needed after an instruction.
#[derive(Clone, Copy)]
struct After {
    registers: RegSet,
    flags: FlagUse,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FlagUse {
    None,
    /// Only whether the result was zero, or negative.
    ZeroOrSign,
    Any,
}

/// The one instruction that replaces those looked at, and why.
type Found = Option<(MachineInst, &'static str)>;

pub fn run(
    machine: &mut MachineFunction,
    assembly: &Assembly,
    settings: Settings,
    trace: &mut Trace,
) {
    let live_out = machine.live_out();
    let for_size = settings.optimizer.level == Level::Os;
    let mut printer =
        trace.is_recording().then(|| AssemblyPrinter::new(assembly, assembly.record_syntax));
    for (position, &block) in machine.layout.iter().enumerate() {
        let bare_return = bare_return(machine, block, machine.layout.get(position + 1));
        let mut pending = std::mem::take(&mut machine.blocks[block].insts);
        let mut backwards = Vec::with_capacity(pending.len());
        let mut after = After { registers: live_out[block], flags: FlagUse::None };
        while let Some(inst) = pending.pop() {
            let by_pair = pending.last().and_then(|first| pair(first, &inst, after, for_size));
            let first = by_pair.and_then(|_| pending.pop());
            let Some((better, reason)) = by_pair
                .or_else(|| single(&inst, after, for_size))
                .or(bare_return.filter(|_| inst.opcode == Opcode::Jmp))
            else {
                after = step_back(&inst, after);
                backwards.push(inst);
                continue;
            };
            pending.push(better);
            if let Some(printer) = &mut printer {
                let mut text =
                    |inst: &MachineInst| printer.instruction(&lower::instruction(inst, machine, 0));
                let before: Vec<String> = first.iter().chain([&inst]).map(&mut text).collect();
                trace.remark(|| {
                    machine.remark(
                        PassId::Peephole,
                        inst.origin,
                        reason.to_owned(),
                        before.join("\n"),
                        Outcome::Rewritten(text(&better)),
                    )
                });
            }
        }
        backwards.reverse();
        machine.blocks[block].insts = backwards;
    }
}

/// A jump to a block that only returns.
fn bare_return(machine: &MachineFunction, block: Block, next: Option<&Block>) -> Found {
    let insts = &machine.blocks[block].insts;
    let goes_to_next =
        |inst: &MachineInst| next.is_some_and(|&next| inst.operands[0] == next.into());
    let Operand::Block(target) = insts.last()?.operands[0] else { return None };
    match machine.blocks[target].insts[..] {
        // Lowering drops or turns round a jump where the next block is a target.
        _ if insts.iter().rev().take(2).any(goes_to_next) => None,
        [ret] if matches!(ret.opcode, Opcode::Ret { .. }) => Some((
            MachineInst { serial: insts.last()?.serial, ..ret },
            "returning here saves the jump",
        )),
        _ => None,
    }
}

fn single(inst: &MachineInst, after: After, for_size: bool) -> Found {
    let size = inst.sizes[0];
    let keeps_flags = after.flags != FlagUse::None;
    let with = |opcode, size, operands: &[Operand]| MachineInst {
        names: inst.names,
        serial: inst.serial,
        ..inst.beside(opcode, size, operands)
    };
    let [to, from, _] = inst.operands;
    Some(match (inst.opcode, to, from) {
        (Opcode::Mov, Operand::Reg(_), Operand::Immediate(0)) if !keeps_flags => (
            with(Opcode::Clear, size, &[to]),
            "`xor` is a shorter way to get 0, and no one needs the flags",
        ),
        (Opcode::Mov, Operand::Reg(_), Operand::Immediate(constant @ 0..=0xFFFF_FFFF))
            if size == Size::Qword =>
        {
            (
                with(Opcode::Mov, Size::Dword, &[to, i64::from(constant as i32).into()]),
                "a 32-bit move is shorter, and clears the upper half",
            )
        }
        (Opcode::Alu(Alu::Cmp), Operand::Reg(_), Operand::Immediate(0)) => {
            (with(Opcode::Test, size, &[to, to]), "`test` sets the same flags, with no immediate")
        }
        (Opcode::Alu(Alu::And), Operand::Reg(_), Operand::Immediate(0..))
            if size == Size::Qword =>
        {
            (
                with(inst.opcode, Size::Dword, &[to, from]),
                "the mask clears the upper half, as a 32-bit instruction does anyway",
            )
        }
        (Opcode::Alu(alu @ (Alu::Add | Alu::Sub)), _, Operand::Immediate(1))
            if for_size && after.flags != FlagUse::Any =>
        {
            let step = if alu == Alu::Add { Unary::Inc } else { Unary::Dec };
            (with(Opcode::Unary(step), size, &[to]), "`inc` and `dec` need no immediate")
        }
        _ => return None,
    })
}

fn pair(first: &MachineInst, second: &MachineInst, after: After, for_size: bool) -> Found {
    let [to, from, _] = first.operands;
    let is_same_size = first.sizes[0] == second.sizes[0];
    match (first.opcode, second.opcode) {
        // Memory may be volatile, so only registers.
        (Opcode::Mov, Opcode::Mov)
            if first.as_copy().is_some() && is_same_size && second.operands[..2] == [from, to] =>
        {
            Some((*first, "the second move puts back what is there already"))
        }
        (Opcode::Mov, Opcode::Mov) if is_same_size => through_dead_register(first, second, after),
        (Opcode::Mov, _)
            if after.flags == FlagUse::None
                && is_same_size
                && second.written() == to.reg()
                && second.role(0).reads() =>
        {
            as_lea(first, second, for_size)
        }
        (Opcode::Mov, _) => reading_the_original(first, second, after),
        (Opcode::Alu(Alu::Add | Alu::Sub | Alu::And | Alu::Or | Alu::Xor), Opcode::Test)
            if is_same_size
                && second.operands[..2] == [to, to]
                && after.flags <= FlagUse::ZeroOrSign =>
        {
            Some((*first, "the arithmetic has set the flags already"))
        }
        _ => None,
    }
}

/// `mov a, x` and `mov b, a`, where nothing needs `a` afterwards.
fn through_dead_register(first: &MachineInst, second: &MachineInst, after: After) -> Found {
    let (to, between) = second.as_copy()?;
    if first.operands[0] != between.into() || after.registers.contains(between) || between == RSP {
        return None;
    }
    let operands = [to.into(), first.operands[1], Operand::None];
    let direct = MachineInst { operands, names: [second.names[0], first.names[1]], ..*first };
    (operands[0] != operands[1])
        .then_some((direct, "the value can go straight to where it is needed"))
}

/// A copy that only the next instruction reads.
fn reading_the_original(copy: &MachineInst, inst: &MachineInst, after: After) -> Found {
    let (to, from) = copy.as_copy().filter(|&(to, from)| to != RSP && from != RSP)?;
    let is_free_to_choose = inst.implicit_registers().0.is_empty()
        && !matches!(inst.opcode, Opcode::Shift(_) | Opcode::Cfi(_));
    let is_read_only_here = inst.live_before(RegSet::EMPTY).contains(to)
        && inst.written() != Some(to)
        && !after.registers.contains(to);
    // A narrow copy may have been made for its clear upper half, unless it is read as narrowly.
    let is_whole = copy.sizes[0] == Size::Qword
        || inst.sizes[1] <= copy.sizes[0]
            && inst.sizes[0] <= copy.sizes[0]
            && (inst.opcode == Opcode::Lea || !inst.operands.iter().any(|it| it.is_memory()));
    let mut direct = *inst;
    direct.map_registers(|reg| if reg == to { from } else { reg });
    (is_free_to_choose && is_read_only_here && is_whole)
        .then_some((direct, "the instruction can read the original, so the copy is not needed"))
}

/// A copy and an addition or small shift.
fn as_lea(copy: &MachineInst, inst: &MachineInst, for_size: bool) -> Found {
    let (to, from) = copy.as_copy().filter(|&(to, _)| inst.operands[0] == to.into())?;
    let sum = |other: Reg| Address::at(from, 0).indexed(if other == to { from } else { other }, 1);
    let address = match (inst.opcode, inst.operands[1]) {
        _ if inst.sizes[0] < Size::Dword || from == RSP => return None,
        (Opcode::Alu(Alu::Add), Operand::Reg(other)) => sum(other),
        (Opcode::Alu(Alu::Add), Operand::Immediate(bytes)) => Address::at(from, bytes as i32),
        (Opcode::Alu(Alu::Sub), Operand::Immediate(bytes)) => {
            Address::at(from, (bytes as i32).checked_neg()?)
        }
        (Opcode::Shift(Shift::Shl), Operand::Immediate(1)) => sum(from),
        (Opcode::Shift(Shift::Shl), Operand::Immediate(count @ (2 | 3))) if !for_size => {
            Address::new(AddressBase::None, 0).indexed(from, 1 << count)
        }
        _ => return None,
    };
    let lea = inst.beside(Opcode::Lea, inst.sizes[0], &[to.into(), address.into()]);
    Some((
        MachineInst { names: [inst.names[0], None.into()], serial: inst.serial, ..lea },
        "`lea` copies and computes in one instruction, and no one needs the flags",
    ))
}

fn step_back(inst: &MachineInst, after: After) -> After {
    let flags = match inst.opcode {
        Opcode::Jcc(flag) | Opcode::Set(flag) | Opcode::Cmov(flag) => after.flags.max(match flag {
            Flag::Equal | Flag::NotEqual | Flag::Sign | Flag::NotSign => FlagUse::ZeroOrSign,
            _ => FlagUse::Any,
        }),
        _ if inst.ends_flags() => FlagUse::None,
        _ => after.flags,
    };
    After { registers: inst.live_before(after.registers), flags }
}
