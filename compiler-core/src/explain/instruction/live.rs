//! The next instruction of a run, worked out. The right side of each formula is filled from the
//! machine as it stands. Results are never computed here: the instruction is executed, they are
//! read from the machine, and the step is taken back.

use iced_x86::{Mnemonic, OpKind, Register, RflagsBits};
use serde::Serialize;

use super::control::Condition;
use super::meaning::{self, Meaning, Number, Reading};
use super::subject::{Blank, Subject, Written, is_high_byte};
use crate::emulator::{Machine, Registers, StatusFlags};
use crate::explain::flags::flags_among;
use crate::runtime::Status;
use crate::runtime::library::THREAD_BLOCK;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct WorkedOut {
    pub summary: String,
    pub steps: Vec<String>,
    /// Whether its condition holds, if it has one.
    pub taken: Option<bool>,
}

/// None unless the program is about to execute an instruction of its own that we know.
pub fn work_out(machine: &mut Machine, written: &Written) -> Option<WorkedOut> {
    let registers = machine.registers();
    if *machine.status() != Status::Running || !machine.image().code().contains(&registers.rip) {
        return None;
    }
    let subject =
        Subject::new(written, machine.memory().mapped_from(registers.rip)?, registers.rip);
    let meaning = meaning::of(&subject)?;
    let before = State::new(machine, &subject, None);
    let address = before.address;
    let mut steps: Vec<String> = before.address_step().into_iter().collect();
    let verdict = Condition::of(&subject).map(|condition| before.verdict(&condition));
    let taken = verdict.as_ref().map(|&(holds, _)| holds);
    steps.extend(verdict.map(|(_, words)| words));
    let effects: Vec<_> =
        meaning.effects().filter_map(|it| before.effect(it, &meaning, taken)).collect();
    let results = machine.peek(|after| {
        State::new(after, &subject, Some(address)).results(&effects, &meaning, &registers)
    });
    steps.extend(results.unwrap_or_default());
    Some(WorkedOut { summary: subject.sentence(&meaning.summary), steps, taken })
}

/// The machine before the instruction, or after it.
struct State<'a> {
    machine: &'a Machine,
    registers: Registers,
    subject: &'a Subject<'a>,
    /// Of the memory operand.
    address: u64,
}

/// What is assigned to, and the right side with its values.
type Effect = (Blank, String);

impl<'a> State<'a> {
    fn new(machine: &'a Machine, subject: &'a Subject, address: Option<u64>) -> State<'a> {
        let mut state = State { machine, registers: machine.registers(), subject, address: 0 };
        let value = |register: Register, _, _| match register {
            Register::FS => Some(THREAD_BLOCK),
            _ => Some(wide_number(&state.register(register)) as u64),
        };
        let operand = subject.code.op_kinds().position(|kind| kind == OpKind::Memory);
        let computed = operand.and_then(|it| subject.code.virtual_address(it as u32, 0, value));
        state.address = address.or(computed).unwrap_or_default();
        state
    }

    fn address_step(&self) -> Option<String> {
        let code = &self.subject.code;
        let operand = code.op_kinds().position(|kind| kind == OpKind::Memory)?;
        if matches!(code.mnemonic(), Mnemonic::Lea | Mnemonic::Nop) {
            return None;
        }
        let sum = self.subject.address().filter(|sum| sum.contains(' ') && sum.contains('$'));
        let sum = sum.map(|sum| self.filled(&sum, Reading::Whole(Number::Signed)) + " = ");
        let text = self.subject.text(Blank::Operand(operand as u32));
        Some(format!("`{text}` is at {}{:#x}", sum.unwrap_or_default(), self.address))
    }

    fn verdict(&self, condition: &Condition) -> (bool, String) {
        let holds = (condition.holds)(self.registers.flags);
        let outcome = match (self.subject.code.is_jcc_short_or_near(), holds) {
            (true, true) => "Taken",
            (true, false) => "Not taken",
            (false, true) => "The condition holds",
            (false, false) => "The condition does not hold",
        };
        let flags = flag_values(self.registers.flags, self.subject.code.rflags_read());
        let (Some((relation, number)), Some((left, right, size))) =
            (condition.relation, self.machine.compared())
        else {
            return (holds, format!("{outcome}: it needs {}, and finds {flags}.", condition.test));
        };
        let (number, kind) = match number {
            Number::Signed => (number, " as signed numbers"),
            Number::Unsigned => (number, " as unsigned numbers"),
            _ => (Number::Signed, ""),
        };
        let [left, right] = [left, right].map(|it| self.number(&it.to_le_bytes()[..size], number));
        let claim = format!("{left} {relation} {right} is {holds}{kind}");
        (
            holds,
            format!(
                "{outcome}: the flags are those of comparing {left} with {right} ({flags}), and {claim}."
            ),
        )
    }

    fn effect(&self, formula: &str, meaning: &Meaning, taken: Option<bool>) -> Option<Effect> {
        let (target, value) = formula.split_once(" ← ")?;
        // The verdict has said all there is to say about a condition.
        let value = if taken.is_some() { "" } else { value };
        Some((
            self.subject.parse(target.strip_prefix('$')?)?,
            self.filled(value, meaning.readings.0),
        ))
    }

    fn results(&self, effects: &[Effect], meaning: &Meaning, before: &Registers) -> Vec<String> {
        let (subject, code) = (self.subject, &self.subject.code);
        match self.machine.status() {
            Status::Faulted(fault) => {
                let attempts = effects.iter().filter(|(_, value)| !value.contains(UNREADABLE));
                let mut steps: Vec<_> =
                    attempts.take(1).map(|it| self.assignment(it, None)).collect();
                steps.push(format!("It faults: {fault}."));
                return steps;
            }
            Status::Exited(_) => return vec!["That ends the run.".to_owned()],
            _ => {}
        }
        let results = effects.iter().map(|effect| match effect.0 {
            Blank::Flags => self.assignment(effect, None),
            target => self.assignment(effect, Some(self.value(target, meaning.readings.1))),
        });
        let mut steps: Vec<String> = results.collect();
        if code.is_string_instruction() {
            let changed = [Register::RSI, Register::RDI, Register::RCX].into_iter();
            let changed = changed
                .filter(|it| before.general[it.number()] != self.registers.general[it.number()]);
            steps.extend(changed.map(|it| {
                let value = self.value(Blank::Register(it), meaning.readings.1);
                format!("`{}` ← {value}", subject.register(it))
            }));
        }
        let defined = code.rflags_modified() & !code.rflags_undefined();
        let wraps = matches!(
            code.mnemonic(),
            Mnemonic::Add
                | Mnemonic::Sub
                | Mnemonic::Inc
                | Mnemonic::Dec
                | Mnemonic::Neg
                | Mnemonic::Adc
                | Mnemonic::Sbb
        ) || code.mnemonic() == Mnemonic::Imul && code.op_count() > 1;
        if wraps && self.registers.flags.overflow {
            let bits = subject.size(0) * 8;
            steps.push(format!("As a signed number the true result does not fit in {bits} bits."));
        }
        // Parity matters only after floating point, and the adjust flag never does.
        let is_float = matches!(meaning.readings.0, Reading::Low(..));
        let hidden = RflagsBits::AF | if is_float { 0 } else { RflagsBits::PF };
        let flags = flag_values(self.registers.flags, defined & !hidden);
        steps.extend((!flags.is_empty()).then_some(flags));
        steps
    }

    fn assignment(&self, (target, value): &Effect, result: Option<String>) -> String {
        let target = self.subject.text(*target);
        match result {
            Some(result) if value.is_empty() || *value == result => {
                format!("`{target}` ← {result}")
            }
            Some(result) if value == "0" => format!("`{target}` ← {result}"),
            Some(result) => format!("`{target}` ← {value} = {result}"),
            None => format!("`{target}` ← {value}"),
        }
    }

    fn filled(&self, template: &str, reading: Reading) -> String {
        self.subject.fill(template, &mut |blank| self.value(blank, reading))
    }

    fn value(&self, blank: Blank, reading: Reading) -> String {
        let Some(bytes) = self.bytes(blank) else { return UNREADABLE.to_owned() };
        let is_constant = matches!(blank, Blank::Operand(index) if self.subject.code.try_immediate(index).is_ok());
        match reading {
            Reading::Whole(number) => self.number(&bytes, number),
            _ if is_constant => self.number(&bytes, Number::Unsigned),
            Reading::Low(number, size) => self.number(&bytes[..size.min(bytes.len())], number),
            Reading::Lanes(number, size) => {
                let lanes: Vec<_> = bytes.chunks(size).map(|it| self.number(it, number)).collect();
                format!("[{}]", lanes.join(", "))
            }
        }
    }

    fn bytes(&self, blank: Blank) -> Option<Vec<u8>> {
        let code = &self.subject.code;
        let word = |value: u64| value.to_le_bytes().to_vec();
        let memory = |address, size: usize| {
            self.machine.memory().read(address, size as u64).ok().map(<[u8]>::to_vec)
        };
        Some(match blank {
            Blank::Operand(index) => match code.op_kind(index) {
                OpKind::Register => self.register(code.op_register(index)),
                OpKind::NearBranch64 => word(code.near_branch64()),
                OpKind::Memory => memory(self.address, self.subject.size(index))?,
                _ => word(code.try_immediate(index).ok()?)[..self.subject.size(index)].to_vec(),
            },
            Blank::Register(register) => self.register(register),
            Blank::Pair { high, low } => [self.register(low), self.register(high)].concat(),
            Blank::Pointee(pointer) => memory(self.registers.general[pointer.number()], 8)?,
            Blank::Address => word(self.address),
            Blank::Next => word(code.next_ip()),
            Blank::Flags | Blank::Carry => vec![self.registers.flags.carry.into()],
        })
    }

    fn register(&self, register: Register) -> Vec<u8> {
        let Registers { general, vector, vector_upper, rip, .. } = &self.registers;
        let number = register.full_register().number();
        let whole = match register {
            Register::RIP => rip.to_le_bytes().to_vec(),
            _ if register.is_gpr() => general[number].to_le_bytes().to_vec(),
            _ if register.is_vector_register() => {
                [vector[number].to_le_bytes(), vector_upper[number].to_le_bytes()].concat()
            }
            _ => return Vec::new(),
        };
        whole[usize::from(is_high_byte(register))..][..register.size()].to_vec()
    }

    /// Addresses are in hex, however the instruction reads them.
    fn number(&self, bytes: &[u8], number: Number) -> String {
        let (bits, unused) = (wide_number(bytes), 128 - 8 * bytes.len().clamp(1, 16));
        let image = self.machine.image();
        let is_address = bytes.len() == 8
            && (self.machine.memory().mapped_from(bits as u64).is_some()
                || image.library_function_at(bits as u64).is_some()
                || bits as u64 == crate::runtime::layout::MAIN_RETURN);
        match (number, bytes.len()) {
            (Number::Float, 4) => format!("{:?}", f32::from_bits(bits as u32)),
            (Number::Float, _) => format!("{:?}", f64::from_bits(bits as u64)),
            _ if is_address || number == Number::Bits && bits > 9 => format!("{bits:#x}"),
            (Number::Signed, _) => ((bits << unused) as i128 >> unused).to_string(),
            _ => bits.to_string(),
        }
    }
}

const UNREADABLE: &str = "?";

/// Of 16 bytes at most, the lowest first.
fn wide_number(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte))
}

fn flag_values(flags: StatusFlags, which: u32) -> String {
    let values =
        flags_among(which).map(|it| format!("{} = {}", it.name, u8::from((it.is_set)(flags))));
    values.collect::<Vec<_>>().join(", ")
}
