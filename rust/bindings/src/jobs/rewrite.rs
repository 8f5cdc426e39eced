//! The flip job, for `corpuskit.flipping.job`.

use std::sync::Mutex;

use corpuskit_core::flipping;
use corpuskit_core::jobs::rewrite::{self, RewriteOptions};
use corpuskit_core::runtime::parallel::lock_mutex;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};

use crate::error::OrRaise;
use crate::flipping::{FlipStatistics, Flipper};
use crate::io::{Sink, Stream};
use crate::runtime::ProgressHandle;

/// A column of flipped texts.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct TextColumn(rewrite::TextColumn);

#[pymethods]
impl TextColumn {
    /// Returns the texts. Invalid UTF-8 bytes are decoded with `surrogateescape`.
    fn to_strings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let (list, mut start) = (PyList::empty(py), 0);
        for &end in &self.0.end_offsets {
            let bytes = &self.0.bytes[std::mem::replace(&mut start, end as usize)..end as usize];
            match pyo3::types::PyString::from_bytes(py, bytes) {
                Ok(text) => list.append(text)?,
                Err(_) => list.append(
                    PyBytes::new(py, bytes).call_method1("decode", ("utf-8", "surrogateescape"))?,
                )?,
            }
        }
        Ok(list)
    }

    /// Returns the Arrow offset and data buffers.
    fn get_text_buffers<'py>(&self, py: Python<'py>) -> [Bound<'py, PyBytes>; 2] {
        let offsets: Vec<u8> = [0]
            .iter()
            .chain(&self.0.end_offsets)
            .flat_map(|end| end.to_ne_bytes())
            .collect();
        [&offsets, &self.0.bytes].map(|bytes| PyBytes::new(py, bytes))
    }

    /// Returns the changed flag and the record ID of each text.
    fn get_record_buffers<'py>(&self, py: Python<'py>) -> [Bound<'py, PyBytes>; 2] {
        let changed_flags: Vec<u8> = self
            .0
            .is_changed
            .iter()
            .map(|&is_changed| is_changed.into())
            .collect();
        let record_ids = self
            .0
            .record_ids
            .iter()
            .flat_map(|record| record.to_ne_bytes())
            .collect();
        [&changed_flags, &record_ids].map(|bytes| PyBytes::new(py, bytes))
    }
}

/// The state of a corpus flip.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct FlipJob(Mutex<rewrite::FlipJob>);

#[pymethods]
impl FlipJob {
    #[new]
    fn new(
        flipper: &Flipper,
        augment: bool,
        marker_field: Option<String>,
        input_count: u64,
        thread_count: usize,
    ) -> Self {
        let options = RewriteOptions {
            augment,
            marker_field,
            input_count,
        };
        Self(rewrite::FlipJob::new(&flipper.inner, options, thread_count).into())
    }

    fn write_output(
        &self,
        py: Python<'_>,
        stream: &Stream,
        sink: &Sink,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        py.detach(|| {
            lock_mutex(&self.0).write_output(
                &mut lock_mutex(&stream.inner),
                &mut lock_mutex(&sink.inner),
                &progress.inner,
            )
        })
        .or_raise()
    }

    fn read_texts(
        &self,
        py: Python<'_>,
        stream: &Stream,
        byte_budget: u64,
        progress: &ProgressHandle,
    ) -> PyResult<(TextColumn, bool)> {
        let result = py.detach(|| {
            lock_mutex(&self.0).read_texts(
                &mut lock_mutex(&stream.inner),
                byte_budget,
                &progress.inner,
            )
        });
        result
            .map(|(texts, has_more)| (TextColumn(texts), has_more))
            .or_raise()
    }

    fn read_changes(
        &self,
        py: Python<'_>,
        stream: &Stream,
        byte_budget: u64,
        progress: &ProgressHandle,
    ) -> PyResult<(TextColumn, bool)> {
        let result = py.detach(|| {
            lock_mutex(&self.0).read_changes(
                &mut lock_mutex(&stream.inner),
                byte_budget,
                &progress.inner,
            )
        });
        result
            .map(|(texts, has_more)| (TextColumn(texts), has_more))
            .or_raise()
    }

    fn peek_changes(
        &self,
        py: Python<'_>,
        stream: &Stream,
        index: usize,
    ) -> PyResult<Option<(TextColumn, u64)>> {
        let result =
            py.detach(|| lock_mutex(&self.0).peek_changes(&mut lock_mutex(&stream.inner), index));
        Ok(result
            .or_raise()?
            .map(|(texts, length)| (TextColumn(texts), length)))
    }

    fn get_statistics(&self) -> FlipStatistics {
        merge_statistics(lock_mutex(&self.0).iter_statistics())
    }

    fn get_uncopied_statistics(&self) -> FlipStatistics {
        merge_statistics(lock_mutex(&self.0).iter_uncopied_statistics())
    }
}

fn merge_statistics<'a>(
    worker_statistics: impl Iterator<Item = &'a flipping::FlipStatistics>,
) -> FlipStatistics {
    let mut inner = flipping::FlipStatistics::default();
    worker_statistics.for_each(|statistics| inner.merge(statistics));
    FlipStatistics { inner }
}
