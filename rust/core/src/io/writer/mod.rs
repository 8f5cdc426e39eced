//! Output targets.

pub mod sink;
