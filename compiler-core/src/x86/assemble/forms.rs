//! Which of iced-x86's instruction forms a mnemonic and its operands mean.
//!
//! There is no table of forms here. The names come from asking iced's formatters what they would
//! call each form, and whether operands fit a form is found by asking its encoder to encode them.
//! Of the forms that fit, the shortest is taken, and so is GNU as's choice.

use std::sync::LazyLock;

use iced_x86::{
    Code, Encoder, EncodingKind, FlowControl, FormatMnemonicOptions, Formatter, GasFormatter,
    Instruction, IntelFormatter, Mnemonic, OpKind, Register,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::new);

pub struct Vocabulary {
    /// By Intel's mnemonics, and by AT&T's without their size suffixes.
    forms: FxHashMap<String, Vec<Form>>,
    registers: FxHashMap<String, Register>,
}

#[derive(Clone, Copy)]
struct Form {
    code: Code,
    /// The operand size in bytes that its suffix gives in AT&T syntax, if it takes one.
    suffix: Option<usize>,
}

/// All about an operand that can decide the form.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Register(Register),
    Memory {
        size: Option<usize>,
        is_absolute: bool,
    },
    /// A number that fits just the same fields as the real one.
    Immediate(i64),
    /// An immediate that is not known yet, and so gets a wide field.
    Address,
    Target,
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub code: Code,
    pub immediate: OpKind,
    /// The form has the two operands the other way round.
    pub is_swapped: bool,
}

#[derive(Clone, Copy)]
pub enum Mismatch {
    Operands,
    /// It would fit memory of more than one size.
    UnknownSize,
}

/// Other names for conditions, with the one that iced uses.
const CONDITIONS: &str =
    "c=b nae=b nb=ae nc=ae z=e nz=ne na=be nbe=a pe=p po=np nge=l nl=ge ng=le nle=g";

const NARROWEST_FIRST: [OpKind; 8] = [
    OpKind::Immediate8,
    OpKind::Immediate8to16,
    OpKind::Immediate8to32,
    OpKind::Immediate8to64,
    OpKind::Immediate16,
    OpKind::Immediate32,
    OpKind::Immediate32to64,
    OpKind::Immediate64,
];
const FOR_ADDRESSES: [OpKind; 5] = [
    OpKind::Immediate32,
    OpKind::Immediate32to64,
    OpKind::Immediate64,
    OpKind::Immediate16,
    OpKind::Immediate8,
];

impl Vocabulary {
    fn new() -> Vocabulary {
        let (mut att, mut intel) = (GasFormatter::new(), IntelFormatter::new());
        att.options_mut().set_use_pseudo_ops(false);
        intel.options_mut().set_use_pseudo_ops(false);
        let mut forms: FxHashMap<String, Vec<Form>> = FxHashMap::default();
        for code in Code::values().skip(Code::Add_rm8_r8 as usize).filter(|&code| is_offered(code))
        {
            let mut blank = Instruction::new();
            blank.set_code(code);
            let name_by = |formatter: &mut dyn Formatter, with_suffix| {
                let mut name = String::new();
                formatter.options_mut().set_gas_show_mnemonic_size_suffix(with_suffix);
                formatter.format_mnemonic_options(
                    &blank,
                    &mut name,
                    FormatMnemonicOptions::NO_PREFIXES,
                );
                name
            };
            let (plain, suffixed) = (name_by(&mut att, false), name_by(&mut att, true));
            let suffix = suffixed.strip_prefix(&plain).and_then(suffix_size);
            let other = match code.mnemonic() {
                Mnemonic::Movsxd if code != Code::Movsxd_r16_rm16 => Some("movsx".to_owned()),
                Mnemonic::Pushfq => Some("pushf".to_owned()),
                Mnemonic::Popfq => Some("popf".to_owned()),
                _ => None,
            };
            for name in [plain, name_by(&mut intel, false)].into_iter().chain(other) {
                let known = forms.entry(name).or_default();
                if known.last().is_none_or(|last| last.code != code) {
                    known.push(Form { code, suffix });
                }
            }
        }
        let is_nameable = |register: &Register| {
            (Register::AL..=Register::K7).contains(register) || register.is_mm()
        };
        let registers = Register::values().filter(is_nameable);
        let registers = registers.map(|it| (intel.format_register(it).to_owned(), it)).collect();
        Vocabulary { forms, registers }
    }

    pub fn register(&self, name: &str) -> Option<Register> {
        let known = |name: &str| self.registers.get(name).copied();
        known(name).or_else(|| known(&name.to_ascii_lowercase()))
    }

    pub fn register_names(&self) -> impl Iterator<Item = &str> {
        self.registers.keys().map(String::as_str)
    }

    pub fn mnemonics(&self) -> impl Iterator<Item = &str> {
        self.forms.keys().map(String::as_str)
    }

    /// Some form that the mnemonic can mean.
    pub fn any_form(&self, mnemonic: &str) -> Option<Code> {
        self.readings(mnemonic).next().map(|(forms, _)| forms[0].code)
    }

    /// The forms of the name as it stands, then those of the name less a size suffix.
    fn readings(&self, mnemonic: &str) -> impl Iterator<Item = (&[Form], Option<usize>)> {
        let split = mnemonic.split_at_checked(mnemonic.len().saturating_sub(1));
        let stem = split.and_then(|(stem, suffix)| Some((stem, Some(suffix_size(suffix)?))));
        let readings = [(mnemonic, None)].into_iter().chain(stem);
        readings.filter_map(|(name, size)| Some((self.forms_named(name)?, size)))
    }

    fn forms_named(&self, name: &str) -> Option<&[Form]> {
        // iced's `sal` is an undocumented encoding, which no assembler uses.
        let exact = self.forms.get(if name == "sal" { "shl" } else { name });
        let by_other_condition = || {
            let stem = ["j", "set", "cmov", "loop"].into_iter().find(|it| name.starts_with(it))?;
            let mut pairs = CONDITIONS.split(' ').filter_map(|pair| pair.split_once('='));
            let (_, usual) = pairs.find(|(other, _)| *other == &name[stem.len()..])?;
            self.forms.get(&format!("{stem}{usual}"))
        };
        exact.or_else(by_other_condition).map(Vec::as_slice)
    }

    pub fn choose(&self, mnemonic: &str, shapes: &[Shape]) -> Result<Choice, Mismatch> {
        let mut readings = self.readings(mnemonic);
        let fitting = readings.find_map(|(forms, size)| {
            Some(fitting(forms, size, shapes)).filter(|fitting| !fitting.is_empty())
        });
        let mut fitting = fitting.ok_or(Mismatch::Operands)?;
        // What works on the stack or jumps is 64 bits wide unless it says otherwise.
        let is_wide = |fit: &Fit| match fit.choice.code.flow_control() {
            FlowControl::IndirectBranch | FlowControl::IndirectCall => fit.memory_size == 8,
            _ => fit.stack_change == 8,
        };
        if fitting.iter().any(is_wide) {
            fitting.retain(is_wide);
        }
        if fitting.iter().any(|fit| fit.memory_size != fitting[0].memory_size) {
            return Err(Mismatch::UnknownSize);
        }
        let is_for_address = shapes.contains(&Shape::Address);
        let cost = |fit: &&Fit| match is_for_address {
            true => (fit.immediate_rank, fit.length),
            false => (fit.length, fit.immediate_rank),
        };
        fitting.iter().min_by_key(cost).map(|fit| fit.choice).ok_or(Mismatch::Operands)
    }
}

/// Not x87, whose mnemonics AT&T syntax mixes up, nor what only a kernel or a 16-bit program has.
fn is_offered(code: Code) -> bool {
    use Mnemonic::*;
    let is_far = code.is_jmp_far_indirect() || code.is_call_far_indirect();
    matches!(code.encoding(), EncodingKind::Legacy | EncodingKind::VEX)
        && !is_far
        && !(Code::Fadd_m32fp..Code::Loopne_rel8_16_CX).contains(&code)
        && !matches!(code.mnemonic(), Retf | Reservednop | Sal | Pushf | Popf)
        // The encoder asserts that these are given operands of the right kind.
        && !matches!(code.mnemonic(), Xlatb | Xbegin | Vpermil2ps | Vpermil2pd | Movdir64b | Enqcmd | Enqcmds)
        && code != Code::Zero_bytes
}

pub fn suffix_size(suffix: &str) -> Option<usize> {
    ["b", "w", "l", "q"].iter().position(|&it| it == suffix).map(|position| 1 << position)
}

struct Fit {
    choice: Choice,
    length: usize,
    immediate_rank: usize,
    memory_size: usize,
    stack_change: u32,
}

fn fitting(forms: &[Form], suffix: Option<usize>, shapes: &[Shape]) -> Vec<Fit> {
    let kinds: &[OpKind] = match shapes {
        _ if shapes.contains(&Shape::Address) => &FOR_ADDRESSES,
        _ if shapes.iter().any(|shape| matches!(shape, Shape::Immediate(_))) => &NARROWEST_FIRST,
        _ => &[OpKind::Immediate8],
    };
    let mut encoder = Encoder::new(64);
    let mut fitting = Vec::new();
    for form in forms.iter().filter(|form| suffix.is_none_or(|size| has_size(form, size, shapes))) {
        let commutes = matches!(form.code.mnemonic(), Mnemonic::Test | Mnemonic::Xchg);
        for is_swapped in [false, true].into_iter().take(if commutes { 2 } else { 1 }) {
            for (immediate_rank, &immediate) in kinds.iter().enumerate() {
                let choice = Choice { code: form.code, immediate, is_swapped };
                if let Some(trial) = instruction(choice, shapes)
                    && let Some(memory_size) = memory_size(&trial, shapes)
                    && !means_something_else(&trial)
                    && let Ok(length) = encoder.encode(&trial, 0)
                {
                    let stack_change = trial.stack_pointer_increment().unsigned_abs();
                    fitting.push(Fit { choice, length, immediate_rank, memory_size, stack_change });
                }
            }
        }
    }
    fitting
}

/// A form that iced gives no suffix may still be written with one that a register agrees with.
fn has_size(form: &Form, size: usize, shapes: &[Shape]) -> bool {
    let sizes = shapes.iter().filter_map(|shape| match shape {
        Shape::Register(register) if register.is_gpr() => Some(register.size()),
        _ => None,
    });
    let sizes: SmallVec<[usize; 4]> = sizes.collect();
    let takes_no_size = || {
        form.code.flow_control() != FlowControl::Next && size == 8
            || form.code.condition_code() != iced_x86::ConditionCode::None && size == 1
    };
    form.suffix.map_or_else(|| sizes.contains(&size) || takes_no_size(), |own| own == size)
}

/// The size of the form's memory operand, or 0 without one. None if another size was asked for.
fn memory_size(trial: &Instruction, shapes: &[Shape]) -> Option<usize> {
    let actual = trial.memory_size().size();
    for shape in shapes {
        if let Shape::Memory { size, .. } = shape {
            return size.is_none_or(|size| size == actual || actual == 0).then_some(actual);
        }
    }
    Some(0)
}

fn means_something_else(trial: &Instruction) -> bool {
    use Code::*;
    match trial.code() {
        // That is `nop`, which would leave the upper half of `rax` as it was.
        Xchg_r32_EAX => trial.op0_register() == Register::EAX,
        // With memory these have twins that are never longer.
        Movq_xmm_rm64 | Movq_rm64_xmm | VEX_Vmovq_xmm_rm64 | VEX_Vmovq_rm64_xmm => {
            trial.op_kinds().any(|kind| kind == OpKind::Memory)
        }
        _ => false,
    }
}

/// The form with these operands, and for memory some address. None if they cannot be its operands.
pub fn instruction(choice: Choice, shapes: &[Shape]) -> Option<Instruction> {
    let mut instruction = Instruction::new();
    instruction.set_code(choice.code);
    let is_memory = |shape: &&Shape| matches!(shape, Shape::Memory { .. });
    let is_immediate = |shape: &&Shape| matches!(shape, Shape::Immediate(_) | Shape::Address);
    if instruction.op_count() as usize != shapes.len()
        || shapes.len() > 4
        || shapes.iter().filter(is_memory).count() > 1
        || shapes.iter().filter(is_immediate).count() > 1
    {
        return None;
    }
    for (position, &shape) in (0..).zip(shapes) {
        let position = if choice.is_swapped { 1 - position } else { position };
        let kind = match shape {
            Shape::Register(register) => {
                instruction.set_op_register(position, register);
                OpKind::Register
            }
            Shape::Memory { is_absolute, .. } => {
                instruction.set_memory_base(if is_absolute {
                    Register::None
                } else {
                    Register::RAX
                });
                instruction.set_memory_displ_size(8);
                OpKind::Memory
            }
            Shape::Immediate(value) if !fits(value, choice.immediate) => return None,
            Shape::Immediate(_) | Shape::Address => choice.immediate,
            Shape::Target => OpKind::NearBranch64,
        };
        instruction.set_op_kind(position, kind);
        if let Shape::Immediate(value) = shape {
            instruction.set_immediate_i64(position, value);
        }
    }
    Some(instruction)
}

/// Whether a field of this many bytes holds the number, as signed or as unsigned.
pub fn fits_in(value: i64, bytes: usize) -> bool {
    bytes >= 8 || (-(1 << (8 * bytes - 1))..1 << (8 * bytes)).contains(&value)
}

fn fits(value: i64, kind: OpKind) -> bool {
    match kind {
        OpKind::Immediate8 => fits_in(value, 1),
        OpKind::Immediate16 => fits_in(value, 2),
        OpKind::Immediate32 => fits_in(value, 4),
        OpKind::Immediate8to16 => fits_in(value, 2) && i8::try_from(value as i16).is_ok(),
        OpKind::Immediate8to32 => fits_in(value, 4) && i8::try_from(value as i32).is_ok(),
        OpKind::Immediate8to64 => i8::try_from(value).is_ok(),
        OpKind::Immediate32to64 => i32::try_from(value).is_ok(),
        _ => true,
    }
}

/// One number for each set of fields that a number can fit, so that choices can be remembered.
pub fn representative(value: i64) -> i64 {
    const KINDS: [i64; 10] =
        [2, 0xff, 0x100, 0xffff, 0x1_0000, 0xffff_ffff, 0x8000_0000, 1 << 32, -0x100, -0x1_0000];
    let fields = |value| NARROWEST_FIRST.map(|kind| fits(value, kind));
    // A shift by one has a form of its own.
    KINDS.into_iter().find(|&other| value != 1 && fields(other) == fields(value)).unwrap_or(value)
}
