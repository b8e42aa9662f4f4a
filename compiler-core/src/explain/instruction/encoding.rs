//! An instruction's bytes, taken apart: prefixes, REX or VEX, opcode, ModRM, SIB, displacement and
//! immediate.
//!
//! Which operand a group of bits names differs from opcode to opcode. Rather than keep a table, we
//! ask the decoder: flip one of the bits, and see which operand changes.

use iced_x86::{Decoder, DecoderOptions, OpKind, Register};
use serde::Serialize;

use super::control::Condition;
use super::subject::Subject;
use crate::explain::bytes::hex_bytes;
use crate::explain::words::count;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "EncodingField"))]
pub struct Field {
    /// In hex, with spaces between.
    pub bytes: String,
    pub name: &'static str,
    pub meaning: String,
    /// From the highest bit down. Empty if the field is one whole.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "EncodingPart"))]
pub struct Part {
    /// In binary.
    pub bits: String,
    pub name: &'static str,
    /// Empty for bits that add nothing.
    pub meaning: String,
}

pub fn fields(subject: &Subject) -> Vec<Field> {
    let mut reader = Reader { subject, position: 0, fields: Vec::new() };
    while let Some(meaning) = reader.prefix() {
        reader.take(1, "Prefix", meaning.to_owned(), Vec::new());
    }
    let is_vex = reader.vex();
    reader.rex();
    reader.opcode(is_vex);
    reader.modrm();
    reader.constants();
    reader.fields
}

struct Reader<'a> {
    subject: &'a Subject<'a>,
    position: usize,
    fields: Vec<Field>,
}

impl Reader<'_> {
    fn byte(&self, ahead: usize) -> u8 {
        self.subject.bytes.get(self.position + ahead).copied().unwrap_or_default()
    }

    fn take(&mut self, length: usize, name: &'static str, meaning: String, parts: Vec<Part>) {
        let bytes = hex_bytes(&self.subject.bytes[self.position..][..length]);
        self.fields.push(Field { bytes, name, meaning, parts });
        self.position += length;
    }

    /// The instruction with some bits of one byte flipped.
    fn with_flipped(&self, ahead: usize, bits: u8) -> iced_x86::Instruction {
        let mut bytes = self.subject.bytes.clone();
        bytes[self.position + ahead] ^= bits;
        bytes.extend([0; 8]);
        Decoder::new(64, &bytes, DecoderOptions::NONE).decode()
    }

    /// The register that depends on one of these bits, as it is to be shown.
    fn register_in(&self, ahead: usize, bits: &[u8]) -> Option<String> {
        let registers = |code: &iced_x86::Instruction| {
            let operands = (0..4).map(|index| code.op_register(index));
            operands.chain([code.memory_base(), code.memory_index()]).collect::<Vec<_>>()
        };
        let code = &self.subject.code;
        let flipped = bits.iter().map(|&bit| self.with_flipped(ahead, bit));
        let other = flipped.into_iter().find(|other| other.code() == code.code())?;
        let mut pairs = registers(code).into_iter().zip(registers(&other));
        let (register, _) =
            pairs.find(|&(ours, theirs)| ours != theirs && ours != Register::None)?;
        Some(format!("`{}`", self.subject.register(register)))
    }

    fn prefix(&self) -> Option<&'static str> {
        let code = &self.subject.code;
        let has_vector = (0..code.op_count()).any(|it| code.op_register(it).is_vector_register());
        let repeats = code.has_rep_prefix() || code.has_repne_prefix();
        Some(match self.byte(0) {
            0x66 if !has_vector => "operands of 16 bits, unless REX.W makes them 64",
            0xf2 | 0xf3 if code.is_string_instruction() => "repeat, counting in `rcx`",
            0xf2 | 0xf3 if repeats => "repeat, which has no effect here",
            0x66 | 0xf2 | 0xf3 => "chooses among the instructions that share this opcode",
            0x67 => "addresses of 32 bits",
            0x64 => "the address is within the `fs` segment: the thread block",
            0x65 => "the address is within the `gs` segment",
            0x3e if code.is_jmp_near_indirect() => "`notrack`: the target need not be marked",
            0x26 | 0x2e | 0x36 | 0x3e => "a segment, which has no effect in 64-bit code",
            0xf0 => "`lock`: no other processor can come in between",
            0x40..=0x4f if self.is_prefix_next() => "a REX that is ignored, as it is not last",
            _ => return None,
        })
    }

    fn is_prefix_next(&self) -> bool {
        matches!(self.byte(1), 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3)
    }

    /// A bit that is the fourth of a register's number, at `shift` in its byte.
    fn extension(&self, ahead: usize, shift: u8, name: &'static str, when: u8) -> Part {
        let bit = self.byte(ahead) >> shift & 1;
        let register = self.register_in(ahead, &[1 << shift]).filter(|_| bit == when);
        part(bit, 1, name, register.map_or(String::new(), |it| format!("adds 8, for {it}")))
    }

    fn width_bit(&self, ahead: usize, shift: u8) -> Part {
        let bit = self.byte(ahead) >> shift & 1;
        let matters = self.with_flipped(ahead, 1 << shift).code() != self.subject.code.code();
        part(bit, 1, "W", if bit == 1 && matters { "64-bit operands" } else { "" })
    }

    fn rex(&mut self) {
        let is_after_vex = self.fields.last().is_some_and(|field| field.name == "VEX");
        if self.byte(0) >> 4 != 4 || is_after_vex {
            return;
        }
        let mut parts = vec![part(4, 4, "REX", ""), self.width_bit(0, 3)];
        parts.extend(
            [(2, "R"), (1, "X"), (0, "B")].map(|(at, name)| self.extension(0, at, name, 1)),
        );
        let meaning = match self.byte(0) {
            0x40 => "byte registers 4 to 7 are `spl`, `bpl`, `sil` and `dil`",
            _ => "widens operands and register numbers",
        };
        self.take(1, "REX", meaning.to_owned(), parts);
    }

    fn vex(&mut self) -> bool {
        let (last, mut parts) = match self.byte(0) {
            0xc5 => (1, vec![part(0xc5, 8, "VEX", ""), self.extension(1, 7, "R", 0)]),
            0xc4 => {
                let mut parts = vec![part(0xc4, 8, "VEX", "")];
                let names = [(7, "R"), (6, "X"), (5, "B")];
                parts.extend(names.map(|(shift, name)| self.extension(1, shift, name, 0)));
                let map = self.byte(1) & 31;
                let escape = ["", "0f", "0f 38", "0f 3a"][usize::from(map % 4)];
                parts.push(part(map, 5, "map", format!("stands for `{escape}`")));
                parts.push(part(self.byte(2) >> 7, 1, "W", ""));
                (2, parts)
            }
            _ => return false,
        };
        let byte = self.byte(last);
        let third = self.register_in(last, &[8]).map(|register| format!("{register}, inverted"));
        parts.push(part(byte >> 3 & 15, 4, "vvvv", third.unwrap_or_default()));
        parts.push(part(byte >> 2 & 1, 1, "L", if byte & 4 == 0 { "" } else { "256 bits" }));
        let prefix = ["", "stands for `66`", "stands for `f3`", "stands for `f2`"];
        parts.push(part(byte & 3, 2, "pp", prefix[usize::from(byte & 3)]));
        self.take(last + 1, "VEX", "the AVX form".to_owned(), parts);
        true
    }

    fn opcode(&mut self, is_vex: bool) {
        let escapes = match [self.byte(0), self.byte(1)] {
            _ if is_vex => 0,
            [0x0f, 0x38 | 0x3a] => 2,
            [0x0f, _] => 1,
            _ => 0,
        };
        let mnemonic = self.subject.mnemonic();
        let (last, mut parts) = (self.byte(escapes), Vec::new());
        let has_modrm = self.position + escapes + 1 < self.end_of_operands();
        if let Some(condition) = Condition::of(self.subject) {
            parts = vec![part(last >> 4, 4, "op", ""), part(last & 15, 4, "if", condition.words)];
        } else if let Some(register) = self.register_in(escapes, &[1, 2]).filter(|_| !has_modrm) {
            parts = vec![part(last >> 3, 5, "op", ""), part(last & 7, 3, "reg", register)];
        }
        if !parts.is_empty() && escapes > 0 {
            parts.insert(0, part(0x0f, 8, "escape", ""));
        }
        let extension = self.byte(escapes + 1) >> 3 & 7;
        let meaning = match has_modrm && self.register_in(escapes + 1, &[8]).is_none() {
            true => format!("`{mnemonic}`, given the {extension} in ModRM's reg"),
            false => format!("`{mnemonic}`"),
        };
        let is_ignored =
            has_modrm && self.with_flipped(escapes + 1, 8).code() == self.subject.code.code();
        let meaning = if is_ignored { format!("`{mnemonic}`") } else { meaning };
        self.take(escapes + 1, "Opcode", meaning, parts);
    }

    /// Where the displacement or the immediate begins.
    fn end_of_operands(&self) -> usize {
        match &self.subject.constants {
            constants if constants.has_displacement() => constants.displacement_offset(),
            constants if constants.has_immediate() => constants.immediate_offset(),
            _ => self.subject.bytes.len(),
        }
    }

    fn modrm(&mut self) {
        if self.position >= self.end_of_operands() {
            return;
        }
        let (subject, byte) = (self.subject, self.byte(0));
        let (mode, reg, rm) = (byte >> 6, byte >> 3 & 7, byte & 7);
        let shown = |register| format!("`{}`", subject.register(register));
        let (base, index) = (subject.code.memory_base(), subject.code.memory_index());
        let modes = ["memory", "memory, with a 1-byte offset", "memory, with a 4-byte offset"];
        let second = match (mode, rm) {
            (3, _) => self.register_in(0, &[1]).unwrap_or("part of the opcode".to_owned()),
            (_, 4) => "a SIB byte follows".to_owned(),
            (0, 5) => "a 4-byte distance from the next instruction".to_owned(),
            _ => format!("at {}", shown(base)),
        };
        let is_ignored = self.with_flipped(0, 8).code() == subject.code.code();
        let otherwise = if is_ignored { "" } else { "part of the opcode" };
        let parts = vec![
            part(mode, 2, "mod", *modes.get(usize::from(mode)).unwrap_or(&"r/m is a register")),
            part(reg, 3, "reg", self.register_in(0, &[8]).unwrap_or(otherwise.to_owned())),
            part(rm, 3, "r/m", second),
        ];
        self.take(1, "ModRM", "the operands".to_owned(), parts);
        if mode != 3 && rm == 4 {
            let byte = self.byte(0);
            let or_none = |it| if it == Register::None { "none".to_owned() } else { shown(it) };
            let parts = vec![
                part(byte >> 6, 2, "scale", format!("× {}", 1 << (byte >> 6))),
                part(byte >> 3 & 7, 3, "index", or_none(index)),
                part(byte & 7, 3, "base", or_none(base)),
            ];
            self.take(1, "SIB", "base + index × scale".to_owned(), parts);
        }
    }

    fn constants(&mut self) {
        let Subject { code, constants, bytes, .. } = self.subject;
        if constants.has_displacement() {
            let is_relative = code.is_ip_rel_memory_operand();
            self.number(constants.displacement_size(), "Displacement", is_relative);
        }
        if self.position < bytes.len() {
            let is_jump = code.op0_kind() == OpKind::NearBranch64;
            let name = if is_jump { "Distance" } else { "Immediate" };
            self.number(bytes.len() - self.position, name, is_jump);
        }
    }

    fn number(&mut self, size: usize, name: &'static str, is_relative: bool) {
        let bytes = &self.subject.bytes[self.position..][..size];
        let sign = i64::from(bytes[size - 1] as i8 >> 7);
        let value = bytes.iter().rev().fold(sign, |high, &byte| high << 8 | i64::from(byte));
        let distance = count(value.unsigned_abs() as usize, "byte");
        let mut meaning = match value {
            _ if let Some(hole) = self.subject.hole_at(self.position) => {
                let meaning =
                    format!("left for the linker, which knows where `{}` is", hole.symbol);
                return self.take(size, name, meaning, Vec::new());
            }
            ..0 if is_relative => format!("{distance} back from the next instruction"),
            _ if is_relative => format!("{distance} on from the next instruction"),
            ..0 => format!("{value}, in two's complement"),
            _ => value.to_string(),
        };
        if size > 1 {
            meaning += ", lowest byte first";
        }
        self.take(size, name, meaning, Vec::new());
    }
}

fn part(value: u8, width: usize, name: &'static str, meaning: impl Into<String>) -> Part {
    Part { bits: format!("{value:0width$b}"), name, meaning: meaning.into() }
}
