//! A function's machine code as text, at any step of the back end, for its history.
//!
//! Virtual registers and frame slots have no place in x86's syntax. So a real register that the
//! instruction does not use stands in for each, and gives way to the true name once the ordinary
//! printer has done its work.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

use super::assembly::{Assembly, FunctionCode, Label, Line};
use super::function::{FrameSlot, MachineFunction, SlotKind};
use super::inst::{Address, AddressBase, MachineInst, Opcode, Operand};
use super::lower;
use super::print::{AssemblyPrinter, Syntax};
use super::registers::{Class, PHYSICAL_COUNT, Reg, RegSet, xmm};
use crate::ir::{Block, Printer, Value};
use crate::trace::TextBlock;

pub fn of_machine_code(machine: &MachineFunction, assembly: &Assembly) -> Vec<TextBlock> {
    let mut writer = Writer {
        machine,
        names: Names::new(machine, assembly),
        syntax: assembly.record_syntax,
        printer: AssemblyPrinter::new(assembly, assembly.record_syntax),
    };
    machine.layout.iter().map(|&block| writer.block(block)).collect()
}

/// Only the places that are jumped to have labels now, so its blocks make no graph.
pub fn of_final_code(code: &FunctionCode, assembly: &Assembly) -> Vec<TextBlock> {
    let start = |block, label| TextBlock { block, label, lines: vec![], successors: vec![] };
    let mut printer = AssemblyPrinter::new(assembly, assembly.record_syntax);
    let mut blocks = Vec::new();
    let mut current = start(Block::new(0), assembly.symbols[code.symbol].name.clone());
    for line in &code.lines {
        match line {
            Line::Label(label) => {
                blocks.push(std::mem::replace(&mut current, start(label.block, label.to_string())))
            }
            Line::Instruction(it) => current.lines.push((printer.instruction(it), it.origin)),
            _ => {}
        }
    }
    blocks.push(current);
    blocks
}

/// Notes for the assembler are not, nor is a move from a slot to itself, which spilling leaves for
/// the checker alone.
pub fn is_shown(inst: &MachineInst) -> bool {
    match inst.opcode {
        Opcode::Cfi(_) => false,
        Opcode::Mov => !(inst.operands[0].is_memory() && inst.operands[1].is_memory()),
        _ => true,
    }
}

/// A virtual register has the name of its value in the IR. Those that selection adds are `v1`, `v2`
/// and so on, and the parts that allocation splits off `x.1` are `x.1a`, `x.1b` and so on.
pub struct Names<'a> {
    machine: &'a MachineFunction,
    printer: Printer<'a>,
    /// From 1: among those of selection, or among the parts of one register.
    numbers: SecondaryMap<Reg, u32>,
}

impl<'a> Names<'a> {
    pub fn new(machine: &'a MachineFunction, assembly: &'a Assembly) -> Self {
        let variables = machine.ir.variables.values();
        let taken: FxHashSet<u32> =
            variables.filter_map(|it| it.name.strip_prefix('v')?.parse().ok()).collect();
        let mut fresh = (1..).filter(|number| !taken.contains(number));
        let mut parts: SecondaryMap<Reg, u32> = SecondaryMap::new();
        let mut numbers = SecondaryMap::new();
        let first_added = PHYSICAL_COUNT as usize + machine.ir.values.len();
        for (reg, data) in machine.registers.iter().skip(first_added) {
            numbers[reg] = if data.split_from == reg {
                fresh.next().expect("numbers do not run out")
            } else {
                let whole = whole_of(machine, reg);
                parts[whole] += 1;
                parts[whole]
            };
        }
        Names { machine, printer: Printer::new(&assembly.symbols, &machine.ir), numbers }
    }

    pub fn of(&self, reg: Reg) -> String {
        let (whole, number) = (whole_of(self.machine, reg), self.numbers[reg]);
        if !reg.is_virtual() {
            reg.name()
        } else if whole != reg {
            let name = self.of(whole);
            match number {
                ..=26 if name.ends_with(|last: char| last.is_ascii_digit()) => {
                    format!("{name}{}", char::from(b'a' + number as u8 - 1))
                }
                _ => format!("{name}.{number}"),
            }
        } else if number > 0 {
            format!("v{number}")
        } else {
            self.printer.name(Value::new(reg.index() - PHYSICAL_COUNT as usize)).to_string()
        }
    }

    /// Several spill slots can hold versions of one variable, so those go by number.
    pub fn slot(&self, slot: FrameSlot) -> String {
        let data = &self.machine.slots[slot];
        match data.variable.expand().filter(|_| data.kind == SlotKind::Object) {
            Some(variable) => format!("&{}", self.printer.variable(variable)),
            None => slot.to_string(),
        }
    }
}

fn whole_of(machine: &MachineFunction, mut reg: Reg) -> Reg {
    while machine.registers[reg].split_from != reg {
        reg = machine.registers[reg].split_from;
    }
    reg
}

struct Writer<'a> {
    machine: &'a MachineFunction,
    names: Names<'a>,
    syntax: Syntax,
    printer: AssemblyPrinter<'a>,
}

impl Writer<'_> {
    fn block(&mut self, block: Block) -> TextBlock {
        let data = &self.machine.blocks[block];
        let mut successors: Vec<_> = data.successors.iter().map(|&to| (to, None)).collect();
        let mut lines = Vec::with_capacity(data.insts.len());
        for inst in data.insts.iter().filter(|inst| is_shown(inst)) {
            let text = self.instruction(inst);
            if let (Opcode::Jcc(_), Operand::Block(target)) = (inst.opcode, inst.operands[0])
                && let Some((_, condition)) = successors.iter_mut().find(|it| it.0 == target)
            {
                *condition = text.split(' ').next().map(str::to_owned);
            }
            lines.push((text, inst.origin));
        }
        // The peephole pass turns a jump into a return, and has no more use for the list of edges.
        if data.insts.last().is_some_and(|last| matches!(last.opcode, Opcode::Ret { .. })) {
            successors.retain(|(_, condition)| condition.is_some());
        }
        TextBlock { block, label: self.machine.ir.label(block).to_string(), lines, successors }
    }

    fn instruction(&mut self, inst: &MachineInst) -> String {
        if inst.opcode == Opcode::Undefined {
            let place = match inst.operands[0] {
                Operand::Reg(reg) => self.names.of(reg),
                Operand::Memory(Address { base: AddressBase::Frame(slot), .. }) => {
                    format!("({})", self.names.slot(slot))
                }
                _ => unreachable!("only a value can be undefined"),
            };
            return format!("undefined {place}");
        }
        let (real, stand_ins) = self.with_stand_ins(inst);
        let text = self.real(&real);
        if stand_ins.is_empty() {
            return text;
        }
        let ends_word = |it: char| " ,()[]+-*:".contains(it);
        let mut named = String::new();
        for piece in text.split_inclusive(ends_word) {
            let word = piece.trim_end_matches(ends_word);
            let sigil = if self.syntax == Syntax::Att { "%" } else { "" };
            let register = word.strip_prefix(sigil).unwrap_or_default();
            let stand_in = stand_ins.iter().find(|(reg, _)| is_numbered(register, *reg));
            named.extend([stand_in.map_or(word, |(_, name)| name), &piece[word.len()..]]);
        }
        named
    }

    fn real(&mut self, inst: &MachineInst) -> String {
        let text = self.printer.instruction(&lower::instruction(inst, self.machine, 0));
        match inst.operands[0] {
            Operand::Block(block) => {
                let label = Label { function: 0, block }.to_string();
                text.replace(&label, &self.machine.ir.label(block).to_string())
            }
            _ => text,
        }
    }

    /// Stand-ins are `r8` to `r15` and `xmm8` to `xmm15`: no instruction has a special form for
    /// those, and all their parts are named by number.
    fn with_stand_ins(&self, inst: &MachineInst) -> (MachineInst, Vec<(Reg, String)>) {
        let mut used = RegSet::EMPTY;
        inst.for_each_register(|reg| {
            used |= (!reg.is_virtual()).then_some(reg).into_iter().collect()
        });
        let mut stand_ins: Vec<(Reg, String)> = Vec::new();
        let mut stand_in = |class, name: String| {
            let numbered = if class == Class::Sse { xmm } else { Reg::from_u32 };
            let free = (8..16).map(numbered).find(|&reg| !used.contains(reg));
            let reg = free.expect("no instruction names eight registers");
            used.insert(reg);
            stand_ins.push((reg, name));
            reg
        };
        let mut real = *inst;
        real.map_registers(|reg| match reg.is_virtual() {
            true => stand_in(self.machine.registers[reg].class, self.names.of(reg)),
            false => reg,
        });
        for operand in &mut real.operands {
            let Operand::Memory(address) = operand else { continue };
            let name = match address.base {
                AddressBase::Frame(slot) => self.names.slot(slot),
                AddressBase::AboveOutgoing => "above.arguments".to_owned(),
                _ => continue,
            };
            address.base = AddressBase::Reg(stand_in(Class::General, name));
        }
        (real, stand_ins)
    }
}

/// Whether this names a part of a stand-in, as `r9d` and `ymm9` do.
fn is_numbered(name: &str, reg: Reg) -> bool {
    let number = reg.as_u32() % 16;
    match reg.is_sse() {
        true => name.strip_prefix(['x', 'y']) == Some(&format!("mm{number}")),
        false => name.strip_suffix(['b', 'w', 'd']).unwrap_or(name) == format!("r{number}"),
    }
}
