//! The Python module `corpuskit._core`. It converts arguments, releases the GIL and calls the core.
//!
//! Each module wraps the core module of the same name.

use pyo3::prelude::*;

mod columns;
mod error;
mod flipping;
mod io;
mod jobs;
mod mentions;
mod python_file;
mod runtime;
mod text;
mod training;
mod vectors;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<flipping::Flipper>()?;
    module.add_class::<flipping::FlipStatistics>()?;
    module.add_class::<io::Sink>()?;
    module.add_class::<io::Stream>()?;
    module.add_class::<mentions::PersonScanner>()?;
    module.add_class::<python_file::Decompressor>()?;
    columns::register_items(module)?;
    jobs::register_items(module)?;
    runtime::register_items(module)?;
    text::register_items(module)?;
    training::register_items(module)?;
    vectors::register_items(module)?;
    // PyO3 generates `__all__`, which `_core.pyi` would have to duplicate.
    module.delattr("__all__")
}
