//! Where System V puts each argument of a call (AMD64 psABI 3.2.3).

use super::aggregate::{GENERAL_ARGUMENT_REGISTERS, VECTOR_ARGUMENT_REGISTERS};
use crate::ir::Parameter;

/// Of the stack pointer at a call.
pub const STACK_ALIGN: u32 = 16;

#[derive(Clone, Copy)]
pub enum Place {
    /// An index into the argument registers of this class.
    General(usize),
    Sse(usize),
    /// This many bytes above the stack pointer at the call.
    Stack(u32),
}

/// Hands out places to arguments, in order.
#[derive(Clone, Copy, Default)]
pub struct Places {
    pub general: usize,
    pub sse: usize,
    pub stack_bytes: u32,
}

impl Places {
    pub fn after(parameters: impl Iterator<Item = Parameter>) -> Places {
        let mut places = Places::default();
        parameters.for_each(|parameter| _ = places.next(parameter));
        places
    }

    pub fn next(&mut self, parameter: Parameter) -> Place {
        let (size, align) = match parameter {
            Parameter::Memory { size, align } => (size, align.max(8)),
            Parameter::Scalar(ty)
                if ty.is_float() && self.sse < VECTOR_ARGUMENT_REGISTERS as usize =>
            {
                self.sse += 1;
                return Place::Sse(self.sse - 1);
            }
            Parameter::Scalar(ty)
                if !ty.is_float() && self.general < GENERAL_ARGUMENT_REGISTERS as usize =>
            {
                self.general += 1;
                return Place::General(self.general - 1);
            }
            Parameter::Scalar(_) => (8, 8),
        };
        let offset = self.stack_bytes.next_multiple_of(align);
        // A sum that saturates is refused later, along with any other frame that is too large.
        self.stack_bytes = (offset.saturating_add(size)).min(1 << 30).next_multiple_of(8);
        Place::Stack(offset)
    }
}
