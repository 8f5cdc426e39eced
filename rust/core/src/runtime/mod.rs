//! Threads, cancellation, memory, SIMD and random numbers.

pub mod huge_pages;
pub mod parallel;
pub mod progress;
pub mod random;
pub mod simd;
pub mod tasks;
