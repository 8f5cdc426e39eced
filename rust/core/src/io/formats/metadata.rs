//! The scalar fields of a record that a job reads in addition to its texts.

use std::ops::Range;

use bstr::ByteSlice;

use crate::Result;
use crate::error::Message;
use crate::io::input::Input;

/// The elements of a dump's page that are metadata fields.
const PAGE_ELEMENTS: [&str; 3] = ["title", "id", "timestamp"];

/// A requested scalar field.
#[derive(Debug, Clone)]
pub struct MetadataField {
    /// The name of a field or column, or a path such as `meta.year`.
    pub path: String,
    /// The parameter of the Python API that requested it, for error messages.
    pub parameter: String,
}

/// The values of `ReaderConfig::metadata_fields` in one record, as text. Reused between records.
#[derive(Debug, Default)]
pub struct Metadata {
    bytes: Vec<u8>,
    ranges: Vec<Option<Range<usize>>>,
}

/// The metadata of bytes that belong to no record.
pub(crate) static NO_METADATA: Metadata = Metadata {
    bytes: Vec::new(),
    ranges: Vec::new(),
};

impl Metadata {
    /// Returns the value of the field at `index`, or `None` if it is missing or null.
    pub fn get_value(&self, index: usize) -> Option<&[u8]> {
        Some(&self.bytes[self.ranges.get(index)?.clone()?])
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.ranges.clear();
    }

    /// Appends the value of the next field.
    pub(crate) fn push_value(&mut self, value: Option<&[u8]>) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(value.unwrap_or_default());
        self.ranges.push(value.map(|_| start..self.bytes.len()));
    }

    /// Reads `fields` from a valid page of a dump. The page's ID precedes those of its revisions.
    pub(crate) fn read_page(&mut self, page: &[u8], fields: &[MetadataField]) {
        self.clear();
        for field in fields {
            let escaped = page
                .split_once_str(&format!("<{}>", field.path))
                .and_then(|(_, content)| content.split_once_str("<")?.0.to_str().ok());
            let value =
                escaped.map(|text| quick_xml::escape::unescape(text).unwrap_or(text.into()));
            self.push_value(value.as_deref().map(str::as_bytes));
        }
    }
}

/// Rejects `fields` that the pages of the dump `input` do not have.
pub(crate) fn validate_page_fields(input: &Input, fields: &[MetadataField]) -> Result<()> {
    let is_unknown = |field: &&MetadataField| !PAGE_ELEMENTS.contains(&field.path.as_str());
    fields.iter().find(is_unknown).map_or(Ok(()), |field| {
        let template = "has no field '{field}' in its pages; set {0} to one of: {names}";
        let message = Message::new(template, &[&field.parameter])
            .with_value("field", &field.path)
            .with_value("names", PAGE_ELEMENTS.join(", "));
        Err(input.create_error(message))
    })
}

/// Rejects any of `fields`, because `input` is plain text.
pub(crate) fn reject_plain_text_fields(input: &Input, fields: &[MetadataField]) -> Result<()> {
    fields.first().map_or(Ok(()), |field| {
        let template = "{0} requires records with fields (JSON, CSV, Parquet, a dataset or a \
            dump), but {name} is plain text";
        let message = Message::new(template, &[&field.parameter]);
        Err(message
            .with_value("name", input.get_name())
            .into_option_error())
    })
}
