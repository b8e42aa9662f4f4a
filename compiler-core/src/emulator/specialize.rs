//! Picks for each instruction the [`Operation`] of the fast loop that does exactly its work.

use super::code::Code;
use super::float::{Arithmetic, Precision, Rounding};
use super::instruction::{Action, Address, Instruction, Operand, Register, VectorAction};
use super::integer::{Binary, Width};
use super::operation::{Form, Operation, Source};

pub fn specialize(instruction: &Instruction, code: &Code) -> Operation {
    let is_plain = instruction.far_displacement == 0 && instruction.address_width == Width::Qword;
    let special = match instruction.action {
        Action::Jump | Action::JumpIf(_) | Action::Call | Action::Return => {
            return branch(instruction, code).unwrap_or(Operation::Unusual);
        }
        Action::MoveString { .. }
        | Action::CompareString { .. }
        | Action::Loop(_)
        | Action::JumpIfNoCount
        | Action::Trap
        | Action::Unknown => return Operation::Unusual,
        _ if !is_plain => None,
        _ if matches!(instruction.operands[0], Operand::Register(Register::RSP, _)) => {
            stack_pointer_change(instruction)
        }
        Action::Vector(action) => {
            packed(action, instruction).or_else(|| scalar(action, instruction))
        }
        _ => integer(instruction),
    };
    special.unwrap_or(Operation::General)
}

fn source(operand: Operand, width: Width) -> Option<Source> {
    match operand {
        Operand::Register(register, _) => Some(Source { register, immediate: 0 }),
        Operand::Immediate(value) => {
            let immediate = width.sign_extend(value).try_into().ok()?;
            Some(Source { register: Register::ZERO, immediate })
        }
        _ => None,
    }
}

fn branch(instruction: &Instruction, code: &Code) -> Option<Operation> {
    let next = instruction.next as u32;
    Some(match (instruction.action, instruction.operands[0]) {
        (Action::Return, _) => Operation::Return,
        (Action::Jump, Operand::Immediate(target)) => Operation::Jump(code.number_at(target)?),
        (Action::JumpIf(condition), Operand::Immediate(target)) => {
            Operation::JumpIf(condition, code.number_at(target)?)
        }
        (Action::Call, Operand::Immediate(target)) => {
            Operation::Call(code.number_at(target)?, next)
        }
        (Action::Jump, Operand::Register(register, _)) => Operation::JumpToRegister(register),
        (Action::Call, Operand::Register(register, _)) => Operation::CallRegister(register, next),
        _ => return None,
    })
}

/// Whatever may lower `rsp` has to note the stack's depth, as `execute` always does.
fn stack_pointer_change(instruction: &Instruction) -> Option<Operation> {
    let [target, amount, _] = instruction.operands;
    match (instruction.action, target.width(), amount) {
        (Action::Binary(Binary::Subtract), Width::Qword, _) => {
            Some(Operation::GrowStack(source(amount, Width::Qword)?))
        }
        (Action::Binary(Binary::Add), Width::Qword, Operand::Immediate(0..0x8000_0000)) => {
            integer(instruction)
        }
        _ => None,
    }
}

fn integer(instruction: &Instruction) -> Option<Operation> {
    use Width::{Byte, Dword, Qword, Word};
    let [target, from, third] = instruction.operands;
    let value = source(from, target.width());
    Some(match (instruction.action, target, from) {
        (Action::Nothing, ..) => Operation::Nothing,
        (Action::Leave, ..) => Operation::Leave,
        (Action::SpreadSign(Dword), ..) => Operation::SpreadSign32,
        (Action::SpreadSign(Qword), ..) => Operation::SpreadSign64,
        (Action::Push, ..) => Operation::Push(source(target, Qword)?),
        (
            Action::MultiplyByConstant,
            Operand::Register(target, width),
            Operand::Memory(from, _),
        ) => Operation::MultiplyLoad(target, from, source(third, width)?, width),
        (Action::Divide(sign), Operand::Memory(by, Dword), _) => Operation::DivideLoad32(by, sign),
        (Action::Divide(sign), Operand::Memory(by, Qword), _) => Operation::DivideLoad64(by, sign),
        (action, Operand::Memory(address, width), _) => to_memory(action, address, width, value?)?,
        (
            action,
            Operand::Register(target, width @ (Dword | Qword)),
            Operand::Memory(address, size),
        ) => from_memory(action, target, width, address, size)?,
        (action, Operand::Register(target, width), _) => match (action, width, from) {
            (Action::SetIf(condition), ..) => Operation::SetIf(target, condition),
            (Action::Binary(operation), ..) => binary(operation, target, width, value?),
            (Action::Compare(Binary::Subtract), Byte, _) => Operation::Compare8(target, value?),
            (Action::Compare(Binary::Subtract), Dword, _) => Operation::Compare32(target, value?),
            (Action::Compare(Binary::Subtract), Qword, _) => Operation::Compare64(target, value?),
            (Action::Compare(Binary::And), Byte, _) => Operation::Test8(target, value?),
            (Action::Compare(Binary::And), Dword, _) => Operation::Test32(target, value?),
            (Action::Compare(Binary::And), Qword, _) => Operation::Test64(target, value?),
            (_, Byte | Word, _) => return None,
            (Action::Move, _, Operand::Immediate(constant)) => {
                Operation::MoveConstant(target, width.truncate(constant))
            }
            (Action::Move, _, Operand::Register(from, size @ (Byte | Word))) => {
                Operation::ZeroExtend(target, from, size)
            }
            (Action::Move, Dword, _) => Operation::Move32(target, value?.register),
            (Action::Move, Qword, _) => Operation::Move64(target, value?.register),
            (Action::MoveSignExtended, Qword, Operand::Register(from, Dword)) => {
                Operation::SignExtend32(target, from)
            }
            (Action::MoveSignExtended, _, Operand::Register(from, size)) => {
                Operation::SignExtend(target, from, size, width)
            }
            (Action::MoveIf(condition), _, Operand::Register(from, _)) => {
                Operation::MoveIf(target, from, condition, width)
            }
            (Action::MultiplyByConstant, Dword, Operand::Register(from, _)) => {
                Operation::Multiply32(target, from, source(third, width)?)
            }
            (Action::MultiplyByConstant, Qword, Operand::Register(from, _)) => {
                Operation::Multiply64(target, from, source(third, width)?)
            }
            (Action::Unary(operation), Dword, _) => Operation::Unary32(target, operation),
            (Action::Unary(operation), Qword, _) => Operation::Unary64(target, operation),
            (Action::MultiplyWide(sign), Qword, _) => Operation::MultiplyWide64(target, sign),
            (Action::Divide(sign), Dword, _) => Operation::Divide32(target, sign),
            (Action::Divide(sign), Qword, _) => Operation::Divide64(target, sign),
            (Action::Pop, ..) => Operation::Pop(target),
            _ => return None,
        },
        _ => return None,
    })
}

fn binary(operation: Binary, target: Register, width: Width, value: Source) -> Operation {
    use Width::{Dword, Qword};
    let kind = match (operation, width) {
        (Binary::Add, Dword) => Operation::Add32,
        (Binary::Add, Qword) => Operation::Add64,
        (Binary::Subtract, Dword) => Operation::Subtract32,
        (Binary::Subtract, Qword) => Operation::Subtract64,
        (Binary::And, Dword) => Operation::And32,
        (Binary::And, Qword) => Operation::And64,
        (Binary::Or, Dword) => Operation::Or32,
        (Binary::Or, Qword) => Operation::Or64,
        (Binary::Xor, Dword) => Operation::Xor32,
        (Binary::Xor, Qword) => Operation::Xor64,
        (Binary::ShiftLeft, Dword) => Operation::ShiftLeft32,
        (Binary::ShiftLeft, Qword) => Operation::ShiftLeft64,
        (Binary::ShiftRight, Dword) => Operation::ShiftRight32,
        (Binary::ShiftRight, Qword) => Operation::ShiftRight64,
        (Binary::ShiftRightSigned, Dword) => Operation::ShiftRightSigned32,
        (Binary::ShiftRightSigned, Qword) => Operation::ShiftRightSigned64,
        (Binary::RotateLeft, Dword) => Operation::RotateLeft32,
        (Binary::Multiply, Dword) => return Operation::Multiply32(target, target, value),
        (Binary::Multiply, Qword) => return Operation::Multiply64(target, target, value),
        _ => return Operation::Binary(target, value, operation, width),
    };
    kind(target, value)
}

fn from_memory(
    action: Action,
    target: Register,
    width: Width,
    address: Address,
    size: Width,
) -> Option<Operation> {
    use Width::{Byte, Dword, Qword, Word};
    let Address { base, index, displacement, .. } = address;
    Some(match (action, size) {
        (Action::LoadAddress, _) if width == Dword => Operation::LoadAddress32(target, address),
        (Action::LoadAddress, _) => Operation::LoadAddress64(target, address),
        (Action::Move, Byte) => Operation::Load8(target, address),
        (Action::Move, Word) => Operation::Load16(target, address),
        (Action::Move, Dword) if index == Register::ZERO => {
            Operation::LoadNear32(target, base, displacement)
        }
        (Action::Move, Qword) if index == Register::ZERO => {
            Operation::LoadNear64(target, base, displacement)
        }
        (Action::Move, Dword) => Operation::Load32(target, address),
        (Action::Move, Qword) => Operation::Load64(target, address),
        (Action::MoveSignExtended, Byte) => Operation::LoadSigned8(target, address, width),
        (Action::MoveSignExtended, Word) => Operation::LoadSigned16(target, address, width),
        (Action::MoveSignExtended, _) if width == Qword => Operation::LoadSigned32(target, address),
        (Action::Binary(Binary::Add), Dword) => Operation::AddLoad32(target, address),
        (Action::Binary(Binary::Add), Qword) => Operation::AddLoad64(target, address),
        (Action::Binary(operation), Dword) => Operation::BinaryLoad32(target, address, operation),
        (Action::Binary(operation), Qword) => Operation::BinaryLoad64(target, address, operation),
        (Action::Compare(Binary::Subtract), Dword) => Operation::CompareLoad32(target, address),
        (Action::Compare(Binary::Subtract), Qword) => Operation::CompareLoad64(target, address),
        _ => return None,
    })
}

fn to_memory(action: Action, address: Address, width: Width, value: Source) -> Option<Operation> {
    use Width::{Byte, Dword, Qword, Word};
    let Address { base, index, displacement, .. } = address;
    let is_near = index == Register::ZERO && value.immediate == 0;
    Some(match (action, width) {
        (Action::Move, Dword) if is_near => {
            Operation::StoreNear32(base, value.register, displacement)
        }
        (Action::Move, Qword) if is_near => {
            Operation::StoreNear64(base, value.register, displacement)
        }
        (Action::Move, Byte) => Operation::Store8(address, value),
        (Action::Move, Word) => Operation::Store16(address, value),
        (Action::Move, Dword) => Operation::Store32(address, value),
        (Action::Move, Qword) => Operation::Store64(address, value),
        (Action::Binary(Binary::Add), Dword) => Operation::AddMemory32(address, value),
        (Action::Binary(Binary::Add), Qword) => Operation::AddMemory64(address, value),
        (Action::Binary(operation), Dword) => Operation::BinaryMemory32(address, value, operation),
        (Action::Binary(operation), Qword) => Operation::BinaryMemory64(address, value, operation),
        (Action::Compare(Binary::Subtract), Byte) => Operation::CompareMemory8(address, value),
        (Action::Compare(Binary::Subtract), Dword) => Operation::CompareMemory32(address, value),
        (Action::Compare(Binary::Subtract), Qword) => Operation::CompareMemory64(address, value),
        (Action::Compare(operation), _) => {
            Operation::CompareMemory(address, value, operation, width)
        }
        _ => return None,
    })
}

/// The operations that have a VEX form.
fn packed(action: VectorAction, instruction: &Instruction) -> Option<Operation> {
    use Operand::{Vector, VectorMemory, WideMemory, WideVector};
    let [target, left, right] = instruction.operands;
    let (form, size) = match right {
        WideVector(_) | WideMemory(_) => (Form::Vex256, 32),
        _ => (if instruction.is_vex { Form::Vex128 } else { Form::Legacy }, 16),
    };
    let alignment = if instruction.needs_alignment { size } else { 1 };
    let register = |operand| match operand {
        Vector(register) | WideVector(register) => Some(register),
        _ => None,
    };
    let is_plain = form == Form::Legacy && alignment == 1;
    Some(match (action, target, right) {
        (VectorAction::MoveVector, VectorMemory(address), Vector(from)) if is_plain => {
            Operation::StoreUnaligned(address, from)
        }
        (VectorAction::MoveVector, Vector(to), VectorMemory(address)) if is_plain => {
            Operation::LoadUnaligned(to, address)
        }
        (VectorAction::Halves(combine), Vector(to), Vector(from)) if form == Form::Legacy => {
            Operation::PackedLegacy(to, from, instruction.immediate, combine)
        }
        (VectorAction::MoveVector, VectorMemory(address) | WideMemory(address), _) => {
            Operation::StoreVector(address, register(right)?, form, alignment)
        }
        (VectorAction::MoveVector, _, VectorMemory(address) | WideMemory(address)) => {
            Operation::LoadVector(register(target)?, address, form, alignment)
        }
        (VectorAction::MoveVector, ..) if form == Form::Legacy => {
            Operation::MoveVector(register(target)?, register(right)?)
        }
        (VectorAction::Halves(_), _, VectorMemory(address) | WideMemory(address)) => {
            Operation::PackedLoad([register(target)?, register(left)?], address, form, alignment)
        }
        (VectorAction::Halves(combine), ..) => {
            let registers = [register(target)?, register(left)?, register(right)?];
            Operation::Packed(registers, form, instruction.immediate, combine)
        }
        _ => return None,
    })
}

fn scalar(action: VectorAction, instruction: &Instruction) -> Option<Operation> {
    use Operand::{Memory, Vector};
    use Precision::{Double, Single};
    let [target, _, from] = instruction.operands;
    Some(match (action, target, from) {
        _ if instruction.is_vex => return None,
        (action, Vector(target), Vector(from)) => match action {
            VectorAction::MoveScalar(Double) => Operation::MoveDouble(target, from),

            VectorAction::Scalar(Arithmetic::Add, Double) => Operation::AddDouble(target, from),
            VectorAction::Scalar(Arithmetic::Subtract, Double) => {
                Operation::SubtractDouble(target, from)
            }
            VectorAction::Scalar(Arithmetic::Multiply, Double) => {
                Operation::MultiplyDouble(target, from)
            }
            VectorAction::Scalar(operation, Double) => Operation::Double(target, from, operation),
            VectorAction::Scalar(operation, Single) => Operation::Float(target, from, operation),
            VectorAction::CompareScalar(precision) => {
                Operation::CompareScalar(target, from, precision)
            }
            _ => return None,
        },
        (action, Vector(target), Memory(address, width)) => match (action, width) {
            (VectorAction::MoveScalar(_) | VectorAction::MoveLow(_), Width::Dword) => {
                Operation::LoadFloat(target, address)
            }
            (VectorAction::MoveScalar(_) | VectorAction::MoveLow(_), _) => {
                Operation::LoadDouble(target, address)
            }
            (VectorAction::Scalar(operation, Double), _) => {
                Operation::DoubleLoad(target, address, operation)
            }
            (VectorAction::Scalar(operation, Single), _) => {
                Operation::FloatLoad(target, address, operation)
            }
            _ => return None,
        },
        (
            VectorAction::MoveScalar(_) | VectorAction::MoveLow(_),
            Memory(address, width),
            Vector(from),
        ) => match width {
            Width::Dword => Operation::StoreFloat(address, from),
            _ => Operation::StoreDouble(address, from),
        },

        (VectorAction::MoveLow(_), Vector(target), Operand::Register(from, width)) => {
            Operation::MoveToVector(target, from, width)
        }
        (VectorAction::MoveLow(_), Operand::Register(target, width), Vector(from)) => {
            Operation::MoveFromVector(target, from, width)
        }
        (
            VectorAction::IntegerToFloat(precision),
            Vector(target),
            Operand::Register(from, width),
        ) => Operation::IntegerToFloat(target, from, width, precision),
        (
            VectorAction::FloatToInteger(precision, Rounding::TowardsZero),
            Operand::Register(target, width),
            Vector(from),
        ) => Operation::TruncateFloat(target, from, width, precision),
        _ => return None,
    })
}
