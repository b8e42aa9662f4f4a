//! The status flags, by name.

use iced_x86::RflagsBits;

use crate::emulator::StatusFlags;

pub struct StatusFlag {
    pub name: &'static str,
    pub title: &'static str,
    /// As iced-x86 numbers it.
    pub bit: u32,
    pub is_set: fn(StatusFlags) -> bool,
}

/// In the order in which a reader needs them.
pub const FLAGS: [StatusFlag; 6] = [
    StatusFlag { name: "ZF", title: "zero", bit: RflagsBits::ZF, is_set: |it| it.zero },
    StatusFlag { name: "SF", title: "sign", bit: RflagsBits::SF, is_set: |it| it.sign },
    StatusFlag { name: "CF", title: "carry", bit: RflagsBits::CF, is_set: |it| it.carry },
    StatusFlag { name: "OF", title: "overflow", bit: RflagsBits::OF, is_set: |it| it.overflow },
    StatusFlag { name: "PF", title: "parity", bit: RflagsBits::PF, is_set: |it| it.parity },
    StatusFlag { name: "AF", title: "adjust", bit: RflagsBits::AF, is_set: |it| it.adjust },
];

pub fn flags_among(bits: u32) -> impl Iterator<Item = &'static StatusFlag> {
    FLAGS.iter().filter(move |flag| flag.bit & bits != 0)
}
