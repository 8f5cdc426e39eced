//! The flip decision of each mention: a hash of the seed and of the start offset of its scope.

use memchr::{memchr, memchr_iter, memrchr};

use super::options::Scope;
use crate::runtime::random::mix_bits;
use crate::text::chars;
use crate::text::chunk::TextChunk;
use crate::text::records::RecordFinder;
use crate::text::sentences::Splitter;

/// The state increment of SplitMix64, so that each offset is an index into one random sequence.
const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Computes the flip decisions of one chunk. Offsets must be nondecreasing.
pub struct FlipSampler<'a> {
    chunk: &'a TextChunk<'a>,
    scope: Scope,
    records: RecordFinder<'a>,
    salt: u64,
    /// The flip probability, multiplied by 2⁵³.
    threshold: u64,
    /// The offset up to which the text has been searched for line breaks.
    searched_end: usize,
    line_start: u64,
    document_start: u64,
}

impl<'a> FlipSampler<'a> {
    pub fn new(
        chunk: &'a TextChunk<'a>,
        probability: f64,
        seed: u64,
        scope: Scope,
        splitter: &'a Splitter,
    ) -> Self {
        Self {
            chunk,
            scope,
            records: RecordFinder::new(splitter, chunk.text),
            salt: mix_bits(mix_bits(mix_bits(seed) ^ chunk.source_index) ^ chunk.record_id),
            threshold: (probability * (1u64 << 53) as f64) as u64,
            searched_end: chunk.owned_range.start,
            line_start: chunk.line_start,
            document_start: chunk.document_start.unwrap_or(0),
        }
    }

    /// Whether the mention at `mention_start` flips. Word and record scopes use `decision_offset`.
    #[inline(always)]
    pub fn should_flip(&mut self, mention_start: usize, decision_offset: usize) -> bool {
        let unit_start = match self.scope {
            Scope::Word => self.chunk.offset + decision_offset as u64,
            // Only plain text has several records in a chunk.
            Scope::Record if self.chunk.document_start.is_none() => 0,
            Scope::Record => self
                .records
                .find_division_start(decision_offset, self.chunk.offset),
            Scope::Line => self.find_line_start(mention_start),
            Scope::Document => self.find_document_start(mention_start),
        };
        mix_bits(self.salt.wrapping_add(unit_start.wrapping_mul(STRIDE))) >> 11 < self.threshold
    }

    /// Advances `searched_end` to `position`. Returns its previous value and the text in between.
    fn advance_search(&mut self, position: usize) -> (usize, &'a [u8]) {
        let search_start = self.searched_end;
        self.searched_end = search_start.max(position);
        (
            search_start,
            &self.chunk.text[search_start..self.searched_end],
        )
    }

    fn find_line_start(&mut self, position: usize) -> u64 {
        let (text, owned_start) = (self.chunk.text, self.chunk.owned_range.start);
        // A mention on an earlier line can change a word of this chunk across a soft line break.
        if position < owned_start && memchr(b'\n', &text[position..owned_start]).is_some() {
            let start =
                memrchr(b'\n', &text[..position]).map_or(0, |newline_index| newline_index + 1);
            return self.chunk.offset + start as u64;
        }
        let (search_start, text) = self.advance_search(position);
        if let Some(newline_index) = memrchr(b'\n', text) {
            self.line_start = self.chunk.offset + (search_start + newline_index + 1) as u64;
        }
        self.line_start
    }

    fn find_document_start(&mut self, position: usize) -> u64 {
        if self.chunk.document_start.is_none() {
            return 0;
        }
        let (search_start, text) = self.advance_search(position);
        for newline_index in
            memchr_iter(b'\n', text).map(|newline_index| search_start + newline_index)
        {
            // A line that starts before this chunk was split for its length, so it is not blank.
            let start = self.line_start.checked_sub(self.chunk.offset);
            self.line_start = self.chunk.offset + newline_index as u64 + 1;
            if start.is_some_and(|start| {
                chars::is_blank(&self.chunk.text[start as usize..newline_index])
            }) {
                self.document_start = self.line_start;
            }
        }
        self.document_start
    }
}
