//! Variables, constants and jump tables as data directives.

use super::{AssemblyPrinter, TextLine};
use crate::abi::object::SectionKind;
use crate::abi::object_builder::section_of;
use crate::ir::{Data, Piece};

impl AssemblyPrinter<'_> {
    /// In the order in which `encode` lays them out.
    pub(super) fn all_data(&mut self) {
        let assembly = self.assembly;
        let mut section = SectionKind::Text;
        let mut enter = |printer: &mut Self, next: SectionKind| {
            if std::mem::replace(&mut section, next) != next {
                printer.directive(format!(".section {}", next.name()));
            }
        };
        for (symbol, labels) in assembly.functions.iter().flat_map(|it| &it.jump_tables) {
            enter(self, SectionKind::ReadOnly);
            self.open_symbol(*symbol, "object", 4);
            labels
                .iter()
                .for_each(|label| self.contents(format!(".long {label}-{}", self.name(*symbol))));
        }
        for data in &assembly.data {
            enter(self, section_of(data));
            self.data(data);
        }
    }

    fn data(&mut self, data: &Data) {
        self.open_symbol(data.symbol, "object", data.align);
        let mut done = 0;
        let is_zeroed = section_of(data) == SectionKind::Zeroed;
        for (offset, piece) in data.pieces.iter().filter(|_| !is_zeroed) {
            self.zeros(offset - done);
            match piece {
                Piece::Bytes(bytes) => self.bytes(bytes, data.align),
                Piece::Address { symbol, offset } => {
                    self.contents(format!(".quad {}", self.with_offset(*symbol, *offset)));
                }
            }
            done = offset + piece.size();
        }
        self.zeros(data.size - done);
        if !self.name(data.symbol).starts_with(".L") {
            self.directive(format!(".size {}, {}", self.name(data.symbol), data.size));
        }
    }

    /// As a string if they read as one, and otherwise as numbers of the width that fits them.
    fn bytes(&mut self, bytes: &[u8], align: u32) {
        let (text, directive) =
            bytes.strip_suffix(&[0]).map_or((bytes, ".ascii"), |text| (text, ".string"));
        if align != 4
            && align != 8
            && text.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
        {
            return self.contents(format!(
                "{directive} \"{}\"",
                text.iter().copied().map(escape).collect::<String>()
            ));
        }
        let fits = |&(width, _): &(usize, &str)| {
            (align as usize == width || width < 8 && align as usize > width)
                && bytes.len().is_multiple_of(width)
        };
        let units = [(8, ".quad"), (4, ".long"), (2, ".short")];
        let (width, directive) = units.into_iter().find(fits).unwrap_or((1, ".byte"));
        for row in bytes.chunks(width * 8) {
            let number = |unit: &[u8]| {
                let sign = i64::from(unit[width - 1] as i8 >> 7);
                unit.iter().rev().fold(sign, |high, &byte| high << 8 | i64::from(byte)).to_string()
            };
            self.contents(format!(
                "{directive} {}",
                row.chunks(width).map(number).collect::<Vec<_>>().join(", ")
            ));
        }
    }

    fn zeros(&mut self, count: u64) {
        if count > 0 {
            self.contents(format!(".zero {count}"));
        }
    }

    fn contents(&mut self, text: String) {
        self.lines.push(TextLine::Data(text));
    }
}

/// Octal, because the assembler would let a hex escape swallow the digits after it.
fn escape(byte: u8) -> String {
    match byte {
        b'\n' | b'\t' | b'\r' | b'"' | b'\\' => byte.escape_ascii().to_string(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    }
}
