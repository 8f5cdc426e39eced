//! Character classes, and decoding of characters from bytes.

use unicode_normalization::char::is_combining_mark;

/// Returns the first character of `text` and its length. An invalid byte decodes to U+FFFD.
#[inline(always)]
pub fn decode_first(text: &[u8]) -> Option<(char, usize)> {
    match *text.first()? {
        byte @ 0..0x80 => Some((byte as char, 1)),
        _ => {
            let (decoded, length) = bstr::decode_utf8(text);
            Some((decoded.unwrap_or(char::REPLACEMENT_CHARACTER), length))
        }
    }
}

/// Returns the last character of `text` and its length. An invalid byte decodes to U+FFFD.
#[inline(always)]
pub fn decode_last(text: &[u8]) -> Option<(char, usize)> {
    match *text.last()? {
        byte @ 0..0x80 => Some((byte as char, 1)),
        _ => {
            let (decoded, length) = bstr::decode_last_utf8(text);
            Some((decoded.unwrap_or(char::REPLACEMENT_CHARACTER), length))
        }
    }
}

/// Returns the end of the run of characters from `index` that satisfy `predicate`.
#[inline(always)]
pub fn skip_while(text: &[u8], mut index: usize, predicate: impl Fn(char) -> bool) -> usize {
    while let Some((_, length)) = decode_first(&text[index..]).filter(|&(c, _)| predicate(c)) {
        index += length;
    }
    index
}

/// Returns the start of the run of characters before `index` that satisfy `predicate`.
#[inline(always)]
pub fn skip_back_while(text: &[u8], mut index: usize, predicate: impl Fn(char) -> bool) -> usize {
    while let Some((_, length)) = decode_last(&text[..index]).filter(|&(c, _)| predicate(c)) {
        index -= length;
    }
    index
}

/// Whether `c` is a letter, a digit or a combining mark.
#[inline(always)]
pub fn is_word(c: char) -> bool {
    match c {
        '\0'..='\x7f' => c.is_ascii_alphanumeric(),
        // A fast path for Latin letters, before the Unicode table lookup.
        'À'..='ɏ' => c != '×' && c != '÷',
        'ʼ' | '\u{2000}'..='\u{206f}' | '\u{20e3}' | '\u{fe00}'..='\u{fe0f}' => false,
        _ => c.is_alphanumeric() || is_combining_mark(c),
    }
}

/// Whether `c` is invisible and does not affect word boundaries, like a soft hyphen.
#[inline(always)]
pub fn is_invisible(c: char) -> bool {
    matches!(
        c,
        '\u{ad}' | '\u{200c}'..='\u{200f}' | '\u{2060}' | '\u{feff}'
    )
}

/// Whether `c` is an apostrophe or a common substitute for one.
#[inline(always)]
pub fn is_apostrophe(c: char) -> bool {
    matches!(
        c,
        '\'' | '’' | 'ʼ' | '‘' | '´' | '`' | '′' | '＇' | '\u{92}'
    )
}

/// Whether `c` is a hyphen, as opposed to a dash.
#[inline(always)]
pub fn is_hyphen(c: char) -> bool {
    matches!(c, '-' | '\u{2010}' | '\u{2011}')
}

/// Whether `byte` is ASCII whitespace, including the vertical tab.
#[inline(always)]
pub fn is_space_byte(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Whether `line` contains only whitespace.
#[inline(always)]
pub fn is_blank(line: &[u8]) -> bool {
    skip_while(line, 0, char::is_whitespace) == line.len()
}
