//! Counts the words of a corpus.

use std::path::PathBuf;
use std::sync::Arc;

use super::flipping::FlipStage;
use super::pmi::AnchorWindowScanner;
use crate::counts::counter::WordCounter;
use crate::counts::runs::SortedRuns;
use crate::flipping::Flipper;
use crate::io::Stream;
use crate::runtime::tasks;
use crate::text::words::Tokenizer;
use crate::{ProgressHandle, Result};

struct Worker {
    counter: WordCounter,
    flip_stage: FlipStage,
    anchor_scanner: Option<AnchorWindowScanner>,
}

/// The state of a word count.
pub struct CountJob {
    workers: Vec<Worker>,
    /// The counts that the workers have flushed.
    pub runs: SortedRuns,
}

impl CountJob {
    /// Creates a job that uses at most about `memory_budget` bytes. With `anchor_scanner`, it also
    /// counts the words near anchors.
    pub fn new(
        tokenizer: &Tokenizer,
        flipper: Option<&Arc<Flipper>>,
        anchor_scanner: Option<AnchorWindowScanner>,
        thread_count: usize,
        memory_budget: usize,
        spill_directory: PathBuf,
    ) -> Result<Self> {
        let create_worker = |_| {
            let counter = WordCounter::new(tokenizer.clone(), memory_budget / thread_count)?;
            Ok(Worker {
                counter,
                flip_stage: FlipStage::new(flipper),
                anchor_scanner: anchor_scanner.clone(),
            })
        };
        Ok(Self {
            workers: (0..thread_count)
                .map(create_worker)
                .collect::<Result<_>>()?,
            runs: SortedRuns::new(spill_directory),
        })
    }

    /// Creates a job without workers, for merging shard outputs.
    pub fn from_spill_directory(spill_directory: PathBuf) -> Self {
        Self {
            workers: Vec::new(),
            runs: SortedRuns::new(spill_directory),
        }
    }

    /// Counts all of `stream`.
    pub fn process_stream(&mut self, stream: &mut Stream, progress: &ProgressHandle) -> Result<()> {
        let runs = &self.runs;
        stream.for_each_chunk(&mut self.workers, progress, |worker, chunk| {
            let (counter, chunk) = (&mut worker.counter, worker.flip_stage.flip_chunk(chunk));
            if let Some(anchor_scanner) = &mut worker.anchor_scanner {
                anchor_scanner.for_each_key(&chunk, |key| counter.add_key(key, runs, progress))?;
            }
            counter.add_text(chunk.get_owned_text(), runs, progress)
        })
    }

    /// Moves all counts to `runs`. Returns the number of tokens that exceed the length limit.
    pub fn finish(&mut self, progress: &ProgressHandle) -> Result<u64> {
        let counters = self.workers.drain(..).map(|worker| worker.counter);
        let overlong_counts = tasks::map_items(counters.len(), counters, |counter| {
            counter.finish(&self.runs, progress)
        })?;
        Ok(overlong_counts.iter().sum())
    }
}
