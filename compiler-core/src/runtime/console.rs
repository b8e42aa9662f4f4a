//! What the guest wrote to stdout and stderr, in the order in which it wrote it.

use std::collections::VecDeque;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Console {
    bytes: VecDeque<u8>,
    /// Which stream each stretch of `bytes` went to, and its length.
    stretches: VecDeque<(Stream, usize)>,
    limit: Option<usize>,
    dropped: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Consecutive bytes on one stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub stream: Stream,
    pub bytes: Vec<u8>,
}

impl Console {
    /// A console that keeps only the last `limit` bytes.
    pub(super) fn new(limit: Option<usize>) -> Console {
        Console { limit, ..Console::default() }
    }

    /// Everything that has been neither drained nor dropped.
    pub fn output(&self) -> Vec<Output> {
        let mut bytes = self.bytes.iter().copied();
        let output =
            |&(stream, length)| Output { stream, bytes: bytes.by_ref().take(length).collect() };
        self.stretches.iter().map(output).collect()
    }

    /// The part of [`Self::output`] that went to `stream`.
    pub fn bytes_of(&self, stream: Stream) -> Vec<u8> {
        let outputs = self.output().into_iter().filter(|output| output.stream == stream);
        outputs.flat_map(|output| output.bytes).collect()
    }

    pub fn drain(&mut self) -> Vec<Output> {
        let output = self.output();
        self.bytes.clear();
        self.stretches.clear();
        output
    }

    /// How many of the earliest bytes were forgotten to stay within the limit.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    pub(super) fn write(&mut self, stream: Stream, bytes: &[u8]) {
        let limit = self.limit.unwrap_or(usize::MAX);
        let (skipped, bytes) = bytes.split_at(bytes.len().saturating_sub(limit));
        self.dropped += skipped.len() as u64;
        self.drop_earliest((self.bytes.len() + bytes.len()).saturating_sub(limit));
        self.bytes.extend(bytes);
        match self.stretches.back_mut() {
            Some((last, length)) if *last == stream => *length += bytes.len(),
            _ if bytes.is_empty() => {}
            _ => self.stretches.push_back((stream, bytes.len())),
        }
    }

    fn drop_earliest(&mut self, mut count: usize) {
        self.bytes.drain(..count);
        self.dropped += count as u64;
        while let Some((_, length)) = self.stretches.front_mut() {
            if *length > count {
                *length -= count;
                break;
            }
            count -= *length;
            self.stretches.pop_front();
        }
    }

    pub(super) fn size(&self) -> usize {
        self.bytes.len() + self.stretches.len() * size_of::<(Stream, usize)>()
    }
}
