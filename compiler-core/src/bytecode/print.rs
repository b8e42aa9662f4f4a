//! Stack code as text. As in the IR, a type is left out where it is `i64`.

use super::code::{Operation, Procedure, Unit};
use crate::ir::{BinaryOp, Condition, Listing, Symbols, Type, constant_text, displacement};

pub fn listing(unit: &Unit) -> Listing {
    let mut listing = Listing::default();
    unit.data.iter().for_each(|data| listing.line(data.text(&unit.symbols), None));
    for procedure in &unit.procedures {
        listing.start_section(Some(&procedure.name));
        write_header(&mut listing, procedure, &unit.symbols);
        let mut targets = procedure.targets().into_iter().peekable();
        for (position, instruction) in (0..).zip(&procedure.code) {
            while let Some(label) = targets.next_if(|label| label.position == position) {
                listing.line(format_args!("{}:", label.name), None);
            }
            let text = text(instruction.operation, procedure, &unit.symbols);
            listing.line(format_args!("    {text}"), Some(instruction.origin));
        }
    }
    listing
}

fn write_header(listing: &mut Listing, procedure: &Procedure, symbols: &Symbols) {
    let mut parameters: Vec<&str> = procedure.locals.values().map(String::as_str).collect();
    let locals = parameters.split_off(procedure.signature.parameters.len());
    parameters.extend(procedure.signature.variadic_from.map(|_| "..."));
    let header = format!("function {}({})", symbols[procedure.symbol].name, parameters.join(", "));
    listing.line(header, Some(procedure.span.into()));
    if !locals.is_empty() {
        listing.line(format_args!("    locals {}", locals.join(", ")), None);
    }
    for slot in procedure.slots.values() {
        listing.line(format_args!("    slot {}, size {}", slot.name, slot.size), None);
    }
}

pub(super) fn text(operation: Operation, procedure: &Procedure, symbols: &Symbols) -> String {
    let name_of = |label| &procedure.labels[label].name;
    match operation {
        Operation::Push(ty, bits) if ty.is_float() => {
            format!("{} {}", typed("push", ty), constant_text(ty, bits))
        }
        Operation::Push(_, bits) => format!("push {bits}"),
        Operation::GlobalAddress(symbol, offset) => {
            format!("push @{}{}", symbols[symbol].name, displacement(offset.into()))
        }
        Operation::SlotAddress(slot, offset) => {
            format!("push &{}{}", procedure.slots[slot].name, displacement(offset.into()))
        }
        Operation::Load(local) => format!("load {}", procedure.locals[local]),
        Operation::Store(local) => format!("store {}", procedure.locals[local]),
        Operation::Pop => "pop".to_owned(),
        Operation::Unary(op, ty) => typed(op.text(), ty),
        Operation::Binary(op, ty) => typed(arithmetic_name(op), ty),
        Operation::Compare(condition, ty) => typed(comparison_name(condition), ty),
        Operation::Convert(conversion, from, to) => {
            format!("{}.{}.{}", conversion.text(), from.name(), to.name())
        }
        Operation::Select => "select".to_owned(),
        Operation::Read(ty) => typed("read", ty),
        Operation::Write(ty) => typed("write", ty),
        Operation::CopyMemory => "copy.memory".to_owned(),
        Operation::ZeroMemory => "zero.memory".to_owned(),
        Operation::Allocate => "allocate".to_owned(),
        Operation::SaveStack => "save.stack".to_owned(),
        Operation::RestoreStack => "restore.stack".to_owned(),
        Operation::StartVarargs => "start.varargs".to_owned(),
        Operation::Call(symbol, signature) => {
            let count = procedure.signatures[signature].parameters.len();
            match symbol {
                Some(symbol) => format!("call {}, {count}", symbols[symbol].name),
                None => format!("call.indirect {count}"),
            }
        }
        Operation::Jump(label) => format!("jump {}", name_of(label)),
        Operation::JumpIf(true, label) => format!("jump.true {}", name_of(label)),
        Operation::JumpIf(false, label) => format!("jump.false {}", name_of(label)),
        Operation::Switch(switch) => {
            let (table, labels) = &procedure.switches[switch];
            let case = |&(value, index): &(i64, u32)| {
                format!("{value}: {}", name_of(labels[index as usize]))
            };
            let cases: Vec<String> = table.cases.iter().map(case).collect();
            format!("switch ({}) else {}", cases.join(", "), name_of(labels[0]))
        }
        Operation::Return => "return".to_owned(),
        Operation::Trap => "trap".to_owned(),
    }
}

fn typed(name: &str, ty: Type) -> String {
    if matches!(ty, Type::I64 | Type::Ptr) {
        name.to_owned()
    } else {
        format!("{name}.{}", ty.name())
    }
}

fn arithmetic_name(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add | BinaryOp::PtrAdd | BinaryOp::FAdd => "add",
        BinaryOp::Sub | BinaryOp::FSub => "sub",
        BinaryOp::Mul | BinaryOp::FMul => "mul",
        BinaryOp::Div | BinaryOp::FDiv => "div",
        BinaryOp::Rem => "rem",
        BinaryOp::UDiv => "udiv",
        BinaryOp::URem => "urem",
        BinaryOp::And => "and",
        BinaryOp::Or => "or",
        BinaryOp::Xor => "xor",
        BinaryOp::Shl => "shl",
        BinaryOp::Shr => "shr",
        BinaryOp::UShr => "ushr",
        BinaryOp::RotateLeft => "rotl",
        BinaryOp::MulHigh => "mulh",
        BinaryOp::UMulHigh => "umulh",
    }
}

fn comparison_name(condition: Condition) -> &'static str {
    match condition {
        Condition::Eq | Condition::FEq => "eq",
        Condition::Ne | Condition::FNe => "ne",
        Condition::Lt | Condition::FLt => "lt",
        Condition::Le | Condition::FLe => "le",
        Condition::Gt | Condition::FGt => "gt",
        Condition::Ge | Condition::FGe => "ge",
        Condition::ULt => "ult",
        Condition::ULe => "ule",
        Condition::UGt => "ugt",
        Condition::UGe => "uge",
    }
}
