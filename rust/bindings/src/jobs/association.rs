//! The association count, for `corpuskit.association.counts`.

use std::sync::{Arc, Mutex};

use corpuskit_core::jobs::association::{
    self, AssociationConfig, ClusterAccumulator, ClusterCounts, ClusterKey, ClusteringConfig,
    RowCounts, Totals,
};
use corpuskit_core::runtime::parallel::lock_mutex;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::groups::GroupConfig;
use super::ids::create_word_encoder;
use crate::error::OrRaise;
use crate::io::{Sink, Stream};
use crate::mentions::PersonScanner;
use crate::runtime::ProgressHandle;
use crate::text::{Splitter, Tokenizer};
use corpuskit_core::mentions::Gender;

type FlatArray<'py> = Bound<'py, PyArray1<u64>>;
/// The fields of [`Totals`], flattened.
type TotalArrays<'py> = (FlatArray<'py>, FlatArray<'py>);

/// The fields of the Python class `ClusteringConfig`, in order.
pub type ClusteringFields = (u64, u64, u64, bool);

pub fn convert_clustering(fields: ClusteringFields) -> ClusteringConfig {
    let (cluster_bytes, cluster_rows, max_document_bytes, has_text_documents) = fields;
    ClusteringConfig {
        cluster_bytes,
        cluster_rows,
        max_document_bytes,
        has_text_documents,
    }
}

fn convert_totals(py: Python<'_>, totals: Totals) -> TotalArrays<'_> {
    (
        totals.row_sums.into_flattened().into_pyarray(py),
        totals.bucket_sums.into_flattened().into_pyarray(py),
    )
}

/// The example sentences that an [`AssociationJob`] finds.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct ExampleCollector(Arc<association::ExampleCollector>);

/// The word ID, the sentence, and the byte offsets of the word and of the mention's start and end.
type ExampleRow = (usize, Vec<u8>, usize, usize, usize);

#[pymethods]
impl ExampleCollector {
    #[new]
    fn new(is_male: Vec<bool>, capacity: usize) -> Self {
        let genders = is_male.into_iter().map(|is_male| {
            if is_male {
                Gender::Male
            } else {
                Gender::Female
            }
        });
        Self(Arc::new(association::ExampleCollector::new(
            genders, capacity,
        )))
    }

    fn list_examples(&self) -> Vec<ExampleRow> {
        let mut rows = Vec::new();
        for (id, examples) in self.0.list_examples().into_iter().enumerate() {
            rows.extend(examples.iter().map(|example| {
                let (sentence, mention) = (example.get_sentence().to_vec(), &example.mention);
                (
                    id,
                    sentence,
                    example.word_offset,
                    mention.start,
                    mention.end,
                )
            }));
        }
        rows
    }
}

/// The state of an association count. `None` after `finish`.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct AssociationJob(Mutex<Option<association::AssociationJob>>);

fn create_finished_error() -> PyErr {
    PyValueError::new_err("the association job is already finished")
}

#[pymethods]
impl AssociationJob {
    #[new]
    #[allow(clippy::too_many_arguments)]
    fn new(
        scanner: &PersonScanner,
        tokenizer: &Tokenizer,
        splitter: &Splitter,
        words: Vec<String>,
        kernels: [Vec<f64>; 3],
        clustering: ClusteringFields,
        sample_rate: f64,
        thread_count: usize,
        memory_budget: usize,
        groups: (GroupConfig, Vec<Option<String>>),
        examples: Option<&ExampleCollector>,
    ) -> PyResult<Self> {
        let quantize_weight =
            |weight: f64| (weight * f64::from(association::KERNEL_SCALE)).round() as u32;
        let config = AssociationConfig {
            kernels: kernels.map(|kernel| kernel.into_iter().map(quantize_weight).collect()),
            clustering: convert_clustering(clustering),
            sample_rate,
            splitter: splitter.inner.clone(),
            groups: groups.0.create_closed_index(groups.1)?,
            examples: examples.map(|collector| collector.0.clone()),
        };
        let word_count = words.len();
        let encoder = create_word_encoder(tokenizer, words, memory_budget / thread_count);
        let job = association::AssociationJob::new(
            scanner.inner.clone(),
            &encoder,
            word_count,
            config,
            thread_count,
        );
        Ok(Self(Some(job).into()))
    }

    fn process_stream(
        &self,
        py: Python<'_>,
        stream: &Stream,
        sample: &Sink,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        py.detach(|| {
            let mut job = lock_mutex(&self.0);
            let job = job.as_mut().ok_or_else(create_finished_error)?;
            job.process_stream(
                &mut lock_mutex(&stream.inner),
                &mut lock_mutex(&sample.inner),
                &progress.inner,
            )
            .or_raise()
        })
    }

    /// Returns the totals and the boundary clusters.
    #[allow(clippy::type_complexity)]
    fn finish<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(TotalArrays<'py>, Vec<(ClusterKey, FlatArray<'py>)>)> {
        let job = lock_mutex(&self.0)
            .take()
            .ok_or_else(create_finished_error)?;
        let (totals, clusters) = py.detach(|| job.finish());
        let convert_cluster = |cluster: ClusterCounts| {
            (
                cluster.key,
                bytemuck::cast_vec(cluster.rows).into_pyarray(py),
            )
        };
        Ok((
            convert_totals(py, totals),
            clusters.into_iter().map(convert_cluster).collect(),
        ))
    }
}

/// Joins the boundary clusters of consecutive shards, and returns their totals.
#[pyfunction]
fn sum_partial_clusters<'py>(
    py: Python<'py>,
    clusters: Vec<(ClusterKey, PyReadonlyArray1<u64>)>,
    row_count: usize,
) -> PyResult<TotalArrays<'py>> {
    let mut accumulator = ClusterAccumulator::new(row_count);
    for (key, values) in clusters {
        let rows = bytemuck::try_cast_slice::<u64, RowCounts>(values.as_slice()?).ok();
        let rows = rows
            .filter(|rows| rows.iter().all(|counts| counts.row < row_count as u64))
            .ok_or_else(|| {
                PyValueError::new_err("a cluster has a truncated or out-of-range row")
            })?;
        accumulator.add_partial_cluster(ClusterCounts {
            key,
            rows: rows.to_vec(),
        });
    }
    Ok(convert_totals(py, accumulator.finish([])))
}

pub fn register_items(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("BUCKET_COUNT", association::BUCKET_COUNT)?;
    module.add("MENTION_ROW_COUNT", association::MENTION_ROW_COUNT)?;
    module.add("WEIGHT_SCALE", association::WEIGHT_SCALE)?;
    module.add_class::<AssociationJob>()?;
    module.add_class::<ExampleCollector>()?;
    module.add_function(wrap_pyfunction!(sum_partial_clusters, module)?)
}
