//! The records of plain text.
//!
//! A record ends at a blank line, or at a line break that ends a sentence. The lines of a
//! hard-wrapped sentence therefore belong to one record, and a paragraph on one line is a record.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::chars;
use super::punctuation::is_gap;
use super::sentences::Splitter;
use super::spans::SpanFinder;

/// The maximum length of a record in bytes. Longer ones are divided.
pub const MAX_RECORD_LENGTH: usize = 64 << 10;
/// The context, in bytes on each side of a chunk, that makes [`RecordFinder`] and the mention
/// scanner independent of block boundaries.
pub const RECORD_CONTEXT: usize = MAX_RECORD_LENGTH + (4 << 10);
/// The maximum length of a sentence or a line as a division of an oversized record.
const MAX_DIVISION_LENGTH: usize = 4 << 10;
/// The length of the divisions of an oversized line that has no sentence ends.
const FIXED_DIVISION_LENGTH: u64 = 512;
/// The number of bytes on each side of a boundary that determine it.
const LOOKAROUND: usize = 256;

const LINE_BREAKS: [u8; 3] = [b'\n', b'\r', b'\n'];

/// Returns the bytes that determine a boundary at `index`, and its index in them.
fn get_window(text: &[u8], index: usize) -> (&[u8], usize) {
    let window_start = index.saturating_sub(LOOKAROUND);
    (
        &text[window_start..text.len().min(index + LOOKAROUND)],
        index - window_start,
    )
}

/// Whether `text[index]`, a CR or an LF, is the last byte of its line break.
fn ends_line(text: &[u8], index: usize) -> bool {
    !text[index..].starts_with(b"\r\n")
}

/// Whether the line break whose last byte is `text[index]` ends a record.
pub fn ends_record(splitter: &Splitter, text: &[u8], index: usize) -> bool {
    let (text, index) = get_window(text, index);
    let line_end = index - usize::from(text[..=index].ends_with(b"\r\n"));
    let text_end = chars::skip_back_while(text, line_end, is_gap);
    let next_start = chars::skip_while(text, index + 1, is_gap);
    let is_line_boundary = |byte: Option<&u8>| byte.is_none_or(|&byte| chars::is_space_byte(byte));
    is_line_boundary(text[..text_end].last())
        || is_line_boundary(text.get(next_start))
        || splitter.ends_sentence_at(text, text_end)
}

/// Finds the record of each of a series of offsets in one text.
pub struct RecordFinder<'a> {
    splitter: &'a Splitter,
    text: &'a [u8],
    record_finder: SpanFinder,
    sentence_finder: SpanFinder,
    line_finder: SpanFinder,
}

impl<'a> RecordFinder<'a> {
    /// `text` is complete, or extends [`RECORD_CONTEXT`] bytes beyond the offsets of interest.
    pub fn new(splitter: &'a Splitter, text: &'a [u8]) -> Self {
        Self {
            splitter,
            text,
            record_finder: SpanFinder::new(LINE_BREAKS, MAX_RECORD_LENGTH),
            sentence_finder: SpanFinder::new(*b".!?", MAX_DIVISION_LENGTH),
            line_finder: SpanFinder::new(LINE_BREAKS, MAX_DIVISION_LENGTH),
        }
    }

    /// Returns the record that contains `offset`, with its final line break, or `None` if it is
    /// longer than [`MAX_RECORD_LENGTH`].
    #[inline(always)]
    pub fn find_record(&mut self, offset: usize) -> Option<Range<usize>> {
        let (splitter, text) = (self.splitter, self.text);
        self.record_finder.find_span(text, offset, |index| {
            ends_line(text, index) && ends_record(splitter, text, index)
        })
    }

    /// Calls `visit` with each record that overlaps `range`, or each such line of an oversized one.
    pub fn for_each_record(&mut self, range: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
        let (text, mut offset) = (self.text, range.start);
        while offset < range.end {
            let record = self.find_record(offset).unwrap_or_else(|| {
                let line_start = memrchr(b'\n', &text[..offset]).map_or(0, |index| index + 1);
                line_start
                    ..memchr(b'\n', &text[offset..]).map_or(text.len(), |index| offset + index + 1)
            });
            offset = record.end;
            visit(record);
        }
    }

    /// Returns the source offset at which the record that contains `offset` starts. An oversized
    /// record is divided into sentences, an oversized sentence into lines, and an oversized line at
    /// fixed offsets. `text_offset` is the source offset of the text.
    #[inline(always)]
    pub fn find_division_start(&mut self, offset: usize, text_offset: u64) -> u64 {
        match (self.find_record(offset)).or_else(|| self.find_sentence_or_line(offset)) {
            Some(span) => text_offset + span.start as u64,
            None => (text_offset + offset as u64) / FIXED_DIVISION_LENGTH * FIXED_DIVISION_LENGTH,
        }
    }

    #[inline(never)]
    fn find_sentence_or_line(&mut self, offset: usize) -> Option<Range<usize>> {
        let (splitter, text) = (self.splitter, self.text);
        let ends_sentence = |index| {
            let (text, index) = get_window(text, index);
            let end = chars::skip_while(text, index, |c| !c.is_whitespace());
            !text[index + 1..end].iter().any(u8::is_ascii_alphabetic)
                && splitter.ends_sentence_at(text, end)
        };
        (self.sentence_finder.find_span(text, offset, ends_sentence))
            .or_else(|| (self.line_finder).find_span(text, offset, |index| ends_line(text, index)))
    }
}
