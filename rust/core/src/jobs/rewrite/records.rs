//! Serialization of flipped records in their input format.

use bstr::ByteSlice;

use super::worker::Worker;
use crate::Result;
use crate::error::Message;
use crate::io::block::{Block, RecordEnvelope};
use crate::io::json;
use crate::io::json_sequence::JsonSyntax;
use crate::io::json_string::push_string;
use crate::io::lines::detect_line_ending;
use crate::text::chunk::TextChunk;

/// The output options of a flip job.
#[derive(Debug, Clone, Default)]
pub struct RewriteOptions {
    /// Whether to keep each original record and append its flipped copy, if the two differ.
    pub augment: bool,
    /// The name of an added Boolean field that is true for changed records.
    pub marker_field: Option<String>,
    /// The number of inputs in the corpus, for concatenating them in one output.
    pub input_count: u64,
}

/// Appends the byte order mark and the header row of a table.
pub fn push_header(block: &Block, options: &RewriteOptions, output: &mut Vec<u8>) -> Result<()> {
    if block.layout.site.is_none() {
        output.extend_from_slice(block.layout.get_bom());
    }
    if let Some(columns) = &block.layout.columns {
        output.extend_from_slice(&columns.header);
        if let Some(name) = &options.marker_field {
            validate_marker_field(name, &columns.names)?;
            let mut cell = vec![columns.delimiter];
            columns.push_cell(b"", name.as_bytes(), &mut cell);
            append_cell(output, &cell);
        }
    }
    Ok(())
}

pub fn push_record(
    worker: &mut Worker,
    chunks: &[TextChunk],
    envelope: RecordEnvelope,
    options: &RewriteOptions,
    has_documents: bool,
    syntax: JsonSyntax,
    output: &mut Vec<u8>,
) -> Result<()> {
    let (augment, marker_field) = (options.augment, options.marker_field.as_ref());
    let format_bool = |is_changed: bool| if is_changed { "true" } else { "false" }.as_bytes();
    match envelope {
        RecordEnvelope::Plain(newline) => {
            push_plain_text(worker, &chunks[0], newline, augment, has_documents, output)
        }
        RecordEnvelope::Blank(line) => output.extend_from_slice(line),
        RecordEnvelope::Page | RecordEnvelope::Item => {
            worker.emit_versions(chunks, augment, |version| {
                for text in version.iter_texts() {
                    output.extend_from_slice(text);
                    // Append no second newline to a text that has one, such as a line of a file.
                    output.extend(b"\n".iter().filter(|_| !text.ends_with(b"\n")));
                    output.extend(
                        b"\n"
                            .iter()
                            .filter(|_| matches!(envelope, RecordEnvelope::Page)),
                    );
                }
            })
        }
        RecordEnvelope::Tagged(document, text_ranges) => {
            worker.emit_versions(chunks, augment, |version| {
                if version.is_changed && augment {
                    terminate_line(output, document);
                }
                version.push_record(document, text_ranges, output, |_, _, text, output| {
                    output.extend_from_slice(text)
                });
            })
        }
        RecordEnvelope::Json(record, value_ranges) => {
            if let Some(name) =
                marker_field.filter(|name| !name.is_ascii() || record.contains_str(name))
            {
                validate_marker_field(name, &json::list_keys(record))?;
            }
            worker.emit_versions(chunks, augment, |version| {
                if version.is_changed && augment {
                    // In arrays and indented JSON, a record starts with its delimiter, except the first.
                    match syntax {
                        JsonSyntax::Lines => terminate_line(output, record),
                        JsonSyntax::Array if !record.trim_ascii_start().starts_with(b",") => {
                            output.push(b',')
                        }
                        JsonSyntax::Objects if record.starts_with(b"{") => {
                            terminate_line(output, record)
                        }
                        _ => {}
                    }
                }
                version.push_record(record, value_ranges, output, json::push_value);
                if let Some(name) = marker_field {
                    let brace_index = output.rfind_byte(b'}').unwrap_or(0);
                    let suffix = output.split_off(output[..brace_index].trim_ascii_end().len());
                    output.push(b',');
                    push_string(name.as_bytes(), false, output);
                    output.extend(
                        [b":", format_bool(version.is_changed), &suffix]
                            .into_iter()
                            .flatten(),
                    );
                }
            });
        }
        RecordEnvelope::Row(row, cell_ranges, columns) => {
            worker.emit_versions(chunks, augment, |version| {
                if version.is_changed && augment {
                    terminate_line(output, &columns.header);
                }
                version.push_record(row, cell_ranges, output, |cell, _, text, output| {
                    columns.push_cell(cell, text, output)
                });
                if marker_field.is_some() {
                    append_cell(
                        output,
                        &[&[columns.delimiter], format_bool(version.is_changed)].concat(),
                    );
                }
            })
        }
    }
    Ok(())
}

/// Appends plain text. With `augment`, a flipped copy follows its record or line or, if
/// `has_documents`, its document and a blank line.
pub fn push_plain_text(
    worker: &mut Worker,
    chunk: &TextChunk,
    line_ending: &[u8],
    augment: bool,
    has_documents: bool,
    output: &mut Vec<u8>,
) {
    if !augment && !worker.primary.may_skip_records() {
        worker.primary.flip_chunk(chunk, output);
        return;
    }
    for unit in worker.primary.split_plain_text(chunk, augment) {
        worker.emit_versions(&[unit], augment, |version| {
            if version.is_changed && augment {
                terminate_line(output, line_ending);
                output.extend(line_ending.iter().filter(|_| has_documents));
            }
            version
                .iter_texts()
                .for_each(|text| output.extend_from_slice(text));
        });
    }
}

/// Appends the line ending that `sample` uses, unless `output` already ends with a line ending.
pub fn terminate_line(output: &mut Vec<u8>, sample: &[u8]) {
    if !matches!(output.last(), Some(b'\n' | b'\r')) {
        output.extend_from_slice(detect_line_ending(sample));
    }
}

/// Inserts `cell` before the line ending of the last row of `output`.
fn append_cell(output: &mut Vec<u8>, cell: &[u8]) {
    let end = output.trim_end_with(|c| c == '\r' || c == '\n').len();
    output.splice(end..end, cell.iter().copied());
}

fn validate_marker_field(name: &String, fields: &[String]) -> Result<()> {
    if fields.contains(name) {
        let template = "the records already have a field '{name}'; set {0} to another name";
        return Err(Message::new(template, &["mark"])
            .with_value("name", name)
            .into_input_error());
    }
    Ok(())
}
