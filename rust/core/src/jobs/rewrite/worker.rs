//! Per-thread flipping of records into their original and flipped versions.

use std::ops::Range;
use std::sync::Arc;

use super::texts::TextColumn;
use crate::flipping::Flipper;
use crate::jobs::flipping::FlipWorker;
use crate::text::chunk::TextChunk;

/// The original or the flipped version of a record.
pub struct RecordVersion<'a> {
    chunks: &'a [TextChunk<'a>],
    pub is_changed: bool,
    /// The flipped texts, and the range of each field in them if that field changed.
    flipped: &'a [u8],
    flipped_ranges: &'a [Option<Range<usize>>],
}

impl RecordVersion<'_> {
    fn get_flipped_text(&self, index: usize) -> Option<&[u8]> {
        let range = self.flipped_ranges[index]
            .clone()
            .filter(|_| self.is_changed);
        range.map(|range| &self.flipped[range])
    }

    pub fn iter_texts(&self) -> impl Iterator<Item = &[u8]> {
        let chunks = self.chunks.iter().enumerate();
        chunks.map(|(index, chunk)| {
            self.get_flipped_text(index)
                .unwrap_or(chunk.get_owned_text())
        })
    }

    /// Appends `record`. For each changed field, `push_value` receives the encoded value,
    /// the original text and the flipped text.
    pub fn push_record(
        &self,
        record: &[u8],
        value_ranges: &[Range<usize>],
        output: &mut Vec<u8>,
        push_value: impl Fn(&[u8], &[u8], &[u8], &mut Vec<u8>),
    ) {
        let mut changes: Vec<_> = (0..self.chunks.len())
            .filter_map(|index| Some((index, self.get_flipped_text(index)?)))
            .collect();
        changes.sort_unstable_by_key(|&(index, _)| value_ranges[index].start);
        let mut copied_length = 0;
        for (index, text) in changes {
            let range = value_ranges[index].clone();
            output.extend_from_slice(&record[copied_length..range.start]);
            copied_length = range.end;
            push_value(&record[range], self.chunks[index].text, text, output);
        }
        output.extend_from_slice(&record[copied_length..]);
    }
}

/// The counters and the reusable buffers of one thread.
pub struct Worker {
    pub primary: FlipWorker,
    /// Counts the mentions of the records that `augment` does not copy. `None` if every record
    /// with a mention is copied.
    pub uncopied: Option<FlipWorker>,
    flipped: Vec<u8>,
    flipped_ranges: Vec<Option<Range<usize>>>,
}

impl Worker {
    pub fn new(flipper: &Arc<Flipper>, augment: bool) -> Self {
        let options = flipper.get_options();
        let flips_every_mention = options.probability >= 1.0
            && options.target_gender.is_none()
            && !flipper.has_exceptions();
        Self {
            primary: FlipWorker::new(flipper),
            uncopied: (augment && !flips_every_mention).then(|| FlipWorker::new(flipper)),
            flipped: Vec::new(),
            flipped_ranges: Vec::new(),
        }
    }

    /// Calls `emit` with each version of the record `chunks` that is to be written.
    pub fn emit_versions(
        &mut self,
        chunks: &[TextChunk],
        augment: bool,
        mut emit: impl FnMut(&RecordVersion),
    ) {
        self.flipped.clear();
        self.flipped_ranges.clear();
        let is_skipped = self.primary.skip_record(chunks, &mut self.flipped);
        for chunk in chunks {
            let start = self.flipped.len();
            let is_changed = !is_skipped && self.primary.flip_chunk(chunk, &mut self.flipped);
            self.flipped_ranges
                .push(is_changed.then_some(start..self.flipped.len()));
        }
        let is_changed = self.flipped_ranges.iter().any(Option::is_some);
        if let Some(uncopied) = self.uncopied.as_mut().filter(|_| !is_changed) {
            for chunk in chunks {
                uncopied.flip_chunk(chunk, &mut self.flipped);
            }
        }
        let create_version = |is_changed| RecordVersion {
            chunks,
            is_changed,
            flipped: &self.flipped,
            flipped_ranges: &self.flipped_ranges,
        };
        if augment && is_changed {
            emit(&create_version(false));
        }
        emit(&create_version(is_changed));
    }

    /// Appends the original and the flipped version of each text of `chunks` that changes.
    pub fn push_changes(&mut self, chunks: &[TextChunk], output: &mut TextColumn) {
        self.emit_versions(chunks, false, |version| {
            for (index, chunk) in chunks.iter().enumerate() {
                if let Some(text) = version.get_flipped_text(index) {
                    output.push_text(chunk, chunk.get_owned_text(), false);
                    output.push_text(chunk, text, true);
                }
            }
        });
    }
}
