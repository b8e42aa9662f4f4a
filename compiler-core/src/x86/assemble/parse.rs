//! Turns statements into the pieces of sections. Nothing has a size or an offset yet.

use std::collections::BTreeSet;

use iced_x86::FlowControl;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cursor::Cursor;
use super::expression::Expression;
use super::forms::{VOCABULARY, suffix_size};
use super::instruction::{Encoding, Parsed, named_comparison};
use super::statements::{Kind, Statement};
use super::symbols::{Meaning, Place, Symbols};
use super::{Result, fail, listing, unknown};
use crate::abi::object::SectionKind;
use crate::ir::Symbol;
use crate::source::{Diagnostic, Diagnostics, SourceFile, Span};
use crate::x86::Syntax;

#[derive(Default)]
pub struct Unit<'a> {
    pub sections: Vec<Section<'a>>,
    pub symbols: Symbols<'a>,
}

/// All sections of a kind end up in one, in the order of their first mention.
pub struct Section<'a> {
    /// None for notes and debugging information, which are skipped.
    pub kind: Option<SectionKind>,
    pub pieces: Vec<Piece>,
    pub lines: Vec<TextLine<'a>>,
}

pub struct Piece {
    pub content: Content,
    pub span: Span,
}

pub enum Content {
    Instruction(Box<Parsed>),
    /// What layout makes of an instruction.
    Encoded(Box<Encoding>),
    Bytes(Vec<u8>),
    Value {
        size: usize,
        value: Expression,
    },
    Repeat(Box<Repeat>),
    Align(Box<Align>),
}

pub struct Repeat {
    pub count: Expression,
    /// Of each value, in bytes.
    pub size: Expression,
    pub value: Expression,
}

pub struct Align {
    pub boundary: Expression,
    pub is_exponent: bool,
    /// Without one, code is padded with no-ops.
    pub filler: Option<Expression>,
    /// Where it would take more bytes than this, there is no padding.
    pub limit: Option<Expression>,
}

/// A statement as a listing shows it.
pub enum TextLine<'a> {
    Label(Symbol),
    Directive(&'a str),
    Data(&'a str),
    Instruction { text: String, piece: usize, syntax: Syntax, compiled_line: Option<u32> },
}

pub struct Parser<'a> {
    pub unit: Unit<'a>,
    pub syntax: Syntax,
    pub section: usize,
    pub previous_section: usize,
    pub pushed_sections: Vec<[usize; 2]>,
    pub sections_by_name: FxHashMap<&'a str, usize>,
    pub demangled: BTreeSet<&'a str>,
    /// The numbers that `.file` gave to headers.
    pub headers: BTreeSet<u32>,
    /// The line that `.loc` last named, unless that is in a header.
    pub compiled_line: Option<u32>,
    /// clang writes `rep;movsq`, where the prefix is a statement of its own.
    prefixes: Vec<(&'static str, u8, Span)>,
}

const PREFIXES: [(&str, u8); 9] = [
    ("rep", 0xf3),
    ("repe", 0xf3),
    ("repz", 0xf3),
    ("repne", 0xf2),
    ("repnz", 0xf2),
    ("lock", 0xf0),
    ("notrack", 0x3e),
    ("cs", 0x2e),
    ("bnd", 0xf2),
];

pub fn parse<'a>(
    file: &SourceFile,
    statements: &[Statement<'a>],
    diagnostics: &mut Diagnostics,
) -> Unit<'a> {
    let demangled = statements.iter().filter(|it| it.kind == Kind::DemangledLabel);
    let mut parser = Parser {
        unit: Unit::default(),
        syntax: listing::first_syntax(statements),
        section: 0,
        previous_section: 0,
        pushed_sections: Vec::new(),
        sections_by_name: FxHashMap::default(),
        demangled: demangled.map(|statement| statement.name).collect(),
        headers: BTreeSet::new(),
        compiled_line: None,
        prefixes: Vec::new(),
    };
    parser.enter_standard(SectionKind::Text);
    let placements = listing::is_listing(statements).then(|| listing::placements(statements));
    for (index, statement) in statements.iter().enumerate() {
        if let Some(placement) = placements.as_ref().and_then(|placements| placements[index]) {
            parser.enter_standard(placement.section);
            parser.align(placement.alignment, statement.whole.span());
        }
        if let Err(mut error) = parser.statement(statement) {
            error.help = nasm_habit(file, statement).map(String::from).or(error.help);
            diagnostics.push(*error);
        }
        if diagnostics.is_full() {
            break;
        }
    }
    if let Err(error) = parser.refuse_lone_prefix() {
        diagnostics.push(*error);
    }
    if placements.is_some() {
        for entry in parser.unit.symbols.entries.values_mut() {
            entry.is_global |= entry.place().is_some() && !entry.is_private() && !entry.is_local;
        }
    }
    parser.unit
}

impl Unit<'_> {
    pub fn end_of(&self, section: usize) -> Place {
        Place { section, piece: self.sections[section].pieces.len() }
    }
}

impl<'a> Parser<'a> {
    fn statement(&mut self, statement: &Statement<'a>) -> Result<()> {
        let Statement { kind, name, whole, mut rest } = *statement;
        if kind != Kind::Instruction {
            self.refuse_lone_prefix()?;
        }
        match kind {
            Kind::Directive => self.directive(statement),
            _ if self.is_skipping() => Ok(()),
            Kind::Label | Kind::DemangledLabel => self.label(name, whole.span()),
            Kind::Assignment => {
                self.add_line(TextLine::Data(whole.text()));
                self.assign(name, whole.span(), &mut rest)?;
                rest.expect_end()
            }
            Kind::Instruction => self.instruction(whole),
        }
    }

    pub fn is_skipping(&self) -> bool {
        self.unit.sections[self.section].kind.is_none()
    }

    pub fn label(&mut self, name: &'a str, span: Span) -> Result<()> {
        let place = self.unit.end_of(self.section);
        let symbol = self.unit.symbols.define(name, span, Meaning::Label(place))?;
        self.add_line(TextLine::Label(symbol));
        Ok(())
    }

    pub fn assign(&mut self, name: &'a str, span: Span, cursor: &mut Cursor<'a>) -> Result<()> {
        if name == "." {
            return fail(span, "`.` cannot be assigned to; use `.skip` or `.balign`");
        }
        let value = self.expression(cursor)?;
        self.unit.symbols.define(name, span, Meaning::Value(value)).map(drop)
    }

    fn instruction(&mut self, mut cursor: Cursor<'a>) -> Result<()> {
        let span = cursor.span();
        while let Some(&(name, byte)) = PREFIXES.iter().find(|(name, _)| cursor.eat_word(name)) {
            self.prefixes.push((name, byte, span));
        }
        if cursor.is_at_end() {
            return Ok(());
        }
        let (start, prefixes) = (cursor, std::mem::take(&mut self.prefixes));
        let written = cursor.word().ok_or_else(|| cursor.expected("an instruction"))?;
        let mnemonic = written.to_ascii_lowercase();
        let is_branch = is_branch(&mnemonic, start.until(cursor).span())?;
        let words: Vec<&str> = prefixes.iter().map(|prefix| prefix.0).chain([written]).collect();
        let text = format!("{:7} {}", words.join(" "), cursor.text()).trim_end().to_owned();
        let operands = self.operands(&mut cursor, is_branch)?;
        let prefixes: SmallVec<_> = prefixes.iter().map(|prefix| prefix.1).collect();
        let (syntax, compiled_line) = (self.syntax, self.compiled_line);
        let piece = self.unit.end_of(self.section).piece;
        self.add_line(TextLine::Instruction { text, piece, syntax, compiled_line });
        let parsed = Parsed { prefixes, mnemonic, operands, syntax, is_branch };
        self.add_piece(Content::Instruction(parsed.into()), span);
        Ok(())
    }

    fn refuse_lone_prefix(&mut self) -> Result<()> {
        match std::mem::take(&mut self.prefixes).first() {
            Some(&(name, _, span)) => fail(span, format!("`{name}` needs an instruction after it")),
            None => Ok(()),
        }
    }

    pub fn align(&mut self, boundary: i64, span: Span) {
        if boundary > 1 {
            self.align_to(Expression::number(boundary, span));
        }
    }

    pub fn align_to(&mut self, boundary: Expression) {
        let span = boundary.span;
        let align = Align { boundary, is_exponent: false, filler: None, limit: None };
        self.add_piece(Content::Align(align.into()), span);
    }

    pub fn add_piece(&mut self, content: Content, span: Span) {
        self.unit.sections[self.section].pieces.push(Piece { content, span });
    }

    pub fn add_line(&mut self, line: TextLine<'a>) {
        self.unit.sections[self.section].lines.push(line);
    }

    pub fn enter_standard(&mut self, kind: SectionKind) {
        self.enter(kind.name(), Some(kind));
    }

    /// A section keeps the kind that it had when it was first entered.
    pub fn enter(&mut self, name: &'a str, kind: Option<SectionKind>) {
        let sections = &mut self.unit.sections;
        let add = || {
            sections.push(Section { kind, pieces: Vec::new(), lines: Vec::new() });
            sections.len() - 1
        };
        self.previous_section = self.section;
        self.section = *self.sections_by_name.entry(name).or_insert_with(add);
    }
}

/// Advice on a faulty statement that NASM, which many courses teach, would have taken.
fn nasm_habit(file: &SourceFile, statement: &Statement) -> Option<&'static str> {
    const DIRECTIVES: &str = "section segment global extern default bits db dw dd dq resb resq";
    let before = &file.text[..file.range(statement.whole.span()).start];
    if statement.kind != Kind::Instruction {
        None
    } else if DIRECTIVES.split(' ').any(|name| name.eq_ignore_ascii_case(statement.name)) {
        Some("this looks like NASM; toyc takes GNU as's directives, such as `.text` and `.byte`")
    } else {
        let is_comment = before.trim_end_matches([' ', '\t']).ends_with(';')
            && VOCABULARY.any_form(statement.name).is_none();
        is_comment.then_some("`;` separates statements here; a comment starts with `#`")
    }
}

/// Fails if there is no such instruction.
fn is_branch(mnemonic: &str, span: Span) -> Result<bool> {
    let string_stem =
        mnemonic.get(..4).filter(|it| ["movs", "cmps", "stos", "lods", "scas"].contains(it));
    match VOCABULARY.any_form(mnemonic) {
        _ if is_x87(mnemonic) => {
            let error = Diagnostic::error(span, "x87 instructions are not supported");
            Err(error
                .with_help("compilers use them for `long double`; use `double` instead")
                .into())
        }
        Some(code) => Ok(match code.flow_control() {
            FlowControl::Call => mnemonic.starts_with("call"),
            FlowControl::Next | FlowControl::Return | FlowControl::Interrupt => false,
            flow => !matches!(flow, FlowControl::Exception | FlowControl::XbeginXabortXend),
        }),
        None if string_stem == Some(mnemonic) || named_comparison(mnemonic).is_some() => Ok(false),
        None => {
            // A slip in `addl` is nearest to `add`, and the answer should have the suffix too.
            let suffix = mnemonic.get(mnemonic.len() - 1..).filter(|it| suffix_size(it).is_some());
            let suffixed = VOCABULARY.mnemonics().filter(|it| it.len() <= 5);
            let suffixed: Vec<String> =
                suffixed.filter_map(|name| Some(format!("{name}{}", suffix?))).collect();
            let mut names = VOCABULARY.mnemonics().chain(suffixed.iter().map(String::as_str));
            Err(unknown(span, "instruction", mnemonic, &mut names))
        }
    }
}

fn is_x87(mnemonic: &str) -> bool {
    const STARTS: &str = "f2x fabs fadd fchs fcmov fcom fcos fdiv ffree fiadd ficom fidiv fild fimul \
        finit fist fisub fld fmul fninit fnst fpatan fprem fptan frnd fscale fsin fsqrt fst fsub \
        ftst fucom fwait fxam fxch fxtract fyl";
    mnemonic.starts_with('f') && STARTS.split(' ').any(|start| mnemonic.starts_with(start))
}
