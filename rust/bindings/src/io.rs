//! The inputs and outputs of the streaming jobs, for `corpuskit.io`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use corpuskit_core::io::batch::{Batch, BatchRows, MetadataColumn};
use corpuskit_core::io::input::find_encoding;
use corpuskit_core::io::{self, Input, MetadataField};
use corpuskit_core::runtime::parallel::lock_mutex;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyBytes;

use crate::error::OrRaise;
use crate::python_file::PythonFile;
use crate::runtime::ProgressHandle;

/// The attributes of `corpuskit.io.readers.options.ReaderConfig`.
#[derive(FromPyObject)]
struct ReaderConfig {
    fields: Vec<String>,
    metadata_fields: Vec<(String, String)>,
    encoding: Option<String>,
    join_wrapped_lines: bool,
    skip_malformed: bool,
    limit: Option<u64>,
    track_documents: bool,
    read_whole_records: bool,
    include_context: bool,
    wiki_templates: Vec<(String, Vec<String>)>,
    threads: usize,
    block_size: usize,
}

impl ReaderConfig {
    fn into_core(self) -> PyResult<io::ReaderConfig> {
        let encoding = self.encoding.as_deref().map(find_encoding);
        Ok(io::ReaderConfig {
            fields: self.fields,
            metadata_fields: (self.metadata_fields.into_iter())
                .map(|(path, parameter)| MetadataField { path, parameter })
                .collect(),
            encoding: encoding.transpose().or_raise()?,
            is_wrapped: self.join_wrapped_lines,
            skip_malformed: self.skip_malformed,
            byte_limit: self.limit,
            track_documents: self.track_documents,
            read_whole_records: self.read_whole_records,
            with_context: self.include_context,
            wiki_templates: self.wiki_templates,
            thread_count: self.threads,
            block_size: self.block_size,
        })
    }
}

/// The path, index, format, byte range and virtual file of an input.
type InputSpec = (
    Option<PathBuf>,
    u64,
    String,
    Option<(u64, u64)>,
    Option<PythonFile>,
);

/// The data, offsets and null flags of a metadata column.
type MetadataBuffers<'py> = (
    PyBackedBytes,
    PyReadonlyArray1<'py, usize>,
    PyReadonlyArray1<'py, bool>,
);

/// The template, parameters and values of a message.
type MessageFields = (String, Vec<String>, Vec<(&'static str, String)>);

/// A reader of a sequence of inputs.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct Stream {
    pub inner: Mutex<io::Stream>,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(inputs: Vec<InputSpec>, config: ReaderConfig) -> PyResult<Self> {
        let create_input = |(path, input_index, format, range, file): InputSpec| {
            let range = range.map(|(start, end)| start..end);
            Ok(Input {
                path,
                virtual_file: file.map(|file| Arc::new(file) as _),
                index: input_index,
                format: format.parse().or_raise()?,
                range,
            })
        };
        let inputs = inputs
            .into_iter()
            .map(create_input)
            .collect::<PyResult<_>>()?;
        Ok(Self {
            inner: io::Stream::new(inputs, config.into_core()?).into(),
        })
    }

    #[staticmethod]
    fn from_batch(
        data: PyBackedBytes,
        offsets: PyReadonlyArray1<usize>,
        input_index: u64,
        first_row: u64,
        text_indices: PyReadonlyArray1<usize>,
        metadata: Vec<MetadataBuffers>,
        config: ReaderConfig,
    ) -> PyResult<Self> {
        let create_column = |(data, offsets, is_null): MetadataBuffers| MetadataColumn {
            bytes: data.to_vec(),
            offsets: offsets.as_array().to_vec(),
            is_null: is_null.as_array().to_vec(),
        };
        let rows = BatchRows {
            first_row,
            text_indices: text_indices.as_array().to_vec(),
            metadata: metadata.into_iter().map(create_column).collect(),
        };
        let batch = Batch::new(
            Box::new(data),
            offsets.as_array().to_vec(),
            input_index,
            rows,
        )
        .or_raise()?;
        Ok(Self {
            inner: io::Stream::from_batch(batch, config.into_core()?).into(),
        })
    }

    #[staticmethod]
    fn from_texts(
        texts: Vec<Option<PyBackedStr>>,
        input_index: u64,
        first_row: u64,
        config: ReaderConfig,
    ) -> PyResult<Self> {
        let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
        for text in &texts {
            bytes.extend_from_slice(text.as_deref().unwrap_or_default().as_bytes());
            offsets.push(bytes.len());
        }
        let rows = BatchRows {
            first_row,
            text_indices: (0..=texts.len()).collect(),
            metadata: Vec::new(),
        };
        let batch = Batch::new(Box::new(bytes), offsets, input_index, rows).or_raise()?;
        Ok(Self {
            inner: io::Stream::from_batch(batch, config.into_core()?).into(),
        })
    }

    #[allow(clippy::type_complexity)]
    fn read_prefix<'py>(
        &self,
        py: Python<'py>,
        size: usize,
        progress: &ProgressHandle,
    ) -> PyResult<(Bound<'py, PyBytes>, Vec<String>, bool, u8, u64)> {
        let prefix = py
            .detach(|| lock_mutex(&self.inner).read_prefix(size, &progress.inner))
            .or_raise()?;
        let text = PyBytes::new(py, &prefix.text);
        Ok((
            text,
            prefix.columns,
            prefix.has_blank_line,
            prefix.delimiter,
            prefix.record_count,
        ))
    }

    fn get_statistics(&self) -> (u64, u64, u64, u64, Option<MessageFields>) {
        let statistics = lock_mutex(&self.inner).statistics.clone();
        (
            statistics.byte_count,
            statistics.record_count,
            statistics.invalid_byte_count,
            statistics.skipped_count,
            (statistics.first_error)
                .map(|message| (message.template, message.parameters, message.values)),
        )
    }

    /// Returns the text fields that occurred in none of the records read so far.
    fn list_absent_fields(&self) -> Vec<String> {
        let stream = lock_mutex(&self.inner);
        let fields = stream.config.fields.iter().enumerate();
        fields
            .filter(|&(index, _)| stream.statistics.has_field.get(index) != Some(&true))
            .map(|(_, path)| path.clone())
            .collect()
    }

    fn get_consumed_bytes(&self) -> u64 {
        lock_mutex(&self.inner).get_consumed_bytes()
    }
}

/// An output destination: memory, stdout or files.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct Sink {
    pub inner: Mutex<io::Sink>,
}

#[pymethods]
impl Sink {
    #[staticmethod]
    fn open_memory() -> Self {
        Self {
            inner: io::Sink::open_memory().into(),
        }
    }

    #[staticmethod]
    fn open_stdout() -> Self {
        Self {
            inner: io::Sink::open_stdout().into(),
        }
    }

    #[staticmethod]
    fn open_file(path: PathBuf, thread_count: usize) -> PyResult<Self> {
        Ok(Self {
            inner: io::Sink::open_file(&path, thread_count).or_raise()?.into(),
        })
    }

    #[staticmethod]
    fn open_raw_file(path: PathBuf) -> PyResult<Self> {
        Ok(Self {
            inner: io::Sink::open_raw_file(&path).or_raise()?.into(),
        })
    }

    #[staticmethod]
    fn open_files(paths: Vec<PathBuf>, thread_count: usize) -> Self {
        Self {
            inner: io::Sink::open_files(paths, thread_count).into(),
        }
    }

    fn write_bytes(&self, py: Python<'_>, data: &[u8], input_index: u64) -> PyResult<()> {
        py.detach(|| {
            let mut sink = lock_mutex(&self.inner);
            sink.select_input(input_index)
                .and_then(|()| sink.write_bytes(data))
                .or_raise()
        })
    }

    fn copy_file(
        &self,
        py: Python<'_>,
        path: PathBuf,
        decompress: bool,
        progress: &ProgressHandle,
    ) -> PyResult<()> {
        py.detach(|| lock_mutex(&self.inner).copy_file(&path, decompress, &progress.inner))
            .or_raise()
    }

    fn take_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &lock_mutex(&self.inner).take_bytes())
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| lock_mutex(&self.inner).finish_output())
            .or_raise()
    }
}
