//! Vector registers, taken apart into their lanes.
//!
//! A register does not know what it holds. Unless the reader chooses, it is read as the nearest
//! instruction that computes with it would read it, and the view says which reading that is.

use iced_x86::{Instruction, MemorySize, Mnemonic};
use serde::Serialize;

use super::cell::Painter;
use crate::emulator::Registers;
use crate::explain::bytes::little_endian;
use crate::ir::Lane;
use crate::runtime::library::RUBBISH;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(export))]
pub struct Vector {
    pub name: String,
    pub number: usize,
    pub lane: Lane,
    /// From the lowest up, each with whether it has changed. Of a scalar, only the lowest.
    pub lanes: Vec<(String, bool)>,
    /// The source variables that it holds.
    pub holds: Vec<String>,
}

/// How a program's instructions use the vector registers.
#[derive(Default)]
pub struct VectorUses {
    uses: Vec<Use>,
    is_wide: bool,
}

struct Use {
    address: u64,
    register: usize,
    lane: Lane,
    is_scalar: bool,
    /// It computes with the lanes, where others only move bits.
    is_telling: bool,
}

impl VectorUses {
    pub fn of(instructions: impl Iterator<Item = Instruction>) -> VectorUses {
        let mut found = VectorUses::default();
        for instruction in instructions {
            let operands = (0..instruction.op_count()).map(|it| (it, instruction.op_register(it)));
            for (operand, register) in operands.filter(|(_, it)| it.is_vector_register()) {
                let size = instruction.memory_size();
                let converted = converted_lane(instruction.mnemonic()).filter(|_| operand == 0);
                found.is_wide |= register.is_ymm();
                found.uses.push(Use {
                    address: instruction.ip(),
                    register: register.number(),
                    lane: converted.unwrap_or(lane_of(size)),
                    is_scalar: !size.is_packed() && size.size() <= 8,
                    is_telling: !moves_bits(instruction.mnemonic()),
                });
            }
        }
        found
    }

    /// The use that says most about a register when the program is at `address`.
    fn nearest(&self, register: usize, address: u64) -> Option<&Use> {
        let distance = |it: &&Use| it.address.abs_diff(address);
        let own = self.uses.iter().filter(|it| it.register == register);
        let nearest = own.clone().min_by_key(distance)?;
        // What a register is moved to or from is mostly computed with close by.
        let telling = own.filter(|it| it.is_telling).min_by_key(distance);
        let around = self.uses.iter().filter(|it| it.is_telling);
        let around = around.min_by_key(|it| it.address.abs_diff(nearest.address));
        telling.or(around).or(Some(nearest))
    }
}

impl Painter<'_> {
    /// `holds` gives the variables in a vector register.
    pub fn vectors(
        &self,
        now: &Registers,
        uses: &VectorUses,
        chosen: Option<Lane>,
        holds: &dyn Fn(usize) -> Vec<String>,
    ) -> Vec<Vector> {
        let before = self.baseline.registers.as_ref().unwrap_or(now);
        let (prefix, width) = if uses.is_wide { ("ymm", 32) } else { ("xmm", 16) };
        let vector = |number: usize| {
            let nearest = uses.nearest(number, now.rip)?;
            let lane = chosen.unwrap_or(nearest.lane);
            let size = lane.bytes() as usize;
            let shown = if chosen.is_none() && nearest.is_scalar { size } else { width };
            let (now, before) = (vector_bytes(now, number), vector_bytes(before, number));
            let lanes = now[..shown].chunks(size).zip(before.chunks(size));
            let lanes = match little_endian(&now[..8]) {
                RUBBISH => vec![("clobbered".to_owned(), now != before)],
                _ => lanes.map(|(now, before)| (self.lane(lane, now), now != before)).collect(),
            };
            let name = format!("{prefix}{number}");
            Some(Vector { name, number, lane, lanes, holds: holds(number) })
        };
        (0..16).filter_map(vector).collect()
    }

    fn lane(&self, lane: Lane, bytes: &[u8]) -> String {
        let bits = little_endian(bytes);
        match lane {
            Lane::F32 if self.format != super::Format::Hex => {
                format!("{:?}", f32::from_bits(bits as u32))
            }
            Lane::F64 if self.format != super::Format::Hex => format!("{:?}", f64::from_bits(bits)),
            _ => self.format.apply(bits, bytes.len() as u64),
        }
    }
}

pub(super) fn vector_bytes(registers: &Registers, number: usize) -> Vec<u8> {
    [registers.vector[number], registers.vector_upper[number]].map(u128::to_le_bytes).concat()
}

fn lane_of(operand: MemorySize) -> Lane {
    match (operand.element_type(), operand.element_size()) {
        (MemorySize::Float32, _) => Lane::F32,
        (MemorySize::Float64, _) => Lane::F64,
        (_, 1) => Lane::I8,
        (_, 2) => Lane::I16,
        (_, 4) => Lane::I32,
        _ => Lane::I64,
    }
}

/// What a conversion leaves in its target.
fn converted_lane(mnemonic: Mnemonic) -> Option<Lane> {
    use Mnemonic::*;
    match mnemonic {
        Cvtsi2sd | Cvtss2sd | Cvtdq2pd | Cvtps2pd | Vcvtsi2sd | Vcvtss2sd | Vcvtdq2pd
        | Vcvtps2pd => Some(Lane::F64),
        Cvtsi2ss | Cvtsd2ss | Cvtdq2ps | Cvtpd2ps | Vcvtsi2ss | Vcvtsd2ss | Vcvtdq2ps
        | Vcvtpd2ps => Some(Lane::F32),
        Cvttps2dq | Cvttpd2dq | Vcvttps2dq | Vcvttpd2dq => Some(Lane::I32),
        _ => None,
    }
}

fn moves_bits(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    const BITWISE: &[Mnemonic] = &[
        Movaps,
        Movups,
        Movapd,
        Movupd,
        Movdqa,
        Movdqu,
        Movd,
        Movq,
        Movhlps,
        Movlhps,
        Pxor,
        Pand,
        Pandn,
        Por,
        Xorps,
        Xorpd,
        Andps,
        Andpd,
        Pshufd,
        Shufps,
        Psrldq,
        Pslldq,
        Punpcklqdq,
        Punpckhqdq,
        Vmovaps,
        Vmovups,
        Vmovapd,
        Vmovupd,
        Vmovdqa,
        Vmovdqu,
        Vmovd,
        Vmovq,
        Vpxor,
        Vpand,
        Vpandn,
        Vpor,
        Vxorps,
        Vxorpd,
        Vandps,
        Vandpd,
        Vpshufd,
        Vpsrldq,
        Vpunpcklqdq,
        Vextracti128,
        Vinserti128,
        Vpermq,
    ];
    BITWISE.contains(&mnemonic)
}
