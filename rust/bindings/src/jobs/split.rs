//! Sentence splitting of a stream, for `corpuskit.corpus.split`.

use corpuskit_core::jobs::split::write_sentences;
use corpuskit_core::runtime::parallel::lock_mutex;
use pyo3::prelude::*;

use crate::error::OrRaise;
use crate::io::{Sink, Stream};
use crate::runtime::ProgressHandle;
use crate::text::Splitter;

/// Writes one sentence per line, or the unchanged text if `splitter` is `None`.
#[pyfunction]
pub fn write_text(
    py: Python<'_>,
    splitter: Option<&Splitter>,
    stream: &Stream,
    sink: &Sink,
    byte_budget: u64,
    progress: &ProgressHandle,
) -> PyResult<(u64, bool)> {
    let splitter = splitter.map(|splitter| &splitter.inner);
    py.detach(|| {
        let (stream, sink) = (&mut lock_mutex(&stream.inner), &mut lock_mutex(&sink.inner));
        write_sentences(splitter, stream, sink, byte_budget, &progress.inner)
    })
    .or_raise()
}
