//! Compression codecs.

pub mod codec;
mod padded_gzip;
mod parallel_bzip2;
mod read_ahead;
