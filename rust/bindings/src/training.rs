//! The training kernels, for `corpuskit.training`. Python owns the matrices.

use std::path::PathBuf;

use corpuskit_core::runtime::simd::{CacheLine, LANES};
use corpuskit_core::training::glove::cooccurrence::{self, BlockLayout};
use corpuskit_core::training::glove::runs::RunWriter;
use corpuskit_core::training::glove::tiles::{TiledDataset, Weighting};
use corpuskit_core::training::{floret, glove};
use corpuskit_core::vectors::subwords::SubwordScheme;
use numpy::{PyReadwriteArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::error::OrRaise;
use crate::runtime::ProgressHandle;

type Array<'py> = PyReadwriteArrayDyn<'py, f32>;

fn as_cache_lines<'a>(array: &'a mut Array) -> PyResult<&'a mut [CacheLine]> {
    bytemuck::try_cast_slice_mut(array.as_slice_mut()?)
        .map_err(|_| PyValueError::new_err("array rows must consist of aligned cache lines"))
}

/// The keys are those of `FloretConfig.serialize`, plus the subsampling count.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct FloretSettings {
    model: String,
    window: usize,
    #[pyo3(item("negatives"))]
    negative_count: usize,
    subsampling_count: f64,
    #[pyo3(item("lr"))]
    learning_rate: f32,
    #[pyo3(item("epochs"))]
    epoch_count: u64,
    seed: u64,
    minn: usize,
    maxn: usize,
    #[pyo3(item("hashes"))]
    hash_count: usize,
    #[pyo3(item("buckets"))]
    bucket_count: u32,
}

/// The read-only tables that all floret epochs share.
#[pyclass(frozen, module = "corpuskit._core")]
struct FloretTrainer(floret::Trainer);

#[pymethods]
impl FloretTrainer {
    #[new]
    fn new(
        py: Python,
        corpus_path: PathBuf,
        words: Vec<PyBackedStr>,
        counts: Vec<u64>,
        settings: FloretSettings,
        sync_intervals: Vec<u8>,
        thread_count: usize,
    ) -> Self {
        let config = floret::TrainerConfig {
            corpus_path,
            is_skipgram: settings.model == "skipgram",
            window: settings.window,
            negative_count: settings.negative_count,
            subsampling_count: settings.subsampling_count,
            learning_rate: settings.learning_rate,
            epoch_count: settings.epoch_count,
            seed: settings.seed,
            thread_count,
            sync_intervals,
        };
        let scheme = SubwordScheme {
            minn: settings.minn,
            maxn: settings.maxn,
            hash_count: settings.hash_count,
            bucket_count: settings.bucket_count,
        };
        let words: Vec<&str> = words.iter().map(|word| &**word).collect();
        Self(py.detach(|| floret::Trainer::new(config, scheme, &words, &counts)))
    }

    fn train_epoch(
        &self,
        py: Python,
        epoch: u64,
        mut table: Array,
        mut output: Array,
        progress: &ProgressHandle,
    ) -> PyResult<f64> {
        let width = table.shape()[1] / LANES;
        let matrices = [as_cache_lines(&mut table)?, as_cache_lines(&mut output)?];
        py.detach(|| self.0.train_epoch(epoch, matrices, width, &progress.inner))
            .or_raise()
    }
}

/// Counts co-occurrences. `None` after it is saved or passed to a `GloveTrainer`.
#[pyclass(module = "corpuskit._core")]
struct CooccurrenceCounter(Option<cooccurrence::CooccurrenceCounter>);

fn ensure_unfinished<T>(counter: Option<T>) -> PyResult<T> {
    counter.ok_or_else(|| PyValueError::new_err("the co-occurrence counter is already finished"))
}

#[pymethods]
impl CooccurrenceCounter {
    #[new]
    fn new(block_count: usize, block_size: usize, window: usize, thread_count: usize) -> Self {
        let layout = BlockLayout {
            block_count,
            block_size,
        };
        Self(Some(cooccurrence::CooccurrenceCounter::new(
            layout,
            window,
            thread_count,
        )))
    }

    fn count_corpus(
        &mut self,
        py: Python,
        corpus_path: PathBuf,
        chunk_length: u64,
        spill_directory: PathBuf,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        let counter = ensure_unfinished(self.0.as_mut())?;
        py.detach(|| {
            counter.count_corpus(
                &corpus_path,
                chunk_length,
                &spill_directory,
                &progress.inner,
            )
        })
        .or_raise()
    }

    fn add_run(
        &mut self,
        py: Python,
        run_directory: PathBuf,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        let counter = ensure_unfinished(self.0.as_mut())?;
        py.detach(|| counter.add_run(run_directory, &progress.inner))
            .or_raise()
    }

    fn save_run(
        &mut self,
        py: Python,
        run_directory: PathBuf,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        let counter = ensure_unfinished(self.0.take())?;
        let open_sink = |block| RunWriter::create(&run_directory, block);
        py.detach(|| counter.finish(open_sink, &progress.inner))
            .or_raise()
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct GloveSettings {
    x_max: f32,
    alpha: f32,
    #[pyo3(item("lr"))]
    learning_rate: f32,
    seed: u64,
}

/// The co-occurrences of a corpus, stored on disk as GloVe training data.
#[pyclass(frozen, module = "corpuskit._core")]
struct GloveTrainer {
    dataset: TiledDataset,
    settings: GloveSettings,
}

#[pymethods]
impl GloveTrainer {
    #[new]
    fn new(
        py: Python,
        counter: &mut CooccurrenceCounter,
        settings: GloveSettings,
        path: PathBuf,
        progress: &ProgressHandle,
    ) -> PyResult<Self> {
        let counter = ensure_unfinished(counter.0.take())?;
        let GloveSettings {
            x_max, alpha, seed, ..
        } = settings;
        let weighting = Weighting { x_max, alpha };
        let build_dataset = || TiledDataset::build(counter, weighting, seed, path, &progress.inner);
        let dataset = py.detach(build_dataset).or_raise()?;
        Ok(Self { dataset, settings })
    }

    #[getter]
    fn pair_count(&self) -> u64 {
        self.dataset.pair_count
    }

    /// The mean loss per pair when all parameters are 0.
    #[getter]
    fn untrained_loss(&self) -> f64 {
        self.dataset.untrained_loss / self.dataset.pair_count.max(1) as f64
    }

    /// For each tile, its two block indices and the index range of its pairs in the file.
    #[getter]
    fn tiles(&self) -> Vec<([usize; 2], u64, u64)> {
        self.dataset
            .tiles
            .iter()
            .map(|tile| (tile.blocks, tile.pair_range.start, tile.pair_range.end))
            .collect()
    }

    fn train_epoch(
        &self,
        py: Python,
        epoch: u64,
        mut vectors: Array,
        mut biases: Array,
        thread_count: usize,
        progress: &ProgressHandle,
    ) -> PyResult<f64> {
        let model = glove::Model {
            vectors: as_cache_lines(&mut vectors)?,
            biases: biases.as_slice_mut()?,
            learning_rate: self.settings.learning_rate,
            thread_count,
        };
        let seed = [self.settings.seed, epoch];
        py.detach(|| model.train_epoch(&self.dataset, seed, &progress.inner))
            .or_raise()
    }
}

pub fn register_items(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("LANES", LANES)?;
    module.add_class::<FloretTrainer>()?;
    module.add_class::<CooccurrenceCounter>()?;
    module.add_class::<GloveTrainer>()
}
