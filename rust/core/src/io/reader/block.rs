//! Blocks of an input, and extraction of each record's text.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use super::batch::BatchRows;
use super::buffer::{Buffer, count_lines};
use super::extracted_records::visit_extracted_documents;
use super::json_records::visit_json_records;
use crate::Result;
use crate::error::Message;
use crate::io::formats::csv::{Columns, Row};
use crate::io::formats::fields::Fields;
use crate::io::formats::json_fields::FieldReader;
use crate::io::formats::json_sequence::JsonSyntax;
use crate::io::formats::lines::LineJoiner;
use crate::io::formats::metadata::{Metadata, NO_METADATA};
use crate::io::formats::wiki::{self, Site};
use crate::io::input::{Format, Input, ReaderConfig, UTF8_BOM};
use crate::text::chunk::TextChunk;

/// The properties common to all blocks of one input.
#[derive(Debug, Default)]
pub struct Layout {
    /// The input.
    pub input: Input,
    /// Whether the input starts with a UTF-8 byte order mark.
    pub has_bom: bool,
    /// Whether the first line of plain text ends in CRLF.
    pub uses_crlf: bool,
    /// The offset at which reading began: 0 except in a shard.
    pub start: u64,
    /// A table's header.
    pub columns: Option<Columns>,
    /// A dump's namespaces.
    pub site: Option<Site>,
    /// How the records of JSON are delimited.
    pub json_syntax: JsonSyntax,
    /// The rows of a batch.
    pub batch_rows: BatchRows,
    /// Whether the prefix that was checked for its encoding contains only ASCII.
    pub has_ascii_prefix: bool,
}

impl Layout {
    /// Prefixes `reason` with the input's name and the number of the line after `lines_read` lines.
    pub fn add_location(&self, lines_read: u64, reason: impl Into<Message>) -> Message {
        let file = self
            .input
            .path
            .as_ref()
            .filter(|_| self.start > 0)
            .and_then(|path| File::open(path).ok());
        // Count the lines before a shard only on error. A byte order mark shifts `start` before the
        // last line break.
        let preceding_lines = file.map_or(0, |file| {
            let lines = BufReader::new(file.take(self.start)).split(b'\n');
            lines.map_while(|line| line.ok()).count() as u64
        });
        let (name, line) = (self.input.get_name(), preceding_lines + lines_read + 1);
        reason.into().with_prefix(&format!("{name}, line {line}: "))
    }

    /// Returns the input's byte order mark, or an empty slice.
    pub fn get_bom(&self) -> &'static [u8] {
        if self.has_bom { UTF8_BOM } else { b"" }
    }
}

/// The position of a block in its input. The offsets are those of [`TextChunk`].
#[derive(Debug, Clone, Copy, Default)]
#[allow(missing_docs)]
pub struct BlockPosition {
    pub offset: u64,
    pub line: u64,
    pub row: u64,
    pub line_start: u64,
    pub document_start: u64,
    pub is_first: bool,
}

/// Statistics of the input read so far.
#[derive(Debug, Clone, Default)]
pub struct ReadStatistics {
    /// Bytes of decoded input.
    pub byte_count: u64,
    /// Valid records; plain text counts one per block.
    pub record_count: u64,
    /// Bytes that are not UTF-8.
    pub invalid_byte_count: u64,
    /// Malformed records that were skipped.
    pub skipped_count: u64,
    /// The error message of the first skipped record.
    pub first_error: Option<Message>,
    /// Whether each text field occurred in a record. Only JSON records can lack a field.
    pub has_field: Vec<bool>,
}

impl ReadStatistics {
    /// Adds the statistics of later blocks.
    pub fn add_statistics(&mut self, other: Self) {
        self.byte_count += other.byte_count;
        self.record_count += other.record_count;
        self.invalid_byte_count += other.invalid_byte_count;
        self.skipped_count += other.skipped_count;
        self.first_error = self.first_error.take().or(other.first_error);
        self.add_fields(other.has_field);
    }

    fn add_fields(&mut self, has_field: Vec<bool>) {
        self.has_field
            .resize(self.has_field.len().max(has_field.len()), false);
        for (total, is_present) in self.has_field.iter_mut().zip(has_field) {
            *total |= is_present;
        }
    }

    /// Fails on a malformed record or, if `config` skips such records, counts it.
    pub fn report_malformed(
        &mut self,
        config: &ReaderConfig,
        create_message: impl FnOnce() -> Message,
    ) -> Result<()> {
        if !config.skip_malformed {
            let message = create_message().with_suffix(" (set {} to skip it)", "skip_bad");
            return Err(message.into_input_error());
        }
        self.skipped_count += 1;
        self.first_error.get_or_insert_with(create_message);
        Ok(())
    }
}

/// The encoded record around a text, for writing the text back.
#[derive(Debug, Clone)]
pub enum RecordEnvelope<'a> {
    /// Plain text, with the line ending of its input.
    Plain(&'static [u8]),
    /// Bytes between records, with no text.
    Blank(&'a [u8]),
    /// A JSON record, and the range of each requested field's value.
    Json(&'a [u8], &'a [Range<usize>]),
    /// A table's row, and the range of each requested cell.
    Row(&'a [u8], &'a [Range<usize>], &'a Columns),
    /// A document of WikiExtractor with its tags, and the range of its text.
    Tagged(&'a [u8], &'a [Range<usize>]),
    /// An article, cleaned.
    Page,
    /// One text of a batch.
    Item,
}

/// A range of an input: complete records, complete lines, or a segment of a long line with context.
#[derive(Debug, Default)]
pub struct Block {
    /// The input and its layout.
    pub layout: Arc<Layout>,
    /// The start position.
    pub position: BlockPosition,
    /// Whether this is the input's last block.
    pub is_last: bool,
    pub(super) data: Buffer,
    pub(super) owned_range: Range<usize>,
    /// In a batch, the end offset of each text.
    pub(super) text_ends: Vec<usize>,
    /// The error that ended the input after this block.
    pub(super) read_error: Option<Message>,
}

/// Buffers that a worker reuses from record to record.
#[derive(Debug, Default)]
pub struct RecordBuffers {
    fields: Fields,
    json_reader: FieldReader,
    joined_fields: Fields,
    cleaner: wiki::Cleaner,
}

/// A block with the state that a worker needs to parse it.
pub struct Records<'a> {
    /// The block.
    pub block: &'a Block,
    /// The stream's settings.
    pub config: &'a ReaderConfig,
    pub(super) buffers: &'a mut RecordBuffers,
    pub(super) statistics: &'a mut ReadStatistics,
}

/// Receives the concatenated texts of a record, the range of each, and its metadata, ID and envelope.
pub(super) trait RecordVisitor:
    FnMut(&[u8], &[Range<usize>], &Metadata, u64, RecordEnvelope) -> Result<()>
{
}
impl<F: FnMut(&[u8], &[Range<usize>], &Metadata, u64, RecordEnvelope) -> Result<()>> RecordVisitor
    for F
{
}

pub(super) const NO_TEXT: &[Range<usize>] = std::slice::from_ref(&(0..0));

impl Records<'_> {
    /// Calls `visit` with the text of each field of each record. The fields of one record have
    /// equal `source_index` and `record_id`.
    pub fn for_each(
        self,
        mut visit: impl FnMut(&TextChunk, RecordEnvelope) -> Result<()>,
    ) -> Result<()> {
        self.for_each_record(|chunks, envelope| {
            chunks
                .iter()
                .try_for_each(|chunk| visit(chunk, envelope.clone()))
        })
    }

    /// Calls `visit` with the texts of each record, in the order of `ReaderConfig::fields`.
    pub fn for_each_record(
        self,
        mut visit: impl FnMut(&[TextChunk], RecordEnvelope) -> Result<()>,
    ) -> Result<()> {
        self.for_each_with_metadata(|chunks, _, envelope| visit(chunks, envelope))
    }

    /// Like `for_each_record`, with the values of `ReaderConfig::metadata_fields`.
    pub fn for_each_with_metadata(
        self,
        mut visit: impl FnMut(&[TextChunk], &Metadata, RecordEnvelope) -> Result<()>,
    ) -> Result<()> {
        let Self {
            block,
            config,
            buffers,
            statistics,
        } = self;
        let RecordBuffers {
            fields,
            json_reader,
            joined_fields,
            cleaner,
        } = buffers;
        let (layout, position, data) = (&*block.layout, block.position, block.data.as_slice());
        let source = layout.input.index;
        statistics.byte_count += block.owned_range.len() as u64;

        let mut record_count = 0;
        let mut visit_record = |bytes: &[u8],
                                ranges: &[Range<usize>],
                                metadata: &Metadata,
                                record_id: u64,
                                envelope: RecordEnvelope| {
            record_count += u64::from(!matches!(envelope, RecordEnvelope::Blank(_)));
            let (bytes, ranges) = match config.is_wrapped {
                true => join_lines(bytes, ranges, joined_fields),
                false => (bytes, ranges),
            };
            // Offsets continue across fields, as if each field started a new line.
            let mut offset = 0;
            let mut create_chunk = |range: &Range<usize>| {
                let start = offset;
                offset += range.len() as u64 + 1;
                TextChunk {
                    offset: start,
                    line_start: start,
                    ..TextChunk::from_document(&bytes[range.clone()], source, record_id)
                }
            };
            match ranges {
                [range] => visit(&[create_chunk(range)], metadata, envelope),
                _ => visit(
                    &ranges.iter().map(create_chunk).collect::<Vec<_>>(),
                    metadata,
                    envelope,
                ),
            }
        };
        let mut report_malformed = |index: usize, reason: Message| {
            statistics.report_malformed(config, || block.add_location(index, reason))
        };

        if !block.text_ends.is_empty() {
            let (mut text_ends, mut text_start, mut row) =
                (block.text_ends.iter(), 0, position.row);
            while text_ends.len() > 0 {
                fields.clear();
                let text_count = layout.batch_rows.read_row(row, &mut fields.metadata);
                let ranges = (text_ends.by_ref().take(text_count))
                    .map(|&end| std::mem::replace(&mut text_start, end)..end);
                fields.text_ranges.extend(ranges);
                visit_record(
                    data,
                    &fields.text_ranges,
                    &fields.metadata,
                    row,
                    RecordEnvelope::Item,
                )?;
                row += 1;
            }
        } else if let Some(columns) = &layout.columns {
            let (mut row, mut record_id) = (Row::default(), position.row);
            while columns
                .parse_row(data, row.span.end, true, &mut row)
                .is_some()
            {
                let raw = &data[row.span.clone()];
                match columns.read_fields(raw, &row, fields) {
                    Ok(true) => {
                        let envelope = RecordEnvelope::Row(raw, &fields.value_ranges, columns);
                        visit_record(
                            &fields.bytes,
                            &fields.text_ranges,
                            &fields.metadata,
                            record_id,
                            envelope,
                        )?;
                    }
                    Ok(false) => visit_record(
                        b"",
                        NO_TEXT,
                        &NO_METADATA,
                        record_id,
                        RecordEnvelope::Blank(raw),
                    )?,
                    Err(reason) => report_malformed(row.span.start, reason)?,
                }
                record_id += 1;
            }
        } else if let Some(site) = &layout.site {
            for page in wiki::find_pages(data) {
                match cleaner.extract_article(&data[page.clone()], site) {
                    Ok("") => {}
                    Ok(article) => {
                        fields
                            .metadata
                            .read_page(&data[page.clone()], &config.metadata_fields);
                        visit_record(
                            article.as_bytes(),
                            std::slice::from_ref(&(0..article.len())),
                            &fields.metadata,
                            position.offset + page.start as u64,
                            RecordEnvelope::Page,
                        )?
                    }
                    Err(reason) => report_malformed(page.start, reason.into())?,
                }
            }
        } else if layout.input.format == Format::WikiExtractor {
            visit_extracted_documents(
                block,
                config,
                &mut fields.metadata,
                visit_record,
                report_malformed,
            )?;
        } else if layout.input.format == Format::JsonLines {
            visit_json_records(
                block,
                config,
                json_reader,
                fields,
                visit_record,
                report_malformed,
            )?;
        } else {
            let chunk = TextChunk {
                text: data,
                owned_range: block.owned_range.clone(),
                source_index: source,
                record_id: 0,
                offset: position.offset,
                line_start: position.line_start,
                document_start: Some(position.document_start),
            };
            record_count = u64::from(!block.owned_range.is_empty());
            visit(
                &[chunk],
                &NO_METADATA,
                RecordEnvelope::Plain(if layout.uses_crlf { b"\r\n" } else { b"\n" }),
            )?;
        }
        statistics.record_count += record_count;
        statistics.add_fields(match layout.input.format {
            Format::JsonLines => std::mem::take(&mut json_reader.has_field),
            _ => vec![record_count > 0; config.fields.len()],
        });
        match &block.read_error {
            Some(message) => statistics.report_malformed(config, || message.clone()),
            None => Ok(()),
        }
    }
}

impl Block {
    /// Prefixes `reason` with the input's name and the line of the byte at `index`.
    pub(super) fn add_location(&self, index: usize, reason: impl Into<Message>) -> Message {
        let line = self.position.line + count_lines(&self.data.as_slice()[..index]);
        self.layout.add_location(line, reason)
    }
}

/// Copies each text into `joined_fields`, with the lines of each paragraph joined.
fn join_lines<'a>(
    bytes: &[u8],
    ranges: &[Range<usize>],
    joined_fields: &'a mut Fields,
) -> (&'a [u8], &'a [Range<usize>]) {
    joined_fields.clear();
    for range in ranges {
        let start = joined_fields.bytes.len();
        joined_fields.bytes.extend_from_slice(&bytes[range.clone()]);
        let length = LineJoiner::default().join_lines(&mut joined_fields.bytes[start..]);
        joined_fields.text_ranges.push(start..start + length);
    }
    (&joined_fields.bytes, &joined_fields.text_ranges)
}
