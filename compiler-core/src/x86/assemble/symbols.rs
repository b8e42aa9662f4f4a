//! The names of a file: labels, symbols given a value with `.set` or `=`, and those of other files.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::expression::Expression;
use super::{Result, fail};
use crate::ir::Symbol;
use crate::source::{Diagnostic, Span};

#[derive(Default)]
pub struct Symbols<'a> {
    pub entries: PrimaryMap<Symbol, Entry<'a>>,
    by_name: FxHashMap<&'a str, Symbol>,
    /// What `1b` and `1f` stand for at present.
    numbered: FxHashMap<&'a str, [Option<Symbol>; 2]>,
}

#[derive(Default)]
pub struct Entry<'a> {
    pub name: &'a str,
    pub meaning: Meaning,
    /// Its definition, or else its first mention.
    pub span: Span,
    pub is_global: bool,
    pub is_weak: bool,
    /// `.local` said so, which keeps `.comm` from exporting it.
    pub is_local: bool,
    /// `.type` said so.
    pub is_function: bool,
    /// Some expression mentions it.
    pub is_used: bool,
}

#[derive(Default)]
pub enum Meaning {
    #[default]
    Undefined,
    Label(Place),
    Value(Expression),
}

/// The start of a piece of a section, or the section's end.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub section: usize,
    pub piece: usize,
}

impl Entry<'_> {
    /// `.`, and numbered labels, of which there can be many.
    pub fn is_anonymous(&self) -> bool {
        self.name == "." || is_numbered(self.name)
    }

    pub fn is_private(&self) -> bool {
        self.name.starts_with(".L") || self.is_anonymous()
    }

    pub fn place(&self) -> Option<Place> {
        if let Meaning::Label(place) = self.meaning { Some(place) } else { None }
    }
}

fn is_numbered(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'a> Symbols<'a> {
    pub fn named(&mut self, name: &'a str, span: Span) -> Symbol {
        let add = || self.entries.push(Entry { name, span, ..Entry::default() });
        *self.by_name.entry(name).or_insert_with(add)
    }

    /// A symbol for `.`.
    pub fn here(&mut self, place: Place, span: Span) -> Symbol {
        self.entries.push(Entry {
            name: ".",
            meaning: Meaning::Label(place),
            span,
            ..Entry::default()
        })
    }

    /// The nearest label with this number, after here or before.
    pub fn numbered(&mut self, name: &'a str, is_forward: bool, span: Span) -> Result<Symbol> {
        let [before, after] = self.numbered.entry(name).or_default();
        let add = || self.entries.push(Entry { name, span, ..Entry::default() });
        match (is_forward, *before) {
            (true, _) => Ok(*after.get_or_insert_with(add)),
            (false, Some(symbol)) => Ok(symbol),
            (false, None) => fail(span, format!("there is no label `{name}:` before this")),
        }
    }

    pub fn define(&mut self, name: &'a str, span: Span, meaning: Meaning) -> Result<Symbol> {
        let mut symbol;
        if is_numbered(name) {
            symbol = self.numbered(name, true, span)?;
            self.numbered.insert(name, [Some(symbol), None]);
        } else {
            symbol = self.named(name, span);
        }
        match (&self.entries[symbol].meaning, &meaning) {
            (Meaning::Undefined, _) => {}
            // A value can be replaced, and what has used it so far keeps the old one.
            (Meaning::Value(_), Meaning::Value(_)) => {
                let is_global = std::mem::take(&mut self.entries[symbol].is_global);
                symbol = self.entries.push(Entry { name, is_global, ..Entry::default() });
                self.by_name.insert(name, symbol);
            }
            _ => {
                let error = Diagnostic::error(span, format!("`{name}` is already defined"));
                return Err(error.with_related(self.entries[symbol].span, "first here").into());
            }
        }
        let entry = &mut self.entries[symbol];
        (entry.meaning, entry.span) = (meaning, span);
        Ok(symbol)
    }
}
