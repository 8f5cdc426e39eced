//! The in-memory output of a flip job.

use crate::text::chunk::TextChunk;

/// Flipped texts, in the memory layout of an Arrow string column.
#[derive(Debug, Default)]
pub struct TextColumn {
    /// The texts, concatenated. The fields of a record are consecutive.
    pub bytes: Vec<u8>,
    /// The end offset of each text in `bytes`.
    pub end_offsets: Vec<i64>,
    /// Whether each text is from a changed record. With `augment`, those follow their originals.
    pub is_changed: Vec<bool>,
    /// The record ID of each text.
    pub record_ids: Vec<u64>,
}

impl TextColumn {
    pub(super) fn push_text(&mut self, chunk: &TextChunk, text: &[u8], is_changed: bool) {
        self.record_ids.push(chunk.record_id);
        self.bytes.extend_from_slice(text);
        self.end_offsets.push(self.bytes.len() as i64);
        self.is_changed.push(is_changed);
    }
}
