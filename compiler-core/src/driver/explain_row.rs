//! The explanation of any one row of a listing.

use super::session::Product;
use super::{Code, Column, Document, Session, Target};
use crate::explain::{Explanation, RowKind, Written};
use crate::x86::{Line, Syntax};

impl Session {
    /// `row` counts in the column's listing. None if there is nothing to say.
    pub fn explain_row(
        &mut self,
        document: &Document,
        column: &Column,
        row: usize,
    ) -> Option<Explanation> {
        let listing = self.listing(document, column);
        self.with_build(document, column, |build| {
            let product = build.product.as_ref()?;
            let row = listing.rows.get(row)?;
            match (row.kind, product) {
                (RowKind::Instruction, Product::MachineCode(code)) => {
                    code.explain_instruction(row.offset?, column.switches.syntax())
                }
                (RowKind::Heading | RowKind::Label, Product::MachineCode(_)) => {
                    Some(Explanation::of_label(row.text.trim_end_matches(':')))
                }
                (_, Product::MachineCode(_)) => Explanation::of_directive(&row.text),
                (RowKind::Instruction, _) if column.target == Target::Llvm => {
                    Explanation::of_llvm(&row.text)
                }
                (RowKind::Instruction, _) => Explanation::of_bytecode(&row.text),
                _ => None,
            }
        })
    }
}

impl Code {
    /// Of the instruction that starts at `offset` in the text section.
    pub fn explain_instruction(&self, offset: u32, syntax: Syntax) -> Option<Explanation> {
        let functions = self.assembly.functions.iter().zip(&self.encoded.lines);
        let mut lines = functions.flat_map(|(function, ranges)| function.lines.iter().zip(ranges));
        let instruction = lines.find_map(|(line, range)| match line {
            Line::Instruction(instruction) if range.start == offset => Some(instruction),
            _ => None,
        })?;
        let written = Written::of(&self.assembly, instruction, syntax);
        Explanation::of_instruction(&written, &self.encoded.object, offset)
    }
}
