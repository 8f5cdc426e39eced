//! Language-specific case conversion.

use serde::Deserialize;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::chars;

/// Unicode's case mapping, with a language's exceptions as `(upper, lower)` pairs.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Casing(pub Vec<(char, char)>);

impl Casing {
    /// Appends `c` in lower case.
    #[inline]
    pub fn push_lower(&self, c: char, output: &mut String) {
        match self.0.iter().find(|pair| pair.0 == c) {
            Some(pair) => output.push(pair.1),
            None if c.is_ascii() => output.push(c.to_ascii_lowercase()),
            None => output.extend(c.to_lowercase()),
        }
    }

    /// Appends `c` in upper case.
    #[inline]
    pub fn push_upper(&self, c: char, output: &mut String) {
        match self.0.iter().find(|pair| pair.1 == c) {
            Some(pair) => output.push(pair.0),
            None => output.extend(c.to_uppercase()),
        }
    }

    /// Appends the lookup key of `word`: composed (NFC), with ASCII apostrophes and hyphens,
    /// without invisible characters, and in lower case unless `keep_case`.
    pub fn push_normalized(&self, word: &str, keep_case: bool, output: &mut String) {
        let mut push_char = |c: char| match c {
            _ if chars::is_apostrophe(c) => output.push('\''),
            _ if chars::is_hyphen(c) => output.push('-'),
            // Locale-independent lowercasing of İ produces i followed by a combining dot.
            '\u{307}' if output.ends_with('i') => {}
            _ if keep_case => output.push(c),
            'İ' if self.0.is_empty() => output.push('i'),
            _ => self.push_lower(c, output),
        };
        let visible_chars = word.chars().filter(|&c| !chars::is_invisible(c));
        // Below U+0300, whose first byte is 0xCC, all text is composed.
        if word.bytes().all(|byte| byte < 0xcc) || is_nfc_quick(word.chars()) == IsNormalized::Yes {
            visible_chars.for_each(&mut push_char);
        } else {
            visible_chars.nfc().for_each(&mut push_char);
        }
    }

    /// Returns `word` normalized by [`Self::push_normalized`], in lower case.
    pub fn to_lowercase(&self, word: &str) -> String {
        let mut output = String::with_capacity(word.len());
        self.push_normalized(word, false, &mut output);
        output
    }

    /// Returns `word` with its first letter in upper case.
    pub fn capitalize_word(&self, word: &str) -> String {
        let mut output = String::with_capacity(word.len() + 1);
        let mut remainder = word.chars();
        if let Some(c) = remainder.next() {
            self.push_upper(c, &mut output);
        }
        output + remainder.as_str()
    }
}
