//! Iterates over the records of a JSON block.

use std::ops::Range;

use super::block::{Block, NO_TEXT, RecordEnvelope, RecordVisitor};
use crate::Result;
use crate::error::Message;
use crate::io::formats::fields::Fields;
use crate::io::formats::json;
use crate::io::formats::json_fields::FieldReader;
use crate::io::formats::json_sequence::{JsonSyntax, Token};
use crate::io::formats::metadata::NO_METADATA;
use crate::io::input::ReaderConfig;
use crate::text::chars;

/// Calls `visit_record` with each record of `block`, and with the bytes between records.
pub(super) fn visit_json_records(
    block: &Block,
    config: &ReaderConfig,
    reader: &mut FieldReader,
    fields: &mut Fields,
    mut visit_record: impl RecordVisitor,
    mut report_malformed: impl FnMut(usize, Message) -> Result<()>,
) -> Result<()> {
    let (data, position, syntax) = (
        block.data.as_slice(),
        block.position,
        block.layout.json_syntax,
    );
    // Without `object_start`, the range contains no record.
    let mut visit_range = |range: Range<usize>, object_start: Option<usize>| {
        let (raw, record_id) = (&data[range.clone()], position.offset + range.start as u64);
        let Some(start) = object_start else {
            return visit_record(
                b"",
                NO_TEXT,
                &NO_METADATA,
                record_id,
                RecordEnvelope::Blank(raw),
            );
        };
        match reader.read_fields(raw, start, config, fields) {
            Ok(()) => {
                let envelope = RecordEnvelope::Json(raw, &fields.value_ranges);
                visit_record(
                    &fields.bytes,
                    &fields.text_ranges,
                    &fields.metadata,
                    record_id,
                    envelope,
                )
            }
            Err(reason) => report_malformed(range.start + start, reason),
        }
    };
    let opening_length = syntax.get_opening_length(data, position.is_first);
    let mut index = opening_length;
    if syntax == JsonSyntax::Lines {
        for line in bstr::ByteSlice::lines_with_terminator(data) {
            let start = json::find_object_start(line);
            if let [b'[', elements @ ..] = &line[start..]
                && matches!(elements.trim_ascii_start(), [] | [b'{', ..])
            {
                // Skipping the line would discard the array's records.
                let reason =
                    "a JSON array must be the only content of its file; remove the lines before it";
                return Err(block.add_location(index, reason).into_input_error());
            }
            let has_object = !chars::is_blank(&line[start..]);
            visit_range(index..index + line.len(), has_object.then_some(start))?;
            index += line.len();
        }
        return Ok(());
    }
    if opening_length > 0 {
        visit_range(0..opening_length, None)?;
    }
    loop {
        match syntax.scan_record(data, index, position.is_first && index == opening_length) {
            Token::Object(object) => {
                visit_range(index..object.end, Some(object.start - index))?;
                index = object.end;
            }
            Token::End => return visit_range(index..data.len(), None),
            Token::Incomplete if block.is_last && block.read_error.is_none() => {
                let reason =
                    "the JSON is truncated or its last record is malformed; download it again";
                return report_malformed(data.trim_ascii_end().len(), reason.into());
            }
            Token::Incomplete => return Ok(()),
            Token::Invalid((index, reason)) => {
                let reason = format!("invalid JSON: {reason}; correct the file");
                return Err(block.add_location(index, reason).into_input_error());
            }
        }
    }
}
