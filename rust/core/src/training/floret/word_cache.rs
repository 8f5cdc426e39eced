//! A per-thread cache of word vectors, which avoids most accesses to their n-gram rows.
//!
//! A word vector is the mean of about 50 rows. An update adds the same gradient to each row, and
//! therefore to the mean, so a thread updates its cached mean and later adds the delta to the rows.
//! A rare word is loaded when it enters the window and written back when it exits. A frequent word
//! remains cached, and is written back and reloaded after a fixed number of uses.

use fearless_simd::Simd;

use crate::runtime::simd::{CacheLine, add_scaled, set_scaled};
use crate::training::hogwild::HogwildMatrix;

/// The row indices of all words, concatenated.
pub struct WordRows {
    /// The start offset of each word in `rows`, then the end offset of the last word.
    pub offsets: Vec<usize>,
    /// Row indices in the bucket table.
    pub rows: Vec<u32>,
}

impl WordRows {
    #[inline(always)]
    fn get_rows(&self, word_id: u32) -> &[u32] {
        &self.rows[self.offsets[word_id as usize]..self.offsets[word_id as usize + 1]]
    }
}

const ROW_LOOKAHEAD: usize = 6;

/// One slot per frequent word, then a ring buffer of slots for the rare words in the window.
pub struct WordCache<'a> {
    table: HogwildMatrix<'a, CacheLine>,
    word_rows: &'a WordRows,
    frequent_count: usize,
    ring_size: usize,
    /// For each frequent word, the number of uses between synchronizations.
    sync_intervals: &'a [u8],
    /// For each frequent word, the number of uses until its write-back; 0 before its first load.
    remaining_uses: Vec<u8>,
    /// For each slot, the current vector.
    vectors: Vec<CacheLine>,
    /// For each slot, the vector at the time of loading.
    snapshots: Vec<CacheLine>,
    row_counts: Vec<f32>,
    delta: Vec<CacheLine>,
    sum: Vec<CacheLine>,
}

impl<'a> WordCache<'a> {
    /// Creates a cache for `sync_intervals.len()` frequent words and windows of `max_span` words.
    pub fn new(
        table: HogwildMatrix<'a, CacheLine>,
        word_rows: &'a WordRows,
        sync_intervals: &'a [u8],
        max_span: usize,
    ) -> Self {
        let (frequent_count, ring_size) = (sync_intervals.len(), max_span.next_power_of_two());
        let allocate_rows =
            |row_count: usize| vec![CacheLine::default(); row_count * table.get_width()];
        Self {
            table,
            word_rows,
            frequent_count,
            ring_size,
            sync_intervals,
            remaining_uses: vec![0; frequent_count],
            vectors: allocate_rows(frequent_count + ring_size),
            snapshots: allocate_rows(frequent_count + ring_size),
            row_counts: vec![0.0; frequent_count + ring_size],
            delta: allocate_rows(1),
            sum: allocate_rows(1),
        }
    }

    #[inline(always)]
    fn get_slot(&self, word_id: u32, position: usize) -> usize {
        let ring_slot = self.frequent_count + (position & (self.ring_size - 1));
        std::hint::select_unpredictable(
            (word_id as usize) < self.frequent_count,
            word_id as usize,
            ring_slot,
        )
    }

    /// Returns the vector and the row count of a word in the window.
    #[inline(always)]
    pub fn get_vector(&mut self, word_id: u32, position: usize) -> (&mut [CacheLine], f32) {
        let (slot, width) = (self.get_slot(word_id, position), self.table.get_width());
        (
            &mut self.vectors[slot * width..][..width],
            self.row_counts[slot],
        )
    }

    /// Prefetches the cached vector of a word that is about to enter the window.
    #[inline(always)]
    pub fn prefetch_word(&mut self, word_id: u32, position: usize) {
        let slot = self.get_slot(word_id, position);
        HogwildMatrix::new(&mut self.vectors, self.table.get_width()).prefetch_row(slot);
    }

    /// Loads a word that enters the window, unless it is cached.
    #[inline(always)]
    pub fn acquire_word<S: Simd>(&mut self, simd: S, word_id: u32, position: usize) {
        match self.remaining_uses.get_mut(word_id as usize) {
            Some(1..) => return,
            Some(remaining_count) => *remaining_count = self.sync_intervals[word_id as usize],
            None => {}
        }
        self.sync_word::<S, false, true>(simd, word_id, position);
    }

    /// Releases a word that exits the window, and writes it back if it is rare or its
    /// `remaining_uses` are exhausted.
    #[inline(always)]
    pub fn release_word<S: Simd>(&mut self, simd: S, word_id: u32, position: usize) {
        match self.remaining_uses.get_mut(word_id as usize) {
            Some(remaining_count @ 2..) => *remaining_count -= 1,
            Some(remaining_count) => {
                *remaining_count = self.sync_intervals[word_id as usize];
                self.sync_word::<S, true, true>(simd, word_id, position);
            }
            None => self.sync_word::<S, true, false>(simd, word_id, position),
        }
    }

    /// Writes back all frequent words.
    #[inline(always)]
    pub fn flush_cache<S: Simd>(mut self, simd: S) {
        for word_id in 0..self.frequent_count {
            if self.remaining_uses[word_id] > 0 {
                self.sync_word::<S, true, false>(simd, word_id as u32, 0);
            }
        }
    }

    /// In one pass over a word's rows, adds its delta (`WRITE`), loads their mean (`READ`), or both.
    #[inline(always)]
    fn sync_word<S: Simd, const WRITE: bool, const READ: bool>(
        &mut self,
        simd: S,
        word_id: u32,
        position: usize,
    ) {
        let (slot, width) = (self.get_slot(word_id, position), self.table.get_width());
        let rows = self.word_rows.get_rows(word_id);
        let vector = &mut self.vectors[slot * width..][..width];
        let snapshot = &mut self.snapshots[slot * width..][..width];
        let (delta, sum) = (&mut self.delta[..width], &mut self.sum[..width]);
        if WRITE {
            set_scaled(simd, delta, -1.0, snapshot);
            add_scaled(simd, delta, 1.0, vector);
        }
        if READ {
            sum.fill(CacheLine::default());
        }
        for (index, &row) in rows.iter().enumerate() {
            if READ && let Some(&prefetch_index) = rows.get(index + ROW_LOOKAHEAD) {
                self.table.prefetch_row(prefetch_index as usize);
            }
            let row = self.table.get_row_mut(row as usize);
            for column in 0..width {
                let mut value = row[column].load_vector(simd);
                if WRITE {
                    value += delta[column].load_vector(simd);
                    row[column].store_vector(value);
                }
                if READ {
                    value += sum[column].load_vector(simd);
                    sum[column].store_vector(value);
                }
            }
        }
        if READ {
            self.row_counts[slot] = rows.len() as f32;
            set_scaled(simd, vector, 1.0 / rows.len() as f32, sum);
            set_scaled(simd, snapshot, 1.0, vector);
        }
    }
}
