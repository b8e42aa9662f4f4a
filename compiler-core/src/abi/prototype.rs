//! What a function takes and returns, as far as a caller that has only numbers, strings and arrays
//! needs to know.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prototype {
    /// As the user wrote it.
    pub name: String,
    /// The linker's name for it.
    pub symbol: String,
    pub parameters: Vec<(String, Kind)>,
    pub is_variadic: bool,
    pub result: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Void,
    Bool,
    /// Plain `char`, of which strings are made.
    Character,
    Integer {
        bytes: u8,
        is_signed: bool,
    },
    Float,
    Double,
    Pointer(Box<Kind>),
    Array(Box<Kind>, u32),
    /// A struct, a union or a function, as its source spells it.
    Other(String),
}

impl Kind {
    pub const INT: Kind = Kind::Integer { bytes: 4, is_signed: true };
    pub const LONG: Kind = Kind::Integer { bytes: 8, is_signed: true };

    /// Zero for those that cannot be typed in.
    pub fn size(&self) -> u64 {
        match self {
            Kind::Void | Kind::Other(_) => 0,
            Kind::Bool | Kind::Character => 1,
            Kind::Integer { bytes, .. } => (*bytes).into(),
            Kind::Float => 4,
            Kind::Double | Kind::Pointer(_) => 8,
            Kind::Array(element, length) => element.size().saturating_mul((*length).into()),
        }
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Kind::Float | Kind::Double)
    }
}
