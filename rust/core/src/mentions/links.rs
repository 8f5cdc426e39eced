//! Detection of matches inside URLs and e-mail addresses.

use std::ops::Range;

use crate::text::chars;
use crate::text::link::find_link;

/// Tests whether spans are inside a link. Spans must be passed in text order.
#[derive(Default)]
pub struct LinkDetector {
    /// The end of the most recently searched run of non-whitespace bytes.
    run_end: usize,
    /// The first link in that run that does not end before the most recent span.
    link: Option<Range<usize>>,
}

impl LinkDetector {
    /// Whether `span` ends in a link.
    #[inline(always)]
    pub fn ends_in_link(&mut self, text: &[u8], span: Range<usize>) -> bool {
        let is_space = |index: usize| text.get(index).copied().is_none_or(chars::is_space_byte);
        let is_delimited =
            is_space(span.start.wrapping_sub(1)) && (is_space(span.end) || is_space(span.end + 1));
        !is_delimited && self.contains_offset(text, span.end - 1)
    }

    fn contains_offset(&mut self, text: &[u8], offset: usize) -> bool {
        let is_space = |byte: &u8| chars::is_space_byte(*byte);
        let find_next_link = |start: usize, end: usize| {
            find_link(&text[start..end]).map(|link| start + link.start..start + link.end)
        };
        if offset >= self.run_end {
            let start = (text[..offset].iter().rposition(is_space)).map_or(0, |index| index + 1);
            let length = text[offset..].iter().position(is_space);
            self.run_end = length.map_or(text.len(), |length| offset + length);
            self.link = find_next_link(start, self.run_end);
        }
        while let Some(link) = self.link.as_ref().filter(|link| link.end <= offset) {
            self.link = find_next_link(link.end, self.run_end);
        }
        self.link.as_ref().is_some_and(|link| link.start <= offset)
    }
}
