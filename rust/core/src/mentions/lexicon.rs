//! The compiled lexicon: the spellings, the replacements and the applicable patterns of each entry.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use super::classes::{self, Classes, Flags};
use super::grammar::Grammar;
use super::paradigm::Paradigm;
use super::rules::{Action, Pattern};
use super::types::{Gender, Pair, PairKind};
use super::word::{self, Case, Word};
use super::word_map::WordMap;
use crate::Language;
use crate::text::casing::Casing;
use crate::text::folding::Folding;

/// The separators between the words of a lexicon phrase.
pub const SEPARATORS: [char; 3] = [' ', '-', '\''];

const CASES: [Case; 3] = [Case::Lower, Case::Title, Case::Upper];

/// A word or phrase that takes suffixes.
pub struct Stem {
    /// The citation form from the pair list, in lower case.
    pub label: String,
    pub text: String,
    pub before_vowel: String,
    /// The index of the final sound in the paradigm.
    pub sound: usize,
}

/// One word or phrase of the lexicon.
pub struct Entry {
    pub stem: Stem,
    pub gender: Gender,
    pub kind: PairKind,
    /// False for a word that is only counted.
    pub has_replacement: bool,
    /// Whether it flips only when a conjunction joins it to its replacement (*host and hostess*),
    /// or by a rule that names it.
    pub requires_counterpart: bool,
    pub flags: Flags,
    /// Tags that each of its forms has.
    pub required_tags: Flags,
    /// The index of the swap to the other word of the pair.
    pub swap: usize,
    /// The indices of the applicable patterns, each with the index of the swap that it selects.
    pub patterns: Vec<(usize, usize)>,
}

/// One possible replacement of an entry.
pub struct Swap {
    pub entry: usize,
    pub target: Stem,
    /// The target in lower, title and upper case.
    pub spellings: [String; 3],
    /// The article before and after the swap, where they differ.
    pub articles: Option<(String, String)>,
    /// Whether the user excluded the entry from flipping.
    pub is_excluded: bool,
}

/// The entries and the phrase continuations of one spelling.
#[derive(Default)]
pub struct Node {
    /// The entries with this spelling, and whether each has it only before a vowel.
    pub entries: Vec<(usize, bool)>,
    /// The prefix bits of the words that can follow in a phrase; 0 if the spelling starts no phrase.
    pub next_word_bits: u32,
}

/// Returns a case-insensitive bit for the first byte of a word. A non-ASCII byte sets all bits,
/// because its decomposed form can be any ASCII letter followed by a combining mark.
#[inline(always)]
pub fn get_prefix_bit(byte: u8) -> u32 {
    if byte.is_ascii() {
        1 << (byte & 31)
    } else {
        u32::MAX
    }
}

/// The pairs and the rules of a language, compiled independently of any input text.
pub struct Lexicon {
    pub casing: Casing,
    pub folding: Folding,
    pub sentence_starters: WordMap<()>,
    pub grammar: Grammar,
    pub classes: Classes,
    pub paradigm: Paradigm,
    pub patterns: Vec<Pattern>,
    pub entries: Vec<Entry>,
    pub swaps: Vec<Swap>,
    pub nodes: WordMap<Node>,
    /// The nodes by canonical spelling, if the language has folding tables.
    pub folded_nodes: WordMap<Node>,
    /// The template of each spelling of a particle.
    pub particles: WordMap<String>,
    /// The union of the prefix bits of the particles.
    pub particle_prefix_bits: u32,
    /// Indexed by first byte: one bit per stem length. Bit 63 represents all lengths from 63.
    pub stem_lengths: [u64; 256],
    /// Like `stem_lengths`, for the canonical spellings.
    pub folded_stem_lengths: [u64; 256],
}

impl Lexicon {
    /// Compiles `pairs`. If a word occurs in several pairs, the first determines its replacement.
    pub fn new(
        language: &Language,
        mut grammar: Grammar,
        pairs: &[Pair],
        word_sets: BTreeMap<String, String>,
    ) -> Result<Self, String> {
        let folding = Folding::new(&language.folding, &language.casing);
        let mut classes = Classes::new(folding.clone());
        let paradigm = Paradigm::new(&grammar.paradigm, language.phonology.clone(), &mut classes)?;
        grammar.words.extend(word_sets);
        classes.define_sets(&grammar.words)?;
        let mut particles = WordMap::<String>::default();
        let mut particle_prefix_bits = 0;
        for template in &grammar.particles {
            let spellings = language.phonology.list_spellings(template);
            for spelling in spellings.flat_map(|spelling| folding.list_variants(&spelling)) {
                particle_prefix_bits |= spelling.bytes().next().map_or(0, get_prefix_bit);
                template.clone_into(particles.get_or_insert(&spelling));
            }
        }
        let mut sentence_starters = WordMap::default();
        for word in &language.sentence_starters {
            sentence_starters.get_or_insert(word);
        }
        let mut lexicon = Self {
            folding,
            sentence_starters,
            folded_nodes: WordMap::default(),
            particles,
            particle_prefix_bits,
            casing: language.casing.clone(),
            patterns: Pattern::compile_rules(&grammar.rules, &mut classes)?,
            grammar,
            classes,
            paradigm,
            entries: Vec::new(),
            swaps: Vec::new(),
            nodes: WordMap::default(),
            stem_lengths: [0; 256],
            folded_stem_lengths: [0; 256],
        };
        let pair_words: HashSet<_> = (pairs.iter())
            .flat_map(|pair| [pair.male.as_str(), pair.female.as_str()])
            .collect();
        for pair in pairs {
            let words = [pair.male.as_str(), pair.female.as_str()];
            let compound = lexicon.split_compounds(words, &pair_words)?;
            if let Some((stems, tag)) = &compound {
                lexicon.add_pair(pair, [&stems[0], &stems[1]], *tag);
            }
            // If both phrases have the same last word, both analyses produce the correct result.
            let [male, female] = words.map(|word| word.rsplit(SEPARATORS).next());
            if compound.is_none() || male == female {
                lexicon.add_pair(pair, words, Flags::NONE);
            }
        }
        for pair in pairs.iter().filter(|pair| pair.needs_plural) {
            let plurals =
                [&pair.male, &pair.female].map(|word| lexicon.grammar.pluralize_word(word));
            if let [Some(male), Some(female)] = plurals {
                let plural = Pair {
                    male,
                    female,
                    kind: PairKind::Plural,
                    ..*pair
                };
                lexicon.add_pair(&plural, [&plural.male, &plural.female], Flags::NONE);
            }
        }
        Ok(lexicon)
    }

    /// Returns the stems of `words` and the tag of their forms, if both are compounds (*iş adamı*).
    fn split_compounds(
        &self,
        words: [&str; 2],
        pair_words: &HashSet<&str>,
    ) -> Result<Option<([String; 2], Flags)>, String> {
        let Some((marker, tag)) = &self.grammar.compound else {
            return Ok(None);
        };
        let ends_with_pair_word = |stem: &&String| {
            let mut suffixes = stem
                .char_indices()
                .skip(2)
                .map(|(offset, _)| &stem[offset..]);
            suffixes.any(|suffix| suffix.len() > 3 && pair_words.contains(suffix))
        };
        let stems = words.map(|word| {
            let stems = self.paradigm.phonology.find_stems(word, marker);
            let preferred_stem = stems.iter().find(ends_with_pair_word);
            (preferred_stem.or(stems.first().filter(|_| word.contains(' ')))).cloned()
        });
        Ok(match stems {
            [Some(male), Some(female)] => Some(([male, female], self.classes.get(tag)?)),
            _ => None,
        })
    }

    fn create_stem(&mut self, label: &str, text: &str) -> Stem {
        Stem {
            label: label.into(),
            text: text.into(),
            before_vowel: self.paradigm.phonology.soften_stem(text),
            sound: self
                .paradigm
                .intern_sound(self.paradigm.phonology.get_context(text)),
        }
    }

    fn add_pair(&mut self, pair: &Pair, stems: [&str; 2], required_tags: Flags) {
        let labels = [pair.male.as_str(), pair.female.as_str()];
        for (gender, source_index, target_index) in [(Gender::Male, 0, 1), (Gender::Female, 1, 0)] {
            let node = self.nodes.get(stems[source_index].as_bytes());
            let is_duplicate = |&(entry, is_softened): &(usize, bool)| {
                !is_softened && self.entries[entry].required_tags == required_tags
            };
            let requires_counterpart = pair.target_gender == Some(gender);
            let is_unmarked = || {
                let unmarked_words = self.classes.get("@unmarked").unwrap_or_default();
                let flags = self.classes.get_flags(labels[source_index].as_bytes());
                pair.is_built_in && flags.intersects(unmarked_words)
            };
            if requires_counterpart && (pair.kind == PairKind::Name || !is_unmarked())
                || node.is_some_and(|node| node.entries.iter().any(is_duplicate))
            {
                continue;
            }
            let stem = self.create_stem(labels[source_index], stems[source_index]);
            let mut flags = self.classes.get_flags(stem.label.as_bytes());
            if pair.kind == PairKind::Plural {
                flags |= classes::PLURAL;
            }
            let swap = self.add_swap(&stem, labels[target_index], stems[target_index]);
            let mut patterns = Vec::new();
            for index in 0..self.patterns.len() {
                let pattern = &self.patterns[index];
                if !pattern.applies_to(&stem.label, flags)
                    || requires_counterpart && !pattern.names_word(&stem.label)
                {
                    continue;
                }
                match pattern.replacement.clone() {
                    Some(word) if pair.is_built_in => {
                        patterns.push((index, self.add_swap(&stem, &word, &word)));
                    }
                    Some(_) if !matches!(pattern.action, Action::Follow(_)) => {}
                    _ => patterns.push((index, swap)),
                }
            }
            self.index_spelling(&stem.text, false);
            if self.paradigm.has_suffixes() && stem.before_vowel != stem.text {
                self.index_spelling(&stem.before_vowel, true);
            }
            self.entries.push(Entry {
                stem,
                gender,
                kind: pair.kind,
                has_replacement: pair.male != pair.female,
                requires_counterpart,
                flags,
                required_tags,
                swap,
                patterns,
            });
        }
    }

    /// Excludes the entries of which `word` is a form, and their plural. Returns whether any exists.
    pub fn exclude_word(&mut self, word: &str) -> bool {
        let find_entry = |word: &str| {
            let (text, key) = (word.as_bytes(), &mut Vec::new());
            let first_word =
                word::has_word_at(text, 0).then(|| Word::read(text, 0, &self.casing))?;
            let matched = self.find_match(text, first_word, key)?;
            (matched.end == text.len()).then_some(&self.entries[matched.entry])
        };
        let Some(entry) = find_entry(word) else {
            return false;
        };
        let plural = (self.grammar.pluralize_word(word))
            .and_then(|plural| find_entry(&plural))
            .filter(|entry| entry.kind == PairKind::Plural);
        let labels = [entry, plural.unwrap_or(entry)].map(|entry| entry.stem.label.clone());
        for swap in &mut self.swaps {
            swap.is_excluded |= labels.contains(&self.entries[swap.entry].stem.label);
        }
        true
    }

    /// Returns the index of the swap to `text` of the next entry to be added, and adds it if new.
    fn add_swap(&mut self, source: &Stem, label: &str, text: &str) -> usize {
        let mut entry_swaps = (self.swaps.iter().enumerate().rev())
            .take_while(|(_, swap)| swap.entry == self.entries.len());
        if let Some((index, _)) = entry_swaps.find(|(_, swap)| swap.target.text == text) {
            return index;
        }
        let articles = self.grammar.article.as_ref().and_then(|article| {
            let (old_article, new_article) =
                (article.select_form(&source.text), article.select_form(text));
            (old_article != new_article).then(|| (old_article.into(), new_article.into()))
        });
        let spellings = CASES.map(|case| word::apply_case(text, case, &self.casing));
        let swap = Swap {
            entry: self.entries.len(),
            target: self.create_stem(label, text),
            spellings,
            articles,
            is_excluded: false,
        };
        self.swaps.push(swap);
        self.swaps.len() - 1
    }

    /// Maps `spelling` to the next entry to be added.
    fn index_spelling(&mut self, spelling: &str, is_softened: bool) {
        let entry = (self.entries.len(), is_softened);
        let insert_spelling =
            |nodes: &mut WordMap<Node>, stem_lengths: &mut [u64; 256], spelling: &str| {
                nodes.get_or_insert(spelling).entries.push(entry);
                for (offset, _) in spelling.match_indices(SEPARATORS) {
                    let next_byte = spelling.as_bytes().get(offset + 1).copied().unwrap_or(0);
                    nodes.get_or_insert(&spelling[..offset]).next_word_bits |=
                        get_prefix_bit(next_byte);
                }
                let first_byte = spelling.bytes().next().unwrap_or(0);
                stem_lengths[first_byte as usize] |= 1 << spelling.len().min(63);
            };
        insert_spelling(&mut self.nodes, &mut self.stem_lengths, spelling);
        if !self.folding.tables.is_empty() {
            let canonical_spelling = self.folding.canonicalize_word(spelling);
            insert_spelling(
                &mut self.folded_nodes,
                &mut self.folded_stem_lengths,
                &canonical_spelling,
            );
        }
    }

    /// Returns the first word of each spelling of each entry, whether suffixes may attach to it
    /// directly, and whether it is a name.
    pub fn iter_first_words(&self) -> impl Iterator<Item = (&str, bool, bool)> {
        self.entries.iter().flat_map(|entry| {
            let (text, softened_stem) = (&entry.stem.text, &entry.stem.before_vowel);
            let is_name = entry.kind == PairKind::Name;
            let is_inflected = self.paradigm.has_suffixes() && !is_name;
            let spellings = [
                Some(text),
                (is_inflected && softened_stem != text).then_some(softened_stem),
            ];
            let first_words = spellings.into_iter().flatten().map(move |spelling| {
                match spelling.split_once(SEPARATORS) {
                    Some((first_word, _)) => (first_word, false, is_name),
                    None => (spelling.as_str(), is_inflected, is_name),
                }
            });
            first_words.filter(|(word, ..)| !word.is_empty())
        })
    }
}
