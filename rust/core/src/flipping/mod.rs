//! Flipping gendered words.
//!
//! A [`Flipper`] receives its matches from a [`MentionScanner`]. `sampler` decides which of them
//! flip, `replacement` and `agreement` compute the edits, and `editor` copies all other bytes.

mod agreement;
mod editor;
mod named;
mod options;
mod replacement;
mod sampler;

use std::collections::BTreeMap;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use self::editor::Editor;
pub use self::named::NameDetector;
pub use self::options::{FlipOptions, Scope};
use self::replacement::CachedReplacement;
use self::sampler::FlipSampler;
use crate::mentions::grammar::Grammar;
use crate::mentions::{Gender, MentionScanner, Pair};
use crate::text::chunk::TextChunk;
use crate::text::markup;
use crate::text::sentences::Splitter;
use crate::{Language, Result};

/// The maximum length, in bytes, of a series of joined words that share one decision.
const MAX_SERIES_LENGTH: usize = 256;

/// The mention count and the flip count of each swap. The default is empty and records nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FlipStatistics {
    swap_counts: Vec<[u64; 2]>,
    /// The number of records that were left unchanged because they name a person.
    pub skipped_record_count: u64,
}

impl FlipStatistics {
    /// Adds the counts of `other`, which must be from the same flipper.
    pub fn merge(&mut self, other: &Self) {
        self.skipped_record_count += other.skipped_record_count;
        let swap_count = self.swap_counts.len().max(other.swap_counts.len());
        self.swap_counts.resize(swap_count, [0; 2]);
        for (counts, other) in self.swap_counts.iter_mut().zip(&other.swap_counts) {
            *counts = [counts[0] + other[0], counts[1] + other[1]];
        }
    }
}

/// The counts of one word with one replacement.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SwapCount<'a> {
    /// The word's citation form.
    pub word: &'a str,
    /// The replacement's citation form.
    pub replacement: &'a str,
    /// The gender of `word`.
    pub gender: Gender,
    /// The number of mentions that the rules allow to flip.
    pub mention_count: u64,
    /// The number of mentions that were flipped.
    pub flip_count: u64,
    /// Whether [`Flipper::exclude_word`] excluded `word`.
    pub is_excluded: bool,
}

/// Replaces the lexicon words of a text with their counterparts.
pub struct Flipper {
    scanner: MentionScanner<[CachedReplacement; 2]>,
    options: FlipOptions,
    splitter: Splitter,
    conjunction_starts: [bool; 256],
    /// If set, a record in which it detects a name stays unchanged.
    pub name_detector: Option<NameDetector>,
}

impl Flipper {
    /// Compiles `pairs`. `word_sets` are additional sets for the rules, like those in `flip.toml`.
    pub fn new(
        language: &Language,
        pairs: &[Pair],
        word_sets: BTreeMap<String, String>,
        options: FlipOptions,
    ) -> Result<Self> {
        let grammar = match options.ignores_grammar {
            true => Grammar::default(),
            false => Grammar::load(language)?,
        };
        let scanner = MentionScanner::new(language, grammar, pairs, word_sets)?;
        let conjunction_starts = std::array::from_fn(|byte| {
            let mut first_bytes = scanner
                .lexicon
                .grammar
                .conjunctions
                .iter()
                .map(|conjunction| conjunction.bytes().next());
            let byte = (byte as u8).to_ascii_lowercase();
            !byte.is_ascii_graphic()
                || first_bytes
                    .any(|first_byte| first_byte.is_none_or(|first_byte| first_byte == byte))
        });
        Ok(Self {
            conjunction_starts,
            name_detector: None,
            splitter: Splitter::new(language)?,
            scanner,
            options,
        })
    }

    /// Prevents all forms of the lower-case `word` from flipping. Returns whether it is listed.
    pub fn exclude_word(&mut self, word: &str) -> bool {
        self.scanner.lexicon.exclude_word(word)
    }

    /// Whether any word is excluded, or any record may be skipped.
    pub fn has_exceptions(&self) -> bool {
        let swaps = &self.scanner.lexicon.swaps;
        self.name_detector.is_some() || swaps.iter().any(|swap| swap.is_excluded)
    }

    /// Whether the record with the fields `chunks` must stay unchanged, because it names a person.
    #[inline]
    pub fn should_skip_record(&self, chunks: &[TextChunk]) -> bool {
        self.name_detector.as_ref().is_some_and(|detector| {
            (chunks.iter()).any(|chunk| detector.contains_name(chunk.get_owned_text()))
        })
    }

    /// Returns the options that were passed to [`Self::new`].
    pub fn get_options(&self) -> FlipOptions {
        self.options
    }

    /// Returns the splitter that finds the records of plain text.
    pub fn get_splitter(&self) -> &Splitter {
        &self.splitter
    }

    /// Returns a zeroed counter for each swap.
    pub fn create_statistics(&self) -> FlipStatistics {
        FlipStatistics {
            swap_counts: vec![[0; 2]; self.scanner.lexicon.swaps.len()],
            skipped_record_count: 0,
        }
    }

    /// Returns the counts in `statistics` with their words, for each swap that has a mention.
    pub fn iter_counts<'a>(
        &'a self,
        statistics: &'a FlipStatistics,
    ) -> impl Iterator<Item = SwapCount<'a>> {
        let swaps = self
            .scanner
            .lexicon
            .swaps
            .iter()
            .zip(&statistics.swap_counts);
        swaps
            .filter(|(_, counts)| counts[0] > 0)
            .map(|(swap, &[mention_count, flip_count])| SwapCount {
                word: &self.scanner.lexicon.entries[swap.entry].stem.label,
                replacement: &swap.target.label,
                gender: self.scanner.lexicon.entries[swap.entry].gender,
                mention_count,
                flip_count,
                is_excluded: swap.is_excluded,
            })
    }

    /// Appends the flipped owned range of `chunk` to `output`, and returns whether it changed.
    pub fn flip_chunk(
        &self,
        chunk: &TextChunk,
        output: &mut Vec<u8>,
        statistics: &mut FlipStatistics,
    ) -> bool {
        self.flip_with_probability(chunk, self.options.probability, output, statistics)
    }

    /// Like [`Self::flip_chunk`]. With `probability` 0, it copies the text and counts its mentions.
    pub fn flip_with_probability(
        &self,
        chunk: &TextChunk,
        probability: f64,
        output: &mut Vec<u8>,
        statistics: &mut FlipStatistics,
    ) -> bool {
        let (text, lexicon, options) = (chunk.text, &self.scanner.lexicon, &self.options);
        let mut editor = Editor::new(chunk, output);
        let mut sampler = FlipSampler::new(
            chunk,
            probability,
            options.seed,
            options.scope,
            &self.splitter,
        );
        let mut previous_mention: Option<(usize, usize, Gender)> = None;
        let mut series_start = 0;
        self.scanner.scan_range(
            text,
            chunk.owned_range.clone(),
            #[inline(always)]
            |mention, replacements, key| {
                if !mention.is_flippable {
                    return;
                }
                let (start, gender) = (mention.first_word.start, mention.gender);
                if options.scope == Scope::Word {
                    if let Some((end, decision_offset, previous_gender)) =
                        previous_mention.replace((mention.end, mention.decision_offset, gender))
                        && (previous_gender != gender)
                            & (start - end <= 16)
                            & self.may_be_conjunction(text, end)
                        && self.is_conjunction(text, end..start)
                    {
                        if start - series_start <= MAX_SERIES_LENGTH {
                            mention.decision_offset = decision_offset;
                        }
                    } else {
                        series_start = start;
                    }
                }
                let should_flip = (options.target_gender != Some(gender))
                    & !lexicon.swaps[mention.swap].is_excluded
                    & sampler.should_flip(start, mention.decision_offset);
                if let (true, Some(counts)) = (
                    chunk.owned_range.contains(&start),
                    statistics.swap_counts.get_mut(mention.swap),
                ) {
                    *counts = [counts[0] + 1, counts[1] + u64::from(should_flip)];
                }
                // Per-word decisions are unpredictable, so `apply_replacement` selects the bytes.
                if should_flip | (options.scope == Scope::Word) {
                    lexicon.apply_replacement(mention, replacements, should_flip, &mut editor, key);
                }
            },
        );
        editor.copy_remainder()
    }

    /// Flips `text` as one record. The decisions depend on its content as well as on `key`, so they
    /// differ between texts to which separate processes assign the same key.
    pub fn flip_text(&self, text: &[u8], key: u64, output: &mut Vec<u8>) -> bool {
        let chunk = TextChunk::from_document(text, key, xxh3_64(text));
        if self.should_skip_record(std::slice::from_ref(&chunk)) {
            output.extend_from_slice(text);
            return false;
        }
        self.flip_chunk(&chunk, output, &mut FlipStatistics::default())
    }

    /// Fast rejection test on the first byte of the gap at `end`, after at most one space.
    #[inline(always)]
    fn may_be_conjunction(&self, text: &[u8], end: usize) -> bool {
        let first_byte = text.get(end + usize::from(text[end] == b' '));
        first_byte.is_some_and(|&byte| self.conjunction_starts[usize::from(byte)])
    }

    /// Whether `text[gap]` is a conjunction that links two words, as in *he or she*.
    #[inline(never)]
    fn is_conjunction(&self, text: &[u8], gap: Range<usize>) -> bool {
        let start = markup::skip_gap(text, gap.start, gap.end).min(gap.end);
        let content = &text[start..markup::skip_gap_back(text, gap.end, start).max(start)];
        let mut conjunctions = self.scanner.lexicon.grammar.conjunctions.iter();
        conjunctions.any(|conjunction| conjunction.as_bytes().eq_ignore_ascii_case(content))
    }
}
