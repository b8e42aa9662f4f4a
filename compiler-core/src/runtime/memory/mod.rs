//! Guest memory: four flat buffers at fixed addresses.
//!
//! An access tries them in turn. The processor predicts those branches, whereas a table of
//! segments would make each load wait for the lookup.
//!
//! Every write marks its page, so that a snapshot copies only the pages that changed since the
//! last one and shares the others with it.

mod observer;

use std::ops::Range;
use std::sync::Arc;

pub(super) use self::observer::JournalPosition;
use self::observer::Observer;
use super::layout::{
    HEAP_LIMIT, HEAP_START, IMAGE_START, LIBRARY_DATA_SIZE, LIBRARY_DATA_START, PAGE_SIZE,
    STACK_SIZE, STACK_START,
};

pub struct Memory {
    /// Whole pages, from each of [`STARTS`].
    segments: [Vec<u8>; SEGMENT_COUNT],
    /// The image is read-only below this address.
    writable_from: u64,
    /// The pages in which a write began since `saved`. Pages that are 256 MB apart share a mark.
    written: Box<[bool; 1 << u16::BITS]>,
    /// The last snapshot that was taken or restored.
    saved: Arc<MemorySnapshot>,
    observer: Observer,
}

const STARTS: [u64; SEGMENT_COUNT] = [STACK_START, IMAGE_START, HEAP_START, LIBRARY_DATA_START];
const SEGMENT_COUNT: usize = 4;
const IMAGE: usize = 1;
const HEAP: usize = 2;
const PAGE_BYTES: usize = PAGE_SIZE as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadAccess {
    pub address: u64,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    WriteToConstant,
    Execute,
}

/// How far `address` is into a segment that begins at `start`, if it is within its `bytes`.
#[inline(always)]
fn offset_in(bytes: &[u8], start: u64, address: u64) -> Option<usize> {
    let offset = address.wrapping_sub(start);
    (offset < bytes.len() as u64).then_some(offset as usize)
}

#[inline(always)]
fn mapped_from(segments: &[Vec<u8>; SEGMENT_COUNT], address: u64) -> Option<&[u8]> {
    for (segment, bytes) in segments.iter().enumerate() {
        if let Some(offset) = offset_in(bytes, STARTS[segment], address) {
            return Some(&bytes[offset..]);
        }
    }
    None
}

#[inline(always)]
fn mark_index(address: u64) -> usize {
    usize::from((address / PAGE_SIZE) as u16)
}

impl Memory {
    /// Memory that holds `contents` at the start of the image, and zeros everywhere else.
    pub(super) fn new(contents: &[u8], image_size: u64, writable_from: u64) -> Memory {
        let sizes = [STACK_SIZE, image_size.next_multiple_of(PAGE_SIZE), 0, LIBRARY_DATA_SIZE];
        let mut segments = sizes.map(|size| vec![0; size as usize]);
        segments[IMAGE][..contents.len()].copy_from_slice(contents);
        let written = Box::new([false; 1 << u16::BITS]);
        let (saved, observer) = Default::default();
        let mut memory = Memory { segments, writable_from, written, saved, observer };
        memory.mark(IMAGE_START..IMAGE_START + contents.len() as u64);
        memory
    }

    /// The bytes from `address` to the end of the memory that is mapped there.
    #[inline(always)]
    pub fn mapped_from(&self, address: u64) -> Option<&[u8]> {
        mapped_from(&self.segments, address)
    }

    #[inline(always)]
    fn writable(&mut self, address: u64) -> Result<&mut [u8], BadAccess> {
        for (segment, bytes) in self.segments.iter_mut().enumerate() {
            if let Some(offset) = offset_in(bytes, STARTS[segment], address) {
                if segment == IMAGE && address < self.writable_from {
                    return Err(BadAccess { address, access: Access::WriteToConstant });
                }
                return Ok(&mut bytes[offset..]);
            }
        }
        Err(BadAccess { address, access: Access::Write })
    }

    #[inline(always)]
    pub fn load<const SIZE: usize>(&self, address: u64) -> Result<[u8; SIZE], BadAccess> {
        let bytes = self.mapped_from(address).and_then(<[u8]>::first_chunk);
        bytes.copied().ok_or(BadAccess { address, access: Access::Read })
    }

    /// `SIZE` bytes to change in place. `SIZE` is at most a page.
    #[inline(always)]
    pub fn cell<const SIZE: usize>(&mut self, address: u64) -> Result<&mut [u8; SIZE], BadAccess> {
        if self.observer.covers(address, SIZE as u64) {
            self.observe(address, SIZE as u64)?;
        }
        self.written[mark_index(address)] = true;
        self.writable(address)?
            .first_chunk_mut()
            .ok_or(BadAccess { address, access: Access::Write })
    }

    #[inline(always)]
    pub fn store<const SIZE: usize>(
        &mut self,
        address: u64,
        bytes: [u8; SIZE],
    ) -> Result<(), BadAccess> {
        self.cell(address).map(|cell| *cell = bytes)
    }

    #[inline(always)]
    pub fn load_u64(&self, address: u64) -> Result<u64, BadAccess> {
        self.load(address).map(u64::from_le_bytes)
    }

    #[inline(always)]
    pub fn store_u64(&mut self, address: u64, value: u64) -> Result<(), BadAccess> {
        self.store(address, value.to_le_bytes())
    }

    pub fn read(&self, address: u64, size: u64) -> Result<&[u8], BadAccess> {
        let mapped = self.mapped_from(address).unwrap_or_default();
        let bytes = usize::try_from(size).ok().and_then(|size| mapped.get(..size));
        bytes.ok_or(BadAccess { address: address + mapped.len() as u64, access: Access::Read })
    }

    pub fn bytes_mut(&mut self, address: u64, size: u64) -> Result<&mut [u8], BadAccess> {
        if size == 0 {
            return Ok(&mut []);
        }
        if let Err(error) = self.read(address, size) {
            return Err(BadAccess { access: Access::Write, ..error });
        }
        if self.observer.covers(address, size) {
            self.observe(address, size)?;
        }
        self.mark(address..address + size);
        Ok(&mut self.writable(address)?[..size as usize])
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), BadAccess> {
        self.bytes_mut(address, bytes.len() as u64).map(|target| target.copy_from_slice(bytes))
    }

    /// The ranges may overlap.
    pub fn copy(&mut self, target: u64, source: u64, size: u64) -> Result<(), BadAccess> {
        if size == 0 {
            return Ok(());
        }
        self.read(source, size)?;
        self.bytes_mut(target, size)?;
        let locate = |address: u64| {
            let segments = self.segments.iter().zip(STARTS).enumerate();
            let mut places = segments.filter_map(|(index, (bytes, start))| {
                Some((index, offset_in(bytes, start, address)?))
            });
            let (index, offset) = places.next().expect("both ranges have been checked");
            (index, offset..offset + size as usize)
        };
        let ((target_index, target), (source_index, source)) = (locate(target), locate(source));
        match self.segments.get_disjoint_mut([target_index, source_index]) {
            Ok([to, from]) => to[target].copy_from_slice(&from[source]),
            Err(_) => self.segments[target_index].copy_within(source, target.start),
        }
        Ok(())
    }

    /// Maps the heap up to `end` at least. Returns false if that is more than there is.
    pub fn grow_heap(&mut self, end: u64) -> bool {
        let size = (end - HEAP_START).next_multiple_of(32 * PAGE_SIZE);
        if size > HEAP_LIMIT {
            return false;
        }
        let heap = &mut self.segments[HEAP];
        let growth = (size as usize).saturating_sub(heap.len());
        let granted = heap.try_reserve(growth).or_else(|_| heap.try_reserve_exact(growth)).is_ok();
        if granted {
            heap.resize(heap.len() + growth, 0);
        }
        granted
    }

    fn mark(&mut self, range: Range<u64>) {
        for page in range.start / PAGE_SIZE..range.end.div_ceil(PAGE_SIZE) {
            self.written[mark_index(page * PAGE_SIZE)] = true;
        }
    }

    /// A write that began in the page before may have run over into this one.
    fn may_have_changed(&self, segment: usize, page: usize) -> bool {
        let address = STARTS[segment] + (page * PAGE_BYTES) as u64;
        self.written[mark_index(address)] || self.written[mark_index(address - PAGE_SIZE)]
    }

    pub(super) fn snapshot(&mut self) -> Arc<MemorySnapshot> {
        let pages = std::array::from_fn(|segment| {
            let (pages, _) = self.segments[segment].as_chunks::<PAGE_BYTES>();
            let save = |(page, bytes): (usize, &Page)| {
                let saved = self.saved.page(segment, page);
                if self.may_have_changed(segment, page) && !same_bytes(bytes, contents(saved)) {
                    Some(Arc::new(*bytes))
                } else {
                    saved.cloned()
                }
            };
            pages.iter().enumerate().map(save).collect()
        });
        self.saved = Arc::new(MemorySnapshot { pages });
        self.written.fill(false);
        Arc::clone(&self.saved)
    }

    pub(super) fn restore(&mut self, snapshot: &Arc<MemorySnapshot>) {
        for (segment, pages) in snapshot.pages.iter().enumerate() {
            self.segments[segment].resize(pages.len() * PAGE_BYTES, 0);
            for (page, wanted) in pages.iter().enumerate() {
                let shared = is_shared(wanted.as_ref(), self.saved.page(segment, page));
                if !shared || self.may_have_changed(segment, page) {
                    self.segments[segment][page * PAGE_BYTES..][..PAGE_BYTES]
                        .copy_from_slice(contents(wanted.as_ref()));
                }
            }
        }
        self.saved = Arc::clone(snapshot);
        self.written.fill(false);
    }

    /// Upper bounds on the bytes that a snapshot would hold: in all, and beyond the last one.
    pub(super) fn snapshot_sizes(&self) -> (usize, usize) {
        let (mut held, mut changed) = (0, 0);
        for (segment, bytes) in self.segments.iter().enumerate() {
            for page in 0..bytes.len() / PAGE_BYTES {
                if self.may_have_changed(segment, page) {
                    changed += PAGE_BYTES;
                } else if self.saved.page(segment, page).is_some() {
                    held += PAGE_BYTES;
                }
            }
        }
        (held + changed, changed)
    }
}

type Page = [u8; PAGE_BYTES];

#[derive(Default)]
pub(super) struct MemorySnapshot {
    /// `None` is a page of zeros.
    pages: [Vec<Option<Arc<Page>>>; SEGMENT_COUNT],
}

impl MemorySnapshot {
    fn page(&self, segment: usize, page: usize) -> Option<&Arc<Page>> {
        self.pages[segment].get(page)?.as_ref()
    }

    /// The bytes that this snapshot holds and does not share with `other`.
    pub(super) fn size_beyond(&self, other: &MemorySnapshot) -> usize {
        let mut size = 0;
        for (segment, pages) in self.pages.iter().enumerate() {
            let is_own = |(page, held): &(usize, &Option<Arc<Page>>)| {
                held.is_some() && !is_shared(held.as_ref(), other.page(segment, *page))
            };
            size += pages.iter().enumerate().filter(is_own).count() * PAGE_BYTES;
            size += size_of_val(pages.as_slice());
        }
        size
    }
}

fn contents(page: Option<&Arc<Page>>) -> &Page {
    page.map_or(&[0; PAGE_BYTES], |page| page)
}

fn is_shared(first: Option<&Arc<Page>>, second: Option<&Arc<Page>>) -> bool {
    first.map(Arc::as_ptr) == second.map(Arc::as_ptr)
}

/// Compares by words, because wasm's `memcmp` goes byte by byte.
fn same_bytes(first: &Page, second: &Page) -> bool {
    let mut words = first.as_chunks().0.iter().zip(second.as_chunks().0);
    words.all(|(first, second)| u128::from_ne_bytes(*first) == u128::from_ne_bytes(*second))
}
