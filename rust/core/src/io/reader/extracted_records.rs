//! Visits the documents in a block of WikiExtractor's output.

use super::block::{Block, NO_TEXT, RecordEnvelope, RecordVisitor};
use crate::Result;
use crate::error::Message;
use crate::io::formats::metadata::{Metadata, NO_METADATA};
use crate::io::formats::wiki::extracted::{Segment, get_attribute, parse_segment};
use crate::io::input::ReaderConfig;

pub(super) fn visit_extracted_documents(
    block: &Block,
    config: &ReaderConfig,
    metadata: &mut Metadata,
    mut visit_record: impl RecordVisitor,
    mut report_malformed: impl FnMut(usize, Message) -> Result<()>,
) -> Result<()> {
    let (data, mut index) = (block.data.as_slice(), 0);
    while index < data.len() {
        let record_id = block.position.offset + index as u64;
        let segment;
        (segment, index) = parse_segment(data, index);
        match segment {
            Segment::Document(range, text) => {
                let (raw, ranges) = (&data[range], [text]);
                metadata.clear();
                for field in &config.metadata_fields {
                    metadata.push_value(get_attribute(raw, &field.path));
                }
                visit_record(
                    raw,
                    &ranges,
                    metadata,
                    record_id,
                    RecordEnvelope::Tagged(raw, &ranges),
                )?
            }
            Segment::Blank(range) => visit_record(
                b"",
                NO_TEXT,
                &NO_METADATA,
                record_id,
                RecordEnvelope::Blank(&data[range]),
            )?,
            Segment::Malformed(start, reason) => report_malformed(start, reason.into())?,
        }
    }
    Ok(())
}
