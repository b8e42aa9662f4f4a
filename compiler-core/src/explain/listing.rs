//! The code with its addresses, bytes and relocations, as `--emit=listing` prints it.

use crate::abi::object::SectionKind;
use crate::x86::{Assembly, AssemblyPrinter, Encoded, Syntax, TextLine};

pub fn listing_text(assembly: &Assembly, encoded: &Encoded, syntax: Syntax) -> String {
    const BYTES_WIDTH: usize = 32;
    let section = &encoded.object[SectionKind::Text];
    let mut relocations = section.relocations.iter().peekable();
    let mut text = String::new();
    let mut end = 0;
    let row = |start: u32, end: u32, code: &str| {
        let bytes = section.bytes[start as usize..end as usize].iter();
        let bytes: String = bytes.map(|byte| format!("{byte:02x} ")).collect();
        format!("{start:6x}  {bytes:BYTES_WIDTH$} {code}\n")
    };
    for line in AssemblyPrinter::new(assembly, syntax).lines() {
        match line {
            TextLine::Label(label) => text += &format!("{label}:\n"),
            TextLine::Data(contents) => text += &format!("{:8}{contents}\n", ""),
            TextLine::Directive(_) => {}
            TextLine::Instruction { text: code, function, line } => {
                let range = &encoded.lines[function][line];
                if range.start > end {
                    // The padding belongs before the label that it aligns.
                    let label = text.trim_end().rfind('\n').map_or(0, |newline| newline + 1);
                    text.insert_str(label, &row(end, range.start, "(padding)"));
                }
                end = range.end;
                text += &row(range.start, end, &code);
                while let Some(hole) = relocations.next_if(|hole| hole.offset < end.into()) {
                    let (kind, name) =
                        (hole.kind.elf_name(), &encoded.object.symbols[hole.symbol].name);
                    text += &format!("{:8}{:x}: {kind} {name}{:+}\n", "", hole.offset, hole.addend);
                }
            }
        }
    }
    text
}
