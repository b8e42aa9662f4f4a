//! The parts of a conversion specification that `printf` and `scanf` have in common.

use super::call::Result;
use crate::runtime::FaultKind;

/// What is left of a format string.
#[derive(Clone, Copy)]
pub struct Format<'text>(pub &'text [u8]);

impl<'text> Format<'text> {
    pub fn next_if(&mut self, accepts: impl FnOnce(u8) -> bool) -> Option<u8> {
        let (&byte, rest) = self.0.split_first().filter(|(byte, _)| accepts(**byte))?;
        self.0 = rest;
        Some(byte)
    }

    pub fn next(&mut self) -> Option<u8> {
        self.next_if(|_| true)
    }

    pub fn accept(&mut self, wanted: u8) -> bool {
        self.next_if(|byte| byte == wanted).is_some()
    }

    pub fn take_while(&mut self, accepts: impl Fn(u8) -> bool) -> &'text [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|&&byte| accepts(byte)).count());
        taken
    }

    pub fn number(&mut self) -> Option<u32> {
        let digits = self
            .take_while(|byte| byte.is_ascii_digit())
            .iter()
            .map(|digit| u32::from(digit - b'0'));
        digits.reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
    }

    /// The index of the argument that an `n$` names.
    pub fn position(&mut self) -> Option<u32> {
        let mut ahead = *self;
        let index = ahead.number()?.checked_sub(1).filter(|_| ahead.accept(b'$'))?;
        *self = ahead;
        Some(index)
    }

    pub fn length(&mut self) -> Length {
        match self.next_if(|byte| b"hlLqjztZ".contains(&byte)) {
            None => Length::Default,
            Some(b'h') if self.accept(b'h') => Length::Char,
            Some(b'h') => Length::Short,
            Some(b'l') if self.accept(b'l') => Length::LongLong,
            Some(b'L' | b'q') => Length::LongLong,
            Some(_) => Length::Long,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Length {
    Char,
    Short,
    Default,
    Long,
    LongLong,
}

impl Length {
    pub fn integer_size(self) -> usize {
        match self {
            Self::Char => 1,
            Self::Short => 2,
            Self::Default => 4,
            Self::Long | Self::LongLong => 8,
        }
    }

    /// `value` as an integer of this length, in memory.
    pub fn integer_bytes(self, value: u64) -> Vec<u8> {
        value.to_le_bytes()[..self.integer_size()].to_vec()
    }

    /// With `c` and `s`, whether the characters are wide.
    pub fn is_wide(self) -> bool {
        self >= Self::Long
    }

    pub fn refuse_long_double(self) -> Result<()> {
        if self == Self::LongLong {
            Err(FaultKind::Unsupported("long double").into())
        } else {
            Ok(())
        }
    }
}
