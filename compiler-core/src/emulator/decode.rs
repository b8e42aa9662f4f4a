//! From bytes to [`Instruction`]s, by way of iced-x86.
//!
//! [`action`] is the list of supported instructions. The test against the real processor tries
//! every encoding that it accepts.

use iced_x86::{
    Code, Decoder, DecoderOptions, EncodingKind, Formatter, GasFormatter, Mnemonic, OpKind,
};

use super::decode_vector::{immediate, needs_alignment, vector_action};
use super::flags::Condition;
use super::instruction::{Action, Address, Instruction, Operand, Register, VectorRegister};
use super::integer::{self, Binary, Signedness, Unary, Width};
use crate::runtime::layout::PAGE_SIZE;
use crate::runtime::library::THREAD_BLOCK;

/// iced-x86's reading of the instruction at the start of `bytes`.
pub fn read_instruction(bytes: &[u8], address: u64) -> iced_x86::Instruction {
    Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode()
}

/// The instruction at the start of `bytes` in AT&T syntax, for a message.
pub fn describe(bytes: &[u8], address: u64) -> String {
    let mut text = String::new();
    GasFormatter::new().format(&read_instruction(bytes, address), &mut text);
    text
}

pub fn translate(raw: &iced_x86::Instruction) -> Instruction {
    let unknown = Instruction {
        address: raw.ip(),
        next: raw.next_ip(),
        action: Action::Unknown,
        operands: [Operand::None; 3],
        far_displacement: 0,
        address_width: Width::Qword,
        immediate: 0,
        is_vex: false,
        needs_alignment: false,
    };
    let with_operands = |action| {
        let mut instruction = Instruction { action, ..unknown };
        if let Some(width) = accumulator_extension(raw.mnemonic()) {
            instruction.operands[..2]
                .copy_from_slice(&width.map(|width| Operand::Register(Register::RAX, width)));
        } else if let Action::Vector(_) = action {
            vector_operands(raw, &mut instruction)?;
        } else if !matches!(action, Action::Nothing) {
            for index in 0..raw.op_count() {
                let operand = operand(raw, index, &mut instruction)?;
                *instruction.operands.get_mut(index as usize)? = operand;
            }
        }
        Some(instruction)
    };
    action(raw).and_then(with_operands).unwrap_or(unknown)
}

pub fn action(raw: &iced_x86::Instruction) -> Option<Action> {
    use Mnemonic::*;
    let condition = Condition::new(raw.condition_code());
    let repeat = raw.has_rep_prefix() || raw.has_repne_prefix();
    Some(match raw.mnemonic() {
        Nop | Endbr64 | Pause | Lfence | Mfence | Sfence | Prefetchnta | Prefetcht0
        | Prefetcht1 | Prefetcht2 => Action::Nothing,
        Ud2 => Action::Trap,
        Mov | Movzx | Movnti => Action::Move,
        Movsx | Movsxd | Cbw | Cwde | Cdqe => Action::MoveSignExtended,
        Lea => Action::LoadAddress,
        Xchg => Action::Exchange,
        Xadd => Action::ExchangeAndAdd,
        Cmpxchg => Action::CompareAndExchange,
        Cmovo | Cmovno | Cmovb | Cmovae | Cmove | Cmovne | Cmovbe | Cmova | Cmovs | Cmovns
        | Cmovp | Cmovnp | Cmovl | Cmovge | Cmovle | Cmovg => Action::MoveIf(condition),
        Seto | Setno | Setb | Setae | Sete | Setne | Setbe | Seta | Sets | Setns | Setp | Setnp
        | Setl | Setge | Setle | Setg => Action::SetIf(condition),

        Add => Action::Binary(Binary::Add),
        Adc => Action::Binary(Binary::AddWithCarry),
        Sub => Action::Binary(Binary::Subtract),
        Sbb => Action::Binary(Binary::SubtractWithBorrow),
        And => Action::Binary(Binary::And),
        Or => Action::Binary(Binary::Or),
        Xor => Action::Binary(Binary::Xor),
        Shl | Sal => Action::Binary(Binary::ShiftLeft),
        Shr => Action::Binary(Binary::ShiftRight),
        Sar => Action::Binary(Binary::ShiftRightSigned),
        Rol => Action::Binary(Binary::RotateLeft),
        Ror => Action::Binary(Binary::RotateRight),
        Rcl | Rcr => Action::RotateThroughCarry { leftwards: raw.mnemonic() == Rcl },
        // With 16 bits, a count beyond that leaves the result undefined.
        Shld | Shrd if !raw.op1_register().is_gpr16() => {
            Action::ShiftDouble { leftwards: raw.mnemonic() == Shld }
        }
        Cmp => Action::Compare(Binary::Subtract),
        Test => Action::Compare(Binary::And),
        Not => Action::Unary(Unary::Not),
        Neg => Action::Unary(Unary::Negate),
        Inc => Action::Unary(Unary::Increment),
        Dec => Action::Unary(Unary::Decrement),
        Bswap if raw.code() != Code::Bswap_r16 => Action::Unary(Unary::SwapBytes),
        Imul if raw.op_count() == 3 => Action::MultiplyByConstant,
        Imul if raw.op_count() == 2 => Action::Binary(Binary::Multiply),
        Imul => Action::MultiplyWide(Signedness::Signed),
        Mul => Action::MultiplyWide(Signedness::Unsigned),
        Idiv => Action::Divide(Signedness::Signed),
        Div => Action::Divide(Signedness::Unsigned),
        Cwd => Action::SpreadSign(Width::Word),
        Cdq => Action::SpreadSign(Width::Dword),
        Cqo => Action::SpreadSign(Width::Qword),
        Bt => Action::TestBit(None),
        Bts => Action::TestBit(Some(|value, bit| value | bit)),
        Btr => Action::TestBit(Some(|value, bit| value & !bit)),
        Btc => Action::TestBit(Some(|value, bit| value ^ bit)),
        Bsf => Action::ScanBits(u64::trailing_zeros),
        Bsr => Action::ScanBits(u64::ilog2),
        Tzcnt => Action::CountBits(integer::trailing_zeros),
        Lzcnt => Action::CountBits(integer::leading_zeros),
        Popcnt => Action::CountBits(integer::ones),
        Clc => Action::ChangeCarry(|_| false),
        Stc => Action::ChangeCarry(|_| true),
        Cmc => Action::ChangeCarry(|carry| !carry),
        Cld | Std => Action::SetDirection { downwards: raw.mnemonic() == Std },

        Push if raw.stack_pointer_increment() == -8 => Action::Push,
        Pop if raw.stack_pointer_increment() == 8 => Action::Pop,
        Leave if raw.code() == Code::Leaveq => Action::Leave,
        Jmp if raw.is_jmp_short_or_near() || raw.is_jmp_near_indirect() => Action::Jump,
        _ if raw.is_jcc_short_or_near() => Action::JumpIf(condition),
        Loop if raw.code() == Code::Loop_rel8_64_RCX => Action::Loop(None),
        Loope if raw.code() == Code::Loope_rel8_64_RCX => Action::Loop(Some(true)),
        Loopne if raw.code() == Code::Loopne_rel8_64_RCX => Action::Loop(Some(false)),
        Jrcxz => Action::JumpIfNoCount,
        Call if raw.is_call_near() || raw.is_call_near_indirect() => Action::Call,
        Ret if raw.code() == Code::Retnq => Action::Return,
        Movsb | Movsw | Movsd | Movsq | Stosb | Stosw | Stosd | Stosq | Lodsb | Lodsw | Lodsd
        | Lodsq
            if raw.is_string_instruction() =>
        {
            Action::MoveString { repeat }
        }
        Cmpsb | Cmpsw | Cmpsd | Cmpsq | Scasb | Scasw | Scasd | Scasq
            if raw.is_string_instruction() =>
        {
            Action::CompareString { repeat_while_equal: repeat.then(|| raw.has_repe_prefix()) }
        }
        _ => Action::Vector(vector_action(raw)?),
    })
}

/// Brings a vector instruction to the form `target, left, right`. A legacy one has its target as
/// its left operand too.
fn vector_operands(raw: &iced_x86::Instruction, instruction: &mut Instruction) -> Option<()> {
    let count = raw.op_kinds().filter(|&kind| kind != OpKind::Immediate8).count() as u32;
    if count > 0 {
        for (place, index) in [0, count.saturating_sub(2), count - 1].into_iter().enumerate() {
            instruction.operands[place] = operand(raw, index, instruction)?;
        }
    }
    instruction.immediate = immediate(raw);
    instruction.is_vex = raw.encoding() == EncodingKind::VEX;
    instruction.needs_alignment = needs_alignment(raw);
    Some(())
}

/// The widths of the two operands that `cbw`, `cwde` and `cdqe` leave unsaid.
fn accumulator_extension(mnemonic: Mnemonic) -> Option<[Width; 2]> {
    match mnemonic {
        Mnemonic::Cbw => Some([Width::Word, Width::Byte]),
        Mnemonic::Cwde => Some([Width::Dword, Width::Word]),
        Mnemonic::Cdqe => Some([Width::Qword, Width::Dword]),
        _ => None,
    }
}

fn operand(
    raw: &iced_x86::Instruction,
    index: u32,
    instruction: &mut Instruction,
) -> Option<Operand> {
    let is_string = instruction.action.is_string();
    let through = |base| Address { base, index: Register::ZERO, scale: 1, displacement: 0 };
    let address = match raw.op_kind(index) {
        OpKind::Register => return register_operand(raw.op_register(index)),
        OpKind::NearBranch64 => return Some(Operand::Immediate(raw.near_branch64())),
        OpKind::Memory => address(raw, instruction)?,
        OpKind::MemoryESRDI if is_string => through(Register::RDI),
        OpKind::MemorySegRSI if is_string => through(Register::RSI),
        _ => return raw.try_immediate(index).ok().map(Operand::Immediate),
    };
    // Only a plain operand at a fixed place, such as the canary, may use a segment.
    match raw.segment_prefix() {
        iced_x86::Register::FS if is_thread_field(raw, instruction) => {
            instruction.far_displacement = THREAD_BLOCK
        }
        iced_x86::Register::FS | iced_x86::Register::GS => return None,
        _ => {}
    }
    Some(match raw.memory_size().size() {
        // `lea` has no size.
        0 => Operand::Memory(address, Width::Qword),
        16 => Operand::VectorMemory(address),
        32 => Operand::WideMemory(address),
        size => Operand::Memory(address, width(size)?),
    })
}

fn is_thread_field(raw: &iced_x86::Instruction, instruction: &Instruction) -> bool {
    let is_fixed = [raw.memory_base(), raw.memory_index()] == [iced_x86::Register::None; 2];
    let is_plain =
        !matches!(instruction.action, Action::LoadAddress) && !instruction.action.is_string();
    is_fixed && is_plain && raw.memory_displacement64() < PAGE_SIZE
}

fn address(raw: &iced_x86::Instruction, instruction: &mut Instruction) -> Option<Address> {
    let (base, index) = (raw.memory_base(), raw.memory_index());
    if base.size() == 4 || index.size() == 4 {
        instruction.address_width = Width::Dword;
    }
    let displacement = i32::try_from(raw.memory_displacement64() as i64).unwrap_or_else(|_| {
        instruction.far_displacement = raw.memory_displacement64();
        0
    });
    let or_zero = |register: iced_x86::Register| {
        if register.is_gpr() { general_register(register) } else { Register::ZERO }
    };
    let scale = u8::try_from(raw.memory_index_scale()).ok()?;
    Some(Address { base: or_zero(base), index: or_zero(index), scale, displacement })
}

fn register_operand(register: iced_x86::Register) -> Option<Operand> {
    use iced_x86::Register::{AH, BH};
    Some(match register {
        _ if (AH..=BH).contains(&register) => Operand::HighByte(general_register(register)),
        _ if register.is_xmm() => Operand::Vector(VectorRegister(register.number() as u8)),
        _ if register.is_ymm() => Operand::WideVector(VectorRegister(register.number() as u8)),
        _ if register.is_gpr() => {
            Operand::Register(general_register(register), width(register.size())?)
        }
        _ => return None,
    })
}

fn general_register(register: iced_x86::Register) -> Register {
    Register(register.full_register().number() as u8)
}

fn width(bytes: usize) -> Option<Width> {
    let widths = [Width::Byte, Width::Word, Width::Dword, Width::Qword];
    widths.into_iter().find(|width| width.bytes() == bytes as u64)
}
