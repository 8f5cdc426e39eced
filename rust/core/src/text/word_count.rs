//! Counts the words of a text without visiting them.
//!
//! Bit masks find the word starts among ASCII and Latin letters. A whitespace-delimited chunk that
//! needs any other rule of the [`Tokenizer`] is passed to it.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x64};

use super::chars::is_space_byte;
use super::scan::{AsciiSet, SPACES, WINDOW_SIZE, load_window};
use super::words::Tokenizer;

const ALPHANUMERICS: AsciiSet =
    AsciiSet::from_bytes(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");

/// The classes of the bytes of one window, with a bit per byte.
struct WindowMasks {
    space_mask: u64,
    word_starts: u64,
    /// The bytes whose chunk needs the tokenizer.
    irregular_mask: u64,
}

#[inline(always)]
fn classify_window<S: Simd>(simd: S, window: u8x64<S>, has_clitics: bool) -> WindowMasks {
    let match_byte = |byte: u8| window.simd_eq(byte).to_bitmask();
    let match_range = |first: u8, last: u8| (window - first).simd_le(last - first).to_bitmask();
    let mut letter_mask = ALPHANUMERICS.compute_mask(simd, window);
    let mut irregular_mask = match_range(0x80, 0xff);
    let mut curly_apostrophes = 0;
    if irregular_mask != 0 {
        // U+00C0 to U+027F, except × and ÷.
        let operator_mask = match_byte(0xc3) & (match_byte(0x97) | match_byte(0xb7)) >> 1;
        let latin_mask = match_range(0xc3, 0xc9) & match_range(0x80, 0xbf) >> 1 & !operator_mask;
        letter_mask |= latin_mask | latin_mask << 1;
        // U+2012 to U+2026: dashes, quotation marks and the ellipsis. ‘ and ’ are apostrophes.
        let punctuation_mask =
            match_byte(0xe2) & match_byte(0x80) >> 1 & match_range(0x92, 0xa6) >> 2;
        curly_apostrophes = punctuation_mask & match_range(0x98, 0x99) >> 2;
        irregular_mask &=
            !(letter_mask | punctuation_mask | punctuation_mask << 1 | punctuation_mask << 2);
    }
    let (follows_letter, precedes_letter) = (letter_mask << 1, letter_mask >> 1);
    let is_inside_word = follows_letter & precedes_letter;
    let apostrophe_ends = (match_byte(b'\'') | match_byte(b'`')) & is_inside_word
        | (curly_apostrophes & follows_letter) << 2 & precedes_letter;
    if has_clitics {
        irregular_mask |= apostrophe_ends;
    }
    // Numbers with separators, and links.
    irregular_mask |= is_inside_word & (match_byte(b'.') | match_byte(b','));
    irregular_mask |= match_byte(b'@') | match_byte(b':') & match_byte(b'/') >> 1;
    let joiner_mask = apostrophe_ends | is_inside_word & match_byte(b'-');
    WindowMasks {
        space_mask: SPACES.compute_mask(simd, window),
        word_starts: letter_mask & !follows_letter & !(joiner_mask << 1),
        irregular_mask,
    }
}

/// Returns the number of words that [`Tokenizer::for_each_word`] visits in `text`.
pub fn count_words(tokenizer: &Tokenizer, text: &[u8]) -> u64 {
    let has_clitics = tokenizer.has_clitics();
    let (mut word_count, mut offset) = (0, 0);
    dispatch!(Level::new(), simd => {
        // `offset` is never inside a chunk, so no state is carried between windows.
        while offset < text.len() {
            let masks = classify_window(simd, load_window(simd, text, offset), has_clitics);
            let irregular_mask = masks.irregular_mask | u64::from(tokenizer.is_pretokenized);
            let regular_spaces = masks.space_mask & irregular_mask.wrapping_sub(1) & !irregular_mask;
            if regular_spaces != 0 {
                let remainder_length = regular_spaces.leading_zeros();
                word_count += u64::from((masks.word_starts << remainder_length).count_ones());
                offset += WINDOW_SIZE - remainder_length as usize;
            }
            if regular_spaces == 0 || regular_spaces != masks.space_mask {
                let chunk = text[offset..].split(|&byte| is_space_byte(byte)).next();
                let chunk = chunk.unwrap_or_default();
                word_count += count_chunk_words(tokenizer, chunk);
                offset += chunk.len() + 1;
            }
        }
    });
    word_count
}

#[inline(never)]
fn count_chunk_words(tokenizer: &Tokenizer, chunk: &[u8]) -> u64 {
    if tokenizer.is_pretokenized {
        return u64::from(!chunk.is_empty());
    }
    let mut word_count = 0;
    tokenizer.for_each_span_in_chunk(chunk, |_| word_count += 1);
    word_count
}
