//! Where the library keeps what it hands out pointers to.

use crate::abi::CANARY_OFFSET;
use crate::runtime::Memory;
use crate::runtime::layout::{LIBRARY_DATA_SIZE, LIBRARY_DATA_START};

/// What `fs` points at.
pub const THREAD_BLOCK: u64 = LIBRARY_DATA_START;
const CANARY: u64 = THREAD_BLOCK + CANARY_OFFSET;

pub const ERRNO: u64 = THREAD_BLOCK + 64;
pub const STRTOK_POSITION: u64 = ERRNO + 8;
pub const CONVERSION_STATE: u64 = STRTOK_POSITION + 8;
pub const TIME_ZONE_NAME: u64 = CONVERSION_STATE + 8;
pub const BROKEN_DOWN_TIME: u64 = TIME_ZONE_NAME + 16;
pub const TIME_TEXT: u64 = BROKEN_DOWN_TIME + 64;
pub const TEMPORARY_NAME: u64 = TIME_TEXT + 128;
pub const LOCALE_NAME: u64 = TEMPORARY_NAME + 32;
pub const LOCALE_CONVENTIONS: u64 = LOCALE_NAME + 32;

/// A `FILE` is only an address: its state is outside guest memory.
pub const STREAMS: u64 = LOCALE_CONVENTIONS + 128;
pub const STREAM_SIZE: u64 = 8;
pub const STREAM_LIMIT: usize = 256;

pub const ERROR_MESSAGES: u64 = STREAMS + STREAM_SIZE * STREAM_LIMIT as u64;
pub const ERROR_MESSAGE_SIZE: u64 = 64;
pub const ERROR_MESSAGE_COUNT: u64 = 128;

/// Three, each a pointer and then an entry of up to 4 bytes for every signed or unsigned `char`.
pub const CHARACTER_TABLES: u64 = ERROR_MESSAGES + ERROR_MESSAGE_SIZE * ERROR_MESSAGE_COUNT;
pub const CHARACTER_TABLE_SIZE: u64 = 8 + 4 * 384;

const _: () =
    assert!(CHARACTER_TABLES + 3 * CHARACTER_TABLE_SIZE <= LIBRARY_DATA_START + LIBRARY_DATA_SIZE);

pub fn initialize(memory: &mut Memory) {
    // Its first byte is zero, as in glibc, so that no string can be copied over it unnoticed.
    memory.store_u64(CANARY, 0xc0ff_ee0d_dba1_1500).expect("the library's data is mapped");
}
