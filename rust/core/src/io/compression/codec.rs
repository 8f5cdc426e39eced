//! Compression codecs, detected from magic bytes for reading and from the suffix for writing.

use std::io::{self, BufReader, Write};
use std::path::Path;

use super::padded_gzip::PaddedGzipDecoder;
use super::parallel_bzip2::{self, ParallelBzip2};
use super::read_ahead::ReadAhead;
use crate::io::byte_stream::{ByteStream, peek_prefix};

/// A compression format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Codec {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Codec {
    /// The prefix length that [`Self::from_magic_bytes`] requires.
    pub const MAGIC_LENGTH: u64 = 10;

    /// Returns the codec of a file that starts with `prefix`.
    pub fn from_magic_bytes(prefix: &[u8]) -> Option<Self> {
        match prefix {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a skippable frame, which pzstd writes first.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            _ => parallel_bzip2::starts_stream(prefix).then_some(Self::Bzip2),
        }
    }

    /// Returns the codec that the suffix of `path` denotes.
    pub fn from_suffix(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gz" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            "bz2" => Some(Self::Bzip2),
            "xz" => Some(Self::Xz),
            _ => None,
        }
    }

    /// Decompresses every member of `bytes`.
    pub fn decompress_stream(
        self,
        bytes: ByteStream,
        thread_count: usize,
    ) -> io::Result<ByteStream> {
        let bytes = BufReader::with_capacity(1 << 17, bytes);
        let decoded: ByteStream = match self {
            Self::Gzip => Box::new(PaddedGzipDecoder::new(bytes)),
            Self::Bzip2 => Box::new(ParallelBzip2::new(Box::new(bytes), thread_count)),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(bytes)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(bytes)?;
                // Large corpora are often compressed with Zstandard's long mode and a window of
                // 2^31 bytes.
                decoder.window_log_max(if usize::BITS > 32 { 31 } else { 30 })?;
                Box::new(decoder)
            }
        };
        Ok(match thread_count {
            1 => decoded,
            _ => Box::new(ReadAhead::new(decoded)),
        })
    }

    /// Compresses `data` as one complete member, which can be appended to others.
    pub fn compress_member(self, data: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
                encoder.write_all(data).and_then(|()| encoder.finish())
            }
            Self::Bzip2 => {
                let mut encoder =
                    bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::best());
                encoder.write_all(data).and_then(|()| encoder.finish())
            }
            Self::Zstd => {
                let mut encoder = zstd::bulk::Compressor::new(0)?;
                encoder
                    .include_checksum(true)
                    .and_then(|()| encoder.compress(data))
            }
            // Higher presets only add a dictionary larger than a member.
            Self::Xz => liblzma::encode_all(data, 2),
        }
    }
}

/// Decompresses `bytes` if they start with the magic bytes of a codec, and returns whether they do.
pub fn decompress_detected(
    bytes: ByteStream,
    thread_count: usize,
) -> io::Result<(ByteStream, bool)> {
    let (prefix, bytes) = peek_prefix(bytes, Codec::MAGIC_LENGTH)?;
    Ok(match Codec::from_magic_bytes(&prefix) {
        Some(codec) => (codec.decompress_stream(bytes, thread_count)?, true),
        None => (bytes, false),
    })
}
