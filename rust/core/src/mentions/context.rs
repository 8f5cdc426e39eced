//! The tokens around a match, which are read lazily as the rules access them.

use std::ops::Range;

use super::classes::{self, Classes, Flags};
use super::word::{self, Word};
use crate::text::casing::Casing;
use crate::text::{chars, markup, wrapping};

/// The maximum number of tokens on each side that a rule can test.
pub const CONTEXT_TOKENS: usize = 4;
/// The maximum number of bytes read on each side. A chunk's context must be several times as long.
pub const CONTEXT_LENGTH: usize = 384;

/// The tokens on each side of one match.
pub struct Context<'a> {
    /// The text up to [`CONTEXT_LENGTH`] bytes after the word.
    text: &'a [u8],
    /// The complete text, in which gaps are parsed.
    full_text: &'a [u8],
    lower_bound: usize,
    classes: &'a Classes,
    casing: &'a Casing,
    key_buffer: &'a mut Vec<u8>,
    /// For the left and the right side: the number of tokens read, and the offset of the next read.
    cursors: [(usize, usize); 2],
    flags: [[Option<Flags>; CONTEXT_TOKENS]; 2],
    token_starts: [[usize; CONTEXT_TOKENS]; 2],
}

/// Returns the word that an apostrophe joins to the word that ends at `end`.
#[inline(always)]
pub fn read_clitic(text: &[u8], end: usize, casing: &Casing) -> Option<Word> {
    let (c, length) = chars::decode_first(&text[end..])?;
    (chars::is_apostrophe(c) && word::has_word_at(text, end + length))
        .then(|| Word::read(text, end + length, casing))
}

/// Returns the start of the word that ends at `end`. An apostrophe does not delimit the word.
#[inline]
pub fn find_word_start(text: &[u8], lower_bound: usize, end: usize) -> usize {
    let text = &text[lower_bound..];
    let is_in_word = |c| chars::is_word(c) || chars::is_invisible(c);
    let mut start = chars::skip_back_while(text, end - lower_bound, is_in_word);
    if let Some((c, length)) = chars::decode_last(&text[..start])
        && chars::is_apostrophe(c)
        && word::has_word_before(text, start - length)
    {
        start = chars::skip_back_while(text, start - length, is_in_word);
    }
    lower_bound + chars::skip_while(text, start, chars::is_invisible)
}

impl<'a> Context<'a> {
    /// Creates the context of `text[span]`. `key_buffer` is a scratch buffer.
    #[inline(always)]
    pub fn new(
        text: &'a [u8],
        span: Range<usize>,
        classes: &'a Classes,
        casing: &'a Casing,
        key_buffer: &'a mut Vec<u8>,
    ) -> Self {
        let (full_text, text) = (text, &text[..text.len().min(span.end + CONTEXT_LENGTH)]);
        let end = read_clitic(text, span.end, casing).map_or(span.end, |clitic| clitic.end);
        Self {
            text,
            full_text,
            lower_bound: span.start.saturating_sub(CONTEXT_LENGTH),
            classes,
            casing,
            key_buffer,
            cursors: [(0, span.start), (0, end)],
            flags: [[None; CONTEXT_TOKENS]; 2],
            token_starts: [[0; CONTEXT_TOKENS]; 2],
        }
    }

    /// Returns the classes of the token at the relative index `offset`; negative is to the left.
    #[inline(always)]
    pub fn get_flags(&mut self, offset: i8) -> Flags {
        let (side, index) = (usize::from(offset > 0), offset.unsigned_abs() as usize - 1);
        while self.cursors[side].0 <= index {
            self.advance_cursor(side);
        }
        self.flags[side][index].unwrap_or_default()
    }

    /// Returns the start of the token at the relative index `offset`.
    pub fn get_start(&mut self, offset: i8) -> usize {
        self.get_flags(offset);
        self.token_starts[usize::from(offset > 0)][offset.unsigned_abs() as usize - 1]
    }

    /// Returns the classes of the token at the relative index `offset`, and its lower-case spelling
    /// without a clitic.
    pub fn read_key(&mut self, offset: i8) -> (Flags, &[u8]) {
        let (flags, start) = (self.get_flags(offset), self.get_start(offset));
        self.key_buffer.clear();
        if flags.intersects(classes::WORD) {
            let word = Word::read(self.text, start, self.casing);
            let word = word
                .join_continuation(self.full_text, self.casing)
                .unwrap_or(word);
            word.push_key(self.full_text, self.casing, self.key_buffer);
        } else if let Some((c, _)) = markup::read_punctuation(self.full_text, start) {
            self.key_buffer.extend(c.encode_utf8(&mut [0; 4]).bytes());
        }
        (flags, self.key_buffer)
    }

    /// Reads one more token to the right, at most [`CONTEXT_TOKENS`] times, and returns its classes and span.
    pub fn read_next_token(&mut self) -> (Flags, Range<usize>) {
        let index = self.cursors[1].0;
        self.advance_cursor(1);
        (
            self.flags[1][index].unwrap_or_default(),
            self.token_starts[1][index]..self.cursors[1].1,
        )
    }

    #[inline(always)]
    fn advance_cursor(&mut self, side: usize) {
        match side {
            0 => self.read_token::<0>(),
            _ => self.read_token::<1>(),
        }
    }

    #[inline(never)]
    fn read_token<const SIDE: usize>(&mut self) {
        let side = SIDE;
        let (token_index, offset) = self.cursors[side];
        let (flags, span) = match self.find_ascii_word(side, offset) {
            Some(start) => self.read_word(start),
            None => self.read_general_token(side, offset),
        };
        self.flags[side][token_index] = Some(flags);
        self.token_starts[side][token_index] = span.start;
        self.cursors[side] = (
            token_index + 1,
            if side == 0 { span.start } else { span.end },
        );
    }

    /// Fast path: returns the next word's start, if one space and ASCII letters adjoin `offset`.
    #[inline(always)]
    fn find_ascii_word(&self, side: usize, offset: usize) -> Option<usize> {
        if side == 1 {
            let next_bytes = self.text[offset..].first_chunk::<2>()?;
            return (next_bytes[0] == b' ' && next_bytes[1].is_ascii_alphabetic())
                .then_some(offset + 1);
        }
        let (&space, preceding_text) = self.text[self.lower_bound..offset].split_last()?;
        let bytes = u64::from_be_bytes(*preceding_text.last_chunk()?);
        let bit_count = word::count_letter_bits(bytes);
        (space == b' ' && (8..64).contains(&bit_count) && (bytes >> bit_count) as u8 == b' ')
            .then(|| offset - 1 - bit_count as usize / 8)
    }

    #[inline(never)]
    fn read_general_token(&mut self, side: usize, offset: usize) -> (Flags, Range<usize>) {
        let (text, limits) = (self.full_text, [self.lower_bound, self.text.len()]);
        if let Some(span) = self.find_line_end_hyphen(side, offset) {
            let flags = classes::PUNCTUATION | classes::ADJACENT | classes::SPLIT;
            return (self.classes.get_flags(b"-") | flags, span);
        }
        let (gap_end, next_char) = if side == 0 {
            let gap_end = markup::skip_gap_back(text, offset, limits[0]).max(limits[0]);
            let next_char = markup::read_punctuation_back(text, gap_end);
            (
                gap_end,
                next_char.filter(|next_char| gap_end - next_char.1 >= limits[0]),
            )
        } else {
            let gap_end = markup::skip_gap(text, offset, limits[1]).min(limits[1]);
            let next_char = markup::read_punctuation(text, gap_end);
            (
                gap_end,
                next_char.filter(|next_char| gap_end + next_char.1 <= limits[1]),
            )
        };
        let (flags, span) = match next_char {
            // An entity that encodes a letter is longer than the letter, and is read as punctuation.
            Some((c, length)) if chars::is_word(c) && length == c.len_utf8() => match side {
                0 => self.read_word_back(gap_end),
                _ => self.read_word(gap_end),
            },
            Some((c, length)) if !markup::is_break(c) => {
                let start = if side == 0 { gap_end - length } else { gap_end };
                let punctuation = if chars::is_hyphen(c) { '-' } else { c };
                let flags = self
                    .classes
                    .get_flags(punctuation.encode_utf8(&mut [0; 4]).as_bytes());
                (flags | classes::PUNCTUATION, start..start + length)
            }
            _ => (classes::BOUNDARY, gap_end..gap_end),
        };
        (
            flags
                | if gap_end == offset {
                    classes::ADJACENT
                } else {
                    Flags::NONE
                },
            span,
        )
    }

    /// Returns the hyphen and line break next to `offset`, which are one token.
    fn find_line_end_hyphen(&self, side: usize, offset: usize) -> Option<Range<usize>> {
        let span = match side {
            0 => wrapping::skip_hyphenation_back(self.full_text, offset)?..offset,
            _ => offset..wrapping::skip_hyphenation(self.full_text, offset)?,
        };
        let is_in_bounds = span.start >= self.lower_bound && span.end <= self.text.len();
        (is_in_bounds
            && word::has_word_before(self.text, span.start)
            && word::has_word_at(self.text, span.end))
        .then_some(span)
    }

    /// Reads the word that ends at `end`, which may continue a word of the previous line.
    fn read_word_back(&mut self, end: usize) -> (Flags, Range<usize>) {
        let start = find_word_start(self.text, self.lower_bound, end);
        if let Some(hyphen) = self
            .find_line_end_hyphen(0, start)
            .filter(|hyphen| hyphen.start > self.lower_bound)
            && let joined_word =
                self.read_word(find_word_start(self.text, self.lower_bound, hyphen.start))
            && joined_word.1.end == end
        {
            return joined_word;
        }
        self.read_word(start)
    }

    /// Returns `word` with its continuation on the next line, unless the two are probably a compound.
    #[inline(never)]
    fn join_continuation(&mut self, word: Word) -> Option<Word> {
        let joined_word = word.join_continuation(self.full_text, self.casing)?;
        let continuation = self
            .text
            .get(joined_word.find_line_break(self.full_text)?.end..joined_word.end)?;
        self.key_buffer.clear();
        joined_word.push_key(self.full_text, self.casing, self.key_buffer);
        let is_suffix = continuation.len() <= 3
            && !self.classes.contains_word(continuation)
            && self.text.get(joined_word.end) != Some(&b'-');
        (is_suffix || self.classes.contains_word(self.key_buffer)).then_some(joined_word)
    }

    #[inline(always)]
    fn read_word(&mut self, start: usize) -> (Flags, Range<usize>) {
        let mut word = Word::read(self.text, start, self.casing);
        let mut flags = match self.text[start].is_ascii_digit() {
            true => classes::WORD | classes::NUMBER,
            false => classes::get_case_flags(word.case),
        };
        let clitic = match chars::decode_first(&self.text[word.end..]) {
            Some((' ', _)) | None => None,
            Some((c, length)) => {
                if chars::is_hyphen(c) && word::has_word_at(self.text, word.end + length) {
                    flags |= classes::HYPHENATED;
                } else if wrapping::skip_hyphenation(self.full_text, word.end).is_some() {
                    match self.join_continuation(word) {
                        Some(joined_word) => word = joined_word,
                        None => flags |= classes::HYPHENATED,
                    }
                }
                read_clitic(self.text, word.end, self.casing)
            }
        };
        if let (Some(packed), None) = (word.get_packed(), clitic) {
            flags |= self.classes.get_packed_flags(packed, word.end - start);
            return (flags, start..word.end);
        }
        self.key_buffer.clear();
        word.push_key(self.full_text, self.casing, self.key_buffer);
        flags |= self.classes.get_flags(self.key_buffer);
        if let Some(clitic) = clitic {
            self.key_buffer.push(b'\'');
            clitic.push_key(self.text, self.casing, self.key_buffer);
            flags |= self.classes.get_flags(self.key_buffer) | classes::INFLECTED;
        }
        (flags, start..clitic.unwrap_or(word).end)
    }
}
