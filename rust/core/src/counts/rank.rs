//! Writes merged word counts.

use std::collections::BTreeMap;

use super::runs::SortedRuns;
use super::spill_buffer::{SpillBuffer, push_line};
use crate::io::Sink;
use crate::{ProgressHandle, Result};

/// The size of a vocabulary before `min_count` and `max_words` are applied.
#[derive(Debug, Clone, Copy, Default)]
pub struct VocabularySize {
    /// The number of distinct words.
    pub word_count: u64,
    /// The number of occurrences.
    pub token_count: u64,
}

/// Writes `word<TAB>count` lines by descending count, with ties in byte order.
///
/// The merge yields words in byte order, so a bucket sort with one buffer per count suffices.
pub fn write_by_frequency(
    runs: &SortedRuns,
    min_count: u64,
    mut max_words: u64,
    budget_bytes: usize,
    sink: &mut Sink,
    progress: &ProgressHandle,
) -> Result<VocabularySize> {
    let mut buffers = BTreeMap::<u64, SpillBuffer>::new();
    let (mut vocabulary_size, mut buffered_bytes) = (VocabularySize::default(), 0);
    runs.merge_counts(progress, |word, count| {
        vocabulary_size.word_count += 1;
        vocabulary_size.token_count += count;
        if count >= min_count {
            buffers.entry(count).or_default().push_entry(word, count);
            buffered_bytes += word.len() + 8;
        }
        if buffered_bytes > budget_bytes {
            buffered_bytes = 0;
            buffers
                .values_mut()
                .try_for_each(|buffer| buffer.spill_segments(&runs.spill_file, 0))?;
        }
        Ok(())
    })?;
    for buffer in buffers.values_mut().rev() {
        while let Some(lines) = buffer
            .pop_segment(&runs.spill_file)?
            .filter(|_| max_words > 0)
        {
            let line_ends =
                memchr::memchr_iter(b'\n', &lines).take(max_words.min(lines.len() as u64) as usize);
            let (line_count, end_offset) = line_ends.fold((0, 0), |(line_count, _), offset| {
                (line_count + 1, offset + 1)
            });
            progress
                .check_cancellation()
                .and_then(|()| sink.write_bytes(&lines[..end_offset]))?;
            max_words -= line_count;
        }
    }
    Ok(vocabulary_size)
}

/// Writes all lines in byte order. This sorted run is the output of a shard.
pub fn write_run(runs: &SortedRuns, sink: &mut Sink, progress: &ProgressHandle) -> Result<()> {
    let mut lines = Vec::new();
    runs.merge_counts(progress, |word, count| {
        push_line(word, count, &mut lines);
        if lines.len() >= 1 << 16 {
            sink.write_bytes(&lines)?;
            lines.clear();
        }
        Ok(())
    })?;
    sink.write_bytes(&lines)
}
