//! The types of values, and the signatures of calls.

use smallvec::SmallVec;

/// Integers have no sign; operations do. Structs and arrays live in memory and have no type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    I8,
    I16,
    I32,
    I64,
    Ptr,
    F32,
    F64,
}

impl Type {
    pub fn from_name(name: &str) -> Option<Type> {
        let all = [Type::I8, Type::I16, Type::I32, Type::I64, Type::Ptr, Type::F32, Type::F64];
        all.into_iter().find(|ty| ty.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Type::I8 => "i8",
            Type::I16 => "i16",
            Type::I32 => "i32",
            Type::I64 => "i64",
            Type::Ptr => "ptr",
            Type::F32 => "f32",
            Type::F64 => "f64",
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Type::I8 => 1,
            Type::I16 => 2,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::Ptr | Type::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        self.bytes() * 8
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    /// Arithmetic is done in these two; narrower integers are extended first, as in C.
    pub fn is_word(self) -> bool {
        matches!(self, Type::I32 | Type::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The form in which a constant is kept: its low bits, sign-extended.
    pub fn wrap(self, bits: i64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) >> unused
    }

    pub fn unsigned(self, bits: i64) -> u64 {
        bits as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// The least signed integer of this width.
    pub fn least(self) -> i64 {
        i64::MIN >> (64 - self.bits())
    }

    /// The constant of this float type that is nearest to `number`.
    pub fn float_bits(self, number: f64) -> i64 {
        match self {
            Type::F32 => (number as f32).to_bits() as i32 as i64,
            _ => number.to_bits() as i64,
        }
    }

    /// The number that a constant of this float type stands for.
    pub fn float_value(self, bits: i64) -> f64 {
        match self {
            Type::F32 => f32::from_bits(bits as u32) as f64,
            _ => f64::from_bits(bits as u64),
        }
    }
}

/// What crosses a call, after the front end has taken structs apart as the ABI says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// At a call, one for each argument, the variadic ones included.
    pub parameters: Vec<Parameter>,
    /// Two for a struct that comes back in two registers.
    pub results: SmallVec<[Type; 2]>,
    /// For a function that takes `...`: how many parameters stand before it.
    pub variadic_from: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parameter {
    /// Goes in the next free register of its class, or on the stack. Never `i8` or `i16`.
    Scalar(Type),
    /// Bytes copied onto the stack. The caller gives their address; the callee gets the copy's.
    Memory { size: u32, align: u32 },
}

impl Parameter {
    pub fn value_type(self) -> Type {
        match self {
            Parameter::Scalar(ty) => ty,
            Parameter::Memory { .. } => Type::Ptr,
        }
    }
}
