//! Hard-wrapped text: line breaks that replace a space, and words hyphenated across lines.

use memchr::{memchr2, memrchr2};

use super::chars;

/// A line with more bytes than this is not hard-wrapped.
const MAX_WRAPPED_LINE_LENGTH: usize = 200;
/// The maximum length of a line's prefix of indentation, quotation and comment characters.
const MAX_PREFIX_LENGTH: usize = 64;
/// The maximum length of a speaker's label, as in `Assistant:`.
const MAX_LABEL_LENGTH: usize = 24;

fn is_indentation(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_in_prefix(byte: u8) -> bool {
    is_indentation(byte) || matches!(byte, b'>' | b'#' | b'/')
}

/// Splits `line` into its prefix and its content.
fn split_prefix(line: &[u8]) -> (&[u8], &[u8]) {
    let leading_bytes = line.iter().take(MAX_PREFIX_LENGTH);
    let mut prefix_length = leading_bytes
        .take_while(|&&byte| is_in_prefix(byte))
        .count();
    // As in "#1" and "/home".
    while prefix_length < line.len() && matches!(line[..prefix_length].last(), Some(b'#' | b'/')) {
        prefix_length -= 1;
    }
    line.split_at(if line[..prefix_length].trim_ascii() == b"/" {
        0
    } else {
        prefix_length
    })
}

/// Whether `content` starts with an item number or a speaker's label.
fn has_label(content: &[u8]) -> bool {
    let leading_bytes = &content[..content.len().min(MAX_LABEL_LENGTH)];
    let end = chars::skip_while(leading_bytes, 0, chars::is_word);
    match leading_bytes[end..] {
        [b':', b' ', ..] => end > 0,
        [b'.' | b')', b' ', ..] => end <= 2 && leading_bytes[0].is_ascii_digit(),
        _ => false,
    }
}

/// If the line break at `index` only wraps a paragraph, returns the index at which the paragraph
/// continues. A blank line, a heading, a list item and a long line end a paragraph.
pub fn skip_soft_break(text: &[u8], index: usize) -> Option<usize> {
    let next_start = match text[index..] {
        [b'\r', b'\n', ..] => index + 2,
        [b'\r' | b'\n', ..] => index + 1,
        _ => return None,
    };
    let preceding_text = &text[index.saturating_sub(MAX_WRAPPED_LINE_LENGTH + 1)..index];
    let following_text =
        &text[next_start..text.len().min(next_start + MAX_WRAPPED_LINE_LENGTH + 1)];
    let line =
        &preceding_text[memrchr2(b'\n', b'\r', preceding_text).map_or(0, |index| index + 1)..];
    let next_line =
        &following_text[..memchr2(b'\n', b'\r', following_text).unwrap_or(following_text.len())];
    let ((prefix, content), (next_prefix, next_content)) =
        (split_prefix(line), split_prefix(next_line));
    let is_hard = line.len().max(next_line.len()) > MAX_WRAPPED_LINE_LENGTH
        || chars::is_blank(content)
        || chars::is_blank(next_content)
        || prefix.trim_ascii() != next_prefix.trim_ascii()
        || matches!(next_content, [b'*' | b'+', b' ', ..])
        || next_content.starts_with("•".as_bytes())
        || has_label(content) && has_label(next_content);
    (!is_hard).then_some(next_start + next_prefix.len())
}

/// If a soft line break and part or all of the next line's prefix end at `end`, returns its start.
pub fn skip_soft_break_back(text: &[u8], end: usize) -> Option<usize> {
    let prefix = text[..end].iter().rev().take(MAX_PREFIX_LENGTH);
    let line_start = end - prefix.take_while(|&&byte| is_in_prefix(byte)).count();
    let break_length = if text[..line_start].ends_with(b"\r\n") {
        2
    } else {
        1
    };
    let index = line_start.checked_sub(break_length)?;
    (skip_soft_break(text, index)? >= end).then_some(index)
}

fn is_line_end_hyphen(c: char) -> bool {
    chars::is_hyphen(c) || c == '\u{ad}'
}

/// If a hyphen at `index` ends its line and a word starts the next line, returns that word's start.
#[inline]
pub fn skip_hyphenation(text: &[u8], index: usize) -> Option<usize> {
    let (_, hyphen_length) =
        chars::decode_first(&text[index..]).filter(|entry| is_line_end_hyphen(entry.0))?;
    let line_end =
        index + hyphen_length + usize::from(text.get(index + hyphen_length) == Some(&b' '));
    skip_soft_break(text, line_end).filter(|&next_start| {
        chars::decode_first(&text[next_start..]).is_some_and(|entry| chars::is_word(entry.0))
    })
}

/// If the word at `start` continues a word that is hyphenated at the end of the previous line,
/// returns the index of the hyphen.
pub fn skip_hyphenation_back(text: &[u8], start: usize) -> Option<usize> {
    let line_end = skip_soft_break_back(text, start)?;
    let end = line_end - usize::from(text[..line_end].ends_with(b" "));
    let (_, hyphen_length) =
        chars::decode_last(&text[..end]).filter(|entry| is_line_end_hyphen(entry.0))?;
    let (previous_char, _) = chars::decode_last(&text[..end - hyphen_length])?;
    chars::is_word(previous_char).then_some(end - hyphen_length)
}
