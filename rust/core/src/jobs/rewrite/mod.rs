//! The `flip` job: flips a corpus and writes it in its input format.

mod records;
mod texts;
mod worker;

use std::sync::Arc;

use bstr::ByteSlice;

pub use self::records::RewriteOptions;
use self::records::{push_header, push_plain_text, push_record, terminate_line};
pub use self::texts::TextColumn;
use self::worker::Worker;
use crate::error::Message;
use crate::flipping::{FlipStatistics, Flipper};
use crate::io::block::RecordEnvelope;
use crate::io::json_sequence::JsonSyntax;
use crate::io::{Sink, Stream};
use crate::text::chunk::TextChunk;
use crate::{ProgressHandle, Result};

const SHARED_ARRAY_MESSAGE: &str = "{path} is a JSON array, which cannot share an output file \
    with other inputs; set {0} to a directory";

/// The output of one block.
#[derive(Default)]
struct BlockOutput {
    input_index: u64,
    bytes: Vec<u8>,
    /// For a JSON array, whether this is its first block and whether it is its last.
    array_position: Option<(bool, bool)>,
}

/// Keeps a JSON array valid when records are skipped or the input is read only partially.
#[derive(Default)]
struct ArrayWriter {
    is_open: bool,
    is_empty: bool,
}

impl ArrayWriter {
    /// Removes the comma before the first element, and closes an array that was truncated.
    fn correct_delimiters(&mut self, output: &mut BlockOutput) {
        let Some((is_first, is_last)) = output.array_position else {
            return;
        };
        let bytes = &mut output.bytes;
        self.is_empty |= is_first;
        if self.is_empty
            && let Some(index) = bytes.find_byteset(b",{")
        {
            self.is_empty = false;
            if bytes[index] == b',' {
                bytes.remove(index);
            }
        }
        self.is_open = !is_last;
        if is_last && !bytes.trim_ascii_end().ends_with(b"]") {
            bytes.extend_from_slice(b"]\n");
        }
    }
}

/// The state of a running flip job.
pub struct FlipJob {
    workers: Vec<Worker>,
    options: RewriteOptions,
}

impl FlipJob {
    /// Creates a job with `thread_count` workers. `augment` requires a stream of complete units.
    pub fn new(flipper: &Arc<Flipper>, options: RewriteOptions, thread_count: usize) -> Self {
        let create_worker = |_| Worker::new(flipper, options.augment);
        Self {
            workers: (0..thread_count).map(create_worker).collect(),
            options,
        }
    }

    /// Returns the counts of each worker.
    pub fn iter_statistics(&self) -> impl Iterator<Item = &FlipStatistics> {
        self.workers.iter().map(|worker| &worker.primary.statistics)
    }

    /// Returns the counts of each worker for the records that `augment` did not copy.
    pub fn iter_uncopied_statistics(&self) -> impl Iterator<Item = &FlipStatistics> {
        self.workers
            .iter()
            .filter_map(|worker| Some(&worker.uncopied.as_ref()?.statistics))
    }

    /// Writes all of `stream` to `sink` in its input format; wiki dumps and batches as plain text.
    pub fn write_output(
        &mut self,
        stream: &mut Stream,
        sink: &mut Sink,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let (options, has_documents) = (&self.options, stream.config.track_documents);
        let has_separate_outputs = sink.has_file_per_input();
        let mut array_writer = ArrayWriter::default();
        stream.process_blocks(
            &mut self.workers,
            u64::MAX,
            progress,
            |worker, records, output: &mut BlockOutput| {
                let (block, bytes) = (records.block, &mut output.bytes);
                let (input, syntax) = (&block.layout.input, block.layout.json_syntax);
                let is_array = syntax == JsonSyntax::Array;
                output.input_index = input.index;
                output.array_position =
                    is_array.then_some((block.position.is_first, block.is_last));
                if is_array && !has_separate_outputs && options.input_count > 1 {
                    let message = Message::new(SHARED_ARRAY_MESSAGE, &["output"]);
                    return Err(message
                        .with_value("path", input.get_name())
                        .into_input_error());
                }
                bytes.clear();
                let starts_output = has_separate_outputs || input.index == 0;
                if block.position.is_first && block.layout.start == 0 && starts_output {
                    push_header(block, options, bytes)?;
                }
                records.for_each_record(|chunks, envelope| {
                    push_record(
                        worker,
                        chunks,
                        envelope,
                        options,
                        has_documents,
                        syntax,
                        bytes,
                    )
                })?;
                let has_next_input = !has_separate_outputs && input.index + 1 < options.input_count;
                let ends_object = syntax == JsonSyntax::Objects;
                if block.is_last && has_next_input && (ends_object || !bytes.is_empty()) {
                    terminate_line(bytes, b"");
                }
                Ok(())
            },
            |output| {
                array_writer.correct_delimiters(output);
                sink.select_input(output.input_index)
                    .and_then(|()| sink.write_bytes(&output.bytes))
            },
        )?;
        if array_writer.is_open {
            sink.write_bytes(b"]\n")?;
        }
        Ok(())
    }

    /// Returns the texts of about `byte_limit` bytes of `stream`, and whether more may remain.
    /// Plain text yields one text per line, so the stream must not split lines.
    pub fn read_texts(
        &mut self,
        stream: &mut Stream,
        byte_limit: u64,
        progress: &ProgressHandle,
    ) -> Result<(TextColumn, bool)> {
        let (augment, has_documents) = (self.options.augment, stream.config.track_documents);
        self.collect_texts(
            stream,
            byte_limit,
            progress,
            |worker, chunks, envelope, output| match envelope {
                RecordEnvelope::Blank(_) => {}
                RecordEnvelope::Plain(newline) => {
                    let (chunk, mut lines) = (&chunks[0], Vec::new());
                    push_plain_text(worker, chunk, newline, augment, has_documents, &mut lines);
                    lines
                        .lines()
                        .for_each(|line| output.push_text(chunk, line, false));
                }
                _ => worker.emit_versions(chunks, augment, |version| {
                    version
                        .iter_texts()
                        .for_each(|text| output.push_text(&chunks[0], text, version.is_changed))
                }),
            },
        )
    }

    /// Like `read_texts`, for a preview: returns both versions of only the texts that change.
    pub fn read_changes(
        &mut self,
        stream: &mut Stream,
        byte_limit: u64,
        progress: &ProgressHandle,
    ) -> Result<(TextColumn, bool)> {
        self.collect_texts(stream, byte_limit, progress, |worker, chunks, _, output| {
            worker.push_changes(chunks, output)
        })
    }

    /// Returns the changes in the pending block at `index` and its length, without consuming it.
    pub fn peek_changes(
        &mut self,
        stream: &mut Stream,
        index: usize,
    ) -> Result<Option<(TextColumn, u64)>> {
        let mut changes = TextColumn::default();
        let statistics = stream.peek_block(index, |records| {
            records.for_each_record(|chunks, _| {
                self.workers[0].push_changes(chunks, &mut changes);
                Ok(())
            })
        })?;
        Ok(statistics.map(|statistics| (changes, statistics.byte_count)))
    }

    fn collect_texts(
        &mut self,
        stream: &mut Stream,
        byte_limit: u64,
        progress: &ProgressHandle,
        process_record: impl Fn(&mut Worker, &[TextChunk], RecordEnvelope, &mut TextColumn) + Sync,
    ) -> Result<(TextColumn, bool)> {
        let mut texts = TextColumn::default();
        let has_more = stream.process_blocks(
            &mut self.workers,
            byte_limit,
            progress,
            |worker, records, output: &mut TextColumn| {
                records.for_each_record(|chunks, envelope| {
                    process_record(worker, chunks, envelope, output);
                    Ok(())
                })
            },
            |output| {
                let base_offset = texts.bytes.len() as i64;
                texts
                    .end_offsets
                    .extend(output.end_offsets.drain(..).map(|end| base_offset + end));
                texts.bytes.append(&mut output.bytes);
                texts.is_changed.append(&mut output.is_changed);
                texts.record_ids.append(&mut output.record_ids);
                Ok(())
            },
        )?;
        Ok((texts, has_more))
    }
}
