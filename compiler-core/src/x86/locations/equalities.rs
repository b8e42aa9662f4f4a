//! Which things hold the same value: a partition, as in Kildall's value numbering. A copy puts its
//! destination into the class of its source, and any other write takes it out of its class. Where
//! paths meet, two things stay together only if they are together on both.

use rustc_hash::FxHashMap;

use super::Place;
use crate::ir::Variable;
use crate::x86::registers::Reg;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    Place(Place),
    /// One of the inputs of the formula that a variable is bound to.
    Input(Variable, u8),
    /// A virtual register, wherever allocation has put it.
    Name(Reg),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub item: Item,
    pub class: u32,
    /// For a place, how many of its low bytes have the value. For an input, the formula.
    pub detail: u32,
}

/// What is not listed is equal to nothing else.
#[derive(Clone, Default)]
pub struct Equalities {
    /// In the order of their items.
    pub entries: Vec<Entry>,
    /// The markers of outdated memory that are in force on any path, in order.
    pub outdated: Vec<Variable>,
    classes: u32,
}

/// All the bytes of any value that is tracked.
pub const WHOLE: u32 = 8;

/// No more than this is carried along, which keeps the work linear in the size of the function.
const MAX_ENTRIES: usize = 400;

impl Equalities {
    fn position(&self, item: Item) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&item, |entry| entry.item)
    }

    pub fn find(&self, item: Item) -> Option<Entry> {
        self.position(item).ok().map(|index| self.entries[index])
    }

    pub fn forget(&mut self, item: Item) {
        if let Ok(index) = self.position(item) {
            self.entries.remove(index);
        }
    }

    /// Makes `to` equal to `from`. A place gets at most `detail` bytes.
    pub fn assign(&mut self, to: Item, from: Item, mut detail: u32) {
        let source = match (self.find(from), from) {
            (Some(known), _) => known,
            // A place always holds something, but a name may have no value here.
            (None, Item::Place(_)) => {
                self.classes += 1;
                self.set(Entry { item: from, class: self.classes, detail: WHOLE })
            }
            (None, _) => return self.forget(to),
        };
        if let Item::Place(_) = to {
            detail = detail.min(source.detail);
        }
        self.set(Entry { item: to, class: source.class, detail });
        if self.entries.len() > 2 * MAX_ENTRIES {
            self.prune();
        }
    }

    fn set(&mut self, entry: Entry) -> Entry {
        match self.position(entry.item) {
            Ok(index) => self.entries[index] = entry,
            Err(index) => self.entries.insert(index, entry),
        }
        entry
    }

    pub fn set_outdated(&mut self, marker: Variable, is_in_force: bool) {
        match (self.outdated.binary_search(&marker), is_in_force) {
            (Err(index), true) => self.outdated.insert(index, marker),
            (Ok(index), false) => _ = self.outdated.remove(index),
            _ => {}
        }
    }

    /// Keeps what also holds in `other`, and says whether anything was lost.
    pub fn meet(&mut self, other: &Equalities) -> bool {
        let before = self.clone();
        let mut pairs = FxHashMap::default();
        self.entries.retain_mut(|entry| {
            let Some(theirs) = other.find(entry.item) else { return false };
            let fresh = pairs.len() as u32;
            entry.class = *pairs.entry((entry.class, theirs.class)).or_insert(fresh);
            let is_same = entry.detail == theirs.detail;
            entry.detail = entry.detail.min(theirs.detail);
            is_same || matches!(entry.item, Item::Place(_))
        });
        self.classes = pairs.len() as u32;
        self.prune();
        other.outdated.iter().for_each(|&marker| self.set_outdated(marker, true));
        self.entries != before.entries || self.outdated != before.outdated
    }

    /// Drops what says nothing, and numbers the classes in the order of their first items.
    pub fn prune(&mut self) {
        self.keep_useful();
        let excess = self.entries.len().saturating_sub(MAX_ENTRIES);
        if excess > 0 {
            // Places come first, so this takes whole classes, and a constant's before a register's.
            self.entries.drain(..excess.min(self.place_count()));
            self.keep_useful();
            self.entries.truncate(MAX_ENTRIES);
            self.keep_useful();
        }
    }

    fn keep_useful(&mut self) {
        let mut sizes = vec![0; self.classes as usize + 1];
        for entry in &self.entries {
            let size = &mut sizes[entry.class as usize];
            if *size > 0 || matches!(entry.item, Item::Place(_)) {
                *size += 1;
            }
        }
        let mut numbers = vec![0; sizes.len()];
        self.classes = 0;
        self.entries.retain_mut(|entry| {
            let old = entry.class as usize;
            if sizes[old] > 1 && numbers[old] == 0 {
                self.classes += 1;
                numbers[old] = self.classes;
            }
            entry.class = numbers[old];
            sizes[old] > 1
        });
    }

    pub fn place_count(&self) -> usize {
        self.entries.partition_point(|entry| matches!(entry.item, Item::Place(_)))
    }
}
