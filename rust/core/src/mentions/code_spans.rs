//! Delimited code: fenced blocks, backtick spans, HTML tags and the content of code elements.
//!
//! Each span is decided from the text within three times [`MAX_BLOCK_LENGTH`] of it, so the result
//! does not depend on where a reader starts.

use std::ops::Range;

use bstr::ByteSlice;
use memchr::{memchr, memchr3};

use crate::text::chars;
use crate::text::markup::Tag;
use crate::text::records::MAX_RECORD_LENGTH;

/// The maximum length of a fenced block or of a code element.
const MAX_BLOCK_LENGTH: usize = MAX_RECORD_LENGTH / 3;
/// The maximum length of a backtick span, and of a line next to a fence that is examined.
const MAX_INLINE_LENGTH: usize = 256;
/// The maximum number of fences that are examined to pair one fence.
const MAX_FENCE_COUNT: usize = 64;
const CODE_ELEMENTS: &str = "code pre script style tt kbd samp var math source syntaxhighlight";

/// A line that starts with at least three backticks or tildes.
struct Fence<'a> {
    start: usize,
    delimiter: &'a [u8],
    /// Whether the name of a language follows the delimiter.
    has_info: bool,
    /// Whether the fence opens a block; `None` if the adjacent lines do not determine that.
    is_opening: Option<bool>,
}

impl<'a> Fence<'a> {
    fn parse(text: &'a [u8], run: Range<usize>) -> Option<Self> {
        let preceding_text = &text[run.start.saturating_sub(MAX_INLINE_LENGTH)..run.start];
        let following_text = &text[run.end..text.len().min(run.end + MAX_INLINE_LENGTH)];
        let (mut previous_lines, mut lines) = (
            preceding_text.rsplit_str("\n"),
            following_text.split_str("\n"),
        );
        let is_line_start = previous_lines
            .next()?
            .iter()
            .all(|byte| b" \t>".contains(byte));
        let info = lines.next()?;
        if !is_line_start || info.contains(&text[run.start]) {
            return None;
        }
        let has_info = !chars::is_blank(info);
        Some(Self {
            start: run.start,
            delimiter: &text[run],
            has_info,
            is_opening: match has_info {
                true => Some(true),
                false if lines.next().is_none_or(chars::is_blank) => Some(false),
                false => previous_lines
                    .next()
                    .is_none_or(chars::is_blank)
                    .then_some(true),
            },
        })
    }
}

/// Whether `fences[index]` opens a block. An ambiguous fence alternates with the previous one.
fn is_opening_fence(fences: &[Fence], index: usize) -> bool {
    let fence = &fences[index];
    let is_near = |later_fence: &Fence, earlier_fence: &Fence| {
        later_fence.start - earlier_fence.start <= MAX_BLOCK_LENGTH
    };
    let get_role = |index: usize| {
        let (fence, previous_fence) = (&fences[index], fences[..index].last());
        let closes_previous = !fence.has_info
            && previous_fence.is_some_and(|previous_fence| {
                previous_fence.has_info && is_near(fence, previous_fence)
            });
        if closes_previous {
            Some(false)
        } else {
            fence.is_opening
        }
    };
    let mut is_inverted = false;
    for earlier_index in (0..=index).rev().take(MAX_FENCE_COUNT) {
        if !is_near(fence, &fences[earlier_index]) {
            break;
        } else if fences[earlier_index].delimiter != fence.delimiter {
            continue;
        } else if let Some(is_opening) = get_role(earlier_index) {
            return is_opening != is_inverted;
        }
        is_inverted = !is_inverted;
    }
    is_inverted
}

/// Returns the block that `fences[index]` opens. Only one with a language name may be unclosed.
fn find_fenced_block(fences: &[Fence], index: usize) -> Option<Range<usize>> {
    let fence = &fences[index];
    let max_end = fence.start + MAX_BLOCK_LENGTH;
    let closing_fence = (fences[index + 1..].iter().take(MAX_FENCE_COUNT))
        .take_while(|later_fence| later_fence.start < max_end)
        .find(|later_fence| {
            !later_fence.has_info && later_fence.delimiter.starts_with(fence.delimiter)
        });
    let is_named = fence.has_info && fence.delimiter[0] == b'`';
    let end =
        (closing_fence.map(|closing_fence| closing_fence.start)).or(is_named.then_some(max_end))?;
    is_opening_fence(fences, index).then_some(fence.start..end)
}

/// Returns the span that the backticks in `run` open. A backtick after a letter is an apostrophe,
/// and one that an apostrophe closes is a quotation mark.
fn find_backtick_span(text: &[u8], run: Range<usize>) -> Option<Range<usize>> {
    let is_opening = |run: Range<usize>| {
        chars::decode_last(&text[..run.start])
            .is_none_or(|(c, _)| c.is_whitespace() || "([{>*_\"“/=:,—".contains(c))
            && chars::decode_first(&text[run.end..]).is_some_and(|(c, _)| !c.is_whitespace())
    };
    if !is_opening(run.clone()) {
        return None;
    }
    let following_text = &text[run.end..text.len().min(run.end + MAX_INLINE_LENGTH)];
    let content = &following_text[..following_text.find(&text[run.clone()])?];
    let is_span = !content.last()?.is_ascii_whitespace()
        && !content.starts_with(b", ")
        && !content.starts_with(b". ")
        && (memchr(b'\n', content).is_none() || !content.lines().any(chars::is_blank));
    is_span.then(|| run.start..run.end + content.len())
}

/// Returns the spans of delimited code in `text`, ordered by start. They may overlap.
pub fn find_code_spans(text: &[u8]) -> Vec<Range<usize>> {
    let (mut spans, mut fences) = (Vec::new(), Vec::new());
    let (mut index, mut open_element) = (0, None::<(usize, &[u8])>);
    while let Some(distance) = memchr3(b'`', b'~', b'<', &text[index..]) {
        let start = index + distance;
        let delimiter = text[start];
        index = start + 1;
        if delimiter != b'<' {
            index += text[index..]
                .iter()
                .take_while(|&&byte| byte == delimiter)
                .count();
            let fence = (index - start >= 3).then(|| Fence::parse(text, start..index));
            match fence.flatten() {
                Some(fence) => fences.push(fence),
                None if delimiter == b'`' => spans.extend(find_backtick_span(text, start..index)),
                None => {}
            }
        } else if let Some(tag) = Tag::parse(&text[start..]) {
            spans.push(start..start + tag.length);
            if tag.is_one_of(CODE_ELEMENTS)
                && let previous_element = std::mem::replace(
                    &mut open_element,
                    (!tag.is_closing).then_some((start, tag.name)),
                )
                && let Some((open_start, name)) = previous_element
                && tag.is_closing
                && name.eq_ignore_ascii_case(tag.name)
                && start - open_start <= MAX_BLOCK_LENGTH
            {
                spans.push(open_start..start);
            }
        }
    }
    spans.extend((0..fences.len()).filter_map(|index| find_fenced_block(&fences, index)));
    spans.sort_unstable_by_key(|span| span.start);
    spans
}
