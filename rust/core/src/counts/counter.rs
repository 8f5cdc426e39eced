//! Per-worker word counts.

use std::ops::Range;

use super::runs::SortedRuns;
use super::table::CountTable;
use crate::text::words::Tokenizer;
use crate::{ProgressHandle, Result};

/// The maximum length of a counted word.
pub const MAX_WORD_BYTES: usize = 4096;
/// A larger chunk table does not improve throughput.
pub const MAX_CHUNK_TABLE_BYTES: usize = 192 << 20;
/// Sorting a larger word table would delay cancellation too long.
const MAX_WORD_TABLE_BYTES: usize = 768 << 20;

/// Word counts that spill to sorted runs when they exceed their memory budget.
struct WordCounts {
    table: CountTable,
    /// The concatenated words of `pending_words`, whose slots are being prefetched.
    pending_bytes: Vec<u8>,
    pending_words: Vec<(Range<usize>, u64)>,
    overlong_count: u64,
}

impl WordCounts {
    fn add_word(&mut self, word: &[u8], count: u64) {
        if word.len() > MAX_WORD_BYTES {
            self.overlong_count += count;
            return;
        }
        self.table.prefetch_key(word);
        self.pending_words.push((
            self.pending_bytes.len()..self.pending_bytes.len() + word.len(),
            count,
        ));
        self.pending_bytes.extend_from_slice(word);
    }

    /// Adds the pending words to the table if there are at least `min_batch_size`.
    fn flush_batch(
        &mut self,
        min_batch_size: usize,
        runs: &SortedRuns,
        progress: &ProgressHandle,
    ) -> Result<()> {
        if self.pending_words.len() < min_batch_size {
            return Ok(());
        }
        for (span, count) in self.pending_words.drain(..) {
            *self.table.get_or_insert(&self.pending_bytes[span])? += count;
        }
        self.pending_bytes.clear();
        if self.table.is_full() {
            runs.add_table(&mut self.table, true, progress)?;
        }
        progress.check_cancellation()
    }
}

/// Counts whitespace-delimited chunks, and tokenizes each distinct chunk once.
pub struct WordCounter {
    tokenizer: Tokenizer,
    chunk_counts: CountTable,
    word_counts: WordCounts,
}

impl WordCounter {
    /// Creates a counter that uses at most about `budget_bytes`.
    pub fn new(tokenizer: Tokenizer, budget_bytes: usize) -> Result<Self> {
        let chunk_budget = (budget_bytes / 2).min(MAX_CHUNK_TABLE_BYTES);
        let table = CountTable::new((budget_bytes - chunk_budget).min(MAX_WORD_TABLE_BYTES))?;
        let word_counts = WordCounts {
            table,
            pending_bytes: Vec::new(),
            pending_words: Vec::new(),
            overlong_count: 0,
        };
        Ok(Self {
            tokenizer,
            chunk_counts: CountTable::new(chunk_budget)?,
            word_counts,
        })
    }

    /// Counts the words of `text`.
    pub fn add_text(
        &mut self,
        text: &[u8],
        runs: &SortedRuns,
        progress: &ProgressHandle,
    ) -> Result<()> {
        self.chunk_counts
            .for_each_chunk(text, |_, count| *count += 1)?;
        if self.chunk_counts.is_full() {
            self.drain_chunks(runs, progress)
        } else {
            Ok(())
        }
    }

    /// Counts one occurrence of `key`, without tokenizing it.
    pub fn add_key(
        &mut self,
        key: &[u8],
        runs: &SortedRuns,
        progress: &ProgressHandle,
    ) -> Result<()> {
        self.word_counts.add_word(key, 1);
        self.word_counts.flush_batch(64, runs, progress)
    }

    fn drain_chunks(&mut self, runs: &SortedRuns, progress: &ProgressHandle) -> Result<()> {
        let mut word_buffer = String::new();
        self.chunk_counts.drain(|chunk, count| {
            self.tokenizer
                .for_each_word_in_chunk(chunk, &mut word_buffer, |word, _| {
                    self.word_counts.add_word(word.as_bytes(), count)
                });
            self.word_counts.flush_batch(64, runs, progress)
        })
    }

    /// Moves all counts to `runs`. Returns the number of tokens longer than [`MAX_WORD_BYTES`].
    pub fn finish(mut self, runs: &SortedRuns, progress: &ProgressHandle) -> Result<u64> {
        self.drain_chunks(runs, progress)?;
        drop(self.chunk_counts);
        self.word_counts.flush_batch(0, runs, progress)?;
        runs.add_table(&mut self.word_counts.table, false, progress)?;
        Ok(self.word_counts.overlong_count)
    }
}
