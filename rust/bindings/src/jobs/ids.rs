//! The jobs with a fixed vocabulary: encoding for the trainers, and sampling for the tagger.

use std::sync::{Arc, Mutex};

use corpuskit_core::jobs::ids::{Dictionary, WordEncoder};
use corpuskit_core::jobs::{encode, sample};
use corpuskit_core::runtime::parallel::lock_mutex;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::flipping::Flipper;
use crate::io::{Sink, Stream};
use crate::runtime::ProgressHandle;
use crate::text::{Splitter, Tokenizer};

pub fn create_word_encoder(
    tokenizer: &Tokenizer,
    words: Vec<String>,
    budget: usize,
) -> WordEncoder {
    let dictionary = Arc::new(Dictionary::new(words));
    WordEncoder::new(tokenizer.inner.clone(), dictionary, budget)
}

/// The state of an encoding.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct EncodeJob(Mutex<encode::EncodeJob>);

#[pymethods]
impl EncodeJob {
    #[new]
    fn new(
        tokenizer: &Tokenizer,
        words: Vec<String>,
        splitter: Option<&Splitter>,
        flipper: Option<&Flipper>,
        thread_count: usize,
        memory_budget: usize,
    ) -> Self {
        let encoder = create_word_encoder(tokenizer, words, memory_budget / thread_count);
        let splitter = splitter.map(|splitter| splitter.inner.clone());
        let flipper = flipper.map(|flipper| &flipper.inner);
        Self(encode::EncodeJob::new(&encoder, splitter, flipper, thread_count).into())
    }

    fn process_stream(
        &self,
        py: Python<'_>,
        stream: &Stream,
        sink: &Sink,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        py.detach(|| {
            lock_mutex(&self.0).process_stream(
                &mut lock_mutex(&stream.inner),
                &mut lock_mutex(&sink.inner),
                &progress.inner,
            )
        })
        .or_raise()
    }

    fn get_sentence_count(&self) -> u64 {
        lock_mutex(&self.0).sentence_count
    }
}

/// The state of a sentence sample.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct SampleJob(Mutex<sample::SampleJob>);

#[pymethods]
impl SampleJob {
    #[new]
    fn new(
        tokenizer: &Tokenizer,
        words: Vec<String>,
        splitter: &Splitter,
        sentences_per_word: usize,
        thread_count: usize,
        memory_budget: usize,
    ) -> Self {
        let word_count = words.len();
        let encoder = create_word_encoder(tokenizer, words, memory_budget / thread_count);
        let splitter = splitter.inner.clone();
        Self(
            sample::SampleJob::new(
                &encoder,
                word_count,
                splitter,
                sentences_per_word,
                thread_count,
            )
            .into(),
        )
    }

    fn process_stream(
        &self,
        py: Python<'_>,
        stream: &Stream,
        is_presplit: bool,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        py.detach(|| {
            lock_mutex(&self.0).process_stream(
                &mut lock_mutex(&stream.inner),
                is_presplit,
                &progress.inner,
            )
        })
        .or_raise()
    }

    fn finish(
        &self,
        py: Python<'_>,
        skip_covered_words: bool,
        progress: &ProgressHandle,
    ) -> PyResult<Vec<String>> {
        py.detach(|| lock_mutex(&self.0).finish(skip_covered_words, &progress.inner))
            .or_raise()
    }
}
