//! Observations on unoptimized code: which slot holds what, the prologue and the epilogue, and the
//! red zone.

use iced_x86::{Mnemonic, OpKind, Register};
use serde::Serialize;

use super::changes::Stage;
use super::{Brief, Point, quoted};
use crate::explain::words::{count, list};
use crate::opt::PassId;
use crate::x86::{FrameItem, FrameItemKind, FunctionCode, Instruction, Region, Syntax};

#[derive(Clone, Debug, Serialize)]
pub struct FrameNotes {
    /// From the highest address down.
    pub slots: Vec<Slot>,
    pub observations: Vec<Point>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Slot {
    /// As an operand.
    pub address: String,
    pub bytes: u32,
    /// A worksheet leaves it out.
    pub holds: Option<String>,
}

impl FrameNotes {
    /// None unless the variables are all in memory.
    pub fn of(stage: &Stage, brief: &Brief) -> Option<FrameNotes> {
        let (build, body) = (stage.specimen.build.as_ref()?, stage.body?);
        let (passes, stack) = (build.records.as_ref()?.passes, body.stack.as_ref()?);
        if passes.contains(PassId::Regalloc) {
            return None;
        }
        let function = &build.assembly.functions[body.index];
        let prologue = || function.instructions().filter(|it| it.region == Region::Prologue);
        let has_frame_pointer = prologue().any(|it| {
            it.code.mnemonic() == Mnemonic::Mov && it.code.op0_register() == Register::RBP
        });
        let sigil = if brief.syntax == Syntax::Att { "%" } else { "" };
        let (base, shift) = match has_frame_pointer {
            true => (Register::RBP, 16),
            false => (Register::RSP, function.frame.depth as i32),
        };
        let base_name = if has_frame_pointer { "rbp" } else { "rsp" };
        let slot = |item: &FrameItem| Slot {
            address: match (brief.syntax, item.offset + shift) {
                (Syntax::Att, offset) => format!("{offset}(%{base_name})"),
                (Syntax::Intel, offset) => format!("[{base_name}{offset:+}]"),
            },
            bytes: item.size,
            holds: (!brief.is_worksheet).then(|| contents(item, sigil)),
        };

        let texts = body.listing.iter().filter(|line| !line.is_label).map(|line| &line.text);
        let code: Vec<_> = function.instructions().zip(texts).collect();
        let first_run_of = |region| {
            let run = code.iter().skip_while(|(it, _)| it.region != region);
            let texts = run.take_while(|(it, _)| it.region == region);
            let quote = |text: &str| quoted(&text.split_whitespace().collect::<Vec<_>>().join(" "));
            texts.map(|(_, text)| quote(text)).collect::<Vec<_>>().join(", ")
        };
        let mut observations = Vec::new();
        let mut observe = |subject, why: String| observations.push(brief.point(subject, why));
        let uses_frame = |it: &&Instruction| {
            [base, Register::RSP].contains(&it.code.memory_base())
                && it.code.mnemonic() != Mnemonic::Lea
        };
        let accesses = function.instructions().filter(uses_frame).count();
        if accesses > 0 {
            observe(
                format!("{accesses} of its {} load or store a slot", count(code.len(), "instruction")),
                "without register allocation, a variable is loaded for each use and stored at each \
                 assignment"
                    .to_owned(),
            );
        }
        let duties = prologue_duties(function, has_frame_pointer, sigil);
        if !duties.is_empty() {
            let subject = format!("The prologue is {}", first_run_of(Region::Prologue));
            observe(subject, format!("it {}", list(&duties)));
        }
        if let epilogue = first_run_of(Region::Epilogue)
            && !epilogue.is_empty()
        {
            let why = if duties.is_empty() {
                "there is no frame to undo"
            } else if has_canary(function) {
                "it checks the canary, gives the caller its frame back, and leaves"
            } else {
                "it gives the caller its frame back, and leaves"
            };
            observe(format!("The epilogue is {epilogue}"), why.to_owned());
        }
        if stack.red_zone_bytes > 0 {
            observe(
                format!("It uses {} below `{sigil}rsp`", count(stack.red_zone_bytes as usize, "byte")),
                "a function that calls no other may use the 128 bytes there, the red zone, without \
                 moving the stack pointer"
                    .to_owned(),
            );
        } else if reserved(function) > 0 && !body.calls.is_empty() {
            observe(
                format!("It moves `{sigil}rsp` and does not use the red zone"),
                format!(
                    "it makes calls, which overwrite what lies below `{sigil}rsp` and need that to be a multiple of 16"
                ),
            );
        } else if reserved(function) > 128 {
            observe(
                format!("It moves `{sigil}rsp` and does not use the red zone"),
                "that has only 128 bytes, and this frame needs more".to_owned(),
            );
        }
        Some(FrameNotes { slots: function.frame.items.iter().map(slot).collect(), observations })
    }
}

fn saved_registers(function: &FunctionCode) -> impl Iterator<Item = &str> {
    let items = function.frame.items.iter().filter(|it| it.kind == FrameItemKind::SavedRegister);
    items.filter_map(|item| item.name.as_deref())
}

fn has_canary(function: &FunctionCode) -> bool {
    function.frame.items.iter().any(|item| item.kind == FrameItemKind::Canary)
}

/// What the prologue takes from the stack pointer, besides its pushes.
fn reserved(function: &FunctionCode) -> usize {
    function.frame.depth as usize - 8 * (1 + saved_registers(function).count())
}

fn prologue_duties(function: &FunctionCode, has_frame_pointer: bool, sigil: &str) -> Vec<String> {
    let saved: Vec<_> = saved_registers(function).map(|it| format!("`{sigil}{it}`")).collect();
    // The parts of a struct have no names.
    const FIRST_ARGUMENTS: [Register; 3] = [Register::RDI, Register::EDI, Register::XMM0];
    let stores_argument = |it: &Instruction| {
        it.region == Region::Prologue
            && it.code.op0_kind() == OpKind::Memory
            && (it.names[0].is_some() || FIRST_ARGUMENTS.contains(&it.code.op1_register()))
    };
    let duties = [
        (!saved.is_empty()).then(|| format!("saves the caller's {}", list(&saved))),
        has_frame_pointer.then(|| format!("points `{sigil}rbp` at the new frame")),
        (reserved(function) > 0).then(|| format!("reserves {} bytes", reserved(function))),
        function
            .instructions()
            .any(stores_argument)
            .then(|| "stores the arguments in their slots".to_owned()),
        has_canary(function).then(|| "plants the canary".to_owned()),
    ];
    duties.into_iter().flatten().collect()
}

fn contents(item: &FrameItem, sigil: &str) -> String {
    match (item.kind, item.name.as_deref()) {
        (FrameItemKind::ReturnAddress, _) => "the return address".to_owned(),
        (FrameItemKind::SavedRegister, Some(name)) => format!("the caller's `{sigil}{name}`"),
        (FrameItemKind::IncomingArgument, Some(name)) => {
            format!("{}, which the caller passed on the stack", quoted(name))
        }
        (FrameItemKind::IncomingArgument, None) => "an argument from the caller".to_owned(),
        (FrameItemKind::RegisterSaveArea, _) => "the argument registers, for `va_arg`".to_owned(),
        (FrameItemKind::OutgoingArguments, _) => "arguments for the calls that it makes".to_owned(),
        (FrameItemKind::Canary, _) => "the stack protector's canary".to_owned(),
        (_, Some(name)) => quoted(name),
        (_, None) => "an intermediate result".to_owned(),
    }
}
