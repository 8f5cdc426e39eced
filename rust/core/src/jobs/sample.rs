//! Samples a few sentences per word, for tagging the word in context.
//!
//! The rank of a sentence depends only on its text, and each word retains its lowest ranks. The
//! sample is therefore independent of order, threads and shards, duplicates count once, and many
//! words tend to share a sentence.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bstr::ByteSlice;
use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::ids::WordEncoder;
use crate::io::Stream;
use crate::runtime::parallel::lock_mutex;
use crate::text::sentences::Splitter;
use crate::text::{chars, scan};
use crate::{ProgressHandle, Result};

/// Longer sentences are split into segments of this many whitespace-delimited chunks.
const MAX_SEGMENT_CHUNKS: usize = 60;
/// Longer segments are not natural language, and are skipped.
const MAX_SEGMENT_BYTES: usize = 20_000;

/// Lower ranks are preferred. Tagging time grows with length, but short sentences lack context.
fn compute_rank(sentence: &[u8], chunk_count: usize) -> u64 {
    let length_class = match chunk_count {
        5..=16 => 0,
        17..=28 => 1,
        29.. => 2,
        _ => 3,
    };
    length_class << 61 | xxh3_64(sentence) >> 3
}

#[derive(Default)]
struct Reservoir {
    /// For each word, the ranks of its sentences in ascending order.
    ranks: Vec<Vec<u64>>,
    /// For each rank, the sentence and the number of words that reference it.
    sentences: HashMap<u64, (String, u32)>,
}

/// The state of a sentence sample.
pub struct SampleJob {
    workers: Vec<WordEncoder>,
    splitter: Splitter,
    sentences_per_word: usize,
    /// For each word, the exclusive upper bound on candidate ranks. Checked before locking.
    rank_thresholds: Vec<AtomicU64>,
    reservoir: Mutex<Reservoir>,
}

impl SampleJob {
    /// Creates a job for a vocabulary of `word_count` words.
    pub fn new(
        encoder: &WordEncoder,
        word_count: usize,
        splitter: Splitter,
        sentences_per_word: usize,
        thread_count: usize,
    ) -> Self {
        Self {
            workers: vec![encoder.clone(); thread_count],
            splitter,
            sentences_per_word,
            rank_thresholds: (0..word_count).map(|_| u64::MAX.into()).collect(),
            reservoir: Mutex::new(Reservoir {
                ranks: vec![Vec::new(); word_count],
                ..Reservoir::default()
            }),
        }
    }

    /// Samples all of `stream`. If `is_presplit`, each record is a sentence of an earlier sample.
    pub fn process_stream(
        &mut self,
        stream: &mut Stream,
        is_presplit: bool,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let mut workers = std::mem::take(&mut self.workers);
        stream.for_each_chunk(&mut workers, progress, |encoder, chunk| {
            let mut segments = Vec::new();
            let mut split_segments = |sentence: &[u8], _| {
                let (mut start, mut chunk_count) = (0, 0);
                scan::for_each_chunk(sentence, |span| {
                    (start, chunk_count) = if chunk_count == 0 {
                        (span.start, 1)
                    } else {
                        (start, chunk_count + 1)
                    };
                    if chunk_count == MAX_SEGMENT_CHUNKS || chars::is_blank(&sentence[span.end..]) {
                        let offset = sentence.as_ptr().addr() - chunk.text.as_ptr().addr();
                        segments.push((
                            offset + start..offset + span.end,
                            std::mem::take(&mut chunk_count),
                        ));
                    }
                });
            };
            if is_presplit {
                split_segments(chunk.text, true)
            } else {
                self.splitter.for_each_owned_sentence(chunk, split_segments)
            }
            let mut short_segments = segments
                .into_iter()
                .filter(|(span, _)| span.len() <= MAX_SEGMENT_BYTES);
            short_segments.try_for_each(|(span, chunk_count)| {
                self.add_candidate(&chunk.text[span], chunk_count, encoder)
            })
        })?;
        self.workers = workers;
        Ok(())
    }

    fn add_candidate(
        &self,
        sentence: &[u8],
        chunk_count: usize,
        encoder: &mut WordEncoder,
    ) -> Result<()> {
        let mut sentence = sentence;
        let valid_text;
        if simdutf8::basic::from_utf8(sentence).is_err() {
            valid_text = sentence.to_str_lossy();
            sentence = valid_text.as_bytes();
        }
        let rank = compute_rank(sentence, chunk_count);
        encoder.for_each_id(sentence, |id| {
            let rank_threshold = &self.rank_thresholds[id as usize];
            if rank >= rank_threshold.load(Relaxed) {
                return;
            }
            let Reservoir { ranks, sentences } = &mut *lock_mutex(&self.reservoir);
            let ranks = &mut ranks[id as usize];
            let Err(index) = ranks.binary_search(&rank) else {
                return;
            };
            ranks.insert(index, rank);
            sentences
                .entry(rank)
                .or_insert_with(|| (sentence.to_str_lossy().into_owned(), 0))
                .1 += 1;
            if let Some(evicted_rank) = (ranks.len() > self.sentences_per_word)
                .then(|| ranks.pop())
                .flatten()
            {
                sentences.entry(evicted_rank).and_replace_entry_with(
                    |_, (text, reference_count)| {
                        (reference_count > 1).then(|| (text, reference_count - 1))
                    },
                );
            }
            if ranks.len() == self.sentences_per_word {
                rank_threshold.store(ranks[self.sentences_per_word - 1], Relaxed);
            }
        })
    }

    /// Returns the sentences by rank. With `skip_covered_words`, a word adds no sentences if those
    /// of rarer words contain it often enough. A shard must not set it, since merging needs them all.
    pub fn finish(
        &mut self,
        skip_covered_words: bool,
        progress: &ProgressHandle,
    ) -> Result<Vec<String>> {
        let Reservoir {
            ranks,
            mut sentences,
        } = std::mem::take(&mut *lock_mutex(&self.reservoir));
        let (mut selected_sentences, mut word_ids) = (Vec::new(), Vec::new());
        let mut coverage_counts = vec![0; ranks.len()];
        for (word_id, ranks) in ranks.iter().enumerate().rev() {
            progress.check_cancellation()?;
            for rank in ranks {
                if skip_covered_words && coverage_counts[word_id] >= self.sentences_per_word {
                    break;
                }
                let Some((text, _)) = sentences.remove(rank) else {
                    continue;
                };
                word_ids.clear();
                self.workers[0].for_each_id(text.as_bytes(), |id| word_ids.push(id))?;
                word_ids.sort_unstable();
                word_ids.dedup();
                word_ids
                    .iter()
                    .for_each(|&id| coverage_counts[id as usize] += 1);
                selected_sentences.push((*rank, text));
            }
        }
        selected_sentences.sort_unstable();
        Ok(selected_sentences
            .into_iter()
            .map(|(_, text)| text)
            .collect())
    }
}
