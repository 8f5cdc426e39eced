//! In-memory texts in the layout of an Arrow string column.

use std::sync::Arc;

use super::block::{Block, BlockPosition, Layout};
use crate::io::formats::metadata::Metadata;
use crate::io::input::Input;
use crate::{Error, Result};

/// The value of one metadata field in each row of a batch.
#[derive(Debug, Default)]
pub struct MetadataColumn {
    /// The values as text, concatenated.
    pub bytes: Vec<u8>,
    /// The start offset of each value in `bytes`, then the end offset of the last.
    pub offsets: Vec<usize>,
    /// Whether each value is missing.
    pub is_null: Vec<bool>,
}

/// The assignment of a batch's texts to rows, and the metadata of the rows.
#[derive(Debug, Default)]
pub struct BatchRows {
    /// The index of the first row in its source.
    pub first_row: u64,
    /// The index of each row's first text, then the text count. Each row has at least one text.
    pub text_indices: Vec<usize>,
    /// A column for each of `ReaderConfig::metadata_fields`.
    pub metadata: Vec<MetadataColumn>,
}

impl BatchRows {
    /// Reads the metadata of the source's row `row`, and returns the number of its texts.
    pub(super) fn read_row(&self, row: u64, metadata: &mut Metadata) -> usize {
        let index = (row - self.first_row) as usize;
        for column in &self.metadata {
            let value = &column.bytes[column.offsets[index]..column.offsets[index + 1]];
            metadata.push_value((!column.is_null[index]).then_some(value));
        }
        self.text_indices[index + 1] - self.text_indices[index]
    }

    fn is_valid(&self, text_count: usize) -> bool {
        let is_valid_column = |column: &MetadataColumn| {
            column.offsets.len() == self.text_indices.len()
                && column.offsets.len() == column.is_null.len() + 1
                && are_valid_offsets(&column.offsets, &column.bytes)
        };
        self.text_indices.first() == Some(&0)
            && self.text_indices.last() == Some(&text_count)
            && self.text_indices.is_sorted_by(|start, end| start < end)
            && self.metadata.iter().all(is_valid_column)
    }
}

fn are_valid_offsets(offsets: &[usize], bytes: &[u8]) -> bool {
    offsets.is_sorted() && offsets.last().is_some_and(|&end| end <= bytes.len())
}

/// A column of texts.
pub struct Batch {
    layout: Arc<Layout>,
    bytes: Box<dyn AsRef<[u8]> + Send>,
    /// The start offset of each text in `bytes`, then the end offset of the last.
    offsets: Vec<usize>,
    consumed_row_count: usize,
}

impl Batch {
    /// Creates a batch of consecutive `rows` of the source `source_index`.
    pub fn new(
        bytes: Box<dyn AsRef<[u8]> + Send>,
        offsets: Vec<usize>,
        source_index: u64,
        rows: BatchRows,
    ) -> Result<Self> {
        if !are_valid_offsets(&offsets, (*bytes).as_ref()) || !rows.is_valid(offsets.len() - 1) {
            return Err(Error::Input(
                "a column's offsets are inconsistent with its data; the table is corrupt".into(),
            ));
        }
        let layout = Layout {
            input: Input {
                index: source_index,
                ..Input::default()
            },
            batch_rows: rows,
            ..Layout::default()
        };
        Ok(Self {
            layout: Arc::new(layout),
            bytes,
            offsets,
            consumed_row_count: 0,
        })
    }

    /// Fills `block` with about `size` bytes of texts. Returns false at the end of the batch.
    pub(super) fn read_block(&mut self, block: &mut Block, size: usize) -> bool {
        let rows = &self.layout.batch_rows;
        let &[first_text, ref row_ends @ ..] = &rows.text_indices[self.consumed_row_count..] else {
            return false;
        };
        let start = self.offsets[first_text];
        let row_count = row_ends
            .partition_point(|&index| self.offsets[index] - start <= size)
            .max(1);
        let Some(&end_text) = row_ends.get(row_count - 1) else {
            return false;
        };
        let text_ends = &self.offsets[first_text + 1..=end_text];
        block
            .text_ends
            .extend(text_ends.iter().map(|end| end - start));
        block
            .data
            .set_bytes(&(*self.bytes).as_ref()[start..self.offsets[end_text]]);
        block.owned_range = 0..block.data.as_slice().len();
        block.layout = self.layout.clone();
        block.position = BlockPosition {
            row: rows.first_row + self.consumed_row_count as u64,
            ..BlockPosition::default()
        };
        block.is_last = false;
        self.consumed_row_count += row_count;
        true
    }
}
