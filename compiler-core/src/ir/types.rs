//! The types of values, and the signatures of calls.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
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
    /// A power of two of lanes, up to 32 bytes in all. `vector.rs` says what can be done with it.
    Vector(Lane, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
#[serde(rename_all = "lowercase")]
pub enum Lane {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Lane {
    #[inline]
    pub fn bytes(self) -> u32 {
        [1, 2, 4, 8, 4, 8][self as usize]
    }
}

const LANES: [(Lane, Type); 6] = [
    (Lane::I8, Type::I8),
    (Lane::I16, Type::I16),
    (Lane::I32, Type::I32),
    (Lane::I64, Type::I64),
    (Lane::F32, Type::F32),
    (Lane::F64, Type::F64),
];

impl Type {
    pub fn from_name(name: &str) -> Option<Type> {
        let all = [Type::I8, Type::I16, Type::I32, Type::I64, Type::Ptr, Type::F32, Type::F64];
        let vectors = LANES
            .into_iter()
            .flat_map(|(lane, _)| (0..6).map(move |it| Type::Vector(lane, 1 << it)));
        let vectors = vectors.filter(|ty| ty.bytes() <= 32 && name.starts_with(&*ty.lane().name()));
        all.into_iter().chain(vectors).find(|ty| ty.name() == name)
    }

    pub fn integer(bytes: u32) -> Type {
        [Type::I8, Type::I16, Type::I32, Type::I64][bytes.ilog2() as usize]
    }

    pub fn vector(lane: Type, lanes: u8) -> Type {
        let lane = if lane == Type::Ptr { Type::I64 } else { lane };
        Type::Vector(
            LANES.into_iter().find(|&(_, ty)| ty == lane).expect("a lane is a number").0,
            lanes,
        )
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector(..))
    }

    /// The type of each lane. A scalar is its own.
    #[inline]
    pub fn lane(self) -> Type {
        if let Type::Vector(lane, _) = self { LANES[lane as usize].1 } else { self }
    }

    #[inline]
    pub fn lanes(self) -> u8 {
        if let Type::Vector(_, lanes) = self { lanes } else { 1 }
    }

    pub fn name(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Type::I8 => "i8",
            Type::I16 => "i16",
            Type::I32 => "i32",
            Type::I64 => "i64",
            Type::Ptr => "ptr",
            Type::F32 => "f32",
            Type::F64 => "f64",
            Type::Vector(_, lanes) => return format!("{}x{lanes}", self.lane().name()).into(),
        })
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        match self {
            Type::I8 => 1,
            Type::I16 => 2,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::Ptr | Type::F64 => 8,
            Type::Vector(lane, lanes) => lane.bytes() * u32::from(lanes),
        }
    }

    #[inline]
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
    #[inline]
    pub fn wrap(self, bits: i64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) >> unused
    }

    #[inline]
    pub fn unsigned(self, bits: i64) -> u64 {
        bits as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// The least signed integer of this width.
    #[inline]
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
