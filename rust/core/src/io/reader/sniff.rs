//! Rejects an input whose prefix shows that it would be misread.

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use serde::de::IgnoredAny;

use super::open::PREFIX_LENGTH;
use super::utf8::{count_invalid_bytes, describe_invalid_encoding};
use crate::Result;
use crate::error::Message;
use crate::io::formats::csv;
use crate::io::input::{Format, Input, ReaderConfig};

const EXTRACT: &str = "extract it and pass the directory";
const RENAME_TAR: &str = "pass its path, with a suffix such as .tar or .tar.gz, or extract it";
const RENAME_ZIP: &str =
    "pass its path, with the suffix .zip, or export the text of an .xlsx or .docx file";
const EXPORT: &str = "export its text as plain text, CSV or JSON Lines";
const RENAME_ARROW: &str = "pass its path, with the suffix .arrow";

/// The offset and magic bytes of each format that is never text, its name, and the remedy
/// (a template whose parameter is `input_format`).
#[rustfmt::skip]
const SIGNATURES: &[(usize, &[u8], &str, &str)] = &[
    (257, b"ustar\0", "a tar archive", RENAME_TAR),
    (257, b"ustar  \0", "a tar archive", RENAME_TAR),
    (0, b"PK\x03\x04", "a zip archive", RENAME_ZIP),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive", EXTRACT),
    (0, b"Rar!\x1a\x07", "a RAR archive", EXTRACT),
    (0, b"\x04\x22\x4d\x18", "an LZ4 file", "decompress it"),
    (0, b"PAR1\x15", "a Parquet file", "pass its path, and set {0} to parquet"),
    (0, b"ARROW1\0", "an Arrow file", RENAME_ARROW),
    (0, b"\xff\xff\xff\xff", "an Arrow stream", RENAME_ARROW),
    (0, b"SQLite format 3\0", "an SQLite database", EXPORT),
    (0, b"\xd0\xcf\x11\xe0", "a Microsoft Office file", EXPORT),
    (0, b"%PDF-1.", "a PDF file", EXPORT),
    (0, b"%PDF-2.", "a PDF file", EXPORT),
    (0, b"{\\rtf1", "an RTF file", EXPORT),
    (0, b"version https://git-lfs.", "a Git LFS pointer", "run `git lfs pull` to get the data"),
];

/// Checks the first bytes of an input. An explicit encoding or format disables the check for it.
pub fn check_prefix(input: &Input, config: &ReaderConfig, mut prefix: &[u8]) -> Result<()> {
    let is_declared_text = input.format == Format::Text && config.encoding == Some(UTF_8);
    for &(offset, magic, name, remedy) in SIGNATURES.iter().filter(|_| !is_declared_text) {
        if prefix
            .get(offset..)
            .is_some_and(|remainder| remainder.starts_with(magic))
        {
            let message = Message::new(remedy, &["input_format"]);
            return Err(input.create_error(message.with_prefix(&format!("is {name}; "))));
        }
    }
    let is_complete = prefix.len() < PREFIX_LENGTH;
    if !is_complete {
        // The last character can be truncated.
        let end = prefix[..PREFIX_LENGTH]
            .iter()
            .rposition(|byte| byte & 0xc0 != 0x80);
        prefix = &prefix[..end.unwrap_or(0)];
    }
    if config.encoding != Some(UTF_8) {
        check_encoding(input, prefix)?;
    }
    if input.format == Format::Unspecified
        && let Some((name, remedy)) = detect_structure(prefix, is_complete, &config.fields)
    {
        let message = Message::new(remedy, &["input_format"])
            .with_prefix(&format!("starts with {name}; "))
            .with_suffix(", or set {} to text if it is plain text", "input_format");
        return Err(input.create_error(message));
    }
    Ok(())
}

fn check_encoding(input: &Input, prefix: &[u8]) -> Result<()> {
    let count_bytes =
        |predicate: fn(&u8) -> bool| prefix.iter().filter(|&byte| predicate(byte)).count();
    if memchr::memchr(0, prefix).is_some()
        && count_bytes(|byte| matches!(byte, 0..8 | 14..27)) > 2.max(prefix.len() / 100)
    {
        let template = "is binary, not text; pass a text file, or set {0} to utf-16le \
            if it is UTF-16 without a byte order mark";
        return Err(input.create_error(Message::new(template, &["encoding"])));
    }
    let invalid_count = count_invalid_bytes(prefix);
    if invalid_count > 0 && invalid_count * 2 > count_bytes(|byte| !byte.is_ascii()) {
        return Err(input.create_error(describe_invalid_encoding()));
    }
    Ok(())
}

/// Returns the name of the structured text format of `prefix`, and the remedy template.
fn detect_structure(
    prefix: &[u8],
    is_complete: bool,
    fields: &[String],
) -> Option<(&'static str, &'static str)> {
    let text = prefix.trim_ascii_start();
    if is_json(text) {
        let name = if text[0] == b'{' {
            "a JSON object"
        } else {
            "a JSON array"
        };
        return Some((name, "set {0} to jsonl"));
    }
    if text.starts_with(b"<") && text[..text.len().min(200)].contains_str("<mediawiki") {
        return Some(("a MediaWiki XML dump", "set {0} to wiki"));
    }
    if is_conllu(text) {
        return Some(("CoNLL-U annotation", "extract its `# text = ` lines"));
    }
    match csv::detect_delimiter(prefix, is_complete, fields)? {
        b'\t' => Some(("a TSV table", "set {0} to tsv")),
        _ => Some(("a CSV table", "set {0} to csv")),
    }
}

fn is_json(text: &[u8]) -> bool {
    let [opening @ (b'{' | b'['), remainder @ ..] = text else {
        return false;
    };
    let remainder = remainder.trim_ascii_start();
    let has_key = |remainder: &[u8]| remainder.trim_ascii_start().starts_with(b"\"");
    if *opening == b'[' && remainder.strip_prefix(b"{").is_some_and(has_key) {
        return true;
    }
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) if *opening == b'{' => true,
        // Prose can start with `[1]` or `["Yes"] he said`.
        Some(Ok(_)) => {
            let remainder = text[values.byte_offset()..].lines().next();
            text[..values.byte_offset()].contains(&b'"')
                && remainder.is_none_or(|line| line.trim_ascii().is_empty())
        }
        // `NaN` in a value is a syntax error, so a key followed by a colon suffices.
        Some(Err(error)) => {
            let key_end = remainder.get(1..).and_then(|key| key.find_byte(b'"'));
            has_key(remainder)
                && (error.is_eof()
                    || key_end.is_some_and(|end| remainder[end + 2..].starts_with(b":")))
        }
        None => false,
    }
}

/// Whether the first line that is not a comment has CoNLL-U's ten columns and the first token ID.
fn is_conllu(text: &[u8]) -> bool {
    let mut lines = text.lines();
    let token_line = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"));
    token_line.is_some_and(|line| {
        (line.starts_with(b"1\t") || line.starts_with(b"1-") || line.starts_with(b"0.1\t"))
            && line.split_str("\t").count() == 10
    })
}
