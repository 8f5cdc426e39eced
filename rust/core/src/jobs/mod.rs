//! The per-block work of each command, on the blocks of a [`Stream`](crate::io::Stream).
//!
//! A job has one state per worker, and can process several streams before it is finished.

pub mod association;
pub mod count;
pub mod encode;
pub mod flipping;
pub mod groups;
pub mod ids;
pub mod mention_sample;
pub mod mentions;
pub mod pmi;
pub mod rewrite;
pub mod sample;
pub mod split;
