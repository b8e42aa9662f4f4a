//! Makes the final list: blocks end to end, no jump to the next one, labels only where something
//! jumps, and each instruction in iced-x86's form.

use cranelift_entity::SecondaryMap;
use iced_x86::{Code, IcedError, MemoryOperand, Register};

use super::assembly::{FunctionCode, Instruction, Label, Line, Reference};
use super::frame::Frame;
use super::function::MachineFunction;
use super::inst::{Address, AddressBase, MachineInst, Opcode, Operand};
use super::registers::Size;
use super::{Settings, locations, opcodes};
use crate::abi::object::RelocationKind;
use crate::ir::{Block, VariableKind};
use crate::opt::{Level, PassId};

/// A hot loop or a function that starts on such a boundary takes fewer fetches.
const CODE_ALIGN: u32 = 16;

pub fn lower(
    mut machine: MachineFunction,
    frame: Frame,
    index: u32,
    settings: Settings,
) -> FunctionCode {
    let mut is_target = SecondaryMap::new();
    for (position, &block) in machine.layout.iter().enumerate() {
        let insts = &mut machine.blocks[block].insts;
        if let Some(&next) = machine.layout.get(position + 1) {
            fall_through(insts, next);
        }
        // A branch need not be last: the peephole pass can turn the jump after it into a return.
        for jump in insts.iter().filter(|inst| inst.is_jump()) {
            if let Operand::Block(target) = jump.operands[0] {
                is_target[target] = true;
            }
        }
    }
    machine.jump_tables.iter().flat_map(|table| &table.1).for_each(|&it| is_target[it] = true);

    let aligns = matches!(settings.optimizer.level, Level::O2 | Level::O3);
    let label = |block| Label { function: index, block };
    let mut lines = Vec::with_capacity(machine.insts().count() + machine.layout.len());
    let mut last_loop = None.into();
    let mut first_lines = SecondaryMap::new();
    for &id in &machine.layout {
        let block = &machine.blocks[id];
        let starts_loop = std::mem::replace(&mut last_loop, block.inner_loop) != block.inner_loop;
        if is_target[id] {
            lines.extend(
                (aligns && starts_loop && block.inner_loop.is_some())
                    .then_some(Line::Align(CODE_ALIGN)),
            );
            lines.push(Line::Label(label(id)));
        }
        first_lines[id] = lines.len();
        lines.extend(block.insts.iter().map(|inst| match inst.opcode {
            Opcode::Cfi(cfi) => Line::Cfi(cfi),
            _ => Line::Instruction(instruction(inst, &machine, index)),
        }));
    }
    let in_slots = !machine.ir.in_ssa && !settings.is_on(PassId::Regalloc);
    let notes = machine.notes.take();
    let locations = notes.map(|it| locations::track(&machine, &frame, it, &first_lines, in_slots));
    let tables = machine.jump_tables.into_iter();
    FunctionCode {
        symbol: machine.ir.symbol,
        name: machine.ir.name,
        span: machine.ir.span,
        align: if aligns { CODE_ALIGN } else { 1 },
        lines,
        frame,
        locations: locations.unwrap_or_default(),
        inlined_calls: machine.ir.inlined_calls,
        jump_tables: tables
            .map(|(symbol, to)| (symbol, to.into_iter().map(label).collect()))
            .collect(),
    }
}

/// Drops a jump to the next block, turning the last condition round if that is what it takes.
fn fall_through(insts: &mut Vec<MachineInst>, next: Block) {
    if let [.., branch, jump] = &mut insts[..]
        && let Opcode::Jcc(flag) = branch.opcode
        && branch.operands[0] == next.into()
    {
        branch.opcode = Opcode::Jcc(flag.negated());
        std::mem::swap(&mut branch.operands, &mut jump.operands);
    }
    insts.pop_if(|last| last.opcode == Opcode::Jmp && last.operands[0] == next.into());
}

pub fn instruction(inst: &MachineInst, machine: &MachineFunction, function: u32) -> Instruction {
    let reference = inst.operands.iter().find_map(|operand| {
        let (symbol, offset, kind) = match *operand {
            Operand::Block(block) => return Some(Reference::Label(Label { function, block })),
            Operand::Function(symbol) => (symbol, 0, RelocationKind::Plt32),
            Operand::Memory(Address { base, displacement, .. }) => match base {
                AddressBase::Symbol(symbol) => (symbol, displacement, RelocationKind::Relative32),
                AddressBase::Got(symbol) => (symbol, 0, RelocationKind::Got32),
                _ => return None,
            },
            _ => return None,
        };
        Some(Reference::Symbol { symbol, offset, kind })
    });
    let names = inst.names.map(|name| {
        let variable = &machine.ir.variables[name.expand()?];
        (variable.kind != VariableKind::Synthetic).then(|| variable.name.clone())
    });
    let code = build(inst).unwrap_or_else(|error| unreachable!("{error} in {inst:?}"));
    Instruction {
        code,
        reference,
        address_immediate: None,
        origin: inst.origin,
        region: inst.region,
        names,
    }
}

fn build(inst: &MachineInst) -> Result<iced_x86::Instruction, IcedError> {
    use Operand::{Immediate, Memory, Reg};
    use iced_x86::Instruction as Iced;
    let (code, [first, second]) = opcodes::choose(inst);
    let mut operands = inst.operands;
    if inst.opcode == Opcode::Clear {
        let named = if code == Code::VEX_Vpxor_xmm_xmm_xmmm128 { 3 } else { 2 };
        operands[..named].fill(inst.operands[0]);
    }
    if let Some(selector) = inst.selector.map(i32::from) {
        match operands {
            [Reg(to), Reg(left), Reg(right)] => {
                return Iced::with4(
                    code,
                    to.sized(first),
                    left.sized(first),
                    right.sized(first),
                    selector,
                );
            }
            _ => operands[2] = Immediate(selector.into()),
        }
    }
    match (code, operands) {
        (_, [Reg(to), Reg(left), Reg(right)]) => {
            Iced::with3(code, to.sized(first), left.sized(second), right.sized(second))
        }
        (_, [Reg(to), Reg(left), Memory(right)]) => {
            Iced::with3(code, to.sized(first), left.sized(second), memory(right))
        }
        (Code::Cdqe, _) => Ok(Iced::with(code)),
        (Code::Movsb_m8_m8, _) => Iced::with_rep_movsb(64),
        (Code::Movsq_m64_m64, _) => Iced::with_rep_movsq(64),
        (Code::Stosb_m8_AL, _) => Iced::with_rep_stosb(64),
        (Code::Stosq_m64_RAX, _) => Iced::with_rep_stosq(64),
        (_, [Operand::None, ..]) => Ok(Iced::with(code)),
        (_, [Operand::Block(_) | Operand::Function(_), ..]) => Iced::with_branch(code, 0),
        (_, [Reg(only), Operand::None, _]) => Iced::with1(code, only.sized(first)),
        (_, [Memory(only), Operand::None, _]) => Iced::with1(code, memory(only)),
        (_, [Reg(to), Reg(from), Immediate(third)]) => {
            Iced::with3(code, to.sized(first), from.sized(second), third as i32)
        }
        (_, [Reg(to), Memory(from), Immediate(third)]) => {
            Iced::with3(code, to.sized(first), memory(from), third as i32)
        }
        (_, [Reg(to), Reg(from), _]) => Iced::with2(code, to.sized(first), from.sized(second)),
        (_, [Reg(to), Memory(from), _]) => Iced::with2(code, to.sized(first), memory(from)),
        (_, [Reg(to), Immediate(from), _]) => Iced::with2(code, to.sized(first), from),
        (_, [Memory(to), Reg(from), _]) => Iced::with2(code, memory(to), from.sized(second)),
        (_, [Memory(to), Immediate(from), _]) => Iced::with2(code, memory(to), from as i32),
        _ => unreachable!("x86 has no {inst:?}"),
    }
}

fn memory(address: Address) -> MemoryOperand {
    let (base, displacement) = match address.base {
        AddressBase::Reg(reg) => (reg.sized(Size::Qword), address.displacement),
        AddressBase::None | AddressBase::Thread => (Register::None, address.displacement),
        AddressBase::Symbol(_) | AddressBase::Got(_) => (Register::RIP, 0),
        AddressBase::Frame(_) | AddressBase::AboveOutgoing => {
            unreachable!("the frame has been laid out")
        }
    };
    // iced-x86 takes 8 to mean a 32-bit displacement with 64-bit registers.
    let displacement_size = match displacement {
        _ if matches!(base, Register::None | Register::RIP) => 8,
        0 => 0,
        -128..=127 => 1,
        _ => 8,
    };
    let index = address.index.map(|reg| reg.sized(Size::Qword)).unwrap_or_default();
    let scale = address.scale.into();
    let segment = if address.base == AddressBase::Thread { Register::FS } else { Register::None };
    MemoryOperand::new(base, index, scale, displacement.into(), displacement_size, false, segment)
}
