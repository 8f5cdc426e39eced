//! Input descriptors and the reader configuration.

use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::MetadataField;
use crate::error::Message;
use crate::io::byte_stream::ByteStream;
use crate::{Error, Result};

/// The UTF-8 byte order mark.
pub const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
/// The maximum length of a record in bytes: a JSON line, a table row or a wiki page.
pub const MAX_RECORD_BYTES: usize = 1 << 30;
/// The maximum length in bytes of plain text without a block boundary (whitespace between words).
pub const MAX_RUN_BYTES: usize = 32 << 20;
/// The maximum nesting depth of JSON or XML.
pub const MAX_NESTING: usize = 500;

/// The format of an input.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    /// Plain text by default only, so rejected if it has a structured format.
    #[default]
    Unspecified,
    /// Plain text.
    Text,
    /// JSON objects: one per line, or in an array.
    JsonLines,
    /// A table delimited by commas or semicolons.
    Csv,
    /// A table delimited by tabs.
    Tsv,
    /// A MediaWiki XML dump.
    Wiki,
    /// The `<doc>` elements that WikiExtractor writes. Detected from the first line.
    WikiExtractor,
}

impl Format {
    /// Whether this is plain text.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Unspecified | Self::Text)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "" => Self::Unspecified,
            "text" => Self::Text,
            "jsonl" => Self::JsonLines,
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "wiki" => Self::Wiki,
            _ => {
                let message = Message::new("unknown {0} {name}", &["input_format"]);
                return Err(message.with_value("name", name).into_option_error());
            }
        })
    }
}

/// A file that has no path of its own, such as an archive member. It is never split into shards.
pub trait VirtualFile: std::fmt::Debug + Send + Sync {
    /// Returns its name in messages.
    fn get_name(&self) -> String;
    /// Opens it for sequential reading.
    fn open_stream(&self) -> std::io::Result<ByteStream>;
}

/// One file, or stdin.
#[derive(Debug, Clone, Default)]
pub struct Input {
    /// The file; `None` for stdin.
    pub path: Option<PathBuf>,
    /// If set, the file that is read instead of `path`.
    pub virtual_file: Option<Arc<dyn VirtualFile>>,
    /// Its zero-based index among the sources of the corpus.
    pub index: u64,
    /// Its format.
    pub format: Format,
    /// The shard's byte range. If the file is not seekable by record, the shard that contains its
    /// middle byte reads the complete file.
    pub range: Option<Range<u64>>,
}

impl Input {
    /// Returns the name of this input in messages.
    pub fn get_name(&self) -> String {
        if let Some(file) = &self.virtual_file {
            return file.get_name();
        }
        let name = self.path.as_ref().map(|path| path.display().to_string());
        name.unwrap_or_else(|| "stdin".into())
    }

    /// Creates an error that consists of the input's name and `reason`.
    pub fn create_error(&self, reason: impl Into<Message>) -> Error {
        let reason: Message = reason.into();
        reason
            .with_prefix(&format!("{} ", self.get_name()))
            .into_input_error()
    }
}

/// The settings that all inputs of a stream share.
#[derive(Debug, Clone)]
pub struct ReaderConfig {
    /// The distinct fields, columns or paths that contain the text.
    pub fields: Vec<String>,
    /// The scalar fields whose values a job reads with each record.
    pub metadata_fields: Vec<MetadataField>,
    /// The encoding that the user specified, if any.
    pub encoding: Option<&'static Encoding>,
    /// Join the lines of each paragraph.
    pub is_wrapped: bool,
    /// Skip and count malformed records instead of failing.
    pub skip_malformed: bool,
    /// Stop after about this many bytes of text.
    pub byte_limit: Option<u64>,
    /// Track the documents of plain text, which blank lines delimit.
    pub track_documents: bool,
    /// Never split a line or, with `track_documents`, a document.
    pub read_whole_records: bool,
    /// Surround each chunk of plain text with `RECORD_CONTEXT` bytes of context, even in a shard.
    pub with_context: bool,
    /// The inline templates of wiki dumps: each name, and its patterns in order of preference.
    pub wiki_templates: Vec<(String, Vec<String>)>,
    /// The number of workers.
    pub thread_count: usize,
    /// The target size of a block in bytes. No result depends on it.
    pub block_size: usize,
}

impl Default for ReaderConfig {
    fn default() -> Self {
        Self {
            fields: vec!["text".into()],
            metadata_fields: Vec::new(),
            encoding: None,
            is_wrapped: false,
            skip_malformed: false,
            byte_limit: None,
            track_documents: false,
            read_whole_records: false,
            with_context: false,
            wiki_templates: Vec::new(),
            thread_count: 1,
            block_size: 1 << 19,
        }
    }
}

/// Returns the encoding named `label`. Python's aliases (`utf_8`, `latin-1`) are accepted.
pub fn find_encoding(label: &str) -> Result<&'static Encoding> {
    let hyphenated = label.to_lowercase().replace('_', "-").replace("-sig", "");
    let unhyphenated = hyphenated
        .rsplit_once('-')
        .map(|(prefix, suffix)| [prefix, suffix].concat());
    [Some(label.to_owned()), Some(hyphenated), unhyphenated]
        .iter()
        .flatten()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .ok_or_else(|| {
            Message::new(
                "unknown {0} {label}; try windows-1254 or utf-16le",
                &["encoding"],
            )
            .with_value("label", label)
            .into_option_error()
        })
}
