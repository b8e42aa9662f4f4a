//! Every supported instruction form agrees with the real processor, in the fast loop and in
//! `execute` alike. `oracle.c` runs the same bytes natively, at the same addresses.

mod cases;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::process::Command;

use fastrand::Rng;
use iced_x86::{Mnemonic, RflagsBits};

use self::cases::random_state;
pub(crate) use self::cases::{Encoding, encodings};
use super::code::Code;
use super::counts::Profile;
use super::cpu::Cpu;
use super::decode::{action, describe};
use super::execute::execute;
use super::fast;
use super::flags::{ADJUST, CARRY, Flags, OVERFLOW, PARITY, SIGN, ZERO};
use super::instruction::{Register, VectorRegister};
use crate::abi::object::{Definition, Object, ObjectSymbol, SectionKind};
use crate::runtime::layout::{IMAGE_START, PAGE_SIZE};
use crate::runtime::{Launch, Process, link};

/// The code under test has `int3` around it, as far as a short jump reaches.
const CODE_ADDRESS: u64 = IMAGE_START + 128;
const CODE_SIZE: usize = 32;
const TEXT_SIZE: usize = 128 + CODE_SIZE + 128;
const INT3: u8 = 0xcc;
const DATA_ADDRESS: u64 = IMAGE_START + 2 * PAGE_SIZE;
const DATA_SIZE: usize = 256;

/// Each flag as we, `rflags` and iced-x86 number it.
const FLAGS: [(u8, u64, u32); 6] = [
    (CARRY, 1, RflagsBits::CF),
    (PARITY, 1 << 2, RflagsBits::PF),
    (ADJUST, 1 << 4, RflagsBits::AF),
    (ZERO, 1 << 6, RflagsBits::ZF),
    (SIGN, 1 << 7, RflagsBits::SF),
    (OVERFLOW, 1 << 11, RflagsBits::OF),
];

const DIRECTION: u64 = 1 << 10;

#[test]
fn every_form_agrees_with_the_cpu() {
    let mut random = Rng::with_seed(1);
    let encodings = encodings(&mut random);

    let is_supported = |&code: &iced_x86::Code| {
        let mut blank = iced_x86::Instruction::new();
        blank.set_code(code);
        action(&blank).is_some()
    };
    let supported: BTreeSet<_> =
        iced_x86::Code::values().filter(is_supported).map(iced_x86::Code::mnemonic).collect();
    let tried = encodings.iter().map(|encoding| encoding.raw.mnemonic()).collect();
    assert_eq!(supported.difference(&tried).collect::<Vec<_>>(), Vec::<&Mnemonic>::new());

    check(encodings.iter().filter(runs_here).map(|encoding| vec![encoding]), 16, &mut random);
}

/// Flags are lazy, so each way of reading them has to be tried after each way of setting them.
#[test]
fn flags_pass_between_instructions_as_on_the_cpu() {
    let mut random = Rng::with_seed(2);
    let encodings = encodings(&mut random);
    let reads_flags = |encoding: &&Encoding| {
        use Mnemonic::{Bt, Dec, Inc, Rol, Ror, Shl};
        let keeps_some = matches!(encoding.raw.mnemonic(), Inc | Dec | Rol | Ror | Shl | Bt);
        !encoding.touches_memory() && (keeps_some || encoding.raw.rflags_read() != 0)
    };
    let readers: Vec<&Encoding> = encodings.iter().filter(reads_flags).collect();
    let mut pairs = Vec::new();
    let sets_flags = |encoding: &&Encoding| encoding.raw.rflags_modified() != 0;
    for first in encodings.iter().filter(sets_flags).filter(runs_here) {
        for second in random.choose_multiple(readers.iter().copied(), 3) {
            if second.raw.rflags_read() & first.undefined_flags() == 0 {
                pairs.push(vec![first, second]);
            }
        }
    }
    check(pairs.into_iter(), 6, &mut random);
}

/// A processor without AVX2 is asked only about baseline x86-64.
fn runs_here(encoding: &&Encoding) -> bool {
    use iced_x86::CpuidFeature::{AVX, AVX2, BMI1, LZCNT, POPCNT, SSE4_1, SSE4_2};
    let is_recent = |feature| [AVX, AVX2, BMI1, LZCNT, POPCNT, SSE4_1, SSE4_2].contains(feature);
    is_x86_feature_detected!("avx2") || !encoding.raw.cpuid_features().iter().any(is_recent)
}

#[derive(Clone, Debug, PartialEq)]
struct State {
    /// The signal that ended the code, or 0.
    signal: u64,
    rip: u64,
    rflags: u64,
    general: [u64; 16],
    /// The two words of each `xmm` register, then the two that each `ymm` register adds.
    vectors: [u64; 64],
    data: [u64; DATA_SIZE / 8],
}

impl State {
    const SIZE: usize = size_of::<State>();

    fn to_bytes(&self) -> impl Iterator<Item = u8> {
        let words = [self.signal, self.rip, self.rflags].into_iter().chain(self.general);
        words.chain(self.vectors).chain(self.data).flat_map(u64::to_le_bytes)
    }

    fn from_bytes(bytes: &[u8]) -> State {
        let mut words = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let mut next = |_| words.next().unwrap();
        let [signal, rip, rflags] = std::array::from_fn(&mut next);
        let (general, vectors) = (std::array::from_fn(&mut next), std::array::from_fn(&mut next));
        State { signal, rip, rflags, general, vectors, data: std::array::from_fn(next) }
    }
}

fn check<'all>(
    sequences: impl Iterator<Item = Vec<&'all Encoding>>,
    tries: usize,
    random: &mut Rng,
) {
    let (mut groups, mut input) = (Vec::new(), Vec::new());
    for sequence in sequences {
        let mut bytes: Vec<u8> = sequence.iter().flat_map(|part| part.bytes.clone()).collect();
        bytes.resize(CODE_SIZE, INT3);
        let states: Vec<State> =
            (0..tries).filter_map(|_| random_state(sequence[0], random)).collect();
        for state in &states {
            input.extend(&bytes);
            input.extend(state.to_bytes());
        }
        groups.push((sequence, bytes, states));
    }
    let output = run_natively(&input);
    let mut results = output.chunks(State::SIZE).map(State::from_bytes);

    let mut process = load_process();
    let mut has_completed = BTreeMap::new();
    for (sequence, bytes, states) in groups {
        let code = decode(&bytes);
        let undefined = sequence.iter().fold(0, |flags, part| flags | part.undefined_flags());
        let defined: u64 =
            FLAGS.iter().filter(|flag| flag.2 & undefined == 0).map(|flag| flag.1).sum();
        let defined_part =
            |state: State| State { rflags: state.rflags & (defined | DIRECTION), ..state };
        let completed = has_completed.entry(sequence[0].raw.code()).or_insert(false);
        for before in states {
            let expected = defined_part(results.next().unwrap());
            *completed |= expected.signal == 0;
            for use_fast_loop in [false, true] {
                let actual = emulate(&code, &mut process, &before, sequence.len(), use_fast_loop);
                let actual = defined_part(actual);
                let text = || sequence.iter().map(|part| describe(&part.bytes, CODE_ADDRESS));
                assert!(
                    actual == expected,
                    "{:?} {bytes:02x?}, fast loop: {use_fast_loop}\nbefore: {before:x?}\n\
                     emulator: {actual:x?}\nCPU: {expected:x?}",
                    text().collect::<Vec<_>>(),
                );
            }
        }
    }
    has_completed.retain(|code, completed| !*completed && code.mnemonic() != Mnemonic::Ud2);
    assert!(has_completed.is_empty(), "never ran without a fault: {has_completed:?}");
}

fn run_natively(input: &[u8]) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let [source, program, cases] =
        ["oracle.c", "oracle", "cases"].map(|name| directory.path().join(name));
    std::fs::write(&source, include_str!("oracle.c")).unwrap();
    std::fs::write(&cases, input).unwrap();
    let mut gcc = Command::new("gcc");
    gcc.args(["-O1", "-fPIE", "-pie", &format!("-DDATA_ADDRESS={DATA_ADDRESS}")]);
    assert!(gcc.arg(&source).arg("-o").arg(&program).status().unwrap().success());
    let output = Command::new(&program).stdin(File::open(cases).unwrap()).output().unwrap();
    assert!(
        output.status.success(),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    output.stdout
}

/// A process whose memory has [`DATA_ADDRESS`] writable.
fn load_process() -> Process {
    let mut object = Object::default();
    object[SectionKind::Text].size = TEXT_SIZE as u64;
    object[SectionKind::Zeroed].size = PAGE_SIZE;
    let definition = Some(Definition { section: SectionKind::Text, offset: 0, size: 0 });
    object.symbols.push(ObjectSymbol { name: "main".to_owned(), global: true, definition });
    Process::start(link(&[object]).unwrap().into(), &Launch::default()).unwrap().0
}

fn decode(bytes: &[u8]) -> Code {
    let mut text = [INT3; TEXT_SIZE];
    text[(CODE_ADDRESS - IMAGE_START) as usize..][..CODE_SIZE].copy_from_slice(bytes);
    Code::decode(&text, std::iter::empty())
}

fn emulate(
    code: &Code,
    process: &mut Process,
    before: &State,
    count: usize,
    use_fast_loop: bool,
) -> State {
    let memory = &mut process.memory;
    let data_addresses = (DATA_ADDRESS..).step_by(8);
    data_addresses
        .zip(before.data)
        .for_each(|(address, word)| memory.store_u64(address, word).unwrap());
    let mut cpu = Cpu::new(before.rip, 0);
    for number in 0..16 {
        let half = |index: usize| {
            let [low, high] = before.vectors.as_chunks().0[index].map(u128::from);
            high << 64 | low
        };
        cpu.set_wide(
            VectorRegister(number),
            [usize::from(number), usize::from(number) + 16].map(half),
        );
        cpu[Register(number)] = before.general[usize::from(number)];
    }
    let set = FLAGS.iter().filter(|flag| before.rflags & flag.1 != 0);
    cpu.flags = Flags::exactly(set.map(|flag| flag.0).sum());
    cpu.goes_downwards = before.rflags & DIRECTION != 0;

    let (mut profile, mut remaining, mut signal) = (Profile::new(code.operations.len()), count, 0);
    while remaining > 0 && signal == 0 {
        if use_fast_loop {
            remaining -= fast::run(code, &mut cpu, memory, &mut profile, remaining);
        }
        if remaining > 0 {
            let instruction = code.instructions[code.number_at(cpu.rip).unwrap() as usize];
            match execute(&mut cpu, memory, &instruction) {
                Ok(next) => cpu.rip = next,
                Err(fault) => signal = fault.signal().into(),
            }
            remaining -= 1;
        }
    }

    let registers = cpu.registers();
    let halves = [registers.vector, registers.vector_upper].concat();
    let status = registers.flags;
    let flags =
        [status.carry, status.parity, status.adjust, status.zero, status.sign, status.overflow];
    State {
        signal,
        rip: registers.rip,
        rflags: FLAGS
            .iter()
            .zip(flags)
            .map(|(flag, is_set)| flag.1 * u64::from(is_set))
            .sum::<u64>()
            | (DIRECTION * u64::from(cpu.goes_downwards)),
        general: registers.general,
        vectors: std::array::from_fn(|word| (halves[word / 2] >> (word % 2 * 64)) as u64),
        data: std::array::from_fn(|word| memory.load_u64(DATA_ADDRESS + 8 * word as u64).unwrap()),
    }
}
