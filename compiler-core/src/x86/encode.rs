//! Turns the list of instructions into an [`Object`].
//!
//! Jumps start out short. Any whose target is then too far away grows, which may push others out
//! of range, until none has to. A jump within the file, and any reference to a local
//! function, is settled here; all others become relocations.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use iced_x86::{Encoder, FlowControl};
use rustc_hash::FxHashMap;

use super::assembly::{Assembly, Instruction, Label, Line, Reference};
use crate::abi::object::{
    Definition, Object, ObjectSymbol, Relocation, RelocationKind, SectionKind,
};
use crate::abi::object_builder::ObjectBuilder;
use crate::ir::{Linkage, Symbol};

#[derive(Clone, Debug)]
pub struct Encoded {
    pub object: Object,
    /// For each function and each of its lines, the bytes of the text section that it became.
    pub lines: Vec<Vec<Range<u32>>>,
}

impl Encoded {
    /// The function and the line that a byte of the text section belongs to.
    pub fn line_at(&self, offset: u64) -> Option<(usize, usize)> {
        let ends_before = |range: &Range<u32>| u64::from(range.end) <= offset;
        let function = self.lines.partition_point(|lines| lines.last().is_some_and(ends_before));
        Some((function, self.lines.get(function)?.partition_point(ends_before)))
    }
}

pub fn encode(assembly: &Assembly) -> Encoded {
    let mut text = Text::new(assembly);
    while text.grow_far_jumps() {}
    let mut writer = Writer { assembly, builder: ObjectBuilder::new(&assembly.symbols) };
    writer.code(&text);
    assembly.data.iter().for_each(|data| writer.builder.data(data));
    let lines = text
        .functions
        .iter()
        .map(|range| text.pieces[range.clone()].iter().map(TextPiece::range).collect());
    Encoded { object: writer.builder.object, lines: lines.collect() }
}

/// One line's share of the text section.
struct TextPiece<'a> {
    offset: u32,
    size: u32,
    kind: PieceKind<'a>,
}

enum PieceKind<'a> {
    Nothing,
    Padding(u32),
    /// Encoded once, into a buffer. `field` is where in it a reference's 4 bytes lie.
    Fixed {
        start: usize,
        field: u32,
        reference: Option<Reference>,
    },
    Jump {
        instruction: &'a Instruction,
        target: usize,
    },
}

impl TextPiece<'_> {
    fn range(&self) -> Range<u32> {
        self.offset..self.offset + self.size
    }
}

const SHORT_JUMP_BYTES: u32 = 2;

#[derive(Default)]
struct Text<'a> {
    pieces: Vec<TextPiece<'a>>,
    buffer: Vec<u8>,
    /// The pieces of each function's lines. The piece before them is its padding.
    functions: Vec<Range<usize>>,
    labels: FxHashMap<Label, usize>,
    /// Where each function starts, and whether it is local.
    starts: SecondaryMap<Symbol, Option<(usize, bool)>>,
}

impl<'a> Text<'a> {
    fn new(assembly: &'a Assembly) -> Self {
        let mut text = Text::default();
        let mut next = 0;
        for function in &assembly.functions {
            let first = next + 1;
            next = first + function.lines.len();
            text.functions.push(first..next);
            let is_local = assembly.symbols[function.symbol].linkage == Linkage::Local;
            text.starts[function.symbol] = Some((first, is_local));
            for (index, line) in function.lines.iter().enumerate() {
                if let Line::Label(label) = line {
                    text.labels.insert(*label, first + index);
                }
            }
        }
        let mut encoder = Encoder::new(64);
        let mut encoded = 0;
        text.pieces.reserve(next);
        for function in &assembly.functions {
            text.pieces.push(TextPiece {
                offset: 0,
                size: 0,
                kind: PieceKind::Padding(function.align),
            });
            for line in &function.lines {
                let (size, kind) = match line {
                    Line::Label(_) | Line::Cfi(_) => (0, PieceKind::Nothing),
                    Line::Align(boundary) => (0, PieceKind::Padding(*boundary)),
                    Line::Instruction(instruction) => {
                        text.classify(instruction, &mut encoder, &mut encoded)
                    }
                };
                text.pieces.push(TextPiece { offset: 0, size, kind });
            }
        }
        text.buffer = encoder.take_buffer();
        text
    }

    fn classify(
        &self,
        instruction: &'a Instruction,
        encoder: &mut Encoder,
        encoded: &mut usize,
    ) -> (u32, PieceKind<'a>) {
        let Instruction { code, reference, .. } = instruction;
        if let Some(target) =
            reference.and_then(|reference| self.piece_of(reference)).map(|(piece, _)| piece)
            && matches!(
                code.flow_control(),
                FlowControl::ConditionalBranch | FlowControl::UnconditionalBranch
            )
        {
            return (SHORT_JUMP_BYTES, PieceKind::Jump { instruction, target });
        }
        let size = encoder.encode(code, 0).expect("lowering makes only valid instructions");
        let offsets = encoder.get_constant_offsets();
        let field = if offsets.has_displacement() {
            offsets.displacement_offset()
        } else {
            offsets.immediate_offset()
        };
        let start = std::mem::replace(encoded, *encoded + size);
        (size as u32, PieceKind::Fixed { start, field: field as u32, reference: *reference })
    }

    fn piece_of(&self, reference: Reference) -> Option<(usize, bool)> {
        match reference {
            Reference::Label(label) => Some((self.labels[&label], true)),
            Reference::Symbol { symbol, .. } => self.starts[symbol],
        }
    }

    /// Gives every piece its offset, and says whether a jump had to grow.
    fn grow_far_jumps(&mut self) -> bool {
        let mut offset = 0;
        for piece in &mut self.pieces {
            if let PieceKind::Padding(boundary) = piece.kind {
                piece.size = u32::next_multiple_of(offset, boundary) - offset;
            }
            piece.offset = offset;
            offset += piece.size;
        }
        let mut has_grown = false;
        for index in 0..self.pieces.len() {
            let piece = &self.pieces[index];
            if let (PieceKind::Jump { instruction, target }, SHORT_JUMP_BYTES) =
                (&piece.kind, piece.size)
                && i8::try_from(
                    i64::from(self.pieces[*target].offset) - i64::from(piece.range().end),
                )
                .is_err()
            {
                self.pieces[index].size = if instruction.code.is_jcc_near() { 6 } else { 5 };
                has_grown = true;
            }
        }
        has_grown
    }
}

struct Writer<'a> {
    assembly: &'a Assembly,
    builder: ObjectBuilder<'a>,
}

impl Writer<'_> {
    fn code(&mut self, text: &Text) {
        let mut bytes = Vec::with_capacity(text.buffer.len() * 5 / 4);
        let mut encoder = Encoder::new(64);
        for piece in &text.pieces {
            match piece.kind {
                PieceKind::Nothing => {}
                PieceKind::Padding(_) => pad_with_no_ops(&mut bytes, piece.size as usize),
                PieceKind::Fixed { start, field, reference } => {
                    bytes.extend(&text.buffer[start..start + piece.size as usize]);
                    if let Some(reference) = reference {
                        let distance =
                            self.refer(text, reference, piece.offset + field, piece.range().end);
                        bytes[(piece.offset + field) as usize..][..4]
                            .copy_from_slice(&distance.to_le_bytes());
                    }
                }
                PieceKind::Jump { instruction, target } => {
                    let mut jump = instruction.code;
                    jump.set_near_branch64(text.pieces[target].offset.into());
                    if piece.size == SHORT_JUMP_BYTES {
                        jump.as_short_branch();
                    }
                    encoder.set_buffer(bytes);
                    encoder.encode(&jump, piece.offset.into()).expect("the target is in range");
                    bytes = encoder.take_buffer();
                }
            }
        }
        let section = &mut self.builder.object[SectionKind::Text];
        section.align = self.assembly.functions.iter().map(|it| it.align.into()).max().unwrap_or(1);
        (section.size, section.bytes) = (bytes.len() as u64, bytes);
        for (function, range) in self.assembly.functions.iter().zip(&text.functions) {
            let (start, end) =
                (text.pieces[range.start - 1].range().end, text.pieces[range.end - 1].range().end);
            let definition = Definition {
                section: SectionKind::Text,
                offset: start.into(),
                size: (end - start).into(),
            };
            self.builder.define(function.symbol, definition);
            for (symbol, labels) in &function.jump_tables {
                self.jump_table(
                    *symbol,
                    labels.iter().map(|label| text.pieces[text.labels[label]].offset),
                );
            }
        }
    }

    /// What goes into the 4 bytes at `field`, which the processor counts from `end`.
    fn refer(&mut self, text: &Text, reference: Reference, field: u32, end: u32) -> i32 {
        let Reference::Symbol { symbol, offset, kind } = reference else {
            unreachable!("only jumps go to labels")
        };
        if let Some((target, true)) = text.piece_of(reference) {
            return text.pieces[target].offset as i32 + offset - end as i32;
        }
        let addend = i64::from(offset) - i64::from(end - field);
        let relocation =
            Relocation { offset: field.into(), kind, symbol: self.builder.index(symbol), addend };
        self.builder.object[SectionKind::Text].relocations.push(relocation);
        0
    }

    fn jump_table(&mut self, symbol: Symbol, targets: impl ExactSizeIterator<Item = u32>) {
        let table =
            self.builder.reserve(symbol, SectionKind::ReadOnly, targets.len() as u64 * 4, 4);
        let name = format!("{}.code", self.assembly.symbols[symbol].name);
        let definition = Some(Definition { section: SectionKind::Text, offset: 0, size: 0 });
        self.builder.object.symbols.push(ObjectSymbol { name, global: false, definition });
        let code = self.builder.object.symbols.len() - 1;
        // A relocation counts from the entry itself, but the entry is to count from the table.
        let entries =
            targets.zip((0..).step_by(4)).map(|(target, within): (u32, u32)| Relocation {
                offset: table + u64::from(within),
                kind: RelocationKind::Relative32,
                symbol: code,
                addend: i64::from(target) + i64::from(within),
            });
        self.builder.object[SectionKind::ReadOnly].relocations.extend(entries);
    }
}

/// The long no-ops that GNU as uses, so that padding takes few instructions.
pub(super) fn pad_with_no_ops(bytes: &mut Vec<u8>, mut count: usize) {
    const NO_OPS: [&[u8]; 11] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0F, 0x1F, 0x00],
        &[0x0F, 0x1F, 0x40, 0x00],
        &[0x0F, 0x1F, 0x44, 0x00, 0x00],
        &[0x66, 0x0F, 0x1F, 0x44, 0x00, 0x00],
        &[0x0F, 0x1F, 0x80, 0x00, 0x00, 0x00, 0x00],
        &[0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        &[0x66, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        &[0x66, 0x2E, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        &[0x66, 0x66, 0x2E, 0x0F, 0x1F, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    ];
    while count > 0 {
        let no_op = NO_OPS[count.min(NO_OPS.len()) - 1];
        bytes.extend(no_op);
        count -= no_op.len();
    }
}
