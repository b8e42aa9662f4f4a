//! One instruction, from its mnemonic and operands to bytes with holes for what is not known yet.

use iced_x86::{Encoder, Instruction, OpKind, Register};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::expression::{Evaluator, Expression};
use super::forms::{self, Choice, Mismatch, Shape, VOCABULARY, representative};
use super::operand::{Memory, Operand};
use super::{Result, fail};
use crate::source::{Diagnostic, Span};
use crate::x86::Syntax;

pub struct Parsed {
    /// The bytes of `rep`, `lock` and the like.
    pub prefixes: SmallVec<[u8; 4]>,
    /// In lower case.
    pub mnemonic: String,
    pub operands: Vec<Operand>,
    pub syntax: Syntax,
    /// Whether a bare expression is its target.
    pub is_branch: bool,
}

#[derive(Default)]
pub struct Encoding {
    pub bytes: SmallVec<[u8; 16]>,
    pub holes: Vec<Hole>,
    /// What a short jump becomes if its target is too far away.
    pub long: Option<Box<Encoding>>,
}

pub struct Hole {
    pub offset: usize,
    pub size: usize,
    pub role: Role,
    pub expression: Expression,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// This and the next count from the end of the instruction.
    Target,
    FromRip,
    Displacement,
    /// `is_signed` if the processor extends it to 64 bits.
    Immediate {
        is_signed: bool,
    },
    Data,
}

type Shapes = SmallVec<[Shape; 4]>;

pub struct InstructionEncoder {
    encoder: Encoder,
    choices: FxHashMap<(String, Shapes), std::result::Result<Choice, Mismatch>>,
}

/// The operands, as far as they are known.
#[derive(Default)]
struct Operands<'a> {
    shapes: Shapes,
    memory: Option<&'a Memory>,
    /// A memory operand's displacement or a jump's target, and its value if that is a number.
    address: Option<(&'a Expression, Option<i64>)>,
    /// The immediate, if it is not a number yet.
    immediate: Option<&'a Expression>,
}

const OPERAND_SIZE_PREFIX: u8 = 0x66;

impl InstructionEncoder {
    pub fn new() -> Self {
        InstructionEncoder { encoder: Encoder::new(64), choices: FxHashMap::default() }
    }

    pub fn encode(
        &mut self,
        parsed: &Parsed,
        span: Span,
        values: &mut Evaluator,
    ) -> Result<Encoding> {
        let mut operands = Operands::of(parsed, values);
        if let Some(bytes) = string_instruction(parsed, &operands.shapes) {
            return prefixed(Encoding { bytes, ..Encoding::default() }, parsed, span);
        }
        let mnemonic = spell_out(&parsed.mnemonic, &mut operands.shapes);
        let general = operands.shapes.iter().map(|&shape| match shape {
            Shape::Immediate(value) => Shape::Immediate(representative(value)),
            _ => shape,
        });
        let remembered = self.choices.entry((mnemonic, general.collect()));
        let choice =
            *remembered.or_insert_with_key(|(name, shapes)| VOCABULARY.choose(name, shapes));
        let choice =
            choice.map_err(|mismatch| explain(mismatch, parsed, &operands.shapes, span))?;
        let mut instruction =
            forms::instruction(choice, &operands.shapes).expect("it fitted operands like these");
        if operands.shapes.iter().any(|shape| matches!(shape, Shape::Memory { .. })) {
            set_address(&mut instruction, &operands, values)?;
        }
        let mut encoding = prefixed(self.bytes(&instruction, &operands, span)?, parsed, span)?;
        if instruction.is_jmp_short() || instruction.is_jcc_short() {
            instruction.as_near_branch();
            let long = prefixed(self.bytes(&instruction, &operands, span)?, parsed, span)?;
            encoding.long = Some(long.into());
        }
        Ok(encoding)
    }

    fn bytes(
        &mut self,
        instruction: &Instruction,
        operands: &Operands,
        span: Span,
    ) -> Result<Encoding> {
        let encoded = self.encoder.encode(instruction, 0);
        let mut buffer = self.encoder.take_buffer();
        let bytes = SmallVec::from_slice(&buffer);
        buffer.clear();
        self.encoder.set_buffer(buffer);
        if encoded.is_err() {
            return fail(span, "x86-64 has no encoding for these registers with this address");
        }
        let fields = self.encoder.get_constant_offsets();
        let displacement = (fields.displacement_offset(), fields.displacement_size());
        let immediate = (fields.immediate_offset(), fields.immediate_size());
        let mut holes = Vec::new();
        let mut leave = |(offset, size), role, expression: &Expression| {
            holes.push(Hole { offset, size, role, expression: expression.clone() })
        };
        match operands.address {
            Some((target, _)) if operands.shapes.contains(&Shape::Target) => {
                leave(immediate, Role::Target, target)
            }
            Some((address, _)) if instruction.is_ip_rel_memory_operand() => {
                leave(displacement, Role::FromRip, address)
            }
            Some((address, None)) => leave(displacement, Role::Displacement, address),
            _ => {}
        }
        if let Some(expression) = operands.immediate {
            let is_signed = instruction.op_kinds().any(|kind| kind == OpKind::Immediate32to64);
            leave(immediate, Role::Immediate { is_signed }, expression);
        }
        Ok(Encoding { bytes, holes, long: None })
    }
}

impl<'a> Operands<'a> {
    fn of(parsed: &'a Parsed, values: &mut Evaluator) -> Self {
        let mut known = Operands::default();
        for operand in &parsed.operands {
            let expression = match operand {
                Operand::Register(register) => {
                    known.shapes.push(Shape::Register(*register));
                    continue;
                }
                Operand::Memory(memory) => &memory.displacement,
                Operand::Immediate(expression) | Operand::Bare(expression) => expression,
            };
            // What cannot be evaluated yet gets a hole, and any error is found when that is filled.
            let value = values.value(expression).ok();
            let number = value.and_then(|value| value.as_number());
            let is_address = value.is_some_and(|it| it.plus.is_some() && it.minus.is_none());
            let shape = match operand {
                Operand::Memory(memory) => {
                    known.memory = Some(memory);
                    let is_absolute = [memory.base, memory.index] == [Register::None; 2];
                    Shape::Memory { size: memory.size, is_absolute }
                }
                Operand::Bare(_) if parsed.is_branch => Shape::Target,
                Operand::Bare(_) if parsed.syntax == Syntax::Att || is_address => {
                    Shape::Memory { size: None, is_absolute: true }
                }
                _ => number.map_or(Shape::Address, Shape::Immediate),
            };
            match shape {
                Shape::Address => known.immediate = Some(expression),
                Shape::Immediate(_) => {}
                _ => known.address = Some((expression, number)),
            }
            known.shapes.push(shape);
        }
        known
    }
}

fn set_address(
    instruction: &mut Instruction,
    operands: &Operands,
    values: &mut Evaluator,
) -> Result<()> {
    let (expression, number) = operands.address.expect("memory has a displacement");
    if let Some(memory) = operands.memory {
        instruction.set_memory_base(memory.base);
        instruction.set_memory_index(memory.index);
        // In 64-bit code `ds` changes nothing: it only marks a number as an address.
        if memory.segment != Register::DS {
            instruction.set_segment_prefix(memory.segment);
        }
        if let Some(scale) = &memory.scale {
            match values.number(scale)? {
                factor @ (1 | 2 | 4 | 8) => instruction.set_memory_index_scale(factor as u32),
                _ => return fail(scale.span, "the scale must be 1, 2, 4 or 8"),
            }
        }
    }
    let registers = [instruction.memory_base(), instruction.memory_index()];
    let is_usable = |it: &Register| it.is_gpr64() || it.is_gpr32() || *it == Register::None;
    if registers != [Register::RIP, Register::None] && !registers.iter().all(is_usable) {
        let message = "an address takes registers of 64 or 32 bits, or `rip` alone";
        return fail(expression.span, message);
    }
    let full_size = if registers.iter().any(|it| it.is_gpr32()) { 4 } else { 8 };
    if full_size == 4 && registers.iter().any(|it| it.is_gpr64()) {
        return fail(expression.span, "the registers of an address must have the same size");
    }
    let number = number.filter(|_| registers[0] != Register::RIP);
    instruction.set_memory_displacement64(number.unwrap_or(0) as u64);
    instruction.set_memory_displ_size(match number {
        Some(0) if registers[0] != Register::None => 0,
        Some(-128..=127) if registers[0] != Register::None => 1,
        _ => full_size,
    });
    Ok(())
}

/// Rewrites what may be written in short as the instruction that it stands for.
fn spell_out(mnemonic: &str, shapes: &mut Shapes) -> String {
    let stem = |stems: &[&str]| {
        let suffixes = stems.iter().filter_map(|stem| mnemonic.strip_prefix(stem));
        suffixes.into_iter().any(|it| it.is_empty() || forms::suffix_size(it).is_some())
    };
    let is_wide = |shape: &Shape| matches!(shape, Shape::Register(register) if register.is_gpr64());
    match shapes[..] {
        [_] if stem(&["shl", "sal", "shr", "sar", "rol", "ror", "rcl", "rcr"]) => {
            shapes.push(Shape::Immediate(1))
        }
        [_, _] if stem(&["shld", "shrd"]) => shapes.push(Shape::Register(Register::CL)),
        [target, Shape::Immediate(_) | Shape::Address] if stem(&["imul"]) => {
            shapes.insert(0, target)
        }
        [_, _] if mnemonic == "movd" && shapes.iter().any(is_wide) => return "movq".to_owned(),
        _ if let Some((general, predicate)) = named_comparison(mnemonic) => {
            shapes.push(Shape::Immediate(predicate));
            return general;
        }
        _ => {}
    }
    mnemonic.to_owned()
}

/// `cmpltsd` is `cmpsd` with the immediate 1.
pub fn named_comparison(mnemonic: &str) -> Option<(String, i64)> {
    const PREDICATES: &str = "eq lt le unord neq nlt nle ord eq_uq nge ngt false neq_oq ge gt true";
    let (vex, rest) = mnemonic.split_once("cmp").filter(|(vex, _)| matches!(*vex, "" | "v"))?;
    let (predicate, kind) = rest.split_at_checked(rest.len().checked_sub(2)?)?;
    let number = PREDICATES.split(' ').position(|name| name == predicate)?;
    (["ss", "sd", "ps", "pd"].contains(&kind) && (number < 8 || vex == "v"))
        .then(|| (format!("{vex}cmp{kind}"), number as i64))
}

/// The operands of these are fixed, so they may be left out, and if given they only tell the size.
fn string_instruction(parsed: &Parsed, shapes: &[Shape]) -> Option<SmallVec<[u8; 16]>> {
    let opcodes = [("movs", 0xa4), ("cmps", 0xa6), ("stos", 0xaa), ("lods", 0xac), ("scas", 0xae)];
    let (stem, opcode) = opcodes.into_iter().find(|(stem, _)| parsed.mnemonic.starts_with(stem))?;
    let is_implied = |operand: &Operand| match operand {
        Operand::Register(register) => register.full_register() == Register::RAX && opcode >= 0xaa,
        Operand::Memory(memory) => {
            matches!(memory.base, Register::RSI | Register::RDI)
                && memory.index == Register::None
                && !matches!(memory.segment, Register::FS | Register::GS)
        }
        _ => false,
    };
    let size_of = |shape: &Shape| match *shape {
        Shape::Register(register) => Some(register.size()),
        Shape::Memory { size, .. } => size,
        _ => None,
    };
    let size = match &parsed.mnemonic[stem.len()..] {
        "" => shapes.iter().find_map(size_of)?,
        "d" => 4,
        suffix => forms::suffix_size(suffix)?,
    };
    let bytes: &[u8] = match size {
        _ if shapes.len() > 2 || !parsed.operands.iter().all(is_implied) => return None,
        _ if shapes.iter().filter_map(size_of).any(|other| other != size) => return None,
        1 => &[opcode],
        2 => &[OPERAND_SIZE_PREFIX, opcode + 1],
        4 => &[opcode + 1],
        8 => &[0x48, opcode + 1],
        _ => return None,
    };
    Some(bytes.into())
}

/// Written prefixes go after those for the segment and the sizes, where GNU as puts them.
fn prefixed(mut encoding: Encoding, parsed: &Parsed, span: Span) -> Result<Encoding> {
    const LONGEST_INSTRUCTION: usize = 15;
    let is_earlier = |byte: &&u8| (0x64..=0x67).contains(*byte);
    let position = encoding.bytes.iter().take_while(is_earlier).count();
    encoding.bytes.insert_from_slice(position, &parsed.prefixes);
    encoding.holes.iter_mut().for_each(|hole| hole.offset += parsed.prefixes.len());
    if encoding.bytes.len() > LONGEST_INSTRUCTION {
        return fail(span, format!("an instruction has at most {LONGEST_INSTRUCTION} bytes"));
    }
    Ok(encoding)
}

fn explain(mismatch: Mismatch, parsed: &Parsed, shapes: &[Shape], span: Span) -> Box<Diagnostic> {
    let Parsed { mnemonic, syntax, .. } = parsed;
    if let Mismatch::UnknownSize = mismatch {
        let help = match syntax {
            Syntax::Att => "add a suffix to the mnemonic: `b`, `w`, `l` or `q`",
            Syntax::Intel => "write `byte ptr`, `word ptr`, `dword ptr` or `qword ptr` before it",
        };
        return Diagnostic::error(span, "nothing gives the size of the memory")
            .with_help(help)
            .into();
    }
    let mut kinds: Vec<String> = shapes.iter().map(|&shape| describe(shape)).collect();
    if *syntax == Syntax::Att {
        kinds.reverse();
    }
    let message = match kinds.is_empty() {
        true => format!("`{mnemonic}` needs operands"),
        false => format!("no form of `{mnemonic}` takes {}", kinds.join(", then ")),
    };
    let error = Diagnostic::error(span, message);
    let memories = shapes.iter().filter(|shape| matches!(shape, Shape::Memory { .. })).count();
    let has_bare = parsed.operands.iter().any(|operand| matches!(operand, Operand::Bare(_)));
    Box::new(match (syntax, shapes) {
        (Syntax::Att, _) if has_bare && memories > 0 => error.with_help(
            "in AT&T syntax a register starts with `%` and an immediate with `$`; anything else is memory",
        ),
        _ if memories > 1 => error.with_help("only one operand can be memory: go through a register"),
        (Syntax::Att, [Shape::Immediate(_), _]) => {
            error.with_help("in AT&T syntax the destination comes last")
        }
        (Syntax::Intel, [Shape::Immediate(_), _]) => {
            error.with_help("in Intel syntax the destination comes first")
        }
        _ => error,
    })
}

fn describe(shape: Shape) -> String {
    match shape {
        Shape::Register(register) if register.size() == 1 => "an 8-bit register".to_owned(),
        Shape::Register(register) => format!("a {}-bit register", 8 * register.size()),
        Shape::Memory { size: Some(size), .. } => format!("{} bits of memory", 8 * size),
        Shape::Memory { .. } => "memory".to_owned(),
        Shape::Immediate(value) => format!("the number {value}"),
        Shape::Address | Shape::Target => "an address".to_owned(),
    }
}
