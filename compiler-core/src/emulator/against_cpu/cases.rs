//! Encodings and operands to try.
//!
//! Encodings come from sweeping over prefixes, opcodes and ModRM bytes and keeping what the
//! emulator accepts, so a newly supported instruction is tested without being listed.

use std::collections::BTreeMap;

use fastrand::Rng;
use iced_x86::{Decoder, DecoderOptions, FlowControl, InstructionInfoFactory, Mnemonic, OpKind};
use iced_x86::{Register, RflagsBits, UsedMemory};

use super::{CODE_ADDRESS, DATA_ADDRESS, DATA_SIZE, DIRECTION, FLAGS, State};
use crate::emulator::decode::{read_instruction, translate};
use crate::emulator::instruction::Action;

const ENCODINGS_PER_FORM: usize = 10;

pub struct Encoding {
    pub bytes: Vec<u8>,
    pub raw: iced_x86::Instruction,
    accesses: Vec<UsedMemory>,
}

impl Encoding {
    pub fn touches_memory(&self) -> bool {
        !self.accesses.is_empty()
    }

    pub fn undefined_flags(&self) -> u32 {
        // A byte or a word can be shifted by more than its width, which leaves the carry undefined.
        let is_shift = matches!(self.raw.mnemonic(), Mnemonic::Shl | Mnemonic::Sal | Mnemonic::Shr);
        let size = self.raw.op0_register().size().max(self.raw.memory_size().size());
        // A rotation through the carry by a whole turn leaves overflow undefined, as others do.
        let is_through_carry = matches!(self.raw.mnemonic(), Mnemonic::Rcl | Mnemonic::Rcr);
        let overflow =
            if is_through_carry && self.raw.immediate8() != 1 { RflagsBits::OF } else { 0 };
        self.raw.rflags_undefined()
            | overflow
            | if is_shift && size < 4 { RflagsBits::CF } else { 0 }
    }
}

/// Some encodings of each form: an opcode at one size, with or without a memory operand.
pub fn encodings(random: &mut Rng) -> Vec<Encoding> {
    let mut forms: BTreeMap<_, Vec<[u8; 16]>> = BTreeMap::new();
    let mut try_start = |start: &[&[u8]], random: &mut Rng| {
        let mut bytes = random.u128(..).to_le_bytes();
        bytes
            .iter_mut()
            .zip(start.iter().copied().flatten())
            .for_each(|(byte, value)| *byte = *value);
        let raw = read_instruction(&bytes, CODE_ADDRESS);
        if !matches!(translate(&raw).action, Action::Unknown) && is_portable(&bytes) {
            let has_memory = raw.op_kinds().any(|kind| kind == OpKind::Memory);
            forms.entry((raw.code(), has_memory)).or_default().push(bytes);
        }
    };
    const PREFIXES: [&[u8]; 6] = [&[], &[0x66], &[0xf2], &[0xf3], &[0x66, 0xf3], &[0x67]];
    const ESCAPES: [&[u8]; 4] = [&[], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]];
    for [opcode, modrm] in (0..=u16::MAX).map(u16::to_be_bytes) {
        for (prefix, escape) in
            PREFIXES.into_iter().flat_map(|prefix| ESCAPES.map(|escape| (prefix, escape)))
        {
            try_start(&[prefix, escape, &[opcode, modrm]], random);
            try_start(&[prefix, &[random.u8(0x40..0x50)], escape, &[opcode, modrm]], random);
        }
        for map in [1, 1, 1, 1, 2, 3].repeat(2) {
            // A form with two operands needs all ones where a third register would be named.
            let third_register = if random.bool() { 0x78 } else { 0 };
            let vex = [0xc4, random.u8(..) & 0xe0 | map, random.u8(..) | third_register];
            try_start(&[&vex, &[opcode, modrm]], random);
        }
    }
    let mut encodings = Vec::new();
    for candidates in forms.values() {
        for _ in 0..ENCODINGS_PER_FORM {
            encodings.push(with_useful_constants(*random.choice(candidates).unwrap(), random));
        }
    }
    encodings
}

/// AMD and Intel disagree on what an operand-size prefix does to a branch, and natively `fs` is
/// somewhere else. They also disagree on `rep` before `loop`, and on REX before `pause`.
fn is_portable(bytes: &[u8]) -> bool {
    let [amd, intel] = [DecoderOptions::AMD, DecoderOptions::NONE]
        .map(|options| Decoder::new(64, bytes, options).decode());
    let is_odd = match intel.mnemonic() {
        Mnemonic::Pause => intel.len() > 2,
        _ => intel.is_loopcc() && (intel.has_rep_prefix() || intel.has_repne_prefix()),
    };
    !is_odd && amd.code() == intel.code() && intel.segment_prefix() != Register::FS
}

/// Points fixed addresses at the data and jumps at the `int3` nearby, and makes immediates edgy.
fn with_useful_constants(mut bytes: [u8; 16], random: &mut Rng) -> Encoding {
    let mut decoder = Decoder::with_ip(64, &bytes, CODE_ADDRESS, DecoderOptions::NONE);
    let raw = decoder.decode();
    let offsets = decoder.get_constant_offsets(&raw);
    let mut patch = |offset: usize, size: usize, value: u64| {
        bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    };
    let origin = match raw.memory_base() {
        Register::RIP | Register::EIP => Some(raw.next_ip()),
        Register::None => Some(0),
        _ => None,
    };
    if let Some(origin) = origin {
        patch(
            offsets.displacement_offset(),
            offsets.displacement_size(),
            data_address(random) - origin,
        );
    }
    let immediate = match raw.op0_kind() {
        OpKind::NearBranch64 if random.bool() => random.u64(32..128),
        OpKind::NearBranch64 => random.i64(-128..-32) as u64,
        _ => random_word(random),
    };
    patch(offsets.immediate_offset(), offsets.immediate_size(), immediate);

    let raw = read_instruction(&bytes, CODE_ADDRESS);
    let accesses = InstructionInfoFactory::new().info(&raw).used_memory().to_vec();
    Encoding { bytes: bytes[..raw.len()].to_vec(), raw, accesses }
}

/// A state in which the instruction touches no memory but the data, if one was found.
pub fn random_state(encoding: &Encoding, random: &mut Rng) -> Option<State> {
    let raw = &encoding.raw;
    // Equal operands are an edge too.
    let common = random_word(random);
    let mut word = |_| if random.u8(0..5) == 0 { common } else { random_word(random) };
    let (general, vectors) = (std::array::from_fn(&mut word), std::array::from_fn(&mut word));
    let data = std::array::from_fn(&mut word);
    let rflags = FLAGS.iter().filter(|_| random.bool()).map(|flag| flag.1).sum::<u64>();
    let rflags = rflags | if random.bool() { DIRECTION } else { 0 };
    let mut state = State { signal: 0, rip: CODE_ADDRESS, rflags, general, vectors, data };

    let slot = |register: Register| register.is_gpr().then(|| register.full_register().number());
    let landing = CODE_ADDRESS - random.u64(1..100);
    let is_bit_test = matches!(translate(raw).action, Action::TestBit(_));
    let bit_position =
        slot(raw.op1_register()).filter(|_| is_bit_test && encoding.touches_memory());
    if matches!(raw.mnemonic(), Mnemonic::Div | Mnemonic::Idiv) && random.bool() {
        state.general[Register::RDX.number()] = random.i64(-1..=0) as u64;
    }
    if raw.is_string_instruction()
        || (raw.is_loop() || raw.is_loopcc() || raw.is_jcx_short()) && random.bool()
    {
        state.general[Register::RCX.number()] = random.u64(0..8);
    }
    // Only among equal elements does a repeated comparison get far.
    if raw.is_string_instruction() && random.bool() {
        state.data.iter_mut().filter(|_| random.u8(0..4) > 0).for_each(|word| *word = 0);
        state.general[Register::RAX.number()] = 0;
    }
    use FlowControl::{IndirectBranch, IndirectCall, Return};
    let is_indirect = matches!(raw.flow_control(), IndirectBranch | IndirectCall | Return);
    if is_indirect {
        state.data.fill(landing);
        state.general.fill(landing);
    }
    if let Some(position) = bit_position {
        state.general[position] = random.i64(-300..300) as u64;
    }

    let address_of = |access: &UsedMemory, state: &State| {
        let value =
            |register: Register, _, _| Some(slot(register).map_or(0, |slot| state.general[slot]));
        access.virtual_address(0, value).unwrap()
    };
    for access in &encoding.accesses {
        if let Some(index) = slot(access.index()) {
            state.general[index] = random.i64(-4..4) as u64;
        }
        if let Some(base) = slot(access.base()) {
            let correction = data_address(random).wrapping_sub(address_of(access, &state));
            state.general[base] = state.general[base].wrapping_add(correction);
        }
    }
    let is_safe = |access| {
        let address = address_of(access, &state);
        (DATA_ADDRESS + 48..DATA_ADDRESS + DATA_SIZE as u64 - 64).contains(&address)
            && (!is_indirect || address % 8 == 0)
    };
    let is_near = |position: usize| (state.general[position] as i64).unsigned_abs() <= 300;
    // `call rsp` would run the data.
    let jumps_to_data = is_indirect && raw.op0_register() == Register::RSP;
    (encoding.accesses.iter().all(is_safe) && bit_position.is_none_or(is_near) && !jumps_to_data)
        .then_some(state)
}

fn data_address(random: &mut Rng) -> u64 {
    let alignment = *random.choice(&[1, 8, 16, 32, 32]).unwrap();
    DATA_ADDRESS + random.u64(96..160) / alignment * alignment
}

fn random_word(random: &mut Rng) -> u64 {
    let near_power_of_two = |random: &mut Rng| {
        let exponent = *random.choice(&[0, 7, 8, 15, 16, 31, 32, 63]).unwrap();
        let value = (1u64 << exponent).wrapping_add_signed(random.i64(-1..=1));
        if random.bool() { value } else { value.wrapping_neg() }
    };
    let float = |random: &mut Rng| {
        let special = [0.0, f64::INFINITY, f64::MAX, f64::MIN_POSITIVE, 5e-324, 1e-40, 1e38];
        let magnitude = match random.u8(0..3) {
            0 => *random.choice(&special).unwrap(),
            1 => near_power_of_two(random) as f64 + f64::from(random.i8(-1..=1)) / 2.0,
            _ => random.f64() * 1000.0,
        };
        if random.bool() { magnitude } else { -magnitude }
    };
    match random.u8(0..10) {
        0 => random.u64(0..70),
        1 | 2 => near_power_of_two(random),
        3 => random.u64(..) << 32 | near_power_of_two(random) & 0xffff_ffff,
        4 => float(random).to_bits(),
        5 => u64::from((float(random) as f32).to_bits()) * 0x1_0000_0001,
        // NaNs, quiet and signalling, as a double and as a float.
        6 => random.u64(..) | 0x7ff0_0000_7f80_0000,
        7 => (random.i64(..) >> random.u32(0..64)) as u64,
        _ => random.u64(..),
    }
}
