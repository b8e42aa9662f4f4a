//! Assembled code as text again: as it was written, or translated into the other syntax.

use iced_x86::OpKind;

use super::instruction::PLACEHOLDER;
use super::{AssemblyPrinter, Syntax, TextLine};
use crate::x86::{Instruction, Line, Reference, Written};

impl AssemblyPrinter<'_> {
    pub(super) fn written_lines(&mut self, written: &Written) -> Vec<TextLine> {
        let mut lines = written.lines.clone();
        if written.syntax != Some(self.syntax) {
            for line in &mut lines {
                if let TextLine::Instruction { text, function, line } = line
                    && let Line::Instruction(instruction) =
                        &self.assembly.functions[*function].lines[*line]
                    && self.can_translate(instruction)
                {
                    *text = self.assembled(instruction);
                }
            }
        }
        lines
    }

    /// Not if it mentions `.` or a numbered label, whose names alone do not say what is meant.
    fn can_translate(&self, instruction: &Instruction) -> bool {
        let is_anonymous = |reference: &Reference| {
            matches!(*reference, Reference::Symbol { symbol, .. }
                if self.name(symbol).chars().all(|it| it == '.' || it.is_ascii_digit()))
        };
        let references = [instruction.reference, instruction.address_immediate];
        !instruction.code.is_invalid() && !references.iter().flatten().any(is_anonymous)
    }

    /// With the absolute addresses that only assembled code has.
    pub(super) fn assembled(&mut self, instruction: &Instruction) -> String {
        // The formatter knows nothing of symbols, so these numbers keep their places.
        const ADDRESS: u32 = 1_999_999_991;
        const IMMEDIATE: u32 = 1_999_999_992;
        let Instruction { mut code, mut reference, address_immediate, .. } = *instruction;
        let is_from_rip = code.is_ip_rel_memory_operand();
        let absolute =
            reference.take_if(|_| !is_from_rip && code.op0_kind() != OpKind::NearBranch64);
        if absolute.is_some() {
            code.set_memory_displacement64(ADDRESS.into());
        }
        if address_immediate.is_some() {
            _ = code.try_set_immediate_u32(code.op_count().saturating_sub(1), IMMEDIATE);
        }
        let mut text = self.formatted(&code, reference);
        if is_from_rip && reference.is_none() {
            let distance = code.memory_displacement64().wrapping_sub(code.next_ip()) as i64;
            text = text.replacen(PLACEHOLDER, &distance.to_string(), 1);
        }
        let offset = if self.syntax == Syntax::Intel { "offset " } else { "" };
        let marks = [(ADDRESS, absolute, ""), (IMMEDIATE, address_immediate, offset)];
        for (mark, reference, before) in marks {
            if let Some(reference) = reference {
                let symbol = format!("{before}{}", self.reference(reference));
                text = text.replacen(&mark.to_string(), &symbol, 1);
            }
        }
        text
    }
}
