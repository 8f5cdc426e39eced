//! CBOW and skip-gram over hashed n-grams: fastText's objective with floret's table.

mod logistic;
#[cfg(test)]
mod tests;
mod word_cache;

use std::ops::Range;
use std::path::PathBuf;

use fearless_simd::{Level, Simd, dispatch};

use self::logistic::LogisticTable;
use self::word_cache::{WordCache, WordRows};
use super::hogwild::HogwildMatrix;
use super::ids::{self, FixedRecordReader, SENTENCE_END};
use super::sampling::{NegativeSampler, Rng, compute_threshold};
use crate::runtime::simd::{CacheLine, add_scaled, set_scaled};
use crate::runtime::tasks::{self, TaskQueue};
use crate::vectors::subwords::SubwordScheme;
use crate::{ProgressHandle, Result};

/// The number of IDs per task. Tasks are shuffled in each epoch.
const CHUNK_LENGTH: u64 = 1 << 13;
const NEGATIVE_BATCH_SIZE: usize = 512;
const NEGATIVE_LOOKAHEAD: usize = 12;
const WORD_LOOKAHEAD: usize = 2;

/// The parameters of a training run.
#[derive(Debug, Clone)]
pub struct TrainerConfig {
    /// The encoded corpus.
    pub corpus_path: PathBuf,
    /// Whether to train skip-gram instead of CBOW.
    pub is_skipgram: bool,
    /// The maximum number of context words on each side.
    pub window: usize,
    /// The number of negative samples per prediction.
    pub negative_count: usize,
    /// The count above which words are subsampled. 0 disables subsampling.
    pub subsampling_count: f64,
    /// The initial learning rate, which decays linearly to 0.
    pub learning_rate: f32,
    /// The total number of epochs.
    pub epoch_count: u64,
    /// The seed of all random decisions.
    pub seed: u64,
    /// The number of training threads.
    pub thread_count: usize,
    /// For each frequent word that the threads cache, the number of uses between synchronizations.
    pub sync_intervals: Vec<u8>,
}

/// The read-only tables that all epochs share.
pub struct Trainer {
    config: TrainerConfig,
    word_rows: WordRows,
    keep_thresholds: Vec<u32>,
    sampler: NegativeSampler,
    logistic: LogisticTable,
    simd_level: Level,
}

impl Trainer {
    /// Creates a trainer for `words`, which must have at least two elements.
    pub fn new(
        config: TrainerConfig,
        scheme: SubwordScheme,
        words: &[&str],
        counts: &[u64],
    ) -> Self {
        let (mut offsets, mut rows) = (vec![0], Vec::new());
        for word in words {
            scheme.push_rows(word.as_bytes(), &mut rows);
            offsets.push(rows.len());
        }
        let ratios = counts
            .iter()
            .map(move |&count| config.subsampling_count / count as f64);
        let keep_probabilities = ratios.map(|ratio| {
            if ratio > 0.0 {
                ratio.sqrt() + ratio
            } else {
                1.0
            }
        });
        Self {
            config,
            word_rows: WordRows { offsets, rows },
            keep_thresholds: keep_probabilities.map(compute_threshold).collect(),
            sampler: NegativeSampler::new(counts),
            logistic: LogisticTable::new(),
            simd_level: Level::new(),
        }
    }

    /// Trains the zero-based `epoch` on rows of `width` cache lines. Returns the mean loss per
    /// prediction.
    pub fn train_epoch(
        &self,
        epoch: u64,
        [table, output]: [&mut [CacheLine]; 2],
        width: usize,
        progress: &ProgressHandle,
    ) -> Result<f64> {
        let table = HogwildMatrix::new(table, width);
        let output = HogwildMatrix::new(output, width);
        let chunk_count = ids::get_id_count(&self.config.corpus_path)?.div_ceil(CHUNK_LENGTH);
        let chunk_order =
            Rng::new(&[self.config.seed, epoch]).create_permutation(chunk_count as usize);
        let worker_totals = tasks::distribute_tasks(
            self.config.thread_count,
            chunk_order.len(),
            |tasks| {
                let worker = Worker::new(self, table, output);
                dispatch!(self.simd_level, simd => worker.run_tasks(simd, epoch, &chunk_order, tasks, progress))
            },
        )?;
        let prediction_count: u64 = worker_totals.iter().map(|total| total.1).sum();
        Ok(worker_totals.iter().map(|total| total.0).sum::<f64>() / prediction_count.max(1) as f64)
    }

    /// Subsamples the frequent words of `ids` and removes the sentence delimiters. Stores the
    /// resulting end index of each sentence in `sentence_ends`.
    fn subsample_words(&self, ids: &mut Vec<u32>, sentence_ends: &mut Vec<usize>, rng: &mut Rng) {
        sentence_ends.clear();
        let mut kept_count = 0;
        for index in 0..ids.len() {
            let id = ids[index];
            if id == SENTENCE_END {
                sentence_ends.push(kept_count);
            } else {
                ids[kept_count] = id;
                kept_count +=
                    usize::from(rng.next_u64() as u32 <= self.keep_thresholds[id as usize]);
            }
        }
        ids.truncate(kept_count);
        sentence_ends.push(kept_count);
    }
}

/// One thread's state.
struct Worker<'a> {
    trainer: &'a Trainer,
    cache: WordCache<'a>,
    output: HogwildMatrix<'a, CacheLine>,
    rng: Rng,
    /// Negative samples, generated in advance so that their rows can be prefetched.
    negatives: [u32; NEGATIVE_BATCH_SIZE + NEGATIVE_LOOKAHEAD],
    negative_index: usize,
    output_words: Vec<u32>,
    hidden: Vec<CacheLine>,
    gradient: Vec<CacheLine>,
    loss: f64,
    prediction_count: u64,
}

impl<'a> Worker<'a> {
    fn new(
        trainer: &'a Trainer,
        table: HogwildMatrix<'a, CacheLine>,
        output: HogwildMatrix<'a, CacheLine>,
    ) -> Self {
        let (sync_intervals, window) = (&trainer.config.sync_intervals, trainer.config.window);
        Self {
            trainer,
            cache: WordCache::new(table, &trainer.word_rows, sync_intervals, 2 * window + 1),
            output,
            rng: Rng::new(&[]),
            negatives: [0; _],
            negative_index: NEGATIVE_BATCH_SIZE,
            output_words: vec![0; trainer.config.negative_count + 1],
            hidden: vec![CacheLine::default(); table.get_width()],
            gradient: vec![CacheLine::default(); table.get_width()],
            loss: 0.0,
            prediction_count: 0,
        }
    }

    #[inline(always)]
    fn run_tasks<S: Simd>(
        mut self,
        simd: S,
        epoch: u64,
        chunk_order: &[usize],
        tasks: &TaskQueue,
        progress: &ProgressHandle,
    ) -> Result<(f64, u64)> {
        let config = &self.trainer.config;
        let mut reader = FixedRecordReader::open(&config.corpus_path)?;
        let id_count = ids::get_id_count(&config.corpus_path)?;
        let (mut word_ids, mut sentence_ends) = (Vec::new(), Vec::new());
        // Initialize the lookahead, which the next refill moves to the start of the buffer.
        self.refill_negatives();
        self.negative_index = NEGATIVE_BATCH_SIZE;
        while let Some(task_index) = tasks.take_task() {
            let start_index = chunk_order[task_index] as u64 * CHUNK_LENGTH;
            reader.read_ids(
                start_index..id_count.min(start_index + CHUNK_LENGTH),
                &mut word_ids,
            )?;
            progress.add_progress(word_ids.len() as u64);
            self.rng = Rng::new(&[config.seed, epoch, start_index]);
            self.trainer
                .subsample_words(&mut word_ids, &mut sentence_ends, &mut self.rng);
            let learning_rates = [task_index, task_index + 1].map(|completed_count| {
                let elapsed_epochs =
                    epoch as f64 + completed_count as f64 / chunk_order.len() as f64;
                config.learning_rate * (1.0 - elapsed_epochs / config.epoch_count as f64) as f32
            });
            self.train_chunk(simd, &word_ids, &sentence_ends, learning_rates, progress)?;
        }
        self.cache.flush_cache(simd);
        Ok((self.loss, self.prediction_count))
    }

    /// Slides the window over a chunk. The learning rate decays from `first_rate` to `last_rate`.
    #[inline(always)]
    fn train_chunk<S: Simd>(
        &mut self,
        simd: S,
        word_ids: &[u32],
        sentence_ends: &[usize],
        [first_rate, last_rate]: [f32; 2],
        progress: &ProgressHandle,
    ) -> Result<()> {
        let (window, is_skipgram) = (self.trainer.config.window, self.trainer.config.is_skipgram);
        // Skip-gram updates only the centre word.
        let cache_radius = if is_skipgram { 0 } else { window };
        let (mut sentence_start, mut sentence_index) = (0, 0);
        for enter_index in 0..word_ids.len() + 2 * cache_radius {
            if let Some(&word_id) = word_ids.get(enter_index + WORD_LOOKAHEAD) {
                self.cache
                    .prefetch_word(word_id, enter_index + WORD_LOOKAHEAD);
            }
            if let Some(&word_id) = word_ids.get(enter_index) {
                self.cache.acquire_word(simd, word_id, enter_index);
            }
            if let Some(centre_index) = enter_index
                .checked_sub(cache_radius)
                .filter(|&index| index < word_ids.len())
            {
                progress.check_cancellation()?;
                if let Some(&word_id) =
                    word_ids.get(centre_index + WORD_LOOKAHEAD + window - cache_radius)
                {
                    self.output.prefetch_row(word_id as usize);
                }
                while sentence_ends[sentence_index] <= centre_index {
                    (sentence_start, sentence_index) =
                        (sentence_ends[sentence_index], sentence_index + 1);
                }
                let radius = 1 + self.rng.next_below(window);
                let span = sentence_start.max(centre_index.saturating_sub(radius))
                    ..sentence_ends[sentence_index].min(centre_index + radius + 1);
                let learning_rate = first_rate
                    + (last_rate - first_rate) * centre_index as f32 / word_ids.len() as f32;
                if is_skipgram {
                    self.train_skipgram(simd, word_ids, centre_index, span, learning_rate);
                } else if span.len() > 1 {
                    self.train_cbow(simd, word_ids, centre_index, span, learning_rate);
                }
            }
            if let Some(exit_index) = enter_index.checked_sub(2 * cache_radius) {
                self.cache
                    .release_word(simd, word_ids[exit_index], exit_index);
            }
        }
        Ok(())
    }

    /// Predicts the centre word from the mean of all rows of its context words.
    #[inline(always)]
    fn train_cbow<S: Simd>(
        &mut self,
        simd: S,
        word_ids: &[u32],
        centre_index: usize,
        span: Range<usize>,
        learning_rate: f32,
    ) {
        let context =
            (span.start..span.end - 1).map(|index| index + usize::from(index >= centre_index));
        let mut row_count = 0.0;
        self.gradient.fill(CacheLine::default());
        for index in context.clone() {
            let (vector, word_row_count) = self.cache.get_vector(word_ids[index], index);
            add_scaled(simd, &mut self.gradient, word_row_count, vector);
            row_count += word_row_count;
        }
        set_scaled(simd, &mut self.hidden, 1.0 / row_count, &self.gradient);
        self.predict_word(simd, word_ids[centre_index], learning_rate);
        for index in context {
            let (vector, _) = self.cache.get_vector(word_ids[index], index);
            add_scaled(simd, vector, 1.0, &self.gradient);
        }
    }

    /// Predicts each context word from the centre word.
    #[inline(always)]
    fn train_skipgram<S: Simd>(
        &mut self,
        simd: S,
        word_ids: &[u32],
        centre_index: usize,
        span: Range<usize>,
        learning_rate: f32,
    ) {
        for index in span.filter(|&index| index != centre_index) {
            let (vector, _) = self.cache.get_vector(word_ids[centre_index], centre_index);
            set_scaled(simd, &mut self.hidden, 1.0, vector);
            self.predict_word(simd, word_ids[index], learning_rate);
            let (vector, _) = self.cache.get_vector(word_ids[centre_index], centre_index);
            add_scaled(simd, vector, 1.0, &self.gradient);
        }
    }

    /// Predicts `target` from `self.hidden`, and stores the update of `hidden` in `self.gradient`.
    #[inline(always)]
    fn predict_word<S: Simd>(&mut self, simd: S, target: u32, learning_rate: f32) {
        self.output_words[0] = target;
        for index in 1..self.output_words.len() {
            self.output_words[index] = loop {
                let word_id = self.take_negative_sample();
                if word_id != target {
                    break word_id;
                }
            };
        }
        self.gradient.fill(CacheLine::default());
        let (hidden, gradient) = (&self.hidden, &mut self.gradient);
        let loss = self.trainer.logistic.update_output(
            simd,
            self.output,
            &self.output_words,
            learning_rate,
            hidden,
            gradient,
        );
        self.loss += f64::from(loss);
        self.prediction_count += 1;
    }

    /// Returns the next negative sample, and prefetches the row `NEGATIVE_LOOKAHEAD` samples ahead.
    #[inline(always)]
    fn take_negative_sample(&mut self) -> u32 {
        if self.negative_index == NEGATIVE_BATCH_SIZE {
            self.refill_negatives();
        }
        self.output
            .prefetch_row(self.negatives[self.negative_index + NEGATIVE_LOOKAHEAD] as usize);
        self.negative_index += 1;
        self.negatives[self.negative_index - 1]
    }

    /// Generates a batch of negative samples, so that the latencies of the table lookups overlap.
    #[inline(never)]
    fn refill_negatives(&mut self) {
        self.negatives.copy_within(NEGATIVE_BATCH_SIZE.., 0);
        for word_id in &mut self.negatives[NEGATIVE_LOOKAHEAD..] {
            *word_id = self.trainer.sampler.sample_word(&mut self.rng);
        }
        self.negative_index = 0;
    }
}
