//! Types as the source language has them, for showing values. No pass depends on them.

use std::fmt::Write;
use std::ops::Index;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};

use super::Declaration;

#[derive(Clone, Debug, Default)]
pub struct SourceTypes {
    all: PrimaryMap<SourceType, SourceTypeData>,
    basic: Vec<SourceType>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceType(u32);
entity_impl!(SourceType, "type");

#[derive(Clone, Debug)]
pub struct SourceTypeData {
    pub form: TypeForm,
    /// None if it is incomplete, or known only at run time.
    pub size: Option<u64>,
}

#[derive(Clone, Debug)]
pub enum TypeForm {
    Void,
    Basic(Arc<str>, Encoding),
    Pointer(SourceType),
    Array(SourceType, Length),
    /// The tag may be empty, here and in an enum.
    Record {
        tag: Arc<str>,
        is_union: bool,
        members: Vec<Member>,
    },
    Enum {
        tag: Arc<str>,
        underlying: SourceType,
        enumerators: Vec<(Arc<str>, i64)>,
    },
    Function {
        result: SourceType,
        parameters: Vec<SourceType>,
        is_variadic: bool,
    },
    Typedef(Arc<str>, SourceType),
    Qualified(Qualifier, SourceType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Signed,
    Unsigned,
    SignedCharacter,
    UnsignedCharacter,
    Boolean,
    Float,
    /// A pointer that does not say what to.
    Address,
}

#[derive(Clone, Copy, Debug)]
pub enum Length {
    Fixed(u64),
    Unknown,
    HeldBy(Declaration),
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: Arc<str>,
    pub ty: SourceType,
    pub offset: u64,
    /// For a bit-field, its first bit from that offset, and its width.
    pub bits: Option<(u8, u8)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
}

impl SourceTypes {
    pub fn add(&mut self, form: TypeForm, size: Option<u64>) -> SourceType {
        self.all.push(SourceTypeData { form, size })
    }

    /// There is one of each name.
    pub fn basic(&mut self, name: &str, encoding: Encoding, size: u64) -> SourceType {
        let is_it = |&ty: &_| matches!(&self.all[ty].form, TypeForm::Basic(it, _) if **it == *name);
        self.basic.iter().copied().find(is_it).unwrap_or_else(|| {
            let ty = self.add(TypeForm::Basic(name.into(), encoding), Some(size));
            self.basic.push(ty);
            ty
        })
    }

    /// A record gets its members after it has its number, since they may point to it.
    pub fn set_members(&mut self, record: SourceType, given: Vec<Member>) {
        if let TypeForm::Record { members, .. } = &mut self.all[record].form {
            *members = given;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (SourceType, &SourceTypeData)> {
        self.all.iter()
    }

    /// What lies behind its typedefs and qualifiers.
    pub fn form(&self, mut ty: SourceType) -> &TypeForm {
        while let TypeForm::Typedef(_, inner) | TypeForm::Qualified(_, inner) = self[ty].form {
            ty = inner;
        }
        &self[ty].form
    }

    /// The variables that hold the lengths of the arrays that it is, or points to.
    pub fn lengths_in(&self, ty: SourceType) -> impl Iterator<Item = Declaration> {
        let inwards = std::iter::successors(Some(self.form(ty)), |form| match **form {
            TypeForm::Pointer(inner) | TypeForm::Array(inner, _) => Some(self.form(inner)),
            _ => None,
        });
        inwards.filter_map(|form| match *form {
            TypeForm::Array(_, Length::HeldBy(holder)) => Some(holder),
            _ => None,
        })
    }

    pub fn is_character(&self, ty: SourceType) -> bool {
        use Encoding::{SignedCharacter, UnsignedCharacter};
        matches!(self.form(ty), TypeForm::Basic(_, SignedCharacter | UnsignedCharacter))
    }

    /// The way to the scalar that is exactly these bytes of an object, such as `.corner[1].x`.
    pub fn path_to(&self, mut ty: SourceType, mut offset: u64, size: u64) -> Option<String> {
        let mut path = String::new();
        loop {
            match self.form(ty) {
                &TypeForm::Array(element, _) => {
                    let stride = self[element].size.filter(|&it| it > 0)?;
                    write!(path, "[{}]", offset / stride).ok()?;
                    (ty, offset) = (element, offset % stride);
                }
                TypeForm::Record { members, is_union: false, .. } => {
                    let member = members.iter().rfind(|member| member.offset <= offset);
                    let member = member.filter(|member| member.bits.is_none())?;
                    if !member.name.is_empty() {
                        write!(path, ".{}", member.name).ok()?;
                    }
                    (ty, offset) = (member.ty, offset - member.offset);
                }
                _ => return (offset == 0 && self[ty].size == Some(size)).then_some(path),
            }
        }
    }
}

impl Index<SourceType> for SourceTypes {
    type Output = SourceTypeData;

    fn index(&self, ty: SourceType) -> &SourceTypeData {
        &self.all[ty]
    }
}
