//! Decodes inputs to text chunks, and writes outputs.
//!
//! `reader` decodes an [`Input`] and splits it into blocks of complete records, which a [`Stream`]
//! distributes to workers. `formats` extracts each record's text. A [`Sink`] writes the output.

mod byte_stream;
mod compression;
mod formats;
pub mod input;
mod reader;
mod writer;

pub use byte_stream::ByteStream;
pub use compression::codec::decompress_detected;
pub(crate) use formats::lines;
pub use formats::metadata::{Metadata, MetadataField};
pub use formats::{csv, json, json_sequence, json_string, wiki};
pub use input::{Format, Input, ReaderConfig};
pub use reader::stream::Stream;
pub use reader::{batch, block, stream};
pub use writer::sink::Sink;
