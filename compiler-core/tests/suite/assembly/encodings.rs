//! Our assembler makes the bytes that GNU as makes, and of our own text those of our own object.

use std::fs;
use std::process::Command;

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, GasFormatter, IntelFormatter,
    MemorySizeOptions,
};
use object::{Object, ObjectSection};
use toyc::abi::object::SectionKind;
use toyc::driver::{self, Language, Options, Source, Stage};

use super::{assemble, code_of};
use crate::support::{programs_in, seeds};

/// The code that GNU as makes, or its messages.
fn gnu_as(text: &str) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.s"), text).unwrap();
    let mut command = Command::new("as");
    let output = command.args(["--fatal-warnings", "in.s"]).current_dir(&folder).output().unwrap();
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into_owned());
    }
    let bytes = fs::read(folder.path().join("a.out")).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    Ok(file.section_by_name(".text").unwrap().data().unwrap().to_vec())
}

fn text_section(text: &str) -> Vec<u8> {
    code_of(text).encoded.object[SectionKind::Text].bytes.clone()
}

#[test]
fn short_hands_directives_and_expressions() {
    let text = include_str!("forms.s");
    let (ours, theirs) = (text_section(text), gnu_as(text).unwrap());
    let first_difference = ours.iter().zip(&theirs).position(|(ours, theirs)| ours != theirs);
    let from = first_difference.unwrap_or(ours.len().min(theirs.len())).saturating_sub(4);
    assert!(ours == theirs, "from {from:#x}:\n{:02x?}\n{:02x?}", &ours[from..], &theirs[from..]);
}

/// Random bytes, disassembled, give text for every form with every kind of operand.
#[test]
fn random_instructions() {
    const SLOT: usize = 16;
    let mut random = fastrand::Rng::with_seed(seeds(1).start);
    let formatters: [(&str, Box<dyn Formatter>); 2] = [
        (".att_syntax", Box::new(GasFormatter::new())),
        (".intel_syntax noprefix", Box::new(IntelFormatter::new())),
    ];
    for (syntax, mut formatter) in formatters {
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_rip_relative_addresses(true);
        options.set_memory_size_options(MemorySizeOptions::Always);
        let mut cases = Vec::new();
        while cases.len() < 20_000 {
            let line = random_line(&mut random, &mut *formatter);
            if let Some(code) = assemble(&format!("{syntax}\n{line}")).product {
                cases.push((line, code.encoded.object[SectionKind::Text].bytes.clone()));
            }
        }
        let file = |cases: &[(String, Vec<u8>)]| -> String {
            cases
                .iter()
                .map(|(line, _)| format!("{syntax}; {line}; .balign {SLOT}, 0xcc\n"))
                .collect()
        };
        // iced and GNU as spell some rare instructions differently.
        let messages = gnu_as(&file(&cases)).err().unwrap_or_default();
        let mut refused: Vec<usize> =
            messages.lines().filter_map(|it| it.split(':').nth(1)?.parse().ok()).collect();
        refused.sort_unstable();
        refused.dedup();
        assert!(refused.len() < cases.len() / 50, "{messages}");
        refused.iter().rev().for_each(|line| _ = cases.remove(line - 1));
        let theirs = gnu_as(&file(&cases)).unwrap();
        let differs = |((_, ours), theirs): &(&(String, Vec<u8>), &[u8])| {
            // The order of these two prefixes is free.
            let swapped =
                ours.strip_prefix(&[0x66, 0x67]).map(|rest| [&[0x67, 0x66], rest].concat());
            !theirs.starts_with(swapped.as_ref().unwrap_or(ours))
        };
        let differences = cases.iter().zip(theirs.chunks(SLOT)).filter(differs);
        let differences: Vec<String> = differences.map(|it| format!("{it:02x?}")).collect();
        assert!(differences.is_empty(), "{}", differences.join("\n"));
    }
}

fn random_line(random: &mut fastrand::Rng, formatter: &mut dyn Formatter) -> String {
    loop {
        let mut bytes = Vec::new();
        bytes.extend(*random.choice(&[&[][..], &[], &[0x66], &[0xf2], &[0xf3]]).unwrap());
        bytes.extend(random.bool().then(|| random.u8(0x40..0x50)));
        bytes.extend(*random.choice(&[&[][..], &[], &[0x0f], &[0x0f, 0x38], &[0xc5]]).unwrap());
        bytes.extend([random.u8(..), random.u8(..)]);
        bytes.extend(
            (0..12).map(|_| *random.clone().choice(&[0, 0, 1, 0xff, random.u8(..)]).unwrap()),
        );
        let instruction = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
        let is_plain = !instruction.has_rep_prefix() && !instruction.has_repne_prefix();
        // The size of a segment register's other operand is ignored, so there the choice is free.
        let has_segment = [instruction.op0_register(), instruction.op1_register()]
            .iter()
            .any(|register| register.is_segment_register());
        if instruction.flow_control() == FlowControl::Next
            && !instruction.is_privileged()
            && (is_plain || instruction.is_string_instruction())
            && !has_segment
            && !ignores_size(&instruction)
        {
            let mut line = String::new();
            formatter.format(&instruction, &mut line);
            return line;
        }
    }
}

/// GNU as leaves out a prefix that changes nothing in these.
fn ignores_size(instruction: &iced_x86::Instruction) -> bool {
    use iced_x86::Mnemonic::*;
    let swaps_itself = instruction.op0_register() == instruction.op1_register();
    let names =
        [Pmovmskb, Movmskps, Movmskpd, Pextrw, Pinsrw, Verr, Verw, Lar, Lsl, Sldt, Str, Smsw];
    names.contains(&instruction.mnemonic())
        || instruction.code() == iced_x86::Code::Nopq
        || instruction.mnemonic() == Xchg && swaps_itself
}

#[test]
fn our_own_text_gives_our_own_bytes() {
    const FLAGS: [&str; 4] =
        ["-O0", "-O0 -masm=intel", "-O3 -mavx2 -fverbose-asm", "-O3 -masm=intel"];
    let mut compared = 0;
    for path in programs_in("") {
        let language =
            Language::from_extension(path.extension().unwrap().to_str().unwrap()).unwrap();
        let Ok(text) = fs::read_to_string(&path) else { continue };
        let source = Source { name: "program", text: &text, language };
        for flags in FLAGS {
            let options = Options::from_flags(flags.split(' ')).unwrap();
            let Some(compiled) = driver::compile(source, &options).product else { break };
            let assembled = code_of(&driver::emit(source, Stage::Asm, &options).product.unwrap());
            let [compiled, assembled] = [compiled, assembled].map(|code| code.encoded.object);
            for kind in SectionKind::ALL {
                let contents = |object: &toyc::abi::object::Object| {
                    let holes = object[kind].relocations.iter().map(|hole| {
                        let symbol = &object.symbols[hole.symbol];
                        let place = symbol.definition.map(|it| (it.section, it.offset as i64));
                        let (section, offset) = place.unzip();
                        let name = section.map_or(symbol.name.clone(), |it| it.name().to_owned());
                        (hole.offset, hole.kind, name, offset.unwrap_or(0) + hole.addend)
                    });
                    (object[kind].size, object[kind].bytes.clone(), holes.collect::<Vec<_>>())
                };
                let is_same = contents(&compiled) == contents(&assembled);
                assert!(is_same, "{} {flags}: {}", path.display(), kind.name());
            }
            compared += 1;
        }
    }
    assert!(compared > 400);
}
