//! Mention detection, for `corpuskit.flipping.mentions`.

use std::collections::BTreeMap;
use std::sync::Arc;

use corpuskit_core::mentions::{self, Gender, Pair, PairKind};
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::text::Language;

/// The fields of the Python class `Pair`, in order.
#[derive(FromPyObject)]
pub struct PairRow(String, String, Option<String>, String, bool, bool);

/// Parses `"male"` or `"female"`. Python has validated the value.
pub fn parse_gender(name: Option<&str>) -> Option<Gender> {
    name.map(|name| match name {
        "male" => Gender::Male,
        _ => Gender::Female,
    })
}

impl From<PairRow> for Pair {
    fn from(
        PairRow(male, female, target_gender, kind, is_built_in, needs_plural): PairRow,
    ) -> Self {
        Self {
            male,
            female,
            target_gender: parse_gender(target_gender.as_deref()),
            kind: match kind.as_str() {
                "plural" => PairKind::Plural,
                "name" => PairKind::Name,
                _ => PairKind::Word,
            },
            is_built_in,
            needs_plural,
        }
    }
}

/// A compiled lexicon and rule set for counting mentions.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct PersonScanner {
    pub inner: Arc<mentions::PersonScanner>,
}

#[pymethods]
impl PersonScanner {
    #[new]
    fn new(
        language: &Language,
        pairs: Vec<PairRow>,
        word_sets: BTreeMap<String, String>,
    ) -> PyResult<Self> {
        let pairs: Vec<_> = pairs.into_iter().map(Pair::from).collect();
        let inner = mentions::PersonScanner::new(&language.inner, &pairs, word_sets).or_raise()?;
        Ok(Self {
            inner: Arc::new(inner),
        })
    }

    /// Returns the byte range, gender index, kind index and flippability of each mention.
    fn find_mentions(&self, text: &[u8]) -> Vec<(usize, usize, usize, usize, bool)> {
        let mut mentions = Vec::new();
        self.inner.find_mentions(text, &mut mentions);
        let to_tuple = |mention: mentions::PersonMention| {
            (
                mention.span.start,
                mention.span.end,
                mention.gender as usize,
                mention.kind as usize,
                mention.is_flippable,
            )
        };
        mentions.into_iter().map(to_tuple).collect()
    }
}
