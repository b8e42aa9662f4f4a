//! The instruction that is being explained, and the blanks that a description of it can have.
//!
//! | Blank | Stands for |
//! |---|---|
//! | `$0`, `$1`, … | An operand. They are counted from the destination, whatever the syntax |
//! | `$eax`, `$edx:eax` | A register, or two as one number |
//! | `$*rsp` | The memory that a register points at |
//! | `$address` | The address of the memory operand |
//! | `$next` | The address of the next instruction |
//! | `$flags`, `$carry` | The status flags, and one of them |

use std::cell::RefCell;
use std::sync::Arc;

use iced_x86::{
    ConstantOffsets, Decoder, DecoderOptions, FormatMnemonicOptions, Formatter, GasFormatter,
    IntelFormatter, OpKind, Register,
};

use crate::abi::object::RelocationKind;
use crate::x86::{self, Assembly, AssemblyPrinter, Syntax};

/// An instruction as a listing shows it.
#[derive(Clone, Debug)]
pub struct Written {
    text: Option<String>,
    syntax: Syntax,
    /// The source variables in the first two operands.
    names: [Option<Arc<str>>; 2],
}

impl Written {
    pub fn of(assembly: &Assembly, instruction: &x86::Instruction, syntax: Syntax) -> Written {
        let text = Some(AssemblyPrinter::new(assembly, syntax).instruction(instruction));
        Written { text, syntax, names: instruction.names.clone() }
    }

    /// For bytes that are in no listing.
    pub fn unknown(syntax: Syntax) -> Written {
        Written { text: None, syntax, names: [None, None] }
    }
}

pub struct Subject<'a> {
    pub code: iced_x86::Instruction,
    pub bytes: Vec<u8>,
    pub constants: ConstantOffsets,
    /// As written, but the destination first.
    pub operands: Vec<String>,
    pub hole: Option<Hole>,
    written: &'a Written,
    spelling: RefCell<IntelFormatter>,
}

/// Bytes of the instruction that the linker has yet to fill in.
pub struct Hole {
    pub offset: usize,
    pub kind: RelocationKind,
    pub symbol: String,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blank {
    Operand(u32),
    Register(Register),
    Pair { high: Register, low: Register },
    Pointee(Register),
    Address,
    Next,
    Flags,
    Carry,
}

impl<'a> Subject<'a> {
    /// The instruction at the start of `bytes`.
    pub fn new(written: &'a Written, bytes: &[u8], address: u64) -> Subject<'a> {
        let mut decoder = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE);
        let code = decoder.decode();
        let mut spelling = IntelFormatter::new();
        spelling.options_mut().set_use_pseudo_ops(false);
        let mut subject = Subject {
            code,
            bytes: bytes[..code.len()].to_vec(),
            constants: decoder.get_constant_offsets(&code),
            operands: Vec::new(),
            hole: None,
            written,
            spelling: spelling.into(),
        };
        let text = written.text.clone().unwrap_or_else(|| disassemble(&code, written.syntax));
        let mut operands = split_operands(&text);
        if subject.is_att() {
            operands.reverse();
        }
        subject.operands = (0..code.op_count()).map(|it| subject.operand(it, &operands)).collect();
        subject
    }

    /// Some forms leave an operand unwritten, such as the 1 of a shift.
    fn operand(&self, index: u32, written: &[&str]) -> String {
        let code = &self.code;
        let is_memory = |text: &&&str| text.contains(['(', '[']);
        match code.op_kind(index) {
            _ if written.len() == code.op_count() as usize => written[index as usize].to_owned(),
            OpKind::Register => self.register(code.op_register(index)),
            OpKind::MemoryESRDI => self.text(Blank::Pointee(Register::RDI)),
            OpKind::MemorySegRSI => self.text(Blank::Pointee(Register::RSI)),
            _ if let Ok(value) = code.try_immediate(index) => {
                format!("{}{}", if self.is_att() { "$" } else { "" }, value as i64)
            }
            _ => written.iter().find(is_memory).unwrap_or(&"memory").to_string(),
        }
    }

    pub fn is_att(&self) -> bool {
        self.written.syntax == Syntax::Att
    }

    /// The operands' numbers in the order in which they are written.
    pub fn order(&self) -> impl Iterator<Item = u32> {
        let count = self.code.op_count();
        (0..count).map(move |index| if self.is_att() { count - 1 - index } else { index })
    }

    /// As Intel's manual has it, without prefixes.
    pub fn mnemonic(&self) -> String {
        let (mut text, options) = (String::new(), FormatMnemonicOptions::NO_PREFIXES);
        self.spelling.borrow_mut().format_mnemonic_options(&self.code, &mut text, options);
        text
    }

    /// In bytes. A constant has the size of the first operand.
    pub fn size(&self, index: u32) -> usize {
        match self.code.op_kind(index) {
            OpKind::Register => self.code.op_register(index).size(),
            OpKind::NearBranch64 => 8,
            _ if self.code.try_immediate(index).is_err() => self.code.memory_size().size(),
            _ if index == 0 => 8,
            _ => self.size(0).min(8),
        }
    }

    /// Whether the last two operands are one register.
    pub fn repeats_register(&self) -> bool {
        let register = |back| Some(self.code.op_register(self.code.op_count().checked_sub(back)?));
        register(1) == register(2) && register(1).is_some_and(|it| it != Register::None)
    }

    /// The memory operand's address as a sum, with blanks. None if it counts from `rip`.
    pub fn address(&self) -> Option<String> {
        self.address_with(|register| register)
    }

    /// The same, with another register in place of each.
    pub fn address_with(&self, replace: impl Fn(Register) -> Register) -> Option<String> {
        let code = &self.code;
        if code.is_ip_rel_memory_operand() {
            return None;
        }
        let blank = |register| (register != Register::None).then(|| self.blank(replace(register)));
        let index = blank(code.memory_index()).map(|index| match code.memory_index_scale() {
            1 => index,
            scale => format!("{index} × {scale}"),
        });
        let thread = (code.segment_prefix() == Register::FS).then(|| "thread block".to_owned());
        let mut terms: Vec<_> =
            [thread, blank(code.memory_base()), index].into_iter().flatten().collect();
        let mut displacement = match code.memory_displ_size() {
            8 => code.memory_displacement64() as i64,
            _ => (code.memory_displacement32() as i32).into(),
        };
        if let Some(hole) = self.hole_at(self.constants.displacement_offset()) {
            terms.push(hole.symbol.replace('$', "$$"));
            displacement = hole.addend;
        }
        let sum = match (terms.join(" + "), displacement) {
            (sum, _) if sum.is_empty() => displacement.to_string(),
            (sum, 0) => sum,
            (sum, ..0) => format!("{sum} − {}", displacement.unsigned_abs()),
            (sum, _) => format!("{sum} + {displacement}"),
        };
        let is_narrow = code.memory_base().is_gpr32() || code.memory_index().is_gpr32();
        Some(if is_narrow { format!("({sum}) mod 2³²") } else { sum })
    }

    pub fn hole_at(&self, offset: usize) -> Option<&Hole> {
        self.hole.as_ref().filter(|hole| hole.offset == offset)
    }

    /// The blank for a register.
    pub fn blank(&self, register: Register) -> String {
        format!("${}", self.spelling.borrow_mut().format_register(register))
    }

    pub fn register(&self, register: Register) -> String {
        self.blank(register).replace('$', if self.is_att() { "%" } else { "" })
    }

    /// Fills the blanks with plain text, for a line that is all code.
    pub fn formula(&self, template: &str) -> String {
        self.fill(template, &mut |blank| self.text(blank))
    }

    /// Fills the blanks with text that is marked as code.
    pub fn prose(&self, template: &str) -> String {
        self.fill(template, &mut |blank| format!("`{}`", self.text(blank)))
    }

    /// The same, and an operand's first mention says which variable it is.
    pub fn sentence(&self, template: &str) -> String {
        let mut names = self.written.names.clone();
        self.fill(template, &mut |blank| match blank {
            Blank::Operand(index @ 0..2) if let Some(name) = names[index as usize].take() => {
                format!("`{}` ({name})", self.text(blank))
            }
            _ => format!("`{}`", self.text(blank)),
        })
    }

    pub fn fill(&self, template: &str, with: &mut dyn FnMut(Blank) -> String) -> String {
        let (mut filled, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('$') {
            filled += before;
            let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '*' || it == ':';
            let name = after.split(|it| !is_in_name(it)).next().unwrap_or_default();
            let name = name.trim_end_matches(':');
            match self.parse(name) {
                Some(blank) => {
                    filled += &with(blank);
                    rest = &after[name.len()..];
                }
                None => {
                    filled.push('$');
                    rest = after.strip_prefix('$').unwrap_or(after);
                }
            }
        }
        filled + rest
    }

    pub fn parse(&self, name: &str) -> Option<Blank> {
        let mut spelling = self.spelling.borrow_mut();
        let mut register = |name: &str| {
            Register::values().skip(1).find(|&it| spelling.format_register(it) == name)
        };
        Some(match name {
            "address" => Blank::Address,
            "next" => Blank::Next,
            "flags" => Blank::Flags,
            "carry" => Blank::Carry,
            _ if let Ok(index) = name.parse() => Blank::Operand(index),
            _ if let Some(pointer) = name.strip_prefix('*') => Blank::Pointee(register(pointer)?),
            _ if let Some((high, low)) = name.split_once(':') => {
                Blank::Pair { high: register(high)?, low: register(low)? }
            }
            _ => Blank::Register(register(name)?),
        })
    }

    pub fn text(&self, blank: Blank) -> String {
        match blank {
            Blank::Operand(index) => self.operands[index as usize].trim_start_matches('*').into(),
            Blank::Register(register) => self.register(register),
            Blank::Pair { high, low } => format!("{}:{}", self.register(high), self.register(low)),
            Blank::Pointee(pointer) if self.is_att() => format!("({})", self.register(pointer)),
            Blank::Pointee(pointer) => format!("[{}]", self.register(pointer)),
            Blank::Address => format!("address of {}", self.text(Blank::Operand(1))),
            Blank::Next => "return address".to_owned(),
            Blank::Flags => "flags".to_owned(),
            Blank::Carry => "CF".to_owned(),
        }
    }
}

pub fn is_high_byte(register: Register) -> bool {
    (Register::AH..=Register::BH).contains(&register)
}

fn disassemble(code: &iced_x86::Instruction, syntax: Syntax) -> String {
    let mut formatter: Box<dyn Formatter> = match syntax {
        Syntax::Att => Box::new(GasFormatter::new()),
        Syntax::Intel => Box::new(IntelFormatter::new()),
    };
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_show_branch_size(false);
    options.set_branch_leading_zeros(false);
    let mut text = String::new();
    formatter.format_all_operands(code, &mut text);
    format!("_ {text}")
}

/// What follows the prefixes and the mnemonic, cut at the commas that are not in parentheses.
fn split_operands(text: &str) -> Vec<&str> {
    const PREFIXES: [&str; 7] = ["rep", "repe", "repz", "repne", "repnz", "lock", "notrack"];
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or_default();
    if PREFIXES.contains(&word) {
        return split_operands(rest);
    }
    let mut depth = 0;
    let is_separator = |character| {
        match character {
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    };
    rest.split(is_separator).map(str::trim).filter(|operand| !operand.is_empty()).collect()
}
