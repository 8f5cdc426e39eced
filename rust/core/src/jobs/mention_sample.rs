//! Samples distinct sentences uniformly, in two classes: with a flippable mention, and with none.
//!
//! Each class retains the sentences with the lowest seeded hashes, so the sample is independent of
//! input order and thread count.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::io::Stream;
use crate::mentions::PersonScanner;
use crate::runtime::parallel::lock_mutex;
use crate::text::sentences::Splitter;
use crate::{ProgressHandle, Result};

/// Shorter sentences are mostly headings, and longer ones dominate the encoding time.
const SENTENCE_BYTES: RangeInclusive<usize> = 20..=400;

struct Reservoir {
    capacity: usize,
    /// The exclusive upper bound on candidate hashes. Checked before locking.
    hash_threshold: AtomicU64,
    sentences: Mutex<BTreeMap<u64, String>>,
}

impl Reservoir {
    fn new(capacity: usize) -> Self {
        Self {
            capacity,
            hash_threshold: u64::MAX.into(),
            sentences: Mutex::default(),
        }
    }

    fn is_candidate(&self, hash: u64) -> bool {
        hash < self.hash_threshold.load(Relaxed)
    }

    fn insert_sentence(&self, hash: u64, sentence: &[u8]) {
        let mut sentences = lock_mutex(&self.sentences);
        sentences.insert(hash, sentence.to_str_lossy().into_owned());
        if sentences.len() > self.capacity
            && let Some((evicted_hash, _)) = sentences.pop_last()
        {
            self.hash_threshold.store(evicted_hash, Relaxed);
        }
    }
}

/// The state of a sample.
pub struct MentionSampleJob {
    scanner: Arc<PersonScanner>,
    splitter: Splitter,
    seed: u64,
    gendered_reservoir: Reservoir,
    neutral_reservoir: Reservoir,
}

impl MentionSampleJob {
    /// Creates a job that retains at most `capacities` gendered and neutral sentences.
    pub fn new(
        scanner: Arc<PersonScanner>,
        splitter: Splitter,
        capacities: (usize, usize),
        seed: u64,
    ) -> Self {
        Self {
            scanner,
            splitter,
            seed,
            gendered_reservoir: Reservoir::new(capacities.0),
            neutral_reservoir: Reservoir::new(capacities.1),
        }
    }

    /// Samples all of `stream`.
    pub fn process_stream(
        &self,
        stream: &mut Stream,
        thread_count: usize,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let mut mention_buffers = vec![Vec::new(); thread_count];
        stream.for_each_chunk(&mut mention_buffers, progress, |mentions, chunk| {
            self.splitter.for_each_sentence(chunk.text, |span| {
                if !chunk.owned_range.contains(&span.start) || !SENTENCE_BYTES.contains(&span.len())
                {
                    return;
                }
                let sentence = &chunk.text[span];
                let hash = xxh3_64_with_seed(sentence, self.seed);
                if !self.gendered_reservoir.is_candidate(hash)
                    && !self.neutral_reservoir.is_candidate(hash)
                {
                    return;
                }
                self.scanner.find_mentions(sentence, mentions);
                if mentions.iter().any(|mention| mention.is_flippable) {
                    self.gendered_reservoir.insert_sentence(hash, sentence);
                } else if mentions.is_empty() && self.neutral_reservoir.is_candidate(hash) {
                    self.neutral_reservoir.insert_sentence(hash, sentence);
                }
            });
            Ok(())
        })
    }

    /// Returns the gendered and the neutral sentences, each in hash order.
    pub fn list_sentences(&self) -> (Vec<String>, Vec<String>) {
        [&self.gendered_reservoir, &self.neutral_reservoir]
            .map(|reservoir| lock_mutex(&reservoir.sentences).values().cloned().collect())
            .into()
    }
}
