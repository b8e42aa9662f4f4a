//! `malloc` and its family: segregated free lists over a heap that grows at its top.
//!
//! A chunk is an 8-byte header and then the block, as in glibc, and small blocks have the same
//! slack. The header holds the chunk's size and a seal made from its address, size and state. So
//! `free` can tell a live block from a freed one, and both from anything else. The seal of a live
//! block is off by the number of bytes that were asked for, which a debugger shows.

use std::collections::BTreeMap;
use std::ops::Range;

use super::RUBBISH;
use super::call::Result;
use super::errno::Errno;
use super::guest::NULL;
use crate::runtime::layout::{HEAP_LIMIT, HEAP_START};
use crate::runtime::{FaultKind, Process};

#[derive(Clone)]
pub struct Heap {
    /// Where the next new block would be.
    top: u64,
    /// The most recently freed block of each chunk size. Each holds the address of the next.
    free_lists: BTreeMap<u64, u64>,
}

impl Default for Heap {
    fn default() -> Self {
        Heap { top: FIRST_BLOCK, free_lists: BTreeMap::new() }
    }
}

/// There is room below it, so that a small underrun behaves as it does natively.
const FIRST_BLOCK: u64 = HEAP_START + 0x100;
const HEADER_SIZE: u64 = 8;
const ALIGNMENT: u64 = 16;
const SMALLEST_CHUNK: u64 = 32;
/// Above this, sizes are rounded up to eight steps per doubling, so that freed chunks fit again.
const LARGEST_EXACT_CHUNK: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// With the number of bytes that were asked for.
    Live(u64),
    Freed,
}

fn chunk_size(block_size: u64) -> Option<u64> {
    if block_size > HEAP_LIMIT {
        return None;
    }
    let size = (block_size + HEADER_SIZE).next_multiple_of(ALIGNMENT).max(SMALLEST_CHUNK);
    Some(if size > LARGEST_EXACT_CHUNK {
        size.next_multiple_of(1 << (size.ilog2() - 3))
    } else {
        size
    })
}

fn header(block: u64, size: u64, state: State) -> u64 {
    let (kind, asked) = if let State::Live(asked) = state { (0, asked) } else { (1, 0) };
    let seal = (block ^ size << 20 ^ kind).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (seal & !0xffff_ffff | size) ^ asked << 32
}

fn set_header(process: &mut Process, block: u64, size: u64, state: State) -> Result<()> {
    Ok(process.memory.store_u64(block - HEADER_SIZE, header(block, size, state))?)
}

/// The chunk size and state of `block`, if it has an intact header.
fn inspect(process: &Process, block: u64) -> Option<(u64, State)> {
    let found = process.memory.load_u64(block.wrapping_sub(HEADER_SIZE)).ok()?;
    let size = found & 0xffff_ffff;
    let asked = (found ^ header(block, size, State::Live(0))) >> 32;
    let is_chunk =
        size.is_multiple_of(ALIGNMENT) && block.saturating_add(size) <= process.library.heap.top;
    match found == header(block, size, State::Freed) {
        true => Some((size, State::Freed)),
        false => (is_chunk && asked < size).then_some((size, State::Live(asked))),
    }
}

impl Process {
    /// The blocks that are in use, in order. Any whose header has been overwritten is left out.
    pub fn heap_blocks(&self) -> impl Iterator<Item = Range<u64>> {
        let mut next = FIRST_BLOCK;
        std::iter::from_fn(move || {
            while next < self.library.heap.top {
                let (block, chunk) = (next, inspect(self, next));
                next += chunk.map_or(0, |(size, _)| size).max(ALIGNMENT);
                if let Some((_, State::Live(asked))) = chunk {
                    return Some(block..block + asked);
                }
            }
            None
        })
    }
}

fn live_chunk_size(process: &Process, block: u64) -> Result<u64> {
    match inspect(process, block) {
        Some((size, State::Live(_))) => Ok(size),
        Some((_, State::Freed)) => Err(FaultKind::DoubleFree(block).into()),
        None => Err(FaultKind::InvalidFree(block).into()),
    }
}

pub fn malloc(process: &mut Process, asked: u64) -> Result<u64> {
    let Some(size) = chunk_size(asked) else { return process.fail(Errno::OutOfMemory, NULL) };
    let largest_fit = if size > LARGEST_EXACT_CHUNK { 2 * size } else { size };
    let Some((&size, &block)) = process.library.heap.free_lists.range(size..=largest_fit).next()
    else {
        return place_at_top(process, process.library.heap.top, size, asked);
    };
    if inspect(process, block) != Some((size, State::Freed)) {
        return Err(FaultKind::HeapCorrupted.into());
    }
    match process.memory.load_u64(block)? ^ RUBBISH {
        NULL => process.library.heap.free_lists.remove(&size),
        next => process.library.heap.free_lists.insert(size, next),
    };
    process.memory.store_u64(block + 8, 0)?;
    set_header(process, block, size, State::Live(asked)).map(|()| block)
}

/// Makes `block` the last one of the heap, with a chunk of `size`.
fn place_at_top(process: &mut Process, block: u64, size: u64, asked: u64) -> Result<u64> {
    // A little more is mapped, so that a small overrun of the last block is like any other.
    if !process.memory.grow_heap(block + size + LARGEST_EXACT_CHUNK) {
        return process.fail(Errno::OutOfMemory, NULL);
    }
    process.library.heap.top = block + size;
    set_header(process, block, size, State::Live(asked)).map(|()| block)
}

pub fn free(process: &mut Process, block: u64) -> Result<()> {
    if block == NULL {
        return Ok(());
    }
    let size = live_chunk_size(process, block)?;
    let heap = &mut process.library.heap;
    if size > LARGEST_EXACT_CHUNK && block + size == heap.top {
        heap.top = block;
    } else {
        let next = heap.free_lists.insert(size, block).unwrap_or(NULL);
        // As in glibc, the first two words are no pointers any more, so a use after free shows.
        process.memory.store_u64(block, next ^ RUBBISH)?;
        process.memory.store_u64(block + 8, RUBBISH)?;
    }
    set_header(process, block, size, State::Freed)
}

pub fn calloc(process: &mut Process, count: u64, size: u64) -> Result<u64> {
    let size = count.saturating_mul(size);
    let fresh =
        HEAP_START + process.memory.mapped_from(HEAP_START).unwrap_or_default().len() as u64;
    let block = malloc(process, size)?;
    if block != NULL {
        // Newly mapped memory is zero already.
        process.fill(block, size.min(fresh.saturating_sub(block)), 0)?;
    }
    Ok(block)
}

pub fn realloc(process: &mut Process, block: u64, size: u64) -> Result<u64> {
    if block == NULL {
        return malloc(process, size);
    }
    if size == 0 {
        return free(process, block).map(|()| NULL);
    }
    let old_chunk = live_chunk_size(process, block)?;
    let Some(new_chunk) = chunk_size(size) else { return process.fail(Errno::OutOfMemory, NULL) };
    if block + old_chunk == process.library.heap.top {
        return place_at_top(process, block, new_chunk, size);
    }
    if new_chunk <= old_chunk {
        return set_header(process, block, old_chunk, State::Live(size)).map(|()| block);
    }
    let moved = malloc(process, size)?;
    if moved != NULL {
        process.copy(moved, block, old_chunk - HEADER_SIZE)?;
        free(process, block)?;
    }
    Ok(moved)
}

pub fn reallocarray(process: &mut Process, block: u64, count: u64, size: u64) -> Result<u64> {
    realloc(process, block, count.saturating_mul(size))
}

pub fn aligned_alloc(process: &mut Process, alignment: u64, size: u64) -> Result<u64> {
    let Some(chunk) = chunk_size(size).filter(|_| alignment <= HEAP_LIMIT) else {
        return process.fail(Errno::OutOfMemory, NULL);
    };
    let alignment = alignment.next_power_of_two();
    let heap = &process.library.heap;
    let is_next_aligned =
        |chunk| heap.free_lists.get(&chunk).is_some_and(|block| block % alignment == 0);
    if alignment <= ALIGNMENT || is_next_aligned(chunk) {
        return malloc(process, size);
    }
    place_at_top(process, heap.top.next_multiple_of(alignment), chunk, size)
}

pub fn posix_memalign(
    process: &mut Process,
    result: u64,
    alignment: u64,
    size: u64,
) -> Result<i32> {
    if !alignment.is_power_of_two() || alignment < 8 {
        return Ok(Errno::InvalidArgument as i32);
    }
    match aligned_alloc(process, alignment, size)? {
        NULL => Ok(Errno::OutOfMemory as i32),
        block => process.write(result, &block.to_le_bytes()).map(|()| 0),
    }
}

impl Process {
    /// A new block that holds `bytes`, for the host to hand to the program.
    pub(in crate::runtime) fn allocate(&mut self, bytes: &[u8]) -> Option<u64> {
        let block = malloc(self, bytes.len() as u64).ok().filter(|&block| block != NULL)?;
        self.memory.write(block, bytes).ok().map(|()| block)
    }
}

/// A new block that holds `text` as a string, or null.
pub fn allocate_string(process: &mut Process, text: &[u8]) -> Result<u64> {
    match malloc(process, text.len() as u64 + 1)? {
        NULL => Ok(NULL),
        block => process.write_string(block, text),
    }
}
