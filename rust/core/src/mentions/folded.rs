//! Matching of words whose special letters are folded, such as *kadinin* for *kadının*.

use bstr::ByteSlice;

use super::lexicon::Lexicon;
use super::types::LexiconMatch;

impl Lexicon {
    /// Returns the prefix bits of the words that can follow `key` in a lexicon phrase.
    pub fn get_next_word_bits(&self, key: &[u8]) -> u32 {
        let exact_bits = self.nodes.get(key).map_or(0, |node| node.next_word_bits);
        if self.folding.tables.is_empty() {
            return exact_bits;
        }
        let canonical_key = self.folding.canonicalize_word(&key.to_str_lossy());
        exact_bits
            | (self.folded_nodes.get(canonical_key.as_bytes()))
                .map_or(0, |node| node.next_word_bits)
    }

    /// Restores the special letters of `key`, and analyzes the result like [`Self::split_stem`].
    pub(super) fn split_folded_stem(
        &self,
        key: &[u8],
        last_word_start: usize,
        apostrophe: Option<usize>,
        end: usize,
    ) -> Option<LexiconMatch> {
        if self.folding.tables.is_empty() {
            return None;
        }
        let key = key.to_str().ok()?;
        let canonical_key = self.folding.canonicalize_word(key);
        let length_mask = self.folded_stem_lengths[usize::from(*canonical_key.as_bytes().first()?)];
        let stem_ends = (1..=canonical_key.len())
            .rev()
            .filter(|&end| length_mask >> end.min(63) & 1 == 1);
        let nodes =
            stem_ends.filter_map(|end| self.folded_nodes.get(&canonical_key.as_bytes()[..end]));
        for &(entry, is_softened) in nodes.flat_map(|node| &node.entries) {
            let stem = &self.entries[entry].stem;
            let spelling = if is_softened {
                &stem.before_vowel
            } else {
                &stem.text
            };
            let Some(suffix) = self.folding.strip_prefix(key.as_bytes(), spelling) else {
                continue;
            };
            for slot in self
                .paradigm
                .find_folded_slots(stem.sound, suffix, &self.folding)
            {
                let mut restored_key = spelling.clone();
                self.paradigm
                    .visit_suffixes(stem.sound, slot, &mut |_, suffix| restored_key += suffix);
                // Folding replaces one character with one character.
                let convert_offset = |offset: usize| {
                    let characters = restored_key.chars().take(key[..offset].chars().count());
                    characters.map(char::len_utf8).sum()
                };
                let (last_word_start, apostrophe) = (
                    convert_offset(last_word_start),
                    apostrophe.map(convert_offset),
                );
                if let Some(matched) =
                    self.split_stem(restored_key.as_bytes(), last_word_start, apostrophe, end)
                {
                    return Some(matched.into_folded());
                }
            }
        }
        None
    }
}
