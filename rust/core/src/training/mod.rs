//! The training kernels. The caller owns the matrices and runs one epoch per call.
//!
//! Both trainers read the corpus as word IDs (`ids`) and update shared matrices without locks
//! (`hogwild`).
#![allow(clippy::needless_range_loop, reason = "see `simd`")]

pub mod floret;
pub mod glove;
mod hogwild;
mod ids;
#[cfg(test)]
mod reference;
mod sampling;

pub use ids::SENTENCE_END;
