//! The processor's registers and flags.

use serde::Serialize;

use super::cell::{Cell, Painter, Place};
use super::lanes::Vector;
use crate::emulator::{RBP, REGISTER_NAMES, RSP, Registers};
use crate::explain::flags::{FLAGS, StatusFlag};

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Processor {
    pub registers: Vec<NamedRegister>,
    /// Those that the program uses.
    pub vectors: Vec<Vector>,
    pub flags: Vec<Flag>,
    /// `rip`, in hex and by its function.
    pub next: (String, String),
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct NamedRegister {
    pub name: &'static str,
    pub value: Cell,
    /// The source variables that it holds.
    pub holds: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Flag {
    pub name: &'static str,
    pub title: &'static str,
    pub set: bool,
    pub changed: bool,
    pub place: Place,
}

/// Encoding numbers in the order of textbooks and of gdb.
const READING_ORDER: [usize; 16] = [0, 3, 1, 2, 6, 7, RBP, RSP, 8, 9, 10, 11, 12, 13, 14, 15];

impl Painter<'_> {
    /// `holds` gives the variables in a general register.
    pub fn processor(
        &self,
        now: &Registers,
        vectors: Vec<Vector>,
        holds: &dyn Fn(usize) -> Vec<String>,
    ) -> Processor {
        let before = self.baseline.registers.as_ref().unwrap_or(now);
        let registers = READING_ORDER.map(|number| {
            let (bits, place) = (now.general[number], Place::Register { number });
            let value = self.cell(place, bits, 8, bits != before.general[number]);
            NamedRegister { name: REGISTER_NAMES[number], value, holds: holds(number) }
        });
        let flags = FLAGS.map(|StatusFlag { name, title, bit, is_set }| {
            let set = is_set(now.flags);
            Flag {
                name,
                title,
                set,
                changed: set != is_set(before.flags),
                place: Place::Flag { bit },
            }
        });
        let function = self.pointee(now.rip).unwrap_or_default();
        let next = (format!("{:#x}", now.rip), function);
        Processor { registers: registers.into(), vectors, flags: flags.into(), next }
    }
}
