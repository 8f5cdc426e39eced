//! The contents of `flip.toml` and `mentions.toml`, which `docs/flipping.md` and
//! `docs/languages.md` describe.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::context_model::ContextModel;
use crate::text::language::{read_text, read_toml};
use crate::{Error, Language, Result};

/// A language's rules for flipping. The default has no rules.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grammar {
    /// The conjunctions that link two words into one flip decision, as in *men and women*.
    #[serde(rename = "joiners")]
    pub conjunctions: Vec<String>,
    /// Templates of the particles that undergo vowel harmony with the preceding word.
    pub particles: Vec<String>,
    /// The suffix of a compound's citation form, and the tag that all its forms have.
    pub compound: Option<(String, String)>,
    pub article: Option<Article>,
    /// The letter after a possessive apostrophe. It is omitted after plurals that end in it.
    pub possessive: Option<char>,
    /// Maps singular endings to plural endings, for user-defined words.
    pub plurals: BTreeMap<String, String>,
    /// For each state, its transitions: `SUFFIX #tag > next state`.
    pub paradigm: BTreeMap<String, Vec<String>>,
    /// Named sets of words.
    pub words: BTreeMap<String, String>,
    pub rules: Vec<Rule>,
    /// The classifier of the action `predict`. Without one, such a rule never applies.
    #[serde(skip)]
    pub context_model: ContextModel,
    #[serde(skip)]
    has_person_rules: bool,
}

/// The rules that decide whether a match refers to a person, where flipping decides differently.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct PersonRules {
    #[serde(default)]
    words: BTreeMap<String, String>,
    #[serde(default)]
    rules: Vec<Rule>,
}

/// An article whose form depends on the first sound of the next word.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Article {
    before_consonant: String,
    before_vowel: String,
    #[serde(rename = "vowel_starts")]
    vowel_prefixes: Vec<String>,
    #[serde(rename = "consonant_starts")]
    consonant_prefixes: Vec<String>,
}

/// An action, and the words and context patterns to which it applies.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(rename = "for")]
    pub words: Option<String>,
    #[serde(rename = "when")]
    pub patterns: Vec<String>,
    #[serde(rename = "then")]
    pub action: String,
}

impl Article {
    /// Returns the form that precedes `word`, selected by the longest matching prefix.
    pub fn select_form(&self, word: &str) -> &str {
        let get_match_length = |prefixes: &[String]| {
            let matching_prefixes = prefixes.iter().filter(|prefix| word.starts_with(*prefix));
            matching_prefixes.map(String::len).max()
        };
        if get_match_length(&self.vowel_prefixes) > get_match_length(&self.consonant_prefixes) {
            &self.before_vowel
        } else {
            &self.before_consonant
        }
    }
}

impl Grammar {
    /// Reads the language's `flip.toml` and `context-model.tsv`. Both are optional.
    pub fn load(language: &Language) -> Result<Self> {
        let path = language.directory.join("flip.toml");
        if !path.exists() {
            return Ok(Self::default());
        }
        let mut grammar: Self = read_toml(&path)?;
        let path = language.directory.join("context-model.tsv");
        if path.exists() {
            grammar.context_model = ContextModel::parse_model(&read_text(&path)?)
                .map_err(|reason| Error::Input(format!("{}: {reason}", path.display())))?;
        }
        Ok(grammar)
    }

    /// Adds the language's `mentions.toml`, if it has one. Its rules are tried first.
    pub fn with_person_rules(mut self, language: &Language) -> Result<Self> {
        let path = language.directory.join("mentions.toml");
        if path.exists() {
            let PersonRules { words, rules } = read_toml(&path)?;
            self.words.extend(words);
            self.rules.splice(..0, rules);
            self.has_person_rules = true;
        }
        Ok(self)
    }

    /// Returns the names of the source files, for error messages.
    pub fn get_file_names(&self) -> &'static str {
        if self.has_person_rules {
            "flip.toml or mentions.toml"
        } else {
            "flip.toml"
        }
    }

    /// Returns the regular plural of `word`, by its longest ending in `plurals`.
    pub fn pluralize_word(&self, word: &str) -> Option<String> {
        self.plurals
            .iter()
            .filter_map(|(singular, plural)| Some((word.strip_suffix(singular.as_str())?, plural)))
            .min_by_key(|(stem, _)| stem.len())
            .map(|(stem, plural)| format!("{stem}{plural}"))
    }
}
