//! Copying of a chunk to the output, with replacements.

use std::ops::Range;

use bstr::ByteSlice;

use crate::mentions::word::{self, Word};
use crate::text::chunk::TextChunk;

/// Copies a chunk's owned range to the output. Replacements must be made in text order.
pub struct Editor<'a> {
    pub text: &'a [u8],
    pub owned_range: Range<usize>,
    pub copied_end: usize,
    pub is_changed: bool,
    pub output: &'a mut Vec<u8>,
}

impl<'a> Editor<'a> {
    pub fn new(chunk: &TextChunk<'a>, output: &'a mut Vec<u8>) -> Self {
        output.reserve(chunk.owned_range.len() + chunk.owned_range.len() / 16);
        Self {
            text: chunk.text,
            owned_range: chunk.owned_range.clone(),
            copied_end: chunk.owned_range.start,
            is_changed: false,
            output,
        }
    }

    /// Replaces `span` with `replacement`. Only the chunk that owns `span.start` writes it.
    #[inline(always)]
    pub fn replace_span(&mut self, span: Range<usize>, replacement: &[u8]) {
        if span.start < self.owned_range.start {
            self.copied_end = self.copied_end.max(span.end);
        } else if span.start < self.owned_range.end && span.start >= self.copied_end {
            self.copy_until(span.start);
            self.output.extend_from_slice(replacement);
            (self.copied_end, self.is_changed) = (span.end, true);
        }
    }

    /// Replaces `word`. A line break inside it is kept next to the same prefix or suffix.
    pub fn replace_word(&mut self, word: Word, replacement: &str) {
        let Some(line_break) = word.find_line_break(self.text) else {
            return self.replace_span(word.start..word.end, replacement.as_bytes());
        };
        let prefix = &self.text[word.start..line_break.start];
        let suffix = &self.text[line_break.end..word.end];
        let iter_char_boundaries = || replacement.char_indices().skip(1).map(|(index, _)| index);
        let index = (iter_char_boundaries()
            .find(|&index| replacement.as_bytes()[..index] == *prefix))
        .or_else(|| {
            iter_char_boundaries().find(|&index| replacement.as_bytes()[index..] == *suffix)
        })
        .or_else(|| iter_char_boundaries().take(prefix.chars().count()).last());
        let (prefix, suffix) = replacement
            .as_bytes()
            .split_at(index.unwrap_or(replacement.len()));
        self.replace_span(
            word.start..word.end,
            &[prefix, &self.text[line_break], suffix].concat(),
        );
    }

    #[inline(always)]
    pub fn copy_until(&mut self, offset: usize) {
        let (remaining_text, length) = (&self.text[self.copied_end..], offset - self.copied_end);
        match remaining_text.first_chunk::<32>().filter(|_| length <= 32) {
            Some(bytes) => word::push_prefix(self.output, bytes, length),
            None => self.output.extend_from_slice(&remaining_text[..length]),
        }
    }

    /// Copies the remaining text, and returns whether anything was replaced.
    pub fn copy_remainder(self) -> bool {
        let remaining_text = self.text.get(self.copied_end..self.owned_range.end);
        self.output
            .extend_from_slice(remaining_text.unwrap_or_default());
        self.is_changed
    }
}
