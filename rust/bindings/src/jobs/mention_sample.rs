//! The sentence sample, for `corpuskit.encoders.sentences`.

use corpuskit_core::jobs::mention_sample;
use corpuskit_core::runtime::parallel::lock_mutex;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::io::Stream;
use crate::mentions::PersonScanner;
use crate::runtime::ProgressHandle;
use crate::text::Splitter;

/// The state of a sample of sentences with and without mentions.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct MentionSampleJob(mention_sample::MentionSampleJob);

#[pymethods]
impl MentionSampleJob {
    #[new]
    fn new(
        scanner: &PersonScanner,
        splitter: &Splitter,
        capacities: (usize, usize),
        seed: u64,
    ) -> Self {
        let (scanner, splitter) = (scanner.inner.clone(), splitter.inner.clone());
        Self(mention_sample::MentionSampleJob::new(
            scanner, splitter, capacities, seed,
        ))
    }

    fn process_stream(
        &self,
        py: Python<'_>,
        stream: &Stream,
        thread_count: usize,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        py.detach(|| {
            self.0.process_stream(
                &mut lock_mutex(&stream.inner),
                thread_count,
                &progress.inner,
            )
        })
        .or_raise()
    }

    fn list_sentences(&self) -> (Vec<String>, Vec<String>) {
        self.0.list_sentences()
    }
}
