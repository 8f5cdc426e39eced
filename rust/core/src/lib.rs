//! The streaming engine and inner loops of corpuskit. This crate does not depend on Python.
//!
//! `io` splits inputs into blocks, `runtime` distributes them to workers and preserves their order,
//! and each module of `jobs` processes the blocks for one command, using `text`, `mentions` and
//! `flipping`. `training` and `vectors` train and store word vectors. Long calls report progress
//! and are cancelled through a [`ProgressHandle`].

pub mod counts;
pub mod error;
pub mod flipping;
pub mod io;
pub mod jobs;
pub mod mentions;
pub mod runtime;
pub mod text;
pub mod training;
pub mod vectors;

pub use error::{Error, Result};
pub use runtime::progress::ProgressHandle;
pub use text::language::Language;
