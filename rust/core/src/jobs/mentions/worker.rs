//! Divides a block into documents, and counts their tokens and mentions.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::sums::SUBDIVISION_COUNT;
use super::{DocumentPart, KindCounts, MentionCounter};
use crate::Result;
use crate::io::Metadata;
use crate::io::block::{RecordEnvelope, Records};
use crate::jobs::association::DocumentPosition;
use crate::mentions::PersonMention;
use crate::text::chars;
use crate::text::chunk::TextChunk;
use crate::text::word_count::count_words;

/// The reusable buffers of one thread.
#[derive(Default)]
pub struct Worker {
    mentions: Vec<PersonMention>,
}

impl Worker {
    /// Appends at least one part per document to `parts`. Calls `find_group` with the input's index
    /// once per record, or once per block of plain text.
    pub fn count_block(
        &mut self,
        counter: &MentionCounter,
        records: Records,
        parts: &mut Vec<DocumentPart>,
        mut find_group: impl FnMut(u64, &Metadata) -> Result<usize>,
    ) -> Result<()> {
        records.for_each_with_metadata(|chunks, metadata, envelope| {
            if matches!(envelope, RecordEnvelope::Blank(_)) {
                return Ok(());
            }
            let group_index = find_group(chunks[0].source_index, metadata)?;
            for chunk in chunks {
                counter
                    .scanner
                    .find_mentions(chunk.text, &mut self.mentions);
                let mut writer = PartWriter {
                    counter,
                    chunk,
                    position: DocumentPosition::new(counter.clustering, chunk, &envelope),
                    mentions: &self.mentions,
                    group_index,
                    parts,
                };
                if matches!(envelope, RecordEnvelope::Plain(_)) {
                    writer.count_lines();
                } else {
                    writer.count_paragraph(0..chunk.text.len());
                }
            }
            Ok(())
        })
    }
}

/// Appends the parts of one chunk.
struct PartWriter<'a> {
    counter: &'a MentionCounter,
    chunk: &'a TextChunk<'a>,
    position: DocumentPosition<'a>,
    /// The mentions that are not yet counted.
    mentions: &'a [PersonMention],
    group_index: usize,
    parts: &'a mut Vec<DocumentPart>,
}

impl PartWriter<'_> {
    /// Counts each line of plain text that overlaps the owned range.
    fn count_lines(&mut self) {
        let (text, owned_range) = (self.chunk.text, &self.chunk.owned_range);
        let mut line_start =
            memrchr(b'\n', &text[..owned_range.start]).map_or(0, |index| index + 1);
        while line_start < owned_range.end && !owned_range.is_empty() {
            let line_end = memchr(b'\n', &text[line_start..])
                .map_or(text.len(), |index| line_start + index + 1);
            if chars::is_blank(&text[line_start..line_end]) {
                self.position.end_document(line_end);
            } else {
                self.count_paragraph(line_start..line_end);
            }
            line_start = line_end;
        }
    }

    /// Counts the owned text in `span`, which is a line or the text of a record.
    fn count_paragraph(&mut self, span: Range<usize>) {
        self.position.start_paragraph(span.start);
        let owned_range = &self.chunk.owned_range;
        let span = span.start.max(owned_range.start)..span.end.min(owned_range.end);
        let token_count = count_words(&self.counter.tokenizer, &self.chunk.text[span.clone()]);
        self.select_part(span.start).token_count += token_count;
        while let [mention, later_mentions @ ..] = self.mentions
            && mention.span.start < span.end
        {
            if mention.span.start >= span.start {
                let part = self.select_part(mention.span.start);
                part.counts[mention.kind as usize][mention.gender as usize] += 1;
            }
            self.mentions = later_mentions;
        }
    }

    /// Returns the part that contains `offset`, which is appended unless it is the last one.
    #[inline(always)]
    fn select_part(&mut self, offset: usize) -> &mut DocumentPart {
        let cluster_key = self.position.get_cluster_key(offset);
        let document_start = self.position.get_document_start();
        let is_current = |part: &DocumentPart| {
            part.document_start == document_start && part.cluster_key == cluster_key
        };
        if !self.parts.last().is_some_and(is_current) {
            self.parts.push(DocumentPart {
                document_start,
                cluster_key,
                subdivision: self.position.compute_subdivision(SUBDIVISION_COUNT),
                group_index: self.group_index,
                token_count: 0,
                counts: KindCounts::default(),
            });
        }
        let last_index = self.parts.len() - 1;
        &mut self.parts[last_index]
    }
}
