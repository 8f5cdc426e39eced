//! Encodes a corpus as word IDs, for the trainers.

use std::sync::Arc;

use bstr::ByteSlice;

use super::flipping::FlipStage;
use super::ids::WordEncoder;
use crate::flipping::Flipper;
use crate::io::block::RecordEnvelope;
use crate::io::{Sink, Stream};
use crate::text::sentences::Splitter;
use crate::training::SENTENCE_END;
use crate::{ProgressHandle, Result};

/// The state of an encoding. The output is little-endian `u32` values.
pub struct EncodeJob {
    workers: Vec<(WordEncoder, FlipStage)>,
    /// If `None`, each line is a sentence.
    splitter: Option<Splitter>,
    /// The number of sentences written. Sentences without a vocabulary word are omitted.
    pub sentence_count: u64,
    is_in_sentence: bool,
}

impl EncodeJob {
    /// Creates a job with `thread_count` workers.
    pub fn new(
        encoder: &WordEncoder,
        splitter: Option<Splitter>,
        flipper: Option<&Arc<Flipper>>,
        thread_count: usize,
    ) -> Self {
        let workers = (0..thread_count)
            .map(|_| (encoder.clone(), FlipStage::new(flipper)))
            .collect();
        Self {
            workers,
            splitter,
            sentence_count: 0,
            is_in_sentence: false,
        }
    }

    /// Encodes all of `stream`.
    pub fn process_stream(
        &mut self,
        stream: &mut Stream,
        sink: &mut Sink,
        progress: &ProgressHandle,
    ) -> Result<()> {
        let splitter = self.splitter.as_ref();
        stream.process_blocks(
            &mut self.workers,
            u64::MAX,
            progress,
            |(encoder, flip_stage), records, output: &mut Vec<u32>| {
                let is_last_block = records.block.is_last;
                output.clear();
                records.for_each(|chunk, envelope| {
                    let is_continued = matches!(envelope, RecordEnvelope::Plain(_))
                        && !is_last_block
                        && chunk.owned_range.end < chunk.text.len();
                    let (chunk, mut result) = (flip_stage.flip_chunk(chunk), Ok(()));
                    let mut encode_sentence = |sentence: &[u8], is_complete: bool| {
                        if let Err(error) =
                            encoder.for_each_id(sentence, |id| output.push(id.to_le()))
                        {
                            result = Err(error);
                        }
                        if is_complete && output.last() != Some(&SENTENCE_END) {
                            output.push(SENTENCE_END);
                        }
                    };
                    match splitter {
                        Some(splitter) => {
                            splitter.for_each_owned_sentence(&chunk, &mut encode_sentence)
                        }
                        None => chunk
                            .get_owned_text()
                            .lines_with_terminator()
                            .for_each(|line| encode_sentence(line, line.ends_with(b"\n"))),
                    }
                    encode_sentence(b"", !is_continued);
                    result
                })
            },
            |output| {
                let word_ids = &output
                    [usize::from(!self.is_in_sentence && output.first() == Some(&SENTENCE_END))..];
                self.is_in_sentence = word_ids
                    .last()
                    .map_or(self.is_in_sentence, |&id| id != SENTENCE_END);
                self.sentence_count +=
                    word_ids.iter().filter(|&&id| id == SENTENCE_END).count() as u64;
                sink.write_bytes(bytemuck::cast_slice(word_ids))
            },
        )?;
        Ok(())
    }
}
