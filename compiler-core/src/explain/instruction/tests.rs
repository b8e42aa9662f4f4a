//! Every form of instruction that the emulator accepts is explained, and what is said of it agrees
//! with what executing it does.

use std::collections::BTreeSet;

use fastrand::Rng;
use iced_x86::Code;

use super::*;
use crate::abi::object::{Definition, ObjectSymbol};
use crate::emulator::Machine;
use crate::emulator::against_cpu::{Encoding, encodings};
use crate::runtime::{Launch, link};
use crate::x86::Syntax;

#[test]
fn every_form_is_explained_truly() {
    let mut random = Rng::with_seed(1);
    let (mut faults, mut sums_checked) = (BTreeSet::new(), 0);
    let encodings = encodings(&mut random);
    for (round, encoding) in encodings.iter().enumerate() {
        let syntax = [Syntax::Att, Syntax::Intel][round % 2];
        let written = Written::unknown(syntax);
        let subject = Subject::new(&written, &encoding.bytes, 0);
        let object = program(&encoding.bytes);
        let Some(explanation) = Explanation::of_instruction(&written, &object, 0) else {
            faults.insert(format!("{} has no explanation", subject.mnemonic()));
            continue;
        };
        faults.extend((!is_in_order(&subject)).then(|| explanation.summary.clone()));
        check_bytes(&explanation, &encoding.bytes);
        let steps = steps_at_random(encoding, &subject, &written, &mut random);
        for step in steps {
            match is_true_comparison(&step).or_else(|| is_true_sum(&step, &subject)) {
                Some(true) => sums_checked += 1,
                Some(false) => _ = faults.insert(format!("{}: {step}", subject.mnemonic())),
                None => {}
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(sums_checked > 1000, "{sums_checked}");

    let tried: BTreeSet<Code> = encodings.iter().map(|encoding| encoding.raw.code()).collect();
    let emitted = opcodes_of_the_back_end();
    assert!(emitted.len() > 300, "{}", emitted.len());
    assert_eq!(emitted.difference(&tried).collect::<Vec<_>>(), [&Code::INVALID; 0]);
}

/// All that the tables of instruction selection name.
fn opcodes_of_the_back_end() -> BTreeSet<Code> {
    let paths =
        ["opcodes.rs", "select"].map(|it| format!("{}/src/x86/{it}", env!("CARGO_MANIFEST_DIR")));
    let files =
        paths.iter().flat_map(walkdir::WalkDir::new).map(|entry| entry.unwrap().into_path());
    let text: String = files.filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    let words: BTreeSet<&str> = text.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
    // These two are there as something else.
    let opcodes = Code::values().filter(|code| ![Code::INVALID, Code::Into].contains(code));
    opcodes.filter(|code| words.contains(&*format!("{code:?}"))).collect()
}

fn program(bytes: &[u8]) -> Object {
    let mut object = Object::default();
    let size = bytes.len() as u64;
    (object[SectionKind::Text].bytes, object[SectionKind::Text].size) = (bytes.to_vec(), size);
    let definition = Some(Definition { section: SectionKind::Text, offset: 0, size });
    object.symbols.push(ObjectSymbol { name: "main".to_owned(), global: true, definition });
    object
}

/// The sentence first mentions the operands in the order in which they are written.
fn is_in_order(subject: &Subject) -> bool {
    let summary = meaning::of(subject).unwrap().summary;
    subject.order().filter_map(|index| summary.find(&format!("${index}"))).is_sorted()
}

fn check_bytes(explanation: &Explanation, bytes: &[u8]) {
    let fields: Vec<&str> = explanation.encoding.iter().map(|it| it.bytes.as_str()).collect();
    assert_eq!(fields.join(" "), crate::explain::bytes::hex_bytes(bytes));
    for field in explanation.encoding.iter().filter(|field| !field.parts.is_empty()) {
        let bits: String = field.parts.iter().map(|part| part.bits.as_str()).collect();
        let whole = u32::from_str_radix(&field.bytes.replace(' ', ""), 16).unwrap();
        assert_eq!(bits, format!("{whole:0width$b}", width = field.bytes.split(' ').count() * 8));
    }
    let opcodes = explanation.encoding.iter().filter(|field| field.name == "Opcode");
    assert_eq!(opcodes.count(), 1);
}

/// Works it out on random registers, and checks what is said of its condition.
fn steps_at_random(
    encoding: &Encoding,
    subject: &Subject,
    written: &Written,
    random: &mut Rng,
) -> Vec<String> {
    let mut setup: Vec<Vec<u8>> = Vec::new();
    for register in (0..16).filter(|&register| register != 4) {
        let value = random.i64(..) >> [0, 33, 57, 62][random.usize(..4)];
        let movabs = [0x48 | register >> 3, 0xb8 | register & 7];
        setup.push([&movabs[..], &value.to_le_bytes()].concat());
    }
    for register in 0..16 {
        // `vmovups` from the bytes above.
        let start = [0xc5, if register < 8 { 0xfc } else { 0x7c }, 0x10, (register & 7) << 3 | 5];
        setup.push([start, random.i32(-150..-40).to_le_bytes()].concat());
    }
    // `cmp %ecx, %eax`
    setup.push(vec![0x39, 0xc8]);
    let padding = vec![0x90; 200];
    let image = link(&[program(&[setup.concat(), encoding.bytes.clone(), padding].concat())]);
    let mut machine = Machine::new(image.unwrap(), &Launch::default()).unwrap();
    machine.run(setup.len() as u64);
    let before = machine.registers();
    let WorkedOut { steps, taken, .. } = work_out(&mut machine, written).unwrap();
    assert_eq!(machine.registers(), before);

    machine.run(1);
    let (next, rip) = (before.rip + encoding.bytes.len() as u64, machine.registers().rip);
    if encoding.raw.is_jcc_short_or_near() {
        assert_eq!(taken, Some(rip != next), "{steps:?}");
    }
    if subject.mnemonic().starts_with("set") && encoding.raw.op0_kind() == OpKind::Register {
        assert!(steps[1].ends_with(if taken == Some(true) { "← 1" } else { "← 0" }), "{steps:?}");
    }
    steps
}

/// For "…, and 3 < 10 is true".
fn is_true_comparison(step: &str) -> Option<bool> {
    let words: Vec<&str> = step.split_once("), and ")?.1.split([' ', '.']).collect();
    let order = integer(words[0])?.cmp(&integer(words[2])?);
    let holds = match words[1] {
        "=" => order.is_eq(),
        "≠" => order.is_ne(),
        "<" => order.is_lt(),
        "≤" => order.is_le(),
        ">" => order.is_gt(),
        _ => order.is_ge(),
    };
    Some(words[4] == holds.to_string())
}

/// For "`x` ← 3 + 4 = 7", of integers or of lanes of them, to within the wrapping of the result.
fn is_true_sum(step: &str, subject: &Subject) -> Option<bool> {
    let (sum, result) = step
        .split_once(" ← ")?
        .1
        .replace(", ", ",")
        .split_once(" = ")
        .map(|(sum, result)| (sum.to_owned(), result.to_owned()))?;
    let lanes = |text: &str| {
        text.trim_matches(['[', ']']).split(',').map(integer).collect::<Option<Vec<_>>>()
    };
    let [left, operator, right] = sum.split(' ').collect::<Vec<_>>()[..] else { return None };
    let (left, right, result) = (lanes(left)?, lanes(right)?, lanes(&result)?);
    let is_shift_by_vector = operator.len() == 2 && operator.is_ascii() && right.len() > 1;
    if is_shift_by_vector || step.contains("rsp") {
        return None;
    }
    let bits = subject.size(0) * 8 / result.len();
    let mut pairs = left.iter().zip(right.iter().cycle()).zip(&result);
    pairs.try_fold(true, |is_true, ((&left, &right), result)| {
        let expected = match operator {
            "+" => left + right,
            "−" => left - right,
            "×" => left.wrapping_mul(right),
            "÷" => left / right,
            "rem" => left % right,
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "<<" => left << right.min(64),
            ">>" => left >> right.min(64),
            _ => return None,
        };
        Some(is_true && (expected ^ result).trailing_zeros() as usize >= bits)
    })
}

fn integer(text: &str) -> Option<i128> {
    text.strip_prefix("0x").map_or(text.parse(), |hex| i128::from_str_radix(hex, 16)).ok()
}
