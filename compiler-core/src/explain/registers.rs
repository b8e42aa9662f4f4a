//! The processor's registers and flags, as the Run view shows them.

use iced_x86::Register;
use serde::Serialize;

use super::cell::{Baseline, Cell};
use crate::emulator::{Machine, REGISTER_NAMES, StatusFlags};
use crate::runtime::library::RUBBISH;
use crate::x86::Assembly;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Processor {
    pub registers: Vec<NamedRegister>,
    pub flags: Vec<Flag>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct NamedRegister {
    pub name: String,
    pub value: Cell,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Flag {
    pub name: &'static str,
    pub title: &'static str,
    pub set: bool,
    pub changed: bool,
}

pub(super) const RSP: usize = 4;
pub(super) const RBP: usize = 5;

/// Encoding numbers in the order of textbooks and of gdb.
const READING_ORDER: [usize; 16] = [0, 3, 1, 2, 6, 7, RBP, RSP, 8, 9, 10, 11, 12, 13, 14, 15];

impl Processor {
    /// Of the vector registers it shows those numbered in `vectors`.
    pub fn new(machine: &Machine, baseline: &Baseline, vectors: &[usize]) -> Processor {
        let (now, before) = (machine.registers(), &baseline.registers);
        let integer = |name: &str, now: u64, before: u64| NamedRegister {
            name: name.to_owned(),
            value: Cell::new(now, 8, now != before, machine.image()),
        };
        let general = READING_ORDER
            .map(|at| integer(REGISTER_NAMES[at], now.general[at], before.general[at]));
        let vectors = vectors.iter().map(|&at| NamedRegister {
            name: format!("xmm{at}"),
            value: vector_cell(now.vector[at], now.vector[at] != before.vector[at]),
        });
        let rip = integer("rip", now.rip, before.rip);
        let flags = named_flags(now.flags).into_iter().zip(named_flags(before.flags));
        let flags = flags.map(|((name, title, set), (.., was))| Flag {
            name,
            title,
            set,
            changed: set != was,
        });
        Processor {
            registers: general.into_iter().chain([rip]).chain(vectors).collect(),
            flags: flags.collect(),
        }
    }
}

/// The numbers of the vector registers that some instruction names.
pub fn vector_registers_in(assembly: &Assembly) -> Vec<usize> {
    let mut is_used = [false; 16];
    for instruction in assembly.functions.iter().flat_map(|function| function.instructions()) {
        let code = &instruction.code;
        let registers = (0..code.op_count()).map(|operand| code.op_register(operand));
        for register in registers.filter(|register| Register::is_vector_register(*register)) {
            is_used[register.number()] = true;
        }
    }
    (0..is_used.len()).filter(|&number| is_used[number]).collect()
}

/// A register does not know its type, so the reading says which one it takes the lowest lane for.
fn vector_cell(bits: u128, changed: bool) -> Cell {
    let reading = match bits as u64 {
        0 => "0".to_owned(),
        RUBBISH => "clobbered".to_owned(),
        low if low >> 32 == 0 || low >> 32 == RUBBISH >> 32 => {
            format!("{:?} as float", f32::from_bits(low as u32))
        }
        low => format!("{:?} as double", f64::from_bits(low)),
    };
    Cell { hex: format!("{bits:#x}"), reading, changed }
}

fn named_flags(flags: StatusFlags) -> [(&'static str, &'static str, bool); 6] {
    [
        ("ZF", "zero", flags.zero),
        ("SF", "sign", flags.sign),
        ("CF", "carry", flags.carry),
        ("OF", "overflow", flags.overflow),
        ("PF", "parity", flags.parity),
        ("AF", "adjust", flags.adjust),
    ]
}
