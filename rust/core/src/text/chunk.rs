//! The unit of text that a job processes.

use std::ops::Range;

/// A range of text, with its position in the corpus.
///
/// Usually `owned_range` covers `text`, which is complete lines or one field of a record. If a long
/// line was split at whitespace, `text` also contains the adjacent words as context. With
/// `ReaderConfig::with_context`, plain text has context at every boundary. A job processes the
/// matches that start in `owned_range`: a match that extends past its end is completed in this
/// chunk and skipped in the next, whose context contains the same match.
#[derive(Debug, Clone, Default)]
pub struct TextChunk<'a> {
    /// The text, context included.
    pub text: &'a [u8],
    /// The range of `text` that is not context.
    pub owned_range: Range<usize>,
    /// The index of the source.
    pub source_index: u64,
    /// Identifies the record within its source; 0 in plain text.
    pub record_id: u64,
    /// The offset of `text[0]` in the record or, in plain text, in the decoded source.
    pub offset: u64,
    /// The start offset of the line that contains `text[owned_range.start]`.
    pub line_start: u64,
    /// In plain text, where blank lines delimit documents: the offset after the last blank line
    /// before `owned_range`, or 0. `None` if the text is one document.
    pub document_start: Option<u64>,
}

impl<'a> TextChunk<'a> {
    /// Creates a chunk that is one complete document, without context.
    pub fn from_document(text: &'a [u8], source_index: u64, record_id: u64) -> Self {
        Self {
            text,
            owned_range: 0..text.len(),
            source_index,
            record_id,
            ..Self::default()
        }
    }

    /// Returns the text without its context.
    pub fn get_owned_text(&self) -> &'a [u8] {
        &self.text[self.owned_range.clone()]
    }
}
