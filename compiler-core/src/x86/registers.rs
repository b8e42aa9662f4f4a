//! Registers, real and virtual, and what System V asks of each.

use std::ops::{BitAnd, BitOr, BitOrAssign, RangeInclusive, Sub};

use cranelift_entity::entity_impl;
use iced_x86::Register;

/// The general registers in the order of their encodings, then the SSE registers, then any number
/// of virtual ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RBX: Reg = Reg(3);
pub const RSP: Reg = Reg(4);
pub const RBP: Reg = Reg(5);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);
const R8: Reg = Reg(8);
const R9: Reg = Reg(9);
pub const R10: Reg = Reg(10);
pub const R11: Reg = Reg(11);
const R12: Reg = Reg(12);
const R13: Reg = Reg(13);
const R14: Reg = Reg(14);
const R15: Reg = Reg(15);

pub const fn xmm(number: u32) -> Reg {
    Reg(16 + number)
}

pub const PHYSICAL_COUNT: u32 = 32;

pub const GENERAL_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const SSE_ARGUMENTS: [Reg; 8] =
    [xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)];
pub const GENERAL_RESULTS: [Reg; 2] = [RAX, RDX];
pub const CALLEE_SAVED: RegSet = RegSet::of(&[RBX, RBP, R12, R13, R14, R15]);
pub const CALLER_SAVED: RegSet = RegSet(!CALLEE_SAVED.0 & !RegSet::of(&[RSP]).0);

/// The order in which registers are handed out: those that need no saving first, and among them
/// those with short encodings.
const PREFERENCE: [Reg; 15] =
    [RAX, RDX, RCX, RSI, RDI, R8, R9, R10, R11, RBX, RBP, R12, R13, R14, R15];

/// What `--regs` may be.
pub const REGISTER_LIMITS: RangeInclusive<u32> = 3..=15;

/// The order in which `--regs=K` offers registers. No instruction or call demands the first ones,
/// so a small K gives the textbook's problem: K colours, and nothing else in the way.
const LIMITED_ORDER: [Reg; 15] =
    [RBX, R12, R13, R14, R15, RBP, R10, R11, R8, R9, RSI, RDI, RCX, RDX, RAX];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    Sse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
}

impl Size {
    pub fn of_bytes(bytes: u32) -> Size {
        [Size::Byte, Size::Word, Size::Dword, Size::Qword, Size::Xmm, Size::Ymm]
            [bytes.ilog2() as usize]
    }

    pub fn bytes(self) -> u32 {
        1 << self as u32
    }
}

impl Reg {
    pub fn is_virtual(self) -> bool {
        self.0 >= PHYSICAL_COUNT
    }

    pub fn is_sse(self) -> bool {
        (16..PHYSICAL_COUNT).contains(&self.0)
    }

    /// The part of a real register that has this size.
    pub fn sized(self, size: Size) -> Register {
        match size {
            Size::Ymm => Register::YMM0 + (self.0 - 16),
            _ if self.is_sse() => Register::XMM0 + (self.0 - 16),
            // iced-x86 lists ah, ch, dh and bh between bl and spl.
            Size::Byte if self.0 >= 4 => Register::SPL + (self.0 - 4),
            Size::Byte => Register::AL + self.0,
            Size::Word => Register::AX + self.0,
            Size::Dword => Register::EAX + self.0,
            Size::Qword | Size::Xmm => Register::RAX + self.0,
        }
    }

    /// A general register's number in call frame information.
    pub fn dwarf_number(self) -> u16 {
        [0, 2, 1, 3, 7, 6, 4, 5].get(self.0 as usize).copied().unwrap_or(self.0 as u16)
    }

    pub fn name(self) -> String {
        match ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"].get(self.0 as usize) {
            Some(name) => name.to_string(),
            None if self.is_sse() => format!("xmm{}", self.0 - 16),
            None => format!("r{}", self.0),
        }
    }
}

/// A set of real registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegSet(u32);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const ALL: RegSet = RegSet(u32::MAX);

    pub const fn of(registers: &[Reg]) -> RegSet {
        match registers {
            [] => RegSet::EMPTY,
            [first, rest @ ..] => RegSet(1 << first.0 | RegSet::of(rest).0),
        }
    }

    pub fn of_class(class: Class) -> RegSet {
        RegSet(if class == Class::General { 0xFFFF } else { 0xFFFF_0000 })
    }

    /// The registers that values may have.
    pub fn offered(limit: Option<u32>, has_frame_pointer: bool) -> RegSet {
        let general = LIMITED_ORDER.into_iter().filter(|&reg| reg != RBP || !has_frame_pointer);
        let general: RegSet = general.take(limit.unwrap_or(u32::MAX) as usize).collect();
        general | RegSet::of_class(Class::Sse)
    }

    pub fn contains(self, reg: Reg) -> bool {
        !reg.is_virtual() && self.0 & 1 << reg.0 != 0
    }

    pub fn insert(&mut self, reg: Reg) {
        self.0 |= 1 << reg.0;
    }

    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !(1 << reg.0);
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let reg = (!self.is_empty()).then(|| Reg(self.0.trailing_zeros()))?;
            self.remove(reg);
            Some(reg)
        })
    }

    /// Its members, as a record names them.
    pub fn numbers(self) -> Vec<u32> {
        self.iter().map(Reg::as_u32).collect()
    }

    pub fn most_preferred(self) -> Option<Reg> {
        PREFERENCE.into_iter().find(|&reg| self.contains(reg)).or_else(|| self.iter().next())
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(registers: I) -> Self {
        RegSet(registers.into_iter().fold(0, |bits, reg| bits | 1 << reg.0))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}
