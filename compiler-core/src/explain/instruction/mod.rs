//! Lines of assembly that explain themselves.
//!
//! An instruction is decoded from its bytes, and its [`meaning`] is looked up: a sentence and a
//! formula, with blanks for the operands. Filled with the operands as written, they give an
//! [`Explanation`]. Filled with the values in a stopped machine, they give a [`WorkedOut`]. All
//! text here marks code with backticks.

mod control;
mod directive;
mod encoding;
mod integer;
mod live;
mod meaning;
mod other_targets;
mod subject;
#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests;
mod vector;

use iced_x86::{InstructionInfoFactory, OpAccess, OpKind};
use serde::Serialize;

pub use encoding::Field;
pub use live::{WorkedOut, work_out};
pub use subject::Written;

use super::flags::flags_among;
use super::words::{count, list};
use crate::abi::object::{Object, SectionKind};
use subject::{Hole, Subject};

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Explanation {
    /// What the mnemonic or the directive stands for.
    pub title: String,
    /// It names the operands in the order in which they are written.
    pub summary: String,
    /// Such as `%eax ← %eax + %esi`.
    pub effects: Vec<String>,
    /// In the order in which they are written.
    pub operands: Vec<Operand>,
    /// Idioms, flags, relocations and whatever else a reader may trip on.
    pub notes: Vec<String>,
    /// The bytes, from first to last.
    pub encoding: Vec<Field>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export, rename = "ExplainedOperand"))]
pub struct Operand {
    pub text: String,
    /// Whether it is read or written.
    pub role: &'static str,
    pub meaning: String,
}

impl Explanation {
    /// Of the instruction at `offset` in the text section. None if it is not one that we know.
    pub fn of_instruction(written: &Written, object: &Object, offset: u32) -> Option<Explanation> {
        let section = &object[SectionKind::Text];
        let mut subject = Subject::new(written, section.bytes.get(offset as usize..)?, 0);
        subject.hole = section.relocations.iter().find_map(|relocation| {
            let within = relocation.offset.checked_sub(offset.into())?;
            (within < subject.code.len() as u64).then(|| Hole {
                offset: within as usize,
                kind: relocation.kind,
                symbol: object.symbols[relocation.symbol].name.clone(),
                addend: relocation.addend,
            })
        });
        let meaning = meaning::of(&subject)?;
        let mut notes: Vec<String> = meaning.notes.iter().map(|it| subject.prose(it)).collect();
        notes.extend(flags_note(&subject));
        notes.extend(subject.hole.as_ref().map(directive::relocation));
        Some(Explanation {
            title: meaning.title.to_owned(),
            summary: subject.sentence(&meaning.summary),
            effects: meaning.effects().map(|effect| subject.formula(effect)).collect(),
            operands: subject.order().map(|index| operand(&subject, index)).collect(),
            notes,
            encoding: encoding::fields(&subject),
        })
    }

    fn plain(title: &str, summary: impl Into<String>) -> Explanation {
        Explanation { title: title.to_owned(), summary: summary.into(), ..Explanation::default() }
    }
}

fn operand(subject: &Subject, index: u32) -> Operand {
    let code = &subject.code;
    let role = match InstructionInfoFactory::new().info(code).op_access(index) {
        _ if code.op_kind(index) == OpKind::NearBranch64 => "target",
        OpAccess::Read | OpAccess::CondRead => "read",
        OpAccess::Write => "written",
        OpAccess::CondWrite => "may be written",
        OpAccess::ReadWrite => "read and written",
        OpAccess::ReadCondWrite => "read, may be written",
        OpAccess::None | OpAccess::NoMemAccess => "not read",
    };
    let size = code.memory_size().size();
    let memory = || format!("{} of memory", count(size, "byte"));
    let meaning = match code.op_kind(index) {
        OpKind::Register => register_meaning(subject, code.op_register(index)),
        OpKind::NearBranch64 => "a place in the code".to_owned(),
        OpKind::Memory => match subject.address() {
            None if size == 0 => "an address, counted from the next instruction".to_owned(),
            None => format!("{}, at a fixed distance from the next instruction", memory()),
            Some(address) if size == 0 => format!("the sum `{}`", subject.formula(&address)),
            Some(address) => format!("{} at `{}`", memory(), subject.formula(&address)),
        },
        _ if code.try_immediate(index).is_ok() => "a constant".to_owned(),
        _ => memory(),
    };
    Operand { text: subject.operands[index as usize].clone(), role, meaning }
}

fn register_meaning(subject: &Subject, register: iced_x86::Register) -> String {
    let (bits, whole) = (register.size() * 8, register.full_register());
    match register {
        _ if !register.is_gpr() => format!("a {bits}-bit vector register"),
        _ if register == whole => "a 64-bit register".to_owned(),
        _ if subject::is_high_byte(register) => {
            format!("bits 8 to 15 of `{}`", subject.register(whole))
        }
        _ => format!("the low {bits} bits of `{}`", subject.register(whole)),
    }
}

fn flags_note(subject: &Subject) -> Option<String> {
    let code = &subject.code;
    let changes = [
        ("sets", code.rflags_written(), " by the result"),
        ("sets", code.rflags_set(), " to 1"),
        ("clears", code.rflags_cleared(), ""),
        ("leaves", code.rflags_undefined(), " undefined"),
    ];
    let clauses = changes.into_iter().filter_map(|(verb, bits, how)| {
        let names: Vec<_> = flags_among(bits).map(|flag| flag.name).collect();
        (!names.is_empty()).then(|| format!("{verb} {}{how}", list(&names)))
    });
    let clauses: Vec<String> = clauses.collect();
    match clauses[..] {
        [] if code.flow_control() != iced_x86::FlowControl::Next => None,
        [] => Some("The status flags do not change.".to_owned()),
        _ => Some(format!("Flags: it {}.", clauses.join("; "))),
    }
}
