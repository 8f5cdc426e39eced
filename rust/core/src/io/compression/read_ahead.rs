//! Runs a decompressor on a dedicated thread.
//!
//! Decompression is sequential. On alternating workers it would stall at each handover, and its
//! window would be evicted from the CPU cache.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, sync_channel};

use crate::io::byte_stream::ByteStream;

const CHUNK_SIZE: usize = 1 << 18;
const QUEUE_CAPACITY: usize = 16;
/// The bytes read on the calling thread, so that a small input or a prefix read spawns no thread.
const PREFIX_LENGTH: u64 = 2 << 20;

/// A reader that prefetches from another reader.
pub struct ReadAhead {
    prefix: Option<io::Take<ByteStream>>,
    /// An empty chunk signals the end of the input.
    chunks: Option<Receiver<io::Result<Vec<u8>>>>,
    chunk: Cursor<Vec<u8>>,
}

impl ReadAhead {
    /// The thread exits at the end of `bytes`, or soon after this reader is dropped.
    pub fn new(bytes: ByteStream) -> Self {
        Self {
            prefix: Some(bytes.take(PREFIX_LENGTH)),
            chunks: None,
            chunk: Cursor::default(),
        }
    }
}

fn spawn_reader(mut bytes: ByteStream) -> io::Result<Receiver<io::Result<Vec<u8>>>> {
    let (sender, receiver) = sync_channel(QUEUE_CAPACITY);
    std::thread::Builder::new().spawn(move || {
        loop {
            let mut chunk = Vec::with_capacity(CHUNK_SIZE);
            let result = bytes
                .by_ref()
                .take(CHUNK_SIZE as u64)
                .read_to_end(&mut chunk);
            let is_connected = chunk.is_empty() || sender.send(Ok(chunk)).is_ok();
            if !is_connected || !matches!(result, Ok(CHUNK_SIZE)) {
                return sender.send(result.map(|_| Vec::new()));
            }
        }
    })?;
    Ok(receiver)
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(prefix) = self.prefix.take_if(|prefix| prefix.limit() == 0) {
            self.chunks = Some(spawn_reader(prefix.into_inner())?);
        }
        if let Some(prefix) = &mut self.prefix {
            return prefix.read(buffer);
        }
        if let Some(chunks) = &self.chunks
            && self.chunk.position() == self.chunk.get_ref().len() as u64
        {
            self.chunk = Cursor::new(chunks.recv().map_err(io::Error::other)??);
            self.chunks.take_if(|_| self.chunk.get_ref().is_empty());
        }
        self.chunk.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct FailingReader;

    impl Read for FailingReader {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("broken"))
        }
    }

    #[test]
    fn all_bytes_precede_eof_or_error() {
        let prefix_length = PREFIX_LENGTH as usize;
        for size in [
            0,
            5,
            prefix_length,
            prefix_length + 1,
            prefix_length + CHUNK_SIZE,
            5 * prefix_length + 7,
        ] {
            let bytes: Vec<_> = (0..size).map(|index| (index % 251) as u8).collect();
            let create_reader = || Cursor::new(bytes.clone());
            let sources: [ByteStream; 2] = [
                Box::new(create_reader()),
                Box::new(create_reader().chain(FailingReader)),
            ];
            for (source, expected) in sources.into_iter().zip([Ok(size), Err("broken".into())]) {
                let mut actual = Vec::new();
                let result = ReadAhead::new(source).read_to_end(&mut actual);
                assert_eq!(result.map_err(|error| error.to_string()), expected);
                assert!(actual == bytes, "{size} bytes");
            }
        }
    }
}
