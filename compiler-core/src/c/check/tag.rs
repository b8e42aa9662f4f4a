//! Structs, unions and enums: their tags, members and enumerators (C17 6.7.2.1 to 6.7.2.3).

use super::Checker;
use super::declaration::Declarator;
use super::scope::Meaning;
use crate::c::name::Name;
use crate::c::token::Extent;
use crate::c::tree::Expression;
use crate::c::types::{Length, MemberDeclaration, RecordOptions, Type, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

impl TagKind {
    pub fn keyword(self) -> &'static str {
        ["struct", "union", "enum"][self as usize]
    }
}

/// The enumerators of an enum that is being defined, with their exact values.
#[derive(Default)]
pub struct EnumBuilder(Vec<(Name, i128, Extent)>);

impl Checker<'_> {
    /// The type that `struct tag` names. With `is_declaration`, only the current scope counts.
    pub fn tagged_type(
        &mut self,
        kind: TagKind,
        tag: Name,
        extent: Extent,
        is_declaration: bool,
    ) -> Type {
        let found =
            if is_declaration { self.tags.find_in_this_scope(tag) } else { self.tags.find(tag) };
        match found {
            Some(earlier) if self.tag_kind(earlier.meaning) == kind => earlier.meaning,
            Some(earlier) => {
                let message =
                    format!("`{}` is the tag of {}", self.text(tag), self.show(earlier.meaning));
                self.clash(extent, message, earlier.extent, "declared here");
                Type::INVALID
            }
            None => self.new_tagged_type(kind, tag, extent),
        }
    }

    fn new_tagged_type(&mut self, kind: TagKind, tag: Name, extent: Extent) -> Type {
        let ty = match kind {
            TagKind::Enum => self.program.types.new_enum(tag),
            _ => self.program.types.new_record(tag, kind == TagKind::Union),
        };
        if tag != Name::NONE {
            self.tags.bind(tag, ty, extent);
        }
        ty
    }

    pub(super) fn tag_kind(&self, ty: Type) -> TagKind {
        match self.types().record(ty) {
            Some(record) if self.types().records[record].is_union => TagKind::Union,
            Some(_) => TagKind::Struct,
            None => TagKind::Enum,
        }
    }

    /// The type that the braces after a tag define.
    pub fn open_definition(&mut self, kind: TagKind, tag: Name, extent: Extent) -> Type {
        let mut ty = self.tagged_type(kind, tag, extent, true);
        if self.types().is_complete(ty) || self.open_records.contains(&ty) {
            if let Some(earlier) = self.tags.find(tag).filter(|_| !ty.is_invalid()) {
                self.clash(
                    extent,
                    format!("{} is defined twice", self.show(ty)),
                    earlier.extent,
                    "first declared here",
                );
            }
            ty = self.new_tagged_type(kind, tag, extent);
        }
        self.open_records.push(ty);
        ty
    }

    pub fn declare_member(
        &mut self,
        declarator: &Declarator,
        width: Option<Expression>,
    ) -> MemberDeclaration {
        let &Declarator { name, mut ty, extent, attributes, .. } = declarator;
        let is_flexible = matches!(self.types().kind(ty), TypeKind::Array(_, Length::Unknown));
        if self.types().is_variably_modified(ty) {
            self.error(extent, "the length of an array in a struct or union must be a constant");
            ty = Type::INVALID;
        } else if self.open_records.contains(&ty.unqualified()) {
            let error =
                self.tokens.error(extent, format!("{} cannot contain itself", self.show(ty)));
            self.report(error.with_help("make this member a pointer"));
            ty = Type::INVALID;
        } else if !is_flexible && !self.require_complete(name, ty, extent) {
            ty = Type::INVALID;
        }
        let width = width.and_then(|width| self.bit_field_width(name, ty, width));
        MemberDeclaration {
            name,
            ty,
            typedef: attributes.typedef,
            width,
            alignment: attributes.alignment,
            is_packed: attributes.is_packed,
            extent,
        }
    }

    fn bit_field_width(&mut self, name: Name, ty: Type, written: Expression) -> Option<u8> {
        let width = self.integer_constant(written, "the width of a bit-field")?;
        let most = if ty.unqualified() == Type::BOOL {
            1
        } else {
            8 * self.types().size(ty).unwrap_or(0) as i64
        };
        let least = i64::from(name != Name::NONE);
        let message = if ty.is_invalid() {
            return None;
        } else if !self.types().is_integer(ty) {
            format!("a bit-field must have an integer type, not {}", self.show(ty))
        } else if !(least..=most).contains(&width) {
            format!("a bit-field of type {} takes from {least} to {most} bits", self.show(ty))
        } else {
            return Some(width as u8);
        };
        self.error(self.extent(written), message);
        None
    }

    pub fn close_record(
        &mut self,
        ty: Type,
        members: &[MemberDeclaration],
        options: RecordOptions,
        extent: Extent,
    ) -> Type {
        self.open_records.pop();
        for (index, member) in members.iter().enumerate() {
            let is_flexible =
                matches!(self.types().kind(member.ty), TypeKind::Array(_, Length::Unknown));
            if is_flexible
                && (index == 0 || index + 1 < members.len() || self.tag_kind(ty) == TagKind::Union)
            {
                self.error(
                    member.extent,
                    "only the last member of a struct with other members may leave out its length",
                );
            }
        }
        for (earlier, later) in self.program.types.define_record(ty, members, options) {
            let (earlier, later) = (self.types().members[earlier], self.types().members[later]);
            let message = format!("there are two members named `{}`", self.text(later.name));
            self.clash(later.extent, message, earlier.extent, "the first is here");
        }
        if self.require_complete(Name::NONE, ty, extent) {
            self.limit_complexity(ty, extent)
        } else {
            Type::INVALID
        }
    }

    pub fn enumerator(&mut self, builder: &mut EnumBuilder, at: u32, written: Option<Expression>) {
        let (name, extent) = (self.tokens[at].text, Extent::at(at));
        let given = written.and_then(|written| {
            let value = self.integer_constant(written, "the value of an enumerator")?;
            Some(if self.types().underlying(self.ty(written)).is_signed() {
                value.into()
            } else {
                (value as u64).into()
            })
        });
        let value =
            given.unwrap_or_else(|| builder.0.last().map_or(0, |&(_, previous, _)| previous + 1));
        let ty = smallest_type(
            &[Type::INT, Type::UNSIGNED, Type::LONG, Type::UNSIGNED_LONG],
            value,
            value,
        );
        self.bind_once(name, Meaning::Constant(value as i64, ty.unwrap_or(Type::LONG)), extent);
        builder.0.push((name, value, extent));
    }

    /// As in gcc, an enum is `unsigned` unless it has a negative value, and grows to hold them all.
    pub fn close_enum(&mut self, ty: Type, builder: EnumBuilder, is_packed: bool, extent: Extent) {
        use Type as T;
        self.open_records.pop();
        let values = builder.0.iter().map(|&(_, value, _)| value);
        let (least, greatest) =
            (values.clone().min().unwrap_or(0), values.clone().max().unwrap_or(0));
        let choices = [
            T::UNSIGNED_CHAR,
            T::SIGNED_CHAR,
            T::UNSIGNED_SHORT,
            T::SHORT,
            T::UNSIGNED,
            T::INT,
            T::UNSIGNED_LONG,
            T::LONG,
        ];
        let underlying = smallest_type(&choices[if is_packed { 0 } else { 4 }..], least, greatest)
            .unwrap_or_else(|| {
                self.error(extent, "no integer type holds all the values of this enum");
                T::LONG
            });
        if let TypeKind::Enum(id) = self.types().kind(ty) {
            let data = &mut self.program.types.enums[id];
            data.underlying = Some(underlying);
            data.enumerators = builder.0.iter().map(|&(name, it, _)| (name, it as i64)).collect();
        }
        for (name, value, extent) in
            builder.0.into_iter().filter(|&(_, value, _)| i32::try_from(value).is_err())
        {
            self.ordinary.bind(name, Meaning::Constant(value as i64, underlying), extent);
        }
    }
}

fn smallest_type(choices: &[Type], least: i128, greatest: i128) -> Option<Type> {
    choices.iter().copied().find(|ty| ty.range().contains(&least) && ty.range().contains(&greatest))
}
