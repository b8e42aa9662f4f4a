//! Writes the pieces into an [`Object`]. A hole is filled here if its value is a number or a
//! distance within one section, and otherwise gets a relocation.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::expression::{Evaluator, Expression, KnownValues, Value};
use super::forms::fits_in;
use super::instruction::Role;
use super::layout::Layout;
use super::parse::{Content, Piece, Unit};
use super::symbols::{Meaning, Place};
use super::{Result, fail, unknown};
use crate::abi::object::{
    Definition, Object, ObjectSymbol, Relocation, RelocationKind, SectionKind,
};
use crate::ir::Symbol;
use crate::source::{Diagnostics, Span};
use crate::x86::Reference;
use crate::x86::encode::pad_with_no_ops;

pub struct ObjectWriter<'a> {
    pub object: Object,
    /// What the instructions mention, by the offset of each in the text section.
    pub mentions: FxHashMap<u64, Mentions>,
    /// How many bytes each label stands for.
    pub sizes: SecondaryMap<Symbol, u64>,
    unit: &'a Unit<'a>,
    layout: &'a Layout,
    known: KnownValues,
    /// The label or foreign symbol and the offset behind each of the object's symbols.
    exported: Vec<(Symbol, Value)>,
    indices: SecondaryMap<Symbol, Option<usize>>,
}

#[derive(Clone, Copy, Default)]
pub struct Mentions {
    /// A jump's target, or a memory operand's address.
    pub address: Option<Reference>,
    pub immediate: Option<Reference>,
}

/// A hole's place in its section.
#[derive(Clone, Copy)]
struct Field {
    section: SectionKind,
    offset: u64,
    size: usize,
    role: Role,
    /// Where its instruction or datum starts and ends.
    start: u64,
    end: u64,
}

pub fn build<'a>(
    unit: &'a Unit,
    layout: &'a Layout,
    diagnostics: &mut Diagnostics,
) -> Option<ObjectWriter<'a>> {
    let mut writer = ObjectWriter {
        object: Object::default(),
        mentions: FxHashMap::default(),
        sizes: SecondaryMap::new(),
        unit,
        layout,
        known: KnownValues::default(),
        exported: Vec::new(),
        indices: SecondaryMap::new(),
    };
    for symbol in unit.symbols.entries.keys() {
        if !diagnostics.is_full()
            && let Err(error) = writer.declare(symbol)
        {
            diagnostics.push(*error);
        }
    }
    // What uses a faulty symbol would only repeat its error.
    if diagnostics.has_errors() {
        return None;
    }
    for (section, contents) in unit.sections.iter().enumerate() {
        let Some(kind) = contents.kind else { continue };
        for (index, piece) in contents.pieces.iter().enumerate() {
            let [start, end] =
                [index, index + 1].map(|piece| layout.offset(Place { section, piece }));
            let field =
                Field { section: kind, offset: start, size: 0, role: Role::Data, start, end };
            if !diagnostics.is_full()
                && let Err(error) = writer.piece(piece, field)
            {
                diagnostics.push(*error);
            }
        }
    }
    for (kind, (size, align)) in SectionKind::ALL.into_iter().zip(layout.totals) {
        writer.pad_to(kind, size);
        (writer.object[kind].size, writer.object[kind].align) = (size, align);
    }
    (!diagnostics.has_errors()).then_some(writer)
}

impl ObjectWriter<'_> {
    pub fn finish(mut self) -> Object {
        for &(symbol, value) in &self.exported {
            let entry = &self.unit.symbols.entries[symbol];
            let definition = value.plus.and_then(|label| {
                let (section, offset) = self.locate(label)?;
                let offset = offset.wrapping_add_signed(value.number);
                Some(Definition { section, offset, size: self.sizes[label] })
            });
            let name = if entry.is_anonymous() { ".L" } else { entry.name }.to_owned();
            let global = entry.is_global || definition.is_none();
            self.object.symbols.push(ObjectSymbol { name, global, definition });
        }
        self.object
    }

    fn values(&mut self) -> Evaluator<'_> {
        Evaluator::new(&self.unit.symbols, &self.layout.offsets, &mut self.known)
    }

    fn locate(&self, symbol: Symbol) -> Option<(SectionKind, u64)> {
        let place = self.unit.symbols.entries[symbol].place()?;
        Some((self.unit.sections[place.section].kind?, self.layout.offset(place)))
    }

    /// Checks a symbol, and lists it in the object if other files or a reader may want it.
    fn declare(&mut self, symbol: Symbol) -> Result<()> {
        let entries = &self.unit.symbols.entries;
        let (entry, name) = (&entries[symbol], entries[symbol].name);
        match entry.meaning {
            // It would end the name in an ELF file.
            _ if name.contains('\0') => return fail(entry.span, "a name cannot hold a null byte"),
            Meaning::Undefined if !entry.is_used => {}
            Meaning::Undefined if entry.is_anonymous() => {
                return fail(entry.span, format!("there is no label `{name}:` after this"));
            }
            Meaning::Undefined if entry.is_private() => {
                let labels = entries.values().filter(|entry| entry.place().is_some());
                return Err(unknown(entry.span, "label", name, &mut labels.map(|it| it.name)));
            }
            Meaning::Undefined if entry.is_weak => {
                return fail(
                    entry.span,
                    "a weak symbol is supported only in the file that defines it",
                );
            }
            Meaning::Label(_) if !entry.is_private() => _ = self.index(symbol),
            Meaning::Value(_) => {
                let value = self.values().symbol(symbol, 0)?;
                let is_alias = value.minus.is_none() && value.number == 0;
                match value.plus.and_then(|label| self.locate(label)) {
                    _ if !entry.is_global => {}
                    Some(_) if is_alias => self.exported.push((symbol, value)),
                    _ => {
                        return fail(
                            entry.span,
                            "only a label, or another name for one, can be global",
                        );
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn index(&mut self, symbol: Symbol) -> usize {
        *self.indices[symbol].get_or_insert_with(|| {
            self.exported.push((symbol, Value { plus: Some(symbol), ..Value::default() }));
            self.exported.len() - 1
        })
    }

    fn pad_to(&mut self, section: SectionKind, end: u64) {
        let bytes = &mut self.object[section].bytes;
        match section {
            SectionKind::Zeroed => {}
            SectionKind::Text => pad_with_no_ops(bytes, end as usize - bytes.len()),
            _ => bytes.resize(end as usize, 0),
        }
    }

    fn piece(&mut self, piece: &Piece, field: Field) -> Result<()> {
        self.pad_to(field.section, field.start);
        match &piece.content {
            Content::Instruction(_) => unreachable!("layout has encoded it"),
            Content::Encoded(encoding) => {
                self.write(field, &encoding.bytes, piece.span)?;
                for hole in &encoding.holes {
                    let (offset, size, role) =
                        (field.start + hole.offset as u64, hole.size, hole.role);
                    self.fill(Field { offset, size, role, ..field }, &hole.expression)?;
                }
                Ok(())
            }
            Content::Bytes(bytes) => self.write(field, bytes, piece.span),
            Content::Value { size, value } => {
                self.write(field, &[0], piece.span)?;
                self.fill(Field { size: *size, ..field }, value)
            }
            Content::Repeat(repeat) => {
                let size = self.values().number(&repeat.size)? as usize;
                // GNU as takes only four bytes of the value.
                let value = u64::from(self.values().number(&repeat.value)? as u32);
                self.write(field, &value.to_le_bytes()[..size], piece.span)
            }
            Content::Align(align) => {
                const NOP: u8 = 0x90;
                let filler =
                    align.filler.as_ref().map(|it| self.values().number(it)).transpose()?;
                // As a filler of code, `nop` asks for any no-ops, which the next piece puts in.
                let is_no_op = |&byte: &u8| byte == NOP && field.section == SectionKind::Text;
                match filler.map(|filler| filler as u8).filter(|byte| !is_no_op(byte)) {
                    Some(byte) => self.write(field, &[byte], piece.span),
                    None => Ok(()),
                }
            }
        }
    }

    /// Repeats `pattern` up to the end of the piece.
    fn write(&mut self, field: Field, pattern: &[u8], span: Span) -> Result<()> {
        if field.section != SectionKind::Zeroed {
            let count = (field.end - field.start) as usize;
            self.object[field.section].bytes.extend(pattern.iter().cycle().take(count));
        } else if pattern.iter().any(|&byte| byte != 0) {
            return only_zeros(span);
        }
        Ok(())
    }

    fn fill(&mut self, field: Field, expression: &Expression) -> Result<()> {
        let (value, span) = (self.values().value(expression)?, expression.span);
        if field.section == SectionKind::Zeroed {
            return if value.as_number() == Some(0) { Ok(()) } else { only_zeros(span) };
        }
        let number = match value.as_number() {
            Some(_) if field.role == Role::Target => {
                return fail(span, "a jump or call needs a label");
            }
            Some(number) => number,
            None => self.refer(field, value, span)?,
        };
        let is_signed = !matches!(field.role, Role::Data | Role::Immediate { is_signed: false });
        let unused_bits = 64 - 8 * field.size;
        if !fits_in(number, field.size)
            || is_signed && number << unused_bits >> unused_bits != number
        {
            return match field.role {
                Role::Target => fail(span, "this is too far away for the instruction to reach"),
                _ => fail(span, format!("{number} does not fit in {} bits", 8 * field.size)),
            };
        }
        self.object[field.section].bytes[field.offset as usize..][..field.size]
            .copy_from_slice(&number.to_le_bytes()[..field.size]);
        Ok(())
    }

    /// What goes into the field for a value that has an address in it.
    fn refer(&mut self, field: Field, value: Value, span: Span) -> Result<i64> {
        let Some(symbol) = value.plus else { return fail(span, "an address cannot be negated") };
        let entry = &self.unit.symbols.entries[symbol];
        let in_this_section = |symbol| self.locate(symbol).filter(|it| it.0 == field.section);
        let is_relative = matches!(field.role, Role::Target | Role::FromRip);
        let origin = match value.minus.map(in_this_section) {
            None => is_relative.then_some(field.end),
            Some(Some((_, offset))) if !is_relative => Some(offset),
            _ => return fail(span, "the distance between these two is not known to the linker"),
        };
        let kind = match (value.through, origin, field.role) {
            (Some(RelocationKind::Got32), _, Role::FromRip) if !entry.is_private() => {
                RelocationKind::Got32
            }
            (Some(RelocationKind::Got32), ..) => {
                return fail(span, "`@GOTPCREL` needs a named symbol, and `rip` as the base");
            }
            (_, _, Role::Target) => RelocationKind::Plt32,
            (_, Some(_), _) => RelocationKind::Relative32,
            _ if field.size == 8 => RelocationKind::Absolute64,
            (.., Role::Data | Role::Immediate { is_signed: false }) => RelocationKind::Absolute32,
            _ => RelocationKind::Absolute32Signed,
        };
        let distance =
            in_this_section(symbol).zip(origin).map(|((_, to), from)| to as i64 - from as i64);
        if field.section == SectionKind::Text
            && let Ok(offset) = i32::try_from(value.number)
        {
            let mentions = self.mentions.entry(field.start).or_default();
            let reference = Some(Reference::Symbol { symbol, offset, kind });
            match field.role {
                Role::Immediate { .. } => mentions.immediate = reference,
                _ => mentions.address = reference,
            }
        }
        // Another file may replace a global symbol, though as in GNU as not for a jump to it.
        let is_jump = field.role == Role::Target
            && self.object[field.section].bytes[field.offset as usize - 1] != CALL_OPCODE;
        match distance {
            Some(distance) if kind != RelocationKind::Got32 && (is_jump || !entry.is_global) => {
                return Ok(distance.wrapping_add(value.number));
            }
            _ if field.size < 4 => return fail(span, "an address does not fit in so few bits"),
            Some(_) | None if origin.is_some() && field.size == 8 => {
                return fail(span, "a distance to another section must have 32 bits");
            }
            _ => {}
        }
        let addend =
            value.number.wrapping_add(origin.map_or(0, |it| field.offset as i64 - it as i64));
        let relocation =
            Relocation { offset: field.offset, kind, symbol: self.index(symbol), addend };
        self.object[field.section].relocations.push(relocation);
        Ok(0)
    }
}

const CALL_OPCODE: u8 = 0xe8;

fn only_zeros(span: Span) -> Result<()> {
    fail(span, "`.bss` can hold only zeros; use `.data`")
}
