//! The tokenizer for counting, training and tagging.

use std::ops::Range;

use super::casing::Casing;
use super::{chars, link, scan};
use crate::Language;

/// Finds words and normalizes their spelling.
#[derive(Debug, Clone)]
pub struct Tokenizer {
    casing: Casing,
    /// The language's clitics, without their apostrophe.
    clitics: Vec<String>,
    keep_case: bool,
    /// Words end at ASCII whitespace and are not normalized.
    pub is_pretokenized: bool,
}

impl Tokenizer {
    /// Creates the tokenizer of `language`.
    pub fn new(language: &Language, keep_case: bool, pretokenized: bool) -> Self {
        let strip_apostrophe =
            |clitic: &String| clitic.trim_start_matches(chars::is_apostrophe).to_owned();
        let clitics = language.clitics.iter().map(strip_apostrophe).collect();
        Self {
            casing: language.casing.clone(),
            clitics,
            keep_case,
            is_pretokenized: pretokenized,
        }
    }

    /// Calls `visit` with each word of `text` and its span. `word_buffer` is a reusable buffer.
    pub fn for_each_word(
        &self,
        text: &[u8],
        word_buffer: &mut String,
        mut visit: impl FnMut(&str, Range<usize>),
    ) {
        scan::for_each_chunk(text, |chunk| {
            let visit_shifted = |word: &str, span: Range<usize>| {
                visit(word, chunk.start + span.start..chunk.start + span.end)
            };
            self.for_each_word_in_chunk(&text[chunk.clone()], word_buffer, visit_shifted);
        });
    }

    /// Calls `visit` with each word of `chunk`, which has no ASCII whitespace. The result is
    /// independent of adjacent chunks, so callers cache it per distinct chunk.
    pub fn for_each_word_in_chunk(
        &self,
        chunk: &[u8],
        word_buffer: &mut String,
        mut visit: impl FnMut(&str, Range<usize>),
    ) {
        if self.is_pretokenized || chunk.iter().all(u8::is_ascii_lowercase) {
            return visit(&String::from_utf8_lossy(chunk), 0..chunk.len());
        }
        self.for_each_span_in_chunk(chunk, |span| {
            word_buffer.clear();
            let word = std::str::from_utf8(&chunk[span.clone()]).unwrap_or_default();
            self.casing
                .push_normalized(word, self.keep_case, word_buffer);
            visit(word_buffer, span);
        });
    }

    /// Whether a clitic after an apostrophe is a separate word.
    pub(super) fn has_clitics(&self) -> bool {
        !self.clitics.is_empty()
    }

    /// Calls `emit_word` with the span of each word of `chunk`, which is not pretokenized.
    #[inline]
    pub(super) fn for_each_span_in_chunk(
        &self,
        chunk: &[u8],
        mut emit_word: impl FnMut(Range<usize>),
    ) {
        let mut index = 0;
        while index < chunk.len() {
            let link = link::find_link(&chunk[index..]).map_or(chunk.len()..chunk.len(), |span| {
                index + span.start..index + span.end
            });
            let text = &chunk[..link.start];
            while let Some(word) = find_next_word(text, index) {
                let stem_end = self.find_clitic_start(text, word.clone());
                emit_word(word.start..stem_end);
                if stem_end < word.end {
                    emit_word(stem_end..word.end);
                }
                index = word.end;
            }
            index = link.end;
        }
    }

    /// Returns the start of the clitic at the end of `word`, or `word.end` if it has none.
    fn find_clitic_start(&self, text: &[u8], word: Range<usize>) -> usize {
        let clitic_start = self.clitics.iter().find_map(|clitic| {
            let (stem, ending) =
                text[word.clone()].split_at_checked(word.len().checked_sub(clitic.len())?)?;
            let (_, apostrophe_length) =
                chars::decode_last(stem).filter(|decoded| chars::is_apostrophe(decoded.0))?;
            ending
                .eq_ignore_ascii_case(clitic.as_bytes())
                .then(|| word.start + stem.len() - apostrophe_length)
        });
        clitic_start.unwrap_or(word.end)
    }
}

/// Returns the first word at or after `offset`: letters and digits, joined by single apostrophes
/// and hyphens, or between digits by a period or comma.
fn find_next_word(text: &[u8], offset: usize) -> Option<Range<usize>> {
    let is_word_start = |c: char| chars::is_word(c) && c.is_alphanumeric();
    let start = chars::skip_while(text, offset, |c| !is_word_start(c));
    let mut end = start;
    while end < text.len() {
        end = chars::skip_while(text, end, |c| chars::is_word(c) || chars::is_invisible(c));
        let Some((joiner, joiner_length)) = chars::decode_first(&text[end..]) else {
            break;
        };
        let Some((next_char, _)) = chars::decode_first(&text[end + joiner_length..]) else {
            break;
        };
        let is_joined = match joiner {
            '.' | ',' => text[end - 1].is_ascii_digit() && next_char.is_ascii_digit(),
            _ => {
                (chars::is_apostrophe(joiner) || chars::is_hyphen(joiner))
                    && is_word_start(next_char)
            }
        };
        if !is_joined {
            break;
        }
        end += joiner_length;
    }
    (start < end).then_some(start..end)
}
