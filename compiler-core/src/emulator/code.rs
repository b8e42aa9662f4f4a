//! The program's code, decoded once from start to end. It cannot change: the guest may not write
//! to it, and may execute nothing else.
//!
//! Instructions are numbered in order of address, so the one after number `n` is `n + 1`. A jump
//! into the middle of one has no number, and is decoded when it happens.

use iced_x86::{Decoder, DecoderOptions};

use super::decode::translate;
use super::instruction::Instruction;
use super::specialize::{Operation, specialize};
use crate::runtime::layout::IMAGE_START;

pub struct Code {
    /// By number.
    pub instructions: Vec<Instruction>,
    /// By number, with a last one that stops the fast loop from running off the end.
    pub operations: Vec<Operation>,
    /// For each byte of code, the number of the instruction that starts there.
    numbers: Vec<u32>,
}

const NO_INSTRUCTION: u32 = u32::MAX;

impl Code {
    /// Decodes `text`, which lies at [`IMAGE_START`]. It starts afresh at each of the ascending
    /// `symbols`, so that padding and data cannot put the decoder out of step.
    pub fn decode(text: &[u8], symbols: impl Iterator<Item = u64>) -> Code {
        let range = IMAGE_START..IMAGE_START + text.len() as u64;
        let numbers = vec![NO_INSTRUCTION; text.len()];
        let mut code = Code { instructions: Vec::new(), operations: Vec::new(), numbers };
        let mut start = range.start;
        for end in symbols.filter(|address| range.contains(address)).chain([range.end]) {
            let bytes = &text[(start - IMAGE_START) as usize..(end - IMAGE_START) as usize];
            for raw in Decoder::with_ip(64, bytes, start, DecoderOptions::NONE) {
                code.numbers[(raw.ip() - IMAGE_START) as usize] = code.instructions.len() as u32;
                code.instructions.push(translate(&raw));
            }
            start = end;
        }
        let operations = code.instructions.iter().map(|instruction| specialize(instruction, &code));
        code.operations = operations.chain([Operation::Unusual]).collect();
        code
    }

    #[inline(always)]
    pub fn number_at(&self, address: u64) -> Option<u32> {
        let offset = usize::try_from(address.wrapping_sub(IMAGE_START)).ok()?;
        self.numbers.get(offset).copied().filter(|&number| number != NO_INSTRUCTION)
    }

    pub fn address_of(&self, number: usize) -> u64 {
        let end = IMAGE_START + self.numbers.len() as u64;
        self.instructions.get(number).map_or(end, |instruction| instruction.address)
    }
}
