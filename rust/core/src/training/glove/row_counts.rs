//! One row of the co-occurrence matrix, and the trait that consumes rows.

use crate::Result;

/// The counts of one row. The matrix is symmetric, so only columns up to the diagonal are stored.
pub struct RowCounts {
    weights: Vec<u64>,
    columns: Vec<u32>,
    entry_count: usize,
}

impl RowCounts {
    pub(super) fn new(column_count: usize) -> Self {
        Self {
            weights: vec![0; column_count],
            columns: vec![0; column_count + 1],
            entry_count: 0,
        }
    }

    /// Adds `weight` to `column` without branching. A weight of 0 has no effect.
    #[inline(always)]
    pub fn add_weight(&mut self, column: u32, weight: u64) {
        let sum = &mut self.weights[column as usize];
        self.columns[self.entry_count] = column;
        self.entry_count += usize::from((*sum == 0) & (weight != 0));
        *sum = sum.saturating_add(weight);
    }

    /// Removes and returns the columns and their weights, in insertion order.
    pub fn drain(&mut self) -> impl ExactSizeIterator<Item = (u32, u64)> {
        let columns = &self.columns[..std::mem::take(&mut self.entry_count)];
        let weights = &mut self.weights;
        columns
            .iter()
            .map(|&column| (column, std::mem::take(&mut weights[column as usize])))
    }
}

/// Consumes the rows of one block, in order.
pub trait BlockSink {
    /// Writes the next row, and drains `counts`.
    fn write_row(&mut self, counts: &mut RowCounts) -> Result<()>;
    /// Writes any buffered rows.
    fn flush_block(self) -> Result<()>;
}
