//! Decompresses the streams of a multi-stream bzip2 file in parallel.

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};

use bzip2::read::MultiBzDecoder;

use crate::io::byte_stream::ByteStream;
use crate::runtime::tasks;

/// The number of compressed bytes that one thread processes at a time.
const SEGMENT_SIZE: usize = 1 << 20;
/// After a stream longer than this, the file is decompressed sequentially.
const MAX_STREAM_LENGTH: usize = 8 << 20;
/// The maximum decompressed bytes buffered per segment; the remainder is decompressed on demand.
const MAX_BUFFERED_BYTES: u64 = 16 << 20;

/// Whether `bytes` starts with a stream header, then the magic bytes of a block or an empty stream.
pub fn starts_stream(bytes: &[u8]) -> bool {
    let [b'B', b'Z', b'h', b'1'..=b'9', remainder @ ..] = bytes else {
        return false;
    };
    remainder.starts_with(b"1AY&SY") || remainder.starts_with(b"\x17rE8P\x90")
}

/// A parallel equivalent of [`MultiBzDecoder`].
pub struct ParallelBzip2 {
    source: Option<ByteStream>,
    compressed: Vec<u8>,
    decoded_segments: VecDeque<ByteStream>,
    thread_count: usize,
}

/// A reader that returns its error, if any, on the first read.
struct DeferredError(Option<io::Error>);

impl Read for DeferredError {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

impl ParallelBzip2 {
    /// Decompresses `source` on up to `thread_count` threads.
    pub fn new(source: ByteStream, thread_count: usize) -> Self {
        Self {
            source: Some(source),
            compressed: Vec::new(),
            decoded_segments: VecDeque::new(),
            thread_count,
        }
    }

    fn decode_segments(&mut self, mut source: ByteStream) -> io::Result<()> {
        let read_length = (SEGMENT_SIZE * self.thread_count) as u64;
        let is_exhausted = source
            .by_ref()
            .take(read_length)
            .read_to_end(&mut self.compressed)?
            == 0;
        let mut starts: Vec<usize> = memchr::memmem::find_iter(&self.compressed, b"BZh")
            .filter(|&index| index > 0 && starts_stream(&self.compressed[index..]))
            .collect();
        if starts.is_empty() && (is_exhausted || self.compressed.len() > MAX_STREAM_LENGTH) {
            let remainder = Cursor::new(std::mem::take(&mut self.compressed)).chain(source);
            self.decoded_segments
                .push_back(Box::new(MultiBzDecoder::new(remainder)));
            return Ok(());
        }
        self.source = Some(source);
        let Some(&complete_length) = starts.last() else {
            return Ok(());
        };
        // One segment per thread, each ending at the stream start nearest to an even split.
        starts.insert(0, 0);
        let find_boundary = |segment: usize| {
            let even_split = complete_length * segment / self.thread_count;
            starts
                .iter()
                .copied()
                .min_by_key(|start| start.abs_diff(even_split))
                .unwrap_or(complete_length)
        };
        let segments = (0..self.thread_count)
            .map(|segment| &self.compressed[find_boundary(segment)..find_boundary(segment + 1)]);
        let decode_segment = |segment: &[u8]| -> crate::Result<ByteStream> {
            let (mut text, mut decoder) = (
                Vec::new(),
                MultiBzDecoder::new(Cursor::new(segment.to_vec())),
            );
            let deferred_error = DeferredError(
                decoder
                    .by_ref()
                    .take(MAX_BUFFERED_BYTES)
                    .read_to_end(&mut text)
                    .err(),
            );
            Ok(Box::new(
                Cursor::new(text).chain(deferred_error).chain(decoder),
            ))
        };
        let decoded = tasks::map_items(
            self.thread_count,
            segments.filter(|segment| !segment.is_empty()),
            decode_segment,
        );
        self.decoded_segments
            .extend(decoded.map_err(io::Error::other)?);
        self.compressed.drain(..complete_length);
        Ok(())
    }
}

impl Read for ParallelBzip2 {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(segment) = self.decoded_segments.front_mut() {
                match segment.read(buffer)? {
                    0 if !buffer.is_empty() => self.decoded_segments.pop_front(),
                    count => return Ok(count),
                };
            } else if let Some(source) = self.source.take() {
                self.decode_segments(source)?;
            } else {
                return Ok(0);
            }
        }
    }
}
