//! Row parsing, row formatting and subword embedding, for `corpuskit.vectors`.

use corpuskit_core::vectors::rows;
use corpuskit_core::vectors::subwords::{SubwordScheme, SubwordTable};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyBytes;

use crate::error::OrRaise;
use crate::runtime::ProgressHandle;

/// Parses the successive blocks of one vector file.
#[pyclass(module = "corpuskit._core")]
struct RowParser(rows::RowParser);

#[pymethods]
impl RowParser {
    #[new]
    fn new(
        file_name: String,
        dim: usize,
        is_binary: bool,
        max_key_bytes: usize,
        thread_count: usize,
        line_number: u64,
    ) -> Self {
        Self(rows::RowParser {
            file_name,
            dim,
            is_binary,
            max_key_bytes,
            thread_count,
            line_number,
        })
    }

    fn parse_block<'py>(
        &mut self,
        py: Python<'py>,
        data: PyReadonlyArray1<u8>,
        is_final: bool,
        mut output: PyReadwriteArray2<f32>,
    ) -> PyResult<(Vec<Bound<'py, PyBytes>>, usize)> {
        let (data, output) = (data.as_slice()?, output.as_slice_mut()?);
        let (keys, consumed_length) = py
            .detach(|| self.0.parse_block(data, is_final, output))
            .or_raise()?;
        Ok((
            keys.iter().map(|key| PyBytes::new(py, key)).collect(),
            consumed_length,
        ))
    }
}

/// Returns one row per key, in several buffers.
#[pyfunction]
fn format_rows(
    py: Python,
    keys: Vec<PyBackedStr>,
    matrix: PyReadonlyArray2<f32>,
    is_binary: bool,
    thread_count: usize,
) -> PyResult<Vec<Vec<u8>>> {
    let (keys, matrix): (Vec<&str>, _) =
        (keys.iter().map(|key| &**key).collect(), matrix.as_slice()?);
    py.detach(|| rows::format_rows(&keys, matrix, is_binary, thread_count))
        .or_raise()
}

/// Writes the mean of each key's rows to `output`, which must be zero-initialized.
#[pyfunction]
fn embed_words(
    keys: Vec<PyBackedBytes>,
    scheme: (usize, usize, usize),
    table: PyReadonlyArray2<u8>,
    word_rows: PyReadonlyArray2<u8>,
    mut output: PyReadwriteArray2<f32>,
    thread_count: usize,
    progress: &ProgressHandle,
) -> PyResult<()> {
    let (py, (minn, maxn, hash_count)) = (table.py(), scheme);
    let table = SubwordTable {
        scheme: SubwordScheme {
            minn,
            maxn,
            hash_count,
            bucket_count: table.shape()[0] as u32,
        },
        dim: output.shape()[1],
        bucket_rows: table.as_slice()?,
        word_rows: word_rows.as_slice()?,
    };
    let (keys, output): (Vec<&[u8]>, _) = (
        keys.iter().map(|key| &**key).collect(),
        output.as_slice_mut()?,
    );
    py.detach(|| table.embed_words(&keys, output, thread_count, &progress.inner))
        .or_raise()
}

pub fn register_items(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<RowParser>()?;
    module.add_function(wrap_pyfunction!(format_rows, module)?)?;
    module.add_function(wrap_pyfunction!(embed_words, module)?)
}
