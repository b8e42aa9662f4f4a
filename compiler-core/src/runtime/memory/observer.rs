//! Watching writes: for watchpoints, and for a journal by which they can be undone.
//!
//! A store compares its address with one range, which is empty unless something is observed, and
//! comes here only if it lies within.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Access, BadAccess, HEAP, Memory};

#[derive(Default)]
pub(super) struct Observer {
    /// This many bytes from `start` cover all that is observed.
    start: u64,
    size: u64,
    watched: Vec<Range<u64>>,
    /// A store to watched bytes fails and changes nothing.
    refuses: bool,
    watched_write: Option<u64>,
    journal: Option<Journal>,
}

#[derive(Default)]
pub struct Journal {
    /// The address of each aligned word that was written, and what it held before.
    words: VecDeque<(u64, u64)>,
    /// How many earlier ones have been forgotten.
    forgotten: u64,
}

#[derive(Clone, Copy)]
pub struct JournalPosition {
    words: u64,
    heap_size: usize,
}

const WORD: u64 = 8;
/// They take 32 MiB.
const MOST_WORDS: usize = 1 << 21;

impl Observer {
    #[inline(always)]
    pub(super) fn covers(&self, address: u64, size: u64) -> bool {
        address.wrapping_add(size - 1).wrapping_sub(self.start) < self.size + (size - 1)
    }

    fn update_range(&mut self) {
        let start = self.watched.iter().map(|range| range.start).min().unwrap_or(0);
        let end = self.watched.iter().map(|range| range.end).max().unwrap_or(0);
        (self.start, self.size) = match self.journal {
            Some(_) => (0, 1 << 63),
            None => (start, end.saturating_sub(start).min(1 << 63)),
        };
    }
}

impl Memory {
    /// Takes note of a write that is about to happen.
    #[cold]
    #[inline(never)]
    pub(super) fn observe(&mut self, address: u64, size: u64) -> Result<(), BadAccess> {
        if self.writable(address).map_or(true, |bytes| (bytes.len() as u64) < size) {
            return Ok(());
        }
        let (observer, end) = (&mut self.observer, address + size);
        if let Some(range) = observer.watched.iter().find(|it| it.start < end && address < it.end) {
            if observer.refuses {
                return Err(BadAccess { address, access: Access::Write });
            }
            observer.watched_write = Some(range.start);
        }
        let Some(journal) = &mut observer.journal else { return Ok(()) };
        let (first, count) = (address / WORD, (end.div_ceil(WORD) - address / WORD) as usize);
        if count > MOST_WORDS {
            journal.forgotten += (journal.words.len() + count) as u64;
            journal.words.clear();
            return Ok(());
        }
        let bytes = super::mapped_from(&self.segments, first * WORD).unwrap_or_default();
        for (word, before) in (first..).zip(&bytes.as_chunks().0[..count]) {
            if journal.words.len() == MOST_WORDS {
                journal.words.pop_front();
                journal.forgotten += 1;
            }
            journal.words.push_back((word * WORD, u64::from_le_bytes(*before)));
        }
        Ok(())
    }

    pub fn watch(&mut self, ranges: &[Range<u64>]) {
        self.observer.watched = ranges.to_vec();
        self.observer.watched_write = None;
        self.observer.update_range();
    }

    /// While this is on, a store to watched bytes fails. That gets an engine out of its fast loop.
    pub fn refuse_watched_writes(&mut self, refuses: bool) {
        self.observer.refuses = refuses;
    }

    /// The start of a watched range that has been written since [`Self::forget_watched_write`].
    pub fn watched_write(&self) -> Option<u64> {
        self.observer.watched_write
    }

    pub fn forget_watched_write(&mut self) {
        self.observer.watched_write = None;
    }

    pub(in crate::runtime) fn keep_journal(&mut self, is_wanted: bool) {
        if is_wanted != self.observer.journal.is_some() {
            self.swap_journal(is_wanted.then(Journal::default));
        }
    }

    pub(crate) fn swap_journal(&mut self, journal: Option<Journal>) -> Option<Journal> {
        let before = std::mem::replace(&mut self.observer.journal, journal);
        self.observer.update_range();
        before
    }

    pub(crate) fn journal_position(&self) -> JournalPosition {
        let journal = self.observer.journal.as_ref();
        let words = journal.map_or(0, |journal| journal.forgotten + journal.words.len() as u64);
        JournalPosition { words, heap_size: self.segments[HEAP].len() }
    }

    /// Returns false, and changes nothing, if the journal no longer goes back that far.
    pub(crate) fn undo_to(&mut self, position: JournalPosition) -> bool {
        let reaches = |journal: &mut Journal| journal.forgotten <= position.words;
        let Some(mut journal) = self.observer.journal.take_if(reaches) else { return false };
        let kept = (position.words - journal.forgotten) as usize;
        for (address, before) in journal.words.drain(kept..).rev() {
            self.written[super::mark_index(address)] = true;
            let bytes = self.writable(address).expect("it has been written before");
            bytes[..WORD as usize].copy_from_slice(&before.to_le_bytes());
        }
        self.segments[HEAP].truncate(position.heap_size);
        self.observer.journal = Some(journal);
        true
    }

    pub(in crate::runtime) fn size_of_journal(&self) -> usize {
        let journal = self.observer.journal.as_ref();
        journal.map_or(0, |journal| journal.words.capacity() * size_of::<(u64, u64)>())
    }
}
