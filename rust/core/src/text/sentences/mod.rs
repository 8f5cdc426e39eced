//! Sentence segmentation.
//!
//! Each decision depends only on the words adjacent to a terminator, so text can be split
//! elsewhere.

mod run_on;

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use hashbrown::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

use super::abbreviations::{self, AbbreviationKind};
use super::casing::Casing;
use super::chars;
use super::chunk::TextChunk;
use super::punctuation::{
    is_break, is_closing_punctuation, is_gap, is_line_start, is_opening_punctuation, is_terminator,
    skip_trailers, skip_trailers_back,
};
use super::scan::{self, AsciiSet};
use crate::{Language, Result};

const TERMINATORS: AsciiSet = AsciiSet::from_bytes(b".!?\n\r\x0b\x0c");
/// The maximum length of an abbreviation in bytes.
const MAX_ABBREVIATION_LENGTH: usize = 16;

const ENDING_SLOT_COUNT: usize = 1 << 13;

#[inline(always)]
fn hash_ending(ending: [u8; 4]) -> usize {
    (u32::from_le_bytes(ending).wrapping_mul(0x9e37_79b1) >> 19) as usize
}

/// Terminators that may end a sentence, and the text after them.
struct Candidate<'a> {
    text: &'a [u8],
    terminators: Range<usize>,
    /// Whether closing quotes or brackets follow the terminators.
    is_closed: bool,
    /// The start of the next word, after any opening quote, and its first character.
    next_word: (usize, char),
}

/// Splits text into sentences.
#[derive(Debug, Clone)]
pub struct Splitter {
    casing: Casing,
    abbreviations: HashMap<String, AbbreviationKind>,
    /// A hash filter of the last four bytes of each abbreviation.
    ending_filter: Box<[bool; ENDING_SLOT_COUNT]>,
    sentence_starters: HashSet<String>,
    quotatives: HashSet<String>,
    ordinal_dot: bool,
}

impl Splitter {
    /// Creates the splitter of `language`.
    pub fn new(language: &Language) -> Result<Self> {
        // A lower-case entry also matches its capitalized and upper-case forms.
        let mut abbreviations = abbreviations::load_abbreviations(language)?;
        for (word, kind) in abbreviations.clone() {
            let mut uppercase = String::new();
            word.chars()
                .for_each(|c| language.casing.push_upper(c, &mut uppercase));
            abbreviations
                .entry(language.casing.capitalize_word(&word))
                .or_insert(kind);
            if kind == AbbreviationKind::Leading && word.chars().count() > 1 {
                abbreviations
                    .entry(uppercase)
                    .or_insert(AbbreviationKind::Either);
            }
        }
        let mut ending_filter = Box::new([false; ENDING_SLOT_COUNT]);
        for word in abbreviations.keys() {
            for spelling in [word.clone(), word.nfd().collect()] {
                if let Some(&ending) = spelling.as_bytes().last_chunk() {
                    ending_filter[hash_ending(ending)] = true;
                }
            }
        }
        Ok(Self {
            ending_filter,
            casing: language.casing.clone(),
            abbreviations,
            sentence_starters: language.sentence_starters.iter().cloned().collect(),
            quotatives: language.quotatives.iter().cloned().collect(),
            ordinal_dot: language.ordinal_dot,
        })
    }

    /// Calls `visit` with the span of each sentence of `text`. Only whitespace separates the spans.
    pub fn for_each_sentence(&self, text: &[u8], mut visit: impl FnMut(Range<usize>)) {
        let mut start = chars::skip_while(text, 0, char::is_whitespace);
        let mut scanned_end = start;
        let trim_span = |start: usize, end: usize| {
            Some(start..chars::skip_back_while(text, end, char::is_whitespace))
                .filter(|span| !span.is_empty())
        };
        dispatch!(Level::new(), simd => {
            for window_start in (0..text.len()).step_by(scan::WINDOW_SIZE) {
                let window = scan::load_window(simd, text, window_start);
                let mut candidate_mask = TERMINATORS.compute_mask(simd, window);
                // The ellipsis and Unicode's line breaks are E2 80 A6, A8 and A9.
                let multibyte_mask = window.simd_eq(0xe2).to_bitmask();
                if multibyte_mask != 0 {
                    candidate_mask |= multibyte_mask & (scan::load_window(simd, text, window_start + 2) - 0xa6).simd_lt(4).to_bitmask();
                }
                for index in scan::iter_set_bits(candidate_mask).map(|bit| window_start + bit) {
                    if index < scanned_end {
                        continue;
                    }
                    if self.is_simple_boundary(text, index) {
                        visit(start..index + 1);
                        (start, scanned_end) = (index + 2, index + 2);
                        continue;
                    }
                    let (end, ends_sentence) = self.classify_terminator(text, index);
                    scanned_end = end;
                    if ends_sentence {
                        trim_span(start, end).map(&mut visit);
                        start = chars::skip_while(text, end, char::is_whitespace);
                        scanned_end = start;
                    }
                }
            }
        });
        trim_span(start, text.len()).map(visit);
    }

    /// Calls `visit` with each sentence clipped to the owned range, and whether it ends in that
    /// range.
    pub fn for_each_owned_sentence(&self, chunk: &TextChunk, mut visit: impl FnMut(&[u8], bool)) {
        self.for_each_sentence(chunk.text, |span| {
            let (start, end) = (
                span.start.max(chunk.owned_range.start),
                span.end.min(chunk.owned_range.end),
            );
            if start < end {
                visit(&chunk.text[start..end], end == span.end);
            }
        });
    }

    /// Whether a sentence ends at `end`, where whitespace starts. A line break counts as a space,
    /// so that "Mr." at the end of a wrapped line ends no sentence.
    pub(super) fn ends_sentence_at(&self, text: &[u8], end: usize) -> bool {
        if end > 0 && self.follows_plain_word(text, end - 1) {
            return true;
        }
        let terminators_end = skip_trailers_back(text, end);
        let terminators =
            chars::skip_back_while(text, terminators_end, is_terminator)..terminators_end;
        if terminators.is_empty() {
            return chars::decode_last(&text[..terminators_end])
                .is_some_and(|(c, _)| "。！？؟।".contains(c));
        }
        let next_start = chars::skip_while(text, end, |c| {
            c.is_whitespace() || is_opening_punctuation(c)
        });
        let first_char = chars::decode_first(&text[next_start..]).map_or(' ', |(c, _)| c);
        let start =
            chars::skip_back_while(text, terminators.start, |c| chars::is_word(c) || c == '.');
        let candidate = Candidate {
            text,
            is_closed: end > terminators_end,
            terminators: terminators.clone(),
            next_word: (next_start, first_char),
        };
        if text[terminators.clone()] == *b"."
            && let Some(is_boundary) = self.classify_short_form(&candidate, start)
        {
            return is_boundary;
        }
        // After a quotation or an ellipsis, a lower-case word continues the sentence.
        let is_pause = terminators.len() > 1 && matches!(text[terminators.start], b'.' | 0x80..);
        !(first_char.is_lowercase() && (candidate.is_closed || is_pause))
    }

    /// A fast path of [`Self::classify_terminator`] for the most frequent case: a period after four
    /// lower-case letters that end no abbreviation, before a space and an upper-case letter.
    #[inline(always)]
    fn is_simple_boundary(&self, text: &[u8], index: usize) -> bool {
        text.get(index + 1) == Some(&b' ')
            && self.follows_plain_word(text, index)
            && chars::decode_first(&text[index + 2..]).is_some_and(|(c, _)| c.is_uppercase())
    }

    /// Whether `text[index]` is a period after four lower-case letters that end no abbreviation.
    #[inline(always)]
    fn follows_plain_word(&self, text: &[u8], index: usize) -> bool {
        let Some(&[a, b, c, d, e, f, b'.']) = text.get(index.wrapping_sub(6)..index + 1) else {
            return false;
        };
        // Bytes of symbols follow 0xC2 or a byte from 0xE0 on; the others belong to letters.
        let is_symbol = |byte: u8| (byte == 0xc2) | (byte >= 0xe0);
        let is_letter = |byte: u8| byte.is_ascii_lowercase() | !byte.is_ascii() & !is_symbol(byte);
        (!is_symbol(a) & !is_symbol(b) & is_letter(c) & is_letter(d) & is_letter(e) & is_letter(f))
            && !self.ending_filter[hash_ending([c, d, e, f])]
    }

    /// Returns the end of the terminators at `index` and their closing quotes, and whether a
    /// sentence ends there.
    #[inline]
    fn classify_terminator(&self, text: &[u8], index: usize) -> (usize, bool) {
        let terminators = index..chars::skip_while(text, index, is_terminator);
        if text.get(terminators.end) == Some(&b'\n') {
            return (terminators.end, true);
        }
        if terminators.is_empty() {
            return (
                index,
                chars::decode_first(&text[index..]).is_some_and(|(c, _)| is_break(c)),
            );
        }
        let end = skip_trailers(
            text,
            chars::skip_while(text, terminators.end, is_closing_punctuation),
        );
        let after_gap = chars::skip_while(text, end, is_gap);
        if after_gap == end {
            return (end, self.is_missing_space(text, terminators, end));
        }
        let mut next_start = chars::skip_while(text, after_gap, is_opening_punctuation);
        if next_start > after_gap {
            next_start = chars::skip_while(
                text,
                chars::skip_while(text, next_start, is_gap),
                is_opening_punctuation,
            );
        }
        let Some((first_char, _)) = chars::decode_first(&text[next_start..]) else {
            return (end, false);
        };
        if is_terminator(first_char)
            || is_break(first_char)
            || matches!(first_char, ',' | ';' | ':' | ')' | ']' | '”' | '»')
        {
            return (end, false);
        }
        let candidate = Candidate {
            text,
            is_closed: end > terminators.end,
            terminators,
            next_word: (next_start, first_char),
        };
        (end, self.ends_sentence(&candidate))
    }

    fn ends_sentence(&self, candidate: &Candidate) -> bool {
        let &Candidate {
            text,
            is_closed,
            next_word: (_, first_char),
            ..
        } = candidate;
        let (index, terminators) = (
            candidate.terminators.start,
            &text[candidate.terminators.clone()],
        );
        let start = chars::skip_back_while(text, index, |c| chars::is_word(c) || c == '.');
        let word = &text[start..index];
        if terminators == b"."
            && let Some(is_boundary) = self.classify_short_form(candidate, start)
        {
            return is_boundary;
        }
        // As in "(!)" and "[...]".
        if is_closed
            && word.is_empty()
            && matches!(chars::decode_last(&text[..index]), Some(('(' | '[', _)))
        {
            return false;
        }
        if !first_char.is_lowercase() {
            return true;
        }
        // Informal text starts sentences in lower case. Lower case also continues a sentence after
        // a name ("Yahoo! is"), an unlisted abbreviation, a quotation or an ellipsis.
        let is_pause = terminators.ends_with(b"..")
            || word.is_empty()
                && text[..chars::skip_back_while(text, index, is_gap)].ends_with(b".")
            || terminators.ends_with("…".as_bytes());
        if is_closed || is_pause || chars::decode_first(word).is_some_and(|(c, _)| c.is_uppercase())
        {
            return false;
        }
        let next_word = self.read_next_word(candidate);
        let is_word = word.len() > 3
            && !word
                .iter()
                .any(|&byte| byte == b'.' || byte.is_ascii_digit());
        !self.quotatives.contains(&next_word)
            && (terminators != b"."
                || word.is_empty()
                || is_word
                || self.sentence_starters.contains(&next_word))
    }

    /// Whether a period ends the sentence, if the word at `start` is an abbreviation, initial or
    /// ordinal.
    fn classify_short_form(&self, candidate: &Candidate, start: usize) -> Option<bool> {
        let &Candidate {
            text,
            is_closed,
            next_word: (_, first_char),
            ..
        } = candidate;
        let word_bytes = text
            .get(start..candidate.terminators.start)
            .filter(|word_bytes| (1..=MAX_ABBREVIATION_LENGTH).contains(&word_bytes.len()))?;
        let previous_char = chars::decode_last(&text[..start]).map(|decoded| decoded.0);
        // A suffix after an apostrophe is no abbreviation.
        if previous_char.is_some_and(chars::is_apostrophe)
            && chars::skip_back_while(text, start, chars::is_apostrophe)
                > chars::skip_back_while(text, start, |c| {
                    chars::is_apostrophe(c) || chars::is_word(c)
                })
        {
            return None;
        }
        let mut word = std::str::from_utf8(word_bytes).ok()?;
        let mut composed_word = String::new();
        if word_bytes.iter().any(|&byte| byte >= 0xcc) {
            self.casing.push_normalized(word, true, &mut composed_word);
            word = &composed_word;
        }
        let has_period = word.contains('.');
        let find_last_component = || {
            self.abbreviations
                .get(word.rsplit('.').next()?)
                .filter(|_| has_period)
        };
        let is_short = |component: &str| {
            (1..=2).contains(&component.chars().count())
                && component.chars().all(char::is_alphabetic)
        };
        let is_number = word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_digit());
        let is_numeral = is_number || word.bytes().all(|byte| b"IVX".contains(&byte));
        let listed_kind = self.abbreviations.get(word).or_else(find_last_component);
        let kind = match listed_kind
            .filter(|&&kind| kind != AbbreviationKind::Numbered || first_char.is_numeric())
        {
            Some(&kind) => kind,
            None if (is_numeral || is_short(word) && word.len() == 1)
                && is_line_start(text, start) =>
            {
                AbbreviationKind::Leading
            }
            None if is_number && word.len() <= 2 && self.starts_list_item(text, start) => {
                AbbreviationKind::Leading
            }
            None if is_numeral && self.ordinal_dot && !matches!(previous_char, Some(',' | ':')) => {
                AbbreviationKind::Either
            }
            None if has_period && word.split('.').all(is_short) => AbbreviationKind::Either,
            None if word.chars().count() == 1 && word.starts_with(char::is_uppercase) => {
                AbbreviationKind::Either
            }
            None => return None,
        };
        match kind {
            AbbreviationKind::Numbered => Some(false),
            AbbreviationKind::Leading if !is_closed => Some(false),
            AbbreviationKind::Either if !is_closed => Some(
                first_char.is_uppercase()
                    && self
                        .sentence_starters
                        .contains(&self.read_next_word(candidate)),
            ),
            _ => Some(first_char.is_uppercase()),
        }
    }

    /// Returns the word after the terminators in lower case, with its period if it is an initial.
    fn read_next_word(
        &self,
        &Candidate {
            text,
            next_word: (start, first_char),
            ..
        }: &Candidate,
    ) -> String {
        let mut end = chars::skip_while(text, start, chars::is_word);
        end += usize::from(end == start + first_char.len_utf8() && text.get(end) == Some(&b'.'));
        self.casing
            .to_lowercase(std::str::from_utf8(&text[start..end]).unwrap_or_default())
    }
}
