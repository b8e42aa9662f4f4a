//! The list of supported SSE and AVX instructions. A legacy form and its VEX twin share a row.

use iced_x86::{EncodingKind, Instruction, Mnemonic, OpKind};

use super::float::{Arithmetic, Precision, Rounding};
use super::instruction::VectorAction::{self, *};
use super::integer::Width;
use super::packed::*;

const LEFT: bool = true;
const RIGHT: bool = false;
const LOW: bool = false;
const HIGH: bool = true;

pub fn vector_action(raw: &Instruction) -> Option<VectorAction> {
    use Mnemonic::*;
    use Precision::{Double, Single};
    let is_store = raw.op0_kind() == OpKind::Memory;
    Some(match raw.mnemonic() {
        Movaps | Vmovaps | Movapd | Vmovapd | Movdqa | Vmovdqa | Movups | Vmovups | Movupd
        | Vmovupd | Movdqu | Vmovdqu | Movntps | Movntpd | Movntdq => MoveVector,
        Movd | Vmovd => MoveLow(Width::Dword),
        Movq | Vmovq => MoveLow(Width::Qword),
        Movss | Vmovss => MoveScalar(Single),
        Movsd | Vmovsd => MoveScalar(Double),
        Movlps | Vmovlps | Movlpd | Vmovlpd if is_store => MoveLow(Width::Qword),
        Movlps | Vmovlps | Movlpd | Vmovlpd => Halves(|left, right, _| left >> 64 << 64 | right),
        Movhps | Vmovhps | Movhpd | Vmovhpd if is_store => Halves(|_, right, _| right >> 64),
        Movhps | Vmovhps | Movhpd | Vmovhpd => Halves(interleave::<u64, LOW>),
        Vzeroupper => ClearUpperHalves,

        Addss | Vaddss => Scalar(Arithmetic::Add, Single),
        Addsd | Vaddsd => Scalar(Arithmetic::Add, Double),
        Subss | Vsubss => Scalar(Arithmetic::Subtract, Single),
        Subsd | Vsubsd => Scalar(Arithmetic::Subtract, Double),
        Mulss | Vmulss => Scalar(Arithmetic::Multiply, Single),
        Mulsd | Vmulsd => Scalar(Arithmetic::Multiply, Double),
        Divss | Vdivss => Scalar(Arithmetic::Divide, Single),
        Divsd | Vdivsd => Scalar(Arithmetic::Divide, Double),
        Minss | Vminss => Scalar(Arithmetic::Minimum, Single),
        Minsd | Vminsd => Scalar(Arithmetic::Minimum, Double),
        Maxss | Vmaxss => Scalar(Arithmetic::Maximum, Single),
        Maxsd | Vmaxsd => Scalar(Arithmetic::Maximum, Double),
        Sqrtss | Vsqrtss => Scalar(Arithmetic::SquareRoot, Single),
        Sqrtsd | Vsqrtsd => Scalar(Arithmetic::SquareRoot, Double),
        Ucomiss | Vucomiss | Comiss | Vcomiss => CompareScalar(Single),
        Cmpss | Vcmpss => CompareScalarToMask(Single),
        Cvtsi2ss | Vcvtsi2ss => IntegerToFloat(Single),
        Cvttss2si | Vcvttss2si => FloatToInteger(Single, Rounding::TowardsZero),
        Cvtss2si | Vcvtss2si => FloatToInteger(Single, Rounding::ToNearest),
        Ucomisd | Vucomisd | Comisd | Vcomisd => CompareScalar(Double),
        Cmpsd | Vcmpsd => CompareScalarToMask(Double),
        Cvtsi2sd | Vcvtsi2sd => IntegerToFloat(Double),
        Cvttsd2si | Vcvttsd2si => FloatToInteger(Double, Rounding::TowardsZero),
        Cvtsd2si | Vcvtsd2si => FloatToInteger(Double, Rounding::ToNearest),
        Cvtss2sd | Vcvtss2sd => ConvertFloat { from: Single, to: Double },
        Cvtsd2ss | Vcvtsd2ss => ConvertFloat { from: Double, to: Single },
        _ => return packed_action(raw),
    })
}

fn packed_action(raw: &Instruction) -> Option<VectorAction> {
    use Mnemonic::*;
    Some(match raw.mnemonic() {
        Andps | Vandps | Andpd | Vandpd | Pand | Vpand => Halves(|left, right, _| left & right),
        Andnps | Vandnps | Andnpd | Vandnpd | Pandn | Vpandn => {
            Halves(|left, right, _| !left & right)
        }
        Orps | Vorps | Orpd | Vorpd | Por | Vpor => Halves(|left, right, _| left | right),
        Xorps | Vxorps | Xorpd | Vxorpd | Pxor | Vpxor => Halves(|left, right, _| left ^ right),
        Paddb | Vpaddb => Halves(add::<u8>),
        Paddw | Vpaddw => Halves(add::<u16>),
        Paddd | Vpaddd => Halves(add::<u32>),
        Paddq | Vpaddq => Halves(add::<u64>),
        Psubb | Vpsubb => Halves(subtract::<u8>),
        Psubw | Vpsubw => Halves(subtract::<u16>),
        Psubd | Vpsubd => Halves(subtract::<u32>),
        Psubq | Vpsubq => Halves(subtract::<u64>),
        Paddsb | Vpaddsb => Halves(add_saturating::<i8>),
        Paddsw | Vpaddsw => Halves(add_saturating::<i16>),
        Paddusb | Vpaddusb => Halves(add_saturating::<u8>),
        Paddusw | Vpaddusw => Halves(add_saturating::<u16>),
        Psubsb | Vpsubsb => Halves(subtract_saturating::<i8>),
        Psubsw | Vpsubsw => Halves(subtract_saturating::<i16>),
        Psubusb | Vpsubusb => Halves(subtract_saturating::<u8>),
        Psubusw | Vpsubusw => Halves(subtract_saturating::<u16>),
        Pavgb | Vpavgb => Halves(average::<u8>),
        Pavgw | Vpavgw => Halves(average::<u16>),
        Psadbw | Vpsadbw => Halves(sum_of_differences),
        Pmulhw | Vpmulhw => Halves(multiply_high::<i16>),
        Pmulhuw | Vpmulhuw => Halves(multiply_high::<u16>),
        Pmullw | Vpmullw => Halves(multiply::<u16>),
        Pmulld | Vpmulld => Halves(multiply::<u32>),
        Pminsb | Vpminsb => Halves(minimum::<i8>),
        Pminsw | Vpminsw => Halves(minimum::<i16>),
        Pminsd | Vpminsd => Halves(minimum::<i32>),
        Pminub | Vpminub => Halves(minimum::<u8>),
        Pminuw | Vpminuw => Halves(minimum::<u16>),
        Pminud | Vpminud => Halves(minimum::<u32>),
        Pmaxsb | Vpmaxsb => Halves(maximum::<i8>),
        Pmaxsw | Vpmaxsw => Halves(maximum::<i16>),
        Pmaxsd | Vpmaxsd => Halves(maximum::<i32>),
        Pmaxub | Vpmaxub => Halves(maximum::<u8>),
        Pmaxuw | Vpmaxuw => Halves(maximum::<u16>),
        Pmaxud | Vpmaxud => Halves(maximum::<u32>),
        Pcmpeqb | Vpcmpeqb => Halves(equal::<i8>),
        Pcmpeqw | Vpcmpeqw => Halves(equal::<i16>),
        Pcmpeqd | Vpcmpeqd => Halves(equal::<i32>),
        Pcmpeqq | Vpcmpeqq => Halves(equal::<i64>),
        Pcmpgtb | Vpcmpgtb => Halves(greater::<i8>),
        Pcmpgtw | Vpcmpgtw => Halves(greater::<i16>),
        Pcmpgtd | Vpcmpgtd => Halves(greater::<i32>),
        Pcmpgtq | Vpcmpgtq => Halves(greater::<i64>),
        Pmuludq | Vpmuludq => Halves(multiply_even),
        Pmaddwd | Vpmaddwd => Halves(multiply_and_add_pairs),
        Psllw | Vpsllw => any_shift::<u16, LEFT>(raw),
        Pslld | Vpslld => any_shift::<u32, LEFT>(raw),
        Psllq | Vpsllq => any_shift::<u64, LEFT>(raw),
        Psrlw | Vpsrlw => any_shift::<u16, RIGHT>(raw),
        Psrld | Vpsrld => any_shift::<u32, RIGHT>(raw),
        Psrlq | Vpsrlq => any_shift::<u64, RIGHT>(raw),
        Psraw | Vpsraw => any_shift::<i16, RIGHT>(raw),
        Psrad | Vpsrad => any_shift::<i32, RIGHT>(raw),
        Pslldq | Vpslldq => Halves(shift_bytes_left),
        Psrldq | Vpsrldq => Halves(shift_bytes_right),

        Addps | Vaddps => Halves(float_add::<u32>),
        Addpd | Vaddpd => Halves(float_add::<u64>),
        Subps | Vsubps => Halves(float_subtract::<u32>),
        Subpd | Vsubpd => Halves(float_subtract::<u64>),
        Mulps | Vmulps => Halves(float_multiply::<u32>),
        Mulpd | Vmulpd => Halves(float_multiply::<u64>),
        Divps | Vdivps => Halves(float_divide::<u32>),
        Divpd | Vdivpd => Halves(float_divide::<u64>),
        Minps | Vminps => Halves(float_minimum::<u32>),
        Minpd | Vminpd => Halves(float_minimum::<u64>),
        Maxps | Vmaxps => Halves(float_maximum::<u32>),
        Maxpd | Vmaxpd => Halves(float_maximum::<u64>),
        Sqrtps | Vsqrtps => Halves(float_square_root::<u32>),
        Sqrtpd | Vsqrtpd => Halves(float_square_root::<u64>),
        Cmpps | Vcmpps => Halves(float_compare::<u32>),
        Cmppd | Vcmppd => Halves(float_compare::<u64>),
        Cvtdq2ps | Vcvtdq2ps => Across(integers_to_floats::<u32>),
        Cvtdq2pd | Vcvtdq2pd => Across(integers_to_floats::<u64>),
        Cvttps2dq | Vcvttps2dq => Across(floats_to_integers::<u32, true>),
        Cvttpd2dq | Vcvttpd2dq => Across(floats_to_integers::<u64, true>),
        Cvtps2dq | Vcvtps2dq => Across(floats_to_integers::<u32, false>),
        Cvtpd2dq | Vcvtpd2dq => Across(floats_to_integers::<u64, false>),
        Cvtps2pd | Vcvtps2pd => Across(convert_floats::<u32, u64>),
        Cvtpd2ps | Vcvtpd2ps => Across(convert_floats::<u64, u32>),

        Punpcklbw | Vpunpcklbw => Halves(interleave::<u8, LOW>),
        Punpcklwd | Vpunpcklwd => Halves(interleave::<u16, LOW>),
        Punpckldq | Vpunpckldq | Unpcklps | Vunpcklps => Halves(interleave::<u32, LOW>),
        Punpcklqdq | Vpunpcklqdq | Unpcklpd | Vunpcklpd => Halves(interleave::<u64, LOW>),
        Punpckhbw | Vpunpckhbw => Halves(interleave::<u8, HIGH>),
        Punpckhwd | Vpunpckhwd => Halves(interleave::<u16, HIGH>),
        Punpckhdq | Vpunpckhdq | Unpckhps | Vunpckhps => Halves(interleave::<u32, HIGH>),
        Punpckhqdq | Vpunpckhqdq | Unpckhpd | Vunpckhpd => Halves(interleave::<u64, HIGH>),
        Movlhps | Vmovlhps => Halves(interleave::<u64, LOW>),
        Movhlps | Vmovhlps => Halves(|left, right, _| interleave::<u64, HIGH>(right, left, 0)),
        Packsswb | Vpacksswb => Halves(pack::<i16, i8>),
        Packuswb | Vpackuswb => Halves(pack::<i16, u8>),
        Packssdw | Vpackssdw => Halves(pack::<i32, i16>),
        Packusdw | Vpackusdw => Halves(pack::<i32, u16>),
        Pshufd | Vpshufd => Halves(shuffle),
        Pshuflw | Vpshuflw => Halves(shuffle_words::<0>),
        Pshufhw | Vpshufhw => Halves(shuffle_words::<4>),
        Shufps | Vshufps => Halves(shuffle_two),
        Shufpd | Vshufpd => Across(shuffle_doubles),
        Vpermq | Vpermpd => Across(permute),
        Pextrw | Vpextrw => Halves(extract_word),
        Pinsrw | Vpinsrw => Halves(insert_word),
        Pmovmskb | Vpmovmskb => Across(sign_bits::<i8>),
        Movmskps | Vmovmskps => Across(sign_bits::<i32>),
        Movmskpd | Vmovmskpd => Across(sign_bits::<i64>),
        Vextracti128 | Vextractf128 => Across(extract_half),
        Vinserti128 | Vinsertf128 => Across(insert_half),
        Vpbroadcastb => Across(broadcast::<u8>),
        Vpbroadcastw => Across(broadcast::<u16>),
        Vpbroadcastd | Vbroadcastss => Across(broadcast::<u32>),
        Vpbroadcastq | Vbroadcastsd => Across(broadcast::<u64>),
        Pmovsxbw | Vpmovsxbw => Across(extend::<i8, i16>),
        Pmovsxbd | Vpmovsxbd => Across(extend::<i8, i32>),
        Pmovsxbq | Vpmovsxbq => Across(extend::<i8, i64>),
        Pmovsxwd | Vpmovsxwd => Across(extend::<i16, i32>),
        Pmovsxwq | Vpmovsxwq => Across(extend::<i16, i64>),
        Pmovsxdq | Vpmovsxdq => Across(extend::<i32, i64>),
        Pmovzxbw | Vpmovzxbw => Across(extend::<u8, u16>),
        Pmovzxbd | Vpmovzxbd => Across(extend::<u8, u32>),
        Pmovzxbq | Vpmovzxbq => Across(extend::<u8, u64>),
        Pmovzxwd | Vpmovzxwd => Across(extend::<u16, u32>),
        Pmovzxwq | Vpmovzxwq => Across(extend::<u16, u64>),
        Pmovzxdq | Vpmovzxdq => Across(extend::<u32, u64>),
        _ => return None,
    })
}

fn any_shift<Type: Lane, const LEFTWARDS: bool>(raw: &Instruction) -> VectorAction {
    if raw.op_kinds().any(|kind| kind == OpKind::Immediate8) {
        Halves(shift::<Type, LEFTWARDS>)
    } else {
        Across(shift_by_vector::<Type, LEFTWARDS>)
    }
}

/// Whether a memory operand of a whole vector must be at a multiple of its size.
pub fn needs_alignment(raw: &Instruction) -> bool {
    use Mnemonic::*;
    match raw.mnemonic() {
        Movups | Movupd | Movdqu => false,
        Vmovaps | Vmovapd | Vmovdqa => true,
        _ => raw.encoding() == EncodingKind::Legacy,
    }
}

/// The immediate operand, less the bits that the instruction ignores.
pub fn immediate(raw: &Instruction) -> u8 {
    use Mnemonic::*;
    let has_eight_predicates = matches!(raw.mnemonic(), Cmpss | Cmpsd | Cmpps | Cmppd);
    raw.immediate8() & if has_eight_predicates { 7 } else { u8::MAX }
}
