//! The flipper, for `corpuskit.flipping.flipper`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use corpuskit_core::flipping::{self, FlipOptions, NameDetector, Scope};
use corpuskit_core::mentions::{Gender, Pair};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::error::OrRaise;
use crate::mentions::{PairRow, PersonScanner, parse_gender};
use crate::text::Language;

/// Texts at least this long are flipped without the GIL.
const MIN_DETACH_BYTES: usize = 1 << 14;

/// The mention and flip counts of one job.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct FlipStatistics {
    pub inner: flipping::FlipStatistics,
}

/// A compiled pair list. It assigns consecutive keys to texts that have no explicit key.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct Flipper {
    pub inner: Arc<flipping::Flipper>,
    call_count: AtomicU64,
    /// The excluded words that are not in the lexicon.
    #[pyo3(get)]
    unlisted_words: Vec<String>,
}

#[derive(FromPyObject)]
struct FlipSettings(f64, u64, String, Option<String>, bool);

#[pymethods]
impl Flipper {
    #[new]
    fn new(
        language: &Language,
        pairs: Vec<PairRow>,
        word_sets: BTreeMap<String, String>,
        settings: FlipSettings,
        call_count: u64,
        mut excluded_words: Vec<String>,
        skipped_names: Option<(PyRef<PersonScanner>, Vec<String>)>,
    ) -> PyResult<Self> {
        let pairs: Vec<_> = pairs.into_iter().map(Pair::from).collect();
        let FlipSettings(probability, seed, scope, target_gender, ignores_grammar) = settings;
        let options = FlipOptions {
            probability,
            seed,
            scope: match scope.as_str() {
                "line" => Scope::Line,
                "document" => Scope::Document,
                "word" => Scope::Word,
                _ => Scope::Record,
            },
            target_gender: parse_gender(target_gender.as_deref()),
            ignores_grammar,
        };
        let mut inner =
            flipping::Flipper::new(&language.inner, &pairs, word_sets, options).or_raise()?;
        inner.name_detector = skipped_names
            .map(|(scanner, surnames)| NameDetector::new(scanner.inner.clone(), surnames));
        excluded_words.retain(|word| !inner.exclude_word(word));
        Ok(Self {
            unlisted_words: excluded_words,
            inner: Arc::new(inner),
            call_count: call_count.into(),
        })
    }

    /// The number of keys assigned so far.
    #[getter]
    fn call_count(&self) -> u64 {
        self.call_count.load(Ordering::Relaxed)
    }

    /// Assigns `count` consecutive keys, and returns the first.
    fn reserve_keys(&self, count: u64) -> u64 {
        self.call_count.fetch_add(count, Ordering::Relaxed)
    }

    /// Flips one text. If `key` is `None`, uses the next consecutive key.
    fn flip_text<'py>(
        &self,
        text: Bound<'py, PyAny>,
        key: Option<u64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let key = key.unwrap_or_else(|| self.reserve_keys(1));
        self.flip_object(text, key, &mut Vec::new())
    }

    /// Flips each text, with the same result as consecutive calls to `flip_text`.
    fn flip_texts<'py>(
        &self,
        py: Python<'py>,
        mut texts: Vec<Bound<'py, PyAny>>,
        keys: Option<Vec<u64>>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let keys = keys.unwrap_or_else(|| {
            let first_key = self.reserve_keys(texts.len() as u64);
            (first_key..).take(texts.len()).collect()
        });
        let mut output = Vec::new();
        for (index, (text, key)) in texts.iter_mut().zip(keys).enumerate() {
            *text = self.flip_object(text.clone(), key, &mut output)?;
            if index % 1024 == 1023 {
                py.check_signals()?;
            }
        }
        Ok(texts)
    }

    /// Returns the number of skipped records, and the number of mentions of excluded words.
    fn count_skipped(&self, statistics: &FlipStatistics) -> (u64, u64) {
        let counts = self.inner.iter_counts(&statistics.inner);
        let excluded_counts = counts.filter(|count| count.is_excluded);
        let mention_count = excluded_counts.map(|count| count.mention_count).sum();
        (statistics.inner.skipped_record_count, mention_count)
    }

    /// Returns each word with its replacement, whether it is male, and its mention and flip counts.
    fn list_counts(&self, statistics: &FlipStatistics) -> Vec<(String, String, bool, u64, u64)> {
        let counts = self.inner.iter_counts(&statistics.inner);
        counts
            .map(|count| {
                let is_male = count.gender == Gender::Male;
                (
                    count.word.into(),
                    count.replacement.into(),
                    is_male,
                    count.mention_count,
                    count.flip_count,
                )
            })
            .collect()
    }
}

impl Flipper {
    fn flip_bytes(&self, py: Python, text: &[u8], key: u64, output: &mut Vec<u8>) -> bool {
        output.clear();
        let mut flip_text = || self.inner.flip_text(text, key, output);
        if text.len() < MIN_DETACH_BYTES {
            flip_text()
        } else {
            py.detach(flip_text)
        }
    }

    /// Returns a text of the same type as `text`, or `text` itself if it is unchanged.
    fn flip_object<'py>(
        &self,
        text: Bound<'py, PyAny>,
        key: u64,
        output: &mut Vec<u8>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = text.py();
        if let Ok(string) = text.cast::<PyString>() {
            let Ok(valid_text) = string.to_str() else {
                // Lone surrogates are preserved as invalid UTF-8 bytes.
                let codec = ("utf-8", "surrogatepass");
                let flipped = self.flip_object(text.call_method1("encode", codec)?, key, output)?;
                return flipped.call_method1("decode", codec);
            };
            if self.flip_bytes(py, valid_text.as_bytes(), key, output) {
                return Ok(PyString::from_bytes(py, output)?.into_any());
            }
        } else if let Ok(bytes) = text.cast::<PyBytes>() {
            if self.flip_bytes(py, bytes.as_bytes(), key, output) {
                return Ok(PyBytes::new(py, output).into_any());
            }
        } else if !text.is_none() {
            let type_name = text.get_type().name()?;
            let message = format!("Flipper expects a text or a list of texts, got {type_name}");
            return Err(PyTypeError::new_err(message));
        }
        Ok(text)
    }
}
