//! Chooses the encoding of a machine instruction. Where there are several, it takes the shortest,
//! and among equals the one that GNU as takes, so the `.s` file gives the same bytes.

use iced_x86::Code::{self, *};

use super::inst::{Alu, Flag, MachineInst, Opcode, Operand, Shift, Unary};
use super::registers::{RAX, Size, xmm};

/// The opcode, and the sizes at which it names the registers among the first two operands.
pub fn choose(inst: &MachineInst) -> (Code, [Size; 2]) {
    let [to, from, third] = inst.operands;
    let [size, from_size] = inst.sizes;
    let by_size = |codes: [Code; 4]| codes[size as usize];
    let by_width = |narrow, wide| if size == Size::Qword { wide } else { narrow };
    let code = match inst.opcode {
        Opcode::Mov => return mov(to, from, size),
        Opcode::ZeroExtend => return zero_extension(from, from_size),
        Opcode::Clear if size == Size::Ymm => return (VEX_Vpxor_xmm_xmm_xmmm128, [Size::Xmm; 2]),
        Opcode::Clear if is_sse(to) => Xorps_xmm_xmmm128,
        Opcode::Clear => return (Xor_rm32_r32, [Size::Dword; 2]),
        Opcode::MoveBits if is_sse(to) => by_width(Movd_xmm_rm32, Movq_xmm_rm64),
        Opcode::MoveBits => by_width(Movd_rm32_xmm, Movq_rm64_xmm),
        Opcode::SignExtend => match from_size {
            Size::Byte => by_width(Movsx_r32_rm8, Movsx_r64_rm8),
            Size::Word => by_width(Movsx_r32_rm16, Movsx_r64_rm16),
            _ if [to, from] == [RAX.into(); 2] => Cdqe,
            _ => Movsxd_r64_rm32,
        },
        Opcode::Lea => by_width(Lea_r32_m, Lea_r64_m),
        Opcode::Alu(alu) => by_size(alu_forms(alu)[alu_form(to, from, size)]),
        Opcode::Test => by_size(match from {
            Operand::Reg(_) => [Test_rm8_r8, Test_rm16_r16, Test_rm32_r32, Test_rm64_r64],
            _ if to == RAX.into() => [Test_AL_imm8, Test_AX_imm16, Test_EAX_imm32, Test_RAX_imm32],
            _ => [Test_rm8_imm8, Test_rm16_imm16, Test_rm32_imm32, Test_rm64_imm32],
        }),
        Opcode::Imul => by_width(Imul_r32_rm32, Imul_r64_rm64),
        Opcode::ImulImmediate if fits_byte(third) => {
            by_width(Imul_r32_rm32_imm8, Imul_r64_rm64_imm8)
        }
        Opcode::ImulImmediate => by_width(Imul_r32_rm32_imm32, Imul_r64_rm64_imm32),
        Opcode::WideMul { signed: true } => by_width(Imul_rm32, Imul_rm64),
        Opcode::WideMul { signed: false } => by_width(Mul_rm32, Mul_rm64),
        Opcode::Divide { signed: true } => by_width(Idiv_rm32, Idiv_rm64),
        Opcode::Divide { signed: false } => by_width(Div_rm32, Div_rm64),
        Opcode::SignIntoRdx => by_width(Cdq, Cqo),
        Opcode::Unary(unary) => by_size(match unary {
            Unary::Neg => [Neg_rm8, Neg_rm16, Neg_rm32, Neg_rm64],
            Unary::Not => [Not_rm8, Not_rm16, Not_rm32, Not_rm64],
            Unary::Inc => [Inc_rm8, Inc_rm16, Inc_rm32, Inc_rm64],
            Unary::Dec => [Dec_rm8, Dec_rm16, Dec_rm32, Dec_rm64],
        }),
        Opcode::Shift(shift) => {
            let [narrow, wide] = shift_forms(shift)[match from {
                Operand::Immediate(1) => 0,
                Operand::Immediate(_) => 1,
                _ => 2,
            }];
            by_width(narrow, wide)
        }
        Opcode::Set(flag) => conditional_forms(flag)[1],
        Opcode::Cmov(flag) => by_width(conditional_forms(flag)[2], conditional_forms(flag)[3]),
        Opcode::Jcc(flag) => conditional_forms(flag)[0],
        Opcode::Fixed(code, _) | Opcode::Vex(code) => code,
        Opcode::RepMovs => by_width(Movsb_m8_m8, Movsq_m64_m64),
        Opcode::RepStos => by_width(Stosb_m8_AL, Stosq_m64_RAX),
        Opcode::Push => Push_r64,
        Opcode::Pop => Pop_r64,
        Opcode::Leave => Leaveq,
        Opcode::Call { .. } if matches!(to, Operand::Function(_)) => Call_rel32_64,
        Opcode::Call { .. } => Call_rm64,
        Opcode::Jmp | Opcode::TailCall { .. } => match to {
            Operand::Block(_) | Operand::Function(_) => Jmp_rel32_64,
            _ => Jmp_rm64,
        },
        Opcode::Ret { .. } => Retnq,
        Opcode::Ud2 => Ud2,
        Opcode::Undefined | Opcode::Cfi(_) => unreachable!("these are not instructions"),
    };
    (code, inst.sizes)
}

/// A narrow value is written to a register in 32 bits, so as not to depend on what was there.
fn mov(to: Operand, from: Operand, size: Size) -> (Code, [Size; 2]) {
    let wide = size.max(Size::Dword);
    let sse = |codes: [Code; 3]| codes[wide as usize - Size::Dword as usize];
    let stores = [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64];
    let (code, size) = match (to, from) {
        // The store form has room for a high source register in a shorter prefix.
        (Operand::Reg(to), Operand::Reg(from))
            if size == Size::Ymm && to < xmm(8) && from >= xmm(8) =>
        {
            (VEX_Vmovaps_ymmm256_ymm, size)
        }
        (Operand::Reg(_), Operand::Reg(_)) if size == Size::Ymm => (VEX_Vmovaps_ymm_ymmm256, size),
        (Operand::Reg(_), _) if size == Size::Ymm => (VEX_Vmovups_ymm_ymmm256, size),
        _ if size == Size::Ymm => (VEX_Vmovups_ymmm256_ymm, size),
        (Operand::Reg(_), Operand::Reg(_)) if is_sse(to) => (Movaps_xmm_xmmm128, size),
        _ if is_sse(to) => (sse([Movss_xmm_xmmm32, Movsd_xmm_xmmm64, Movups_xmm_xmmm128]), size),
        _ if is_sse(from) => (sse([Movss_xmmm32_xmm, Movsd_xmmm64_xmm, Movups_xmmm128_xmm]), size),
        (Operand::Reg(_), Operand::Reg(_)) => (stores[wide as usize], wide),
        (Operand::Reg(_), Operand::Immediate(_)) if wide == Size::Dword => (Mov_r32_imm32, wide),
        (_, Operand::Immediate(constant)) if i32::try_from(constant).is_err() => {
            (Mov_r64_imm64, size)
        }
        (_, Operand::Immediate(_)) => {
            ([Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32][size as usize], size)
        }
        (Operand::Reg(_), _) if size == Size::Qword => (Mov_r64_rm64, size),
        (Operand::Reg(_), _) => return zero_extension(from, size),
        _ => (stores[size as usize], size),
    };
    (code, [size; 2])
}

/// Writing 32 bits clears the other 32, so that form serves for every width.
fn zero_extension(from: Operand, from_size: Size) -> (Code, [Size; 2]) {
    let code = match from_size {
        Size::Byte => Movzx_r32_rm8,
        Size::Word => Movzx_r32_rm16,
        _ if from.is_memory() => Mov_r32_rm32,
        _ => Mov_rm32_r32,
    };
    (code, [Size::Dword, from_size])
}

fn is_sse(operand: Operand) -> bool {
    operand.reg().is_some_and(|reg| reg.is_sse())
}

fn fits_byte(operand: Operand) -> bool {
    matches!(operand, Operand::Immediate(-128..=127))
}

/// A row of [`alu_forms`].
fn alu_form(to: Operand, from: Operand, size: Size) -> usize {
    match from {
        Operand::Reg(_) => 0,
        Operand::Memory(_) => 1,
        _ if fits_byte(from) && size != Size::Byte => 2,
        _ if to == RAX.into() => 3,
        _ => 4,
    }
}

/// Rows: from a register, from memory, a one-byte immediate, an immediate with the accumulator,
/// any immediate. Columns: 8, 16, 32 and 64 bits.
#[rustfmt::skip]
fn alu_forms(alu: Alu) -> &'static [[Code; 4]; 5] {
    match alu {
        Alu::Add => &[
            [Add_rm8_r8, Add_rm16_r16, Add_rm32_r32, Add_rm64_r64],
            [Add_r8_rm8, Add_r16_rm16, Add_r32_rm32, Add_r64_rm64],
            [Add_rm8_imm8, Add_rm16_imm8, Add_rm32_imm8, Add_rm64_imm8],
            [Add_AL_imm8, Add_AX_imm16, Add_EAX_imm32, Add_RAX_imm32],
            [Add_rm8_imm8, Add_rm16_imm16, Add_rm32_imm32, Add_rm64_imm32],
        ],
        Alu::Sub => &[
            [Sub_rm8_r8, Sub_rm16_r16, Sub_rm32_r32, Sub_rm64_r64],
            [Sub_r8_rm8, Sub_r16_rm16, Sub_r32_rm32, Sub_r64_rm64],
            [Sub_rm8_imm8, Sub_rm16_imm8, Sub_rm32_imm8, Sub_rm64_imm8],
            [Sub_AL_imm8, Sub_AX_imm16, Sub_EAX_imm32, Sub_RAX_imm32],
            [Sub_rm8_imm8, Sub_rm16_imm16, Sub_rm32_imm32, Sub_rm64_imm32],
        ],
        Alu::And => &[
            [And_rm8_r8, And_rm16_r16, And_rm32_r32, And_rm64_r64],
            [And_r8_rm8, And_r16_rm16, And_r32_rm32, And_r64_rm64],
            [And_rm8_imm8, And_rm16_imm8, And_rm32_imm8, And_rm64_imm8],
            [And_AL_imm8, And_AX_imm16, And_EAX_imm32, And_RAX_imm32],
            [And_rm8_imm8, And_rm16_imm16, And_rm32_imm32, And_rm64_imm32],
        ],
        Alu::Or => &[
            [Or_rm8_r8, Or_rm16_r16, Or_rm32_r32, Or_rm64_r64],
            [Or_r8_rm8, Or_r16_rm16, Or_r32_rm32, Or_r64_rm64],
            [Or_rm8_imm8, Or_rm16_imm8, Or_rm32_imm8, Or_rm64_imm8],
            [Or_AL_imm8, Or_AX_imm16, Or_EAX_imm32, Or_RAX_imm32],
            [Or_rm8_imm8, Or_rm16_imm16, Or_rm32_imm32, Or_rm64_imm32],
        ],
        Alu::Xor => &[
            [Xor_rm8_r8, Xor_rm16_r16, Xor_rm32_r32, Xor_rm64_r64],
            [Xor_r8_rm8, Xor_r16_rm16, Xor_r32_rm32, Xor_r64_rm64],
            [Xor_rm8_imm8, Xor_rm16_imm8, Xor_rm32_imm8, Xor_rm64_imm8],
            [Xor_AL_imm8, Xor_AX_imm16, Xor_EAX_imm32, Xor_RAX_imm32],
            [Xor_rm8_imm8, Xor_rm16_imm16, Xor_rm32_imm32, Xor_rm64_imm32],
        ],
        Alu::Cmp => &[
            [Cmp_rm8_r8, Cmp_rm16_r16, Cmp_rm32_r32, Cmp_rm64_r64],
            [Cmp_r8_rm8, Cmp_r16_rm16, Cmp_r32_rm32, Cmp_r64_rm64],
            [Cmp_rm8_imm8, Cmp_rm16_imm8, Cmp_rm32_imm8, Cmp_rm64_imm8],
            [Cmp_AL_imm8, Cmp_AX_imm16, Cmp_EAX_imm32, Cmp_RAX_imm32],
            [Cmp_rm8_imm8, Cmp_rm16_imm16, Cmp_rm32_imm32, Cmp_rm64_imm32],
        ],
    }
}

/// Rows: by 1, by an immediate, by `cl`. Columns: 32 and 64 bits.
#[rustfmt::skip]
fn shift_forms(shift: Shift) -> [[Code; 2]; 3] {
    match shift {
        Shift::Shl => [[Shl_rm32_1, Shl_rm64_1], [Shl_rm32_imm8, Shl_rm64_imm8], [Shl_rm32_CL, Shl_rm64_CL]],
        Shift::Shr => [[Shr_rm32_1, Shr_rm64_1], [Shr_rm32_imm8, Shr_rm64_imm8], [Shr_rm32_CL, Shr_rm64_CL]],
        Shift::Sar => [[Sar_rm32_1, Sar_rm64_1], [Sar_rm32_imm8, Sar_rm64_imm8], [Sar_rm32_CL, Sar_rm64_CL]],
        Shift::Rol => [[Rol_rm32_1, Rol_rm64_1], [Rol_rm32_imm8, Rol_rm64_imm8], [Rol_rm32_CL, Rol_rm64_CL]],
    }
}

/// The jump, the `setcc`, and the `cmov` in 32 and 64 bits.
fn conditional_forms(flag: Flag) -> [Code; 4] {
    match flag {
        Flag::Below => [Jb_rel32_64, Setb_rm8, Cmovb_r32_rm32, Cmovb_r64_rm64],
        Flag::AboveOrEqual => [Jae_rel32_64, Setae_rm8, Cmovae_r32_rm32, Cmovae_r64_rm64],
        Flag::Equal => [Je_rel32_64, Sete_rm8, Cmove_r32_rm32, Cmove_r64_rm64],
        Flag::NotEqual => [Jne_rel32_64, Setne_rm8, Cmovne_r32_rm32, Cmovne_r64_rm64],
        Flag::BelowOrEqual => [Jbe_rel32_64, Setbe_rm8, Cmovbe_r32_rm32, Cmovbe_r64_rm64],
        Flag::Above => [Ja_rel32_64, Seta_rm8, Cmova_r32_rm32, Cmova_r64_rm64],
        Flag::Sign => [Js_rel32_64, Sets_rm8, Cmovs_r32_rm32, Cmovs_r64_rm64],
        Flag::NotSign => [Jns_rel32_64, Setns_rm8, Cmovns_r32_rm32, Cmovns_r64_rm64],
        Flag::Parity => [Jp_rel32_64, Setp_rm8, Cmovp_r32_rm32, Cmovp_r64_rm64],
        Flag::NotParity => [Jnp_rel32_64, Setnp_rm8, Cmovnp_r32_rm32, Cmovnp_r64_rm64],
        Flag::Less => [Jl_rel32_64, Setl_rm8, Cmovl_r32_rm32, Cmovl_r64_rm64],
        Flag::GreaterOrEqual => [Jge_rel32_64, Setge_rm8, Cmovge_r32_rm32, Cmovge_r64_rm64],
        Flag::LessOrEqual => [Jle_rel32_64, Setle_rm8, Cmovle_r32_rm32, Cmovle_r64_rm64],
        Flag::Greater => [Jg_rel32_64, Setg_rm8, Cmovg_r32_rm32, Cmovg_r64_rm64],
    }
}
