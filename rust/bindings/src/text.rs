//! Language rules, sentence splitting and tokenization, for `corpuskit.text`.

use std::path::PathBuf;

use corpuskit_core::text::{sentences, words};
use pyo3::prelude::*;

use crate::error::OrRaise;

/// The settings that Rust reads from a language directory.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct Language {
    pub inner: corpuskit_core::Language,
}

#[pymethods]
impl Language {
    #[new]
    fn new(directory: PathBuf) -> PyResult<Self> {
        let inner = corpuskit_core::Language::from_directory(&directory).or_raise()?;
        Ok(Self { inner })
    }

    fn to_lowercase(&self, word: &str) -> String {
        self.inner.casing.to_lowercase(word)
    }

    fn inflect_stem(&self, stem: &str, suffix: &str) -> Vec<String> {
        self.inner.phonology.inflect_stem(stem, suffix)
    }

    fn capitalize_word(&self, word: &str) -> String {
        self.inner.casing.capitalize_word(word)
    }
}

/// Splits text into sentences.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct Splitter {
    pub inner: sentences::Splitter,
}

#[pymethods]
impl Splitter {
    #[new]
    fn new(language: &Language) -> PyResult<Self> {
        Ok(Self {
            inner: sentences::Splitter::new(&language.inner).or_raise()?,
        })
    }

    fn split_sentences<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let mut sentences = Vec::new();
        self.inner
            .for_each_sentence(text.as_bytes(), |span| sentences.push(&text[span]));
        sentences
    }
}

/// Finds words and normalizes them for counting.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct Tokenizer {
    pub inner: words::Tokenizer,
}

#[pymethods]
impl Tokenizer {
    #[new]
    fn new(language: Option<&Language>, keep_case: bool, pretokenized: bool) -> Self {
        let default_language = Default::default();
        let language = language.map_or(&default_language, |language| &language.inner);
        Self {
            inner: words::Tokenizer::new(language, keep_case, pretokenized),
        }
    }

    /// Returns each word with its start and end offsets in characters.
    fn find_word_spans(&self, text: &str) -> Vec<(String, usize, usize)> {
        let (mut spans, mut byte_offset, mut char_offset) = (Vec::new(), 0, 0);
        let mut to_char_offset = |offset: usize| {
            char_offset += text[std::mem::replace(&mut byte_offset, offset)..offset]
                .chars()
                .count();
            char_offset
        };
        self.inner
            .for_each_word(text.as_bytes(), &mut String::new(), |word, span| {
                spans.push((
                    word.to_owned(),
                    to_char_offset(span.start),
                    to_char_offset(span.end),
                ));
            });
        spans
    }
}

/// Reads a small text file: UTF-8, or UTF-16 with a byte order mark.
#[pyfunction]
fn read_text(path: PathBuf) -> PyResult<String> {
    corpuskit_core::text::language::read_text(&path).or_raise()
}

/// Decodes the content of the text file `path`, as `read_text` does.
#[pyfunction]
fn decode_text(bytes: &[u8], path: PathBuf) -> PyResult<String> {
    corpuskit_core::text::language::decode_text(bytes, &path).or_raise()
}

pub fn register_items(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Language>()?;
    module.add_class::<Splitter>()?;
    module.add_class::<Tokenizer>()?;
    module.add_function(wrap_pyfunction!(decode_text, module)?)?;
    module.add_function(wrap_pyfunction!(read_text, module)?)
}
