//! How System V passes and returns structs and unions (AMD64 psABI 3.2.3), and how it lays out
//! the arguments of a variadic function (3.5.7).
//!
//! An aggregate of up to 16 bytes is cut into two "eightbytes". One that holds only floats travels
//! in a vector register, any other in a general one. Larger aggregates travel in memory.

use smallvec::SmallVec;

pub const GENERAL_ARGUMENT_REGISTERS: u32 = 6;
pub const VECTOR_ARGUMENT_REGISTERS: u32 = 8;

/// The size of the largest aggregate that travels in registers.
const MAX_BYTES: usize = 16;

/// What a byte belongs to. Where several meet in an eightbyte, the last in this order wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    #[default]
    Padding,
    Float,
    Integer,
    /// `long double`
    X87,
}

/// All that passing a type depends on, besides its size: what its first 16 bytes hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    classes: [Class; MAX_BYTES],
    /// The alignment of the scalar that starts at each byte, less one.
    alignment_masks: [u8; MAX_BYTES],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    /// Each in a register of its own, if there are enough left for all. An empty struct has none.
    Registers(SmallVec<[Eightbyte; 2]>),
    Memory,
    /// It is one `long double`, which comes back on the x87 stack.
    X87,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Eightbyte {
    pub offset: u32,
    /// Less than 8 at the end of an aggregate.
    pub size: u32,
    pub is_float: bool,
}

impl Shape {
    pub fn scalar(class: Class, size: u64) -> Shape {
        let mut shape = Shape::unaligned(class, size);
        shape.alignment_masks[0] = size.saturating_sub(1) as u8;
        shape
    }

    /// Bytes that may stand anywhere, as those of a bit-field may.
    pub fn unaligned(class: Class, size: u64) -> Shape {
        let mut shape = Shape::default();
        shape.classes[..size as usize].fill(class);
        shape
    }

    /// The shape of an array of this. As in gcc, only the first element's alignment counts.
    pub fn repeated(self, stride: u64, count: u64) -> Shape {
        let mut array = Shape::default();
        for index in 0..count.min(MAX_BYTES as u64) {
            array.add(index * stride, &self);
        }
        Shape {
            alignment_masks: if count > 0 { self.alignment_masks } else { [0; MAX_BYTES] },
            ..array
        }
    }

    /// Adds a member.
    pub fn add(&mut self, offset: u64, member: &Shape) {
        for (from, to) in (offset.min(MAX_BYTES as u64) as usize..MAX_BYTES).enumerate() {
            self.classes[to] = self.classes[to].max(member.classes[from]);
            self.alignment_masks[to] |= member.alignment_masks[from];
        }
    }

    pub fn passing(&self, size: u64) -> Passing {
        let is_misaligned =
            (0..).zip(self.alignment_masks).any(|(offset, mask): (u8, u8)| offset & mask != 0);
        if size > MAX_BYTES as u64 || is_misaligned {
            return Passing::Memory;
        }
        let mut eightbytes = SmallVec::new();
        for (offset, bytes) in (0..).step_by(8).zip(self.classes[..size as usize].chunks(8)) {
            match bytes.iter().max() {
                Some(Class::X87) => return Passing::X87,
                Some(Class::Padding) | None => {}
                Some(&class) => {
                    eightbytes.push(Eightbyte {
                        offset,
                        size: bytes.len() as u32,
                        is_float: class == Class::Float,
                    });
                }
            }
        }
        Passing::Registers(eightbytes)
    }
}

/// Counts the registers that the arguments of a call have taken so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArgumentRegisters {
    pub general: u32,
    pub vector: u32,
}

impl ArgumentRegisters {
    /// Takes a register for each part of one argument, or none if they do not all fit.
    pub fn take(&mut self, are_floats: impl IntoIterator<Item = bool>) -> bool {
        let mut after = *self;
        for is_float in are_floats {
            *(if is_float { &mut after.vector } else { &mut after.general }) += 1;
        }
        let fits = after.general <= GENERAL_ARGUMENT_REGISTERS
            && after.vector <= VECTOR_ARGUMENT_REGISTERS;
        if fits {
            *self = after;
        }
        fits
    }
}

/// The fields of a `va_list`, and the area where a variadic function saves its registers.
pub mod va_list {
    pub const SIZE: u64 = 24;
    /// Two 32-bit offsets into the save area: of the next general and the next vector register.
    pub const GENERAL_OFFSET: i64 = 0;
    pub const VECTOR_OFFSET: i64 = 4;
    /// The address of the next argument on the stack.
    pub const STACK_AREA: i64 = 8;
    /// The address of the save area.
    pub const SAVE_AREA: i64 = 16;

    /// Where each kind of register ends in the save area.
    pub const GENERAL_END: u32 = 8 * super::GENERAL_ARGUMENT_REGISTERS;
    pub const VECTOR_END: u32 = GENERAL_END + 16 * super::VECTOR_ARGUMENT_REGISTERS;
}
