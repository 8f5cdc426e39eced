//! Splits one input into blocks that end at record boundaries.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::Arc;

use super::block::{Block, BlockPosition, Layout};
use super::buffer::{Buffer, count_lines};
use super::open::{OpenedInput, PREFIX_LENGTH};
use super::shard_context::ShardContext;
use super::sniff::check_prefix;
use crate::error::Message;
use crate::io::byte_stream::ByteStream;
use crate::io::formats::csv::Columns;
use crate::io::formats::json_sequence::JsonSyntax;
use crate::io::formats::lines::{self, LineJoiner, detect_line_ending};
use crate::io::formats::metadata::{reject_plain_text_fields, validate_page_fields};
use crate::io::formats::wiki::{self, Site, extracted};
use crate::io::input::{Format, Input, MAX_RECORD_BYTES, MAX_RUN_BYTES, ReaderConfig};
use crate::text::records::RECORD_CONTEXT;
use crate::{Error, Result};

/// Decoded bytes, up to their end or their first failure.
struct DecodedSource {
    bytes: ByteStream,
    line_joiner: Option<LineJoiner>,
    is_exhausted: bool,
    failure: Option<io::Error>,
}

impl DecodedSource {
    fn fill_buffer(&mut self, buffer: &mut Buffer, target_length: usize) {
        while buffer.len < target_length && !self.is_exhausted {
            if buffer.len == buffer.bytes.len() {
                buffer
                    .bytes
                    .resize(target_length.min(buffer.len * 2 + (1 << 14)), 0);
            }
            let end = target_length.min(buffer.bytes.len());
            let free_space = &mut buffer.bytes[buffer.len..end];
            match self.bytes.read(free_space) {
                Ok(count) => {
                    buffer.len += self
                        .line_joiner
                        .as_mut()
                        .map_or(count, |joiner| joiner.join_lines(&mut free_space[..count]));
                    self.is_exhausted = count == 0;
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => (self.is_exhausted, self.failure) = (true, Some(error)),
            }
        }
    }
}

/// The end of a block.
#[derive(Default)]
struct BlockBoundary {
    end: usize,
    /// For a boundary inside a line, the range that both blocks contain.
    context: Option<Range<usize>>,
    row_count: u64,
    ends_document: bool,
}

/// Reads one input as blocks.
pub struct BlockReader {
    source: DecodedSource,
    layout: Arc<Layout>,
    /// The bytes after the previous block, preceded by its last `leading_context` owned bytes.
    carryover: Vec<u8>,
    leading_context: usize,
    /// The number of bytes at the end of the source that are only context.
    trailing_context: usize,
    position: BlockPosition,
}

impl BlockReader {
    /// Checks the start of the input, and reads its header if it has one.
    pub fn new(mut input: Input, opened: OpenedInput, config: &ReaderConfig) -> Result<Self> {
        let ShardContext { before, after } = opened.context;
        let trailing_context = after.len();
        let mut source = DecodedSource {
            bytes: Box::new(opened.bytes.chain(io::Cursor::new(after))),
            line_joiner: None,
            is_exhausted: false,
            failure: None,
        };
        let mut prefix = Buffer::default();
        let offset = opened.offset;
        if offset == 0 || input.format.is_plain() {
            source.fill_buffer(&mut prefix, PREFIX_LENGTH);
        }
        if offset == 0 {
            if matches!(input.format, Format::Unspecified | Format::Wiki)
                && extracted::starts_document(prefix.as_slice())
            {
                input.format = Format::WikiExtractor;
            }
            check_prefix(&input, config, prefix.as_slice())?;
        }
        if config.is_wrapped && input.format.is_plain() {
            prefix.len = source
                .line_joiner
                .insert(LineJoiner::default())
                .join_lines(&mut prefix.bytes[..prefix.len]);
        }
        let mut layout = Layout {
            has_bom: opened.has_bom,
            uses_crlf: detect_line_ending(prefix.as_slice()) == b"\r\n",
            start: offset,
            has_ascii_prefix: offset == 0 && prefix.as_slice().is_ascii(),
            ..Layout::default()
        };
        let header = match input.format {
            _ if prefix.as_slice().trim_ascii().is_empty() => 0,
            Format::Csv | Format::Tsv => {
                let mut columns = Columns::from_prefix(prefix.as_slice(), &input, &config.fields)?;
                columns.select_metadata(&input, &config.metadata_fields)?;
                layout.columns.insert(columns).header.len()
            }
            Format::Wiki => {
                validate_page_fields(&input, &config.metadata_fields)?;
                layout.site = Some(
                    Site::from_prefix(prefix.as_slice(), &input)?
                        .with_templates(&config.wiki_templates),
                );
                0
            }
            Format::JsonLines => {
                layout.json_syntax = JsonSyntax::from_prefix(prefix.as_slice());
                0
            }
            Format::WikiExtractor => {
                validate_page_fields(&input, &config.metadata_fields)?;
                0
            }
            _ => {
                reject_plain_text_fields(&input, &config.metadata_fields)?;
                0
            }
        };
        layout.input = input;
        let (header, carryover) = prefix.as_slice().split_at(header);
        let position = BlockPosition {
            offset: offset - before.len() as u64,
            line: count_lines(header),
            row: 0,
            line_start: offset,
            document_start: offset,
            is_first: true,
        };
        Ok(Self {
            source,
            layout: Arc::new(layout),
            carryover: [&before, carryover].concat(),
            leading_context: before.len(),
            trailing_context,
            position,
        })
    }

    /// Fills `block` with about `size` bytes. Must not be called after a block with `is_last` set.
    pub fn read_block(
        &mut self,
        block: &mut Block,
        size: usize,
        config: &ReaderConfig,
    ) -> Result<()> {
        block.data.set_bytes(&self.carryover);
        let mut target_length = self.leading_context + size.max(1);
        let has_context = config.with_context && self.layout.input.format.is_plain();
        let margin = if has_context { RECORD_CONTEXT } else { 0 };
        let boundary = loop {
            self.source
                .fill_buffer(&mut block.data, target_length + margin + 1);
            let data = block.data.as_slice();
            let owned_end =
                (data.len().saturating_sub(self.trailing_context)).max(self.leading_context);
            block.is_last = owned_end <= target_length;
            if block.is_last {
                break self.find_final_boundary(
                    &data[..owned_end],
                    config,
                    &mut block.read_error,
                )?;
            }
            if let Some(boundary) = self.find_boundary(&data[..target_length], config) {
                break boundary;
            }
            target_length = self.grow_target_length(target_length, config)?;
        };
        let data = block.data.as_slice();
        let ends_line = boundary.context.is_none();
        let overlap = match boundary.context {
            Some(context) if !has_context => context,
            _ => boundary.end.saturating_sub(margin)..data.len().min(boundary.end + margin),
        };
        block.layout = self.layout.clone();
        block.position = self.position;
        block.owned_range = self.leading_context..boundary.end;
        let (owned_text, end_offset) = (
            &data[block.owned_range.clone()],
            self.position.offset + boundary.end as u64,
        );

        self.position.line += count_lines(owned_text);
        self.position.row += boundary.row_count;
        self.position.is_first = false;
        if ends_line {
            self.position.line_start = end_offset;
        }
        if boundary.ends_document {
            self.position.document_start = end_offset;
        }
        self.position.offset += overlap.start as u64;
        self.leading_context = boundary.end - overlap.start;
        self.carryover.clear();
        self.carryover.extend_from_slice(&data[overlap.start..]);
        block.data.truncate(overlap.end);
        Ok(())
    }

    fn find_boundary(&self, data: &[u8], config: &ReaderConfig) -> Option<BlockBoundary> {
        let unread = &data[self.leading_context..];
        let create_boundary = |end: usize| BlockBoundary {
            end: self.leading_context + end,
            ..BlockBoundary::default()
        };
        if let Some(columns) = &self.layout.columns {
            let (end, row_count) = columns.measure_complete_rows(unread);
            return (end > 0).then(|| BlockBoundary {
                row_count,
                ..create_boundary(end)
            });
        }
        if self.layout.json_syntax != JsonSyntax::Lines {
            return self
                .layout
                .json_syntax
                .find_block_end(unread, self.position.is_first)
                .map(create_boundary);
        }
        match self.layout.input.format {
            Format::Wiki => return wiki::find_last_page_end(unread).map(create_boundary),
            Format::WikiExtractor => {
                return extracted::find_last_document_end(unread).map(create_boundary);
            }
            format if !format.is_plain() => {
                return lines::find_last_line_end(unread).map(create_boundary);
            }
            _ => {}
        }
        if config.track_documents {
            let boundary = lines::find_last_blank_line_end(unread).map(|end| BlockBoundary {
                ends_document: true,
                ..create_boundary(end)
            });
            if boundary.is_some() || config.read_whole_records {
                return boundary;
            }
        }
        lines::find_last_line_end(unread)
            .map(create_boundary)
            .or_else(|| {
                let (end, context) = (!config.read_whole_records)
                    .then(|| lines::find_boundary_in_line(data, self.leading_context))??;
                Some(BlockBoundary {
                    end,
                    context: Some(context),
                    ..BlockBoundary::default()
                })
            })
    }

    /// Returns the end of the data or, after a read error, of the last complete record.
    fn find_final_boundary(
        &mut self,
        data: &[u8],
        config: &ReaderConfig,
        read_error: &mut Option<Message>,
    ) -> Result<BlockBoundary> {
        let is_truncated = self.layout.site.is_some() && !wiki::is_complete_dump(data);
        let reason = match self.source.failure.take() {
            Some(source) if is_system_error(&source) => {
                return Err(Error::Io {
                    path: self.layout.input.get_name(),
                    source,
                });
            }
            Some(error) => describe_corruption(&error),
            None if is_truncated => "the dump ends before </mediawiki>; download it again".into(),
            None => {
                return Ok(BlockBoundary {
                    end: data.len(),
                    ..BlockBoundary::default()
                });
            }
        };
        let line = self.position.line + count_lines(&data[self.leading_context..]);
        *read_error = Some(self.layout.add_location(line, reason));
        Ok(self.find_boundary(data, config).unwrap_or(BlockBoundary {
            end: self.leading_context,
            ..BlockBoundary::default()
        }))
    }

    fn grow_target_length(&self, target_length: usize, config: &ReaderConfig) -> Result<usize> {
        let (max_length, subject) =
            match self.layout.input.format.is_plain() && !config.read_whole_records {
                true => (MAX_RUN_BYTES, "a run of text with almost no whitespace"),
                false => (MAX_RECORD_BYTES, "a record"),
            };
        if target_length >= max_length {
            let template = "{subject} exceeds the limit of {limit} MiB; check {0}";
            let reason = Message::new(template, &["input_format"])
                .with_value("subject", subject)
                .with_value("limit", max_length >> 20);
            return Err(self
                .layout
                .add_location(self.position.line, reason)
                .into_input_error());
        }
        Ok((target_length + target_length / 2 + 1).min(max_length))
    }
}

/// Whether `error` comes from the operating system rather than from a decompressor.
pub fn is_system_error(error: &io::Error) -> bool {
    error.raw_os_error().is_some() || error.kind() == ErrorKind::ResourceBusy
}

/// Returns the message for a decompressor's error.
pub fn describe_corruption(error: &io::Error) -> String {
    format!("the archive is truncated or corrupt ({error}); download it again")
}
