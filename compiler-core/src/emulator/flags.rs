//! Lazy flags: an instruction records its operands, and flags are worked out only when read.
//!
//! Most reads follow a comparison and ask how its operands are ordered, which needs no flags.

use iced_x86::ConditionCode;

use super::integer::Width;

pub const CARRY: u8 = 1;
pub const ZERO: u8 = 2;
pub const SIGN: u8 = 4;
pub const OVERFLOW: u8 = 8;
pub const PARITY: u8 = 16;
pub const ADJUST: u8 = 32;
const ALL: u8 = 63;

#[derive(Clone, Copy)]
pub struct Flags {
    /// Sign-extended from `width`, which keeps both their signed and their unsigned order.
    left: i64,
    right: i64,
    origin: Origin,
    width: Width,
    /// The flags that are as in `forced_values`, whatever the operation gave.
    forced: u8,
    forced_values: u8,
}

/// The operation that set the flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Subtract,
    Add,
    Multiply,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
}

/// The six status flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatusFlags {
    pub carry: bool,
    pub parity: bool,
    pub adjust: bool,
    pub zero: bool,
    pub sign: bool,
    pub overflow: bool,
}

/// `flag` if `condition` holds, else no flag.
#[inline(always)]
pub fn flag_if(condition: bool, flag: u8) -> u8 {
    u8::from(condition) * flag
}

impl Flags {
    #[inline(always)]
    pub fn after(origin: Origin, width: Width, left: u64, right: u64) -> Flags {
        let (left, right) = (width.sign_extend(left), width.sign_extend(right));
        Flags { left, right, origin, width, forced: 0, forced_values: 0 }
    }

    /// The flags of a logical operation are those of comparing its result with zero.
    #[inline(always)]
    pub fn of_result(width: Width, result: u64) -> Flags {
        Flags::after(Origin::Subtract, width, result, 0)
    }

    #[inline(always)]
    pub fn exactly(values: u8) -> Flags {
        Flags { forced: ALL, forced_values: values, ..Flags::of_result(Width::Qword, 0) }
    }

    /// Sets the flags in `which` as they are in `values`, and keeps the others.
    #[inline(always)]
    pub fn force(&mut self, which: u8, values: u8) {
        self.forced |= which;
        self.forced_values = self.forced_values & !which | values;
    }

    #[inline(always)]
    pub fn satisfy(&self, condition: &Condition) -> bool {
        let flags = if self.origin == Origin::Subtract && self.forced == 0 && condition.is_ordering
        {
            flag_if((self.left as u64) < self.right as u64, CARRY)
                | flag_if(self.left == self.right, ZERO)
                | flag_if(self.left < self.right, SIGN)
        } else if self.forced == ALL {
            self.forced_values
        } else {
            self.evaluate()
        };
        condition.truth_table >> (flags & !ADJUST) & 1 != 0
    }

    #[inline(always)]
    pub fn carry(&self) -> bool {
        if self.forced & CARRY != 0 { self.forced_values & CARRY != 0 } else { self.outcome().1 }
    }

    pub fn compared(&self) -> Option<(i64, i64, usize)> {
        let operands = (self.left, self.right, self.width.bytes() as usize);
        (self.origin == Origin::Subtract && self.forced == 0).then_some(operands)
    }

    pub fn status(&self) -> StatusFlags {
        let flags = self.evaluate();
        let [carry, parity, adjust, zero, sign, overflow] =
            [CARRY, PARITY, ADJUST, ZERO, SIGN, OVERFLOW].map(|flag| flags & flag != 0);
        StatusFlags { carry, parity, adjust, zero, sign, overflow }
    }

    #[inline(never)]
    fn evaluate(&self) -> u8 {
        let (result, carry, overflow) = self.outcome();
        let flags = flag_if(carry, CARRY)
            | flag_if(result == 0, ZERO)
            | flag_if(result < 0, SIGN)
            | flag_if(overflow, OVERFLOW)
            | flag_if((result as u8).count_ones().is_multiple_of(2), PARITY)
            | flag_if((self.left ^ self.right ^ result) & 0x10 != 0, ADJUST);
        flags & !self.forced | self.forced_values
    }

    /// The operation's result, carry and overflow.
    #[inline(always)]
    fn outcome(&self) -> (i64, bool, bool) {
        let Flags { left, right, width, .. } = *self;
        let fit = |value: i64| width.sign_extend(value as u64);
        match self.origin {
            Origin::Subtract => {
                let result = fit(left.wrapping_sub(right));
                (result, (left as u64) < right as u64, (left ^ right) & (left ^ result) < 0)
            }
            Origin::Add => {
                let result = fit(left.wrapping_add(right));
                (result, (result as u64) < left as u64, (left ^ result) & (right ^ result) < 0)
            }
            Origin::Multiply => {
                let (product, overflow) = left.overflowing_mul(right);
                let overflow = overflow || fit(product) != product;
                (fit(product), overflow, overflow)
            }
            Origin::ShiftLeft => {
                let (result, carry) = (fit(left << right), fit(left << (right - 1)) < 0);
                (result, carry, carry != (result < 0))
            }
            Origin::ShiftRight => {
                let value = width.truncate(left as u64);
                ((value >> right) as i64, value >> (right - 1) & 1 != 0, left < 0)
            }
            Origin::ShiftRightSigned => (left >> right, left >> (right - 1) & 1 != 0, false),
        }
    }
}

/// The condition of a `jcc`, `setcc` or `cmovcc`.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Condition {
    /// Bit `flags` says whether the condition holds for those flags.
    truth_table: u32,
    /// After a comparison, it depends only on the order of the operands.
    is_ordering: bool,
}

impl Condition {
    pub fn new(code: ConditionCode) -> Condition {
        use ConditionCode as Code;
        // The truth tables of the single flags, which combine bit by bit.
        let [carry, zero, sign, overflow, parity]: [u32; 5] =
            [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0, 0xff00_ff00, 0xffff_0000];
        let less = sign ^ overflow;
        let (truth_table, is_ordering) = match code {
            Code::None => (u32::MAX, true),
            Code::e => (zero, true),
            Code::ne => (!zero, true),
            Code::b => (carry, true),
            Code::ae => (!carry, true),
            Code::be => (carry | zero, true),
            Code::a => (!(carry | zero), true),
            Code::l => (less, true),
            Code::ge => (!less, true),
            Code::le => (less | zero, true),
            Code::g => (!(less | zero), true),
            Code::s => (sign, false),
            Code::ns => (!sign, false),
            Code::o => (overflow, false),
            Code::no => (!overflow, false),
            Code::p => (parity, false),
            Code::np => (!parity, false),
        };
        Condition { truth_table, is_ordering }
    }
}
