//! Finding the span between two boundaries that encloses an offset, within a maximum length.

use std::ops::Range;

use memchr::{memchr3_iter, memrchr3_iter};

/// Finds enclosing spans in one text. A result depends only on the bytes within `max_length` of
/// the offset, and a series of increasing offsets takes linear time.
#[derive(Debug, Clone)]
pub struct SpanFinder {
    delimiters: [u8; 3],
    max_length: usize,
    /// The most recently searched range. It contains no boundary.
    cached_range: Range<usize>,
    /// The end of `cached_range`, if it is a boundary.
    cached_boundary: Option<usize>,
}

impl SpanFinder {
    /// A boundary is the offset after one of `delimiters`, or either end of the text.
    pub const fn new(delimiters: [u8; 3], max_length: usize) -> Self {
        Self {
            delimiters,
            max_length,
            cached_range: 0..0,
            cached_boundary: None,
        }
    }

    /// Returns the span that contains `offset`, or `None` if it is longer than `max_length`.
    /// `is_boundary` receives the index of a delimiter.
    #[inline(always)]
    pub fn find_span(
        &mut self,
        text: &[u8],
        offset: usize,
        is_boundary: impl Fn(usize) -> bool,
    ) -> Option<Range<usize>> {
        if !self.cached_range.contains(&offset) {
            self.cached_range = self.search_span(text, offset, is_boundary);
        }
        (self.cached_range.len() <= self.max_length).then(|| self.cached_range.clone())
    }

    #[inline(never)]
    fn search_span(
        &mut self,
        text: &[u8],
        offset: usize,
        is_boundary: impl Fn(usize) -> bool,
    ) -> Range<usize> {
        let [a, b, c] = self.delimiters;
        let lower_bound = offset.saturating_sub(self.max_length + 1);
        let upper_bound = text.len().min(offset + self.max_length + 1);
        let start_delimiter = memrchr3_iter(a, b, c, &text[lower_bound..offset])
            .map(|index| lower_bound + index)
            .find(|&index| Some(index + 1) == self.cached_boundary || is_boundary(index));
        let end_delimiter = memchr3_iter(a, b, c, &text[offset..upper_bound])
            .map(|index| offset + index)
            .find(|&index| is_boundary(index));
        self.cached_boundary = end_delimiter.map(|index| index + 1);
        start_delimiter.map_or(lower_bound, |index| index + 1)
            ..end_delimiter.map_or(upper_bound, |index| index + 1)
    }
}
