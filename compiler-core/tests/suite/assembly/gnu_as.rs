//! GNU as, given our text in either syntax, must make the object that we make.

use std::path::Path;
use std::process::Command;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use crate::support::{programs_in, succeed, toyc};

#[test]
fn gnu_as_agrees_with_our_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, text, theirs] =
        ["ours.o", "ours.s", "theirs.o"].map(|name| folder.path().join(name));
    let mut compared = 0;
    for program in programs_in("") {
        for level in ["-O0", "-O3"] {
            if !toyc()
                .args([level, "-c", "-o"])
                .arg(&ours)
                .arg(&program)
                .output()
                .unwrap()
                .status
                .success()
            {
                continue;
            }
            let expected = contents(&ours);
            for syntax in ["-masm=att", "-masm=intel"] {
                succeed(
                    toyc()
                        .args([level, syntax, "-fverbose-asm", "-S", "-o"])
                        .arg(&text)
                        .arg(&program),
                );
                succeed(
                    Command::new("as").arg("--fatal-warnings").arg(&text).arg("-o").arg(&theirs),
                );
                let actual = contents(&theirs);
                let difference = expected.iter().zip(&actual).find(|(ours, theirs)| ours != theirs);
                assert_eq!(difference, None, "{} {level} {syntax}", program.display());
                assert_eq!(expected.len(), actual.len(), "{} {level} {syntax}", program.display());
                compared += 1;
            }
        }
    }
    assert!(compared > 100);
}

#[derive(Debug, PartialEq)]
enum Item {
    Instruction(u64, Instruction),
    Bytes(Vec<u8>),
    Relocation(u64, String),
    UnwindRow(String),
}

fn contents(path: &Path) -> Vec<Item> {
    let bytes = std::fs::read(path).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let mut items = Vec::new();
    for name in [".text", ".rodata", ".data.rel.ro", ".data"] {
        let Some(section) = file.section_by_name(name).filter(|section| section.size() > 0) else {
            continue;
        };
        let data = section.data().unwrap();
        if name == ".text" {
            // There is more than one way to write padding.
            let code = Decoder::new(64, data, DecoderOptions::NONE)
                .into_iter()
                .filter(|it| it.mnemonic() != Mnemonic::Nop);
            items.extend(code.map(|instruction| Item::Instruction(instruction.ip(), instruction)));
        } else {
            items.push(Item::Bytes(data.to_vec()));
        }
        let mut relocations: Vec<_> = section.relocations().collect();
        relocations.sort_by_key(|(offset, _)| *offset);
        items.extend(
            relocations.iter().map(|(offset, it)| Item::Relocation(*offset, target(&file, it))),
        );
    }
    let table = succeed(Command::new("readelf").arg("--debug-dump=frames-interp").arg(path));
    let rows = table.lines().filter(|row| row.contains("rsp+") || row.contains("rbp+"));
    items.extend(rows.map(|row| Item::UnwindRow(row.to_owned())));
    items
}

/// A symbol that is defined here may be named by itself, or by its section.
fn target(file: &object::File, relocation: &object::Relocation) -> String {
    let RelocationTarget::Symbol(index) = relocation.target() else { panic!("{relocation:?}") };
    let symbol = file.symbol_by_index(index).unwrap();
    let section = symbol.section_index().map(|index| file.section_by_index(index).unwrap());
    let name = section.as_ref().map_or(symbol.name(), |section| section.name()).unwrap();
    format!("{name}{:+}", symbol.address() as i64 + relocation.addend())
}
