//! Interned spellings. A token carries a small number in place of its text, so that comparing
//! names, and finding what a name means, needs no hashing after the lexer.

use std::hash::BuildHasher;
use std::ops::Index;

use cranelift_entity::{EntityRef, entity_impl};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::token::{KEYWORDS, TokenKind};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(u32);
entity_impl!(Name, "name");

impl Name {
    /// The empty spelling, which also stands for "has no name".
    pub const NONE: Name = Name(0);

    /// Keywords are interned first, in the order of their table.
    pub fn keyword(self) -> Option<TokenKind> {
        KEYWORDS.get(self.index().wrapping_sub(1)).map(|&(_, kind)| kind)
    }
}

pub struct Names {
    /// All spellings, end to end.
    text: String,
    /// Name `n` is the text between bounds `n` and `n + 1`.
    bounds: Vec<u32>,
    table: HashTable<Name>,
}

impl Default for Names {
    fn default() -> Self {
        let table = HashTable::with_capacity(3000);
        let mut names = Names { text: String::new(), bounds: vec![0], table };
        names.intern("");
        for (spelling, _) in KEYWORDS {
            names.intern(spelling);
        }
        names.intern(Names::VA_LIST_TAG);
        names
    }
}

impl Names {
    /// The one name that the checker needs even if the program never mentions it.
    pub const VA_LIST_TAG: &str = "__va_list_tag";

    pub fn intern(&mut self, spelling: &str) -> Name {
        let hash = FxBuildHasher.hash_one(spelling.as_bytes());
        let Names { text, bounds, table } = self;
        let bytes = |name: &Name| &text.as_bytes()[range(bounds, *name)];
        if let Some(&name) = table.find(hash, |name| bytes(name) == spelling.as_bytes()) {
            return name;
        }
        let name = Name::new(bounds.len() - 1);
        table.insert_unique(hash, name, |name| FxBuildHasher.hash_one(bytes(name)));
        text.push_str(spelling);
        bounds.push(text.len() as u32);
        name
    }

    /// The name with this spelling, if the program mentions it at all.
    pub fn find(&self, spelling: &str) -> Option<Name> {
        let hash = FxBuildHasher.hash_one(spelling.as_bytes());
        self.table.find(hash, |&name| &self[name] == spelling).copied()
    }
}

impl Index<Name> for Names {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        &self.text[range(&self.bounds, name)]
    }
}

fn range(bounds: &[u32], name: Name) -> std::ops::Range<usize> {
    bounds[name.index()] as usize..bounds[name.index() + 1] as usize
}
