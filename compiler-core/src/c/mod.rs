//! The C front end. `docs/c.md` says which C it takes.
//!
//! ```text
//! text ─ lexer ─ preprocess ─ tokens ─ parse ⇄ check ─ typed tree ─ lower ─ IR
//! ```
//!
//! Names and types are interned, tokens are small and `Copy`, and the tree lives in arenas.

mod check;
mod constant;
mod dump;
mod lexer;
pub mod limits;
mod literal;
mod lower;
mod name;
mod operator;
mod parse;
mod preprocess;
mod prototypes;
mod token;
mod tree;
mod types;

use self::preprocess::Preprocessed;
use self::token::{TokenKind, Tokens};
use self::tree::Program;
use crate::abi::prototype::Prototype;
use crate::ir::Module;
use crate::source::{
    Diagnostics, FileId, Lexeme, Outline, SourceMap, describe_stray_character,
    describe_unclosed_literal,
};

/// One C file to compile, with all that it may need.
pub struct Input<'a> {
    pub file: FileId,
    /// The headers that the file includes are added to it.
    pub sources: &'a mut SourceMap,
    pub options: &'a Options,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How `#include` gets at files. Without it there are only the bundled headers.
    pub read_file: Option<ReadFile>,
    /// `-I`
    pub include_folders: Vec<String>,
    /// `-D` and `-U`, in their order.
    pub macros: Vec<MacroOption>,
    /// `-fwrapv`: signed overflow wraps, rather than being undefined.
    pub wraps: bool,
    /// `-fno-strict-aliasing`
    pub no_strict_aliasing: bool,
}

#[derive(Clone, Debug)]
pub enum MacroOption {
    /// `NAME`, `NAME=BODY` or `NAME(PARAMETERS)=BODY`
    Define(String),
    Undefine(String),
}

/// Gives `Ok(None)` if there is no file at a path. An error says why one cannot be read.
pub type ReadFile = fn(&str) -> Result<Option<String>, String>;

/// The IR of a file, unless it has errors.
pub fn compile(mut input: Input, diagnostics: &mut Diagnostics) -> Option<Module> {
    let (program, tokens) = check(&mut input, diagnostics)?;
    let module = lower::lower(&program, &tokens, input.options, diagnostics);
    (!diagnostics.has_errors()).then_some(module)
}

/// Those of the functions that it defines, unless the file has errors.
pub fn prototypes(mut input: Input, diagnostics: &mut Diagnostics) -> Option<Vec<Prototype>> {
    let (program, tokens) = check(&mut input, diagnostics)?;
    Some(prototypes::prototypes(&program, &tokens.names))
}

/// What `-E` prints.
pub fn preprocessed_text(mut input: Input, diagnostics: &mut Diagnostics) -> Option<String> {
    let unit =
        preprocess::preprocess(&mut input, diagnostics).filter(|_| !diagnostics.has_errors())?;
    Some(preprocess::print_source(&unit.tokens, input.sources))
}

/// The tokens after preprocessing.
pub fn tokens(mut input: Input, diagnostics: &mut Diagnostics) -> Option<Vec<Lexeme>> {
    let unit = tokenize(&mut input, diagnostics).filter(|_| !diagnostics.has_errors())?;
    Some(preprocess::list_tokens(&unit.tokens, input.sources))
}

/// The typed tree, unless the file has errors.
pub fn tree(mut input: Input, diagnostics: &mut Diagnostics) -> Option<Outline> {
    check(&mut input, diagnostics).map(|(program, tokens)| dump::tree(&program, &tokens))
}

/// Whether a file of a [`SourceMap`] is one of toyc's own, and not on any disk.
pub fn is_bundled(name: &str) -> bool {
    name.starts_with('<') && name != "<stdin>"
}

fn check(input: &mut Input, diagnostics: &mut Diagnostics) -> Option<(Program, Tokens)> {
    let unit = tokenize(input, diagnostics)?;
    let program = parse::parse(&unit, diagnostics).finish();
    (!diagnostics.has_errors()).then_some((program, unit.tokens))
}

/// Preprocesses a file. Text that makes no token ends the compilation here, since what the parser
/// would say about its surroundings could only mislead.
fn tokenize(input: &mut Input, diagnostics: &mut Diagnostics) -> Option<Preprocessed> {
    let unit = preprocess::preprocess(input, diagnostics)?;
    let mut faulty_line = None;
    for &token in &unit.tokens.list {
        let describe = match token.kind {
            TokenKind::Stray => |text: &str, span| {
                describe_stray_character(text.chars().next().unwrap_or_default(), span)
            },
            TokenKind::Unterminated => describe_unclosed_literal,
            _ => continue,
        };
        // After a curly quote, the text that it was meant to quote would give errors of its own.
        let line = Some((input.sources.file_at(token.span.start), input.sources.line(token.span)));
        if std::mem::replace(&mut faulty_line, line) != line {
            diagnostics.push(describe(token.spelling(&unit.tokens.names), token.span));
        }
        if diagnostics.is_full() {
            break;
        }
    }
    faulty_line.is_none().then_some(unit)
}
