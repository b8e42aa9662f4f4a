//! What the bundled headers declare, for programs that use it without including them. The headers
//! are compiled on the side, so they stay the one source of these facts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::scope::Meaning;
use crate::c::name::Name;
use crate::c::preprocess::{BUNDLED_HEADERS, preprocess};
use crate::c::token::{TokenKind, Tokens};
use crate::c::tree::{Attributes, Global, Program};
use crate::c::types::{Type, TypeKind};
use crate::c::{Input, Options, parse};
use crate::source::{Diagnostics, SourceMap, Span};

#[derive(Default)]
pub struct Library {
    tokens: Tokens,
    program: Program,
    entries: FxHashMap<String, Entry>,
    /// The functions that the program declares for itself, anywhere at file scope.
    own_functions: FxHashSet<Name>,
}

struct Entry {
    /// With its angle brackets.
    header: String,
    global: Option<Global>,
}

impl Library {
    fn read(own_tokens: &Tokens) -> Option<Library> {
        let text: String = BUNDLED_HEADERS
            .iter()
            .filter(|(_, text)| !text.starts_with("#error"))
            .map(|(name, _)| format!("#include <{name}>\n"))
            .collect();
        let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
        let file = sources.add("", &text).ok()?;
        let unit = preprocess(
            &mut Input { file, sources: &mut sources, options: &Options::default() },
            &mut diagnostics,
        )?;
        let checker = parse::parse(&unit, &mut diagnostics);

        let mut entries = FxHashMap::default();
        let mut add = |name: Name, span: Span, global| {
            let header = sources.file(sources.file_at(span.start)).name.clone();
            if header.ends_with(".h>") {
                entries
                    .entry(unit.tokens.names[name].to_owned())
                    .or_insert(Entry { header, global });
            }
        };
        for binding in checker.ordinary.this_scope() {
            let global =
                if let Meaning::Global(global) = binding.meaning { Some(global) } else { None };
            add(binding.name, unit.tokens.span(binding.extent), global);
        }
        unit.macros.iter().for_each(|&(name, span)| add(name, span, None));
        let program = checker.program;
        Some(Library {
            tokens: unit.tokens,
            program,
            entries,
            own_functions: own_functions(own_tokens),
        })
    }

    /// The header that declares a name.
    pub fn header_of(&self, name: &str) -> Option<&str> {
        self.entries.get(name).map(|entry| entry.header.as_str())
    }

    pub fn is_own_function(&self, name: Name) -> bool {
        self.own_functions.contains(&name)
    }
}

fn own_functions(tokens: &Tokens) -> FxHashSet<Name> {
    let mut depth = 0;
    let mut names = FxHashSet::default();
    for pair in tokens.list.windows(2) {
        match (pair[0].kind, pair[1].kind) {
            (TokenKind::LeftBrace, _) => depth += 1,
            (TokenKind::RightBrace, _) => depth -= 1,
            (TokenKind::Identifier, TokenKind::LeftParen) if depth == 0 => {
                _ = names.insert(pair[0].text)
            }
            _ => {}
        }
    }
    names
}

impl Checker<'_> {
    pub(super) fn library(&mut self) -> &Library {
        self.library.get_or_insert_with(|| Box::new(Library::read(self.tokens).unwrap_or_default()))
    }

    /// The type of a standard function.
    pub(super) fn library_function(&mut self, name: &str) -> Option<(Type, Attributes)> {
        let global = self.library().entries.get(name)?.global?;
        let library = self.library.take()?;
        let data = &library.program[global];
        let found = self.import(&library, data.ty).filter(|&ty| self.types().is_function(ty));
        let attributes = data.attributes;
        self.library = Some(library);
        Some((found?, attributes))
    }

    /// A type of the library's as a type of this program's. There is none for a struct by value.
    fn import(&mut self, library: &Library, ty: Type) -> Option<Type> {
        let theirs = &library.program.types;
        let ours = match theirs.kind(ty) {
            TypeKind::Pointer(target) => {
                let record = theirs
                    .record(target)
                    .map(|record| &library.tokens.names[theirs.records[record].tag]);
                let target = match record {
                    // The program cannot look inside a struct that it has not declared.
                    Some(tag) => {
                        let own = self.tokens.names.find(tag).and_then(|tag| self.tags.find(tag));
                        self.program
                            .types
                            .qualify(own.map_or(Type::VOID, |own| own.meaning), target.qualifiers())
                    }
                    None => self.import(library, target)?,
                };
                self.program.types.pointer_to(target)
            }
            TypeKind::Function(_) => {
                let mut signature = theirs.signature(ty)?.clone();
                for ty in signature.parameters.iter_mut().chain([&mut signature.result]) {
                    *ty = self.import(library, *ty)?;
                }
                self.program.types.function(signature)
            }
            TypeKind::Record(_) | TypeKind::Array(..) => return None,
            _ => theirs.underlying(ty),
        };
        Some(self.program.types.qualify(ours, ty.qualifiers()))
    }
}
