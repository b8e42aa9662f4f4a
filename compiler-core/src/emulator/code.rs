//! The program's code, decoded once from start to end. It cannot change: the guest may not write
//! to it, and may execute nothing else.
//!
//! Instructions are numbered in order of address, so the one after number `n` is `n + 1`. A jump
//! into the middle of one has no number, and is decoded when it happens.

use iced_x86::{Decoder, DecoderOptions};

use super::decode::translate;
use super::instruction::Instruction;
use super::operation::Operation;
use super::specialize::specialize;
use crate::runtime::Stops;
use crate::runtime::layout::IMAGE_START;

pub struct Code {
    /// By number.
    pub instructions: Vec<Instruction>,
    /// By number, with a last one that stops the fast loop from running off the end.
    pub operations: Vec<Operation>,
    /// For each byte of code, the number of the instruction that starts there.
    numbers: Vec<u32>,
    /// The operations that stops have taken the place of, with their numbers.
    replaced: Vec<(usize, Operation)>,
}

const NO_INSTRUCTION: u32 = u32::MAX;

impl Code {
    /// Decodes `text`, which lies at [`IMAGE_START`]. It starts afresh at each of the ascending
    /// `symbols`, so that padding and data cannot put the decoder out of step.
    pub fn decode(text: &[u8], symbols: impl Iterator<Item = u64>) -> Code {
        let range = IMAGE_START..IMAGE_START + text.len() as u64;
        let numbers = vec![NO_INSTRUCTION; text.len()];
        let (instructions, operations, replaced) = Default::default();
        let mut code = Code { instructions, operations, numbers, replaced };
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

    /// Makes the fast loop give up before each instruction at which, or after which, it may have
    /// to stop. All others run at full speed.
    pub fn set_stops(&mut self, stops: &Stops) {
        while let Some((number, operation)) = self.replaced.pop() {
            self.operations[number] = operation;
        }
        let numbers = stops.addresses.iter().filter_map(|&address| self.number_at(address));
        let mut numbers: Vec<usize> = numbers.map(|number| number as usize).collect();
        if stops.shallower_than > 0 {
            let is_return = |&number: &usize| matches!(self.operations[number], Operation::Return);
            numbers.extend((0..self.operations.len()).filter(is_return));
        }
        for number in numbers {
            let operation = std::mem::replace(&mut self.operations[number], Operation::Unusual);
            self.replaced.push((number, operation));
        }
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
