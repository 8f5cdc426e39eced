//! The scan loop: finds each lexicon match in a text and applies the context rules.

use std::collections::BTreeMap;
use std::ops::Range;

use super::code::CodeDetector;
use super::context::CONTEXT_LENGTH;
use super::filter::CandidateFilter;
use super::grammar::Grammar;
use super::lexicon::Lexicon;
use super::token_cache::{CachePayload, TokenCache};
use super::types::{Mention, Pair};
use super::word;
use crate::text::{chars, wrapping};
use crate::{Error, Language, Result};

/// The distance within which a match can affect the output for a range.
const SCAN_MARGIN: usize = 4 * CONTEXT_LENGTH;

/// Finds gendered words. `Payload` is what the caller caches for each distinct token.
pub struct MentionScanner<Payload = ()> {
    pub(crate) lexicon: Lexicon,
    filter: CandidateFilter,
    cache: TokenCache<Payload>,
}

impl<Payload: CachePayload> MentionScanner<Payload> {
    /// Compiles `pairs` and `grammar`. `word_sets` are additional word sets for the rules.
    pub(crate) fn new(
        language: &Language,
        grammar: Grammar,
        pairs: &[Pair],
        word_sets: BTreeMap<String, String>,
    ) -> Result<Self> {
        let path = language.directory.join(grammar.get_file_names());
        let lexicon = Lexicon::new(language, grammar, pairs, word_sets)
            .map_err(|reason| Error::Input(format!("{}: {reason}", path.display())))?;
        Ok(Self {
            filter: CandidateFilter::new(
                lexicon.iter_first_words(),
                &lexicon.casing,
                &lexicon.folding,
            ),
            cache: TokenCache::new(&lexicon),
            lexicon,
        })
    }

    /// Calls `visit`, in text order, for each match in or near `range` that refers to a person or
    /// is flippable. `visit` also receives the token's cached payload, if any, and a scratch buffer.
    /// The text outside `range` is context.
    #[inline(always)]
    pub(crate) fn scan_range(
        &self,
        text: &[u8],
        range: Range<usize>,
        mut visit: impl FnMut(&mut Mention, Option<&Payload>, &mut Vec<u8>),
    ) {
        let scan_end = text.len().min(range.end + SCAN_MARGIN);
        let lexicon = &self.lexicon;
        let (mut offsets, mut candidates, mut key_buffer) = (Vec::new(), Vec::new(), Vec::new());
        let (mut filtered_end, mut matched_end) = (range.start.saturating_sub(SCAN_MARGIN), 0);
        let (mut mention, mut code_detector) = (Mention::default(), CodeDetector::new());
        while filtered_end < scan_end {
            offsets.clear();
            filtered_end =
                self.filter
                    .find_candidates(&text[..scan_end], filtered_end, &mut offsets);
            self.cache
                .lookup_tokens(lexicon, text, &offsets, &mut candidates);
            for (offset, cached_analysis) in candidates.drain(..) {
                let Some(start) = find_word_start(text, offset, matched_end) else {
                    continue;
                };
                let rules_allow_flip = lexicon.recognize_mention(
                    text,
                    start,
                    cached_analysis,
                    &mut mention,
                    &mut key_buffer,
                );
                mention.is_flippable &= rules_allow_flip;
                matched_end = mention.end;
                if (mention.is_flippable | mention.is_person)
                    && !code_detector.is_code(lexicon, text, &mention)
                {
                    visit(
                        &mut mention,
                        cached_analysis.map(|cached_analysis| &cached_analysis.payload),
                        &mut key_buffer,
                    );
                }
            }
        }
    }
}

/// Returns the start of the word at `offset`, if it is a separate word that starts at or after
/// `min_offset`.
#[inline(always)]
fn find_word_start(text: &[u8], offset: usize, min_offset: usize) -> Option<usize> {
    if offset < min_offset {
        return None;
    }
    if text[offset].is_ascii_alphabetic() && (offset == 0 || text[offset - 1] == b' ') {
        return Some(offset);
    }
    let mut start = offset;
    if chars::is_invisible(chars::decode_first(&text[offset..])?.0)
        || wrapping::skip_hyphenation(text, offset).is_some()
    {
        let lower_bound = offset.saturating_sub(CONTEXT_LENGTH);
        let is_in_word = |c| chars::is_word(c) || chars::is_invisible(c);
        start = lower_bound
            + chars::skip_back_while(&text[lower_bound..], offset - lower_bound, is_in_word);
        start = chars::skip_while(&text[..offset], start, chars::is_invisible);
    }
    let previous_end = match chars::decode_last(&text[..start]) {
        Some((c, length)) if chars::is_apostrophe(c) || c == '_' => start - length,
        _ => start,
    };
    (start >= min_offset
        && word::has_word_at(text, start)
        && !word::has_word_before(text, previous_end))
    .then_some(start)
}
