//! The source's types as DWARF entries.

use gimli::write::{AttributeValue, UnitEntryId};

use super::Writer;
use crate::ir::Declaration;
use crate::ir::source_type::{Encoding, Length, Member, Qualifier, SourceType, TypeForm};

/// The entries of the variables that hold the lengths of arrays, in one call of a function.
pub type Lengths = [(Declaration, UnitEntryId)];

impl Writer<'_> {
    /// A type comes after those that it is made from, except for the members of a record.
    pub(super) fn types(&mut self) {
        let types = &self.assembly.declarations.types;
        for (ty, _) in types.iter() {
            self.types[ty] = self.new_type(ty, &[]);
        }
        for (ty, data) in types.iter() {
            if let (TypeForm::Record { members, .. }, Some(record)) = (&data.form, self.types[ty]) {
                members.iter().for_each(|member| self.member(record, member));
            }
        }
    }

    /// `void` has no entry.
    pub(super) fn set_type(&mut self, entry: UnitEntryId, ty: SourceType, lengths: &Lengths) {
        let types = &self.assembly.declarations.types;
        let is_variable = !lengths.is_empty() && types.lengths_in(ty).next().is_some();
        if let Some(ty) = if is_variable { self.new_type(ty, lengths) } else { self.types[ty] } {
            self.set(entry, gimli::DW_AT_type, AttributeValue::UnitRef(ty));
        }
    }

    fn new_type(&mut self, ty: SourceType, lengths: &Lengths) -> Option<UnitEntryId> {
        let data = &self.assembly.declarations.types[ty];
        let (tag, name, inner) = match &data.form {
            TypeForm::Void => return None,
            TypeForm::Basic(name, _) => (gimli::DW_TAG_base_type, &**name, None),
            TypeForm::Pointer(target) => (gimli::DW_TAG_pointer_type, "", Some(target)),
            TypeForm::Array(element, _) => (gimli::DW_TAG_array_type, "", Some(element)),
            TypeForm::Record { tag, is_union: true, .. } => {
                (gimli::DW_TAG_union_type, &**tag, None)
            }
            TypeForm::Record { tag, .. } => (gimli::DW_TAG_structure_type, &**tag, None),
            TypeForm::Enum { tag, underlying, .. } => {
                (gimli::DW_TAG_enumeration_type, &**tag, Some(underlying))
            }
            TypeForm::Function { result, .. } => (gimli::DW_TAG_subroutine_type, "", Some(result)),
            TypeForm::Typedef(name, inner) => (gimli::DW_TAG_typedef, &**name, Some(inner)),
            TypeForm::Qualified(qualifier, inner) => {
                let tag = match qualifier {
                    Qualifier::Const => gimli::DW_TAG_const_type,
                    Qualifier::Volatile => gimli::DW_TAG_volatile_type,
                    Qualifier::Restrict => gimli::DW_TAG_restrict_type,
                };
                (tag, "", Some(inner))
            }
        };
        let entry = self.add(self.dwarf.unit.root(), tag, name);
        inner.into_iter().for_each(|&inner| self.set_type(entry, inner, lengths));
        match (&data.form, data.size) {
            (TypeForm::Typedef(..) | TypeForm::Qualified(..) | TypeForm::Array(..), _) => {}
            (TypeForm::Record { .. }, None) => {
                self.set(entry, gimli::DW_AT_declaration, AttributeValue::Flag(true))
            }
            (_, size) => {
                size.into_iter().for_each(|it| self.set_number(entry, gimli::DW_AT_byte_size, it))
            }
        }
        self.details(entry, &data.form, lengths);
        Some(entry)
    }

    fn details(&mut self, entry: UnitEntryId, form: &TypeForm, lengths: &Lengths) {
        match form {
            TypeForm::Basic(_, encoding) => {
                let encoding = match encoding {
                    Encoding::Signed => gimli::DW_ATE_signed,
                    Encoding::Unsigned => gimli::DW_ATE_unsigned,
                    Encoding::SignedCharacter => gimli::DW_ATE_signed_char,
                    Encoding::UnsignedCharacter => gimli::DW_ATE_unsigned_char,
                    Encoding::Boolean => gimli::DW_ATE_boolean,
                    Encoding::Float => gimli::DW_ATE_float,
                    Encoding::Address => gimli::DW_ATE_address,
                };
                self.set(entry, gimli::DW_AT_encoding, AttributeValue::Encoding(encoding));
            }
            &TypeForm::Array(_, length) => {
                let range = self.add(entry, gimli::DW_TAG_subrange_type, "");
                let count = match length {
                    Length::Fixed(count) => Some(AttributeValue::Udata(count)),
                    Length::Unknown => None,
                    Length::HeldBy(holder) => lengths
                        .iter()
                        .find(|it| it.0 == holder)
                        .map(|it| AttributeValue::UnitRef(it.1)),
                };
                count.into_iter().for_each(|count| self.set(range, gimli::DW_AT_count, count));
            }
            TypeForm::Enum { enumerators, .. } => {
                for (name, value) in enumerators {
                    let enumerator = self.add(entry, gimli::DW_TAG_enumerator, name);
                    self.set(enumerator, gimli::DW_AT_const_value, AttributeValue::Sdata(*value));
                }
            }
            TypeForm::Function { parameters, is_variadic, .. } => {
                self.set(entry, gimli::DW_AT_prototyped, AttributeValue::Flag(true));
                for &ty in parameters {
                    let parameter = self.add(entry, gimli::DW_TAG_formal_parameter, "");
                    self.set_type(parameter, ty, &[]);
                }
                if *is_variadic {
                    self.add(entry, gimli::DW_TAG_unspecified_parameters, "");
                }
            }
            _ => {}
        }
    }

    fn member(&mut self, record: UnitEntryId, member: &Member) {
        let entry = self.add(record, gimli::DW_TAG_member, &member.name);
        self.set_type(entry, member.ty, &[]);
        match member.bits {
            Some((shift, width)) => {
                self.set_number(
                    entry,
                    gimli::DW_AT_data_bit_offset,
                    8 * member.offset + u64::from(shift),
                );
                self.set_number(entry, gimli::DW_AT_bit_size, width.into());
            }
            None => self.set_number(entry, gimli::DW_AT_data_member_location, member.offset),
        }
    }
}
