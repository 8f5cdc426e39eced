//! Flips, splits and tokenizes the buffers of an Arrow string array, for `corpuskit.text.columns`.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::flipping::Flipper;
use crate::text::{Splitter, Tokenizer};

/// The data of a string array, and the start offset of each string followed by the last end offset.
type InputBuffers<'py> = (PyReadonlyArray1<'py, u8>, PyReadonlyArray1<'py, usize>);

/// The data and the offsets of a string array, and the index of each row's first string.
type OutputBuffers<'py> = (
    Bound<'py, PyArray1<u8>>,
    Bound<'py, PyArray1<i64>>,
    Bound<'py, PyArray1<i64>>,
);

struct StringBuilder {
    data: Vec<u8>,
    offsets: Vec<i64>,
}

impl StringBuilder {
    /// Ends the string that was appended to `data`.
    fn finish_string(&mut self) {
        self.offsets.push(self.data.len() as i64);
    }

    fn push_string(&mut self, text: &[u8]) {
        self.data.extend_from_slice(text);
        self.finish_string();
    }
}

/// Calls `transform` with the index and the text of each row, without the GIL.
fn map_rows<'py>(
    py: Python<'py>,
    (data, offsets): InputBuffers,
    mut transform: impl FnMut(usize, &[u8], &mut StringBuilder) + Send,
) -> PyResult<OutputBuffers<'py>> {
    let (data, offsets) = (data.as_slice()?, offsets.as_slice()?);
    let mut strings = StringBuilder {
        data: Vec::with_capacity(data.len() + data.len() / 16),
        offsets: vec![0],
    };
    let mut row_offsets = vec![0];
    py.detach(|| {
        offsets
            .windows(2)
            .enumerate()
            .try_for_each(|(index, bounds)| {
                transform(index, data.get(bounds[0]..bounds[1])?, &mut strings);
                row_offsets.push(strings.offsets.len() as i64 - 1);
                Some(())
            })
    })
    .ok_or_else(|| PyValueError::new_err("the array's offsets are inconsistent with its data"))?;
    Ok((
        strings.data.into_pyarray(py),
        strings.offsets.into_pyarray(py),
        row_offsets.into_pyarray(py),
    ))
}

/// Flips each text with its element of `keys`.
#[pyfunction]
fn flip_column<'py>(
    py: Python<'py>,
    flipper: &Flipper,
    buffers: InputBuffers,
    keys: PyReadonlyArray1<u64>,
) -> PyResult<OutputBuffers<'py>> {
    let keys = keys.as_slice()?;
    map_rows(py, buffers, |index, text, strings| {
        flipper
            .inner
            .flip_text(text, keys[index], &mut strings.data);
        strings.finish_string();
    })
}

/// Returns the sentences of each text.
#[pyfunction]
fn split_column<'py>(
    py: Python<'py>,
    splitter: &Splitter,
    buffers: InputBuffers,
) -> PyResult<OutputBuffers<'py>> {
    map_rows(py, buffers, |_, text, strings| {
        (splitter.inner).for_each_sentence(text, |span| strings.push_string(&text[span]))
    })
}

/// Returns the words of each text.
#[pyfunction]
fn tokenize_column<'py>(
    py: Python<'py>,
    tokenizer: &Tokenizer,
    buffers: InputBuffers,
) -> PyResult<OutputBuffers<'py>> {
    let mut spelling = String::new();
    map_rows(py, buffers, |_, text, strings| {
        let push_word = |word: &str, _| strings.push_string(word.as_bytes());
        tokenizer
            .inner
            .for_each_word(text, &mut spelling, push_word)
    })
}

pub fn register_items(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(flip_column, module)?)?;
    module.add_function(wrap_pyfunction!(split_column, module)?)?;
    module.add_function(wrap_pyfunction!(tokenize_column, module)?)
}
