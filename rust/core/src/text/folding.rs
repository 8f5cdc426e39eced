//! Text in which a language's special letters are replaced: *kadin* or *kadýn* for *kadın*.

use serde::Deserialize;

use super::casing::Casing;
use super::chars;

/// One entry of `folding` in `lang.toml`: letters, and the substitute of each, in the same order.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FoldingTable {
    letters: String,
    substitutes: String,
}

impl FoldingTable {
    fn iter_pairs(&self) -> impl Iterator<Item = (char, char)> {
        self.letters.chars().zip(self.substitutes.chars())
    }

    /// Whether there is one substitute per letter.
    pub fn is_valid(&self) -> bool {
        self.letters.chars().count() == self.substitutes.chars().count()
    }

    /// Replaces each letter of `text` with its substitute.
    pub fn fold_text(&self, text: &str) -> String {
        let fold_char = |c| (self.iter_pairs().find(|pair| pair.0 == c)).map_or(c, |pair| pair.1);
        text.chars().map(fold_char).collect()
    }
}

/// A language's folding tables, compiled for lower-case words.
#[derive(Debug, Clone, Default)]
pub struct Folding {
    /// The tables of `lang.toml`.
    pub tables: Vec<FoldingTable>,
    casing: Casing,
    /// Each lower-case letter with each of its substitutes.
    pairs: Vec<(char, char)>,
    /// For each character of `pairs`, the minimum character of its connected component. Sorted.
    canonical_chars: Vec<(char, char)>,
}

impl Folding {
    /// Compiles `tables`.
    pub fn new(tables: &[FoldingTable], casing: &Casing) -> Self {
        let lowercase_char = |c: char| {
            casing
                .to_lowercase(&c.to_string())
                .chars()
                .next()
                .unwrap_or(c)
        };
        let mut pairs: Vec<_> = (tables.iter().flat_map(FoldingTable::iter_pairs))
            .map(|(letter, substitute)| (lowercase_char(letter), lowercase_char(substitute)))
            .filter(|pair| pair.0 != pair.1)
            .collect();
        pairs.sort_unstable();
        pairs.dedup();
        let mut folding = Self {
            tables: tables.to_vec(),
            casing: casing.clone(),
            canonical_chars: pairs.iter().flat_map(|&(a, b)| [(a, a), (b, b)]).collect(),
            pairs: pairs.clone(),
        };
        for (a, b) in pairs {
            let entries = [a, b].map(|c| folding.canonical_chars.iter().find(|entry| entry.0 == c));
            let merged_components = entries.map(|entry| entry.map_or(a, |entry| entry.1));
            for entry in (folding.canonical_chars.iter_mut())
                .filter(|entry| merged_components.contains(&entry.1))
            {
                entry.1 = merged_components[0].min(merged_components[1]);
            }
        }
        folding.canonical_chars.retain(|entry| entry.0 != entry.1);
        folding.canonical_chars.sort_unstable();
        folding.canonical_chars.dedup();
        folding
    }

    /// Returns a key that a word shares with all its folded spellings.
    pub fn canonicalize_word(&self, word: &str) -> String {
        let mut key = String::with_capacity(word.len());
        for c in word.chars() {
            let entry = self.canonical_chars.iter().find(|entry| entry.0 >= c);
            key.push(
                entry
                    .filter(|entry| entry.0 == c)
                    .map_or(c, |entry| entry.1),
            );
        }
        key
    }

    /// If `text` starts with `prefix`, with any of its letters folded, returns the remainder.
    pub fn strip_prefix<'a>(&self, text: &'a [u8], prefix: &str) -> Option<&'a [u8]> {
        prefix.chars().try_fold(text, |text, letter| {
            let (c, length) = chars::decode_first(text)?;
            (c == letter || self.pairs.contains(&(letter, c))).then(|| &text[length..])
        })
    }

    /// Returns `word` with each combination of substitutes in its first `prefix_length` characters.
    pub fn list_prefix_variants(&self, word: &str, prefix_length: usize) -> Vec<String> {
        let mut variants = vec![word.to_owned()];
        let prefix: Vec<_> = word.char_indices().take(prefix_length).collect();
        for &(index, letter) in prefix.iter().rev() {
            let variant_count = variants.len();
            for &(_, substitute) in self.pairs.iter().filter(|pair| pair.0 == letter) {
                variants.extend_from_within(..variant_count);
                for variant in variants.iter_mut().rev().take(variant_count) {
                    let range = index..index + letter.len_utf8();
                    variant.replace_range(range, substitute.encode_utf8(&mut [0; 4]));
                }
            }
        }
        variants
    }

    /// Returns the lookup keys of `word`: itself, and its spelling under each table in each case.
    pub fn list_variants(&self, word: &str) -> Vec<String> {
        let mut variants = vec![word.to_owned()];
        if word
            .chars()
            .any(|c| self.pairs.iter().any(|pair| pair.0 == c))
        {
            let mut uppercase = String::new();
            word.chars()
                .for_each(|c| self.casing.push_upper(c, &mut uppercase));
            for table in &self.tables {
                variants.push(table.fold_text(word));
                variants.push(self.casing.to_lowercase(&table.fold_text(&uppercase)));
            }
            // Upper case by software that lacks the language's casing.
            variants.push(self.casing.to_lowercase(&word.to_uppercase()));
            variants.sort_unstable();
            variants.dedup();
        }
        variants
    }

    /// Returns the index of the last table that can have produced `text`.
    pub fn detect_table(&self, text: &str) -> Option<usize> {
        self.tables.iter().rposition(|table| {
            !text.contains(|c| table.letters.contains(c))
                && text.contains(|c| table.substitutes.contains(c))
        })
    }
}
