//! The decoded fields of one record.

use std::ops::Range;

use super::metadata::Metadata;

/// The texts of a record's requested fields, in the order requested. Reused between records.
#[derive(Debug, Default)]
pub struct Fields {
    /// The decoded texts, concatenated.
    pub bytes: Vec<u8>,
    /// The range of each text in `bytes`.
    pub text_ranges: Vec<Range<usize>>,
    /// The range of each encoded value in the raw record.
    pub value_ranges: Vec<Range<usize>>,
    /// The values of the metadata fields.
    pub metadata: Metadata,
}

impl Fields {
    /// Removes all texts and values.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.text_ranges.clear();
        self.value_ranges.clear();
        self.metadata.clear();
    }

    /// Adds a text, by its range in `bytes` and the range of its value in the raw record.
    pub fn push_ranges(&mut self, text_range: Range<usize>, value_range: Range<usize>) {
        self.text_ranges.push(text_range);
        self.value_ranges.push(value_range);
    }
}
