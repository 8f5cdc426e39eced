//! Writes one sentence per line.

use crate::io::block::RecordEnvelope;
use crate::io::{Sink, Stream};
use crate::text::sentences::Splitter;
use crate::{ProgressHandle, Result};

/// The output lines of one block.
#[derive(Default)]
struct BlockOutput {
    input_index: u64,
    bytes: Vec<u8>,
    sentence_count: u64,
}

/// Writes the sentences of about `byte_budget` bytes of `stream`, or the unchanged text if `splitter`
/// is `None`. Returns the number of sentences and whether input may remain.
pub fn write_sentences(
    splitter: Option<&Splitter>,
    stream: &mut Stream,
    sink: &mut Sink,
    byte_budget: u64,
    progress: &ProgressHandle,
) -> Result<(u64, bool)> {
    let mut sentence_count = 0;
    let has_more = stream.process_blocks(
        &mut vec![(); stream.config.thread_count],
        byte_budget,
        progress,
        |(), records, output: &mut BlockOutput| {
            let is_last_block = records.block.is_last;
            output.input_index = records.block.layout.input.index;
            output.sentence_count = 0;
            output.bytes.clear();
            records.for_each(|chunk, envelope| {
                let Some(splitter) = splitter else {
                    output.bytes.extend_from_slice(chunk.get_owned_text());
                    let is_record = !matches!(envelope, RecordEnvelope::Plain(_));
                    if (is_last_block || is_record) && !output.bytes.ends_with(b"\n") {
                        output.bytes.push(b'\n');
                    }
                    // A blank line preserves the document boundary after each record.
                    output.bytes.extend(is_record.then_some(b'\n'));
                    return Ok(());
                };
                splitter.for_each_owned_sentence(chunk, |sentence, is_complete| {
                    output.bytes.extend_from_slice(sentence);
                    if is_complete {
                        output.bytes.push(b'\n');
                        output.sentence_count += 1;
                    }
                });
                Ok(())
            })
        },
        |output| {
            sentence_count += output.sentence_count;
            sink.select_input(output.input_index)
                .and_then(|()| sink.write_bytes(&output.bytes))
        },
    )?;
    Ok((sentence_count, has_more))
}
