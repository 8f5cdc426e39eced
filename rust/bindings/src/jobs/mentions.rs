//! The mention counts, for `corpuskit.mentions`.

use std::collections::BTreeMap;
use std::sync::Mutex;

use corpuskit_core::jobs::mentions::{
    DocumentJob, GroupJob, GroupSums, LEVEL_COUNT, MentionCounter, RowCounts, Squares,
};
use corpuskit_core::runtime::parallel::lock_mutex;
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::{PyKeyError, PyValueError};
use pyo3::prelude::*;

use super::association::{ClusteringFields, convert_clustering};
use super::groups::GroupConfig;
use crate::error::OrRaise;
use crate::io::Stream;
use crate::mentions::PersonScanner;
use crate::runtime::ProgressHandle;
use crate::text::Tokenizer;

/// The fields of [`MentionCounter`], in order.
#[derive(FromPyObject)]
struct CounterFields<'py>(
    PyRef<'py, PersonScanner>,
    PyRef<'py, Tokenizer>,
    ClusteringFields,
    [bool; 3],
    usize,
);

impl From<CounterFields<'_>> for MentionCounter {
    fn from(
        CounterFields(scanner, tokenizer, clustering, enabled_kinds, thread_count): CounterFields,
    ) -> Self {
        Self {
            scanner: scanner.inner.clone(),
            tokenizer: tokenizer.inner.clone(),
            clustering: convert_clustering(clustering),
            enabled_kinds,
            thread_count,
        }
    }
}

/// The state of a count by group.
#[pyclass(frozen, module = "corpuskit._core")]
struct GroupMentionJob(Mutex<GroupJob>);

#[pymethods]
impl GroupMentionJob {
    #[new]
    fn new(counter: CounterFields, groups: GroupConfig) -> PyResult<Self> {
        Ok(Self(
            GroupJob::new(counter.into(), groups.create_index()?).into(),
        ))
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

    fn get_sums(&self) -> MentionSums {
        MentionSums(lock_mutex(&self.0).list_groups().into_iter().collect())
    }
}

/// The sums of each group, by name.
#[pyclass(module = "corpuskit._core")]
struct MentionSums(BTreeMap<Option<String>, GroupSums>);

#[pymethods]
impl MentionSums {
    #[new]
    fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Adds the result of `serialize` for the next shard. Raises `ValueError` if it is malformed.
    fn append_serialized(&mut self, json: &[u8]) -> PyResult<()> {
        let groups: Vec<(Option<String>, GroupSums)> =
            serde_json::from_slice(json).map_err(convert_json_error)?;
        for (name, sums) in groups {
            self.0.entry(name).or_default().append_sums(&sums);
        }
        Ok(())
    }

    fn serialize(&self) -> PyResult<Vec<u8>> {
        serde_json::to_vec(&Vec::from_iter(&self.0)).map_err(convert_json_error)
    }

    fn list_names(&self) -> Vec<Option<String>> {
        self.0.keys().cloned().collect()
    }

    /// Returns a group's document count, token count, mention counts and squares.
    fn get_group(
        &self,
        name: Option<String>,
    ) -> PyResult<(u64, u64, RowCounts, [Squares; LEVEL_COUNT])> {
        let sums = self.0.get(&name).ok_or_else(|| PyKeyError::new_err(name))?;
        Ok((
            sums.document_count,
            sums.token_count,
            sums.counts,
            sums.compute_squares(),
        ))
    }
}

fn convert_json_error(error: serde_json::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The flattened rows of counts, and the values of each metadata field.
type DocumentColumns<'py> = (Bound<'py, PyArray1<u64>>, Vec<Vec<Option<String>>>);

/// The state of a count by document.
#[pyclass(frozen, module = "corpuskit._core")]
struct DocumentMentionJob(Mutex<DocumentJob>);

#[pymethods]
impl DocumentMentionJob {
    #[new]
    fn new(counter: CounterFields) -> Self {
        Self(DocumentJob::new(counter.into()).into())
    }

    /// Returns a batch, and whether more may follow. A row has the input's index, the token count
    /// and the eight values of [`RowCounts`].
    fn read_batch<'py>(
        &self,
        py: Python<'py>,
        stream: &Stream,
        byte_budget: u64,
        progress: &ProgressHandle,
    ) -> PyResult<(DocumentColumns<'py>, bool)> {
        let batch = py
            .detach(|| {
                lock_mutex(&self.0).read_batch(
                    &mut lock_mutex(&stream.inner),
                    byte_budget,
                    &progress.inner,
                )
            })
            .or_raise()?;
        let mut values = Vec::new();
        for document in &batch.documents {
            values.extend([document.key[0], document.token_count]);
            values.extend(document.counts.as_flattened());
        }
        Ok((
            (values.into_pyarray(py), batch.metadata_columns),
            batch.has_more,
        ))
    }
}

pub fn register_items(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<DocumentMentionJob>()?;
    module.add_class::<GroupMentionJob>()?;
    module.add_class::<MentionSums>()
}
