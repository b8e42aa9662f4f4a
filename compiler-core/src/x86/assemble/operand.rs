//! An instruction's operands, in either syntax.

use iced_x86::Register;

use super::cursor::Cursor;
use super::expression::{Expression, FACTOR, Operator, TERM};
use super::forms::VOCABULARY;
use super::parse::Parser;
use super::statements::looks_demangled;
use super::{Result, fail, unknown};
use crate::source::Diagnostic;
use crate::x86::Syntax;

pub enum Operand {
    Register(Register),
    Immediate(Expression),
    Memory(Box<Memory>),
    /// An expression with nothing around it. That is a jump's target, or else the memory at that
    /// address, or in Intel syntax an immediate if it turns out to be a number.
    Bare(Expression),
}

pub struct Memory {
    pub segment: Register,
    pub base: Register,
    pub index: Register,
    pub scale: Option<Expression>,
    pub displacement: Expression,
    /// In bytes, where `dword ptr` or the like gives it.
    pub size: Option<usize>,
}

impl Memory {
    pub fn at(displacement: Expression) -> Memory {
        let [segment, base, index] = [Register::None; 3];
        Memory { segment, base, index, scale: None, displacement, size: None }
    }
}

const SIZES: [(&str, usize); 8] = [
    ("byte", 1),
    ("word", 2),
    ("dword", 4),
    ("qword", 8),
    ("tbyte", 10),
    ("oword", 16),
    ("xmmword", 16),
    ("ymmword", 32),
];

impl<'a> Parser<'a> {
    /// Destination first, whatever the syntax.
    pub fn operands(&mut self, cursor: &mut Cursor<'a>, is_branch: bool) -> Result<Vec<Operand>> {
        if is_branch && let Some(target) = self.foreign_demangled_target(cursor)? {
            return Ok(vec![Operand::Bare(target)]);
        }
        let mut operands = Vec::new();
        while !cursor.is_at_end() && (operands.is_empty() || cursor.eat(",")) {
            operands.push(match self.syntax {
                Syntax::Att => self.att_operand(cursor)?,
                Syntax::Intel => self.intel_operand(cursor)?,
            });
        }
        cursor.expect_end()?;
        if self.syntax == Syntax::Att {
            operands.reverse();
        }
        Ok(operands)
    }

    /// `call operator new(unsigned long)`, where no label shows how far the name goes.
    fn foreign_demangled_target(&mut self, cursor: &mut Cursor<'a>) -> Result<Option<Expression>> {
        let (start, mut ahead) = (*cursor, *cursor);
        let name = cursor.text().split('@').next().unwrap_or_default();
        let is_foreign = name.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && looks_demangled(name)
            && !SIZES.iter().any(|(word, _)| ahead.eat_word(word));
        is_foreign.then(|| self.mention(cursor.advance(name.len()), start, cursor)).transpose()
    }

    /// operand := "*"? (register | "$" expression | (segment ":")? expression? address?)
    fn att_operand(&mut self, cursor: &mut Cursor<'a>) -> Result<Operand> {
        let is_indirect = cursor.eat("*");
        if cursor.eat("$") {
            return Ok(Operand::Immediate(self.expression(cursor)?));
        }
        let segment = self.register(cursor)?;
        if segment != Register::None && !(segment.is_segment_register() && cursor.eat(":")) {
            return Ok(Operand::Register(segment));
        }
        let (start, mut inside) = (*cursor, *cursor);
        let is_address = inside.eat("(") && inside.text().starts_with(['%', ',']);
        let displacement = match is_address {
            true => Expression::number(0, start.span()),
            false => self.expression(cursor)?,
        };
        let mut memory = Memory { segment, ..Memory::at(displacement) };
        if cursor.eat("(") {
            memory.base = self.register(cursor)?;
            if cursor.eat(",") {
                memory.index = self.register(cursor)?;
                if cursor.eat(",") && !cursor.text().starts_with(')') {
                    memory.scale = Some(self.expression(cursor)?);
                }
            }
            cursor.expect(")")?;
        } else if segment == Register::None && !is_indirect {
            return Ok(Operand::Bare(memory.displacement));
        }
        Ok(Operand::Memory(memory.into()))
    }

    /// A sum of registers, scaled registers and expressions, in which a bracket adds too. So
    /// `table[rax*4+8]`, `8[table+4*rax]` and `[table][rax*4][8]` are all the same.
    fn intel_operand(&mut self, cursor: &mut Cursor<'a>) -> Result<Operand> {
        let (start, mut after) = (*cursor, *cursor);
        let register = self.register(&mut after)?;
        if register != Register::None && (after.is_at_end() || after.text().starts_with(',')) {
            *cursor = after;
            return Ok(Operand::Register(register));
        }
        let mut memory = Memory::at(Expression::number(0, start.span()));
        let (mut is_memory, mut is_offset, mut open_brackets) = (false, false, 0usize);
        let mut operator = Operator::Add;
        loop {
            if operator == Operator::Add {
                if cursor.eat("[") {
                    (is_memory, open_brackets) = (true, open_brackets + 1);
                    continue;
                } else if self.intel_keyword(cursor, &mut memory, &mut is_offset)? {
                    continue;
                }
            }
            if operator != Operator::Add || !self.scaled_register(cursor, &mut memory)? {
                memory.displacement.apply(operator, self.binary(cursor, TERM, 0)?);
            }
            while open_brackets > 0 && cursor.eat("]") {
                open_brackets -= 1;
            }
            operator = match cursor.text().bytes().next() {
                Some(b'[') => Operator::Add,
                _ if cursor.eat("+") => Operator::Add,
                _ if cursor.eat("-") => Operator::Subtract,
                _ if open_brackets > 0 => return Err(cursor.expected("`]`")),
                _ => break,
            };
        }
        let span = start.until(*cursor).span();
        memory.displacement.span = span;
        if [memory.base, memory.index] != [Register::None; 2] && (is_offset || !is_memory) {
            return fail(span, "registers can be added only in an address, inside `[` and `]`");
        }
        // The stack pointer cannot be an index, but without a scale the order is free.
        if memory.index == Register::RSP && memory.scale.is_none() {
            std::mem::swap(&mut memory.base, &mut memory.index);
        }
        Ok(if is_offset {
            Operand::Immediate(memory.displacement)
        } else if is_memory || memory.size.is_some() || memory.segment != Register::None {
            Operand::Memory(memory.into())
        } else {
            Operand::Bare(memory.displacement)
        })
    }

    /// `dword ptr`, `offset`, `flat:` or a segment. Each word alone can still name a symbol.
    fn intel_keyword(
        &mut self,
        cursor: &mut Cursor<'a>,
        memory: &mut Memory,
        is_offset: &mut bool,
    ) -> Result<bool> {
        let mut after = *cursor;
        let segment = self.register(&mut after)?;
        let is_keyword = if segment != Register::None {
            let is_prefix = segment.is_segment_register() && after.eat(":");
            memory.segment = if is_prefix { segment } else { memory.segment };
            is_prefix
        } else if let Some(&(word, size)) = SIZES.iter().find(|(word, _)| after.eat_word(word)) {
            if after.is_after_space() && after.text().starts_with('[') {
                let error = Diagnostic::error(cursor.until(after).span(), "this size lacks `ptr`");
                return Err(error.with_help(format!("write `{word} ptr [`")).into());
            }
            let is_size = after.eat_word("ptr");
            memory.size = if is_size { Some(size) } else { memory.size };
            is_size
        } else if after.eat_word("flat") {
            after.eat(":")
        } else {
            let has_operand = after.eat_word("offset")
                && after.is_after_space()
                && !after.text().starts_with(['+', '-', ']', ',']);
            *is_offset |= has_operand;
            has_operand
        };
        if is_keyword {
            *cursor = after;
        }
        Ok(is_keyword)
    }

    /// `rax`, `rax*4` or `4*rax`, if that is what comes next.
    fn scaled_register(&mut self, cursor: &mut Cursor<'a>, memory: &mut Memory) -> Result<bool> {
        let (mut after, mut scale) = (*cursor, None);
        if !self.is_at_register(after) {
            scale = Some(self.binary(&mut after, FACTOR, 0)?);
            if !(after.eat("*") && self.is_at_register(after)) {
                return Ok(false);
            }
        }
        let register = self.register(&mut after)?;
        if scale.is_none() && after.eat("*") {
            scale = Some(self.binary(&mut after, FACTOR, 0)?);
        }
        if scale.is_none() && memory.base == Register::None {
            memory.base = register;
        } else if memory.index == Register::None {
            (memory.index, memory.scale) = (register, scale);
        } else {
            let message = "an address has at most two registers, and only one has a scale";
            return fail(cursor.until(after).span(), message);
        }
        *cursor = after;
        Ok(true)
    }

    pub fn is_at_register(&self, mut cursor: Cursor) -> bool {
        cursor.eat("%")
            || self.syntax == Syntax::Intel
                && cursor.word().is_some_and(|word| VOCABULARY.register(word).is_some())
    }

    /// [`Register::None`] if none comes next.
    fn register(&self, cursor: &mut Cursor) -> Result<Register> {
        if !self.is_at_register(*cursor) {
            return Ok(Register::None);
        }
        let start = *cursor;
        cursor.eat("%");
        let name = cursor.word().unwrap_or_default();
        let span = start.until(*cursor).span();
        match VOCABULARY.register(name) {
            Some(register)
                if register.is_vector_register() && register.number() > 15
                    || register.is_zmm()
                    || register.is_k()
                    || register.is_mm() =>
            {
                fail(span, "MMX and AVX-512 registers are not supported")
            }
            Some(register) => Ok(register),
            None => Err(unknown(span, "register", name, &mut VOCABULARY.register_names())),
        }
    }
}
