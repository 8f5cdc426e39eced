//! The byte buffer of a block.

use crate::io::input::MAX_RUN_BYTES;

/// A buffer that is zeroed only when it grows.
#[derive(Debug, Default)]
pub struct Buffer {
    pub(super) bytes: Vec<u8>,
    pub(super) len: usize,
}

impl Buffer {
    /// Returns the content.
    pub fn as_slice(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Shortens the content to at most `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Replaces the content, and frees an allocation larger than `MAX_RUN_BYTES`.
    pub fn set_bytes(&mut self, bytes: &[u8]) {
        if self.bytes.len() > MAX_RUN_BYTES {
            self.bytes = Vec::new();
        }
        self.bytes.resize(self.bytes.len().max(bytes.len()), 0);
        self.bytes[..bytes.len()].copy_from_slice(bytes);
        self.len = bytes.len();
    }
}

/// Returns the number of line feeds in `text`.
pub fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}
