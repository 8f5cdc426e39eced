//! Detection of the texts that name a person.

use std::sync::Arc;

use hashbrown::HashSet;

use crate::mentions::{MentionKind, PersonScanner};
use crate::text::chars;

/// Detects a given name, a title with a name, or a listed surname.
pub struct NameDetector {
    scanner: Arc<PersonScanner>,
    surnames: HashSet<Vec<u8>>,
}

impl NameDetector {
    /// `surnames` are matched as complete words, in their exact case.
    pub fn new(scanner: Arc<PersonScanner>, surnames: Vec<String>) -> Self {
        let surnames = surnames.into_iter().map(String::into_bytes).collect();
        Self { scanner, surnames }
    }

    /// Whether `text` names a person.
    pub fn contains_name(&self, text: &[u8]) -> bool {
        self.contains_surname(text) || {
            let mut mentions = Vec::new();
            self.scanner.find_mentions(text, &mut mentions);
            (mentions.iter()).any(|mention| mention.kind == MentionKind::Name)
        }
    }

    fn contains_surname(&self, text: &[u8]) -> bool {
        let mut word_start = 0;
        while word_start < text.len() {
            let word_end = chars::skip_while(text, word_start, chars::is_word);
            if word_end > word_start
                && !text[word_start].is_ascii_lowercase()
                && self.surnames.contains(&text[word_start..word_end])
            {
                return true;
            }
            word_start =
                word_end + chars::decode_first(&text[word_end..]).map_or(1, |(_, length)| length);
        }
        false
    }
}
