//! Word counts and anchor co-occurrences, for `corpuskit.corpus`.

use std::path::PathBuf;

use corpuskit_core::counts::rank::{write_by_frequency, write_run};
use corpuskit_core::jobs::count;
use corpuskit_core::jobs::pmi::{self, AnchorWindowScanner};
use corpuskit_core::runtime::parallel::lock_mutex;
use pyo3::prelude::*;
use std::sync::Mutex;

use crate::error::OrRaise;
use crate::flipping::Flipper;
use crate::io::{Sink, Stream};
use crate::runtime::ProgressHandle;
use crate::text::Tokenizer;

/// The words, the three counts of each word, and the three totals.
type Cooccurrences = (Vec<String>, Vec<[u64; 3]>, [u64; 3]);

/// The state of a word count.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct CountJob(Mutex<count::CountJob>);

#[pymethods]
impl CountJob {
    #[new]
    fn new(
        tokenizer: &Tokenizer,
        flipper: Option<&Flipper>,
        anchors: Option<(Vec<String>, Vec<String>, usize)>,
        thread_count: usize,
        memory_budget: usize,
        spill_directory: PathBuf,
    ) -> PyResult<Self> {
        let (tokenizer, flipper) = (&tokenizer.inner, flipper.map(|flipper| &flipper.inner));
        let anchor_scanner = anchors.map(|(male, female, window)| {
            AnchorWindowScanner::new(tokenizer, male, female, window)
        });
        let job = count::CountJob::new(
            tokenizer,
            flipper,
            anchor_scanner,
            thread_count,
            memory_budget,
            spill_directory,
        );
        Ok(Self(job.or_raise()?.into()))
    }

    #[staticmethod]
    fn from_shards(
        py: Python<'_>,
        shards: Vec<(PathBuf, u64)>,
        spill_directory: PathBuf,
        progress: &ProgressHandle,
    ) -> PyResult<Self> {
        let job = count::CountJob::from_spill_directory(spill_directory);
        let add_shard =
            |(path, length): &(PathBuf, u64)| job.runs.add_file(path, *length, &progress.inner);
        py.detach(|| shards.iter().try_for_each(add_shard))
            .or_raise()?;
        Ok(Self(job.into()))
    }

    fn process_stream(
        &self,
        py: Python<'_>,
        stream: &Stream,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        py.detach(|| {
            lock_mutex(&self.0).process_stream(&mut lock_mutex(&stream.inner), &progress.inner)
        })
        .or_raise()
    }

    fn finish(&self, py: Python<'_>, progress: &ProgressHandle) -> PyResult<u64> {
        py.detach(|| lock_mutex(&self.0).finish(&progress.inner))
            .or_raise()
    }

    fn write_run(&self, py: Python<'_>, sink: &Sink, progress: &ProgressHandle) -> PyResult<()> {
        py.detach(|| {
            write_run(
                &lock_mutex(&self.0).runs,
                &mut lock_mutex(&sink.inner),
                &progress.inner,
            )
        })
        .or_raise()
    }

    fn write_by_frequency(
        &self,
        py: Python<'_>,
        min_count: u64,
        max_words: Option<u64>,
        memory_budget: usize,
        sink: &Sink,
        progress: &ProgressHandle,
    ) -> PyResult<(u64, u64)> {
        let max_words = max_words.unwrap_or(u64::MAX);
        let write_counts = || {
            let (job, sink) = (lock_mutex(&self.0), &mut lock_mutex(&sink.inner));
            write_by_frequency(
                &job.runs,
                min_count,
                max_words,
                memory_budget,
                sink,
                &progress.inner,
            )
        };
        py.detach(write_counts)
            .map(|size| (size.word_count, size.token_count))
            .or_raise()
    }

    fn collect_cooccurrences(
        &self,
        py: Python<'_>,
        min_count: u64,
        progress: &ProgressHandle,
    ) -> PyResult<Cooccurrences> {
        let cooccurrences = py
            .detach(|| {
                pmi::collect_cooccurrences(&lock_mutex(&self.0).runs, min_count, &progress.inner)
            })
            .or_raise()?;
        Ok((
            cooccurrences.words,
            cooccurrences.counts,
            cooccurrences.totals,
        ))
    }
}
