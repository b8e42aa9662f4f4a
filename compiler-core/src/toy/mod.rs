//! The Toy front end: lex, parse, resolve names, check paths, infer types, lower to the IR.
//! `docs/toy.md` defines the language.

mod ast;
mod dump;
mod infer;
mod lexer;
mod lower;
mod parser;
mod paths;
mod resolve;

use crate::abi::prototype::{Kind, Prototype};
use crate::ir::Module;
use crate::source::{Diagnostics, FileId, Lexeme, Outline, SourceMap};

/// The IR of a program, unless it has errors.
pub fn compile(sources: &SourceMap, file: FileId, diagnostics: &mut Diagnostics) -> Option<Module> {
    let mut checked = check(sources, file, diagnostics)?;
    Some(lower::lower(&checked.program, &checked.names, &mut checked.types))
}

/// Those of the functions that it defines, unless the program has errors.
pub fn prototypes(
    sources: &SourceMap,
    file: FileId,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Prototype>> {
    let Checked { program, mut types, .. } = check(sources, file, diagnostics)?;
    let functions = program.functions.iter().filter(|(_, function)| !function.is_main_program);
    let prototypes = functions.map(|(id, function)| {
        let mut kinds =
            types.signatures[id].clone().into_iter().map(|it| match types.settled(it) {
                Ok(infer::Type::Bool) => Kind::Bool,
                _ => Kind::LONG,
            });
        let names = function.parameters.iter().map(|name| name.text.to_owned());
        Prototype {
            name: function.name.text.to_owned(),
            symbol: lower::symbol_name(function.name.text),
            parameters: names.zip(&mut kinds).collect(),
            is_variadic: false,
            result: kinds.next().unwrap_or(Kind::LONG),
        }
    });
    Some(prototypes.collect())
}

pub fn tokens(sources: &SourceMap, file: FileId, diagnostics: &mut Diagnostics) -> Vec<Lexeme> {
    dump::tokens(sources, &lexer::lex(sources.file(file), diagnostics))
}

/// The syntax tree with the inferred types, unless the program has errors.
pub fn tree(sources: &SourceMap, file: FileId, diagnostics: &mut Diagnostics) -> Option<Outline> {
    let mut checked = check(sources, file, diagnostics)?;
    Some(dump::tree(&checked.program, &mut checked.types))
}

struct Checked<'a> {
    program: ast::Program<'a>,
    names: resolve::Names<'a>,
    types: infer::Types,
}

fn check<'a>(
    sources: &'a SourceMap,
    file: FileId,
    diagnostics: &mut Diagnostics,
) -> Option<Checked<'a>> {
    let file = sources.file(file);
    let tokens = lexer::lex(file, diagnostics);
    let program = parser::parse(file, &tokens, diagnostics);
    // With statements missing, the later checks would report faults that are not there.
    let checked = (!diagnostics.has_errors()).then(|| {
        let names = resolve::resolve(&program, diagnostics);
        let reaches_end = paths::check(&program, &names, diagnostics);
        let types = infer::infer(&program, &names, &reaches_end, diagnostics);
        Checked { program, names, types }
    });
    diagnostics.sort();
    checked.filter(|_| !diagnostics.has_errors())
}
