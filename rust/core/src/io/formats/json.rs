//! Scans the structure of a JSON object, and writes replacement values.
//!
//! serde_json validates the values that are not requested. It does not report a value's range, and
//! is slow on the `\u` escapes of Turkish corpora, so the requested values are parsed here.

use serde::de::IgnoredAny;

use super::json_string::{push_string, read_string};
use crate::io::input::{MAX_NESTING, UTF8_BOM};

/// The byte index and the description of a syntax error.
pub(super) type SyntaxError = (usize, String);

pub(super) fn skip_space(line: &[u8], index: usize) -> usize {
    line.len() - line[index..].trim_ascii_start().len()
}

/// Returns the index after the byte `expected` at `index` and any whitespace after it.
fn expect_byte(line: &[u8], index: usize, expected: u8) -> Result<usize, SyntaxError> {
    match line.get(index) {
        Some(&byte) if byte == expected => Ok(skip_space(line, index + 1)),
        _ => Err((index, format!("expected `{}`", expected as char))),
    }
}

pub(super) fn parse_string(
    line: &[u8],
    index: usize,
    output: &mut Vec<u8>,
) -> Result<usize, SyntaxError> {
    expect_byte(line, index, b'"')?;
    read_string(line, index, output).map_err(|index| {
        (
            index,
            "a string is unterminated or has an invalid escape".into(),
        )
    })
}

/// Returns the index after the value at `index`.
pub(super) fn skip_value(line: &[u8], index: usize) -> Result<usize, SyntaxError> {
    let mut values = serde_json::Deserializer::from_slice(&line[index..]).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => {}
        Some(Err(error)) if error.is_eof() => {
            return Err((line.len(), "a value is malformed".into()));
        }
        _ => return skip_value_with_constants(line, index, 0),
    }
    let value = &line[index..index + values.byte_offset()];
    if value[0] != b'"' && value.len() > 2 * MAX_NESTING && is_too_deep(value) {
        return Err(create_nesting_error(index));
    }
    Ok(index + value.len())
}

/// Like `skip_value`, but slower; accepts the constants that Python's `json` module writes.
fn skip_value_with_constants(
    line: &[u8],
    index: usize,
    depth: usize,
) -> Result<usize, SyntaxError> {
    let skip_item = |index: usize| match line.get(index) {
        Some(b'{' | b'[') => skip_value_with_constants(line, index, depth + 1),
        _ => skip_value(line, index),
    };
    match line.get(index) {
        _ if depth == MAX_NESTING => Err(create_nesting_error(index)),
        Some(b'{') => visit_members(line, index, &mut Vec::new(), |_, index| skip_item(index)),
        Some(b'[') => visit_items(line, index, *b"[]", skip_item),
        _ => ["NaN", "Infinity", "-Infinity"]
            .into_iter()
            .find(|name| line[index..].starts_with(name.as_bytes()))
            .map(|name| index + name.len())
            .ok_or((index, "a value is malformed".into())),
    }
}

fn create_nesting_error(index: usize) -> SyntaxError {
    (
        index,
        format!("a value nests deeper than the limit of {MAX_NESTING} levels"),
    )
}

fn is_too_deep(value: &[u8]) -> bool {
    let (mut index, mut depth, mut text) = (0, 0, Vec::new());
    while index < value.len() && depth <= MAX_NESTING {
        match value[index] {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b'"' => index = read_string(value, index, &mut text).unwrap_or(value.len()) - 1,
            _ => {}
        }
        index += 1;
    }
    depth > MAX_NESTING
}

/// Calls `visit_item` with the start of each member or element of the object or array at `start`;
/// `visit_item` returns the item's end. Returns the index after the closing bracket.
#[inline(always)]
pub(super) fn visit_items(
    data: &[u8],
    start: usize,
    [opening, closing]: [u8; 2],
    mut visit_item: impl FnMut(usize) -> Result<usize, SyntaxError>,
) -> Result<usize, SyntaxError> {
    let mut index = expect_byte(data, start, opening)?;
    let mut has_item = data.get(index) != Some(&closing);
    while has_item {
        index = skip_space(data, visit_item(index)?);
        has_item = data.get(index) == Some(&b',');
        index = skip_space(data, index + usize::from(has_item));
    }
    expect_byte(data, index, closing).map(|_| index + 1)
}

/// Decodes the key of the member at `start` into `key`, and returns the start of its value.
pub(super) fn parse_key(
    data: &[u8],
    start: usize,
    key: &mut Vec<u8>,
) -> Result<usize, SyntaxError> {
    key.clear();
    expect_byte(
        data,
        skip_space(data, parse_string(data, start, key)?),
        b':',
    )
}

/// Like `visit_items` for an object; `visit_member` receives each key and the start of its value.
pub(super) fn visit_members(
    data: &[u8],
    start: usize,
    key: &mut Vec<u8>,
    mut visit_member: impl FnMut(&[u8], usize) -> Result<usize, SyntaxError>,
) -> Result<usize, SyntaxError> {
    visit_items(data, start, *b"{}", |index| {
        let value_start = parse_key(data, index, key)?;
        visit_member(key, value_start)
    })
}

/// Returns the index after the object at `start`.
pub(super) fn find_object_end(data: &[u8], start: usize) -> Result<usize, SyntaxError> {
    visit_members(data, start, &mut Vec::new(), |_, index| {
        skip_value(data, index)
    })
}

/// Returns the index of the object in a line. Concatenated files leave byte order marks there.
pub(crate) fn find_object_start(line: &[u8]) -> usize {
    skip_space(
        line,
        if line.starts_with(UTF8_BOM) {
            UTF8_BOM.len()
        } else {
            0
        },
    )
}

/// Returns the field names of a valid record.
pub fn list_keys(record: &[u8]) -> Vec<String> {
    let (mut keys, start) = (Vec::new(), memchr::memchr(b'{', record).unwrap_or(0));
    let _ = visit_members(record, start, &mut Vec::new(), |key, index| {
        keys.push(String::from_utf8_lossy(key).into_owned());
        skip_value(record, index)
    });
    keys
}

/// Appends `text` as the replacement of the string `old_value`, which decodes to `old_text`.
/// Non-ASCII characters are escaped if they were in `old_value`.
pub fn push_value(old_value: &[u8], old_text: &[u8], text: &[u8], output: &mut Vec<u8>) {
    push_string(text, !old_text.is_ascii() && old_value.is_ascii(), output);
}
