//! Exact word counts in bounded memory.
//!
//! Each worker's `counter` counts whitespace-delimited chunks in a `table`, and tokenizes each
//! distinct chunk once. A full word table is written to a `spill_buffer` as a sorted run. `runs`
//! merges the runs, and `rank` sorts the result by count.

pub mod counter;
pub mod rank;
pub mod runs;
pub mod spill_buffer;
pub mod table;
