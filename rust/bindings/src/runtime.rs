//! Progress, cancellation, file locks and system limits, for `corpuskit.runtime`.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use corpuskit_core::error::WithPath;
use pyo3::prelude::*;

use crate::error::OrRaise;

/// Reports the progress of a long call, and passes cancellation requests to it.
#[pyclass(frozen, module = "corpuskit._core")]
#[derive(Default)]
pub struct ProgressHandle {
    pub inner: corpuskit_core::ProgressHandle,
}

#[pymethods]
impl ProgressHandle {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[getter]
    fn completed(&self) -> u64 {
        self.inner.get_completed()
    }

    fn add_progress(&self, amount: u64) {
        self.inner.add_progress(amount);
    }

    fn request_cancellation(&self) {
        self.inner.request_cancellation();
    }
}

/// An exclusive file lock, which the operating system releases when the process exits.
#[pyclass(module = "corpuskit._core")]
struct FileLock(Option<File>);

#[pymethods]
impl FileLock {
    fn release(&mut self) {
        self.0 = None;
    }
}

/// Locks `path`, and creates it if necessary. Returns `None` if it is already locked.
#[pyfunction]
fn try_lock_file(path: PathBuf) -> PyResult<Option<FileLock>> {
    let file = File::options().append(true).create(true).open(&path);
    let file = file.with_path(&path).or_raise()?;
    // Some network file systems do not support locks; continue without one.
    Ok(match file.try_lock() {
        Err(TryLockError::WouldBlock) => None,
        _ => Some(FileLock(Some(file))),
    })
}

/// Returns the number of cores available to this process, within any container limit.
#[pyfunction]
fn get_available_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Returns the size of physical memory in bytes.
#[pyfunction]
fn get_physical_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.total_memory()
}

pub fn register_items(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<ProgressHandle>()?;
    module.add_class::<FileLock>()?;
    module.add_function(wrap_pyfunction!(try_lock_file, module)?)?;
    module.add_function(wrap_pyfunction!(get_available_cores, module)?)?;
    module.add_function(wrap_pyfunction!(get_physical_memory, module)?)
}
