//! Tokenization of a single word, and conversion of a replacement to the same letter case.

use std::ops::Range;

use bstr::{ByteSlice, ByteVec};

use crate::text::casing::Casing;
use crate::text::{chars, wrapping};

const BYTE_ONES: u64 = u64::MAX / 255;

/// The letter case of a word. A single capital letter is `Upper`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(usize)]
pub enum Case {
    #[default]
    Lower,
    Title,
    Upper,
    /// Any other combination of capital and lower-case letters, as in *McCoy*.
    Mixed,
}

/// A word in a text.
#[derive(Debug, Clone, Copy, Default)]
pub struct Word {
    pub start: usize,
    pub end: usize,
    pub case: Case,
    /// The lower-case bytes of a short ASCII word; otherwise 0.
    packed_bytes: u64,
}

/// Returns the first eight bytes of `text` as a little-endian integer, padded with zeros.
#[inline(always)]
pub fn pack_bytes(text: &[u8]) -> u64 {
    match text.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => match (text.first_chunk(), text.last_chunk()) {
            (Some(&low), Some(&high)) => {
                let [low, high] = [low, high].map(|half| u64::from(u32::from_le_bytes(half)));
                low | high << (8 * (text.len() - 4))
            }
            _ => (text.iter().rev())
                .fold(0, |packed_bytes, &byte| packed_bytes << 8 | u64::from(byte)),
        },
    }
}

/// Returns eight times the number of consecutive ASCII letters in the low bytes of `bytes`.
#[inline(always)]
pub fn count_letter_bits(bytes: u64) -> u32 {
    let folded = (bytes | (0x20 * BYTE_ONES)) & (0x7f * BYTE_ONES);
    let letters = (folded + 0x1f * BYTE_ONES) & !(folded + 0x05 * BYTE_ONES) & !bytes;
    (!letters & (0x80 * BYTE_ONES)).trailing_zeros() & !7
}

/// Whether a word character starts at `offset`.
#[inline]
pub fn has_word_at(text: &[u8], offset: usize) -> bool {
    chars::decode_first(&text[offset..]).is_some_and(|(c, _)| chars::is_word(c))
}

/// Whether a word character precedes `offset`, ignoring invisible characters.
#[inline]
pub fn has_word_before(text: &[u8], offset: usize) -> bool {
    let offset = chars::skip_back_while(text, offset, chars::is_invisible);
    chars::decode_last(&text[..offset]).is_some_and(|(c, _)| chars::is_word(c))
}

impl Word {
    /// Reads the word at `start`. An underscore joins words, as in an identifier.
    #[inline(always)]
    pub fn read(text: &[u8], start: usize, casing: &Casing) -> Self {
        let bytes = pack_bytes(&text[start..]);
        let bit_count = count_letter_bits(bytes);
        if !(8..64).contains(&bit_count)
            || matches!((bytes >> bit_count) as u8, b'0'..=b'9' | b'_' | 0x80..)
        {
            return Self::read_unicode(text, start);
        }
        let mask = !(u64::MAX << bit_count);
        let capital_mask = !bytes & (0x20 * BYTE_ONES) & mask;
        let case = match capital_mask {
            0 => Case::Lower,
            _ if capital_mask == (0x20 * BYTE_ONES) & mask => Case::Upper,
            0x20 => Case::Title,
            _ => return Self::read_unicode(text, start),
        };
        let contains_letter = |letter: char| bytes.to_le_bytes().map(char::from).contains(&letter);
        let has_ascii_casing =
            capital_mask == 0 || !casing.0.iter().any(|pair| contains_letter(pair.0));
        Self {
            start,
            end: start + bit_count as usize / 8,
            case,
            packed_bytes: if has_ascii_casing {
                (bytes | (0x20 * BYTE_ONES)) & mask
            } else {
                0
            },
        }
    }

    fn read_unicode(text: &[u8], start: usize) -> Self {
        let (mut offset, mut end, mut capital_count, mut has_lowercase) = (start, start, 0, false);
        let mut starts_with_capital = false;
        while let Some((c, length)) = chars::decode_first(&text[offset..]) {
            if c.is_ascii_lowercase() {
                (has_lowercase, end) = (true, offset + 1);
            } else if chars::is_word(c) {
                let is_capital = c.is_uppercase();
                starts_with_capital |= is_capital && offset == start;
                capital_count += usize::from(is_capital);
                has_lowercase = has_lowercase || c.is_lowercase();
                end = offset + length;
            } else if !(chars::is_invisible(c) || c == '_' && has_word_at(text, offset + 1)) {
                break;
            }
            offset += length;
        }
        let case = match (capital_count, has_lowercase) {
            (0, _) => Case::Lower,
            (_, false) => Case::Upper,
            (1, true) if starts_with_capital => Case::Title,
            _ => Case::Mixed,
        };
        Self {
            start,
            end,
            case,
            packed_bytes: 0,
        }
    }

    /// If the word is hyphenated at the end of a line, returns it with its continuation.
    #[inline]
    pub fn join_continuation(self, text: &[u8], casing: &Casing) -> Option<Self> {
        let continuation = Self::read(text, wrapping::skip_hyphenation(text, self.end)?, casing);
        let is_initial = text[self.start..self.end].chars().nth(1).is_none();
        let case = match (self.case, continuation.case) {
            (Case::Upper, Case::Lower) if is_initial => Case::Title,
            (Case::Lower | Case::Title, Case::Lower) | (Case::Upper, Case::Upper) => self.case,
            _ => return None,
        };
        Some(Self {
            start: self.start,
            end: continuation.end,
            case,
            packed_bytes: 0,
        })
    }

    /// Returns the range of the hyphen and the line break inside the word, if it has them.
    #[inline]
    pub fn find_line_break(&self, text: &[u8]) -> Option<Range<usize>> {
        let word = &text[self.start..self.end];
        if self.packed_bytes != 0 || !word.iter().any(|&byte| byte == b'\n' || byte == b'\r') {
            return None;
        }
        let start = Self::read_unicode(text, self.start).end;
        Some(start..wrapping::skip_hyphenation(text, start)?)
    }

    /// Returns the lower-case word as an integer, if it is short and ASCII.
    #[inline(always)]
    pub fn get_packed(&self) -> Option<u64> {
        (self.packed_bytes != 0).then_some(self.packed_bytes)
    }

    /// Appends the word's normalized spelling, which is its lookup key.
    pub fn push_key(&self, text: &[u8], casing: &Casing, key: &mut Vec<u8>) {
        let word = &text[self.start..self.end];
        if let Some(packed_bytes) = self.get_packed() {
            push_prefix(key, &packed_bytes.to_le_bytes(), word.len());
        } else if let Some(line_break) = self.find_line_break(text) {
            let segments = [
                &text[self.start..line_break.start],
                &text[line_break.end..self.end],
            ];
            key.extend_from_slice(
                casing
                    .to_lowercase(&segments.concat().to_str_lossy())
                    .as_bytes(),
            );
        } else if word.iter().any(|&byte| byte >= 0xca || byte == 0xc2) {
            key.extend_from_slice(
                casing
                    .to_lowercase(&String::from_utf8_lossy(word))
                    .as_bytes(),
            );
        } else if self.case == Case::Lower {
            // Lower-case Latin letters without combining marks are already normalized.
            key.extend_from_slice(word);
        } else {
            for c in word.chars() {
                key.push_char(match casing.0.iter().find(|pair| pair.0 == c) {
                    Some(pair) => pair.1,
                    None if c.is_ascii() || c.is_lowercase() => c.to_ascii_lowercase(),
                    None => c.to_lowercase().next().unwrap_or(c),
                });
            }
        }
    }
}

/// Appends `bytes[..length]`. A fixed-size copy and a truncation need no call and no branch.
#[inline(always)]
pub fn push_prefix<const N: usize>(output: &mut Vec<u8>, bytes: &[u8; N], length: usize) {
    let end = output.len() + length;
    output.extend_from_slice(bytes);
    output.truncate(end);
}

/// Converts the lower-case `word` to `case`.
pub fn apply_case(word: &str, case: Case, casing: &Casing) -> String {
    match case {
        Case::Lower => word.to_owned(),
        Case::Title | Case::Mixed => casing.capitalize_word(word),
        Case::Upper => word.chars().fold(String::new(), |mut output, c| {
            casing.push_upper(c, &mut output);
            output
        }),
    }
}
