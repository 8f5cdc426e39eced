//! Python file objects as inputs, and the core's decompressors as a Python file object.

use std::io::{self, ErrorKind, Read};
use std::sync::Mutex;

use corpuskit_core::io::input::VirtualFile;
use corpuskit_core::io::{ByteStream, decompress_detected};
use corpuskit_core::runtime::parallel::lock_mutex;
use pyo3::exceptions::PyEOFError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// Calls `function` with the GIL. An `EOFError` denotes corrupt data; any other exception is
/// wrapped as a system error, which is never skipped and is raised again unchanged.
fn call_python<T>(function: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
    Python::try_attach(|py| {
        function(py).map_err(|error| match error.is_instance_of::<PyEOFError>(py) {
            true => io::Error::new(ErrorKind::InvalidData, error.value(py).to_string()),
            false => io::Error::new(ErrorKind::ResourceBusy, error),
        })
    })
    .unwrap_or_else(|| Err(ErrorKind::ResourceBusy.into()))
}

struct PythonReader(Py<PyAny>);

impl Read for PythonReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        call_python(|py| {
            let chunk = self.0.bind(py).call_method1("read", (buffer.len(),))?;
            Ok(chunk.cast::<PyBytes>()?.as_bytes().read(buffer)?)
        })
    }
}

/// A `corpuskit.io.readers.inputs.VirtualFile`.
#[derive(Debug, FromPyObject)]
pub struct PythonFile {
    display_name: String,
    open_stream: Py<PyAny>,
}

impl VirtualFile for PythonFile {
    fn get_name(&self) -> String {
        self.display_name.clone()
    }

    fn open_stream(&self) -> io::Result<ByteStream> {
        let file = call_python(|py| self.open_stream.call0(py))?;
        Ok(Box::new(PythonReader(file)))
    }
}

/// Converts a decompressor's error to `EOFError`, and unwraps a Python exception.
fn convert_read_error(error: io::Error) -> PyErr {
    (error.downcast()).unwrap_or_else(|error| PyEOFError::new_err(error.to_string()))
}

/// Reads a binary file, and decompresses it if it starts with the magic bytes of a codec.
#[pyclass(frozen, module = "corpuskit._core")]
pub struct Decompressor {
    bytes: Mutex<ByteStream>,
    #[pyo3(get)]
    is_compressed: bool,
}

#[pymethods]
impl Decompressor {
    #[new]
    fn new(file: Py<PyAny>) -> PyResult<Self> {
        let (bytes, is_compressed) =
            decompress_detected(Box::new(PythonReader(file)), 1).map_err(convert_read_error)?;
        Ok(Self {
            bytes: bytes.into(),
            is_compressed,
        })
    }

    /// Returns at most `size` bytes, and no bytes only at the end.
    fn read<'py>(&self, py: Python<'py>, size: usize) -> PyResult<Bound<'py, PyBytes>> {
        let mut buffer = vec![0; size.min(1 << 20)];
        let count = py
            .detach(|| lock_mutex(&self.bytes).read(&mut buffer))
            .map_err(convert_read_error)?;
        Ok(PyBytes::new(py, &buffer[..count]))
    }
}
