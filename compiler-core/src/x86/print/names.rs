//! Symbols as the assembler must see them. In Intel syntax a name such as `rax`, `byte` or `mod`
//! would be read as a register or an operator, so expressions use an alias that is set up before
//! that syntax begins.

use std::borrow::Cow;

use super::{AssemblyPrinter, Syntax};
use crate::ir::Symbol;

const RESERVED: &str = "al cl dl bl ah ch dh bh axl cxl dxl bxl spl bpl sil dil ax cx dx bx sp bp si di \
    eax ecx edx ebx esp ebp esi edi eip eiz rax rcx rdx rbx rsp rbp rsi rdi rip riz es cs ss ds fs gs st flat \
    byte word dword fword qword mmword tbyte oword xmmword ymmword zmmword near far short ptr bcst \
    offset and or xor not mod shl shr eq ne lt le gt ge";

/// Families of numbered registers.
const NUMBERED: [&str; 13] =
    ["r", "mm", "xmm", "ymm", "zmm", "tmm", "k", "cr", "dr", "db", "tr", "bnd", "st"];

fn is_reserved_in_intel_syntax(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_numbered = |family: &&str| {
        let number =
            name.strip_prefix(family).map(|rest| rest.trim_end_matches(['b', 'w', 'd', 'l']));
        number.is_some_and(|number| number.parse::<u8>().is_ok())
    };
    name == "$" || NUMBERED.iter().any(is_numbered) || RESERVED.split(' ').any(|word| word == name)
}

impl<'a> AssemblyPrinter<'a> {
    pub(super) fn name(&self, symbol: Symbol) -> &'a str {
        &self.assembly.symbols[symbol].name
    }

    pub(super) fn in_expression(&self, symbol: Symbol) -> Cow<'a, str> {
        match (self.name(symbol), self.syntax) {
            (name, _) if self.assembly.written.is_some() => name.into(),
            (name, Syntax::Intel) if is_reserved_in_intel_syntax(name) => alias(name).into(),
            // Or it would be taken for an immediate.
            (name, Syntax::Att) if name.starts_with('$') => format!("({name})").into(),
            (name, _) => name.into(),
        }
    }

    pub(in crate::x86) fn with_offset(&self, symbol: Symbol, offset: i64) -> String {
        match offset {
            0 => self.in_expression(symbol).into_owned(),
            _ => format!("{}{offset:+}", self.in_expression(symbol)),
        }
    }

    pub(super) fn declare_aliases(&mut self) {
        for symbol in
            self.assembly.symbols.values().filter(|it| is_reserved_in_intel_syntax(&it.name))
        {
            self.directive(format!(".set {}, {}", alias(&symbol.name), symbol.name));
        }
    }
}

fn alias(name: &str) -> String {
    format!(".L.{name}")
}
