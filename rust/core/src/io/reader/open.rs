//! Opens an input and decodes its bytes.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::shard_context::ShardContext;
use crate::io::byte_stream::{ByteStream, peek_prefix};
use crate::io::compression::codec::{Codec, decompress_detected};
use crate::io::formats::json_sequence::{DETECTION_LENGTH, JsonSyntax};
use crate::io::formats::lines;
use crate::io::formats::wiki::extracted::starts_document;
use crate::io::input::{Format, Input, ReaderConfig, UTF8_BOM};

/// The length of the prefix that is checked for the format and encoding.
pub const PREFIX_LENGTH: usize = 1 << 20;

/// An input that is open and decoded.
pub struct OpenedInput {
    /// Its text as UTF-8, without a byte order mark.
    pub bytes: ByteStream,
    /// Whether reading starts at offset 0 and the input has a UTF-8 byte order mark.
    pub has_bom: bool,
    /// The offset of `bytes` in the decoded input: 0 except in a shard.
    pub offset: u64,
    /// The text adjacent to a shard.
    pub context: ShardContext,
}

/// Counts the bytes read, and fails if a file ends before the size that it had when opened.
struct CountingReader<R> {
    inner: R,
    remaining_bytes: u64,
    byte_counter: Arc<AtomicU64>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        if count == 0 && self.remaining_bytes > 0 && !buffer.is_empty() {
            let reason =
                "the file was truncated while it was being read; rerun when it is complete";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, reason));
        }
        self.remaining_bytes = self.remaining_bytes.saturating_sub(count as u64);
        self.byte_counter.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

/// Opens `input`. Returns `None` if this shard contains none of it.
pub fn open_input(
    input: &Input,
    config: &ReaderConfig,
    byte_counter: Arc<AtomicU64>,
) -> io::Result<Option<OpenedInput>> {
    let (Some(path), None) = (&input.path, &input.virtual_file) else {
        let inner: ByteStream = match &input.virtual_file {
            Some(file) => file.open_stream()?,
            None => Box::new(io::stdin()),
        };
        return decode_stream(
            Box::new(CountingReader {
                inner,
                remaining_bytes: 0,
                byte_counter,
            }),
            config,
        )
        .map(Some);
    };
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    let size = if metadata.is_file() {
        metadata.len()
    } else {
        0
    };
    let mut byte_range = 0..size;
    if let Some(range) = &input.range {
        let mut prefix = Vec::new();
        file.by_ref()
            .take((UTF8_BOM.len() + DETECTION_LENGTH) as u64)
            .read_to_end(&mut prefix)?;
        let (encoding, bom_length) =
            Encoding::for_bom(&prefix).unwrap_or((config.encoding.unwrap_or(UTF_8), 0));
        let is_line_based = input.format == Format::Text
            || input.format == Format::Unspecified && !starts_document(&prefix[bom_length..])
            || input.format == Format::JsonLines
                && JsonSyntax::from_prefix(&prefix[bom_length..]) == JsonSyntax::Lines;
        let mut context = ShardContext::default();
        if is_line_based && encoding == UTF_8 && Codec::from_magic_bytes(&prefix).is_none() {
            let by_document =
                input.format.is_plain() && (config.track_documents || config.is_wrapped);
            byte_range = find_boundary(&file, range.start, by_document)?
                ..find_boundary(&file, range.end, by_document)?;
            if config.with_context && input.format.is_plain() && !config.is_wrapped {
                context = ShardContext::from_file(&file, &byte_range, bom_length as u64)?;
            }
        } else if !range.contains(&(size / 2)) {
            return Ok(None);
        }
        file.seek(SeekFrom::Start(byte_range.start))?;
        let remaining_bytes = byte_range.end - byte_range.start;
        let bytes = Box::new(CountingReader {
            inner: file.take(remaining_bytes),
            remaining_bytes,
            byte_counter,
        });
        return match byte_range.start {
            _ if remaining_bytes == 0 => Ok(None),
            0 => decode_stream(bytes, config).map(|opened| Some(OpenedInput { context, ..opened })),
            start => Ok(Some(OpenedInput {
                bytes,
                has_bom: false,
                offset: start - bom_length as u64,
                context,
            })),
        };
    }
    decode_stream(
        Box::new(CountingReader {
            inner: file,
            remaining_bytes: byte_range.end,
            byte_counter,
        }),
        config,
    )
    .map(Some)
}

/// Returns the first start of a line, or of a document, at or after `offset`.
fn find_boundary(mut file: &File, offset: u64, by_document: bool) -> io::Result<u64> {
    let Some(previous_offset) = offset.checked_sub(1) else {
        return Ok(0);
    };
    file.seek(SeekFrom::Start(previous_offset))?;
    Ok(previous_offset + lines::skip_to_boundary(&mut BufReader::new(file), by_document)?)
}

fn decode_stream(bytes: ByteStream, config: &ReaderConfig) -> io::Result<OpenedInput> {
    let (bytes, _) = decompress_detected(bytes, config.thread_count)?;
    let (prefix, mut bytes) = peek_prefix(bytes, UTF8_BOM.len() as u64)?;
    let has_bom = prefix.starts_with(UTF8_BOM);
    let encoding = Encoding::for_bom(&prefix)
        .map(|detected| detected.0)
        .or(config.encoding);
    if has_bom {
        bytes.read_exact(&mut [0; UTF8_BOM.len()])?;
    } else if encoding.is_some_and(|encoding| encoding != UTF_8) {
        bytes = Box::new(
            DecodeReaderBytesBuilder::new()
                .encoding(encoding)
                .build(bytes),
        );
    }
    Ok(OpenedInput {
        bytes,
        has_bom,
        offset: 0,
        context: ShardContext::default(),
    })
}
