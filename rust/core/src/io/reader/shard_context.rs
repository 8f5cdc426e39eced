//! The text on each side of a shard, for `ReaderConfig::with_context`.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use crate::text::records::RECORD_CONTEXT;

/// Up to [`RECORD_CONTEXT`] bytes on each side of a byte range of a file.
#[derive(Debug, Default)]
pub struct ShardContext {
    /// The bytes before the range.
    pub before: Vec<u8>,
    /// The bytes after the range.
    pub after: Vec<u8>,
}

impl ShardContext {
    /// Reads the context of `range`. The text starts at `text_start`, after any byte order mark.
    pub fn from_file(mut file: &File, range: &Range<u64>, text_start: u64) -> io::Result<Self> {
        let mut read_range = |start: u64, end: u64| {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(start))?;
            file.take(end.saturating_sub(start))
                .read_to_end(&mut bytes)?;
            io::Result::Ok(bytes)
        };
        let length = RECORD_CONTEXT as u64;
        Ok(Self {
            before: read_range(
                range.start.saturating_sub(length).max(text_start),
                range.start,
            )?,
            after: read_range(range.end, range.end + length)?,
        })
    }
}
