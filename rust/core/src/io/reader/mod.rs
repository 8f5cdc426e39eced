//! Reads inputs as blocks and distributes them to workers.

pub mod batch;
pub mod block;
mod block_reader;
mod buffer;
mod extracted_records;
mod json_records;
mod open;
mod shard_context;
mod sniff;
pub mod stream;
mod utf8;
