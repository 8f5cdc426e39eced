//! Type-erased byte readers.

use std::io::{self, Cursor, Read};

/// A stream of bytes.
pub type ByteStream = Box<dyn Read + Send>;

/// Returns the first `count` bytes of `bytes`, and a stream that still includes them.
pub fn peek_prefix(mut bytes: ByteStream, count: u64) -> io::Result<(Vec<u8>, ByteStream)> {
    let mut prefix = Vec::new();
    bytes.by_ref().take(count).read_to_end(&mut prefix)?;
    Ok((prefix.clone(), Box::new(Cursor::new(prefix).chain(bytes))))
}
