//! Block boundaries in plain text, and joining of wrapped lines.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use crate::text::chars;

/// The number of context words on each side of a boundary inside a line.
const CONTEXT_WORDS: usize = 256;

/// Returns the first line ending in `text`.
pub fn detect_line_ending(text: &[u8]) -> &'static [u8] {
    match memchr::memchr(b'\n', text) {
        Some(index) if text[..index].ends_with(b"\r") => b"\r\n",
        _ => b"\n",
    }
}

/// Returns the index after the last line ending in `text`.
pub fn find_last_line_end(text: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', text).map(|index| index + 1)
}

/// Returns the index after the last blank line in `text`, which starts at a line or inside a word.
pub fn find_last_blank_line_end(text: &[u8]) -> Option<usize> {
    let mut end = find_last_line_end(text)?;
    while end > 0 {
        let start = find_last_line_end(&text[..end - 1]).unwrap_or(0);
        if chars::is_blank(&text[start..end]) {
            return Some(end);
        }
        end = start;
    }
    None
}

/// Finds a word start after `min_index` in the incomplete last line of `text`. Returns its index
/// and the range of its context.
pub fn find_boundary_in_line(text: &[u8], min_index: usize) -> Option<(usize, Range<usize>)> {
    let mut word_starts = (1..text.len()).rev().filter(|&index| {
        let is_non_space =
            || chars::decode_first(&text[index..]).is_some_and(|(c, _)| !c.is_whitespace());
        let follows_space =
            chars::is_space_byte(text[index - 1]) || text[..index].ends_with("\u{a0}".as_bytes());
        follows_space && is_non_space()
    });
    let end = word_starts.next()?;
    let boundary = word_starts
        .nth(CONTEXT_WORDS)
        .filter(|&boundary| boundary > min_index)?;
    Some((boundary, word_starts.nth(CONTEXT_WORDS).unwrap_or(0)..end))
}

/// Skips to the next line or, with `by_document`, past the next blank line after that. Returns the
/// number of bytes read.
pub fn skip_to_boundary(reader: &mut impl BufRead, by_document: bool) -> io::Result<u64> {
    let mut skipped_length = reader.skip_until(b'\n')?;
    let mut line = Vec::new();
    while by_document && reader.by_ref().take(1 << 16).read_until(b'\n', &mut line)? > 0 {
        skipped_length += line.len();
        if !line.ends_with(b"\n") {
            skipped_length += reader.skip_until(b'\n')?;
        } else if chars::is_blank(&line) {
            break;
        }
        line.clear();
    }
    Ok(skipped_length as u64)
}

/// Joins the lines of each paragraph in place: only the line endings of blank lines are preserved.
#[derive(Debug, Default)]
pub struct LineJoiner {
    line_has_text: bool,
    follows_cr: bool,
}

impl LineJoiner {
    /// Processes the next bytes of the text, and returns their new length: CRLF becomes one byte.
    pub fn join_lines(&mut self, text: &mut [u8]) -> usize {
        let (mut read_index, mut write_index) = (0, 0);
        while read_index < text.len() {
            if std::mem::take(&mut self.follows_cr) && text[read_index] == b'\n' {
                read_index += 1;
            }
            let break_index =
                memchr::memchr2(b'\n', b'\r', &text[read_index..]).map(|index| read_index + index);
            let line = read_index..break_index.unwrap_or(text.len());
            // Bytes, not characters, since a read may end inside a no-break space (C2 A0).
            let is_non_space =
                |&byte: &u8| !chars::is_space_byte(byte) && byte != 0xc2 && byte != 0xa0;
            self.line_has_text |= text[line.clone()].iter().any(is_non_space);
            text.copy_within(line.clone(), write_index);
            (read_index, write_index) = (line.end + 1, write_index + line.len());
            if let Some(index) = break_index {
                self.follows_cr = text[index] == b'\r';
                text[write_index] = if std::mem::take(&mut self.line_has_text) {
                    b' '
                } else {
                    b'\n'
                };
                write_index += 1;
            }
        }
        write_index
    }
}
