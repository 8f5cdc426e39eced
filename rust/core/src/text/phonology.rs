//! Suffix spelling: vowel harmony, assimilation, buffer letters and stem softening.
//!
//! A suffix is a template such as `(y)lA`. A capital letter is an archiphoneme, resolved from the
//! preceding letters. A consonant in parentheses occurs only after a vowel, and a vowel in
//! parentheses only after a consonant.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::chars;

/// For each archiphoneme, its spellings and the trigger letters of each. An empty list is the
/// default.
type Alternations = BTreeMap<char, BTreeMap<char, String>>;

/// The `[phonology]` table of `lang.toml`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Phonology {
    vowels: String,
    /// Vowels selected by the last vowel.
    harmony: Alternations,
    /// Consonants selected by the last letter.
    assimilation: Alternations,
    /// The replacements of the endings of polysyllabic words before a vowel.
    softening: BTreeMap<String, String>,
    /// The form before a vowel of words that are exceptions to `softening`.
    before_vowel: BTreeMap<String, String>,
    /// Words that are inflected like another spelling.
    sounds_like: BTreeMap<String, String>,
}

/// The preceding letters that determine the spelling of a suffix.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PhoneticContext {
    vowel: char,
    last_letter: char,
}

fn select_letter(spellings: &BTreeMap<char, String>, trigger: char) -> Option<char> {
    let matching_spelling = spellings
        .iter()
        .find(|(_, triggers)| triggers.contains(trigger));
    matching_spelling
        .or_else(|| spellings.iter().find(|(_, triggers)| triggers.is_empty()))
        .or_else(|| spellings.last_key_value())
        .map(|(&letter, _)| letter)
}

/// Splits `phrase` before its last word.
fn split_last_word(phrase: &str) -> (&str, &str) {
    phrase.split_at(phrase.rfind([' ', '-']).map_or(0, |index| index + 1))
}

impl Phonology {
    /// Whether `text` starts with a vowel.
    pub fn starts_with_vowel(&self, text: &[u8]) -> bool {
        chars::decode_first(text).is_some_and(|(c, _)| self.vowels.contains(c))
    }

    /// Returns the context after the lower-case `stem`. Stems with the same suffixes often have
    /// equal contexts.
    pub fn get_context(&self, stem: &str) -> PhoneticContext {
        let word = split_last_word(stem).1;
        let pronunciation = self.sounds_like.get(word).map_or(stem, String::as_str);
        let mut context = self.advance_context(PhoneticContext::default(), pronunciation);
        let triggers_assimilation = |spellings: &BTreeMap<char, String>| {
            spellings
                .values()
                .any(|triggers| triggers.contains(context.last_letter))
        };
        if context.last_letter != context.vowel
            && !self.assimilation.values().any(triggers_assimilation)
        {
            context.last_letter = ' ';
        }
        context
    }

    /// Returns `context` updated with the letters of `text`.
    pub fn advance_context(&self, context: PhoneticContext, text: &str) -> PhoneticContext {
        text.chars()
            .fold(context, |context, c| self.advance_letter(context, c))
    }

    fn advance_letter(&self, context: PhoneticContext, last_letter: char) -> PhoneticContext {
        let is_vowel = self.vowels.contains(last_letter);
        let vowel = if is_vowel { last_letter } else { context.vowel };
        PhoneticContext { vowel, last_letter }
    }

    /// Appends the spelling of `template` in `context`, and returns the updated context.
    pub fn push_suffix(
        &self,
        mut context: PhoneticContext,
        template: &str,
        output: &mut String,
    ) -> PhoneticContext {
        let mut is_optional = false;
        for symbol in template.chars() {
            if matches!(symbol, '(' | ')') {
                is_optional = symbol == '(';
                continue;
            }
            let resolve_symbol = |alternations: &Alternations, trigger| {
                select_letter(alternations.get(&symbol)?, trigger)
            };
            let letter = resolve_symbol(&self.harmony, context.vowel)
                .or_else(|| resolve_symbol(&self.assimilation, context.last_letter))
                .unwrap_or(symbol);
            if !is_optional
                || self.vowels.contains(letter) != (context.last_letter == context.vowel)
            {
                output.push(letter);
                context = self.advance_letter(context, letter);
            }
        }
        context
    }

    /// Returns the spelling of `template` after each vowel.
    pub fn list_spellings(&self, template: &str) -> impl Iterator<Item = String> {
        self.vowels.chars().map(move |vowel| {
            let mut output = String::new();
            self.push_suffix(
                PhoneticContext {
                    vowel,
                    last_letter: vowel,
                },
                template,
                &mut output,
            );
            output
        })
    }

    /// Returns the spelling of `stem` before a vowel.
    pub fn soften_stem(&self, stem: &str) -> String {
        let (prefix, word) = split_last_word(stem);
        if let Some(irregular_form) = self.before_vowel.get(word) {
            return format!("{prefix}{irregular_form}");
        }
        let syllable_count = word.chars().filter(|&c| self.vowels.contains(c)).count();
        self.softening
            .iter()
            .filter_map(|(hard_ending, soft_ending)| {
                Some((stem.strip_suffix(hard_ending.as_str())?, soft_ending))
            })
            .min_by_key(|(remainder, _)| remainder.len())
            .filter(|_| syllable_count > 1)
            .map_or_else(
                || stem.to_owned(),
                |(remainder, soft_ending)| format!("{remainder}{soft_ending}"),
            )
    }

    /// Returns the spellings of `stem` with the suffix `template`, most probable first.
    pub fn inflect_stem(&self, stem: &str, template: &str) -> Vec<String> {
        let mut suffix = String::new();
        self.push_suffix(self.get_context(stem), template, &mut suffix);
        let mut forms = vec![format!("{stem}{suffix}")];
        if self.starts_with_vowel(suffix.as_bytes()) {
            forms.insert(0, self.soften_stem(stem) + &suffix);
            forms.dedup();
        }
        forms
    }

    /// Returns the stems that `template` inflects to `form`, shortest first.
    pub fn find_stems(&self, form: &str, template: &str) -> Vec<String> {
        let boundaries = form.char_indices().rev().take(template.len());
        let mut stems = Vec::new();
        for remainder in boundaries.map(|(index, _)| &form[..index]) {
            let changes = self.before_vowel.iter().chain(&self.softening);
            let unsoftened_stems = changes.filter_map(|(hard_ending, soft_ending)| {
                Some(format!(
                    "{}{hard_ending}",
                    remainder.strip_suffix(soft_ending.as_str())?
                ))
            });
            let matching_stem = unsoftened_stems
                .chain([remainder.to_owned()])
                .find(|stem| self.inflect_stem(stem, template)[0] == form);
            stems.extend(matching_stem.filter(|stem| !split_last_word(stem).1.is_empty()));
        }
        stems.reverse();
        stems
    }
}
