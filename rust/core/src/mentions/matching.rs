//! Longest-match lookup of a word or phrase in the lexicon, with suffix analysis.

use super::classes::Flags;
use super::context;
use super::lexicon::{Lexicon, get_prefix_bit};
use super::paradigm::SuffixAnalysis;
use super::types::{LexiconMatch, PairKind};
use super::word::{self, Case, Word};
use crate::text::{chars, markup, wrapping};

/// The maximum length of the gap between two words of a phrase, in bytes.
const MAX_SEPARATOR_LENGTH: usize = 80;
/// The maximum length of a lexicon word with its suffixes, in bytes.
const MAX_WORD_LENGTH: usize = 128;

/// Returns the normalized separator after the word that ends at `end`, and the next word's start.
pub fn find_separator(text: &[u8], end: usize) -> Option<(char, usize)> {
    let (separator, next_start) = match chars::decode_first(&text[end..])? {
        (c, length) if chars::is_hyphen(c) => (
            '-',
            wrapping::skip_hyphenation(text, end).unwrap_or(end + length),
        ),
        (c, length) if chars::is_apostrophe(c) || matches!(c, '"' | '”') => ('\'', end + length),
        _ => {
            let next_start = markup::skip_gap(text, end, end + MAX_SEPARATOR_LENGTH);
            match chars::decode_first(&text[next_start..]) {
                // The suffix of a word that markup encloses.
                Some((c, length))
                    if chars::is_apostrophe(c)
                        && text[end..next_start].iter().all(u8::is_ascii_graphic) =>
                {
                    ('\'', next_start + length)
                }
                _ => (' ', next_start),
            }
        }
    };
    word::has_word_at(text, next_start).then_some((separator, next_start))
}

impl Lexicon {
    /// Returns the longest lexicon word or phrase that starts with `word`.
    pub fn find_match(&self, text: &[u8], word: Word, key: &mut Vec<u8>) -> Option<LexiconMatch> {
        key.clear();
        self.extend_match(text, word, key)
    }

    /// Like [`Self::find_match`], where `key` contains the phrase's words that precede `word`.
    fn extend_match(&self, text: &[u8], mut word: Word, key: &mut Vec<u8>) -> Option<LexiconMatch> {
        let mut longest_match = None;
        while word.case != Case::Mixed && word.end - word.start <= MAX_WORD_LENGTH {
            let last_word_start = key.len();
            word.push_key(text, &self.casing, key);
            let matched = match self.paradigm.has_suffixes() {
                true => self.match_inflected(text, word.end, last_word_start, key),
                false => (self.nodes.get(key).and_then(|node| node.entries.first()))
                    .map(|entry| LexiconMatch {
                        end: word.end,
                        entry: entry.0,
                        analyses: vec![SuffixAnalysis::default()],
                        flags: Flags::NONE,
                        apostrophe: None,
                    })
                    .or_else(|| self.split_folded_stem(key, last_word_start, None, word.end)),
            };
            longest_match = matched.or(longest_match);
            let next_word_bits = self.get_next_word_bits(key);
            let next_word = (next_word_bits != 0)
                .then(|| find_separator(text, word.end))
                .flatten();
            let Some((separator, next_start)) =
                next_word.filter(|&(_, start)| next_word_bits & get_prefix_bit(text[start]) != 0)
            else {
                break;
            };
            key.push(separator as u8);
            word = Word::read(text, next_start, &self.casing);
            if let Some(joined_word) = word.join_continuation(text, &self.casing) {
                let key_length = key.len();
                if let Some(matched) = self.extend_match(text, joined_word, key) {
                    return Some(matched);
                }
                key.truncate(key_length);
            }
        }
        longest_match
    }

    /// Analyzes `key`, which ends at `end`, as a stem and suffixes, including any after `'`.
    fn match_inflected(
        &self,
        text: &[u8],
        end: usize,
        last_word_start: usize,
        key: &mut Vec<u8>,
    ) -> Option<LexiconMatch> {
        let key_length = key.len();
        let analyze_key = |key: &[u8], apostrophe, end| {
            (self.split_stem(key, last_word_start, apostrophe, end))
                .or_else(|| self.split_folded_stem(key, last_word_start, apostrophe, end))
        };
        if text.get(end) != Some(&b' ')
            && let Some(('\'', next_start)) = find_separator(text, end)
        {
            let suffix_word = Word::read(text, next_start, &self.casing);
            suffix_word.push_key(text, &self.casing, key);
            let matched = analyze_key(key, Some(key_length), suffix_word.end);
            key.truncate(key_length);
            if matched.is_some() || context::read_clitic(text, end, &self.casing).is_some() {
                return matched;
            }
        }
        analyze_key(key, None, end)
    }

    /// Finds the longest stem of `key` that ends in its last word and precedes valid suffixes.
    pub(super) fn split_stem(
        &self,
        key: &[u8],
        last_word_start: usize,
        apostrophe: Option<usize>,
        end: usize,
    ) -> Option<LexiconMatch> {
        let phonology = &self.paradigm.phonology;
        let joined_length = apostrophe.unwrap_or(key.len());
        let length_mask = self.stem_lengths[*key.first()? as usize];
        let stem_ends = (last_word_start + 1..=joined_length).rev();
        for stem_end in stem_ends.filter(|&stem_end| length_mask >> stem_end.min(63) & 1 == 1) {
            let Some(node) = self.nodes.get(&key[..stem_end]) else {
                continue;
            };
            let suffix = &key[stem_end..];
            for &(index, is_softened) in &node.entries {
                let entry = &self.entries[index];
                if is_softened && !phonology.starts_with_vowel(&key[stem_end..joined_length])
                    || entry.kind == PairKind::Name && stem_end < joined_length
                {
                    continue;
                }
                let analyses = self.paradigm.analyze_suffix(entry.stem.sound, suffix);
                if analyses
                    .iter()
                    .any(|analysis| analysis.tags.contains_all(entry.required_tags))
                {
                    return Some(LexiconMatch {
                        end,
                        entry: index,
                        analyses,
                        flags: self.classes.get_flags(key),
                        apostrophe: apostrophe.map(|offset| offset - stem_end),
                    });
                }
            }
        }
        None
    }
}
