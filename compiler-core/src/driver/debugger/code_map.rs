//! The user's instructions by address, each with its row in the listing and its source line.

use std::ops::Range;

use super::RunListing;
use super::subject::Subject;
use crate::runtime::Engine;

pub(super) struct CodeMap {
    /// In order of address.
    spots: Vec<Spot>,
    /// For each spot, as [`Self::inlined_from`] gives it.
    inlined_from: Vec<Vec<Option<u32>>>,
    code: Range<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub address: u64,
    pub row: usize,
    pub line: Option<u32>,
    /// Control can come here from another line, or by going round a loop.
    starts_line: bool,
}

impl CodeMap {
    pub fn new(subject: &Subject, RunListing { listing, addresses }: &RunListing) -> CodeMap {
        let rows = listing.rows.iter().zip(addresses).enumerate();
        let spots = rows.filter_map(|(index, (row, address))| {
            Some(Spot { address: (*address)?, row: index, line: row.line, starts_line: false })
        });
        let mut spots: Vec<Spot> = spots.collect();
        spots.sort_by_key(|spot| spot.address);
        let code = subject.engine().process().image.code_of(0);
        let inlined_from = spots.iter().map(|spot| subject.inlined_from(spot.address)).collect();
        let mut map = CodeMap { spots, inlined_from, code };
        map.find_starts_of_lines(subject);
        map
    }

    fn find_starts_of_lines(&mut self, subject: &Subject) {
        let mut is_reached = vec![false; self.spots.len()];
        // The first of the neighbours that are all on one line.
        let mut first_on_line = 0;
        for index in 0..self.spots.len() {
            let Spot { address, line, .. } = self.spots[index];
            if self.spots[first_on_line].line != line {
                first_on_line = index;
            }
            let successors = subject.successors(address).into_iter().flatten();
            for next in successors.filter_map(|it| self.index_of(it)).collect::<Vec<_>>() {
                is_reached[next] = true;
                let goes_round = (first_on_line..=index).contains(&next);
                self.spots[next].starts_line |= goes_round || self.spots[next].line != line;
            }
        }
        // These are called, or are in a jump table.
        for (spot, is_reached) in self.spots.iter_mut().zip(is_reached) {
            spot.starts_line |= !is_reached;
        }
    }

    /// The instruction that an address lies in.
    pub fn at(&self, address: u64) -> Option<Spot> {
        self.index_of(address).map(|index| self.spots[index])
    }

    pub fn line_at(&self, address: u64) -> Option<u32> {
        self.at(address)?.line
    }

    /// The lines of the inlined calls that an instruction lies in, the outermost first.
    pub fn inlined_from(&self, address: u64) -> &[Option<u32>] {
        self.index_of(address).map_or(&[], |index| &self.inlined_from[index])
    }

    /// The next instruction, or else the innermost call in progress that the user's file made.
    pub fn present(&self, engine: &dyn Engine) -> Option<Spot> {
        let calls = (0..engine.depth().max(1)).rev();
        calls.map(|call| engine.address_in_call(call)).find_map(|address| self.at(address))
    }

    /// Where a breakpoint on a line stops.
    pub fn starts_of(&self, line: u32) -> impl Iterator<Item = u64> {
        let starts = self.spots.iter().filter(move |it| it.starts_line && it.line == Some(line));
        starts.map(|spot| spot.address)
    }

    fn index_of(&self, address: u64) -> Option<usize> {
        let after = self.spots.partition_point(|spot| spot.address <= address);
        after.checked_sub(1).filter(|_| self.code.contains(&address))
    }
}
