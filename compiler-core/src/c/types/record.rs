//! Structs and unions, laid out as gcc does on x86-64.

use cranelift_entity::{EntityRef, entity_impl};

use super::{Type, TypeKind, Typedef, Types};
use crate::abi::aggregate::{Class, Shape};
use crate::c::name::Name;
use crate::c::token::Extent;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Record(u32);
entity_impl!(Record);

#[derive(Default)]
pub struct RecordData {
    pub tag: Name,
    /// The first typedef of a record with no tag, by which messages call it.
    pub alias: Name,
    pub is_union: bool,
    pub alignment: u32,
    pub has_const_member: bool,
    has_volatile_member: bool,
    pub(super) shape: Shape,
    /// Indices into [`Types::members`]. Bit-fields with no name are not among them.
    members: std::ops::Range<usize>,
}

impl RecordData {
    pub fn members(&self) -> impl ExactSizeIterator<Item = Member> + Clone + use<> {
        self.members.clone().map(Member::new)
    }

    pub fn member(&self, position: u64) -> Option<Member> {
        self.members.clone().nth(position.try_into().ok()?).map(Member::new)
    }

    pub fn position(&self, member: Member) -> u64 {
        (member.index() - self.members.start) as u64
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Member(u32);
entity_impl!(Member);

#[derive(Clone, Copy)]
pub struct MemberData {
    /// None for an anonymous struct or union, whose members count as the outer record's.
    pub name: Name,
    pub ty: Type,
    pub typedef: Option<Typedef>,
    pub offset: u64,
    pub alignment: u32,
    pub bits: Option<BitField>,
    pub extent: Extent,
}

/// `width` bits, from bit `shift` of the `bytes` bytes at the member's offset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BitField {
    pub shift: u8,
    pub width: u8,
    /// Up to 9, in a packed record.
    pub bytes: u8,
}

pub struct MemberDeclaration {
    pub name: Name,
    pub ty: Type,
    pub typedef: Option<Typedef>,
    pub width: Option<u8>,
    pub alignment: Option<u32>,
    pub is_packed: bool,
    pub extent: Extent,
}

#[derive(Clone, Copy, Default)]
pub struct RecordOptions {
    pub is_packed: bool,
    pub alignment: Option<u32>,
    /// What `#pragma pack` has set.
    pub packing: Option<u32>,
}

impl Types {
    pub fn new_record(&mut self, tag: Name, is_union: bool) -> Type {
        let record =
            self.records.push(RecordData { tag, is_union, alignment: 1, ..RecordData::default() });
        self.add(TypeKind::Record(record), None, &[])
    }

    /// Gives a record its members and its size. Returns the pairs of members with the same name.
    pub fn define_record(
        &mut self,
        ty: Type,
        declarations: &[MemberDeclaration],
        options: RecordOptions,
    ) -> Vec<(Member, Member)> {
        let Some(record) = self.record(ty) else { return Vec::new() };
        let mut data = std::mem::take(&mut self.records[record]);
        data.alignment = options.alignment.unwrap_or(1);
        data.members.start = self.members.len();
        let mut end_bit = 0;
        for declaration in declarations {
            let (start_bit, alignment) =
                self.place(declaration, if data.is_union { 0 } else { end_bit }, options);
            let offset = start_bit / 8;
            let bits = declaration.width.map(|width| {
                let shift = (start_bit % 8) as u8;
                BitField {
                    shift,
                    width,
                    bytes: if width == 0 { 0 } else { (shift + width).div_ceil(8) },
                }
            });
            let (shape, bit_count) = match bits {
                // In a union, gcc passes a bit-field as the smallest integer that holds it.
                Some(bits) if data.is_union => (
                    Shape::scalar(Class::Integer, bits.bytes.next_power_of_two().into()),
                    bits.width.into(),
                ),
                Some(bits) => {
                    (Shape::unaligned(Class::Integer, bits.bytes.into()), bits.width.into())
                }
                None => (self.shape(declaration.ty), 8 * self.size(declaration.ty).unwrap_or(0)),
            };
            data.shape.add(offset, &shape);
            end_bit = end_bit.max(start_bit + bit_count);

            let &MemberDeclaration { name, ty: member_type, typedef, extent, .. } = declaration;
            if name != Name::NONE || bits.is_none() {
                data.alignment = data.alignment.max(alignment);
                data.has_const_member |= self.is_read_only(member_type);
                data.has_volatile_member |= self.has_volatile_part(member_type);
                self.members.push(MemberData {
                    name,
                    ty: member_type,
                    typedef,
                    offset,
                    alignment,
                    bits,
                    extent,
                });
                let depth = self.complexity(member_type).depth + 1;
                let complexity = &mut self.table[ty.index()].complexity;
                complexity.depth = complexity.depth.max(depth);
            }
        }
        data.members.end = self.members.len();
        let size = end_bit.div_ceil(8).next_multiple_of(data.alignment.into());
        self.table[ty.index()].size = Some(size);

        let mut duplicates = Vec::new();
        for member in data.members() {
            self.widen_access(member, size);
            self.name_member(record, member, member, &mut duplicates);
        }
        self.records[record] = data;
        duplicates
    }

    /// The first bit of a member, and the alignment that it asks of the record.
    fn place(
        &self,
        member: &MemberDeclaration,
        free_bit: u64,
        options: RecordOptions,
    ) -> (u64, u32) {
        let align = |bit: u64, bytes: u32| bit.next_multiple_of(8 * u64::from(bytes));
        let limited =
            |alignment: u32| options.packing.map_or(alignment, |limit| alignment.min(limit));
        let natural = self.alignment(member.ty);
        let is_packed = options.is_packed || member.is_packed;
        let asked = member.alignment.map(limited);
        let Some(width) = member.width else {
            let alignment = limited(if is_packed { 1 } else { natural }).max(asked.unwrap_or(1));
            return (align(free_bit, alignment), alignment);
        };
        if width == 0 {
            return (align(free_bit, natural.max(member.alignment.unwrap_or(1))), 1);
        }
        // A bit-field stays within one aligned unit of its type, unless any packing is on.
        let mut start = asked.map_or(free_bit, |asked| align(free_bit, asked));
        let unit_bits = 8 * self.size(member.ty).unwrap_or(1);
        if !is_packed
            && options.packing.is_none()
            && start % (8 * u64::from(natural)) + u64::from(width) > unit_bits
        {
            start = align(start, natural);
        }
        let alignment = if is_packed && options.packing.is_none() { 1 } else { limited(natural) };
        (start, alignment.max(asked.unwrap_or(1)))
    }

    /// Reaches a bit-field through the whole aligned unit of its type, if the record has that unit.
    fn widen_access(&mut self, member: Member, record_size: u64) {
        let unit = self.size(self.members[member].ty).unwrap_or(1);
        let MemberData { offset, bits: Some(bits), .. } = &mut self.members[member] else { return };
        let before = *offset % unit;
        if before + u64::from(bits.bytes) <= unit && *offset - before + unit <= record_size {
            *offset -= before;
            *bits = BitField {
                shift: bits.shift + 8 * before as u8,
                width: bits.width,
                bytes: unit as u8,
            };
        }
    }

    fn name_member(
        &mut self,
        record: Record,
        named: Member,
        outer: Member,
        duplicates: &mut Vec<(Member, Member)>,
    ) {
        let MemberData { name, ty, .. } = self.members[named];
        if name != Name::NONE {
            duplicates.extend(
                self.member_names.insert((record, name), outer).map(|earlier| (earlier, named)),
            );
        } else if let Some(anonymous) = self.record(ty) {
            for inner in self.records[anonymous].members() {
                self.name_member(record, inner, outer, duplicates);
            }
        }
    }

    /// The member of this name, or the anonymous member that has it.
    pub fn find_member(&self, record: Record, name: Name) -> Option<Member> {
        self.member_names.get(&(record, name)).copied()
    }

    /// Whether an object of this type cannot be assigned, because it or a part of it is `const`.
    pub fn is_read_only(&self, ty: Type) -> bool {
        let element = self.innermost_element(ty);
        element.is_const()
            || self.record(element).is_some_and(|record| self.records[record].has_const_member)
    }

    pub fn has_volatile_part(&self, ty: Type) -> bool {
        let element = self.innermost_element(ty);
        element.is_volatile()
            || self.record(element).is_some_and(|record| self.records[record].has_volatile_member)
    }
}
