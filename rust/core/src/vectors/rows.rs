//! Parses and formats blocks of rows in the word2vec formats.

use bstr::ByteSlice;
use memchr::{memchr, memchr_iter, memchr2};

use crate::runtime::tasks;
use crate::{Error, Result};

const VALUES_PER_TASK: usize = 1 << 15;

/// Parses the successive blocks of one file.
pub struct RowParser {
    /// The file name, for error messages.
    pub file_name: String,
    /// The number of values per row.
    pub dim: usize,
    /// Whether the values are little-endian `f32` instead of text.
    pub is_binary: bool,
    /// The maximum length of a key.
    pub max_key_bytes: usize,
    /// The number of threads for parsing text.
    pub thread_count: usize,
    /// The number of the first line of the next block. A binary row counts as a line.
    pub line_number: u64,
}

impl RowParser {
    /// Parses as many complete rows of `data` as fit in `output`. Returns their keys and the number
    /// of bytes consumed. `is_final` indicates the last block of the file.
    pub fn parse_block<'a>(
        &mut self,
        data: &'a [u8],
        is_final: bool,
        output: &mut [f32],
    ) -> Result<(Vec<&'a [u8]>, usize)> {
        if self.is_binary {
            self.parse_binary(data, is_final, output)
        } else {
            self.parse_text(data, is_final, output)
        }
    }

    fn parse_text<'a>(
        &mut self,
        data: &'a [u8],
        is_final: bool,
        output: &mut [f32],
    ) -> Result<(Vec<&'a [u8]>, usize)> {
        let (mut lines, mut consumed_length) = (Vec::new(), 0);
        for end in memchr_iter(b'\n', data).chain(is_final.then_some(data.len())) {
            if lines.len() == output.len() / self.dim {
                break;
            }
            let line = data[consumed_length..end].trim_ascii_end();
            if !line.is_empty() {
                lines.push((self.line_number, line));
            }
            self.line_number += 1;
            consumed_length = data.len().min(end + 1);
        }
        let rows_per_task = VALUES_PER_TASK.div_ceil(self.dim);
        let batches = lines
            .chunks(rows_per_task)
            .zip(output.chunks_mut(rows_per_task * self.dim));
        // Parse every batch, so that the reported error is the first in the file.
        let keys = tasks::map_items(self.thread_count, batches, |(lines, output)| {
            let rows = lines.iter().zip(output.chunks_mut(self.dim));
            let keys = rows.map(|(&(line_number, line), row)| {
                let key = parse_line(line, row).and_then(|key| self.validate_key(key));
                key.map_err(|problem| self.create_error("line", line_number, &problem))
            });
            Ok(keys.collect::<Result<Vec<_>>>())
        })?;
        Ok((
            keys.into_iter().collect::<Result<Vec<_>>>()?.concat(),
            consumed_length,
        ))
    }

    fn parse_binary<'a>(
        &mut self,
        data: &'a [u8],
        is_final: bool,
        output: &mut [f32],
    ) -> Result<(Vec<&'a [u8]>, usize)> {
        let (mut keys, mut remaining) = (Vec::new(), data);
        for row in output.chunks_exact_mut(self.dim) {
            // The line break after a row is optional.
            remaining = &remaining[remaining.iter().take_while(|&&byte| byte == b'\n').count()..];
            let key_length = memchr(b' ', remaining).unwrap_or(remaining.len());
            let key = self.validate_key(&remaining[..key_length]);
            let key =
                key.map_err(|problem| self.create_error("row", self.line_number, &problem))?;
            let Some(value_bytes) = remaining.get(key_length + 1..key_length + 1 + 4 * self.dim)
            else {
                if is_final && !remaining.is_empty() {
                    return Err(self.create_error("row", self.line_number, "the row is truncated"));
                }
                break;
            };
            for (value, bytes) in row.iter_mut().zip(value_bytes.as_chunks().0) {
                *value = f32::from_le_bytes(*bytes);
            }
            keys.push(key);
            self.line_number += 1;
            remaining = &remaining[key_length + 1 + value_bytes.len()..];
        }
        Ok((keys, data.len() - remaining.len()))
    }

    fn validate_key<'a>(&self, key: &'a [u8]) -> std::result::Result<&'a [u8], String> {
        if key.len() > self.max_key_bytes {
            return Err(format!("the key exceeds {} bytes", self.max_key_bytes));
        }
        Ok(key)
    }

    fn create_error(&self, unit: &str, number: u64, problem: &str) -> Error {
        let name = &self.file_name;
        Error::Input(format!(
            "{name}, {unit} {number}: {problem}; correct {unit} {number} or download the file again"
        ))
    }
}

fn is_delimiter(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// Parses the values of `line` into `row`, and returns the key.
fn parse_line<'a>(line: &'a [u8], row: &mut [f32]) -> std::result::Result<&'a [u8], String> {
    let key = parse_from_left(line, row).map_or_else(|| parse_from_right(line, row), Ok)?;
    if !row
        .iter()
        .fold(true, |is_finite, value| is_finite & value.is_finite())
    {
        return Err("a value is NaN or infinite".into());
    }
    Ok(key)
}

/// The fast path, for a key without spaces and fields delimited by single spaces or tabs.
fn parse_from_left<'a>(line: &'a [u8], row: &mut [f32]) -> Option<&'a [u8]> {
    let (key, mut remaining) = line.split_at(memchr2(b' ', b'\t', line)?);
    for value in row {
        let field = remaining
            .split_first()
            .filter(|(byte, _)| is_delimiter(byte))?
            .1;
        let length;
        (*value, length) = fast_float2::parse_partial(field).ok()?;
        remaining = &field[length..];
    }
    remaining.is_empty().then_some(key)
}

/// The general path: the last `row.len()` fields are the values, and the remainder is the key.
fn parse_from_right<'a>(line: &'a [u8], row: &mut [f32]) -> std::result::Result<&'a [u8], String> {
    let dim = row.len();
    let split_last_field = |text: &'a [u8]| {
        let index = text.iter().rposition(is_delimiter)?;
        let (remaining, field) = (&text[..index], &text[index + 1..]);
        let space_count = remaining
            .iter()
            .rev()
            .take_while(|&&byte| byte == text[index])
            .count();
        Some((&remaining[..remaining.len() - space_count], field))
    };
    let (mut key, mut field);
    key = line;
    for (count, value) in row.iter_mut().rev().enumerate() {
        (key, field) =
            split_last_field(key).ok_or_else(|| format!("expected {dim} values, got {count}"))?;
        *value = fast_float2::parse(field).map_err(|_| {
            let excerpt = field[..field.len().min(40)].as_bstr();
            format!("expected {dim} numeric values, got {excerpt:?}")
        })?;
    }
    // A key that ends in a number is indistinguishable from a row with too many values.
    if split_last_field(key).is_some_and(|(_, field)| fast_float2::parse::<f32, _>(field).is_ok()) {
        return Err(format!("expected {dim} values, got more"));
    }
    Ok(key)
}

/// Returns one row per key, in several buffers. Text uses the shortest digits that round-trip.
pub fn format_rows(
    keys: &[&str],
    matrix: &[f32],
    is_binary: bool,
    thread_count: usize,
) -> Result<Vec<Vec<u8>>> {
    let dim = (matrix.len() / keys.len().max(1)).max(1);
    let rows_per_task = VALUES_PER_TASK.div_ceil(dim);
    let batches = keys
        .chunks(rows_per_task)
        .zip(matrix.chunks(rows_per_task * dim));
    tasks::map_items(thread_count, batches, |(keys, matrix)| {
        let (mut output, mut digits) = (Vec::with_capacity(13 * matrix.len()), zmij::Buffer::new());
        for (key, row) in keys.iter().zip(matrix.chunks(dim)) {
            output.extend_from_slice(key.as_bytes());
            if is_binary {
                output.push(b' ');
                output.extend(row.iter().flat_map(|value| value.to_le_bytes()));
            } else {
                for &value in row {
                    output.push(b' ');
                    output.extend_from_slice(digits.format(value).as_bytes());
                }
            }
            output.push(b'\n');
        }
        Ok(output)
    })
}
