//! The streaming engine of all jobs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::batch::Batch;
use super::block::{Block, ReadStatistics, RecordBuffers, RecordEnvelope, Records};
use super::block_reader::{BlockReader, describe_corruption, is_system_error};
use super::open::open_input;
use super::utf8::{Utf8Monitor, Utf8Scan};
use crate::io::formats::json_sequence::JsonSyntax;
use crate::io::formats::lines::find_last_blank_line_end;
use crate::io::formats::metadata::Metadata;
use crate::io::input::{Input, ReaderConfig};
use crate::runtime::parallel;
use crate::text::chunk::TextChunk;
use crate::{Error, ProgressHandle, Result};

/// The blocks of a list of inputs, or of a batch, in order.
#[derive(Default)]
struct BlockSource {
    inputs: VecDeque<Input>,
    block_reader: Option<BlockReader>,
    batch: Option<Batch>,
    /// The bytes returned so far, for comparison with the byte limit.
    consumed_bytes: u64,
    /// The bytes read from disk since progress was last reported.
    byte_counter: Arc<AtomicU64>,
}

impl BlockSource {
    fn read_block(&mut self, block: &mut Block, config: &ReaderConfig) -> Result<bool> {
        let remaining_bytes = config
            .byte_limit
            .map_or(u64::MAX, |limit| limit.saturating_sub(self.consumed_bytes));
        let size = remaining_bytes.min(config.block_size as u64) as usize;
        block.text_ends.clear();
        block.read_error = None;
        if remaining_bytes == 0 {
            return Ok(false);
        }
        if let Some(batch) = &mut self.batch {
            if !batch.read_block(block, size) {
                return Ok(false);
            }
        } else if !self.read_file_block(block, size, config)? {
            return Ok(false);
        }
        self.consumed_bytes += block.owned_range.len() as u64;
        if size as u64 == remaining_bytes && !block.is_last && self.batch.is_none() {
            // The limit is inside the next record, so this block is the last.
            self.consumed_bytes = self.consumed_bytes.max(config.byte_limit.unwrap_or(0));
            block.data.truncate(block.owned_range.end);
        }
        Ok(true)
    }

    fn read_file_block(
        &mut self,
        block: &mut Block,
        size: usize,
        config: &ReaderConfig,
    ) -> Result<bool> {
        loop {
            if let Some(block_reader) = &mut self.block_reader {
                block_reader.read_block(block, size, config)?;
                self.block_reader.take_if(|_| block.is_last);
                return Ok(true);
            }
            let Some(input) = self.inputs.pop_front() else {
                return Ok(false);
            };
            match open_input(&input, config, self.byte_counter.clone()) {
                Ok(None) => {}
                Ok(Some(opened_input)) => {
                    self.block_reader = Some(BlockReader::new(input, opened_input, config)?)
                }
                Err(source) if is_system_error(&source) => {
                    return Err(Error::Io {
                        path: input.get_name(),
                        source,
                    });
                }
                Err(error) => {
                    *block = Block::default();
                    block.read_error = Some(
                        format!(
                            "{}, line 1: {}",
                            input.get_name(),
                            describe_corruption(&error)
                        )
                        .into(),
                    );
                    return Ok(true);
                }
            }
        }
    }
}

/// The start of a stream.
#[derive(Debug, Default)]
pub struct InputPrefix {
    /// The texts of its records, each followed by a line break.
    pub text: Vec<u8>,
    /// A table's column names.
    pub columns: Vec<String>,
    /// The delimiter of a table's cells or of a JSON array's elements; otherwise 0.
    pub delimiter: u8,
    /// Whether plain text has a blank line between two lines of text, or tags delimit documents.
    pub has_blank_line: bool,
    /// The number of records in `text`; plain text counts one per block.
    pub record_count: u64,
}

/// A reader of inputs. A job can run on it several times, resuming where the previous run stopped.
pub struct Stream {
    /// The settings. They may change until the first block is read.
    pub config: ReaderConfig,
    /// The statistics of the input read so far.
    pub statistics: ReadStatistics,
    blocks: BlockSource,
    /// Blocks that were peeked but not processed.
    peeked_blocks: VecDeque<Block>,
    utf8_monitor: Utf8Monitor,
}

impl Stream {
    /// Creates a stream over files.
    pub fn new(inputs: Vec<Input>, config: ReaderConfig) -> Self {
        let blocks = BlockSource {
            inputs: inputs.into(),
            ..BlockSource::default()
        };
        Self {
            config,
            statistics: ReadStatistics::default(),
            blocks,
            peeked_blocks: VecDeque::new(),
            utf8_monitor: Utf8Monitor::default(),
        }
    }

    /// Creates a stream over texts in memory.
    pub fn from_batch(batch: Batch, config: ReaderConfig) -> Self {
        let mut stream = Self::new(Vec::new(), config);
        stream.blocks.batch = Some(batch);
        stream
    }

    /// Returns the number of bytes counted against the byte limit.
    pub fn get_consumed_bytes(&self) -> u64 {
        self.blocks.consumed_bytes
    }

    /// Calls `visit` with the pending block at `index`, without consuming it. All earlier indices
    /// must have been visited. Returns the block's statistics, or `None` after the last block.
    pub fn peek_block(
        &mut self,
        index: usize,
        visit: impl FnOnce(Records) -> Result<()>,
    ) -> Result<Option<ReadStatistics>> {
        if index >= self.peeked_blocks.len() {
            let mut block = Block::default();
            if index > self.peeked_blocks.len()
                || !self.blocks.read_block(&mut block, &self.config)?
            {
                return Ok(None);
            }
            self.peeked_blocks.push_back(block);
        }
        let mut statistics = ReadStatistics::default();
        visit(Records {
            block: &self.peeked_blocks[index],
            config: &self.config,
            buffers: &mut RecordBuffers::default(),
            statistics: &mut statistics,
        })?;
        Ok(Some(statistics))
    }

    /// Returns at least the first `size` bytes of text, without consuming them.
    pub fn read_prefix(&mut self, size: usize, progress: &ProgressHandle) -> Result<InputPrefix> {
        let (mut prefix, mut totals) = (InputPrefix::default(), ReadStatistics::default());
        for index in 0.. {
            progress.check_cancellation()?;
            // Limit the block count too, or a file of empty records would be read completely.
            if prefix.text.len() >= size || index > 64 + size / self.config.block_size {
                break;
            }
            let statistics = self.peek_block(index, |records| {
                let block = records.block;
                if let Some(columns) = &block.layout.columns {
                    prefix.columns.clone_from(&columns.names);
                    prefix.delimiter = columns.delimiter;
                } else if block.layout.json_syntax == JsonSyntax::Array {
                    prefix.delimiter = b',';
                }
                records.for_each(|chunk, envelope| {
                    prefix.has_blank_line |= matches!(envelope, RecordEnvelope::Tagged(..));
                    prefix.text.extend_from_slice(chunk.get_owned_text());
                    if !matches!(envelope, RecordEnvelope::Plain(_))
                        || block.is_last && !prefix.text.ends_with(b"\n")
                    {
                        prefix.text.push(b'\n');
                    }
                    Ok(())
                })
            })?;
            let Some(statistics) = statistics else { break };
            totals.add_statistics(statistics);
        }
        if let (0, Some(message)) = (totals.record_count, totals.first_error) {
            return Err(message.into_input_error());
        }
        prefix.record_count = totals.record_count;
        prefix.has_blank_line |= find_last_blank_line_end(prefix.text.trim_ascii()).is_some();
        Ok(prefix)
    }

    /// Processes blocks with one thread per state, and writes their outputs in order. Stops after
    /// about `byte_budget` bytes, and returns whether input may remain.
    pub fn process_blocks<S: Send, Output: Default + Send>(
        &mut self,
        states: &mut [S],
        byte_budget: u64,
        progress: &ProgressHandle,
        process_block: impl Fn(&mut S, Records, &mut Output) -> Result<()> + Sync,
        mut write_output: impl FnMut(&mut Output) -> Result<()> + Send,
    ) -> Result<bool> {
        let Self {
            config,
            statistics,
            blocks,
            peeked_blocks,
            utf8_monitor,
        } = self;
        let (config, mut processed_bytes) = (&*config, 0);
        parallel::process_in_order(
            states,
            progress,
            |(block, _): &mut (Block, RecordBuffers)| {
                if processed_bytes >= byte_budget {
                    return Ok(false);
                } else if let Some(pending_block) = peeked_blocks.pop_front() {
                    *block = pending_block;
                } else if !blocks.read_block(block, config)? {
                    return Ok(false);
                }
                processed_bytes += block.owned_range.len() as u64;
                progress.add_progress(blocks.byte_counter.swap(0, Relaxed));
                Ok(true)
            },
            |state,
             (block, buffers),
             (output, statistics, scan): &mut (Output, ReadStatistics, Utf8Scan)| {
                scan.scan_block(block);
                statistics.invalid_byte_count += scan.invalid_byte_count;
                process_block(
                    state,
                    Records {
                        block,
                        config,
                        buffers,
                        statistics,
                    },
                    output,
                )
            },
            |(output, block_statistics, scan)| {
                if config.encoding != Some(encoding_rs::UTF_8) {
                    utf8_monitor.add_scan(scan)?;
                }
                statistics.add_statistics(std::mem::take(block_statistics));
                write_output(output)
            },
        )?;
        Ok(processed_bytes >= byte_budget)
    }

    /// Processes the text of every remaining record, for jobs without streaming output.
    pub fn for_each_chunk<S: Send>(
        &mut self,
        states: &mut [S],
        progress: &ProgressHandle,
        process_chunk: impl Fn(&mut S, &TextChunk) -> Result<()> + Sync,
    ) -> Result<()> {
        self.for_each_record(states, progress, |state, chunks, _| {
            chunks
                .iter()
                .try_for_each(|chunk| process_chunk(state, chunk))
        })
    }

    /// Like `for_each_chunk`, with all texts of a record and its metadata in one call.
    pub fn for_each_record<S: Send>(
        &mut self,
        states: &mut [S],
        progress: &ProgressHandle,
        process_record: impl Fn(&mut S, &[TextChunk], &Metadata) -> Result<()> + Sync,
    ) -> Result<()> {
        let process_block = |state: &mut S, records: Records, _: &mut ()| {
            records.for_each_with_metadata(|chunks, metadata, envelope| match envelope {
                RecordEnvelope::Blank(_) => Ok(()),
                _ => process_record(state, chunks, metadata),
            })
        };
        self.process_blocks(states, u64::MAX, progress, process_block, |()| Ok(()))
            .map(drop)
    }
}
