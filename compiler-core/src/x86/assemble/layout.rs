//! Gives every piece its size and its offset.
//!
//! Data comes first, so that an instruction can have the length of a string as a short immediate.
//! Jumps start out short, and those that do not reach grow until all do.

use super::expression::{Evaluator, Expression, KnownValues};
use super::instruction::InstructionEncoder;
use super::parse::{Content, Piece, Unit};
use super::symbols::{Place, Symbols};
use super::{Result, fail};
use crate::abi::object::SectionKind;
use crate::source::limits::{MAX_STORED_BYTES, too_much_data};
use crate::source::{Diagnostic, Diagnostics};

pub struct Layout {
    /// For each section, where in it each piece starts, and then where the last one ends.
    pub offsets: Vec<Vec<u64>>,
    /// Where each section starts among those of its kind.
    starts: Vec<u64>,
    /// The size and the alignment of each kind.
    pub totals: [(u64, u64); SectionKind::ALL.len()],
}

impl Layout {
    /// Counted from the start of the object's section.
    pub fn offset(&self, place: Place) -> u64 {
        self.starts[place.section] + self.offsets[place.section][place.piece]
    }

    /// How large the sections of a kind may grow, and the message for when they outgrow that.
    fn room_for(&self, kind: SectionKind) -> (u64, String) {
        use SectionKind::{Data, ReadOnly, RelocatedReadOnly, Text, Zeroed};
        let limit = match kind {
            Text => MAX_CODE,
            Zeroed => MAX_ZEROS,
            _ => {
                let others =
                    [ReadOnly, RelocatedReadOnly, Data].into_iter().filter(|&it| it != kind);
                let taken: u64 = others.map(|other| self.totals[other as usize].0).sum();
                return (MAX_STORED_BYTES.saturating_sub(taken), too_much_data());
            }
        };
        (limit << 20, format!("`{}` would be larger than the limit of {limit} MiB", kind.name()))
    }
}

const MAX_ALIGNMENT: i64 = 1 << 16;

/// In MiB. Code is decoded whole before it runs, into about a hundred bytes for each instruction.
const MAX_CODE: u64 = 4;
const MAX_ZEROS: u64 = 1024;

#[derive(Clone, Copy)]
enum Size {
    Fixed(u64),
    Padding { boundary: u64, limit: u64 },
    ShortJump { size: u64, target: usize, beyond: i64 },
}

impl Size {
    fn at(self, offset: u64) -> u64 {
        match self {
            Size::Fixed(size) | Size::ShortJump { size, .. } => size,
            Size::Padding { boundary, limit } => Some(offset.next_multiple_of(boundary) - offset)
                .filter(|&it| it <= limit)
                .unwrap_or(0),
        }
    }
}

/// None if there are errors, new or old.
pub fn lay_out(unit: &mut Unit, diagnostics: &mut Diagnostics) -> Option<Layout> {
    let count = unit.sections.len();
    let totals = [(0, 1); SectionKind::ALL.len()];
    let mut layout = Layout { offsets: vec![Vec::new(); count], starts: vec![0; count], totals };
    let mut encoder = InstructionEncoder::new();
    let mut order: Vec<_> =
        (0..count).filter_map(|it| Some((it, unit.sections[it].kind?))).collect();
    order.sort_by_key(|&(_, kind)| kind == SectionKind::Text);
    for (section, kind) in order {
        let pieces = &mut unit.sections[section].pieces;
        let mut sizer = Sizer { symbols: &unit.symbols, encoder: &mut encoder, section };
        let mut sizes = sizer.sizes(pieces, &mut layout.offsets, diagnostics);
        let offsets = relax(pieces, &mut sizes);
        let boundary =
            |size: &Size| if let Size::Padding { boundary, .. } = *size { boundary } else { 1 };
        let alignment = sizes.iter().map(boundary).max().unwrap_or(1);
        let start = layout.totals[kind as usize].0.next_multiple_of(alignment);
        let (room, message) = layout.room_for(kind);
        if let Some(beyond) = offsets[1..].iter().position(|end| start + end > room) {
            diagnostics.push(Diagnostic::error(pieces[beyond].span, message));
            return None;
        }
        let total = &mut layout.totals[kind as usize];
        *total = (start + offsets[pieces.len()], total.1.max(alignment));
        (layout.starts[section], layout.offsets[section]) = (start, offsets);
    }
    (!diagnostics.has_errors()).then_some(layout)
}

struct Sizer<'a> {
    symbols: &'a Symbols<'a>,
    encoder: &'a mut InstructionEncoder,
    section: usize,
}

impl Sizer<'_> {
    /// Offsets are settled as it goes, up to the first jump that might grow.
    fn sizes(
        &mut self,
        pieces: &mut [Piece],
        offsets: &mut [Vec<u64>],
        diagnostics: &mut Diagnostics,
    ) -> Vec<Size> {
        let (mut sizes, mut known, mut settled) = (Vec::new(), KnownValues::default(), Some(0));
        for piece in pieces {
            offsets[self.section].extend(settled);
            let size = match diagnostics.is_full() {
                true => Ok(Size::Fixed(0)),
                false => self.size(piece, &mut Evaluator::new(self.symbols, offsets, &mut known)),
            };
            let size = size.unwrap_or_else(|error| {
                diagnostics.push(*error);
                Size::Fixed(0)
            });
            let may_grow = matches!(size, Size::ShortJump { .. });
            settled = settled.filter(|_| !may_grow).map(|offset| offset + size.at(offset));
            sizes.push(size);
        }
        sizes
    }

    fn size(&mut self, piece: &mut Piece, values: &mut Evaluator) -> Result<Size> {
        /// Beyond every limit, and yet far from overflowing when all pieces are added up.
        const HUGE: u64 = 1 << 32;
        if let Content::Instruction(parsed) = &piece.content {
            let mut encoding = self.encoder.encode(parsed, piece.span, values)?;
            let target = encoding
                .long
                .as_ref()
                .and_then(|long| self.nearby(&long.holes[0].expression, values));
            if target.is_none()
                && let Some(long) = encoding.long.take()
            {
                encoding = *long;
            }
            let size = encoding.bytes.len() as u64;
            piece.content = Content::Encoded(encoding.into());
            if let Some((target, beyond)) = target {
                return Ok(Size::ShortJump { size, target, beyond });
            }
        }
        Ok(match &piece.content {
            Content::Instruction(_) => unreachable!("it has just been encoded"),
            Content::Encoded(encoding) => Size::Fixed(encoding.bytes.len() as u64),
            Content::Bytes(bytes) => Size::Fixed(bytes.len() as u64),
            Content::Value { size, .. } => Size::Fixed(*size as u64),
            Content::Repeat(repeat) => {
                let count = number_up_to(i64::MAX, &repeat.count, values)?;
                Size::Fixed(count.saturating_mul(number_up_to(8, &repeat.size, values)?).min(HUGE))
            }
            Content::Align(align) => {
                let boundary = match align.is_exponent {
                    true => {
                        1 << number_up_to(MAX_ALIGNMENT.ilog2().into(), &align.boundary, values)?
                    }
                    false => number_up_to(MAX_ALIGNMENT, &align.boundary, values)?.max(1),
                };
                if !boundary.is_power_of_two() {
                    return fail(align.boundary.span, "an alignment must be a power of two");
                }
                let limit = align.limit.as_ref().map(|limit| number_up_to(i64::MAX, limit, values));
                Size::Padding {
                    boundary,
                    limit: limit.transpose()?.filter(|&it| it > 0).unwrap_or(HUGE),
                }
            }
        })
    }

    /// The piece of this section that a jump goes to, and how many bytes beyond it.
    fn nearby(&self, target: &Expression, values: &mut Evaluator) -> Option<(usize, i64)> {
        let value = values.value(target).ok().filter(|value| value.minus.is_none())?;
        let place = self.symbols.entries[value.plus?].place()?;
        (place.section == self.section).then_some((place.piece, value.number))
    }
}

fn number_up_to(most: i64, expression: &Expression, values: &mut Evaluator) -> Result<u64> {
    match values.number(expression)? {
        ..0 => fail(expression.span, "this cannot be negative"),
        number if number > most => fail(expression.span, format!("this can be at most {most}")),
        number => Ok(number as u64),
    }
}

/// Gives the offsets of the pieces, and that of their end.
fn relax(pieces: &mut [Piece], sizes: &mut [Size]) -> Vec<u64> {
    // Jumps can be so placed that each round grows just one. Compilers' code needs a handful.
    const MOST_ROUNDS: usize = 32;
    let mut round = 0;
    loop {
        round += 1;
        let mut offsets = vec![0];
        sizes.iter().for_each(|size| {
            let offset = offsets[offsets.len() - 1];
            offsets.push(offset + size.at(offset))
        });
        let mut has_grown = false;
        for (index, (piece, size)) in pieces.iter_mut().zip(&mut *sizes).enumerate() {
            let Size::ShortJump { target, beyond, .. } = *size else { continue };
            let distance =
                (offsets[target] as i64 - offsets[index + 1] as i64).wrapping_add(beyond);
            if (i8::try_from(distance).is_err() || round == MOST_ROUNDS)
                && let Content::Encoded(encoding) = &mut piece.content
                && let Some(long) = encoding.long.take()
            {
                (*size, has_grown) = (Size::Fixed(long.bytes.len() as u64), true);
                *encoding = long;
            }
        }
        if !has_grown {
            return offsets;
        }
    }
}
