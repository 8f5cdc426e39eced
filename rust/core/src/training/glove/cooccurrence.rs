//! Counts co-occurrences, each weighted by 1 / distance.
//!
//! The corpus is processed in chunks that fit in memory. A chunk is indexed by word, and each word's
//! contexts are summed in a small dense array, without hashing or sorting. Weights are integers, so
//! the counts do not depend on the chunk boundaries.

use std::path::{Path, PathBuf};

use super::row_counts::{BlockSink, RowCounts};
use super::runs::{RunReader, RunWriter};
use crate::error::WithPath;
use crate::runtime::huge_pages::prefetch_address;
use crate::runtime::tasks;
use crate::training::ids::{self, FixedRecordReader, SENTENCE_END};
use crate::{ProgressHandle, Result};

/// The weight at distance 1. It is divisible by every distance up to 22; other weights are rounded.
pub const WEIGHT_SCALE: u64 = 232_792_560;

const MAX_RUNS: usize = 16;
const POSITION_LOOKAHEAD: usize = 8;

/// Assigns words to blocks round-robin, so that all blocks have similar frequency distributions.
/// A word's row is its index in the concatenation of the blocks.
#[derive(Debug, Clone, Copy)]
pub struct BlockLayout {
    /// The number of blocks.
    pub block_count: usize,
    /// The number of rows per block, at most 65,536.
    pub block_size: usize,
}

impl BlockLayout {
    /// Returns the number of rows, including padding rows that have no word.
    pub fn get_row_count(&self) -> usize {
        self.block_count * self.block_size
    }

    fn get_row(&self, word_id: u32) -> u32 {
        word_id % self.block_count as u32 * self.block_size as u32
            + word_id / self.block_count as u32
    }
}

/// A chunk of the corpus as row indices, with an inverted index from rows to positions.
#[derive(Default)]
struct Chunk {
    tokens: Vec<u32>,
    row_offsets: Vec<u32>,
    positions: Vec<u32>,
}

/// Counts co-occurrences. Its state is `runs` on disk and one chunk in memory.
pub struct CooccurrenceCounter {
    /// The mapping from words to rows.
    pub layout: BlockLayout,
    distance_weights: Vec<u64>,
    thread_count: usize,
    runs: Vec<PathBuf>,
    chunk: Chunk,
}

impl CooccurrenceCounter {
    /// Creates a counter for `window` words on each side.
    pub fn new(layout: BlockLayout, window: usize, thread_count: usize) -> Self {
        let distance_weights = (1..=window as u64)
            .map(|distance| (WEIGHT_SCALE + distance / 2) / distance)
            .collect();
        Self {
            layout,
            distance_weights,
            thread_count,
            runs: Vec::new(),
            chunk: Chunk::default(),
        }
    }

    /// Reads the corpus in chunks of `chunk_length` IDs, which use 8 bytes each. All chunks except
    /// the last are written to `spill_directory`.
    pub fn count_corpus(
        &mut self,
        corpus_path: &Path,
        chunk_length: u64,
        spill_directory: &Path,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let mut reader = FixedRecordReader::open(corpus_path)?;
        let id_count = ids::get_id_count(corpus_path)?;
        let margin = self.distance_weights.len() as u64;
        for start_index in (0..id_count).step_by(chunk_length as usize) {
            if start_index > 0 {
                self.spill_chunk(spill_directory.join(format!("run-{start_index}")), progress)?;
            }
            let end_index = id_count.min(start_index + chunk_length);
            let context_start = start_index.saturating_sub(margin);
            reader.read_ids(
                context_start..id_count.min(end_index + margin),
                &mut self.chunk.tokens,
            )?;
            self.index_chunk(
                (start_index - context_start) as usize,
                (end_index - context_start) as usize,
                progress,
            )?;
        }
        Ok(())
    }

    /// Adds a run that another counter saved. Must precede [`Self::count_corpus`]. The run is
    /// deleted after it is merged.
    pub fn add_run(&mut self, run_directory: PathBuf, progress: &ProgressHandle) -> Result<()> {
        if self.runs.len() >= MAX_RUNS {
            self.spill_chunk(run_directory.with_extension("before"), progress)?;
        }
        self.runs.push(run_directory);
        Ok(())
    }

    /// Writes the chunk as a run. At `MAX_RUNS`, merges the earlier runs into it to limit open files.
    fn spill_chunk(&mut self, run_directory: PathBuf, progress: &ProgressHandle) -> Result<()> {
        let merged_runs = if self.runs.len() < MAX_RUNS {
            Vec::new()
        } else {
            std::mem::take(&mut self.runs)
        };
        std::fs::create_dir(&run_directory).with_path(&run_directory)?;
        let open_sink = |block_index| RunWriter::create(&run_directory, block_index);
        self.sum_counts(&merged_runs, open_sink, progress)?;
        self.runs.push(run_directory);
        merged_runs.iter().try_for_each(|run_directory| {
            std::fs::remove_dir_all(run_directory).with_path(run_directory)
        })
    }

    /// Converts the chunk's word IDs to rows, and indexes `start_index..end_index` by row.
    fn index_chunk(
        &mut self,
        start_index: usize,
        end_index: usize,
        progress: &ProgressHandle,
    ) -> Result<()> {
        const BATCH_LENGTH: usize = 1 << 22;
        let layout = self.layout;
        let Chunk {
            tokens,
            row_offsets,
            positions,
        } = &mut self.chunk;
        let batches = tokens.chunks_mut(BATCH_LENGTH);
        tasks::map_items(self.thread_count, batches, |batch| {
            batch
                .iter_mut()
                .filter(|id| **id != SENTENCE_END)
                .for_each(|id| *id = layout.get_row(*id));
            progress.check_cancellation()
        })?;
        // Counting sort. Sentence delimiters map to an extra bucket, which is never read.
        let get_bucket = |row: u32| layout.get_row_count().min(row as usize);
        *row_offsets = vec![0; layout.get_row_count() + 3];
        for batch in tokens[start_index..end_index].chunks(BATCH_LENGTH) {
            batch
                .iter()
                .for_each(|&row| row_offsets[get_bucket(row) + 2] += 1);
            progress.check_cancellation()?;
        }
        for row in 1..row_offsets.len() {
            row_offsets[row] += row_offsets[row - 1];
        }
        positions.resize(end_index - start_index, 0);
        for (position, &row) in (start_index..end_index).zip(&tokens[start_index..end_index]) {
            let next_index = &mut row_offsets[get_bucket(row) + 1];
            positions[*next_index as usize] = position as u32;
            *next_index += 1;
            if position % BATCH_LENGTH == 0 {
                progress.check_cancellation()?;
            }
        }
        Ok(())
    }

    /// Writes all counts, with one sink from `open_sink` per block.
    pub fn finish<Sink: BlockSink>(
        self,
        open_sink: impl Fn(usize) -> Result<Sink> + Sync,
        progress: &ProgressHandle,
    ) -> Result<()> {
        self.sum_counts(&self.runs, open_sink, progress)?;
        self.runs.iter().try_for_each(|run_directory| {
            std::fs::remove_dir_all(run_directory).with_path(run_directory)
        })
    }

    fn sum_counts<Sink: BlockSink>(
        &self,
        runs: &[PathBuf],
        open_sink: impl Fn(usize) -> Result<Sink> + Sync,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let BlockLayout {
            block_count,
            block_size,
        } = self.layout;
        // Each thread opens one file per run, and some systems limit open files to 256.
        let thread_count = self.thread_count.min(200 / (runs.len() + 1));
        tasks::distribute_tasks(thread_count, block_count, |tasks| {
            let mut counts = RowCounts::new(self.layout.get_row_count());
            while let Some(block_index) = tasks.take_task() {
                let readers = runs
                    .iter()
                    .map(|run_directory| RunReader::open(run_directory, block_index));
                let mut readers = readers.collect::<Result<Vec<_>>>()?;
                let mut sink = open_sink(block_index)?;
                for row in block_index * block_size..(block_index + 1) * block_size {
                    readers
                        .iter_mut()
                        .try_for_each(|reader| reader.add_row(row, &mut counts))?;
                    self.add_contexts(row, &mut counts, progress)?;
                    sink.write_row(&mut counts)?;
                }
                sink.flush_block()?;
            }
            Ok(())
        })?;
        Ok(())
    }

    fn add_contexts(
        &self,
        row: usize,
        counts: &mut RowCounts,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let Chunk {
            tokens,
            row_offsets,
            positions,
        } = &self.chunk;
        let Some(&[start_index, end_index]) = row_offsets.get(row..row + 2) else {
            return Ok(());
        };
        let (row, window) = (row as u32, self.distance_weights.len());
        for index in start_index as usize..end_index as usize {
            if let Some(&prefetch_position) = positions.get(index + POSITION_LOOKAHEAD) {
                for offset in [window.wrapping_neg(), 0, window] {
                    let position = (prefetch_position as usize).wrapping_add(offset);
                    prefetch_address(tokens.as_ptr().wrapping_add(position));
                }
            }
            let (left_context, right_context) = tokens.split_at(positions[index] as usize);
            self.add_half_window(row, left_context.iter().rev(), counts);
            self.add_half_window(row, right_context[1..].iter(), counts);
            progress.check_cancellation()?;
        }
        progress.add_progress(u64::from(end_index - start_index));
        Ok(())
    }

    #[inline(always)]
    fn add_half_window<'a>(
        &self,
        row: u32,
        context: impl Iterator<Item = &'a u32>,
        counts: &mut RowCounts,
    ) {
        let columns = context.take_while(|&&column| column != SENTENCE_END);
        for (&column, &weight) in columns.zip(&self.distance_weights) {
            let weight = std::hint::select_unpredictable(column <= row, weight, 0);
            counts.add_weight(column, weight);
        }
    }
}
