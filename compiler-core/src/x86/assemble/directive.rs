//! The directives: those that gcc and clang write, and those that people commonly do.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::cursor::{Cursor, is_in_word};
use super::expression::Expression;
use super::parse::{Align, Content, Parser, Repeat, TextLine};
use super::statements::Statement;
use super::{Result, fail, unknown};
use crate::abi::object::SectionKind;
use crate::ir::Symbol;
use crate::source::{Span, describe_stray_character};
use crate::x86::Syntax;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Data(Data),
    Standard(SectionKind),
    Section,
    PushSection,
    PopSection,
    Previous,
    Align {
        is_exponent: bool,
    },
    Global,
    Weak,
    Local,
    Type,
    Set,
    Common {
        is_local: bool,
    },
    Syntax(Syntax),
    File,
    Location,
    /// It has no effect on a program that is run or statically linked.
    Ignored,
    Unsupported,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Data {
    Integers(usize),
    Floats(usize),
    Strings { ends_in_zero: bool },
    Base64,
    Zeros,
    Fill,
}

/// In the lists of `.byte` and its kin, of one section.
const MAX_VALUES: usize = 1 << 22;

const DIRECTIVES: &[(&str, Directive)] = &[
    (".byte", Directive::Data(Data::Integers(1))),
    (".short .value .word .2byte .hword", Directive::Data(Data::Integers(2))),
    (".long .int .4byte", Directive::Data(Data::Integers(4))),
    (".quad .8byte", Directive::Data(Data::Integers(8))),
    (".float .single", Directive::Data(Data::Floats(4))),
    (".double", Directive::Data(Data::Floats(8))),
    (".string .asciz", Directive::Data(Data::Strings { ends_in_zero: true })),
    (".ascii", Directive::Data(Data::Strings { ends_in_zero: false })),
    (".base64", Directive::Data(Data::Base64)),
    (".zero .skip .space", Directive::Data(Data::Zeros)),
    (".fill", Directive::Data(Data::Fill)),
    (".text", Directive::Standard(SectionKind::Text)),
    (".data", Directive::Standard(SectionKind::Data)),
    (".bss", Directive::Standard(SectionKind::Zeroed)),
    (".section", Directive::Section),
    (".pushsection", Directive::PushSection),
    (".popsection", Directive::PopSection),
    (".previous", Directive::Previous),
    (".p2align", Directive::Align { is_exponent: true }),
    (".align .balign", Directive::Align { is_exponent: false }),
    (".globl .global", Directive::Global),
    (".weak", Directive::Weak),
    (".local", Directive::Local),
    (".type", Directive::Type),
    (".set .equ .equiv", Directive::Set),
    (".comm", Directive::Common { is_local: false }),
    (".lcomm", Directive::Common { is_local: true }),
    (".att_syntax", Directive::Syntax(Syntax::Att)),
    (".intel_syntax", Directive::Syntax(Syntax::Intel)),
    (".file", Directive::File),
    (".loc", Directive::Location),
    (
        ".size .ident .extern .hidden .protected .internal .addrsig .addrsig_sym .code64 .end \
         .cfi_startproc .cfi_endproc .cfi_sections .cfi_def_cfa .cfi_def_cfa_offset .cfi_escape \
         .cfi_def_cfa_register .cfi_adjust_cfa_offset .cfi_offset .cfi_rel_offset .cfi_restore \
         .cfi_remember_state .cfi_restore_state .cfi_register .cfi_same_value .cfi_undefined \
         .cfi_personality .cfi_lsda .cfi_signal_frame",
        Directive::Ignored,
    ),
    (
        ".macro .endm .rept .irp .irpc .endr .if .ifdef .ifndef .else .elseif .endif .include \
         .incbin .org .subsection .code16 .code32 .octa .tfloat .uleb128 .sleb128 .symver .weakref",
        Directive::Unsupported,
    ),
];

impl Directive {
    pub fn named(name: &str) -> Option<Directive> {
        let has_name = |names: &str| names.split(' ').any(|it| it.eq_ignore_ascii_case(name));
        DIRECTIVES.iter().find(|(names, _)| has_name(names)).map(|&(_, directive)| directive)
    }

    pub fn changes_section(self) -> bool {
        use Directive::*;
        matches!(self, Standard(_) | Section | PushSection | PopSection | Previous)
    }
}

impl<'a> Parser<'a> {
    pub fn directive(&mut self, statement: &Statement<'a>) -> Result<()> {
        let Statement { name, whole, mut rest, .. } = *statement;
        let (directive, name_span) = (Directive::named(name), whole.until(rest).span());
        let makes_bytes = |it| {
            matches!(it, Directive::Data(_) | Directive::Align { .. } | Directive::Unsupported)
        };
        if self.is_skipping() && directive.is_none_or(makes_bytes) {
            return Ok(());
        }
        let Some(directive) = directive else {
            let mut names = DIRECTIVES.iter().flat_map(|(names, _)| names.split(' '));
            return Err(unknown(name_span, "directive", name, &mut names));
        };
        let cursor = &mut rest;
        match directive {
            Directive::Data(data) => self.data(data, cursor, whole.span())?,
            Directive::Standard(kind) => self.enter_standard(kind),
            Directive::Section => self.section(cursor)?,
            Directive::PushSection => {
                self.pushed_sections.push([self.section, self.previous_section]);
                self.section(cursor)?
            }
            Directive::PopSection => match self.pushed_sections.pop() {
                Some(sections) => [self.section, self.previous_section] = sections,
                None => return fail(name_span, "there is no `.pushsection` before this"),
            },
            Directive::Previous => std::mem::swap(&mut self.section, &mut self.previous_section),
            Directive::Align { is_exponent } => {
                let boundary = self.expression(cursor)?;
                let (filler, limit) = (self.optional(cursor)?, self.optional(cursor)?);
                let align = Align { boundary, is_exponent, filler, limit };
                self.add_piece(Content::Align(align.into()), whole.span());
            }
            Directive::Global | Directive::Weak | Directive::Local => {
                self.visibility(directive, cursor)?
            }
            Directive::Type => {
                let symbol = self.symbol(cursor)?;
                let kind = cursor.advance(cursor.text().len());
                self.unit.symbols.entries[symbol].is_function = kind.contains("function");
            }
            Directive::Set => {
                let (name, span) = self.symbol_name(cursor)?;
                cursor.expect(",")?;
                self.assign(name, span, cursor)?
            }
            Directive::Common { is_local } => self.common(is_local, cursor, whole)?,
            Directive::Syntax(syntax) => {
                _ = cursor.eat_word("prefix")
                    || syntax == Syntax::Intel && cursor.eat_word("noprefix");
                self.syntax = syntax
            }
            Directive::File | Directive::Location => self.debug_line(directive, cursor),
            Directive::Ignored => _ = cursor.advance(cursor.text().len()),
            Directive::Unsupported => return fail(name_span, format!("`{name}` is not supported")),
        }
        match directive {
            Directive::Data(_) | Directive::Set => self.add_line(TextLine::Data(whole.text())),
            Directive::Common { .. } => {}
            _ => self.add_line(TextLine::Directive(whole.text())),
        }
        cursor.expect_end()
    }

    fn data(&mut self, data: Data, cursor: &mut Cursor<'a>, span: Span) -> Result<()> {
        let mut has_more = !cursor.is_at_end() || matches!(data, Data::Zeros | Data::Fill);
        while has_more {
            let content = match data {
                Data::Integers(size) => Content::Value { size, value: self.expression(cursor)? },
                Data::Floats(size) => Content::Bytes(float(cursor.field(), size)?),
                Data::Strings { ends_in_zero } => {
                    let mut bytes = cursor.string()?;
                    while cursor.text().starts_with('"') {
                        bytes.extend(cursor.string()?);
                    }
                    bytes.extend(ends_in_zero.then_some(0));
                    Content::Bytes(bytes)
                }
                Data::Base64 => match BASE64_STANDARD.decode(cursor.string()?) {
                    Ok(bytes) => Content::Bytes(bytes),
                    Err(_) => return fail(span, "this is not base 64"),
                },
                Data::Zeros | Data::Fill => {
                    let count = self.expression(cursor)?;
                    let size = if data == Data::Fill { self.optional(cursor)? } else { None };
                    let value = self.optional(cursor)?;
                    cursor.expect_end()?;
                    repeat(count, size, value)
                }
            };
            if self.unit.end_of(self.section).piece >= MAX_VALUES {
                return fail(
                    span,
                    format!("this section has more than the limit of {MAX_VALUES} values"),
                );
            }
            self.add_piece(content, span);
            has_more = cursor.eat(",");
        }
        Ok(())
    }

    /// An argument that may be left out, as the middle one of `.p2align 4,,10` is.
    fn optional(&mut self, cursor: &mut Cursor<'a>) -> Result<Option<Expression>> {
        let is_given = cursor.eat(",") && !cursor.is_at_end() && !cursor.text().starts_with(',');
        is_given.then(|| self.expression(cursor)).transpose()
    }

    fn section(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let field = cursor.field();
        let (name, details) = (field.text().trim_matches('"'), cursor.advance(cursor.text().len()));
        if let Some(stray) = name.chars().find(|&it| !it.is_ascii() && !is_in_word(it)) {
            return Err(describe_stray_character(stray, field.span()).into());
        }
        let flags = details.split('"').nth(1);
        let is_one_of = |names: &str| names.split(' ').any(|it| name.starts_with(it));
        let is_named = |kind: &SectionKind| {
            name.strip_prefix(kind.name())
                .is_some_and(|it| it.is_empty() || it.starts_with(['.', '1']))
        };
        let kind = match (SectionKind::ALL.into_iter().find(is_named), flags) {
            (Some(kind), _) => Ok(Some(kind)),
            _ if name.is_empty() => return Err(field.expected("the section's name")),
            _ if is_one_of(".tdata .tbss") => Err("thread-local storage is not supported"),
            _ if is_one_of(".init .fini .preinit_array .ctors .dtors") => {
                Err("functions that run before or after `main` are not supported")
            }
            _ if is_one_of(".note .debug .comment .eh_frame .gcc_except_table") => Ok(None),
            (_, Some(flags)) if !flags.contains('a') => Ok(None),
            (_, Some(flags)) if flags.contains('x') => Ok(Some(SectionKind::Text)),
            (_, Some(flags)) if !flags.contains('w') => Ok(Some(SectionKind::ReadOnly)),
            _ if details.contains("nobits") => Ok(Some(SectionKind::Zeroed)),
            _ => Ok(Some(SectionKind::Data)),
        };
        self.enter(name, kind.unwrap_or(Some(SectionKind::Data)));
        kind.map(drop).or_else(|message| fail(field.span(), message))
    }

    fn visibility(&mut self, directive: Directive, cursor: &mut Cursor<'a>) -> Result<()> {
        loop {
            let symbol = self.symbol(cursor)?;
            let entry = &mut self.unit.symbols.entries[symbol];
            entry.is_local = directive == Directive::Local;
            entry.is_global = !entry.is_local;
            entry.is_weak |= directive == Directive::Weak;
            if !cursor.eat(",") {
                return Ok(());
            }
        }
    }

    /// `.comm name, size, alignment`: zeros that need no change of section.
    fn common(&mut self, is_local: bool, cursor: &mut Cursor<'a>, whole: Cursor<'a>) -> Result<()> {
        let (name, span) = self.symbol_name(cursor)?;
        cursor.expect(",")?;
        let (size, alignment) = (self.expression(cursor)?, self.optional(cursor)?);
        let symbol = self.unit.symbols.named(name, span);
        let entry = &mut self.unit.symbols.entries[symbol];
        entry.is_local |= is_local;
        entry.is_global |= !entry.is_local;
        let sections = [self.section, self.previous_section];
        self.enter("*COM*", Some(SectionKind::Zeroed));
        self.align_to(alignment.unwrap_or(Expression::number(16, span)));
        let defined = self.label(name, span);
        self.add_piece(repeat(size, None, None), whole.span());
        self.add_line(TextLine::Data(whole.text()));
        [self.section, self.previous_section] = sections;
        defined
    }

    /// `.file 2 "stdio.h"` and `.loc 1 12 5`, as far as they give lines of the main file.
    fn debug_line(&mut self, directive: Directive, cursor: &mut Cursor) {
        let mut number = || cursor.word()?.parse::<u32>().ok();
        let (file, line) = (number(), number());
        let rest = cursor.advance(cursor.text().len());
        match (directive, file) {
            (Directive::File, Some(file)) if rest.contains(".h\"") => _ = self.headers.insert(file),
            (Directive::Location, Some(file)) => {
                self.compiled_line = line.filter(|&line| line > 0 && !self.headers.contains(&file))
            }
            _ => {}
        }
    }

    fn symbol_name(&mut self, cursor: &mut Cursor<'a>) -> Result<(&'a str, Span)> {
        let start = *cursor;
        let name = self.demangled_name(cursor).or_else(|| cursor.name());
        Ok((name.ok_or_else(|| cursor.expected("a symbol"))?, start.until(*cursor).span()))
    }

    fn symbol(&mut self, cursor: &mut Cursor<'a>) -> Result<Symbol> {
        let (name, span) = self.symbol_name(cursor)?;
        Ok(self.unit.symbols.named(name, span))
    }
}

fn repeat(count: Expression, size: Option<Expression>, value: Option<Expression>) -> Content {
    let size = size.unwrap_or(Expression::number(1, count.span));
    let value = value.unwrap_or(Expression::number(0, count.span));
    Content::Repeat(Repeat { count, size, value }.into())
}

fn float(field: Cursor, size: usize) -> Result<Vec<u8>> {
    let bytes = match size {
        4 => field.text().parse().map(|value: f32| value.to_le_bytes().to_vec()),
        _ => field.text().parse().map(|value: f64| value.to_le_bytes().to_vec()),
    };
    bytes.map_err(|_| field.expected("a decimal number"))
}
