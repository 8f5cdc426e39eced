//! Per-thread state for flipping, and the division of plain text into augmentation units.

use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::flipping::{FlipStatistics, Flipper, Scope};
use crate::mentions::context::CONTEXT_LENGTH;
use crate::mentions::find_code_spans;
use crate::text::chars;
use crate::text::chunk::TextChunk;
use crate::text::records::RecordFinder;

/// The number of bytes after a fenced block that include its closing fence.
const FENCE_MARGIN: usize = 64;

/// A shared flipper, and the statistics of one worker thread.
pub struct FlipWorker {
    flipper: Arc<Flipper>,
    /// The accumulated counts.
    pub statistics: FlipStatistics,
}

impl FlipWorker {
    /// Creates a worker with zero counts.
    pub fn new(flipper: &Arc<Flipper>) -> Self {
        Self {
            statistics: flipper.create_statistics(),
            flipper: flipper.clone(),
        }
    }

    /// Appends the flipped text of `chunk` to `output`, and returns whether it changed.
    pub fn flip_chunk(&mut self, chunk: &TextChunk, output: &mut Vec<u8>) -> bool {
        self.flipper.flip_chunk(chunk, output, &mut self.statistics)
    }

    /// Whether some records may be skipped, so that plain text must be divided into units.
    pub fn may_skip_records(&self) -> bool {
        self.flipper.name_detector.is_some()
    }

    /// If the record with the fields `chunks` names a person and is to be skipped, counts it and
    /// its mentions, and returns true. `buffer` is a scratch buffer.
    pub fn skip_record(&mut self, chunks: &[TextChunk], buffer: &mut Vec<u8>) -> bool {
        let is_skipped = self.flipper.should_skip_record(chunks);
        if is_skipped {
            self.statistics.skipped_record_count += 1;
            for chunk in chunks {
                (self.flipper).flip_with_probability(chunk, 0.0, buffer, &mut self.statistics);
            }
        }
        is_skipped
    }

    /// Divides plain text into the units that are copied or skipped. The chunk must own complete
    /// lines, and complete documents if the scope is `Document`.
    pub fn split_plain_text<'a>(&self, chunk: &TextChunk<'a>, augment: bool) -> Vec<TextChunk<'a>> {
        let has_line_units = self.flipper.get_options().scope == Scope::Line;
        // A line that is not copied keeps the context of a wrapped sentence.
        let margin_bytes = if has_line_units && !augment {
            CONTEXT_LENGTH
        } else {
            0
        };
        let mut code_spans = find_code_spans(chunk.text).into_iter().peekable();
        let mut code_span = 0..0;
        let create_chunk = |unit: Range<usize>| {
            while let Some(span) = code_spans.next_if(|span| span.start < unit.end) {
                code_span = std::cmp::max_by_key(code_span.clone(), span, |span| span.end);
            }
            let mut context = unit.start.saturating_sub(margin_bytes)
                ..chunk.text.len().min(unit.end + margin_bytes);
            // A unit also needs context where it overlaps a code block.
            if code_span.end > unit.start
                && (code_span.start < unit.start || code_span.end >= unit.end)
            {
                let end = chunk.text.len().min(code_span.end + FENCE_MARGIN);
                context = code_span.start.min(context.start)..end.max(context.end);
            }
            let start = chunk.offset + unit.start as u64;
            TextChunk {
                owned_range: unit.start - context.start..unit.end - context.start,
                offset: chunk.offset + context.start as u64,
                line_start: start,
                document_start: Some(start),
                ..TextChunk::from_document(&chunk.text[context], chunk.source_index, 0)
            }
        };
        self.find_units(chunk, augment)
            .into_iter()
            .map(create_chunk)
            .collect()
    }

    /// Returns the units that start in the owned range: documents, lines or records, by scope. With
    /// `augment`, a record that does not end with punctuation is a list, and each of its lines is a unit.
    fn find_units(&self, chunk: &TextChunk, augment: bool) -> Vec<Range<usize>> {
        let (text, owned_range) = (chunk.text, &chunk.owned_range);
        let scope = self.flipper.get_options().scope;
        let split_lines = |range: Range<usize>| {
            let mut end = range.start;
            text[range].lines_with_terminator().map(move |line| {
                end += line.len();
                end - line.len()..end
            })
        };
        let mut units = Vec::<Range<usize>>::new();
        match scope {
            Scope::Line => units.extend(split_lines(owned_range.clone())),
            Scope::Document => {
                let mut follows_text = false;
                for line in split_lines(owned_range.clone()) {
                    let has_text = !chars::is_blank(&text[line.clone()]);
                    match units.last_mut().filter(|_| follows_text && has_text) {
                        Some(document) => document.end = line.end,
                        None => units.push(line),
                    }
                    follows_text = has_text;
                }
            }
            Scope::Record | Scope::Word => {
                let mut records = RecordFinder::new(self.flipper.get_splitter(), text);
                records.for_each_record(owned_range.clone(), |record| {
                    let last_char = chars::decode_last(text[record.clone()].trim_ascii_end());
                    match augment && last_char.is_some_and(|(c, _)| chars::is_word(c)) {
                        true => units.extend(split_lines(record)),
                        false => units.push(record),
                    }
                });
                units.retain(|unit| owned_range.contains(&unit.start));
            }
        }
        units
    }
}

/// An optional preprocessing stage that flips the input of another job.
pub struct FlipStage(Option<FlipWorker>, Vec<u8>);

impl FlipStage {
    /// If `flipper` is `None`, the stage returns its input unchanged.
    pub fn new(flipper: Option<&Arc<Flipper>>) -> Self {
        Self(flipper.map(FlipWorker::new), Vec::new())
    }

    /// Returns the flipped `chunk`, which is valid until the next call.
    pub fn flip_chunk<'a>(&'a mut self, chunk: &TextChunk<'a>) -> TextChunk<'a> {
        let Self(Some(worker), flipped_text) = self else {
            return chunk.clone();
        };
        flipped_text.clear();
        worker.flip_chunk(chunk, flipped_text);
        TextChunk::from_document(flipped_text, chunk.source_index, chunk.record_id)
    }
}
