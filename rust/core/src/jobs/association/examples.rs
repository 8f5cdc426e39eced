//! Samples the sentences in which a word has context weight from mentions of one gender.
//!
//! Each word retains the documents with the lowest hashes, and the first sentence of each, so the
//! sample is independent of threads and block boundaries.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;

use super::weights::WeightedToken;
use crate::mentions::{Gender, PersonMention};
use crate::runtime::parallel::lock_mutex;
use crate::text::chunk::TextChunk;

/// The maximum length of an example sentence.
const MAX_SENTENCE_BYTES: usize = 600;

/// A sentence that contains a word and a mention.
#[derive(Clone)]
pub struct Example {
    /// The offset of the word in its input or record, and the sentence, which order the candidates.
    sort_key: (u64, Vec<u8>),
    /// The offset of the word's token in the sentence.
    pub word_offset: usize,
    /// The range of the mention in the sentence.
    pub mention: Range<usize>,
}

impl Example {
    /// Returns the text of the sentence.
    pub fn get_sentence(&self) -> &[u8] {
        &self.sort_key.1
    }
}

/// The examples of each word, shared by all workers.
pub struct ExampleCollector {
    capacity: usize,
    /// For each word ID, the gender of its mentions and its examples by document hash.
    word_examples: Vec<(Gender, Mutex<BTreeMap<u64, Example>>)>,
}

impl ExampleCollector {
    /// Creates a collector of `capacity` examples for each word ID, with the mentions of `genders`.
    pub fn new(genders: impl Iterator<Item = Gender>, capacity: usize) -> Self {
        let word_examples = genders.map(|gender| (gender, Mutex::default())).collect();
        Self {
            capacity,
            word_examples,
        }
    }

    /// Considers the occurrence `token`. `find_sentence` returns the range of its sentence.
    pub(super) fn add_candidate<'a>(
        &self,
        chunk: &TextChunk,
        token: &WeightedToken,
        document_hash: u64,
        mentions: impl Iterator<Item = &'a PersonMention>,
        find_sentence: impl FnOnce() -> Option<Range<usize>>,
    ) {
        let (gender, examples) = &self.word_examples[token.id as usize];
        let weight = match gender {
            Gender::Male => token.male_weight,
            Gender::Female => token.total_weight - token.male_weight,
        };
        let is_outranked = || {
            let examples = lock_mutex(examples);
            examples.len() == self.capacity && examples.range(document_hash..).next().is_none()
        };
        if weight == 0 || token.is_in_mention || is_outranked() {
            return;
        }
        let Some(sentence) = find_sentence().filter(|span| span.len() <= MAX_SENTENCE_BYTES) else {
            return;
        };
        let Some(mention) = mentions
            .filter(|mention| mention.gender == *gender)
            .map(|mention| &mention.span)
            .filter(|span| sentence.start <= span.start && span.end <= sentence.end)
            .min_by_key(|span| span.start.abs_diff(token.offset))
        else {
            return;
        };
        let example = Example {
            word_offset: token.offset - sentence.start,
            mention: mention.start - sentence.start..mention.end - sentence.start,
            sort_key: (
                chunk.offset + token.offset as u64,
                chunk.text[sentence].to_vec(),
            ),
        };
        let mut examples = lock_mutex(examples);
        if examples
            .get(&document_hash)
            .is_none_or(|previous| example.sort_key < previous.sort_key)
        {
            examples.insert(document_hash, example);
        }
        if examples.len() > self.capacity {
            examples.pop_last();
        }
    }

    /// Returns the examples of each word ID.
    pub fn list_examples(&self) -> Vec<Vec<Example>> {
        self.word_examples
            .iter()
            .map(|(_, examples)| lock_mutex(examples).values().cloned().collect())
            .collect()
    }
}
