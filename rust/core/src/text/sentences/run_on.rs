//! Sentence boundaries in run-on text: a missing space, and the items of an inline list.

use std::ops::Range;

use super::{Candidate, Splitter};
use crate::text::chars;
use crate::text::punctuation::{is_gap, is_opening_punctuation};

/// The minimum length in bytes of the last word, if the next word is not a sentence starter.
const MIN_WORD_LENGTH: usize = 3;

impl Splitter {
    /// Whether a sentence ends at `end`, after `terminators`, although no space follows, as in
    /// "It sank.Nobody was hurt". Both words must be free-standing, which excludes identifiers,
    /// paths and addresses.
    #[inline(never)]
    pub(super) fn is_missing_space(
        &self,
        text: &[u8],
        terminators: Range<usize>,
        end: usize,
    ) -> bool {
        let Some((first_char, char_length)) = chars::decode_first(&text[end..]) else {
            return false;
        };
        // A straight quote before `end` may open the next word.
        if !first_char.is_uppercase() || terminators.len() > 1 || b"\"'*_".contains(&text[end - 1])
        {
            return false;
        }
        let next_end = chars::skip_while(text, end + char_length, char::is_lowercase);
        let is_next_delimited = chars::decode_first(&text[next_end..])
            .is_some_and(|(c, _)| is_gap(c) || c == ',' || chars::is_apostrophe(c));
        let start = chars::skip_back_while(text, terminators.start, chars::is_word);
        let stem_end = chars::skip_back_while(text, start, chars::is_apostrophe);
        let stem_start = chars::skip_back_while(text, stem_end, chars::is_word);
        let is_delimited = chars::decode_last(&text[..stem_start])
            .is_some_and(|(c, _)| c.is_whitespace() || c != '`' && is_opening_punctuation(c));
        let word = &text[start..terminators.start];
        if !is_next_delimited || !is_delimited || terminators.start - stem_start < 2 {
            return false;
        }
        let is_period = text[terminators.start] == b'.';
        let is_lowercase =
            chars::skip_back_while(text, terminators.start, char::is_lowercase) == start;
        let candidate = Candidate {
            text,
            is_closed: end > terminators.end,
            terminators,
            next_word: (end, first_char),
        };
        if is_period && self.classify_short_form(&candidate, start).is_some() {
            return false;
        }
        let is_plain_word = !is_period || stem_start < start || word.len() >= MIN_WORD_LENGTH;
        is_lowercase && is_plain_word && next_end > end + char_length
            || self
                .sentence_starters
                .contains(&self.read_next_word(&candidate))
    }

    /// Whether the number at `start` follows a semicolon or the end of a sentence, as in
    /// "1. Open it. 2. Close it."
    #[inline(never)]
    pub(super) fn starts_list_item(&self, text: &[u8], start: usize) -> bool {
        let end = chars::skip_back_while(text, start, is_gap);
        match text[..end] {
            _ if end == start => false,
            [.., b';'] => true,
            // Excluding a preceding number bounds the recursion.
            [.., previous, b'.' | b'!'] => {
                !previous.is_ascii_digit() && self.ends_sentence_at(text, end)
            }
            _ => false,
        }
    }
}
