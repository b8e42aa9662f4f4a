//! Something with a type and a place: a variable, a part of one, or what a pointer leads to.

use std::ops::Range;
use std::rc::Rc;

use super::Inspector;
use crate::ir::Declaration;
use crate::ir::source_type::{Encoding, Length, SourceType, SourceTypes, TypeForm};

#[derive(Clone)]
pub struct Object<'a> {
    pub(super) types: &'a SourceTypes,
    pub(super) ty: SourceType,
    /// For a run of that type that no declaration describes, as in a heap block.
    pub(super) count: Option<u64>,
    storage: Storage,
    offset: u64,
    /// For a bit-field, its first bit and its width.
    bits: Option<(u8, u8)>,
    /// The lengths of the arrays of variable length in its type, as far as they are known.
    lengths: Rc<[(Declaration, u64)]>,
}

#[derive(Clone)]
pub(super) enum Storage {
    Memory(u64),
    /// What none of them covers is optimized out.
    Pieces(Rc<[Piece]>),
    /// It has a slot, in which nothing has been put.
    NotYet,
}

pub(super) struct Piece {
    pub range: Range<u64>,
    pub bits: i64,
    pub place: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unavailable {
    OptimizedOut,
    NotYet,
    Unmapped,
}

impl<'a> Object<'a> {
    pub(super) fn new(
        types: &'a SourceTypes,
        ty: SourceType,
        storage: Storage,
        lengths: Rc<[(Declaration, u64)]>,
    ) -> Self {
        Object { types, ty, count: None, storage, offset: 0, bits: None, lengths }
    }

    pub(super) fn form(&self) -> &'a TypeForm {
        self.types.form(self.ty)
    }

    pub fn address(&self) -> Option<u64> {
        match self.storage {
            Storage::Memory(start) => Some(start.wrapping_add(self.offset)),
            _ => None,
        }
    }

    pub fn size(&self) -> Option<u64> {
        self.size_of(self.ty)?.checked_mul(self.count.unwrap_or(1))
    }

    fn size_of(&self, ty: SourceType) -> Option<u64> {
        self.types[ty].size.or_else(|| match *self.types.form(ty) {
            TypeForm::Array(element, length) => {
                self.size_of(element)?.checked_mul(self.length(length)?)
            }
            _ => None,
        })
    }

    pub(super) fn length(&self, length: Length) -> Option<u64> {
        match length {
            Length::Fixed(count) => Some(count),
            Length::Unknown => None,
            Length::HeldBy(holder) => self.lengths.iter().find(|it| it.0 == holder).map(|it| it.1),
        }
    }

    /// For an array, the type and the number of its elements. The number is 0 if it is not known.
    pub(super) fn elements(&self) -> Option<(SourceType, u64)> {
        match (self.count, self.form()) {
            (Some(count), _) => Some((self.ty, count)),
            (_, &TypeForm::Array(element, length)) => {
                Some((element, self.size_of(element).and(self.length(length)).unwrap_or(0)))
            }
            _ => None,
        }
    }

    pub fn is_scalar(&self) -> bool {
        self.elements().is_none() && !matches!(self.form(), TypeForm::Record { .. })
    }

    pub fn is_pointer(&self) -> bool {
        self.count.is_none()
            && matches!(self.form(), TypeForm::Pointer(_) | TypeForm::Basic(_, Encoding::Address))
    }

    pub fn part_count(&self) -> u64 {
        match (self.elements(), self.form()) {
            (Some((_, count)), _) => count,
            (_, TypeForm::Record { members, .. }) => members.len() as u64,
            _ => 0,
        }
    }

    /// Its elements or members, each with its name.
    pub fn parts(&self) -> impl Iterator<Item = (String, Object<'a>)> {
        (0..self.part_count()).filter_map(|index| {
            let (name, ty, offset, bits) = match (self.elements(), self.form()) {
                (Some((element, _)), _) => (
                    format!("[{index}]"),
                    element,
                    self.size_of(element)?.wrapping_mul(index),
                    None,
                ),
                (_, TypeForm::Record { members, .. }) => {
                    let member = &members[index as usize];
                    (member.name.to_string(), member.ty, member.offset, member.bits)
                }
                _ => return None,
            };
            let offset = self.offset.wrapping_add(offset);
            Some((name, Object { ty, count: None, offset, bits, ..self.clone() }))
        })
    }

    /// One object of another type, somewhere in memory.
    pub(super) fn at(&self, address: u64, ty: SourceType) -> Object<'a> {
        Object::new(self.types, ty, Storage::Memory(address), self.lengths.clone())
    }

    /// The register or the like that holds it, if it is not in memory.
    pub(super) fn holder(&self) -> Option<&str> {
        let Storage::Pieces(pieces) = &self.storage else { return None };
        let end = self.offset + self.size()?;
        let mut own = pieces.iter().filter(|it| it.range.start < end && self.offset < it.range.end);
        let first = &own.next()?.place;
        Some(if own.all(|piece| piece.place == *first) { first } else { "split" })
    }

    pub(super) fn is_signed(&self) -> bool {
        let form = match self.form() {
            TypeForm::Enum { underlying, .. } => self.types.form(*underlying),
            form => form,
        };
        matches!(form, TypeForm::Basic(_, Encoding::Signed | Encoding::SignedCharacter))
    }

    /// Why nothing of it can be had, if that is so.
    pub(super) fn missing(&self) -> Option<Unavailable> {
        match self.storage {
            Storage::NotYet => Some(Unavailable::NotYet),
            Storage::Pieces(_) if self.holder().is_none() => Some(Unavailable::OptimizedOut),
            _ => None,
        }
    }
}

impl Inspector<'_> {
    /// The bits of a scalar, extended by its sign if it has one.
    pub fn scalar(&self, object: &Object) -> Result<i64, Unavailable> {
        let size = object.size().unwrap_or(0).clamp(1, 8) as u32;
        let (shift, width) = object.bits.map_or((0, 8 * size), |it| (it.0.into(), it.1.into()));
        let (offset, shift) = (object.offset.wrapping_add(u64::from(shift / 8)), shift % 8);
        let bytes = (shift + width).div_ceil(8);
        let mut bits = self.read(&object.storage, offset, bytes.min(8))? >> shift;
        // A packed bit-field can reach into a ninth byte.
        if bytes > 8 {
            bits |= self.read(&object.storage, offset + 8, 1)? << (64 - shift);
        }
        let (high, unused) = (bits << (64 - width), 64 - width);
        Ok(if object.is_signed() { high as i64 >> unused } else { (high >> unused) as i64 })
    }

    pub(super) fn read(
        &self,
        storage: &Storage,
        offset: u64,
        size: u32,
    ) -> Result<u64, Unavailable> {
        (0..size.into()).rev().try_fold(0, |bits, index| {
            Ok(bits << 8 | u64::from(self.byte(storage, offset.wrapping_add(index))?))
        })
    }

    fn byte(&self, storage: &Storage, offset: u64) -> Result<u8, Unavailable> {
        let byte_of = |bits: i64, index: u64| bits.to_le_bytes().get(index as usize).copied();
        let found = match storage {
            Storage::NotYet => return Err(Unavailable::NotYet),
            Storage::Pieces(pieces) => {
                let piece = pieces.iter().find(|piece| piece.range.contains(&offset));
                piece.and_then(|piece| byte_of(piece.bits, offset - piece.range.start))
            }
            Storage::Memory(start) => {
                let address = start.wrapping_add(offset);
                let [stored] =
                    self.machine.memory().load(address).or(Err(Unavailable::Unmapped))?;
                let mut lagging =
                    self.outdated.iter().filter(|(range, _)| range.contains(&address));
                match (lagging.next(), lagging.next()) {
                    (None, _) => Some(stored),
                    (Some((range, Some(bits))), None) => byte_of(*bits, address - range.start),
                    _ => None,
                }
            }
        };
        found.ok_or(Unavailable::OptimizedOut)
    }

    /// Whether a register stands in for this memory, as in a loop that stores to a global.
    pub(super) fn is_promoted(&self, address: u64) -> bool {
        self.outdated.iter().any(|(range, current)| range.contains(&address) && current.is_some())
    }
}
