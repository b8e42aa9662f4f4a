//! One instruction as text, by iced-x86's formatters, set up to write what gcc would.

use iced_x86::{
    Code, ConditionCode, FlowControl, Formatter, GasFormatter, IntelFormatter, MemorySizeOptions,
    NumberBase, OpKind, SymbolResolver, SymbolResult,
};

use super::{AssemblyPrinter, Syntax};
use crate::abi::object::RelocationKind;
use crate::ir::Linkage;
use crate::x86::assembly::{Instruction, Reference};

/// The formatter writes this where a symbol belongs, since it cannot see an instruction's reference.
pub(super) const PLACEHOLDER: &str = "?";

struct Placeholders;

impl SymbolResolver for Placeholders {
    fn symbol(
        &mut self,
        instruction: &iced_x86::Instruction,
        _operand: u32,
        instruction_operand: Option<u32>,
        address: u64,
        _address_size: u32,
    ) -> Option<SymbolResult<'_>> {
        let is_reference = match instruction.op_kind(instruction_operand?) {
            OpKind::NearBranch64 => true,
            OpKind::Memory => instruction.is_ip_rel_memory_operand(),
            _ => false,
        };
        is_reference.then(|| SymbolResult::with_str(address, PLACEHOLDER))
    }
}

pub fn formatter(syntax: Syntax) -> Box<dyn Formatter> {
    let resolver: Option<Box<dyn SymbolResolver>> = Some(Box::new(Placeholders));
    let mut formatter: Box<dyn Formatter> = match syntax {
        Syntax::Att => Box::new(GasFormatter::with_options(resolver, None)),
        Syntax::Intel => Box::new(IntelFormatter::with_options(resolver, None)),
    };
    let options = formatter.options_mut();
    options.set_first_operand_char_index(8);
    options.set_space_after_operand_separator(true);
    options.set_number_base(NumberBase::Decimal);
    options.set_signed_immediate_operands(true);
    options.set_rip_relative_addresses(true);
    options.set_show_branch_size(false);
    options.set_memory_size_options(MemorySizeOptions::Always);
    formatter
}

impl AssemblyPrinter<'_> {
    pub fn instruction(&mut self, instruction: &Instruction) -> String {
        match self.assembly.written {
            Some(_) => self.assembled(instruction),
            None => self.formatted(&instruction.code, instruction.reference),
        }
    }

    pub(super) fn formatted(
        &mut self,
        code: &iced_x86::Instruction,
        reference: Option<Reference>,
    ) -> String {
        // gcc writes no size on these, nor the implied operands of a string instruction.
        let is_bare = code.flow_control() != FlowControl::Next
            || code.code() == Code::Leaveq
            || code.condition_code() != ConditionCode::None;
        self.formatter.options_mut().set_gas_show_mnemonic_size_suffix(!is_bare);
        let mut text = String::new();
        if code.is_string_instruction() {
            self.formatter.format_mnemonic(code, &mut text);
        } else {
            self.formatter.format(code, &mut text);
        }
        match reference {
            Some(reference) => text.replacen(PLACEHOLDER, &self.reference(reference), 1),
            None => text,
        }
    }

    pub(super) fn reference(&self, reference: Reference) -> String {
        let (symbol, offset, kind) = match reference {
            Reference::Label(label) => return label.to_string(),
            Reference::Symbol { symbol, offset, kind } => (symbol, offset, kind),
        };
        let is_imported = self.assembly.symbols[symbol].linkage == Linkage::Imported;
        match kind {
            RelocationKind::Plt32 if is_imported => format!("{}@PLT", self.in_expression(symbol)),
            RelocationKind::Got32 => format!("{}@GOTPCREL", self.in_expression(symbol)),
            _ => self.with_offset(symbol, offset.into()),
        }
    }
}
