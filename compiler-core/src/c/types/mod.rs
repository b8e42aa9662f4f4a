//! C's types. They are interned, so that a type is one small number and equal types are equal
//! numbers. Qualifiers ride in the low bits of that number.

mod compatible;
mod display;
mod record;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::record::{
    BitField, Member, MemberData, MemberDeclaration, Record, RecordData, RecordOptions,
};
use super::name::Name;
use super::tree::Local;
use crate::abi::aggregate::{Class, Shape};
use crate::ir;

/// From the lowest bit: three qualifiers, five bits for the alignment that a typedef has set, and
/// an index into [`Types`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualifiers(u32);

impl Qualifiers {
    pub const NONE: Qualifiers = Qualifiers(0);
    pub const CONST: Qualifiers = Qualifiers(1);
    pub const VOLATILE: Qualifiers = Qualifiers(2);
    pub const RESTRICT: Qualifiers = Qualifiers(4);

    pub fn contains(self, other: Qualifiers) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn and(self, other: Qualifiers) -> Qualifiers {
        Qualifiers(self.0 | other.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// Of something that was already reported. It suits every use, so that errors do not cascade.
    Invalid,
    Void,
    Integer,
    Floating,
    Pointer(Type),
    /// The qualifiers of an array are always on its elements.
    Array(Type, Length),
    Function(Signature),
    Record(Record),
    Enum(Enum),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    Unknown,
    /// Held by a hidden variable, which is assigned where the type is written.
    Variable(Local),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature(u32);
entity_impl!(Signature);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SignatureData {
    pub result: Type,
    pub parameters: SmallVec<[Type; 4]>,
    pub is_variadic: bool,
    /// False for `int f()`, which says nothing about the parameters.
    pub has_prototype: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Enum(u32);
entity_impl!(Enum);

pub struct EnumData {
    pub tag: Name,
    /// The integer type that holds it, once its definition has ended.
    pub underlying: Option<Type>,
    pub enumerators: Vec<(Name, i64)>,
}

/// Types do not remember typedefs. A declaration that starts with one does, for debuggers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Typedef {
    pub name: Name,
    pub ty: Type,
}

macro_rules! basic_types {
    ($($name:ident $index:literal $spelling:literal $kind:ident $size:literal,)*) => {
        impl Type {
            $(pub const $name: Type = Type($index << 8);)*
        }

        const BASIC_TYPES: &[(&str, TypeKind, u64)] = &[$(($spelling, TypeKind::$kind, $size)),*];
    };
}

// In the order of the usual arithmetic conversions, each signed type just before its unsigned one.
basic_types! {
    INVALID 0 "<invalid>" Invalid 1,
    VOID 1 "void" Void 1,
    BOOL 2 "_Bool" Integer 1,
    CHAR 3 "char" Integer 1,
    SIGNED_CHAR 4 "signed char" Integer 1,
    UNSIGNED_CHAR 5 "unsigned char" Integer 1,
    SHORT 6 "short" Integer 2,
    UNSIGNED_SHORT 7 "unsigned short" Integer 2,
    INT 8 "int" Integer 4,
    UNSIGNED 9 "unsigned int" Integer 4,
    LONG 10 "long" Integer 8,
    UNSIGNED_LONG 11 "unsigned long" Integer 8,
    LONG_LONG 12 "long long" Integer 8,
    UNSIGNED_LONG_LONG 13 "unsigned long long" Integer 8,
    FLOAT 14 "float" Floating 4,
    DOUBLE 15 "double" Floating 8,
    LONG_DOUBLE 16 "long double" Floating 16,
}

impl Type {
    fn index(self) -> usize {
        self.0 as usize >> 8
    }

    pub fn qualifiers(self) -> Qualifiers {
        Qualifiers(self.0 & 7)
    }

    pub fn is_const(self) -> bool {
        self.qualifiers().contains(Qualifiers::CONST)
    }

    pub fn is_volatile(self) -> bool {
        self.qualifiers().contains(Qualifiers::VOLATILE)
    }

    /// The type of a value read from an object of this type.
    pub fn unqualified(self) -> Type {
        Type(self.0 & !0xFF)
    }

    pub fn without(self, qualifiers: Qualifiers) -> Type {
        Type(self.0 & !qualifiers.0)
    }

    pub fn is_void(self) -> bool {
        self.unqualified() == Type::VOID
    }

    pub fn is_invalid(self) -> bool {
        self.unqualified() == Type::INVALID
    }

    pub fn with_alignment(self, alignment: u32) -> Type {
        Type(self.0 & !0xF8 | (alignment.ilog2() + 1) << 3)
    }

    fn set_alignment(self) -> Option<u32> {
        (self.0 >> 3 & 31).checked_sub(1).map(|power| 1 << power)
    }

    /// For a basic integer type, or a pointer, which compares as an unsigned number.
    pub fn is_signed(self) -> bool {
        use Type as T;
        matches!(self, T::CHAR | T::SIGNED_CHAR | T::SHORT | T::INT | T::LONG | T::LONG_LONG)
    }

    /// The values of a basic integer type.
    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let width = self.in_ir();
        match self.is_signed() {
            true => width.least().into()..=(!width.least()).into(),
            false => 0..=width.unsigned(-1).into(),
        }
    }

    /// For a basic integer type.
    pub fn to_unsigned(self) -> Type {
        match self {
            Type::CHAR => Type::UNSIGNED_CHAR,
            _ if self.is_signed() => Type(self.0 + (1 << 8)),
            _ => self,
        }
    }

    /// The IR's type for a basic type or a pointer. It has none for `long double`, which is
    /// refused before this is asked.
    pub fn in_ir(self) -> ir::Type {
        match BASIC_TYPES.get(self.index()) {
            Some((_, TypeKind::Floating, 4)) => ir::Type::F32,
            Some((_, TypeKind::Floating, _)) => ir::Type::F64,
            Some((_, _, 1)) => ir::Type::I8,
            Some((_, _, 2)) => ir::Type::I16,
            Some((_, _, 4)) => ir::Type::I32,
            Some(_) => ir::Type::I64,
            None => ir::Type::Ptr,
        }
    }
}

struct TypeData {
    kind: TypeKind,
    /// Of an array or a basic type. Records and enums get theirs later, in their own tables.
    size: Option<u64>,
    complexity: Complexity,
    is_variably_modified: bool,
}

/// Typedefs can build a huge type from little text. Code that walks a type relies on these being
/// limited.
#[derive(Clone, Copy, Default)]
pub struct Complexity {
    pub depth: u32,
    pub parts: u32,
}

pub struct Types {
    table: Vec<TypeData>,
    interned: FxHashMap<TypeKind, Type>,
    signatures: PrimaryMap<Signature, SignatureData>,
    interned_signatures: FxHashMap<SignatureData, Type>,
    pub records: PrimaryMap<Record, RecordData>,
    pub members: PrimaryMap<Member, MemberData>,
    /// A name that belongs to an anonymous member leads to that member.
    member_names: FxHashMap<(Record, Name), Member>,
    pub enums: PrimaryMap<Enum, EnumData>,
}

impl Default for Types {
    fn default() -> Self {
        let basic = |&(_, kind, size)| TypeData {
            kind,
            size: (kind != TypeKind::Void).then_some(size),
            complexity: Complexity::default(),
            is_variably_modified: false,
        };
        Types {
            table: BASIC_TYPES.iter().map(basic).collect(),
            interned: FxHashMap::default(),
            signatures: PrimaryMap::new(),
            interned_signatures: FxHashMap::default(),
            records: PrimaryMap::new(),
            members: PrimaryMap::new(),
            member_names: FxHashMap::default(),
            enums: PrimaryMap::new(),
        }
    }
}

/// Making types.
impl Types {
    pub fn pointer_to(&mut self, target: Type) -> Type {
        self.intern(TypeKind::Pointer(target), Some(8), &[target])
    }

    pub fn array_of(&mut self, element: Type, length: Length) -> Type {
        let size = match length {
            Length::Fixed(count) => self.size(element).map(|size| size.saturating_mul(count)),
            _ => None,
        };
        self.intern(TypeKind::Array(element, length), size, &[element])
    }

    pub fn function(&mut self, signature: SignatureData) -> Type {
        if let Some(&ty) = self.interned_signatures.get(&signature) {
            return ty;
        }
        let parts: SmallVec<[Type; 8]> =
            signature.parameters.iter().copied().chain([signature.result]).collect();
        let kind = TypeKind::Function(self.signatures.push(signature.clone()));
        let ty = self.add(kind, None, &parts);
        self.table[ty.index()].is_variably_modified = false;
        self.interned_signatures.insert(signature, ty);
        ty
    }

    pub fn new_enum(&mut self, tag: Name) -> Type {
        let id = self.enums.push(EnumData { tag, underlying: None, enumerators: Vec::new() });
        self.add(TypeKind::Enum(id), None, &[])
    }

    fn intern(&mut self, kind: TypeKind, size: Option<u64>, parts: &[Type]) -> Type {
        if let Some(&ty) = self.interned.get(&kind) {
            return ty;
        }
        let ty = self.add(kind, size, parts);
        self.interned.insert(kind, ty);
        ty
    }

    fn add(&mut self, kind: TypeKind, size: Option<u64>, parts: &[Type]) -> Type {
        let mut complexity = Complexity { depth: 1, parts: 1 };
        let mut is_variably_modified = matches!(kind, TypeKind::Array(_, Length::Variable(_)));
        for &part in parts {
            let data = &self.table[part.index()];
            // Walks stop at a pointer to a record, so what the record holds does not count.
            if matches!(kind, TypeKind::Array(..)) || !self.is_record(part) {
                complexity.depth = complexity.depth.max(data.complexity.depth + 1);
                complexity.parts = complexity.parts.saturating_add(data.complexity.parts);
            }
            is_variably_modified |= data.is_variably_modified;
        }
        self.table.push(TypeData { kind, size, complexity, is_variably_modified });
        Type((self.table.len() as u32 - 1) << 8)
    }

    pub fn qualify(&mut self, ty: Type, qualifiers: Qualifiers) -> Type {
        match self.kind(ty) {
            _ if qualifiers == Qualifiers::NONE => ty,
            TypeKind::Array(element, length) => {
                let element = self.qualify(element, qualifiers);
                Type(self.array_of(element, length).0 | ty.0 & 0xFF)
            }
            TypeKind::Function(_) => ty,
            _ => Type(ty.0 | qualifiers.0),
        }
    }
}

/// Asking about types.
impl Types {
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.table[ty.index()].kind
    }

    pub fn complexity(&self, ty: Type) -> Complexity {
        self.table[ty.index()].complexity
    }

    /// `None` for an incomplete type, a function, and an array whose size is not constant.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Enum(id) => self.size(self.enums[id].underlying?),
            _ => self.table[ty.index()].size,
        }
    }

    pub fn alignment(&self, ty: Type) -> u32 {
        ty.set_alignment().unwrap_or_else(|| match self.kind(ty) {
            TypeKind::Array(element, _) => self.alignment(element),
            TypeKind::Record(record) => self.records[record].alignment,
            _ => self.size(ty).unwrap_or(1) as u32,
        })
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        self.size(ty).is_some() || self.is_variable_array(ty)
    }

    /// Whether its size is known only at run time.
    pub fn is_variable_array(&self, ty: Type) -> bool {
        let has_length =
            matches!(self.kind(ty), TypeKind::Array(_, length) if length != Length::Unknown);
        has_length && self.size(ty).is_none()
    }

    /// Whether it is, or points to, such an array.
    pub fn is_variably_modified(&self, ty: Type) -> bool {
        self.table[ty.index()].is_variably_modified
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Integer | TypeKind::Enum(_))
    }

    pub fn is_floating(&self, ty: Type) -> bool {
        self.kind(ty) == TypeKind::Floating
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        self.is_integer(ty) || self.is_floating(ty)
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        self.pointee(ty).is_some()
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty)
    }

    pub fn is_array(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Array(..))
    }

    pub fn is_record(&self, ty: Type) -> bool {
        self.record(ty).is_some()
    }

    pub fn is_union(&self, ty: Type) -> bool {
        self.record(ty).is_some_and(|record| self.records[record].is_union)
    }

    pub fn is_function(&self, ty: Type) -> bool {
        self.signature(ty).is_some()
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer(target) = self.kind(ty) { Some(target) } else { None }
    }

    pub fn record(&self, ty: Type) -> Option<Record> {
        if let TypeKind::Record(record) = self.kind(ty) { Some(record) } else { None }
    }

    pub fn signature(&self, ty: Type) -> Option<&SignatureData> {
        if let TypeKind::Function(id) = self.kind(ty) { Some(&self.signatures[id]) } else { None }
    }

    /// The element of an array of arrays, or the type itself.
    pub fn innermost_element(&self, mut ty: Type) -> Type {
        while let TypeKind::Array(element, _) = self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// The type without qualifiers, and an enum as the integer type that holds it.
    pub fn underlying(&self, ty: Type) -> Type {
        match self.kind(ty) {
            TypeKind::Enum(id) => self.enums[id].underlying.unwrap_or(Type::UNSIGNED),
            _ => ty.unqualified(),
        }
    }

    /// The integer promotions (C17 6.3.1.1).
    pub fn promoted(&self, ty: Type) -> Type {
        let ty = self.underlying(ty);
        if self.is_integer(ty) && ty.index() < Type::INT.index() { Type::INT } else { ty }
    }

    /// What an argument becomes when no prototype gives it a type.
    pub fn promoted_argument(&self, ty: Type) -> Type {
        if ty.unqualified() == Type::FLOAT { Type::DOUBLE } else { self.promoted(ty) }
    }

    /// The usual arithmetic conversions (C17 6.3.1.8), of two promoted types.
    pub fn common(&self, left: Type, right: Type) -> Type {
        let (lower, higher) =
            if left.index() < right.index() { (left, right) } else { (right, left) };
        let loses_values =
            higher.is_signed() && !lower.is_signed() && self.size(lower) == self.size(higher);
        if loses_values { higher.to_unsigned() } else { higher }
    }

    pub fn shape(&self, ty: Type) -> Shape {
        let size = self.size(ty).unwrap_or(0);
        match self.kind(ty) {
            TypeKind::Record(record) => self.records[record].shape,
            TypeKind::Array(element, length) => {
                let count = if let Length::Fixed(count) = length { count } else { 0 };
                self.shape(element).repeated(self.size(element).unwrap_or(0), count)
            }
            TypeKind::Floating if size == 16 => Shape::scalar(Class::X87, size),
            TypeKind::Floating => Shape::scalar(Class::Float, size),
            _ => Shape::scalar(Class::Integer, size),
        }
    }
}
