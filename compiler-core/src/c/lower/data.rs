//! The bytes of static objects. Only the stretches that an initializer touches are stored, so a
//! huge array with a few values stays small.

use std::collections::BTreeMap;

use super::Unit;
use crate::c::constant::Constant;
use crate::c::tree::{Definition, Element, Global};
use crate::c::types::Type;
use crate::ir::{Data, Piece, Symbol};
use crate::source::limits::{MAX_STORED_BYTES, too_much_data};

/// Stretches closer than this are stored as one, padding and all.
const LARGEST_GAP: u64 = 16;

/// The psABI's alignment for an array of at least this size, which gcc's code may rely on.
const ARRAY_ALIGNMENT: u32 = 16;

impl<'a> Unit<'a> {
    pub(super) fn define_object(&mut self, global: Global) {
        let (data, types) = (&self.program[global], &self.program.types);
        let elements = match data.definition {
            Definition::Object(initializer) => &self.program[initializer][..],
            _ => &[],
        };
        // A member with no length makes the object larger than its type.
        let ends = elements.iter().map(|element| element.offset + element.size(types));
        let size = ends.fold(types.size(data.ty).unwrap_or(0), u64::max);
        let align = self.object_alignment(data.ty, data.attributes.alignment);
        let element = types.innermost_element(data.ty);
        let (symbol, pieces) = (self.symbol(global), self.pieces(elements));
        self.describe_object(global, symbol);
        self.module.data.push(Data {
            symbol,
            size,
            align,
            read_only: element.is_const() && !element.is_volatile(),
            pieces,
        });
    }

    pub(super) fn object_alignment(&self, ty: Type, asked: Option<u32>) -> u32 {
        let types = &self.program.types;
        let is_large_array = types.is_array(ty) && types.size(ty) >= Some(ARRAY_ALIGNMENT.into());
        types.alignment(ty).max(asked.unwrap_or(1)).max(if is_large_array {
            ARRAY_ALIGNMENT
        } else {
            1
        })
    }

    pub(super) fn string(&mut self, bytes: &'a [u8], align: u32) -> Symbol {
        if let Some(&symbol) = self.strings.get(bytes).filter(|_| align == 1) {
            return symbol;
        }
        let symbol = self.read_only_literal(
            bytes.len() as u64,
            align,
            vec![(0, Piece::Bytes(bytes.to_vec()))],
        );
        self.strings.insert(bytes, symbol);
        symbol
    }

    pub(super) fn read_only_literal(
        &mut self,
        size: u64,
        align: u32,
        pieces: Vec<(u64, Piece)>,
    ) -> Symbol {
        let symbol = self.private_symbol(".LC");
        self.module.data.push(Data { symbol, size, align, read_only: true, pieces });
        symbol
    }

    /// The contents that constant elements give.
    pub(super) fn pieces(&mut self, elements: &[Element]) -> Vec<(u64, Piece)> {
        let (program, types) = (self.program, &self.program.types);
        // A range can repeat a long string.
        for element in elements {
            let Some(value) = element.value else { continue };
            self.stored_bytes += program.written_size(element);
            if self.stored_bytes > MAX_STORED_BYTES {
                self.diagnostics.push(self.tokens.error(program[value].extent, too_much_data()));
                return Vec::new();
            }
        }
        let stored = |element: &Element| {
            element.value.map(|_| (element.offset, element.offset + program.written_size(element)))
        };
        let mut image = Image::covering(elements.iter().filter_map(stored).collect());
        for element in elements {
            let (offset, size) = (element.offset, element.size(types));
            let Some(value) = element.value else {
                image.clear(offset, size);
                continue;
            };
            if let Some(bytes) = program.string_bytes(value) {
                image.write(offset, &bytes[..program.written_size(element) as usize]);
                continue;
            }
            let Some(constant) = program[value].constant else {
                self.refuse_long_double(program[value].extent);
                break;
            };
            let number = constant.bits(types.underlying(element.ty)).unwrap_or(0);
            match element.bits {
                Some(field) => {
                    let mask = (u128::MAX >> (128 - field.width)) << field.shift;
                    let (mask, bits) = (
                        mask.to_le_bytes(),
                        ((number as u128) << field.shift & mask).to_le_bytes(),
                    );
                    for (index, byte) in image.bytes(offset, size).iter_mut().enumerate() {
                        *byte = *byte & !mask[index] | bits[index];
                    }
                }
                None => image.write(offset, &number.to_le_bytes()[..size as usize]),
            }
            if let Constant::Address(global, addend) = constant {
                image
                    .addresses
                    .insert(offset, Piece::Address { symbol: self.symbol(global), offset: addend });
            }
        }
        image.into_pieces()
    }
}

struct Image {
    /// Where each stretch starts, and its bytes; in order.
    stretches: Vec<(u64, Vec<u8>)>,
    /// They lie within the stretches, whose bytes are zero there.
    addresses: BTreeMap<u64, Piece>,
}

impl Image {
    fn covering(mut ranges: Vec<(u64, u64)>) -> Image {
        ranges.sort_unstable();
        let mut stretches: Vec<(u64, Vec<u8>)> = Vec::new();
        for (start, end) in ranges {
            match stretches.last_mut() {
                Some((first, bytes)) if start <= *first + bytes.len() as u64 + LARGEST_GAP => {
                    bytes.resize(bytes.len().max((end - *first) as usize), 0);
                }
                _ => stretches.push((start, vec![0; (end - start) as usize])),
            }
        }
        Image { stretches, addresses: BTreeMap::new() }
    }

    fn bytes(&mut self, offset: u64, size: u64) -> &mut [u8] {
        let index = self.stretches.partition_point(|&(start, _)| start <= offset) - 1;
        let (start, bytes) = &mut self.stretches[index];
        &mut bytes[(offset - *start) as usize..][..size as usize]
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) {
        self.forget_addresses(offset, bytes.len() as u64);
        self.bytes(offset, bytes.len() as u64).copy_from_slice(bytes);
    }

    fn clear(&mut self, offset: u64, size: u64) {
        self.forget_addresses(offset, size);
        let before_end = self.stretches.partition_point(|&(start, _)| start < offset + size);
        for (start, bytes) in self.stretches[..before_end].iter_mut().rev() {
            let within = |at: u64| at.saturating_sub(*start).min(bytes.len() as u64) as usize;
            let range = within(offset)..within(offset + size);
            bytes[range].fill(0);
            if *start <= offset {
                break;
            }
        }
    }

    fn forget_addresses(&mut self, offset: u64, size: u64) {
        while let Some((&at, _)) = self.addresses.range(offset..offset + size).next() {
            self.addresses.remove(&at);
        }
    }

    fn into_pieces(mut self) -> Vec<(u64, Piece)> {
        let mut pieces = Vec::new();
        for (start, bytes) in self.stretches {
            let end = start + bytes.len() as u64;
            let mut at = start;
            while at < end {
                let address = self.addresses.first_entry().filter(|address| *address.key() < end);
                let plain = &bytes[(at - start) as usize
                    ..(address.as_ref().map_or(end, |address| *address.key()).max(at) - start)
                        as usize];
                if plain.iter().any(|&byte| byte != 0) {
                    pieces.push((at, Piece::Bytes(plain.to_vec())));
                }
                let address = address.map(|address| address.remove_entry());
                at = address.as_ref().map_or(end, |(offset, piece)| offset + piece.size());
                pieces.extend(address);
            }
        }
        pieces
    }
}
