//! Converts core errors to Python exceptions.

use std::io::ErrorKind;

use corpuskit_core::Error;
use corpuskit_core::error::Message;
use pyo3::PyTypeInfo;
use pyo3::exceptions::{PyBrokenPipeError, PyKeyboardInterrupt};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple};

pyo3::import_exception!(corpuskit.errors, InputError);
pyo3::import_exception!(corpuskit.errors, OptionError);
pyo3::import_exception!(corpuskit.errors, FileError);

/// Creates the exception `E` with the template, parameters and values of `message`.
fn create_exception<E: PyTypeInfo>(message: Message) -> PyErr {
    // Without parameters or values, Python does not format the template.
    if message.parameters.is_empty() && message.values.is_empty() {
        return PyErr::new::<E, _>(message.to_string());
    }
    Python::attach(|py| {
        let keywords = PyDict::new(py);
        keywords.set_item("parameters", PyTuple::new(py, message.parameters)?)?;
        keywords.set_item("values", message.values.into_py_dict(py)?)?;
        let exception = E::type_object(py).call((message.template,), Some(&keywords));
        exception.map(PyErr::from_value)
    })
    .unwrap_or_else(|error| error)
}

/// Adds `.or_raise()` to the core's results.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for corpuskit_core::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            Error::Input(message) => InputError::new_err(message),
            Error::Option(message) => OptionError::new_err(message),
            Error::InputTemplate(message) => create_exception::<InputError>(*message),
            Error::OptionTemplate(message) => create_exception::<OptionError>(*message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe => {
                PyBrokenPipeError::new_err(())
            }
            Error::Io { path, source } => {
                let source = match source.downcast::<PyErr>() {
                    Ok(exception) => return exception,
                    Err(source) => source,
                };
                let reason = source.to_string();
                let reason = reason.split(" (os error").next().map(str::to_owned);
                FileError::new_err((source.raw_os_error(), reason, path))
            }
        })
    }
}
