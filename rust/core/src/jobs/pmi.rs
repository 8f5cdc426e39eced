//! Counts the words near male and female anchors.
//!
//! The key of such an occurrence is the word with the suffix ` m` or ` f`. No word contains a byte
//! at or below the space, so in byte order these keys directly follow their word.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::ids::{Dictionary, WordEncoder};
use crate::counts::runs::SortedRuns;
use crate::text::chunk::TextChunk;
use crate::text::words::Tokenizer;
use crate::{ProgressHandle, Result};

const GENDER_SUFFIXES: [&[u8]; 2] = [b" m", b" f"];

/// Finds the words within a window of an anchor, in the same line.
#[derive(Clone)]
pub struct AnchorWindowScanner {
    /// The male anchors, then the female anchors.
    anchor_encoder: WordEncoder,
    male_anchor_count: u32,
    window: usize,
    tokenizer: Tokenizer,
}

impl AnchorWindowScanner {
    /// Creates a scanner for `window` words on each side of an anchor.
    pub fn new(
        tokenizer: &Tokenizer,
        male_anchors: Vec<String>,
        female_anchors: Vec<String>,
        window: usize,
    ) -> Self {
        let male_anchor_count = male_anchors.len() as u32;
        let dictionary = Arc::new(Dictionary::new([male_anchors, female_anchors].concat()));
        let anchor_encoder = WordEncoder::new(tokenizer.clone(), dictionary, 24 << 20);
        Self {
            anchor_encoder,
            male_anchor_count,
            window,
            tokenizer: tokenizer.clone(),
        }
    }

    /// Calls `visit` with the key of each occurrence near an anchor, once for each gender.
    pub fn for_each_key(
        &mut self,
        chunk: &TextChunk,
        mut visit: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut word_buffer, mut word_bytes, mut key) = (String::new(), Vec::new(), Vec::new());
        // For each word: its span in `word_bytes`, whether it is owned, and whether it is
        // near an anchor of each gender.
        let mut words: Vec<(Range<usize>, bool, [bool; 2])> = Vec::new();
        let (mut anchors, mut next_line_start) = (Vec::new(), 0);
        for line in chunk.text.lines_with_terminator() {
            let line_start = next_line_start;
            next_line_start += line.len();
            let mut has_anchor = false;
            self.anchor_encoder
                .for_each_id(line, |_| has_anchor = true)?;
            if !has_anchor {
                continue;
            }
            words.clear();
            word_bytes.clear();
            anchors.clear();
            self.tokenizer
                .for_each_word(line, &mut word_buffer, |word, span| {
                    if let Some(id) = self.anchor_encoder.dictionary.get_id(word) {
                        anchors.push((words.len(), usize::from(id >= self.male_anchor_count)));
                    }
                    let is_owned = chunk.owned_range.contains(&(line_start + span.start));
                    words.push((
                        word_bytes.len()..word_bytes.len() + word.len(),
                        is_owned,
                        [false; 2],
                    ));
                    word_bytes.extend_from_slice(word.as_bytes());
                });
            for &(anchor_index, gender) in &anchors {
                let window = anchor_index.saturating_sub(self.window)
                    ..words.len().min(anchor_index + self.window + 1);
                window
                    .filter(|&index| index != anchor_index)
                    .for_each(|index| words[index].2[gender] = true);
            }
            for (span, _, is_near) in words.iter().filter(|word| word.1) {
                for gender in (0..2).filter(|&gender| is_near[gender]) {
                    key.clear();
                    key.extend_from_slice(&word_bytes[span.clone()]);
                    key.extend_from_slice(GENDER_SUFFIXES[gender]);
                    visit(&key)?;
                }
            }
        }
        Ok(())
    }
}

/// Three counts per word: all occurrences, those near male anchors and those near female anchors.
#[derive(Debug)]
pub struct Cooccurrences {
    /// The words that reach the minimum count, in byte order.
    pub words: Vec<String>,
    /// The counts of each word.
    pub counts: Vec<[u64; 3]>,
    /// The sums over all words, including those below the minimum count.
    pub totals: [u64; 3],
}

/// Consumes the runs of a job that used an [`AnchorWindowScanner`].
pub fn collect_cooccurrences(
    runs: &SortedRuns,
    min_count: u64,
    progress: &ProgressHandle,
) -> Result<Cooccurrences> {
    let (mut words, mut counts) = (Vec::<String>::new(), Vec::<[u64; 3]>::new());
    let mut totals = [0; 3];
    runs.merge_counts(progress, |key, count| {
        let gender = GENDER_SUFFIXES
            .iter()
            .position(|suffix| key.ends_with(suffix));
        totals[gender.map_or(0, |gender| gender + 1)] += count;
        match (gender, words.last().zip(counts.last_mut())) {
            (None, _) if count >= min_count => {
                words.push(key.to_str_lossy().into_owned());
                counts.push([count, 0, 0]);
            }
            (Some(gender), Some((word, counts))) if word.as_bytes() == &key[..key.len() - 2] => {
                counts[gender + 1] = count
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(Cooccurrences {
        words,
        counts,
        totals,
    })
}
